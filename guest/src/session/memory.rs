//! A log that the guest holds itself: a fork's transcript.

use std::cell::RefCell;

use serde_json::{Value, json};

use super::cells;
use crate::ports::{Entries, PortError, Row};

/// One branch, each entry the child of the one before.
#[derive(Default)]
pub struct MemoryEntries(RefCell<Vec<Value>>);

impl MemoryEntries {
    pub fn new(entries: Vec<Value>) -> Self {
        Self(entries.into())
    }

    pub fn push(&self, mut entry: Value) {
        let mut entries = self.0.borrow_mut();
        entry["id"] = entries.len().to_string().into();
        entry["parentId"] = entries.last().map(|parent| parent["id"].clone()).into();
        entries.push(entry);
    }

    pub fn push_message(&self, message: Value) {
        self.push(json!({ "type": "message", "message": message }));
    }

    pub fn since(&self, row: usize) -> Vec<Value> {
        self.0.borrow()[row..].to_vec()
    }
}

impl Entries for MemoryEntries {
    fn leaf(&self) -> Option<Row> {
        self.size().checked_sub(1)
    }

    fn size(&self) -> u32 {
        self.0.borrow().len() as u32
    }

    fn read(&self, rows: &[Row], fields: &[String], budget: u32) -> Vec<u8> {
        let (entries, mut table) = (self.0.borrow(), Vec::new());
        for &row in rows {
            fields.iter().for_each(|field| cells::write(&mut table, entries[row as usize].pointer(field)));
            if table.len() > budget as usize {
                break;
            }
        }
        table
    }

    fn append(&self, custom_type: &str, data: &str) -> Result<(), PortError> {
        let data: Value = serde_json::from_str(data).map_err(|cause| PortError::Failed(cause.to_string()))?;
        self.push(json!({ "type": "custom", "customType": custom_type, "data": data }));
        Ok(())
    }
}
