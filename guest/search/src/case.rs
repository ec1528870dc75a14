//! Case folding that moves no byte, so a position in folded text is a position in the original.

/// The few letters whose lower case has another length, such as `İ`, stay as they are.
pub fn fold_char(c: char) -> char {
    let mut lower = c.to_lowercase();
    match (lower.next(), lower.next()) {
        (Some('ς'), _) => 'σ',
        (Some(lower), None) if lower.len_utf8() == c.len_utf8() => lower,
        _ => c,
    }
}

pub fn fold(text: &str) -> String {
    if text.is_ascii() {
        text.to_ascii_lowercase()
    } else {
        text.chars().map(fold_char).collect()
    }
}

/// Folds documents into one reused buffer.
pub struct Folder {
    buffer: Vec<u8>,
    /// An ASCII needle cannot match other letters, so the slow pass over them is skipped.
    beyond_ascii: bool,
}

impl Folder {
    pub fn new(beyond_ascii: bool) -> Self {
        Self {
            buffer: Vec::new(),
            beyond_ascii,
        }
    }

    pub fn fold(&mut self, text: &str) -> &[u8] {
        self.buffer.clear();
        self.buffer
            .extend(text.as_bytes().iter().map(u8::to_ascii_lowercase));
        if self.beyond_ascii && !text.is_ascii() {
            for (at, c) in text.char_indices().filter(|(_, c)| !c.is_ascii()) {
                fold_char(c).encode_utf8(&mut self.buffer[at..]);
            }
        }
        &self.buffer
    }
}
