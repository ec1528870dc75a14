//! Makes a recording's moves, and any re-reads that they need.

use pleat_core::session_file::Block;
use serde::Serialize;
use serde_json::json;

use crate::agent::Agent;
use crate::conditions::{Arm, Conditions};
use crate::examples::Examples;
use crate::fault::Fault;
use crate::losses::{Loss, Memory, edited_passages};
use crate::prompt::Tool;
use crate::recording::{Input, Recording, Step, ToolResult};

/// What one replay came to.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Outcome {
    /// In the recording.
    pub responses: u32,
    /// The tokens of each request but pi's summaries.
    pub sizes: Vec<u32>,
    /// Of all requests.
    pub tokens: u64,
    /// In tokens of plain input.
    pub cost: f64,
    /// Calls that replace text.
    pub edits: u32,
    /// Those whose text had left the view, and was read again.
    pub rereads: u32,
    /// At each prompt, the latest answers with no sentence in view.
    pub answers: Loss,
    /// Paths, identifiers, codes and numbers that the agent used again.
    pub details: Loss,
    /// Why Anthropic's API would have refused a request, for each that it would.
    pub rejected: Vec<String>,
    /// pi's summary requests, of which a compaction makes one or two.
    pub summaries: u32,
    /// Folds that the core made by itself.
    pub auto_folds: u32,
}

/// Plays the whole recording.
pub fn play(recording: &Recording, arm: &Arm, conditions: &Conditions) -> Result<Outcome, Fault> {
    let mut player = Player::new(recording, arm, conditions);
    for step in &recording.steps {
        player.lead_up_to(step)?;
        player.respond(step)?;
    }
    player.finish(recording)
}

/// The request that a response answers, as text to read. Responses count from 1, and there is none
/// if the recording has no such response.
pub fn request_before(
    response: usize,
    recording: &Recording,
    arm: &Arm,
    conditions: &Conditions,
) -> Result<Option<String>, Fault> {
    let Some([earlier @ .., wanted]) = recording.steps.get(..response) else {
        return Ok(None);
    };
    let mut player = Player::new(recording, arm, conditions);
    for step in earlier {
        player.lead_up_to(step)?;
        player.respond(step)?;
    }
    player.lead_up_to(wanted)?;
    Ok(Some(player.agent.readable_request()))
}

/// Every fold's forecast, with what then happened.
pub fn examples(
    recording: &Recording,
    arm: &Arm,
    conditions: &Conditions,
) -> Result<Examples, Fault> {
    let mut player = Player::new(recording, arm, conditions);
    let (sender, forecasts) = std::sync::mpsc::channel();
    if let Some(pleat) = player.agent.pleat() {
        pleat.watch_forecasts(move |forecast| {
            sender
                .send(forecast)
                .expect("the receiver outlives the replay")
        });
    }
    let mut examples = Examples::default();
    for (at, step) in recording.steps.iter().enumerate() {
        player.lead_up_to(step)?;
        for forecast in forecasts.try_iter() {
            examples.add(forecast, &recording.steps[at..]);
        }
        player.respond(step)?;
    }
    Ok(examples)
}

struct Player<'a> {
    agent: Agent<'a>,
    memory: Memory<'a>,
    /// The results of the last response, which count as seen after any steer.
    unseen: &'a [ToolResult],
    edits: u32,
    rereads: u32,
}

impl<'a> Player<'a> {
    fn new(recording: &Recording, arm: &Arm, conditions: &Conditions) -> Self {
        Self {
            agent: Agent::new(Tool::of_agent(recording.tools()), arm, conditions),
            memory: Memory::default(),
            unseen: &[],
            edits: 0,
            rereads: 0,
        }
    }

    /// Everything up to and including the request that the step's response answers.
    fn lead_up_to(&mut self, step: &'a Step) -> Result<(), Fault> {
        self.see(&step.arrivals);
        self.agent.deliver(&step.arrivals)?;
        self.agent.request()?;
        let view = &self.agent.provider.view;
        if step
            .arrivals
            .iter()
            .any(|input| matches!(input, Input::User(_)))
        {
            self.memory.check_answers(view);
        }
        self.memory.check_details(&step.details, view);
        self.reread_for(&step.response)
    }

    fn see(&mut self, arrivals: &'a [Input]) {
        for input in arrivals {
            match input {
                Input::User(content) | Input::Extension { content, .. } => {
                    self.memory.see_all(content)
                }
                Input::Shell(shell) => self.memory.see(&shell.output),
            }
        }
        for result in self.unseen {
            if result.tool == "read" {
                for text in result.content.iter().filter_map(Block::text) {
                    self.memory.read(text.into());
                }
            } else {
                self.memory.see_all(&result.content);
            }
        }
    }

    /// One more turn, if the response edits text that is out of view.
    fn reread_for(&mut self, response: &[Block]) -> Result<(), Fault> {
        let mut calls = Vec::new();
        let mut texts = Vec::new();
        for block in response {
            let Block::Call { arguments, .. } = block else {
                continue;
            };
            let passages = edited_passages(arguments);
            self.edits += u32::from(!passages.is_empty());
            let Some(text) = self.lost_sources(&passages) else {
                continue;
            };
            self.rereads += 1;
            let path = arguments["path"]
                .as_str()
                .or(arguments["file_path"].as_str());
            calls.push(Block::Call {
                id: format!("toolu_reread_{}", self.rereads),
                name: "read".into(),
                arguments: json!({ "path": path.unwrap_or("file"), "offset": 1 }),
            });
            texts.push(text);
        }
        if calls.is_empty() {
            return Ok(());
        }
        let mut results = Vec::new();
        for text in texts {
            self.memory.read(text.clone().into());
            results.push(ToolResult {
                tool: "read".into(),
                content: vec![Block::Text(text)],
                is_error: false,
            });
        }
        self.agent.respond(&calls, &results)?;
        self.agent.request()
    }

    fn lost_sources(&self, passages: &[&str]) -> Option<String> {
        let mut sources = Vec::new();
        for passage in passages {
            let source = self.memory.lost_source(passage, &self.agent.provider.view);
            sources.extend(source.filter(|source| !sources.contains(source)));
        }
        (!sources.is_empty()).then(|| sources.join("\n"))
    }

    fn respond(&mut self, step: &'a Step) -> Result<(), Fault> {
        self.memory.see_all(&step.response);
        self.memory.answer(&step.sentences);
        self.unseen = &step.results;
        self.agent.respond(&step.response, &step.results)?;
        self.agent.wait(step.pause_ms);
        Ok(())
    }

    fn finish(mut self, recording: &Recording) -> Result<Outcome, Fault> {
        if self.agent.is_running() {
            self.agent.request()?;
            self.agent.respond(&[Block::Text("Done.".into())], &[])?;
        }
        let auto_folds = self.agent.auto_folds();
        let bill = self.agent.provider.bill;
        Ok(Outcome {
            responses: recording.responses() as u32,
            sizes: bill.sizes,
            tokens: bill.tokens,
            cost: bill.cost,
            edits: self.edits,
            rereads: self.rereads,
            answers: self.memory.answers,
            details: self.memory.details,
            rejected: bill.rejected,
            summaries: bill.summaries,
            auto_folds,
        })
    }
}
