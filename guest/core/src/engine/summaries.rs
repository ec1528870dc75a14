//! pi summarises the edited context, so its summariser is handed back what folds took from it.

use serde_json::{Value, json};

use super::Engine;
use crate::archive::{Branch, Shape, edits, text_block};
use crate::hooks::{Draft, MessageKey, Patch, PatchAction, SummaryAid};
use crate::session::{Action, Body, Call, Role};
use crate::text;

/// The agent's words may add one of this many parts of the window to a summary request.
const WORDS_SHARE: u32 = 5;

impl Engine {
    pub fn compaction_aid(&self, messages: &[MessageKey]) -> SummaryAid {
        let branch = self.archive.active();
        let mut aid = SummaryAid {
            patches: Vec::new(),
            read_files: Vec::new(),
            modified_files: Vec::new(),
        };
        let mut words = Vec::new();
        branch.visit(&folded(&branch), |at, body| {
            for touch in file_calls(&body).flat_map(Call::touches) {
                match touch.action {
                    Action::Read { .. } => aid.read_files.push(touch.path),
                    Action::Name => {}
                    _ => aid.modified_files.push(touch.path),
                }
            }
            let text = body.text();
            let is_wanted = branch.is_auto_folded(at) && branch.slots[at].role == Role::Response;
            if is_wanted && !text.trim().is_empty() {
                words.push((at, text));
            }
        });
        // Answers come before remarks, and the newest of each first.
        words.sort_by_key(|(at, _)| std::cmp::Reverse((branch.is_answer(*at), *at)));
        let mut room = self
            .usable()
            .map_or(usize::MAX, |usable| text::bytes(usable / WORDS_SHARE));
        words.retain(|(_, text)| {
            room.checked_sub(text.len())
                .inspect(|left| room = *left)
                .is_some()
        });
        words.sort_by_key(|(at, _)| *at);

        let positions = edits::locate(&branch, messages);
        let last = positions.last().map_or(0, |(slot, _)| *slot);
        let end = branch
            .view()
            .find(|&at| at > last && Some(at) != branch.summary)
            .unwrap_or(branch.slots.len());
        for (at, text) in words.into_iter().filter(|(at, _)| *at < end) {
            let content = json!([text_block(text)]);
            let next = positions.iter().find(|(slot, _)| *slot >= at);
            aid.patches.push(match next {
                Some(&(slot, position)) if slot == at && branch.is_answer(at) => Patch {
                    position,
                    action: PatchAction::Replace(content.to_string()),
                },
                _ => {
                    let message = json!({ "role": "assistant", "content": content });
                    Patch {
                        position: next.map_or(messages.len() as u32, |(_, position)| *position),
                        action: PatchAction::Insert(message.to_string()),
                    }
                }
            });
        }
        aid
    }

    /// What auto-fold took is whole again. Of what the model folded, only the names of files return.
    pub fn branch_summary_edits(&self) -> Vec<Draft> {
        let branch = self.archive.active();
        let responses =
            (0..branch.slots.len()).filter(|&at| branch.slots[at].role == Role::Response);
        let changed: Vec<usize> = responses
            .filter(|&at| {
                branch.slots[at].form.shape != Shape::Whole && branch.slots[at].version.is_some()
            })
            .collect();
        let mut drafts = Vec::new();
        branch.visit(&changed, |at, body| {
            let call_block = |call: &Call, arguments| json!({ "type": "toolCall", "id": call.id, "name": call.name, "arguments": arguments });
            let content: Vec<Value> = if branch.is_only_auto_folded(at) {
                body.texts().map(text_block).chain(body.calls().map(|call| call_block(call, call.arguments.clone()))).collect()
            } else {
                let with_path = body.calls().filter(|call| call.arguments["path"].is_string());
                with_path.map(|call| call_block(call, json!({ "path": call.arguments["path"] }))).collect()
            };
            if !content.is_empty() {
                drafts.push(Draft::Edit { target: branch.id_of(at), content: Some(json!(content).to_string()) });
            }
        });
        drafts
    }
}

/// The responses and results of this window that a fold has taken from.
fn folded(branch: &Branch) -> Vec<usize> {
    let is_folded = |&at: &usize| {
        let slot = &branch.slots[at];
        matches!(slot.role, Role::Response | Role::Result)
            && slot.version.is_some()
            && slot.form.shape != Shape::Whole
    };
    (branch.window_start..branch.slots.len())
        .filter(is_folded)
        .collect()
}

fn file_calls(body: &Body) -> impl Iterator<Item = &Call> {
    body.calls()
        .chain(&body.nested_calls)
        .filter(|call| call.command().is_none())
}
