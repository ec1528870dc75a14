//! Messages, in no provider's shape.

use crate::ports::{Definition, Part};

/// One message of a conversation.
#[derive(Clone, Debug, PartialEq)]
pub enum Message {
    /// From the user.
    User(Vec<Part>),
    /// From the model.
    Response(Response),
    /// From a tool.
    ToolResult(ToolResult),
}

/// A complete response. One that failed or was cut off is not pushed.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Response {
    /// In the order in which the model wrote them.
    pub blocks: Vec<Block>,
    /// The provider's count of the request and this response together, cached tokens included.
    /// Without it sizes are estimated from the messages alone.
    pub context_tokens: Option<u32>,
}

/// A piece of a response.
#[derive(Clone, Debug, PartialEq)]
pub enum Block {
    /// What the model says.
    Text(String),
    /// Its reasoning.
    Thinking {
        /// Empty if the provider withholds it.
        text: String,
        /// Whatever the provider wants back with it. It is never read.
        signature: Option<String>,
    },
    /// A call to any tool.
    Call(Call),
}

/// A call to a tool.
#[derive(Clone, Debug, PartialEq)]
pub struct Call {
    /// Unique within its response.
    pub id: String,
    /// The tool.
    pub name: String,
    /// A JSON object. It comes back in compact form.
    pub arguments: String,
    /// For providers that sign the call rather than the thinking.
    pub signature: Option<String>,
}

/// What a tool returned.
#[derive(Clone, Debug, PartialEq)]
pub struct ToolResult {
    /// The id of its call.
    pub call_id: String,
    /// What the model reads.
    pub content: Vec<Part>,
    /// The call was refused or failed.
    pub is_error: bool,
}

impl ToolResult {
    /// Its text parts, each on a new line.
    pub fn text(&self) -> String {
        let texts = self.content.iter().filter_map(|part| match part {
            Part::Text(text) => Some(text.as_str()),
            Part::Image { .. } => None,
        });
        texts.collect::<Vec<_>>().join("\n")
    }
}

/// What to send to the model.
#[derive(Clone, Debug, PartialEq)]
pub struct Request {
    /// What is in view, with our stamps and notes.
    pub messages: Vec<Message>,
    /// To add to the system prompt.
    pub prompt_section: String,
    /// To offer beside the agent's own.
    pub tools: Vec<Definition>,
}
