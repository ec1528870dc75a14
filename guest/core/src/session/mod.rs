//! The session log as pi stores it, and the records that we add to it.
//!
//! This is the only module that knows the JSON of pi's entries and messages. The rest of the crate
//! reads a message as a [`Body`], and passes one on as an opaque [`Message`].

mod address;
mod attachments;
mod billing;
mod body;
mod content;
mod fields;
pub mod file;
mod head;
mod log;
mod memory;
mod message;
pub mod portable;
pub mod record;
mod rewrite;
mod scan;
mod shell;
pub mod side_file;
pub mod skim;
mod table;
mod thinking;
mod touch;
mod usage;

pub use address::{Handle, Stamp};
pub use attachments::Attachments;
pub use billing::{Billed, Served};
pub use body::{Block, Body, Call, unpack_nested_calls};
pub use content::Content;
pub use fields::identity;
pub use head::{Head, Kind, Role};
pub use log::Log;
pub use memory::MemoryLog;
pub use message::{Message, Speaker, request_json};
pub use record::Record;
pub use rewrite::{Memo, Omission, Outdated, Quote, Rewrite};
pub use touch::{Action, Touch};
pub use usage::Usage;
