//! Where a file cannot be read, the agent's later calls are all that tells what has changed in it.

use hashbrown::HashMap;

use super::passages::without_notice;
use super::snapshot::Snapshot;
use crate::session::{Action, Quote, Stamp};

/// Fewer letters and digits than this could be any line.
const TELLING_LETTERS: usize = 10;

struct Event<'a> {
    stamp: Stamp,
    action: &'a Action,
}

pub struct Edits<'a> {
    snapshot: &'a Snapshot,
    /// By file, oldest first: its changes, and the reads that showed all of it.
    events: HashMap<&'a str, Vec<Event<'a>>>,
}

/// Edit tools forgive the style of quotes and dashes, and white space.
fn letters(line: &str) -> String {
    line.chars().filter(|c| c.is_alphanumeric()).collect()
}

impl<'a> Edits<'a> {
    pub fn of(snapshot: &'a Snapshot) -> Self {
        let mut events: HashMap<&str, Vec<Event>> = HashMap::new();
        for (_, exchange) in snapshot
            .exchanges()
            .filter(|(_, exchange)| !exchange.is_error)
        {
            let is_complete = exchange.output.lines().nth(1).is_some()
                && without_notice(&exchange.output) == exchange.output;
            for touch in &exchange.touches {
                if touch.action.changes_file()
                    || touch.action == (Action::Read { whole: true }) && is_complete
                {
                    events.entry(&touch.path).or_default().push(Event {
                        stamp: exchange.result.stamp,
                        action: &touch.action,
                    });
                }
            }
        }
        Self { snapshot, events }
    }

    fn since(&self, file: &str, stamp: Stamp) -> impl Iterator<Item = &Action> {
        self.events
            .get(file)
            .into_iter()
            .flatten()
            .filter(move |event| event.stamp > stamp)
            .map(|event| event.action)
    }

    pub fn last_action(&self, file: &str) -> Option<&Action> {
        self.since(file, Stamp(0)).last()
    }

    /// The parts of a quote that nothing later has touched.
    pub fn untouched(&self, quote: &Quote) -> Vec<String> {
        let mut parts = vec![quote.text.lines().collect::<Vec<_>>()];
        if let Some(file) = &quote.file {
            if self
                .snapshot
                .files
                .get(file)
                .is_some_and(|file| file.changed_after > Some(quote.stamp))
            {
                return Vec::new();
            }
            for action in self.since(file, quote.stamp) {
                let Action::Replace { old, new } = action else {
                    return Vec::new();
                };
                parts = cut(parts, old, new);
            }
        }
        parts
            .into_iter()
            .filter(|lines| !lines.is_empty())
            .map(|lines| lines.join("\n"))
            .collect()
    }
}

/// Takes out the lines that an edit changed, and splits where it put new ones.
fn cut<'t>(parts: Vec<Vec<&'t str>>, old: &str, new: &str) -> Vec<Vec<&'t str>> {
    let (old, new): (Vec<&str>, Vec<&str>) = (old.lines().collect(), new.lines().collect());
    let same_before = old.iter().zip(&new).take_while(|(a, b)| a == b).count();
    let rest = old[same_before..]
        .iter()
        .rev()
        .zip(new[same_before..].iter().rev());
    let changed = same_before..old.len() - rest.take_while(|(a, b)| a == b).count();
    let old: Vec<String> = old.into_iter().map(letters).collect();
    let telling: Vec<&String> = old[changed.clone()]
        .iter()
        .filter(|line| line.len() >= TELLING_LETTERS)
        .collect();

    let mut left = Vec::new();
    for part in parts {
        let lines: Vec<String> = part.iter().map(|line| letters(line)).collect();
        let places: Vec<usize> = (0..lines.len())
            .filter(|&at| stands_at(&old, &lines[at..]))
            .collect();
        let mut start = 0;
        let mut cut_out = |from: usize, to: usize| {
            left.push(part[start..from.max(start)].to_vec());
            start = to.max(start);
        };
        for at in &places {
            cut_out(at + changed.start, at + changed.end);
        }
        // The part may hold only some of the old text.
        for (at, line) in lines.iter().enumerate().filter(|_| places.is_empty()) {
            if telling.iter().any(|gone| line.contains(gone.as_str())) {
                cut_out(at, at + 1);
            }
        }
        left.push(part[start..].to_vec());
    }
    left.retain(|part| !part.is_empty());
    left
}

/// An edit may begin and end inside a line.
fn stands_at(old: &[String], lines: &[String]) -> bool {
    let holds = |(old, line): (&String, &String)| {
        if old.is_empty() {
            true
        } else {
            line.contains(old.as_str())
        }
    };
    old.len() <= lines.len()
        && old.iter().any(|line| !line.is_empty())
        && old.iter().zip(lines).all(holds)
}

#[cfg(test)]
mod tests {
    use super::cut;

    #[test]
    fn only_the_changed_lines_go_however_the_quotes_were_typed() {
        let part = vec!["one", "say(\"don’t\");", "three", "four"];
        assert_eq!(
            cut(vec![part], "say(\"don't\");\nthree", "say();\nthree"),
            [vec!["one"], vec!["three", "four"]]
        );
    }

    #[test]
    fn an_insertion_splits_a_passage() {
        assert_eq!(
            cut(vec![vec!["one", "two"]], "one", "one\nhalf"),
            [["one"], ["two"]]
        );
    }
}
