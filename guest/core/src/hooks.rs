//! What crosses between [`Pleat`](crate::Pleat) and the agent's loop.

/// A message that is about to be stored.
#[derive(Clone, Debug)]
pub enum Arrival {
    /// From the user, with the text of its first block.
    User(String),
    /// From a tool.
    ToolResult {
        /// The id of its call.
        call_id: String,
        /// The size of its text.
        text_bytes: u32,
    },
}

/// What started a run.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum RunCause {
    /// A prompt.
    User,
    /// A hidden message.
    Extension,
}

/// How a turn ended. A turn is one response and the results of its calls.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum TurnEnd {
    /// In the usual way.
    Completed,
    /// The user stopped it.
    Aborted,
}

/// How to change an arriving message before it is stored.
#[derive(Clone, Debug)]
pub struct Stamping {
    /// Replaces the text of the first block.
    pub text: Option<String>,
    /// Text blocks to append.
    pub blocks: Vec<String>,
    /// JSON to store as the message's `pleat` field.
    pub mark: String,
    /// Call [`turn_ends`](crate::Pleat::turn_ends) when this turn does.
    pub wants_turn_end: bool,
}

/// Tells one message of a request from the others.
#[derive(Clone, Debug)]
pub struct MessageKey {
    /// pi's name for its role.
    pub role: String,
    /// Its `toolCallId`, else its `customType`, else its `timestamp`.
    pub tag: String,
}

/// A change to one request.
#[derive(Clone, Debug, PartialEq)]
pub struct Patch {
    /// Counts the messages as they were given.
    pub position: u32,
    /// What happens there.
    pub action: PatchAction,
}

/// What a [`Patch`] does.
#[derive(Clone, Debug, PartialEq)]
pub enum PatchAction {
    /// Takes the message out.
    Remove,
    /// Gives it this JSON as its content.
    Replace(String),
    /// Puts this JSON message before it.
    Insert(String),
}

/// The entry that opens a new window.
#[derive(Clone, Debug, PartialEq)]
pub struct Compaction {
    /// What the window opens with.
    pub summary: String,
    /// JSON. Its `firstKeptEntryId`, if it has one, is the first entry that stays in view.
    pub details: String,
}

/// An entry to append.
#[derive(Clone, Debug, PartialEq)]
pub enum Draft {
    /// A `custom` entry.
    Custom {
        /// Its type.
        custom_type: String,
        /// Its data, as JSON.
        data: String,
    },
    /// A `context_edit`.
    Edit {
        /// The id of the entry that it changes.
        target: String,
        /// The new content as JSON, or none to omit the target.
        content: Option<String>,
    },
    /// A `compaction`.
    Rollover(Compaction),
}

/// Why the host is about to compact.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum CompactionReason {
    /// The user asked.
    Manual,
    /// The window is full.
    Threshold,
    /// The provider refused a request for its size.
    Overflow,
}

/// What it should do.
#[derive(Clone, Debug, PartialEq)]
pub enum CompactionChoice {
    /// Summarise as usual.
    Proceed,
    /// Leave the context as it is.
    Cancel,
    /// Store this instead.
    Rollover(Compaction),
}

/// What folds have taken from the messages that a compaction summarises.
#[derive(Clone, Debug, Default)]
pub struct SummaryAid {
    /// These put the agent's words back.
    pub patches: Vec<Patch>,
    /// As the model wrote them.
    pub read_files: Vec<String>,
    /// Likewise.
    pub modified_files: Vec<String>,
}

/// One cacheable block of a provider's payload.
#[derive(Clone, Copy, Debug, serde::Deserialize)]
pub struct OutlineBlock<'a> {
    /// Its message's role, or `tools` for a tool definition.
    pub role: &'a str,
    /// A cache breakpoint is on it.
    pub has_breakpoint: bool,
    /// The last characters of its text.
    pub tail: &'a str,
}

/// Where a cache breakpoint goes, by position in the outline.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct AnchorMove {
    /// The block that gets one.
    pub add: u32,
    /// The block that gives its own up.
    pub remove: Option<u32>,
}

impl<'a> OutlineBlock<'a> {
    /// From a MessagePack list of `[role, has a breakpoint, tail]`. None if it is anything else.
    pub fn unpack(outline: &'a [u8]) -> Option<Vec<Self>> {
        rmp_serde::from_slice(outline).ok()
    }
}
