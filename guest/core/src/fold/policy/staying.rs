//! The text that stays whatever is carried. A detail that it shows needs no passage.

use std::borrow::Cow;

use super::keep::{Form, Kept};
use super::snapshot::{Kind, Snapshot};
use super::story::Story;
use super::{Tuning, notes};
use crate::session::Quote;

pub fn texts<'a>(
    snapshot: &'a Snapshot,
    kept: &Kept,
    story: &Story,
    tuning: &Tuning,
) -> Vec<Cow<'a, str>> {
    let owned = |quote: &Quote| Cow::Owned(quote.text.clone());
    let mut texts: Vec<Cow<str>> = story.values().flatten().map(owned).collect();
    texts.extend(notes::named(snapshot, tuning).into_iter().map(Cow::Owned));
    for (at, item) in snapshot
        .items
        .iter()
        .enumerate()
        .filter(|(_, item)| item.message.in_view())
    {
        if matches!(item.kind, Kind::Prompt | Kind::Fixed) || kept.messages.contains(&at) {
            texts.push(item.text.as_str().into());
        } else if !snapshot.may_fold(at) {
            texts.extend(item.words().iter().map(owned));
        }
    }
    for (id, exchange) in snapshot
        .exchanges()
        .filter(|(_, exchange)| exchange.result.in_view())
    {
        match kept.exchanges.get(&id) {
            None if snapshot.may_fold(id.item) => continue,
            Some(Form::Quoted(quotes)) => texts.extend(quotes.iter().map(owned)),
            _ => {
                texts.push(exchange.output.as_str().into());
                texts.extend(
                    exchange
                        .result
                        .quotes()
                        .iter()
                        .map(|quote| quote.text.as_str().into()),
                );
            }
        }
        texts.push(exchange.call_text.as_str().into());
    }
    texts
}
