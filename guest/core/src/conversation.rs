//! Folding for any agent: push messages, and get those to send.
//!
//! ```
//! use pleat_core::conversation::{Block, Conversation, Message, Options, Part, Response, Thinking};
//!
//! let options = Options::new(200_000, Thinking::Bound);
//! let mut conversation = Conversation::new(&options);
//! conversation.push(Message::User(vec![Part::Text("Hello.".into())]))?;
//!
//! let request = conversation.request()?;
//! assert_eq!(request.messages.len(), 1);
//! // Send `request.messages`, with `request.prompt_section` and `request.tools` beside your own.
//! conversation.push(Message::Response(Response {
//!     blocks: vec![Block::Text("Hello to you.".into())],
//!     context_tokens: None,
//! }))?;
//!
//! let records = conversation.take_records();
//! let mut later = Conversation::restore(&options, &records)?;
//! assert_eq!(later.request()?, conversation.request()?);
//! # Ok::<(), pleat_core::conversation::Error>(())
//! ```

mod error;
mod messages;
mod options;
mod records;

use std::rc::Rc;

pub use self::error::Error;
pub use self::messages::{Block, Call, Message, Request, Response, ToolResult};
pub use self::options::{Options, Thinking};
use self::records::Chain;
use crate::hooks::{Arrival, RunCause, TurnEnd};
use crate::memory::MemoryHost;
use crate::ports::Tools;
pub use crate::ports::{Definition, ListPrices, Part};
use crate::session::portable::{self, Projection};
use crate::{MemoryLog, Pleat};

/// Our other tools need side requests to a model.
const OFFERED: [&str; 2] = ["fold", "recall"];

/// One conversation and its archive. A call that returns an error has changed nothing.
pub struct Conversation {
    host: Rc<MemoryHost>,
    pleat: Pleat,
    thinking: Thinking,
    prompt_section: String,
    projection: Projection,
    chain: Chain,
}

impl Conversation {
    /// An empty conversation.
    pub fn new(options: &Options) -> Self {
        Self::open(options, MemoryLog::default(), Chain::default())
    }

    /// Continues from all that [`Self::take_records`] has given, or from any prefix of it. New
    /// records follow that prefix. It may end among a response's calls: see [`Self::open_calls`].
    pub fn restore(options: &Options, records: &[String]) -> Result<Self, Error> {
        let mut chain = Chain::default();
        let mut entries = Vec::with_capacity(records.len());
        for record in records {
            entries.push(chain.read(record)?);
        }
        Ok(Self::open(options, MemoryLog::new(entries), chain))
    }

    fn open(options: &Options, log: MemoryLog, chain: Chain) -> Self {
        let mut host = MemoryHost::default();
        host.log = log;
        host.world().model = Some(options.model());
        host.world().settings = portable::settings(options);
        let host = Rc::new(host);
        let place = crate::Options {
            cwd: "/".into(),
            home: "/~".into(),
            ..crate::Options::default()
        };
        let pleat = Pleat::open(host.clone(), place);

        let declared = host.registered().into_iter().map(|tool| tool.name);
        let withheld: Vec<String> = declared.filter(|name| !is_offered(name)).collect();
        host.set_active(&withheld, false);
        let prompt_section = pleat.run_starts(RunCause::Extension).unwrap_or_default();
        let mut conversation = Self {
            host,
            pleat,
            thinking: options.thinking,
            prompt_section,
            projection: Projection::default(),
            chain,
        };
        conversation.settle();
        conversation
    }

    /// Sets the time, in milliseconds since 1970. It is optional: after a pause long enough to
    /// empty the provider's cache, auto-fold acts sooner.
    pub fn set_time(&mut self, now: f64) {
        self.host.world().now = now;
    }

    /// Adds a message. After a response with calls, only their results may follow, in any order.
    pub fn push(&mut self, message: Message) -> Result<(), Error> {
        match message {
            Message::User(content) => self.push_user(&content),
            Message::Response(response) => self.push_response(&response),
            Message::ToolResult(result) => {
                let call = self.open_call(&result.call_id)?;
                self.tool_starts(&call);
                self.store_result(&call, &result, None);
                Ok(())
            }
        }
    }

    /// What to send now. This is when auto-fold acts.
    pub fn request(&mut self) -> Result<Request, Error> {
        self.expect_no_open_calls()?;
        // Edits are stored at once, since patching a request takes work for each message that they hide.
        while self.pleat.request_starts() {
            let drafts = self.pleat.turn_ends(TurnEnd::Completed);
            if drafts.is_empty() {
                break;
            }
            for draft in drafts {
                self.host.log.push(portable::drafted(draft));
            }
        }
        self.settle();
        let mut tools = self.host.world().definitions.clone();
        tools.retain(|tool| is_offered(&tool.name));
        Ok(Request {
            messages: self.projection.messages(&self.host.log.entries()),
            prompt_section: self.prompt_section.clone(),
            tools,
        })
    }

    /// The calls of the last response that have no result yet.
    pub fn open_calls(&self) -> Vec<Call> {
        self.projection.open_calls().to_vec()
    }

    /// Runs an open call to one of [`Request::tools`], and pushes the result that it returns.
    /// Wrong arguments are the model's mistake, and give a result that tells it so.
    pub fn run_tool(&mut self, call_id: &str) -> Result<ToolResult, Error> {
        let call = self.open_call(call_id)?;
        if !is_offered(&call.name) {
            return Err(Error::UnknownTool { name: call.name });
        }
        self.tool_starts(&call);
        let pleat = &self.pleat;
        let reply = self
            .host
            .job(pleat, |job| pleat.call_tool(job, call.clone()));
        let result = ToolResult {
            call_id: call.id.clone(),
            content: reply.content,
            is_error: reply.is_error,
        };
        self.store_result(&call, &result, reply.details.as_deref());
        Ok(result)
    }

    /// Says that the agent's own system prompt or tools have changed, which voids bound thinking.
    pub fn prompt_changed(&mut self) -> Result<(), Error> {
        self.expect_no_open_calls()?;
        self.host.log.push(portable::prompt_change(self.now()));
        Ok(())
    }

    /// The records that are new since the last call, to append to those before. Each is one line.
    pub fn take_records(&mut self) -> Vec<String> {
        let entries = self.host.log.entries();
        let new = &entries[self.chain.length()..];
        let mut records = Vec::with_capacity(new.len());
        for entry in new {
            records.push(self.chain.write(entry));
        }
        records
    }

    /// Lines for the user since the last call, such as what has been folded.
    pub fn take_notifications(&mut self) -> Vec<String> {
        let notifications = std::mem::take(&mut self.host.world().notifications);
        // Any later line is about pi's commands.
        let first_lines = notifications.iter().filter_map(|text| text.lines().next());
        first_lines.map(str::to_owned).collect()
    }

    fn push_user(&mut self, content: &[Part]) -> Result<(), Error> {
        self.expect_no_open_calls()?;
        if content.iter().all(portable::is_blank) {
            return Err(Error::EmptyMessage);
        }
        self.pleat.run_settles();
        self.pleat.run_starts(RunCause::User);
        let opening = match &content[0] {
            Part::Text(text) => text.clone(),
            Part::Image { .. } => String::new(),
        };
        let stamping = self.pleat.stamp(&Arrival::User(opening));
        let entry = portable::user(content, stamping, self.now());
        self.host.log.push(entry);
        self.settle();
        Ok(())
    }

    fn push_response(&mut self, response: &Response) -> Result<(), Error> {
        self.expect_no_open_calls()?;
        let entry = portable::response(response, self.thinking, self.now())?;
        let is_thinking = |block: &Block| matches!(block, Block::Thinking { .. });
        // Any edits that it asks for are stored before the next request.
        self.pleat
            .response_ends(response.blocks.iter().any(is_thinking));
        self.host.log.push(entry);
        self.settle();
        Ok(())
    }

    fn tool_starts(&self, call: &crate::Call) {
        let pleat = &self.pleat;
        self.host.job(pleat, |job| pleat.tool_starts(job, call));
    }

    fn store_result(&mut self, call: &crate::Call, result: &ToolResult, details: Option<&str>) {
        let pleat = &self.pleat;
        self.host.job(pleat, |job| pleat.tool_ends(job, &call.id));
        let text = result.text();
        if !result.is_error {
            pleat.result_arrives(&call.id, &text, &[]);
        }
        let stamping = pleat.stamp(&Arrival::ToolResult {
            call_id: call.id.clone(),
            text_bytes: text.len() as u32,
        });
        let entry = portable::result(result, &call.name, details, stamping, self.now());
        self.host.log.push(entry);
        self.settle();
    }

    /// Lets background work end, and takes in what is new in the log.
    fn settle(&mut self) {
        self.host.settle(&self.pleat);
        self.projection.catch_up(&self.host.log.entries());
    }

    fn now(&self) -> f64 {
        self.host.world().now
    }

    fn open_call(&self, id: &str) -> Result<crate::Call, Error> {
        let mut calls = self.projection.open_calls().iter();
        match calls.find(|call| call.id == id) {
            Some(call) => portable::engine_call(call),
            None => Err(Error::NoSuchCall { id: id.to_owned() }),
        }
    }

    fn expect_no_open_calls(&self) -> Result<(), Error> {
        match self.projection.open_calls() {
            [] => Ok(()),
            calls => Err(Error::ResultsMissing {
                ids: calls.iter().map(|call| call.id.clone()).collect(),
            }),
        }
    }
}

fn is_offered(tool: &str) -> bool {
    OFFERED.contains(&tool)
}
