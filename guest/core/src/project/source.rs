//! What is known of one session file: how far it has been read, and the shape of its tree.

use std::ops::Range;
use std::rc::Rc;

use hashbrown::HashMap;
use pleat_search::Doc;

use crate::session::file::FileError;
use crate::session::{Handle, Role, Stamp};

pub const HANDLE_PREFIX: &[u8; 2] = b"ss";

/// Names a session's active branch, or with a leaf one that was left.
pub fn branch_handle(session: &str, leaf: Option<&str>) -> Handle {
    Handle::derived(
        HANDLE_PREFIX,
        &format!("{session} {}", leaf.unwrap_or_default()),
    )
}

#[derive(Clone, Default)]
pub struct Entry {
    pub id: Rc<str>,
    pub parent: Option<usize>,
    pub time: Box<str>,
    /// As of this entry, on its branch.
    pub last_stamp: Stamp,
    pub responses: u32,
    pub prompt: Rc<str>,
    pub role: Option<Role>,
    pub docs: Range<Doc>,
}

#[derive(Default)]
pub struct Source {
    pub path: String,
    pub state: State,
    /// Changes when the file does. Set once it has been read to its end.
    pub look: Option<String>,
    /// Bytes and lines that have been read, and the last of those bytes.
    pub offset: usize,
    pub lines: usize,
    pub tail: Vec<u8>,
    pub damaged_lines: Vec<usize>,
    /// Its last line is not whole.
    pub is_cut_short: bool,
    pub name: String,
    pub entries: Vec<Entry>,
    pub rows: HashMap<Rc<str>, usize>,
    /// For each entry, the latest one that descends from it.
    leaves: Vec<usize>,
}

#[derive(Default, PartialEq)]
pub enum State {
    #[default]
    Unopened,
    Session {
        id: String,
    },
    OfAnotherProject,
    Unreadable {
        cause: String,
    },
}

impl Source {
    pub fn new(path: String) -> Self {
        Self {
            path,
            ..Self::default()
        }
    }

    pub fn find_leaves(&mut self) {
        self.leaves = (0..self.entries.len()).collect();
        for (row, entry) in self.entries.iter().enumerate().rev() {
            if let Some(parent) = entry.parent {
                self.leaves[parent] = self.leaves[parent].max(self.leaves[row]);
            }
        }
    }

    /// Of the latest branch that holds this entry.
    pub fn handle(&self, row: usize) -> Handle {
        let id = if let State::Session { id } = &self.state {
            id.as_str()
        } else {
            ""
        };
        branch_handle(id, self.left_at(row).map(|leaf| &*self.entries[leaf].id))
    }

    /// The leaf of that branch, unless it is the active one.
    pub fn left_at(&self, row: usize) -> Option<usize> {
        self.leaves
            .get(row)
            .copied()
            .filter(|leaf| leaf + 1 < self.leaves.len())
    }

    pub fn has(&self, handle: Handle) -> bool {
        let mut leaves = self
            .leaves
            .iter()
            .enumerate()
            .filter(|(row, leaf)| row == *leaf);
        leaves.any(|(row, _)| self.handle(row) == handle)
    }

    pub fn title(&self) -> &str {
        let first_prompt = || {
            self.entries
                .iter()
                .map(|entry| &*entry.prompt)
                .find(|prompt| !prompt.is_empty())
        };
        if self.name.is_empty() {
            first_prompt().unwrap_or_default()
        } else {
            &self.name
        }
    }

    /// Why some or all of it is not searched.
    pub fn complaint(&self) -> Option<String> {
        let path = crate::text::one_line(&self.path, 500);
        if let State::Unreadable { cause } = &self.state {
            return Some(say!("project-unreadable", path, cause));
        }
        if self.state == State::Unopened && self.look.is_some() {
            return Some(say!("project-unreadable", path, cause = FileError::Empty));
        }
        let last = self.is_cut_short.then_some(self.lines + 1);
        let lines = crate::wording::list(self.damaged_lines.iter().copied().chain(last), 5);
        (!lines.is_empty()).then(|| say!("project-damaged", path, lines))
    }
}
