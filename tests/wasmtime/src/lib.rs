//! A second host for the pi-pleat component: wasmtime, with no pi and no Node.
//!
//! [`Pleat`] is all that an embedder needs. [`agent`] adds a small stand-in for pi's loop, which the
//! scenarios, the simulation and the benchmarks drive.

pub mod agent;
pub mod context;
mod host;
mod instance;
mod session;

pub use host::{Host, Pending};
pub use instance::{Compiled, Pleat, pack};
pub use session::Session;

/// The generated bindings.
pub mod wit {
    wasmtime::component::bindgen!({ path: "../../wit", world: "pleat" });

    pub use self::exports::pleat::core::{hooks, views};
    pub use self::pleat::core::*;
}
