//! A thread that cannot be resumed, as a conversation for another model to read.
//!
//! Each text keeps its role, and each result its call, because an extension that masks text may look
//! only at results, or at those of one tool or one path.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use crate::archive::{Branch, Found, text_block};
use crate::fork::side::{blocks, tool_result};
use crate::session::Role;

/// Messages that are sent together or not at all: a call and its result, or any other message alone.
pub type Exchange = Vec<Value>;

pub fn of(found: &Found) -> Vec<Exchange> {
    let (branch, slots) = found.contents();
    let branch = branch.borrow();
    let mut exchanges: Vec<Exchange> = Vec::new();
    for at in slots {
        let slot = &branch.slots[at];
        let Some(message) = unfolded(&branch, at) else {
            continue;
        };
        match slot.role {
            Role::Response => exchanges.extend(split_response(&message)),
            Role::Result => {
                let response = slot
                    .call
                    .and_then(|call| unfolded(&branch, call))
                    .unwrap_or_default();
                add_result(&mut exchanges, message, &response);
            }
            _ => exchanges.push(vec![message]),
        }
    }
    exchanges
}

/// The message as other extensions last left it, without its images. None if the model never saw it.
fn unfolded(branch: &Branch, at: usize) -> Option<Value> {
    let slot = &branch.slots[at];
    let version = slot.version.or_else(|| slot.versions().last())?;
    let mut entry = branch.log.value(slot.row, "");
    let mut message = match slot.role {
        Role::System | Role::FailedResponse => return None,
        Role::Summary => {
            json!({ "role": "compactionSummary", "summary": entry["summary"], "timestamp": 0 })
        }
        Role::BranchSummary => {
            json!({ "role": "branchSummary", "summary": entry["summary"], "timestamp": 0 })
        }
        Role::Extension if entry["message"].is_null() => {
            json!({ "role": "custom", "customType": entry["customType"], "content": entry["content"], "timestamp": 0 })
        }
        _ => entry["message"].take(),
    };
    if version != slot.row {
        message["content"] = branch.log.value(version, "/replacement/content");
    }
    if let Some(text) = message["content"].as_str() {
        message["content"] = json!([text_block(text)]);
    }
    if let Some(content) = message.get_mut("content").and_then(Value::as_array_mut) {
        content.retain(|block| block["type"] != "image");
    }
    Some(message)
}

/// Its reasoning and words as plain text, then each call with a stand-in for the result to come.
fn split_response(message: &Value) -> Vec<Exchange> {
    let reasoning = blocks(message, "thinking").filter(|block| block["redacted"] != true);
    let texts = reasoning
        .map(|block| &block["thinking"])
        .chain(blocks(message, "text").map(|block| &block["text"]));
    let said = texts
        .filter_map(Value::as_str)
        .filter(|text| !text.trim().is_empty());
    let mut exchanges: Vec<Exchange> = said.map(|text| vec![response(text_block(text))]).collect();
    for call in blocks(message, "toolCall") {
        let stand_in = tool_result(
            call,
            vec![text_block(say!("ask-passages-no-result"))],
            false,
            0.0,
        );
        exchanges.push(vec![calling(call), stand_in]);
    }
    exchanges
}

/// The call may lie outside the thread, or be gone.
fn add_result(exchanges: &mut Vec<Exchange>, result: Value, response: &Value) {
    let id = &result["toolCallId"];
    let mut latest_calls = exchanges
        .iter_mut()
        .rev()
        .map_while(|exchange| exchange.get_mut(1));
    if let Some(stand_in) = latest_calls.find(|stand_in| stand_in["toolCallId"] == *id) {
        *stand_in = result;
        return;
    }
    let bare = json!({ "id": id, "name": result["toolName"], "arguments": {} });
    let call = blocks(response, "toolCall")
        .find(|call| call["id"] == *id)
        .unwrap_or(&bare);
    exchanges.push(vec![calling(call), result]);
}

fn calling(call: &Value) -> Value {
    response(
        json!({ "type": "toolCall", "id": call["id"], "name": call["name"], "arguments": call["arguments"] }),
    )
}

/// pi takes it for another model's, so it needs no signature.
fn response(block: Value) -> Value {
    let cost = json!({ "input": 0, "output": 0, "cacheRead": 0, "cacheWrite": 0, "total": 0 });
    json!({
        "role": "assistant",
        "content": [block],
        "api": "archive",
        "provider": "archive",
        "model": "archive",
        "usage": { "input": 0, "output": 0, "cacheRead": 0, "cacheWrite": 0, "totalTokens": 0, "cost": cost },
        "stopReason": "stop",
        "timestamp": 0,
    })
}

/// Joins exchanges in an order of roles that strict providers accept, ready for a user's question.
pub fn conversation(exchanges: Vec<Exchange>) -> Vec<Value> {
    let opening = json!({ "role": "user", "content": [text_block(say!("ask-passages-begin"))], "timestamp": 0 });
    let mut messages = vec![prompt(&exchanges), opening];
    for message in exchanges.into_iter().flatten() {
        push(&mut messages, message);
    }
    yield_to_user(&mut messages);
    messages
}

/// Some providers refuse a call to a tool that is not declared.
fn prompt(exchanges: &[Exchange]) -> Value {
    let names: BTreeSet<&str> = exchanges
        .iter()
        .flatten()
        .filter_map(|message| message["toolName"].as_str())
        .collect();
    let declare = |name| {
        let parameters = json!({ "type": "object", "properties": {} });
        json!({ "name": name, "description": say!("ask-passages-tool"), "parameters": parameters })
    };
    let tools: Vec<Value> = names.into_iter().map(declare).collect();
    json!({ "role": "system", "content": say!("ask-passages-role"), "toolsAdded": tools, "timestamp": 0 })
}

fn push(messages: &mut Vec<Value>, mut message: Value) {
    let role = message["role"].clone();
    if let Some(last) = messages.last_mut().filter(|last| last["role"] == role)
        && (role == "assistant" || role == "user")
        && let (Some(content), Some(more)) = (
            last["content"].as_array_mut(),
            message["content"].as_array_mut(),
        )
    {
        content.append(more);
        return;
    }
    if role != "assistant" && role != "toolResult" {
        yield_to_user(messages);
    }
    messages.push(message);
}

fn yield_to_user(messages: &mut Vec<Value>) {
    if messages
        .last()
        .is_some_and(|last| last["role"] != "assistant")
    {
        messages.push(pause());
    }
}

/// Mistral's API and strict chat templates let the user speak only after the assistant.
pub fn pause() -> Value {
    response(text_block(say!("ask-pause")))
}
