//! Why a replay can stop.

use std::fmt;

/// The core asked for something that pi could not have done.
#[derive(Debug)]
pub enum Fault {
    /// It gave JSON that does not parse.
    Json(serde_json::Error),
    /// It named this entry, which is not in the log.
    UnknownEntry(String),
    /// It opened a new window, although rollover is off.
    Rollover,
}

impl From<serde_json::Error> for Fault {
    fn from(error: serde_json::Error) -> Self {
        Self::Json(error)
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Json(error) => write!(f, "the core gave broken JSON: {error}"),
            Self::UnknownEntry(id) => write!(f, "the core edited an unknown entry, {id}"),
            Self::Rollover => write!(f, "the core rolled over, although rollover is off"),
        }
    }
}

impl std::error::Error for Fault {}
