//! Finds archived text again: the `recall` tool, and the search that other features share.

mod catalog;
mod listing;
pub mod read;
mod selection;
mod tool;

use std::cell::RefCell;
use std::rc::Rc;

pub use catalog::Covered;
pub use selection::Selection;
pub use tool::Request;

use crate::archive::{Archive, Found};
use crate::disk::Disk;
use crate::jobs::Jobs;
use crate::wording;
use catalog::Catalog;
use pleat_search::{self as search, Hit, Pattern, Ranking};

const STALE_THREADS: usize = 3;
const STALE_FILES: usize = 8;

/// The generation, epoch and length of each branch that a search covered.
type Version = Vec<(u32, u32, usize)>;

pub struct Recall {
    jobs: Rc<Jobs>,
    archive: Rc<Archive>,
    disk: Rc<Disk>,
    catalog: RefCell<Catalog>,
    /// The whole archive as last covered.
    covered: RefCell<Option<(Version, Rc<Covered>)>>,
}

pub enum Query<'a> {
    Ranked(&'a str),
    Lines(Box<Pattern>),
}

impl<'a> Query<'a> {
    pub fn parse(query: &'a str, regex: bool) -> Result<Self, String> {
        if regex {
            let pattern = Pattern::regex(query)
                .map_err(|cause| say!("recall-bad-regex", cause = crate::text::clean(cause)))?;
            return Ok(Self::Lines(pattern.into()));
        }
        match query
            .strip_prefix(['"', '“'])
            .and_then(|rest| rest.strip_suffix(['"', '”']))
        {
            // `"one" "two"` is two words rather than one odd phrase.
            Some(text) if text.contains("\" \"") => Ok(Self::Ranked(query)),
            Some(text) if text.is_empty() || text.contains('\n') => Err(say!("recall-bad-quote")),
            Some(text) => Ok(Self::Lines(Pattern::exact(text).into())),
            None if !query.contains(char::is_alphanumeric) => {
                Ok(Self::Lines(Pattern::exact(query).into()))
            }
            None => Ok(Self::Ranked(query)),
        }
    }
}

impl Recall {
    pub fn new(jobs: Rc<Jobs>, archive: Rc<Archive>, disk: Rc<Disk>) -> Self {
        Self {
            jobs,
            archive,
            disk,
            catalog: Default::default(),
            covered: Default::default(),
        }
    }

    pub async fn cover(&self, selections: Vec<Selection>) -> Result<Covered, String> {
        catalog::cover(&self.catalog, &self.jobs, selections).await
    }

    /// All that is hidden on the active branch, with its forks. A fork that asks gets only what it
    /// has hidden of its own log.
    async fn cover_archive(&self, asker: Option<&str>) -> Result<Rc<Covered>, String> {
        let (version, selections) = {
            let mut main = self.archive.active();
            let forks = self.archive.forks_of(&main);
            let of_fork = forks
                .iter()
                .map(|(_, fork)| fork.borrow())
                .map(|fork| (fork.generation, fork.epoch, fork.slots.len()));
            let version: Version = [(main.generation, main.epoch, 0)]
                .into_iter()
                .chain(of_fork)
                .collect();
            if let Some((_, covered)) = self
                .covered
                .borrow()
                .as_ref()
                .filter(|known| known.0 == version && asker.is_none())
            {
                return Ok(covered.clone());
            }
            let of_forks =
                forks
                    .iter()
                    .map(|(handle, fork)| match Some(handle.as_str()) == asker {
                        true => Selection::hidden(&mut fork.borrow_mut()),
                        false => Selection::of(
                            &fork.borrow(),
                            0..fork.borrow().slots.len(),
                            Some(handle),
                        ),
                    });
            (
                version,
                [Selection::hidden(&mut main)]
                    .into_iter()
                    .chain(of_forks)
                    .collect(),
            )
        };
        let covered = Rc::new(self.cover(selections).await?);
        if asker.is_none() {
            self.covered.replace(Some((version, covered.clone())));
        }
        Ok(covered)
    }

    async fn cover_thread(&self, found: &Found) -> Result<Covered, String> {
        let (branch, slots) = found.contents();
        let selection = Selection::of(
            &branch.borrow(),
            slots,
            Some(&found.branch.borrow().threads[found.thread].handle),
        );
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
                    &self.jobs,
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
        listing::write_excerpt(&self.catalog.borrow(), hit, &mut text);
        text
    }

    /// Names the files that these threads relied on and that have changed since they were archived.
    pub fn staleness<'a>(&self, handles: impl Iterator<Item = &'a str>) -> Option<String> {
        let (branch, mut seen) = (self.archive.main.borrow(), hashbrown::HashSet::new());
        let distinct = handles.filter(|handle| seen.insert(*handle));
        let note = |handle: &str| {
            let thread = &branch.threads[branch.thread_named(handle)?];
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
