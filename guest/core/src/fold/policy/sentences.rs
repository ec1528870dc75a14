//! Shortens the agent's words to their own telling sentences. Nothing is reworded or added.

use std::ops::Range;

use unicode_segmentation::UnicodeSegmentation;

use super::details::details;
use crate::fold::note::bullet;
use crate::text;

/// Hints only: a sentence that they miss still competes by its place.
const WARNING_HINTS: [&str; 34] = [
    "warning",
    "caution",
    "careful",
    "caveat",
    "note:",
    "note that",
    "important",
    "disabled",
    "switched off",
    "turned off",
    "skipped",
    "temporar",
    "workaround",
    "not yet",
    "untested",
    "not tested",
    "did not",
    "didn't",
    "could not",
    "couldn't",
    "cannot",
    "can't",
    "must ",
    "do not ",
    "don't ",
    "still fail",
    "risk",
    "breaking",
    "⚠",
    "注意",
    "警告",
    "achtung",
    "attention",
    "внимание",
];
const DECISION_HINTS: [&str; 10] = [
    "because",
    "cause",
    "decid",
    "decision",
    "chose",
    "instead",
    "found",
    "the problem",
    "the issue",
    "the bug",
];
const INTENT_HINTS: [&str; 12] = [
    "let me",
    "let's",
    "i'll",
    "i’ll",
    "i will",
    "i need to",
    "i'm going",
    "i’m ",
    "now i",
    "now ",
    "next,",
    "next i",
];

/// Less than this, such as "Done.", tells nothing by itself.
const TELLING_BYTES: usize = 40;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Weight {
    /// Code, tables and headings.
    Layout,
    /// What the agent was about to do.
    Intent,
    Plain,
    /// It names something, or begins an item of a list.
    Specific,
    Decision,
    /// An item that the user was asked to choose from.
    Choice,
    Warning,
    Question,
    /// The opening, where an answer gives its outcome.
    Outcome,
}

pub struct Sentence {
    pub range: Range<usize>,
    pub weight: Weight,
}

fn hinted(sentence: &str, hints: &[&str]) -> bool {
    let lower = sentence.to_lowercase();
    hints.iter().any(|hint| lower.contains(hint))
}

fn is_question(sentence: &str) -> bool {
    sentence
        .trim_end_matches(['*', '_', ')', '"', ' '])
        .ends_with(['?', '？'])
}

/// A list item, or a line labelled like `Option B:` or `**A)**`.
pub fn is_item(line: &str) -> bool {
    let bare = line.trim_start_matches(['*', '#', ' ', '(']);
    let label = bare
        .split([')', ':', '.', '—', '、'])
        .next()
        .filter(|label| label.len() < bare.len());
    let last_word = label
        .filter(|label| label.len() < 14)
        .and_then(|label| label.split_whitespace().next_back());
    let is_label = |word: &str| {
        word.len() == 1 && word.starts_with(|c: char| c.is_ascii_uppercase() || c.is_ascii_digit())
    };
    bullet(line).is_some() || last_word.is_some_and(|word| is_label(word.trim_matches('*')))
}

pub fn has_list(text: &str) -> bool {
    text.lines().filter(|line| is_item(line)).nth(1).is_some()
}

pub fn sentences(text: &str) -> Vec<Sentence> {
    let offers_choice = text.lines().any(is_question);
    let mut found = Vec::new();
    let mut in_code = false;
    let mut start = 0;
    for line in text.split_inclusive('\n') {
        let bare = line.trim();
        let is_fence = bare.starts_with("```");
        in_code ^= is_fence;
        let is_layout = in_code || is_fence || bare.starts_with(['|', '#']) && !is_item(bare);
        for (place, range) in split(line, is_layout).into_iter().enumerate() {
            let sentence = &line[range.clone()];
            let weight = match weigh(sentence) {
                _ if is_layout => Weight::Layout,
                weight if place == 0 && is_item(bare) => weight.max(if offers_choice {
                    Weight::Choice
                } else {
                    Weight::Specific
                }),
                weight => weight,
            };
            found.push(Sentence {
                range: start + range.start..start + range.end,
                weight,
            });
        }
        start += line.len();
    }
    found
}

/// A number or label in front of a sentence belongs to it.
fn split(line: &str, whole: bool) -> Vec<Range<usize>> {
    let mut ranges = Vec::new();
    let mut start = 0;
    for (at, piece) in line.split_sentence_bound_indices() {
        let end = at + piece.trim_end().len();
        let is_last = at + piece.len() == line.len();
        let in_backticks = line[..end].matches('`').count() % 2 == 1;
        if !is_last
            && (whole
                || in_backticks
                || line[start..end.max(start)].trim().len() < 12 && start == 0)
        {
            continue;
        }
        if line[start..end.max(start)].contains(char::is_alphanumeric) {
            ranges.push(start..end);
        }
        start = at + piece.len();
    }
    ranges
}

fn weigh(sentence: &str) -> Weight {
    let lower = sentence.trim_start().to_lowercase();
    let opening = text::head(&lower, 24);
    if is_question(sentence) {
        Weight::Question
    } else if hinted(sentence, &WARNING_HINTS) {
        Weight::Warning
    } else if INTENT_HINTS
        .iter()
        .any(|hint| opening.starts_with(hint) || opening.contains(&format!(", {hint}")))
    {
        Weight::Intent
    } else if hinted(sentence, &DECISION_HINTS) {
        Weight::Decision
    } else if details(sentence).next().is_some() || sentence.contains(char::is_numeric) {
        Weight::Specific
    } else {
        Weight::Plain
    }
}

/// The chosen sentences, in their order and on their own lines.
pub fn join<'a>(text: &str, chosen: impl IntoIterator<Item = &'a Range<usize>>) -> String {
    let mut joined = String::new();
    let mut end = 0;
    for range in chosen {
        if !joined.is_empty() {
            joined.push_str(if text[end..range.start].contains('\n') {
                "\n"
            } else {
                " "
            });
        }
        joined.push_str(&text[range.clone()]);
        end = range.end;
    }
    joined
}

/// An answer in about `bytes`. Choices, warnings and questions may take as much again.
pub fn shorten(text: &str, bytes: usize) -> String {
    if text.len() <= bytes {
        return text.to_owned();
    }
    let mut all = sentences(text);
    let mut told = 0;
    for sentence in all
        .iter_mut()
        .filter(|sentence| sentence.weight > Weight::Layout)
    {
        if told >= TELLING_BYTES {
            break;
        }
        sentence.weight = Weight::Outcome;
        // A lead-in is no outcome without what it leads to.
        if !text[sentence.range.clone()]
            .trim_end_matches('*')
            .ends_with(':')
        {
            told += sentence.range.len();
        }
    }
    let mut ranked: Vec<&Sentence> = all.iter().collect();
    ranked.sort_by_key(|sentence| std::cmp::Reverse(sentence.weight));
    let mut chosen: Vec<Range<usize>> = Vec::new();
    let mut used = 0;
    for sentence in ranked {
        let dangles = text[sentence.range.clone()]
            .trim_end_matches('*')
            .ends_with(':');
        let room = match sentence.weight {
            Weight::Outcome => bytes * 4,
            Weight::Choice | Weight::Warning | Weight::Question => bytes * 2,
            _ if chosen.is_empty() => bytes,
            Weight::Layout | Weight::Intent => 0,
            _ if dangles => 0,
            _ => bytes,
        };
        if used + sentence.range.len() <= room {
            used += sentence.range.len();
            chosen.push(sentence.range.clone());
        }
    }
    chosen.sort_by_key(|range| range.start);
    if chosen.is_empty() {
        let head = text::head(text.trim_start(), bytes);
        return head
            .rsplit_once(char::is_whitespace)
            .map_or(head, |(words, _)| words)
            .to_owned();
    }
    join(text, &chosen)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_outcome_options_warning_and_question_outlast_the_rest() {
        let filler = "It reads well enough as it stands. ".repeat(20);
        let answer = format!(
            "The importer now handles empty rows in `rows.ts`. {filler}\n\n```js\nlet x;\n```\n\
             A) Keep the old format. {filler}\nB) Move to JSON.\nI switched off the lint check. Which one?"
        );
        assert_eq!(
            shorten(&answer, 80),
            "The importer now handles empty rows in `rows.ts`.\nA) Keep the old format.\nB) Move to JSON.\n\
             I switched off the lint check. Which one?"
        );
    }

    #[test]
    fn chinese_is_cut_between_sentences() {
        let answer = format!(
            "数据库连接已经修复，所有测试都通过了。{}要继续吗？",
            "这是一些说明。".repeat(30)
        );
        assert_eq!(
            shorten(&answer, 60),
            "数据库连接已经修复，所有测试都通过了。 要继续吗？"
        );
    }

    #[test]
    fn whatever_is_left_was_said_and_is_never_nothing() {
        let pieces = &[
            "Done. ", "\n", "- ", "1. ", "```", "`", "中。", "why? ", "word ", "é", ":", "\r\n",
            "## ", "|",
        ];
        crate::property::check(3000, crate::property::joined(pieces, 40), |answer| {
            let short = shorten(&answer, 30);
            assert!(!short.trim().is_empty());
            assert!(short.split_whitespace().all(|word| answer.contains(word)));
        });
    }
}
