//! What can go wrong. The words for each case are in `wording`.

use crate::ports::PortError;

/// A result with our [`Error`].
pub type Result<T> = std::result::Result<T, Error>;

/// Temporary.
#[derive(Clone, Debug, PartialEq)]
pub struct Error(pub String);
impl From<String> for Error {
    fn from(text: String) -> Self {
        Self(text)
    }
}
impl std::fmt::Display for Error {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str(&self.0)
    }
}
impl std::error::Error for Error {}
pub fn cause(error: &PortError) -> String {
    match error {
        PortError::Unavailable => say!("cause-unavailable"),
        PortError::NotFound => say!("cause-not-found"),
        PortError::TimedOut => say!("cause-timed-out"),
        PortError::TooLarge => say!("cause-too-large"),
        PortError::Failed(cause) => crate::text::one_line(cause, 300),
    }
}
