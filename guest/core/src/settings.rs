//! The `episodes` block of pi's settings, and the few of pi's own that matter here.

use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::ports::ModelInfo;

#[derive(Clone, Debug, PartialEq)]
pub struct Settings {
    pub auto_fold: bool,
    pub auto_fold_keep: Keep,
    pub auto_fold_start_tokens: Option<u32>,
    pub auto_fold_keep_tools: Vec<String>,
    pub recall_project: bool,
    pub open_reminder: bool,
    pub open_reminder_max_tokens: u32,
    pub compaction_notice: bool,
    pub fork_timeout_ms: u32,
    pub block_images: bool,
    compaction: Value,
}

/// How much old text auto-fold carries.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Keep {
    Less,
    Normal,
    More,
}

impl Keep {
    fn parse(value: &Value) -> Option<Self> {
        match value.as_str()?.trim().to_lowercase().as_str() {
            "less" => Some(Self::Less),
            "normal" => Some(Self::Normal),
            "more" => Some(Self::More),
            _ => None,
        }
    }
}

impl From<Keep> for Value {
    fn from(keep: Keep) -> Self {
        format!("{keep:?}").to_lowercase().into()
    }
}

/// pi's default for `compaction.keepRecentTokens`.
const KEEP_RECENT_TOKENS: u32 = 20_000;
/// pi's default for `compaction.reserveTokens`.
const RESERVE_TOKENS: u32 = 16_384;
/// pi's default for a model that states no window.
const DEFAULT_WINDOW: u32 = 128_000;

/// What people may call the block, as [`letters`] gives it. A name comes before any that it starts with.
const BLOCK_NAMES: [&str; 4] = ["episodes", "episode", "pleat", "pipleat"];

impl Settings {
    /// From [`User::settings`](crate::ports::User::settings), with any complaints.
    pub fn unpack(packed: &[u8]) -> (Self, Vec<String>) {
        match rmp_serde::from_slice(packed) {
            Ok(all) => Self::parse(&all),
            Err(_) if packed.is_empty() => Self::parse(&Value::Null),
            Err(cause) => (
                Self::parse(&Value::Null).0,
                vec![say!("settings-unreadable", cause)],
            ),
        }
    }

    /// A wrong value gets its default and adds a complaint that names the key.
    pub fn parse(all: &Value) -> (Self, Vec<String>) {
        let mut block = Block {
            values: &all["episodes"],
            known: Vec::new(),
            complaints: Vec::new(),
        };
        let flag = say!("setting-flag");
        let mut settings = Self {
            auto_fold: block.get("autoFold", true, &flag),
            auto_fold_keep: block.checked(
                "autoFoldKeep",
                Keep::Normal,
                &say!("setting-keep"),
                Keep::parse,
            ),
            auto_fold_start_tokens: block.checked(
                "autoFoldStartTokens",
                None,
                &say!("setting-tokens"),
                |value| u32::deserialize(value).ok().map(Some),
            ),
            auto_fold_keep_tools: block.get(
                "autoFoldKeepTools",
                Vec::new(),
                &say!("setting-names"),
            ),
            recall_project: block.get("recallProject", false, &flag),
            open_reminder: block.get("openReminder", true, &flag),
            open_reminder_max_tokens: block.positive("openReminderMaxTokens", 300),
            compaction_notice: block.get("compactionNotice", true, &flag),
            fork_timeout_ms: block.positive("forkTimeoutMs", 30 * 60_000),
            block_images: all["images"]["blockImages"] == true,
            compaction: all["compaction"].clone(),
        };
        for name in &mut settings.auto_fold_keep_tools {
            *name = name.trim().to_owned();
        }
        let others = all
            .as_object()
            .into_iter()
            .flatten()
            .filter(|(key, _)| *key != "episodes");
        let strays: Vec<String> = others
            .filter_map(|(key, value)| stray(key, value, &block.known))
            .collect();
        (settings, [block.finish(), strays].concat())
    }

    /// The context size at which pi compacts.
    pub fn usable_window(&self, model: &ModelInfo) -> u32 {
        let reserve = self.compaction_tokens(model, "reserveTokens", RESERVE_TOKENS);
        window(model).saturating_sub(reserve).max(window(model) / 4)
    }

    /// The size that auto-fold stays under. In a small window that is more, as pi finds nothing to
    /// compact until the context is larger than what a compaction keeps.
    pub fn fold_window(&self, model: &ModelInfo) -> u32 {
        // pi counts four characters to a token, and we count three.
        let kept = self
            .compaction_tokens(model, "keepRecentTokens", KEEP_RECENT_TOKENS)
            .saturating_mul(4)
            / 3;
        self.usable_window(model)
            .max(kept.min(window(model) / 5 * 4))
    }

    fn compaction_tokens(&self, model: &ModelInfo, key: &str, default: u32) -> u32 {
        let own = &self.compaction["modelOverrides"][format!("{}/{}", model.provider, model.id)];
        let set = [own, &self.compaction]
            .into_iter()
            .find_map(|level| level[key].as_u64());
        set.map_or(default, |tokens| tokens.try_into().unwrap_or(u32::MAX))
    }
}

fn window(model: &ModelInfo) -> u32 {
    if model.window == 0 {
        DEFAULT_WINDOW
    } else {
        model.window
    }
}

/// A key without its case and punctuation.
fn letters(key: &str) -> String {
    key.chars()
        .filter(|c| c.is_alphanumeric())
        .flat_map(char::to_lowercase)
        .collect()
}

/// The complaint about a top-level key that was meant for us. Any other is pi's or another extension's.
fn stray(written: &str, value: &Value, known: &[&'static str]) -> Option<String> {
    let own_key = |spelling: &str| known.iter().find(|key| letters(key) == spelling);
    let (spelling, shown) = (letters(written), crate::text::one_line(written, 60));
    let after_block = BLOCK_NAMES
        .into_iter()
        .find_map(|name| spelling.strip_prefix(name));
    if let Some(key) = own_key(after_block.unwrap_or(&spelling)) {
        return Some(say!("setting-misplaced", written = shown, key));
    }
    let first_part = letters(written.split('.').next().unwrap_or_default());
    let holds_own_key = || {
        value
            .as_object()
            .is_some_and(|block| block.keys().any(|key| own_key(&letters(key)).is_some()))
    };
    // The singular is a common word, so it takes one of our keys to show that we are meant.
    let is_ours =
        BLOCK_NAMES.contains(&first_part.as_str()) && (first_part != "episode" || holds_own_key());
    is_ours.then(|| say!("setting-block-misnamed", written = shown))
}

struct Block<'a> {
    values: &'a Value,
    known: Vec<&'static str>,
    complaints: Vec<String>,
}

impl Block<'_> {
    fn get<T: DeserializeOwned + Clone + Into<Value>>(
        &mut self,
        key: &'static str,
        default: T,
        expected: &str,
    ) -> T {
        self.checked(key, default, expected, |value| T::deserialize(value).ok())
    }

    /// The upper bound is the longest delay that JavaScript timers take.
    fn positive(&mut self, key: &'static str, default: u32) -> u32 {
        let valid = |value: &Value| {
            value
                .as_u64()
                .filter(|n| (1..=i32::MAX as u64).contains(n))
                .map(|n| n as u32)
        };
        self.checked(
            key,
            default,
            &say!("setting-positive", most = i32::MAX),
            valid,
        )
    }

    fn checked<T: Clone + Into<Value>>(
        &mut self,
        key: &'static str,
        default: T,
        expected: &str,
        read: impl Fn(&Value) -> Option<T>,
    ) -> T {
        self.known.push(key);
        let Some(value) = self.values.get(key) else {
            return default;
        };
        read(value).unwrap_or_else(|| {
            let value = crate::text::one_line(&value.to_string(), 60);
            self.complaints.push(say!(
                "setting-wrong",
                key,
                value,
                expected,
                default = default.clone().into()
            ));
            default
        })
    }

    fn finish(mut self) -> Vec<String> {
        match self.values {
            Value::Null => {}
            Value::Object(values) => {
                let unknown = values
                    .keys()
                    .filter(|key| !self.known.contains(&key.as_str()));
                let known = self.known.join(", ");
                let complain = |key: &String| {
                    say!(
                        "setting-unknown",
                        key = crate::text::one_line(key, 60),
                        known
                    )
                };
                self.complaints.extend(unknown.map(complain));
            }
            _ => self.complaints.push(say!("setting-not-object")),
        }
        self.complaints
    }
}
