//! Splits text into chunks (words and identifiers), and a chunk into its parts.

use std::ops::Range;

use wide::u8x16;

/// Longer runs are data rather than words, and only their start is indexed.
const LONGEST_CHUNK: usize = 128;

/// Calls `emit` for each run of letters, digits and underscores. Scripts that are written without
/// spaces give overlapping pairs of characters instead.
#[inline(always)]
pub fn each(text: &str, mut emit: impl FnMut(Range<usize>)) {
    let (blocks, rest) = text.as_bytes().as_chunks::<64>();
    let mut last = [0; 64];
    last[..rest.len()].copy_from_slice(rest);
    let (mut start, mut inside, mut ascii_from) = (0, false, 0);
    let mut pieces = Vec::new();
    for (number, block) in blocks.iter().chain([&last]).enumerate() {
        let (word, high) = classify(block);
        if high != 0 {
            ascii_from = number * 64 + 64 - high.leading_zeros() as usize;
        }
        let mut edges = word ^ (word << 1 | u64::from(inside));
        while edges != 0 {
            let at = number * 64 + edges.trailing_zeros() as usize;
            edges &= edges - 1;
            inside = !inside;
            if inside {
                start = at;
            } else if start >= ascii_from {
                emit(start..at.min(start + LONGEST_CHUNK));
            } else {
                split_beyond_ascii(text, start..at, &mut pieces);
                pieces.drain(..).for_each(&mut emit);
            }
        }
    }
}

/// One bit a byte: those that may belong to a word, and those beyond ASCII.
#[inline(always)]
fn classify(block: &[u8; 64]) -> (u64, u64) {
    let (mut word, mut high) = (0, 0);
    for (number, lane) in block.as_chunks::<16>().0.iter().enumerate() {
        let bytes = u8x16::from(*lane);
        let within = |bytes: u8x16, first: u8, last: u8| {
            (bytes - u8x16::splat(first)).simd_le(u8x16::splat(last - first))
        };
        let letters = within(bytes | u8x16::splat(0x20), b'a', b'z');
        let in_word =
            letters | within(bytes, b'0', b'9') | bytes.simd_eq(u8x16::splat(b'_')) | bytes;
        word |= u64::from(in_word.to_bitmask()) << (number * 16);
        high |= u64::from(bytes.to_bitmask()) << (number * 16);
    }
    (word, high)
}

#[derive(Clone, Copy, PartialEq)]
enum Script {
    None,
    Spaced,
    Unspaced,
}

fn script(c: char) -> Script {
    match c as u32 {
        _ if c.is_ascii() => Script::Spaced,
        // The marks that end a sentence in Indic scripts and in Tibetan, and the katakana middle dot.
        0x964 | 0x965 | 0xF0B..=0xF12 | 0x30FB => Script::None,
        // Thai, Lao, Tibetan, Myanmar; Khmer; kana; Han; Hangul, whose words carry their particles.
        0xE00..=0x109F | 0x1780..=0x17FF | 0x3040..=0x30FF | 0xFF66..=0xFF9F => Script::Unspaced,
        0x3005 | 0x3400..=0x9FFF | 0xF900..=0xFAFF | 0x20000..=0x323AF | 0xAC00..=0xD7AF => {
            Script::Unspaced
        }
        // Combining marks belong to their word.
        0x300..=0x36F | 0x900..=0xDFF => Script::Spaced,
        _ if c.is_alphanumeric() => Script::Spaced,
        _ => Script::None,
    }
}

pub fn is_unspaced(chunk: &str) -> bool {
    chunk.starts_with(|c| script(c) == Script::Unspaced)
}

#[inline(never)]
fn split_beyond_ascii(text: &str, run: Range<usize>, pieces: &mut Vec<Range<usize>>) {
    let characters = text[run.clone()]
        .char_indices()
        .map(|(at, c)| (run.start + at, c.len_utf8(), script(c)));
    let (mut start, mut previous, mut kind) = (run.start, run.start, Script::None);
    for (at, length, next) in characters.chain([(run.end, 0, Script::None)]) {
        match kind {
            Script::Unspaced if next == kind => pieces.push(previous..at + length),
            Script::Unspaced if previous == start => pieces.push(start..at),
            Script::Spaced if next != kind => {
                pieces.push(start..text.floor_char_boundary(at.min(start + LONGEST_CHUNK)))
            }
            _ => {}
        }
        if next != kind {
            (start, kind) = (at, next);
        }
        previous = at;
    }
}

/// `parseHTTPHeader_v2` gives `parse`, `HTTP`, `Header`, `v`, `2`. A hash is not split at its digits.
pub fn parts(chunk: &str) -> Vec<&str> {
    if is_unspaced(chunk) {
        return chunk.split_inclusive(|_| true).collect();
    }
    let mut parts = Vec::new();
    for piece in chunk.split('_').filter(|piece| !piece.is_empty()) {
        let digit_edges = piece
            .as_bytes()
            .windows(2)
            .filter(|pair| pair[0].is_ascii_digit() != pair[1].is_ascii_digit());
        if digit_edges.count() > 3 {
            parts.push(piece);
            continue;
        }
        let (mut start, mut characters) = (0, piece.char_indices().peekable());
        let mut before = characters.next().map_or(' ', |first| first.1);
        while let Some((at, c)) = characters.next() {
            let lower_follows = characters.peek().is_some_and(|next| next.1.is_lowercase());
            let hump = c.is_uppercase() && (before.is_lowercase() || lower_follows);
            if hump || c.is_ascii_digit() != before.is_ascii_digit() {
                parts.push(&piece[start..at]);
                start = at;
            }
            before = c;
        }
        parts.push(&piece[start..]);
    }
    parts
}
