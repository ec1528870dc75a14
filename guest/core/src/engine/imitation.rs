//! Finds the stamps and records that a model makes up at the end of a reply.

use crate::session::Stamp;

const RECORD_OPENING: &str = "[pleat:";

/// The reply without them. `next` is the stamp that nothing has yet.
pub fn trim(reply: &str, next: Stamp) -> &str {
    let mut kept = reply;
    while let Some(start) = last_imitation(kept.trim_end(), next) {
        kept = kept[..start].trim_end();
    }
    kept
}

/// Within a line, a stamp that exists is a reference, and a record is a quotation.
fn last_imitation(text: &str, next: Stamp) -> Option<usize> {
    let start = last_bracketed(text)?;
    let (before, bracketed) = text.split_at(start);
    let opens_line = before.is_empty() || before.ends_with('\n');
    let is_made_up = if opens_line {
        bracketed.starts_with(RECORD_OPENING)
            || Stamp::parse(bracketed).is_ok_and(|stamp| stamp.tag() == bracketed)
    } else {
        before.ends_with(' ') && bracketed == next.tag()
    };
    is_made_up.then_some(start)
}

/// Where the bracket that ends the text was opened.
fn last_bracketed(text: &str) -> Option<usize> {
    let mut depth = 0;
    for (at, byte) in text.strip_suffix(']')?.bytes().enumerate().rev() {
        match byte {
            b']' => depth += 1,
            b'[' if depth == 0 => return Some(at),
            b'[' => depth -= 1,
            _ => {}
        }
    }
    None
}
