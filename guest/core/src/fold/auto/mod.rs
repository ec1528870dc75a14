//! Folds old work without being asked, and without a model call.
//!
//! Every request gets a cheap look at sizes alone. Only when that says a fold would pay is the text
//! read and the policy asked, and its own figures then decide.

pub mod store;
mod survey;

use super::policy::{self, Decision, Gauge, Moment, Offer, Pressure, Prices, Snapshot, Tuning};
use super::{Workbench, tokens};
use crate::archive::{Branch, Thread, ThreadKind};
use crate::ports::{ModelInfo, PortError};
use crate::session::{Memo, Role, new_handle};
use crate::settings::Settings;

/// A larger window does not make plans any less frequent.
const REPLAN_WINDOW: u32 = 200_000;

pub struct Situation<'a> {
    pub model: &'a ModelInfo,
    pub settings: &'a Settings,
    /// Tokens of the request that are not on this branch: a fork's inherited prefix.
    pub inherited: u32,
    pub cache_is_cold: bool,
}

#[derive(Default)]
pub struct AutoFold {
    pub tuning: Tuning,
    last_plan: Option<LastPlan>,
}

/// What a plan found that the cheap look cannot see.
#[derive(Clone, Copy)]
struct LastPlan {
    /// Tokens of old text that have to stay.
    retained: u32,
    /// The number of responses then, and the size of the context once it was dealt with.
    responses: u32,
    context: u32,
}

pub fn latest(branch: &Branch) -> Option<&Thread> {
    branch
        .threads
        .iter()
        .rfind(|thread| thread.kind == ThreadKind::AutoFold)
}

fn memo(branch: &Branch) -> Memo {
    let last_fold =
        latest(branch).filter(|thread| !thread.unfolded && Some(thread.at) > branch.summary);
    last_fold
        .and_then(|thread| serde_json::from_value(branch.log.value(thread.row, "/data/memo")).ok())
        .unwrap_or_default()
}

impl Situation<'_> {
    pub fn gauge(&self, branch: &mut Branch) -> Gauge {
        let context = (branch.measure() + self.inherited).max(branch.context_tokens());
        let since = latest(branch)
            .map_or(0, |thread| thread.at)
            .max(branch.window_start);
        Gauge {
            context,
            usable: self.settings.usable_window(self.model),
            prices: Prices::of(self.model),
            images: branch.images(),
            responses: branch.responses_since(since),
            has_folded: latest(branch).is_some(),
            cache_is_cold: self.cache_is_cold,
        }
    }
}

impl AutoFold {
    pub fn new(tuning: Tuning) -> Self {
        Self {
            tuning,
            last_plan: None,
        }
    }

    pub fn forget(&mut self) {
        self.last_plan = None;
    }

    /// Folds if that pays now, and says whether it did. `allowed` is asked only when it matters.
    pub fn consider(
        &mut self,
        line: &Workbench,
        situation: &Situation,
        allowed: impl Fn() -> bool,
    ) -> Result<bool, PortError> {
        let gauge = situation.gauge(&mut line.branch.borrow_mut());
        let Some((recent, old_tokens)) = self.glance(&line.branch.borrow(), &gauge) else {
            return Ok(false);
        };
        let responses = line.branch.borrow().responses;
        if !allowed() {
            return Ok(false);
        }
        let items = survey::items(line, self.tuning.history);
        let since = latest(&line.branch.borrow()).map_or(0, |thread| thread.at);
        let summary = line.branch.borrow().summary;
        let snapshot = Snapshot {
            gauge,
            recent: items
                .iter()
                .position(|(slot, _)| *slot >= recent && Some(*slot) != summary)
                .unwrap_or(items.len()),
            files: survey::files(line, &items),
            changed_on_disk: line
                .changes(since.min(recent)..usize::MAX)
                .names()
                .cloned()
                .collect(),
            items: items.into_iter().map(|(_, item)| item).collect(),
            memo: memo(&line.branch.borrow()),
            last_stamp: line.branch.borrow().last_stamp,
            exempt: situation.settings.auto_fold_keep_tools.clone(),
            handle: new_handle("af"),
        };
        let remember = |offer: Offer, context| {
            Some(LastPlan {
                retained: old_tokens.saturating_sub(offer.saved),
                responses,
                context,
            })
        };
        match policy::decide(&snapshot, &self.tuning) {
            Decision::Wait(_, offer) => {
                self.last_plan = remember(offer, gauge.context);
                Ok(false)
            }
            Decision::Fold(plan) => {
                self.last_plan =
                    remember(plan.offer, gauge.context.saturating_sub(plan.offer.saved));
                store::store(line, snapshot.handle, plan, gauge.cache_is_cold)?;
                Ok(true)
            }
        }
    }

    /// If a fold may pay: the first slot of the recent steps, and the tokens before it that could go.
    fn glance(&self, branch: &Branch, gauge: &Gauge) -> Option<(usize, u32)> {
        let tuning = &self.tuning;
        let pressure = gauge.pressure(tuning);
        let everything = Offer {
            saved: gauge.context,
            rewritten: 0,
            frees_images: true,
        };
        if gauge
            .objection(everything, Moment::Boundary, tuning)
            .is_some()
        {
            return None;
        }
        let prompted = branch.slots[branch.last_response?..]
            .iter()
            .any(|slot| slot.role == Role::User);
        // If something else has shrunk the context, what the last plan found no longer holds.
        let last_plan = self
            .last_plan
            .filter(|plan| gauge.context + gauge.usable / 16 >= plan.context);
        let growth = (tuning.replan_growth * f64::from(gauge.usable.min(REPLAN_WINDOW))) as u32;
        if last_plan.is_some_and(|plan| gauge.context < plan.context + growth)
            && !prompted
            && pressure != Pressure::Images
        {
            return None;
        }
        let recent = recent_start(branch, pressure, gauge.usable, tuning)?;
        let is_foldable = |at: &usize| {
            matches!(
                branch.slots[*at].role,
                Role::Response | Role::Result | Role::Extension
            )
        };
        let old_tokens = tokens(
            branch,
            branch.view().filter(|&at| at < recent).filter(is_foldable),
        );
        let trusted = last_plan.filter(|plan| {
            pressure == Pressure::Normal && branch.responses < plan.responses + tuning.plan_life
        });
        let retained = trusted.map_or(0, |plan| plan.retained).min(old_tokens);
        let rewritten = retained
            + tokens(
                branch,
                branch
                    .view()
                    .filter(|&at| at >= recent && Some(at) != branch.summary),
            );
        let offer = Offer {
            saved: old_tokens - retained,
            rewritten,
            frees_images: true,
        };
        gauge
            .objection(offer, Moment::Boundary, tuning)
            .is_none()
            .then_some((recent, old_tokens))
    }
}

/// The first slot of the steps that stay as they are. The model has not yet read the last one's results.
fn recent_start(
    branch: &Branch,
    pressure: Pressure,
    usable: u32,
    tuning: &Tuning,
) -> Option<usize> {
    let (least, room) = match pressure {
        Pressure::Normal => (tuning.least_recent, tuning.recent_tokens),
        Pressure::Filling => (1, (tuning.recent_when_filling * f64::from(usable)) as u32),
        Pressure::Images => (1, 0),
    };
    let mut start = None;
    let mut responses = 0;
    let mut size = 0;
    for at in branch.view().rev() {
        size += branch.slots[at].tokens;
        if branch.slots[at].role == Role::Response {
            if responses >= least.max(1) && (size > room || responses >= tuning.most_recent) {
                return start;
            }
            start = Some(at);
            responses += 1;
        }
    }
    None
}
