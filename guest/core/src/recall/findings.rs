//! The user's search, which also covers what is still in view. Its hits are kept to be paged.

use std::rc::Rc;

use pleat_search::Hit;

use super::{Covered, Extent, Query, Recall, Selection};
use crate::archive::SlotId;
use crate::error::Result;
use crate::session::{Handle, Stamp};

const MOST_HITS: usize = 200;
/// Matches that lack a word only fill this many places.
const FIRST_SCREEN: usize = 30;

/// A hit's line starts at most this far before the match, so that a narrow screen still shows that.
const LEAD_BYTES: usize = 24;

#[derive(Default)]
pub struct Findings {
    /// What `covered` was made from.
    extent: Option<(Extent, SlotId)>,
    covered: Rc<Covered>,
    hits: Vec<Hit>,
}

pub struct Finding {
    pub handle: Option<Handle>,
    pub stamp: Stamp,
    pub speaker: String,
    pub excerpt: String,
}

impl Recall {
    pub async fn find_for_user(&self, query: &str) -> Result<()> {
        let query = Query::parse(query)?;
        let extent = Some((self.extent(), self.archive.active().end()));
        let covered = if self.findings.borrow().extent == extent {
            self.findings.borrow().covered.clone()
        } else {
            Rc::new(self.cover(self.everything()).await?)
        };
        let hits = self
            .search(&covered, query, FIRST_SCREEN, MOST_HITS)
            .await
            .hits;
        self.findings.replace(Findings {
            extent,
            covered,
            hits,
        });
        Ok(())
    }

    fn everything(&self) -> Vec<Selection> {
        let forks = self.archive.forks();
        let main = self.archive.active();
        let mut selections = vec![Selection::of(&main, main.slots(..), None)];
        for (handle, fork) in forks {
            let fork = fork.borrow();
            selections.push(Selection::of(&fork, fork.slots(..), Some(handle)));
        }
        selections
    }

    pub fn findings(&self) -> usize {
        self.findings.borrow().hits.len()
    }

    pub fn finding(&self, number: usize) -> Option<Finding> {
        let (findings, catalog) = (self.findings.borrow(), self.catalog.borrow());
        let (hit, covered) = (findings.hits.get(number)?, &findings.covered);
        let mut speaker = String::new();
        catalog.write_speaker(covered, hit.doc, &mut speaker);
        let text = catalog.index.text(hit.doc);
        let start = text.floor_char_boundary(hit.at.saturating_sub(LEAD_BYTES));
        let start = start.clamp(hit.line.start, hit.line.end);
        let is_cut = !text[hit.line.start..start].trim().is_empty();
        let line = crate::text::one_line(&text[start..hit.line.end], 300);
        Some(Finding {
            handle: covered.origin(hit.doc).handle,
            stamp: catalog.stamp(covered, hit.doc),
            speaker: crate::text::one_line(&speaker, 40),
            excerpt: if is_cut { format!("…{line}") } else { line },
        })
    }

    /// Where a hit's match is in the text of its turn.
    pub fn locate(&self, number: usize, turn: &str) -> Option<usize> {
        let (findings, catalog) = (self.findings.borrow(), self.catalog.borrow());
        let hit = findings.hits.get(number)?;
        let text = catalog.index.text(hit.doc);
        // A document of several blocks is not in one piece there.
        let by_line = || {
            let line = turn.find(&text[hit.line.clone()])?;
            Some(line + hit.at.saturating_sub(hit.line.start))
        };
        turn.find(text).map(|start| start + hit.at).or_else(by_line)
    }
}
