//! How likely the agent is to need old text again: two logistic models, which `npm run fit` fits.
//!
//! One gives the chance that the agent will write a detail before anything shows it afresh. The
//! other gives the chance that it will edit a passage without reading it again.

mod features;
mod usage;

use std::collections::BTreeMap;

use hashbrown::{HashMap, HashSet};
use serde::{Deserialize, Serialize};

use super::details::details;
use super::passages::Passage;
use super::snapshot::Snapshot;
use usage::Usage;

/// A name and a value.
pub type Feature = (&'static str, f32);

/// By the name of its feature. One that is left out is 0.
pub type Weights = BTreeMap<String, f32>;

/// The weights of both models.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct NeedModel {
    /// For a detail.
    pub details: Weights,
    /// For a passage.
    pub edits: Weights,
}

impl Default for NeedModel {
    fn default() -> Self {
        serde_json::from_str(include_str!("weights.json")).expect("the fitted weights are JSON")
    }
}

/// What the models were asked about at one fold.
pub struct Forecast {
    /// Those that would leave the view unless they were carried.
    pub details: Vec<Case>,
    /// All that could be carried.
    pub passages: Vec<Case>,
}

/// One detail or passage.
pub struct Case {
    /// As the agent saw it.
    pub text: String,
    /// The file that a passage is from.
    pub file: Option<String>,
    /// Always the same names, in the same order.
    pub features: Vec<Feature>,
}

/// The chances at one fold.
pub struct Need<'a> {
    /// Of the details that nothing in view would hold.
    details: HashMap<&'a str, f32>,
    /// For each passage.
    edits: Vec<f32>,
}

/// Everything that the models go by.
pub struct Evidence<'a> {
    snapshot: &'a Snapshot,
    passages: &'a [Passage],
    usage: Usage<'a>,
    at_risk: Vec<&'a str>,
}

impl<'a> Evidence<'a> {
    /// `staying` is the text that stays in any case.
    pub fn gather<'s>(
        snapshot: &'a Snapshot,
        passages: &'a [Passage],
        staying: impl Iterator<Item = &'s str>,
    ) -> Self {
        let calls = snapshot
            .foldable()
            .map(|(_, exchange)| exchange.call_text.as_str());
        let texts = passages
            .iter()
            .map(|passage| passage.quote.text.as_str())
            .chain(calls);
        let mut candidates: HashSet<&str> = texts.flat_map(details).collect();
        let usage = Usage::of(snapshot, passages, &candidates);
        for shown in staying.flat_map(details).flat_map(with_parts) {
            candidates.remove(shown);
        }
        let mut at_risk: Vec<&str> = candidates.into_iter().collect();
        at_risk.sort_unstable();
        Self {
            snapshot,
            passages,
            usage,
            at_risk,
        }
    }

    pub fn need(&self, model: &NeedModel) -> Need<'a> {
        let of_details = self
            .at_risk
            .iter()
            .map(|detail| features::of_detail(self, detail));
        let of_passages = self
            .passages
            .iter()
            .map(|passage| features::of_passage(self, passage));
        Need {
            details: self
                .at_risk
                .iter()
                .copied()
                .zip(chances(&model.details, of_details))
                .collect(),
            edits: chances(&model.edits, of_passages),
        }
    }

    pub fn forecast(&self) -> Forecast {
        let detail = |&detail: &&str| Case {
            text: detail.to_owned(),
            file: None,
            features: features::of_detail(self, detail).into(),
        };
        let passage = |passage: &Passage| Case {
            text: passage.quote.text.clone(),
            file: passage.quote.file.clone(),
            features: features::of_passage(self, passage).into(),
        };
        Forecast {
            details: self.at_risk.iter().map(detail).collect(),
            passages: self.passages.iter().map(passage).collect(),
        }
    }
}

fn chances<const N: usize>(
    weights: &Weights,
    cases: impl Iterator<Item = [Feature; N]>,
) -> Vec<f32> {
    let mut cases = cases.peekable();
    let Some(first) = cases.peek() else {
        return Vec::new();
    };
    let weights = first.map(|(name, _)| weights.get(name).copied().unwrap_or(0.0));
    let chance = |features: [Feature; N]| {
        let score: f32 = features
            .iter()
            .zip(weights)
            .map(|((_, value), weight)| value * weight)
            .sum();
        1.0 / (1.0 + (-score).exp())
    };
    cases.map(chance).collect()
}

/// `src/cart.ts` also shows `cart.ts` and `src/cart`.
fn with_parts(detail: &str) -> impl Iterator<Item = &str> {
    let joints = detail.match_indices(['/', '.', '-']);
    joints
        .flat_map(|(at, _)| [&detail[..at], &detail[at + 1..]])
        .chain([detail])
}

impl Need<'_> {
    /// How many of the details in this text are expected to be missed without it.
    pub fn details_in(&self, text: &str) -> f32 {
        let mut open: Vec<(&str, f32)> = details(text)
            .filter_map(|detail| Some((detail, *self.details.get(detail)?)))
            .collect();
        open.sort_unstable_by_key(|(detail, _)| *detail);
        open.dedup();
        open.iter().map(|(_, chance)| chance).sum()
    }

    pub fn edit_of(&self, passage: usize) -> f32 {
        self.edits[passage]
    }

    /// This text stays, so its details count for nothing anywhere else.
    pub fn cover(&mut self, text: &str) {
        for shown in details(text).flat_map(with_parts) {
            self.details.remove(shown);
        }
    }
}
