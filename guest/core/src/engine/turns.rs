//! Each turn: stamping what arrives, shaping the request, and storing edits at the end.

use super::Engine;
use crate::anchor::{self, Outline};
use crate::archive::{Branch, edits};
use crate::fold::auto::{self, Situation};
use crate::fold::policy::Pressure;
use crate::hooks::{AnchorMove, Arrival, Draft, MessageKey, Patch, Stamping};
use crate::ports::Level;
use crate::session::{Record, Stamp};
use crate::{text, toolbox, wording};

/// pi joins a user's blocks as they are, and only recognises a skill invocation before a blank line.
const USER_GAP: &str = "\n\n";

/// If another extension discards this many batches in a row, requests are only patched.
const MOST_UNHEEDED: u32 = 3;

impl Engine {
    pub fn stamp(&self, arrival: &Arrival) -> Option<Stamping> {
        if self.offered.borrow().is_empty() && !self.rollover.is_active() {
            return None;
        }
        self.follow_route();
        let stamp = self.archive.active().last_stamp.next();
        let shows = if let Arrival::ToolResult { call_id, .. } = arrival {
            self.files_shown(call_id)
        } else {
            None
        };
        let (text, bytes, cue, gap) = match arrival {
            Arrival::User(text) => {
                // Sent again from /tree or /fork, a message holds the very stamp that it is about to get.
                let without = text.rsplit_once(&format!("{USER_GAP}{}", stamp.tag()));
                (
                    without.map(|(before, after)| [before, after].concat()),
                    text.len(),
                    Default::default(),
                    USER_GAP,
                )
            }
            Arrival::ToolResult {
                call_id,
                text_bytes,
            } => (None, *text_bytes as usize, self.touch_cue(call_id), ""),
        };
        let warning = self.rollover.warning(bytes, || self.usable());
        let mark = Record::Stamp {
            n: stamp,
            cued: cue.given,
            warned: warning.is_some(),
            shows,
        }
        .stored()
        .to_string();
        let wants_turn_end = matches!(arrival, Arrival::ToolResult { .. })
            && (self.turn_has_work.get() || self.owes_edits() || self.is_filling(bytes));
        let blocks = cue
            .text
            .into_iter()
            .chain(warning)
            .chain([stamp.tag()])
            .map(|block| format!("{gap}{block}"));
        Some(Stamping {
            text,
            blocks: blocks.collect(),
            mark,
            wants_turn_end,
        })
    }

    fn owes_edits(&self) -> bool {
        self.unheeded.get() < MOST_UNHEEDED && self.archive.active().lags()
    }

    /// pi decides to compact before it asks us about the next request, so near the limit we look earlier.
    fn is_filling(&self, arriving_bytes: usize) -> bool {
        let (settings, model) = (self.settings(), self.model.borrow());
        let Some(model) = model.as_ref().filter(|_| settings.auto_fold) else {
            return false;
        };
        let situation = Situation {
            model,
            settings: &settings,
            inherited: 0,
            cache_is_cold: false,
        };
        let mut gauge = situation.gauge(&mut self.archive.active());
        gauge.context += text::tokens(arriving_bytes);
        gauge.pressure(&self.auto_fold.borrow().tuning) == Pressure::Filling
    }

    fn consider_auto_fold(&self) {
        let (settings, model, host) = (self.settings(), self.model.borrow(), &*self.jobs.host);
        let Some(model) = model.as_ref().filter(|_| settings.auto_fold) else {
            return;
        };
        let situation = Situation {
            model,
            settings: &settings,
            inherited: 0,
            cache_is_cold: self.cache_is_cold.take(),
        };
        let first = auto::latest(&self.archive.active()).is_none();
        let allowed = || {
            !self.archive.main.borrow().log.is_auto_fold_paused()
                && !toolbox::offered(host, &["recall"]).is_empty()
        };
        match self
            .auto_fold
            .borrow_mut()
            .consider(&self.line(), &situation, allowed)
        {
            Ok(false) => return,
            Ok(true) => self.unheeded.set(0),
            Err(error) => {
                return self.jobs.warn_once(say!(
                    "auto-fold-failed",
                    cause = crate::error::cause(&error)
                ));
            }
        }
        if let Some(thread) = auto::latest(&self.archive.active()) {
            let (handle, range, tokens) = (
                &thread.handle,
                thread.range(),
                wording::round(thread.about.tokens),
            );
            let line = say!("auto-folded", handle, range, tokens);
            host.notify(
                Level::Info,
                &if first {
                    say!("auto-folded-first", line, handle)
                } else {
                    line
                },
            );
        }
        host.redraw();
    }

    pub fn request_starts(&self) -> bool {
        self.follow_route();
        self.note_new_prompt();
        self.rollover.check_draft();
        if !self.offered.borrow().is_empty() {
            self.disk.scan();
        }
        self.consider_auto_fold();
        let lags = self.archive.active().lags();
        self.sent_epoch.set(self.archive.active().epoch);
        if !lags {
            self.unheeded.set(0);
        }
        lags
    }

    /// A change of prompt, tools or model comes with a system message. It is noted before any
    /// auto-fold, since `ask` later resumes from the view just before that.
    fn note_new_prompt(&self) {
        let mut branch = self.archive.active();
        let prompt = branch
            .last_system
            .filter(|&at| Some(at) > branch.last_response);
        if prompt.is_some() {
            self.refresh();
        }
        let appended = self
            .model
            .borrow()
            .as_ref()
            .is_some_and(|model| model.appends_system);
        let rewrites_head =
            !appended && prompt.is_some_and(|prompt| branch.replays_bound_thinking_before(prompt));
        if (self.overtaken.take() || rewrites_head)
            && let Err(error) = branch.append(&Record::PromptChanged, Vec::new())
        {
            branch.void_all_thinking();
            self.jobs.warn_once(say!(
                "prompt-change-failed",
                cause = crate::error::cause(&error)
            ));
        }
    }

    /// A virtual model may be routed to another with each response.
    fn follow_route(&self) {
        self.model.replace(self.jobs.host.current());
    }

    pub fn patch_request(&self, messages: &[MessageKey]) -> Vec<Patch> {
        edits::patches(&mut self.archive.active(), messages)
    }

    pub fn place_anchor(&self, outline: &Outline, side: Option<Stamp>) -> Option<AnchorMove> {
        match side {
            Some(stamp) => anchor::place_at(outline, stamp),
            None => self
                .anchor
                .borrow_mut()
                .place(&self.archive.active(), outline),
        }
    }

    /// Edits at the end of a run stop pi's idle cache warming, so they wait for a turn with tools.
    /// The exceptions are what plain pi could not send without them: thinking over a patched prefix,
    /// and a session that is being repaired.
    pub fn response_ends(&self, has_thinking: bool) -> bool {
        self.overtaken
            .set(has_thinking && self.sent_epoch.get() != self.archive.active().epoch);
        let must_store =
            |branch: &Branch| has_thinking && branch.content_lags() || branch.needs_repair();
        self.rollover.has_request() || self.owes_edits() && must_store(&self.archive.active())
    }

    pub fn turn_ends(&self, end: crate::hooks::TurnEnd) -> Vec<Draft> {
        let aborted = end == crate::hooks::TurnEnd::Aborted;
        if self.turn_has_work.take() {
            self.unheeded.set(0);
        }
        let window = self
            .rollover
            .requested(aborted, self.usable().unwrap_or(u32::MAX));
        if !aborted && window.is_none() && self.is_filling(0) {
            self.consider_auto_fold();
        }
        let drafts = match window {
            Some(window) => vec![Draft::Rollover(window)],
            None if self.owes_edits() => edits::drafts(&mut self.archive.active()),
            None => return Vec::new(),
        };
        self.unheeded.set(self.unheeded.get() + 1);
        self.jobs.host.redraw();
        drafts
    }
}
