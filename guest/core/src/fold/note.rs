//! Reads the parts of a note that we use: its title and its open items.

use crate::text;

const MOST_ITEMS: usize = 30;
const ITEM_BYTES: usize = 400;

pub fn title(note: &str) -> String {
    text::one_line(note.trim_start().lines().next().unwrap_or_default(), 120)
}

/// The text of each `Open:` line, and the items of any list under it.
pub fn open_items(note: &str) -> Vec<String> {
    let (mut items, mut lines) = (Vec::new(), note.lines().peekable());
    while let Some(line) = lines.next() {
        let Some(rest) = after_label(line) else {
            continue;
        };
        items.push(rest.to_owned());
        // Under a label that is itself a list item, its neighbours are not its items.
        let least_indent = bullet(line).map_or(0, |_| indent(line) + 1);
        let belongs = |line: &&str| {
            line.trim().is_empty()
                || indent(line) >= least_indent && (bullet(line).is_some() || indent(line) > 0)
        };
        while let Some(line) = lines.next_if(belongs) {
            match (bullet(line), items.last_mut()) {
                (None, Some(item)) => item.extend([" ", line.trim()]),
                (item, _) => items.extend(item.map(str::to_owned)),
            }
        }
    }
    let nothing = |item: &str| {
        let word = item
            .trim_matches(|c: char| !c.is_alphanumeric())
            .to_lowercase();
        ["", "none", "nothing", "n/a"].contains(&word.as_str())
    };
    items
        .iter()
        .filter(|item| !nothing(item))
        .take(MOST_ITEMS)
        .map(|item| text::one_line(item, ITEM_BYTES))
        .collect()
}

/// The label may start the line or a sentence in it, and may be in bold.
fn after_label(line: &str) -> Option<&str> {
    let lower = line.to_ascii_lowercase();
    lower.match_indices("open").find_map(|(at, word)| {
        let before = line[..at].trim_end_matches(['*', '_', '#', ' ', '\t', '\u{feff}']);
        let starts = before.trim_matches(['-', '+', '•', ' ']).is_empty()
            || before.ends_with(['.', ';', '!']) && before.len() < at;
        let after = &lower[at + word.len()..];
        let rest = after
            .strip_prefix(" items")
            .unwrap_or(after)
            .trim_start_matches(['*', '_'])
            .strip_prefix([':', '：'])?;
        starts.then(|| {
            line[line.len() - rest.len()..]
                .trim_start_matches(['*', '_'])
                .trim()
        })
    })
}

fn indent(line: &str) -> usize {
    line.len() - line.trim_start().len()
}

pub(super) fn bullet(line: &str) -> Option<&str> {
    let line = line.trim_start();
    let unnumbered = line.trim_start_matches(|c: char| c.is_ascii_digit());
    let marks: &[char] = if unnumbered.len() < line.len() {
        &['.', ')']
    } else {
        &['-', '*', '+', '•']
    };
    Some(unnumbered.strip_prefix(marks)?.strip_prefix(' ')?.trim())
}

#[cfg(test)]
mod tests {
    use super::open_items;

    #[test]
    fn open_items_as_models_write_them() {
        let cases: [(&str, &[&str]); 8] = [
            ("Done.\nOpen: remove the flag", &["remove the flag"]),
            (
                "OPEN:\r\n\r\n- one\r\n  more\r\n2) two\r\nFiles: a.rs\r\n- not open",
                &["one more", "two"],
            ),
            ("**Open:** one\n* two", &["one", "two"]),
            ("- open: one\n  - two\n- Result: fine", &["one", "two"]),
            (
                "Build passes. Open: bump the version",
                &["bump the version"],
            ),
            ("Open: none.", &[]),
            ("failed to open: a.txt", &[]),
            ("calls fs.open: slow", &[]),
        ];
        for (note, items) in cases {
            assert_eq!(open_items(note), items, "{note:?}");
        }
    }

    #[test]
    fn fuzzed_notes_give_single_lines() {
        let pieces = &[
            "Open", ":", "：", "\n", " ", "- ", "1.", "İ", "**", ". ", " items", "中",
        ];
        crate::property::check(5000, crate::property::joined(pieces, 12), |note| {
            assert!(
                open_items(&note)
                    .iter()
                    .all(|item| !item.is_empty() && !item.contains('\n'))
            );
        });
    }
}
