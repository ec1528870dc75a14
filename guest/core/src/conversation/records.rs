//! Entries as lines for the embedder to store: `pleat/<version> <checksum> <entry>`.

use serde_json::Value;
use sha2::{Digest, Sha256};

use super::Error;

const VERSION: u32 = 1;
const CHECKSUM_BYTES: usize = 8;

/// The records so far. Each checksum covers the one before, so that a record which is lost,
/// repeated or from another conversation is noticed as surely as one that is changed.
#[derive(Default)]
pub struct Chain {
    length: u32,
    last_checksum: String,
}

impl Chain {
    pub fn length(&self) -> usize {
        self.length as usize
    }

    pub fn write(&mut self, entry: &Value) -> String {
        let entry = entry.to_string();
        let checksum = self.checksum(&entry);
        let record = format!("pleat/{VERSION} {checksum} {entry}");
        self.extend(checksum);
        record
    }

    pub fn read(&mut self, record: &str) -> Result<Value, Error> {
        let index = self.length;
        let damaged = || Error::DamagedRecord { index };
        let versioned = record.strip_prefix("pleat/").ok_or_else(damaged)?;
        let (version, rest) = versioned.split_once(' ').ok_or_else(damaged)?;
        match version.parse() {
            Ok(VERSION) => {}
            Ok(later) if later > VERSION => return Err(Error::NewerRecord { index }),
            _ => return Err(damaged()),
        }
        // A reader of lines may have left the line's ending on.
        let (checksum, entry) = rest.trim_end().split_once(' ').ok_or_else(damaged)?;
        if checksum != self.checksum(entry) {
            return Err(damaged());
        }
        let entry = serde_json::from_str(entry).map_err(|_| damaged())?;
        self.extend(checksum.to_owned());
        Ok(entry)
    }

    fn checksum(&self, entry: &str) -> String {
        let hash = Sha256::new()
            .chain_update(&self.last_checksum)
            .chain_update(entry)
            .finalize();
        let bytes = hash[..CHECKSUM_BYTES].iter();
        bytes.map(|byte| format!("{byte:02x}")).collect()
    }

    fn extend(&mut self, checksum: String) {
        self.length += 1;
        self.last_checksum = checksum;
    }
}
