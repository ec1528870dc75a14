//! Plays a recorded session through the real core, against a model of pi and of Anthropic's API.
//!
//! It follows the replay through the real pi in `bench/replay`, and a test holds the two together.
//! It has no I/O, threads or clock. A [`Recording`] is made once and can be shared between threads,
//! and an [`Outcome`] of plain pi holds for every tuning:
//!
//! ```
//! use pleat_core::{Tuning, session_file::SessionFile};
//! use pleat_replay::{Arm, Conditions, Recording, play};
//!
//! # let bytes = br#"{"type":"session"}
//! # {"type":"message","message":{"role":"assistant","content":"Hello."}}"#;
//! let recording = Recording::new(SessionFile::parse(bytes)?.moves());
//! let conditions = Conditions::default();
//! let plain = play(&recording, &Arm::PlainPi, &conditions)?;
//! for least_saving in [5_000, 10_000] {
//!     let arm = Arm::pleat(Tuning { least_saving, ..Tuning::default() });
//!     println!("{:.2}x", plain.cost / play(&recording, &arm, &conditions)?.cost);
//! }
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! - `estimate` compares the two arms on a file, at the terms of its own model.
//! - `player` makes the recorded moves, and `losses` counts what they needed and could not see.
//! - `agent` is pi's loop, over `context`, `compaction` and `prompt`.
//! - `provider` and `cache` check and bill a request.
//! - `message` holds a message with its sizes, and `pi_json` alone writes pi's JSON.

#![warn(missing_docs)]

mod agent;
mod cache;
mod compaction;
mod conditions;
mod context;
mod estimate;
mod examples;
mod fault;
mod losses;
mod message;
mod pi_json;
mod player;
mod prompt;
mod provider;
mod recording;

pub use conditions::{Arm, Conditions};
pub use estimate::estimate;
pub use examples::{Example, Examples};
pub use fault::Fault;
pub use losses::Loss;
pub use player::{Outcome, examples, play, request_before};
pub use recording::Recording;
