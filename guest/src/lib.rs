//! pi-pleat takes finished work out of an agent's context and keeps it within reach.
//!
//! This crate holds every decision and does no I/O: all of that goes through [`ports`]. The session
//! log is the only truth. Records in it say what should be hidden, and everything else is derived
//! from them, so a restart, a branch jump and a trap all recover by reading the log again.
//!
//! Modules import only from the lines below their own:
//!
//! - `component` joins the WIT exports to the engine.
//! - `engine` says what happens at each hook, and what the user is shown.
//! - `fork` runs side requests, and `rollover` opens fresh windows.
//! - `fold`, `recall`, `cues` and `anchor` work on the archive.
//! - `disk` knows which files changed.
//! - `archive` derives threads and the model's view from a branch.
//! - `session` reads and writes log entries; `search` indexes any text.
//! - `jobs`, `reply`, `toolbox`, `settings`, `words`, `plain` and `ports` serve all of them.

// Natively nothing calls the exports; the wasm build is the one that finds dead code.
#![cfg_attr(not(target_arch = "wasm32"), allow(dead_code))]

#[macro_use]
mod words;

mod anchor;
mod archive;
mod component;
mod cues;
mod disk;
mod engine;
mod fold;
mod fork;
mod jobs;
mod plain;
mod ports;
mod recall;
mod reply;
mod rollover;
mod search;
mod session;
mod settings;
mod toolbox;
mod wit;
