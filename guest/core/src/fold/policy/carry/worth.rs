//! One measure for all old text: the misses that it is expected to spare, for its size.
//!
//! The best goes first, and what it shows then counts for nothing elsewhere. Worth only ever falls
//! that way, so a candidate need not be valued again until it comes to the top.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use hashbrown::HashMap;

use super::Choice;
use crate::fold::policy::Tuning;
use crate::fold::policy::matching::is_telling;
use crate::fold::policy::secrets::holds_secrets;
use crate::fold::policy::snapshot::ExchangeId;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Candidate {
    Passage(Reverse<usize>),
    /// With no result to speak of.
    Call(ExchangeId),
}

/// Misses spared for each thousand tokens, in millionths so that it can be ordered.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Worth(u64);

impl Worth {
    fn of(misses: f32, tokens: f32) -> Self {
        Self((misses * 1e9 / tokens.max(1.0)) as u64)
    }
}

/// For each host, how many passages would stay if it were free. They share its cost.
type Guests = HashMap<ExchangeId, u32>;

impl Choice<'_> {
    pub(super) fn take_by_worth(&mut self, is_free: impl Fn(&ExchangeId) -> bool, tuning: &Tuning) {
        let least = Worth::of(
            tuning.least_worth_for(self.snapshot.keep, self.snapshot.usable()),
            1000.0,
        );
        let mut guests = Guests::new();
        let mut queue = BinaryHeap::new();
        for at in (0..self.passages.len()).filter(|&at| !self.chosen[at]) {
            let worth = Worth::of(self.misses(at), self.own_tokens(at) as f32);
            if let Some(host) = self.hosts[at].filter(|_| worth >= least) {
                *guests.entry(host).or_default() += 1;
                queue.push((worth, Candidate::Passage(Reverse(at))));
            }
        }
        for (id, exchange) in self.snapshot.foldable() {
            if is_free(&id)
                && !exchange.is_error
                && !exchange.changes_files()
                && !holds_secrets(exchange)
            {
                queue.push((Worth(u64::MAX), Candidate::Call(id)));
            }
        }

        let mut room = tuning.carried.room(self.snapshot.usable());
        while let Some((_, candidate)) = queue.pop() {
            let worth = self.worth(candidate, &guests);
            if worth < least {
                continue;
            }
            if queue.peek().is_some_and(|(next, _)| *next > worth) {
                queue.push((worth, candidate));
                continue;
            }
            match candidate {
                Candidate::Passage(Reverse(at)) if room.take(self.tokens(at)) => self.take(at),
                Candidate::Call(id) if room.take(self.call_tokens(id)) => self.take_call(id),
                _ => {}
            }
        }
    }

    fn misses(&self, at: usize) -> f32 {
        let text = &self.passages[at].quote.text;
        // No edit can be made from a few braces.
        let edit = if text.lines().any(is_telling) {
            self.need.edit_of(at)
        } else {
            0.0
        };
        self.need.details_in(text) + self.edit_worth * edit
    }

    fn worth(&self, candidate: Candidate, guests: &Guests) -> Worth {
        let call_misses = |id| self.need.details_in(&self.snapshot.exchange(id).call_text);
        match candidate {
            Candidate::Call(id) => Worth::of(call_misses(id), self.call_tokens(id) as f32),
            Candidate::Passage(Reverse(at)) => {
                let mut misses = self.misses(at);
                let mut tokens = self.own_tokens(at) as f32;
                if let Some(host) = self.hosts[at].filter(|host| !self.calls.contains(host)) {
                    let sharers = guests[&host] as f32;
                    tokens += self.call_tokens(host) as f32 / sharers;
                    if !self.comes_with_host(at) {
                        misses += call_misses(host) / sharers;
                    }
                }
                Worth::of(misses, tokens)
            }
        }
    }
}
