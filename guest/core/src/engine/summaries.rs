//! pi summarises the edited context, so its summariser is handed back what folds took from it.

use std::collections::BTreeMap;

use super::Engine;
use crate::archive::{Branch, SlotId};
use crate::hooks::{Draft, MessageKey, Patch, PatchAction, SummaryAid};
use crate::session::{Action, Body, Call, Content, Message, Role};
use crate::text;

/// The agent's words may add one of this many parts of the window to a summary request.
const WORDS_SHARE: u32 = 5;

type Words = BTreeMap<SlotId, String>;

impl Engine {
    pub fn compaction_aid(&self, messages: &[MessageKey]) -> SummaryAid {
        let branch = self.archive.active();
        let mut aid = SummaryAid::default();
        let mut words = Words::new();
        let window = branch.slots(branch.window_start()..);
        let folded: Vec<SlotId> = window
            .filter(|&at| {
                matches!(branch[at].role(), Role::Response | Role::Result) && is_folded(&branch, at)
            })
            .collect();
        branch.visit(&folded, |at, body| {
            for touch in file_calls(&body).flat_map(Call::touches) {
                match touch.action {
                    Action::Read { .. } => aid.read_files.push(touch.path),
                    Action::Name => {}
                    _ => aid.modified_files.push(touch.path),
                }
            }
            let text = body.text();
            if branch.is_auto_folded(at)
                && branch[at].role() == Role::Response
                && !text.trim().is_empty()
            {
                words.insert(at, text);
            }
        });
        let room = self
            .setup()
            .usable()
            .map_or(usize::MAX, |usable| text::bytes(usable / WORDS_SHARE));
        aid.patches = put_back(&branch, fitting(&branch, words, room), messages);
        aid
    }

    /// What auto-fold took is whole again. Of what the model folded, only the names of files return.
    pub fn branch_summary_edits(&self) -> Vec<Draft> {
        let branch = self.archive.active();
        let changed: Vec<SlotId> = branch
            .with_role(Role::Response, ..)
            .filter(|&at| is_folded(&branch, at))
            .collect();
        let mut drafts = Vec::new();
        branch.visit(&changed, |at, body| {
            let is_whole_again = branch.is_only_auto_folded(at);
            let mut content = Content::of_texts(body.texts().filter(|_| is_whole_again));
            for call in body.calls() {
                if is_whole_again {
                    content.push_call(call);
                } else if let Some(bare) = call.with_path_alone() {
                    content.push_call(&bare);
                }
            }
            if !content.is_empty() {
                drafts.push(Draft::Edit {
                    target: branch.id_of(at),
                    content: Some(content.to_json_text()),
                });
            }
        });
        drafts
    }
}

fn is_folded(branch: &Branch, at: SlotId) -> bool {
    !branch[at].is_whole() && !branch[at].is_omitted_by_others()
}

/// Answers come before remarks, and the newest of each first.
fn fitting(branch: &Branch, words: Words, mut room: usize) -> Words {
    let (answers, remarks): (Vec<_>, Vec<_>) = words
        .into_iter()
        .rev()
        .partition(|(at, _)| branch.is_answer(*at));
    let mut chosen = Words::new();
    for (at, text) in answers.into_iter().chain(remarks) {
        if text.len() <= room {
            room -= text.len();
            chosen.insert(at, text);
        }
    }
    chosen
}

/// Only words from before the end of what is summarised return.
fn put_back(branch: &Branch, words: Words, messages: &[MessageKey]) -> Vec<Patch> {
    let positions = branch.locate(messages);
    let last = positions.keys().next_back().copied().unwrap_or_default();
    let end = branch
        .view()
        .find(|&at| at > last && Some(at) != branch.summary())
        .unwrap_or(branch.end());
    let patch = |(&at, text): (&SlotId, &String)| {
        let content = Content::of_texts([text]);
        match positions.range(at..).next() {
            Some((&slot, &position)) if slot == at && branch.is_answer(at) => Patch {
                position,
                action: PatchAction::Replace(content.to_json_text()),
            },
            next => Patch {
                position: next.map_or(messages.len() as u32, |(_, &position)| position),
                action: PatchAction::Insert(Message::foreign_response(content).to_json_text()),
            },
        }
    };
    words.range(..end).map(patch).collect()
}

fn file_calls(body: &Body) -> impl Iterator<Item = &Call> {
    body.calls()
        .chain(&body.nested_calls)
        .filter(|call| call.command().is_none())
}
