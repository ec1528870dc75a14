//! Chooses the passages that stay, and the result that each will stand in.
//!
//! A passage is never put in the result of an unrelated call. Those of a file go together into one
//! call on that file, and any other output stays with the call that produced it.

use std::collections::BTreeMap;

use hashbrown::{HashMap, HashSet};

use super::keep::Kept;
use super::passages::{Passage, Passages};
use super::secrets::holds_secrets;
use super::snapshot::{ExchangeId, Kind, Snapshot};
use super::{Tuning, instructions};
use crate::session::{Action, Omission, Quote};
use crate::text;

/// The heading and frame of a result that holds passages, and the fence around each run of them.
const HOST_TOKENS: u32 = 50;
const FENCE_TOKENS: u32 = 10;

/// By the exchange whose result they will stand in. One with no quotes stays for what its call wrote.
pub type Carried = BTreeMap<ExchangeId, Vec<Quote>>;

struct Choice<'a> {
    snapshot: &'a Snapshot,
    passages: &'a [Passage],
    /// For each passage.
    hosts: Vec<Option<ExchangeId>>,
    chosen: Vec<bool>,
    paid_hosts: HashSet<ExchangeId>,
}

pub fn choose(
    snapshot: &Snapshot,
    passages: &Passages,
    kept: &mut Kept,
    tuning: &Tuning,
) -> Carried {
    let hosts = hosts(snapshot, passages, kept);
    let mut choice = Choice {
        snapshot,
        passages: &passages.all,
        hosts,
        chosen: vec![false; passages.all.len()],
        paid_hosts: HashSet::new(),
    };
    choice.take_instructions(kept, tuning);
    choice.take_by_worth(tuning);
    choice.carried()
}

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
            .map(|(_, exchange)| HOST_TOKENS + exchange.call_tokens())
            .sum::<u32>()
}

fn hosts(snapshot: &Snapshot, passages: &Passages, kept: &Kept) -> Vec<Option<ExchangeId>> {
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

impl Choice<'_> {
    /// Its text is in the arguments of its host.
    fn comes_with_host(&self, at: usize) -> bool {
        let quote = &self.passages[at].quote;
        quote.written
            && self.hosts[at]
                .is_some_and(|host| self.snapshot.exchange(host).result.id == quote.from)
    }

    fn tokens(&self, at: usize) -> u32 {
        let Some(host) = self.hosts[at] else {
            return u32::MAX;
        };
        let own = if self.comes_with_host(at) {
            0
        } else {
            text::tokens(self.passages[at].quote.text.len()) + FENCE_TOKENS / 2
        };
        own + if self.paid_hosts.contains(&host) {
            0
        } else {
            host_tokens(self.snapshot, host)
        }
    }

    fn take(&mut self, at: usize) {
        self.chosen[at] = true;
        self.paid_hosts.extend(self.hosts[at]);
    }

    /// What the user has just named comes first, then standing instructions, each newest first. Each is taken from its beginning.
    fn take_instructions(&mut self, kept: &mut Kept, tuning: &Tuning) {
        let prompts = instructions::prompts(self.snapshot, 0);
        let lately = instructions::prompts(
            self.snapshot,
            self.snapshot.start_of_run(tuning.finding_runs),
        );
        let mut documents: BTreeMap<&str, Vec<usize>> = BTreeMap::new();
        let mut named = HashMap::new();
        for (
            at,
            Passage {
                quote, shown_by, ..
            },
        ) in self.passages.iter().enumerate()
        {
            let is_instruction = match &quote.file {
                Some(file) => {
                    *named
                        .entry(file.as_str())
                        .or_insert_with(|| instructions::is_named_document(file, &prompts))
                        || instructions::is_standing(file)
                }
                None => instructions::is_loaded_by(self.snapshot.exchange(*shown_by)),
            };
            if is_instruction && self.hosts[at].is_some() {
                documents
                    .entry(quote.file.as_deref().unwrap_or(&quote.from))
                    .or_default()
                    .push(at);
            }
        }
        let mut documents: Vec<(&str, Vec<usize>)> = documents.into_iter().collect();
        documents.sort_by_cached_key(|(name, own)| {
            let is_standing = named.get(name) != Some(&true) || instructions::is_standing(name);
            let newest = own.iter().map(|&at| self.passages[at].quote.stamp).max();
            std::cmp::Reverse((
                instructions::is_named_document(name, &lately),
                is_standing,
                newest,
            ))
        });
        let mut room = tuning.instructions.room(self.snapshot.usable());
        for (_, mut own) in documents {
            own.sort_by_key(|&at| self.order(at));
            for at in own {
                let Passage {
                    quote, shown_by, ..
                } = &self.passages[at];
                if !room.take(self.tokens(at)) {
                    let what = quote
                        .file
                        .clone()
                        .unwrap_or_else(|| self.snapshot.exchange(*shown_by).call.gist());
                    kept.omissions.push(Omission {
                        what: say!("omitted-instructions", what),
                        stamp: quote.stamp,
                    });
                    break;
                }
                self.take(at);
            }
        }
    }

    /// A file's chance of being edited falls with the time since each use, and is shared among its passages.
    fn take_by_worth(&mut self, tuning: &Tuning) {
        let mut activity: HashMap<&str, f64> = HashMap::new();
        for (id, exchange) in self.snapshot.exchanges() {
            let age = f64::from(self.snapshot.items[id.item].age);
            let files: HashSet<&str> = exchange
                .touches
                .iter()
                .map(|touch| touch.path.as_str())
                .collect();
            let edits = exchange
                .touches
                .iter()
                .any(|touch| matches!(touch.action, Action::Replace { .. } | Action::Write(_)));
            for file in files {
                *activity.entry(file).or_default() +=
                    if edits { 1.0 } else { tuning.read_weight } / (age + tuning.settling);
            }
        }
        let mut sizes: HashMap<Option<&str>, usize> = HashMap::new();
        for passage in self.passages {
            *sizes.entry(passage.quote.file.as_deref()).or_default() += passage.quote.text.len();
        }
        let worth = |at: usize| {
            let file = self.passages[at].quote.file.as_deref();
            let activity = file
                .and_then(|file| activity.get(file))
                .copied()
                .unwrap_or(0.0);
            activity / f64::from(text::tokens(sizes[&file]) + HOST_TOKENS)
        };
        let mut ranked: Vec<usize> = (0..self.passages.len())
            .filter(|&at| !self.chosen[at] && worth(at) >= tuning.least_worth)
            .collect();
        ranked.sort_by(|&a, &b| worth(b).total_cmp(&worth(a)));
        let mut room = tuning.passages.room(self.snapshot.usable());
        for at in ranked {
            if room.take(self.tokens(at)) {
                self.take(at);
            }
        }
    }

    fn order(&self, at: usize) -> impl Ord + use<'_> {
        let passage = &self.passages[at];
        (&passage.quote.file, passage.line, passage.quote.stamp, at)
    }

    fn carried(&self) -> Carried {
        let mut chosen: Vec<usize> = (0..self.passages.len())
            .filter(|&at| self.chosen[at])
            .collect();
        chosen.sort_by_key(|&at| self.order(at));
        let mut carried = Carried::new();
        let mut previous = None;
        for at in chosen {
            let (Some(host), passage) = (self.hosts[at], &self.passages[at]) else {
                continue;
            };
            let quotes = carried.entry(host).or_default();
            if self.comes_with_host(at) {
                continue;
            }
            let adjoins = previous.is_some_and(|previous: usize| {
                previous + 1 == at && self.passages[previous].run == passage.run
            });
            match quotes.last_mut().filter(|_| adjoins) {
                Some(last) => last.text.extend(["\n", &passage.quote.text]),
                None => quotes.push(passage.quote.clone()),
            }
            previous = Some(at);
        }
        carried
    }
}
