//! Takes one look at the disk and says how it differs from the journal's last.
//!
//! git covers the working tree. Files that the agent used are hashed as well, since git may not
//! see them: they can be ignored, behind a link, in another repository or in none.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use super::git::{Dirty, Repository};
use super::hashes::Hashes;
use super::journal::Known;
use super::paths::Paths;
use super::tree::{Scope, Tree};
use crate::jobs::Jobs;
use crate::ports::{Level, PortError};
use crate::session::record::{Content, Gap, Scan};

/// Further used files are left to git.
const MOST_HASHED_FILES: usize = 5000;
/// A file can vanish in the middle of a scan and a machine can be busy, so git is given up only
/// after this many failures in a row.
const MOST_FAILURES: u32 = 3;

/// What may have changed since the last scan.
#[derive(Default)]
pub struct Suspects {
    pub everything: bool,
    pub changed: BTreeSet<String>,
    pub read: BTreeSet<String>,
}

impl Suspects {
    fn only_read(&self) -> bool {
        !self.everything && self.changed.is_empty()
    }
}

pub struct Scanner {
    jobs: Rc<Jobs>,
    tree: Option<Tree>,
    failures: u32,
    hashes: Hashes,
    /// Files used since the last scan, as they were before their first change.
    baselines: BTreeMap<String, Content>,
}

impl Scanner {
    pub fn new(jobs: Rc<Jobs>) -> Self {
        Self {
            jobs,
            tree: None,
            failures: 0,
            hashes: Hashes::default(),
            baselines: BTreeMap::new(),
        }
    }

    pub fn is_small(&self) -> bool {
        self.tree
            .as_ref()
            .is_none_or(|tree| tree.repository.is_small)
    }

    /// Remembers files before a tool can change them.
    pub fn watch<'a>(&mut self, names: impl Iterator<Item = &'a String>) {
        let new: Vec<String> = names
            .filter(|name| !self.baselines.contains_key(*name))
            .cloned()
            .collect();
        if !new.is_empty() {
            let contents = self.hashes.current(&*self.jobs.host, &new);
            self.baselines.extend(new.into_iter().zip(contents));
        }
    }

    pub async fn scan(&mut self, paths: &Paths, known: &Known, suspects: &Suspects) -> Scan {
        let used = self.scan_used(known, suspects);
        if suspects.only_read() {
            return used;
        }
        let mut scan = match self.scan_tree(paths, known, suspects, &used).await {
            Ok(scan) => scan,
            Err(error) => Scan {
                gap: Some(self.note_failure(&error)),
                ..Scan::default()
            },
        };
        // The two kinds of hash cannot be compared, so a file that git sees keeps to git's.
        for (name, change) in used.changes {
            scan.changes.entry(name).or_insert(change);
        }
        Scan {
            hashed: used.hashed,
            ..scan
        }
    }

    fn scan_used(&mut self, known: &Known, suspects: &Suspects) -> Scan {
        self.watch(
            suspects
                .read
                .iter()
                .filter(|name| !known.hashed.contains_key(*name)),
        );
        let mut followed = known.hashed.clone();
        for (name, content) in std::mem::take(&mut self.baselines) {
            if followed.len() < MOST_HASHED_FILES {
                followed.entry(name).or_insert(content);
            } else if !followed.contains_key(&name) {
                self.jobs
                    .warn_once(say!("disk-too-many", most = MOST_HASHED_FILES));
            }
        }
        // A write to one name may change the file behind any other, so after one all are looked at.
        if suspects.only_read() {
            followed.retain(|name, _| !known.hashed.contains_key(name));
        }
        let names: Vec<String> = followed.keys().cloned().collect();
        let current = if names.is_empty() {
            Vec::new()
        } else {
            self.hashes.current(&*self.jobs.host, &names)
        };
        let (mut hashed, mut changes) = (BTreeMap::new(), Dirty::new());
        for ((name, before), now) in followed.into_iter().zip(current) {
            if known.hashed.get(&name) != Some(&now) {
                hashed.insert(name.clone(), now.clone());
            }
            if before != now {
                changes.insert(name, (before, now));
            }
        }
        Scan {
            hashed,
            changes,
            ..Scan::default()
        }
    }

    async fn scan_tree(
        &mut self,
        paths: &Paths,
        known: &Known,
        suspects: &Suspects,
        used: &Scan,
    ) -> Result<Scan, PortError> {
        let whole = suspects.everything || self.failures > 0;
        if self.tree.is_none() && whole && self.failures < MOST_FAILURES {
            self.tree = Repository::find(self.jobs.clone()).await?.map(Tree::new);
        }
        let Some(tree) = &mut self.tree else {
            return Ok(Scan::default());
        };
        let scope = if whole {
            Scope::Whole
        } else {
            Scope::Files {
                named: &suspects.changed,
                changed: &used.changes,
            }
        };
        let is_used =
            |name: &str| known.hashed.contains_key(name) || used.hashed.contains_key(name);
        let scan = tree
            .scan(&*self.jobs.host, paths, known, scope, is_used)
            .await?;
        self.failures = 0;
        Ok(scan)
    }

    fn note_failure(&mut self, error: &PortError) -> Gap {
        let may_pass = matches!(error, PortError::Failed(_) | PortError::TimedOut);
        self.failures = if may_pass {
            self.failures + 1
        } else {
            MOST_FAILURES
        };
        if self.failures < MOST_FAILURES {
            return Gap::Delayed;
        }
        self.tree = None;
        self.jobs.host.notify(
            Level::Warning,
            &say!("disk-fallback", cause = crate::error::cause(error)),
        );
        Gap::Lost
    }
}
