//! Sizes of the messages in view. Each is read once, and only when a size is asked for.

use std::collections::BTreeSet;

use super::{Branch, Shape};
use crate::plain;
use crate::session::{Block, Body, Role};

/// What a provider adds around each message, with our stamp.
const FRAME_TOKENS: u32 = 8;

#[derive(Default)]
pub struct Measures {
    total: u32,
    unknown: BTreeSet<usize>,
    /// The last response, and the provider's count of the context that ends with it.
    reported: Option<(usize, u32)>,
}

impl Branch {
    pub(super) fn forget_size(&mut self, at: usize) {
        self.measures.total -= std::mem::take(&mut self.slots[at].tokens);
        match self.in_view(at) {
            true => self.measures.unknown.insert(at),
            false => self.measures.unknown.remove(&at),
        };
    }

    /// Measures what is new in view, and returns our estimate of the whole view.
    pub fn measure(&mut self) -> u32 {
        let unknown: Vec<usize> = std::mem::take(&mut self.measures.unknown).into_iter().collect();
        let mut sizes = Vec::with_capacity(unknown.len());
        self.visit(&unknown, |at, body| {
            sizes.push((at, self.size(at, &body), body.binds_thinking && body.has_thinking(), body.reported_tokens))
        });
        for (at, tokens, bound, reported) in sizes {
            let slot = &mut self.slots[at];
            (slot.tokens, slot.bound) = (tokens, bound);
            self.measures.total += tokens;
            // Without bound thinking there is nothing to take out of a stale response.
            if !bound && slot.form.shape == slot.stored.shape {
                self.lagging.remove(&at);
            }
            if Some(at) == self.last_response {
                self.measures.reported = Some((at, reported));
            }
        }
        self.measures.total
    }

    /// The size of the next request: the provider's last count while that holds, else our estimate.
    pub fn context_tokens(&mut self) -> u32 {
        let estimate = self.measure();
        match self.measures.reported {
            Some((response, tokens)) if tokens > 0 && response >= self.changed_at => {
                self.slots[response + 1..].iter().fold(tokens, |sum, slot| sum.saturating_add(slot.tokens))
            }
            _ => estimate,
        }
    }

    /// Whether the next request would replay bound thinking from before this slot.
    pub fn replays_bound_thinking_before(&mut self, slot: usize) -> bool {
        self.measure();
        self.fresh.iter().take_while(|&&at| at < slot).any(|&at| self.slots[at].bound)
    }

    /// Visits slots with their content as others left it, before any change of ours.
    pub fn visit(&self, slots: &[usize], mut visit: impl FnMut(usize, Body)) {
        let rows: Vec<_> = slots.iter().map(|&at| self.slots[at].row).collect();
        let mut slots = slots.iter();
        self.log.visit_bodies(&rows, |mut body| {
            let Some(&at) = slots.next() else { return };
            let slot = &self.slots[at];
            match slot.version {
                Some(row) if row == slot.row => {}
                Some(edit) => self.log.visit_bodies(&[edit], |edited| body.blocks = edited.blocks),
                None => body.blocks.clear(),
            }
            visit(at, body);
        });
    }

    pub fn body(&self, slot: usize) -> Body {
        let mut found = Body::default();
        self.visit(&[slot], |_, body| found = body);
        found
    }

    fn size(&self, at: usize, body: &Body) -> u32 {
        let slot = &self.slots[at];
        let sent = |block: &&Block| !(slot.form.stale && body.binds_thinking && matches!(block, Block::Thinking(_)));
        match slot.form.shape {
            _ if slot.role == Role::FailedResponse => 0,
            Shape::Whole => {
                FRAME_TOKENS + body.system_tokens + body.blocks.iter().filter(sent).map(Block::tokens).sum::<u32>()
            }
            _ => {
                let content = self.content(at);
                let blocks = content.as_array().into_iter().flatten();
                let size = |block: &serde_json::Value| match block["text"].as_str() {
                    Some(text) => plain::tokens(text.len()),
                    None if block["type"] == "image" => Block::IMAGE_TOKENS,
                    None => plain::tokens(block.to_string().len()),
                };
                FRAME_TOKENS + blocks.map(size).sum::<u32>()
            }
        }
    }
}
