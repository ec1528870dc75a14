//! The session log as pi stores it, and the records that we add to it.

mod address;
mod body;
pub mod file;
mod log;
mod memory;
pub mod portable;
pub mod record;
mod rewrite;
mod scan;
mod shell;
mod table;
mod thinking;
mod touch;

pub use address::{Stamp, derived_handle, new_handle, parse_handle};
pub use body::{Block, Body, Call, succeeded};
pub use log::{Head, Kind, Log, Role};
pub use memory::MemoryLog;
pub use record::Record;
pub use rewrite::{Memo, Omission, Outdated, Quote, Rewrite, by_position};
pub use thinking::{is_bound_thinking, speaks_anthropic};
pub use touch::{Action, Touch};
