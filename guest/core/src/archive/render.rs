//! Turns slots into pi's messages, in the form that they should have.

use serde_json::{Value, json};

use super::slot::{Beside, Claim, Note};
use super::{Branch, Shape, Thread, ThreadKind, quoting};
use crate::session::{Rewrite, Role, is_bound_thinking, speaks_anthropic};

/// A user's text longer than this is cut by a fold. Its end stays too, as the question often is there.
pub const PASTE_CHARS: usize = 4000;
const PASTE_HEAD_CHARS: usize = 3200;
const PASTE_TAIL_CHARS: usize = 600;

pub fn text_block(text: impl Into<String>) -> Value {
    json!({ "type": "text", "text": text.into() })
}

impl Branch {
    /// The whole view, as a request takes it.
    pub fn messages(&self) -> Vec<Value> {
        let view: Vec<usize> = self.view().collect();
        let mut messages = self.messages_of(&view);
        let prompt = self
            .summary
            .map(|summary| self.log.value(self.slots[summary].row, "/systemMessage"));
        messages.splice(..0, prompt.filter(Value::is_object));
        messages
    }

    /// What a fold has left of a message, less what others have since edited at its source.
    pub fn rewrite(&self, at: usize) -> Option<Rewrite> {
        let Shape::Rewritten(beside) = self.slots[at].form.shape else {
            return None;
        };
        let mut rewrite: Rewrite = serde_json::from_value(self.beside(beside, "rewrites")).ok()?;
        let folded_at = self.threads[beside.thread].row;
        rewrite.quotes.retain(|quote| {
            let source = self.log.row(&quote.from).and_then(|row| self.slot_of(row));
            source
                .and_then(|source| self.slots[source].version)
                .is_some_and(|version| version < folded_at)
        });
        Some(rewrite)
    }

    pub fn note(&self, at: usize) -> Option<String> {
        match self.slots[at].note? {
            Note::Stored(beside) => self
                .beside(beside, "notes")
                .as_str()
                .filter(|note| !note.is_empty())
                .map(str::to_owned),
            Note::Bare(thread) => Some(say!(
                "note-bare",
                range = self.threads[thread].range(),
                handle = self.threads[thread].handle
            )),
        }
    }

    fn beside(&self, Beside { thread, index }: Beside, list: &str) -> Value {
        let thread = &self.threads[thread];
        let holder = if thread.kind == ThreadKind::Fold {
            "/message/details"
        } else {
            "/data"
        };
        self.log
            .value(thread.row, &format!("{holder}/{list}/{index}"))
    }

    pub(super) fn is_unpictured(&self, at: usize) -> bool {
        self.claimant(at, Claim::Unpicture).is_some()
    }

    fn claimant(&self, at: usize, wanted: Claim) -> Option<&Thread> {
        let claimants = self.slots[at]
            .claims
            .iter()
            .filter(|(_, claim)| *claim == wanted);
        claimants
            .map(|&(thread, _)| &self.threads[thread])
            .find(|thread| !thread.unfolded)
    }

    pub(super) fn messages_of(&self, slots: &[usize]) -> Vec<Value> {
        let rows: Vec<_> = slots.iter().map(|&at| self.slots[at].row).collect();
        slots
            .iter()
            .zip(self.log.values(&rows, ""))
            .map(|(&at, entry)| self.message(at, entry))
            .collect()
    }

    pub(super) fn content(&self, slot: usize) -> Value {
        self.messages_of(&[slot])[0]["content"].take()
    }

    fn message(&self, at: usize, mut entry: Value) -> Value {
        let slot = &self.slots[at];
        let mut message = match slot.role {
            Role::Summary => {
                return json!({ "role": "compactionSummary", "summary": entry["summary"], "timestamp": 0 });
            }
            Role::BranchSummary => {
                return json!({ "role": "branchSummary", "summary": entry["summary"], "timestamp": 0 });
            }
            Role::System | Role::Shell => return entry["message"].take(),
            Role::Extension => json!({
                "role": "custom",
                "customType": entry["customType"],
                "content": entry["content"],
                "display": entry["display"],
                "timestamp": 0,
            }),
            _ => entry["message"].take(),
        };
        let content = match slot.version {
            Some(edit) if edit != slot.row => self.log.value(edit, "/replacement/content"),
            _ => message["content"].take(),
        };
        // A user's or an extension's plain string stays one, so that the request keeps its bytes.
        let untouched =
            slot.form.shape == Shape::Whole && slot.note.is_none() && slot.asides.is_empty();
        if content.is_string() && untouched && matches!(slot.role, Role::User | Role::Extension) {
            message["content"] = content;
            return message;
        }
        let mut blocks = match content {
            Value::Array(blocks) => blocks,
            Value::String(text) => vec![text_block(text)],
            _ => Vec::new(),
        };
        let named = |key: &str| message[key].as_str().unwrap_or_default();
        if slot.form.stale && is_bound_thinking(named("api"), named("model")) {
            drop_thinking(&mut blocks);
        }
        let mut blocks = self.shaped(at, blocks, speaks_anthropic(named("api")));
        // A result's blocks are joined, and must end with its stamp. A prompt's stay apart, so a
        // cache breakpoint on its stamp outlasts a new note.
        let ends_with_stamp = blocks
            .last()
            .is_some_and(|last| last["text"] == slot.turn.tag());
        let place = blocks.len() - usize::from(slot.role == Role::Result && ends_with_stamp);
        let gap = if slot.role == Role::Result {
            ""
        } else {
            "\n\n"
        };
        let remarks = self.asides(at).chain(self.note(at));
        blocks.splice(
            place..place,
            remarks.map(|remark| text_block(format!("{gap}{remark}"))),
        );
        message["content"] = blocks.into();
        message
    }

    fn shaped(&self, at: usize, blocks: Vec<Value>, thinking_leads: bool) -> Vec<Value> {
        let slot = &self.slots[at];
        let stamp = (slot.role == Role::Result).then(|| text_block(slot.turn.tag()));
        let record = |text: String| [text_block(text)].into_iter().chain(stamp).collect();
        match slot.form.shape {
            Shape::Whole | Shape::Omitted | Shape::Outdated => blocks,
            Shape::Cut(_) => self.cut(at, blocks),
            Shape::Stub(thread) => {
                record(say!("archived-in", handle = self.threads[thread].handle))
            }
            Shape::Rewritten(_) => {
                // A damaged record must not part a call from its result.
                let Some(rewrite) = self.rewrite(at) else {
                    return blocks;
                };
                if slot.role == Role::Result {
                    record(quoting::passages(&rewrite.quotes))
                } else {
                    shortened_response(blocks, &rewrite, &self.id_of(at), thinking_leads)
                }
            }
        }
    }

    fn cut(&self, at: usize, mut blocks: Vec<Value>) -> Vec<Value> {
        let turn = self.slots[at].turn;
        for block in &mut blocks {
            if block["type"] == "image" && self.is_unpictured(at) {
                *block = text_block(say!("image-archived", turn));
            }
            let Some(thread) = self.claimant(at, Claim::Cut) else {
                continue;
            };
            let pointer = |cut| say!("paste-cut", cut, turn, handle = thread.handle);
            if let Some(shorter) = block["text"]
                .as_str()
                .and_then(|text| cut_paste(text, pointer))
            {
                block["text"] = shorter.into();
            }
        }
        blocks
    }
}

/// The agent's own words and the calls that stay, with the reasoning that those calls need.
fn shortened_response(
    mut blocks: Vec<Value>,
    rewrite: &Rewrite,
    id: &str,
    thinking_leads: bool,
) -> Vec<Value> {
    let reasons =
        !rewrite.calls.is_empty() && blocks.iter().any(|block| block["type"] == "thinking");
    blocks.retain(|block| match block["type"].as_str() {
        Some("toolCall") => rewrite.calls.iter().any(|call| block["id"] == **call),
        Some("thinking") => reasons,
        // OpenAI pairs a reasoning item with the signed text after it.
        _ => reasons && block.get("textSignature").is_some(),
    });
    let has_own_words = blocks.iter().any(|block| block["type"] == "text");
    let words = rewrite
        .quotes
        .iter()
        .filter(|quote| !has_own_words || quote.from != id);
    let words = words
        .map(|quote| quote.text.as_str())
        .collect::<Vec<_>>()
        .join("\n\n");
    if !words.is_empty() {
        let place = blocks
            .iter()
            .take_while(|block| thinking_leads && block["type"] == "thinking")
            .count();
        blocks.insert(place, text_block(words));
    }
    blocks
}

pub fn drop_thinking(blocks: &mut Vec<Value>) {
    blocks.retain(|block| block["type"] != "thinking");
    // Claude behind an OpenAI-style route keeps its signed reasoning on the call.
    for block in blocks.iter_mut().filter_map(Value::as_object_mut) {
        block.shift_remove("thoughtSignature");
    }
}

fn cut_paste(text: &str, pointer: impl Fn(usize) -> String) -> Option<String> {
    let length = text.chars().count();
    if length <= PASTE_CHARS {
        return None;
    }
    let head = text.char_indices().nth(PASTE_HEAD_CHARS)?.0;
    let tail = text.char_indices().nth_back(PASTE_TAIL_CHARS - 1)?.0;
    Some(format!(
        "{}\n{}\n{}",
        &text[..head],
        pointer(length - PASTE_HEAD_CHARS - PASTE_TAIL_CHARS),
        &text[tail..]
    ))
}
