//! Everything the model or the user reads lives in the crate's `text` folder, as sections under `## key` lines.

use std::fmt::Display;
use std::sync::LazyLock;

use hashbrown::HashMap;

const FILES: [&str; 11] = [
    include_str!("../../text/prompt.txt"),
    include_str!("../../text/fold.txt"),
    include_str!("../../text/steering.txt"),
    include_str!("../../text/project.txt"),
    include_str!("../../text/recall.txt"),
    include_str!("../../text/cues.txt"),
    include_str!("../../text/fork.txt"),
    include_str!("../../text/rollover.txt"),
    include_str!("../../text/savings.txt"),
    include_str!("../../text/views.txt"),
    include_str!("../../text/faults.txt"),
];

static SECTIONS: LazyLock<HashMap<&str, &str>> = LazyLock::new(|| {
    let sections = FILES.iter().flat_map(|file| file.split("## ").skip(1));
    sections
        .filter_map(|section| section.split_once('\n'))
        .map(|(key, text)| (key, text.trim_end()))
        .collect()
});

/// The text under a key, with each `{name}` filled in: `say!("key", name = value, other)`.
macro_rules! say {
    ($key:literal $(, $name:ident $(= $value:expr)?)* $(,)?) => {
        $crate::wording::fill($key, &[$((stringify!($name), &say!(@value $name $($value)?))),*])
    };
    (@value $name:ident) => { $name };
    (@value $name:ident $value:expr) => { $value };
}

mod errors;

/// One pass, so braces in a value stay text.
pub fn fill(key: &str, values: &[(&str, &dyn Display)]) -> String {
    let mut pieces = SECTIONS[key].split('{');
    let mut filled = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let known = piece
            .split_once('}')
            .and_then(|(name, rest)| Some((values.iter().find(|v| v.0 == name)?.1, rest)));
        match known {
            Some((value, rest)) => filled.extend([&value.to_string(), rest]),
            None => filled.extend(["{", piece]),
        }
    }
    filled
}

/// A token count as people say it: `850`, `4.2k`, `41k`, `1.3M`.
pub fn round(tokens: impl Into<u64>) -> String {
    match tokens.into() {
        n @ ..1_000 => n.to_string(),
        n @ ..9_950 => format!("{:.1}k", n as f64 / 1e3),
        n @ ..999_500 => format!("{:.0}k", n as f64 / 1e3),
        n => format!("{:.1}M", n as f64 / 1e6),
    }
}

/// Those that there are, one on each line.
pub fn lines(lines: impl IntoIterator<Item = Option<String>>) -> String {
    lines.into_iter().flatten().collect::<Vec<_>>().join("\n")
}

/// `1 message`, `2 messages`.
pub fn count(n: usize, noun: &str) -> String {
    format!("{n} {noun}{}", if n == 1 { "" } else { "s" })
}

/// The first `most` items, and how many more there are.
pub fn list(items: impl IntoIterator<Item = impl Display>, most: usize) -> String {
    let mut items = items.into_iter();
    let shown = items
        .by_ref()
        .take(most)
        .map(|item| item.to_string())
        .collect::<Vec<_>>()
        .join(", ");
    match items.count() {
        0 => shown,
        more => say!("and-more", shown, more),
    }
}

#[cfg(test)]
mod tests {
    use std::{collections::BTreeSet, fs, path::Path};

    fn keys_used(folder: &Path, keys: &mut BTreeSet<String>) {
        for path in fs::read_dir(folder)
            .unwrap()
            .map(|entry| entry.unwrap().path())
        {
            if path.is_dir() {
                keys_used(&path, keys);
                continue;
            }
            let source = fs::read_to_string(path).unwrap();
            let code = source
                .lines()
                .filter(|line| !line.trim_start().starts_with("//"))
                .collect::<String>();
            let calls = code.split(concat!("say", "!(")).skip(1);
            keys.extend(calls.filter_map(|call| {
                Some(
                    call.trim_start()
                        .strip_prefix('"')?
                        .split_once('"')?
                        .0
                        .into(),
                )
            }));
        }
    }

    #[test]
    fn every_key_is_both_written_and_used() {
        let mut used = BTreeSet::new();
        keys_used(
            &Path::new(env!("CARGO_MANIFEST_DIR")).join("src"),
            &mut used,
        );
        let written: BTreeSet<_> = super::SECTIONS.keys().map(|key| key.to_string()).collect();
        assert_eq!(
            used.symmetric_difference(&written).collect::<Vec<_>>(),
            Vec::<&String>::new()
        );
    }

    #[test]
    fn braces_in_a_value_stay_text() {
        assert_eq!(
            say!("and-more", shown = "{more}", more = 2),
            "{more} and 2 more"
        );
    }
}
