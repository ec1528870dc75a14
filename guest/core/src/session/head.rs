//! What there is to know about an entry without its text.

use std::rc::Rc;

use super::record::{Record, Versioned, is_known_version};
use super::table::Field;
use crate::ports::Row;

/// Who a message is from.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Role {
    System,
    User,
    Response,
    /// An aborted or failed response, which pi stores but never sends.
    FailedResponse,
    Result,
    Extension,
    /// The user's `!` command.
    Shell,
    BranchSummary,
    Summary,
}

impl Role {
    pub fn name(self) -> &'static str {
        match self {
            Self::System => "system",
            Self::User => "user",
            Self::Response | Self::FailedResponse => "assistant",
            Self::Result => "result",
            Self::Extension => "extension",
            Self::Shell => "shell",
            Self::BranchSummary | Self::Summary => "summary",
        }
    }

    pub fn is_stamped(self) -> bool {
        matches!(self, Self::User | Self::Result)
    }

    pub fn is_response(self) -> bool {
        matches!(self, Self::Response | Self::FailedResponse)
    }
}

#[derive(Clone, Copy, Debug)]
pub enum Kind {
    Message(Role),
    Compaction {
        first_kept: Option<Row>,
    },
    /// `text_bytes` is none if it omits its target.
    Edit {
        target: Option<Row>,
        text_bytes: Option<usize>,
    },
    /// Nothing that the model sees.
    Other,
}

#[derive(Clone)]
pub struct Head {
    pub id: Rc<str>,
    pub parent: Option<Row>,
    pub kind: Kind,
    pub stamp: Option<Rc<Record>>,
    pub record: Option<Rc<Record>>,
    /// Its stamp or record was stored in format 1.
    pub is_format_1: bool,
}

pub(super) const HEAD_FIELDS: [&str; 13] = [
    "/id",
    "/parentId",
    "/type",
    "/message/role",
    "/message/stopReason",
    "/message/excludeFromContext",
    "/firstKeptEntryId",
    "/targetId",
    "/replacement/content",
    "/message/pleat",
    "/message/details/pleat",
    "/details/pleat",
    "/data/pleat",
];

impl Head {
    /// `row_of` finds an earlier entry by its id.
    pub(super) fn parse(
        fields: [Field; HEAD_FIELDS.len()],
        row_of: impl Fn(&str) -> Option<Row>,
    ) -> Self {
        let [
            id,
            parent,
            kind,
            role,
            stop,
            excluded,
            first_kept,
            target,
            replacement,
            stamp,
            records @ ..,
        ] = fields;
        let named = |field: Field| row_of(field.get()?);
        let kind = match (kind.get().unwrap_or(""), role.get().unwrap_or("")) {
            ("message", "system") => Kind::Message(Role::System),
            ("message", "user") => Kind::Message(Role::User),
            ("message", "assistant") => match stop.get() {
                Some("error" | "aborted") => Kind::Message(Role::FailedResponse),
                _ => Kind::Message(Role::Response),
            },
            ("message", "toolResult") => Kind::Message(Role::Result),
            ("message", "bashExecution") if excluded.get() != Some(true) => {
                Kind::Message(Role::Shell)
            }
            ("custom_message", _) => Kind::Message(Role::Extension),
            ("branch_summary", _) => Kind::Message(Role::BranchSummary),
            ("compaction", _) => Kind::Compaction {
                first_kept: named(first_kept),
            },
            ("context_edit", _) => Kind::Edit {
                target: named(target),
                text_bytes: (replacement.size() > 0).then(|| text_bytes(replacement)),
            },
            _ => Kind::Other,
        };
        let known = |field: Field| {
            field
                .get::<Versioned<Record>>()
                .filter(|stored| is_known_version(stored.v.into()))
        };
        let stamp = known(stamp);
        let record = records.into_iter().find_map(known);
        Self {
            id: id.get().unwrap_or("").into(),
            parent: named(parent),
            kind,
            is_format_1: stamp.iter().chain(&record).any(|stored| stored.v == 1),
            stamp: stamp.map(|stored| Rc::new(stored.record)),
            record: record.map(|stored| Rc::new(stored.record)),
        }
    }
}

/// The same as [`Content::text_bytes`](super::Content::text_bytes), without copying the text.
fn text_bytes(content: Field) -> usize {
    #[derive(serde::Deserialize)]
    struct Block<'a> {
        text: Option<&'a str>,
    }
    content
        .get::<Vec<Block>>()
        .into_iter()
        .flatten()
        .filter_map(|block| block.text)
        .map(str::len)
        .sum()
}
