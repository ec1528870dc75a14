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
    /// Files that now differ from HEAD, as (committed, current), or no longer do.
    pub dirty: BTreeMap<String, Option<(Content, Content)>>,
    /// Files outside git that the file tools used.
    pub hashed: BTreeMap<String, Content>,
    /// (before, after)
    pub changes: BTreeMap<String, (Content, Content)>,
    /// Changes past the cap.
    pub unlisted: u32,
}
