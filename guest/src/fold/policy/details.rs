//! Details: the paths, identifiers, codes and numbers that cannot be guessed once they are out of view.

/// Shorter ones turn up everywhere by chance.
const LEAST_BYTES: usize = 6;

pub fn details(text: &str) -> impl Iterator<Item = &str> {
    let words = text.split(|c: char| !c.is_ascii_alphanumeric() && !"_./-".contains(c));
    words.map(|word| word.trim_matches(['.', '/', '-'])).filter(|word| word.len() >= LEAST_BYTES && is_unusual(word))
}

/// No plain word, capitalised or not.
fn is_unusual(word: &str) -> bool {
    word.bytes().skip(1).any(|byte| !byte.is_ascii_lowercase()) && word.contains(char::is_alphanumeric)
}

/// A number of three digits or more, a `#12`, or a link: how actions name what they have made.
pub fn holds_id(text: &str) -> bool {
    let bytes = text.as_bytes();
    let has_number = bytes.windows(3).any(|three| three.iter().all(u8::is_ascii_digit));
    let has_reference = bytes.windows(2).any(|two| two[0] == b'#' && two[1].is_ascii_digit());
    has_number || has_reference || text.contains("://") || details(text).any(|word| word.contains(char::is_numeric))
}
