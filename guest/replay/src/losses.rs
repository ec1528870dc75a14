//! What the agent has seen and said, to tell when a recorded move relies on text that is out of view.

use std::borrow::Cow;

use memchr::memmem::Finder;
use pleat_core::session_file::Block;
use serde::Serialize;
use serde_json::Value;

use crate::message::{block_strings, chars};
use crate::provider::View;

/// Shorter text is too easily found by chance.
const LEAST_DETAIL: usize = 6;
const LEAST_SENTENCE: u32 = 20;
const ANSWERS_WATCHED: usize = 20;

/// How often something was wanted, and how often it was not in view.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
pub struct Loss {
    /// Times that it was not in view.
    pub lost: u32,
    /// Times that it was wanted.
    pub of: u32,
}

impl Loss {
    fn count(&mut self, is_in_view: bool) {
        self.of += 1;
        self.lost += u32::from(!is_in_view);
    }
}

struct Seen<'a> {
    text: Cow<'a, str>,
    was_read: bool,
}

#[derive(Default)]
pub struct Memory<'a> {
    pub answers: Loss,
    pub details: Loss,
    seen: Vec<Seen<'a>>,
    /// The sentences of each answer.
    answered: Vec<&'a [String]>,
}

impl<'a> Memory<'a> {
    pub fn see(&mut self, text: &'a str) {
        self.seen.push(Seen {
            text: text.into(),
            was_read: false,
        });
    }

    pub fn see_all(&mut self, content: &'a [Block]) {
        for text in content.iter().flat_map(block_strings) {
            self.see(text);
        }
    }

    pub fn read(&mut self, text: Cow<'a, str>) {
        self.seen.push(Seen {
            text,
            was_read: true,
        });
    }

    pub fn answer(&mut self, sentences: &'a [String]) {
        if !sentences.is_empty() {
            self.answered.push(sentences);
        }
    }

    /// At a new prompt.
    pub fn check_answers(&mut self, view: &View) {
        for answer in self.answered.iter().rev().take(ANSWERS_WATCHED) {
            self.answers
                .count(answer.iter().any(|sentence| view.contains(sentence)));
        }
    }

    pub fn check_details(&mut self, details: &[String], view: &View) {
        for detail in details {
            self.details.count(view.contains(detail));
        }
    }

    /// Where the agent last saw this text, if it is out of view: a read if there was one, as that
    /// is what it would do again.
    pub fn lost_source(&self, text: &str, view: &View) -> Option<&str> {
        if view.contains(text) {
            return None;
        }
        let finder = Finder::new(text);
        let holds_it = |seen: &&Seen| finder.find(seen.text.as_bytes()).is_some();
        let read = self
            .seen
            .iter()
            .filter(|seen| seen.was_read)
            .rfind(holds_it);
        let source = read.or_else(|| self.seen.iter().rfind(holds_it))?;
        Some(&source.text)
    }
}

/// Paths, identifiers, codes and numbers: any word but a plain one.
pub fn details(text: &str) -> impl Iterator<Item = &str> {
    const JOINERS: [char; 3] = ['.', '/', '-'];
    text.split(|c: char| !(c.is_ascii_alphanumeric() || c == '_' || JOINERS.contains(&c)))
        .map(|word| word.trim_matches(JOINERS))
        .filter(|word| {
            word.len() >= LEAST_DETAIL
                && !word.bytes().skip(1).all(|byte| byte.is_ascii_lowercase())
                && word.bytes().any(|byte| byte.is_ascii_alphanumeric())
        })
}

/// The long ones, if there are any.
pub fn sentences(answer: &str) -> Vec<String> {
    let mut all = Vec::new();
    let mut start = 0;
    for (at, c) in answer.char_indices() {
        if c == '\n' || c.is_whitespace() && answer[..at].ends_with(['.', '!', '?']) {
            all.push(answer[start..at].trim());
            start = at;
        }
    }
    all.push(answer[start..].trim());
    let has_long = all.iter().any(|text| chars(text) >= LEAST_SENTENCE);
    let least = if has_long { LEAST_SENTENCE } else { 1 };
    all.into_iter()
        .filter(|text| chars(text) >= least)
        .map(str::to_owned)
        .collect()
}

/// The passages that a call replaces, under any of the usual names and at any depth.
pub fn edited_passages(arguments: &Value) -> Vec<&str> {
    match arguments {
        Value::Array(items) => items.iter().flat_map(edited_passages).collect(),
        Value::Object(fields) => fields
            .iter()
            .flat_map(|(key, value)| match value.as_str() {
                Some(text) if !text.is_empty() && names_old_text(key) => vec![text],
                _ => edited_passages(value),
            })
            .collect(),
        _ => Vec::new(),
    }
}

fn names_old_text(key: &str) -> bool {
    let key = key.to_ascii_lowercase();
    let rest = key.strip_prefix("old_").or(key.strip_prefix("old"));
    matches!(rest, Some("text" | "str" | "string"))
}
