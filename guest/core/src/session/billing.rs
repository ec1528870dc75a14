//! What the log says of the requests that were made: when, to whom, and at what cost.

use std::time::UNIX_EPOCH;

use serde::Deserialize;

use super::Log;
use crate::ports::{ModelInfo, Row};

/// A request that reached a model: a response, or one of pi's refreshes of an idle cache.
#[derive(Clone, Debug)]
pub struct Served {
    pub row: Row,
    /// In milliseconds since 1970.
    pub time: Option<f64>,
    pub provider: String,
    /// Empty if unknown.
    pub model: String,
    pub billed: Billed,
}

/// In tokens.
#[derive(Clone, Copy, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Billed {
    pub input: f64,
    pub output: f64,
    pub cache_read: f64,
    pub cache_write: f64,
    pub cost: Cost,
}

/// In dollars.
#[derive(Clone, Copy, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Cost {
    pub input: f64,
    pub output: f64,
    pub cache_read: f64,
    pub cache_write: f64,
}

impl Billed {
    /// The size of the request.
    pub fn sent(&self) -> f64 {
        self.input + self.cache_read + self.cache_write
    }

    pub fn dollars_for_sent(&self) -> f64 {
        self.cost.input + self.cost.cache_read + self.cost.cache_write
    }
}

impl Served {
    /// A name that either side lacks rules nothing out.
    pub fn may_be_by(&self, model: &ModelInfo) -> bool {
        let agree = |a: &str, b: &str| a.is_empty() || b.is_empty() || a == b;
        agree(&self.provider, &model.provider) && agree(&self.model, &model.id)
    }
}

impl Log {
    /// Those of the rows that stand for a request.
    pub fn served(&self, rows: &[Row]) -> Vec<Served> {
        let fields = [
            "/kind",
            "/timestamp",
            "/provider",
            "/message/role",
            "/message/timestamp",
            "/message/provider",
            "/message/model",
            "/message/usage",
        ];
        let mut served = Vec::new();
        self.visit(rows, fields, |row, fields| {
            let [kind, date, warmed, role, time, provider, model, usage] = fields;
            if role.get() == Some("assistant") {
                served.push(Served {
                    row,
                    time: time.get(),
                    provider: provider.get().unwrap_or_default(),
                    model: model.get().unwrap_or_default(),
                    billed: usage.get().unwrap_or_default(),
                });
            } else if kind.get() == Some("cache_warm") {
                served.push(Served {
                    row,
                    time: date.get().and_then(milliseconds),
                    provider: warmed.get().unwrap_or_default(),
                    // The entry has the provider's own name for the model, which may not be pi's.
                    model: String::new(),
                    billed: Billed::default(),
                });
            }
        });
        served
    }
}

fn milliseconds(date: &str) -> Option<f64> {
    let time = humantime::parse_rfc3339(date).ok()?;
    Some(time.duration_since(UNIX_EPOCH).ok()?.as_millis() as f64)
}
