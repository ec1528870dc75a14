//! The text that a fold could carry: what is in view of files and other output, less what is no longer true.

use std::collections::BTreeMap;

use hashbrown::HashSet;

use super::Tuning;
use super::failures::what_ran;
use super::matching::{FileLines, is_telling};
use super::outdated::Edits;
use super::secrets::holds_secrets;
use super::snapshot::{Content, Exchange, ExchangeId, Snapshot, Standing};
use crate::archive::quoting::RECORD_MARK;
use crate::session::{Action, Outdated, Quote};

pub struct Passage {
    pub quote: Quote,
    /// The exchange that shows it now.
    pub shown_by: ExchangeId,
    /// Passages of one run follow each other with nothing between.
    pub run: usize,
    /// Where its run begins in the file, if that is known.
    pub line: Option<usize>,
}

#[derive(Default)]
pub struct Passages {
    /// Those of a run are in order.
    pub all: Vec<Passage>,
    /// Files of which something that was in view is no longer there, the latest found first.
    pub outdated: Vec<Outdated>,
    /// Calls that show text which is no longer in its file.
    pub outdated_calls: HashSet<ExchangeId>,
}

/// Text in view, as one exchange shows it.
struct Source {
    quote: Quote,
    shown_by: ExchangeId,
    /// It stands in the call's arguments.
    in_call: bool,
}

pub fn gather(snapshot: &Snapshot, tuning: &Tuning) -> Passages {
    let edits = Edits::of(snapshot);
    let mut by_file: BTreeMap<Option<String>, Vec<Source>> = BTreeMap::new();
    for (id, exchange) in snapshot
        .exchanges()
        .filter(|(_, exchange)| exchange.result.in_view() && !holds_secrets(exchange))
    {
        for source in sources(id, exchange) {
            by_file
                .entry(source.quote.file.clone())
                .or_default()
                .push(source);
        }
    }
    let mut passages = Passages::default();
    for (name, mut sources) in by_file {
        sources.sort_by_key(|source| std::cmp::Reverse(source.quote.stamp));
        let file = Check::of(snapshot, name.as_deref(), &sources, &edits);
        if let (Check::Deleted, Some(name)) = (&file, &name) {
            passages.note_outdated(Outdated {
                file: name.clone(),
                deleted: true,
                found: snapshot.last_stamp,
            });
        }
        passages.add(snapshot, &file, sources, tuning);
    }
    for earlier in snapshot
        .memo
        .outdated
        .iter()
        .filter(|earlier| is_still_news(snapshot, earlier, tuning))
    {
        passages.note_outdated(earlier.clone());
    }
    passages
        .outdated
        .retain(|outdated| !is_seen_anew(snapshot, outdated));
    passages.outdated.sort_by_key(|outdated| !outdated.deleted);
    passages.outdated.truncate(tuning.outdated_files);
    passages
}

/// The same call has been made again, so its old output is no longer the truth.
fn is_superseded(snapshot: &Snapshot, id: ExchangeId) -> bool {
    let own = snapshot.exchange(id);
    let mut later = snapshot
        .exchanges()
        .rev()
        .take_while(|(other, _)| *other > id);
    let is_lookup = own.call.is_read_only();
    later.any(|(_, other)| {
        let is_same = if is_lookup {
            other.call_text == own.call_text
        } else {
            what_ran(other) == what_ran(own)
        };
        is_same && other.call.name == own.call.name
    })
}

fn is_still_news(snapshot: &Snapshot, outdated: &Outdated, tuning: &Tuning) -> bool {
    let mut since = snapshot
        .exchanges()
        .rev()
        .take_while(|(_, exchange)| exchange.result.stamp > outdated.found);
    let is_back =
        since.any(|(_, exchange)| exchange.files_read().contains(&outdated.file.as_str()));
    !is_back
        && snapshot.last_stamp.0 - outdated.found.0.min(snapshot.last_stamp.0)
            <= tuning.outdated_life
}

/// The agent's latest dealing with the file was to read all of it, and that text still holds.
fn is_seen_anew(snapshot: &Snapshot, outdated: &Outdated) -> bool {
    let mut touching = snapshot.exchanges().rev().map(|(_, exchange)| exchange);
    let latest = touching.find(|exchange| {
        exchange
            .touches
            .iter()
            .any(|touch| touch.path == outdated.file)
    });
    let content = snapshot.files.get(&outdated.file).map(|file| &file.content);
    matches!((latest, content), (Some(latest), Some(Content::Text(text))) if !text.is_empty() && latest.output.trim_end() == text.trim_end())
}

fn sources(id: ExchangeId, exchange: &Exchange) -> Vec<Source> {
    let result = &exchange.result;
    let quote = |text: &str, file: Option<&str>| Quote {
        file: file.map(str::to_owned),
        ..Quote::new(&result.id, result.stamp, text)
    };
    let mut sources = Vec::new();
    for (at, touch) in exchange
        .touches
        .iter()
        .enumerate()
        .filter(|_| !exchange.is_error)
    {
        let is_spelt_out =
            |text: &&str| at < exchange.own_touches || exchange.call.spells_out(text);
        if let Some(text) = touch
            .action
            .written()
            .filter(|text| !text.trim().is_empty())
            .filter(is_spelt_out)
        {
            sources.push(Source {
                quote: Quote {
                    written: true,
                    ..quote(text, Some(&touch.path))
                },
                shown_by: id,
                in_call: true,
            });
        }
    }
    let is_receipt = exchange.changes_files() && exchange.call.command().is_none();
    let mut in_result = result.quotes().to_vec();
    if result.standing != Standing::Shortened && !exchange.is_note && !is_receipt {
        let files = exchange.files_read();
        // Without the files themselves, nothing says where one ends and the next begins.
        if files.len() > 1 && exchange.shows.is_none() || files.is_empty() {
            in_result.push(quote(&exchange.output, None));
        } else {
            in_result.extend(
                files
                    .iter()
                    .map(|file| quote(without_notice(&exchange.output), Some(file))),
            );
        }
    }
    sources.extend(in_result.into_iter().map(|quote| Source {
        quote,
        shown_by: id,
        in_call: false,
    }));
    sources
}

/// pi ends a partial read with a line such as `[Showing lines 1-80 of 200…]`.
pub fn without_notice(output: &str) -> &str {
    let is_notice = |line: &str| {
        !line.contains('\n')
            && line.contains("line")
            && line.ends_with([']', ')'])
            && line.contains("offset=")
    };
    let notice = output
        .rsplit_once("\n\n")
        .filter(|(_, last)| is_notice(last));
    notice.map_or(output, |(text, _)| text)
}

/// How text is held against the present.
enum Check<'a> {
    Against(FileLines<'a>),
    Deleted,
    /// The file cannot be read, or the text is no file's.
    ByLaterEdits(&'a Edits<'a>),
}

impl<'a> Check<'a> {
    fn of(
        snapshot: &'a Snapshot,
        name: Option<&str>,
        sources: &[Source],
        edits: &'a Edits<'a>,
    ) -> Self {
        let Some(name) = name else {
            return Self::ByLaterEdits(edits);
        };
        let file = snapshot.files.get(name);
        let was_here = |source: &Source| {
            let shown = snapshot.exchange(source.shown_by).shows.as_ref();
            source.quote.checked || shown.is_some_and(|shown| shown.iter().any(|own| own == name))
        };
        match file.map(|file| (&file.content, file.changed_after)) {
            Some((Content::Text(text), _)) => Self::Against(FileLines::new(text)),
            Some((Content::Missing, changed))
                if changed.is_some() || sources.iter().any(was_here) =>
            {
                Self::Deleted
            }
            _ if edits.last_action(name) == Some(&Action::Delete) => Self::Deleted,
            _ => Self::ByLaterEdits(edits),
        }
    }

    /// What still holds of a quote, each part with its first line in the file.
    fn parts(&self, quote: &Quote) -> Vec<(Option<usize>, String)> {
        match self {
            Self::Against(file) => {
                let runs = if quote.written {
                    file.written_runs(&quote.text)
                } else {
                    file.runs(&quote.text)
                };
                runs.into_iter()
                    .map(|run| (Some(run.first_line), run.text))
                    .collect()
            }
            Self::Deleted => Vec::new(),
            Self::ByLaterEdits(edits) => edits
                .untouched(quote)
                .into_iter()
                .map(|text| (None, text))
                .collect(),
        }
    }
}

impl Passages {
    fn note_outdated(&mut self, outdated: Outdated) {
        if self
            .outdated
            .iter()
            .all(|known| known.file != outdated.file)
        {
            self.outdated.push(outdated);
        }
    }

    /// `sources` are those of one file, newest first.
    fn add(&mut self, snapshot: &Snapshot, check: &Check, sources: Vec<Source>, tuning: &Tuning) {
        let mut newer_lines: HashSet<String> = HashSet::new();
        for Source {
            mut quote,
            shown_by,
            in_call,
        } in sources
        {
            let exchange = snapshot.exchange(shown_by);
            let foldable = snapshot.may_fold(shown_by.item) && exchange.result.may_fold();
            if quote.file.is_none() && (!foldable || is_superseded(snapshot, shown_by)) {
                continue;
            }
            let parts = check.parts(&quote);
            let is_intact = matches!(&parts[..], [(_, only)] if only.lines().count() >= quote.text.trim().lines().count());
            let is_alone = in_call || quote.checked || exchange.files_read().len() <= 1;
            if let Some(file) = quote
                .file
                .clone()
                .filter(|_| foldable && !is_intact && is_alone)
            {
                self.note_outdated(Outdated {
                    file,
                    deleted: false,
                    found: snapshot.last_stamp,
                });
            }
            if in_call && !is_intact {
                self.outdated_calls.insert(shown_by);
            }
            quote.checked = matches!(check, Check::Against(_));
            let mut own_lines = Vec::new();
            for (line, part) in parts {
                own_lines.extend(
                    part.lines()
                        .filter(|line| is_telling(line))
                        .map(str::to_owned),
                );
                if foldable {
                    self.add_part(
                        &Passage {
                            quote: quote.with_text(part),
                            shown_by,
                            run: 0,
                            line,
                        },
                        &newer_lines,
                        tuning,
                    );
                }
            }
            newer_lines.extend(own_lines);
        }
    }

    fn add_part(&mut self, part: &Passage, newer_lines: &HashSet<String>, tuning: &Tuning) {
        let lines: Vec<&str> = part.quote.text.lines().collect();
        for unforged in lines.split(|line| line.contains(RECORD_MARK)) {
            let mut run = self.all.len();
            let bytes = if part.quote.file.is_some() {
                tuning.passage_bytes
            } else {
                tuning.output_passage_bytes
            };
            for chunk in chunks(unforged, bytes) {
                let mut telling = chunk.iter().filter(|line| is_telling(line)).peekable();
                if telling.peek().is_some() && telling.all(|line| newer_lines.contains(*line)) {
                    run = self.all.len();
                } else if chunk.iter().any(|line| !line.trim().is_empty()) {
                    self.all.push(Passage {
                        quote: part.quote.with_text(chunk.join("\n")),
                        run,
                        ..*part
                    });
                }
            }
        }
    }
}

/// Whole lines, to about `bytes` each, ending at a blank line where one is near.
fn chunks<'a>(lines: &'a [&'a str], bytes: usize) -> Vec<&'a [&'a str]> {
    let mut chunks = Vec::new();
    let mut start = 0;
    let mut size = 0;
    for (at, line) in lines.iter().enumerate() {
        let is_full = if line.trim().is_empty() {
            size >= bytes * 2 / 3
        } else {
            // A closing brace stays with what it closes.
            size >= bytes * 4 / 3 && is_telling(line)
        };
        let more_follows = || lines[at..].iter().any(|line| is_telling(line));
        if is_full && more_follows() {
            chunks.push(&lines[start..at]);
            (start, size) = (at, 0);
        }
        size += line.len() + 1;
    }
    chunks.push(&lines[start..]);
    chunks
}
