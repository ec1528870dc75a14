//! What a replay is run with.

use pleat_core::Tuning;
use pleat_core::ports::{ListPrices, ModelInfo};
use serde::Deserialize;

/// Dollars for a million tokens. Only the ratios to it matter.
const INPUT_PRICE: f64 = 3.0;
/// Anthropic's price for writing to the long cache, which no catalogue lists.
const LONG_WRITE_PRICE: f64 = 2.0;

/// Who manages the context.
#[derive(Clone, Debug)]
pub enum Arm {
    /// pi alone, which compacts when the window is full.
    PlainPi,
    /// pi with the package.
    Pleat(Box<Tuning>),
}

impl Arm {
    /// pi with the package, under these constants.
    pub fn pleat(tuning: Tuning) -> Self {
        Self::Pleat(Box::new(tuning))
    }
}

/// The model, and its prices as multiples of plain input.
#[derive(Clone, Debug, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct Conditions {
    /// In tokens.
    pub window: u32,
    /// For a token that is read from the cache.
    pub read_price: f64,
    /// For one that is written to it, with the short retention.
    pub write_price: f64,
    /// The model is local and lists no prices. The bill stays as it is, as a measure of work.
    pub free: bool,
    /// The cache lives for an hour.
    pub long_cache: bool,
}

impl Default for Conditions {
    fn default() -> Self {
        Self {
            window: 200_000,
            read_price: 0.1,
            write_price: 1.25,
            free: false,
            long_cache: false,
        }
    }
}

impl Conditions {
    pub(crate) fn billed_write_price(&self) -> f64 {
        if self.long_cache {
            LONG_WRITE_PRICE
        } else {
            self.write_price
        }
    }

    pub(crate) fn model(&self) -> ModelInfo {
        let input = if self.free { 0.0 } else { INPUT_PRICE };
        ModelInfo {
            provider: "mock".into(),
            id: "main".into(),
            base_url: "http://127.0.0.1".into(),
            window: self.window,
            prices: ListPrices {
                input,
                cache_read: input * self.read_price,
                cache_write: input * self.write_price,
            },
            long_cache: self.long_cache,
            ..ModelInfo::default()
        }
    }
}
