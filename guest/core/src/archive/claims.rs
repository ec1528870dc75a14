//! Folds and unfolds, as claims on the messages of a branch.
//!
//! A response and its results belong to the fold that first took from them. A later auto-fold may
//! shorten them further, but does so in that owner's name, so that unfolding the owner brings all
//! of them back.

use std::collections::BTreeMap;

use super::slot::{Attached, Claim, Note, Treatment};
use super::{Branch, SlotId, Thread, ThreadId, ThreadKind};
use crate::ports::Row;
use crate::session::record::Span;
use crate::session::{Handle, Role};

pub(super) type Treatments = BTreeMap<SlotId, Treatment>;

impl Branch {
    pub(super) fn archive(&mut self, kind: ThreadKind, row: Row, at: SlotId, span: &Span) {
        let fold = ThreadId(self.threads.len());
        self.threads.push(Thread {
            settled: span.settled,
            ..Thread::new(span.handle, kind, row, at, span.about.clone())
        });
        let mut treatments = self.treatments(fold, span);
        if self.log.head(row).is_format_1 {
            treatments = self.upgrade_fold(fold, span, &treatments);
        }
        let owner = |slot| {
            self.turn_owner(slot)
                .filter(|_| kind == ThreadKind::AutoFold)
                .unwrap_or(fold)
        };
        let claims: Vec<(SlotId, Claim)> = treatments
            .iter()
            .map(|(&slot, &treatment)| {
                (
                    slot,
                    Claim {
                        owner: owner(slot),
                        treatment,
                    },
                )
            })
            .collect();
        for (slot, claim) in claims {
            let members = &mut self.threads[claim.owner.0].members;
            if let Err(place) = members.binary_search(&slot) {
                members.insert(place, slot);
            }
            self.slot_mut(slot).claims.push(claim);
        }
        for &slot in treatments.keys() {
            self.reshape_with_results(slot);
        }
        for (index, id) in span.note.iter().enumerate() {
            if let Some(slot) = self.slot_named(id).filter(|&slot| self[slot].is_editable()) {
                self.set_note(slot, Some(Note::Stored(Attached { fold, index })));
            }
        }
    }

    /// The newest fold with a claim on this message, its call or the other results of that.
    pub fn turn_owner(&self, at: SlotId) -> Option<ThreadId> {
        let claims = self
            .turn_of(at)
            .into_iter()
            .flat_map(|slot| self.live_claims(slot));
        claims.map(|claim| claim.owner).max()
    }

    pub(super) fn live_claims(&self, at: SlotId) -> impl DoubleEndedIterator<Item = &Claim> {
        self[at]
            .claims
            .iter()
            .filter(|claim| !self[claim.owner].unfolded)
    }

    fn treatments(&mut self, fold: ThreadId, span: &Span) -> Treatments {
        let mut treatments = Treatments::new();
        let lists = [
            (&span.hide, Treatment::Hide),
            (&span.cut, Treatment::Cut),
            (&span.unpictured, Treatment::Unpicture),
            (&span.stub, Treatment::Stub),
        ];
        for (ids, treatment) in lists {
            treatments.extend(
                ids.iter()
                    .filter_map(|id| Some((self.slot_named(id)?, treatment))),
            );
        }
        for (index, rewritten) in span.rewrite.iter().enumerate() {
            let Some(slot) = self.slot_named(&rewritten.id) else {
                continue;
            };
            treatments.insert(slot, Treatment::Rewrite(Attached { fold, index }));
            for id in &rewritten.quotes {
                if let Some(source) = self.slot_named(id) {
                    self.slot_mut(source).quoted_in.push(slot);
                }
            }
        }
        treatments.retain(|&slot, _| self[slot].is_editable());
        treatments
    }

    pub(super) fn set_note(&mut self, at: SlotId, note: Option<Note>) {
        self.slot_mut(at).note = note;
        self.revise(at);
    }

    pub(super) fn unfold(&mut self, handle: Handle) {
        let Some(fold) = self
            .thread_named(handle)
            .filter(|&thread| self[thread].is_fold())
        else {
            return;
        };
        self.threads[fold.0].unfolded = true;
        for slot in self[fold].members.clone() {
            self.reshape_with_results(slot);
        }
        self.drop_idle_notes();
    }

    /// A note goes once nothing is archived between its prompt and the next.
    fn drop_idle_notes(&mut self) {
        let window: Vec<SlotId> = self.slots(self.window_start..).collect();
        let runs = window.chunk_by(|_, &next| self[next].role != Role::User);
        let idle = runs.filter(|run| !run.iter().any(|&at| self.is_auto_folded(at)));
        let noted: Vec<SlotId> = idle
            .flatten()
            .copied()
            .filter(|&at| self[at].note.is_some())
            .collect();
        for at in noted {
            self.set_note(at, None);
        }
    }
}
