//! The blocks of a message as pi stores them. Fields that we do not know, such as signatures, are kept.

use serde_json::{Value, json};

use super::{Block, Call, Rewrite};
use crate::ports::Part;
use crate::text;

/// pi's own words for a blocked image. Any others would change the prefix.
const BLOCKED_IMAGE: &str = "Image reading is disabled.";

#[derive(Clone, Debug, Default)]
pub struct Content(Vec<Value>);

/// Where words go in a response that keeps its reasoning.
#[derive(Clone, Copy, PartialEq)]
pub enum WordsGo {
    /// Anthropic wants thinking first.
    AfterThinking,
    /// OpenAI wants nothing between reasoning and the item that followed it.
    First,
}

fn text_block(text: impl Into<String>) -> Value {
    json!({ "type": "text", "text": text.into() })
}

fn is(block: &Value, kind: &str) -> bool {
    block["type"] == kind
}

impl Content {
    pub(super) fn from_json(content: Value) -> Self {
        match content {
            Value::Array(blocks) => Self(blocks),
            Value::String(text) => Self::of_texts([text]),
            _ => Self::default(),
        }
    }

    pub(super) fn into_json(self) -> Value {
        self.0.into()
    }

    pub fn to_json_text(&self) -> String {
        serde_json::to_string(&self.0).expect("JSON values always serialise")
    }

    pub fn of_texts(texts: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self(texts.into_iter().map(text_block).collect())
    }

    pub fn of_parts(parts: Vec<Part>) -> Self {
        let block = |part| match part {
            Part::Text(text) => text_block(text),
            Part::Image { media_type, data } => {
                json!({ "type": "image", "mimeType": media_type, "data": data })
            }
        };
        Self(parts.into_iter().map(block).collect())
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn append(&mut self, mut more: Self) {
        self.0.append(&mut more.0);
    }

    pub fn push_call(&mut self, call: &Call) {
        self.0.push(json!({ "type": "toolCall", "id": call.id, "name": call.name, "arguments": call.arguments }));
    }

    pub fn texts(&self) -> impl Iterator<Item = &str> {
        self.0.iter().filter_map(|block| block["text"].as_str())
    }

    /// The reasoning that can be read.
    pub fn thoughts(&self) -> impl Iterator<Item = &str> {
        self.0
            .iter()
            .filter(|block| block["redacted"] != true)
            .filter_map(|block| block["thinking"].as_str())
    }

    pub fn calls(&self) -> Vec<Call> {
        let string = |value: &Value| value.as_str().unwrap_or_default().to_owned();
        let call = |block: &Value| Call {
            id: string(&block["id"]),
            name: string(&block["name"]),
            arguments: block["arguments"].clone(),
        };
        self.0
            .iter()
            .filter(|block| is(block, "toolCall"))
            .map(call)
            .collect()
    }

    /// What an `edits` record knows one of our replacements by.
    pub fn text_bytes(&self) -> usize {
        self.texts().map(str::len).sum()
    }

    pub fn tokens(&self) -> u32 {
        let size = |block: &Value| match block["text"].as_str().or(block["thinking"].as_str()) {
            Some(text) => text::tokens(text.len()),
            None if is(block, "image") => Block::IMAGE_TOKENS,
            None => text::tokens(block["arguments"].to_string().len()),
        };
        self.0.iter().map(size).sum()
    }

    /// Adds a prompt's suffix, unless an edit has brought it along.
    pub fn add_suffix(&mut self, suffix: &[String]) {
        let stamp = suffix.last().map(String::as_str);
        if !self.texts().any(|text| Some(text) == stamp) {
            self.append(Self::of_texts(suffix));
        }
    }

    /// Adds texts at the end, but before a last block that says `last`.
    pub fn add_texts(&mut self, texts: impl Iterator<Item = String>, last: Option<&str>) {
        let ends_so =
            last.is_some() && self.0.last().and_then(|block| block["text"].as_str()) == last;
        let place = self.0.len() - usize::from(ends_so);
        self.0.splice(place..place, texts.map(text_block));
    }

    /// `change` gives none for a text that stays as it is.
    pub fn change_texts(&mut self, change: impl Fn(&str) -> Option<String>) {
        for block in &mut self.0 {
            if let Some(changed) = block["text"].as_str().and_then(&change) {
                block["text"] = changed.into();
            }
        }
    }

    pub fn replace_images(&mut self, text: &str) {
        for block in self.0.iter_mut().filter(|block| is(block, "image")) {
            *block = text_block(text);
        }
    }

    pub fn drop_images(&mut self) {
        self.0.retain(|block| !is(block, "image"));
    }

    /// As pi does under `images.blockImages`.
    pub fn block_images(&mut self) {
        self.replace_images(BLOCKED_IMAGE);
        self.0.dedup_by(|later, earlier| {
            later["text"] == BLOCKED_IMAGE && earlier["text"] == BLOCKED_IMAGE
        });
    }

    pub fn drop_thinking(&mut self) {
        self.0.retain(|block| !is(block, "thinking"));
        // Claude behind an OpenAI-style route keeps its signed reasoning on the call.
        for block in self.0.iter_mut().filter_map(Value::as_object_mut) {
            block.shift_remove("thoughtSignature");
        }
    }

    /// Leaves the agent's words and the calls that stay, with the reasoning that those calls need.
    /// `id` is that of the response's own entry.
    pub fn shorten_response(&mut self, rewrite: &Rewrite, id: &str, words_go: WordsGo) {
        let reasons = !rewrite.calls.is_empty() && self.0.iter().any(|block| is(block, "thinking"));
        self.0.retain(|block| match block["type"].as_str() {
            Some("toolCall") => rewrite.calls.iter().any(|call| block["id"] == **call),
            Some("thinking") => reasons,
            // OpenAI pairs a reasoning item with the signed text after it.
            _ => reasons && block.get("textSignature").is_some(),
        });
        let has_own_words = self.texts().next().is_some();
        let words = rewrite
            .quotes
            .iter()
            .filter(|quote| !has_own_words || quote.from != id);
        let words = words
            .map(|quote| quote.text.as_str())
            .collect::<Vec<_>>()
            .join("\n\n");
        if !words.is_empty() {
            let place = match words_go {
                WordsGo::AfterThinking => self
                    .0
                    .iter()
                    .take_while(|block| is(block, "thinking"))
                    .count(),
                WordsGo::First => 0,
            };
            self.0.insert(place, text_block(words));
        }
    }
}
