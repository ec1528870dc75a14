//! A thread as text for a model to answer from, when it cannot be resumed.

use std::collections::BTreeMap;
use std::ops::Range;

use super::{Recall, listing};
use crate::archive::Found;
use crate::search::{self, Doc};

const PASSAGE_BYTES: usize = 4000;
/// What a passage's heading takes.
const HEADING_BYTES: usize = 60;

pub struct Passages {
    pub text: String,
    pub whole: bool,
}

impl Recall {
    /// The whole thread if it fits, else the best matches for the question and then its end.
    pub async fn passages(&self, found: &Found, question: &str, mut bytes: usize) -> Result<Passages, String> {
        let covered = self.cover_thread(found).await?;
        let catalog = self.catalog.borrow();
        let (docs, index) = (&covered.scope.docs, &catalog.index);
        let whole = docs.iter().map(|&doc| index.text(doc).len() + HEADING_BYTES).sum::<usize>() <= bytes;
        let most = bytes / PASSAGE_BYTES + 1;
        let hits = if whole { Vec::new() } else { search::rank(index, &covered.scope, question, most, most).hits };
        let around = hits.iter().map(|hit| (hit.doc, hit.at.saturating_sub(PASSAGE_BYTES / 2)));
        let mut chosen: BTreeMap<(usize, Doc), Range<usize>> = BTreeMap::new();
        for (doc, start) in around.chain(docs.iter().rev().map(|&doc| (doc, 0))) {
            let text = index.text(doc);
            let end = if whole { text.len() } else { text.floor_char_boundary(start + PASSAGE_BYTES) };
            let (range, key) = (text.floor_char_boundary(start)..end, (covered.origin(doc).slot, doc));
            if let Some(left) = bytes.checked_sub(range.len() + HEADING_BYTES).filter(|_| !chosen.contains_key(&key)) {
                bytes = left;
                chosen.insert(key, range);
            }
        }
        let mut text = String::new();
        for ((_, doc), range) in chosen {
            let mut heading = String::new();
            listing::write_place(&catalog, &covered, doc, &mut heading);
            text.extend([&say!("read-heading", heading), "\n", &index.text(doc)[range], "\n"]);
        }
        Ok(Passages { text, whole })
    }
}
