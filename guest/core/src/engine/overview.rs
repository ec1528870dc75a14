//! What the user is shown of the archive.

use super::{Engine, savings};
use crate::archive::{Branch, Shape, ThreadKind};
use crate::recall::read;
use crate::session::{Record, Role};
use crate::views::{ForkRow, Overview, Share, ThreadRow};
use crate::{text, wording};

/// A transcript on screen shows this much of each piece, and this many of its last messages.
const PIECE_BYTES: usize = 4000;
const MOST_MESSAGES: usize = 1000;

impl Engine {
    pub fn status(&self) -> Option<String> {
        let branch = self.archive.active();
        let archived = || branch.threads.iter().filter(|thread| !thread.unfolded);
        let threads = wording::count(archived().count(), "thread");
        let status = match archived()
            .map(|thread| u64::from(thread.about.tokens))
            .sum::<u64>()
        {
            0 => say!("status", threads),
            tokens => say!(
                "status-with-tokens",
                threads,
                tokens = wording::round(tokens)
            ),
        };
        if branch.log.is_auto_fold_paused() {
            Some(say!("status-paused", status))
        } else {
            archived().next().map(|_| status)
        }
    }

    pub fn episodes(&self) -> Overview {
        self.refresh();
        let (mut branch, model) = (self.archive.active(), self.model.borrow());
        let tokens = wording::round(branch.measure());
        let heading = match model.as_ref().filter(|model| model.window > 0) {
            Some(model) => say!(
                "overview-heading-of",
                tokens,
                window = wording::round(model.window)
            ),
            None => say!("overview-heading", tokens),
        };
        let (shares, savings) = (
            shares(&branch),
            savings::describe(&branch, model.as_ref(), &self.settings()),
        );
        let row = |thread: &crate::archive::Thread| ThreadRow {
            handle: text::one_line(&thread.handle, 20),
            summary: if thread.unfolded {
                say!("thread-unfolded", range = thread.range())
            } else {
                thread.summary()
            },
            title: text::one_line(&thread.about.title, 120),
        };
        let threads: Vec<ThreadRow> = branch.threads.iter().rev().map(row).collect();
        let mut lines = vec![heading.clone()];
        lines.extend(
            shares
                .iter()
                .map(|share| format!("  {} {}", share.label, wording::round(share.tokens))),
        );
        lines.push(savings.clone());
        lines.extend(threads.iter().map(|row| {
            format!(
                "{} {}\n  {}",
                row.handle,
                row.summary,
                text::clip(&row.title, 74)
            )
        }));
        lines.extend(threads.is_empty().then(|| say!("recall-empty")));
        Overview {
            heading,
            shares,
            savings,
            threads,
            plain: lines.join("\n"),
        }
    }

    pub fn folded_calls(&self) -> Vec<String> {
        let branch = self.archive.active();
        let folded = branch.slots[branch.window_start..]
            .iter()
            .filter(|slot| slot.role == Role::Result && slot.form.shape != Shape::Whole);
        let ids = branch.log.values(
            &folded.map(|slot| slot.row).collect::<Vec<_>>(),
            "/message/toolCallId",
        );
        ids.iter()
            .filter_map(|id| Some(id.as_str()?.to_owned()))
            .collect()
    }

    pub fn forks(&self) -> Vec<ForkRow> {
        let (branch, running) = (self.archive.active(), self.running.borrow());
        let row = |thread: &crate::archive::Thread| {
            let record = |row| branch.log.head(row).record;
            let started =
                if let Some(Record::ForkStarted { started, .. }) = record(thread.row).as_deref() {
                    *started
                } else {
                    0.0
                };
            let activity = match (running.get(&thread.handle), record(thread.ended).as_deref()) {
                (Some(activity), _)
                | (
                    _,
                    Some(Record::ForkEnded {
                        ending: activity, ..
                    }),
                ) => text::one_line(activity, 200),
                _ => say!("fork-cut-off-by-crash"),
            };
            let (handle, task) = (
                text::one_line(&thread.handle, 20),
                text::one_line(&thread.about.title, 120),
            );
            ForkRow {
                running: running.contains_key(&thread.handle),
                handle,
                task,
                activity,
                started,
            }
        };
        branch
            .threads
            .iter()
            .filter(|thread| thread.kind == ThreadKind::Fork)
            .map(row)
            .collect()
    }

    pub fn transcript(&self, handle: &str) -> Result<String, String> {
        let (branch, slots) = self.archive.find(handle)?.contents();
        let skipped = slots.len().saturating_sub(MOST_MESSAGES);
        let text =
            read::transcript(&branch.borrow(), &slots[skipped..], PIECE_BYTES).replace('\r', "");
        Ok(if skipped > 0 {
            say!("transcript-tail", skipped, text)
        } else {
            text
        })
    }
}

/// What fills the window, by kind.
fn shares(branch: &Branch) -> Vec<Share> {
    let labels = [
        say!("share-prompt"),
        say!("share-user"),
        say!("share-agent"),
        say!("share-results"),
        say!("share-notes"),
        say!("share-other"),
    ];
    let mut tokens = [0; 6];
    for slot in branch.view().map(|at| &branch.slots[at]) {
        let has_note = |at: usize| {
            matches!(
                branch.log.head(branch.slots[at].row).record.as_deref(),
                Some(Record::Fold(_))
            )
        };
        let turn = slot.call.or_else(|| {
            branch
                .slot_of(slot.row)
                .filter(|_| slot.role == Role::Response)
        });
        let kind = match (slot.role, slot.form.shape) {
            _ if turn.is_some_and(|response| branch.results_of(response).any(has_note)) => 4,
            (Role::System, _) => 0,
            (Role::User, _) => 1,
            (Role::Response, _) => 2,
            (Role::Result, _) => 3,
            _ => 5,
        };
        let prompt = if slot.role == Role::Summary {
            branch.summary.map_or(0, |at| branch.body(at).system_tokens)
        } else {
            0
        };
        tokens[0] += prompt;
        tokens[kind] += slot.tokens - prompt;
    }
    labels
        .into_iter()
        .zip(tokens)
        .filter(|share| share.1 > 0)
        .map(|(label, tokens)| Share { label, tokens })
        .collect()
}
