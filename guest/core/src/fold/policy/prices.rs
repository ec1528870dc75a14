//! What a model's cache costs.

use crate::ports::ModelInfo;

/// Anthropic's prices as multiples of plain input, which also serve where none are known.
const READ: f64 = 0.1;
const WRITE: f64 = 1.25;
const LONG_WRITE: f64 = 2.0;

#[derive(Clone, Copy, Debug)]
pub struct Prices {
    /// Per token, relative to plain input.
    pub read: f64,
    pub write: f64,
    /// A local model, on which a fold saves nothing but room.
    pub free: bool,
}

impl Prices {
    pub fn of(model: &ModelInfo) -> Self {
        let listed = model.prices;
        let is_listed = listed.input > 0.0 && listed.cache_read > 0.0;
        let read = if is_listed {
            listed.cache_read / listed.input
        } else {
            READ
        };
        let write = if is_listed && listed.cache_write <= 0.0 {
            1.0
        } else if model.long_cache {
            LONG_WRITE
        } else if is_listed {
            listed.cache_write / listed.input
        } else {
            WRITE
        };
        Self {
            read,
            write,
            free: listed.input <= 0.0 && is_local(&model.base_url),
        }
    }

    /// What each later request saves if a context of this size shrinks by so many tokens.
    pub fn rent_saved(&self, _context: u32, saved: u32) -> f64 {
        self.read * f64::from(saved)
    }

    /// What it costs on top of that to write so many cached tokens again, in a context of this size.
    pub fn rewrite_cost(&self, _context: u32, rewritten: u32) -> f64 {
        (self.write - self.read) * f64::from(rewritten)
    }
}

fn is_local(base_url: &str) -> bool {
    let url = fluent_uri::Uri::parse(base_url).ok();
    let Some(authority) = url.as_ref().and_then(|url| url.authority()) else {
        return false;
    };
    let host = authority.host().to_ascii_lowercase();
    let private = |address: std::net::Ipv4Addr| {
        address.is_loopback() || address.is_private() || address.is_unspecified()
    };
    let named = !host.contains('.')
        || [".local", ".lan", ".internal", ".localhost"]
            .iter()
            .any(|end| host.ends_with(end));
    !host.is_empty() && (named || host.parse().is_ok_and(private))
}
