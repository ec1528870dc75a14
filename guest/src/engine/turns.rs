//! Each turn: stamping what arrives, shaping the request, and storing edits at the end.

use super::Engine;
use crate::anchor::{self, Outline};
use crate::archive::edits;
use crate::fold::auto::{self, Economics, Situation};
use crate::ports::hooks::{AnchorMove, Arrival, Draft, MessageKey, Patch, Stamping};
use crate::ports::{self, Level};
use crate::session::{Record, Stamp};
use crate::{plain, toolbox, words};

/// pi joins a user's blocks as they are, and only recognises a skill invocation before a blank line.
const USER_GAP: &str = "\n\n";

/// If another extension discards this many batches in a row, requests are only patched.
const MOST_UNHEEDED: u32 = 3;

impl Engine {
    pub fn stamp(&self, arrival: Arrival) -> Option<Stamping> {
        if self.offered.borrow().is_empty() && !self.rollover.is_active() {
            return None;
        }
        let stamp = self.shelf.active().last_stamp.next();
        let (text, bytes, cue, gap) = match &arrival {
            Arrival::User(text) => {
                // Sent again from /tree or /fork, a message holds the very stamp that it is about to get.
                let without = text.rsplit_once(&format!("{USER_GAP}{}", stamp.tag()));
                (without.map(|(before, after)| [before, after].concat()), text.len(), Default::default(), USER_GAP)
            }
            Arrival::ToolResult(result) => (None, result.text_bytes as usize, self.touch_cue(&result.call_id), ""),
        };
        let warning = self.rollover.warning(bytes, || self.usable());
        let mark = Record::Stamp { n: stamp, cued: cue.given, warned: warning.is_some() }.stored().to_string();
        let wants_turn_end = matches!(arrival, Arrival::ToolResult(_))
            && (self.turn_has_work.get() || self.owes_edits() || self.is_filling(bytes));
        let blocks = cue.text.into_iter().chain(warning).chain([stamp.tag()]).map(|block| format!("{gap}{block}"));
        Some(Stamping { text, blocks: blocks.collect(), mark, wants_turn_end })
    }

    fn owes_edits(&self) -> bool {
        self.unheeded.get() < MOST_UNHEEDED && self.shelf.active().lags()
    }

    fn economics(&self) -> Option<Economics> {
        let settings = self.settings();
        self.model.borrow().as_ref().filter(|_| settings.auto_fold).map(|model| Economics::new(model, &settings))
    }

    /// pi decides to compact before it asks us about the next request, so near the limit we look earlier.
    fn is_filling(&self, arriving_bytes: usize) -> bool {
        self.economics().is_some_and(|economics| {
            economics.is_filling(self.shelf.active().context_tokens() + plain::tokens(arriving_bytes))
        })
    }

    fn consider_auto_fold(&self) {
        let (Some(economics), settings, host) = (self.economics(), self.settings(), &*self.jobs.host) else { return };
        let situation =
            Situation { economics: &economics, settings: &settings, inherited: 0, cold: self.cache_is_cold.take() };
        let first = auto::latest(&self.shelf.active()).is_none();
        let has_recall = || !toolbox::offered(host, &["recall"]).is_empty();
        match self.auto_fold.borrow_mut().consider(&self.line(), &situation, has_recall) {
            Ok(false) => return,
            Ok(true) => self.unheeded.set(0),
            Err(error) => return self.jobs.warn_once(say!("auto-fold-failed", cause = ports::cause(&error))),
        }
        if let Some(thread) = auto::latest(&self.shelf.active()) {
            let (handle, range, tokens) = (&thread.handle, thread.range(), words::round(thread.about.tokens));
            let line = say!("auto-folded", handle, range, tokens);
            host.notify(Level::Info, &if first { say!("auto-folded-first", line, handle) } else { line });
        }
        host.redraw();
    }

    pub fn request_starts(&self) -> bool {
        self.note_new_prompt();
        self.rollover.check_draft();
        if !self.offered.borrow().is_empty() {
            self.disk.scan();
        }
        self.consider_auto_fold();
        let lags = self.shelf.active().lags();
        if !lags {
            self.unheeded.set(0);
        }
        lags
    }

    /// A change of prompt, tools or model comes with a system message. It is noted before any
    /// auto-fold, since `ask` later resumes from the view just before that.
    fn note_new_prompt(&self) {
        let mut branch = self.shelf.active();
        let Some(prompt) = branch.last_system.filter(|&at| Some(at) > branch.last_response) else { return };
        self.refresh();
        let appended = self.model.borrow().as_ref().is_some_and(|model| model.appends_system);
        if !appended && branch.replays_bound_thinking_before(prompt) {
            let _ = branch.append(&Record::PromptChanged, Vec::new());
        }
    }

    pub fn patch_request(&self, messages: &[MessageKey]) -> Vec<Patch> {
        edits::patches(&mut self.shelf.active(), messages)
    }

    pub fn place_anchor(&self, outline: &Outline, side: Option<Stamp>) -> Option<AnchorMove> {
        match side {
            Some(stamp) => anchor::place_at(outline, stamp),
            None => self.anchor.borrow_mut().place(&self.shelf.active(), outline),
        }
    }

    /// Edits at the end of a run stop pi's idle cache warming, so they wait for a turn with tools.
    /// The exception is thinking over a patched prefix, which plain pi could not replay without them.
    pub fn response_ends(&self, has_thinking: bool) -> bool {
        self.rollover.has_request() || has_thinking && self.owes_edits() && self.shelf.active().shapes_lag()
    }

    pub fn turn_ends(&self, aborted: bool) -> Vec<Draft> {
        if self.turn_has_work.take() {
            self.unheeded.set(0);
        }
        let window = self.rollover.requested(aborted, self.usable().unwrap_or(u32::MAX));
        if !aborted && window.is_none() && self.is_filling(0) {
            self.consider_auto_fold();
        }
        let drafts = match window {
            Some(window) => vec![Draft::Rollover(window)],
            None if self.owes_edits() => edits::drafts(&mut self.shelf.active()),
            None => return Vec::new(),
        };
        self.unheeded.set(self.unheeded.get() + 1);
        self.jobs.host.redraw();
        drafts
    }
}
