//! BM25+ over the documents in scope, those with every word first.

use memchr::memmem::Finder;

use super::best_line::{Lines, Needle};
use super::case::Folder;
use super::query::{self, Word};
use super::vocabulary::Symbol;
use super::{Doc, Hit, Index};

const K1: f32 = 1.2;
const B: f32 = 0.7;
const DELTA: f32 = 0.5;

/// What the parts of a path are worth when they do not stand together.
const SCATTERED_WEIGHT: f32 = 0.3;

/// At least this many of the best documents are ordered again by how well one line matches.
const RERANKED: usize = 30;

/// The documents to search. Statistics come from these alone, so ranks do not depend on what else
/// has been indexed.
#[derive(Default)]
pub struct Scope {
    /// By document; 0 leaves one out.
    weights: Vec<f32>,
    pub docs: Vec<Doc>,
    chunks: u64,
}

impl Scope {
    pub fn add(&mut self, index: &Index, doc: Doc, weight: f32) {
        self.weights.resize(index.len() as usize, 0.0);
        if std::mem::replace(&mut self.weights[doc as usize], weight) == 0.0 {
            self.docs.push(doc);
            self.chunks += u64::from(index.lengths[doc as usize]);
        }
    }
}

pub struct Ranking {
    pub hits: Vec<Hit>,
    /// How many documents matched, listed or not.
    pub total: usize,
}

/// A document that holds a word.
#[derive(Clone, Copy)]
struct Holder {
    doc: Doc,
    score: f32,
    /// The best chunk that it has for the word.
    chunk: Symbol,
}

/// Returns up to `most` hits. Documents that lack some word only fill the first `shown` places,
/// unless no document has more of the words.
pub fn rank(index: &Index, scope: &Scope, query: &str, shown: usize, most: usize) -> Ranking {
    let words = query::words(&index.vocabulary, query);
    let mut scorer = Scorer {
        index,
        scope,
        places: vec![0; scope.weights.len()],
    };
    let holders: Vec<(Vec<Holder>, f32)> = words.iter().map(|word| scorer.word(word)).collect();

    let (mut places, mut matches) = (scorer.places, Vec::<Match>::new());
    let mut chunks: Vec<Option<Symbol>> = Vec::new();
    for (number, (holders, _)) in holders.iter().enumerate() {
        for holder in holders {
            let place = &mut places[holder.doc as usize];
            if *place == 0 {
                matches.push(Match {
                    doc: holder.doc,
                    words: 0,
                    score: 0.0,
                    chunks: chunks.len(),
                });
                chunks.resize(chunks.len() + words.len(), None);
                *place = matches.len() as u32;
            }
            let found = &mut matches[*place as usize - 1];
            found.words += 1;
            found.score += holder.score * scope.weights[holder.doc as usize];
            chunks[found.chunks + number] = Some(holder.chunk);
        }
    }
    let most_words = matches.iter().map(|found| found.words).max().unwrap_or(0);
    let best_tier = matches
        .iter()
        .filter(|found| found.words == most_words)
        .count();
    let total = best_tier.max(shown.min(matches.len()));
    let reranked = shown.max(RERANKED);
    let order = |a: &Match, b: &Match| {
        let tier = (b.words == most_words).cmp(&(a.words == most_words));
        tier.then(b.score.total_cmp(&a.score))
            .then(b.doc.cmp(&a.doc))
    };
    let kept = total.min(most).max(reranked);
    if matches.len() > kept {
        matches.select_nth_unstable_by(kept, order);
        matches.truncate(kept);
    }
    matches.sort_unstable_by(order);

    let needles = words
        .iter()
        .zip(&holders)
        .map(|(word, (_, rarity))| Needle::new(&word.text, *rarity));
    let mut lines = Lines::new(index, needles.collect(), query);
    let with_line = |(place, mut found): (usize, Match)| {
        let chunks = &chunks[found.chunks..][..words.len()];
        if place >= reranked {
            return (lines.first(found.doc, chunks), found);
        }
        let (hit, coverage) = lines.best(found.doc, chunks);
        found.score *= 1.0 + 2.0 * coverage * coverage;
        (hit, found)
    };
    let mut hits: Vec<(Hit, Match)> = matches.into_iter().enumerate().map(with_line).collect();
    let top = reranked.min(hits.len());
    hits[..top].sort_unstable_by(|a, b| order(&a.1, &b.1));
    Ranking {
        hits: hits
            .into_iter()
            .take(total.min(most))
            .map(|(hit, _)| hit)
            .collect(),
        total,
    }
}

struct Match {
    doc: Doc,
    words: u32,
    score: f32,
    /// Where its chunk for each word is listed.
    chunks: usize,
}

struct Scorer<'a> {
    index: &'a Index,
    scope: &'a Scope,
    /// Scratch: each document's place, from 1, in the list being built. All zero between uses.
    places: Vec<u32>,
}

impl Scorer<'_> {
    /// The word's holders, and how rare it is.
    fn word(&mut self, word: &Word) -> (Vec<Holder>, f32) {
        let mut atoms: Vec<_> = word.atoms.iter().map(|atom| self.atom(atom)).collect();
        atoms.sort_by_key(|(holders, _)| std::cmp::Reverse(holders.len()));
        let (mut holders, rarity) = atoms.pop().unwrap_or_default();
        if atoms.is_empty() {
            return (holders, rarity);
        }
        for (others, _) in &atoms {
            others
                .iter()
                .zip(1..)
                .for_each(|(other, place)| self.places[other.doc as usize] = place);
            holders.retain_mut(|holder| {
                let place = self.places[holder.doc as usize].checked_sub(1);
                place
                    .inspect(|&place| holder.score += others[place as usize].score / 2.0)
                    .is_some()
            });
            others
                .iter()
                .for_each(|other| self.places[other.doc as usize] = 0);
        }
        let (whole, mut folder) = (Finder::new(&word.text), Folder::new(!word.text.is_ascii()));
        let mut holds_whole = |text: &str| {
            whole.find(text.as_bytes()).is_some() || whole.find(folder.fold(text)).is_some()
        };
        let (together, mut scattered): (Vec<Holder>, Vec<Holder>) = holders
            .into_iter()
            .partition(|holder| holds_whole(self.index.text(holder.doc)));
        if !together.is_empty() {
            let rarity = self.rarity(together.len());
            return (together, rarity);
        }
        scattered
            .iter_mut()
            .for_each(|holder| holder.score *= SCATTERED_WEIGHT);
        (scattered, rarity)
    }

    fn atom(&mut self, chunks: &[(Symbol, f32)]) -> (Vec<Holder>, f32) {
        // Each holder with its count and the weight of its best chunk.
        let mut found: Vec<(Holder, f32, f32)> = Vec::new();
        for &(chunk, weight) in chunks {
            self.index.visit(chunk, |doc, count| {
                if self
                    .scope
                    .weights
                    .get(doc as usize)
                    .is_none_or(|&weight| weight == 0.0)
                {
                    return;
                }
                let place = &mut self.places[doc as usize];
                if *place == 0 {
                    found.push((
                        Holder {
                            doc,
                            score: 0.0,
                            chunk,
                        },
                        0.0,
                        weight,
                    ));
                    *place = found.len() as u32;
                }
                found[*place as usize - 1].1 += f32::from(count) * weight;
            });
        }
        // A near match is as common as all spellings together, so it never outranks the word itself.
        let exact = found.iter().filter(|found| found.2 == 1.0).count();
        let (exact_rarity, near_rarity) = (self.rarity(exact), self.rarity(found.len()));
        let mean_length = self.scope.chunks.max(1) as f32 / self.scope.docs.len() as f32;
        let scored = |(holder, count, weight): (Holder, f32, f32)| {
            self.places[holder.doc as usize] = 0;
            let length = self.index.lengths[holder.doc as usize] as f32 / mean_length;
            let rarity = if weight == 1.0 {
                exact_rarity
            } else {
                near_rarity * weight
            };
            Holder {
                score: rarity
                    * (DELTA + count * (K1 + 1.0) / (count + K1 * (1.0 - B + B * length))),
                ..holder
            }
        };
        (
            found.into_iter().map(scored).collect(),
            if exact > 0 { exact_rarity } else { near_rarity },
        )
    }

    fn rarity(&self, holders: usize) -> f32 {
        (1.0 + (self.scope.docs.len() as f32 - holders as f32 + 0.5) / (holders as f32 + 0.5)).ln()
    }
}
