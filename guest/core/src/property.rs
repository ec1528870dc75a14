//! Property tests with a fixed seed, so that CI never sees a case that nobody else has.

use proptest::strategy::Strategy;
use proptest::test_runner::{Config, RngSeed, TestRunner};

/// A failing case is shrunk before it is reported.
pub fn check<S: Strategy>(cases: u32, inputs: S, holds: impl Fn(S::Value)) {
    let config = Config {
        cases,
        rng_seed: RngSeed::Fixed(7),
        failure_persistence: None,
        ..Config::default()
    };
    let checked = TestRunner::new(config).run(&inputs, |input| {
        holds(input);
        Ok(())
    });
    checked.unwrap();
}

/// Texts that are made of this many of these pieces.
pub fn joined(pieces: &'static [&'static str], count: usize) -> impl Strategy<Value = String> {
    proptest::collection::vec(proptest::sample::select(pieces), count)
        .prop_map(|pieces| pieces.concat())
}
