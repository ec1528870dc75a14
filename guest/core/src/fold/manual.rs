//! The `fold` tool.

use std::ops::Range;

use serde::Deserialize;

use super::remains::{Remains, instructions_in};
use super::{Foldable, open_items, span, title};
use crate::archive::{Branch, PASTE_CHARS, SlotId, ThreadKind};
use crate::disk::Changes;
use crate::error::{FoldRefusal, Result};
use crate::ports::{Reply, Row};
use crate::reply::given;
use crate::session::record::{About, Rewritten, Span};
use crate::session::{Attachments, Handle, Record, Role, Stamp};
use crate::{text, wording};

/// A longer note would save little.
const NOTE_CHARS: usize = 16_000;

#[derive(Deserialize)]
pub struct Request {
    since: String,
    note: String,
    until: Option<String>,
}

pub struct Folded {
    /// It carries the record, so the fold takes effect exactly when its note is stored.
    pub reply: Reply,
    /// A line for the user.
    pub label: String,
}

/// Folds of the response in progress. Their results are not in the log until all its tools end.
#[derive(Default)]
pub struct Siblings {
    response: Option<Row>,
    spans: Vec<Range<SlotId>>,
}

impl Siblings {
    fn claim(&mut self, response: Row, slots: &Range<SlotId>) -> Result<()> {
        if self.response != Some(response) {
            *self = Self {
                response: Some(response),
                spans: Vec::new(),
            };
        }
        if self
            .spans
            .iter()
            .any(|other| other.start < slots.end && slots.start < other.end)
        {
            return Err(FoldRefusal::Overlaps.into());
        }
        self.spans.push(slots.clone());
        Ok(())
    }
}

pub fn fold(foldable: &Foldable, request: &Request, siblings: &mut Siblings) -> Result<Folded> {
    check_note(&request.note)?;
    foldable.branch.borrow_mut().measure();
    let branch = foldable.branch.borrow();
    let now = branch.last_response().ok_or(FoldRefusal::NothingYet)?;
    let until = given(&request.until).map(Stamp::parse).transpose()?;
    let slots = span::resolve(&branch, Stamp::parse(&request.since)?, until, now)?;
    let spanned: Vec<SlotId> = branch.slots(slots.clone()).collect();
    let taking = Taking::of(&branch, &spanned);
    let first = branch[slots.start].stamp();
    let is_auto_folded = |&at: &SlotId| {
        branch
            .owner(at)
            .is_some_and(|thread| thread.kind == ThreadKind::AutoFold)
    };
    if taking.messages() == 0 && !spanned.iter().any(is_auto_folded) {
        return Err(FoldRefusal::Empty { since: first }.into());
    }
    siblings.claim(branch[now].row(), &slots)?;

    // Up to now, the scan that this call began belongs to the span too.
    let changes = if slots.end == now {
        foldable.changes_since(slots.start)
    } else {
        foldable.changes(slots.clone())
    };
    let about = About {
        first,
        last: spanned.last().map_or(first, |&at| branch[at].stamp()),
        messages: taking.messages() as u32,
        tokens: taking.saved(&branch),
        title: title(&request.note),
        files: foldable.files(&spanned, &changes),
        open: open_items(&request.note),
    };
    let span = taking.span(&branch, about, slots.start);
    let text = taking.receipt(&branch, &span, &changes);
    let label = say!(
        "fold-label",
        handle = span.handle,
        summary = span.about.summary()
    );
    let attachments = Attachments {
        rewrites: taking
            .remains
            .rewrites
            .into_iter()
            .map(|(_, rewrite)| rewrite)
            .collect(),
        label: Some(label.clone()),
        ..Attachments::default()
    };
    let reply = Reply {
        details: Some(Record::Fold(span).to_json_text(&attachments)),
        terminate: was_requested(&branch),
        ..Reply::text(text)
    };
    Ok(Folded { reply, label })
}

fn check_note(note: &str) -> Result<()> {
    match note.trim().chars().count() {
        0 => Err(FoldRefusal::NoNote.into()),
        length if length > NOTE_CHARS => Err(FoldRefusal::LongNote {
            length,
            most: NOTE_CHARS,
        }
        .into()),
        _ => Ok(()),
    }
}

/// What a fold does to the messages of its span that are in view.
struct Taking {
    leaving: Vec<SlotId>,
    remains: Remains,
    prompts: Vec<SlotId>,
    /// The prompts that lose the middle of a paste, and the size of all those middles.
    cut: Vec<SlotId>,
    cut_tokens: u32,
}

impl Taking {
    fn of(branch: &Branch, spanned: &[SlotId]) -> Self {
        let shown = || spanned.iter().copied().filter(|&at| branch.in_view(at));
        let leaving: Vec<SlotId> = shown().filter(|&at| goes(branch, at)).collect();
        let prompts: Vec<SlotId> = shown()
            .filter(|&at| branch[at].role() == Role::User)
            .collect();
        let mut cut = Vec::new();
        let mut cut_tokens = 0;
        branch.visit(&prompts, |at, body| {
            let pastes = body
                .texts()
                .filter(|text| text.chars().count() > PASTE_CHARS);
            let excess: u32 = pastes
                .map(|text| text::tokens(text.len() - PASTE_CHARS))
                .sum();
            if excess > 0 && branch[at].is_whole() && !branch.is_pinned(at) {
                cut.push(at);
                cut_tokens += excess;
            }
        });
        Self {
            remains: Remains::of(branch, &leaving),
            leaving,
            prompts,
            cut,
            cut_tokens,
        }
    }

    fn messages(&self) -> usize {
        self.remains.taken().count() + self.cut.len()
    }

    fn saved(&self, branch: &Branch) -> u32 {
        let words = self
            .remains
            .rewrites
            .iter()
            .flat_map(|(_, rewrite)| &rewrite.quotes);
        let left = text::tokens(words.map(|words| words.text.len()).sum());
        branch
            .tokens(self.remains.taken().filter(|&at| !branch.is_pinned(at)))
            .saturating_sub(left)
            + self.cut_tokens
    }

    fn span(&self, branch: &Branch, about: About, start: SlotId) -> Span {
        let ids = |slots: &[SlotId]| slots.iter().map(|&at| branch.id_of(at)).collect();
        let saved = about.tokens;
        Span {
            hide: ids(&self.remains.hide),
            cut: ids(&self.cut),
            stub: ids(&self.remains.stub),
            rewrite: self
                .remains
                .rewrites
                .iter()
                .map(|(at, rewrite)| Rewritten::of(branch.id_of(*at), rewrite))
                .collect(),
            saved,
            rewritten: branch
                .tokens(branch.view().filter(|&at| at >= start))
                .saturating_sub(saved),
            ..Span::new(Handle::random(b"ep"), about)
        }
    }

    fn receipt(&self, branch: &Branch, span: &Span, changes: &Changes) -> String {
        let stayed = wording::list(self.prompts.iter().map(|&at| branch[at].stamp()), 20);
        let answers = self
            .remains
            .rewrites
            .iter()
            .map(|(at, _)| *at)
            .filter(|&at| branch.is_answer(at));
        let shortened = wording::list(answers.map(|at| branch[at].stamp()), 20);
        let instructions = wording::list(instructions_in(branch, &self.leaving), 10);
        let pins = branch
            .pins()
            .into_iter()
            .filter(|at| self.leaving.contains(at));
        let pinned = wording::list(pins.map(|at| branch[at].stamp()), 20);
        let lines = [
            Some(say!(
                "fold-done",
                handle = span.handle,
                summary = span.about.summary()
            )),
            changes.line(),
            (!pinned.is_empty()).then(|| say!("fold-pinned", pinned)),
            (!stayed.is_empty()).then(|| say!("fold-kept", stayed)),
            (!shortened.is_empty()).then(|| say!("fold-shortened", shortened)),
            (!instructions.is_empty()).then(|| say!("fold-instructions", instructions)),
        ];
        wording::lines(lines)
    }
}

/// Whether a span takes this message in view. A result without a call is a fork's brief.
fn goes(branch: &Branch, at: SlotId) -> bool {
    let slot = &branch[at];
    slot.role() == Role::Extension || slot.role().is_response() || slot.caller().is_some()
}

/// `/fold` asked for this one, and nothing has been said or folded since.
fn was_requested(branch: &Branch) -> bool {
    let last = branch
        .records()
        .iter()
        .rfind(|marked| matches!(*marked.record, Record::FoldRequest | Record::Fold(_)));
    last.is_some_and(|marked| {
        *marked.record == Record::FoldRequest
            && branch.with_role(Role::User, marked.at..).next().is_none()
    })
}
