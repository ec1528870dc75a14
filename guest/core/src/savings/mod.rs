//! What a branch would have cost in plain pi, less what it did cost.
//!
//! Each response records what was sent and paid, so only plain pi's side is modelled.

mod plain;
mod requests;

use crate::archive::Branch;
use crate::fold::policy::Prices;
use crate::ports::ModelInfo;
use crate::session::{Billed, Served};
use plain::{Compaction, PlainPi};
pub use requests::path;

const MILLION: f64 = 1e6;

/// Negative where plain pi would have been cheaper.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Savings {
    /// Of input.
    pub tokens: i64,
    /// None on a subscription, or without prices.
    pub dollars: Option<f64>,
}

/// `served` is what the log has for the branch's [`path`]. `usable` is the context size at which pi compacts.
pub fn estimate(branch: &Branch, served: Vec<Served>, model: &ModelInfo, usable: u32) -> Savings {
    let prices = Prices::of(model);
    let list_price = model.prices.input / MILLION;
    let mut plain = PlainPi::new(requests::prompt_tokens(branch), usable.into());
    let (mut tokens, mut dollars) = (0.0, 0.0);
    for request in requests::since_installed(branch, served, model) {
        let ours = request.served.billed;
        // The recorded cost also holds for a model that is no longer selected.
        let unit_price = if ours.dollars_for_sent() > 0.0 && cost(&prices, &ours) > 0.0 {
            ours.dollars_for_sent() / cost(&prices, &ours)
        } else if request.served.may_be_by(model) {
            list_price
        } else {
            0.0
        };
        let step = plain.follow(&request);
        if let Some(Compaction { input, output }) = step.compaction {
            tokens += input;
            dollars += input * prices.rates(input).input * unit_price
                + output * model.terms.output / MILLION;
        }
        tokens += step.billed.sent() - ours.sent();
        dollars += (cost(&prices, &step.billed) - cost(&prices, &ours)) * unit_price;
        if request.only_folds {
            dollars -= ours.cost.output;
        }
    }
    Savings {
        tokens: tokens as i64,
        dollars: (!model.subscription && list_price > 0.0).then_some(dollars),
    }
}

/// In dollars, for what was sent: as recorded, or else at the model's prices.
pub fn paid(billed: &Billed, model: &ModelInfo) -> f64 {
    if billed.dollars_for_sent() > 0.0 {
        return billed.dollars_for_sent();
    }
    cost(&Prices::of(model), billed) * model.prices.input / MILLION
}

/// Of what was sent, in tokens of plain input.
fn cost(prices: &Prices, billed: &Billed) -> f64 {
    let rates = prices.rates(billed.sent());
    billed.input * rates.input + billed.cache_read * rates.read + billed.cache_write * rates.write
}
