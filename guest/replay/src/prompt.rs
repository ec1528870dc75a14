//! The head of each request. pi's own words are stood in for by as many characters.

use pleat_core::ports::Definition;
use serde_json::{Value, json};

use crate::fault::Fault;
use crate::message::{WireBlock, chars, estimated_tokens};
use crate::pi_json;

/// As measured in pi 1.11, in characters. A tool's size is that of its description and schema.
const SYSTEM_PROMPT_CHARS: usize = 2324;
const BUILT_IN_TOOL_CHARS: [(&str, usize); 4] =
    [("read", 553), ("bash", 409), ("edit", 1042), ("write", 288)];

#[derive(Clone)]
pub struct Tool {
    pub name: String,
    pub description: String,
    pub parameters: Value,
}

impl Tool {
    /// pi's own tools, and then any others that are called.
    pub fn of_agent<'a>(called: impl Iterator<Item = &'a str>) -> Vec<Self> {
        let built_in = |(name, size)| Self::taking_anything(name, ".".repeat(size));
        let mut tools = Vec::from(BUILT_IN_TOOL_CHARS.map(built_in));
        for name in called {
            if tools.iter().all(|tool| tool.name != name) {
                tools.push(Self::taking_anything(name, format!("The {name} tool.")));
            }
        }
        tools
    }

    pub fn ours(definition: &Definition) -> Result<Self, Fault> {
        Ok(Self {
            name: definition.name.clone(),
            description: definition.description.clone(),
            parameters: serde_json::from_str(&definition.parameters)?,
        })
    }

    fn taking_anything(name: &str, description: String) -> Self {
        Self {
            name: name.to_owned(),
            description,
            parameters: json!({ "type": "object", "properties": {} }),
        }
    }

    fn wire(&self) -> WireBlock {
        let required = self
            .parameters
            .get("required")
            .cloned()
            .unwrap_or(json!([]));
        let declaration = json!({
            "name": self.name,
            "description": self.description,
            "eager_input_streaming": true,
            "input_schema": { "type": "object", "properties": self.parameters["properties"], "required": required },
        });
        WireBlock::plain("tools", declaration.to_string())
    }
}

#[derive(Default)]
pub struct Prompt {
    /// Our part of the system prompt.
    pub section: Option<String>,
    /// The tools, and then the system prompt.
    pub wire: Vec<WireBlock>,
    /// As pi stores it.
    pub message: Value,
    /// Its tokens by pi's estimate.
    pub estimate: u32,
}

impl Prompt {
    pub fn new(tools: &[Tool], section: Option<String>) -> Self {
        let preamble = ".".repeat(SYSTEM_PROMPT_CHARS);
        let archive = section
            .as_ref()
            .map(|text| format!("<archive>\n{text}\n</archive>"));
        let system = match &archive {
            Some(archive) => format!("{preamble}\n\n{archive}"),
            None => preamble.clone(),
        };
        let message = pi_json::system_message(&preamble, archive.as_deref(), tools);
        let mut wire: Vec<WireBlock> = tools.iter().map(Tool::wire).collect();
        wire.push(WireBlock::plain("system", system));
        let size = wire.iter().map(|block| chars(&block.text)).sum();
        Self {
            section,
            wire,
            estimate: estimated_tokens(size),
            message,
        }
    }

    pub fn is_same_as(&self, other: &Self) -> bool {
        self.message == other.message
    }
}
