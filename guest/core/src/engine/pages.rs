//! The texts that the user opens.

use std::fmt;

use super::Engine;
use crate::error::{Refusal, Result};
use crate::ports::Row;
use crate::recall::pages::{Address, as_shown, lay_out};
use crate::recall::read;
use crate::session::{Handle, Message, Stamp};
use crate::text;
use crate::views::Page;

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
        read::turn_text(&branch, stamp)
    }
}
