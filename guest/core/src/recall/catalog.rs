//! The one index, filled with messages as searches come to need them.

use std::cell::RefCell;
use std::ops::Range;
use std::rc::Rc;

use hashbrown::HashMap;

use super::sections::{Section, sections, weight};
use super::selection::{Selection, Wanted};
use crate::error::Fault;
use crate::jobs::Jobs;
use crate::ports::Row;
use crate::session::{Log, Stamp};
use crate::text;
use pleat_search::{Doc, Hit, Index, Pattern, Scope};

/// The index holds its text, and the component has 4 GiB in all.
const MOST_BYTES: usize = 1 << 30;

/// Bytes indexed, and bytes scanned, between two chances for the host to draw.
const INDEXED_AT_ONCE: usize = 1 << 18;
const SCANNED_AT_ONCE: usize = 32 << 20;

struct Described {
    section: Section,
    /// The tool, or the type of an extension's message.
    source: Rc<str>,
}

#[derive(Default)]
pub struct Catalog {
    pub index: Index,
    described: Vec<Described>,
    /// By log, which lives as long as the instance, and by row.
    docs: HashMap<*const Log, Vec<Option<Range<Doc>>>>,
    sources: hashbrown::HashSet<Rc<str>>,
    bytes: usize,
    reserved: usize,
}

/// A selection, ready to search.
#[derive(Default)]
pub struct Covered {
    pub scope: Scope,
    wanted: Vec<Wanted>,
    /// By document, its place in `wanted`.
    origins: Vec<u32>,
}

impl Covered {
    pub fn origin(&self, doc: Doc) -> &Wanted {
        &self.wanted[self.origins[doc as usize] as usize]
    }
}

/// Indexes what the selections still lack, pausing between batches.
pub async fn cover(
    catalog: &RefCell<Catalog>,
    jobs: &Rc<Jobs>,
    selections: Vec<Selection>,
) -> crate::Result<Covered> {
    let mut paused_at = catalog.borrow().bytes;
    for Selection { log, wanted } in &selections {
        let missing: Vec<Row> = wanted
            .iter()
            .map(|wanted| wanted.row)
            .filter(|&row| catalog.borrow().docs_of(log, row).is_none())
            .collect();
        let mut missing = &missing[..];
        while !missing.is_empty() {
            let bytes = catalog.borrow().bytes;
            if bytes > MOST_BYTES {
                return Err(Fault::ArchiveTooLarge {
                    most_bytes: MOST_BYTES,
                }
                .into());
            } else if bytes - paused_at > INDEXED_AT_ONCE {
                paused_at = bytes;
                jobs.sleep(0).await;
            }
            missing = &missing[catalog.borrow_mut().add_batch(log, missing)..];
        }
    }
    catalog.borrow_mut().index.seal();
    let (catalog, mut covered) = (catalog.borrow(), Covered::default());
    covered.origins.resize(catalog.index.len() as usize, 0);
    for Selection { log, wanted } in selections {
        for (place, wanted) in (covered.wanted.len() as u32..).zip(&wanted) {
            for doc in catalog.docs_of(&log, wanted.row).unwrap_or_default() {
                let Described { section, source } = &catalog.described[doc as usize];
                if !wanted.only_reasoning || *section == Section::Reasoning {
                    covered.scope.add(&catalog.index, doc, weight(source));
                    covered.origins[doc as usize] = place;
                }
            }
        }
        if covered.wanted.is_empty() {
            covered.wanted = wanted
        } else {
            covered.wanted.extend(wanted)
        }
    }
    Ok(covered)
}

/// Up to `most` matching lines, in the order of the conversation.
pub async fn scan(
    catalog: &RefCell<Catalog>,
    jobs: &Rc<Jobs>,
    docs: &[Doc],
    mut pattern: Pattern,
    most: usize,
) -> Vec<Hit> {
    let (mut hits, mut scanned) = (Vec::new(), 0);
    for &doc in docs {
        pattern.search(&catalog.borrow().index, doc, &mut hits, most);
        scanned += catalog.borrow().index.text(doc).len();
        if hits.len() >= most {
            break;
        } else if scanned > SCANNED_AT_ONCE {
            scanned = 0;
            jobs.sleep(0).await;
        }
    }
    hits
}

impl Catalog {
    fn docs_of(&self, log: &Rc<Log>, row: Row) -> Option<Range<Doc>> {
        self.docs.get(&Rc::as_ptr(log))?.get(row as usize)?.clone()
    }

    /// Returns how many of the rows it took.
    fn add_batch(&mut self, log: &Rc<Log>, rows: &[Row]) -> usize {
        // Each time that memory grows, V8 may collect the host's whole heap, so it grows in strides.
        if self.bytes >= self.reserved {
            let stride = self.bytes / if self.bytes < 24 << 20 { 32 } else { 3 };
            self.reserved = self.bytes + stride * 3 / 4;
            drop(std::hint::black_box(Vec::<u8>::with_capacity(stride)));
        }
        let docs = self.docs.entry(Rc::as_ptr(log)).or_default();
        docs.resize(log.size() as usize, None);
        log.visit_text_batch(rows, |row, body| {
            let first = self.described.len() as Doc;
            // Another search may have added it while this one paused.
            if docs[row as usize].is_some() {
                return;
            }
            sections(body, |section, source, text| {
                if !text.is_empty() {
                    self.bytes += text.len();
                    let source = self
                        .sources
                        .get_or_insert_with(source, |source| source.into())
                        .clone();
                    self.described.push(Described { section, source });
                    self.index.add(text::clean(text));
                }
            });
            docs[row as usize] = Some(first..self.described.len() as Doc);
        })
    }

    /// The stamp that reads a document back.
    pub fn stamp(&self, covered: &Covered, doc: Doc) -> Stamp {
        self.described[doc as usize]
            .section
            .stamp(covered.origin(doc).stamp)
    }

    /// Writes who said it: `user`, `bash`, `bash call`, `reasoning`.
    pub fn write_speaker(&self, covered: &Covered, doc: Doc, text: &mut String) {
        let Described { section, source } = &self.described[doc as usize];
        section.write_speaker(source, covered.origin(doc).role, text);
    }
}
