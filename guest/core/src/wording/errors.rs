//! Errors in words, for the model and the user.

use std::fmt::{self, Display};

use super::{list, round};
use crate::error::{
    Advice, ConfigFault, Error, Fault, FoldRefusal, PinRefusal, Refusal, RolloverRefusal,
    SearchRefusal, SideRefusal, UnfoldRefusal,
};
use crate::ports::PortError;
use crate::session::{Handle, Stamp};
use crate::text::{clean, one_line};

/// Of something mistyped, no more than this is repeated.
const TYPED_BYTES: usize = 40;

impl Display for Error {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(&match self {
            Self::Refused(refused) => refusal(refused),
            Self::Fault(failed) => fault(failed),
        })
    }
}

impl Display for PortError {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(&match self {
            Self::Unavailable => say!("cause-unavailable"),
            Self::NotFound => say!("cause-not-found"),
            Self::TimedOut => say!("cause-timed-out"),
            Self::TooLarge => say!("cause-too-large"),
            Self::Failed(cause) => one_line(cause, 300),
        })
    }
}

impl Display for Advice {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(&match self {
            Self::Earliest(earliest) => say!("fold-earliest", earliest),
            Self::EarliestWithoutUntil(earliest) => say!("fold-earliest-without-until", earliest),
            Self::Nowhere => say!("fold-nothing-yet"),
        })
    }
}

fn refusal(refusal: &Refusal) -> String {
    match refusal {
        Refusal::BadStamp { typed } => say!("bad-stamp", typed = one_line(typed, TYPED_BYTES)),
        Refusal::BadHandle { typed } => say!("bad-handle", typed = one_line(typed, TYPED_BYTES)),
        Refusal::BadCursor { typed } => say!("bad-cursor", cursor = one_line(typed, TYPED_BYTES)),
        Refusal::BadArguments { cause } => say!("bad-arguments", cause),
        Refusal::UnknownTool { name } => say!("unknown-tool", name),
        Refusal::UnknownHandle { handle, newest } if newest.is_empty() => {
            say!("unknown-handle-none", handle)
        }
        Refusal::UnknownHandle { handle, newest } => {
            say!("unknown-handle", handle, known = list(newest, 8))
        }
        Refusal::UnknownSession { handle } => say!("project-unknown", handle),
        Refusal::BadAddress { typed } => say!("bad-address", typed = one_line(typed, TYPED_BYTES)),
        Refusal::BadScope { typed } => {
            say!("project-bad-scope", typed = one_line(typed, TYPED_BYTES))
        }
        Refusal::ProjectOff => say!("project-off"),
        Refusal::AutoFoldUsage => say!("auto-fold-usage"),
        Refusal::Fold(why) => fold(why),
        Refusal::Unfold { handle, why } => unfold(handle, why),
        Refusal::Overflow {
            handle,
            tokens,
            free,
        } => {
            let what = handle.map_or("all".to_owned(), String::from);
            say!(
                "unfold-too-large",
                what,
                tokens = round(*tokens),
                free = round(*free)
            )
        }
        Refusal::Pin { stamp, why } => pin(*stamp, why),
        Refusal::Search(why) => search(why),
        Refusal::Side(why) => side(why),
        Refusal::Rollover(why) => rollover(why),
    }
}

fn fold(why: &FoldRefusal) -> String {
    match why {
        FoldRefusal::Unavailable => say!("fold-unavailable"),
        FoldRefusal::NothingYet => say!("fold-nothing-yet"),
        FoldRefusal::NoNote => say!("fold-no-note"),
        FoldRefusal::LongNote { length, most } => say!("fold-long-note", length, most),
        FoldRefusal::UnknownStamp {
            stamp,
            latest,
            advice,
        } => say!("fold-unknown-stamp", stamp, latest, advice),
        FoldRefusal::Backwards { since, until } => say!("fold-backwards", since, until),
        FoldRefusal::Compacted { since, advice } => say!("fold-compacted", since, advice),
        FoldRefusal::PastNote { since, advice } => say!("fold-past-note", since, advice),
        FoldRefusal::Empty { since } => say!("fold-empty", since),
        FoldRefusal::Overlaps => say!("fold-overlaps"),
    }
}

fn unfold(handle: &Handle, why: &UnfoldRefusal) -> String {
    match *why {
        UnfoldRefusal::Unknown => say!("unfold-unknown", handle),
        UnfoldRefusal::NotAFold => say!("unfold-not-a-fold", handle),
        UnfoldRefusal::Already => say!("unfold-already", handle),
        UnfoldRefusal::Compacted => say!("unfold-compacted", handle),
    }
}

fn pin(stamp: Stamp, why: &PinRefusal) -> String {
    match *why {
        PinRefusal::Unknown { latest } => say!("pin-unknown", stamp, latest),
        PinRefusal::Already => say!("pin-already", stamp),
        PinRefusal::NotPinned => say!("pin-not-pinned", stamp),
        PinRefusal::Removed => say!("pin-removed", stamp),
        PinRefusal::OverBudget { tokens, free, most } => say!(
            "pin-over-budget",
            stamp,
            tokens = round(tokens),
            free = round(free),
            most = round(most)
        ),
    }
}

fn search(why: &SearchRefusal) -> String {
    match why {
        SearchRefusal::LongQuery { most } => say!("recall-long-query", most),
        SearchRefusal::BadQuote => say!("recall-bad-quote"),
        SearchRefusal::BadRegex { cause } => say!("recall-bad-regex", cause = clean(cause.clone())),
        SearchRefusal::UnknownTurn { stamp, first, last } => {
            say!("recall-unknown-turn", stamp, range = first.through(*last))
        }
        SearchRefusal::NeedsTurn => say!("project-needs-turn"),
        SearchRefusal::NeedsWords => say!("project-needs-words"),
        SearchRefusal::NeedsId => say!("lookup-needs-id"),
        SearchRefusal::NeedsQuery { most } => say!("lookup-needs-query", most),
        SearchRefusal::UnknownId { id } => say!("lookup-unknown", id = one_line(id, 128)),
    }
}

fn side(why: &SideRefusal) -> String {
    match why {
        SideRefusal::BadQuestion { most } => say!("ask-bad-question", most),
        SideRefusal::BadTask { most } => say!("fork-bad-task", most),
        SideRefusal::TooFull { percent, most } => say!("fork-too-full", percent, most),
        SideRefusal::Nested => say!("fork-nested"),
        SideRefusal::Uncallable { name } => say!("fork-uncallable", name = one_line(name, 80)),
        SideRefusal::CutOff => say!("fork-cut-off"),
    }
}

fn rollover(why: &RolloverRefusal) -> String {
    match why {
        RolloverRefusal::Off => say!("rollover-off"),
        RolloverRefusal::NothingNew => say!("rollover-nothing-new"),
        RolloverRefusal::BadNoteName { most } => say!("note-bad-name", most),
        RolloverRefusal::LongNote { bytes, most } => say!("note-too-long", bytes, most),
        RolloverRefusal::TooManyNotes { most } => say!("note-too-many", most),
        RolloverRefusal::NotesFull { most } => say!("note-total", most),
    }
}

fn fault(fault: &Fault) -> String {
    match fault {
        Fault::Host(cause) => cause.to_string(),
        Fault::NotSaved(cause) => say!("not-saved", cause),
        Fault::TranscriptMissing { handle, cause } => say!("transcript-missing", handle, cause),
        Fault::ArchiveTooLarge { most_bytes } => say!("recall-too-large", most = most_bytes >> 20),
        Fault::BrokenConfig { path, cause } => say!("config-broken", path, cause = config(cause)),
        Fault::UnreadableSession { path, cause } => {
            say!("project-cannot-read", path = one_line(path, 500), cause)
        }
        Fault::NoModel => say!("no-model"),
        Fault::Provider(cause) => one_line(cause, 400),
        Fault::HooksUnreachable => say!("hooks-unreachable"),
        Fault::NoAnswer => say!("ask-no-answer"),
        Fault::Stopped => say!("stopped"),
    }
}

fn config(cause: &ConfigFault) -> String {
    match cause {
        ConfigFault::Unreadable(cause) => cause.to_string(),
        ConfigFault::NotJson(cause) => cause.clone(),
        ConfigFault::NotAFlag { key, value } => {
            say!("config-not-flag", key, value = one_line(value, TYPED_BYTES))
        }
    }
}
