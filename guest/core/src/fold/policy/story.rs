//! The agent's half of the conversation: its answers, and what it found along the way.

use std::collections::BTreeMap;
use std::ops::Range;

use hashbrown::HashSet;

use super::Tuning;
use super::details::details;
use super::sentences::{self, Weight};
use super::snapshot::{Kind, Snapshot};
use crate::archive::order::Part;
use crate::session::Quote;
use crate::text;

/// With these a prompt points into a list. Numbers and single capitals do so in any language.
const POINTER_HINTS: [&str; 20] = [
    "first",
    "second",
    "third",
    "fourth",
    "fifth",
    "last",
    "next",
    "rest",
    "remaining",
    "other",
    "both",
    "all",
    "option",
    "step",
    "item",
    "continue",
    "proceed",
    "yes",
    "ok",
    "go",
];

/// By the item that shows them now, the words that stay.
pub type Story = BTreeMap<usize, Vec<Quote>>;

pub fn tell(snapshot: &Snapshot, tuning: &Tuning) -> Story {
    let mut story = findings(snapshot, tuning);
    let whole = whole_answers(snapshot, tuning);
    let mut room = tuning.short_answers.room(snapshot.usable());
    for at in answers(snapshot).rev().filter(|&at| snapshot.may_fold(at)) {
        let item = &snapshot.items[at];
        let Some(mut answer) = item
            .words()
            .into_iter()
            .find(|words| words.from == item.message.id)
        else {
            continue;
        };
        if !whole.contains(&at) {
            answer.text = sentences::shorten(&answer.text, tuning.answer_bytes);
            if !room.take(text::tokens(answer.text.len())) {
                room.0 = 0;
                answer.text = sentences::shorten(&answer.text, tuning.oldest_answer_bytes);
            }
        }
        story.entry(at).or_default().push(answer);
    }
    story
}

fn answers(snapshot: &Snapshot) -> impl DoubleEndedIterator<Item = usize> {
    let is_answer = |at: &usize| matches!(snapshot.items[*at].kind, Kind::Answer);
    (0..snapshot.items.len())
        .filter(is_answer)
        .filter(|&at| snapshot.items[at].message.in_view())
}

/// The latest answers, and those that the user is still working from.
fn whole_answers(snapshot: &Snapshot, tuning: &Tuning) -> HashSet<usize> {
    let mut latest = answers(snapshot).rev().take(tuning.whole_answer_count);
    let wanted = latest
        .next()
        .into_iter()
        .chain(pointed_at(snapshot, tuning))
        .chain(latest);
    let mut room = tuning.whole_answers.room(snapshot.usable());
    let mut whole = HashSet::new();
    for at in wanted {
        let item = &snapshot.items[at];
        let is_last_word = whole.is_empty() && snapshot.start_of_run(2) <= at;
        let tokens = text::tokens(item.text.len());
        if !whole.contains(&at)
            && (room.take(tokens) || is_last_word && tokens < snapshot.usable() / 8)
        {
            whole.insert(at);
        }
    }
    whole
}

/// Lists that the latest prompts point into, the one that began the series first.
fn pointed_at(snapshot: &Snapshot, tuning: &Tuning) -> Vec<usize> {
    let lists: Vec<usize> = answers(snapshot)
        .filter(|&at| sentences::has_list(&snapshot.items[at].text))
        .collect();
    let mut pointed = Vec::new();
    let mut unrelated = 0;
    for (at, prompt) in snapshot
        .items
        .iter()
        .enumerate()
        .rev()
        .filter(|(_, item)| item.is_prompt())
    {
        let mut earlier = lists.iter().copied().rev().filter(|&list| list < at);
        let target = if is_pointer(&prompt.text, tuning) {
            earlier.next()
        } else {
            let names_it = |&list: &usize| {
                details(&prompt.text).any(|word| snapshot.items[list].text.contains(word))
            };
            earlier
                .find(names_it)
                .filter(|_| prompt.text.len() <= tuning.pointer_bytes)
        };
        unrelated = if target.is_some() { 0 } else { unrelated + 1 };
        if unrelated >= tuning.pointer_life {
            break;
        }
        pointed.extend(target);
    }
    pointed.retain(|&at| is_unshortened(snapshot, at));
    pointed.dedup();
    // In a series the later answers report on single items, and the first holds them all.
    if let Some(first) = pointed.pop() {
        pointed.insert(0, first);
    }
    pointed
}

fn is_unshortened(snapshot: &Snapshot, at: usize) -> bool {
    snapshot.items[at]
        .words()
        .iter()
        .any(|words| words.text == snapshot.items[at].text)
}

fn is_pointer(prompt: &str, tuning: &Tuning) -> bool {
    let points = |word: &str| {
        let is_number = word.len() <= 2 && word.starts_with(|c: char| c.is_ascii_digit());
        let is_letter = word.len() == 1 && word.starts_with(|c: char| ('A'..='H').contains(&c));
        is_number || is_letter || POINTER_HINTS.contains(&word.to_lowercase().as_str())
    };
    let is_terse = prompt.trim().chars().count() <= 24;
    is_terse
        || prompt.len() <= tuning.pointer_bytes
            && prompt.split(|c: char| !c.is_alphanumeric()).any(points)
}

/// One sentence that the agent said beside a call.
struct Finding {
    /// Its place among all the words beside calls.
    remark: usize,
    range: Range<usize>,
    weight: Weight,
}

struct Remark {
    item: usize,
    words: Quote,
    /// An answer follows it before the user speaks again.
    is_answered: bool,
    /// Nothing follows it before the user speaks again, so it is all the answer that there was.
    is_last_word: bool,
}

fn remarks(snapshot: &Snapshot) -> Vec<Remark> {
    let mut remarks = Vec::new();
    let mut is_answered = false;
    let mut is_last_word = false;
    for (at, item) in snapshot
        .items
        .iter()
        .enumerate()
        .rev()
        .filter(|(_, item)| item.message.in_view())
    {
        match item.part() {
            Part::Said if item.is_prompt() => (is_answered, is_last_word) = (false, true),
            Part::Said => {}
            Part::Answer => (is_answered, is_last_word) = (true, false),
            Part::ToolStep => {}
        }
        if item.part() == Part::Said {
            continue;
        }
        let beside_calls =
            |words: &Quote| item.part() == Part::ToolStep || words.from != item.message.id;
        for words in item.words().into_iter().rev().filter(beside_calls) {
            if snapshot.may_fold(at) {
                remarks.push(Remark {
                    item: at,
                    words,
                    is_answered,
                    is_last_word,
                });
            }
            is_last_word = false;
        }
    }
    remarks.reverse();
    remarks
}

fn findings(snapshot: &Snapshot, tuning: &Tuning) -> Story {
    let remarks = remarks(snapshot);
    let oldest = snapshot.start_of_run(tuning.finding_runs);
    let mut candidates = Vec::new();
    for (number, remark) in remarks
        .iter()
        .enumerate()
        .filter(|(_, remark)| remark.item >= oldest && !remark.is_last_word)
    {
        // An answer has summed up the rest.
        let least = if remark.is_answered {
            Weight::Decision
        } else {
            Weight::Plain
        };
        let telling = sentences::sentences(&remark.words.text)
            .into_iter()
            .filter(|sentence| {
                let is_chatter = sentence.weight == Weight::Plain && sentence.range.len() < 40;
                sentence.weight >= least && !is_chatter
            });
        candidates.extend(telling.map(|sentence| Finding {
            remark: number,
            range: sentence.range,
            weight: sentence.weight,
        }));
    }
    candidates.sort_by_key(|finding| {
        std::cmp::Reverse((finding.weight.min(Weight::Warning), finding.remark))
    });
    let mut room = tuning.findings.room(snapshot.usable());
    let mut said = HashSet::new();
    let mut chosen: Vec<Vec<Range<usize>>> = vec![Vec::new(); remarks.len()];
    for Finding { remark, range, .. } in candidates {
        if said.insert(&remarks[remark].words.text[range.clone()])
            && room.take(text::tokens(range.len()))
        {
            chosen[remark].push(range);
        }
    }

    let mut story = Story::new();
    for (remark, mut ranges) in remarks.iter().zip(chosen) {
        ranges.sort_by_key(|range| range.start);
        let text = if !remark.is_last_word {
            sentences::join(&remark.words.text, &ranges)
        } else if remark.item >= oldest {
            sentences::shorten(&remark.words.text, tuning.answer_bytes)
        } else {
            sentences::shorten(&remark.words.text, tuning.oldest_answer_bytes)
        };
        if !text.is_empty() {
            story
                .entry(remark.item)
                .or_default()
                .push(remark.words.with_text(text));
        }
    }
    story
}
