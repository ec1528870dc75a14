//! pi-pleat takes finished work out of an agent's context and keeps it within reach.
//!
//! This crate holds every decision and does no I/O: it has no files, no clock and no network, and
//! asks a [`ports::Host`] for all of those. The session log is the only truth. Records in it say
//! what should be hidden, and everything else is derived from them, so a restart, a branch jump and
//! a trap all recover by reading the log again.
//!
//! # Two ways in
//!
//! [`conversation`] is for any agent: push messages, get those to send. [`Pleat`] is for one that
//! keeps a log like pi's, and calls it in this order:
//!
//! 1. [`Pleat::open`], once.
//! 2. [`Pleat::run_starts`] for each prompt, and [`Pleat::stamp`] before storing that.
//! 3. For each turn: [`Pleat::request_starts`], [`Pleat::response_ends`], then for each call
//!    [`Pleat::tool_starts`], the tool, [`Pleat::tool_ends`] and [`Pleat::stamp`]; and
//!    [`Pleat::turn_ends`] if any of those asked for it.
//! 4. [`Pleat::run_settles`] when the agent is idle.
//!
//! [`memory::MemoryHost`] is a whole host in memory.
//!
//! # Modules
//!
//! Each imports only from the lines below its own:
//!
//! - `recorded` reads the model and the bill of a session file, for the `pi-pleat` command.
//! - `engine` says what happens at each hook, and what the user is shown.
//! - `fork` runs side requests, `rollover` opens fresh windows, and `project` reads other sessions.
//! - `fold`, `recall`, `cues` and `anchor` work on the archive.
//! - `disk` knows which files changed.
//! - `archive` derives threads and the model's view from a branch.
//! - `session` reads and writes the log. It alone knows pi's JSON.
//! - `runtime`, `jobs`, `toolbox`, `settings`, `wording` and `text` serve all of them.

#![warn(missing_docs)]

#[macro_use]
mod wording;

mod anchor;
mod archive;
mod cache;
pub mod conversation;
mod cues;
mod disk;
mod engine;
pub mod error;
mod fold;
mod fork;
pub mod hooks;
mod jobs;
pub mod memory;
mod pleat;
pub mod ports;
mod project;
#[cfg(test)]
mod property;
mod recall;
pub mod recorded;
mod reply;
mod rollover;
mod runtime;
mod savings;
mod session;
mod settings;
mod text;
mod toolbox;
pub mod views;

pub use error::{Error, Result};
pub use fold::policy::need::{Case, Feature, Forecast, NeedModel, Weights};
pub use fold::policy::{Budget, Tuning};
pub use pleat::{Options, Pleat};
pub use session::{Call, Handle, MemoryLog, Stamp, file as session_file};
