//! A request to the model outside the agent's own loop.

use std::cell::RefCell;

use serde_json::{Value, json};

use super::Services;
use crate::archive::{Branch, drop_thinking, text_block};
use crate::jobs::failure;
use crate::ports::{Outcome, PortError};
use crate::session::Stamp;
use crate::{text, wording};

/// A passing error is retried this often, after a wait that doubles each time.
const RETRIES: u32 = 5;
const FIRST_WAIT_MS: u32 = 1000;

/// pi's own words for a blocked image. Any others would change the prefix.
const BLOCKED_IMAGE: &str = "Image reading is disabled.";

/// The host's code for a request that it will not send, since it would miss another extension's hooks.
const HOOKS_UNREACHABLE: &str = "hooks-unreachable";

/// The context of a past request, which the provider may still have cached.
#[derive(Default)]
pub struct Prefix {
    pub messages: Vec<Value>,
    pub tokens: u32,
    pub anchor: Option<Stamp>,
}

impl Prefix {
    pub fn of(branch: &mut Branch) -> Self {
        let tokens = branch.context_tokens();
        let last_stamped = branch
            .view()
            .rev()
            .map(|at| &branch.slots[at])
            .find(|slot| slot.role.is_stamped());
        Self {
            anchor: last_stamped.map(|slot| slot.turn),
            messages: branch.messages(),
            tokens,
        }
    }
}

/// The sum of the usage of every response, failed ones too.
pub struct Usage(RefCell<Value>);

impl Usage {
    pub fn new() -> Self {
        let cost = json!({ "input": 0, "output": 0, "cacheRead": 0, "cacheWrite": 0, "total": 0 });
        Self(json!({ "input": 0, "output": 0, "cacheRead": 0, "cacheWrite": 0, "totalTokens": 0, "cost": cost }).into())
    }

    pub fn json(&self) -> Option<String> {
        Some(self.0.borrow().to_string())
    }

    pub fn add_json(&self, usage: Option<&str>) {
        add(
            &mut self.0.borrow_mut(),
            &usage
                .and_then(|usage| serde_json::from_str(usage).ok())
                .unwrap_or_default(),
        );
    }

    /// `48k tokens, $0.12`
    pub fn summary(&self) -> String {
        let usage = self.0.borrow();
        let tokens = wording::round(usage["totalTokens"].as_f64().unwrap_or(0.0) as u64);
        match usage["cost"]["total"].as_f64().filter(|&cost| cost > 0.0) {
            Some(cost) => say!("usage-with-cost", tokens, cost = format!("{cost:.2}")),
            None => say!("usage", tokens),
        }
    }
}

fn add(total: &mut Value, more: &Value) {
    match more {
        Value::Object(fields) => fields
            .iter()
            .for_each(|(key, value)| add(&mut total[key], value)),
        Value::Number(number) => {
            *total = (total.as_f64().unwrap_or(0.0) + number.as_f64().unwrap_or(0.0)).into()
        }
        _ => {}
    }
}

pub fn blocks<'a>(message: &'a Value, kind: &'a str) -> impl Iterator<Item = &'a Value> {
    message["content"]
        .as_array()
        .into_iter()
        .flatten()
        .filter(move |block| block["type"] == kind)
}

pub fn text_of(message: &Value) -> String {
    blocks(message, "text")
        .filter_map(|block| block["text"].as_str())
        .collect::<Vec<_>>()
        .join("\n")
        .trim()
        .to_owned()
}

pub fn tool_result(call: &Value, content: Vec<Value>, is_error: bool, now: f64) -> Value {
    json!({
        "role": "toolResult",
        "toolCallId": call["id"],
        "toolName": call["name"],
        "content": content,
        "isError": is_error,
        "timestamp": now,
    })
}

impl Services {
    /// Returns the response, or the cause of the last failure.
    pub(super) async fn complete(
        &self,
        prefix: &Prefix,
        rest: Vec<Value>,
        usage: &Usage,
    ) -> Result<Value, String> {
        let mut messages: Vec<Value> = prefix.messages.iter().cloned().chain(rest).collect();
        if self.settings.block_images {
            contents(&mut messages).for_each(block_images);
        }
        let (mut retries, mut thinking_dropped) = (0, false);
        loop {
            let started = self.jobs.host.complete(
                &json!(messages).to_string(),
                prefix.anchor.map(|stamp| stamp.0),
            );
            let response = match self.jobs.wait(started).await {
                Outcome::Model { message, retryable } => (message, retryable),
                other => return Err(why_unsent(&failure(other))),
            };
            let message: Value = rmp_serde::from_slice(&response.0).unwrap_or_default();
            add(&mut usage.0.borrow_mut(), &message["usage"]);
            if message["role"] == "assistant"
                && !matches!(message["stopReason"].as_str(), Some("error" | "aborted"))
            {
                return Ok(message);
            }
            let cause = text::one_line(message["errorMessage"].as_str().unwrap_or_default(), 400);
            // Another extension may rewrite the session's requests, so that its prefix was not this one.
            if cause.contains("signature")
                && cause.contains("thinking")
                && !std::mem::replace(&mut thinking_dropped, true)
            {
                contents(&mut messages).for_each(drop_thinking);
            } else if response.1 && retries < RETRIES {
                self.jobs.sleep(FIRST_WAIT_MS << retries).await;
                retries += 1;
            } else {
                return Err(cause);
            }
        }
    }
}

fn why_unsent(error: &PortError) -> String {
    match error {
        PortError::Failed(code) if code == HOOKS_UNREACHABLE => say!("hooks-unreachable"),
        _ => crate::error::cause(error),
    }
}

fn contents(messages: &mut [Value]) -> impl Iterator<Item = &mut Vec<Value>> {
    messages
        .iter_mut()
        .filter_map(|message| message.get_mut("content")?.as_array_mut())
}

fn block_images(content: &mut Vec<Value>) {
    content
        .iter_mut()
        .filter(|block| block["type"] == "image")
        .for_each(|block| *block = text_block(BLOCKED_IMAGE));
    content.dedup_by(|later, earlier| {
        later["text"] == BLOCKED_IMAGE && earlier["text"] == BLOCKED_IMAGE
    });
}
