//! Turns a query into words, and each word into the chunks that count as it.

use super::vocabulary::{Symbol, Vocabulary};
use super::{case, chunks};

/// Further words add nothing to a ranking but time.
const MOST_WORDS: usize = 48;

/// What a near match is worth beside an exact one.
const PREFIX_WEIGHT: f32 = 0.6;
const TYPO_WEIGHT: f32 = 0.45;

pub struct Word {
    /// Case-folded.
    pub text: String,
    /// A path or dotted name has several atoms, and a document needs them all. Each lists its
    /// chunks with their weights, best first.
    pub atoms: Vec<Vec<(Symbol, f32)>>,
}

pub fn words(vocabulary: &Vocabulary, query: &str) -> Vec<Word> {
    let mut words: Vec<Word> = Vec::new();
    for typed in query.split_whitespace() {
        let mut ranges = Vec::new();
        chunks::each(typed, |range| ranges.push(range));
        // Without spaces to go by, each pair of characters is a word.
        let apart = ranges
            .iter()
            .any(|range| chunks::is_unspaced(&typed[range.clone()]));
        for group in ranges.chunks(if apart { 1 } else { MOST_WORDS }) {
            let whole = &typed[group[0].start..group[group.len() - 1].end];
            let text = case::fold(whole);
            if words.len() == MOST_WORDS || words.iter().any(|word| word.text == text) {
                continue;
            }
            let atoms = match is_plain(whole) {
                true => vec![plain(vocabulary, &text)],
                false => group
                    .iter()
                    .map(|range| code(vocabulary, &typed[range.clone()]))
                    .collect(),
            };
            words.push(Word { text, atoms });
        }
    }
    words
}

/// Letters only, with no capital inside: `ENOENT` and `getUser` are codes.
fn is_plain(word: &str) -> bool {
    !chunks::is_unspaced(word)
        && word.chars().all(char::is_alphabetic)
        && !word.chars().skip(1).any(char::is_uppercase)
}

fn plain(vocabulary: &Vocabulary, word: &str) -> Vec<(Symbol, f32)> {
    let length = word.chars().count();
    let typos = u32::from(length >= 4) + u32::from(length >= 8);
    let (longer, misspelt) = if length >= 3 {
        vocabulary.near(word, typos)
    } else {
        Default::default()
    };
    let tiers = [
        (vocabulary.find(word).into_iter().collect(), 1.0),
        (longer, PREFIX_WEIGHT),
        (misspelt, TYPO_WEIGHT),
    ];
    let weighted = |(terms, weight): (Vec<Symbol>, f32)| {
        terms
            .into_iter()
            .flat_map(|term| vocabulary.chunks_of(term))
            .map(move |chunk| (chunk, weight))
    };
    tiers.into_iter().flat_map(weighted).collect()
}

/// The code itself, and longer identifiers that have all its parts in a row.
fn code(vocabulary: &Vocabulary, code: &str) -> Vec<(Symbol, f32)> {
    let folded_parts = |chunk: &str| {
        chunks::parts(chunk)
            .into_iter()
            .map(case::fold)
            .collect::<Vec<_>>()
    };
    let chunks_of = |term: &str| {
        vocabulary
            .find(term)
            .into_iter()
            .flat_map(|term| vocabulary.chunks_of(term))
    };
    let mut found: Vec<Symbol> = chunks_of(&case::fold(code)).collect();
    let parts = folded_parts(code);
    let linked = parts
        .iter()
        .filter(|part| part.len() > 1 && parts.len() > 1);
    if let Some(rarest) = linked.min_by_key(|part| chunks_of(part).count()) {
        let holds_parts = |&chunk: &Symbol| {
            folded_parts(vocabulary.spelling(chunk))
                .windows(parts.len())
                .any(|run| run == parts)
        };
        let longer: Vec<Symbol> = chunks_of(rarest)
            .filter(|chunk| !found.contains(chunk))
            .filter(holds_parts)
            .collect();
        found.extend(longer);
    }
    found.into_iter().map(|chunk| (chunk, 1.0)).collect()
}
