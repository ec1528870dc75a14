//! The scans recorded on the branch. Any stretch of them adds up to a list of changes.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::rc::Rc;

use super::git::Dirty;
use crate::archive::{Bookmark, Branch};
use crate::ports::Row;
use crate::session::Record;
use crate::session::record::{Content, Counts, Gap, Rest};

/// Files named for each of added, changed and deleted.
pub const MOST_LISTED: usize = 15;

/// The working tree as the records have it.
#[derive(Clone, Default, PartialEq)]
pub struct Stored {
    pub head: Option<String>,
    pub dirty: Dirty,
    pub rest: Rest,
}

/// What the scans so far add up to.
#[derive(Clone, Default)]
pub struct Known {
    pub tree: Stored,
    pub hashed: BTreeMap<String, Content>,
    /// Every file of which a change has been named.
    pub named: BTreeSet<String>,
    /// The last scan left its changes to the next.
    pub delayed: bool,
}

/// A place in the journal: how many scans had begun.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Mark(usize);

impl Mark {
    /// After every scan, whether begun yet or not.
    pub const END: Self = Self(usize::MAX);

    pub fn one_scan_back(self) -> Self {
        Self(self.0.saturating_sub(1))
    }
}

#[derive(Default)]
pub struct Journal {
    bookmark: Bookmark,
    pub known: Known,
    /// Each with the leaf at which it began.
    scans: Vec<(Row, Rc<Record>)>,
}

impl Journal {
    pub fn follow(&mut self, branch: &Branch) {
        if self.bookmark.is_lost(branch) {
            *self = Self::default();
        }
        for marked in self.bookmark.unread(branch) {
            let Record::Disk(scan) = &*marked.record else {
                continue;
            };
            let known = &mut self.known;
            known.tree.head = scan.head.clone().or(known.tree.head.take());
            for (name, state) in &scan.dirty {
                match state {
                    Some(state) => known.tree.dirty.insert(name.clone(), state.clone()),
                    None => known.tree.dirty.remove(name),
                };
            }
            if let Some(rest) = &scan.rest {
                known.tree.rest = rest.clone();
            }
            known.hashed.extend(scan.hashed.clone());
            known.named.extend(scan.changes.keys().cloned());
            known.delayed = scan.gap == Some(Gap::Delayed);
            let began = scan.after.as_ref().and_then(|id| branch.log().row(id));
            self.scans.push((began.unwrap_or(0), marked.record.clone()));
        }
    }

    pub fn mark_at(&self, row: Row) -> Mark {
        Mark(self.scans.partition_point(|(began, _)| *began < row))
    }

    pub fn changes(&self, marks: Range<Mark>) -> Changes {
        let mut changes = Changes::default();
        let mut crowds = Vec::new();
        for (_, record) in self.scans.iter().take(marks.end.0).skip(marks.start.0) {
            let Record::Disk(scan) = &**record else {
                continue;
            };
            for (name, (before, after)) in &scan.changes {
                changes
                    .files
                    .entry(name.clone())
                    .or_insert_with(|| (before.clone(), None))
                    .1 = after.clone();
            }
            changes.unlisted += scan.unlisted;
            if !scan.unnamed.is_zero() {
                crowds.push(scan.unnamed);
            }
            if changes.gap != Some(Gap::Lost) {
                changes.gap = scan.gap;
            }
        }
        match crowds[..] {
            [only] => changes.unnamed = only,
            // Two scans may have counted the same file, so their sum is not a number of files.
            _ => changes.unlisted += crowds.iter().map(Counts::total).sum::<u32>(),
        }
        changes.files.retain(|_, (before, after)| before != after);
        changes
    }
}

#[derive(Default)]
pub struct Changes {
    files: Dirty,
    /// Further files.
    unnamed: Counts,
    /// Further changes, of which one file may have had several.
    unlisted: u32,
    gap: Option<Gap>,
}

impl Changes {
    pub fn names(&self) -> impl Iterator<Item = &String> {
        self.files.keys()
    }

    pub fn has(&self, name: &str) -> bool {
        self.files.contains_key(name)
    }

    /// One bounded line, if anything changed.
    pub fn line(&self) -> Option<String> {
        let mut unlisted = self.unlisted;
        let mut listed = |existed: bool, exists: bool, unnamed: u32| {
            let of_kind = self.files.iter().filter(|(_, change)| {
                (change.0.is_some(), change.1.is_some()) == (existed, exists)
            });
            let names: Vec<&str> = of_kind.map(|(name, _)| name.as_str()).collect();
            if names.is_empty() {
                unlisted += unnamed;
                return None;
            }
            let shown = names[..names.len().min(MOST_LISTED)].join(", ");
            Some(
                match names.len().saturating_sub(MOST_LISTED) + unnamed as usize {
                    0 => shown,
                    more => say!("and-more", shown, more),
                },
            )
        };
        let kinds = [
            listed(false, true, self.unnamed.added).map(|files| say!("disk-added", files)),
            listed(true, true, self.unnamed.changed).map(|files| say!("disk-changed", files)),
            listed(true, false, self.unnamed.deleted).map(|files| say!("disk-deleted", files)),
            (unlisted > 0).then(|| say!("disk-unlisted", count = unlisted)),
            self.gap.map(|_| say!("disk-gap")),
        ];
        let kinds: Vec<String> = kinds.into_iter().flatten().collect();
        (!kinds.is_empty()).then(|| say!("disk-line", changes = kinds.join("; ")))
    }
}
