//! When a fold pays.
//!
//! Old text costs a cache read on every request, and a fold costs one cache write of whatever
//! follows its first change. The two balance when the rent paid since the last fold equals that write.

use super::{Prices, Tuning};
use crate::archive::Images;

/// What can be known without reading any text.
#[derive(Clone, Copy, Debug)]
pub struct Gauge {
    /// The size of the next request.
    pub context: u32,
    /// The context size at which pi compacts.
    pub usable: u32,
    pub prices: Prices,
    pub images: Images,
    /// Responses since the last auto-fold, or in all.
    pub responses: u32,
    /// Auto-folds and responses on the whole branch.
    pub folds: u32,
    pub all_responses: u32,
    /// The size below which the user wants no fold.
    pub start: Option<u32>,
    /// The cache has expired, so everything is written again anyway.
    pub cache_is_cold: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Pressure {
    Normal,
    /// The window is nearly full.
    Filling,
    /// The request is nearing a provider's cap on images or bytes.
    Images,
}

/// What a fold would do, in tokens.
#[derive(Clone, Copy, Debug, Default)]
pub struct Offer {
    pub saved: u32,
    /// Cached, and to be written again.
    pub rewritten: u32,
    pub frees_images: bool,
    /// Most of what it saves is replies, not work with tools.
    pub is_talk: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Moment {
    /// A request has just ended, a commit was made, or a command that failed has passed.
    Boundary,
    MidTask,
}

/// Why nothing is folded now.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Reason {
    FreeModel,
    ShortSession,
    BelowStart(u32),
    TooLittle,
    TooOften,
    WouldNotRepay,
}

impl Gauge {
    pub fn pressure(&self, tuning: &Tuning) -> Pressure {
        if self.images.bytes >= tuning.most_image_bytes || self.images.count >= tuning.most_images {
            Pressure::Images
        } else if f64::from(self.context) >= tuning.filling * f64::from(self.usable) {
            Pressure::Filling
        } else {
            Pressure::Normal
        }
    }

    pub fn objection(&self, offer: Offer, moment: Moment, tuning: &Tuning) -> Option<Reason> {
        let relieves = match self.pressure(tuning) {
            Pressure::Normal => false,
            Pressure::Filling => {
                f64::from(offer.saved) >= tuning.least_filling_saving * f64::from(self.usable)
                    && f64::from(offer.rewritten)
                        <= tuning.most_filling_rewrite * f64::from(offer.saved)
                    && !offer.is_talk
            }
            Pressure::Images => offer.frees_images,
        };
        if relieves {
            return None;
        }
        if self.prices.free {
            return Some(Reason::FreeModel);
        }
        if let Some(start) = self.start.filter(|&start| self.context < start) {
            return Some(Reason::BelowStart(start));
        }
        let is_short = self.context < self.start.unwrap_or(tuning.short_session_tokens)
            || self.responses < tuning.short_session_responses;
        if self.folds == 0 && is_short {
            return Some(Reason::ShortSession);
        }
        if offer.saved < tuning.least_saving {
            return Some(Reason::TooLittle);
        }
        if self.folds * 100 >= tuning.most_folds * self.all_responses && !self.cache_is_cold {
            return Some(Reason::TooOften);
        }
        let cost = if self.cache_is_cold {
            0.0
        } else {
            self.prices
                .rewrite_cost(self.context.saturating_sub(offer.saved), offer.rewritten)
        };
        // In a talk any request may be the last.
        let requests = if offer.is_talk {
            1.0
        } else {
            self.horizon(moment, tuning)
        };
        let gain = self.prices.rent_saved(self.context, offer.saved) * requests;
        (cost > gain).then_some(Reason::WouldNotRepay)
    }

    /// The requests in which a fold has to repay itself.
    fn horizon(&self, moment: Moment, tuning: &Tuning) -> f64 {
        let requests = if self.folds > 0 {
            (f64::from(self.responses) / 2.0)
                .max(tuning.least_horizon)
                .min(tuning.most_horizon)
        } else {
            tuning.first_horizon
        };
        let reads_in_a_write = self.prices.rewrite_cost(self.context, 1000)
            / self.prices.rent_saved(self.context, 1000);
        let dearness = (reads_in_a_write / tuning.usual_reads_in_a_write).max(1.0);
        let requests = requests
            * dearness
                .powf(tuning.patience_power)
                .min(tuning.most_patience);
        match moment {
            Moment::Boundary => requests,
            Moment::MidTask => requests * tuning.mid_task,
        }
    }
}
