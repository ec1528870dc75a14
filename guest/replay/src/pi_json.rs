//! Entries and messages in the shapes in which pi stores them, for the core to read.

use pleat_core::hooks::MessageKey;
use pleat_core::session_file::{Block, Shell};
use serde_json::{Value, json};

use crate::fault::Fault;
use crate::message::{Message, Sender};
use crate::prompt::Tool;

/// The core sizes the system message by its packed bytes. Through pi there are this many more, as
/// the real schemas have more fields and that host packs each with a wider header.
const PACKING_BYTES: usize = 526;
const PACKING_BYTES_PER_TOOL: usize = 44;

/// What is stored with a message, but not sent.
#[derive(Default)]
pub struct Extras<'a> {
    /// Our stamp's record.
    pub mark: Option<Value>,
    /// The provider's count of the context with this response in it.
    pub reported_tokens: u32,
    pub shell: Option<&'a Shell>,
}

pub fn message_entry(message: &Message, extras: Extras) -> Value {
    let content: Value = message.content.iter().map(block).collect();
    let mut stored = json!({ "role": role(&message.sender), "timestamp": message.timestamp });
    match &message.sender {
        Sender::Extension { custom_type } => {
            return json!({ "type": "custom_message", "customType": custom_type, "content": content });
        }
        Sender::Assistant { .. } => {
            let has_calls = message
                .content
                .iter()
                .any(|block| matches!(block, Block::Call { .. }));
            stored["api"] = "anthropic-messages".into();
            stored["provider"] = "mock".into();
            stored["model"] = "main".into();
            stored["usage"] = json!({ "totalTokens": extras.reported_tokens });
            stored["stopReason"] = if has_calls { "toolUse" } else { "stop" }.into();
        }
        Sender::Tool {
            call_id,
            name,
            is_error,
        } => {
            stored["toolCallId"] = call_id.as_str().into();
            stored["toolName"] = name.as_str().into();
            stored["isError"] = (*is_error).into();
        }
        Sender::User | Sender::Shell | Sender::Summary => {}
    }
    if let Some(shell) = extras.shell {
        stored["command"] = shell.command.as_str().into();
        stored["output"] = shell.output.as_str().into();
        stored["exitCode"] = shell.exit_code.into();
        stored["excludeFromContext"] = shell.is_private.into();
    } else {
        stored["content"] = content;
    }
    if let Some(mark) = extras.mark {
        stored["pleat"] = mark;
    }
    entry_of(stored)
}

pub fn entry_of(message: Value) -> Value {
    let mut entry = json!({ "type": "message" });
    entry["message"] = message;
    entry
}

fn block(block: &Block) -> Value {
    match block {
        Block::Text(text) => json!({ "type": "text", "text": text }),
        Block::Image { media_type, data } => {
            json!({ "type": "image", "data": data, "mimeType": media_type })
        }
        Block::Thinking(text) => {
            json!({ "type": "thinking", "thinking": text, "thinkingSignature": "signed" })
        }
        Block::Call {
            id,
            name,
            arguments,
        } => json!({ "type": "toolCall", "id": id, "name": name, "arguments": arguments }),
    }
}

fn role(sender: &Sender) -> &'static str {
    match sender {
        Sender::User => "user",
        Sender::Extension { .. } => "custom",
        Sender::Shell => "bashExecution",
        Sender::Summary => "compactionSummary",
        Sender::Assistant { .. } => "assistant",
        Sender::Tool { .. } => "toolResult",
    }
}

pub fn key(message: &Message) -> MessageKey {
    let tag = match &message.sender {
        Sender::Tool { call_id, .. } => call_id.clone(),
        Sender::Extension { custom_type } => custom_type.clone(),
        _ => message.timestamp.to_string(),
    };
    MessageKey {
        role: role(&message.sender).to_owned(),
        tag,
    }
}

/// A message that a patch inserts.
pub fn read_message(json: &str) -> Result<Message, Fault> {
    let message: Value = serde_json::from_str(json)?;
    let string = |field: &str| message[field].as_str().unwrap_or_default().to_owned();
    let sender = match message["role"].as_str() {
        Some("assistant") => Sender::Assistant { signature: 0 },
        Some("custom") => Sender::Extension {
            custom_type: string("customType"),
        },
        Some("toolResult") => Sender::Tool {
            call_id: string("toolCallId"),
            name: string("toolName"),
            is_error: message["isError"] == true,
        },
        _ => Sender::User,
    };
    let timestamp = message["timestamp"].as_u64().unwrap_or_default();
    Ok(Message::new(
        sender,
        Block::list(&message["content"]),
        timestamp,
    ))
}

pub fn system_message(preamble: &str, archive: Option<&str>, tools: &[Tool]) -> Value {
    let declare = |tool: &Tool| json!({ "name": tool.name, "description": tool.description, "parameters": tool.parameters });
    let padding = ".".repeat(PACKING_BYTES + PACKING_BYTES_PER_TOOL * tools.len());
    json!({
        "role": "system",
        "content": "",
        "sections": { "preamble": preamble, "archive": archive, "padding": padding },
        "toolsAdded": tools.iter().map(declare).collect::<Value>(),
    })
}

pub fn custom_entry(custom_type: &str, data: Value) -> Value {
    json!({ "type": "custom", "customType": custom_type, "data": data })
}

pub fn edit_entry(target: &str, content: Option<&Value>) -> Value {
    let replacement = content.map(|content| json!({ "content": content }));
    json!({ "type": "context_edit", "targetId": target, "replacement": replacement })
}

pub fn compaction_entry(summary: &str, first_kept_id: &str, system_message: &Value) -> Value {
    json!({
        "type": "compaction",
        "summary": summary,
        "firstKeptEntryId": first_kept_id,
        "systemMessage": system_message,
    })
}

pub fn is_auto_fold(entry: &Value) -> bool {
    entry["type"] == "custom" && entry["customType"] == "pi-pleat-auto-fold"
}
