//! What the opening may quote, and how: cut to size, and unable to pass for the text around it.

use std::fmt::{self, Display};

use crate::archive::{Branch, SlotId, ThreadKind};
use crate::session::{Body, Stamp};
use crate::text;

/// The opening's own tags, and the one that pi puts around it.
const TAGS: [&str; 7] = [
    "user", "steer", "reply", "note", "open", "result", "summary",
];

/// False for what a model's fold, a summary or another extension took out of view.
pub fn is_allowed(branch: &Branch, at: SlotId) -> bool {
    let slot = &branch[at];
    let removes = |kind: ThreadKind| matches!(kind, ThreadKind::Fold | ThreadKind::Compacted);
    let owners: Vec<ThreadKind> = branch.holders(at).map(|thread| thread.kind).collect();
    // What auto-fold had already taken need not be a member of a later thread that spans it.
    let is_spanned = || {
        let mut removals = branch
            .threads()
            .iter()
            .filter(|thread| removes(thread.kind) && !thread.unfolded);
        removals.any(|thread| {
            thread.at > at && (thread.about.first..=thread.about.last).contains(&slot.stamp())
        })
    };
    let is_removed = owners.iter().copied().any(removes)
        || owners.contains(&ThreadKind::AutoFold) && is_spanned();
    !slot.is_omitted_by_others() && !is_removed
}

/// The text with an entity for each bracket that would begin one of our tags, records or stamps.
pub fn inert(text: &str) -> String {
    let mut safe = String::with_capacity(text.len());
    for (at, c) in text.char_indices() {
        match c {
            '<' if is_tag(&text[at + 1..]) => safe.push_str("&lt;"),
            '[' if starts_with_word(&text[at + 1..], "pleat") => safe.push_str("&#91;"),
            '[' if (at == 0 || safe.ends_with('\n')) && is_stamp(&text[at + 1..]) => {
                safe.push_str("&#91;")
            }
            c => safe.push(c),
        }
    }
    safe
}

/// An opening tag counts in lower case only, which spares code such as `Vec<User>`.
fn is_tag(rest: &str) -> bool {
    let rest = skip_blanks(rest);
    let opens = |tag: &str| {
        rest.strip_prefix(tag)
            .is_some_and(|after| !after.starts_with(char::is_alphanumeric))
    };
    match rest.strip_prefix('/') {
        Some(name) => TAGS.into_iter().any(|tag| starts_with_word(name, tag)),
        None => TAGS.into_iter().any(opens),
    }
}

fn is_stamp(rest: &str) -> bool {
    rest.strip_prefix('t')
        .is_some_and(|number| number.starts_with(|c: char| c.is_ascii_digit()))
}

fn starts_with_word(text: &str, word: &str) -> bool {
    skip_blanks(text)
        .get(..word.len())
        .is_some_and(|start| start.eq_ignore_ascii_case(word))
}

/// Spaces, and characters that have no width.
fn skip_blanks(text: &str) -> &str {
    text.trim_start_matches(|c: char| {
        c.is_whitespace() || matches!(c, '\u{200b}'..='\u{200f}' | '\u{2060}' | '\u{feff}')
    })
}

/// One line of text, fit to stand between double quotes.
pub fn attribute(text: &str) -> String {
    inert(text).replace('"', "&quot;")
}

/// A message's text, made inert.
pub struct Quote {
    pub turn: Stamp,
    text: String,
    has_image: bool,
}

impl Quote {
    pub fn of(body: &Body, turn: Stamp) -> Self {
        Self {
            turn,
            text: inert(&body.text()),
            has_image: body.has_image(),
        }
    }

    pub fn is_blank(&self) -> bool {
        self.text.trim().is_empty()
    }

    pub fn size(&self) -> usize {
        self.text.len()
    }

    pub fn keep_start(&mut self, bytes: usize) {
        if self.size() > bytes {
            self.text = format!(
                "{}\n{}",
                text::head(&self.text, bytes),
                say!("opening-cut", turn = self.turn)
            );
        }
    }

    fn keep_ends(&mut self, bytes: usize) {
        if self.size() > bytes {
            let tail =
                self.text[self.text.ceil_char_boundary(self.size() - bytes / 4)..].to_owned();
            self.keep_start(bytes - bytes / 4);
            self.text.extend(["\n", &tail]);
        }
    }
}

impl Display for Quote {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(&self.text)?;
        if self.has_image {
            write!(out, "\n{}", say!("opening-image", turn = self.turn))?;
        }
        Ok(())
    }
}

/// Leaves the short ones whole, and shares what room remains evenly among the long ones.
pub fn share(quotes: &mut [Quote], mut room: usize) {
    let mut shortest_first: Vec<&mut Quote> = quotes.iter_mut().collect();
    shortest_first.sort_by_key(|quote| quote.size());
    for (remaining, quote) in (1..=shortest_first.len()).rev().zip(shortest_first) {
        quote.keep_ends(room / remaining);
        room = room.saturating_sub(quote.size());
    }
}
