//! Reads pi's session files.

use serde_json::Value;
use wasmtime::{Result, bail};

use crate::Session;

/// The entries of a file of format 1 to 3. As in pi, a line that is not JSON is skipped.
pub fn parse(file: &[u8]) -> Result<Vec<Value>> {
    let text = String::from_utf8_lossy(file);
    let mut values = Vec::new();
    for (line, number) in text.trim_start_matches('\u{feff}').lines().zip(1..) {
        match serde_json::from_str(&drop_lone_surrogates(line)) {
            Ok(value @ Value::Object(_)) => values.push(with_integers(value)),
            Err(error) if !line.trim().is_empty() => eprintln!("line {number} is skipped: {error}"),
            _ => {}
        }
    }
    if values
        .first()
        .is_none_or(|first| first["type"] != "session")
    {
        bail!("this is not a pi session: it does not begin with a session header in UTF-8");
    }
    let header = values.remove(0);
    match header["version"].as_u64() {
        None | Some(1) => Ok(from_format_1(values)),
        Some(2 | 3) => Ok(values),
        Some(version) => bail!("session format {version} is newer than this host"),
    }
}

/// Entries had no ids then, and a compaction named a line.
fn from_format_1(entries: Vec<Value>) -> Vec<Value> {
    let mut session = Session::default();
    for mut entry in entries {
        if let Some(line) = entry["firstKeptEntryIndex"].as_u64() {
            entry["firstKeptEntryId"] = Session::id(line.saturating_sub(1) as usize).into();
        }
        session.append(entry);
    }
    session.entries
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
    use proptest::prelude::*;
    use proptest::sample::select;
    use proptest::test_runner::RngSeed;

    /// Both halves of a character, a backslash, a `u`, and a whole character.
    const UNITS: &[u16] = &[0xd83d, 0xde00, 0x5c, 0x75, 0xe9];

    fn escaped(unit: &u16) -> String {
        match unit {
            0x5c => r"\\".into(),
            0x75 => "u".into(),
            _ => format!("\\u{unit:04x}"),
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            cases: 2000,
            rng_seed: RngSeed::Fixed(4),
            failure_persistence: None,
            ..ProptestConfig::default()
        })]

        #[test]
        fn strings_lose_only_their_lone_surrogates(units in prop::collection::vec(select(UNITS), 0..8)) {
            let text: String = units.iter().map(escaped).collect();
            let file = format!("{{\"type\":\"session\",\"version\":3}}\n{{\"text\":\"{text}\"}}");
            let entries = super::parse(file.as_bytes()).unwrap();
            let whole: String = char::decode_utf16(units).flatten().collect();
            prop_assert_eq!(entries[0]["text"].as_str(), Some(whole.as_str()));
        }
    }
}
