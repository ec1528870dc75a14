//! Notes that outlast a window. The log holds each change, and this is their sum.

use std::collections::BTreeMap;

const NAME_CHARS: usize = 128;
const CHANGE_BYTES: usize = 16 << 10;
const MOST_NOTES: usize = 64;
const TOTAL_BYTES: usize = 256 << 10;

#[derive(Default)]
pub struct Notes {
    /// By name: the text, and the number of its last change.
    notes: BTreeMap<String, (String, u32)>,
    changes: u32,
}

impl Notes {
    pub fn check(&self, name: &str, append: bool, content: &str) -> Result<(), String> {
        let others: usize = self
            .notes
            .iter()
            .filter(|note| append || note.0 != name)
            .map(|note| note.1.0.len())
            .sum();
        if name.trim().is_empty()
            || name.chars().count() > NAME_CHARS
            || name.contains(char::is_control)
        {
            Err(say!("note-bad-name", most = NAME_CHARS))
        } else if content.len() > CHANGE_BYTES {
            Err(say!(
                "note-too-long",
                bytes = content.len(),
                most = CHANGE_BYTES
            ))
        } else if self.notes.len() >= MOST_NOTES && !self.notes.contains_key(name) {
            Err(say!("note-too-many", most = MOST_NOTES))
        } else if others + content.len() > TOTAL_BYTES {
            Err(say!("note-total", most = TOTAL_BYTES))
        } else {
            Ok(())
        }
    }

    /// A stored change that breaks a limit is skipped.
    pub fn apply(&mut self, name: &str, append: bool, content: &str) {
        if self.check(name, append, content).is_ok() {
            let note = self.notes.entry(name.to_owned()).or_default();
            self.changes += 1;
            *note = (
                if append {
                    std::mem::take(&mut note.0) + content
                } else {
                    content.to_owned()
                },
                self.changes,
            );
        }
    }

    pub fn get(&self, name: &str) -> Option<&str> {
        self.notes.get(name).map(|note| note.0.as_str())
    }

    pub fn newest_first(&self) -> Vec<(&str, &str)> {
        let mut notes: Vec<_> = self.notes.iter().collect();
        notes.sort_by_key(|note| std::cmp::Reverse(note.1.1));
        notes
            .into_iter()
            .map(|(name, note)| (name.as_str(), note.0.as_str()))
            .collect()
    }
}
