//! Addresses as people type them, and messages as people read them.

use crate::archive::Branch;
use crate::ports::Row;
use crate::session::{Handle, Role, Stamp};
use crate::text;
use crate::views::Page;

/// A longer line is broken, so that a host can wrap any line at once and show a match within it.
const LINE_BYTES: usize = 1000;

/// What the user can type to open something.
pub enum Address {
    Thread(Handle),
    /// A fork's turns need its handle.
    Turn(Option<Handle>, Stamp),
}

impl Address {
    pub fn parse(typed: &str) -> Option<Self> {
        // A bare number or a quoted word is something to search for.
        let stamp = |word: &str| {
            Stamp::parse(word)
                .ok()
                .filter(|_| word.contains(['t', 'T']))
        };
        if typed.contains('"') {
            return None;
        }
        match typed.split_whitespace().collect::<Vec<_>>()[..] {
            [word] => match Handle::parse(word) {
                Ok(handle) => Some(Self::Thread(handle)),
                Err(_) => Some(Self::Turn(None, stamp(word)?)),
            },
            [handle, turn] => Some(Self::Turn(Some(Handle::parse(handle).ok()?), stamp(turn)?)),
            _ => None,
        }
    }
}

pub fn as_shown(branch: &Branch, row: Row) -> Option<String> {
    let at = branch.slot_of(row)?;
    let mut message = branch.messages_of(&[at]).pop()?;
    let texts: Vec<String> = match branch[at].role() {
        Role::System => vec![message.system_text()],
        Role::Response => {
            let content = message.into_content();
            let thought = |thought| say!("page-thought", thought);
            let mut texts: Vec<String> = content.thoughts().map(thought).collect();
            texts.extend(content.texts().map(str::to_owned));
            texts.extend(content.calls().iter().map(|call| call.text()));
            texts
        }
        _ => {
            let texts = message.readable_texts().into_iter();
            texts.map(std::mem::take).collect()
        }
    };
    Some(texts.join("\n"))
}

/// `offset` is that of a byte whose line is to be shown.
pub fn lay_out(title: String, text: &str, offset: Option<usize>) -> Page {
    let mut page = Page {
        title,
        text: String::with_capacity(text.len()),
        line: None,
    };
    let (mut start, mut number) = (0, 0);
    while start < text.len() {
        let most = text::head(&text[start..], LINE_BYTES);
        let line = most.find('\n').map_or(most, |end| &most[..=end]);
        if offset.is_some_and(|offset| offset >= start) {
            page.line = Some(number);
        }
        page.text
            .extend([line.trim_end_matches(['\r', '\n']), "\n"]);
        start += line.len();
        number += 1;
    }
    page
}
