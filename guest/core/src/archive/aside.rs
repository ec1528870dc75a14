//! Our notices to the model. A message of their own would put two user turns in a row, or one
//! straight after a tool result, and strict providers refuse both. So each rides on the prompt or
//! result that ends the conversation, or else on the next one to arrive.

use super::{Branch, SlotId};
use crate::ports::{PortError, Row};
use crate::session::{Attachments, Record, Role};

impl Branch {
    pub fn tell_model(&mut self, record: &Record, text: String) -> Result<(), PortError> {
        self.append_with(
            record,
            &Attachments {
                text: Some(text),
                ..Attachments::default()
            },
        )
    }

    pub(super) fn take_notice(&mut self, row: Row) {
        if self.log.notice_text(row).is_some() {
            self.waiting_asides.push(row);
        }
        if let Some(old_message) = self.slot_of(row) {
            self.withdraw_old_notice(old_message);
            self.attach_asides();
        }
    }

    pub(super) fn attach_asides(&mut self) {
        if self.waiting_asides.is_empty() {
            return;
        }
        let last = self
            .visible
            .iter()
            .copied()
            .rfind(|&at| self[at].role != Role::System);
        if let Some(last) = last.filter(|&at| self[at].role.is_stamped()) {
            let waiting = std::mem::take(&mut self.waiting_asides);
            self.slot_mut(last).asides.extend(waiting);
            self.revise(last);
        }
    }

    /// Whether the model has the notice stored at this row before it, or is about to.
    pub fn shows_notice(&self, row: Row) -> bool {
        self.waiting_asides.contains(&row)
            || self
                .view()
                .any(|at| self[at].row == row || self[at].asides.contains(&row))
    }

    pub(super) fn asides(&self, at: SlotId) -> impl Iterator<Item = String> {
        self[at]
            .asides
            .iter()
            .filter_map(|&row| self.notice_text(row))
    }

    fn notice_text(&self, row: Row) -> Option<String> {
        if let Some(Record::PinQuote { id }) = self.log.head(row).record.as_deref() {
            return self.slot_named(id).map(|at| self.pin_quote(at));
        }
        if let Some(prompt) = self.slot_of(row).filter(|&at| self[at].role == Role::User) {
            return Some(say!(
                "prompt-refused",
                turn = self[prompt].stamp,
                text = self.body(prompt).text()
            ));
        }
        self.log.notice_text(row)
    }
}
