//! Folds and unfolds, as claims on the messages of a branch.
//!
//! A response and its results belong to the fold that first took from them. A later auto-fold may shorten them further,
//! but does so in that owner's name, so that unfolding the owner brings all of them back.

use super::Branch;
use super::slot::{Beside, Claim, Note};
use super::thread::{Thread, ThreadKind};
use crate::ports::Row;
use crate::session::Role;
use crate::session::record::Span;

impl Branch {
    pub fn slot_named(&self, id: &str) -> Option<usize> {
        self.slot_of(self.log.row(id)?)
    }

    pub(super) fn archive(&mut self, kind: ThreadKind, row: Row, at: usize, span: &Span) {
        let thread = self.threads.len();
        self.threads.push(Thread {
            settled: span.settled,
            ..Thread::new(span.handle.clone(), kind, row, at, span.about.clone())
        });
        let mut claims = self.claims_of(thread, span);
        if self.log.head(row).is_format_1 {
            self.upgrade_claims(thread, span, &mut claims);
        }
        claims.sort_by_key(|&(slot, _)| slot);
        let owner = |slot| {
            self.step_owner(slot)
                .filter(|_| kind == ThreadKind::AutoFold)
                .unwrap_or(thread)
        };
        let owners: Vec<usize> = claims.iter().map(|&(slot, _)| owner(slot)).collect();
        for (&(slot, claim), owner) in claims.iter().zip(owners) {
            let members = &mut self.threads[owner].members;
            if let Err(place) = members.binary_search(&slot) {
                members.insert(place, slot);
            }
            self.slots[slot].claims.push((owner, claim));
        }
        for &(slot, _) in &claims {
            self.reshape_turn(slot);
        }
        for (index, id) in span.note.iter().enumerate() {
            if let Some(slot) = self
                .slot_named(id)
                .filter(|&slot| is_editable(self.slots[slot].role))
            {
                self.set_note(slot, Some(Note::Stored(Beside { thread, index })));
            }
        }
    }

    /// The newest fold with a claim on this message, its call or the other results of that.
    pub fn step_owner(&self, at: usize) -> Option<usize> {
        let first = self.slots[at].call.unwrap_or(at);
        let claims = [first]
            .into_iter()
            .chain(self.results_of(first))
            .flat_map(|slot| &self.slots[slot].claims);
        claims
            .map(|&(owner, _)| owner)
            .filter(|&owner| !self.threads[owner].unfolded)
            .max()
    }

    fn claims_of(&mut self, thread: usize, span: &Span) -> Vec<(usize, Claim)> {
        let mut claims = Vec::new();
        let lists = [
            (&span.hide, Claim::Hide),
            (&span.cut, Claim::Cut),
            (&span.unpictured, Claim::Unpicture),
            (&span.stub, Claim::Stub),
        ];
        for (ids, claim) in lists {
            claims.extend(
                ids.iter()
                    .filter_map(|id| Some((self.slot_named(id)?, claim))),
            );
        }
        for (index, rewritten) in span.rewrite.iter().enumerate() {
            let Some(slot) = self.slot_named(&rewritten.id) else {
                continue;
            };
            claims.push((slot, Claim::Rewrite(Beside { thread, index })));
            for id in &rewritten.quotes {
                if let Some(source) = self.slot_named(id) {
                    self.slots[source].quoted_in.push(slot);
                }
            }
        }
        claims.retain(|&(slot, _)| is_editable(self.slots[slot].role));
        claims
    }

    pub(super) fn set_note(&mut self, at: usize, note: Option<Note>) {
        self.slots[at].note = note;
        self.revise(at);
    }

    pub(super) fn unfold(&mut self, handle: &str) {
        let Some(thread) = self
            .thread_named(handle)
            .filter(|&thread| self.threads[thread].is_fold())
        else {
            return;
        };
        self.threads[thread].unfolded = true;
        for slot in self.threads[thread].members.clone() {
            self.reshape_turn(slot);
        }
        self.drop_idle_notes();
    }

    /// A note goes once nothing is archived between its prompt and the next.
    fn drop_idle_notes(&mut self) {
        let window: Vec<usize> = (self.window_start..self.slots.len()).collect();
        let runs = window.chunk_by(|_, &next| self.slots[next].role != Role::User);
        let idle = runs.filter(|run| !run.iter().any(|&at| self.is_auto_folded(at)));
        let noted: Vec<usize> = idle
            .flatten()
            .copied()
            .filter(|&at| self.slots[at].note.is_some())
            .collect();
        for at in noted {
            self.set_note(at, None);
        }
    }
}

/// pi cannot edit any other kind of message, and one invalid edit would void a whole batch.
pub(super) fn is_editable(role: Role) -> bool {
    !matches!(
        role,
        Role::System | Role::Shell | Role::BranchSummary | Role::Summary
    )
}
