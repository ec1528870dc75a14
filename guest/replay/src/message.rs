//! A message, with all that a request needs of it worked out once.

use std::hash::{DefaultHasher, Hash, Hasher};

use pleat_core::session_file::{Block, Shell};
use serde_json::Value;

const CHARS_PER_TOKEN: u32 = 3;
const IMAGE_TOKENS: u32 = 1600;
/// pi's own guesses, by which it decides to compact.
const ESTIMATED_CHARS_PER_TOKEN: u32 = 4;
const ESTIMATED_IMAGE_CHARS: u32 = 4800;

#[derive(Clone, Debug)]
pub enum Sender {
    User,
    Extension {
        custom_type: String,
    },
    Shell,
    Summary,
    /// Its thinking is valid only after the prefix with this hash.
    Assistant {
        signature: u64,
    },
    Tool {
        call_id: String,
        name: String,
        is_error: bool,
    },
}

pub struct Message {
    pub sender: Sender,
    pub content: Vec<Block>,
    /// Tells it from other messages.
    pub timestamp: u64,
    pub wire: Vec<WireBlock>,
    /// Its tokens by pi's estimate.
    pub estimate: u32,
}

/// A block of an Anthropic request: the unit of caching.
pub struct WireBlock {
    pub role: &'static str,
    pub kind: WireKind,
    pub hash: u64,
    pub tokens: u32,
    /// What the model can read in it.
    pub text: String,
}

#[derive(Clone, Debug, PartialEq, Hash)]
pub enum WireKind {
    Plain,
    Thinking { signature: u64 },
    Call { id: String },
    Result { call_id: String },
}

impl Message {
    pub fn new(sender: Sender, content: Vec<Block>, timestamp: u64) -> Self {
        let wire = match &sender {
            Sender::Tool { call_id, .. } => vec![result_block(call_id, &content)],
            _ => content
                .iter()
                .filter_map(|block| wire_block(&sender, block))
                .collect(),
        };
        Self {
            estimate: estimated_tokens(content.iter().map(estimated_chars).sum()),
            sender,
            content,
            timestamp,
            wire,
        }
    }

    pub fn with_content(&self, content: Vec<Block>) -> Self {
        Self::new(self.sender.clone(), content, self.timestamp)
    }

    /// For a person to read.
    pub fn readable(&self) -> String {
        let heading = match &self.sender {
            Sender::User => "user".to_owned(),
            Sender::Extension { custom_type } => format!("user ({custom_type})"),
            Sender::Shell => "user (shell)".to_owned(),
            Sender::Summary => "user (summary)".to_owned(),
            Sender::Assistant { .. } => "assistant".to_owned(),
            Sender::Tool {
                name,
                is_error: true,
                ..
            } => format!("error from {name}"),
            Sender::Tool { name, .. } => format!("result of {name}"),
        };
        let tokens: u32 = self.wire.iter().map(|block| block.tokens).sum();
        let mut text = format!("=== {heading}, {tokens} tokens ===\n");
        for block in &self.content {
            text += &match block {
                Block::Text(text) => format!("{text}\n"),
                Block::Image { media_type, .. } => format!("({media_type})\n"),
                Block::Thinking(thinking) => format!("(thinking) {thinking}\n"),
                Block::Call {
                    name, arguments, ..
                } => format!("(call) {name} {arguments}\n"),
            };
        }
        text
    }
}

impl WireBlock {
    pub fn new(role: &'static str, kind: WireKind, text: String, tokens: u32) -> Self {
        Self {
            hash: hash_of((role, &kind, &text, tokens)),
            role,
            kind,
            tokens,
            text,
        }
    }

    pub fn plain(role: &'static str, text: String) -> Self {
        let tokens = tokens(chars(&text));
        Self::new(role, WireKind::Plain, text, tokens)
    }
}

fn wire_block(sender: &Sender, block: &Block) -> Option<WireBlock> {
    let (role, signature) = match *sender {
        Sender::Assistant { signature } => ("assistant", signature),
        _ => ("user", 0),
    };
    Some(match block {
        Block::Text(text) if text.trim().is_empty() => return None,
        Block::Text(text) => WireBlock::plain(role, text.clone()),
        Block::Image { .. } => WireBlock::new(role, WireKind::Plain, String::new(), IMAGE_TOKENS),
        Block::Thinking(text) => WireBlock::new(
            role,
            WireKind::Thinking { signature },
            text.clone(),
            tokens(chars(text)),
        ),
        Block::Call {
            id,
            name,
            arguments,
        } => {
            let size = chars(&format!("[\"{name}\",{arguments}]"));
            WireBlock::new(
                role,
                WireKind::Call { id: id.clone() },
                strings(arguments).join("\n"),
                tokens(size),
            )
        }
    })
}

fn result_block(call_id: &str, content: &[Block]) -> WireBlock {
    let text = joined_text(content);
    let images = content
        .iter()
        .filter(|block| matches!(block, Block::Image { .. }))
        .count();
    let tokens = tokens(chars(&text)) + IMAGE_TOKENS * images as u32;
    WireBlock::new(
        "user",
        WireKind::Result {
            call_id: call_id.to_owned(),
        },
        text,
        tokens,
    )
}

fn estimated_chars(block: &Block) -> u32 {
    match block {
        Block::Text(text) | Block::Thinking(text) => chars(text),
        Block::Image { .. } => ESTIMATED_IMAGE_CHARS,
        Block::Call {
            name, arguments, ..
        } => chars(name) + chars(&arguments.to_string()),
    }
}

/// How pi shows the model a command that the user ran.
pub fn shell_content(shell: &Shell) -> Vec<Block> {
    if shell.is_private {
        return Vec::new();
    }
    let mut text = match shell.output.as_str() {
        "" => format!("Ran `{}`\n(no output)", shell.command),
        output => format!("Ran `{}`\n```\n{output}\n```", shell.command),
    };
    if let Some(code) = shell.exit_code.filter(|&code| code != 0) {
        text += &format!("\n\nCommand exited with code {code}");
    }
    vec![Block::Text(text)]
}

/// A length as JavaScript counts it.
pub fn chars(text: &str) -> u32 {
    if text.is_ascii() {
        text.len() as u32
    } else {
        text.encode_utf16().count() as u32
    }
}

pub fn tokens(chars: u32) -> u32 {
    chars.div_ceil(CHARS_PER_TOKEN)
}

pub fn estimated_tokens(chars: u32) -> u32 {
    chars.div_ceil(ESTIMATED_CHARS_PER_TOKEN)
}

pub fn hash_of(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}

pub fn joined_text(content: &[Block]) -> String {
    let texts: Vec<&str> = content.iter().filter_map(Block::text).collect();
    texts.join("\n")
}

/// Its text, its thinking or the strings in its arguments.
pub fn block_strings(block: &Block) -> Vec<&str> {
    match block {
        Block::Text(text) | Block::Thinking(text) => vec![text],
        Block::Image { .. } => Vec::new(),
        Block::Call { arguments, .. } => strings(arguments),
    }
}

fn strings(value: &Value) -> Vec<&str> {
    match value {
        Value::String(text) => vec![text],
        Value::Array(items) => items.iter().flat_map(strings).collect(),
        Value::Object(fields) => fields.values().flat_map(strings).collect(),
        _ => Vec::new(),
    }
}
