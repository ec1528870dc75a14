//! The `conversation` export. It calls none of our imports.

use std::cell::{RefCell, RefMut};
use std::time::UNIX_EPOCH;

use pleat_core::conversation::{
    self as native, Block, Conversation, Definition, Error, ListPrices, Options, Part, Thinking,
};

use crate::Component;
use crate::wit::exports::pleat::core::conversation as wit;

impl wit::Guest for Component {
    type Conversation = Resource;
}

pub struct Resource(RefCell<Conversation>);

impl Resource {
    /// The conversation, with its clock set.
    fn now(&self) -> RefMut<'_, Conversation> {
        let mut conversation = self.0.borrow_mut();
        let since_1970 = UNIX_EPOCH.elapsed().unwrap_or_default();
        conversation.set_time(since_1970.as_millis() as f64);
        conversation
    }
}

impl wit::GuestConversation for Resource {
    fn new(options: wit::Options) -> Self {
        Self(Conversation::new(&options.into()).into())
    }

    fn restore(
        options: wit::Options,
        records: Vec<String>,
    ) -> Result<wit::Conversation, wit::Refusal> {
        let conversation = Conversation::restore(&options.into(), &records)?;
        Ok(wit::Conversation::new(Self(conversation.into())))
    }

    fn push(&self, message: wit::Message) -> Result<(), wit::Refusal> {
        Ok(self.now().push(message.into())?)
    }

    fn request(&self) -> Result<wit::Request, wit::Refusal> {
        let request = self.now().request()?;
        Ok(wit::Request {
            messages: each(request.messages),
            prompt_section: request.prompt_section,
            tools: each(request.tools),
        })
    }

    fn open_calls(&self) -> Vec<wit::Call> {
        each(self.0.borrow().open_calls())
    }

    fn run_tool(&self, call_id: String) -> Result<wit::ToolResult, wit::Refusal> {
        Ok(self.now().run_tool(&call_id)?.into())
    }

    fn prompt_changed(&self) -> Result<(), wit::Refusal> {
        Ok(self.now().prompt_changed()?)
    }

    fn take_records(&self) -> Vec<String> {
        self.0.borrow_mut().take_records()
    }

    fn take_notifications(&self) -> Vec<String> {
        self.0.borrow_mut().take_notifications()
    }
}

fn each<A: Into<B>, B>(items: Vec<A>) -> Vec<B> {
    items.into_iter().map(Into::into).collect()
}

impl From<wit::Options> for Options {
    fn from(options: wit::Options) -> Self {
        let thinking = match options.thinking {
            wit::ThinkingRule::Bound => Thinking::Bound,
            wit::ThinkingRule::Leading => Thinking::Leading,
            wit::ThinkingRule::Free => Thinking::Free,
        };
        let defaults = Self::new(options.window, thinking);
        Self {
            reserve: options.reserve,
            prices: options.prices.map(|prices| ListPrices {
                input: prices.input,
                cache_read: prices.cache_read,
                cache_write: prices.cache_write,
            }),
            auto_fold: options.auto_fold.unwrap_or(defaults.auto_fold),
            keep_tools: options.keep_tools.unwrap_or_default(),
            ..defaults
        }
    }
}

/// Both directions for the types that go in and come out, whose shapes are the same on each side.
macro_rules! convert_messages {
    ($from:ident => $to:ident) => {
        impl From<$from::Message> for $to::Message {
            fn from(message: $from::Message) -> Self {
                match message {
                    $from::Message::User(content) => Self::User(each(content)),
                    $from::Message::Response(response) => Self::Response($to::Response {
                        blocks: each(response.blocks),
                        context_tokens: response.context_tokens,
                    }),
                    $from::Message::ToolResult(result) => Self::ToolResult(result.into()),
                }
            }
        }

        impl From<$from::Call> for $to::Call {
            fn from(call: $from::Call) -> Self {
                Self {
                    id: call.id,
                    name: call.name,
                    arguments: call.arguments,
                    signature: call.signature,
                }
            }
        }

        impl From<$from::ToolResult> for $to::ToolResult {
            fn from(result: $from::ToolResult) -> Self {
                Self {
                    call_id: result.call_id,
                    content: each(result.content),
                    is_error: result.is_error,
                }
            }
        }
    };
}

convert_messages!(wit => native);
convert_messages!(native => wit);

impl From<wit::Part> for Part {
    fn from(part: wit::Part) -> Self {
        match part {
            wit::Part::Text(text) => Self::Text(text),
            wit::Part::Image(wit::Image { media_type, data }) => Self::Image { media_type, data },
        }
    }
}

impl From<Part> for wit::Part {
    fn from(part: Part) -> Self {
        match part {
            Part::Text(text) => Self::Text(text),
            Part::Image { media_type, data } => Self::Image(wit::Image { media_type, data }),
        }
    }
}

impl From<wit::Block> for Block {
    fn from(block: wit::Block) -> Self {
        match block {
            wit::Block::Text(text) => Self::Text(text),
            wit::Block::Thinking(wit::Thinking { text, signature }) => {
                Self::Thinking { text, signature }
            }
            wit::Block::Call(call) => Self::Call(call.into()),
        }
    }
}

impl From<Block> for wit::Block {
    fn from(block: Block) -> Self {
        match block {
            Block::Text(text) => Self::Text(text),
            Block::Thinking { text, signature } => {
                Self::Thinking(wit::Thinking { text, signature })
            }
            Block::Call(call) => Self::Call(call.into()),
        }
    }
}

impl From<Definition> for wit::Tool {
    fn from(tool: Definition) -> Self {
        Self {
            name: tool.name,
            description: tool.description,
            parameters: tool.parameters,
        }
    }
}

impl From<Error> for wit::Refusal {
    fn from(error: Error) -> Self {
        let message = error.to_string();
        let reason = match error {
            Error::NoSuchCall { id } => wit::Reason::NoSuchCall(id),
            Error::ResultsMissing { ids } => wit::Reason::ResultsMissing(ids),
            Error::UnknownTool { name } => wit::Reason::UnknownTool(name),
            Error::DuplicateCall { id } => wit::Reason::DuplicateCall(id),
            Error::InvalidArguments { id } => wit::Reason::InvalidArguments(id),
            Error::EmptyMessage => wit::Reason::EmptyMessage,
            Error::DamagedRecord { index } => wit::Reason::DamagedRecord(index),
            Error::NewerRecord { index } => wit::Reason::NewerRecord(index),
        };
        Self { reason, message }
    }
}
