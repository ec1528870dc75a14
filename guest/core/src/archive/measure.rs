//! Sizes of the messages in view. Each is read once, and only when a size is asked for.

use std::collections::BTreeSet;

use super::slot::{Shape, Size};
use super::{Branch, Images, SlotId};
use crate::session::{Block, Body, Role};
use crate::text;

/// What a provider adds around each message, with our stamp.
pub const FRAME_TOKENS: u32 = 8;
/// Messages that are held in memory at once.
const BATCH: usize = 64;

#[derive(Default)]
pub struct Measures {
    total: Size,
    unknown: BTreeSet<SlotId>,
    reported: Option<Reported>,
}

/// The provider's count of the context that ends with a response.
#[derive(Clone, Copy)]
struct Reported {
    response: SlotId,
    tokens: u32,
}

impl Branch {
    pub(super) fn forget_size(&mut self, at: SlotId) {
        let size = std::mem::take(&mut self.slot_mut(at).size);
        let total = &mut self.measures.total;
        total.tokens -= size.tokens;
        total.images.count -= size.images.count;
        total.images.bytes -= size.images.bytes;
        if self.in_view(at) {
            self.measures.unknown.insert(at);
        } else {
            self.measures.unknown.remove(&at);
        }
    }

    /// Measures what is new in view, and returns our estimate of the whole view.
    pub fn measure(&mut self) -> u32 {
        let unknown: Vec<SlotId> = std::mem::take(&mut self.measures.unknown)
            .into_iter()
            .collect();
        for batch in unknown.chunks(BATCH) {
            for (at, body) in self.bodies(batch) {
                self.note_size(at, &body);
            }
        }
        self.measures.total.tokens
    }

    fn note_size(&mut self, at: SlotId, body: &Body) {
        let size = Size {
            tokens: self.tokens_shown(at, body),
            images: self.images_shown(at, body),
        };
        let total = &mut self.measures.total;
        total.tokens += size.tokens;
        total.images.count += size.images.count;
        total.images.bytes += size.images.bytes;
        let slot = self.slot_mut(at);
        slot.size = size;
        slot.bound = body.binds_thinking && body.has_thinking();
        // Without bound thinking there is nothing to take out of a stale response.
        if !slot.bound && !slot.content_lags() {
            self.lagging.remove(&at);
        }
        if Some(at) == self.last_response {
            self.measures.reported = Some(Reported {
                response: at,
                tokens: body.reported_tokens,
            });
        }
    }

    /// The size of the next request: the provider's last count while that holds, else our estimate.
    pub fn context_tokens(&mut self) -> u32 {
        let estimate = self.measure();
        match self.measures.reported {
            Some(Reported { response, tokens }) if tokens > 0 && response >= self.changed_at => {
                tokens.saturating_add(self.tokens(self.slots(response.next()..)))
            }
            _ => estimate,
        }
    }

    /// As of the last measuring.
    pub fn tokens(&self, slots: impl IntoIterator<Item = SlotId>) -> u32 {
        slots.into_iter().map(|at| self[at].tokens()).sum()
    }

    /// Likewise, of the whole view.
    pub fn images(&self) -> Images {
        self.measures.total.images
    }

    /// Whether the next request would replay bound thinking from before this slot.
    pub fn replays_bound_thinking_before(&mut self, end: SlotId) -> bool {
        self.measure();
        self.fresh
            .iter()
            .take_while(|&&at| at < end)
            .any(|&at| self[at].bound)
    }

    fn images_shown(&self, at: SlotId, body: &Body) -> Images {
        let shown = match self[at].form.shape {
            Shape::Whole => true,
            Shape::Cut(_) => !self.is_unpictured(at),
            _ => false,
        };
        if shown {
            Images {
                count: body.image_bytes().count(),
                bytes: body.image_bytes().sum(),
            }
        } else {
            Images::default()
        }
    }

    fn tokens_shown(&self, at: SlotId, body: &Body) -> u32 {
        let slot = &self[at];
        if slot.role == Role::FailedResponse {
            return 0;
        }
        if !slot.is_whole() || slot.has_remarks() {
            return FRAME_TOKENS + self.content(at).tokens();
        }
        let is_sent = |block: &&Block| {
            !(slot.form.stale && body.binds_thinking && matches!(block, Block::Thinking(_)))
        };
        let suffix = self.suffix(at);
        let before_stamp = suffix.iter().rev().skip(1);
        FRAME_TOKENS
            + text::tokens(before_stamp.map(String::len).sum())
            + body.system_tokens
            + body
                .blocks
                .iter()
                .filter(is_sent)
                .map(Block::tokens)
                .sum::<u32>()
    }
}
