//! Finds archived text again: the `recall` tool, and the search that other features share.

mod catalog;
mod findings;
mod listing;
pub mod pages;
pub mod read;
pub mod sections;
mod selection;
mod tool;

use std::cell::RefCell;
use std::rc::Rc;

pub use catalog::Covered;
pub use findings::Finding;
pub use listing::write_excerpt;
pub use selection::Selection;
pub use tool::{Request, turn_page};

use crate::archive::{Archive, Contents, Found, SlotId, Version};
use crate::disk::Disk;
use crate::error::{Result, SearchRefusal};
use crate::runtime::Runtime;
use crate::session::Handle;
use crate::wording;
use catalog::Catalog;
use pleat_search::{self as search, Hit, Pattern, Ranking};

const STALE_THREADS: usize = 3;
const STALE_FILES: usize = 8;

/// What the whole archive's cover depends on.
#[derive(PartialEq)]
struct Extent {
    main: Version,
    forks: Vec<(Version, SlotId)>,
}

pub struct Recall {
    runtime: Runtime,
    archive: Rc<Archive>,
    disk: Rc<Disk>,
    catalog: RefCell<Catalog>,
    /// The whole archive as last covered.
    covered: RefCell<Option<(Extent, Rc<Covered>)>>,
    findings: RefCell<findings::Findings>,
}

pub enum Query<'a> {
    Ranked(&'a str),
    Lines(Box<Pattern>),
}

impl<'a> Query<'a> {
    pub fn regex(pattern: &str) -> Result<Self> {
        let pattern = Pattern::regex(pattern).map_err(|cause| SearchRefusal::BadRegex { cause })?;
        Ok(Self::Lines(pattern.into()))
    }

    pub fn parse(query: &'a str) -> Result<Self> {
        match query
            .strip_prefix(['"', '“'])
            .and_then(|rest| rest.strip_suffix(['"', '”']))
        {
            // `"one" "two"` is two words rather than one odd phrase.
            Some(text) if text.contains("\" \"") => Ok(Self::Ranked(query)),
            Some(text) if text.is_empty() || text.contains('\n') => {
                Err(SearchRefusal::BadQuote.into())
            }
            Some(text) => Ok(Self::Lines(Pattern::exact(text).into())),
            None if !query.contains(char::is_alphanumeric) => {
                Ok(Self::Lines(Pattern::exact(query).into()))
            }
            None => Ok(Self::Ranked(query)),
        }
    }
}

impl Recall {
    pub fn new(runtime: Runtime, archive: Rc<Archive>, disk: Rc<Disk>) -> Self {
        Self {
            runtime,
            archive,
            disk,
            catalog: Default::default(),
            covered: Default::default(),
            findings: Default::default(),
        }
    }

    pub async fn cover(&self, selections: Vec<Selection>) -> Result<Covered> {
        catalog::cover(&self.catalog, &self.runtime.jobs, selections).await
    }

    fn extent(&self) -> Extent {
        let forks = self.archive.forks();
        Extent {
            main: self.archive.active().version(),
            forks: forks
                .iter()
                .map(|(_, fork)| (fork.borrow().version(), fork.borrow().end()))
                .collect(),
        }
    }

    /// All that is hidden on the active branch, with its forks. A fork that asks gets only what it
    /// has hidden of its own log.
    async fn cover_archive(&self, asker: Option<Handle>) -> Result<Rc<Covered>> {
        let extent = self.extent();
        if let Some((known, covered)) = &*self.covered.borrow()
            && *known == extent
            && asker.is_none()
        {
            return Ok(covered.clone());
        }
        let mut selections = vec![Selection::hidden(&mut self.archive.active_mut())];
        for (handle, fork) in self.archive.forks() {
            let mut fork = fork.borrow_mut();
            selections.push(if Some(handle) == asker {
                Selection::hidden(&mut fork)
            } else {
                Selection::of(&fork, fork.slots(..), Some(handle))
            });
        }
        let covered = Rc::new(self.cover(selections).await?);
        if asker.is_none() {
            self.covered.replace(Some((extent, covered.clone())));
        }
        Ok(covered)
    }

    async fn cover_thread(&self, found: &Found) -> Result<Covered> {
        let Contents { branch, slots } = found.contents();
        let selection = Selection::of(&branch.borrow(), slots, Some(found.thread().handle));
        self.cover(vec![selection]).await
    }

    /// Ranked matches that lack a word only fill the first `shown` places.
    pub async fn search(
        &self,
        covered: &Covered,
        query: Query<'_>,
        shown: usize,
        most: usize,
    ) -> Ranking {
        match query {
            Query::Ranked(words) => search::rank(
                &self.catalog.borrow().index,
                &covered.scope,
                words,
                shown,
                most,
            ),
            Query::Lines(pattern) => {
                let hits = catalog::scan(
                    &self.catalog,
                    &self.runtime.jobs,
                    &covered.scope.docs,
                    *pattern,
                    most,
                )
                .await;
                Ranking {
                    total: hits.len(),
                    hits,
                }
            }
        }
    }

    pub fn excerpt(&self, hit: &Hit) -> String {
        let mut text = String::new();
        listing::write_excerpt(self.catalog.borrow().index.text(hit.doc), hit, &mut text);
        text
    }

    /// Names the files that these threads relied on and that have changed since they were archived.
    pub fn staleness(&self, handles: impl IntoIterator<Item = Handle>) -> Option<String> {
        let branch = self.archive.active();
        let mut seen = hashbrown::HashSet::new();
        let distinct = handles.into_iter().filter(|&handle| seen.insert(handle));
        let note = |handle: Handle| {
            let thread = &branch[branch.thread_named(handle)?];
            let changes = Some(thread.ended)
                .filter(|_| !thread.about.files.is_empty())
                .map(|row| self.disk.changes_since(row))?;
            let files = wording::list(
                self.disk.files_of(thread).filter(|name| changes.has(name)),
                STALE_FILES,
            );
            (!files.is_empty()).then(|| say!("stale", handle, files))
        };
        let notes: Vec<String> = distinct.filter_map(note).take(STALE_THREADS).collect();
        (!notes.is_empty()).then(|| notes.join("\n"))
    }
}
