//! What the model is told of the archived work. A note stands on the prompt that the work was for,
//! so it holds names and stamps, and never a tool's output.

use std::collections::BTreeMap;
use std::ops::Range;

use hashbrown::HashSet;

use super::Tuning;
use super::failures::{has_failed, what_ran};
use super::keep::Form;
use super::layout::Layout;
use super::snapshot::{Exchange, ExchangeId, Kind, Snapshot, Standing};
use crate::session::{Action, Memo, Stamp};
use crate::{text, wording};

const MOST_STAMPS: usize = 40;

/// The message that a note stands on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Holder {
    Prompt(usize),
    /// Where there is no prompt in view, or it holds images that each edit would store again.
    Result(ExchangeId),
}

pub struct Notes {
    pub texts: BTreeMap<Holder, String>,
    /// A few words on the work, for lists.
    pub title: String,
}

pub fn write(snapshot: &Snapshot, layout: &mut Layout, memo: &Memo, tuning: &Tuning) -> Notes {
    let deeds = Deeds::of(snapshot, |id| is_archived(snapshot, layout, id), tuning);
    let mut texts = BTreeMap::new();
    let mut has_record = false;
    for run in runs(snapshot).into_iter().rev() {
        let shortened = shortened_answers(snapshot, layout, run.clone());
        let range =
            archived(snapshot, layout, run.clone()).map(|(first, last)| first.through(last));
        let mut parts = Vec::new();
        parts.extend(range.as_ref().map(|range| say!("note-archived", range)));
        parts.extend(shortened.map(|stamps| say!("note-shortened", stamps)));
        if parts.is_empty() {
            continue;
        }
        let Some(holder) = holder(snapshot, layout, run, !has_record) else {
            continue;
        };
        let summary = parts.join("; ");
        let text = if has_record {
            say!("note", summary)
        } else {
            say!(
                "note-record",
                summary,
                handle = snapshot.handle,
                lines = deeds
                    .lines(memo, &snapshot.changed_on_disk, tuning)
                    .join("\n")
            )
        };
        has_record = true;
        texts.insert(holder, text);
    }
    Notes {
        texts,
        title: deeds.title(),
    }
}

/// The files and commands that the record is going to name.
pub fn named(snapshot: &Snapshot, tuning: &Tuning) -> Vec<String> {
    let is_old = |id: ExchangeId| {
        id.item < snapshot.recent && snapshot.exchange(id).result.standing != Standing::Removed
    };
    let deeds = Deeds::of(snapshot, is_old, tuning);
    let files = [deeds.changed, deeds.read]
        .into_iter()
        .flat_map(|files| files.into_iter().take(tuning.record_files));
    let commands = [deeds.ran, deeds.failed]
        .into_iter()
        .flat_map(|commands| commands.into_iter().take(tuning.record_commands));
    files.chain(commands).map(|(what, _)| what).collect()
}

/// From each prompt in view to the next, as far as this fold reaches.
fn runs(snapshot: &Snapshot) -> Vec<Range<usize>> {
    let is_start = |&at: &usize| {
        at == 0 || snapshot.items[at].is_prompt() && snapshot.items[at].message.in_view()
    };
    let bounds: Vec<usize> = (0..snapshot.recent)
        .filter(is_start)
        .chain([snapshot.recent])
        .collect();
    bounds.windows(2).map(|pair| pair[0]..pair[1]).collect()
}

fn is_archived(snapshot: &Snapshot, layout: &Layout, id: ExchangeId) -> bool {
    match snapshot.exchange(id).result.standing {
        Standing::AutoFolded | Standing::Shortened => true,
        Standing::Whole => {
            snapshot.may_fold(id.item)
                && !matches!(layout.exchanges.get(&id), Some(Form::Unchanged))
        }
        Standing::Restored | Standing::Removed => false,
    }
}

fn archived(snapshot: &Snapshot, layout: &Layout, run: Range<usize>) -> Option<(Stamp, Stamp)> {
    let mut stamps: Vec<Stamp> = snapshot.items[run.start]
        .archived
        .into_iter()
        .flat_map(<[Stamp; 2]>::from)
        .collect();
    for item in run {
        let exchanges = snapshot.items[item].exchanges().iter().enumerate();
        let gone = exchanges
            .filter(|(call, _)| is_archived(snapshot, layout, ExchangeId { item, call: *call }));
        stamps.extend(gone.map(|(_, exchange)| exchange.result.stamp));
    }
    Some((*stamps.iter().min()?, *stamps.iter().max()?))
}

fn shortened_answers(snapshot: &Snapshot, layout: &Layout, run: Range<usize>) -> Option<String> {
    let is_shortened = |&at: &usize| {
        let item = &snapshot.items[at];
        let is_whole = || {
            layout
                .words
                .get(&at)
                .is_some_and(|words| words.iter().any(|words| words.text == item.text))
        };
        matches!(item.kind, Kind::Answer)
            && snapshot.may_fold(at)
            && !item.text.trim().is_empty()
            && !is_whole()
    };
    let mut stamps: Vec<Stamp> = run
        .filter(is_shortened)
        .map(|at| snapshot.items[at].message.stamp)
        .collect();
    stamps.dedup();
    (!stamps.is_empty()).then(|| wording::list(stamps, MOST_STAMPS))
}

fn holder(
    snapshot: &Snapshot,
    layout: &mut Layout,
    run: Range<usize>,
    is_record: bool,
) -> Option<Holder> {
    let first = &snapshot.items[run.start];
    let prompt =
        (first.is_prompt() && first.message.in_view()).then_some(Holder::Prompt(run.start));
    if prompt.is_some() && (first.message.images == 0 || !is_record) {
        return prompt;
    }
    let steps: Vec<usize> = run.collect();
    let staying = layout
        .exchanges
        .keys()
        .rfind(|id| steps.contains(&id.item))
        .copied();
    let result = staying.or_else(|| layout.keep_one_step(snapshot, &steps).filter(|_| is_record));
    layout.keep_sealed(snapshot);
    result.map(Holder::Result).or(prompt)
}

/// What the archived calls did, newest first, each thing once.
#[derive(Default)]
struct Deeds {
    changed: Vec<(String, Stamp)>,
    read: Vec<(String, Stamp)>,
    ran: Vec<(String, Stamp)>,
    failed: Vec<(String, Stamp)>,
}

impl Deeds {
    fn of(snapshot: &Snapshot, is_archived: impl Fn(ExchangeId) -> bool, tuning: &Tuning) -> Self {
        let oldest_command = snapshot.start_of_run(tuning.finding_runs);
        let mut deeds = Self::default();
        let mut ran_later = HashSet::new();
        for (id, exchange) in snapshot.exchanges().rev() {
            let is_latest = ran_later.insert(what_ran(exchange)) && id.item >= oldest_command;
            if is_archived(id) {
                deeds.add(exchange, is_latest);
            }
        }
        deeds
            .read
            .retain(|(name, _)| deeds.changed.iter().all(|(other, _)| other != name));
        deeds
    }

    fn add(&mut self, exchange: &Exchange, is_latest: bool) {
        let add = |list: &mut Vec<(String, Stamp)>, what: &str| {
            if list.iter().all(|(other, _)| other != what) {
                list.push((what.to_owned(), exchange.result.stamp));
            }
        };
        let read = exchange.files_read();
        for file in &read {
            add(&mut self.read, file);
        }
        for touch in exchange
            .touches
            .iter()
            .filter(|touch| touch.action.changes_file() && !exchange.is_error)
        {
            add(&mut self.changed, &touch.path);
        }
        let is_file_tool = exchange
            .touches
            .iter()
            .any(|touch| matches!(touch.action, Action::Write(_) | Action::Replace { .. }));
        if is_latest && read.is_empty() && !is_file_tool && !exchange.call.is_read_only() {
            add(
                if has_failed(exchange) {
                    &mut self.failed
                } else {
                    &mut self.ran
                },
                &format!("`{}`", exchange.call.gist()),
            );
        }
    }

    fn lines(&self, memo: &Memo, changed_on_disk: &[String], tuning: &Tuning) -> Vec<String> {
        let stamped = |deeds: &[(String, Stamp)], most| {
            listed(
                deeds
                    .iter()
                    .map(|(what, stamp)| format!("{} {stamp}", text::clip(what, 200))),
                most,
            )
        };
        let otherwise = changed_on_disk
            .iter()
            .filter(|name| self.changed.iter().all(|(own, _)| own != *name));
        let (named, rest) = memo
            .omissions
            .split_at(memo.omissions.len().min(tuning.record_omissions));
        let omissions = named
            .iter()
            .map(|omission| format!("{} {}", omission.what, omission.stamp));
        let omissions = omissions.chain(rest.iter().map(|omission| omission.stamp.to_string()));
        let outdated = |deleted: bool| {
            memo.outdated
                .iter()
                .filter(move |own| own.deleted == deleted)
                .map(|own| &own.file)
        };
        let lines = [
            stamped(&self.changed, tuning.record_files).map(|list| say!("record-changed", list)),
            listed(otherwise, tuning.record_files).map(|list| say!("record-on-disk", list)),
            stamped(&self.read, tuning.record_files).map(|list| say!("record-read", list)),
            stamped(&self.ran, tuning.record_commands).map(|list| say!("record-ran", list)),
            stamped(&self.failed, tuning.record_commands).map(|list| say!("record-failed", list)),
            listed(outdated(false), tuning.record_files).map(|list| say!("record-outdated", list)),
            listed(outdated(true), tuning.record_files).map(|list| say!("record-deleted", list)),
            listed(omissions, tuning.omissions).map(|list| say!("record-omitted", list)),
        ];
        lines.into_iter().flatten().collect()
    }

    fn title(&self) -> String {
        let files = self
            .changed
            .iter()
            .chain(&self.read)
            .map(|(path, _)| path.rsplit('/').next().unwrap_or(path));
        text::one_line(
            &wording::list(
                files.chain(self.ran.iter().map(|(command, _)| command.as_str())),
                3,
            ),
            120,
        )
    }
}

fn listed(items: impl IntoIterator<Item = impl std::fmt::Display>, most: usize) -> Option<String> {
    Some(wording::list(items, most)).filter(|list| !list.is_empty())
}
