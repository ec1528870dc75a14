//! Sizes of the messages in view. Each is read once, and only when a size is asked for.

use std::collections::{BTreeMap, BTreeSet};

use super::{Branch, Images, Shape};
use crate::session::{Block, Body, Role};
use crate::text;

/// What a provider adds around each message, with our stamp.
pub const FRAME_TOKENS: u32 = 8;

#[derive(Default)]
pub struct Measures {
    total: u32,
    images: Images,
    unknown: BTreeSet<usize>,
    /// The last response, and the provider's count of the context that ends with it.
    reported: Option<(usize, u32)>,
}

impl Branch {
    pub(super) fn forget_size(&mut self, at: usize) {
        self.measures.total -= std::mem::take(&mut self.slots[at].tokens);
        let images = std::mem::take(&mut self.slots[at].images);
        self.measures.images.count -= images.count;
        self.measures.images.bytes -= images.bytes;
        match self.in_view(at) {
            true => self.measures.unknown.insert(at),
            false => self.measures.unknown.remove(&at),
        };
    }

    /// Measures what is new in view, and returns our estimate of the whole view.
    pub fn measure(&mut self) -> u32 {
        let unknown: Vec<usize> = std::mem::take(&mut self.measures.unknown)
            .into_iter()
            .collect();
        let mut sizes = Vec::with_capacity(unknown.len());
        self.visit(&unknown, |at, body| {
            let bound = body.binds_thinking && body.has_thinking();
            sizes.push((
                at,
                self.size(at, &body),
                self.images_shown(at, &body),
                bound,
                body.reported_tokens,
            ))
        });
        for (at, tokens, images, bound, reported) in sizes {
            let slot = &mut self.slots[at];
            (slot.tokens, slot.images, slot.bound) = (tokens, images, bound);
            self.measures.images.count += images.count;
            self.measures.images.bytes += images.bytes;
            self.measures.total += tokens;
            // Without bound thinking there is nothing to take out of a stale response.
            if !bound && !slot.content_lags() {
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
            Some((response, tokens)) if tokens > 0 && response >= self.changed_at => self.slots
                [response + 1..]
                .iter()
                .fold(tokens, |sum, slot| sum.saturating_add(slot.tokens)),
            _ => estimate,
        }
    }

    /// Whether the next request would replay bound thinking from before this slot.
    pub fn replays_bound_thinking_before(&mut self, slot: usize) -> bool {
        self.measure();
        self.fresh
            .iter()
            .take_while(|&&at| at < slot)
            .any(|&at| self.slots[at].bound)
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
                Some(edit) => self
                    .log
                    .visit_bodies(&[edit], |edited| body.blocks = edited.blocks),
                None => body.blocks.clear(),
            }
            visit(at, body);
        });
    }

    /// Results by slot. The text of one that is not whole in view is left with the host.
    pub fn results(&self, slots: &[usize]) -> BTreeMap<usize, Body> {
        let is_whole = |&at: &usize| self.in_view(at) && self.slots[at].form.shape == Shape::Whole;
        let (whole, taken): (Vec<usize>, Vec<usize>) = slots.iter().copied().partition(is_whole);
        let rows: Vec<_> = taken.iter().map(|&at| self.slots[at].row).collect();
        let mut results: BTreeMap<usize, Body> =
            taken.into_iter().zip(self.log.outcomes(&rows)).collect();
        self.visit(&whole, |at, body| _ = results.insert(at, body));
        results
    }

    pub fn body(&self, slot: usize) -> Body {
        let mut found = Body::default();
        self.visit(&[slot], |_, body| found = body);
        found
    }

    /// As of the last measuring.
    pub fn images(&self) -> Images {
        self.measures.images
    }

    fn images_shown(&self, at: usize, body: &Body) -> Images {
        let shown = match self.slots[at].form.shape {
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

    fn size(&self, at: usize, body: &Body) -> u32 {
        let slot = &self.slots[at];
        let sent = |block: &&Block| {
            !(slot.form.stale && body.binds_thinking && matches!(block, Block::Thinking(_)))
        };
        match slot.form.shape {
            _ if slot.role == Role::FailedResponse => 0,
            Shape::Whole if slot.note.is_none() && slot.asides.is_empty() => {
                FRAME_TOKENS
                    + body.system_tokens
                    + body
                        .blocks
                        .iter()
                        .filter(sent)
                        .map(Block::tokens)
                        .sum::<u32>()
            }
            _ => {
                let content = self.content(at);
                let blocks = content.as_array().into_iter().flatten();
                let size = |block: &serde_json::Value| match block["text"].as_str() {
                    Some(text) => text::tokens(text.len()),
                    None if block["type"] == "image" => Block::IMAGE_TOKENS,
                    None if block["type"] == "thinking" => {
                        text::tokens(block["thinking"].as_str().map_or(0, str::len))
                    }
                    None => text::tokens(block["arguments"].to_string().len()),
                };
                FRAME_TOKENS + blocks.map(size).sum::<u32>()
            }
        }
    }
}
