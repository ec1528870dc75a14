//! Reads the bytes of a pi session file, and gives its active branch as typed moves.

use std::borrow::Cow;
use std::collections::HashMap;
use std::fmt;

use serde_json::Value;

pub(super) const NEWEST_FORMAT: u64 = 3;

/// A session file of format 1 to 3.
#[derive(Clone, Debug)]
pub struct SessionFile {
    /// From its header.
    pub id: String,
    /// The working directory that it was recorded in.
    pub cwd: String,
    /// On every branch, each with its id and its parent's. The last is the leaf.
    pub entries: Vec<Value>,
    /// As in pi, a damaged line does not spoil the rest.
    pub skipped: Vec<SkippedLine>,
}

/// A line that holds no entry.
#[derive(Clone, Debug, PartialEq)]
pub struct SkippedLine {
    /// From 1.
    pub number: usize,
    /// What the parser found wrong.
    pub cause: String,
}

/// Why a file cannot be read as a session.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum FileError {
    /// It holds nothing but white space.
    Empty,
    /// Its first entry is not a session's header.
    NoHeader,
    /// It has this format, which is unknown.
    UnknownFormat(u64),
}

impl fmt::Display for FileError {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Empty => write!(f, "it is empty"),
            Self::NoHeader => write!(
                f,
                "it is not a pi session, as it does not begin with a session header in UTF-8"
            ),
            Self::UnknownFormat(format) => write!(
                f,
                "it has session format {format}, and only 1 to {NEWEST_FORMAT} can be read"
            ),
        }
    }
}

impl std::error::Error for FileError {}

/// A piece of a message.
#[derive(Clone, Debug, PartialEq)]
pub enum Block {
    /// Plain text.
    Text(String),
    /// A picture.
    Image {
        /// Such as `image/png`.
        media_type: String,
        /// In base64.
        data: String,
    },
    /// The model's reasoning.
    Thinking(String),
    /// A call of a tool.
    Call {
        /// Some providers use one again in a later turn.
        id: String,
        /// The tool.
        name: String,
        /// An object.
        arguments: Value,
    },
}

/// A command that the user ran with `!` or `!!`.
#[derive(Clone, Debug, PartialEq)]
pub struct Shell {
    /// As typed.
    pub command: String,
    /// What it printed.
    pub output: String,
    /// None if it did not exit.
    pub exit_code: Option<i64>,
    /// With `!!`, no model is shown it.
    pub is_private: bool,
}

/// What the user, the model, a tool or another extension did. It holds nothing that we added.
#[derive(Clone, Debug, PartialEq)]
pub enum Move {
    /// A prompt, or a steer in the middle of a run.
    User(Vec<Block>),
    /// Another extension's message, or pi's summary of a branch that was left.
    Extension {
        /// The type of its entry.
        custom_type: String,
        /// What the model reads.
        content: Vec<Block>,
    },
    /// The user's own command.
    Shell(Shell),
    /// A response that did not fail. pi never sends a failed one back.
    Response {
        /// What it thought, said and called.
        content: Vec<Block>,
        /// In ISO 8601, or empty.
        timestamp: String,
    },
    /// A tool's result.
    Result {
        /// The id of its call.
        call_id: String,
        /// What the model reads.
        content: Vec<Block>,
        /// The call failed.
        is_error: bool,
    },
}

impl SessionFile {
    /// A byte-order mark and CRLF change nothing. Lone surrogates are dropped.
    pub fn parse(bytes: &[u8]) -> Result<Self, FileError> {
        let text = String::from_utf8_lossy(bytes);
        let mut entries = Vec::new();
        let mut skipped = Vec::new();
        for (line, number) in text.trim_start_matches('\u{feff}').lines().zip(1..) {
            if line.trim().is_empty() {
                continue;
            }
            match serde_json::from_str(&without_lone_surrogates(line)) {
                Ok(fields) => entries.push(Value::Object(fields)),
                Err(error) => skipped.push(SkippedLine {
                    number,
                    cause: error.to_string(),
                }),
            }
        }
        let header = match entries.first() {
            Some(first) if first["type"] == "session" => entries.remove(0),
            None if skipped.is_empty() => return Err(FileError::Empty),
            _ => return Err(FileError::NoHeader),
        };
        match header["version"].as_u64().unwrap_or(1) {
            1 => link_format_1(&mut entries),
            2..=NEWEST_FORMAT => {}
            format => return Err(FileError::UnknownFormat(format)),
        }
        Ok(Self {
            id: string(&header["id"]),
            cwd: string(&header["cwd"]),
            entries,
            skipped,
        })
    }

    /// The entries from the root to the leaf.
    pub fn branch(&self) -> Vec<&Value> {
        let rows: HashMap<&str, usize> = (self.entries.iter().zip(0..))
            .filter_map(|(entry, row)| Some((entry["id"].as_str()?, row)))
            .collect();
        // A parent comes before its child, which rules out a cycle.
        let parent = |&row: &usize| {
            let parent = *rows.get(self.entries[row]["parentId"].as_str()?)?;
            (parent < row).then_some(parent)
        };
        let leaf = self.entries.len().checked_sub(1);
        let mut branch: Vec<&Value> = std::iter::successors(leaf, parent)
            .map(|row| &self.entries[row])
            .collect();
        branch.reverse();
        branch
    }

    /// What happened on that branch, whatever was later folded or compacted.
    pub fn moves(&self) -> Vec<Move> {
        self.branch().into_iter().filter_map(to_move).collect()
    }
}

impl Block {
    /// From a message's `content`, which is a string or a list. Blocks of other types are left out.
    pub fn list(content: &Value) -> Vec<Self> {
        match content {
            Value::String(text) => vec![Self::Text(text.clone())],
            Value::Array(blocks) => blocks.iter().filter_map(Self::read).collect(),
            _ => Vec::new(),
        }
    }

    fn read(block: &Value) -> Option<Self> {
        Some(match block["type"].as_str()? {
            "text" => Self::Text(string(&block["text"])),
            "thinking" => Self::Thinking(string(&block["thinking"])),
            "image" => Self::Image {
                media_type: string(&block["mimeType"]),
                data: string(&block["data"]),
            },
            "toolCall" => Self::Call {
                id: string(&block["id"]),
                name: string(&block["name"]),
                arguments: Value::Object(
                    block["arguments"].as_object().cloned().unwrap_or_default(),
                ),
            },
            _ => return None,
        })
    }

    /// Its text, if it is plain text.
    pub fn text(&self) -> Option<&str> {
        match self {
            Self::Text(text) => Some(text),
            _ => None,
        }
    }
}

fn string(value: &Value) -> String {
    value.as_str().unwrap_or_default().to_owned()
}

/// Entries had no ids then, and a compaction named an entry by counting from the header.
fn link_format_1(entries: &mut [Value]) {
    let id = |row: u64| format!("e{row}");
    for (entry, row) in entries.iter_mut().zip(0u64..) {
        entry["id"] = id(row).into();
        entry["parentId"] = row.checked_sub(1).map(id).into();
        if let Some(index) = entry["firstKeptEntryIndex"].as_u64() {
            entry["firstKeptEntryId"] = id(index.saturating_sub(1)).into();
        }
    }
}

fn to_move(entry: &Value) -> Option<Move> {
    match entry["type"].as_str()? {
        "message" => message_move(entry),
        "custom_message" if entry["details"]["pleat"].is_null() => Some(Move::Extension {
            custom_type: string(&entry["customType"]),
            content: Block::list(&entry["content"]),
        }),
        "branch_summary" => Some(Move::Extension {
            custom_type: format!("summary-{}", string(&entry["id"])),
            content: Block::list(&entry["summary"]),
        }),
        _ => None,
    }
}

fn message_move(entry: &Value) -> Option<Move> {
    let message = &entry["message"];
    let mut content = Block::list(&message["content"]);
    if !message["pleat"].is_null() {
        content.retain(|block| !block.text().is_some_and(is_stamp_or_cue));
    }
    let has_failed = matches!(message["stopReason"].as_str(), Some("aborted" | "error"));
    Some(match message["role"].as_str()? {
        "user" => Move::User(content),
        "assistant" if !has_failed => Move::Response {
            content,
            timestamp: string(&entry["timestamp"]),
        },
        "toolResult" => Move::Result {
            call_id: string(&message["toolCallId"]),
            content,
            is_error: message["isError"] == true,
        },
        "bashExecution" => Move::Shell(Shell {
            command: string(&message["command"]),
            output: string(&message["output"]),
            exit_code: message["exitCode"].as_i64(),
            is_private: message["excludeFromContext"] == true,
        }),
        _ => return None,
    })
}

pub(super) fn is_stamp_or_cue(text: &str) -> bool {
    let Some(open) = text.trim_start().strip_suffix(']') else {
        return false;
    };
    match open.strip_prefix("[t") {
        Some(number) => number.parse::<u32>().is_ok(),
        None => open.starts_with("[pleat: ") && !open.contains('\n'),
    }
}

/// JavaScript writes half a character as an escape such as `\ud83d`, which serde_json refuses.
pub(super) fn without_lone_surrogates(line: &str) -> Cow<'_, str> {
    const ESCAPE: usize = r"\u0000".len();
    let unit = |at: usize| {
        let digits = line.get(at..at + ESCAPE)?.strip_prefix("\\u")?;
        u16::from_str_radix(digits, 16).ok()
    };
    let mut kept = String::new();
    let mut copied = 0;
    let mut escaped_until = 0;
    for at in memchr::memchr_iter(b'\\', line.as_bytes()) {
        if at < escaped_until {
            continue;
        }
        match unit(at) {
            Some(0xD800..0xDC00) if matches!(unit(at + ESCAPE), Some(0xDC00..0xE000)) => {
                escaped_until = at + 2 * ESCAPE;
            }
            Some(0xD800..0xE000) => {
                kept += &line[copied..at];
                copied = at + ESCAPE;
            }
            _ => escaped_until = at + 2,
        }
    }
    match copied {
        0 => Cow::Borrowed(line),
        _ => Cow::Owned(kept + &line[copied..]),
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;
    use serde_json::json;

    use super::*;

    const HEADER: &str = r#"{"type":"session","version":3}"#;

    fn prompt(id: &str, parent: &str) -> Value {
        let message = json!({ "role": "user", "content": id });
        json!({ "type": "message", "id": id, "parentId": parent, "message": message })
    }

    fn said(texts: &[&str]) -> Vec<Move> {
        let user = |text: &&str| Move::User(vec![Block::Text(text.to_string())]);
        texts.iter().map(user).collect()
    }

    fn moves(entries: &[Value]) -> Vec<Move> {
        let lines: Vec<String> = entries.iter().map(Value::to_string).collect();
        let file = format!("{HEADER}\n{}", lines.join("\n"));
        SessionFile::parse(file.as_bytes()).unwrap().moves()
    }

    #[test]
    fn only_the_active_branch_is_given_and_a_cycle_ends_it() {
        let entries = [prompt("a", "c"), prompt("b", "a"), prompt("c", "a")];
        assert_eq!(moves(&entries), said(&["a", "c"]));
    }

    #[test]
    fn format_1_is_one_branch_despite_a_mark_crlf_and_a_torn_line() {
        let [a, b] = [prompt("a", ""), prompt("b", "")];
        let text = format!("\u{feff}{{\"type\":\"session\"}}\r\n{a}\r\n{{\"ty\r\n\r\n{b}\r\n7");
        let file = SessionFile::parse(text.as_bytes()).unwrap();
        assert_eq!(file.moves(), said(&["a", "b"]));
        let skipped: Vec<usize> = file.skipped.iter().map(|line| line.number).collect();
        assert_eq!(skipped, [3, 6]);
    }

    #[test]
    fn each_refusal_has_its_cause() {
        let error = |text: &str| SessionFile::parse(text.as_bytes()).unwrap_err();
        assert_eq!(error(" \n"), FileError::Empty);
        assert_eq!(error("not json"), FileError::NoHeader);
        assert_eq!(
            error(&HEADER.replace('3', "4")),
            FileError::UnknownFormat(4)
        );
    }

    #[test]
    fn a_stamp_goes_only_if_we_added_it() {
        let mut stamped = prompt("a", "");
        stamped["message"]["pleat"] = json!({ "kind": "stamp" });
        stamped["message"]["content"] =
            json!([{ "type": "text", "text": "a" }, { "type": "text", "text": "\n\n[t1]" }]);
        assert_eq!(moves(&[stamped, prompt("[t2]", "a")]), said(&["a", "[t2]"]));
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(4), ..Default::default() })]

        #[test]
        fn a_string_loses_only_its_lone_surrogates(
            units in prop::collection::vec(prop::sample::select(&[0xd83d_u16, 0xde00, 0x5c, 0x75, 0xe9][..]), 0..8)
        ) {
            let escape = |unit: &u16| match unit {
                0x5c => r"\\".to_owned(),
                0x75 => "u".to_owned(),
                _ => format!("\\u{unit:04x}"),
            };
            let line = format!("\"{}\"", units.iter().map(escape).collect::<String>());
            let read: String = serde_json::from_str(&without_lone_surrogates(&line)).unwrap();
            prop_assert_eq!(read, char::decode_utf16(units).flatten().collect::<String>());
        }
    }
}
