//! Lets a feature keep state of its own that is derived from a branch's records.

use super::{Branch, Marked};

/// How far a follower has read.
#[derive(Default)]
pub struct Bookmark {
    generation: u32,
    read: usize,
}

impl Bookmark {
    /// The leaf has jumped since the last read, so the follower must start from nothing.
    pub fn is_lost(&self, branch: &Branch) -> bool {
        self.generation != branch.version.generation
    }

    pub fn unread<'a>(&mut self, branch: &'a Branch) -> &'a [Marked] {
        self.generation = branch.version.generation;
        let unread = &branch.records[self.read..];
        self.read = branch.records.len();
        unread
    }
}
