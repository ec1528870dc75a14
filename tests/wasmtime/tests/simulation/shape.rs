//! A view compared with the log that it came from: it may only have shapes that pi could have sent.

use pleat_host::Session;
use pleat_wasmtime::context::blocks;
use serde_json::{Value, json};

#[derive(Clone, Copy, Debug, PartialEq)]
enum Kind {
    User,
    Answer,
    Calls,
    ToolResult,
}

fn call_ids(message: &Value) -> Vec<Value> {
    blocks(message)
        .into_iter()
        .filter(|block| block["type"] == "toolCall")
        .map(|call| call["id"].clone())
        .collect()
}

/// System prompts and extensions' messages have no kind.
fn kind(message: &Value) -> Option<Kind> {
    match message["role"].as_str()? {
        "user" | "compactionSummary" => Some(Kind::User),
        "assistant" if call_ids(message).is_empty() => Some(Kind::Answer),
        "assistant" => Some(Kind::Calls),
        "toolResult" => Some(Kind::ToolResult),
        _ => None,
    }
}

/// pi would make up a result for a call that lacks one, so no provider would notice.
pub fn check_results(view: &[Value], branch: &[&Value]) -> Result<(), String> {
    for id in view.iter().flat_map(call_ids) {
        let is_logged = branch
            .iter()
            .any(|entry| entry["message"]["toolCallId"] == id);
        if is_logged && !view.iter().any(|message| message["toolCallId"] == id) {
            return Err(format!(
                "{id} is shown without the result that the log holds"
            ));
        }
    }
    Ok(())
}

/// A user's message follows the kind of message that it followed in the log, and a response follows
/// an answer only if it did there. Whatever a compaction kept first follows its summary, as in pi.
pub fn check_order(view: &[Value], branch: &[&Value]) -> Result<(), String> {
    let logged: Vec<&Value> = branch
        .iter()
        .map(|entry| &entry["message"])
        .filter(|message| kind(message).is_some())
        .collect();
    let shown: Vec<&Value> = view
        .iter()
        .filter(|message| kind(message).is_some())
        .collect();
    for pair in shown.windows(2) {
        let (before, message) = (pair[0], pair[1]);
        if before["role"] == "compactionSummary" {
            continue;
        }
        let place = logged
            .iter()
            .position(|original| original["timestamp"] == message["timestamp"]);
        let logged_before = place
            .and_then(|place| place.checked_sub(1))
            .and_then(|place| kind(logged[place]));
        let follows_extension = view
            .windows(2)
            .any(|two| two[0]["role"] == "custom" && two[1] == *message);
        let must_match = match kind(message) {
            Some(Kind::User) => true,
            Some(Kind::Answer | Kind::Calls) => {
                kind(before) == Some(Kind::Answer) && !follows_extension
            }
            _ => false,
        };
        if must_match && kind(before) != logged_before {
            return Err(format!(
                "after {:?}, but in the log after {logged_before:?}: {message}",
                kind(before)
            ));
        }
    }
    Ok(())
}

/// The entry in this row, if going back to it leaves a batch of edits unfinished.
pub fn cut_among_edits(session: &Session, row: usize) -> Option<Value> {
    let (last, next) = (session.entries.get(row)?, session.entries.get(row + 1)?);
    (next["type"] == "context_edit").then(|| last.clone())
}

/// Nothing completes half a batch for plain pi, so there it may show a call without its result.
pub fn has_cut_batch(session: &Session, cuts: &[Value]) -> bool {
    session
        .branch()
        .into_iter()
        .any(|entry| cuts.contains(entry))
}

#[test]
fn the_checks_do_reject() {
    let said = |role: &str, timestamp: u32| json!({ "role": role, "content": "words", "timestamp": timestamp });
    let call = json!({ "type": "toolCall", "id": "a" });
    let messages = [
        said("user", 0),
        json!({ "role": "assistant", "content": [call], "timestamp": 1 }),
        json!({ "role": "toolResult", "toolCallId": "a", "content": "words", "timestamp": 2 }),
        said("assistant", 3),
        said("user", 4),
        said("assistant", 5),
    ];
    let entries: Vec<Value> = messages
        .iter()
        .map(|message| json!({ "message": message }))
        .collect();
    let branch: Vec<&Value> = entries.iter().collect();
    let view = |kept: &[usize]| {
        kept.iter()
            .map(|&at| messages[at].clone())
            .collect::<Vec<_>>()
    };

    assert_eq!(check_results(&messages, &branch), Ok(()));
    assert_eq!(check_results(&view(&[0, 1]), &branch[..2]), Ok(()));
    assert!(check_results(&view(&[0, 1, 3]), &branch).is_err());

    assert_eq!(check_order(&view(&[0, 3, 4, 5]), &branch), Ok(()));
    assert!(check_order(&view(&[0, 1, 2, 4]), &branch).is_err());
    assert!(check_order(&view(&[0, 4]), &branch).is_err());
    assert!(check_order(&view(&[0, 3, 5]), &branch).is_err());
}
