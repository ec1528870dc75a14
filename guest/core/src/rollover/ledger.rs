//! What a branch's records say about its windows and notes.

use super::notes::{Change, Notes};
use crate::archive::{Bookmark, Branch, SlotId};
use crate::ports::Row;
use crate::session::Record;

/// A rollover that has been accepted and not yet made.
#[derive(Clone)]
pub struct Request {
    /// The id of the new window.
    pub window: String,
    /// The result that accepted it.
    pub result: SlotId,
}

#[derive(Default)]
pub struct Ledger {
    bookmark: Bookmark,
    pub notes: Notes,
    pub first_window: Option<String>,
    pub window: Option<String>,
    /// The row that told the model that the tools are on, unless a later one took that back.
    pub promised_at: Option<Row>,
    pub request: Option<Request>,
    /// The slot of a requested rollover that no continuation has followed.
    pub to_continue: Option<SlotId>,
    /// The slot with the last warning of a forced rollover.
    pub warned: Option<SlotId>,
}

impl Ledger {
    pub fn follow(&mut self, branch: &Branch) {
        if self.bookmark.is_lost(branch) {
            *self = Self::default();
        }
        for marked in self.bookmark.unread(branch) {
            match &*marked.record {
                Record::Contract { active, window } => {
                    self.promised_at = active.then_some(marked.row);
                    self.first_window.get_or_insert_with(|| window.clone());
                    self.window.get_or_insert_with(|| window.clone());
                }
                Record::Window {
                    first,
                    current,
                    continues,
                    ..
                } => {
                    self.first_window = Some(first.clone());
                    self.window = Some(current.clone());
                    self.promised_at = Some(marked.row);
                    self.request = None;
                    self.to_continue = continues.then_some(marked.at);
                }
                Record::Note {
                    name,
                    append,
                    content,
                } => self.notes.apply(Change {
                    name,
                    append: *append,
                    content,
                }),
                Record::RolloverRequest { window, .. } => {
                    self.request.get_or_insert_with(|| Request {
                        window: window.clone(),
                        result: marked.at,
                    });
                }
                Record::RolloverFailed => self.request = None,
                Record::Continuation => self.to_continue = None,
                Record::Stamp { warned: true, .. } => self.warned = Some(marked.at),
                _ => {}
            }
        }
    }
}
