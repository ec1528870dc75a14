//! Our tools' arguments and results.

use serde::de::DeserializeOwned;

use crate::error::{Error, Refusal, Result};
use crate::ports::{Part, Reply};
use crate::session::Call;

impl Reply {
    pub(crate) fn of(content: Vec<Part>) -> Self {
        Self {
            content,
            ..Self::default()
        }
    }

    pub(crate) fn text(text: String) -> Self {
        Self::of(vec![Part::Text(text)])
    }

    pub(crate) fn failure(text: String) -> Self {
        Self {
            is_error: true,
            ..Self::text(text)
        }
    }

    /// Puts a line, if there is one, before everything else.
    pub(crate) fn after(mut self, line: Option<String>) -> Self {
        self.content.splice(..0, line.map(Part::Text));
        self
    }
}

impl From<Error> for Reply {
    fn from(error: Error) -> Self {
        Self::failure(error.to_string())
    }
}

pub fn arguments<T: DeserializeOwned>(call: &Call) -> Result<T> {
    T::deserialize(&call.arguments).map_err(|cause| {
        Refusal::BadArguments {
            cause: cause.to_string(),
        }
        .into()
    })
}

/// Some models fill every optional parameter, with nothing.
pub fn given(argument: &Option<String>) -> Option<&str> {
    argument
        .as_deref()
        .map(str::trim)
        .filter(|text| !text.is_empty())
}
