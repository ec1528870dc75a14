//! The shape of the whole log is kept here; its text stays with the host until it is needed.

use std::cell::RefCell;
use std::rc::Rc;

use hashbrown::HashMap;
use serde::de::DeserializeOwned;

use super::head::{HEAD_FIELDS, Head};
use super::table::{self, Field};
use super::{Attachments, Record};
use crate::ports::{Entries, PortError, Row};

/// A read stops after this many bytes, which bounds memory and the time between redraws.
const BATCH_BYTES: u32 = 1 << 17;
const BATCH_ROWS: usize = 1024;

pub struct Log {
    entries: Rc<dyn Entries>,
    index: RefCell<Index>,
}

#[derive(Default)]
struct Index {
    heads: Vec<Head>,
    rows: HashMap<Rc<str>, Row>,
    auto_fold_paused: bool,
}

impl Index {
    fn push(&mut self, head: Head) {
        if let Some(Record::AutoFoldPaused { paused }) = head.record.as_deref() {
            self.auto_fold_paused = *paused;
        }
        self.rows.insert(head.id.clone(), self.heads.len() as Row);
        self.heads.push(head);
    }
}

impl Log {
    pub fn new(entries: Rc<dyn Entries>) -> Rc<Self> {
        Rc::new(Self {
            entries,
            index: RefCell::default(),
        })
    }

    /// The active leaf, after reading the heads of any new rows.
    pub fn catch_up(&self) -> Option<Row> {
        let leaf = self.entries.leaf()?;
        self.read_heads(leaf + 1);
        Some(leaf)
    }

    /// Needed only to see rows that are on other branches.
    pub fn read_all_heads(&self) {
        self.read_heads(self.entries.size());
    }

    fn read_heads(&self, until: Row) {
        let new: Vec<Row> = (self.size()..until).collect();
        self.visit(&new, HEAD_FIELDS, |_, fields| {
            let head = Head::parse(fields, |id| self.row(id));
            self.index.borrow_mut().push(head);
        });
    }

    /// The user's latest `/autofold`, on whichever branch it was given.
    pub fn is_auto_fold_paused(&self) -> bool {
        self.read_all_heads();
        self.index.borrow().auto_fold_paused
    }

    pub fn size(&self) -> u32 {
        self.index.borrow().heads.len() as u32
    }

    pub fn head(&self, row: Row) -> Head {
        self.index.borrow().heads[row as usize].clone()
    }

    /// In ISO 8601.
    pub fn written_at(&self, row: Row) -> Option<String> {
        let mut time = None;
        self.visit(&[row], ["/timestamp"], |_, [field]| time = field.get());
        time
    }

    pub fn row(&self, id: &str) -> Option<Row> {
        self.index.borrow().rows.get(id).copied()
    }

    pub fn append(&self, record: &Record, attachments: &Attachments) -> Result<(), PortError> {
        self.entries
            .append(&record.custom_type(), &record.to_json_text(attachments))
    }

    /// Reads fields of the first rows, as many as fit one batch, and returns how many that was.
    pub(super) fn visit_batch<const N: usize>(
        &self,
        rows: &[Row],
        fields: [&str; N],
        mut visit: impl FnMut(Row, [Field; N]),
    ) -> usize {
        let rows = &rows[..rows.len().min(BATCH_ROWS)];
        let packed = self
            .entries
            .read(rows, &fields.map(String::from), BATCH_BYTES);
        let mut read = 0;
        for (&row, fields) in rows.iter().zip(table::rows(&packed)) {
            visit(row, fields);
            read += 1;
        }
        assert!(read > 0, "session.read returned no row");
        read
    }

    pub(super) fn visit<const N: usize>(
        &self,
        mut rows: &[Row],
        fields: [&str; N],
        mut visit: impl FnMut(Row, [Field; N]),
    ) {
        while !rows.is_empty() {
            rows = &rows[self.visit_batch(rows, fields, &mut visit)..];
        }
    }

    /// One field of each row; none where it is missing or of another type.
    pub(super) fn each<T: DeserializeOwned>(&self, rows: &[Row], field: &str) -> Vec<Option<T>> {
        let mut values = Vec::with_capacity(rows.len());
        self.visit(rows, [field], |_, [field]| values.push(field.get()));
        values
    }

    pub(super) fn one<T: DeserializeOwned>(&self, row: Row, field: &str) -> Option<T> {
        self.each(&[row], field).pop().flatten()
    }
}
