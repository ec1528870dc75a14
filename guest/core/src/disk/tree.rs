//! Follows the working tree with git. The whole of the last snapshot stays in memory, and the
//! records get a part of bounded size.

use std::collections::{BTreeMap, BTreeSet};

use super::crowd;
use super::git::{self, Dirty, Repository, Snapshot};
use super::hashes::short_hash;
use super::journal::{Known, Stored};
use super::paths::{self, Paths};
use crate::ports::{Host, Node, PortError};
use crate::session::record::{Content, Counts, Gap, Rest, Scan};

/// With more paths than this the whole tree is scanned, which keeps the argument list short.
const MOST_PATHS: usize = 16;

/// How much of the tree to look at.
pub enum Scope<'a> {
    Whole,
    /// Tools `named` these files, and those in `changed` are known to have changed.
    Files {
        named: &'a BTreeSet<String>,
        changed: &'a Dirty,
    },
}

pub struct Tree {
    pub repository: Repository,
    last: Option<Last>,
}

/// A snapshot, which is of use only while the journal stands where its record left it.
struct Last {
    dirty: Dirty,
    stored: Stored,
}

impl Tree {
    pub fn new(repository: Repository) -> Self {
        Self {
            repository,
            last: None,
        }
    }

    /// How the tree differs from what is `known`. Files that are `used` are always named.
    pub async fn scan(
        &mut self,
        host: &dyn Host,
        paths: &Paths,
        known: &Known,
        scope: Scope<'_>,
        used: impl Fn(&str) -> bool,
    ) -> Result<Scan, PortError> {
        let remembered = self
            .last
            .as_ref()
            .filter(|last| last.stored == known.tree)
            .map(|last| last.dirty.clone());
        let part = match (&remembered, scope) {
            (Some(before), Scope::Files { named, changed }) => {
                self.part(paths, known, before, named, changed).await?
            }
            _ => None,
        };
        let now = match part {
            Some(snapshot) => snapshot,
            None => self.repository.snapshot(paths, &[]).await?,
        };
        let (before, mut gap) = match remembered {
            Some(before) => (before, None),
            None => restore(&known.tree, &now.dirty),
        };
        // With no earlier snapshot, or its commit gone, this one is where the record starts.
        let committed = match &known.tree.head {
            Some(head) if *head == now.head => Some(Dirty::new()),
            Some(head) => self.repository.between(paths, head, &now.head).await?,
            None => None,
        };
        if committed.is_none() && (known.tree.head.is_some() || known.delayed) {
            gap = Some(Gap::Lost);
        }
        let mut changes = committed
            .map(|committed| git::compare(&before, &committed, &now.dirty))
            .unwrap_or_default();
        forget_newly_ignored(host, &mut changes);

        // A file that was named once stays so, or its earlier change would pass for its last.
        let matters = |name: &str| {
            used(name) || known.named.contains(name) || known.tree.dirty.contains_key(name)
        };
        let is_new = |name: &str| {
            now.dirty
                .get(name)
                .or(before.get(name))
                .is_some_and(|state| state.0.is_none())
        };
        let crowd = |files: &Dirty| crowd::unnamed(files, is_new, matters);
        let in_crowd = crowd(&changes);
        let unnamed = take_unnamed(&mut changes, in_crowd);
        let stored = part_to_store(&known.tree, &before, &now, crowd);
        let scan = Scan {
            changes,
            unnamed,
            gap,
            ..difference(&known.tree, &stored)
        };
        self.last = Some(Last {
            dirty: now.dirty,
            stored,
        });
        Ok(scan)
    }

    /// A snapshot from a look at a few files, if that is enough.
    async fn part(
        &mut self,
        paths: &Paths,
        known: &Known,
        before: &Dirty,
        named: &BTreeSet<String>,
        changed: &Dirty,
    ) -> Result<Option<Snapshot>, PortError> {
        let names: BTreeSet<&String> = named.iter().chain(changed.keys()).collect();
        let only: Vec<String> = names
            .iter()
            .filter_map(|name| paths.below(&self.repository.root, name))
            .collect();
        if only.is_empty() || only.len() > MOST_PATHS || only.iter().any(|path| path.contains('\\'))
        {
            return Ok(None);
        }
        let mut now = self.repository.snapshot(paths, &only).await?;
        let others = before.iter().filter(|(name, _)| !names.contains(name));
        now.dirty
            .extend(others.map(|(name, state)| (name.clone(), state.clone())));
        // git may know a change by another name: that of a link's target, or of a submodule.
        let saw_all = changed
            .keys()
            .all(|name| before.get(name) != now.dirty.get(name));
        Ok((saw_all && Some(&now.head) == known.tree.head.as_ref()).then_some(now))
    }
}

/// The last snapshot after a restart or a jump. Its unnamed files are taken to be as they are now,
/// and there is a gap if their hash says otherwise.
fn restore(stored: &Stored, now: &Dirty) -> (Dirty, Option<Gap>) {
    let had_kind = |committed: &Content| match committed {
        Some(_) => stored.rest.committed.is_some(),
        None => stored.rest.new.is_some(),
    };
    let mut before = now.clone();
    before.retain(|name, (committed, _)| had_kind(committed) && !stored.dirty.contains_key(name));
    let gap = (hash_rest(&before) != stored.rest).then_some(Gap::Lost);
    before.extend(stored.dirty.clone());
    (before, gap)
}

fn hash_rest(files: &Dirty) -> Rest {
    let hash = |is_new: bool| {
        let mut lines = String::new();
        for (name, (_, content)) in files
            .iter()
            .filter(|(_, (committed, _))| committed.is_none() == is_new)
        {
            lines.extend([content.as_deref().unwrap_or_default(), " ", name, "\n"]);
        }
        (!lines.is_empty()).then(|| short_hash(lines.as_bytes()))
    };
    Rest {
        committed: hash(false),
        new: hash(true),
    }
}

/// To git, a file that has become ignored looks deleted.
fn forget_newly_ignored(host: &dyn Host, changes: &mut Dirty) {
    let gone: Vec<String> = changes
        .iter()
        .filter(|(_, change)| change.1.is_none())
        .map(|(name, _)| name.clone())
        .collect();
    let nodes = host.inspect(
        &gone
            .iter()
            .map(|name| paths::bytes(name))
            .collect::<Vec<_>>(),
    );
    for (name, node) in gone.iter().zip(nodes) {
        if matches!(node, Node::File { .. }) {
            changes.remove(name);
        }
    }
}

fn take_unnamed(changes: &mut Dirty, names: BTreeSet<String>) -> Counts {
    let mut counts = Counts::default();
    for name in names {
        match changes.remove(&name) {
            Some((None, _)) => counts.added += 1,
            Some((_, None)) => counts.deleted += 1,
            _ => counts.changed += 1,
        }
    }
    counts
}

fn part_to_store(
    stored: &Stored,
    before: &Dirty,
    now: &Snapshot,
    crowd: impl Fn(&Dirty) -> BTreeSet<String>,
) -> Stored {
    let mut fresh = now.dirty.clone();
    fresh.retain(|name, state| before.get(name) != Some(state));
    let unnamed = crowd(&fresh);
    let is_named = |name: &String| {
        stored.dirty.contains_key(name) || fresh.contains_key(name) && !unnamed.contains(name)
    };
    let (dirty, rest): (Dirty, Dirty) = now
        .dirty
        .clone()
        .into_iter()
        .partition(|(name, _)| is_named(name));
    Stored {
        head: Some(now.head.clone()),
        dirty,
        rest: hash_rest(&rest),
    }
}

fn difference(old: &Stored, new: &Stored) -> Scan {
    let mut dirty = BTreeMap::new();
    for name in old.dirty.keys().chain(new.dirty.keys()) {
        if old.dirty.get(name) != new.dirty.get(name) {
            dirty.insert(name.clone(), new.dirty.get(name).cloned());
        }
    }
    let head = new.head.clone().filter(|_| new.head != old.head);
    let rest = (new.rest != old.rest).then(|| new.rest.clone());
    Scan {
        head,
        dirty,
        rest,
        ..Scan::default()
    }
}
