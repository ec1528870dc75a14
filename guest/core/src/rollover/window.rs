//! Closing one window and opening the next, and making sure that the work goes on exactly once.

use std::rc::Rc;

use super::{Rollover, UPDATE_NOTES, opening, unread::Unread};
use crate::archive::{Branch, window_handle};
use crate::fold::Workbench;
use crate::hooks::{Compaction, CompactionChoice, CompactionReason};
use crate::ports::Level;
use crate::session::{Record, Role};
use crate::{text, wording};

/// A prompt given on the command line comes first, and is then the continuation.
const PROMPT_GRACE_MS: u32 = 500;

/// The warning comes this many tokens early: more than pi's largest tool result.
const WARNING_TOKENS: u32 = 20_000;

impl Rollover {
    fn open_window(&self, usable: u32, continues: bool) -> Compaction {
        // Begun after the window closes, the scan of its last turn would make it look stale.
        self.disk.scan();
        let (previous, ledger) = (self.window(), self.ledger());
        let first = ledger
            .first_window
            .clone()
            .unwrap_or_else(|| previous.clone());
        let current = ledger.request.as_ref().map_or_else(
            || uuid::Uuid::new_v4().to_string(),
            |request| request.0.clone(),
        );
        let heading = say!(
            "opening",
            current,
            previous,
            first,
            handle = window_handle(&current),
            contract = say!("contract")
        );
        self.archive.active().measure();
        let (branch, line) = (
            self.archive.main.borrow(),
            Workbench {
                branch: &self.archive.main,
                disk: &self.disk,
                host: &*self.jobs.host,
                marks: None,
            },
        );
        let unread = Unread::of(&branch, usable);
        let summary = opening::opening(
            &branch,
            &ledger.notes,
            heading,
            unread.line(&branch),
            usable,
        );
        let view: Vec<usize> = branch.view().collect();
        let (files, tokens) = (
            line.files(&view, &line.changes(branch.window_start..usize::MAX)),
            spoken_tokens(&branch),
        );
        let cut = unread.cut.iter().map(|&at| branch.id_of(at)).collect();
        let mut details = Record::Window {
            first,
            previous,
            current,
            continues,
            tokens,
            files,
            cut,
        }
        .wrapped();
        details["firstKeptEntryId"] = unread.kept_from.map(|at| branch.id_of(at)).into();
        Compaction {
            summary,
            details: details.to_string(),
        }
    }

    pub fn has_request(&self) -> bool {
        self.ledger().request.is_some()
    }

    /// At the end of a turn: the rollover that the model asked for, if it can be made.
    pub fn requested(&self, aborted: bool, usable: u32) -> Option<Compaction> {
        let (_, result) = self.ledger().request.clone()?;
        let branch = self.archive.main.borrow();
        let batch = branch
            .slots
            .get(result)
            .and_then(|slot| slot.call)
            .into_iter()
            .flat_map(|call| branch.results_of(call));
        let save_failed = batch
            .map(|at| branch.body(at))
            .any(|body| body.is_error && body.source == UPDATE_NOTES);
        let goes_on = branch
            .slots
            .last()
            .is_some_and(|slot| slot.role == Role::Result);
        drop(branch);
        let cause = match () {
            () if aborted => say!("rollover-aborted"),
            () if save_failed => say!("rollover-save-failed"),
            () if !self.is_working() => say!("rollover-off"),
            () => {
                self.drafted.set(true);
                return Some(self.open_window(usable, goes_on));
            }
        };
        self.fail(cause);
        None
    }

    /// Before a request: a rollover that was drafted and is not in the log has been discarded.
    pub fn check_draft(&self) {
        if self.drafted.take() && self.has_request() {
            self.fail(say!("rollover-discarded"));
        }
    }

    fn fail(&self, cause: String) {
        self.tell_model(
            &Record::RolloverFailed,
            say!("rollover-failed-notice", cause),
        );
        self.jobs
            .host
            .notify(Level::Warning, &say!("rollover-failed", cause));
    }

    /// pi is about to compact.
    pub fn forced(&self, reason: CompactionReason, usable: u32) -> CompactionChoice {
        if !self.is_working() {
            return CompactionChoice::Proceed;
        }
        let window = self.open_window(usable, self.has_request());
        let branch = self.archive.active();
        let frees = spoken_tokens(&branch)
            > text::tokens(window.summary.len()) + Unread::of(&branch, usable).kept_tokens;
        let again = branch.opening().is_some();
        let is_idle = |opened: usize| {
            branch.slots[opened..]
                .iter()
                .all(|slot| !slot.role.is_stamped() && slot.role != Role::Response)
        };
        let unused = branch.opening().is_some_and(is_idle);
        if !unused && (frees || !again || reason == CompactionReason::Manual) {
            return CompactionChoice::Rollover(window);
        }
        self.jobs.warn_once(say!(
            "rollover-failed",
            cause = say!("rollover-frees-nothing")
        ));
        CompactionChoice::Cancel
    }

    /// One warning a window, on the message that brings the context near the limit.
    pub fn warning(
        &self,
        arriving_bytes: usize,
        usable: impl Fn() -> Option<u32>,
    ) -> Option<String> {
        if !self.enabled.get() || !self.active.get() {
            return None;
        }
        let (warned, usable) = (self.ledger().warned, usable()?);
        let mut branch = self.archive.active();
        let left = usable.saturating_sub(branch.context_tokens() + text::tokens(arriving_bytes));
        let due =
            warned <= branch.summary && left <= WARNING_TOKENS.min(usable / 3).max(usable / 10);
        due.then(|| say!("rollover-warning", left = wording::round(left)))
    }

    /// After a restart: makes a rollover that was accepted, or continues one that was made.
    pub fn recover(self: &Rc<Self>) {
        let request = self.ledger().request.as_ref().map(|request| request.1);
        if self.awaits_response(request) && self.is_working() {
            self.recovering.set(true);
            self.jobs.host.compact();
        } else {
            self.continue_soon();
        }
    }

    /// The compaction that [`Self::recover`] began has ended. If it failed, as it does in a small
    /// session, the request stands and the continuation's first turn ends with the rollover.
    pub fn compaction_ended(self: &Rc<Self>) {
        if self.recovering.take() {
            self.continue_soon();
        }
    }

    fn awaits_response(&self, since: Option<usize>) -> bool {
        let quiet = |at: usize| {
            self.archive.main.borrow().slots[at..]
                .iter()
                .all(|slot| !slot.role.is_response() && slot.role != Role::User)
        };
        since.is_some_and(quiet)
    }

    fn is_owed(&self) -> bool {
        let ledger = self.ledger();
        let continued = |at: usize| {
            self.archive
                .main
                .borrow()
                .records
                .iter()
                .any(|marked| marked.at > at && *marked.record == Record::Continuation)
        };
        self.awaits_response(
            ledger
                .request
                .as_ref()
                .map(|request| request.1)
                .filter(|&at| !continued(at))
                .or(ledger.to_continue),
        )
    }

    fn continue_soon(self: &Rc<Self>) {
        if !self.may_start_runs || !self.is_owed() {
            return;
        }
        let (rollover, grace) = (self.clone(), self.jobs.sleep(PROMPT_GRACE_MS));
        self.jobs.spawn(async move {
            grace.await;
            if !rollover.running.get() && rollover.is_owed() {
                let text = if rollover.is_working() {
                    say!("continuation")
                } else {
                    say!("continuation-without-tools")
                };
                rollover
                    .jobs
                    .host
                    .start_run(&Record::Continuation.notice(text));
            }
        });
    }
}

/// The size of the view without the system prompt, which a rollover does not free.
fn spoken_tokens(branch: &Branch) -> u32 {
    let spoken = branch
        .view()
        .map(|at| &branch.slots[at])
        .filter(|slot| slot.role != Role::System);
    spoken.map(|slot| slot.tokens).sum::<u32>()
        - branch.summary.map_or(0, |at| branch.body(at).system_tokens)
}
