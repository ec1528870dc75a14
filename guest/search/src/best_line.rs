//! Picks the line of a document that says the most of a query.

use hashbrown::HashMap;
use memchr::memmem::Finder;

use super::case::{self, Folder};
use super::vocabulary::Symbol;
use super::{Doc, Hit, Index, line_around};

/// What a word is worth inside a longer one.
const INSIDE_WEIGHT: f32 = 0.6;

pub struct Needle<'a> {
    finder: Finder<'a>,
    rarity: f32,
}

impl<'a> Needle<'a> {
    pub fn new(word: &'a str, rarity: f32) -> Self {
        Self {
            finder: Finder::new(word),
            rarity,
        }
    }
}

pub struct Lines<'a> {
    index: &'a Index,
    needles: Vec<Needle<'a>>,
    folder: Folder,
    /// For chunks as they are written.
    finders: HashMap<Symbol, Finder<'a>>,
    /// Scratch: the start of a line, where in it a word is, and what that is worth.
    sightings: Vec<(usize, usize, f32)>,
}

impl<'a> Lines<'a> {
    pub fn new(index: &'a Index, needles: Vec<Needle<'a>>, query: &str) -> Self {
        let cased = query
            .chars()
            .any(|c| !c.is_ascii() && (c.is_lowercase() || c.is_uppercase()));
        Self {
            index,
            needles,
            folder: Folder::new(cased),
            finders: HashMap::new(),
            sightings: Vec::new(),
        }
    }

    /// The best line, and the share of the query that it holds. `chunks` has the document's chunk
    /// for each word.
    pub fn best(&mut self, doc: Doc, chunks: &[Option<Symbol>]) -> (Hit, f32) {
        let text = self.index.text(doc);
        let folded = self.folder.fold(text);
        self.sightings.clear();
        for (needle, chunk) in self.needles.iter().zip(chunks) {
            let Some(chunk) = chunk else { continue };
            if !sight(
                &mut self.sightings,
                text.as_bytes(),
                folded,
                &needle.finder,
                needle.rarity,
            ) {
                let spelt = case::fold(self.index.vocabulary.spelling(*chunk));
                sight(
                    &mut self.sightings,
                    text.as_bytes(),
                    folded,
                    &Finder::new(&spelt),
                    needle.rarity * 0.9,
                );
            }
        }
        self.sightings.sort_by_key(|sighting| sighting.0);
        let (mut best, mut at) = (0.0, 0);
        for line in self.sightings.chunk_by(|a, b| a.0 == b.0) {
            let worth: f32 = line.iter().map(|sighting| sighting.2).sum();
            if worth > best {
                (best, at) = (
                    worth,
                    line.iter()
                        .max_by(|a, b| a.2.total_cmp(&b.2))
                        .map_or(0, |rarest| rarest.1),
                );
            }
        }
        let possible: f32 = self.needles.iter().map(|needle| needle.rarity).sum();
        (
            Hit {
                doc,
                line: line_around(text.as_bytes(), at),
                at,
            },
            best / possible,
        )
    }

    /// The first line with the rarest word: much cheaper, for hits far down the list.
    pub fn first(&mut self, doc: Doc, chunks: &[Option<Symbol>]) -> Hit {
        let (index, text) = (self.index, self.index.text(doc).as_bytes());
        let held = self
            .needles
            .iter()
            .zip(chunks)
            .filter_map(|(needle, chunk)| Some((needle.rarity, (*chunk)?)));
        let at = held
            .max_by(|a, b| a.0.total_cmp(&b.0))
            .and_then(|(_, chunk)| {
                self.finders
                    .entry(chunk)
                    .or_insert_with(|| Finder::new(index.vocabulary.spelling(chunk)))
                    .find(text)
            });
        let at = at.unwrap_or(0);
        Hit {
            doc,
            line: line_around(text, at),
            at,
        }
    }
}

/// Notes each line that has the word, once. Returns whether any has.
fn sight(
    sightings: &mut Vec<(usize, usize, f32)>,
    text: &[u8],
    folded: &[u8],
    word: &Finder,
    rarity: f32,
) -> bool {
    let (before, mut line) = (sightings.len(), 0..0);
    let joined = |at: usize| {
        let pair = at
            .checked_sub(1)
            .and_then(|left| Some((text[left], *text.get(at)?)));
        pair.is_some_and(|(left, right)| left.is_ascii_alphabetic() && right.is_ascii_lowercase())
    };
    for at in word.find_iter(folded) {
        let inside = u8::from(joined(at)) * 2 + u8::from(joined(at + word.needle().len()));
        let worth = rarity * INSIDE_WEIGHT.powi(inside.into());
        if at >= line.end {
            line = line_around(folded, at);
            sightings.push((line.start, at, worth));
        } else if let Some(last) = sightings.last_mut().filter(|last| worth > last.2) {
            *last = (line.start, at, worth);
        }
    }
    sightings.len() > before
}
