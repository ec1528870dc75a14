//! Each turn: stamping what arrives, shaping the request, and storing edits at the end.

use super::{Engine, imitation};
use crate::anchor::{self, Outline};
use crate::archive::USER_GAP;
use crate::hooks::{AnchorMove, Arrival, Draft, MessageKey, Patch, Stamping, TurnEnd};
use crate::session::{Record, Stamp};

/// Where the blocks that end a prompt are stored.
#[derive(Clone, Copy)]
enum SuffixIn {
    Content,
    Mark,
}

impl Engine {
    pub fn stamp(&self, arrival: &Arrival) -> Option<Stamping> {
        let stamp = self.next_stamp()?;
        Some(match arrival {
            Arrival::User(text) => self.stamp_prompt(stamp, text, SuffixIn::Content),
            Arrival::ToolResult {
                call_id,
                text_bytes,
            } => self.stamp_result(stamp, call_id, *text_bytes as usize),
        })
    }

    pub fn mark_prompt(&self, text: &str) -> Option<Stamping> {
        Some(self.stamp_prompt(self.next_stamp()?, text, SuffixIn::Mark))
    }

    pub fn trim_reply(&self, text: &str) -> Option<String> {
        let kept = imitation::trim(text, self.next_stamp()?);
        (kept.len() < text.len()).then(|| kept.to_owned())
    }

    /// None while nothing is stamped.
    fn next_stamp(&self) -> Option<Stamp> {
        if self.setup().offered.is_empty() && !self.rollover.is_active() {
            return None;
        }
        self.follow_route();
        Some(self.archive.active().last_stamp().next())
    }

    fn stamp_prompt(&self, stamp: Stamp, text: &str, suffix_in: SuffixIn) -> Stamping {
        // A message stored with its stamp, and sent again from /tree or /fork, is about to get that very stamp.
        let around = text.rsplit_once(&format!("{USER_GAP}{}", stamp.tag()));
        let warning = self.rollover.warning(text.len(), || self.setup().usable());
        let warned = warning.is_some();
        let ending = warning
            .into_iter()
            .chain([stamp.tag()])
            .map(|block| format!("{USER_GAP}{block}"))
            .collect();
        let (blocks, suffix) = match suffix_in {
            SuffixIn::Content => (ending, Vec::new()),
            SuffixIn::Mark => (Vec::new(), ending),
        };
        let record = Record::Stamp {
            n: stamp,
            cued: Vec::new(),
            warned,
            shows: None,
            suffix,
        };
        Stamping {
            text: around.map(|(before, after)| [before, after].concat()),
            blocks,
            mark: record.stored().to_string(),
            wants_turn_end: false,
        }
    }

    fn stamp_result(&self, stamp: Stamp, call_id: &str, bytes: usize) -> Stamping {
        let ended = self.end_call(call_id);
        let warning = self.rollover.warning(bytes, || self.setup().usable());
        let record = Record::Stamp {
            n: stamp,
            cued: ended.cue.given,
            warned: warning.is_some(),
            shows: ended.shows,
            suffix: Vec::new(),
        };
        Stamping {
            text: None,
            blocks: ended
                .cue
                .text
                .into_iter()
                .chain(warning)
                .chain([stamp.tag()])
                .collect(),
            mark: record.stored().to_string(),
            wants_turn_end: self.delivery.borrow().turn_has_work()
                || self.owes_edits()
                || self.is_filling(bytes),
        }
    }

    fn owes_edits(&self) -> bool {
        self.delivery.borrow().is_heeded() && self.archive.active_mut().lags()
    }

    pub fn request_starts(&self) -> bool {
        self.follow_route();
        self.note_new_prompt();
        self.rollover.check_draft();
        if !self.setup().offered.is_empty() {
            self.disk.scan();
        }
        self.consider_auto_fold();
        self.quote_lost_pins();
        let mut branch = self.archive.active_mut();
        let mut delivery = self.delivery.borrow_mut();
        let lags = branch.lags();
        delivery.request_sent(branch.version());
        if !lags {
            delivery.trust_again();
        }
        lags
    }

    /// A change of prompt, tools or model comes with a system message. It is noted before any
    /// auto-fold, since `ask` later resumes from the view just before that.
    fn note_new_prompt(&self) {
        let mut branch = self.archive.active_mut();
        let prompt = branch.new_system_prompt();
        if prompt.is_some() {
            self.refresh();
        }
        let is_appended = self
            .setup()
            .model
            .as_ref()
            .is_some_and(|model| model.appends_system);
        let rewrites_head = !is_appended
            && prompt.is_some_and(|prompt| branch.replays_bound_thinking_before(prompt));
        if (self.delivery.borrow().was_overtaken() || rewrites_head)
            && let Err(cause) = branch.append(&Record::PromptChanged)
        {
            branch.void_all_thinking();
            self.runtime.warn_once(say!("prompt-change-failed", cause));
        }
    }

    /// A virtual model may be routed to another with each response.
    fn follow_route(&self) {
        self.setup.borrow_mut().model = self.runtime.host.current();
    }

    pub fn patch_request(&self, messages: &[MessageKey]) -> Vec<Patch> {
        self.archive.active_mut().patches(messages)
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
    /// and a session that is being repaired. With auto-fold paused the user may be about to remove us.
    pub fn response_ends(&self, has_thinking: bool) -> bool {
        if has_thinking {
            self.delivery
                .borrow_mut()
                .thinking_arrived(self.archive.active().version());
        }
        let must_store = || {
            let branch = self.archive.active();
            let is_leaving = branch.log().is_auto_fold_paused();
            (has_thinking || is_leaving) && branch.content_lags() || branch.needs_repair()
        };
        self.rollover.has_request() || self.owes_edits() && must_store()
    }

    pub fn turn_ends(&self, end: TurnEnd) -> Vec<Draft> {
        self.delivery.borrow_mut().turn_ends();
        let window = self
            .rollover
            .requested(end, self.setup().usable().unwrap_or(u32::MAX));
        if end == TurnEnd::Completed && window.is_none() && self.is_filling(0) {
            self.consider_auto_fold();
        }
        let drafts = match window {
            Some(window) => vec![Draft::Rollover(window)],
            None if self.owes_edits() => self.archive.active_mut().drafts(),
            None => return Vec::new(),
        };
        self.delivery.borrow_mut().batch_handed_over();
        self.runtime.host.redraw();
        drafts
    }
}
