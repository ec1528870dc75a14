//! Runs the pi-pleat component under wasmtime, with no pi and no Node. It is for Unix.
//!
//! Compile it once as a [`Compiled`]. Then [`Compiled::conversations`] serves any agent, and
//! [`Compiled::open`] one that keeps a log like pi's and calls the hooks.

mod compiled;
pub mod conversation;
mod git;
mod host;
mod instance;
mod session;
mod tickets;

pub use compiled::{Compiled, Wasi};
pub use host::{Host, State};
pub use instance::{Pleat, Serve, pack};
pub use session::Session;
pub use tickets::{Clock, Pending};

/// The generated bindings.
pub mod wit {
    wasmtime::component::bindgen!({ path: "../wit", world: "pleat" });

    pub use self::exports::pleat::core::{hooks, views};
    pub use self::pleat::core::*;
}
