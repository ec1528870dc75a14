//! What a fold leaves of a message that stays. Stored beside the fold's record, and read on demand.

use serde::{Deserialize, Serialize};

use super::Stamp;

/// Text that the model saw or wrote, exactly as it was.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Quote {
    /// The id of the entry that it comes from.
    pub from: String,
    pub stamp: Stamp,
    pub text: String,
    /// The file that it stands for, if any.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub file: Option<String>,
    /// The fold found it in that file.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub checked: bool,
    /// The agent wrote it.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub written: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Rewrite {
    /// For a response, the agent's own words. For a result, passages.
    pub quotes: Vec<Quote>,
    /// The ids of a response's calls that stay, each with all its arguments.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub calls: Vec<String>,
}

/// What an auto-fold has left out, which the record of the next one goes on saying.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Memo {
    pub outdated: Vec<Outdated>,
    pub omissions: Vec<Omission>,
}

/// A file of which something that was in view is no longer there.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Outdated {
    pub file: String,
    pub deleted: bool,
    /// The latest stamp when that was found.
    pub found: Stamp,
}

/// Something that would have stayed if there had been room.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Omission {
    pub what: String,
    pub stamp: Stamp,
}

impl Quote {
    pub fn new(from: &str, stamp: Stamp, text: impl Into<String>) -> Self {
        Self {
            from: from.to_owned(),
            stamp,
            text: text.into(),
            file: None,
            checked: false,
            written: false,
        }
    }

    pub fn with_text(&self, text: impl Into<String>) -> Self {
        Self {
            from: self.from.clone(),
            text: text.into(),
            file: self.file.clone(),
            ..*self
        }
    }
}
