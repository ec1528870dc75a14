//! The `fold` tool.

use std::ops::Range;

use serde::Deserialize;

use super::auto::store::rewritten;
use super::remains::{Remains, instructions_in};
use super::{Workbench, ids, open_items, title, tokens};
use crate::archive::{Branch, PASTE_CHARS, Shape, ThreadKind};
use crate::ports::Reply;
use crate::reply::given;
use crate::session::record::{About, Span};
use crate::session::{Record, Role, Stamp, by_position, new_handle};
use crate::{text, wording};

/// A longer note would save little.
const NOTE_CHARS: usize = 16_000;

#[derive(Deserialize)]
pub struct Request {
    since: String,
    note: String,
    until: Option<String>,
}

/// Folds of the response in progress. Their results are not in the log until all its tools end.
#[derive(Default)]
pub struct Siblings {
    response: Option<u32>,
    spans: Vec<Range<usize>>,
}

/// The result carries the record, so the fold takes effect exactly when its note is stored.
/// Beside it comes a line for the user.
pub fn fold(
    line: &Workbench,
    request: &Request,
    siblings: &mut Siblings,
) -> Result<(Reply, String), String> {
    match request.note.trim().chars().count() {
        0 => return Err(say!("fold-no-note")),
        length if length > NOTE_CHARS => {
            return Err(say!("fold-long-note", length, most = NOTE_CHARS));
        }
        _ => {}
    }
    line.branch.borrow_mut().measure();
    let branch = line.branch.borrow();
    let now = branch
        .last_response
        .ok_or_else(|| say!("fold-nothing-yet"))?;
    let until = given(&request.until).map(Stamp::parse).transpose()?;
    let slots = span(&branch, Stamp::parse(&request.since)?, until, now)?;
    if siblings.response.replace(branch.slots[now].row) != Some(branch.slots[now].row) {
        siblings.spans.clear();
    }
    if siblings
        .spans
        .iter()
        .any(|other| other.start < slots.end && slots.start < other.end)
    {
        return Err(say!("fold-overlaps"));
    }

    let first = branch.slots[slots.start].turn;
    let shown: Vec<usize> = slots.clone().filter(|&at| branch.in_view(at)).collect();
    let leaving: Vec<usize> = shown
        .iter()
        .copied()
        .filter(|&at| goes(&branch, at))
        .collect();
    let remains = Remains::of(&branch, &leaving);
    let kept: Vec<usize> = shown
        .iter()
        .copied()
        .filter(|&at| branch.slots[at].role == Role::User)
        .collect();
    let (mut cut, mut cut_tokens) = (Vec::new(), 0);
    branch.visit(&kept, |at, body| {
        let pastes = body
            .texts()
            .filter(|text| text.chars().count() > PASTE_CHARS);
        let excess: u32 = pastes
            .map(|text| text::tokens(text.len() - PASTE_CHARS))
            .sum();
        if excess > 0 && branch.slots[at].form.shape == Shape::Whole {
            cut.push(at);
            cut_tokens += excess;
        }
    });
    let auto_folded = slots.clone().any(|at| {
        branch
            .owner(at)
            .is_some_and(|thread| thread.kind == ThreadKind::AutoFold)
    });
    if remains.taken().next().is_none() && cut.is_empty() && !auto_folded {
        return Err(say!("fold-empty", since = first));
    }
    siblings.spans.push(slots.clone());

    // Up to now, the scan that this call began belongs to the span too.
    let changes = line.changes(if slots.end == now {
        slots.start..now + 1
    } else {
        slots.clone()
    });
    let left = remains
        .rewrites
        .iter()
        .flat_map(|(_, rewrite)| &rewrite.quotes)
        .map(|words| words.text.len())
        .sum();
    let saved = tokens(&branch, remains.taken()).saturating_sub(text::tokens(left)) + cut_tokens;
    let about = About {
        first,
        last: branch.slots[slots.end - 1].turn,
        messages: (remains.taken().count() + cut.len()) as u32,
        tokens: saved,
        title: title(&request.note),
        files: line.files(&slots.clone().collect::<Vec<_>>(), &changes),
        open: open_items(&request.note),
    };
    let handle = new_handle("ep");
    let stayed = wording::list(kept.iter().map(|&at| branch.slots[at].turn), 20);
    let instructions = wording::list(instructions_in(&branch, &leaving), 10);
    let answers = remains
        .rewrites
        .iter()
        .filter(|(at, _)| branch.is_answer(*at));
    let shortened = wording::list(answers.map(|(at, _)| branch.slots[*at].turn), 20);
    let lines = [
        Some(say!("fold-done", handle, summary = about.summary())),
        changes.line(),
        (!kept.is_empty()).then(|| say!("fold-kept", stayed)),
        (!shortened.is_empty()).then(|| say!("fold-shortened", shortened)),
        (!instructions.is_empty()).then(|| say!("fold-instructions", instructions)),
    ];
    let rewritten_tokens =
        tokens(&branch, branch.view().filter(|&at| at >= slots.start)).saturating_sub(saved);
    let label = say!("fold-label", handle, summary = about.summary());
    let span = Span {
        handle,
        about,
        hide: ids(&branch, &remains.hide),
        cut: ids(&branch, &cut),
        stub: ids(&branch, &remains.stub),
        rewrite: remains
            .rewrites
            .iter()
            .map(|(at, rewrite)| rewritten(&branch.id_of(*at), rewrite))
            .collect(),
        saved,
        rewritten: rewritten_tokens,
        ..Span::default()
    };
    let mut details = Record::Fold(span).wrapped();
    details["rewrites"] = by_position(remains.rewrites.iter().map(|(_, rewrite)| rewrite));
    details["label"] = label.as_str().into();
    let text = lines.into_iter().flatten().collect::<Vec<_>>().join("\n");
    Ok((
        Reply {
            details: Some(details.to_string()),
            terminate: was_requested(&branch),
            ..Reply::text(text)
        },
        label,
    ))
}

/// Whether a span takes this message in view. A result without a call is a fork's brief.
fn goes(branch: &Branch, at: usize) -> bool {
    let slot = &branch.slots[at];
    slot.role == Role::Extension || slot.role.is_response() || slot.call.is_some()
}

/// `/fold` asked for this one, and nothing has been said or folded since.
fn was_requested(branch: &Branch) -> bool {
    let last = branch
        .records
        .iter()
        .rfind(|marked| matches!(*marked.record, Record::FoldRequest | Record::Fold(_)));
    last.is_some_and(|marked| {
        *marked.record == Record::FoldRequest
            && branch.slots[marked.at..]
                .iter()
                .all(|slot| slot.role != Role::User)
    })
}

/// The slots from the turn of `since` through that of `until`, all before `now`.
pub fn span(
    branch: &Branch,
    since: Stamp,
    until: Option<Stamp>,
    now: usize,
) -> Result<Range<usize>, String> {
    let turn_start = |at: usize| branch.slots[at].call.unwrap_or(at);
    let notes = || {
        branch
            .threads
            .iter()
            .filter(|thread| thread.kind == ThreadKind::Fold)
    };
    let folded = |at: usize| {
        branch.slots[at].role == Role::Result
            && branch
                .owner(at)
                .is_some_and(|thread| thread.kind == ThreadKind::Fold)
    };
    let floor = |end: usize| {
        notes()
            .map(|note| note.at + 1)
            .filter(|&after| after <= end)
            .fold(branch.window_start, usize::max)
    };
    let advice = |end: usize| {
        let works = |end: usize| {
            let floor = floor(end);
            (floor..end).find(|&at| {
                branch.slots[at].role.is_stamped()
                    && (floor..end).contains(&turn_start(at))
                    && !folded(at)
            })
        };
        match (works(end), works(now)) {
            (Some(at), _) => say!("fold-earliest", earliest = branch.slots[at].turn),
            (None, Some(at)) => say!(
                "fold-earliest-without-until",
                earliest = branch.slots[at].turn
            ),
            (None, None) => say!("fold-nothing-yet"),
        }
    };
    let stamped = |stamp: Stamp| {
        branch.stamped(stamp).ok_or_else(|| {
            say!(
                "fold-unknown-stamp",
                stamp,
                latest = branch.last_stamp,
                advice = advice(now)
            )
        })
    };
    let first = stamped(since)?;
    let end = match until {
        Some(until) if until < since => return Err(say!("fold-backwards", since, until)),
        Some(until) => {
            let last = stamped(until)?;
            now.min(
                1 + branch.slots[last]
                    .call
                    .and_then(|call| branch.results_of(call).last())
                    .unwrap_or(last),
            )
        }
        None => now,
    };
    let start = turn_start(first);
    if start < branch.window_start {
        Err(say!("fold-compacted", since, advice = advice(end)))
    } else if start < floor(end) || folded(first) {
        Err(say!("fold-past-note", since, advice = advice(end)))
    } else if start >= end {
        Err(say!("fold-empty", since))
    } else {
        Ok(start..end)
    }
}
