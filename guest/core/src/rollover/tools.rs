//! The four `context_management_*` tools.

use serde::Deserialize;
use serde_json::{Value, json};

use super::lookup::{self, Source};
use super::notes::Change;
use super::{RECALL, REMAINING, Rollover, START, TOOLS, UPDATE_NOTES};
use crate::archive::{Branch, SlotId};
use crate::error::{Refusal, Result, RolloverRefusal};
use crate::ports::Reply;
use crate::recall::Recall;
use crate::reply::arguments;
use crate::session::{Attachments, Call, Record, Role};

#[derive(Deserialize)]
struct NoteChange {
    action: NoteAction,
    note: String,
    content: String,
}

#[derive(Deserialize, PartialEq)]
#[serde(rename_all = "lowercase")]
enum NoteAction {
    Write,
    Append,
}

impl Rollover {
    pub async fn call(&self, call: &Call, recall: &Recall) -> Result<Reply> {
        let value = match call.name.as_str() {
            START => {
                // A scan that is still under way would count later changes as this window's.
                self.disk.settled().await;
                return self.accept_request();
            }
            REMAINING => self.remaining(),
            UPDATE_NOTES => self.update_notes(arguments(call)?)?,
            RECALL => {
                let request: lookup::Request = arguments(call)?;
                match request.source {
                    Source::Notes => lookup::notes(&self.ledger().notes, &request)?,
                    Source::History => lookup::history(&self.archive, recall, &request).await?,
                }
            }
            _ => {
                return Err(Refusal::UnknownTool {
                    name: call.name.clone(),
                }
                .into());
            }
        };
        Ok(Reply::text(value.to_string()))
    }

    fn accept_request(&self) -> Result<Reply> {
        if !self.is_working() {
            return Err(RolloverRefusal::Off.into());
        } else if !has_new_work(&self.archive.active()) {
            return Err(RolloverRefusal::NothingNew.into());
        }
        let new_id = || uuid::Uuid::new_v4().to_string();
        let record = Record::RolloverRequest {
            request: new_id(),
            window: new_id(),
        };
        Ok(Reply {
            details: Some(record.to_json_text(&Attachments::default())),
            ..Reply::text(say!("rollover-accepted"))
        })
    }

    fn remaining(&self) -> Value {
        let host = &self.runtime.host;
        let window = host
            .current()
            .map(|model| model.window)
            .filter(|&window| window > 0);
        let used = host.context_tokens();
        let left = window
            .zip(used)
            .map(|(window, used)| window.saturating_sub(used));
        let percent = left
            .zip(window)
            .map(|(left, window)| (1000.0 * f64::from(left) / f64::from(window)).round() / 10.0);
        json!({ "windowId": self.window(), "contextWindow": window, "usedTokens": used, "remainingTokens": left, "remainingPercent": percent })
    }

    fn update_notes(&self, change: NoteChange) -> Result<Value> {
        let name = change.note.trim_matches(' ');
        let append = change.action == NoteAction::Append;
        self.ledger().notes.check(Change {
            name,
            append,
            content: &change.content,
        })?;
        self.archive.append(&Record::Note {
            name: name.to_owned(),
            append,
            content: change.content,
        })?;
        Ok(json!({ "saved": name, "bytes": self.ledger().notes.get(name).map(str::len) }))
    }
}

/// Since the last rollover the user has spoken, or a tool other than these four has run.
fn has_new_work(branch: &Branch) -> bool {
    let Some(opened) = branch.opening() else {
        return true;
    };
    let works = |at: SlotId| match branch[at].role() {
        Role::Result => {
            !TOOLS.contains(&branch.body(at).source.as_str()) || branch[at].tokens() > 1000
        }
        role => role == Role::User,
    };
    branch.slots(opened..).any(works)
}
