//! The names that the model uses: stamps for messages, handles for threads.

use std::fmt;

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use crate::error::{Refusal, Result};

/// The place of a user message or tool result among those of its branch, from 1.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
pub struct Stamp(pub u32);

impl Stamp {
    /// Takes `t13`, `T13`, `[t13]` and `13`.
    pub fn parse(typed: &str) -> Result<Self> {
        let bare = unwrap(typed);
        let digits = bare.strip_prefix(['t', 'T']).unwrap_or(bare);
        digits.parse().map(Self).map_err(|_| {
            Refusal::BadStamp {
                typed: typed.to_owned(),
            }
            .into()
        })
    }

    pub(crate) fn next(self) -> Self {
        Self(self.0.saturating_add(1))
    }

    /// As it stands in a message.
    pub(crate) fn tag(self) -> String {
        format!("[{self}]")
    }

    /// `t13-t27`, or `t13` alone.
    pub(crate) fn through(self, last: Self) -> String {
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

/// Names a thread, such as `ep-1a2b3c4d`. It is always well formed, so it can safely name a file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Handle {
    prefix: [u8; 2],
    number: u32,
}

impl Handle {
    pub(crate) fn random(prefix: &[u8; 2]) -> Self {
        Self {
            prefix: *prefix,
            number: uuid::Uuid::new_v4().as_fields().0,
        }
    }

    /// For threads whose handle is not stored: the same id always gives the same one.
    pub(crate) fn derived(prefix: &[u8; 2], id: &str) -> Self {
        let hash = Sha256::digest(id);
        Self {
            prefix: *prefix,
            number: u32::from_be_bytes([hash[0], hash[1], hash[2], hash[3]]),
        }
    }

    pub(crate) fn has_prefix(self, prefix: &[u8; 2]) -> bool {
        self.prefix == *prefix
    }

    /// Takes any letter case, and brackets or quotes around it.
    pub fn parse(typed: &str) -> Result<Self> {
        let lower = unwrap(typed).to_ascii_lowercase();
        let parsed = || {
            let (prefix, digits) = lower.split_once('-')?;
            let prefix: [u8; 2] = prefix.as_bytes().try_into().ok()?;
            let is_well_formed = prefix.iter().all(u8::is_ascii_lowercase)
                && digits.len() == 8
                && !digits.starts_with('+');
            let number = u32::from_str_radix(digits, 16)
                .ok()
                .filter(|_| is_well_formed)?;
            Some(Self { prefix, number })
        };
        parsed().ok_or_else(|| {
            Refusal::BadHandle {
                typed: typed.to_owned(),
            }
            .into()
        })
    }
}

impl fmt::Display for Handle {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let [first, second] = self.prefix.map(char::from);
        write!(f, "{first}{second}-{:08x}", self.number)
    }
}

impl TryFrom<String> for Handle {
    type Error = crate::Error;

    fn try_from(stored: String) -> Result<Self> {
        Self::parse(&stored)
    }
}

impl From<Handle> for String {
    fn from(handle: Handle) -> Self {
        handle.to_string()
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
        assert_eq!(
            Handle::parse(" [EP-1A2B3C4D] ").unwrap().to_string(),
            "ep-1a2b3c4d"
        );
        for typed in [
            "../../etc/passwd",
            "..-1a2b3c4d",
            "fk-../1a2b3",
            "ep-1a2b3c4d/x",
        ] {
            assert!(Handle::parse(typed).is_err(), "{typed}");
        }
    }
}
