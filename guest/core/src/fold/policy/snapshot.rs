//! All that the policy knows: the conversation as it stands, and the files that it names.

use std::collections::BTreeMap;

use super::timing::Gauge;
use crate::archive::order::Part;
use crate::session::{Action, Call, Handle, Memo, Quote, Rewrite, Stamp, Touch};
use crate::settings::Keep;

pub struct Snapshot {
    pub gauge: Gauge,
    /// Oldest first: everything in view, and recent history whether in view or not.
    pub items: Vec<Item>,
    /// The items from here on are recent, and stay as they are.
    pub recent: usize,
    /// By name.
    pub files: BTreeMap<String, File>,
    /// The files that have changed since the last fold, by whatever means.
    pub changed_on_disk: Vec<String>,
    /// As of the last fold.
    pub memo: Memo,
    pub last_stamp: Stamp,
    pub keep: Keep,
    /// Tools and message types that the user has exempted.
    pub exempt: Vec<String>,
    /// The handle that this fold would get.
    pub handle: Handle,
}

pub struct File {
    pub content: Content,
    /// A scan has seen it change, and text from before this stamp predates that.
    pub changed_after: Option<Stamp>,
}

pub enum Content {
    Text(String),
    Missing,
    Unreadable,
}

/// What the policy may know of any stored message.
pub struct Message {
    pub id: String,
    pub stamp: Stamp,
    pub standing: Standing,
    /// As shown now.
    pub tokens: u32,
    pub images: usize,
    /// What a fold has left of it, if it is no longer whole.
    pub rewrite: Option<Rewrite>,
    pub note: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Standing {
    Whole,
    /// The user has unfolded it, so it stays.
    Restored,
    Shortened,
    AutoFolded,
    /// By the model's fold, a compaction or another extension. Nothing of it may return.
    Removed,
}

/// A response with its results, or any other message alone.
pub struct Item {
    pub message: Message,
    pub kind: Kind,
    /// How many responses have come since.
    pub age: u32,
    /// Its text as it was written.
    pub text: String,
    /// The stamps of the archived work up to the next prompt, as of the last fold.
    pub archived: Option<(Stamp, Stamp)>,
}

pub enum Kind {
    Prompt,
    Extension {
        custom_type: String,
    },
    /// A summary or a `!` command, which pi takes no edit of.
    Fixed,
    Answer,
    Step(Step),
}

pub struct Step {
    pub exchanges: Vec<Exchange>,
    /// Of the reasoning that has to stay if any call does.
    pub reasoning_tokens: u32,
    pub opens_with_thinking: bool,
}

/// A call and its result.
pub struct Exchange {
    pub call: Call,
    /// Its arguments as text, and its size in a request.
    pub call_text: String,
    pub call_tokens: u32,
    pub result: Message,
    /// Empty unless the result is whole.
    pub output: String,
    pub is_error: bool,
    /// Its own and its nested calls', with paths as names.
    pub touches: Vec<Touch>,
    /// How many of those, at the start, are its own.
    pub own_touches: usize,
    /// The files that the result was seen to hold or write as it arrived. None if none could be read.
    pub shows: Option<Vec<String>>,
    /// Files that it names and that the agent went on to edit by text from its result.
    pub edited_from: Vec<String>,
    /// A fold's note or a fork's reply.
    pub is_note: bool,
    /// It has to stay if any other call of its response does.
    pub sealed: bool,
}

/// An exchange, by its item and its place in that.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ExchangeId {
    pub item: usize,
    pub call: usize,
}

impl Message {
    pub fn in_view(&self) -> bool {
        matches!(
            self.standing,
            Standing::Whole | Standing::Restored | Standing::Shortened
        )
    }

    pub fn may_fold(&self) -> bool {
        matches!(self.standing, Standing::Whole | Standing::Shortened)
    }

    pub fn quotes(&self) -> &[Quote] {
        self.rewrite.as_ref().map_or(&[], |rewrite| &rewrite.quotes)
    }
}

impl Item {
    pub fn exchanges(&self) -> &[Exchange] {
        if let Kind::Step(step) = &self.kind {
            &step.exchanges
        } else {
            &[]
        }
    }

    pub fn is_prompt(&self) -> bool {
        matches!(self.kind, Kind::Prompt)
    }

    pub fn is_response(&self) -> bool {
        matches!(self.kind, Kind::Answer | Kind::Step(_))
    }

    pub fn part(&self) -> Part {
        match self.kind {
            Kind::Answer => Part::Answer,
            Kind::Step(_) => Part::ToolStep,
            _ => Part::Said,
        }
    }

    /// The agent's words that this response shows now: its own, and earlier ones that it has taken in.
    pub fn words(&self) -> Vec<Quote> {
        match self.message.standing {
            Standing::Shortened => self.message.quotes().to_vec(),
            _ if self.text.trim().is_empty() => Vec::new(),
            _ => vec![Quote::new(&self.message.id, self.message.stamp, &self.text)],
        }
    }
}

impl Exchange {
    pub fn changes_files(&self) -> bool {
        self.touches.iter().any(|touch| touch.action.changes_file())
    }

    /// The files whose text the result holds: by what was seen as it arrived, or else by the call.
    pub fn files_read(&self) -> Vec<&str> {
        let read = self.touches.iter().filter(|touch| match &self.shows {
            Some(shown) => !touch.action.changes_file() && shown.contains(&touch.path),
            None => {
                matches!(touch.action, Action::Read { .. })
                    || self.edited_from.contains(&touch.path)
            }
        });
        let mut names: Vec<&str> = read
            .filter(|_| !self.is_error)
            .map(|touch| touch.path.as_str())
            .collect();
        names.sort_unstable();
        names.dedup();
        names
    }
}

impl Snapshot {
    pub fn usable(&self) -> u32 {
        self.gauge.usable
    }

    pub fn exchange(&self, id: ExchangeId) -> &Exchange {
        &self.items[id.item].exchanges()[id.call]
    }

    /// All of them, oldest first.
    pub fn exchanges(&self) -> impl DoubleEndedIterator<Item = (ExchangeId, &Exchange)> {
        self.items.iter().enumerate().flat_map(|(item, own)| {
            own.exchanges()
                .iter()
                .enumerate()
                .map(move |(call, exchange)| (ExchangeId { item, call }, exchange))
        })
    }

    /// Those that this fold may change.
    pub fn foldable(&self) -> impl DoubleEndedIterator<Item = (ExchangeId, &Exchange)> {
        self.exchanges()
            .filter(|(id, exchange)| self.may_fold(id.item) && exchange.result.may_fold())
    }

    pub fn may_fold(&self, item: usize) -> bool {
        item < self.recent && self.items[item].message.may_fold()
    }

    pub fn is_exempt(&self, name: &str) -> bool {
        self.exempt
            .iter()
            .any(|exempt| exempt.eq_ignore_ascii_case(name))
    }

    /// Where the request that lies this many back begins. 1 is the current one.
    pub fn start_of_run(&self, back: usize) -> usize {
        let prompts = (0..self.items.len())
            .rev()
            .filter(|&at| self.items[at].is_prompt());
        prompts
            .take(back)
            .enumerate()
            .last()
            .filter(|(count, _)| count + 1 == back)
            .map_or(0, |(_, at)| at)
    }
}
