//! A conversation that can be folded, the session's or a fork's, with what it did to files.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use crate::archive::{SharedBranch, SlotId};
use crate::disk::{Changes, Disk, Mark};
use crate::ports::Host;
use crate::session::Role;

/// A thread's record names this many files, those of the file tools first.
const MOST_FILES: usize = 200;

/// Where the disk journal stood as each response came.
pub type ResponseMarks = BTreeMap<SlotId, Mark>;

pub struct Foldable<'a> {
    pub branch: &'a SharedBranch,
    pub disk: &'a Disk,
    pub host: &'a dyn Host,
    /// Only for a fork, whose rows the journal does not know.
    pub marks: Option<&'a ResponseMarks>,
}

impl Foldable<'_> {
    /// What changed on disk from the first response among these slots to the first after them.
    pub fn changes(&self, slots: Range<SlotId>) -> Changes {
        self.disk
            .changes(self.mark(slots.start)..self.mark(slots.end))
    }

    pub fn changes_since(&self, at: SlotId) -> Changes {
        self.disk.changes(self.mark(at)..Mark::END)
    }

    fn mark(&self, from: SlotId) -> Mark {
        let branch = self.branch.borrow();
        let Some(response) = branch.with_role(Role::Response, from..).next() else {
            return Mark::END;
        };
        match self.marks {
            Some(marks) => marks.get(&response).copied().unwrap_or(Mark::END),
            None => self.disk.mark_at(branch[response].row()),
        }
    }

    /// The files that these slots changed or used.
    pub fn files(&self, slots: &[SlotId], changes: &Changes) -> Vec<String> {
        let branch = self.branch.borrow();
        let with_role = |role| -> Vec<SlotId> {
            slots
                .iter()
                .copied()
                .filter(|&at| branch[at].role() == role)
                .collect()
        };
        let mut used = BTreeSet::new();
        branch.visit(&with_role(Role::Response), |_, body| {
            used.extend(body.calls().flat_map(|call| self.disk.effect(call).files));
        });
        for result in branch.log().outcomes(&branch.rows(with_role(Role::Result))) {
            used.extend(
                result
                    .nested_calls
                    .iter()
                    .flat_map(|call| self.disk.effect(call).files),
            );
        }
        let only_changed = changes.names().filter(|name| !used.contains(*name));
        used.iter()
            .chain(only_changed)
            .take(MOST_FILES)
            .cloned()
            .collect()
    }
}
