//! Reads what format 1 stored. Its folds took the agent's answers and put a digest in the place of
//! some result, and its notices were messages. All three could make requests that providers refuse,
//! so they are read as the valid view nearest to them, and the usual edits then make pi agree.

use hashbrown::HashMap;

use super::Branch;
use super::claims::is_editable;
use super::order::{self, Place};
use super::slot::{Claim, Form, Note, Shape, Slot};
use super::thread::ThreadKind;
use crate::ports::Row;
use crate::session::Role;
use crate::session::record::Span;

#[derive(Default)]
pub struct Upgrade {
    /// The view is no longer the one that format 1 gave.
    pub has_changed_view: bool,
    /// The latest stamp is of format 1, so what follows was written over that old view.
    pub in_old_run: bool,
    pub in_old_batch: bool,
    /// The last response is a provider's refusal of the order of roles in that view.
    was_refused: bool,
}

impl Upgrade {
    /// The form that one of our own edits has given a slot.
    pub fn stored_form(&self, slot: &Slot, omits: bool) -> Form {
        if !self.in_old_batch {
            return slot.form;
        }
        let shape = if omits {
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
    pub(super) fn upgrade_claims(
        &mut self,
        thread: usize,
        span: &Span,
        claims: &mut Vec<(usize, Claim)>,
    ) {
        let mut by_slot: HashMap<usize, Claim> = claims.iter().copied().collect();
        let carrier = span
            .carrier
            .as_ref()
            .and_then(|id| self.slots[self.slot_named(id)?].call);
        for at in carrier
            .map(|response| self.step(response))
            .unwrap_or_default()
        {
            self.slots[at].was_carrier = true;
            by_slot.insert(at, Claim::Hide);
        }
        by_slot.retain(|&at, _| !self.is_answer(at));
        self.keep_order(&mut by_slot);

        let first = by_slot
            .keys()
            .min()
            .copied()
            .filter(|_| self.threads[thread].kind == ThreadKind::AutoFold);
        if let Some(prompt) = first.and_then(|first| {
            self.view()
                .rfind(|&at| at < first && self.slots[at].role == Role::User)
        }) {
            self.set_note(prompt, Some(Note::Bare(thread)));
        }
        let is_same = by_slot.len() == claims.len()
            && claims
                .iter()
                .all(|(at, claim)| by_slot.get(at) == Some(claim));
        self.upgrade.has_changed_view |= !is_same || first.is_some();
        *claims = by_slot.into_iter().collect();
    }

    fn step(&self, response: usize) -> Vec<usize> {
        [response]
            .into_iter()
            .chain(self.results_of(response))
            .collect()
    }

    fn keep_order(&self, claims: &mut HashMap<usize, Claim>) {
        let place = |at| {
            Some((
                at,
                Place {
                    part: self.part(at)?,
                    stays: claims.get(&at) != Some(&Claim::Hide),
                },
            ))
        };
        let (slots, places): (Vec<usize>, Vec<Place>) = self.view().filter_map(place).unzip();
        for group in order::needed(&places) {
            let Some(&last) = group.last() else { continue };
            let at = slots[last];
            if self.slots[at].role == Role::Response {
                claims.remove(&at);
                claims.extend(self.results_of(at).map(|result| (result, Claim::Stub)));
            } else {
                claims.insert(at, Claim::Stub);
            }
        }
    }

    /// Its text becomes an aside, and the message goes.
    pub(super) fn withdraw_old_notice(&mut self, at: usize) {
        self.slots[at].withdrawn = true;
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
                    .value(row, "/message/errorMessage")
                    .as_str()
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
        let tail: Vec<usize> = tail
            .filter(|&at| is_editable(self.slots[at].role))
            .collect();
        for at in tail.into_iter().rev() {
            let slot = &mut self.slots[at];
            self.waiting_asides.append(&mut slot.asides);
            if slot.role == Role::User {
                self.waiting_asides.push(slot.row);
            }
            slot.withdrawn = true;
            self.reshape(at);
        }
    }

    pub(super) fn void_old_thinking(&mut self, at: usize) {
        if self.upgrade.has_changed_view
            && self.upgrade.in_old_run
            && self.slots[at].role == Role::Response
        {
            self.invalidate(at);
        }
    }
}
