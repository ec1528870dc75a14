//! What is stored beside a record: it is bulky or for the host, and only read on demand.

use serde::{Serialize, Serializer};
use serde_json::Value;

use super::{Memo, Rewrite};

#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Attachments {
    /// Of a notice for the model.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub text: Option<String>,
    #[serde(skip_serializing_if = "Vec::is_empty", serialize_with = "by_position")]
    pub rewrites: Vec<Rewrite>,
    #[serde(skip_serializing_if = "Vec::is_empty", serialize_with = "by_position")]
    pub notes: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub memo: Option<Memo>,
    /// A fork's entries.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub transcript: Option<Vec<Value>>,
    /// The line that a host shows for a result.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub label: Option<String>,
    /// For a rollover: the entry from which the old window stays in view.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub first_kept_entry_id: Option<String>,
}

impl Attachments {
    /// As a result's `details`, where there is no record.
    pub fn to_json_text(&self) -> String {
        serde_json::json!(self).to_string()
    }
}

/// A list as an object keyed by position, of which any host can read one item alone.
fn by_position<T: Serialize, S: Serializer>(items: &[T], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_map(
        items
            .iter()
            .enumerate()
            .map(|(at, item)| (at.to_string(), item)),
    )
}
