//! Tool calls and their results.

use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::ports::{Part, Reply};

/// A tool's result, or the words that refuse the call.
pub type Answer = Result<Reply, String>;

impl Reply {
    pub fn of(content: Vec<Part>) -> Self {
        Self {
            content,
            details: None,
            usage: None,
            is_error: false,
            terminate: false,
        }
    }

    pub fn text(text: String) -> Self {
        Self::of(vec![Part::Text(text)])
    }

    pub fn refusal(text: String) -> Self {
        Self {
            is_error: true,
            ..Self::text(text)
        }
    }

    /// Puts a line, if there is one, before everything else.
    pub fn after(mut self, line: Option<String>) -> Self {
        self.content.splice(..0, line.map(Part::Text));
        self
    }
}

pub fn arguments<T: DeserializeOwned>(arguments: &Value) -> Result<T, String> {
    T::deserialize(arguments).map_err(|cause| say!("bad-arguments", cause))
}

/// Some models fill every optional parameter, with nothing.
pub fn given(argument: &Option<String>) -> Option<&str> {
    argument
        .as_deref()
        .map(str::trim)
        .filter(|text| !text.is_empty())
}
