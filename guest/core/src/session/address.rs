//! The names that the model uses: stamps for turns, handles for threads.

use std::fmt;

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use crate::text;

/// The place of a user message or tool result among those of its branch, from 1.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Stamp(pub u32);

impl Stamp {
    /// Takes `t13`, `T13`, `[t13]` and `13`.
    pub fn parse(typed: &str) -> Result<Self, String> {
        let bare = unwrap(typed);
        let digits = bare.strip_prefix(['t', 'T']).unwrap_or(bare);
        digits
            .parse()
            .map(Self)
            .map_err(|_| say!("bad-stamp", typed = text::one_line(typed, 40)))
    }

    pub fn next(self) -> Self {
        Self(self.0.saturating_add(1))
    }

    /// As it stands in a message.
    pub fn tag(self) -> String {
        format!("[{self}]")
    }

    /// `t13-t27`, or `t13` alone.
    pub fn through(self, last: Self) -> String {
        if self == last {
            self.to_string()
        } else {
            format!("{self}-{last}")
        }
    }
}

impl fmt::Display for Stamp {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "t{}", self.0)
    }
}

pub fn new_handle(prefix: &str) -> String {
    format!("{prefix}-{:08x}", uuid::Uuid::new_v4().as_fields().0)
}

/// For threads whose handle is not stored: the same id always gives the same one.
pub fn derived_handle(prefix: &str, id: &str) -> String {
    let hash = Sha256::digest(id);
    format!(
        "{prefix}-{:08x}",
        u32::from_be_bytes([hash[0], hash[1], hash[2], hash[3]])
    )
}

/// Only a well-formed handle gets through, so one can safely name a file.
pub fn parse_handle(typed: &str) -> Result<String, String> {
    let handle = unwrap(typed).to_ascii_lowercase();
    let well_formed = handle.split_once('-').is_some_and(|(prefix, id)| {
        let hex = id.len() == 8 && id.bytes().all(|b| b.is_ascii_hexdigit());
        hex && prefix.len() == 2 && prefix.bytes().all(|b| b.is_ascii_lowercase())
    });
    if well_formed {
        Ok(handle)
    } else {
        Err(say!("bad-handle", typed = text::one_line(typed, 40)))
    }
}

fn unwrap(typed: &str) -> &str {
    typed.trim_matches(|c: char| c.is_whitespace() || "[]`'\"\u{feff}".contains(c))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn stamps_as_people_type_them() {
        for typed in ["t13", "T13", "[t13]", " 13 ", "`t13`\r\n"] {
            assert_eq!(Stamp::parse(typed), Ok(Stamp(13)), "{typed}");
        }
        for typed in ["", "t", "t-1", "t1-t4", "t99999999999"] {
            assert!(Stamp::parse(typed).is_err(), "{typed}");
        }
    }

    #[test]
    fn a_handle_is_never_a_path() {
        assert_eq!(parse_handle(" [EP-1A2B3C4D] ").unwrap(), "ep-1a2b3c4d");
        for typed in [
            "../../etc/passwd",
            "..-1a2b3c4d",
            "fk-../1a2b3",
            "ep-1a2b3c4d/x",
        ] {
            assert!(parse_handle(typed).is_err(), "{typed}");
        }
    }
}
