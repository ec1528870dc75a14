//! pi's compaction: where it cuts, what its summary requests cost, and what it leaves.

use std::collections::BTreeSet;
use std::rc::Rc;

use pleat_core::hooks::SummaryAid;
use pleat_core::ports::Row;
use pleat_core::session_file::Block;

use crate::context::{Context, apply_patches};
use crate::fault::Fault;
use crate::message::{Message, Sender, chars, joined_text, tokens};
use crate::provider::Provider;

/// pi's defaults.
pub const RESERVE_TOKENS: u32 = 16_384;
const KEEP_RECENT_TOKENS: u32 = 20_000;
const MOST_RESULT_CHARS: u32 = 2000;

/// pi's words around the conversation in each kind of summary request, as measured in pi 1.11.
const FIRST_INSTRUCTION_CHARS: u32 = 1222;
const UPDATE_INSTRUCTION_CHARS: u32 = 1641;
const TURN_INSTRUCTION_CHARS: u32 = 1006;

/// What is about to be summarised.
pub struct Cut {
    pub first_kept: Row,
    /// Whole turns.
    history: Vec<Rc<Message>>,
    /// The start of the turn that the cut falls in.
    turn_prefix: Vec<Rc<Message>>,
    read: BTreeSet<String>,
    modified: BTreeSet<String>,
}

impl Cut {
    /// None if everything is recent.
    pub fn find(context: &Context) -> Option<Self> {
        let (rows, mut messages): (Vec<Row>, Vec<Rc<Message>>) = context
            .shown()
            .map(|(row, message)| (row, message.clone()))
            .unzip();
        let mut recent = messages.len();
        let mut recent_tokens = 0;
        while recent_tokens < KEEP_RECENT_TOKENS {
            recent = recent.checked_sub(1)?;
            recent_tokens += messages[recent].estimate;
        }
        let can_cut = |&at: &usize| !matches!(messages[at].sender, Sender::Tool { .. });
        let cut = (recent..messages.len())
            .find(can_cut)
            .or_else(|| (0..recent).rfind(can_cut))?;
        // Entries that show nothing are kept with the message that follows them.
        let first_kept = rows[cut.checked_sub(1)?] + 1;
        let starts_turn = |&at: &usize| {
            !matches!(
                messages[at].sender,
                Sender::Tool { .. } | Sender::Assistant { .. }
            )
        };
        let turn_start = (0..=cut).rfind(starts_turn).unwrap_or(cut);

        messages.truncate(cut);
        let mut found = Self {
            first_kept,
            turn_prefix: messages.split_off(turn_start),
            history: messages,
            read: BTreeSet::new(),
            modified: BTreeSet::new(),
        };
        found.note_files();
        Some(found)
    }

    pub fn messages(&self) -> Vec<Rc<Message>> {
        [&self.history[..], &self.turn_prefix[..]].concat()
    }

    pub fn take_aid(&mut self, aid: SummaryAid) -> Result<(), Fault> {
        self.history = apply_patches(self.messages(), aid.patches)?;
        if let Some(prompt) = self.turn_prefix.first() {
            let split = self
                .history
                .iter()
                .position(|message| Rc::ptr_eq(message, prompt));
            self.turn_prefix = self.history.split_off(split.unwrap_or(0));
        }
        self.read.extend(aid.read_files);
        self.modified.extend(aid.modified_files);
        Ok(())
    }

    fn note_files(&mut self) {
        for block in self.messages().iter().flat_map(|message| &message.content) {
            let Block::Call {
                name, arguments, ..
            } = block
            else {
                continue;
            };
            let files = match name.as_str() {
                "read" => &mut self.read,
                "write" | "edit" => &mut self.modified,
                _ => continue,
            };
            files.extend(arguments["path"].as_str().map(str::to_owned));
        }
    }
}

/// What one compaction hands on to the next.
#[derive(Default)]
pub struct Summariser {
    previous: Option<String>,
    read: BTreeSet<String>,
    modified: BTreeSet<String>,
}

impl Summariser {
    /// Bills pi's one or two requests, and returns the summary.
    pub fn summarise(&mut self, cut: Cut, provider: &mut Provider) -> String {
        // About the length of pi's real summaries, with nothing in it that could spare a re-read.
        let written = "The summary of earlier work. ".repeat(200);
        let mut summary = if cut.history.is_empty() && !cut.turn_prefix.is_empty() {
            self.previous.take().unwrap_or("No prior history.".into())
        } else {
            let instructions = match &self.previous {
                Some(previous) => UPDATE_INSTRUCTION_CHARS + chars(previous),
                None => FIRST_INSTRUCTION_CHARS,
            };
            provider.serve_summary(tokens(instructions + transcript_chars(&cut.history)));
            written.clone()
        };
        if !cut.turn_prefix.is_empty() {
            provider.serve_summary(tokens(
                TURN_INSTRUCTION_CHARS + transcript_chars(&cut.turn_prefix),
            ));
            summary += &format!("\n\n---\n\n**Turn Context (split turn):**\n\n{written}");
        }
        self.read.extend(cut.read);
        self.modified.extend(cut.modified);
        summary += &file_list("read-files", self.read.difference(&self.modified));
        summary += &file_list("modified-files", self.modified.iter());
        self.previous = Some(summary.clone());
        summary
    }
}

pub fn summary_content(summary: &str) -> Vec<Block> {
    let opening =
        "The conversation history before this point was compacted into the following summary:";
    vec![Block::Text(format!(
        "{opening}\n\n<summary>\n{summary}\n</summary>"
    ))]
}

fn file_list<'a>(tag: &str, paths: impl Iterator<Item = &'a String>) -> String {
    let paths: Vec<&str> = paths.map(String::as_str).collect();
    if paths.is_empty() {
        return String::new();
    }
    format!("\n\n<{tag}>\n{}\n</{tag}>", paths.join("\n"))
}

/// The length of the messages as pi writes them out for the summariser.
fn transcript_chars(messages: &[Rc<Message>]) -> u32 {
    let paragraph = |label: &str, length: u32| match length {
        0 => 0,
        _ => chars(label) + length + chars("\n\n"),
    };
    let message_chars = |message: &Rc<Message>| {
        let text = chars(&joined_text(&message.content));
        match message.sender {
            Sender::Assistant { .. } => {
                let calls = message.content.iter().map(call_chars).sum();
                paragraph("[Assistant]: ", text) + paragraph("[Assistant tool calls]: ", calls)
            }
            Sender::Tool { .. } if text > MOST_RESULT_CHARS => {
                let notice = chars("\n\n[... 1000 more characters truncated]");
                paragraph("[Tool result]: ", MOST_RESULT_CHARS + notice)
            }
            Sender::Tool { .. } => paragraph("[Tool result]: ", text),
            _ => paragraph("[User]: ", text),
        }
    };
    messages.iter().map(message_chars).sum()
}

/// pi writes `name(key=value)`, which is about as long as the JSON.
fn call_chars(block: &Block) -> u32 {
    match block {
        Block::Call {
            name, arguments, ..
        } => chars(name) + chars(&arguments.to_string()),
        _ => 0,
    }
}
