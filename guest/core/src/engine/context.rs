//! Takes the model's view apart, and names each part for the user.

use crate::archive::{Branch, SlotId};
use crate::session::{Record, Role};
use crate::text;
use crate::views::Share;

/// In the order of the window bar.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Kind {
    System,
    Prompt,
    Answer,
    Call,
    Result,
    Record,
    Passage,
    FoldNote,
    Pin,
    Summary,
    Other,
}

impl Kind {
    pub fn name(self) -> String {
        match self {
            Self::System => say!("part-system"),
            Self::Prompt => say!("part-prompt"),
            Self::Answer => say!("part-answer"),
            Self::Call => say!("part-call"),
            Self::Result => say!("part-result"),
            Self::Record => say!("part-record"),
            Self::Passage => say!("part-passage"),
            Self::FoldNote => say!("part-fold-note"),
            Self::Pin => say!("part-pin"),
            Self::Summary => say!("part-summary"),
            Self::Other => say!("part-other"),
        }
    }
}

/// A message in view, or something that rides on one.
#[derive(Clone, Copy)]
pub enum Part {
    Message(SlotId),
    /// Our record of the archived work that follows the message.
    Record(SlotId),
    /// The system prompt that a summary carries over.
    CarriedPrompt(SlotId),
}

/// In the order of a request.
pub fn parts(branch: &Branch) -> Vec<Part> {
    let mut parts = Vec::new();
    for at in branch.view() {
        match branch[at].role() {
            Role::FailedResponse => continue,
            Role::Summary if carried_tokens(branch, at) > 0 => parts.push(Part::CarriedPrompt(at)),
            _ => {}
        }
        parts.push(Part::Message(at));
        parts.extend(branch[at].has_note().then_some(Part::Record(at)));
    }
    parts
}

impl Part {
    pub fn slot(self) -> SlotId {
        let (Self::Message(at) | Self::Record(at) | Self::CarriedPrompt(at)) = self;
        at
    }

    pub fn kind(self, branch: &Branch) -> Kind {
        match self {
            Self::Message(at) => kind_of(branch, at),
            Self::Record(_) => Kind::Record,
            Self::CarriedPrompt(_) => Kind::System,
        }
    }

    /// The branch must have been measured.
    pub fn tokens(self, branch: &Branch) -> u32 {
        match self {
            Self::Message(at) => {
                let riders = record_tokens(branch, at) + carried_tokens(branch, at);
                branch[at].tokens().saturating_sub(riders)
            }
            Self::Record(at) => record_tokens(branch, at),
            Self::CarriedPrompt(at) => carried_tokens(branch, at),
        }
    }
}

fn record_tokens(branch: &Branch, at: SlotId) -> u32 {
    branch.note(at).map_or(0, |note| text::tokens(note.len()))
}

fn carried_tokens(branch: &Branch, at: SlotId) -> u32 {
    match branch[at].role() {
        Role::Summary => branch.body(at).system_tokens,
        _ => 0,
    }
}

fn kind_of(branch: &Branch, at: SlotId) -> Kind {
    let slot = &branch[at];
    let is_fold = |at| matches!(branch.record_on(at).as_deref(), Some(Record::Fold(_)));
    match slot.role() {
        _ if branch.is_pinned(at) => Kind::Pin,
        _ if slot.is_stub() => Kind::Record,
        Role::System => Kind::System,
        Role::User => Kind::Prompt,
        Role::Response if branch.is_answer(at) => Kind::Answer,
        Role::Response if branch.results_of(at).any(is_fold) => Kind::FoldNote,
        Role::Response => Kind::Call,
        Role::Result if is_fold(at) => Kind::Record,
        Role::Result => match branch.rewrite(at) {
            Some(rewrite) if rewrite.quotes.is_empty() => Kind::Record,
            Some(_) => Kind::Passage,
            None => Kind::Result,
        },
        Role::Summary | Role::BranchSummary => Kind::Summary,
        Role::FailedResponse | Role::Extension | Role::Shell => Kind::Other,
    }
}

/// Turns our estimates into parts of the size that the host shows.
#[derive(Clone, Copy)]
pub struct Scale {
    pub estimated: u32,
    pub counted: Option<u32>,
}

impl Scale {
    pub fn total(self) -> u32 {
        let counted = self.counted.filter(|&counted| counted > 0);
        counted.unwrap_or(self.estimated)
    }

    pub fn apply(self, tokens: u32) -> u32 {
        let ratio = f64::from(self.total()) / f64::from(self.estimated.max(1));
        (f64::from(tokens) * ratio).round() as u32
    }
}

/// What fills the window, by kind.
pub fn shares(branch: &Branch, scale: Scale) -> Vec<Share> {
    let mut by_kind = std::collections::BTreeMap::<Kind, u32>::new();
    for part in parts(branch) {
        *by_kind.entry(part.kind(branch)).or_default() += part.tokens(branch);
    }
    let share = |(kind, tokens): (Kind, u32)| Share {
        label: kind.name(),
        tokens: scale.apply(tokens),
    };
    let shares = by_kind.into_iter().map(share);
    shares.filter(|share| share.tokens > 0).collect()
}
