//! One branch of a log, read as threads and as the model's view.
//!
//! Records say what the view should be. The `context_edit` entries that make pi agree come later
//! and may be lost, so each slot knows both its wanted and its stored form, and [`edits`] closes the
//! gap: for one request with patches, and for good with drafts.

mod aside;
mod bookmark;
mod branch;
mod claims;
mod derive;
pub mod edits;
mod measure;
pub mod order;
pub mod quoting;
mod render;
mod shape;
mod slot;
mod thread;
mod threads;
pub mod transcript;
mod upgrade;

pub use bookmark::Bookmark;
pub use branch::{Branch, Marked};
pub use measure::FRAME_TOKENS;
pub use render::{PASTE_CHARS, drop_thinking, text_block};
pub use slot::{Images, Shape};
pub use thread::{Thread, ThreadKind, window_handle};
pub use threads::{Archive, Found, SharedBranch};
