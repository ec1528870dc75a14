//! Logistic regression by Newton's method.

use nalgebra::{DMatrix, DVector};
use pleat_core::Weights;
use pleat_replay::Example;

/// Pulls each weight towards 0. Examples from one fold are much alike, so they need a firm pull.
const RIDGE: f64 = 10.0;
const MOST_STEPS: usize = 25;
/// Most examples were not needed. One of this many stands for the others, at that weight.
const THINNING: usize = 16;

pub fn fit<'a>(examples: impl Iterator<Item = &'a Example>) -> Weights {
    let kept = examples
        .enumerate()
        .filter(|(at, example)| example.need > 0.0 || at % THINNING == 0);
    let examples: Vec<&Example> = kept.map(|(_, example)| example).collect();
    let Some(first) = examples.first() else {
        return Weights::new();
    };
    let size = first.features.len();
    let inputs = DMatrix::from_fn(examples.len(), size, |row, column| {
        f64::from(examples[row].features[column].1)
    });
    // The first feature is the constant, which is left free.
    let ridge = DVector::from_fn(size, |at, _| if at == 0 { 1e-6 } else { RIDGE });
    let mut weights = DVector::zeros(size);
    for _ in 0..MOST_STEPS {
        let scores = &inputs * &weights;
        let mut errors = DVector::zeros(examples.len());
        let mut scaled = inputs.clone();
        for (row, example) in examples.iter().enumerate() {
            let chance = 1.0 / (1.0 + f64::exp(-scores[row]));
            let count = if example.need > 0.0 {
                1.0
            } else {
                THINNING as f64
            };
            errors[row] = count * (chance - f64::from(example.need));
            scaled
                .row_mut(row)
                .scale_mut(count * chance * (1.0 - chance));
        }
        let slope = inputs.tr_mul(&errors) + ridge.component_mul(&weights);
        let curvature = inputs.tr_mul(&scaled) + DMatrix::from_diagonal(&ridge);
        let step = curvature
            .cholesky()
            .expect("the ridge makes it positive definite")
            .solve(&slope);
        weights -= &step;
        if step.amax() < 1e-3 {
            break;
        }
    }
    let names = first.features.iter().map(|(name, _)| (*name).to_owned());
    names
        .zip(
            weights
                .iter()
                .map(|weight| (weight * 100.0).round() as f32 / 100.0),
        )
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_finds_the_odds_that_made_the_examples() {
        // One in 101 without the sign, and one in three with it.
        let example = |at: usize| {
            let has_sign = at >= 101_000;
            let was_needed = at.is_multiple_of(if has_sign { 3 } else { 101 });
            Example {
                features: vec![("base", 1.0), ("sign", f32::from(u8::from(has_sign)))],
                need: f32::from(u8::from(was_needed)),
            }
        };
        let examples: Vec<Example> = (0..131_000).map(example).collect();
        let weights = fit(examples.iter());
        assert!((weights["base"] + 100f32.ln()).abs() < 0.05, "{weights:?}");
        assert!((weights["sign"] - 50f32.ln()).abs() < 0.05, "{weights:?}");
    }
}
