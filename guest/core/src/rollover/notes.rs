//! Notes that outlast a window. The log holds each change, and this is their sum.

use std::collections::BTreeMap;

use crate::error::RolloverRefusal;

const NAME_CHARS: usize = 128;
const CHANGE_BYTES: usize = 16 << 10;
const MOST_NOTES: usize = 64;
const TOTAL_BYTES: usize = 256 << 10;

#[derive(Default)]
pub struct Notes {
    by_name: BTreeMap<String, Note>,
    changes: u32,
}

#[derive(Default)]
struct Note {
    text: String,
    /// The number of its last change.
    changed: u32,
}

#[derive(Clone, Copy)]
pub struct Change<'a> {
    pub name: &'a str,
    pub append: bool,
    pub content: &'a str,
}

impl Notes {
    pub fn check(&self, change: Change) -> Result<(), RolloverRefusal> {
        let Change {
            name,
            append,
            content,
        } = change;
        let staying = self
            .by_name
            .iter()
            .filter(|(other, _)| append || *other != name);
        let staying_bytes: usize = staying.map(|(_, note)| note.text.len()).sum();
        if name.trim().is_empty()
            || name.chars().count() > NAME_CHARS
            || name.contains(char::is_control)
        {
            Err(RolloverRefusal::BadNoteName { most: NAME_CHARS })
        } else if content.len() > CHANGE_BYTES {
            Err(RolloverRefusal::LongNote {
                bytes: content.len(),
                most: CHANGE_BYTES,
            })
        } else if self.by_name.len() >= MOST_NOTES && !self.by_name.contains_key(name) {
            Err(RolloverRefusal::TooManyNotes { most: MOST_NOTES })
        } else if staying_bytes + content.len() > TOTAL_BYTES {
            Err(RolloverRefusal::NotesFull { most: TOTAL_BYTES })
        } else {
            Ok(())
        }
    }

    /// A stored change that breaks a limit is skipped.
    pub fn apply(&mut self, change: Change) {
        if self.check(change).is_err() {
            return;
        }
        self.changes += 1;
        let note = self.by_name.entry(change.name.to_owned()).or_default();
        if !change.append {
            note.text.clear();
        }
        note.text += change.content;
        note.changed = self.changes;
    }

    pub fn get(&self, name: &str) -> Option<&str> {
        self.by_name.get(name).map(|note| note.text.as_str())
    }

    /// Each name with its text.
    pub fn newest_first(&self) -> Vec<(&str, &str)> {
        let mut notes: Vec<_> = self.by_name.iter().collect();
        notes.sort_by_key(|(_, note)| std::cmp::Reverse(note.changed));
        notes
            .into_iter()
            .map(|(name, note)| (name.as_str(), note.text.as_str()))
            .collect()
    }
}
