//! What the models of need are fitted on: each case of a forecast, and whether it came true.

use hashbrown::HashSet;
use pleat_core::session_file::Block;
use pleat_core::{Case, Feature, Forecast};

use crate::losses::{details, edited_passages};
use crate::message::block_strings;
use crate::recording::{Input, Step};

/// Responses that are looked ahead: about two folds, since what one drops the next cannot keep.
const HORIZON: usize = 20;
/// A shorter line could be from anywhere.
const TELLING_BYTES: usize = 12;

/// One case.
pub struct Example {
    /// What the model saw.
    pub features: Vec<Feature>,
    /// What it should have said, from 0 to 1.
    pub need: f32,
}

/// For both models.
#[derive(Default)]
pub struct Examples {
    /// Needed if the agent wrote it before anything showed it afresh.
    pub details: Vec<Example>,
    /// Needed if the agent edited it without having seen that text afresh. An edit counts once,
    /// and is shared among the passages that hold its lines.
    pub edits: Vec<Example>,
}

/// One that relied on text from before the fold.
struct Edit<'a> {
    path: &'a str,
    lines: HashSet<&'a str>,
}

#[derive(Default)]
struct Future<'a> {
    needed_details: HashSet<&'a str>,
    edits: Vec<Edit<'a>>,
    shown_details: HashSet<&'a str>,
    shown: Vec<&'a str>,
}

impl Examples {
    /// `steps` begin with the one whose request had the fold.
    pub(crate) fn add(&mut self, forecast: Forecast, steps: &[Step]) {
        let mut future = Future::default();
        for (at, step) in steps.iter().take(HORIZON).enumerate() {
            if at > 0 {
                future.arrive(&step.arrivals);
            }
            future.respond(&step.response);
            for result in &step.results {
                future.show(&result.content);
            }
        }
        for case in forecast.details {
            let was_needed = future.needed_details.contains(case.text.as_str());
            self.details.push(Example {
                features: case.features,
                need: f32::from(u8::from(was_needed)),
            });
        }
        let mut needs = vec![0.0; forecast.passages.len()];
        for edit in &future.edits {
            let held: Vec<usize> = forecast
                .passages
                .iter()
                .map(|passage| edit.lines_in(passage))
                .collect();
            let all = held.iter().sum::<usize>().max(edit.lines.len()).max(1);
            for (need, lines) in needs.iter_mut().zip(held) {
                *need += lines as f32 / all as f32;
            }
        }
        let example = |(case, need): (Case, f32)| Example {
            features: case.features,
            need: need.min(1.0),
        };
        self.edits
            .extend(forecast.passages.into_iter().zip(needs).map(example));
    }
}

impl<'a> Future<'a> {
    fn show(&mut self, content: &'a [Block]) {
        for text in content.iter().flat_map(block_strings) {
            self.shown.push(text);
            self.shown_details.extend(details(text));
        }
    }

    fn arrive(&mut self, arrivals: &'a [Input]) {
        for input in arrivals {
            match input {
                Input::User(content) | Input::Extension { content, .. } => self.show(content),
                Input::Shell(shell) => self.shown_details.extend(details(&shell.output)),
            }
        }
    }

    fn respond(&mut self, response: &'a [Block]) {
        for block in response
            .iter()
            .filter(|block| !matches!(block, Block::Thinking(_)))
        {
            let written = block_strings(block).into_iter().flat_map(details);
            self.needed_details
                .extend(written.filter(|detail| !self.shown_details.contains(detail)));
            let Block::Call { arguments, .. } = block else {
                continue;
            };
            let path = arguments["path"]
                .as_str()
                .or(arguments["file_path"].as_str())
                .unwrap_or_default();
            let is_unseen = |old: &&str| !self.shown.iter().any(|shown| shown.contains(old));
            let lines = edited_passages(arguments)
                .into_iter()
                .filter(is_unseen)
                .flat_map(str::lines);
            let lines: HashSet<&str> = lines
                .map(str::trim)
                .filter(|line| line.len() >= TELLING_BYTES)
                .collect();
            if !lines.is_empty() {
                self.edits.push(Edit { path, lines });
            }
        }
        self.shown.extend(response.iter().flat_map(block_strings));
    }
}

impl Edit<'_> {
    fn lines_in(&self, passage: &Case) -> usize {
        let name = passage
            .file
            .as_deref()
            .and_then(|file| file.rsplit('/').next());
        if !self.path.ends_with(name.unwrap_or_default()) {
            return 0;
        }
        passage
            .text
            .lines()
            .filter(|line| self.lines.contains(line.trim()))
            .count()
    }
}
