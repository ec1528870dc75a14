//! Brings pi's context into line with the view that the records ask for.

use std::collections::VecDeque;

use hashbrown::HashMap;
use serde_json::Value;

use super::{Branch, Shape};
use crate::hooks::{Draft, MessageKey, Patch, PatchAction};
use crate::session::{Record, Role};

impl Branch {
    pub fn lags(&mut self) -> bool {
        self.measure();
        !self.lagging.is_empty()
    }

    /// Whether more than reasoning is still to be taken out or put back.
    pub fn content_lags(&self) -> bool {
        self.lagging.iter().any(|&at| self.slots[at].content_lags())
    }

    /// Whether the stored edits may still be those of format 1, on which plain pi can fail.
    pub fn needs_repair(&self) -> bool {
        self.upgrade.has_changed_view && self.content_lags()
    }
}

/// Edits in an order that plain pi can stop in anywhere. Removals run backwards, so reasoning goes
/// before its prefix changes and a result before its call; then messages return, calls first.
pub fn drafts(branch: &mut Branch) -> Vec<Draft> {
    if !branch.lags() {
        return Vec::new();
    }
    let (returning, changing): (Vec<usize>, Vec<usize>) = branch
        .lagging
        .iter()
        .partition(|&&at| branch.slots[at].is_stored_omitted());
    let (mut targets, mut edits) = (Vec::new(), Vec::new());
    for at in changing.into_iter().rev().chain(returning) {
        let content = (branch.slots[at].form.shape != Shape::Omitted).then(|| branch.content(at));
        let text_bytes = |content: &Value| {
            content
                .as_array()
                .into_iter()
                .flatten()
                .filter_map(|block| block["text"].as_str())
                .map(str::len)
                .sum()
        };
        let id = branch.id_of(at);
        targets.push((id.clone(), content.as_ref().map(text_bytes)));
        edits.push(Draft::Edit {
            target: id,
            content: content.as_ref().map(Value::to_string),
        });
    }
    let marker = Record::Edits { targets };
    std::iter::once(Draft::Custom {
        custom_type: marker.custom_type(),
        data: marker.wrapped().to_string(),
    })
    .chain(edits)
    .collect()
}

/// The same changes for one request, whose messages other extensions may have added to or thinned.
pub fn patches(branch: &mut Branch, request: &[MessageKey]) -> Vec<Patch> {
    branch.measure();
    let positions = locate(branch, request);
    let returning = |at: usize| branch.slots[at].is_stored_omitted();
    let patch = |&at: &usize| {
        if returning(at) {
            let before = positions
                .iter()
                .find(|(slot, _)| *slot > at)
                .map_or(request.len() as u32, |found| found.1);
            return Some(Patch {
                position: before,
                action: PatchAction::Insert(branch.messages_of(&[at])[0].to_string()),
            });
        }
        let position = positions[positions.binary_search_by_key(&at, |found| found.0).ok()?].1;
        Some(match branch.slots[at].form.shape {
            Shape::Omitted => Patch {
                position,
                action: PatchAction::Remove,
            },
            _ => Patch {
                position,
                action: PatchAction::Replace(branch.content(at).to_string()),
            },
        })
    };
    branch.lagging.iter().filter_map(patch).collect()
}

/// Pairs each slot that pi has in its context with its place in the request.
pub fn locate(branch: &Branch, request: &[MessageKey]) -> Vec<(usize, u32)> {
    let mut places: HashMap<String, VecDeque<u32>> = HashMap::new();
    for (position, key) in request.iter().enumerate() {
        let tag = if key.role == "branchSummary" {
            ""
        } else {
            &key.tag
        };
        places
            .entry(format!("{} {tag}", key.role))
            .or_default()
            .push_back(position as u32);
    }
    let stored = branch
        .visible
        .union(&branch.lagging)
        .copied()
        .filter(|&at| !branch.slots[at].is_stored_omitted());
    let stored: Vec<usize> = stored.collect();
    let rows: Vec<_> = stored.iter().map(|&at| branch.slots[at].row).collect();
    let (mut slots, mut found) = (stored.into_iter(), Vec::new());
    branch.log.visit(
        &rows,
        [
            "/message/role",
            "/message/toolCallId",
            "/customType",
            "/message/timestamp",
        ],
        |_, cells| {
            let ([role, call_id, custom_type, timestamp], Some(at)) = (cells, slots.next()) else {
                return;
            };
            let role = match branch.slots[at].role {
                Role::Extension => "custom",
                Role::BranchSummary => "branchSummary",
                _ => role.get().unwrap_or(""),
            };
            let time = || timestamp.get::<f64>().map(|time| time.to_string());
            let tag: String = call_id
                .get()
                .or_else(|| custom_type.get())
                .or_else(time)
                .unwrap_or_default();
            let queue = places.get_mut(&format!("{role} {tag}"));
            found.extend(
                queue
                    .and_then(VecDeque::pop_front)
                    .map(|position| (at, position)),
            );
        },
    );
    found
}
