//! Where a file cannot be read, the agent's later calls are all that tells what has changed in it.

use std::ops::Range;

use hashbrown::HashMap;

use super::matching::unnumbered;
use super::passages::without_notice;
use super::snapshot::Snapshot;
use crate::session::{Action, Quote, Stamp};

/// Fewer letters and digits than this could be any line.
const TELLING_LETTERS: usize = 10;

struct Event<'a> {
    stamp: Stamp,
    action: &'a Action,
    replacement: Option<Replacement>,
}

pub struct Edits<'a> {
    snapshot: &'a Snapshot,
    /// By file, oldest first: its changes, and the reads that showed all of it.
    events: HashMap<&'a str, Vec<Event<'a>>>,
    /// By their letters, the lines that edits took out, each with the last time.
    replaced: HashMap<String, Stamp>,
}

/// Edit tools forgive the style of quotes and dashes, and white space.
fn letters(line: &str) -> String {
    let mut letters = String::with_capacity(line.len());
    letters.extend(line.chars().filter(|c| c.is_alphanumeric()));
    letters
}

impl<'a> Edits<'a> {
    pub fn of(snapshot: &'a Snapshot) -> Self {
        let mut events: HashMap<&str, Vec<Event>> = HashMap::new();
        let mut replaced = HashMap::new();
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
                    let stamp = exchange.result.stamp;
                    let replacement = match &touch.action {
                        Action::Replace { old, new } => Some(Replacement::of(old, new)),
                        _ => None,
                    };
                    let gone = replacement.iter().flat_map(Replacement::telling_lines);
                    replaced.extend(gone.map(|line| (line.clone(), stamp)));
                    events.entry(&touch.path).or_default().push(Event {
                        stamp,
                        action: &touch.action,
                        replacement,
                    });
                }
            }
        }
        Self {
            snapshot,
            events,
            replaced,
        }
    }

    fn since(&self, file: &str, stamp: Stamp) -> impl Iterator<Item = &Event<'a>> {
        self.events
            .get(file)
            .into_iter()
            .flatten()
            .filter(move |event| event.stamp > stamp)
    }

    pub fn last_action(&self, file: &str) -> Option<&Action> {
        self.since(file, Stamp(0)).last().map(|event| event.action)
    }

    /// The parts of a quote that nothing later has touched.
    pub fn untouched(&self, quote: &Quote) -> Vec<String> {
        let lines = Line::list(&quote.text);
        let mut parts = vec![&lines[..]];
        if let Some(file) = &quote.file {
            if self
                .snapshot
                .files
                .get(file)
                .is_some_and(|file| file.changed_after > Some(quote.stamp))
            {
                return Vec::new();
            }
            for event in self.since(file, quote.stamp) {
                let Some(replacement) = &event.replacement else {
                    return Vec::new();
                };
                parts = cut(&parts, replacement);
            }
        } else {
            parts = lines
                .split(|line| self.was_replaced(line, quote.stamp))
                .collect();
        }
        parts
            .into_iter()
            .filter(|part| !part.is_empty())
            .map(Line::join)
            .collect()
    }

    /// A search or a diff shows lines of files too.
    fn was_replaced(&self, line: &Line, seen: Stamp) -> bool {
        let is_gone = |letters: &str| self.replaced.get(letters).is_some_and(|&when| when > seen);
        is_gone(&line.letters) || unnumbered(line.text).is_some_and(|bare| is_gone(&letters(bare)))
    }
}

struct Line<'a> {
    text: &'a str,
    letters: String,
}

impl<'a> Line<'a> {
    fn list(text: &'a str) -> Vec<Self> {
        text.lines()
            .map(|text| Self {
                text,
                letters: letters(text),
            })
            .collect()
    }

    fn join(lines: &[Self]) -> String {
        lines
            .iter()
            .map(|line| line.text)
            .collect::<Vec<_>>()
            .join("\n")
    }
}

struct Replacement {
    /// The letters of each line of the old text.
    old: Vec<String>,
    /// Those of them that the new text does not have in their place.
    changed: Range<usize>,
}

impl Replacement {
    fn of(old: &str, new: &str) -> Self {
        let old: Vec<&str> = old.lines().collect();
        let new: Vec<&str> = new.lines().collect();
        let same_before = old.iter().zip(&new).take_while(|(a, b)| a == b).count();
        let rest = old[same_before..]
            .iter()
            .rev()
            .zip(new[same_before..].iter().rev());
        let changed = same_before..old.len() - rest.take_while(|(a, b)| a == b).count();
        Self {
            old: old.into_iter().map(letters).collect(),
            changed,
        }
    }

    fn telling_lines(&self) -> impl Iterator<Item = &String> {
        self.old[self.changed.clone()]
            .iter()
            .filter(|line| line.len() >= TELLING_LETTERS)
    }

    /// An edit may begin and end inside a line.
    fn stands_at(&self, lines: &[Line]) -> bool {
        let holds = |(old, line): (&String, &Line)| line.letters.contains(old.as_str());
        self.old.len() <= lines.len()
            && self.old.iter().zip(lines).all(holds)
            && self.old.iter().any(|line| !line.is_empty())
    }
}

/// Takes out the lines that an edit changed, and splits where it put new ones.
fn cut<'p, 't>(parts: &[&'p [Line<'t>]], edit: &Replacement) -> Vec<&'p [Line<'t>]> {
    let mut left = Vec::new();
    for &part in parts {
        let places = (0..part.len()).filter(|&at| edit.stands_at(&part[at..]));
        let mut gaps: Vec<Range<usize>> = places
            .map(|at| at + edit.changed.start..at + edit.changed.end)
            .collect();
        if gaps.is_empty() {
            // The part may hold only some of the old text.
            let is_gone = |&at: &usize| {
                edit.telling_lines()
                    .any(|gone| part[at].letters.contains(gone.as_str()))
            };
            gaps.extend((0..part.len()).filter(is_gone).map(|at| at..at + 1));
        }
        let mut start = 0;
        for gap in gaps {
            left.push(&part[start..gap.start.max(start)]);
            start = gap.end.max(start);
        }
        left.push(&part[start..]);
    }
    left.retain(|part| !part.is_empty());
    left
}

#[cfg(test)]
mod tests {
    use super::*;

    fn left_of(text: &str, old: &str, new: &str) -> Vec<String> {
        cut(&[&Line::list(text)], &Replacement::of(old, new))
            .into_iter()
            .map(Line::join)
            .collect()
    }

    #[test]
    fn only_the_changed_lines_go_however_the_quotes_were_typed() {
        let left = left_of(
            "one\nsay(\"don’t\");\nthree\nfour",
            "say(\"don't\");\nthree",
            "say();\nthree",
        );
        assert_eq!(left, ["one", "three\nfour"]);
    }

    #[test]
    fn an_insertion_splits_a_passage() {
        assert_eq!(left_of("one\ntwo", "one", "one\nhalf"), ["one", "two"]);
    }
}
