//! A fork's log on disk: a header line, then one entry a line, added to after every turn.

use serde_json::{Value, json};

use crate::ports::{Entries, Host, PortError};
use crate::session::MemoryLog;
use crate::session::record::{VERSION, is_known_version};

fn file_name(handle: &str) -> String {
    format!("{handle}.jsonl")
}

fn header() -> Value {
    json!({ "type": "pi-pleat-fork", "v": VERSION })
}

fn lines(values: impl IntoIterator<Item = Value>) -> String {
    values
        .into_iter()
        .map(|value| format!("{value}\n"))
        .collect()
}

#[derive(Default)]
pub struct Writer {
    written: usize,
}

impl Writer {
    /// After any failure, such as a deleted folder or a full disk, the whole file is written again.
    pub fn save(
        &mut self,
        host: &dyn Host,
        handle: &str,
        entries: &MemoryLog,
    ) -> Result<(), PortError> {
        let (name, written) = (file_name(handle), std::mem::take(&mut self.written));
        if written == 0
            || host
                .append_side(&name, &lines(entries.entries()[written..].to_vec()))
                .is_err()
        {
            host.write_side(
                &name,
                &lines([header()].into_iter().chain(entries.entries().to_vec())),
            )?;
        }
        self.written = entries.size() as usize;
        Ok(())
    }
}

/// A crash may have torn the last line.
pub fn load(host: &dyn Host, folder: &str, handle: &str) -> Result<Vec<Value>, PortError> {
    let text = host.read_side(folder, &file_name(handle))?;
    let mut values = text
        .lines()
        .filter_map(|line| serde_json::from_str::<Value>(line).ok());
    match values.next() {
        Some(first)
            if first["type"] == header()["type"]
                && first["v"].as_u64().is_some_and(is_known_version) =>
        {
            Ok(values.filter(Value::is_object).collect())
        }
        _ => Err(PortError::Failed(say!("cause-not-a-transcript"))),
    }
}
