//! One branch of a log, read as threads and as the model's view.
//!
//! Records say what the view should be. The `context_edit` entries that make pi agree come later
//! and may be lost, so each slot knows both its wanted and its stored form, and `edits` closes the
//! gap: for one request with patches, and for good with drafts.
//!
//! A [`Branch`] changes only by following its log. Nothing outside this module can alter a slot.

mod aside;
mod bodies;
mod bookmark;
mod branch;
mod claims;
mod derive;
mod edits;
mod ids;
mod measure;
pub mod order;
mod pins;
pub mod quoting;
mod render;
mod shape;
mod slot;
mod store;
mod thread;
mod upgrade;

pub use bookmark::Bookmark;
pub use branch::{Branch, Marked, Version};
pub use ids::{SlotId, ThreadId};
pub use measure::FRAME_TOKENS;
pub use render::{PASTE_CHARS, USER_GAP};
pub use slot::{Images, Slot};
pub use store::{Archive, Contents, Found, SharedBranch};
pub use thread::{Thread, ThreadKind, window_handle};
