//! Folds old work without being asked, and without a model call.
//!
//! Every request gets a cheap look at sizes alone. Only when that says a fold would pay is the text
//! read and a plan made, and the plan's own figures then decide.

mod digest;
mod economics;
mod excerpts;
mod history;
mod keep;
mod misses;
mod plan;
mod working;

pub use economics::Economics;
use economics::Offer;

use super::{Line, tokens};
use crate::archive::{Branch, Digest, Thread, ThreadKind};
use crate::ports::PortError;
use crate::session::{Record, Role};
use crate::settings::Settings;

/// The recent turns that stay: at least the first number of responses, and up to the second while
/// they fit the tokens. As the window fills, only what fits stays.
const RECENT_RESPONSES: (usize, usize) = (4, 10);
const RECENT_TOKENS: u32 = 3000;

/// How far back the working files are traced, in responses.
const REMEMBERED_RESPONSES: usize = 500;

/// Files go out of use, so what a plan found is only trusted for this many responses.
const PLAN_LIFE_RESPONSES: u32 = 10;

/// With more digests than the first number in view, all but the second number go.
const DIGESTS: (usize, usize) = (8, 2);

pub struct Situation<'a> {
    pub economics: &'a Economics,
    pub settings: &'a Settings,
    /// Tokens of the request that are not on this branch: a fork's inherited prefix.
    pub inherited: u32,
    pub cold: bool,
}

#[derive(Default)]
pub struct AutoFold {
    /// What the last plan found must stay or be put back, which the cheap look cannot see.
    retained: u32,
    /// How many responses there were then.
    planned_at: u32,
    /// After a plan that was turned down: the context size until which only a new prompt reopens it.
    quiet_until: u32,
}

pub fn is_paused(branch: &Branch) -> bool {
    let paused = |record: &Record| if let Record::AutoFoldPaused { paused } = record { Some(*paused) } else { None };
    branch.records.iter().rev().find_map(|marked| paused(&marked.record)).unwrap_or(false)
}

pub fn latest(branch: &Branch) -> Option<&Thread> {
    branch.threads.iter().rfind(|thread| thread.kind == ThreadKind::AutoFold)
}

impl AutoFold {
    /// Folds if that pays now, and says whether it did. `allowed` is asked only when it matters.
    pub fn consider(
        &mut self,
        line: &Line,
        situation: &Situation,
        allowed: impl Fn() -> bool,
    ) -> Result<bool, PortError> {
        let (estimate, counted) = {
            let mut branch = line.branch.borrow_mut();
            (branch.measure() + situation.inherited, branch.context_tokens())
        };
        let Some(plan) = self.decide(line, situation, estimate.max(counted), allowed) else { return Ok(false) };
        let beside = vec![("digest", plan.digest.into()), ("files", plan.files.into())];
        line.branch.borrow_mut().append(&Record::AutoFold(plan.span), beside).map(|()| true)
    }

    fn decide(
        &mut self,
        line: &Line,
        situation: &Situation,
        context: u32,
        allowed: impl Fn() -> bool,
    ) -> Option<plan::Plan> {
        let (branch, economics) = (line.branch.borrow(), situation.economics);
        let prompted = branch.slots[branch.last_response?..].iter().any(|slot| slot.role == Role::User);
        if context + economics.usable / 16 < self.quiet_until {
            // Something else has shrunk the context, so what the last plan found no longer holds.
            *self = Self::default();
        }
        if !economics.may_act(context) || context < self.quiet_until && !prompted {
            return None;
        }
        let filling = economics.is_filling(context);
        let end = recent_start(&branch, filling, economics.usable)?;
        let carried =
            |thread: &&Thread| thread.digest != Digest::Gone && thread.carrier.is_some_and(|at| branch.in_view(at));
        let digests: Vec<&Thread> = branch.threads.iter().filter(carried).collect();
        let crowded = digests.len() >= if filling { DIGESTS.1 } else { DIGESTS.0 };
        let retire = &digests[..if crowded { digests.len() - if filling { 0 } else { DIGESTS.1 } } else { 0 }];
        // Starting at the last digest leaves everything before it in the cache.
        let resumed = digests.last().filter(|_| !crowded && !filling).and_then(|thread| thread.carrier);
        let start = resumed.or_else(|| branch.view().find(|&at| branch.slots[at].role == Role::Response))?;

        let affected = || branch.view().filter(|&at| at >= start && Some(at) != branch.summary);
        let foldable =
            |&at: &usize| at < end && matches!(branch.slots[at].role, Role::Response | Role::Result | Role::Extension);
        let (foldable, affected) = (tokens(&branch, affected().filter(foldable)), tokens(&branch, affected()));
        let since = latest(&branch).map_or(0, |thread| thread.at).max(branch.window_start);
        let offer = |saved: u32| Offer {
            context,
            saved,
            rewritten: affected.saturating_sub(saved),
            responses: branch.view().filter(|&at| at >= since && branch.slots[at].role == Role::Response).count()
                as u32,
            first: latest(&branch).is_none(),
            cold: situation.cold,
        };
        let outdated = branch.responses >= self.planned_at + PLAN_LIFE_RESPONSES;
        let expected = if filling || outdated { 0 } else { self.retained };
        if !economics.accepts(offer(foldable.saturating_sub(expected)), true) {
            return None;
        }
        self.quiet_until = context + economics.usable.min(200_000) / 100;
        if is_paused(&branch) || !allowed() {
            return None;
        }

        let turns = history::load(&branch, REMEMBERED_RESPONSES);
        let first_slot = if resumed.is_some() { start } else { 0 };
        let exempt = &situation.settings.auto_fold_keep_tools;
        let mut plan = plan::plan(
            line,
            &turns,
            first_slot..end,
            retire,
            exempt,
            economics.usable.saturating_sub(situation.inherited),
        )?;
        let saved = (plan.span.about.tokens + shed(&branch, &digests, retire.len())).saturating_sub(plan.tokens());
        (self.retained, self.planned_at) = (foldable.saturating_sub(saved), branch.responses);
        let offer = offer(saved);
        (plan.span.saved, plan.span.rewritten) = (saved, if offer.cold { 0 } else { offer.rewritten });
        economics.accepts(offer, history::ends_at_boundary(&turns)).then(|| {
            self.quiet_until = 0;
            plan
        })
    }
}

/// The tokens that earlier digests give up: the first `retired` all of theirs, the last its files.
fn shed(branch: &Branch, digests: &[&Thread], retired: usize) -> u32 {
    let shed = |(number, thread): (usize, &&Thread)| match thread.digest {
        _ if number < retired => tokens(branch, thread.carrier),
        Digest::WithFiles => crate::plain::tokens(branch.carried_files(thread).len()),
        _ => 0,
    };
    digests.iter().enumerate().map(shed).sum()
}

/// The first slot of the recent turns.
fn recent_start(branch: &Branch, filling: bool, usable: u32) -> Option<usize> {
    let (least, room) = if filling { (1, usable / 6) } else { (RECENT_RESPONSES.0, RECENT_TOKENS) };
    let (mut start, mut responses, mut size) = (None, 0, 0);
    for at in branch.view().rev() {
        size += branch.slots[at].tokens;
        if branch.slots[at].role == Role::Response {
            if responses >= least && (size > room || responses == RECENT_RESPONSES.1) {
                return start;
            }
            (start, responses) = (Some(at), responses + 1);
        }
    }
    None
}
