//! Details: the paths, identifiers, codes and numbers that cannot be guessed once they are out of view.

/// Shorter ones turn up everywhere by chance.
const LEAST_BYTES: usize = 6;

pub fn details(text: &str) -> impl Iterator<Item = &str> {
    let words = text.split(|c: char| !c.is_ascii_alphanumeric() && !"_./-".contains(c));
    words
        .map(|word| word.trim_matches(['.', '/', '-']))
        .filter(|word| word.len() >= LEAST_BYTES && is_unusual(word))
}

/// No plain word, capitalised or not.
fn is_unusual(word: &str) -> bool {
    word.bytes().skip(1).any(|byte| !byte.is_ascii_lowercase())
        && word.contains(char::is_alphanumeric)
}

/// A link, a `#12` or a `job-4711`: how services name what they have made.
pub fn names_something_new(text: &str) -> bool {
    let bytes = text.as_bytes();
    let has_reference = bytes
        .windows(2)
        .any(|two| two[0] == b'#' && two[1].is_ascii_digit());
    let has_label = bytes.windows(5).any(|five| {
        five[0].is_ascii_alphabetic() && five[1] == b'-' && five[2..].iter().all(u8::is_ascii_digit)
    });
    has_reference || has_label || text.contains("://")
}

/// Those, or any longer number or code.
pub fn holds_id(text: &str) -> bool {
    let has_number = text
        .as_bytes()
        .windows(3)
        .any(|three| three.iter().all(u8::is_ascii_digit));
    has_number
        || names_something_new(text)
        || details(text).any(|word| word.contains(char::is_numeric))
}
