//! What we store in the session: always under a `pleat` key, always versioned. See docs/storage.md.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

pub use super::scan::{Content, Counts, Gap, Rest, Scan};
use super::{Attachments, Handle, Rewrite, Stamp};
use crate::ports::Notice;

/// The format of new records and side files. Earlier ones are read too; a later one is ignored.
pub const VERSION: u32 = 2;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(
    tag = "kind",
    rename_all = "kebab-case",
    rename_all_fields = "camelCase"
)]
pub enum Record {
    /// On a user message or tool result.
    Stamp {
        n: Stamp,
        /// The pairs of thread and file that this result pointed out.
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        cued: Vec<(Handle, String)>,
        /// It carries the warning of a coming rollover.
        #[serde(default, skip_serializing_if = "std::ops::Not::not")]
        warned: bool,
        /// Of the files that a result's call named, those whose text it held or wrote. None if none could be read.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        shows: Option<Vec<String>>,
        /// The text blocks that end a prompt in every request, where it is stored without them.
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        suffix: Vec<String>,
    },
    Fold(Span),
    AutoFold(Span),
    Unfold {
        handle: Handle,
    },
    /// The user keeps the message with this id in view, or has stopped doing so.
    Pin {
        id: String,
        pinned: bool,
    },
    /// A pinned message lies behind a compaction, so the next message quotes it.
    PinQuote {
        id: String,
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
        handle: Handle,
        task: String,
        started: f64,
        folder: Option<String>,
    },
    /// The transcript is stored beside the record, as `transcript`.
    ForkEnded {
        handle: Handle,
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
        /// Unread results that stay, without the middle of their text.
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        cut: Vec<String>,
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

/// What a fold takes out of view. Entries are named by id. Beside the record are `rewrites` and
/// `notes`, by position in the lists here, and an auto-fold's `memo`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Span {
    pub handle: Handle,
    #[serde(flatten)]
    pub about: About,
    pub hide: Vec<String>,
    /// User messages whose long pastes are cut.
    #[serde(default)]
    pub cut: Vec<String>,
    /// User messages whose images go.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub unpictured: Vec<String>,
    /// Messages that shrink to a pointer, because the request needs them in their place.
    #[serde(default)]
    pub stub: Vec<String>,
    /// Messages that stay in a shorter form.
    #[serde(default)]
    pub rewrite: Vec<Rewritten>,
    /// Messages that get a note on what is archived, in place of any earlier one.
    #[serde(default)]
    pub note: Vec<String>,
    /// The last message that the next auto-fold is likely to leave alone.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub settled: Option<Stamp>,
    /// In format 1, the result that a digest replaced.
    #[serde(default, skip_serializing)]
    pub carrier: Option<String>,
    /// By how many tokens the context shrank.
    pub saved: u32,
    /// How many cached tokens had to be written again.
    pub rewritten: u32,
}

impl Span {
    /// One that changes nothing yet.
    pub fn new(handle: Handle, about: About) -> Self {
        Self {
            handle,
            about,
            hide: Vec::new(),
            cut: Vec::new(),
            unpictured: Vec::new(),
            stub: Vec::new(),
            rewrite: Vec::new(),
            note: Vec::new(),
            settled: None,
            carrier: None,
            saved: 0,
            rewritten: 0,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Rewritten {
    pub id: String,
    /// The other entries that it quotes.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub quotes: Vec<String>,
}

impl Rewritten {
    pub fn of(id: String, rewrite: &Rewrite) -> Self {
        let mut quotes: Vec<String> = rewrite
            .quotes
            .iter()
            .map(|quote| quote.from.clone())
            .filter(|from| *from != id)
            .collect();
        quotes.sort_unstable();
        quotes.dedup();
        Self { id, quotes }
    }
}

#[derive(Serialize, Deserialize)]
pub(super) struct Versioned<R> {
    pub v: u32,
    #[serde(flatten)]
    pub record: R,
}

pub fn is_known_version(version: u64) -> bool {
    (1..=u64::from(VERSION)).contains(&version)
}

impl Record {
    pub fn stored(&self) -> Value {
        json!(Versioned {
            v: VERSION,
            record: self
        })
    }

    pub fn plain_stamp(n: Stamp) -> Self {
        Self::Stamp {
            n,
            cued: Vec::new(),
            warned: false,
            shows: None,
            suffix: Vec::new(),
        }
    }

    /// As an entry's `data` or `details`.
    pub fn to_json_text(&self, attachments: &Attachments) -> String {
        #[derive(Serialize)]
        struct Holder<'a> {
            pleat: Value,
            #[serde(flatten)]
            attachments: &'a Attachments,
        }
        serde_json::to_string(&Holder {
            pleat: self.stored(),
            attachments,
        })
        .expect("records have only string keys")
    }

    pub fn custom_type(&self) -> String {
        let of_rollover = matches!(
            self,
            Self::Contract { .. } | Self::Note { .. } | Self::RolloverFailed | Self::Continuation
        );
        let prefix = if of_rollover {
            "pi-context-management"
        } else {
            "pi-pleat"
        };
        format!(
            "{prefix}-{}",
            self.stored()["kind"].as_str().unwrap_or_default()
        )
    }

    /// A message for the model that carries this record.
    pub fn notice(&self, text: String) -> Notice {
        Notice {
            custom_type: self.custom_type(),
            text,
            details: self.to_json_text(&Attachments::default()),
        }
    }
}
