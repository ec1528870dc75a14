//! What a branch's records say about its windows and notes.

use super::notes::Notes;
use crate::archive::{Bookmark, Branch};
use crate::ports::Row;
use crate::session::Record;

#[derive(Default)]
pub struct Ledger {
    cursor: Bookmark,
    pub notes: Notes,
    pub first_window: Option<String>,
    pub window: Option<String>,
    /// Whether the model was last told that the tools are on, and the row that told it.
    pub contract: Option<(bool, Row)>,
    /// A rollover that has been accepted and not yet made: the new window, and the result's slot.
    pub request: Option<(String, usize)>,
    /// The slot of a requested rollover that no continuation has followed.
    pub to_continue: Option<usize>,
    /// The slot with the last warning of a forced rollover.
    pub warned: Option<usize>,
}

impl Ledger {
    pub fn follow(&mut self, branch: &Branch) {
        if self.cursor.is_lost(branch) {
            *self = Self::default();
        }
        for marked in self.cursor.unread(branch) {
            match &*marked.record {
                Record::Contract { active, window } => {
                    self.contract = Some((*active, marked.row));
                    self.first_window.get_or_insert_with(|| window.clone());
                    self.window.get_or_insert_with(|| window.clone());
                }
                Record::Window {
                    first,
                    current,
                    continues,
                    ..
                } => {
                    (self.first_window, self.window) = (Some(first.clone()), Some(current.clone()));
                    (self.contract, self.request) = (Some((true, marked.row)), None);
                    self.to_continue = continues.then_some(marked.at);
                }
                Record::Note {
                    name,
                    append,
                    content,
                } => self.notes.apply(name, *append, content),
                Record::RolloverRequest { window, .. } => {
                    self.request
                        .get_or_insert_with(|| (window.clone(), marked.at));
                }
                Record::RolloverFailed => self.request = None,
                Record::Continuation => self.to_continue = None,
                Record::Stamp { warned: true, .. } => self.warned = Some(marked.at),
                _ => {}
            }
        }
    }
}
