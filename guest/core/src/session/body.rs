//! What a message says.

use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::Value;

use super::table::Field;
use super::thinking::{is_bound_thinking, speaks_anthropic};
use super::{Log, Record};
use crate::ports::Row;
use crate::text;

pub enum Block {
    Text(String),
    Thinking(String),
    Call(Call),
    Image { media_type: String, data: String },
}

/// A tool call.
#[derive(Clone, Debug)]
pub struct Call {
    /// What its result answers.
    pub id: String,
    /// The tool.
    pub name: String,
    /// As the model gave them.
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
    /// It speaks Anthropic's protocol, where an open tool loop has to begin with the thinking that it began with.
    pub opens_with_thinking: bool,
    /// The calls that its provider's reasoning is tied to, and that must stay if any call does.
    pub sealed_calls: Vec<String>,
    /// The calls that a result's tool made to other tools, and that succeeded.
    pub nested_calls: Vec<Call>,
    /// The size of the context with this response in it, by the provider's count.
    pub reported_tokens: u32,
    /// Of the system prompt and tool declarations that it carries.
    pub system_tokens: u32,
}

/// What a search needs comes first, so that it can ask for no more.
const FIELDS: [&str; 17] = [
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
    "/message/nestedCalls/calls",
];
const TEXT_FIELDS: usize = 8;

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct StoredBlock<'a> {
    r#type: &'a str,
    text: Option<String>,
    thinking: Option<String>,
    id: Option<String>,
    name: Option<String>,
    arguments: Value,
    mime_type: Option<String>,
    data: Option<String>,
    thought_signature: Option<IgnoredAny>,
}

#[derive(Deserialize)]
struct NestedCall {
    name: String,
    #[serde(default)]
    arguments: Value,
    status: String,
}

impl Log {
    /// The blocks and source of the first rows, as many as fit one batch. Returns how many that was.
    pub fn visit_text_batch(&self, rows: &[Row], mut visit: impl FnMut(Row, Body)) -> usize {
        self.visit_batch(rows, std::array::from_fn(|at| FIELDS[at]), |row, fields| {
            visit(row, self.parse_text(row, fields))
        })
    }

    /// An edit's body is its replacement.
    pub fn visit_bodies(&self, rows: &[Row], mut visit: impl FnMut(Body)) {
        self.visit(
            rows,
            FIELDS,
            |row,
             [
                text @ ..,
                call_id,
                is_error,
                api,
                model,
                reported,
                sections,
                tools,
                system,
                nested,
            ]| {
                let mut body = self.parse_text(row, text);
                let api = api.get().unwrap_or("");
                body.call_id = call_id.get().unwrap_or_default();
                body.is_error = is_error.get().unwrap_or_default();
                body.binds_thinking =
                    !api.is_empty() && is_bound_thinking(api, model.get().unwrap_or(""));
                body.reported_tokens = reported.get().unwrap_or_default();
                body.system_tokens = text::tokens(sections.size() + tools.size() + system.size());
                body.nested_calls = succeeded(nested.get().unwrap_or_default());
                let thinks_first = matches!(body.blocks.first(), Some(Block::Thinking(_)));
                body.opens_with_thinking =
                    thinks_first && speaks_anthropic(api) && !body.binds_thinking;
                if body.binds_thinking || speaks_anthropic(api) {
                    body.sealed_calls.clear();
                }
                visit(body)
            },
        );
    }

    /// Results without their content.
    pub fn outcomes(&self, rows: &[Row]) -> Vec<Body> {
        let mut bodies = Vec::with_capacity(rows.len());
        self.visit(
            rows,
            [
                "/message/toolCallId",
                "/message/isError",
                "/message/nestedCalls/calls",
            ],
            |_, [call_id, is_error, nested]| {
                bodies.push(Body {
                    call_id: call_id.get().unwrap_or_default(),
                    is_error: is_error.get().unwrap_or_default(),
                    nested_calls: succeeded(nested.get().unwrap_or_default()),
                    ..Body::default()
                });
            },
        );
        bodies
    }

    fn parse_text(
        &self,
        row: Row,
        [tool, custom_type, command, content @ ..]: [Field; TEXT_FIELDS],
    ) -> Body {
        let mut body = content
            .into_iter()
            .find(|field| field.size() > 0)
            .map(parse_content)
            .unwrap_or_default();
        body.source = tool.get().or_else(|| custom_type.get()).unwrap_or_default();
        let blocks = &mut body.blocks;
        blocks.splice(
            ..0,
            command
                .get::<&str>()
                .map(|command| Block::Text(format!("$ {command}"))),
        );
        if let Some(Record::Stamp { n, suffix, .. }) = self.head(row).stamp.as_deref()
            && suffix.is_empty()
        {
            let tag = n.tag();
            let stamp = blocks
                .iter()
                .rposition(|block| matches!(block, Block::Text(text) if text.trim_start() == tag));
            if let Some(at) = stamp {
                blocks.remove(at);
            }
        }
        body
    }
}

fn parse_content(content: Field) -> Body {
    let mut body = Body::default();
    let Some(blocks) = content.get::<Vec<StoredBlock>>() else {
        body.blocks.extend(content.get().map(Block::Text));
        return body;
    };
    for block in blocks {
        let follows_thinking = matches!(body.blocks.last(), Some(Block::Thinking(_)));
        if block.r#type == "toolCall" && (follows_thinking || block.thought_signature.is_some()) {
            body.sealed_calls.extend(block.id.clone());
        }
        body.blocks.extend(block.typed());
    }
    body
}

/// Those that succeeded, from pi's list as MessagePack.
pub fn unpack_nested_calls(packed: &[u8]) -> Result<Vec<Call>, rmp_serde::decode::Error> {
    rmp_serde::from_slice(packed).map(succeeded)
}

fn succeeded(calls: Vec<NestedCall>) -> Vec<Call> {
    let succeeded = calls.into_iter().filter(|call| call.status == "ok");
    succeeded
        .map(|call| Call {
            id: String::new(),
            name: call.name,
            arguments: call.arguments,
        })
        .collect()
}

impl StoredBlock<'_> {
    pub(super) fn typed(self) -> Option<Block> {
        match self.r#type {
            "text" => Some(Block::Text(self.text?)),
            "thinking" => Some(Block::Thinking(self.thinking.unwrap_or_default())),
            "toolCall" => Some(Block::Call(Call {
                id: self.id?,
                name: self.name?,
                arguments: self.arguments,
            })),
            "image" => Some(Block::Image {
                media_type: self.mime_type?,
                data: self.data?,
            }),
            _ => None,
        }
    }
}

impl Block {
    /// About what providers charge for a screenshot.
    pub const IMAGE_TOKENS: u32 = 1600;

    pub fn tokens(&self) -> u32 {
        match self {
            Self::Text(text) | Self::Thinking(text) => text::tokens(text.len()),
            Self::Call(call) => text::tokens(call.text().len()),
            Self::Image { .. } => Self::IMAGE_TOKENS,
        }
    }
}

impl Body {
    pub fn calls(&self) -> impl Iterator<Item = &Call> {
        self.blocks.iter().filter_map(|block| {
            if let Block::Call(call) = block {
                Some(call)
            } else {
                None
            }
        })
    }

    pub fn texts(&self) -> impl Iterator<Item = &str> {
        self.blocks.iter().filter_map(|block| {
            if let Block::Text(text) = block {
                Some(text.as_str())
            } else {
                None
            }
        })
    }

    pub fn text(&self) -> String {
        self.texts().collect::<Vec<_>>().join("\n")
    }

    /// A result's text without the cues that we added to it.
    pub fn output(&self) -> String {
        let own = self
            .texts()
            .enumerate()
            .filter(|(at, text)| *at == 0 || !text.starts_with("[pleat:"));
        own.map(|(_, text)| text).collect::<Vec<_>>().join("\n")
    }

    pub fn first_text(&self) -> &str {
        self.texts().next().unwrap_or_default()
    }

    pub fn has_image(&self) -> bool {
        self.blocks
            .iter()
            .any(|block| matches!(block, Block::Image { .. }))
    }

    /// The encoded size of each image.
    pub fn image_bytes(&self) -> impl Iterator<Item = usize> {
        self.blocks.iter().filter_map(|block| {
            if let Block::Image { data, .. } = block {
                Some(data.len())
            } else {
                None
            }
        })
    }

    pub fn has_thinking(&self) -> bool {
        self.blocks
            .iter()
            .any(|block| matches!(block, Block::Thinking(_)))
    }
}

impl Call {
    /// All that pi's summariser needs in order to list its file.
    pub(crate) fn with_path_alone(&self) -> Option<Self> {
        let path = self.arguments["path"].as_str()?;
        Some(Self {
            id: self.id.clone(),
            name: self.name.clone(),
            arguments: serde_json::json!({ "path": path }),
        })
    }

    /// With its arguments as MessagePack. Any that cannot be read are null, which our tools refuse.
    pub fn unpack(id: String, name: String, arguments: &[u8]) -> Self {
        Self {
            id,
            name,
            arguments: rmp_serde::from_slice(arguments).unwrap_or_default(),
        }
    }

    /// The call with its strings unescaped, so that their lines can be searched and copied.
    pub(crate) fn text(&self) -> String {
        let mut text = self.name.clone();
        write_arguments(&mut text, "", &self.arguments);
        text
    }
}

fn write_arguments(text: &mut String, name: &str, value: &Value) {
    let nested = |key: &dyn std::fmt::Display| {
        if name.is_empty() {
            key.to_string()
        } else {
            format!("{name}.{key}")
        }
    };
    match value {
        Value::Object(fields) => {
            for (key, value) in fields {
                write_arguments(text, &nested(key), value);
            }
        }
        Value::Array(items) => {
            for (at, item) in items.iter().enumerate() {
                write_arguments(text, &nested(&at), item);
            }
        }
        Value::String(string) => text.extend([
            "\n",
            name,
            if string.contains('\n') { ":\n" } else { ": " },
            string,
        ]),
        other => text.extend(["\n", name, ": ", &other.to_string()]),
    }
}
