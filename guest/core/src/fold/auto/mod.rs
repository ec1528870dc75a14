//! Folds old work without being asked, and without a model call.
//!
//! Every request gets a cheap look at sizes alone. Only when that says a fold would pay is the text
//! read and the policy asked, and its own figures then decide.

mod store;
mod survey;

use super::Foldable;
use super::policy::need::Forecast;
use super::policy::{self, Decision, Gauge, Moment, Offer, Pressure, Prices, Reason, Tuning};
use crate::archive::{Branch, SlotId, ThreadKind};
use crate::error::Result;
use crate::ports::ModelInfo;
use crate::session::Role;
use crate::settings::Settings;

pub struct Situation<'a> {
    pub model: &'a ModelInfo,
    pub settings: &'a Settings,
    /// Tokens of the request that are not on this branch: a fork's inherited prefix.
    pub inherited: u32,
    pub cache_is_cold: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Verdict {
    Folded,
    Waits(Reason),
    Forbidden,
}

pub struct AutoFold {
    tuning: Tuning,
    last_plan: Option<LastPlan>,
    watcher: Option<Box<dyn Fn(Forecast)>>,
}

/// What a plan found that the cheap look cannot see.
#[derive(Clone, Copy)]
struct LastPlan {
    /// Tokens of old text that have to stay.
    retained: u32,
    /// The number of responses then, and the size of the context once it was dealt with.
    responses: u32,
    context: u32,
    /// Why it was not carried out, or why another need not be made yet.
    reason: Reason,
}

/// The work that is old enough to go.
struct Old {
    /// The first slot of the recent turns, which stay as they are.
    end: SlotId,
    tokens: u32,
}

/// Where the branch ended at its last auto-fold.
fn last_fold_at(branch: &Branch) -> SlotId {
    branch
        .latest(ThreadKind::AutoFold)
        .map_or(SlotId::FIRST, |thread| thread.at)
}

impl Situation<'_> {
    pub fn gauge(&self, branch: &mut Branch) -> Gauge {
        Gauge {
            context: (branch.measure() + self.inherited).max(branch.context_tokens()),
            usable: self.settings.fold_window(self.model),
            prices: Prices::of(self.model),
            images: branch.images(),
            responses: branch.responses_since(last_fold_at(branch).max(branch.window_start())),
            folds: branch
                .threads()
                .iter()
                .filter(|thread| thread.kind == ThreadKind::AutoFold)
                .count() as u32,
            all_responses: branch.responses(),
            cache_is_cold: self.cache_is_cold,
            start: self.settings.auto_fold_start_tokens,
        }
    }
}

impl AutoFold {
    pub fn new(tuning: Tuning) -> Self {
        Self {
            tuning,
            last_plan: None,
            watcher: None,
        }
    }

    pub fn tuning(&self) -> &Tuning {
        &self.tuning
    }

    pub fn watch(&mut self, watcher: Box<dyn Fn(Forecast)>) {
        self.watcher = Some(watcher);
    }

    pub fn forget(&mut self) {
        self.last_plan = None;
    }

    /// Folds if that pays now. `allowed` is asked only when it matters.
    pub fn consider(
        &mut self,
        foldable: &Foldable,
        situation: &Situation,
        allowed: impl Fn() -> bool,
    ) -> Result<Verdict> {
        let gauge = situation.gauge(&mut foldable.branch.borrow_mut());
        let old = match self.glance(&foldable.branch.borrow(), &gauge) {
            Ok(old) => old,
            Err(reason) => return Ok(Verdict::Waits(reason)),
        };
        if !allowed() {
            return Ok(Verdict::Forbidden);
        }
        let snapshot = survey::snapshot(foldable, gauge, old.end, situation.settings, &self.tuning);
        let responses = foldable.branch.borrow().responses();
        let last_plan = |offer: Offer, context, reason| LastPlan {
            retained: old.tokens.saturating_sub(offer.saved),
            responses,
            context,
            reason,
        };
        match policy::decide(&snapshot, &self.tuning) {
            Decision::Wait { reason, offer } => {
                self.last_plan = Some(last_plan(offer, gauge.context, reason));
                Ok(Verdict::Waits(reason))
            }
            Decision::Fold(plan) => {
                let context = gauge.context.saturating_sub(plan.offer.saved);
                self.last_plan = Some(last_plan(plan.offer, context, Reason::TooLittle));
                if let Some(watcher) = &self.watcher {
                    watcher(policy::forecast(&snapshot, &self.tuning));
                }
                store::store(foldable, &snapshot, plan)?;
                Ok(Verdict::Folded)
            }
        }
    }

    pub fn objection(&self, branch: &Branch, gauge: &Gauge) -> Option<Reason> {
        self.glance(branch, gauge).err()
    }

    /// Whether a fold may pay, from sizes alone.
    fn glance(&self, branch: &Branch, gauge: &Gauge) -> std::result::Result<Old, Reason> {
        let tuning = &self.tuning;
        let pressure = gauge.pressure(tuning);
        let check = |saved, rewritten| {
            let offer = Offer {
                saved,
                rewritten,
                frees_images: true,
                is_talk: false,
            };
            gauge
                .objection(offer, Moment::Boundary, tuning)
                .map_or(Ok(()), Err)
        };
        check(gauge.context, 0)?;

        let last_response = branch.last_response().ok_or(Reason::ShortSession)?;
        let is_prompted = branch
            .with_role(Role::User, last_response..)
            .next()
            .is_some();
        // If something else has shrunk the context, what the last plan found no longer holds.
        let last_plan = self
            .last_plan
            .filter(|plan| gauge.context + gauge.usable / 16 >= plan.context);
        let growth =
            (tuning.replan_growth * f64::from(gauge.usable.min(tuning.replan_window))) as u32;
        if let Some(plan) = last_plan
            && gauge.context < plan.context + growth
            && !is_prompted
            && pressure != Pressure::Images
        {
            return Err(plan.reason);
        }

        let end = recent_start(branch, pressure, gauge.usable, tuning).ok_or(Reason::TooLittle)?;
        let is_foldable = |&at: &SlotId| {
            at < end
                && matches!(
                    branch[at].role(),
                    Role::Response | Role::Result | Role::Extension
                )
        };
        let tokens = branch.tokens(branch.view().filter(is_foldable));
        let trusted = last_plan.filter(|plan| {
            pressure == Pressure::Normal && branch.responses() < plan.responses + tuning.plan_life
        });
        let retained = trusted.map_or(0, |plan| plan.retained).min(tokens);
        let recent = branch
            .view()
            .filter(|&at| at >= end && Some(at) != branch.summary());
        check(tokens - retained, retained + branch.tokens(recent))?;
        Ok(Old { end, tokens })
    }
}

/// The first slot of the turns that stay as they are. The model has not yet read the last one's results.
fn recent_start(
    branch: &Branch,
    pressure: Pressure,
    usable: u32,
    tuning: &Tuning,
) -> Option<SlotId> {
    let (least, room) = match pressure {
        Pressure::Normal => (tuning.least_recent, tuning.recent_tokens),
        Pressure::Filling => (1, (tuning.recent_when_filling * f64::from(usable)) as u32),
        Pressure::Images => (1, 0),
    };
    let mut start = None;
    let mut responses = 0;
    let mut size = 0;
    for at in branch.view().rev() {
        size += branch[at].tokens();
        if branch[at].role() == Role::Response {
            if responses >= least.max(1) && (size > room || responses >= tuning.most_recent) {
                return start;
            }
            start = Some(at);
            responses += 1;
        }
    }
    None
}
