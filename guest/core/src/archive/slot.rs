//! One message of a branch, and what has become of it.

use super::{SlotId, ThreadId};
use crate::ports::Row;
use crate::session::{Role, Stamp};

/// How a message appears to the model.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Shape {
    Whole,
    Omitted,
    /// Without the middle of its long texts, or without its images.
    Cut(ThreadId),
    /// It only points to the archive.
    Stub(ThreadId),
    Rewritten(Attached),
    /// Only ever stored, never wanted: a form that format 1 gave it.
    Outdated,
}

/// Where text is stored: in a list beside the record of a fold.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Attached {
    pub(super) fold: ThreadId,
    pub(super) index: usize,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Form {
    pub shape: Shape,
    /// Something before this response has changed since it was written.
    pub stale: bool,
    /// Goes up when its note, its asides or the sources of its quotes change.
    pub revision: u32,
}

/// What a fold wants done with a message.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Treatment {
    Hide,
    Cut,
    Unpicture,
    Stub,
    Rewrite(Attached),
}

/// It holds until its owner is unfolded.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Claim {
    pub owner: ThreadId,
    pub treatment: Treatment,
}

/// What a message says of the archived work that follows it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Note {
    Stored(Attached),
    /// Format 1 stored none, so it only names this thread.
    Bare(ThreadId),
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Images {
    pub count: usize,
    pub bytes: usize,
}

/// Of a message as it is shown now. All zero until measured.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct Size {
    pub tokens: u32,
    pub images: Images,
}

#[derive(Debug, PartialEq)]
pub struct Slot {
    pub(super) row: Row,
    pub(super) role: Role,
    pub(super) stamp: Stamp,
    pub(super) caller: Option<SlotId>,
    /// The row with its content as others left it: its own or an edit's. None if they omitted it.
    pub(super) version: Option<Row>,
    /// Versions that the model saw before someone else changed it.
    pub(super) past: Vec<Row>,
    /// How many responses there were when this version appeared. Any later one has seen it.
    pub(super) since: u32,
    pub(super) claims: Vec<Claim>,
    /// The compaction or rollover that took it out of view.
    pub(super) closed_by: Option<ThreadId>,
    pub(super) note: Option<Note>,
    /// The rows of our notices that it carries.
    pub(super) asides: Vec<Row>,
    /// The slots whose rewrites have quoted it.
    pub(super) quoted_in: Vec<SlotId>,
    /// Format 1 put a digest in its turn.
    pub(super) was_carrier: bool,
    /// It is left out to repair what format 1 stored.
    pub(super) withdrawn: bool,
    pub(super) form: Form,
    /// The form that the log's edits give it.
    pub(super) stored: Form,
    pub(super) size: Size,
    /// It has thinking that its provider binds to the prefix. Known once measured.
    pub(super) bound: bool,
}

impl Slot {
    pub(super) fn new(row: Row, role: Role, stamp: Stamp, since: u32) -> Self {
        let form = Form {
            shape: Shape::Whole,
            stale: false,
            revision: 0,
        };
        Self {
            row,
            role,
            stamp,
            caller: None,
            version: Some(row),
            past: Vec::new(),
            since,
            claims: Vec::new(),
            closed_by: None,
            note: None,
            asides: Vec::new(),
            quoted_in: Vec::new(),
            was_carrier: false,
            withdrawn: false,
            form,
            stored: form,
            size: Size::default(),
            bound: false,
        }
    }

    pub fn row(&self) -> Row {
        self.row
    }

    pub fn role(&self) -> Role {
        self.role
    }

    /// The stamp that reads it back: its own, its first result's, or the one before it.
    pub fn stamp(&self) -> Stamp {
        self.stamp
    }

    /// For a result, the response that made the call.
    pub fn caller(&self) -> Option<SlotId> {
        self.caller
    }

    pub fn is_whole(&self) -> bool {
        self.form.shape == Shape::Whole
    }

    /// It only points to the archive.
    pub fn is_stub(&self) -> bool {
        matches!(self.form.shape, Shape::Stub(_))
    }

    /// It carries a record of the archived work that follows it.
    pub fn has_note(&self) -> bool {
        self.note.is_some()
    }

    /// As shown now, once measured.
    pub fn tokens(&self) -> u32 {
        self.size.tokens
    }

    pub fn images(&self) -> Images {
        self.size.images
    }

    /// Another extension, or pi itself, has taken it out.
    pub fn is_omitted_by_others(&self) -> bool {
        self.version.is_none()
    }

    pub fn current_version(&self) -> Option<Row> {
        self.version
    }

    /// The rows with what the model has been shown of it, oldest first.
    pub fn versions(&self) -> impl Iterator<Item = Row> {
        let shown = !matches!(self.role, Role::System | Role::FailedResponse);
        self.past
            .iter()
            .copied()
            .chain(self.version)
            .filter(move |_| shown)
    }

    pub fn has_lost_thinking(&self) -> bool {
        self.bound && self.form.stale
    }

    /// Every thread that has taken some of it.
    pub fn threads(&self) -> impl Iterator<Item = ThreadId> {
        self.claims
            .iter()
            .map(|claim| claim.owner)
            .chain(self.closed_by)
    }

    pub(super) fn has_remarks(&self) -> bool {
        self.note.is_some() || !self.asides.is_empty()
    }

    /// pi's edits leave it out. It has to be put back if it is wanted.
    pub(super) fn is_stored_omitted(&self) -> bool {
        self.stored.shape == Shape::Omitted
    }

    pub(super) fn lags(&self) -> bool {
        self.content_lags()
            || self.form.shape != Shape::Omitted && self.form.stale != self.stored.stale
    }

    /// More than its reasoning differs from what is stored.
    pub(super) fn content_lags(&self) -> bool {
        self.form.shape != self.stored.shape
            || self.form.shape != Shape::Omitted && self.form.revision != self.stored.revision
    }

    /// pi cannot edit any other kind of message, and one invalid edit would void a whole batch.
    pub(super) fn is_editable(&self) -> bool {
        !matches!(
            self.role,
            Role::System | Role::Shell | Role::BranchSummary | Role::Summary
        )
    }
}
