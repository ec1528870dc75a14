//! The shape of the whole log is kept here; its text stays with the host until it is needed.

use std::cell::{self, RefCell};
use std::rc::Rc;

use hashbrown::HashMap;
use serde_json::Value;

use super::record::{Record, Versioned, is_known_version};
use super::table::{self, Cell};
use crate::ports::{Entries, PortError, Row};

/// A read stops after this many bytes, which bounds memory and the time between redraws.
const BATCH_BYTES: u32 = 1 << 17;
const BATCH_ROWS: usize = 1024;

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

const HEAD_FIELDS: [&str; 13] = [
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

pub struct Log {
    entries: Rc<dyn Entries>,
    heads: RefCell<Vec<Head>>,
    rows: RefCell<HashMap<Rc<str>, Row>>,
    auto_fold_paused: cell::Cell<bool>,
}

impl Log {
    pub fn new(entries: Rc<dyn Entries>) -> Rc<Self> {
        Rc::new(Self {
            entries,
            heads: Default::default(),
            rows: Default::default(),
            auto_fold_paused: false.into(),
        })
    }

    /// The active leaf, after reading the heads of any new rows.
    pub fn catch_up(&self) -> Option<Row> {
        let leaf = self.entries.leaf();
        self.read_heads(leaf? + 1);
        leaf
    }

    /// Needed only to see rows that are on other branches.
    pub fn read_all_heads(&self) {
        self.read_heads(self.entries.size());
    }

    fn read_heads(&self, until: Row) {
        let new: Vec<Row> = (self.size()..until).collect();
        self.visit(&new, HEAD_FIELDS, |row, cells| {
            let head = self.parse_head(row, cells);
            if let Some(Record::AutoFoldPaused { paused }) = head.record.as_deref() {
                self.auto_fold_paused.set(*paused);
            }
            self.heads.borrow_mut().push(head);
        });
    }

    fn parse_head(&self, row: Row, cells: [Cell; HEAD_FIELDS.len()]) -> Head {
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
        ] = cells;
        let named = |cell: Cell| self.row(cell.get()?);
        let known = |cell: Cell| {
            cell.get::<Versioned<Record>>()
                .filter(|stored| is_known_version(stored.v.into()))
        };
        let (stamp, record) = (known(stamp), records.into_iter().find_map(known));
        let is_format_1 = stamp.iter().chain(&record).any(|stored| stored.v == 1);
        let [stamp, record] = [stamp, record].map(|stored| Some(Rc::new(stored?.record)));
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
        let (id, parent): (Rc<str>, _) = (id.get().unwrap_or("").into(), named(parent));
        self.rows.borrow_mut().insert(id.clone(), row);
        Head {
            id,
            parent,
            kind,
            stamp,
            record,
            is_format_1,
        }
    }

    /// The user's latest `/autofold`, on whichever branch it was given.
    pub fn is_auto_fold_paused(&self) -> bool {
        self.read_all_heads();
        self.auto_fold_paused.get()
    }

    pub fn size(&self) -> u32 {
        self.heads.borrow().len() as u32
    }

    pub fn head(&self, row: Row) -> Head {
        self.heads.borrow()[row as usize].clone()
    }

    pub fn row(&self, id: &str) -> Option<Row> {
        self.rows.borrow().get(id).copied()
    }

    /// Reads fields of the first rows, as many as fit one batch, and returns how many that was.
    pub fn visit_batch<const N: usize>(
        &self,
        rows: &[Row],
        fields: [&str; N],
        mut visit: impl FnMut(Row, [Cell; N]),
    ) -> usize {
        let rows = &rows[..rows.len().min(BATCH_ROWS)];
        let table = self
            .entries
            .read(rows, &fields.map(String::from), BATCH_BYTES);
        let read = rows
            .iter()
            .zip(table::rows(&table))
            .map(|(&row, cells)| visit(row, cells))
            .count();
        assert!(read > 0, "session.read returned no row");
        read
    }

    pub fn visit<const N: usize>(
        &self,
        mut rows: &[Row],
        fields: [&str; N],
        mut visit: impl FnMut(Row, [Cell; N]),
    ) {
        while !rows.is_empty() {
            rows = &rows[self.visit_batch(rows, fields, &mut visit)..];
        }
    }

    /// One field of each row as plain JSON; the empty pointer gives whole entries.
    pub fn values(&self, rows: &[Row], field: &str) -> Vec<Value> {
        let mut values = Vec::with_capacity(rows.len());
        self.visit(rows, [field], |_, [cell]| {
            values.push(cell.get().unwrap_or_default())
        });
        values
    }

    pub fn value(&self, row: Row, field: &str) -> Value {
        self.values(&[row], field).remove(0)
    }

    /// Stores a record. What goes `beside` it is bulky, and only read on demand.
    pub fn append(&self, record: &Record, beside: Vec<(&str, Value)>) -> Result<(), PortError> {
        let mut data = record.wrapped();
        beside
            .into_iter()
            .for_each(|(key, value)| data[key] = value);
        self.entries
            .append(&record.custom_type(), &data.to_string())
    }
}

fn text_bytes(content: Cell) -> usize {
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
