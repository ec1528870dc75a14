//! Chooses the old text that stays: instructions within their budget, then whatever is worth its size.

use std::collections::BTreeMap;

use hashbrown::{HashMap, HashSet};

use super::hosts::{host_tokens, hosts};
use super::keep::Kept;
use super::need::Need;
use super::passages::{Passage, Passages};
use super::snapshot::{ExchangeId, Snapshot};
use super::{Tuning, habit, instructions};
use crate::session::{Omission, Quote};
use crate::text;

mod worth;

/// A passage's share of the fence around its run.
const FENCE_TOKENS: u32 = 5;

/// By the exchange whose result they will stand in. One with no quotes stays for its call's sake.
pub type Carried = BTreeMap<ExchangeId, Vec<Quote>>;

struct Choice<'a> {
    snapshot: &'a Snapshot,
    passages: &'a [Passage],
    need: Need<'a>,
    edit_worth: f32,
    /// For each passage.
    hosts: Vec<Option<ExchangeId>>,
    chosen: Vec<bool>,
    /// The calls that stay.
    calls: HashSet<ExchangeId>,
}

pub fn choose<'a>(
    snapshot: &'a Snapshot,
    passages: &'a Passages,
    need: Need<'a>,
    kept: &mut Kept,
    tuning: &Tuning,
) -> Carried {
    let mut choice = Choice {
        snapshot,
        passages: &passages.all,
        need,
        edit_worth: habit::edit_worth(snapshot, tuning),
        hosts: hosts(snapshot, passages, kept),
        chosen: vec![false; passages.all.len()],
        calls: HashSet::new(),
    };
    choice.take_instructions(kept, tuning);
    let is_free =
        |id: &ExchangeId| !kept.exchanges.contains_key(id) && !passages.outdated_calls.contains(id);
    choice.take_by_worth(is_free, tuning);
    choice.carried()
}

impl Choice<'_> {
    /// Its text is in the arguments of its host.
    fn comes_with_host(&self, at: usize) -> bool {
        let quote = &self.passages[at].quote;
        quote.written
            && self.hosts[at]
                .is_some_and(|host| self.snapshot.exchange(host).result.id == quote.from)
    }

    fn own_tokens(&self, at: usize) -> u32 {
        if self.comes_with_host(at) {
            0
        } else {
            text::tokens(self.passages[at].quote.text.len()) + FENCE_TOKENS
        }
    }

    fn call_tokens(&self, id: ExchangeId) -> u32 {
        if self.calls.contains(&id) {
            0
        } else {
            host_tokens(self.snapshot, id)
        }
    }

    fn tokens(&self, at: usize) -> u32 {
        self.hosts[at].map_or(u32::MAX, |host| {
            self.own_tokens(at) + self.call_tokens(host)
        })
    }

    fn take(&mut self, at: usize) {
        self.chosen[at] = true;
        self.need.cover(&self.passages[at].quote.text);
        if let Some(host) = self.hosts[at] {
            self.take_call(host);
        }
    }

    fn take_call(&mut self, id: ExchangeId) {
        if self.calls.insert(id) {
            self.need.cover(&self.snapshot.exchange(id).call_text);
        }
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

    fn order(&self, at: usize) -> impl Ord + use<'_> {
        let passage = &self.passages[at];
        (&passage.quote.file, passage.line, passage.quote.stamp, at)
    }

    fn carried(&self) -> Carried {
        let mut chosen: Vec<usize> = (0..self.passages.len())
            .filter(|&at| self.chosen[at])
            .collect();
        chosen.sort_by_key(|&at| self.order(at));
        let mut carried: Carried = self.calls.iter().map(|&id| (id, Vec::new())).collect();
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
