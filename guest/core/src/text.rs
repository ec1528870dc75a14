//! Makes text safe to show, cuts it to size and estimates its tokens.

/// Removes terminal controls. Tabs and line ends stay, and a lone carriage return ends a line.
pub fn clean(text: String) -> String {
    // 0xC2 starts the C1 controls. Folding without an early exit lets this run on vectors.
    let suspect = |b: u8| (b < 0x20) & (b != b'\n') & (b != b'\t') | (b == 0x7f) | (b == 0xc2);
    if text
        .bytes()
        .fold(0, |found, b| found | u8::from(suspect(b)))
        == 0
    {
        return text;
    }
    let (mut cleaned, mut rest) = (String::with_capacity(text.len()), text.as_str());
    while let Some(at) = rest.bytes().position(suspect) {
        cleaned += &rest[..at];
        let (length, kept) = match rest.as_bytes()[at..] {
            [b'\r', b'\n', ..] => (2, "\r\n"),
            [b'\r', ..] => (1, "\n"),
            [0x1b, b'[', ref tail @ ..] | [0xc2, 0x9b, ref tail @ ..] => {
                (2 + ending(tail, b' '..=b'?', b'@'), "")
            }
            [0x1b, b']' | b'P' | b'X' | b'^' | b'_', ref tail @ ..] => {
                (2 + control_string(tail), "")
            }
            [0x1b, ref tail @ ..] => (1 + ending(tail, b' '..=b'/', b'0'), ""),
            [0xc2, ..0xa0, ..] => (2, ""),
            [0xc2, ..] => (2, &rest[at..at + 2]),
            _ => (1, ""),
        };
        cleaned += kept;
        rest = &rest[at + length..];
    }
    cleaned + rest
}

/// The length of a sequence's middle and its final byte, or 0 if it has none (ECMA-48, 5.4).
fn ending(tail: &[u8], middle: std::ops::RangeInclusive<u8>, least_final: u8) -> usize {
    let last = tail.iter().position(|b| !middle.contains(b));
    last.filter(|&at| (least_final..=b'~').contains(&tail[at]))
        .map_or(0, |at| at + 1)
}

/// A title or link must end on its own line, so that a stray opener cannot swallow what follows.
fn control_string(tail: &[u8]) -> usize {
    match memchr::memchr3(0x07, 0x1b, b'\n', tail).map(|at| (at, &tail[at..])) {
        Some((at, [0x07, ..])) => at + 1,
        Some((at, [0x1b, b'\\', ..])) => at + 2,
        _ => 0,
    }
}

/// The start of the text, at most `bytes` long.
pub fn head(text: &str, bytes: usize) -> &str {
    &text[..text.floor_char_boundary(bytes)]
}

/// The text, ending in an ellipsis if it had to be cut.
pub fn clip(text: &str, bytes: usize) -> String {
    if text.len() <= bytes {
        text.to_owned()
    } else {
        format!("{}…", head(text, bytes))
    }
}

/// The text on one clean line of at most `bytes`.
pub fn one_line(text: &str, bytes: usize) -> String {
    let cleaned = clean(head(text.trim_start(), bytes * 4).to_owned());
    clip(
        &cleaned.split_whitespace().collect::<Vec<_>>().join(" "),
        bytes,
    )
}

/// Code runs at about three characters a token and Chinese at about one, and both are three bytes.
pub const BYTES_PER_TOKEN: usize = 3;

pub fn tokens(bytes: usize) -> u32 {
    bytes.div_ceil(BYTES_PER_TOKEN) as u32
}

pub fn bytes(tokens: u32) -> usize {
    (tokens as usize).saturating_mul(BYTES_PER_TOKEN)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn controls_go_and_text_stays() {
        let dirty =
            "\x1b[31mred\x1b[0m\tx\r\n\x1b]0;title\x07a\rb\u{9b}2J\x00 ©\x1b]52;never ends\nnext";
        assert_eq!(clean(dirty.into()), "red\tx\r\na\nb ©52;never ends\nnext");
    }

    #[test]
    fn fuzzed_text_comes_out_without_controls() {
        let texts = r"[\x1b\[\]\\\x07\u{9b}\u{85}\r\n;3m©中\x00\x7f]{10}";
        crate::property::check(20_000, texts, |text| {
            let cleaned = clean(text).replace("\r\n", "");
            assert!(!cleaned.contains(|c: char| c.is_control() && c != '\n'));
        });
    }

    #[test]
    fn chinese_counts_a_token_a_character() {
        assert_eq!(tokens("数据库连接失败".len()), 7);
    }
}
