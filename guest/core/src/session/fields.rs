//! Single facts about entries, and entries as whole messages.

use serde_json::{Value, json};

use super::{Kind, Log, Memo, MemoryLog, Message, Rewrite, Role};
use crate::hooks::MessageKey;
use crate::ports::Row;

const BRANCH_SUMMARY: &str = "branchSummary";

impl Log {
    pub fn error_message(&self, row: Row) -> Option<String> {
        self.one(row, "/message/errorMessage")
    }

    /// As pi's compaction lists them.
    pub fn modified_files(&self, compaction: Row) -> Vec<String> {
        self.one(compaction, "/details/modifiedFiles")
            .unwrap_or_default()
    }

    pub fn call_ids(&self, results: &[Row]) -> Vec<String> {
        self.each(results, "/message/toolCallId")
            .into_iter()
            .flatten()
            .collect()
    }

    /// The model's fold has its record in a result, and auto-fold in an entry of its own.
    fn attachment(&self, fold: Row, name: &str) -> String {
        let holder = if matches!(self.head(fold).kind, Kind::Message(_)) {
            "/message/details"
        } else {
            "/data"
        };
        format!("{holder}/{name}")
    }

    pub fn rewrite(&self, fold: Row, index: usize) -> Option<Rewrite> {
        self.one(fold, &self.attachment(fold, &format!("rewrites/{index}")))
    }

    pub fn note(&self, fold: Row, index: usize) -> Option<String> {
        self.one(fold, &self.attachment(fold, &format!("notes/{index}")))
    }

    pub fn memo(&self, fold: Row) -> Option<Memo> {
        self.one(fold, &self.attachment(fold, "memo"))
    }

    pub fn transcript(&self, fork_ended: Row) -> Option<MemoryLog> {
        self.one(fork_ended, "/data/transcript").map(MemoryLog::new)
    }

    /// Format 1 stored a notice as a message.
    pub fn notice_text(&self, row: Row) -> Option<String> {
        self.one(
            row,
            if self.head(row).is_format_1 {
                "/content"
            } else {
                "/data/text"
            },
        )
    }

    /// The system prompt that a compaction carries.
    pub fn carried_prompt(&self, compaction: Row) -> Option<Message> {
        self.one(compaction, "/systemMessage")
            .filter(Value::is_object)
            .map(Message)
    }

    /// Each as it was stored.
    pub fn messages(&self, rows: &[Row]) -> Vec<Message> {
        let entries = self
            .each::<Value>(rows, "")
            .into_iter()
            .map(Option::unwrap_or_default);
        rows.iter()
            .zip(entries)
            .map(|(&row, entry)| message(self.head(row).kind, entry))
            .collect()
    }

    /// Gives a message the content of this edit.
    pub fn apply_edit(&self, edit: Row, message: &mut Message) {
        message.0["content"] = self.one(edit, "/replacement/content").unwrap_or_default();
    }

    /// What each message is known by in a request.
    pub fn keys(&self, rows: &[Row]) -> Vec<MessageKey> {
        let mut keys = Vec::with_capacity(rows.len());
        let fields = [
            "/message/role",
            "/message/toolCallId",
            "/customType",
            "/message/timestamp",
        ];
        self.visit(rows, fields, |row, [role, call_id, custom_type, time]| {
            let role = match self.head(row).kind {
                Kind::Message(Role::Extension) => "custom",
                Kind::Message(Role::BranchSummary) => BRANCH_SUMMARY,
                _ => role.get().unwrap_or(""),
            };
            let time = || time.get::<f64>().map(|time| time.to_string());
            let tag = call_id
                .get()
                .or_else(|| custom_type.get())
                .or_else(time)
                .unwrap_or_default();
            keys.push(MessageKey {
                role: role.to_owned(),
                tag,
            });
        });
        keys
    }
}

/// Equal for a stored message and its copy in a request. Only that copy of a branch summary has a time.
pub fn identity(key: &MessageKey) -> (&str, &str) {
    (
        &key.role,
        if key.role == BRANCH_SUMMARY {
            ""
        } else {
            &key.tag
        },
    )
}

fn message(kind: Kind, mut entry: Value) -> Message {
    let summary = |role: &str| json!({ "role": role, "summary": entry["summary"], "timestamp": 0 });
    Message(match kind {
        Kind::Compaction { .. } => summary("compactionSummary"),
        Kind::Message(Role::BranchSummary) => summary(BRANCH_SUMMARY),
        Kind::Message(Role::Extension) => json!({
            "role": "custom",
            "customType": entry["customType"],
            "content": entry["content"],
            "display": entry["display"],
            "timestamp": 0,
        }),
        _ => entry["message"].take(),
    })
}
