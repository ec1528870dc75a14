//! A model of pi's loop. It stores messages, sends requests, compacts, and calls the core's hooks.

use std::rc::Rc;

use pleat_core::hooks::{
    Arrival, CompactionChoice, CompactionReason, Draft, MessageKey, OutlineBlock, RunCause, TurnEnd,
};
use pleat_core::memory::MemoryHost;
use pleat_core::ports::{Entries, Row, ToolState};
use pleat_core::session_file::{Block, Shell};
use pleat_core::{Call, Options, Pleat};
use serde_json::Value;

use crate::cache::Prefix;
use crate::compaction::{Cut, RESERVE_TOKENS, Summariser, summary_content};
use crate::conditions::{Arm, Conditions};
use crate::context::{Context, apply_patches};
use crate::fault::Fault;
use crate::message::{
    Message, Sender, WireBlock, block_strings, chars, joined_text, shell_content, tokens,
};
use crate::pi_json::{self, Extras};
use crate::prompt::{Prompt, Tool};
use crate::provider::{Provider, Request};
use crate::recording::{Input, ToolResult};

/// Enough for any stamp.
const TAIL_BYTES: usize = 14;
/// An empty list in MessagePack.
const NO_NESTED_CALLS: [u8; 1] = [0x90];

pub struct Agent<'a> {
    pub provider: Provider,
    host: Rc<MemoryHost>,
    /// None in plain pi.
    pleat: Option<Pleat>,
    window: u32,
    tools: Vec<Tool>,
    prompt: Prompt,
    context: Context,
    summariser: Summariser,
    /// The messages of the last request, and its hash and size.
    sent: Vec<Rc<Message>>,
    sent_prefix: Prefix,
    is_running: bool,
    wants_turn_end: bool,
    /// Commands that the user ran during the run, which pi stores when it ends.
    held_shells: Vec<&'a Shell>,
    now_ms: u64,
}

impl<'a> Agent<'a> {
    pub fn new(tools: Vec<Tool>, arm: &Arm, conditions: &Conditions) -> Self {
        let host = Rc::new(MemoryHost::default());
        let state = |tool: &Tool| ToolState {
            name: tool.name.clone(),
            ours: false,
            active: true,
        };
        host.world().tools = tools.iter().map(state).collect();
        host.world().model = Some(conditions.model());
        let pleat = match arm {
            Arm::PlainPi => None,
            Arm::Pleat(tuning) => {
                let options = Options {
                    cwd: "/replay/project".into(),
                    home: "/replay/home".into(),
                    tuning: (**tuning).clone(),
                    ..Options::default()
                };
                Some(Pleat::open(host.clone(), options))
            }
        };
        Self {
            provider: Provider::new(conditions, pleat.is_none()),
            host,
            pleat,
            window: conditions.window,
            tools,
            prompt: Prompt::default(),
            context: Context::default(),
            summariser: Summariser::default(),
            sent: Vec::new(),
            sent_prefix: Prefix::default(),
            is_running: false,
            wants_turn_end: false,
            held_shells: Vec::new(),
            now_ms: 0,
        }
    }

    pub fn pleat(&self) -> Option<&Pleat> {
        self.pleat.as_ref()
    }

    pub fn is_running(&self) -> bool {
        self.is_running
    }

    pub fn wait(&mut self, ms: u64) {
        self.now_ms += ms;
        self.host.world().now = self.now_ms as f64;
    }

    /// In a run these steer. Otherwise the first user message starts one, and the others follow it.
    pub fn deliver(&mut self, arrivals: &'a [Input]) -> Result<(), Fault> {
        let mut prompts = Vec::new();
        for input in arrivals {
            match input {
                Input::Shell(shell) if self.is_running => self.held_shells.push(shell),
                Input::Shell(shell) => self.store_shell(shell),
                Input::Extension {
                    custom_type,
                    content,
                } => {
                    let sender = Sender::Extension {
                        custom_type: custom_type.clone(),
                    };
                    self.store(sender, content.clone(), Extras::default());
                }
                Input::User(content) if self.is_running => self.store_prompt(content.clone())?,
                Input::User(content) => prompts.push(content.clone()),
            }
        }
        if self.is_running {
            return Ok(());
        }
        if prompts.is_empty() {
            prompts.push(vec![Block::Text("Go on.".into())]);
        }
        self.start_run()?;
        prompts
            .into_iter()
            .try_for_each(|content| self.store_prompt(content))
    }

    /// Sends the next request. The provider's view then holds what the model can read.
    pub fn request(&mut self) -> Result<(), Fault> {
        self.sent = self.context.messages();
        if let Some(pleat) = &self.pleat {
            let lags = pleat.request_starts();
            if lags {
                let patches = pleat.patch_request(&keys(&self.sent));
                self.sent = apply_patches(std::mem::take(&mut self.sent), patches)?;
            }
        }
        let conversation = self.sent.iter().flat_map(|message| &message.wire);
        let blocks: Vec<&WireBlock> = self.prompt.wire.iter().chain(conversation).collect();
        let system = self.prompt.wire.len() - 1;
        let last_tool = system - 1;
        let breakpoints = vec![last_tool, system, blocks.len() - 1];
        let mut request = Request {
            blocks,
            breakpoints,
        };
        if let Some(pleat) = &self.pleat {
            place_anchor(pleat, &mut request);
            self.host.settle(pleat);
        }
        self.sent_prefix = self.provider.serve(&request, self.now_ms);
        Ok(())
    }

    /// The rest of the turn: the response, a result for each of its calls, and pi's check of the size.
    pub fn respond(&mut self, response: &[Block], results: &[ToolResult]) -> Result<(), Fault> {
        if let Some(pleat) = &self.pleat {
            let has_thinking = response
                .iter()
                .any(|block| matches!(block, Block::Thinking(_)));
            self.wants_turn_end |= pleat.response_ends(has_thinking);
        }
        let output = tokens(response.iter().flat_map(block_strings).map(chars).sum());
        let reported_tokens = self.sent_prefix.tokens + output;
        let sender = Sender::Assistant {
            signature: self.sent_prefix.hash,
        };
        self.store(
            sender,
            response.to_vec(),
            Extras {
                reported_tokens,
                ..Extras::default()
            },
        );
        self.context.report_tokens(reported_tokens);

        let calls: Vec<Call> = response.iter().filter_map(as_call).collect();
        self.announce(&calls);
        for (call, result) in calls.iter().zip(results) {
            self.store_result(&call.id, result)?;
        }
        self.end_turn()?;
        if self.context.tokens(self.prompt.estimate) > self.window.saturating_sub(RESERVE_TOKENS) {
            self.compact()?;
        }
        if calls.is_empty() {
            self.end_run();
        }
        Ok(())
    }

    pub fn auto_folds(&self) -> u32 {
        let entries = self.host.log.entries();
        entries
            .iter()
            .filter(|entry| pi_json::is_auto_fold(entry))
            .count() as u32
    }

    /// The last request, for a person to read. Of the system prompt it has only our part.
    pub fn readable_request(&self) -> String {
        let section = self.prompt.section.as_deref().unwrap_or_default();
        let total = self.sent_prefix.tokens;
        let mut parts = vec![format!(
            "=== system (the request has {total} tokens) ===\n{section}\n"
        )];
        let shown = self.sent.iter().filter(|message| !message.wire.is_empty());
        parts.extend(shown.map(|message| message.readable()));
        parts.join("\n")
    }

    fn start_run(&mut self) -> Result<(), Fault> {
        self.is_running = true;
        let section = self
            .pleat
            .as_ref()
            .and_then(|pleat| pleat.run_starts(RunCause::User));
        let mut tools = self.tools.clone();
        let world = self.host.world();
        for definition in &world.definitions {
            if world
                .tools
                .iter()
                .any(|tool| tool.active && tool.name == definition.name)
            {
                tools.push(Tool::ours(definition)?);
            }
        }
        drop(world);
        let prompt = Prompt::new(&tools, section);
        if !prompt.is_same_as(&self.prompt) {
            self.host
                .log
                .push(pi_json::entry_of(prompt.message.clone()));
            self.prompt = prompt;
        }
        Ok(())
    }

    fn end_run(&mut self) {
        self.is_running = false;
        for shell in std::mem::take(&mut self.held_shells) {
            self.store_shell(shell);
        }
        if let Some(pleat) = &self.pleat {
            pleat.run_settles();
            self.host.settle(pleat);
        }
    }

    /// pi starts all the calls of a response before any ends.
    fn announce(&self, calls: &[Call]) {
        let Some(pleat) = &self.pleat else { return };
        for call in calls {
            self.host.job(pleat, |job| pleat.tool_starts(job, call));
        }
        for call in calls {
            self.host.job(pleat, |job| pleat.tool_ends(job, &call.id));
        }
    }

    fn store(&mut self, sender: Sender, content: Vec<Block>, extras: Extras) {
        let row = self.host.log.size();
        let message = Message::new(sender, content, self.timestamp());
        // Only the core reads the log, so plain pi needs no more than its rows.
        let entry = match self.pleat {
            Some(_) => pi_json::message_entry(&message, extras),
            None => Value::Null,
        };
        self.host.log.push(entry);
        self.context.push(row, message);
    }

    /// No two entries get the same.
    fn timestamp(&self) -> u64 {
        self.now_ms + u64::from(self.host.log.size())
    }

    fn store_shell(&mut self, shell: &Shell) {
        self.store(
            Sender::Shell,
            shell_content(shell),
            Extras {
                shell: Some(shell),
                ..Extras::default()
            },
        );
    }

    fn store_prompt(&mut self, content: Vec<Block>) -> Result<(), Fault> {
        let arrival = Arrival::User(joined_text(&content));
        self.store_stamped(Sender::User, content, &arrival)
    }

    fn store_result(&mut self, call_id: &str, result: &ToolResult) -> Result<(), Fault> {
        if let Some(pleat) = self.pleat.as_ref().filter(|_| !result.is_error) {
            pleat.result_arrives(call_id, &joined_text(&result.content), &NO_NESTED_CALLS);
        }
        let text_bytes: usize = result
            .content
            .iter()
            .filter_map(Block::text)
            .map(str::len)
            .sum();
        let arrival = Arrival::ToolResult {
            call_id: call_id.to_owned(),
            text_bytes: text_bytes as u32,
        };
        let sender = Sender::Tool {
            call_id: call_id.to_owned(),
            name: result.tool.clone(),
            is_error: result.is_error,
        };
        self.store_stamped(sender, result.content.clone(), &arrival)
    }

    fn store_stamped(
        &mut self,
        sender: Sender,
        mut content: Vec<Block>,
        arrival: &Arrival,
    ) -> Result<(), Fault> {
        let mut extras = Extras::default();
        if let Some(stamping) = self.pleat.as_ref().and_then(|pleat| pleat.stamp(arrival)) {
            self.wants_turn_end |= stamping.wants_turn_end;
            if let (Some(text), Some(first)) = (stamping.text, content.first_mut()) {
                *first = Block::Text(text);
            }
            content.extend(stamping.blocks.into_iter().map(Block::Text));
            extras.mark = Some(serde_json::from_str(&stamping.mark)?);
        }
        self.store(sender, content, extras);
        Ok(())
    }

    fn end_turn(&mut self) -> Result<(), Fault> {
        let is_wanted = std::mem::take(&mut self.wants_turn_end);
        let Some(pleat) = self.pleat.as_ref().filter(|_| is_wanted) else {
            return Ok(());
        };
        for draft in pleat.turn_ends(TurnEnd::Completed) {
            let entry = match draft {
                Draft::Custom { custom_type, data } => {
                    pi_json::custom_entry(&custom_type, serde_json::from_str(&data)?)
                }
                Draft::Edit { target, content } => {
                    let content: Option<Value> =
                        content.as_deref().map(serde_json::from_str).transpose()?;
                    self.context
                        .edit(self.row_of(&target)?, content.as_ref().map(Block::list));
                    pi_json::edit_entry(&target, content.as_ref())
                }
                Draft::Rollover(_) => return Err(Fault::Rollover),
            };
            self.host.log.push(entry);
        }
        Ok(())
    }

    /// In a log in memory, an entry's id is its row.
    fn row_of(&self, id: &str) -> Result<Row, Fault> {
        match id.parse() {
            Ok(row) if row < self.host.log.size() => Ok(row),
            _ => Err(Fault::UnknownEntry(id.to_owned())),
        }
    }

    fn compact(&mut self) -> Result<(), Fault> {
        let Some(mut cut) = Cut::find(&self.context) else {
            return Ok(());
        };
        if let Some(pleat) = &self.pleat {
            match pleat.compaction_starts(CompactionReason::Threshold) {
                CompactionChoice::Proceed => {
                    cut.take_aid(pleat.compaction_aid(&keys(&cut.messages())))?
                }
                CompactionChoice::Cancel => {
                    pleat.compaction_failed();
                    return Ok(());
                }
                CompactionChoice::Rollover(_) => return Err(Fault::Rollover),
            }
        }
        let first_kept = cut.first_kept;
        let summary = self.summariser.summarise(cut, &mut self.provider);
        let message = Message::new(Sender::Summary, summary_content(&summary), self.timestamp());
        self.context.compact(message, first_kept);
        self.host.log.push(pi_json::compaction_entry(
            &summary,
            &first_kept.to_string(),
            &self.prompt.message,
        ));
        if let Some(pleat) = &self.pleat {
            pleat.compacted();
        }
        Ok(())
    }
}

fn keys(messages: &[Rc<Message>]) -> Vec<MessageKey> {
    messages
        .iter()
        .map(|message| pi_json::key(message))
        .collect()
}

fn as_call(block: &Block) -> Option<Call> {
    let Block::Call {
        id,
        name,
        arguments,
    } = block
    else {
        return None;
    };
    Some(Call {
        id: id.clone(),
        name: name.clone(),
        arguments: arguments.clone(),
    })
}

fn place_anchor(pleat: &Pleat, request: &mut Request) {
    let outline: Vec<OutlineBlock> = (request.blocks.iter().zip(0..))
        .map(|(block, at)| OutlineBlock {
            role: block.role,
            has_breakpoint: request.breakpoints.contains(&at),
            tail: tail(&block.text),
        })
        .collect();
    if let Some(anchor) = pleat.place_anchor(&outline, None) {
        request
            .breakpoints
            .retain(|&at| Some(at as u32) != anchor.remove);
        request.breakpoints.push(anchor.add as usize);
        request.breakpoints.sort_unstable();
    }
}

fn tail(text: &str) -> &str {
    let mut starts = text.len().saturating_sub(TAIL_BYTES)..=text.len();
    starts
        .find_map(|start| text.get(start..))
        .unwrap_or_default()
}
