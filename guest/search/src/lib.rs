//! Full-text search over numbered documents. It knows nothing of sessions.
//!
//! Indexing does one table lookup per word: postings are kept for each *chunk* exactly as written,
//! and only a chunk's first sighting works out its *terms* (the chunk in lower case, and its parts).

mod best_line;
mod case;
mod chunks;
mod index;
mod pattern;
mod query;
mod rank;
mod vocabulary;

pub use index::{Doc, Index};
pub use pattern::Pattern;
pub use rank::{Ranking, Scope, rank};

use std::ops::Range;

/// A line of a document.
#[derive(Debug)]
pub struct Hit {
    pub doc: Doc,
    pub line: Range<usize>,
    /// Where in the document the match begins, so that a long line can be cut around it.
    pub at: usize,
}

fn line_around(text: &[u8], at: usize) -> Range<usize> {
    let start = memchr::memrchr(b'\n', &text[..at]).map_or(0, |newline| newline + 1);
    start..memchr::memchr(b'\n', &text[at..]).map_or(text.len(), |newline| at + newline)
}

#[cfg(test)]
mod tests;
