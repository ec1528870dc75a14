//! A session as the moves to make again, with all that is the same in every replay worked out.

use hashbrown::{HashMap, HashSet};
use pleat_core::session_file::{Block, Move, Shell};

use crate::losses::{details, sentences};
use crate::message::{block_strings, joined_text};

/// Longer pauses are cut, so that the cache never expires for want of a user.
const LONGEST_PAUSE_MS: i64 = 4 * 60_000;

/// A session that is ready to be played any number of times.
pub struct Recording {
    pub(crate) steps: Vec<Step>,
}

/// One response, with what came before it and the results of its calls.
#[derive(Default)]
pub struct Step {
    pub arrivals: Vec<Input>,
    pub response: Vec<Block>,
    /// One for each call, in order.
    pub results: Vec<ToolResult>,
    /// Until the next response.
    pub pause_ms: u64,
    /// Those in the response's text and arguments that occurred earlier.
    pub details: Vec<String>,
    /// If the response is an answer.
    pub sentences: Vec<String>,
}

pub enum Input {
    User(Vec<Block>),
    Extension {
        custom_type: String,
        content: Vec<Block>,
    },
    Shell(Shell),
}

pub struct ToolResult {
    pub tool: String,
    pub content: Vec<Block>,
    pub is_error: bool,
}

impl Recording {
    /// Whatever follows the last response and its results is left out.
    pub fn new(moves: Vec<Move>) -> Self {
        let mut builder = Builder::default();
        for recorded in moves {
            builder.add(recorded);
        }
        let mut steps = builder.steps;
        let reused = reused_details(&steps);
        for (step, details) in steps.iter_mut().zip(reused) {
            step.details = details;
        }
        Self { steps }
    }

    /// How many responses it has.
    pub fn responses(&self) -> usize {
        self.steps.len()
    }

    /// In the order of their calls, with repeats.
    pub(crate) fn tools(&self) -> impl Iterator<Item = &str> {
        let results = self.steps.iter().flat_map(|step| &step.results);
        results.map(|result| result.tool.as_str())
    }
}

#[derive(Default)]
struct Builder {
    steps: Vec<Step>,
    arrivals: Vec<Input>,
    /// Where the latest call with each recorded id is.
    places: HashMap<String, CallPlace>,
    calls: usize,
    last_response_ms: Option<i64>,
}

struct CallPlace {
    step: usize,
    call: usize,
}

impl Builder {
    fn add(&mut self, recorded: Move) {
        match recorded {
            Move::User(content) => self.arrivals.push(Input::User(as_typed(content))),
            Move::Extension {
                custom_type,
                content,
            } => self.arrivals.push(Input::Extension {
                custom_type,
                content,
            }),
            Move::Shell(shell) => self.arrivals.push(Input::Shell(shell)),
            Move::Response { content, timestamp } => self.add_response(content, &timestamp),
            Move::Result {
                call_id,
                content,
                is_error,
            } => {
                if let Some(place) = self.places.get(&call_id) {
                    let result = &mut self.steps[place.step].results[place.call];
                    result.content = content;
                    result.is_error = is_error;
                }
            }
        }
    }

    fn add_response(&mut self, mut response: Vec<Block>, timestamp: &str) {
        response.retain(|block| match block {
            Block::Text(text) => !text.trim().is_empty(),
            Block::Image { .. } => false,
            _ => true,
        });
        if response.is_empty() {
            return;
        }
        let mut results = Vec::new();
        for block in &mut response {
            let Block::Call { id, name, .. } = block else {
                continue;
            };
            self.calls += 1;
            let recorded_id = std::mem::replace(id, format!("toolu_recorded_{}", self.calls));
            self.places.insert(
                recorded_id,
                CallPlace {
                    step: self.steps.len(),
                    call: results.len(),
                },
            );
            if is_our_tool(name) {
                name.insert_str(0, "recorded_");
            }
            results.push(ToolResult {
                tool: name.clone(),
                content: vec![Block::Text("No result provided".into())],
                is_error: true,
            });
        }
        // A response with no readable time follows the last one at once.
        let time = timestamp.parse().ok().map(jiff::Timestamp::as_millisecond);
        if let (Some(last), Some(before), Some(now)) =
            (self.steps.last_mut(), self.last_response_ms, time)
        {
            last.pause_ms = (now - before).clamp(0, LONGEST_PAUSE_MS) as u64;
        }
        self.last_response_ms = time;
        let answer = if results.is_empty() {
            joined_text(&response)
        } else {
            String::new()
        };
        self.steps.push(Step {
            arrivals: std::mem::take(&mut self.arrivals),
            sentences: sentences(&answer),
            response,
            results,
            ..Step::default()
        });
    }
}

/// A recorded call to one of these must not be taken for ours.
fn is_our_tool(name: &str) -> bool {
    matches!(name, "fold" | "recall" | "ask" | "fork") || name.starts_with("context_management_")
}

/// One text and then the images, as pi makes a prompt. A space keeps `/word` from being a command.
fn as_typed(mut content: Vec<Block>) -> Vec<Block> {
    let text = match joined_text(&content) {
        text if text.trim().is_empty() => "(no text)".to_owned(),
        text if text.starts_with('/') => format!(" {text}"),
        text => text,
    };
    content.retain(|block| matches!(block, Block::Image { .. }));
    content.insert(0, Block::Text(text));
    content
}

fn reused_details(steps: &[Step]) -> Vec<Vec<String>> {
    fn details_in(block: &Block) -> impl Iterator<Item = &str> {
        block_strings(block).into_iter().flat_map(details)
    }
    let mut known: HashSet<&str> = HashSet::new();
    let mut reused = Vec::new();
    for step in steps {
        for input in &step.arrivals {
            match input {
                Input::User(content) | Input::Extension { content, .. } => {
                    known.extend(content.iter().flat_map(details_in))
                }
                Input::Shell(shell) => known.extend(details(&shell.output)),
            }
        }
        let said = step
            .response
            .iter()
            .filter(|block| !matches!(block, Block::Thinking(_)));
        let used: HashSet<&str> = said.flat_map(details_in).collect();
        reused.push(
            used.intersection(&known)
                .map(|&detail| detail.to_owned())
                .collect(),
        );
        let results = step.results.iter().flat_map(|result| &result.content);
        known.extend(step.response.iter().chain(results).flat_map(details_in));
    }
    reused
}
