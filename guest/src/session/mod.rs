//! The session log as pi stores it, and the records that we add to it.

mod address;
mod body;
mod cells;
mod log;
mod memory;
pub mod record;
mod scan;
mod usage;

pub use address::{Stamp, derived_handle, new_handle, parse_handle};
pub use body::{Block, Body, Call, is_bound_thinking};
pub use log::{Head, Kind, Log, Role};
pub use memory::MemoryEntries;
pub use record::Record;
pub use usage::{FileUse, Use};
