//! The requests of a branch, each with what happened since the one before.

use std::ops::Range;

use crate::archive::{Branch, SlotId};
use crate::cache;
use crate::ports::{ModelInfo, Row};
use crate::session::{Block, Record, Role, Served};

/// Our section and four tools, which every request carries.
pub const OWN_PROMPT_TOKENS: f64 = 1100.0;
const STAMP_TOKENS: f64 = 2.0;
/// pi shows its summariser 2,000 characters of a result.
const SUMMARISED_RESULT_TOKENS: f64 = 680.0;

pub struct Request {
    pub served: Served,
    pub change: Change,
    /// A context that nobody had edited would have been found in the cache.
    pub cache_held: bool,
    /// The most that pi would show its summariser of what is new.
    pub most_summarised: f64,
    /// A prompt is among what is new.
    pub is_prompted: bool,
    /// Its response does nothing but fold, so plain pi would not have made it.
    pub only_folds: bool,
}

/// How plain pi's context follows from ours, in tokens.
pub enum Change {
    /// Both only grew, plain pi's by this much.
    Grew(f64),
    /// Ours was folded or unfolded, while plain pi's grew by this much.
    Edited(f64),
    /// No earlier count compares with this one. Since the last, folds have taken this much.
    Recounted { folded: f64 },
    /// Both were compacted, and folds have since taken this much.
    Compacted { folded: f64 },
}

/// The size of plain pi's system prompt and tools.
pub fn prompt_tokens(branch: &Branch) -> f64 {
    let first = branch.with_role(Role::System, ..).next();
    let tokens = first.map_or(0, |at| branch.body(at).system_tokens);
    (f64::from(tokens) - OWN_PROMPT_TOKENS).max(0.0)
}

/// Every row of the branch, from the root.
pub fn path(branch: &Branch) -> Vec<Row> {
    let parent = |&row: &Row| branch.log().head(row).parent;
    let mut path: Vec<Row> = std::iter::successors(branch.leaf(), parent).collect();
    path.reverse();
    path
}

pub fn since_installed(branch: &Branch, served: Vec<Served>, model: &ModelInfo) -> Vec<Request> {
    let log = branch.log();
    let has_stamp = |&at: &SlotId| log.head(branch[at].row()).stamp.is_some();
    let installed = branch.slots(..).find(has_stamp).unwrap_or(branch.end());

    let mut requests = Vec::new();
    let mut previous: Option<(SlotId, Served)> = None;
    let mut last_used = None;
    for served in served {
        let idle = served.time.zip(last_used).map(|(now, then)| now - then);
        last_used = served.time;
        let response = branch.slot_of(served.row);
        let is_counted =
            |&at: &SlotId| branch[at].role() == Role::Response && served.billed.sent() > 0.0;
        let Some(at) = response.filter(is_counted) else {
            continue;
        };
        if at > installed {
            let start = previous.as_ref().map_or(SlotId::FIRST, |(at, _)| *at);
            let same_model = previous
                .as_ref()
                .map(|(_, before)| before)
                .filter(|before| {
                    before.provider == served.provider && before.model == served.model
                });
            let is_recent =
                same_model.is_some() && idle.is_none_or(|idle| idle <= cache::life_ms(model));
            let between = Between {
                branch,
                slots: start..at,
            };
            let comparable = same_model.filter(|_| start > installed);
            requests.push(between.request(served.clone(), comparable, is_recent));
        }
        previous = Some((at, served));
    }
    requests
}

/// From one response up to the next.
struct Between<'a> {
    branch: &'a Branch,
    slots: Range<SlotId>,
}

impl Between<'_> {
    fn request(&self, served: Served, before: Option<&Served>, is_recent: bool) -> Request {
        let change = self.change(&served, before);
        let read = served.billed.cache_read;
        let cache_held = match (&change, before) {
            // Providers that cache in pages read a little less than was sent.
            (Change::Grew(_), Some(before)) => read >= 0.9 * before.billed.sent(),
            // An edit leaves at least the system prompt to be read.
            (_, Some(_)) => is_recent && read > 0.0,
            (_, None) => is_recent,
        };
        let most_summarised = match before {
            Some(before) if self.count(Role::User) + self.count(Role::Shell) == 0.0 => {
                before.billed.output + self.count(Role::Result) * SUMMARISED_RESULT_TOKENS
            }
            _ => f64::INFINITY,
        };
        Request {
            served,
            change,
            cache_held,
            most_summarised,
            is_prompted: self.count(Role::User) > 0.0,
            only_folds: self.only_folds(self.slots.end),
        }
    }

    fn change(&self, served: &Served, before: Option<&Served>) -> Change {
        if let Some(summary) = self
            .branch
            .with_role(Role::Summary, self.slots.clone())
            .last()
        {
            return Change::Compacted {
                folded: self.folded_after(summary).unwrap_or(0.0),
            };
        }
        match (before, self.folded_after(self.slots.start)) {
            (None, folded) => Change::Recounted {
                folded: folded.unwrap_or(0.0),
            },
            (Some(before), Some(_)) => Change::Edited(self.added(before)),
            (Some(before), None) => {
                let stamps = (self.count(Role::User) + self.count(Role::Result)) * STAMP_TOKENS;
                Change::Grew(served.billed.sent() - before.billed.sent() - stamps)
            }
        }
    }

    /// By the folds' own estimates, net of unfolds. None if there were neither.
    fn folded_after(&self, start: SlotId) -> Option<f64> {
        let records = self.branch.records();
        let saved_by = |handle| {
            records.iter().find_map(|marked| match &*marked.record {
                Record::Fold(span) | Record::AutoFold(span) if span.handle == handle => {
                    Some(span.saved)
                }
                _ => None,
            })
        };
        records[records.partition_point(|marked| marked.at <= start)..]
            .iter()
            .take_while(|marked| marked.at <= self.slots.end)
            .filter_map(|marked| match &*marked.record {
                Record::Fold(span) | Record::AutoFold(span) => Some(f64::from(span.saved)),
                Record::Unfold { handle } => Some(-f64::from(saved_by(*handle).unwrap_or(0))),
                _ => None,
            })
            .reduce(|sum, tokens| sum + tokens)
    }

    /// The size of the new messages, apart from the turn of a fold.
    fn added(&self, before: &Served) -> f64 {
        let response = self.slots.start;
        let others: Vec<SlotId> = self
            .branch
            .slots(response.next()..self.slots.end)
            .filter(|&at| self.branch[at].role() != Role::FailedResponse && !self.is_fold(at))
            .collect();
        let mut tokens = if self.only_folds(response) {
            0.0
        } else {
            before.billed.output
        };
        self.branch.visit(&others, |_, body| {
            tokens += f64::from(body.blocks.iter().map(Block::tokens).sum::<u32>());
        });
        tokens
    }

    fn count(&self, role: Role) -> f64 {
        self.branch.with_role(role, self.slots.clone()).count() as f64
    }

    fn is_fold(&self, result: SlotId) -> bool {
        matches!(
            self.branch.record_on(result).as_deref(),
            Some(Record::Fold(_))
        )
    }

    fn only_folds(&self, response: SlotId) -> bool {
        !self.branch.is_answer(response)
            && self.branch.results_of(response).all(|at| self.is_fold(at))
    }
}
