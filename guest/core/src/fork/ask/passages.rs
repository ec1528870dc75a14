//! Cuts a thread down to the passages that bear on a question.

use std::collections::BTreeSet;
use std::ops::Range;

use super::exchanges::Exchange;
use crate::session::Message;
use crate::text;
use pleat_search::{self as search, Doc, Index, Scope};

const PASSAGE_BYTES: usize = 4000;
/// A text up to this size, such as a path, is never cut from its exchange.
const SHORT_BYTES: usize = 300;
/// What the frame of a message takes.
const FRAME_BYTES: usize = 60;

pub struct Passages {
    pub exchanges: Vec<Exchange>,
    pub whole: bool,
}

/// What the index knows as one document: a passage of a long text, or an exchange's short texts.
struct Piece {
    exchange: usize,
    /// What it adds to the exchange's own size.
    bytes: usize,
}

/// The whole thread if it fits, else the best matches for the question and then its end.
pub fn choose(mut exchanges: Vec<Exchange>, question: &str, mut room: usize) -> Passages {
    let mut index = Index::default();
    let mut pieces = Vec::new();
    let mut own_bytes = Vec::new();
    for (at, exchange) in exchanges.iter_mut().enumerate() {
        let frames = exchange.len() * FRAME_BYTES;
        let mut short = String::new();
        for text in texts(exchange) {
            *text = text::clean(std::mem::take(text));
            if text.len() <= SHORT_BYTES {
                short.extend([text.as_str(), "\n"]);
                continue;
            }
            for range in passages(text) {
                pieces.push(Piece {
                    exchange: at,
                    bytes: range.len(),
                });
                index.add(text[range].to_owned());
            }
        }
        own_bytes.push(frames + short.len());
        pieces.push(Piece {
            exchange: at,
            bytes: 0,
        });
        index.add(short);
    }
    if pieces.iter().map(|piece| piece.bytes).sum::<usize>() + own_bytes.iter().sum::<usize>()
        <= room
    {
        return Passages {
            exchanges,
            whole: true,
        };
    }

    let (mut chosen, mut sent) = (BTreeSet::new(), BTreeSet::new());
    for doc in by_relevance(index, question, room / PASSAGE_BYTES + 1) {
        let piece = &pieces[doc as usize];
        let cost = piece.bytes
            + if sent.contains(&piece.exchange) {
                0
            } else {
                own_bytes[piece.exchange]
            };
        if cost <= room && chosen.insert(doc as usize) {
            sent.insert(piece.exchange);
            room -= cost;
        }
    }
    let mut kept = Vec::new();
    for (at, mut exchange) in exchanges
        .into_iter()
        .enumerate()
        .filter(|(at, _)| sent.contains(at))
    {
        let first = pieces.partition_point(|piece| piece.exchange < at);
        let mut verdicts = (first..).map(|doc| chosen.contains(&doc));
        for text in texts(&mut exchange)
            .into_iter()
            .filter(|text| text.len() > SHORT_BYTES)
        {
            *text = cut(text, &mut verdicts);
        }
        kept.push(exchange);
    }
    Passages {
        exchanges: kept,
        whole: false,
    }
}

/// The best matches, then every document from the last to the first.
fn by_relevance(mut index: Index, question: &str, most: usize) -> Vec<Doc> {
    index.seal();
    let mut scope = Scope::default();
    for doc in 0..index.len() {
        scope.add(&index, doc, 1.0);
    }
    let hits = search::rank(&index, &scope, question, most, most).hits;
    hits.iter()
        .map(|hit| hit.doc)
        .chain((0..index.len()).rev())
        .collect()
}

/// `verdicts` says of each passage in turn whether it stays.
fn cut(text: &str, verdicts: &mut impl Iterator<Item = bool>) -> String {
    let (mut kept, mut in_gap) = (String::new(), false);
    for (range, stays) in passages(text).into_iter().zip(verdicts) {
        if stays {
            kept += &text[range];
        } else if !in_gap {
            kept.extend([&say!("ask-passages-gap"), "\n"]);
        }
        in_gap = !stays;
    }
    kept
}

/// A passage ends with a line, or failing that a word, so that a masker still knows a value by its pattern.
fn passages(text: &str) -> Vec<Range<usize>> {
    let (mut ranges, mut start) = (Vec::new(), 0);
    while text.len() - start > PASSAGE_BYTES {
        let most = text::head(&text[start..], PASSAGE_BYTES);
        let boundary = most.rfind('\n').or_else(|| most.rfind([' ', ',']));
        let end = start + boundary.map_or(most.len(), |at| at + 1);
        ranges.push(start..end);
        start = end;
    }
    ranges.push(start..text.len());
    ranges
}

fn texts(exchange: &mut Exchange) -> Vec<&mut String> {
    exchange
        .iter_mut()
        .flat_map(Message::readable_texts)
        .collect()
}
