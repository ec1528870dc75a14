//! A pi session in memory.

use std::collections::HashMap;

use pleat_core::session_file::SessionFile;
use serde_json::Value;
use wasmtime::Result;

/// Entries in pi's shape, on every branch.
#[derive(Clone, Default)]
pub struct Session {
    pub entries: Vec<Value>,
    pub leaf: Option<usize>,
    rows: HashMap<String, usize>,
}

impl Session {
    pub fn new(entries: Vec<Value>) -> Self {
        let rows = entries
            .iter()
            .enumerate()
            .filter_map(|(row, entry)| Some((entry["id"].as_str()?.to_owned(), row)))
            .collect();
        Self {
            leaf: entries.len().checked_sub(1),
            entries,
            rows,
        }
    }

    /// Reads a session file.
    pub fn parse(file: &[u8]) -> Result<Self> {
        Ok(Self::new(SessionFile::parse(file)?.entries))
    }

    pub(crate) fn id(row: usize) -> String {
        format!("e{row}")
    }

    pub fn append(&mut self, mut entry: Value) {
        let row = self.entries.len();
        entry["id"] = Self::id(row).into();
        entry["parentId"] = self
            .leaf
            .map(|leaf| self.entries[leaf]["id"].clone())
            .into();
        self.rows.insert(Self::id(row), row);
        self.entries.push(entry);
        self.leaf = Some(row);
    }

    /// From the root to the leaf.
    pub fn branch(&self) -> Vec<&Value> {
        let parent = |&row: &usize| {
            self.rows
                .get(self.entries[row]["parentId"].as_str()?)
                .copied()
                .filter(|&parent| parent < row)
        };
        let mut branch: Vec<&Value> = std::iter::successors(self.leaf, parent)
            .map(|row| &self.entries[row])
            .collect();
        branch.reverse();
        branch
    }
}
