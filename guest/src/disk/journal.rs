//! The scans recorded on the branch. Any stretch of them adds up to a list of changes.

use std::collections::BTreeMap;
use std::ops::Range;
use std::rc::Rc;

use super::git::Dirty;
use crate::archive::{Branch, Cursor};
use crate::ports::Row;
use crate::session::Record;
use crate::session::record::Content;
use crate::words;

/// Files named for each of added, changed and deleted.
const MOST_LISTED: usize = 15;

#[derive(Default)]
pub struct Journal {
    cursor: Cursor,
    pub head: Option<String>,
    pub dirty: Dirty,
    pub hashed: BTreeMap<String, Content>,
    /// Each with the leaf at which it began.
    scans: Vec<(Row, Rc<Record>)>,
}

impl Journal {
    pub fn follow(&mut self, branch: &Branch) {
        if self.cursor.is_lost(branch) {
            *self = Self::default();
        }
        for marked in self.cursor.unread(branch) {
            let Record::Disk(scan) = &*marked.record else { continue };
            self.head = scan.head.clone().or(self.head.take());
            for (name, state) in &scan.dirty {
                match state {
                    Some(state) => self.dirty.insert(name.clone(), state.clone()),
                    None => self.dirty.remove(name),
                };
            }
            self.hashed.extend(scan.hashed.clone());
            let began = scan.after.as_ref().and_then(|id| branch.log.row(id));
            self.scans.push((began.unwrap_or(0), marked.record.clone()));
        }
    }

    /// How many scans began before this row was written.
    pub fn mark_at(&self, row: Row) -> usize {
        self.scans.partition_point(|scan| scan.0 < row)
    }

    pub fn changes(&self, marks: Range<usize>) -> Changes {
        let mut changes = Changes::default();
        for (_, record) in self.scans.iter().take(marks.end).skip(marks.start) {
            let Record::Disk(scan) = &**record else { continue };
            for (name, (before, after)) in &scan.changes {
                changes.files.entry(name.clone()).or_insert_with(|| (before.clone(), None)).1 = after.clone();
            }
            changes.unlisted += scan.unlisted;
        }
        changes.files.retain(|_, (before, after)| before != after);
        changes
    }
}

#[derive(Default)]
pub struct Changes {
    files: Dirty,
    unlisted: u32,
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
        let listed = |existed: bool, exists: bool| {
            let files =
                self.files.iter().filter(|(_, change)| (change.0.is_some(), change.1.is_some()) == (existed, exists));
            Some(words::list(files.map(|(name, _)| name), MOST_LISTED)).filter(|files| !files.is_empty())
        };
        let kinds = [
            listed(false, true).map(|files| say!("disk-added", files)),
            listed(true, true).map(|files| say!("disk-changed", files)),
            listed(true, false).map(|files| say!("disk-deleted", files)),
            (self.unlisted > 0).then(|| say!("disk-unlisted", count = self.unlisted)),
        ];
        let kinds: Vec<String> = kinds.into_iter().flatten().collect();
        (!kinds.is_empty()).then(|| say!("disk-line", changes = kinds.join("; ")))
    }
}
