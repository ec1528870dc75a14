//! Pins. A pinned message is whole whatever has claimed it, and the claims hold again once it is released.

use super::{Branch, SlotId, quoting};
use crate::ports::Row;
use crate::session::{Block, Record, Role};

impl Branch {
    /// The prompts and results that the user has pinned, oldest first.
    pub fn pins(&self) -> Vec<SlotId> {
        self.pins.keys().copied().collect()
    }

    /// It is pinned itself, or a pinned message needs it.
    pub fn is_pinned(&self, at: SlotId) -> bool {
        self.pins.values().any(|pin| pin.held.contains(&at))
    }

    /// A result needs its call, and a call all its results and something to respond to.
    pub fn held_by_pin(&self, at: SlotId) -> Vec<SlotId> {
        let mut held = self.turn_of(at);
        if let Some(caller) = self[at].caller {
            let is_between = |at: SlotId| {
                matches!(self[at].role, Role::Result | Role::System)
                    || self[at].role.is_response() && !self.is_answer(at)
            };
            let cause = self.slots(..caller).rfind(|&at| !is_between(at));
            held.extend(cause.filter(|&cause| self[cause].role == Role::Extension));
        }
        held
    }

    /// The size of these messages when whole.
    pub fn whole_tokens(&self, slots: &[SlotId]) -> u32 {
        let mut tokens = 0;
        self.visit(slots, |_, body| {
            let is_sent =
                |block: &&Block| !(body.binds_thinking && matches!(block, Block::Thinking(_)));
            tokens += super::FRAME_TOKENS
                + body
                    .blocks
                    .iter()
                    .filter(is_sent)
                    .map(Block::tokens)
                    .sum::<u32>();
        });
        tokens
    }

    pub(super) fn set_pin(&mut self, id: &str, row: Row, pinned: bool) {
        let Some(at) = self.slot_named(id) else {
            return;
        };
        let held = self.held_by_pin(at);
        if pinned {
            self.pins.insert(
                at,
                Pin {
                    row,
                    held: held.clone(),
                },
            );
        } else if let Some(pin) = self.pins.remove(&at) {
            self.void_earlier_claims(&pin);
        }
        for slot in held {
            self.reshape(slot);
        }
    }

    /// A fold made since the pin may count on these messages for its order of roles. They then stay
    /// until a fold takes them anew.
    fn void_earlier_claims(&mut self, pin: &Pin) {
        let threads = &self.threads;
        if threads
            .iter()
            .any(|thread| thread.is_fold() && thread.row > pin.row)
        {
            for at in &pin.held {
                self.slots[at.0]
                    .claims
                    .retain(|claim| threads[claim.owner.0].row > pin.row);
            }
        }
    }

    /// The pins that lie behind a compaction, of which the model has no quote either.
    pub fn unquoted_pins(&self) -> Vec<SlotId> {
        let is_quoted = |at: SlotId, pin: &Pin| {
            let id = self.id_of(at);
            let mut quotes = self.records.iter().rev().filter(
                |marked| matches!(&*marked.record, Record::PinQuote { id: own } if *own == id),
            );
            let is_in_opening = self
                .opening()
                .is_some_and(|opening| self[opening].row > pin.row);
            is_in_opening
                || quotes
                    .next()
                    .is_some_and(|quote| self.shows_notice(quote.row))
        };
        let behind = self
            .pins
            .iter()
            .filter(|(at, _)| **at < self.window_start && !self[**at].is_omitted_by_others());
        behind
            .filter(|(at, pin)| !is_quoted(**at, pin))
            .map(|(at, _)| *at)
            .collect()
    }

    /// A pinned message as it stands where it cannot be a message.
    pub fn pin_quote(&self, at: SlotId) -> String {
        let body = self.body(at);
        let stamp = self[at].stamp;
        let text = body.text();
        let fence = quoting::fence_for(&text);
        let Some(caller) = self[at].caller else {
            return say!("pinned-prompt", stamp, fence, text);
        };
        let call = self
            .body(caller)
            .calls()
            .find(|call| call.id == body.call_id)
            .map(|call| call.gist());
        say!(
            "pinned-result",
            stamp,
            call = call.unwrap_or(body.source),
            fence,
            text
        )
    }
}

pub(super) struct Pin {
    /// Of its record.
    row: Row,
    held: Vec<SlotId>,
}
