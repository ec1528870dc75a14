//! Works out how each message should appear, and what follows when that changes.

use super::Branch;
use super::slot::{Claim, Shape};
use crate::session::Role;

impl Branch {
    fn wanted_shape(&self, at: usize) -> Shape {
        let slot = &self.slots[at];
        let orphaned = slot.call.is_some_and(|call| {
            let cut_off = call < self.window_start && at >= self.window_start;
            cut_off
                || self.slots[call].form.shape == Shape::Omitted
                || self.slots[call].role == Role::FailedResponse
        });
        if slot.version.is_none() || slot.withdrawn || orphaned {
            return Shape::Omitted;
        }
        let Some(&(thread, claim)) = slot
            .claims
            .iter()
            .rfind(|claim| !self.threads[claim.0].unfolded)
        else {
            return Shape::Whole;
        };
        match claim {
            Claim::Hide => Shape::Omitted,
            Claim::Cut | Claim::Unpicture => Shape::Cut(thread),
            Claim::Stub => Shape::Stub(thread),
            Claim::Rewrite(beside) => Shape::Rewritten(beside),
        }
    }

    /// Its shape is the same, and its text is not.
    pub(super) fn revise(&mut self, at: usize) {
        self.slots[at].form.revision += 1;
        if self.in_view(at) {
            self.invalidate(at);
        }
        self.note_lag(at);
        self.forget_size(at);
    }

    /// For a change of prefix that could not be put on record.
    pub fn void_all_thinking(&mut self) {
        self.invalidate(0);
    }

    /// A result goes with its call, whoever removed that.
    pub(super) fn reshape_turn(&mut self, at: usize) {
        self.reshape(at);
        if self.slots[at].role.is_response() {
            self.results_of(at)
                .collect::<Vec<_>>()
                .into_iter()
                .for_each(|result| self.reshape(result));
        }
    }

    pub(super) fn reshape(&mut self, at: usize) {
        let (shape, role) = (self.wanted_shape(at), self.slots[at].role);
        // A compaction carries the system prompt anew, and replaces the summary before it.
        let superseded = role == Role::Summary || role == Role::System && Some(at) < self.summary;
        let in_window = at >= self.window_start && !superseded;
        if std::mem::replace(&mut self.slots[at].form.shape, shape) != shape {
            self.epoch += 1;
            if in_window && role != Role::FailedResponse {
                self.invalidate(at);
            }
        }
        match in_window && shape != Shape::Omitted {
            true => self.visible.insert(at),
            false => self.visible.remove(&at),
        };
        self.note_lag(at);
        self.forget_size(at);
    }

    /// Everything from this slot on now follows a different prefix.
    pub(super) fn invalidate(&mut self, from: usize) {
        self.epoch += 1;
        self.changed_at = self.slots.len();
        while let Some(response) = self.fresh.pop_if(|response| *response >= from) {
            self.slots[response].form.stale = true;
            self.note_lag(response);
            self.forget_size(response);
        }
    }

    pub(super) fn note_lag(&mut self, at: usize) {
        match at >= self.window_start && self.slots[at].lags() {
            true => self.lagging.insert(at),
            false => self.lagging.remove(&at),
        };
    }
}
