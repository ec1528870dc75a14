//! Makes text safe to show, cuts it to size and estimates its tokens.

use std::sync::LazyLock;

use regex_automata::meta::Regex;

/// Escape sequences (CSI, then strings such as OSC, then the short ones), CRLF, and lone controls.
/// A string sequence must end on its own line, so a stray opener cannot swallow what follows it.
static CONTROLS: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(concat!(
        r"(?:\x1b\[|\x9b)[0-?]*[ -/]*[@-~]|\x1b[\]PX^_][^\x07\x1b\n]*(?:\x07|\x1b\\)|\x1b[ -/]*[0-~]",
        r"|\r\n|[\x00-\x08\x0b-\x1f\x7f-\x9f]"
    ))
    .expect("the pattern is fixed")
});

/// Removes terminal controls. Tabs and line ends stay, and a lone carriage return ends a line.
pub fn clean(text: String) -> String {
    // 0xC2 starts the C1 controls. Folding without an early exit lets this run on vectors.
    let suspect = |b: u8| (b < 0x20) & (b != b'\n') & (b != b'\t') | (b == 0x7f) | (b == 0xc2);
    if text.bytes().fold(0, |found, b| found | u8::from(suspect(b))) == 0 {
        return text;
    }
    let mut cleaned = String::with_capacity(text.len());
    let mut copied = 0;
    for control in CONTROLS.find_iter(&text) {
        cleaned += &text[copied..control.start()];
        cleaned += match &text[control.range()] {
            "\r\n" => "\r\n",
            "\r" => "\n",
            _ => "",
        };
        copied = control.end();
    }
    cleaned + &text[copied..]
}

/// The start of the text, at most `bytes` long.
pub fn head(text: &str, bytes: usize) -> &str {
    &text[..text.floor_char_boundary(bytes)]
}

/// The text, ending in an ellipsis if it had to be cut.
pub fn clip(text: &str, bytes: usize) -> String {
    if text.len() <= bytes { text.to_owned() } else { format!("{}…", head(text, bytes)) }
}

/// The text on one clean line of at most `bytes`.
pub fn one_line(text: &str, bytes: usize) -> String {
    let cleaned = clean(head(text.trim_start(), bytes * 4).to_owned());
    clip(&cleaned.split_whitespace().collect::<Vec<_>>().join(" "), bytes)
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
        let dirty = "\x1b[31mred\x1b[0m\tx\r\n\x1b]0;title\x07a\rb\u{9b}2J\x00 ©\x1b]52;never ends\nnext";
        assert_eq!(clean(dirty.into()), "red\tx\r\na\nb ©52;never ends\nnext");
    }

    #[test]
    fn chinese_counts_a_token_a_character() {
        assert_eq!(tokens("数据库连接失败".len()), 7);
    }
}
