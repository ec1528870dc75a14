//! The four `context_management_*` tools.

use serde::Deserialize;
use serde_json::{Value, json};

use super::lookup::{self, Source};
use super::{RECALL, REMAINING, Rollover, START, TOOLS, UPDATE_NOTES};
use crate::archive::Branch;
use crate::ports::Reply;
use crate::recall::Recall;
use crate::reply::{Answer, arguments};
use crate::session::{Record, Role};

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
    pub async fn call(&self, name: &str, values: &Value, recall: &Recall) -> Answer {
        let value = match name {
            START => {
                // A scan that is still under way would count later changes as this window's.
                self.disk.settled().await;
                return self.accept_request();
            }
            REMAINING => self.remaining(),
            UPDATE_NOTES => self.update_notes(arguments(values)?)?,
            RECALL => match arguments::<lookup::Request>(values)? {
                request if request.source == Source::Notes => {
                    lookup::notes(&self.ledger().notes, &request)?
                }
                request => lookup::history(&self.archive, recall, &request).await?,
            },
            _ => return Err(say!("unknown-tool", name)),
        };
        Ok(Reply::text(value.to_string()))
    }

    fn accept_request(&self) -> Answer {
        if !self.is_working() {
            return Err(say!("rollover-off"));
        } else if !has_new_work(&self.archive.active()) {
            return Err(say!("rollover-nothing-new"));
        }
        let [request, window] = [(); 2].map(|()| uuid::Uuid::new_v4().to_string());
        let details = Some(
            Record::RolloverRequest { request, window }
                .wrapped()
                .to_string(),
        );
        Ok(Reply {
            details,
            ..Reply::text(say!("rollover-accepted"))
        })
    }

    fn remaining(&self) -> Value {
        let host = &self.jobs.host;
        let (window, used) = (
            host.current()
                .map(|model| model.window)
                .filter(|&window| window > 0),
            host.context_tokens(),
        );
        let left = window
            .zip(used)
            .map(|(window, used)| window.saturating_sub(used));
        let percent = left
            .zip(window)
            .map(|(left, window)| (1000.0 * f64::from(left) / f64::from(window)).round() / 10.0);
        json!({ "windowId": self.window(), "contextWindow": window, "usedTokens": used, "remainingTokens": left, "remainingPercent": percent })
    }

    fn update_notes(
        &self,
        NoteChange {
            action,
            note,
            content,
        }: NoteChange,
    ) -> Result<Value, String> {
        let (name, append) = (
            note.trim_matches(' ').to_owned(),
            action == NoteAction::Append,
        );
        self.ledger().notes.check(&name, append, &content)?;
        let change = Record::Note {
            name: name.clone(),
            append,
            content,
        };
        self.archive
            .active()
            .append(&change, Vec::new())
            .map_err(|error| say!("not-saved", cause = crate::error::cause(&error)))?;
        Ok(json!({ "saved": name, "bytes": self.ledger().notes.get(&name).map(str::len) }))
    }
}

/// Since the last rollover the user has spoken, or a tool other than these four has run.
fn has_new_work(branch: &Branch) -> bool {
    let Some(opened) = branch.opening() else {
        return true;
    };
    let works = |at: usize| match branch.slots[at].role {
        Role::Result => {
            !TOOLS.contains(&branch.body(at).source.as_str()) || branch.slots[at].tokens > 1000
        }
        role => role == Role::User,
    };
    (opened..branch.slots.len()).any(works)
}
