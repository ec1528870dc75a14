//! Commands that still fail, each with the lines that say why.

use hashbrown::HashSet;

use super::Tuning;
use super::hosts::host_tokens;
use super::secrets::holds_secrets;
use super::snapshot::{Exchange, ExchangeId, Snapshot};
use crate::archive::quoting::RECORD_MARK;
use crate::session::Quote;
use crate::text;

const REASON_BYTES: usize = 400;
/// A longer call, such as a whole script, is only named.
const MOST_CALL_TOKENS: u32 = 400;

/// How test runners begin the line of a test that passed, whatever that test is called.
const PASSING_STARTS: [&str; 9] = [
    "ok ",
    "✓",
    "✔",
    "√",
    "pass",
    "--- pass",
    "=== run",
    "# subtest",
    "(pass)",
];
/// How tools say that something is wrong, from the surest to the vaguest.
const REASONS: [&[&str]; 3] = [
    &[
        "error:",
        "error[",
        "error ts",
        "exception",
        "panicked",
        "panic:",
        "fatal:",
        "assertion",
        "err!",
    ],
    &["not ok", "fail", "✗", "✖", "×"],
    &["error", "cannot", "not found", "denied", "no such"],
];

/// What was run, so that a later run of the same can be told.
pub fn what_ran(exchange: &Exchange) -> &str {
    match exchange.call.command() {
        Some(command) => command.split(['|', '>']).next().unwrap_or(command).trim(),
        None => &exchange.call_text,
    }
}

/// A search that finds nothing exits with an error, but nothing has gone wrong.
pub fn has_failed(exchange: &Exchange) -> bool {
    exchange.is_error && !exchange.call.is_read_only()
}

pub fn standing(snapshot: &Snapshot, tuning: &Tuning) -> Vec<(ExchangeId, Quote)> {
    let oldest = snapshot.start_of_run(tuning.finding_runs);
    let mut ran_later = HashSet::new();
    let mut standing = Vec::new();
    for (id, exchange) in snapshot
        .exchanges()
        .rev()
        .take_while(|(id, _)| id.item >= oldest)
    {
        let is_latest = ran_later.insert(what_ran(exchange));
        let foldable = snapshot.may_fold(id.item) && exchange.result.may_fold();
        if !is_latest
            || !foldable
            || !has_failed(exchange)
            || exchange.changes_files()
            || holds_secrets(exchange)
        {
            continue;
        }
        let result = &exchange.result;
        let fresh = || {
            Some(Quote::new(
                &result.id,
                result.stamp,
                reason(&exchange.output)?,
            ))
        };
        let quote = result
            .quotes()
            .first()
            .cloned()
            .or_else(fresh)
            .filter(|_| host_tokens(snapshot, id) <= MOST_CALL_TOKENS);
        standing.extend(quote.map(|quote| (id, quote)));
    }
    standing.truncate(tuning.failures);
    standing
}

/// The first line that speaks of a fault and the one after it, or else the last lines.
fn reason(output: &str) -> Option<String> {
    let lines: Vec<&str> = output.lines().collect();
    let lower: Vec<String> = lines
        .iter()
        .map(|line| text::head(line.trim(), 300).to_lowercase())
        .collect();
    let usable = |at: &usize| {
        let line = &lower[*at];
        let passes =
            PASSING_STARTS.iter().any(|start| line.starts_with(start)) || line.ends_with(" ok");
        !line.is_empty()
            && !passes
            && !line.starts_with('>')
            && !line.contains(RECORD_MARK)
            && !lines[*at].contains(RECORD_MARK)
    };
    let speaking = |words: &&[&str]| {
        (0..lines.len())
            .filter(usable)
            .find(|&at| words.iter().any(|word| lower[at].contains(word)))
    };
    let first = REASONS
        .iter()
        .find_map(speaking)
        .or_else(|| (0..lines.len()).filter(usable).rev().take(2).last())?;
    let length = (first..lines.len()).take(2).take_while(usable).count();
    Some(text::head(&lines[first..first + length].join("\n"), REASON_BYTES).to_owned())
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_passing_test_is_never_the_reason() {
        let output =
            "ok 1 - handles errors\nnot ok 2 - sums\n  AssertionError: 3 is not 4\n\nexit 1";
        assert_eq!(
            super::reason(output).unwrap(),
            "  AssertionError: 3 is not 4"
        );
    }
}
