//! A model that does anything at all, behind a provider that rejects invalid requests.

use std::hash::{DefaultHasher, Hash, Hasher};

use fastrand::Rng;
use pleat_wasmtime::context::blocks;
use serde_json::{Value, json};

/// Checks a request, and returns the signature of a response to it. As in pi, only the newest
/// system prompt counts, and a call with no result gets a stand-in.
pub fn validate(messages: &[Value]) -> Result<String, String> {
    let mut prefix = DefaultHasher::new();
    messages
        .iter()
        .rfind(|message| message["role"] == "system")
        .map(|prompt| &prompt["content"])
        .hash(&mut prefix);
    for message in messages
        .iter()
        .filter(|message| message["role"] != "system")
    {
        let signature = prefix.finish().to_string();
        for block in blocks(message) {
            if block["type"] == "thinking" && block["thinkingSignature"] != signature {
                return Err(format!("thinking over a changed prefix: {block}"));
            } else if block["text"] == "" {
                return Err(format!("an empty text block in {message}"));
            }
            block.hash(&mut prefix);
        }
    }
    check_pairs(messages).map(|()| prefix.finish().to_string())
}

pub fn check_pairs(messages: &[Value]) -> Result<(), String> {
    let mut open: Vec<Value> = Vec::new();
    for message in messages {
        match message["role"].as_str() {
            Some("toolResult") => drop(
                open.remove(
                    open.iter()
                        .position(|id| *id == message["toolCallId"])
                        .ok_or(format!("no call for {message}"))?,
                ),
            ),
            Some("system") => {}
            _ => {
                open = blocks(message)
                    .into_iter()
                    .filter(|block| block["type"] == "toolCall")
                    .map(|call| call["id"].clone())
                    .collect()
            }
        }
    }
    Ok(())
}

pub struct Erratic {
    pub random: Rng,
    /// Makes every id and every result unique.
    pub count: u32,
    pub handles: Vec<String>,
    pub rollover: bool,
}

impl Erratic {
    pub fn respond(&mut self, messages: &[Value]) -> Vec<Value> {
        let signature =
            validate(messages).unwrap_or_else(|fault| panic!("an invalid request: {fault}"));
        let mut content = Vec::new();
        if self.random.bool() {
            content.push(
                json!({ "type": "thinking", "thinking": "hmm", "thinkingSignature": signature }),
            );
        }
        let calls = [0, 0, 0, 1, 1, 1, 2, 3][self.random.usize(..8)];
        let stamps: Vec<u64> = messages
            .iter()
            .filter_map(|message| message["pleat"]["n"].as_u64())
            .collect();
        content.extend((0..calls).map(|_| self.call(&stamps)));
        if calls == 0 || self.random.bool() {
            content.insert(
                content.len() - calls,
                json!({ "type": "text", "text": "words" }),
            );
        }
        content
    }

    fn call(&mut self, stamps: &[u64]) -> Value {
        self.count += 1;
        let (random, id) = (&mut self.random, self.count);
        let mut stamp = || {
            format!(
                "t{}",
                random
                    .choice(stamps)
                    .map_or(1, |&stamp| stamp.saturating_sub(random.u64(..8) / 7))
            )
        };
        let (since, until, handle) = (
            stamp(),
            stamp(),
            random.choice(&self.handles).cloned().unwrap_or_default(),
        );
        let (name, arguments) = match random.usize(..24) {
            0..3 => (
                "fold",
                json!({ "since": since, "note": "A note.\nOpen: more" }),
            ),
            3..6 => (
                "fold",
                json!({ "since": since, "until": until, "note": "A note." }),
            ),
            6 => ("fork", json!({ "task": "go" })),
            7 => ("ask", json!({ "handle": handle, "question": "what?" })),
            8 => ("recall", json!({ "query": "nothing-like-this" })),
            9 if self.rollover => ("context_management_start_new_context", json!({})),
            10 if self.rollover => (
                "context_management_update_notes",
                json!({ "action": "append", "note": "n", "content": "x" }),
            ),
            11 => (
                "write",
                json!({ "path": "a.txt", "content": "a line of the file\n".repeat(random.usize(1..40)) }),
            ),
            _ => (
                "run",
                json!({ "say": format!("out{id}x{}\n", " filler".repeat(8)), "times": random.usize(1..40) }),
            ),
        };
        json!({ "type": "toolCall", "id": format!("c{id}"), "name": name, "arguments": arguments })
    }
}
