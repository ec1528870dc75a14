//! A log that is held in memory: a fork's transcript, or a whole session without pi.

use std::cell::{Ref, RefCell};

use serde_json::{Value, json};

use super::table;
use crate::ports::{Entries, PortError, Row};

/// Entries in pi's shape. The last one is the leaf.
#[derive(Default)]
pub struct MemoryLog(RefCell<Vec<Value>>);

impl MemoryLog {
    /// The entries keep their ids and parents.
    pub fn new(entries: Vec<Value>) -> Self {
        Self(entries.into())
    }

    /// Adds a child of the last entry, with its row as its id.
    pub fn push(&self, mut entry: Value) {
        let mut entries = self.0.borrow_mut();
        entry["id"] = entries.len().to_string().into();
        entry["parentId"] = entries.last().map(|parent| parent["id"].clone()).into();
        entries.push(entry);
    }

    /// The same for an entry that holds this message.
    pub fn push_message(&self, message: Value) {
        self.push(json!({ "type": "message", "message": message }));
    }

    pub(crate) fn add(&self, message: super::Message) {
        self.push_message(message.0);
    }

    /// Adds entries that have ids and parents of their own.
    pub fn extend(&self, entries: impl IntoIterator<Item = Value>) {
        self.0.borrow_mut().extend(entries);
    }

    /// They must be let go of before the core is called.
    pub fn entries(&self) -> Ref<'_, [Value]> {
        Ref::map(self.0.borrow(), Vec::as_slice)
    }
}

impl Entries for MemoryLog {
    fn leaf(&self) -> Option<Row> {
        self.size().checked_sub(1)
    }

    fn size(&self) -> u32 {
        self.0.borrow().len() as u32
    }

    fn read(&self, rows: &[Row], fields: &[String], budget: u32) -> Vec<u8> {
        let paths: Vec<Vec<&str>> = fields
            .iter()
            .map(|field| field.split('/').skip(1).collect())
            .collect();
        let entries = self.0.borrow();
        let mut packed = Vec::new();
        for &row in rows {
            for path in &paths {
                let field = path
                    .iter()
                    .try_fold(&entries[row as usize], |value, key| value.get(key));
                table::write(&mut packed, field);
            }
            if packed.len() > budget as usize {
                break;
            }
        }
        packed
    }

    fn append(&self, custom_type: &str, data: &str) -> Result<(), PortError> {
        let data: Value =
            serde_json::from_str(data).map_err(|cause| PortError::Failed(cause.to_string()))?;
        self.push(json!({ "type": "custom", "customType": custom_type, "data": data }));
        Ok(())
    }
}
