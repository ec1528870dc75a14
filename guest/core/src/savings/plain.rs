//! A model of plain pi, which keeps everything until it has to compact.

use super::requests::{Change, OWN_PROMPT_TOKENS, Request};
use crate::session::Billed;

/// pi counts four characters to a token, where a provider counts about three.
const PI_COUNT: f64 = 0.75;
const KEPT_TOKENS: f64 = 20_000.0 / PI_COUNT;
const SUMMARY_TOKENS: f64 = 1900.0;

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
    is_prompted: bool,
}

/// The tokens of a compaction's requests.
pub struct Compaction {
    pub input: f64,
    pub output: f64,
}

/// What plain pi does in place of one request of ours.
pub struct Step {
    /// It comes before the request.
    pub compaction: Option<Compaction>,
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
        // pi has only its own count of the newest turn when it decides.
        let unseen = self
            .turns
            .last()
            .map_or(0.0, |turn| turn.tokens * (1.0 - PI_COUNT));
        let is_full = self.context - unseen > self.usable && !request.only_folds;
        let compaction = if is_full { self.compact() } else { None };
        self.lead = self.context - ours.sent();
        if request.only_folds {
            return Step {
                compaction,
                billed: Billed::default(),
            };
        }

        let missed = ours.input + ours.cache_write;
        let read = match (&request.change, self.cached) {
            _ if compaction.is_some() => ours.cache_read.min(self.prompt),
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
        Step { compaction, billed }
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
            is_prompted: request.is_prompted,
        });
        self.context = context;
    }

    /// None if everything is too recent.
    fn compact(&mut self) -> Option<Compaction> {
        // pi keeps the whole turns that fit, and the last one in any case.
        let mut first_kept = self.turns.len().checked_sub(1)?;
        let mut kept = self.turns[first_kept].tokens;
        while first_kept > 0 && kept + self.turns[first_kept - 1].tokens < KEPT_TOKENS {
            first_kept -= 1;
            kept += self.turns[first_kept].tokens;
        }
        // The first stands for all that came before our first request, so pi can cut within it.
        let mut rest = 0.0;
        if first_kept <= 1 {
            let recent = if first_kept == 0 { 0.0 } else { kept };
            rest = (KEPT_TOKENS - recent).max(0.0);
            if self.turns[0].tokens <= rest {
                return None;
            }
            (first_kept, kept) = (1, recent + rest);
        }
        // A cut in the middle of a run gets that run's start a summary of its own.
        let splits_run = self
            .turns
            .get(first_kept)
            .is_some_and(|turn| !turn.is_prompted);
        let has_earlier_run = self.turns[1..first_kept]
            .iter()
            .any(|turn| turn.is_prompted);
        let output = if splits_run && has_earlier_run {
            2.0 * SUMMARY_TOKENS
        } else {
            SUMMARY_TOKENS
        };
        let opening = Turn {
            tokens: output + rest,
            summarised: output + rest,
            is_prompted: false,
        };
        let old = self.turns.splice(..first_kept, [opening]);
        let input = (old.map(|turn| turn.summarised).sum::<f64>() - rest).max(0.0);
        self.context = self.prompt + output + kept;
        Some(Compaction { input, output })
    }
}
