//! The result that each passage would stand in.
//!
//! A passage is never put in the result of an unrelated call. Those of a file go together into one
//! call on that file, and any other output stays with the call that produced it.

use hashbrown::HashMap;

use super::keep::Kept;
use super::passages::{Passage, Passages};
use super::secrets::holds_secrets;
use super::snapshot::{ExchangeId, Kind, Snapshot};

/// The heading and frame of a result that holds passages.
const HOST_TOKENS: u32 = 50;

/// What it costs to keep a call in view at all.
pub fn host_tokens(snapshot: &Snapshot, id: ExchangeId) -> u32 {
    let Kind::Step(step) = &snapshot.items[id.item].kind else {
        return 0;
    };
    let staying = step
        .exchanges
        .iter()
        .enumerate()
        .filter(|(call, exchange)| *call == id.call || exchange.sealed);
    step.reasoning_tokens
        + staying
            .map(|(_, exchange)| HOST_TOKENS + exchange.call_tokens)
            .sum::<u32>()
}

/// One for each passage.
pub fn hosts(snapshot: &Snapshot, passages: &Passages, kept: &Kept) -> Vec<Option<ExchangeId>> {
    // The cheapest call on each file. Of equals the latest wins, as it is nearest to the present.
    let mut by_file: HashMap<&str, (u32, ExchangeId)> = HashMap::new();
    let is_free =
        |id: &ExchangeId| !kept.exchanges.contains_key(id) && !passages.outdated_calls.contains(id);
    for (id, exchange) in snapshot
        .foldable()
        .filter(|(id, exchange)| is_free(id) && !exchange.is_error && !holds_secrets(exchange))
    {
        let written = exchange
            .touches
            .iter()
            .filter(|touch| touch.action.written().is_some())
            .map(|touch| touch.path.as_str());
        let quoted = exchange
            .result
            .quotes()
            .iter()
            .filter_map(|quote| quote.file.as_deref());
        // An edit also shows the text that it replaced, so any read is the better host.
        let cost = host_tokens(snapshot, id) / 20 + if exchange.changes_files() { 1000 } else { 0 };
        for file in exchange
            .files_read()
            .into_iter()
            .chain(written)
            .chain(quoted)
        {
            let best = by_file.entry(file).or_insert((cost, id));
            if cost <= best.0 {
                *best = (cost, id);
            }
        }
    }
    let host = |passage: &Passage| {
        let own = Some(passage.shown_by).filter(is_free);
        let shared = passage
            .quote
            .file
            .as_deref()
            .and_then(|file| by_file.get(file))
            .map(|best| best.1);
        shared
            .or(own)
            .filter(|_| !kept.exchanges.contains_key(&passage.shown_by))
    };
    passages.all.iter().map(host).collect()
}
