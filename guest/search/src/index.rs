//! The documents, and for each chunk the documents that hold it.

use std::ops::Range;

use super::chunks;
use super::vocabulary::{Symbol, Vocabulary};

pub type Doc = u32;

/// A posting is a document, counted from its block's first, and how often the chunk is in it.
/// BM25 barely tells higher counts apart.
const COUNT_BITS: u32 = 4;
const MOST_COUNTED: u16 = (1 << COUNT_BITS) - 1;
const BLOCK_DOCS: usize = 1 << (u16::BITS - COUNT_BITS);

/// A block is sealed once it has this many postings.
const BLOCK_POSTINGS: usize = 60_000;

/// A run's previous run takes two words, and its length one.
const RUN_HEADER: usize = 3;

/// Short chunks are looked up here first, by their bytes alone.
const RECENT_BITS: u32 = 13;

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
    /// In the open block: the chunk's newest pair, plus one, and how many pairs it has.
    pair: u32,
    pairs: u16,
}

/// A series of runs, one for each chunk in it: a header, then postings. It is never reallocated.
struct Block {
    /// The position of its first word among those of all blocks.
    start: u32,
    first_doc: Doc,
    words: Box<[u16]>,
}

#[derive(Default)]
pub struct Index {
    pub(super) vocabulary: Vocabulary,
    texts: Vec<Box<str>>,
    /// In chunks.
    pub(super) lengths: Vec<u32>,
    postings: Vec<Postings>,
    blocks: Vec<Block>,
    /// The open block: its first document, its postings as they came, and its chunks.
    first_open: Doc,
    pairs: Vec<(Symbol, u16)>,
    touched: Vec<Symbol>,
    recent: Vec<Recent>,
}

impl Index {
    pub fn len(&self) -> Doc {
        self.texts.len() as Doc
    }

    pub fn is_empty(&self) -> bool {
        self.texts.is_empty()
    }

    pub fn text(&self, doc: Doc) -> &str {
        &self.texts[doc as usize]
    }

    /// Adds document number [`Self::len`]. Ranking only finds it after [`Self::seal`].
    pub fn add(&mut self, text: String) {
        self.recent.resize(1 << RECENT_BITS, Recent::default());
        let (posting, earlier_pairs) = (
            ((self.len() - self.first_open) as u16) << COUNT_BITS | 1,
            self.pairs.len() as u32,
        );
        let mut length = 0;
        chunks::each(&text, |range| {
            length += 1;
            let chunk = self.chunk(&text, range);
            let postings = &mut self.postings[chunk as usize];
            if postings.pair > earlier_pairs {
                let posting = &mut self.pairs[postings.pair as usize - 1].1;
                *posting += u16::from(*posting & MOST_COUNTED < MOST_COUNTED);
                return;
            }
            if postings.pairs == 0 {
                self.touched.push(chunk);
            }
            self.pairs.push((chunk, posting));
            (postings.pair, postings.pairs) = (self.pairs.len() as u32, postings.pairs + 1);
        });
        self.lengths.push(length);
        self.texts.push(text.into());
        if self.pairs.len() >= BLOCK_POSTINGS
            || (self.len() - self.first_open) as usize == BLOCK_DOCS
        {
            self.seal();
        }
    }

    #[inline(always)]
    fn chunk(&mut self, text: &str, range: Range<usize>) -> Symbol {
        let (Some(window), Some(kept)) = (
            text.as_bytes()[range.start..].first_chunk::<16>(),
            KEPT_BITS.get(range.len()),
        ) else {
            return self.look_up(&text[range]);
        };
        let words = window.as_chunks::<8>().0;
        let bytes = [
            u64::from_le_bytes(words[0]) & kept[0],
            u64::from_le_bytes(words[1]) & kept[1],
        ];
        let place = ((bytes[0] ^ bytes[1].rotate_left(29)).wrapping_mul(0x9E37_79B9_7F4A_7C15)
            >> (64 - RECENT_BITS)) as usize;
        let known = self.recent[place].bytes;
        if (known[0] ^ bytes[0]) | (known[1] ^ bytes[1]) != 0 {
            self.recent[place] = Recent {
                bytes,
                chunk: self.look_up(&text[range]),
            };
        }
        self.recent[place].chunk
    }

    #[inline(never)]
    fn look_up(&mut self, chunk: &str) -> Symbol {
        let chunk = self.vocabulary.add_chunk(chunk);
        self.postings
            .resize(self.vocabulary.len(), Postings::default());
        chunk
    }

    /// Closes the open block, sorting its pairs by chunk by counting.
    pub fn seal(&mut self) {
        let start = self
            .blocks
            .last()
            .map_or(0, |block| block.start + block.words.len() as u32);
        let (mut words, mut at) = (
            vec![0; self.pairs.len() + RUN_HEADER * self.touched.len()],
            0,
        );
        for &chunk in &self.touched {
            let postings = &mut self.postings[chunk as usize];
            words[at..at + RUN_HEADER].copy_from_slice(&[
                (postings.run >> 16) as u16,
                postings.run as u16,
                postings.pairs,
            ]);
            (postings.run, postings.pair) = (start + at as u32 + 1, (at + RUN_HEADER) as u32);
            at += RUN_HEADER + usize::from(postings.pairs);
        }
        for (chunk, posting) in self.pairs.drain(..) {
            let next = &mut self.postings[chunk as usize].pair;
            words[*next as usize] = posting;
            *next += 1;
        }
        for chunk in self.touched.drain(..) {
            let postings = &mut self.postings[chunk as usize];
            (postings.pair, postings.pairs) = (0, 0);
        }
        let first_doc = std::mem::replace(&mut self.first_open, self.texts.len() as Doc);
        if !words.is_empty() {
            self.blocks.push(Block {
                start,
                first_doc,
                words: words.into(),
            });
        }
    }

    /// Calls `visit` with each document that holds the chunk, and how often it does.
    pub(super) fn visit(&self, chunk: Symbol, mut visit: impl FnMut(Doc, u16)) {
        let mut run = self.postings[chunk as usize].run;
        while let Some(at) = run.checked_sub(1) {
            let block = &self.blocks[self.blocks.partition_point(|block| block.start <= at) - 1];
            let words = &block.words[(at - block.start) as usize..];
            for posting in &words[RUN_HEADER..][..words[2].into()] {
                visit(
                    block.first_doc + Doc::from(posting >> COUNT_BITS),
                    posting & MOST_COUNTED,
                );
            }
            run = u32::from(words[0]) << 16 | u32::from(words[1]);
        }
    }
}
