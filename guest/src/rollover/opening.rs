//! The first message of a new window. It quotes, and never summarises.

use super::notes::Notes;
use crate::archive::Branch;
use crate::session::{Role, Stamp};
use crate::{cues, plain, words};

/// Each part's budget: at most this many tokens, and at most this share of the usable window.
const REQUEST: (u32, u32) = (16_000, 5);
const EARLIER: (u32, u32) = (6000, 12);
const NOTES: (u32, u32) = (6000, 12);
const UNREAD: (u32, u32) = (8000, 10);
const OPEN_ITEM_TOKENS: u32 = 300;

/// How far back earlier messages are looked for.
const MOST_MESSAGES: usize = 500;

pub fn opening(branch: &Branch, notes: &Notes, heading: String, usable: u32) -> String {
    let budget = |(most, share): (u32, u32)| plain::bytes(most.min(usable / share));
    let all_open = cues::open_items(branch, None, OPEN_ITEM_TOKENS);
    let parts = [
        Some(heading),
        users_words(branch, budget(REQUEST), budget(EARLIER)),
        noted(notes, budget(NOTES)),
        all_open.map(|items| say!("opening-open", items)),
        unread(branch, budget(UNREAD)),
        Some(if is_answered(branch) { say!("opening-answered") } else { say!("opening-unfinished") }),
    ];
    parts.into_iter().flatten().collect::<Vec<_>>().join("\n\n")
}

fn is_answered(branch: &Branch) -> bool {
    branch.last_response.is_some_and(|last| branch.slots[last + 1..].iter().all(|slot| !slot.role.is_stamped()))
}

/// The text, or its start and end with a pointer to the rest between them.
fn fit(text: &str, bytes: usize, turn: Stamp) -> String {
    if text.len() <= bytes {
        return text.to_owned();
    }
    let tail = &text[text.ceil_char_boundary(text.len() - bytes / 4)..];
    format!("{}\n{}\n{tail}", plain::head(text, bytes - bytes / 4), say!("opening-cut", turn))
}

fn users_words(branch: &Branch, request_bytes: usize, earlier_bytes: usize) -> Option<String> {
    let users = (0..branch.slots.len())
        .rev()
        .filter(|&at| branch.slots[at].role == Role::User && branch.slots[at].version.is_some());
    let (mut quoted, mut left_out, mut room) = (Vec::new(), Vec::new(), earlier_bytes);
    branch.visit(&users.clone().take(MOST_MESSAGES).collect::<Vec<_>>(), |at, body| {
        let (turn, mut text) = (branch.slots[at].turn, body.text());
        if body.has_image() {
            text.extend(["\n", &say!("opening-image", turn)]);
        }
        let quote = say!(
            "opening-message",
            turn,
            text = fit(&text, if quoted.is_empty() { request_bytes } else { usize::MAX }, turn)
        );
        match room.checked_sub(if quoted.is_empty() { 0 } else { quote.len() }) {
            Some(left) => {
                room = left;
                quoted.push(quote);
            }
            None => left_out.push(turn),
        }
    });
    left_out.extend(users.skip(MOST_MESSAGES).map(|at| branch.slots[at].turn));
    let (request, earlier) = quoted.split_first()?;
    let tokens = words::round(plain::tokens(earlier_bytes));
    let lines = [
        Some(say!("opening-request", request)),
        (!earlier.is_empty()).then(|| say!("opening-earlier", tokens, messages = earlier.join("\n"))),
        (!left_out.is_empty()).then(|| say!("opening-left-out", turns = words::list(&left_out, 12))),
    ];
    Some(lines.into_iter().flatten().collect::<Vec<_>>().join("\n"))
}

fn noted(notes: &Notes, mut room: usize) -> Option<String> {
    let tokens = words::round(plain::tokens(room));
    let quote = |(name, text): (&str, &str)| {
        let shown = plain::head(text, room);
        room -= shown.len();
        match shown.len() == text.len() {
            true => say!("opening-note", name, text),
            false => say!("opening-note-cut", name, text = shown),
        }
    };
    let quoted: Vec<String> = notes.newest_first().into_iter().map(quote).collect();
    (!quoted.is_empty()).then(|| say!("opening-notes", tokens, notes = quoted.join("\n")))
}

/// What has arrived since the model last spoke, with the room shared evenly among the long ones.
fn unread(branch: &Branch, mut room: usize) -> Option<String> {
    let last = branch.last_response?;
    let arrived = |&at: &usize| {
        matches!(branch.slots[at].role, Role::Result | Role::Extension | Role::Shell) && branch.in_view(at)
    };
    let (response, mut unread) = (branch.body(last), Vec::new());
    branch.visit(&(last + 1..branch.slots.len()).filter(arrived).collect::<Vec<_>>(), |at, body| {
        let ours = branch.log.head(branch.slots[at].row).record.is_some() && body.source != "fold";
        if !ours && body.source != super::UPDATE_NOTES {
            let call = response.calls().find(|call| call.id == body.call_id).map(|call| call.gist());
            let turn = branch.slots[at].turn;
            let image = body.has_image().then(|| say!("opening-image", turn));
            let text = [body.text()].into_iter().chain(image).collect::<Vec<_>>().join("\n");
            unread.push((turn, call.unwrap_or_else(|| branch.slots[at].role.name().into()), text));
        }
    });
    unread.sort_by_key(|(_, _, text)| text.len());
    for (remaining, (turn, _, text)) in (1..=unread.len()).rev().zip(&mut unread) {
        *text = fit(text, room / remaining, *turn);
        room = room.saturating_sub(text.len());
    }
    unread.sort_by_key(|(turn, ..)| *turn);
    let quoted: Vec<String> =
        unread.iter().map(|(turn, call, text)| say!("opening-result", turn, call, text)).collect();
    (!quoted.is_empty()).then(|| say!("opening-unread", results = quoted.join("\n")))
}
