//! What the conversation has done with each detail and each file. Ages count responses.

use hashbrown::{HashMap, HashSet};

use crate::fold::policy::details::details;
use crate::fold::policy::passages::Passage;
use crate::fold::policy::snapshot::{Exchange, Item, Snapshot};

/// The age at which a use counts half as much as one just now.
const HALF_AGE: f32 = 8.0;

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
    /// How often it stands in the passages, and in which kinds.
    pub occurrences: u32,
    pub in_file: bool,
    pub in_output: bool,
}

#[derive(Clone, Copy, Default)]
pub struct FileUse {
    pub touched: Uses,
    pub was_edited: bool,
    /// Its name, in the result of a call on something else.
    pub reported: Uses,
    /// Of its passages.
    pub bytes: usize,
}

#[derive(Default)]
pub struct Usage<'a> {
    pub details: HashMap<&'a str, DetailUse>,
    /// By their last part, which is how tools mention them.
    files: HashMap<&'a str, FileUse>,
    /// The user has spoken since the last response.
    pub is_prompted: bool,
}

fn file_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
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

    fn note(&mut self, text: &str, change: impl Fn(&mut DetailUse)) {
        for detail in details(text) {
            if let Some(used) = self.details.get_mut(detail) {
                change(used);
            }
        }
    }

    fn add_words(&mut self, item: &Item) {
        self.is_prompted |= item.is_prompt() && item.age == 0;
        self.note(&item.text, |used| {
            if item.is_response() {
                used.written.add(item.age);
                used.said.add(item.age);
            } else {
                used.shown.add(item.age);
            }
        });
    }

    fn add_call(&mut self, exchange: &'a Exchange, age: u32) {
        for touch in &exchange.touches {
            let file = self.files.entry(file_name(&touch.path)).or_default();
            file.touched.add(age);
            file.was_edited |= touch.action.written().is_some();
        }
        let changes_files = exchange.changes_files();
        self.note(&exchange.call_text, |used| {
            used.written.add(age);
            if !changes_files {
                used.called.add(age);
            }
        });
    }

    fn add_result(&mut self, exchange: &Exchange, age: u32) {
        let is_report = exchange.files_read().is_empty() && !exchange.changes_files();
        let quoted = exchange
            .result
            .quotes()
            .iter()
            .map(|quote| quote.text.as_str());
        for detail in quoted.chain([exchange.output.as_str()]).flat_map(details) {
            if is_report && let Some(file) = self.files.get_mut(file_name(detail)) {
                file.reported.add(age);
            }
            if let Some(used) = self.details.get_mut(detail) {
                used.shown.add(age);
            }
        }
    }

    fn add_passage(&mut self, passage: &Passage) {
        let quote = &passage.quote;
        if let Some(file) = quote
            .file
            .as_deref()
            .and_then(|path| self.files.get_mut(file_name(path)))
        {
            file.bytes += quote.text.len();
        }
        self.note(&quote.text, |used| {
            used.occurrences += 1;
            used.in_file |= quote.file.is_some();
            used.in_output |= quote.file.is_none();
        });
    }
}
