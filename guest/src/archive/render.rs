//! Turns slots into pi's messages, in the form that they should have.

use serde_json::{Value, json};

use super::{Branch, Shape, Thread};
use crate::session::{Role, is_bound_thinking};

/// A user's text longer than this is cut by a fold. Its end stays too, as the question often is there.
pub const PASTE_CHARS: usize = 4000;
const PASTE_HEAD_CHARS: usize = 3200;
const PASTE_TAIL_CHARS: usize = 600;

/// Longer arguments leave the call that carries a digest.
const CARRIER_ARGUMENT_BYTES: usize = 300;

pub fn text_block(text: impl Into<String>) -> Value {
    json!({ "type": "text", "text": text.into() })
}

impl Branch {
    /// The whole view, as a request takes it.
    pub fn messages(&self) -> Vec<Value> {
        let view: Vec<usize> = self.view().collect();
        let mut messages = self.messages_of(&view);
        let prompt = self.summary.map(|summary| self.log.value(self.slots[summary].row, "/systemMessage"));
        messages.splice(..0, prompt.filter(Value::is_object));
        messages
    }

    /// The text of the working files that an auto-fold stored with its digest.
    pub fn carried_files(&self, fold: &Thread) -> String {
        serde_json::from_value(self.log.value(fold.row, "/data/files")).unwrap_or_default()
    }

    pub(super) fn messages_of(&self, slots: &[usize]) -> Vec<Value> {
        let rows: Vec<_> = slots.iter().map(|&at| self.slots[at].row).collect();
        slots.iter().zip(self.log.values(&rows, "")).map(|(&at, entry)| self.message(at, entry)).collect()
    }

    pub(super) fn content(&self, slot: usize) -> Value {
        self.messages_of(&[slot])[0]["content"].take()
    }

    fn message(&self, at: usize, mut entry: Value) -> Value {
        let slot = &self.slots[at];
        let mut message = match slot.role {
            Role::Summary => return json!({ "role": "compactionSummary", "summary": entry["summary"], "timestamp": 0 }),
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
        if content.is_string() && slot.form.shape == Shape::Whole && matches!(slot.role, Role::User | Role::Extension) {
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
        message["content"] = self.shaped(at, blocks).into();
        message
    }

    fn shaped(&self, at: usize, mut blocks: Vec<Value>) -> Vec<Value> {
        let turn = self.slots[at].turn;
        let record = |text: String| vec![text_block(text), text_block(turn.tag())];
        match self.slots[at].form.shape {
            Shape::Whole | Shape::Omitted => {}
            Shape::Cut(thread) => {
                for block in &mut blocks {
                    let pointer = |cut| say!("paste-cut", cut, turn, handle = self.threads[thread].handle);
                    if let Some(shorter) = block["text"].as_str().and_then(|text| cut_paste(text, pointer)) {
                        block["text"] = shorter.into();
                    }
                }
            }
            Shape::Carrier(_) => {
                // OpenAI pairs a reasoning item with the signed text after it.
                blocks.retain(|block| block["type"] != "text" || block.get("textSignature").is_some());
                for arguments in blocks.iter_mut().filter_map(|block| block.get_mut("arguments")?.as_object_mut()) {
                    arguments.retain(|_, value| value.to_string().len() <= CARRIER_ARGUMENT_BYTES);
                }
            }
            Shape::Stub(thread) => return record(say!("result-archived", handle = self.threads[thread].handle)),
            Shape::Digest { thread, with_files } => {
                let parts = ["/data/digest", "/data/files"].into_iter().take(1 + usize::from(with_files));
                let texts = parts.map(|part| self.log.value(self.threads[thread].row, part));
                return record(texts.filter_map(|text| Some(text.as_str()?.to_owned())).collect::<Vec<_>>().join("\n"));
            }
        }
        blocks
    }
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
    Some(format!("{}\n{}\n{}", &text[..head], pointer(length - PASTE_HEAD_CHARS - PASTE_TAIL_CHARS), &text[tail..]))
}
