//! Closing one window and opening the next.

use super::{Handover, Rollover, Switch, UPDATE_NOTES, opening, unread::Unread};
use crate::archive::{Branch, SlotId, window_handle};
use crate::fold::Foldable;
use crate::hooks::{Compaction, CompactionChoice, CompactionReason, TurnEnd};
use crate::ports::Level;
use crate::session::{Attachments, Record, Role};
use crate::{text, wording};

/// The warning comes this many tokens early: more than pi's largest tool result.
const WARNING_TOKENS: u32 = 20_000;

impl Rollover {
    fn open_window(&self, usable: u32, continues: bool) -> Compaction {
        // Begun after the window closes, the scan of its last turn would make it look stale.
        self.disk.scan();
        let previous = self.window();
        let ledger = self.ledger();
        let first = ledger
            .first_window
            .clone()
            .unwrap_or_else(|| previous.clone());
        let requested = ledger
            .request
            .as_ref()
            .map(|request| request.window.clone());
        let current = requested.unwrap_or_else(|| uuid::Uuid::new_v4().to_string());
        let heading = say!(
            "opening",
            current,
            previous,
            first,
            handle = window_handle(&current),
            contract = say!("contract")
        );

        let branch = self.archive.measured();
        let unread = Unread::of(&branch, usable);
        let summary = opening::opening(
            &branch,
            &ledger.notes,
            heading,
            unread.line(&branch),
            usable,
        );
        let foldable = Foldable {
            branch: self.archive.shared(),
            disk: &self.disk,
            host: &*self.runtime.host,
            marks: None,
        };
        let view: Vec<SlotId> = branch.view().collect();
        let record = Record::Window {
            first,
            previous,
            current,
            continues,
            tokens: spoken_tokens(&branch),
            files: foldable.files(&view, &foldable.changes_since(branch.window_start())),
            cut: unread.cut.iter().map(|&at| branch.id_of(at)).collect(),
        };
        let attachments = Attachments {
            first_kept_entry_id: unread.kept_from.map(|at| branch.id_of(at)),
            ..Attachments::default()
        };
        Compaction {
            summary,
            details: record.to_json_text(&attachments),
        }
    }

    pub fn has_request(&self) -> bool {
        self.ledger().request.is_some()
    }

    /// At the end of a turn: the rollover that the model asked for, if it can be made.
    pub fn requested(&self, end: TurnEnd, usable: u32) -> Option<Compaction> {
        let result = self.ledger().request.as_ref()?.result;
        if let Some(cause) = self.hindrance(end, result) {
            self.fail(cause);
            return None;
        }
        self.handover.set(Handover::Drafted);
        let continues = ends_with_result(&self.archive.active());
        Some(self.open_window(usable, continues))
    }

    fn hindrance(&self, end: TurnEnd, result: SlotId) -> Option<String> {
        let branch = self.archive.active();
        let is_failed_save = |(_, body): &(SlotId, crate::session::Body)| {
            body.is_error && body.source == UPDATE_NOTES
        };
        if end == TurnEnd::Aborted {
            Some(say!("rollover-aborted"))
        } else if result < branch.end()
            && branch
                .bodies(&branch.turn_of(result))
                .iter()
                .any(is_failed_save)
        {
            Some(say!("rollover-save-failed"))
        } else if !self.is_working() {
            Some(say!("rollover-off"))
        } else {
            None
        }
    }

    /// Before a request: a rollover that was drafted and is not in the log has been discarded.
    pub fn check_draft(&self) {
        if self.handover.get() != Handover::Drafted {
            return;
        }
        self.handover.set(Handover::None);
        if self.has_request() {
            self.fail(say!("rollover-discarded"));
        }
    }

    fn fail(&self, cause: String) {
        self.tell_model(
            &Record::RolloverFailed,
            say!("rollover-failed-notice", cause),
        );
        self.runtime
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
        let Some(opened) = branch.opening() else {
            return CompactionChoice::Rollover(window);
        };
        let is_used = branch.slots(opened..).any(|at| {
            matches!(
                branch[at].role(),
                Role::User | Role::Response | Role::Result
            )
        });
        let frees = spoken_tokens(&branch)
            > text::tokens(window.summary.len()) + Unread::of(&branch, usable).kept_tokens;
        if is_used && (frees || reason == CompactionReason::Manual) {
            return CompactionChoice::Rollover(window);
        }
        self.runtime.warn_once(say!(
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
        if self.switch.get() != Switch::On {
            return None;
        }
        let warned = self.ledger().warned;
        let usable = usable()?;
        let mut branch = self.archive.active_mut();
        let left = usable.saturating_sub(branch.context_tokens() + text::tokens(arriving_bytes));
        let is_due =
            warned <= branch.summary() && left <= WARNING_TOKENS.min(usable / 3).max(usable / 10);
        is_due.then(|| say!("rollover-warning", left = wording::round(left)))
    }
}

fn ends_with_result(branch: &Branch) -> bool {
    branch
        .slots(..)
        .next_back()
        .is_some_and(|last| branch[last].role() == Role::Result)
}

/// The size of the view without the system prompt, which a rollover does not free.
fn spoken_tokens(branch: &Branch) -> u32 {
    let spoken = branch
        .view()
        .filter(|&at| branch[at].role() != Role::System);
    branch.tokens(spoken)
        - branch
            .summary()
            .map_or(0, |at| branch.body(at).system_tokens)
}
