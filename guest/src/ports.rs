//! What the guest asks of its host: one trait for each imported WIT interface, documented there.

use crate::wit::pleat::core as imports;

pub use crate::wit::exports::pleat::core::{hooks, views};
pub use imports::git::Command;
pub use imports::model::ModelInfo;
pub use imports::session::{Delivery, Notice, Row};
pub use imports::tools::{Definition, ToolState};
pub use imports::types::{Job, PortError, Ticket};
pub use imports::user::Level;
pub use imports::waiting::{Outcome, Part, Reply};
pub use imports::workspace::Node;

/// The host that instantiated the component.
pub struct Imports;

macro_rules! ports {
    ($($port:ident = $interface:ident { $(fn $name:ident($($arg:ident: $ty:ty),*) $(-> $ret:ty)?;)* })*) => {
        $(
            pub trait $port {
                $(fn $name(&self $(, $arg: $ty)*) $(-> $ret)?;)*
            }
            impl $port for Imports {
                $(fn $name(&self $(, $arg: $ty)*) $(-> $ret)? { imports::$interface::$name($($arg),*) })*
            }
        )*
        pub trait Host: $($port +)* {}
        impl<T: $($port +)*> Host for T {}
    };
}

ports! {
    Entries = session {
        fn leaf() -> Option<Row>;
        fn size() -> u32;
        fn read(rows: &[Row], fields: &[String], budget: u32) -> Vec<u8>;
        fn append(custom_type: &str, data: &str) -> Result<(), PortError>;
    }
    Conversation = session {
        fn send(notice: &Notice, delivery: Delivery);
        fn compact();
    }
    Git = git {
        fn run(command: &Command) -> Result<Ticket, PortError>;
    }
    Workspace = workspace {
        fn inspect(paths: &[Vec<u8>]) -> Vec<Node>;
        fn contents(path: &[u8]) -> Result<Vec<u8>, PortError>;
    }
    Model = model {
        fn current() -> Option<ModelInfo>;
        fn context_tokens() -> Option<u32>;
        fn complete(messages: &str, anchor: Option<u32>) -> Result<Ticket, PortError>;
    }
    Tools = tools {
        fn registered() -> Vec<ToolState>;
        fn declare(definition: &Definition);
        fn set_active(names: &[String], active: bool);
        fn callable(job: Job) -> Vec<String>;
        fn execute(job: Job, name: &str, arguments: &str) -> Result<Ticket, PortError>;
    }
    Storage = storage {
        fn folder() -> Option<String>;
        fn write_side(name: &str, text: &str) -> Result<String, PortError>;
        fn append_side(name: &str, text: &str) -> Result<(), PortError>;
        fn read_side(folder: &str, name: &str) -> Result<String, PortError>;
        fn config_path(name: &str) -> String;
        fn read_config(name: &str) -> Result<String, PortError>;
        fn write_config(name: &str, text: &str) -> Result<(), PortError>;
    }
    User = user {
        fn settings() -> Vec<u8>;
        fn notify(level: Level, text: &str);
        fn redraw();
    }
    Waiting = waiting {
        fn now() -> f64;
        fn timer(ms: u32) -> Ticket;
        fn abandon(ticket: Ticket);
        fn finish(job: Job, reply: &Reply);
    }
}

/// The cause of a host's failure, for people and models.
pub fn cause(error: &PortError) -> String {
    match error {
        PortError::Unavailable => say!("cause-unavailable"),
        PortError::NotFound => say!("cause-not-found"),
        PortError::TimedOut => say!("cause-timed-out"),
        PortError::TooLarge => say!("cause-too-large"),
        PortError::Failed(cause) => crate::plain::one_line(cause, 300),
    }
}
