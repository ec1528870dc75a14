//! Reads one line of a session file for what a search needs, several times faster than as a tree.

use std::fmt;

use serde::de::{SeqAccess, Visitor};
use serde::{Deserialize, Deserializer};

use super::body::StoredBlock;
use super::file::{FileError, NEWEST_FORMAT, is_stamp_or_cue, without_lone_surrogates};
use super::{Block, Body, Role, Stamp};

pub struct Header {
    pub id: String,
    pub cwd: String,
}

pub struct Skimmed {
    /// Format 1 has no ids: each entry follows the one before it.
    pub id: Option<String>,
    pub parent: Option<String>,
    pub time: String,
    pub content: Content,
}

pub enum Content {
    Message {
        role: Role,
        stamp: Option<Stamp>,
        body: Body,
    },
    Edit {
        target: String,
        replacement: Body,
    },
    SessionName(String),
    /// Nothing that a model is shown.
    Other,
}

impl Content {
    /// Enough to tell two messages apart whose ids and times happen to be the same.
    pub fn size(&self) -> u32 {
        match self {
            Self::Message { body, .. } => body.texts().map(str::len).sum::<usize>() as u32,
            _ => 0,
        }
    }
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Entry<'a> {
    r#type: &'a str,
    id: Option<String>,
    parent_id: Option<String>,
    timestamp: String,
    version: Option<u64>,
    cwd: String,
    name: Option<String>,
    #[serde(borrow)]
    message: Message<'a>,
    custom_type: String,
    content: Blocks,
    summary: Blocks,
    target_id: String,
    replacement: Option<Message<'a>>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Message<'a> {
    role: &'a str,
    content: Blocks,
    tool_name: String,
    stop_reason: Option<&'a str>,
    command: String,
    output: String,
    exclude_from_context: Option<bool>,
    pleat: Option<Mark>,
}

#[derive(Deserialize)]
struct Mark {
    n: Option<Stamp>,
}

/// pi stores either a string or a list.
#[derive(Default)]
struct Blocks(Vec<Block>);

impl<'de> Deserialize<'de> for Blocks {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(Self::default())
    }
}

impl<'de> Visitor<'de> for Blocks {
    type Value = Self;

    fn expecting(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str("a text or a list of blocks")
    }

    fn visit_unit<E>(self) -> Result<Self, E> {
        Ok(self)
    }

    fn visit_str<E>(self, text: &str) -> Result<Self, E> {
        Ok(Self(vec![Block::Text(text.to_owned())]))
    }

    fn visit_seq<S: SeqAccess<'de>>(mut self, mut list: S) -> Result<Self, S::Error> {
        while let Some(block) = list.next_element::<StoredBlock>()? {
            self.0.extend(block.typed());
        }
        Ok(self)
    }
}

pub fn header(line: &[u8]) -> Result<Header, FileError> {
    let line = String::from_utf8_lossy(line);
    let parsed = serde_json::from_str::<Entry>(line.trim_start_matches('\u{feff}')).ok();
    let entry = parsed
        .filter(|entry| entry.r#type == "session")
        .ok_or(FileError::NoHeader)?;
    match entry.version.unwrap_or(1) {
        1..=NEWEST_FORMAT => Ok(Header {
            id: entry.id.unwrap_or_default(),
            cwd: entry.cwd,
        }),
        format => Err(FileError::UnknownFormat(format)),
    }
}

pub fn entry(line: &[u8]) -> Result<Skimmed, serde_json::Error> {
    serde_json::from_slice(line).map(skim).or_else(|_| {
        let line = String::from_utf8_lossy(line);
        serde_json::from_str(&without_lone_surrogates(&line)).map(skim)
    })
}

fn body(Blocks(blocks): Blocks, source: String) -> Body {
    Body {
        blocks,
        source,
        ..Body::default()
    }
}

fn skim(entry: Entry) -> Skimmed {
    let unstamped = |role, body| Content::Message {
        role,
        stamp: None,
        body,
    };
    let content = match entry.r#type {
        "message" => message(entry.message),
        "custom_message" => unstamped(Role::Extension, body(entry.content, entry.custom_type)),
        "branch_summary" | "compaction" => {
            unstamped(Role::Summary, body(entry.summary, String::new()))
        }
        "context_edit" => {
            let replacement = entry.replacement.unwrap_or_default().content;
            Content::Edit {
                target: entry.target_id,
                replacement: body(replacement, String::new()),
            }
        }
        "session_info" => Content::SessionName(entry.name.unwrap_or_default()),
        _ => Content::Other,
    };
    Skimmed {
        id: entry.id,
        parent: entry.parent_id,
        time: entry.timestamp,
        content,
    }
}

fn message(mut message: Message) -> Content {
    let role = match message.role {
        "user" => Role::User,
        "assistant" if !matches!(message.stop_reason, Some("error" | "aborted")) => Role::Response,
        "toolResult" => Role::Result,
        "bashExecution" if message.exclude_from_context != Some(true) => {
            message.content.0 = vec![
                Block::Text(format!("$ {}", message.command)),
                Block::Text(message.output),
            ];
            Role::Shell
        }
        _ => return Content::Other,
    };
    if message.pleat.is_some() {
        message
            .content
            .0
            .retain(|block| !matches!(block, Block::Text(text) if is_stamp_or_cue(text)));
    }
    Content::Message {
        role,
        stamp: message.pleat.and_then(|mark| mark.n),
        body: body(message.content, message.tool_name),
    }
}
