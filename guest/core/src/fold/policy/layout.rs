//! Puts what stays into messages, in an order of roles that pi could have sent.

use std::collections::{BTreeMap, BTreeSet};

use super::carry::Carried;
use super::hosts::host_tokens;
use super::keep::{Form, Kept};
use super::secrets::holds_secrets;
use super::snapshot::{ExchangeId, Kind, Snapshot, Standing};
use super::story::Story;
use crate::archive::order::{self, Part, Place};
use crate::session::Quote;

/// What is left of the items that this fold may change.
pub struct Layout {
    pub exchanges: BTreeMap<ExchangeId, Form>,
    /// By the response that will show them.
    pub words: Story,
    pub messages: BTreeSet<usize>,
    /// Extension messages that only hold their place.
    pub stubs: BTreeSet<usize>,
}

pub fn arrange(snapshot: &Snapshot, kept: Kept, carried: Carried, story: Story) -> Layout {
    let mut layout = Layout {
        exchanges: kept.exchanges,
        words: Story::new(),
        messages: kept.messages.into_iter().collect(),
        stubs: BTreeSet::new(),
    };
    for (id, quotes) in carried {
        layout.exchanges.entry(id).or_insert(Form::Quoted(quotes));
    }
    layout.keep_restored(snapshot);
    layout.place_words(snapshot, story);
    layout.keep_order(snapshot);
    layout.keep_opening_thought(snapshot);
    layout.keep_sealed(snapshot);
    layout
}

impl Layout {
    pub fn calls_of(&self, item: usize) -> impl Iterator<Item = usize> {
        self.exchanges
            .range(
                ExchangeId { item, call: 0 }..ExchangeId {
                    item: item + 1,
                    call: 0,
                },
            )
            .map(|(id, _)| id.call)
    }

    pub fn stays(&self, snapshot: &Snapshot, at: usize) -> bool {
        let item = &snapshot.items[at];
        if !snapshot.may_fold(at) {
            return item.message.in_view();
        }
        match item.kind {
            Kind::Prompt | Kind::Fixed | Kind::Answer => true,
            Kind::Extension { .. } => self.messages.contains(&at) || self.stubs.contains(&at),
            Kind::Step(_) => self.calls_of(at).next().is_some(),
        }
    }

    fn keep_restored(&mut self, snapshot: &Snapshot) {
        for (id, _) in snapshot
            .exchanges()
            .filter(|(_, exchange)| exchange.result.standing == Standing::Restored)
        {
            self.exchanges.insert(id, Form::Unchanged);
        }
    }

    /// Keeps one call of these steps, with no result to speak of: a cheap one, and of those a late one.
    pub fn keep_one_step(&mut self, snapshot: &Snapshot, steps: &[usize]) -> Option<ExchangeId> {
        let calls = snapshot
            .foldable()
            .filter(|(id, _)| steps.contains(&id.item));
        let (id, exchange) = calls.min_by_key(|(id, exchange)| {
            let later_steps = steps.iter().filter(|&&step| step > id.item).count() as u32;
            let is_awkward = exchange.changes_files() || exchange.is_error;
            (
                holds_secrets(exchange),
                host_tokens(snapshot, *id) + 30 * later_steps + 500 * u32::from(is_awkward),
            )
        })?;
        // The few words of a refusal or an abort tell why the user spoke next.
        let is_brief = exchange.result.standing == Standing::Whole
            && exchange.result.tokens < 40
            && exchange.files_read().is_empty();
        let form = if is_brief && !holds_secrets(exchange) {
            Form::Unchanged
        } else {
            Form::Quoted(Vec::new())
        };
        self.exchanges.entry(id).or_insert(form);
        Some(id)
    }

    /// Words whose response goes move on to the next that stays before anyone else speaks.
    fn place_words(&mut self, snapshot: &Snapshot, mut story: Story) {
        let shown: Vec<usize> = (0..snapshot.recent)
            .filter(|&at| snapshot.items[at].message.in_view())
            .collect();
        let is_break = |&at: &usize| {
            !snapshot.may_fold(at)
                || snapshot.items[at].part() == Part::Said && self.stays(snapshot, at)
        };
        let stretches: Vec<Vec<usize>> = shown.split(is_break).map(<[usize]>::to_vec).collect();
        for stretch in stretches {
            let mut waiting: Vec<Quote> = Vec::new();
            let mut steps_since = Vec::new();
            for at in stretch
                .into_iter()
                .filter(|&at| snapshot.items[at].part() != Part::Said)
            {
                if let Some(words) = story.remove(&at) {
                    waiting.extend(words);
                    steps_since.clear();
                }
                steps_since.push(at);
                if self.stays(snapshot, at) {
                    self.words.insert(at, std::mem::take(&mut waiting));
                }
            }
            if !waiting.is_empty()
                && let Some(id) = self.keep_one_step(snapshot, &steps_since)
            {
                self.words.entry(id.item).or_default().extend(waiting);
            }
        }
    }

    fn places(&self, snapshot: &Snapshot) -> Vec<Place<usize>> {
        let shown = snapshot
            .items
            .iter()
            .enumerate()
            .filter(|(_, item)| item.message.in_view());
        shown
            .map(|(id, item)| Place {
                id,
                part: item.part(),
                stays: self.stays(snapshot, id),
            })
            .collect()
    }

    fn keep_order(&mut self, snapshot: &Snapshot) {
        for items in order::needed(&self.places(snapshot)) {
            if self.keep_one_step(snapshot, &items).is_none() {
                self.stubs.extend(items);
            }
        }
    }

    fn keep_opening_thought(&mut self, snapshot: &Snapshot) {
        let thinks = |at: usize| matches!(&snapshot.items[at].kind, Kind::Step(step) if step.opens_with_thinking);
        if let Some(first) = order::opening_thought(&self.places(snapshot), thinks) {
            self.keep_one_step(snapshot, &[first]);
        }
    }

    pub fn keep_sealed(&mut self, snapshot: &Snapshot) {
        for (id, _) in snapshot.foldable().filter(|(_, exchange)| exchange.sealed) {
            if self.calls_of(id.item).next().is_some() {
                self.exchanges.entry(id).or_insert(Form::Quoted(Vec::new()));
            }
        }
    }
}
