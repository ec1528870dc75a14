//! Reads what format 1 stored. Its folds took the agent's answers and put a digest in the place of
//! some result, and its notices were messages. All three could make requests that providers refuse,
//! so they are read as the valid view nearest to them, and the usual edits then make pi agree.

use super::claims::Treatments;
use super::slot::{Form, Note, Shape, Treatment};
use super::{Branch, Slot, SlotId, ThreadId, ThreadKind, order};
use crate::ports::Row;
use crate::session::record::Span;
use crate::session::{Head, Role};

#[derive(Default)]
pub struct Upgrade {
    /// The view is no longer the one that format 1 gave.
    has_changed_view: bool,
    /// The latest stamp is of format 1, so what follows was written over that old view.
    in_old_run: bool,
    in_old_batch: bool,
    /// The last response is a provider's refusal of the order of roles in that view.
    was_refused: bool,
}

impl Upgrade {
    pub fn note_stamp(&mut self, message: &Head) {
        self.in_old_run = message.is_format_1;
    }

    pub fn note_batch(&mut self, announcement: &Head) {
        self.in_old_batch = announcement.is_format_1;
    }

    /// The form that one of our own edits has given a slot.
    pub(super) fn stored_form(&self, slot: &Slot, replacement: Option<Row>) -> Form {
        if !self.in_old_batch {
            return slot.form;
        }
        let shape = if replacement.is_none() {
            Shape::Omitted
        } else if slot.was_carrier || slot.form.shape == Shape::Omitted {
            Shape::Outdated
        } else {
            slot.form.shape
        };
        Form {
            shape,
            revision: 0,
            ..slot.form
        }
    }
}

impl Branch {
    /// Whether the stored edits may still be those of format 1, on which plain pi can fail.
    pub fn needs_repair(&self) -> bool {
        self.upgrade.has_changed_view && self.content_lags()
    }

    pub(super) fn upgrade_fold(
        &mut self,
        fold: ThreadId,
        span: &Span,
        stored: &Treatments,
    ) -> Treatments {
        let mut treatments = stored.clone();
        let carrier = span.carrier.as_ref().and_then(|id| self.slot_named(id));
        for at in carrier
            .map(|result| self.turn_of(result))
            .unwrap_or_default()
        {
            self.slot_mut(at).was_carrier = true;
            treatments.insert(at, Treatment::Hide);
        }
        treatments.retain(|&at, _| !self.is_answer(at));
        self.keep_order(&mut treatments);

        let first = treatments
            .keys()
            .next()
            .copied()
            .filter(|_| self[fold].kind == ThreadKind::AutoFold);
        if let Some(prompt) = first.and_then(|first| {
            self.view()
                .rfind(|&at| at < first && self[at].role == Role::User)
        }) {
            self.set_note(prompt, Some(Note::Bare(fold)));
        }
        self.upgrade.has_changed_view |= treatments != *stored || first.is_some();
        treatments
    }

    fn keep_order(&self, treatments: &mut Treatments) {
        let places = self.places(|at| treatments.get(&at) != Some(&Treatment::Hide));
        for group in order::needed(&places) {
            let Some(&last) = group.last() else { continue };
            if self[last].role == Role::Response {
                treatments.remove(&last);
                treatments.extend(
                    self.results_of(last)
                        .map(|result| (result, Treatment::Stub)),
                );
            } else {
                treatments.insert(last, Treatment::Stub);
            }
        }
    }

    /// Its text becomes an aside, and the message goes.
    pub(super) fn withdraw_old_notice(&mut self, at: SlotId) {
        self.slot_mut(at).withdrawn = true;
        self.upgrade.has_changed_view = true;
        self.reshape(at);
    }

    /// A refused request leaves its prompt unanswered, and the next one would be refused for
    /// following that. So the unanswered part goes, and the next prompt takes in the user's words.
    pub(super) fn clear_refused_tail(&mut self, row: Row, role: Role) {
        if role.is_response() {
            let is_old = self.upgrade.has_changed_view && self.upgrade.in_old_run;
            let blames_roles = || {
                self.log
                    .error_message(row)
                    .is_some_and(|error| error.contains("role"))
            };
            self.upgrade.was_refused = role == Role::FailedResponse && is_old && blames_roles();
        }
        if role != Role::User || !std::mem::take(&mut self.upgrade.was_refused) {
            return;
        }
        let tail = self
            .visible
            .iter()
            .rev()
            .copied()
            .take_while(|&at| !self.is_answer(at));
        let tail: Vec<SlotId> = tail.filter(|&at| self[at].is_editable()).collect();
        for at in tail.into_iter().rev() {
            let slot = &mut self.slots[at.0];
            self.waiting_asides.append(&mut slot.asides);
            if slot.role == Role::User {
                self.waiting_asides.push(slot.row);
            }
            slot.withdrawn = true;
            self.reshape(at);
        }
    }

    pub(super) fn void_old_thinking(&mut self, at: SlotId) {
        if self.upgrade.has_changed_view
            && self.upgrade.in_old_run
            && self[at].role == Role::Response
        {
            self.invalidate(at);
        }
    }
}
