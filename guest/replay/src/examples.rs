//! What the models of need are fitted on: each case of a forecast, and whether it came true.

use hashbrown::{HashMap, HashSet};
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
    /// What it should have said.
    pub was_needed: bool,
}

/// For both models.
#[derive(Default)]
pub struct Examples {
    /// Needed if the agent wrote it before anything showed it afresh.
    pub details: Vec<Example>,
    /// Needed if the agent edited it without having seen that text afresh.
    pub edits: Vec<Example>,
}

#[derive(Default)]
struct Future<'a> {
    needed_details: HashSet<&'a str>,
    /// The lines that edits relied on, each with the paths of those edits.
    needed_lines: HashMap<&'a str, Vec<&'a str>>,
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
                was_needed,
            });
        }
        for case in forecast.passages {
            let was_needed = future.edits(&case);
            self.edits.push(Example {
                features: case.features,
                was_needed,
            });
        }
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
            for old in edited_passages(arguments) {
                if self.shown.iter().any(|shown| shown.contains(old)) {
                    continue;
                }
                for line in old
                    .lines()
                    .map(str::trim)
                    .filter(|line| line.len() >= TELLING_BYTES)
                {
                    self.needed_lines.entry(line).or_default().push(path);
                }
            }
        }
        for text in response.iter().flat_map(block_strings) {
            self.shown.push(text);
        }
    }

    fn edits(&self, passage: &Case) -> bool {
        let name = passage
            .file
            .as_deref()
            .and_then(|file| file.rsplit('/').next())
            .unwrap_or_default();
        let paths = passage
            .text
            .lines()
            .filter_map(|line| self.needed_lines.get(line.trim()));
        paths.flatten().any(|path| path.ends_with(name))
    }
}
