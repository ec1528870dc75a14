//! When a fold pays.
//!
//! Old text costs a cache read on every request, and a fold costs one cache write of whatever
//! follows its first change. The two balance when the rent paid since the last fold equals that write.

use crate::ports::ModelInfo;
use crate::settings::Settings;

/// Anthropic's prices as multiples of plain input, which also serve where none are known.
const READ: f64 = 0.1;
const WRITE: f64 = 1.25;
const LONG_WRITE: f64 = 2.0;

/// Every fold costs the model its recent reasoning, so small ones are not worth having.
const LEAST_BATCH: u32 = 10_000;
/// Sessions that stay under either of these are left alone.
const SHORT_SESSION_TOKENS: u32 = 36_000;
const SHORT_SESSION_RESPONSES: u32 = 12;

/// Requests in which a fold must repay itself. The first has no savings behind it to draw on.
const FIRST_HORIZON: f64 = 7.0;
const HORIZONS: (f64, f64) = (8.0, 20.0);
/// Away from a natural boundary, a fold has to repay this much sooner.
const MID_TASK: f64 = 0.65;

/// The share of the usable window at which it counts as filling.
const FILLING: f64 = 0.75;

pub struct Economics {
    /// Per token, relative to plain input.
    pub read: f64,
    pub write: f64,
    free: bool,
    /// The context size at which pi compacts.
    pub usable: u32,
}

/// A fold that could be made now.
#[derive(Clone, Copy)]
pub struct Offer {
    pub context: u32,
    pub saved: u32,
    pub rewritten: u32,
    /// Responses since the last auto-fold, or in all.
    pub responses: u32,
    pub first: bool,
    /// The cache has expired, so everything is written again anyway.
    pub cold: bool,
}

impl Economics {
    pub fn new(model: &ModelInfo, settings: &Settings) -> Self {
        let prices = model.prices;
        let (read, write) = match (prices.input > 0.0, prices.cache_read > 0.0, prices.cache_write > 0.0) {
            (true, true, false) => (prices.cache_read / prices.input, 1.0),
            (true, true, true) if !model.long_cache => {
                (prices.cache_read / prices.input, prices.cache_write / prices.input)
            }
            (true, true, true) => (prices.cache_read / prices.input, LONG_WRITE),
            _ => (READ, if model.long_cache { LONG_WRITE } else { WRITE }),
        };
        Self {
            read,
            write,
            free: prices.input <= 0.0 && is_local(&model.base_url),
            usable: settings.usable_window(model),
        }
    }

    pub fn is_filling(&self, context: u32) -> bool {
        f64::from(context) >= FILLING * f64::from(self.usable)
    }

    /// False if no fold could be accepted at this size.
    pub fn may_act(&self, context: u32) -> bool {
        self.is_filling(context) || !self.free && context > LEAST_BATCH
    }

    pub fn accepts(&self, offer: Offer, at_boundary: bool) -> bool {
        if self.is_filling(offer.context) && offer.saved >= self.usable / 8 {
            return true;
        }
        let short = offer.first && (offer.context < SHORT_SESSION_TOKENS || offer.responses < SHORT_SESSION_RESPONSES);
        if self.free || short || offer.saved < LEAST_BATCH {
            return false;
        }
        let horizon = match offer.first {
            true => FIRST_HORIZON,
            false => (f64::from(offer.responses) / 2.0).clamp(HORIZONS.0, HORIZONS.1),
        };
        let cost = if offer.cold { 0.0 } else { (self.write - self.read) * f64::from(offer.rewritten) };
        cost <= self.read * f64::from(offer.saved) * horizon * if at_boundary { 1.0 } else { MID_TASK }
    }
}

fn is_local(base_url: &str) -> bool {
    let authority = base_url.split("://").nth(1).and_then(|rest| rest.split('/').next()).unwrap_or_default();
    let host = authority.rsplit_once(':').map_or(authority, |(host, _)| host).to_ascii_lowercase();
    let private =
        |address: std::net::Ipv4Addr| address.is_loopback() || address.is_private() || address.is_unspecified();
    let named =
        !host.contains('.') || [".local", ".lan", ".internal", ".localhost"].iter().any(|end| host.ends_with(end));
    !host.is_empty() && (named || host.parse().is_ok_and(private))
}
