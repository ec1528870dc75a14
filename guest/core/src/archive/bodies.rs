//! Reads messages as others left them, before any change of ours.

use std::collections::BTreeMap;

use super::{Branch, SlotId};
use crate::session::{Body, Message};

impl Branch {
    pub fn visit(&self, slots: &[SlotId], mut visit: impl FnMut(SlotId, Body)) {
        let rows = self.rows(slots.iter().copied());
        let mut slots = slots.iter();
        self.log.visit_bodies(&rows, |mut body| {
            let Some(&at) = slots.next() else { return };
            match self[at].version {
                Some(row) if row == self[at].row => {}
                Some(edit) => self
                    .log
                    .visit_bodies(&[edit], |edited| body.blocks = edited.blocks),
                None => body.blocks.clear(),
            }
            visit(at, body);
        });
    }

    pub fn bodies(&self, slots: &[SlotId]) -> Vec<(SlotId, Body)> {
        let mut bodies = Vec::with_capacity(slots.len());
        self.visit(slots, |at, body| bodies.push((at, body)));
        bodies
    }

    pub fn body(&self, at: SlotId) -> Body {
        self.bodies(&[at])
            .pop()
            .map(|(_, body)| body)
            .unwrap_or_default()
    }

    /// The text of a result that is not whole in view is left with the host.
    pub fn results(&self, slots: &[SlotId]) -> BTreeMap<SlotId, Body> {
        let (whole, taken): (Vec<SlotId>, Vec<SlotId>) = slots
            .iter()
            .partition(|&&at| self.in_view(at) && self[at].is_whole());
        let outcomes = self.log.outcomes(&self.rows(taken.iter().copied()));
        taken
            .into_iter()
            .zip(outcomes)
            .chain(self.bodies(&whole))
            .collect()
    }

    /// The last version that the model saw, if it saw any.
    pub fn last_seen(&self, at: SlotId) -> Option<Message> {
        let version = self[at].versions().last()?;
        let mut message = self.log.messages(&[self[at].row]).pop()?;
        if version != self[at].row {
            self.log.apply_edit(version, &mut message);
        }
        Some(message)
    }
}
