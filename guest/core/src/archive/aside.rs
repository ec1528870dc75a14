//! Our notices to the model. A message of their own would put two user turns in a row, or one
//! straight after a tool result, and strict providers refuse both. So each rides on the prompt or
//! result that ends the conversation, or else on the next one to arrive.

use super::Branch;
use crate::ports::{PortError, Row};
use crate::session::{Record, Role};

impl Branch {
    pub fn tell_model(&mut self, record: &Record, text: String) -> Result<(), PortError> {
        self.append(record, vec![("text", text.into())])
    }

    /// One that is `urgent` is only ever given between two requests. Any other waits for a new
    /// message, since the last one may be on its way to the model already.
    pub(super) fn take_notice(&mut self, row: Row, urgent: bool) {
        let old_message = self.slot_of(row);
        if let Some(message) = old_message {
            self.withdraw_old_notice(message);
        }
        if self.notice_text(row).is_some() {
            self.waiting_asides.push(row);
            if urgent || old_message.is_some() {
                self.attach_asides();
            }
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
            .rfind(|&at| self.slots[at].role != Role::System);
        if let Some(last) = last.filter(|&at| self.slots[at].role.is_stamped()) {
            self.slots[last].asides.append(&mut self.waiting_asides);
            self.revise(last);
        }
    }

    /// Whether the model has the notice stored at this row before it, or is about to.
    pub fn shows_notice(&self, row: Row) -> bool {
        self.waiting_asides.contains(&row)
            || self
                .view()
                .any(|at| self.slots[at].row == row || self.slots[at].asides.contains(&row))
    }

    pub(super) fn asides(&self, at: usize) -> impl Iterator<Item = String> {
        self.slots[at]
            .asides
            .iter()
            .filter_map(|&row| self.notice_text(row))
    }

    fn notice_text(&self, row: Row) -> Option<String> {
        if let Some(prompt) = self
            .slot_of(row)
            .filter(|&at| self.slots[at].role == Role::User)
        {
            return Some(say!(
                "prompt-refused",
                turn = self.slots[prompt].turn,
                text = self.body(prompt).text()
            ));
        }
        let field = if self.log.head(row).is_format_1 {
            "/content"
        } else {
            "/data/text"
        };
        serde_json::from_value(self.log.value(row, field)).ok()
    }
}
