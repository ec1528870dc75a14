//! What can go wrong. The words for each case are in `wording`.

#![allow(
    missing_docs,
    reason = "each case is described by its message, in `wording/errors.rs`"
)]

use crate::ports::PortError;
use crate::session::{Handle, Stamp};

pub type Result<T> = std::result::Result<T, Error>;

/// Its `Display` is fit to show to the model or the user.
#[derive(Clone, Debug, PartialEq)]
pub enum Error {
    /// The request cannot be met as it stands. Nothing has changed.
    Refused(Refusal),
    /// The request was sound, and something else failed.
    Fault(Fault),
}

#[derive(Clone, Debug, PartialEq)]
pub enum Refusal {
    BadStamp {
        typed: String,
    },
    BadHandle {
        typed: String,
    },
    BadCursor {
        typed: String,
    },
    BadArguments {
        cause: String,
    },
    UnknownTool {
        name: String,
    },
    UnknownHandle {
        handle: Handle,
        newest: Vec<Handle>,
    },
    UnknownSession {
        handle: Handle,
    },
    BadAddress {
        typed: String,
    },
    BadScope {
        typed: String,
    },
    ProjectOff,
    AutoFoldUsage,
    Fold(FoldRefusal),
    Unfold {
        handle: Handle,
        why: UnfoldRefusal,
    },
    /// Of unfolding one fold, or all.
    Overflow {
        handle: Option<Handle>,
        tokens: u32,
        free: u32,
    },
    Pin {
        stamp: Stamp,
        why: PinRefusal,
    },
    Search(SearchRefusal),
    Side(SideRefusal),
    Rollover(RolloverRefusal),
}

#[derive(Clone, Debug, PartialEq)]
pub enum FoldRefusal {
    Unavailable,
    NothingYet,
    NoNote,
    LongNote {
        length: usize,
        most: usize,
    },
    UnknownStamp {
        stamp: Stamp,
        latest: Stamp,
        advice: Advice,
    },
    Backwards {
        since: Stamp,
        until: Stamp,
    },
    Compacted {
        since: Stamp,
        advice: Advice,
    },
    PastNote {
        since: Stamp,
        advice: Advice,
    },
    Empty {
        since: Stamp,
    },
    Overlaps,
}

/// Where a refused fold could have started.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Advice {
    Earliest(Stamp),
    EarliestWithoutUntil(Stamp),
    Nowhere,
}

#[derive(Clone, Debug, PartialEq)]
pub enum UnfoldRefusal {
    Unknown,
    NotAFold,
    Already,
    Compacted,
}

#[derive(Clone, Debug, PartialEq)]
pub enum PinRefusal {
    Unknown { latest: Stamp },
    Already,
    NotPinned,
    Removed,
    OverBudget { tokens: u32, free: u32, most: u32 },
}

#[derive(Clone, Debug, PartialEq)]
pub enum SearchRefusal {
    LongQuery {
        most: usize,
    },
    BadQuote,
    BadRegex {
        cause: String,
    },
    UnknownTurn {
        stamp: Stamp,
        first: Stamp,
        last: Stamp,
    },
    NeedsId,
    NeedsTurn,
    NeedsWords,
    NeedsQuery {
        most: usize,
    },
    UnknownId {
        id: String,
    },
}

/// Of `ask` and `fork`.
#[derive(Clone, Debug, PartialEq)]
pub enum SideRefusal {
    BadQuestion { most: usize },
    BadTask { most: usize },
    TooFull { percent: u64, most: u64 },
    Nested,
    Uncallable { name: String },
    CutOff,
}

#[derive(Clone, Debug, PartialEq)]
pub enum RolloverRefusal {
    Off,
    NothingNew,
    BadNoteName { most: usize },
    LongNote { bytes: usize, most: usize },
    TooManyNotes { most: usize },
    NotesFull { most: usize },
}

#[derive(Clone, Debug, PartialEq)]
pub enum Fault {
    Host(PortError),
    NotSaved(PortError),
    TranscriptMissing {
        handle: Handle,
        cause: PortError,
    },
    ArchiveTooLarge {
        most_bytes: usize,
    },
    BrokenConfig {
        path: String,
        cause: ConfigFault,
    },
    UnreadableSession {
        path: String,
        cause: String,
    },
    NoModel,
    /// With the provider's own words.
    Provider(String),
    /// A side request would miss another extension's hooks.
    HooksUnreachable,
    NoAnswer,
    Stopped,
}

#[derive(Clone, Debug, PartialEq)]
pub enum ConfigFault {
    Unreadable(PortError),
    NotJson(String),
    NotAFlag { key: String, value: String },
}

impl std::error::Error for Error {}

impl From<Fault> for Error {
    fn from(fault: Fault) -> Self {
        Self::Fault(fault)
    }
}

impl From<Refusal> for Error {
    fn from(refusal: Refusal) -> Self {
        Self::Refused(refusal)
    }
}

impl From<FoldRefusal> for Error {
    fn from(refusal: FoldRefusal) -> Self {
        Refusal::Fold(refusal).into()
    }
}

impl From<SearchRefusal> for Error {
    fn from(refusal: SearchRefusal) -> Self {
        Refusal::Search(refusal).into()
    }
}

impl From<SideRefusal> for Error {
    fn from(refusal: SideRefusal) -> Self {
        Refusal::Side(refusal).into()
    }
}

impl From<RolloverRefusal> for Error {
    fn from(refusal: RolloverRefusal) -> Self {
        Refusal::Rollover(refusal).into()
    }
}
