//! A fork's log on disk: a header line, then one entry a line, added to after every turn.

use serde_json::{Value, json};

use super::record::{VERSION, is_known_version};
use super::{Handle, MemoryLog};
use crate::ports::{PortError, Storage};

const FILE_TYPE: &str = "pi-pleat-fork";

fn file_name(handle: Handle) -> String {
    format!("{handle}.jsonl")
}

fn lines(values: &[Value]) -> String {
    values.iter().map(|value| format!("{value}\n")).collect()
}

#[derive(Default)]
pub struct Writer {
    written: usize,
}

impl Writer {
    /// After any failure, such as a deleted folder or a full disk, the whole file is written again.
    pub fn save(
        &mut self,
        storage: &dyn Storage,
        handle: Handle,
        log: &MemoryLog,
    ) -> Result<(), PortError> {
        let name = file_name(handle);
        let entries = log.entries();
        let written = std::mem::take(&mut self.written);
        if written == 0
            || storage
                .append_side(&name, &lines(&entries[written..]))
                .is_err()
        {
            let header = json!({ "type": FILE_TYPE, "v": VERSION });
            storage.write_side(&name, &format!("{header}\n{}", lines(&entries)))?;
        }
        self.written = entries.len();
        Ok(())
    }
}

/// A crash may have torn the last line.
pub fn load(storage: &dyn Storage, folder: &str, handle: Handle) -> Result<MemoryLog, PortError> {
    let text = storage.read_side(folder, &file_name(handle))?;
    let mut values = text
        .lines()
        .filter_map(|line| serde_json::from_str::<Value>(line).ok());
    let is_ours = |header: Value| {
        header["type"] == FILE_TYPE && header["v"].as_u64().is_some_and(is_known_version)
    };
    if !values.next().is_some_and(is_ours) {
        return Err(PortError::Failed(say!("cause-not-a-transcript")));
    }
    Ok(MemoryLog::new(values.filter(Value::is_object).collect()))
}
