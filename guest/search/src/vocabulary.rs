//! Every distinct chunk and term, and which chunks each term stands for.

use std::hash::BuildHasher;

use foldhash::fast::FixedState;
use hashbrown::HashTable;

use super::{case, chunks};

pub type Symbol = u32;

const NO_LINK: u32 = u32::MAX;

#[derive(Clone, Copy)]
struct Entry {
    end: u32,
    first_link: u32,
    is_chunk: bool,
    is_term: bool,
}

#[derive(Default)]
pub struct Vocabulary {
    text: String,
    entries: Vec<Entry>,
    table: HashTable<Symbol>,
    /// Linked lists of (chunk, next link), for the chunks that are not spelt like their term.
    links: Vec<(Symbol, u32)>,
    /// The terms that are all letters, each with its [`outline`].
    plain: Vec<(u32, Symbol)>,
}

fn hash(text: &str) -> u64 {
    FixedState::default().hash_one(text)
}

fn spelling<'a>(text: &'a str, entries: &[Entry], symbol: Symbol) -> &'a str {
    let start = symbol
        .checked_sub(1)
        .map_or(0, |before| entries[before as usize].end);
    &text[start as usize..entries[symbol as usize].end as usize]
}

const LETTER_BITS: u32 = 26;
const LETTERS: u32 = (1 << LETTER_BITS) - 1;

/// A word's length and the letters in it, which rule out nearly all near matches in one step.
fn outline(word: &str) -> u32 {
    let letters = word
        .chars()
        .fold(0, |seen, c| seen | 1 << (c as u32 % LETTER_BITS));
    letters | (word.chars().count().min(63) as u32) << LETTER_BITS
}

impl Vocabulary {
    pub fn len(&self) -> usize {
        self.entries.len()
    }

    pub fn spelling(&self, symbol: Symbol) -> &str {
        spelling(&self.text, &self.entries, symbol)
    }

    pub fn find(&self, text: &str) -> Option<Symbol> {
        self.table
            .find(hash(text), |&symbol| self.spelling(symbol) == text)
            .copied()
    }

    fn intern(&mut self, text: &str) -> Symbol {
        self.find(text).unwrap_or_else(|| {
            let symbol = self.entries.len() as Symbol;
            self.text += text;
            self.entries.push(Entry {
                end: self.text.len() as u32,
                first_link: NO_LINK,
                is_chunk: false,
                is_term: false,
            });
            self.table.insert_unique(hash(text), symbol, |&other| {
                hash(spelling(&self.text, &self.entries, other))
            });
            symbol
        })
    }

    pub fn add_chunk(&mut self, text: &str) -> Symbol {
        let chunk = self.intern(text);
        if std::mem::replace(&mut self.entries[chunk as usize].is_chunk, true) {
            return chunk;
        }
        if text.bytes().all(|b| b.is_ascii_lowercase()) || text.bytes().all(|b| b.is_ascii_digit())
        {
            self.add_term(chunk, chunk);
            return chunk;
        }
        let parts = chunks::parts(text)
            .into_iter()
            .filter(|part| part.len() > 1 && part.len() < text.len());
        for part in parts.chain([text]) {
            let term = self.intern(&case::fold(part));
            self.add_term(term, chunk);
        }
        chunk
    }

    fn add_term(&mut self, term: Symbol, chunk: Symbol) {
        let Entry {
            is_term,
            first_link,
            ..
        } = self.entries[term as usize];
        if !is_term && self.spelling(term).chars().all(char::is_alphabetic) {
            self.plain.push((outline(self.spelling(term)), term));
        }
        self.entries[term as usize].is_term = true;
        if term != chunk
            && self
                .links
                .get(first_link as usize)
                .is_none_or(|link| link.0 != chunk)
        {
            self.entries[term as usize].first_link = self.links.len() as u32;
            self.links.push((chunk, first_link));
        }
    }

    /// The chunks that are this term or have it as a part.
    pub fn chunks_of(&self, term: Symbol) -> impl Iterator<Item = Symbol> + '_ {
        let entry = self.entries[term as usize];
        let links = std::iter::successors(self.links.get(entry.first_link as usize), |link| {
            self.links.get(link.1 as usize)
        });
        entry
            .is_chunk
            .then_some(term)
            .into_iter()
            .chain(links.map(|link| link.0))
    }

    /// Plain terms that begin with the word, and those up to `typos` edits from it.
    pub fn near(&self, word: &str, typos: u32) -> (Vec<Symbol>, Vec<Symbol>) {
        let wanted = outline(word);
        let (letters, length) = (wanted & LETTERS, wanted >> LETTER_BITS);
        let (mut longer, mut misspelt) = (Vec::new(), Vec::new());
        for &(outline, term) in &self.plain {
            let missing = (letters & !outline).count_ones();
            if missing > typos {
                continue;
            }
            let (other_length, extra) = (
                outline >> LETTER_BITS,
                (outline & LETTERS & !letters).count_ones(),
            );
            if missing == 0 && other_length > length && self.spelling(term).starts_with(word) {
                longer.push(term);
            } else if extra <= typos
                && other_length.abs_diff(length) <= typos
                && (1..=typos as usize).contains(&strsim::osa_distance(word, self.spelling(term)))
            {
                misspelt.push(term);
            }
        }
        (longer, misspelt)
    }
}
