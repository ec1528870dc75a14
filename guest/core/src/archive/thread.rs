//! A thread is anything that left the model's view under one handle.

use super::SlotId;
use crate::ports::Row;
use crate::session::record::About;
use crate::session::{Handle, Head, Record, Stamp};
use crate::wording;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum ThreadKind {
    Fold,
    AutoFold,
    Fork,
    Compacted,
    Window,
}

/// Only the archive changes one; everyone else gets it by shared reference.
#[derive(Debug, PartialEq)]
pub struct Thread {
    pub handle: Handle,
    pub kind: ThreadKind,
    /// The entry that made it.
    pub row: Row,
    /// The last entry of its making: its changes on disk lie before this.
    pub ended: Row,
    /// Where the branch ended just before that first entry.
    pub at: SlotId,
    /// The slots that it took, in order. A fork has a log of its own instead.
    pub members: Vec<SlotId>,
    pub about: About,
    /// For an auto-fold, the last message that the next one is likely to leave alone.
    pub settled: Option<Stamp>,
    pub unfolded: bool,
}

impl Thread {
    pub(super) fn new(
        handle: Handle,
        kind: ThreadKind,
        row: Row,
        at: SlotId,
        about: About,
    ) -> Self {
        Self {
            handle,
            kind,
            row,
            ended: row,
            at,
            members: Vec::new(),
            about,
            settled: None,
            unfolded: false,
        }
    }

    pub fn range(&self) -> String {
        self.about.first.through(self.about.last)
    }

    pub fn is_fold(&self) -> bool {
        matches!(self.kind, ThreadKind::Fold | ThreadKind::AutoFold)
    }
}

impl About {
    /// `t13-t27 4 messages, ~41k tokens`
    pub fn summary(&self) -> String {
        let (range, messages) = (
            self.first.through(self.last),
            wording::count(self.messages as usize, "message"),
        );
        match self.tokens {
            0 if self.messages == 0 => range,
            0 => format!("{range} {messages}"),
            tokens => say!(
                "thread-summary",
                range,
                messages,
                tokens = wording::round(tokens)
            ),
        }
    }
}

/// The thread of the window that closed when this one opened.
pub fn window_handle(opened: &str) -> Handle {
    Handle::derived(b"cw", opened)
}

pub(super) fn compaction_handle(compaction: &Head) -> Handle {
    match compaction.record.as_deref() {
        Some(Record::Window { current, .. }) => window_handle(current),
        _ => Handle::derived(b"cp", &compaction.id),
    }
}
