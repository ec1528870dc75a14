//! What the conversation has done with each detail and each file. Ages count responses.

use hashbrown::{HashMap, HashSet};

use super::with_parts;
use crate::fold::policy::details::details;
use crate::fold::policy::instructions;
use crate::fold::policy::passages::Passage;
use crate::fold::policy::snapshot::{Exchange, Item, Snapshot};
use crate::session::Action;

/// The age at which a use counts half as much as one just now.
const HALF_AGE: f32 = 8.0;
/// An edit this soon after a read of its file did not rely on older text.
const FRESH_AGE: u32 = 4;

const DECLARING: [&str; 12] = [
    "export",
    "pub",
    "public",
    "func",
    "function",
    "fn",
    "def",
    "class",
    "type",
    "interface",
    "struct",
    "import",
];

/// The responses in which something happened.
#[derive(Clone, Copy, Default)]
pub struct Uses {
    pub count: u32,
    /// The same, with old ones counting for less.
    pub heat: f32,
    /// Of the latest.
    pub age: Option<u32>,
}

impl Uses {
    /// Oldest first.
    fn add(&mut self, age: u32) {
        if self.age != Some(age) {
            self.count += 1;
            self.heat += HALF_AGE / (HALF_AGE + age as f32);
            self.age = Some(age);
        }
    }
}

#[derive(Default)]
pub struct DetailUse {
    /// By the agent, anywhere.
    pub written: Uses,
    /// In a call that changes no file.
    pub called: Uses,
    /// In its words to the user.
    pub said: Uses,
    /// In a result that is still in view.
    pub shown: Uses,
    /// As a part of a longer detail, in the agent's or the user's text.
    pub echoed: Uses,
    /// In its reasoning.
    pub thought: Uses,
    /// How often it stands in the passages.
    pub occurrences: u32,
    /// A line of a file declares it.
    pub is_declared: bool,
    pub in_document: bool,
    pub in_prompt: bool,
    pub in_file: bool,
    pub in_output: bool,
    /// Of the most used file that holds it.
    pub file_heat: f32,
    /// Bytes of the smallest result that holds it.
    pub least_source: Option<usize>,
}

#[derive(Default)]
pub struct FileUse {
    pub touched: Uses,
    pub edited: Uses,
    pub read: Uses,
    /// Its name, in the agent's or the user's words.
    pub mentioned: Uses,
    /// Its name, in the result of a call on something else.
    pub reported: Uses,
    /// Of its passages.
    pub bytes: usize,
}

#[derive(Default)]
pub struct Usage<'a> {
    pub details: HashMap<&'a str, DetailUse>,
    /// By their last part, which is how people and tools mention them.
    files: HashMap<&'a str, FileUse>,
    pub edits: Uses,
    /// Those that came straight after a read of their file.
    pub fresh_edits: Uses,
    /// Of any kind, to any file.
    pub changes: Uses,
    /// Of the latest prompt.
    pub prompt_age: u32,
}

fn file_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

/// The first name on a line that begins as declarations do in common languages.
fn declared_in(line: &str) -> Option<&str> {
    let first = line.split_whitespace().next()?;
    DECLARING.contains(&first).then(|| details(line).next())?
}

impl<'a> Usage<'a> {
    pub fn of(snapshot: &'a Snapshot, passages: &'a [Passage], wanted: &HashSet<&'a str>) -> Self {
        let mut usage = Self {
            details: wanted
                .iter()
                .map(|&detail| (detail, DetailUse::default()))
                .collect(),
            ..Self::default()
        };
        for item in &snapshot.items {
            usage.add_words(item);
            for exchange in item.exchanges() {
                usage.add_touches(exchange, item.age);
                usage.add_call(exchange, item.age);
                usage.add_result(exchange, item.age);
            }
        }
        for passage in passages {
            usage.add_passage(passage);
        }
        usage
    }

    pub fn file(&self, path: &str) -> Option<&FileUse> {
        self.files.get(file_name(path))
    }

    fn add_words(&mut self, item: &Item) {
        if item.is_prompt() {
            self.prompt_age = item.age;
        }
        for detail in details(&item.thoughts) {
            if let Some(file) = self.files.get_mut(file_name(detail)) {
                file.mentioned.add(item.age);
            }
            if let Some(used) = self.details.get_mut(detail) {
                used.thought.add(item.age);
            }
        }
        for detail in details(&item.text) {
            if let Some(file) = self.files.get_mut(file_name(detail)) {
                file.mentioned.add(item.age);
            }
            self.add_echoes(detail, item.age);
            let Some(used) = self.details.get_mut(detail) else {
                continue;
            };
            if item.is_response() {
                used.written.add(item.age);
                used.said.add(item.age);
            } else {
                used.in_prompt = true;
                used.shown.add(item.age);
            }
        }
    }

    fn add_echoes(&mut self, detail: &str, age: u32) {
        for part in with_parts(detail).filter(|part| part.len() < detail.len()) {
            if let Some(used) = self.details.get_mut(part) {
                used.echoed.add(age);
            }
        }
    }

    fn add_touches(&mut self, exchange: &'a Exchange, age: u32) {
        for touch in &exchange.touches {
            let file = self.files.entry(file_name(&touch.path)).or_default();
            file.touched.add(age);
            if touch.action.written().is_some() {
                self.changes.add(age);
            }
            match touch.action {
                Action::Read { .. } => file.read.add(age),
                Action::Write(_) => file.edited.add(age),
                Action::Replace { .. } => {
                    file.edited.add(age);
                    self.edits.add(age);
                    if file.read.age.is_some_and(|read| read <= age + FRESH_AGE) {
                        self.fresh_edits.add(age);
                    }
                }
                _ => {}
            }
        }
    }

    fn add_call(&mut self, exchange: &Exchange, age: u32) {
        let changes_files = exchange.changes_files();
        for detail in details(&exchange.call_text) {
            self.add_echoes(detail, age);
            if let Some(used) = self.details.get_mut(detail) {
                used.written.add(age);
                if !changes_files {
                    used.called.add(age);
                }
            }
        }
    }

    fn add_result(&mut self, exchange: &Exchange, age: u32) {
        let is_report = exchange.files_read().is_empty() && !exchange.changes_files();
        let quoted = exchange
            .result
            .quotes()
            .iter()
            .map(|quote| quote.text.as_str());
        for text in quoted.chain([exchange.output.as_str()]) {
            for detail in details(text) {
                if is_report && let Some(file) = self.files.get_mut(file_name(detail)) {
                    file.reported.add(age);
                }
                if let Some(used) = self.details.get_mut(detail) {
                    used.shown.add(age);
                    used.least_source = Some(
                        used.least_source
                            .map_or(text.len(), |least| least.min(text.len())),
                    );
                }
            }
        }
    }

    fn add_passage(&mut self, passage: &Passage) {
        let quote = &passage.quote;
        let is_document = quote.file.as_deref().is_some_and(instructions::is_document);
        for declared in quote.text.lines().filter_map(declared_in) {
            if let Some(used) = self.details.get_mut(declared) {
                used.is_declared = true;
            }
        }
        let mut heat = 0.0;
        if let Some(file) = quote
            .file
            .as_deref()
            .and_then(|path| self.files.get_mut(file_name(path)))
        {
            file.bytes += quote.text.len();
            heat = file.touched.heat;
        }
        for detail in details(&quote.text) {
            if let Some(used) = self.details.get_mut(detail) {
                used.file_heat = used.file_heat.max(heat);
                used.occurrences += 1;
                used.in_document |= is_document;
                used.in_file |= quote.file.is_some();
                used.in_output |= quote.file.is_none();
            }
        }
    }
}
