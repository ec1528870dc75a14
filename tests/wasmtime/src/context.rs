//! The context that pi builds from a branch, written from its docs (session-format.md) and not from
//! the component, so that each checks the other.

use std::collections::HashMap;

use pleat_host::wit::hooks::{MessageKey, Patch};
use pleat_host::{Pleat, Session};
use serde_json::{Value, json};
use wasmtime::Result;

/// Each message with the id of its entry.
pub fn projection(session: &Session) -> Vec<(&str, Value)> {
    let branch = session.branch();
    let compaction = branch
        .iter()
        .rposition(|entry| entry["type"] == "compaction");
    let first_kept = compaction.map_or(0, |at| {
        branch[..at]
            .iter()
            .position(|entry| entry["id"] == branch[at]["firstKeptEntryId"])
            .unwrap_or(at)
    });
    let edits: HashMap<_, _> = branch
        .iter()
        .filter_map(|entry| Some((entry["targetId"].as_str()?, &entry["replacement"])))
        .collect();
    let mut messages = Vec::new();
    if let Some(entry) = compaction.map(|at| branch[at]) {
        let summary = json!({ "role": "compactionSummary", "summary": entry["summary"] });
        messages.extend(
            [entry["systemMessage"].clone(), summary]
                .into_iter()
                .filter(Value::is_object)
                .map(|message| ("", message)),
        );
    }
    for (at, entry) in branch.iter().enumerate().skip(first_kept) {
        let id = entry["id"].as_str().unwrap_or_default();
        let mut message = match entry["type"].as_str() {
            Some("message") if entry["message"]["role"] != "system" || Some(at) > compaction => {
                entry["message"].clone()
            }
            Some("custom_message") => {
                json!({ "role": "custom", "customType": entry["customType"], "content": entry["content"] })
            }
            _ => continue,
        };
        match edits.get(id) {
            Some(Value::Null) => continue,
            Some(replacement) => message["content"] = replacement["content"].clone(),
            None => {}
        }
        messages.push((id, message));
    }
    messages
}

/// What a request would hold now. `patched` is whether to ask the component for its patches.
pub fn request(pleat: &mut Pleat, patched: bool) -> Result<Vec<Value>> {
    let messages: Vec<Value> = projection(&pleat.host().session)
        .into_iter()
        .map(|(_, message)| message)
        .collect();
    if !patched {
        return Ok(messages);
    }
    let text = |value: &Value| {
        value.as_str().map_or_else(
            || value.as_f64().map(|n| n.to_string()),
            |text| Some(text.to_owned()),
        )
    };
    let key = |message: &Value| MessageKey {
        role: text(&message["role"]).unwrap_or_default(),
        tag: ["toolCallId", "customType", "timestamp"]
            .into_iter()
            .find_map(|field| text(&message[field]))
            .unwrap_or_default(),
    };
    let keys: Vec<MessageKey> = messages.iter().map(key).collect();
    let mut places: Vec<(Vec<Value>, Option<Value>)> = messages
        .into_iter()
        .map(Some)
        .chain([None])
        .map(|own| (Vec::new(), own))
        .collect();
    for patch in pleat.hooks(|hooks, store| hooks.call_patch_request(store, &keys))? {
        match patch {
            Patch::Remove(at) => places[at as usize].1 = None,
            Patch::Replace((at, content)) => {
                places[at as usize].1.get_or_insert_default()["content"] =
                    serde_json::from_str(&content)?
            }
            Patch::Insert((at, message)) => {
                places[at as usize].0.push(serde_json::from_str(&message)?)
            }
        }
    }
    Ok(places
        .into_iter()
        .flat_map(|(before, own)| before.into_iter().chain(own))
        .collect())
}

pub fn blocks(message: &Value) -> Vec<Value> {
    match message.get("content").unwrap_or(&message["summary"]) {
        Value::Array(blocks) => blocks.clone(),
        text => vec![json!({ "type": "text", "text": text })],
    }
}
