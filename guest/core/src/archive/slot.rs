//! One message of a branch, and what has become of it.

use crate::ports::Row;
use crate::session::{Role, Stamp};

/// How a message appears to the model. Numbers are threads.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Shape {
    Whole,
    Omitted,
    /// A user message without the middle of its long pastes, or without its images.
    Cut(usize),
    /// A message that only points to the archive.
    Stub(usize),
    Rewritten(Beside),
    /// Only ever stored, never wanted: a form that format 1 gave it.
    Outdated,
}

/// Where text is stored: in a list beside the record of a fold.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Beside {
    pub thread: usize,
    pub index: usize,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Form {
    pub shape: Shape,
    /// Something before this response has changed since it was written.
    pub stale: bool,
    /// Goes up when its note, its asides or the sources of its quotes change.
    pub revision: u32,
}

/// What a thread wants done with a message.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Claim {
    Hide,
    Cut,
    Unpicture,
    Stub,
    Rewrite(Beside),
}

/// What a message says of the archived work that follows it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Note {
    Stored(Beside),
    /// Format 1 stored none, so it only names this thread.
    Bare(usize),
}

/// Images in view.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Images {
    pub count: usize,
    pub bytes: usize,
}

#[derive(Debug, PartialEq)]
pub struct Slot {
    pub row: Row,
    pub role: Role,
    /// The stamp that reads it back: its own, its first result's, or the one before it.
    pub turn: Stamp,
    /// For a result, the response that made the call.
    pub call: Option<usize>,
    /// The row with its content as others left it: its own or an edit's. None if they omitted it.
    pub version: Option<Row>,
    /// Versions that the model saw before someone else changed it.
    pub past: Vec<Row>,
    /// How many responses there were when this version appeared. Any later one has seen it.
    pub(super) since: u32,
    pub(super) claims: Vec<(usize, Claim)>,
    /// The compaction or rollover that took it out of view.
    pub(super) closed_by: Option<usize>,
    pub(super) note: Option<Note>,
    /// The rows of our notices that it carries.
    pub(super) asides: Vec<Row>,
    /// The slots whose rewrites have quoted it.
    pub(super) quoted_in: Vec<usize>,
    /// Format 1 put a digest in its turn.
    pub(super) was_carrier: bool,
    /// It is left out to repair what format 1 stored.
    pub(super) withdrawn: bool,
    pub form: Form,
    /// The form that the log's edits give it.
    pub(super) stored: Form,
    /// As shown now. Zero until measured.
    pub tokens: u32,
    /// It has thinking that its provider binds to the prefix. Known once measured.
    pub bound: bool,
    pub images: Images,
}

impl Slot {
    pub(super) fn new(row: Row, role: Role, turn: Stamp, since: u32) -> Self {
        let form = Form {
            shape: Shape::Whole,
            stale: false,
            revision: 0,
        };
        Self {
            row,
            role,
            turn,
            call: None,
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
            tokens: 0,
            bound: false,
            images: Images::default(),
        }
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

    /// The rows with what the model has been shown of it, oldest first.
    pub fn versions(&self) -> impl Iterator<Item = Row> {
        let shown = !matches!(self.role, Role::System | Role::FailedResponse);
        self.past
            .iter()
            .copied()
            .chain(self.version)
            .filter(move |_| shown)
    }

    /// Every thread that has taken some of it.
    pub fn threads(&self) -> impl Iterator<Item = usize> {
        self.claims
            .iter()
            .map(|claim| claim.0)
            .chain(self.closed_by)
    }
}
