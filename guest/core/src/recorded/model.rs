//! A session's model: from the file where it tells, then from a catalogue, and else assumed.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::ports::ModelInfo;
use crate::session::{Billed, Served};
use crate::wording;

/// A file does not record the window. The first of these that holds its requests is assumed.
const USUAL_WINDOWS: [u32; 4] = [200_000, 400_000, 1_000_000, 2_000_000];
const USUAL_RATES: Rates = Rates {
    input: 3.0,
    cache_read: 0.3,
    cache_write: 3.75,
};

/// The terms that a session is priced at.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct Model {
    /// As `provider/id`.
    pub name: String,
    /// In tokens.
    pub window: u32,
    /// None if it costs nothing.
    pub prices: Option<Rates>,
    /// What neither the file nor the catalogue gave, in words.
    pub assumed: Vec<String>,
}

/// Dollars per million tokens. Each is above zero.
#[derive(Clone, Copy, Debug, Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Rates {
    /// For plain input.
    pub input: f64,
    /// For input that is read from the cache.
    pub cache_read: f64,
    /// For input that is new to it.
    pub cache_write: f64,
}

impl Model {
    /// The model that was sent the most, and what else is known of it.
    pub(super) fn of(served: &[Served], catalogue: &[ModelInfo]) -> (Self, ModelInfo) {
        let mut by_model: BTreeMap<(&str, &str), Vec<Billed>> = BTreeMap::new();
        for request in served.iter().filter(|request| !request.model.is_empty()) {
            let bills = by_model.entry((&request.provider, &request.model));
            bills.or_default().push(request.billed);
        }
        let mut assumed = Vec::new();
        if by_model.len() > 1 {
            assumed.push(say!("assumed-one-model", count = by_model.len()));
        }
        let sent = |bills: &[Billed]| bills.iter().map(Billed::sent).sum::<f64>() as u64;
        let most_used = (by_model.into_iter()).max_by_key(|(_, bills)| (sent(bills), bills.len()));
        let ((provider, id), bills) = most_used.unwrap_or_default();
        let listed = (catalogue.iter()).find(|model| model.provider == provider && model.id == id);

        let model = Self {
            name: match id {
                "" => say!("model-not-recorded"),
                _ => format!("{provider}/{id}"),
            },
            window: window(&bills, listed, &mut assumed),
            prices: prices(&bills, listed, &mut assumed),
            assumed,
        };
        let mut info = listed.cloned().unwrap_or_else(|| ModelInfo {
            provider: provider.into(),
            id: id.into(),
            ..ModelInfo::default()
        });
        if let Some(output) = paid_rate(&bills, |bill| bill.cost.output / bill.output) {
            info.terms.output = output;
        }
        (model, info)
    }
}

fn window(bills: &[Billed], listed: Option<&ModelInfo>, assumed: &mut Vec<String>) -> u32 {
    if let Some(model) = listed.filter(|model| model.window > 0) {
        return model.window;
    }
    let sizes = bills.iter().map(|bill| bill.sent() as u32);
    let largest = sizes.max().unwrap_or(0);
    let usual = USUAL_WINDOWS.into_iter().find(|&window| window >= largest);
    let window = usual.unwrap_or(largest);
    assumed.push(say!("assumed-window", window = wording::round(window)));
    window
}

fn prices(
    bills: &[Billed],
    listed: Option<&ModelInfo>,
    assumed: &mut Vec<String>,
) -> Option<Rates> {
    let list = listed.map(|model| model.prices).unwrap_or_default();
    let known = |price: f64| (price > 0.0).then_some(price);
    let input = paid_rate(bills, |bill| bill.cost.input / bill.input).or(known(list.input));
    let read = paid_rate(bills, |bill| bill.cost.cache_read / bill.cache_read);
    let write = paid_rate(bills, |bill| bill.cost.cache_write / bill.cache_write);

    let input = match (input, write) {
        (Some(input), _) => input,
        (None, Some(write)) => {
            assumed.push(say!("assumed-input-price"));
            write * USUAL_RATES.input / USUAL_RATES.cache_write
        }
        // It is listed as free, or was used and cost nothing.
        (None, None) if listed.is_some() || bills.iter().any(|bill| bill.sent() > 0.0) => {
            return None;
        }
        (None, None) => {
            assumed.push(say!("assumed-prices"));
            return Some(USUAL_RATES);
        }
    };
    let read = read.or(known(list.cache_read));
    if read.is_none() && listed.is_none() {
        assumed.push(say!("assumed-no-cache"));
    }
    // Where a price does not exist, such tokens are plain input.
    Some(Rates {
        input,
        cache_read: read.unwrap_or(input),
        cache_write: write.or(known(list.cache_write)).unwrap_or(input),
    })
}

/// Per million tokens. The median, since a few requests may be at another tier.
fn paid_rate(bills: &[Billed], per_token: impl Fn(&Billed) -> f64) -> Option<f64> {
    let mut rates: Vec<f64> = bills.iter().map(per_token).collect();
    // Rounded to a millionth of a dollar, which removes the noise of the division.
    for rate in &mut rates {
        *rate = (*rate * 1e12).round() / 1e6;
    }
    rates.retain(|rate| rate.is_finite() && *rate > 0.0);
    rates.sort_by(f64::total_cmp);
    rates.get(rates.len() / 2).copied()
}
