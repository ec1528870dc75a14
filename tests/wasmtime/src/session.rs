//! A pi session in memory.

use std::collections::HashMap;

use serde_json::Value;
use wasmtime::{Result, bail, format_err};

#[derive(Clone, Default)]
pub struct Session {
    pub entries: Vec<Value>,
    pub leaf: Option<usize>,
    rows: HashMap<String, usize>,
}

impl Session {
    pub fn new(entries: Vec<Value>) -> Self {
        let rows = entries
            .iter()
            .enumerate()
            .filter_map(|(row, entry)| Some((entry["id"].as_str()?.to_owned(), row)))
            .collect();
        Self {
            leaf: entries.len().checked_sub(1),
            entries,
            rows,
        }
    }

    /// Reads a session file of format 1 to 3. As in pi, a line that is not JSON is skipped.
    pub fn parse(file: &[u8]) -> Result<Self> {
        let text = String::from_utf8_lossy(file);
        let lines = text
            .trim_start_matches('\u{feff}')
            .lines()
            .zip(1..)
            .filter(|(line, _)| !line.trim().is_empty());
        let parse = |(line, number): (&str, u32)| {
            let value = serde_json::from_str(&drop_lone_surrogates(line)).map(with_integers);
            value
                .inspect_err(|error| eprintln!("line {number} is skipped: {error}"))
                .ok()
        };
        let mut values = lines.filter_map(parse).filter(Value::is_object);
        let header = values.next().filter(|header| header["type"] == "session");
        match header.ok_or_else(|| {
            format_err!(
                "this is not a pi session: it does not begin with a session header in UTF-8"
            )
        })?["version"]
            .as_u64()
        {
            None | Some(1) => Ok(Self::from_format_1(values)),
            Some(2 | 3) => Ok(Self::new(values.collect())),
            Some(version) => bail!("session format {version} is newer than this host"),
        }
    }

    /// Entries had no ids then, and a compaction named a line.
    fn from_format_1(entries: impl Iterator<Item = Value>) -> Self {
        let mut session = Self::default();
        for mut entry in entries {
            if let Some(line) = entry["firstKeptEntryIndex"].as_u64() {
                entry["firstKeptEntryId"] = Self::id(line.saturating_sub(1) as usize).into();
            }
            session.append(entry);
        }
        session
    }

    fn id(row: usize) -> String {
        format!("e{row}")
    }

    pub fn append(&mut self, mut entry: Value) {
        let row = self.entries.len();
        entry["id"] = Self::id(row).into();
        entry["parentId"] = self
            .leaf
            .map(|leaf| self.entries[leaf]["id"].clone())
            .into();
        self.rows.insert(Self::id(row), row);
        self.entries.push(entry);
        self.leaf = Some(row);
    }

    /// From the root to the leaf.
    pub fn branch(&self) -> Vec<&Value> {
        let parent = |&row: &usize| {
            self.rows
                .get(self.entries[row]["parentId"].as_str()?)
                .copied()
                .filter(|&parent| parent < row)
        };
        let mut branch: Vec<&Value> = std::iter::successors(self.leaf, parent)
            .map(|row| &self.entries[row])
            .collect();
        branch.reverse();
        branch
    }
}

/// JavaScript writes half a character as an escape such as `\ud83d`, which serde_json refuses.
fn drop_lone_surrogates(line: &str) -> String {
    let unit = |at: usize| u16::from_str_radix(line.get(at..at + 6)?.strip_prefix("\\u")?, 16).ok();
    let (mut kept, mut copied, mut escaped_until) = (String::with_capacity(line.len()), 0, 0);
    for at in memchr::memchr_iter(b'\\', line.as_bytes()) {
        match (unit(at), unit(at + 6)) {
            _ if at < escaped_until => {}
            (Some(0xD800..0xDC00), Some(0xDC00..0xE000)) => escaped_until = at + 12,
            (Some(0xD800..0xE000), _) => {
                kept += &line[copied..at];
                copied = at + 6;
            }
            _ => escaped_until = at + 2,
        }
    }
    kept + &line[copied..]
}

/// To JavaScript `1.0` is `1`.
fn with_integers(value: Value) -> Value {
    match value {
        Value::Array(items) => items.into_iter().map(with_integers).collect(),
        Value::Object(fields) => fields
            .into_iter()
            .map(|(key, value)| (key, with_integers(value)))
            .collect(),
        _ => value
            .as_f64()
            .filter(|n| value.is_f64() && n.fract() == 0.0)
            .map_or(value, |n| (n as i64).into()),
    }
}

#[cfg(test)]
mod tests {
    /// Against the standard library's UTF-16 decoder, on random escapes.
    #[test]
    fn fuzzed_strings_lose_only_their_lone_surrogates() {
        let mut random = fastrand::Rng::with_seed(4);
        for _ in 0..5000 {
            let units: Vec<u16> = (0..6)
                .map(|_| [0xd83d, 0xde00, 0x5c, 0x75, 0xe9][random.usize(..5)])
                .collect();
            let escape = |&unit: &u16| {
                if unit == 0x5c {
                    r"\\".into()
                } else if unit == 0x75 {
                    "u".into()
                } else {
                    format!("\\u{unit:04x}")
                }
            };
            let line = super::drop_lone_surrogates(&format!(
                "\"{}\"",
                units.iter().map(escape).collect::<String>()
            ));
            assert_eq!(
                serde_json::from_str::<String>(&line).unwrap(),
                char::decode_utf16(units).flatten().collect::<String>()
            );
        }
    }
}
