//! What a model's cache costs.

use crate::ports::{ListPrices, ModelInfo};

/// Anthropic's prices as multiples of plain input, which also serve where none are known.
const READ: f64 = 0.1;
const WRITE: f64 = 1.25;
const LONG_WRITE: f64 = 2.0;

/// Any tiers beyond these are priced as the last of them.
const MOST_TIERS: usize = 4;

/// Per token, relative to plain input in a small request.
#[derive(Clone, Copy, Debug)]
pub struct Rates {
    pub input: f64,
    pub read: f64,
    pub write: f64,
}

#[derive(Clone, Copy, Debug)]
struct Tier {
    above: f64,
    rates: Rates,
}

#[derive(Clone, Copy, Debug)]
pub struct Prices {
    base: Rates,
    /// In rising order.
    tiers: [Option<Tier>; MOST_TIERS],
    /// A local model, on which a fold saves nothing but room.
    pub free: bool,
}

impl Rates {
    fn of(listed: ListPrices, model: &ModelInfo) -> Self {
        let is_hourly = pays_for_long_retention(model);
        if model.prices.input <= 0.0 {
            return Self {
                input: 1.0,
                read: READ,
                write: if is_hourly { LONG_WRITE } else { WRITE },
            };
        }
        let input = listed.input / model.prices.input;
        // The catalogue lists 0 for a price that does not exist, so such tokens are plain input.
        let or_input = |price: f64| {
            if price > 0.0 {
                price / model.prices.input
            } else {
                input
            }
        };
        let write = if is_hourly && listed.cache_write > 0.0 {
            LONG_WRITE * input
        } else {
            or_input(listed.cache_write)
        };
        Self {
            input,
            read: or_input(listed.cache_read),
            write,
        }
    }

    /// What a token costs more for missing the cache.
    fn miss(&self) -> f64 {
        if self.read >= self.input {
            return 0.0;
        }
        // A write price below input is mostly a fee for storage, and the miss is still paid as input.
        self.write.max(self.input) - self.read
    }
}

impl Prices {
    pub fn of(model: &ModelInfo) -> Self {
        let mut listed = model.terms.tiers.clone();
        listed.sort_by(|a, b| a.input_tokens_above.total_cmp(&b.input_tokens_above));
        let tiers = std::array::from_fn(|at| {
            let tier = listed.get(at)?;
            let prices = ListPrices {
                input: tier.input,
                cache_read: tier.cache_read,
                cache_write: tier.cache_write,
            };
            Some(Tier {
                above: tier.input_tokens_above,
                rates: Rates::of(prices, model),
            })
        });
        Self {
            base: Rates::of(model.prices, model),
            tiers,
            free: model.prices.input <= 0.0 && !model.subscription && is_local(&model.base_url),
        }
    }

    /// For every token of a request of this size.
    pub fn rates(&self, context: f64) -> Rates {
        let mut tiers = self.tiers.iter().flatten();
        let reached = tiers.rfind(|tier| context > tier.above);
        reached.map_or(self.base, |tier| tier.rates)
    }

    /// What each later request saves if a context of this size shrinks by so many tokens.
    pub fn rent_saved(&self, context: u32, saved: u32) -> f64 {
        let rent = |tokens: u32| f64::from(tokens) * self.rates(tokens.into()).read;
        // The saving and the context may come from different counts.
        let before = context.max(saved);
        rent(before) - rent(before - saved)
    }

    /// What it costs on top of that to write so many cached tokens again, in a context of this size.
    pub fn rewrite_cost(&self, context: u32, rewritten: u32) -> f64 {
        self.rates(context.into()).miss() * f64::from(rewritten)
    }
}

/// Only Anthropic's one-hour cache costs more, by whichever route it is reached.
fn pays_for_long_retention(model: &ModelInfo) -> bool {
    let id = model.id.to_ascii_lowercase();
    let may_be_anthropic = matches!(model.terms.api.as_str(), "" | "anthropic-messages")
        && model.prices.cache_write >= model.prices.input
        && !id.contains("gpt");
    model.long_cache && (id.contains("claude") || may_be_anthropic)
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

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ports;

    fn model(input: f64, cache_read: f64, cache_write: f64) -> ModelInfo {
        ModelInfo {
            prices: ListPrices {
                input,
                cache_read,
                cache_write,
            },
            ..ModelInfo::default()
        }
    }

    /// The rent and the rewriting of 1,000 tokens.
    fn quote(model: &ModelInfo) -> [f64; 2] {
        let prices = Prices::of(model);
        [
            prices.rent_saved(50_000, 1000),
            prices.rewrite_cost(50_000, 1000),
        ]
        .map(f64::round)
    }

    #[test]
    fn without_a_discount_old_text_costs_in_full_and_a_rewrite_nothing() {
        assert_eq!(quote(&model(2.0, 0.0, 0.0)), [1000.0, 0.0]);
    }

    #[test]
    fn a_miss_costs_at_least_plain_input() {
        assert_eq!(quote(&model(1.5, 0.15, 0.083)), [100.0, 900.0]);
        assert_eq!(quote(&model(1.5, 0.15, 0.0)), [100.0, 900.0]);
    }

    #[test]
    fn going_under_a_tier_saves_on_every_token() {
        let mut tiered = model(1.0, 0.1, 1.25);
        let tier = |input_tokens_above, input: f64| ports::Tier {
            input_tokens_above,
            input,
            cache_read: input * 0.1,
            cache_write: input * 1.25,
        };
        tiered.terms.tiers = vec![tier(200_000.0, 10.0), tier(100_000.0, 5.0)];
        let prices = Prices::of(&tiered);
        assert_eq!(prices.rent_saved(110_000, 10_000).round(), 45_000.0);
        assert_eq!(prices.rent_saved(150_000, 10_000).round(), 5000.0);
        assert_eq!(prices.rent_saved(250_000, 10_000).round(), 10_000.0);
        assert_eq!(prices.rewrite_cost(100_000, 1000).round(), 1150.0);
        assert_eq!(prices.rewrite_cost(100_001, 1000).round(), 5750.0);
    }

    #[test]
    fn long_retention_is_dearer_only_for_anthropic() {
        let rewrite = |api: &str, id: &str| {
            let mut long = model(4.0, 0.4, 5.0);
            long.long_cache = true;
            long.id = id.into();
            long.terms.api = api.into();
            quote(&long)[1]
        };
        assert_eq!(rewrite("anthropic-messages", "house-model"), 1900.0);
        assert_eq!(
            rewrite("openai-completions", "anthropic/claude-opus"),
            1900.0
        );
        assert_eq!(rewrite("openai-responses", "gpt-5.6"), 1150.0);
        assert_eq!(rewrite("anthropic-messages", "openai/gpt-5.6"), 1150.0);
        assert_eq!(rewrite("bedrock-converse-stream", "amazon.nova"), 1150.0);
    }

    #[test]
    fn a_plan_behind_a_local_proxy_is_not_free() {
        let mut local = model(0.0, 0.0, 0.0);
        local.base_url = "http://localhost:8080".into();
        assert!(Prices::of(&local).free);
        local.subscription = true;
        assert!(!Prices::of(&local).free);
        assert_eq!(quote(&local), [100.0, 1150.0]);
    }
}
