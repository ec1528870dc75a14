//! Takes one look at the disk and says how it differs from the journal's last.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use super::git::{self, Dirty, Repository, Snapshot};
use super::hashes::Hashes;
use super::paths::{self, Paths};
use crate::jobs::Jobs;
use crate::ports::{self, Level, Node, PortError};
use crate::session::record::{Content, Scan};

/// A scan stores this many changes, and counts the rest.
const MOST_RECORDED: usize = 2000;
/// Further files outside git are not followed.
const MOST_HASHED_FILES: usize = 2000;
/// With more paths than this the whole tree is scanned, which keeps the argument list short.
const MOST_PATHS: usize = 16;
/// A file can vanish in the middle of a scan, so one failure is not the end of git.
const MOST_FAILURES: u32 = 3;

/// What may have changed since the last scan.
#[derive(Default)]
pub struct Suspects {
    pub everything: bool,
    pub changed: BTreeSet<String>,
    pub read: BTreeSet<String>,
}

/// The journal's last state.
pub struct Known {
    pub head: Option<String>,
    pub dirty: Dirty,
    pub hashed: BTreeMap<String, Content>,
}

pub struct Scanner {
    jobs: Rc<Jobs>,
    repository: Option<Repository>,
    failures: u32,
    hashes: Hashes,
    /// Files outside git as they were before their first change.
    baselines: BTreeMap<String, Content>,
}

impl Scanner {
    pub fn new(jobs: Rc<Jobs>) -> Self {
        Self { jobs, repository: None, failures: 0, hashes: Hashes::default(), baselines: BTreeMap::new() }
    }

    pub fn is_small(&self) -> bool {
        self.repository.as_ref().is_none_or(|repository| repository.is_small)
    }

    fn in_git(&self, paths: &Paths, name: &str) -> Option<String> {
        paths.below(&self.repository.as_ref()?.root, name)
    }

    /// Remembers files that git does not cover, before a tool can change them.
    pub fn watch<'a>(&mut self, paths: &Paths, names: impl Iterator<Item = &'a String>) {
        let new = names.filter(|name| !self.baselines.contains_key(*name) && self.in_git(paths, name).is_none());
        let new: Vec<String> = new.cloned().collect();
        if !new.is_empty() {
            let contents = self.hashes.current(&*self.jobs.host, &new);
            self.baselines.extend(new.into_iter().zip(contents));
        }
    }

    pub async fn scan(&mut self, paths: &Paths, known: Known, suspects: Suspects) -> Scan {
        if self.repository.is_none() && suspects.everything && self.failures < MOST_FAILURES {
            self.repository = Repository::find(self.jobs.clone()).await;
        }
        let mut scan = match self.scan_git(paths, &known, &suspects).await {
            Ok(scan) => scan,
            Err(error) => {
                self.note_failure(&error);
                Scan::default()
            }
        };
        self.watch(paths, suspects.read.iter());
        let mut followed = known.hashed.clone();
        for (name, content) in std::mem::take(&mut self.baselines) {
            if followed.len() < MOST_HASHED_FILES {
                followed.entry(name).or_insert(content);
            }
        }
        let suspected =
            |name: &String| suspects.everything || suspects.changed.contains(name) || !known.hashed.contains_key(name);
        followed.retain(|name, _| suspected(name) && self.in_git(paths, name).is_none());
        let names: Vec<String> = followed.keys().cloned().collect();
        let current = if names.is_empty() { Vec::new() } else { self.hashes.current(&*self.jobs.host, &names) };
        for ((name, before), now) in followed.into_iter().zip(current) {
            if known.hashed.get(&name) != Some(&now) {
                scan.hashed.insert(name.clone(), now.clone());
            }
            if before != now {
                scan.changes.insert(name, (before, now));
            }
        }
        scan
    }

    async fn scan_git(&mut self, paths: &Paths, known: &Known, suspects: &Suspects) -> Result<Scan, PortError> {
        let only: Vec<String> = suspects.changed.iter().filter_map(|name| self.in_git(paths, name)).collect();
        let whole = suspects.everything
            || self.failures > 0
            || only.len() > MOST_PATHS
            || only.iter().any(|path| path.contains('\\'));
        let Some(repository) = self.repository.as_mut().filter(|_| whole || !only.is_empty()) else {
            return Ok(Scan::default());
        };
        let mut now = repository.snapshot(paths, if whole { &[] } else { &only }).await?;
        if !whole && Some(&now.head) == known.head.as_ref() {
            let others = known.dirty.iter().filter(|(name, _)| !suspects.changed.contains(*name));
            now.dirty.extend(others.map(|(name, state)| (name.clone(), state.clone())));
        } else if !whole {
            now = repository.snapshot(paths, &[]).await?;
        }
        let Snapshot { head, dirty } = now;
        // With no earlier snapshot, or its commit gone, this one is where the record starts.
        let committed = match &known.head {
            Some(before) if *before == head => Some(Dirty::new()),
            Some(before) => repository.between(paths, before, &head).await.ok(),
            None => None,
        };
        let mut changes = committed.map(|committed| git::compare(&known.dirty, &committed, &dirty)).unwrap_or_default();
        let unlisted = changes.len().saturating_sub(MOST_RECORDED) as u32;
        (0..unlisted).for_each(|_| drop(changes.pop_last()));
        self.forget_newly_ignored(&mut changes);
        self.failures = 0;

        let cleaned = known.dirty.keys().filter(|name| !dirty.contains_key(*name)).map(|name| (name.clone(), None));
        let dirtied = dirty.iter().filter(|(name, state)| known.dirty.get(*name) != Some(state));
        let dirty = cleaned.chain(dirtied.map(|(name, state)| (name.clone(), Some(state.clone())))).collect();
        let head = Some(head).filter(|head| Some(head) != known.head.as_ref());
        Ok(Scan { head, dirty, changes, unlisted, ..Scan::default() })
    }

    /// To git, a file that has become ignored looks deleted.
    fn forget_newly_ignored(&self, changes: &mut Dirty) {
        let gone: Vec<String> =
            changes.iter().filter(|(_, change)| change.1.is_none()).map(|(name, _)| name.clone()).collect();
        let nodes = self.jobs.host.inspect(&gone.iter().map(|name| paths::bytes(name)).collect::<Vec<_>>());
        gone.iter()
            .zip(nodes)
            .filter(|(_, node)| matches!(node, Node::File(_)))
            .for_each(|(name, _)| drop(changes.remove(name)));
    }

    fn note_failure(&mut self, error: &PortError) {
        self.failures = if matches!(error, PortError::Failed(_)) { self.failures + 1 } else { MOST_FAILURES };
        if self.failures >= MOST_FAILURES {
            self.repository = None;
            self.jobs.host.notify(Level::Warning, &say!("disk-fallback", cause = ports::cause(error)));
        }
    }
}
