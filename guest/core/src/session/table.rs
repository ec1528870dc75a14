//! The table that `session.read` returns: length-prefixed MessagePack fields, row by row.

use serde::Deserialize;
use serde_json::Value;

/// One field of one entry. Each is decoded alone, so a malformed value spoils nothing else.
#[derive(Clone, Copy)]
pub struct Field<'a>(&'a [u8]);

impl<'a> Field<'a> {
    pub fn get<T: Deserialize<'a>>(self) -> Option<T> {
        if self.0.is_empty() {
            None
        } else {
            rmp_serde::from_slice(self.0).ok()
        }
    }

    pub fn size(self) -> usize {
        self.0.len()
    }
}

pub fn rows<const FIELDS: usize>(mut table: &[u8]) -> impl Iterator<Item = [Field<'_>; FIELDS]> {
    std::iter::from_fn(move || {
        let mut row = [Field(&[]); FIELDS];
        for field in &mut row {
            let (length, rest) = table.split_first_chunk()?;
            (field.0, table) = rest.split_at_checked(u32::from_le_bytes(*length) as usize)?;
        }
        Some(row)
    })
}

pub fn write(table: &mut Vec<u8>, value: Option<&Value>) {
    table.extend([0; 4]);
    let start = table.len();
    if let Some(value) = value.filter(|value| !value.is_null()) {
        rmp_serde::encode::write(table, value).expect("JSON always packs");
    }
    let length = (table.len() - start) as u32;
    table[start - 4..start].copy_from_slice(&length.to_le_bytes());
}
