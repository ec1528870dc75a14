//! What the user is shown of the archive.

use super::Engine;
use super::context::{self, Scale};
use crate::archive::{Contents, Thread, ThreadKind};
use crate::error::Result;
use crate::recall::read;
use crate::session::{Handle, Record, Role};
use crate::views::{ForkRow, Gauge, Overview, ThreadRow};
use crate::{text, wording};

/// A transcript on screen shows this much of each piece, and this many of its last messages.
const PIECE_BYTES: usize = 4000;
const MOST_MESSAGES: usize = 1000;

impl Engine {
    pub fn status(&self) -> Option<String> {
        let branch = self.archive.active();
        let archived = || branch.threads().iter().filter(|thread| !thread.unfolded);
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
        if branch.log().is_auto_fold_paused() {
            Some(say!("status-paused", status))
        } else {
            archived().next().map(|_| status)
        }
    }

    pub(super) fn scale(&self, counted: Option<u32>) -> Scale {
        let estimated = self.archive.active_mut().measure();
        Scale { estimated, counted }
    }

    pub fn gauge(&self, counted: Option<u32>) -> Gauge {
        self.refresh();
        let next_fold = self.next_fold();
        let scale = self.scale(counted);
        let tokens = wording::round(scale.total());
        let (branch, setup) = (self.archive.active(), self.setup());
        let model = setup.model.as_ref();
        let heading = match model.filter(|model| model.window > 0) {
            Some(model) => {
                let percent = 100.0 * f64::from(scale.total()) / f64::from(model.window);
                let (window, percent) = (wording::round(model.window), format!("{percent:.1}"));
                say!("overview-heading-of", tokens, window, percent)
            }
            None => say!("overview-heading", tokens),
        };
        let shares = context::shares(&branch, scale);
        let mut lines = vec![heading.clone()];
        for share in &shares {
            lines.push(format!(
                "  {} {}",
                share.label,
                wording::round(share.tokens)
            ));
        }
        lines.push(next_fold.clone());
        Gauge {
            heading,
            shares,
            next_fold,
            plain: lines.join("\n"),
        }
    }

    pub fn episodes(&self) -> Overview {
        let Gauge {
            heading,
            shares,
            plain,
            ..
        } = self.gauge(None);
        let savings = self.savings();
        let branch = self.archive.active();
        let row = |thread: &Thread| ThreadRow {
            handle: thread.handle.to_string(),
            summary: if thread.unfolded {
                say!("thread-unfolded", range = thread.range())
            } else {
                thread.about.summary()
            },
            title: text::one_line(&thread.about.title, 120),
        };
        let threads: Vec<ThreadRow> = branch.threads().iter().rev().map(row).collect();
        let mut lines = vec![plain, savings.clone()];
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
        let folded = branch
            .with_role(Role::Result, branch.window_start()..)
            .filter(|&at| !branch[at].is_whole());
        branch.log().call_ids(&branch.rows(folded))
    }

    pub fn forks(&self) -> Vec<ForkRow> {
        let branch = self.archive.active();
        let running = self.running.borrow();
        let record = |row| branch.log().head(row).record;
        let row = |thread: &Thread| {
            let started = match record(thread.row).as_deref() {
                Some(Record::ForkStarted { started, .. }) => *started,
                _ => 0.0,
            };
            let activity = match (running.get(&thread.handle), record(thread.ended).as_deref()) {
                (Some(activity), _) => text::one_line(activity, 200),
                (None, Some(Record::ForkEnded { ending, .. })) => text::one_line(ending, 200),
                (None, _) => say!("fork-cut-off-by-crash"),
            };
            ForkRow {
                running: running.contains_key(&thread.handle),
                handle: thread.handle.to_string(),
                task: text::one_line(&thread.about.title, 120),
                activity,
                started,
            }
        };
        branch
            .threads()
            .iter()
            .filter(|thread| thread.kind == ThreadKind::Fork)
            .map(row)
            .collect()
    }

    pub fn transcript(&self, typed: &str) -> Result<String> {
        let Contents { branch, slots } = self.archive.find(Handle::parse(typed)?)?.contents();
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
