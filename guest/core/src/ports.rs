//! What the core asks of its host. It does no I/O of its own.
//!
//! A port never blocks and never calls back in. Slow work returns a [`Ticket`], and the host hands
//! the [`Outcome`] to [`Pleat::resume`](crate::Pleat::resume) later. Only [`Entries`] and [`Clock`]
//! are required: every other method has a default that says that the host lacks the ability.

/// An entry's number in the session log, from 0, with parents before their children.
pub type Row = u32;

/// Names work that the host has started.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Ticket(pub u32);

/// Names work that the core has started. The host picks the number, and [`Clock::finish`] ends it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct JobId(pub u32);

/// Why a host could not do something.
#[derive(Clone, Debug, PartialEq)]
pub enum PortError {
    /// This host has no such ability, or the program is not installed.
    Unavailable,
    /// The file does not exist.
    NotFound,
    /// The time limit passed.
    TimedOut,
    /// The size limit passed.
    TooLarge,
    /// Anything else, with the cause in words.
    Failed(String),
}

/// The session log: pi's entries on every branch.
pub trait Entries {
    /// The last entry of the active branch.
    fn leaf(&self) -> Option<Row>;

    /// How many rows there are.
    fn size(&self) -> u32;

    /// For each row and each field (a JSON pointer) a little-endian `u32` length, then that many
    /// bytes of MessagePack. It stops after the row that takes the answer past `budget` bytes.
    fn read(&self, rows: &[Row], fields: &[String], budget: u32) -> Vec<u8>;

    /// Appends a `custom` entry at the leaf. `data` is JSON.
    fn append(&self, custom_type: &str, data: &str) -> Result<(), PortError>;
}

/// A hidden message for the model.
#[derive(Clone, Debug, PartialEq)]
pub struct Notice {
    /// The type of its entry.
    pub custom_type: String,
    /// What the model reads.
    pub text: String,
    /// JSON to store with it.
    pub details: String,
}

/// The agent's loop.
pub trait Agent {
    /// Sends the message, starting a run if none is in progress.
    fn start_run(&self, _notice: &Notice) {}

    /// Starts a compaction.
    fn compact(&self) {}
}

/// One run of git in the working directory, with no shell.
#[derive(Clone, Debug)]
pub struct GitCommand {
    /// Passed as they are.
    pub args: Vec<String>,
    /// Names and values to add to the environment.
    pub env: Vec<(String, String)>,
    /// Its standard input.
    pub stdin: Vec<u8>,
    /// Past this it fails with [`PortError::TimedOut`].
    pub timeout_ms: u32,
    /// Past this many bytes it fails with [`PortError::TooLarge`].
    pub max_output: u32,
}

/// What is at a path. Links are not followed.
#[derive(Clone, Debug, PartialEq)]
pub enum Node {
    /// Nothing that can be read.
    Missing,
    /// A regular file.
    File {
        /// In bytes.
        size: u64,
        /// Any text that changes when the file does.
        look: String,
    },
    /// A symbolic link and its target.
    Link(Vec<u8>),
    /// A folder.
    Directory,
}

/// Read-only access to working files. A path is absolute or relative to the working directory.
pub trait Workspace {
    /// Ends in [`Outcome::Git`].
    fn git(&self, _command: &GitCommand) -> Result<Ticket, PortError> {
        Err(PortError::Unavailable)
    }

    /// One node for each path.
    fn inspect(&self, paths: &[Vec<u8>]) -> Vec<Node> {
        vec![Node::Missing; paths.len()]
    }

    /// A file's bytes.
    fn contents(&self, _path: &[u8]) -> Result<Vec<u8>, PortError> {
        Err(PortError::Unavailable)
    }
}

/// Dollars per million tokens; 0 where unknown.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct ListPrices {
    /// For plain input.
    pub input: f64,
    /// For input that is read from the cache.
    pub cache_read: f64,
    /// For input that is written to it.
    pub cache_write: f64,
}

/// The facts of a model that folding depends on.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct ModelInfo {
    /// Who serves it.
    pub provider: String,
    /// Its name there.
    pub id: String,
    /// Tells a local model from a remote one.
    pub base_url: String,
    /// In tokens; 0 if unknown.
    pub window: u32,
    /// As the catalogue lists them.
    pub prices: ListPrices,
    /// The user pays a flat rate, so prices do not turn into money.
    pub subscription: bool,
    /// The long cache retention is on.
    pub long_cache: bool,
    /// How long an unused cache entry lives, if known.
    pub cache_life_ms: Option<u32>,
    /// A changed system prompt is appended, instead of rewriting the head of the request.
    pub appends_system: bool,
    /// What else its catalogue entry says.
    pub terms: Terms,
}

/// The finer points of a model's billing. A host may also give them as `answeringModel` in
/// [`User::settings`].
#[derive(Clone, Debug, Default, PartialEq, serde::Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Terms {
    /// pi's name for the protocol; empty if unknown.
    pub api: String,
    /// Dollars per million tokens of output.
    pub output: f64,
    /// Other prices for large requests.
    pub tiers: Vec<Tier>,
    /// Its cache is matched only at breakpoints, and a request may add some.
    pub exact_breakpoints: bool,
}

/// Dollars per million tokens, for the whole of a request that is larger than a threshold.
#[derive(Clone, Copy, Debug, Default, PartialEq, serde::Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Tier {
    /// The threshold.
    pub input_tokens_above: f64,
    /// For plain input.
    pub input: f64,
    /// For input that is read from the cache.
    pub cache_read: f64,
    /// For input that is written to it.
    pub cache_write: f64,
}

/// The selected model, and side requests to it.
pub trait Model {
    /// Without one there is no auto-fold.
    fn current(&self) -> Option<ModelInfo> {
        None
    }

    /// The host's own estimate of the context's size.
    fn context_tokens(&self) -> Option<u32> {
        None
    }

    /// Sends a JSON array of pi messages, with a cache breakpoint at the stamp `anchor`. Ends in
    /// [`Outcome::Model`].
    fn complete(&self, _messages: &str, _anchor: Option<u32>) -> Result<Ticket, PortError> {
        Err(PortError::Unavailable)
    }
}

/// One of our tools.
#[derive(Clone, Debug, PartialEq)]
pub struct Definition {
    /// What the model calls it by.
    pub name: String,
    /// What the model reads about it.
    pub description: String,
    /// A JSON Schema.
    pub parameters: String,
    /// Only the model may call it, because its result has to reach the session log.
    pub model_only: bool,
}

/// Any registered tool.
#[derive(Clone, Debug, PartialEq)]
pub struct ToolState {
    /// What the model calls it by.
    pub name: String,
    /// It is the one that we declared.
    pub ours: bool,
    /// The model is offered it.
    pub active: bool,
}

/// The agent's tools: ours to declare, and everyone's to run on behalf of a fork.
pub trait Tools {
    /// Every registered tool.
    fn registered(&self) -> Vec<ToolState> {
        Vec::new()
    }

    /// Registers one of ours, and offers it to the model.
    fn declare(&self, _definition: &Definition) {}

    /// Offers these to the model, or stops doing so.
    fn set_active(&self, _names: &[String], _active: bool) {}

    /// The tools that [`Self::execute`] reaches for this job.
    fn callable(&self, _job: JobId) -> Vec<String> {
        Vec::new()
    }

    /// Runs a tool through the host's hooks and permissions. Ends in [`Outcome::Tool`].
    fn execute(&self, _job: JobId, _name: &str, _arguments: &str) -> Result<Ticket, PortError> {
        Err(PortError::Unavailable)
    }
}

/// Files of our own. A name is one path component that the core has made.
pub trait Storage {
    /// The session's side folder; none if the session is not saved.
    fn folder(&self) -> Option<String> {
        None
    }

    /// Writes a side file whole, and returns its path.
    fn write_side(&self, _name: &str, _text: &str) -> Result<String, PortError> {
        Err(PortError::Unavailable)
    }

    /// Adds to a side file that exists.
    fn append_side(&self, _name: &str, _text: &str) -> Result<(), PortError> {
        Err(PortError::Unavailable)
    }

    /// Reads from a side folder, which for a cloned session is its ancestor's.
    fn read_side(&self, _folder: &str, _name: &str) -> Result<String, PortError> {
        Err(PortError::Unavailable)
    }

    /// Where a settings file of this name is.
    fn config_path(&self, name: &str) -> String {
        name.to_owned()
    }

    /// Reads that file.
    fn read_config(&self, _name: &str) -> Result<String, PortError> {
        Err(PortError::Unavailable)
    }

    /// Replaces that file in one step.
    fn write_config(&self, _name: &str, _text: &str) -> Result<(), PortError> {
        Err(PortError::Unavailable)
    }
}

/// How much a notification matters.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Level {
    /// Something has been done.
    Info,
    /// Something has gone wrong.
    Warning,
}

/// The person at the keyboard.
pub trait User {
    /// pi's effective settings, as MessagePack. Empty gives the defaults.
    fn settings(&self) -> Vec<u8> {
        Vec::new()
    }

    /// The text holds no terminal controls.
    fn notify(&self, _level: Level, _text: &str) {}

    /// Anything drawn from the views is out of date.
    fn redraw(&self) {}
}

/// How the work behind a ticket ended.
#[derive(Clone, Debug)]
pub enum Outcome {
    /// A timer ran out.
    Elapsed,
    /// git exited.
    Git {
        /// With status 0.
        succeeded: bool,
        /// Its standard output.
        stdout: Vec<u8>,
    },
    /// The model responded. A provider's error is a response too.
    Model {
        /// A pi assistant message, as MessagePack.
        message: Vec<u8>,
        /// The error is one that may pass, such as a rate limit.
        retryable: bool,
    },
    /// A tool's `{content, isError}`, as MessagePack.
    Tool(Vec<u8>),
    /// The work could not be done.
    Failed(PortError),
}

/// A piece of a tool result.
#[derive(Clone, Debug, PartialEq)]
pub enum Part {
    /// Plain text.
    Text(String),
    /// A picture.
    Image {
        /// Such as `image/png`.
        media_type: String,
        /// In base64.
        data: String,
    },
}

/// A tool result. Jobs that only make the host wait end with an empty one.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Reply {
    /// What the model reads.
    pub content: Vec<Part>,
    /// JSON to store as the result's `details`.
    pub details: Option<String>,
    /// Model usage to add to the session's totals, as JSON in pi's shape.
    pub usage: Option<String>,
    /// The call was refused or failed, and `content` says why.
    pub is_error: bool,
    /// The run should end after this batch of tools.
    pub terminate: bool,
}

/// Time, and the two ends of work that takes it.
pub trait Clock {
    /// Milliseconds since 1970.
    fn now(&self) -> f64;

    /// Ends in [`Outcome::Elapsed`]. With 0 it lets the host draw and read keys.
    fn timer(&self, ms: u32) -> Ticket;

    /// The outcome is no longer wanted: stop the work.
    fn abandon(&self, ticket: Ticket);

    /// Called once for each job, possibly before the call that started it returns.
    fn finish(&self, job: JobId, reply: Reply);
}

/// Everything that the core asks for.
pub trait Host: Entries + Agent + Workspace + Model + Tools + Storage + User + Clock {}

impl<T: Entries + Agent + Workspace + Model + Tools + Storage + User + Clock> Host for T {}
