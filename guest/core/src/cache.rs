//! Whether a model still has the session in its cache.

use crate::ports::ModelInfo;
use crate::session::{Kind, Log, Role};

const MINUTE_MS: f64 = 60_000.0;
const HOUR_MS: f64 = 60.0 * MINUTE_MS;
const DAY_MS: f64 = 24.0 * HOUR_MS;

/// Where the catalogue is silent this errs on the long side, since a fold that takes a warm cache
/// for a cold one pays for a write that it did not expect.
pub fn life_ms(model: &ModelInfo) -> f64 {
    if let Some(life) = model.cache_life_ms {
        return life.into();
    }
    let id = model.id.to_ascii_lowercase();
    match (id.contains("claude"), model.long_cache) {
        (true, false) => 5.0 * MINUTE_MS,
        (true, true) => HOUR_MS,
        (false, true) => DAY_MS,
        // DeepSeek keeps its cache on disk, unasked.
        (false, false) if id.contains("deepseek") => DAY_MS,
        (false, false) => HOUR_MS,
    }
}

/// True if requests have been made, but none to this model within the life of its cache. Those on
/// other branches count, since they keep the shared prefix warm.
pub fn is_cold(log: &Log, model: &ModelInfo, now: f64) -> bool {
    log.read_all_heads();
    let life = life_ms(model);
    let mut went_elsewhere = false;
    for row in (0..log.size()).rev() {
        let kind = log.head(row).kind;
        let may_be_request = match kind {
            Kind::Message(role) => role.is_response(),
            Kind::Other => true,
            _ => false,
        };
        let Some(served) = may_be_request.then(|| log.served(&[row]).pop()).flatten() else {
            continue;
        };
        if matches!(kind, Kind::Message(Role::FailedResponse)) && served.billed.sent() == 0.0 {
            continue;
        }
        if served.time.is_some_and(|then| now - then > life) {
            return true;
        }
        if served.may_be_by(model) {
            return false;
        }
        went_elsewhere = true;
    }
    went_elsewhere
}
