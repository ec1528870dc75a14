//! Brings pi's context into line with the view that the records ask for.

use std::collections::{BTreeMap, VecDeque};

use hashbrown::HashMap;

use super::slot::Shape;
use super::{Branch, SlotId};
use crate::hooks::{Draft, MessageKey, Patch, PatchAction};
use crate::session::{Attachments, Content, Record, identity};

impl Branch {
    pub fn lags(&mut self) -> bool {
        self.measure();
        !self.lagging.is_empty()
    }

    /// Whether more than reasoning is still to be taken out or put back.
    pub fn content_lags(&self) -> bool {
        self.lagging.iter().any(|&at| self[at].content_lags())
    }

    /// Edits in an order that plain pi can stop in anywhere. Removals run backwards, so reasoning goes
    /// before its prefix changes and a result before its call; then messages return, calls first.
    pub fn drafts(&mut self) -> Vec<Draft> {
        if !self.lags() {
            return Vec::new();
        }
        let (returning, changing): (Vec<SlotId>, Vec<SlotId>) = self
            .lagging
            .iter()
            .partition(|&&at| self[at].is_stored_omitted());
        let mut targets = Vec::new();
        let mut edits = Vec::new();
        for at in changing.into_iter().rev().chain(returning) {
            let content = (self[at].form.shape != Shape::Omitted).then(|| self.content(at));
            let target = self.id_of(at);
            targets.push((target.clone(), content.as_ref().map(Content::text_bytes)));
            edits.push(Draft::Edit {
                target,
                content: content.as_ref().map(Content::to_json_text),
            });
        }
        let marker = Record::Edits { targets };
        edits.insert(
            0,
            Draft::Custom {
                custom_type: marker.custom_type(),
                data: marker.to_json_text(&Attachments::default()),
            },
        );
        edits
    }

    /// The same changes for one request, whose messages other extensions may have added to or thinned.
    pub fn patches(&mut self, request: &[MessageKey]) -> Vec<Patch> {
        self.measure();
        let positions = self.locate(request);
        let patch = |&at: &SlotId| {
            if self[at].is_stored_omitted() {
                let position = positions
                    .range(at..)
                    .next()
                    .map_or(request.len() as u32, |(_, &position)| position);
                return Some(Patch {
                    position,
                    action: PatchAction::Insert(self.messages_of(&[at]).pop()?.to_json_text()),
                });
            }
            let position = *positions.get(&at)?;
            let action = match self[at].form.shape {
                Shape::Omitted => PatchAction::Remove,
                _ => PatchAction::Replace(self.content(at).to_json_text()),
            };
            Some(Patch { position, action })
        };
        self.lagging.iter().filter_map(patch).collect()
    }

    /// The place in the request of each slot that pi has in its context.
    pub fn locate(&self, request: &[MessageKey]) -> BTreeMap<SlotId, u32> {
        let stored: Vec<SlotId> = self
            .visible
            .union(&self.lagging)
            .copied()
            .filter(|&at| !self[at].is_stored_omitted())
            .collect();
        let keys = self.log.keys(&self.rows(stored.iter().copied()));
        let mut places: HashMap<(&str, &str), VecDeque<u32>> = HashMap::new();
        for (key, position) in request.iter().zip(0..) {
            places.entry(identity(key)).or_default().push_back(position);
        }
        let mut positions = BTreeMap::new();
        for (at, key) in stored.into_iter().zip(&keys) {
            if let Some(position) = places.get_mut(&identity(key)).and_then(VecDeque::pop_front) {
                positions.insert(at, position);
            }
        }
        positions
    }
}
