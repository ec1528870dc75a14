//! A whole message as a request takes it. Nothing of it is lost on the way through.

use serde::Serialize;
use serde_json::{Value, json};

use super::content::WordsGo;
use super::thinking::{is_bound_thinking, speaks_anthropic};
use super::{Call, Content, Record, Stamp, Usage};
use crate::ports::{PortError, Reply};

/// The fields of messages and blocks that hold what a model reads.
const READ_FIELDS: [&str; 6] = [
    "content",
    "text",
    "arguments",
    "summary",
    "command",
    "output",
];

#[derive(Clone, Debug, Serialize)]
pub struct Message(pub(super) Value);

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Speaker {
    User,
    Agent,
    Tool,
    /// A system prompt, a summary, a `!` command or an extension.
    Other,
}

impl Message {
    pub fn user(text: String, now: f64) -> Self {
        let content = Content::of_texts([text]).into_json();
        Self(json!({ "role": "user", "content": content, "timestamp": now }))
    }

    /// pi takes it for another model's, so it needs no signature.
    pub fn foreign_response(content: Content) -> Self {
        Self(json!({
            "role": "assistant",
            "content": content.into_json(),
            "api": "archive",
            "provider": "archive",
            "model": "archive",
            "usage": Usage::default(),
            "stopReason": "stop",
            "timestamp": 0,
        }))
    }

    /// A system prompt that declares these tools, all with one description and no parameters.
    pub fn system<'a>(text: &str, tools: impl Iterator<Item = &'a str>, description: &str) -> Self {
        let parameters = json!({ "type": "object", "properties": {} });
        let declare =
            |name| json!({ "name": name, "description": description, "parameters": parameters });
        let tools: Value = tools.map(declare).collect();
        Self(json!({ "role": "system", "content": text, "toolsAdded": tools, "timestamp": 0 }))
    }

    /// The result of one of our own tools, or one that stands in for a result.
    pub fn result(call: &Call, reply: Reply, now: f64) -> Self {
        let mut message = json!({
            "role": "toolResult",
            "toolCallId": call.id,
            "toolName": call.name,
            "content": Content::of_parts(reply.content).into_json(),
            "isError": reply.is_error,
            "timestamp": now,
        });
        if let Some(details) = reply.details {
            message["details"] =
                serde_json::from_str(&details).expect("we wrote the details as JSON");
        }
        Self(message)
    }

    /// The result of one of the host's tools, from its packed `{content, isError}`.
    pub fn unpack_result(call: &Call, packed: &[u8], now: f64) -> Result<Self, PortError> {
        let outcome = Self::unpack(packed)?;
        let mut message = Self::result(
            call,
            Reply {
                is_error: outcome.0["isError"] == true,
                ..Reply::default()
            },
            now,
        );
        message.set_content(outcome.into_content());
        Ok(message)
    }

    pub fn unpack(packed: &[u8]) -> Result<Self, PortError> {
        rmp_serde::from_slice(packed)
            .map(Self)
            .map_err(|cause| PortError::Failed(cause.to_string()))
    }

    pub fn to_json_text(&self) -> String {
        self.0.to_string()
    }

    fn string(&self, field: &str) -> &str {
        self.0[field].as_str().unwrap_or_default()
    }

    pub fn speaker(&self) -> Speaker {
        match self.string("role") {
            "user" => Speaker::User,
            "assistant" => Speaker::Agent,
            "toolResult" => Speaker::Tool,
            _ => Speaker::Other,
        }
    }

    pub fn content(&self) -> Content {
        Content::from_json(self.0["content"].clone())
    }

    pub fn into_content(mut self) -> Content {
        Content::from_json(
            self.0
                .get_mut("content")
                .map(Value::take)
                .unwrap_or_default(),
        )
    }

    pub fn set_content(&mut self, content: Content) {
        self.0["content"] = content.into_json();
    }

    /// A summary and a `!` command have no content, and stay as they are.
    pub fn change_content(&mut self, change: impl FnOnce(&mut Content)) {
        let Some(stored) = self.0.get_mut("content") else {
            return;
        };
        let mut content = Content::from_json(stored.take());
        change(&mut content);
        *stored = content.into_json();
    }

    /// The same, but a plain string stays one, so that the request keeps its bytes.
    pub fn change_blocks(&mut self, change: impl FnOnce(&mut Content)) {
        if self.0["content"].is_array() {
            self.change_content(change);
        }
    }

    /// The call that a result answers, without its arguments.
    pub fn answered_call(&self) -> Call {
        Call {
            id: self.string("toolCallId").to_owned(),
            name: self.string("toolName").to_owned(),
            arguments: json!({}),
        }
    }

    pub fn binds_thinking(&self) -> bool {
        is_bound_thinking(self.string("api"), self.string("model"))
    }

    pub fn words_go(&self) -> WordsGo {
        if speaks_anthropic(self.string("api")) {
            WordsGo::AfterThinking
        } else {
            WordsGo::First
        }
    }

    /// The provider's words, if this is not a sound response.
    pub fn failure(&self) -> Option<&str> {
        let failed = self.speaker() != Speaker::Agent
            || matches!(self.string("stopReason"), "error" | "aborted");
        failed.then(|| self.string("errorMessage"))
    }

    /// The response hit the output limit.
    pub fn is_cut_off(&self) -> bool {
        self.string("stopReason") == "length"
    }

    pub fn usage(&self) -> Usage {
        Usage::from_json(self.0["usage"].clone())
    }

    pub fn stamp(&mut self, stamp: Stamp) {
        self.0["pleat"] = Record::plain_stamp(stamp).stored();
        self.change_content(|content| content.append(Content::of_texts([stamp.tag()])));
    }

    /// A system prompt's text, and then each tool that it declares.
    pub fn system_text(&self) -> String {
        let mut texts: Vec<String> = self.content().texts().map(str::to_owned).collect();
        let sections = self.0["sections"].as_object().into_iter().flatten();
        texts.extend(sections.filter_map(|(_, text)| text.as_str().map(str::to_owned)));
        let tools = self.0["toolsAdded"].as_array().into_iter().flatten();
        texts.extend(tools.map(Value::to_string));
        texts.retain(|text| !text.is_empty());
        texts.join("\n\n")
    }

    /// Every string that a model reads, arguments included.
    pub fn readable_texts(&mut self) -> Vec<&mut String> {
        let mut found = Vec::new();
        collect_texts(&mut self.0, Depth::Message, &mut found);
        found
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Depth {
    Message,
    Arguments,
}

fn collect_texts<'a>(value: &'a mut Value, depth: Depth, found: &mut Vec<&'a mut String>) {
    match value {
        Value::String(text) => found.push(text),
        Value::Array(items) => {
            for item in items {
                collect_texts(item, depth, found);
            }
        }
        Value::Object(fields) => {
            for (key, field) in fields {
                if key == "arguments" || depth == Depth::Arguments {
                    collect_texts(field, Depth::Arguments, found);
                } else if READ_FIELDS.contains(&key.as_str()) {
                    collect_texts(field, depth, found);
                }
            }
        }
        _ => {}
    }
}

/// As [`Model::complete`](crate::ports::Model::complete) takes them.
pub fn request_json(messages: &[Message]) -> String {
    serde_json::to_string(messages).expect("JSON values always serialise")
}
