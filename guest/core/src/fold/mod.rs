//! Decides what leaves the view: when the model asks (`manual`), and when it does not (`auto`).

pub mod auto;
pub mod files;
pub mod manual;
mod note;
pub mod policy;
mod remains;
pub mod unfold;

use std::collections::BTreeSet;
use std::ops::Range;

pub use note::{open_items, title};

use crate::archive::{Branch, SharedBranch};
use crate::disk::{Changes, Disk};
use crate::ports::Host;
use crate::session::Role;

/// A thread's record names this many files, those of the file tools first.
const MOST_FILES: usize = 200;

/// A conversation that can be folded: the session's, or a fork's.
pub struct Workbench<'a> {
    pub branch: &'a SharedBranch,
    pub disk: &'a Disk,
    pub host: &'a dyn Host,
    /// For a fork, where the disk journal stood as each of its responses came.
    pub marks: Option<&'a [(usize, usize)]>,
}

impl Workbench<'_> {
    /// What changed on disk from the first response among these slots to the first after them.
    pub fn changes(&self, slots: Range<usize>) -> Changes {
        let branch = self.branch.borrow();
        let mark = |from: usize| {
            let response =
                (from..branch.slots.len()).find(|&at| branch.slots[at].role == Role::Response)?;
            match self.marks {
                Some(marks) => marks
                    .iter()
                    .find(|mark| mark.0 == response)
                    .map(|mark| mark.1),
                None => Some(self.disk.mark_at(branch.slots[response].row)),
            }
        };
        self.disk
            .changes(mark(slots.start).unwrap_or(usize::MAX)..mark(slots.end).unwrap_or(usize::MAX))
    }

    /// The files that these slots changed or used.
    pub fn files(&self, slots: &[usize], changes: &Changes) -> Vec<String> {
        let (branch, mut used) = (self.branch.borrow(), BTreeSet::new());
        let with_role = |role| {
            slots
                .iter()
                .copied()
                .filter(|&at| branch.slots[at].role == role)
                .collect::<Vec<_>>()
        };
        branch.visit(&with_role(Role::Response), |_, body| {
            used.extend(body.calls().flat_map(|call| self.disk.effect(call).files))
        });
        let rows: Vec<_> = with_role(Role::Result)
            .into_iter()
            .map(|at| branch.slots[at].row)
            .collect();
        let nested = branch
            .log
            .outcomes(&rows)
            .into_iter()
            .flat_map(|result| result.nested_calls);
        used.extend(nested.flat_map(|call| self.disk.effect(&call).files));
        let only_changed: Vec<&String> = changes
            .names()
            .filter(|name| !used.contains(*name))
            .collect();
        used.iter()
            .chain(only_changed)
            .take(MOST_FILES)
            .cloned()
            .collect()
    }
}

fn tokens(branch: &Branch, slots: impl IntoIterator<Item = usize>) -> u32 {
    slots.into_iter().map(|at| branch.slots[at].tokens).sum()
}

fn ids(branch: &Branch, slots: &[usize]) -> Vec<String> {
    slots.iter().map(|&at| branch.id_of(at)).collect()
}
