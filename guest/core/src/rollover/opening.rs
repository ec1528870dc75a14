//! The first message of a new window. It quotes, and never summarises.

mod quote;
mod runs;
mod story;

use super::notes::Notes;
use crate::archive::{Branch, SlotId};
use crate::session::Role;
use crate::{cues, text, wording};
use quote::Quote;
use runs::Ending;

/// At most this many tokens, and at most one of this many parts of the usable window.
struct Allowance {
    tokens: u32,
    parts: u32,
}

const REQUEST: Allowance = Allowance {
    tokens: 16_000,
    parts: 5,
};
const EARLIER: Allowance = Allowance {
    tokens: 6000,
    parts: 12,
};
const REPLIES: Allowance = Allowance {
    tokens: 1500,
    parts: 30,
};
const ANSWERS: Allowance = Allowance {
    tokens: 3000,
    parts: 24,
};
const NOTES: Allowance = Allowance {
    tokens: 6000,
    parts: 12,
};
const UNREAD: Allowance = Allowance {
    tokens: 8000,
    parts: 10,
};
const OPEN_ITEM_TOKENS: u32 = 300;

pub fn opening(
    branch: &Branch,
    notes: &Notes,
    heading: String,
    unread_results: Option<String>,
    usable: u32,
) -> String {
    let budget = |allowance: Allowance| text::bytes(allowance.tokens.min(usable / allowance.parts));
    let runs = runs::runs(branch);
    let room = story::Room {
        request: budget(REQUEST),
        replies: budget(REPLIES),
        earlier: budget(EARLIER),
        answers: budget(ANSWERS),
    };
    let all_open = cues::open_items(branch, None, OPEN_ITEM_TOKENS);
    let is_answered = runs
        .last()
        .is_some_and(|run| matches!(run.ending, Ending::Answered(_)));
    let parts = [
        Some(heading),
        Some(say!("opening-quoting")),
        story::tell(branch, &runs, &room),
        pinned(branch),
        noted(notes, budget(NOTES)),
        all_open.map(|items| say!("opening-open", items = quote::inert(&items))),
        unread(branch, budget(UNREAD)),
        unread_results,
        Some(if is_answered {
            say!("opening-answered")
        } else {
            say!("opening-unfinished")
        }),
    ];
    parts.into_iter().flatten().collect::<Vec<_>>().join("\n\n")
}

fn pinned(branch: &Branch) -> Option<String> {
    let pins = branch
        .pins()
        .into_iter()
        .filter(|&at| !branch[at].is_omitted_by_others());
    let quotes: Vec<String> = pins
        .map(|at| branch.pin_quote(at).replace("</summary", "&lt;/summary"))
        .collect();
    (!quotes.is_empty()).then(|| quotes.join("\n"))
}

fn noted(notes: &Notes, mut room: usize) -> Option<String> {
    let tokens = wording::round(text::tokens(room));
    let quote = |(name, text): (&str, &str)| {
        let (name, text) = (quote::attribute(name), quote::inert(text));
        let shown = text::head(&text, room);
        room -= shown.len();
        match shown.len() == text.len() {
            true => say!("opening-note", name, text),
            false => say!("opening-note-cut", name, text = shown),
        }
    };
    let quoted: Vec<String> = notes.newest_first().into_iter().map(quote).collect();
    (!quoted.is_empty()).then(|| say!("opening-notes", tokens, notes = quoted.join("\n")))
}

/// What has arrived since the model last spoke.
fn unread(branch: &Branch, room: usize) -> Option<String> {
    let last = branch.last_response()?;
    let arrived = |&at: &SlotId| {
        let is_output = matches!(branch[at].role(), Role::Extension | Role::Shell);
        is_output && branch.in_view(at) && quote::is_allowed(branch, at)
    };
    let (mut sources, mut quotes) = (Vec::new(), Vec::new());
    branch.visit(
        &branch
            .slots(last.next()..)
            .filter(arrived)
            .collect::<Vec<_>>(),
        |at, body| {
            let slot = &branch[at];
            if branch.log().head(slot.row()).record.is_none() {
                sources.push(slot.role().name());
                quotes.push(Quote::of(&body, slot.stamp()));
            }
        },
    );
    quote::share(&mut quotes, room);
    let wrap = |(call, text): (&&str, &Quote)| say!("opening-result", turn = text.turn, call, text);
    let quoted: Vec<String> = sources.iter().zip(&quotes).map(wrap).collect();
    (!quoted.is_empty()).then(|| say!("opening-unread", results = quoted.join("\n")))
}
