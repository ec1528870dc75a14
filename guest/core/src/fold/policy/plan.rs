//! A layout as the changes that it makes to what is in view now.

use super::keep::Form;
use super::layout::Layout;
use super::notes::{Holder, Notes};
use super::snapshot::{ExchangeId, Item, Kind, Message, Snapshot, Standing};
use super::timing::Offer;
use crate::archive::{FRAME_TOKENS, quoting};
use crate::session::{Block, Memo, Quote, Rewrite, Stamp};
use crate::text;

#[derive(Debug, PartialEq)]
pub enum Change {
    Hide,
    /// An extension's message only holds its place.
    Stub,
    Rewrite(Rewrite),
    /// A prompt loses its images.
    Unpicture,
    Note(String),
}

#[derive(Debug, Default)]
pub struct Plan {
    /// Each with the id of its message, in the order of the conversation.
    pub changes: Vec<(String, Change)>,
    pub offer: Offer,
    /// The last stamp before anything that the next fold is likely to change.
    pub settled: Option<Stamp>,
    pub title: String,
    pub memo: Memo,
}

struct Builder<'a> {
    snapshot: &'a Snapshot,
    layout: &'a Layout,
    plan: Plan,
    /// Tokens before and after, of the messages from the first change on.
    before: u32,
    after: u32,
    saved_on_answers: u32,
}

pub fn build(snapshot: &Snapshot, layout: &Layout, mut notes: Notes, drops_images: bool) -> Plan {
    let mut builder = Builder {
        snapshot,
        layout,
        plan: Plan::default(),
        before: 0,
        after: 0,
        saved_on_answers: 0,
    };
    let settled = settled(snapshot, layout, &notes);
    for (at, item) in snapshot
        .items
        .iter()
        .enumerate()
        .filter(|(_, item)| item.message.in_view())
    {
        let change = if snapshot.may_fold(at) {
            builder.change(at, item, drops_images)
        } else {
            None
        };
        builder.add(
            &item.message,
            change,
            notes.texts.remove(&Holder::Prompt(at)),
            item,
        );
        for (call, exchange) in item
            .exchanges()
            .iter()
            .enumerate()
            .filter(|(_, exchange)| exchange.result.in_view())
        {
            let id = ExchangeId { item: at, call };
            let change = if snapshot.may_fold(at) {
                builder.result_change(id)
            } else {
                None
            };
            builder.add(
                &exchange.result,
                change,
                notes.texts.remove(&Holder::Result(id)),
                item,
            );
        }
    }
    let offer = Offer {
        saved: builder.before.saturating_sub(builder.after),
        rewritten: builder.after,
        is_talk: builder.saved_on_answers * 2 > builder.before.saturating_sub(builder.after),
        ..builder.plan.offer
    };
    Plan {
        offer,
        settled,
        title: notes.title,
        ..builder.plan
    }
}

impl Builder<'_> {
    fn change(&self, at: usize, item: &Item, drops_images: bool) -> Option<Change> {
        match &item.kind {
            Kind::Prompt => (drops_images && item.message.images > 0).then_some(Change::Unpicture),
            Kind::Fixed => None,
            _ if !self.layout.stays(self.snapshot, at) => Some(Change::Hide),
            Kind::Extension { .. } => (self.layout.stubs.contains(&at)
                && item.message.standing == Standing::Whole)
                .then_some(Change::Stub),
            Kind::Answer | Kind::Step(_) => {
                let quotes = self.layout.words.get(&at).cloned().unwrap_or_default();
                let calls: Vec<String> = self
                    .layout
                    .calls_of(at)
                    .map(|call| item.exchanges()[call].call.id.clone())
                    .collect();
                let shown_calls = item
                    .exchanges()
                    .iter()
                    .filter(|exchange| exchange.result.in_view())
                    .count();
                let is_same = quotes == item.words() && calls.len() == shown_calls;
                // An answer that is nothing but reasoning has no shorter form.
                let is_empty = quotes.is_empty() && calls.is_empty();
                (!is_same && !is_empty).then_some(Change::Rewrite(Rewrite { quotes, calls }))
            }
        }
    }

    fn result_change(&self, id: ExchangeId) -> Option<Change> {
        let result = &self.snapshot.exchange(id).result;
        match self.layout.exchanges.get(&id) {
            None => Some(Change::Hide),
            Some(Form::Unchanged) => None,
            Some(Form::Quoted(quotes))
                if result.standing == Standing::Shortened && result.quotes() == quotes =>
            {
                None
            }
            Some(Form::Quoted(quotes)) => Some(Change::Rewrite(Rewrite {
                quotes: quotes.clone(),
                calls: Vec::new(),
            })),
        }
    }

    fn add(
        &mut self,
        message: &Message,
        change: Option<Change>,
        note: Option<String>,
        item: &Item,
    ) {
        let note_tokens =
            |note: &Option<String>| text::tokens(note.as_ref().map_or(0, String::len));
        let bare = message.tokens.saturating_sub(note_tokens(&message.note));
        let tokens = match &change {
            Some(Change::Hide) => 0,
            Some(Change::Stub) => FRAME_TOKENS * 2,
            Some(Change::Unpicture) => {
                bare.saturating_sub(message.images as u32 * Block::IMAGE_TOKENS)
            }
            Some(Change::Rewrite(rewrite)) if message.id == item.message.id => {
                response_tokens(item, rewrite)
            }
            Some(Change::Rewrite(rewrite)) => {
                FRAME_TOKENS + text::tokens(quoting::passages(&rewrite.quotes).len())
            }
            Some(Change::Note(_)) | None => bare,
        };
        let tokens = tokens + note_tokens(&note);
        if matches!(item.kind, Kind::Answer) {
            self.saved_on_answers += message.tokens.saturating_sub(tokens);
        }
        self.plan.offer.frees_images |= message.images > 0 && change.is_some();
        // An empty note withdraws the one before it.
        let new_note = (note != message.note && change != Some(Change::Hide))
            .then(|| Change::Note(note.unwrap_or_default()));
        let is_first_note = self.plan.changes.is_empty() && change.is_none() && item.is_prompt();
        self.plan.changes.extend(
            change
                .into_iter()
                .chain(new_note)
                .map(|change| (message.id.clone(), change)),
        );
        if !self.plan.changes.is_empty() {
            // A prompt's own words come before its note, and stay in the cache.
            let unchanged = if is_first_note { bare } else { 0 };
            self.before += message.tokens - unchanged;
            self.after += tokens - unchanged;
        }
    }
}

fn response_tokens(item: &Item, rewrite: &Rewrite) -> u32 {
    let words = text::tokens(rewrite.quotes.iter().map(|words| words.text.len()).sum());
    let calls = item
        .exchanges()
        .iter()
        .filter(|exchange| rewrite.calls.contains(&exchange.call.id));
    let reasoning = if let Kind::Step(step) = &item.kind {
        step.reasoning_tokens
    } else {
        0
    };
    FRAME_TOKENS + words + reasoning + calls.map(|exchange| exchange.call_tokens).sum::<u32>()
}

/// Passages and the record change with nearly every fold, and short old answers hardly ever.
fn settled(snapshot: &Snapshot, layout: &Layout, notes: &Notes) -> Option<Stamp> {
    let holds_passages = |(_, form): &(&ExchangeId, &Form)| matches!(form, Form::Quoted(quotes) if !quotes.is_empty());
    let passages = layout
        .exchanges
        .iter()
        .find(holds_passages)
        .map(|(id, _)| id.item);
    let is_long = |words: &[Quote]| words.iter().map(|words| words.text.len()).sum::<usize>() > 250;
    let long_words = layout
        .words
        .iter()
        .find(|(_, words)| is_long(words))
        .map(|(at, _)| *at);
    let record = notes.texts.keys().map(|holder| match holder {
        Holder::Prompt(at) => at + 1,
        Holder::Result(id) => id.item,
    });
    let end = passages
        .into_iter()
        .chain(long_words)
        .chain(record.max())
        .min()
        .unwrap_or(snapshot.recent);
    let prompts = snapshot.items[..end]
        .iter()
        .filter(|item| item.is_prompt() && item.message.in_view());
    prompts.map(|item| item.message.stamp).next_back()
}
