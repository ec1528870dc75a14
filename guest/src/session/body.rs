//! What a message says.

use std::fmt::Write;

use serde::Deserialize;
use serde_json::Value;

use super::cells::Cell;
use super::{Log, Record};
use crate::plain;
use crate::ports::Row;

pub enum Block {
    Text(String),
    Thinking(String),
    Call(Call),
    Image { media_type: String, data: String },
}

#[derive(Clone)]
pub struct Call {
    pub id: String,
    pub name: String,
    pub arguments: Value,
}

#[derive(Default)]
pub struct Body {
    /// Without our stamp.
    pub blocks: Vec<Block>,
    /// A result's tool, or an extension message's type.
    pub source: String,
    pub call_id: String,
    pub is_error: bool,
    /// Its thinking is only valid after the very prefix that it was written after.
    pub binds_thinking: bool,
    /// The size of the context with this response in it, by the provider's count.
    pub reported_tokens: u32,
    /// Of the system prompt and tool declarations that it carries.
    pub system_tokens: u32,
}

/// What a search needs comes first, so that it can ask for no more.
const FIELDS: [&str; 16] = [
    "/message/toolName",
    "/customType",
    "/message/command",
    "/message/content",
    "/content",
    "/replacement/content",
    "/summary",
    "/message/output",
    "/message/toolCallId",
    "/message/isError",
    "/message/api",
    "/message/model",
    "/message/usage/totalTokens",
    "/message/sections",
    "/message/toolsAdded",
    "/systemMessage",
];
const TEXT_FIELDS: usize = 8;

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct StoredBlock<'a> {
    r#type: &'a str,
    text: Option<String>,
    thinking: Option<String>,
    id: Option<String>,
    name: Option<String>,
    arguments: Value,
    mime_type: Option<String>,
    data: Option<String>,
}

impl Log {
    /// The blocks and source of the first rows, as many as fit one batch. Returns how many that was.
    pub fn visit_text_batch(&self, rows: &[Row], mut visit: impl FnMut(Row, Body)) -> usize {
        self.visit_batch(rows, std::array::from_fn(|at| FIELDS[at]), |row, cells| {
            visit(row, self.parse_text(row, cells))
        })
    }

    /// An edit's body is its replacement.
    pub fn visit_bodies(&self, rows: &[Row], mut visit: impl FnMut(Body)) {
        self.visit(
            rows,
            FIELDS,
            |row, [text @ .., call_id, is_error, api, model, reported, sections, tools, system]| {
                visit(Body {
                    call_id: call_id.get().unwrap_or_default(),
                    is_error: is_error.get().unwrap_or_default(),
                    binds_thinking: api.get().is_some_and(|api| is_bound_thinking(api, model.get().unwrap_or(""))),
                    reported_tokens: reported.get().unwrap_or_default(),
                    system_tokens: plain::tokens(sections.size() + tools.size() + system.size()),
                    ..self.parse_text(row, text)
                })
            },
        );
    }

    fn parse_text(&self, row: Row, [tool, custom_type, command, content @ ..]: [Cell; TEXT_FIELDS]) -> Body {
        let mut blocks = content.into_iter().find(|cell| cell.size() > 0).map(parse_blocks).unwrap_or_default();
        blocks.splice(..0, command.get::<&str>().map(|command| Block::Text(format!("$ {command}"))));
        if let Some(Record::Stamp { n, .. }) = self.head(row).stamp.as_deref() {
            let tag = n.tag();
            let stamp = blocks.iter().rposition(|block| matches!(block, Block::Text(text) if text.trim_start() == tag));
            stamp.map(|at| blocks.remove(at));
        }
        Body { blocks, source: tool.get().or_else(|| custom_type.get()).unwrap_or_default(), ..Body::default() }
    }
}

fn parse_blocks(content: Cell) -> Vec<Block> {
    let typed = |block: StoredBlock| match block.r#type {
        "text" => Some(Block::Text(block.text?)),
        "thinking" => Some(Block::Thinking(block.thinking.unwrap_or_default())),
        "toolCall" => Some(Block::Call(Call { id: block.id?, name: block.name?, arguments: block.arguments })),
        "image" => Some(Block::Image { media_type: block.mime_type?, data: block.data? }),
        _ => None,
    };
    match content.get::<Vec<StoredBlock>>() {
        Some(blocks) => blocks.into_iter().filter_map(typed).collect(),
        None => content.get().map(Block::Text).into_iter().collect(),
    }
}

/// Claude binds thinking to its prefix, on any route. Other makers' models that speak Anthropic's
/// protocol want their reasoning back as it was, like OpenAI's and Google's.
pub fn is_bound_thinking(api: &str, model: &str) -> bool {
    const OTHER_MAKERS: [&str; 8] = ["kimi", "deepseek", "minimax", "glm", "qwen", "mimo", "gpt", "nova"];
    let model = model.to_ascii_lowercase();
    let speaks_anthropic = matches!(api, "anthropic-messages" | "bedrock-converse-stream");
    model.contains("claude") || speaks_anthropic && !OTHER_MAKERS.iter().any(|maker| model.contains(maker))
}

impl Block {
    /// About what providers charge for a screenshot.
    pub const IMAGE_TOKENS: u32 = 1600;

    pub fn tokens(&self) -> u32 {
        match self {
            Self::Text(text) | Self::Thinking(text) => plain::tokens(text.len()),
            Self::Call(call) => plain::tokens(call.text().len()),
            Self::Image { .. } => Self::IMAGE_TOKENS,
        }
    }
}

impl Body {
    pub fn calls(&self) -> impl Iterator<Item = &Call> {
        self.blocks.iter().filter_map(|block| if let Block::Call(call) = block { Some(call) } else { None })
    }

    pub fn texts(&self) -> impl Iterator<Item = &str> {
        self.blocks.iter().filter_map(|block| if let Block::Text(text) = block { Some(text.as_str()) } else { None })
    }

    pub fn text(&self) -> String {
        self.texts().collect::<Vec<_>>().join("\n")
    }

    pub fn first_text(&self) -> &str {
        self.texts().next().unwrap_or_default()
    }

    pub fn has_image(&self) -> bool {
        self.blocks.iter().any(|block| matches!(block, Block::Image { .. }))
    }

    pub fn has_thinking(&self) -> bool {
        self.blocks.iter().any(|block| matches!(block, Block::Thinking(_)))
    }
}

impl Call {
    /// The call with its strings unescaped, so that their lines can be searched and copied.
    pub fn text(&self) -> String {
        let mut text = self.name.clone();
        write_arguments(&mut text, "", &self.arguments);
        text
    }
}

fn write_arguments(text: &mut String, name: &str, value: &Value) {
    let nested = |key: &dyn std::fmt::Display| if name.is_empty() { key.to_string() } else { format!("{name}.{key}") };
    match value {
        Value::Object(fields) => fields.iter().for_each(|(key, value)| write_arguments(text, &nested(key), value)),
        Value::Array(items) => {
            items.iter().enumerate().for_each(|(at, item)| write_arguments(text, &nested(&at), item))
        }
        Value::String(string) => text.extend(["\n", name, if string.contains('\n') { ":\n" } else { ": " }, string]),
        other => drop(write!(text, "\n{name}: {other}")),
    }
}
