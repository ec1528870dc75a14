//! How a conversation can be misused. The words are for the programmer who embeds it.

use std::fmt;

/// Why a call was refused. The conversation is as it was.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Error {
    /// The last response has no such call, or it has its result already.
    NoSuchCall {
        /// The id that was given.
        id: String,
    },
    /// Calls of the last response need their results first.
    ResultsMissing {
        /// Their ids.
        ids: Vec<String>,
    },
    /// The call is to a tool that is not ours. It stays open.
    UnknownTool {
        /// The tool.
        name: String,
    },
    /// Two calls of one response have the same id.
    DuplicateCall {
        /// That id.
        id: String,
    },
    /// A call's arguments are no JSON object, or nest too deeply.
    InvalidArguments {
        /// The id of the call.
        id: String,
    },
    /// A user's message has neither text nor an image.
    EmptyMessage,
    /// A record was changed, or does not follow the one before. Those before it can be restored.
    DamagedRecord {
        /// From 0.
        index: u32,
    },
    /// A record was written by a later release.
    NewerRecord {
        /// From 0.
        index: u32,
    },
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::NoSuchCall { id } => write!(f, "no call with the id {id:?} waits for a result"),
            Self::ResultsMissing { ids } => write!(f, "the calls {ids:?} need results first"),
            Self::UnknownTool { name } => write!(
                f,
                "{name:?} is not one of pi-pleat's tools: push a result for the call"
            ),
            Self::DuplicateCall { id } => write!(f, "two calls have the id {id:?}"),
            Self::InvalidArguments { id } => write!(
                f,
                "the arguments of the call {id:?} are no JSON object, or nest too deeply"
            ),
            Self::EmptyMessage => write!(f, "a user's message needs text or an image"),
            Self::DamagedRecord { index } => write!(
                f,
                "record {index} is damaged or out of order; the {index} before it can be restored"
            ),
            Self::NewerRecord { index } => write!(f, "record {index} needs a newer pi-pleat"),
        }
    }
}

impl std::error::Error for Error {}
