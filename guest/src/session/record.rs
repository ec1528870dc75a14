//! What we store in the session: always under a `pleat` key, always versioned. See docs/storage.md.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::Stamp;
pub use super::scan::{Content, Counts, Gap, Rest, Scan};
use crate::ports::Notice;

/// The format of records and side files. A record of any other version is ignored.
pub const VERSION: u32 = 1;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "kebab-case", rename_all_fields = "camelCase")]
pub enum Record {
    /// On a user message or tool result.
    Stamp {
        n: Stamp,
        /// The pairs of thread and file that this result pointed out.
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        cued: Vec<(String, String)>,
        /// It carries the warning of a coming rollover.
        #[serde(default, skip_serializing_if = "std::ops::Not::not")]
        warned: bool,
    },
    Fold(Span),
    /// The digest and the working files are stored beside the record, as `digest` and `files`.
    AutoFold(Span),
    Unfold {
        handle: String,
    },
    /// The edits that follow at once are ours: their targets, with the bytes of text in each
    /// replacement. That tells them from someone else's after a crash has cut the batch short.
    Edits {
        targets: Vec<(String, Option<usize>)>,
    },
    /// The head of the request changed, which voids bound reasoning.
    PromptChanged,
    AutoFoldPaused {
        paused: bool,
    },
    FoldRequest,
    Reminder,
    CompactionNotice,
    Disk(Scan),
    ForkStarted {
        handle: String,
        task: String,
        started: f64,
        folder: Option<String>,
    },
    /// The transcript is stored beside the record, as `transcript`.
    ForkEnded {
        handle: String,
        ending: String,
        #[serde(flatten)]
        about: About,
    },
    /// The contract of the context tools was given or withdrawn.
    Contract {
        active: bool,
        window: String,
    },
    Note {
        name: String,
        append: bool,
        content: String,
    },
    RolloverRequest {
        request: String,
        window: String,
    },
    RolloverFailed,
    /// On the compaction that opens a window.
    Window {
        first: String,
        previous: String,
        current: String,
        /// The agent asked for it and was not aborted, so its work must go on.
        continues: bool,
        /// Of the window that closed.
        tokens: u32,
        files: Vec<String>,
    },
    Continuation,
}

/// What there is to know about a thread without opening it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct About {
    pub first: Stamp,
    pub last: Stamp,
    pub messages: u32,
    pub tokens: u32,
    pub title: String,
    /// Files that it read or changed.
    pub files: Vec<String>,
    pub open: Vec<String>,
}

/// What a fold takes out of view. Entries are named by id.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Span {
    pub handle: String,
    #[serde(flatten)]
    pub about: About,
    pub hide: Vec<String>,
    /// User messages whose long pastes are cut.
    #[serde(default)]
    pub cut: Vec<String>,
    /// Results that shrink to a pointer, because another result of their response stays.
    #[serde(default)]
    pub stub: Vec<String>,
    /// The result that the digest replaces.
    #[serde(default)]
    pub carrier: Option<String>,
    /// Earlier auto-folds whose digests go.
    #[serde(default)]
    pub retire: Vec<String>,
    /// By how many tokens the context shrank.
    pub saved: u32,
    /// How many cached tokens had to be written again.
    pub rewritten: u32,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Versioned<R> {
    v: u32,
    #[serde(flatten)]
    record: R,
}

impl Versioned<Record> {
    pub fn current(self) -> Option<Record> {
        (self.v == VERSION).then_some(self.record)
    }
}

impl Record {
    pub fn stored(&self) -> Value {
        json!(Versioned { v: VERSION, record: self })
    }

    /// As an entry's `data` or `details`.
    pub fn wrapped(&self) -> Value {
        json!({ "pleat": self.stored() })
    }

    pub fn custom_type(&self) -> String {
        let of_rollover =
            matches!(self, Self::Contract { .. } | Self::Note { .. } | Self::RolloverFailed | Self::Continuation);
        let prefix = if of_rollover { "pi-context-management" } else { "pi-pleat" };
        format!("{prefix}-{}", self.stored()["kind"].as_str().unwrap_or_default())
    }

    /// A message for the model that carries this record.
    pub fn notice(&self, text: String) -> Notice {
        Notice { custom_type: self.custom_type(), text, details: self.wrapped().to_string() }
    }
}
