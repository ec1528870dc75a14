//! A model of plain pi, which keeps everything until it has to compact.

use super::requests::{Change, OWN_PROMPT_TOKENS, Request};
use crate::session::Billed;

/// A compaction keeps 20,000 tokens by pi's count, which is about three quarters of a provider's.
const KEPT_TOKENS: f64 = 26_500.0;
pub const SUMMARY_TOKENS: f64 = 1900.0;

pub struct PlainPi {
    prompt: f64,
    usable: f64,
    context: f64,
    /// How much larger its context was than ours at the last request.
    lead: f64,
    /// How much of the context its last request left in the cache.
    cached: Option<f64>,
    /// What the context is made of, after the prompt.
    turns: Vec<Turn>,
}

struct Turn {
    tokens: f64,
    /// As the summariser is shown it.
    summarised: f64,
}

/// What plain pi does in place of one request of ours.
pub struct Step {
    /// The size of a summary request that comes first.
    pub summarised: Option<f64>,
    pub billed: Billed,
}

impl PlainPi {
    pub fn new(prompt: f64, usable: f64) -> Self {
        Self {
            prompt,
            usable,
            context: prompt,
            lead: -OWN_PROMPT_TOKENS,
            cached: None,
            turns: Vec::new(),
        }
    }

    pub fn follow(&mut self, request: &Request) -> Step {
        let ours = request.served.billed;
        self.grow(request);
        let is_full = self.context > self.usable && !request.only_folds;
        let summarised = if is_full { self.compact() } else { None };
        self.lead = self.context - ours.sent();
        if request.only_folds {
            return Step {
                summarised,
                billed: Billed::default(),
            };
        }

        let missed = ours.input + ours.cache_write;
        let read = match (&request.change, self.cached) {
            _ if summarised.is_some() => ours.cache_read.min(self.prompt),
            (Change::Compacted { .. }, _) => ours.cache_read,
            _ if !request.cache_held => ours.cache_read,
            (Change::Grew(_), _) => self.context - missed,
            (_, Some(cached)) => cached,
            // Our arrival changed the prompt of a session that plain pi had in its cache.
            (_, None) => self.context,
        };
        let cache_read = read.min(self.context).max(0.0);
        self.cached = Some(self.context);
        // The provider bills a miss as input or as a write, as it did ours.
        let written_share = if missed > 0.0 {
            ours.cache_write / missed
        } else {
            0.0
        };
        let billed = Billed {
            cache_read,
            cache_write: (self.context - cache_read) * written_share,
            input: (self.context - cache_read) * (1.0 - written_share),
            ..Billed::default()
        };
        Step { summarised, billed }
    }

    fn grow(&mut self, request: &Request) {
        let sent = request.served.billed.sent();
        let context = match request.change {
            Change::Grew(tokens) | Change::Edited(tokens) => self.context + tokens,
            Change::Recounted { folded } => sent + self.lead + folded,
            Change::Compacted { folded } => {
                self.turns.clear();
                self.context = self.prompt;
                sent - OWN_PROMPT_TOKENS + folded
            }
        };
        let context = context.max(0.0);
        let tokens = context - self.context;
        self.turns.push(Turn {
            tokens,
            summarised: tokens.min(request.most_summarised),
        });
        self.context = context;
    }

    /// Returns the size of the summary request, unless everything is too recent for one.
    fn compact(&mut self) -> Option<f64> {
        let mut kept = 0.0;
        let mut first_kept = self.turns.len();
        while kept < KEPT_TOKENS {
            first_kept = first_kept.checked_sub(1)?;
            kept += self.turns[first_kept].tokens;
        }
        // What was there before we came is one lump here, but pi cuts within it.
        let lump = &mut self.turns[first_kept];
        let cut_off = if first_kept == 0 {
            kept - KEPT_TOKENS
        } else {
            0.0
        };
        lump.tokens -= cut_off;
        lump.summarised = lump.summarised.min(lump.tokens);

        let summary = Turn {
            tokens: SUMMARY_TOKENS,
            summarised: SUMMARY_TOKENS,
        };
        let old = self.turns.splice(..first_kept, [summary]);
        let summarised = cut_off + old.map(|turn| turn.summarised).sum::<f64>();
        self.context = self.prompt + SUMMARY_TOKENS + kept - cut_off;
        Some(summarised)
    }
}
