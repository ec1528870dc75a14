//! Works out how each message should appear, and what follows when that changes.

use super::slot::{Shape, Treatment};
use super::{Branch, SlotId};
use crate::session::Role;

impl Branch {
    fn wanted_shape(&self, at: SlotId) -> Shape {
        let slot = &self[at];
        let orphaned = slot.caller.is_some_and(|call| {
            let cut_off = call < self.window_start && at >= self.window_start;
            cut_off
                || self[call].form.shape == Shape::Omitted
                || self[call].role == Role::FailedResponse
        });
        if slot.version.is_none() || slot.withdrawn || orphaned {
            return Shape::Omitted;
        }
        let Some(claim) = self
            .live_claims(at)
            .next_back()
            .filter(|_| !self.is_pinned(at))
        else {
            return Shape::Whole;
        };
        match claim.treatment {
            Treatment::Hide => Shape::Omitted,
            Treatment::Cut | Treatment::Unpicture => Shape::Cut(claim.owner),
            Treatment::Stub => Shape::Stub(claim.owner),
            Treatment::Rewrite(attached) => Shape::Rewritten(attached),
        }
    }

    /// Its shape is the same, and its text is not.
    pub(super) fn revise(&mut self, at: SlotId) {
        self.slot_mut(at).form.revision += 1;
        if self.in_view(at) {
            self.invalidate(at);
        }
        self.note_lag(at);
        self.forget_size(at);
    }

    /// For a change to the head of the request.
    pub fn void_all_thinking(&mut self) {
        self.invalidate(SlotId::FIRST);
    }

    /// A result goes with its call, whoever removed that.
    pub(super) fn reshape_with_results(&mut self, at: SlotId) {
        self.reshape(at);
        for result in self.results_of(at).collect::<Vec<_>>() {
            self.reshape(result);
        }
    }

    pub(super) fn reshape(&mut self, at: SlotId) {
        let (shape, role) = (self.wanted_shape(at), self[at].role);
        // A compaction carries the system prompt anew, and replaces the summary before it.
        let superseded = role == Role::Summary || role == Role::System && Some(at) < self.summary;
        let in_window = at >= self.window_start && !superseded;
        if self[at].form.shape != shape {
            self.slot_mut(at).form.shape = shape;
            self.version.epoch += 1;
            if in_window && role != Role::FailedResponse {
                self.invalidate(at);
            }
        }
        if in_window && shape != Shape::Omitted {
            self.visible.insert(at);
        } else {
            self.visible.remove(&at);
        }
        self.note_lag(at);
        self.forget_size(at);
    }

    /// Everything from this slot on now follows a different prefix.
    pub(super) fn invalidate(&mut self, from: SlotId) {
        self.version.epoch += 1;
        self.changed_at = self.end();
        while let Some(response) = self.fresh.pop_if(|response| *response >= from) {
            self.slot_mut(response).form.stale = true;
            self.note_lag(response);
            self.forget_size(response);
        }
    }

    pub(super) fn note_lag(&mut self, at: SlotId) {
        if at >= self.window_start && self[at].lags() {
            self.lagging.insert(at);
        } else {
            self.lagging.remove(&at);
        }
    }
}
