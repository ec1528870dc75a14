//! Takes one look at the disk and says how it differs from the journal's last.
//!
//! git covers the working tree. Files that the agent used are hashed as well, since git may not
//! see them: they can be ignored, behind a link, in another repository or in none.

use std::collections::{BTreeMap, BTreeSet};

use super::git::{Dirty, Repository};
use super::hashes::Hashes;
use super::journal::Known;
use super::paths::Paths;
use super::tree::{Scope, Tree};
use crate::ports::{Level, Node, PortError};
use crate::runtime::Runtime;
use crate::session::record::{Content, Gap, Scan};

/// Further used files are left to git.
const MOST_HASHED_FILES: usize = 5000;
/// A file can vanish in the middle of a scan and a machine can be busy, so git is given up only
/// after this many failures in a row.
const MOST_FAILURES: u32 = 3;
/// A repository that is made during the session is noticed this many folders up.
const MOST_PARENTS: usize = 16;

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
    runtime: Runtime,
    tree: Option<Tree>,
    /// git has answered that there is no work tree here.
    found_none: bool,
    failures: u32,
    hashes: Hashes,
    /// Files used since the last scan, as they were before their first change.
    baselines: BTreeMap<String, Content>,
}

impl Scanner {
    pub fn new(runtime: Runtime) -> Self {
        Self {
            runtime,
            tree: None,
            found_none: false,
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
            let contents = self.hashes.current(&*self.runtime.host, &new);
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
                self.runtime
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
            self.hashes.current(&*self.runtime.host, &names)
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
        if self.tree.is_none() && whole && self.may_find_repository() {
            self.tree = Repository::find(self.runtime.clone()).await?.map(Tree::new);
            self.found_none = self.tree.is_none();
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
            .scan(&*self.runtime.host, paths, known, scope, is_used)
            .await?;
        self.failures = 0;
        Ok(scan)
    }

    /// Starting git is dear, so after one "no" it is asked again only while a `.git` is in sight.
    fn may_find_repository(&self) -> bool {
        let is_in_sight = || {
            let markers: Vec<_> = (0..MOST_PARENTS)
                .map(|depth| format!("{}.git", "../".repeat(depth)).into_bytes())
                .collect();
            self.runtime
                .host
                .inspect(&markers)
                .iter()
                .any(|node| *node != Node::Missing)
        };
        self.failures < MOST_FAILURES && (!self.found_none || is_in_sight())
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
        self.runtime
            .host
            .notify(Level::Warning, &say!("disk-fallback", cause = error));
        Gap::Lost
    }
}
