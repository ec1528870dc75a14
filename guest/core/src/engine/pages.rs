//! The texts that the user opens.

use std::fmt;

use super::Engine;
use crate::archive::Branch;
use crate::error::{Refusal, Result, SearchRefusal};
use crate::ports::{Part, Row};
use crate::recall::read;
use crate::session::{Handle, Message, Role, Stamp};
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

/// What an item opens, where no address says it.
pub enum Target {
    /// A message as the model gets it.
    Shown(Row),
    Record(Row),
    CarriedPrompt(Row),
    Note(String),
    Hit(usize),
}

impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Shown(row) => write!(f, "shown:{row}"),
            Self::Record(row) => write!(f, "record:{row}"),
            Self::CarriedPrompt(row) => write!(f, "carried:{row}"),
            Self::Note(name) => write!(f, "note:{name}"),
            Self::Hit(number) => write!(f, "hit:{number}"),
        }
    }
}

impl Target {
    fn parse(target: &str) -> Option<Self> {
        match target.split_once(':')? {
            ("shown", row) => row.parse().ok().map(Self::Shown),
            ("record", row) => row.parse().ok().map(Self::Record),
            ("carried", row) => row.parse().ok().map(Self::CarriedPrompt),
            ("note", name) => Some(Self::Note(name.to_owned())),
            ("hit", number) => number.parse().ok().map(Self::Hit),
            _ => None,
        }
    }
}

impl Engine {
    pub fn page(&self, target: &str) -> Result<Page> {
        if let Some(target) = Target::parse(target) {
            let page = self.page_of(target)?;
            return Ok(page.unwrap_or_else(|| lay_out(String::new(), &say!("page-gone"), None)));
        }
        match Address::parse(target) {
            Some(Address::Turn(handle, stamp)) => {
                Ok(lay_out(stamp.to_string(), &self.turn(handle, stamp)?, None))
            }
            Some(Address::Thread(handle)) => {
                Ok(lay_out(handle.to_string(), &self.transcript(target)?, None))
            }
            None => Err(Refusal::BadHandle {
                typed: target.to_owned(),
            }
            .into()),
        }
    }

    /// None if the session has moved on since the target was listed.
    fn page_of(&self, target: Target) -> Result<Option<Page>> {
        let in_context = |text: String| lay_out(say!("page-shown"), &text::clean(text), None);
        Ok(match target {
            Target::Shown(row) => as_shown(&self.archive.active(), row).map(in_context),
            Target::Record(row) => {
                let branch = self.archive.active();
                let note = branch.slot_of(row).and_then(|at| branch.note(at));
                note.map(in_context)
            }
            Target::CarriedPrompt(row) => {
                let prompt = self.archive.active().log().carried_prompt(row);
                prompt.as_ref().map(Message::system_text).map(in_context)
            }
            Target::Note(wanted) => {
                let mut notes = self.rollover.notes().into_iter();
                let note = notes.find(|(name, _)| *name == wanted);
                note.map(|(name, note)| {
                    lay_out(text::one_line(&name, 60), &text::clean(note), None)
                })
            }
            Target::Hit(number) => match self.recall.finding(number) {
                Some(finding) => {
                    let text = self.turn(finding.handle, finding.stamp)?;
                    let offset = self.recall.locate(number, &text);
                    Some(lay_out(finding.stamp.to_string(), &text, offset))
                }
                None => None,
            },
        })
    }

    /// All that a stamp reads back, uncut.
    fn turn(&self, handle: Option<Handle>, stamp: Stamp) -> Result<String> {
        let found = handle.map(|handle| self.archive.find(handle)).transpose()?;
        let branch = match found {
            Some(found) => found.fork.unwrap_or(found.branch),
            None => self.archive.shared().clone(),
        };
        let branch = branch.borrow();
        let pieces = read::at_stamp(&branch, stamp);
        if pieces.is_empty() {
            let last = branch.last_stamp();
            let first = branch.slots(..).find(|&at| branch[at].role().is_stamped());
            let first = first.map_or(last, |at| branch[at].stamp());
            return Err(SearchRefusal::UnknownTurn { stamp, first, last }.into());
        }
        let mut text = String::new();
        for read::Piece { heading, part } in pieces {
            let said = match part {
                Part::Text(said) => said,
                Part::Image { .. } => say!("read-image"),
            };
            let heading = say!("read-heading", heading = format!("{stamp} {heading}"));
            text.extend([&heading, "\n", &said, "\n"]);
        }
        Ok(text)
    }
}

fn as_shown(branch: &Branch, row: Row) -> Option<String> {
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
fn lay_out(title: String, text: &str, offset: Option<usize>) -> Page {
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
