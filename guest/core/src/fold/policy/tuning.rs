//! Every constant of the fold policy.

use serde::{Deserialize, Serialize};

use super::need::NeedModel;
use crate::settings::Keep;

/// Room for one kind of text: this many tokens, or this share of the usable window if that is less.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Budget {
    /// The most at any window.
    pub tokens: u32,
    /// From 0 to 1.
    pub share: f64,
}

impl Budget {
    const fn new(tokens: u32, share: f64) -> Self {
        Self { tokens, share }
    }

    pub(super) fn room(self, usable: u32) -> Room {
        Room(self.tokens.min((self.share * f64::from(usable)) as u32))
    }
}

/// What is left of a budget, in tokens.
pub(super) struct Room(pub u32);

impl Room {
    /// Takes the tokens if they fit.
    pub fn take(&mut self, tokens: u32) -> bool {
        let fits = tokens <= self.0;
        if fits {
            self.0 -= tokens;
        }
        fits
    }
}

/// The constants of the fold policy. As JSON its keys are in camel case, and any may be left out.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct Tuning {
    /// Tokens that a fold must free. Each costs the model its recent reasoning, so small ones are not worth having.
    pub least_saving: u32,
    /// A session with fewer tokens than this may be about to end, and is left alone.
    pub short_session_tokens: u32,
    /// So is one with fewer responses than this.
    pub short_session_responses: u32,
    /// Requests in which the first fold must repay its rewrite. It has no savings behind it to draw on.
    pub first_horizon: f64,
    /// Requests for a later one: half the responses since the last, but at least this,
    pub least_horizon: f64,
    /// and at most this.
    pub most_horizon: f64,
    /// Those horizons suit a rewrite that costs this many reads, as at 1.25 and 0.1.
    pub usual_reads_in_a_write: f64,
    /// A dearer one makes folds rarer and so lengthens the horizon, by this power of the ratio,
    pub patience_power: f64,
    /// up to this factor. A session does not last longer because its reads are cheap.
    pub most_patience: f64,
    /// Factor on the horizon in the middle of a task, where lost reasoning hurts most.
    pub mid_task: f64,
    /// Share of the usable window from which a fold is made at any price, to spare a compaction.
    pub filling: f64,
    /// Share of the usable window that such a fold must free.
    pub least_filling_saving: f64,
    /// Tokens that it may write again for each that it frees. Beyond that a compaction is cheaper.
    pub most_filling_rewrite: f64,
    /// Folds in a hundred responses, over the whole branch, unless the window fills or the cache is cold.
    pub most_folds: u32,
    /// Encoded bytes of images at which old ones go. Providers take as little as 20 MB.
    pub most_image_bytes: usize,
    /// Likewise their number. Providers take as few as 100.
    pub most_images: usize,
    /// Responses for which a turned-down plan is trusted. Files go out of use meanwhile.
    pub plan_life: u32,
    /// Share of the usable window by which the context must grow before planning again.
    pub replan_growth: f64,
    /// Tokens. A larger window than this does not make plans any less frequent.
    pub replan_window: u32,
    /// Files that one fold checks its passages against, the most recently used first.
    pub checked_files: usize,

    /// The latest responses stay as they are: at least this many,
    pub least_recent: u32,
    /// and up to this many while they fit
    pub most_recent: u32,
    /// this many tokens.
    pub recent_tokens: u32,
    /// Share of the usable window for them once it is filling.
    pub recent_when_filling: f64,
    /// Responses that are looked back over for what the agent has done. It bounds the time of a plan.
    pub history: usize,

    /// How many of the latest answers stay whole, as the user's next words may point at them.
    pub whole_answer_count: usize,
    /// For those, and for older ones that the user is still working from.
    pub whole_answers: Budget,
    /// Prompts after which one that pointed at an answer no longer holds it.
    pub pointer_life: usize,
    /// Bytes of telling sentences for each older answer,
    pub answer_bytes: usize,
    /// while they fit this,
    pub short_answers: Budget,
    /// and bytes for each one beyond, which is about a sentence.
    pub oldest_answer_bytes: usize,
    /// For what the agent said along the way,
    pub findings: Budget,
    /// in this many of the latest requests.
    pub finding_runs: usize,

    /// For AGENTS.md, skills and documents that the user named, which the agent must go on following.
    pub instructions: Budget,
    /// For the agent's own fold notes and the replies of its forks.
    pub notes: Budget,
    /// For what the user answered through tools.
    pub replies: Budget,
    /// For the latest plan and to-do list.
    pub plans: Budget,
    /// For reports that the agent is working through,
    pub reports: Budget,
    /// until this many responses have not used them.
    pub report_life: u32,
    /// For the short results of actions, which are often the only copy of an id.
    pub outcomes: Budget,
    /// Bytes up to which a result is short.
    pub outcome_bytes: usize,
    /// Commands that still fail and keep the line that says why.
    pub failures: usize,
    /// For other extensions' messages, which may be standing rules.
    pub extension_messages: Budget,
    /// How many things that found no room in these the record goes on naming.
    pub omissions: usize,

    /// Files that each line of the record names, and commands likewise. More would only be skimmed.
    pub record_files: usize,
    /// See `record_files`.
    pub record_commands: usize,
    /// Omissions that the record describes. The rest are given by stamp alone.
    pub record_omissions: usize,
    /// Files that are remembered as changed or deleted.
    pub outdated_files: usize,
    /// Bytes beyond which a prompt says what it wants by itself, and points at no answer.
    pub pointer_bytes: usize,

    /// For all other old text, however much more would be worth its size.
    pub carried: Budget,
    /// Misses that a thousand tokens must be expected to spare in order to stay. This sets the
    /// balance between cost and loss.
    pub least_worth: f32,
    /// Tokens. In a smaller window folds are forced whatever stays, so that falls in proportion.
    pub small_window: u32,
    /// By how much the setting `less` multiplies that, and `more` divides it.
    pub keep_factor: f32,
    /// How many missed details a re-read is as bad as.
    pub edit_worth: f32,
    /// Responses after a read from which an edit of that file is late.
    pub late_edit_age: u32,
    /// What is added to `edit_worth`, as a multiple of it, if all edits are late. It goes with the square of their share.
    pub late_edit_growth: f32,
    /// Bytes to a passage of a file: about a function, and the unit that stays or goes.
    pub passage_bytes: usize,
    /// Bytes to one of any other output, whose lines mostly stand alone.
    pub output_passage_bytes: usize,
    /// Stamps for which the record goes on saying that a file has changed, unless it is read again.
    pub outdated_life: u32,
    /// The fitted weights.
    pub need: NeedModel,
}

impl Tuning {
    pub(super) fn least_worth_for(&self, keep: Keep, usable: u32) -> f32 {
        let least = self.least_worth * (usable as f32 / self.small_window as f32).min(1.0);
        match keep {
            Keep::Less => least * self.keep_factor,
            Keep::Normal => least,
            Keep::More => least / self.keep_factor,
        }
    }
}

impl Default for Tuning {
    fn default() -> Self {
        Self {
            least_saving: 6000,
            short_session_tokens: 30_000,
            short_session_responses: 12,
            first_horizon: 12.0,
            least_horizon: 13.0,
            most_horizon: 24.0,
            usual_reads_in_a_write: 11.5,
            patience_power: 0.7,
            most_patience: 2.0,
            mid_task: 0.75,
            filling: 0.85,
            least_filling_saving: 0.1,
            most_filling_rewrite: 5.0,
            most_folds: 8,
            most_image_bytes: 12 << 20,
            most_images: 80,
            plan_life: 4,
            replan_growth: 0.01,
            replan_window: 200_000,
            checked_files: 300,
            least_recent: 2,
            most_recent: 10,
            recent_tokens: 2000,
            recent_when_filling: 0.1,
            history: 400,
            whole_answer_count: 2,
            whole_answers: Budget::new(4000, 0.12),
            pointer_life: 3,
            answer_bytes: 500,
            short_answers: Budget::new(2000, 0.04),
            oldest_answer_bytes: 120,
            findings: Budget::new(1000, 0.03),
            finding_runs: 3,
            instructions: Budget::new(6000, 0.2),
            notes: Budget::new(12_000, 0.15),
            replies: Budget::new(2000, 0.05),
            plans: Budget::new(3000, 0.08),
            reports: Budget::new(3000, 0.08),
            report_life: 60,
            outcomes: Budget::new(1200, 0.03),
            outcome_bytes: 400,
            failures: 3,
            extension_messages: Budget::new(3000, 0.08),
            omissions: 40,
            record_files: 14,
            record_commands: 6,
            record_omissions: 5,
            outdated_files: 30,
            pointer_bytes: 300,
            carried: Budget::new(32_000, 0.42),
            least_worth: 0.7,
            small_window: 65_000,
            keep_factor: 2.2,
            edit_worth: 18.0,
            late_edit_age: 10,
            late_edit_growth: 5.0,
            passage_bytes: 280,
            output_passage_bytes: 200,
            outdated_life: 60,
            need: NeedModel::default(),
        }
    }
}
