//! Reads messages back as they were, in pages.

use crate::archive::{Branch, SlotId};
use crate::error::SearchRefusal;
use crate::ports::Part;
use crate::session::{Block, Body, Role, Stamp};
use crate::text;

/// The text of one page. An image takes the room of its tokens.
const PAGE_BYTES: usize = 24_000;

/// A piece of a message under a heading such as `t14 bash`.
pub struct Piece {
    pub heading: String,
    pub part: Part,
}

/// Every version of a message that the model saw. `keep` chooses among a response's blocks.
pub fn pieces(branch: &Branch, at: SlotId, keep: impl Fn(&Block) -> bool) -> Vec<Piece> {
    let slot = &branch[at];
    let mut pieces = Vec::new();
    branch
        .log()
        .visit_bodies(&slot.versions().collect::<Vec<_>>(), |body: Body| {
            let speaker = match slot.role() {
                Role::Result => format!(
                    "{} {}",
                    body.source,
                    if body.is_error { "error" } else { "result" }
                ),
                role => role.name().to_owned(),
            };
            for block in body.blocks.into_iter().filter(&keep) {
                let (speaker, part) = match block {
                    Block::Text(text) => (&*speaker, Part::Text(text::clean(text))),
                    Block::Thinking(text) => ("reasoning", Part::Text(text::clean(text))),
                    Block::Call(call) => ("call", Part::Text(text::clean(call.text()))),
                    Block::Image { media_type, data } => {
                        (&*speaker, Part::Image { media_type, data })
                    }
                };
                pieces.push(Piece {
                    heading: text::one_line(speaker, 80),
                    part,
                });
            }
        });
    pieces
}

/// A user message or a result with its call, and what followed up to the next of either.
pub fn at_stamp(branch: &Branch, stamp: Stamp) -> Vec<Piece> {
    let result = branch
        .stamped(stamp)
        .filter(|&at| branch[at].role() == Role::Result);
    let (call, own) = (
        result.and_then(|at| branch[at].caller()),
        result.map(|at| branch.body(at).call_id),
    );
    let mut answered = Vec::new();
    branch.visit(
        &call
            .into_iter()
            .flat_map(|call| branch.results_of(call))
            .collect::<Vec<_>>(),
        |_, body| answered.push(body.call_id),
    );
    let slots = branch
        .slots(..)
        .filter(|&at| branch[at].stamp() == stamp || Some(at) == call);
    let of_slot = |at: SlotId| {
        // The other calls of a response are read with their own results, and its words with the first.
        let first = branch[at].stamp() == stamp;
        pieces(branch, at, |block| match block {
            Block::Call(call) => {
                Some(&call.id) == own.as_ref() || first && !answered.contains(&call.id)
            }
            _ => first,
        })
    };
    slots.flat_map(of_slot).collect()
}

pub struct Page {
    pub parts: Vec<Part>,
    /// The cursor of the next page.
    pub next: Option<usize>,
}

/// The page that starts at `cursor`. None if that is past the end.
pub fn page(pieces: Vec<Piece>, cursor: usize) -> Option<Page> {
    let (mut parts, mut offset, end) = (Vec::new(), 0, cursor.saturating_add(PAGE_BYTES));
    for Piece { heading, part } in pieces {
        let start = offset;
        offset += match &part {
            Part::Text(text) => text.len(),
            Part::Image { .. } => text::bytes(Block::IMAGE_TOKENS),
        };
        if offset <= cursor {
            continue;
        } else if start >= end {
            return Some(Page {
                parts,
                next: Some(start),
            });
        }
        if start >= cursor {
            parts.push(Part::Text(say!("read-heading", heading)));
        }
        let Part::Text(text) = part else {
            parts.push(part);
            continue;
        };
        let (from, mut to) = (
            text.floor_char_boundary(cursor.saturating_sub(start)),
            text.floor_char_boundary(end - start),
        );
        if to < text.len() {
            to = text[from..to]
                .rfind('\n')
                .filter(|&newline| newline > PAGE_BYTES / 2)
                .map_or(to, |newline| from + newline + 1);
        }
        parts.extend((from < to).then(|| Part::Text(text[from..to].to_owned())));
        if to < text.len() {
            return Some(Page {
                parts,
                next: Some(start + to),
            });
        }
    }
    (!parts.is_empty()).then_some(Page { parts, next: None })
}

/// Messages as one text, each piece cut to `most` bytes.
pub fn transcript(branch: &Branch, slots: &[SlotId], most: usize) -> String {
    let mut text = String::new();
    for &at in slots {
        for Piece { heading, part } in pieces(branch, at, |_| true) {
            let said = match part {
                Part::Text(said) => text::clip(&said, most),
                Part::Image { .. } => say!("read-image"),
            };
            text.extend([
                &say!(
                    "read-heading",
                    heading = format!("{} {heading}", branch[at].stamp())
                ),
                "\n",
                said.trim_end(),
                "\n",
            ]);
        }
    }
    text
}

/// The same as [`at_stamp`], but a stamp that reads nothing back is refused.
pub fn known_turn(branch: &Branch, stamp: Stamp) -> crate::Result<Vec<Piece>> {
    let pieces = at_stamp(branch, stamp);
    if pieces.is_empty() {
        let last = branch.last_stamp();
        let first = branch.slots(..).find(|&at| branch[at].role().is_stamped());
        let first = first.map_or(last, |at| branch[at].stamp());
        return Err(SearchRefusal::UnknownTurn { stamp, first, last }.into());
    }
    Ok(pieces)
}

/// All that a stamp reads back, uncut.
pub fn turn_text(branch: &Branch, stamp: Stamp) -> crate::Result<String> {
    let pieces = known_turn(branch, stamp)?;
    let mut text = String::new();
    for Piece { heading, part } in pieces {
        let said = match part {
            Part::Text(said) => said,
            Part::Image { .. } => say!("read-image"),
        };
        let heading = say!("read-heading", heading = format!("{stamp} {heading}"));
        text.extend([&heading, "\n", &said, "\n"]);
    }
    Ok(text)
}
