//! Converts between the typed messages of a conversation and entries in pi's shape.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value, json};

use crate::conversation::{Block, Call, Error, Message, Options, Response, Thinking, ToolResult};
use crate::hooks::{Draft, Stamping};
use crate::ports::Part;

/// An entry has to stay within the 128 levels that serde_json reads back.
const DEEPEST_ARGUMENTS: usize = 100;

pub fn settings(options: &Options) -> Value {
    json!({
        "episodes": { "autoFold": options.auto_fold, "autoFoldKeepTools": options.keep_tools },
        "compaction": { "reserveTokens": options.reserve },
    })
}

pub fn user(content: &[Part], stamping: Option<Stamping>, now: f64) -> Value {
    entry(stamped(json!({ "role": "user" }), content, stamping), now)
}

pub fn result(
    result: &ToolResult,
    tool: &str,
    details: Option<&str>,
    stamping: Option<Stamping>,
    now: f64,
) -> Value {
    let mut message = json!({
        "role": "toolResult",
        "toolCallId": result.call_id,
        "toolName": tool,
        "isError": result.is_error,
    });
    if let Some(details) = details {
        message["details"] = own_json(details);
    }
    entry(stamped(message, &result.content, stamping), now)
}

pub fn response(response: &Response, thinking: Thinking, now: f64) -> Result<Value, Error> {
    let mut call_ids = BTreeSet::new();
    let mut content = Vec::new();
    for block in &response.blocks {
        if let Block::Call(Call { id, .. }) = block
            && !call_ids.insert(id)
        {
            return Err(Error::DuplicateCall { id: id.clone() });
        }
        content.push(stored_block(block)?);
    }
    // The engine tells the rules for thinking from these two names. Stored records hold them.
    let (api, model) = match thinking {
        Thinking::Bound => ("anthropic-messages", "claude-latest"),
        Thinking::Leading => ("anthropic-messages", "claude-3"),
        Thinking::Free => ("portable", "portable"),
    };
    let message = json!({
        "role": "assistant",
        "content": content,
        "api": api,
        "model": model,
        "stopReason": if call_ids.is_empty() { "stop" } else { "toolUse" },
        "usage": { "totalTokens": response.context_tokens },
    });
    Ok(entry(message, now))
}

/// pi marks a new prompt with a system message.
pub fn prompt_change(now: f64) -> Value {
    entry(json!({ "role": "system", "content": [] }), now)
}

pub fn drafted(draft: Draft) -> Value {
    match draft {
        Draft::Custom { custom_type, data } => {
            json!({ "type": "custom", "customType": custom_type, "data": own_json(&data) })
        }
        Draft::Edit { target, content } => {
            let replacement = content.map(|content| json!({ "content": own_json(&content) }));
            json!({ "type": "context_edit", "targetId": target, "replacement": replacement })
        }
        Draft::Rollover(_) => unreachable!("a conversation never turns rollover on"),
    }
}

/// Providers refuse such text.
pub fn is_blank(part: &Part) -> bool {
    matches!(part, Part::Text(text) if text.trim().is_empty())
}

fn entry(mut message: Value, now: f64) -> Value {
    message["timestamp"] = (now as u64).into();
    json!({ "type": "message", "message": message })
}

fn own_json(json: &str) -> Value {
    serde_json::from_str(json).expect("the engine writes JSON")
}

fn stamped(mut message: Value, content: &[Part], stamping: Option<Stamping>) -> Value {
    let mut blocks: Vec<Value> = content.iter().map(stored_part).collect();
    if let Some(stamping) = stamping {
        if let Some(text) = stamping.text {
            blocks[0] = text_block(&text);
        }
        blocks.extend(stamping.blocks.iter().map(|text| text_block(text)));
        message["pleat"] = own_json(&stamping.mark);
    }
    message["content"] = blocks.into();
    message
}

fn text_block(text: &str) -> Value {
    json!({ "type": "text", "text": text })
}

fn stored_part(part: &Part) -> Value {
    match part {
        Part::Text(text) => text_block(text),
        Part::Image { media_type, data } => {
            json!({ "type": "image", "mimeType": media_type, "data": data })
        }
    }
}

fn stored_block(block: &Block) -> Result<Value, Error> {
    Ok(match block {
        Block::Text(text) => text_block(text),
        Block::Thinking { text, signature } => {
            json!({ "type": "thinking", "thinking": text, "thinkingSignature": signature })
        }
        Block::Call(call) => {
            let mut stored = json!({ "type": "toolCall", "id": call.id, "name": call.name });
            stored["arguments"] = arguments(call)?;
            if let Some(signature) = &call.signature {
                stored["thoughtSignature"] = signature.as_str().into();
            }
            stored
        }
    })
}

fn arguments(call: &Call) -> Result<Value, Error> {
    match serde_json::from_str::<Value>(&call.arguments) {
        Ok(value) if value.is_object() && depth(&value) <= DEEPEST_ARGUMENTS => Ok(value),
        _ => Err(Error::InvalidArguments {
            id: call.id.clone(),
        }),
    }
}

fn depth(value: &Value) -> usize {
    match value {
        Value::Array(items) => 1 + items.iter().map(depth).max().unwrap_or(0),
        Value::Object(fields) => 1 + fields.values().map(depth).max().unwrap_or(0),
        _ => 0,
    }
}

/// The messages that a log's edits leave in view. Each entry is taken in once.
#[derive(Default)]
pub struct Projection {
    rows_read: usize,
    /// By row, the messages in view, each with the row of its latest edit.
    shown: BTreeMap<usize, Option<usize>>,
    open_calls: Vec<Call>,
}

impl Projection {
    /// The entries are those of a [`MemoryLog`](crate::MemoryLog), whose ids are their rows.
    pub fn catch_up(&mut self, entries: &[Value]) {
        for (row, entry) in entries.iter().enumerate().skip(self.rows_read) {
            match entry["type"].as_str() {
                Some("message") => self.take_message(row, &entry["message"]),
                Some("context_edit") => self.take_edit(row, entry),
                _ => {}
            }
        }
        self.rows_read = entries.len();
    }

    fn take_message(&mut self, row: usize, message: &Value) {
        match message["role"].as_str() {
            Some("user") => {}
            Some("assistant") => {
                let calls = list(&message["content"]).filter(|block| block["type"] == "toolCall");
                self.open_calls = calls.map(typed_call).collect();
            }
            Some("toolResult") => self
                .open_calls
                .retain(|call| message["toolCallId"] != *call.id),
            _ => return,
        }
        self.shown.insert(row, None);
    }

    fn take_edit(&mut self, row: usize, edit: &Value) {
        let target = edit["targetId"].as_str().and_then(|id| id.parse().ok());
        let Some(target) = target.filter(|&target| target < row) else {
            return;
        };
        if edit["replacement"].is_null() {
            self.shown.remove(&target);
        } else {
            self.shown.insert(target, Some(row));
        }
    }

    pub fn open_calls(&self) -> &[Call] {
        &self.open_calls
    }

    pub fn messages(&self, entries: &[Value]) -> Vec<Message> {
        let typed = |(&row, &edit): (&usize, &Option<usize>)| {
            let message = &entries[row]["message"];
            let holder = edit.map_or(message, |edit| &entries[edit]["replacement"]);
            typed_message(message, &holder["content"])
        };
        self.shown.iter().filter_map(typed).collect()
    }
}

/// None for a response with nothing left to send.
fn typed_message(message: &Value, content: &Value) -> Option<Message> {
    let parts = || {
        let parts = list(content).map(typed_part);
        parts.filter(|part| !is_blank(part)).collect()
    };
    match message["role"].as_str()? {
        "user" => Some(Message::User(parts())),
        "toolResult" => Some(Message::ToolResult(ToolResult {
            call_id: string(&message["toolCallId"]),
            content: parts(),
            is_error: message["isError"] == true,
        })),
        "assistant" => {
            let counted = message["usage"]["totalTokens"].as_u64();
            let response = Response {
                blocks: list(content).filter_map(typed_block).collect(),
                context_tokens: counted.map(|tokens| tokens as u32),
            };
            (!response.blocks.is_empty()).then_some(Message::Response(response))
        }
        _ => None,
    }
}

fn typed_part(block: &Value) -> Part {
    if block["type"] == "image" {
        Part::Image {
            media_type: string(&block["mimeType"]),
            data: string(&block["data"]),
        }
    } else {
        Part::Text(string(&block["text"]))
    }
}

fn typed_block(block: &Value) -> Option<Block> {
    match block["type"].as_str()? {
        "thinking" => Some(Block::Thinking {
            text: string(&block["thinking"]),
            signature: block["thinkingSignature"].as_str().map(str::to_owned),
        }),
        "toolCall" => Some(Block::Call(typed_call(block))),
        _ => {
            let text = string(&block["text"]);
            (!text.trim().is_empty()).then_some(Block::Text(text))
        }
    }
}

fn typed_call(block: &Value) -> Call {
    Call {
        id: string(&block["id"]),
        name: string(&block["name"]),
        arguments: block["arguments"].to_string(),
        signature: block["thoughtSignature"].as_str().map(str::to_owned),
    }
}

/// A call as the engine takes it.
pub fn engine_call(call: &Call) -> Result<crate::Call, Error> {
    Ok(crate::Call {
        id: call.id.clone(),
        name: call.name.clone(),
        arguments: arguments(call)?,
    })
}

fn list(value: &Value) -> impl Iterator<Item = &Value> {
    value.as_array().into_iter().flatten()
}

fn string(value: &Value) -> String {
    value.as_str().unwrap_or_default().to_owned()
}
