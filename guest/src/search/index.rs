//! The documents, and for each chunk the documents that hold it.

use std::ops::Range;

use super::chunks;
use super::vocabulary::{Symbol, Vocabulary};

pub type Doc = u32;

/// A posting is a document and, in its low byte, how often the chunk is in it.
const COUNT_BITS: u32 = 8;
const MOST_COUNTED: u32 = (1 << COUNT_BITS) - 1;

/// Short chunks are looked up here first, by their bytes alone.
const RECENT_BITS: u32 = 14;

#[derive(Clone, Copy, Default)]
struct Recent {
    bytes: [u64; 2],
    chunk: Symbol,
}

/// For each length up to 16, the bits of two words that it covers.
static KEPT_BITS: [[u64; 2]; 17] = {
    let (mut masks, mut length) = ([[u64::MAX; 2]; 17], 0);
    while length < 16 {
        let mask = (1u128 << (length * 8)) - 1;
        masks[length] = [mask as u64, (mask >> 64) as u64];
        length += 1;
    }
    masks
};

#[derive(Clone, Copy, Default)]
struct Postings {
    /// Where the chunk's newest run starts, plus one.
    run: u32,
    /// While a batch is added: how many of its documents hold the chunk, and the newest one's pair.
    docs: u32,
    pair: u32,
}

#[derive(Default)]
pub struct Index {
    pub(super) vocabulary: Vocabulary,
    texts: Vec<Box<str>>,
    /// In chunks.
    pub(super) lengths: Vec<u32>,
    postings: Vec<Postings>,
    /// One block a batch, with the position of its first word. A block is a series of runs:
    /// the chunk's previous run, a count, and that many postings. Nothing is ever reallocated.
    blocks: Vec<(u32, Box<[u32]>)>,
    recent: Vec<Recent>,
}

impl Index {
    pub fn len(&self) -> Doc {
        self.texts.len() as Doc
    }

    pub fn text(&self, doc: Doc) -> &str {
        &self.texts[doc as usize]
    }

    /// Adds a batch of documents, numbered on from [`Self::len`].
    pub fn add(&mut self, texts: Vec<String>) {
        self.recent.resize(1 << RECENT_BITS, Recent::default());
        // Pair 0 stands for none.
        let (mut pairs, mut touched) = (vec![(0, 0)], Vec::new());
        for text in texts {
            let (doc, first_pair, mut length) = (self.len(), pairs.len() as u32, 0);
            chunks::each(&text, |range| {
                length += 1;
                let chunk = self.chunk(&text, range);
                let postings = &mut self.postings[chunk as usize];
                if postings.pair >= first_pair {
                    let posting = &mut pairs[postings.pair as usize].1;
                    *posting += u32::from(*posting & MOST_COUNTED < MOST_COUNTED);
                    return;
                }
                if postings.docs == 0 {
                    touched.push(chunk);
                }
                (postings.docs, postings.pair) = (postings.docs + 1, pairs.len() as u32);
                pairs.push((chunk, doc << COUNT_BITS | 1));
            });
            self.lengths.push(length);
            self.texts.push(text.into());
        }
        self.seal(&pairs[1..], &touched);
    }

    #[inline(always)]
    fn chunk(&mut self, text: &str, range: Range<usize>) -> Symbol {
        let (Some(window), Some(kept)) =
            (text.as_bytes()[range.start..].first_chunk::<16>(), KEPT_BITS.get(range.len()))
        else {
            return self.look_up(&text[range]);
        };
        let words = window.as_chunks::<8>().0;
        let bytes = [u64::from_le_bytes(words[0]) & kept[0], u64::from_le_bytes(words[1]) & kept[1]];
        let place =
            ((bytes[0] ^ bytes[1].rotate_left(29)).wrapping_mul(0x9E37_79B9_7F4A_7C15) >> (64 - RECENT_BITS)) as usize;
        let known = self.recent[place].bytes;
        if (known[0] ^ bytes[0]) | (known[1] ^ bytes[1]) != 0 {
            self.recent[place] = Recent { bytes, chunk: self.look_up(&text[range]) };
        }
        self.recent[place].chunk
    }

    #[inline(never)]
    fn look_up(&mut self, chunk: &str) -> Symbol {
        let chunk = self.vocabulary.add_chunk(chunk);
        self.postings.resize(self.vocabulary.len(), Postings::default());
        chunk
    }

    /// Sorts the batch's pairs by chunk, by counting.
    fn seal(&mut self, pairs: &[(Symbol, u32)], touched: &[Symbol]) {
        let start = self.blocks.last().map_or(0, |(start, block)| start + block.len() as u32);
        let (mut block, mut at) = (vec![0; pairs.len() + 2 * touched.len()], 0);
        for &chunk in touched {
            let postings = &mut self.postings[chunk as usize];
            (block[at as usize], block[at as usize + 1]) = (postings.run, postings.docs);
            (postings.run, postings.pair) = (start + at + 1, at + 2);
            at += 2 + postings.docs;
        }
        for &(chunk, posting) in pairs {
            let next = &mut self.postings[chunk as usize].pair;
            block[*next as usize] = posting;
            *next += 1;
        }
        for &chunk in touched {
            let postings = &mut self.postings[chunk as usize];
            (postings.docs, postings.pair) = (0, 0);
        }
        if !block.is_empty() {
            self.blocks.push((start, block.into()));
        }
    }

    /// Calls `visit` with each document that holds the chunk, and how often it does.
    pub(super) fn visit(&self, chunk: Symbol, mut visit: impl FnMut(Doc, u32)) {
        let mut run = self.postings[chunk as usize].run;
        while let Some(at) = run.checked_sub(1) {
            let (start, block) = &self.blocks[self.blocks.partition_point(|block| block.0 <= at) - 1];
            let words = &block[(at - start) as usize..];
            words[2..][..words[1] as usize]
                .iter()
                .for_each(|posting| visit(posting >> COUNT_BITS, posting & MOST_COUNTED));
            run = words[0];
        }
    }
}
