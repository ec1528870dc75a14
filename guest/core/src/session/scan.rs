//! The stored form of one look at the disk.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

/// A short hash of a file's content; none if there is no file.
pub type Content = Option<String>;

/// One look at the disk, as its difference from the one before.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Scan {
    /// The leaf when the scan began. The record itself may land later.
    pub after: Option<String>,
    /// git's HEAD, where git was used.
    pub head: Option<String>,
    /// Files that now differ from HEAD, as (committed, current), or no longer do, or went into `rest`.
    pub dirty: BTreeMap<String, Option<(Content, Content)>>,
    /// Present when it has changed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rest: Option<Rest>,
    /// Files that the agent used.
    pub hashed: BTreeMap<String, Content>,
    /// (before, after)
    pub changes: BTreeMap<String, (Content, Content)>,
    /// Changes that came in a crowd, and were only counted.
    #[serde(skip_serializing_if = "Counts::is_zero")]
    pub unnamed: Counts,
    /// Format 1's count of unnamed changes, of all kinds together.
    #[serde(skip_serializing)]
    pub unlisted: u32,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub gap: Option<Gap>,
}

/// The files that differ from HEAD and are not stored by name, as one hash for each kind.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Rest {
    pub committed: Content,
    pub new: Content,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Counts {
    pub added: u32,
    pub changed: u32,
    pub deleted: u32,
}

impl Counts {
    pub fn total(&self) -> u32 {
        self.added
            .saturating_add(self.changed)
            .saturating_add(self.deleted)
    }

    pub fn is_zero(&self) -> bool {
        self.total() == 0
    }
}

/// Why a scan may not have every change.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Gap {
    /// git failed, and the next scan that works has the changes.
    Delayed,
    /// No later scan can tell what they were.
    Lost,
}
