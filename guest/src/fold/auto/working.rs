//! The current text of the files being worked on, which a digest carries in place of the reads and
//! edits that it came from.
//!
//! Each line is worth the chance that the next edit needs it, for the tokens that it takes. A file's
//! chance falls with the time since each use, and is shared among its lines by how recent they are.
//! So a small file stays for hundreds of turns, and of a large one only the parts in use do.

use std::collections::BTreeMap;

use super::excerpts::Excerpts;
use super::history::Turn;
use super::keep::Kept;
use super::misses::Misses;
use crate::fold::Line;
use crate::plain;
use crate::session::{Role, Use};

/// A read or a mention is weaker evidence of edits to come than an edit is.
const READ_WEIGHT: f32 = 0.2;
const MENTION_WEIGHT: f32 = 0.5;
/// Softens the preference for the very latest use, in responses.
const SETTLING: f32 = 8.0;
/// A line this many responses older than its file's last use has half the share.
const LINE_HALF_AGE: f32 = 5.0;
/// Reading a file of this size again doubles the price of having dropped a line of it.
const COSTLY_FILE_TOKENS: f32 = 12_000.0;
/// Instructions up to this size stay for good, even when edited.
const SMALL_INSTRUCTION_TOKENS: f32 = 4000.0;

struct Allowance {
    /// The least worth per token that is kept.
    least_worth: f32,
    tokens: u32,
    /// In a small window, the files get one of this many parts.
    window_parts: u32,
}

const LEAN: Allowance = Allowance { least_worth: 2.4e-5, tokens: 24_000, window_parts: 5 };
/// For an agent that keeps coming back to what was dropped.
const GENEROUS: Allowance = Allowance { least_worth: 1.2e-6, tokens: 40_000, window_parts: 4 };

#[derive(Default)]
struct File {
    excerpts: Excerpts,
    activity: f32,
    age: u32,
    /// The slot of its last use.
    slot: usize,
}

/// Text for the files as they stood at slot `end`, for a window of `usable` tokens. Empty if none is worth it.
pub fn text(line: &Line, turns: &[Turn], end: usize, kept: &Kept, usable: u32) -> String {
    let (files, misses) = replay(line, turns, end, kept);
    // In a small window more files only make folds more frequent.
    let has_room = usable / GENEROUS.window_parts > LEAN.tokens;
    let allowance = if misses.too_many && has_room { GENEROUS } else { LEAN };
    let worths: Vec<Vec<Vec<f32>>> =
        files.iter().map(|(name, file)| worth(file, kept.edited_instructions.contains(name))).collect();

    let mut lines: Vec<(f32, usize)> = Vec::new();
    for (file, worths) in files.values().zip(&worths) {
        let sizes = file.excerpts.0.iter().flat_map(|excerpt| excerpt.lines().map(|line| line.len() + 1));
        lines.extend(worths.iter().flatten().copied().zip(sizes).filter(|line| line.0 >= allowance.least_worth));
    }
    lines.sort_by(|a, b| b.0.total_cmp(&a.0));
    // Lines of equal worth were seen together, and stay or go together.
    let (mut room, mut chosen) = (plain::bytes(allowance.tokens.min(usable / allowance.window_parts)), Vec::new());
    for group in lines.chunk_by(|a, b| a.0 == b.0) {
        if let Some(left) = room.checked_sub(group.iter().map(|line| line.1).sum()) {
            room = left;
            chosen.push(group[0].0);
        }
    }

    let section = |((name, file), worths): ((&String, &File), &Vec<Vec<f32>>)| {
        let mut passages = Vec::new();
        for (excerpt, worths) in file.excerpts.0.iter().zip(worths) {
            let stays = worths.iter().map(|worth| chosen.binary_search_by(|other| worth.total_cmp(other)).is_ok());
            let lines: Vec<(&str, bool)> = excerpt.lines().zip(stays).collect();
            let runs = lines.chunk_by(|a, b| a.1 == b.1).filter(|run| run[0].1);
            passages.extend(runs.map(|run| run.iter().map(|line| line.0).collect::<Vec<_>>().join("\n")));
        }
        passages.retain(|passage| !passage.trim().is_empty());
        let text = Some(passages.join("\n⋮\n")).filter(|text| !text.is_empty())?;
        Some(match line.changes(file.slot + 1..usize::MAX).has(name) {
            true => say!("working-file-changed", name, text),
            false => say!("working-file", name, text),
        })
    };
    let sections: Vec<String> = files.iter().zip(&worths).filter_map(section).collect();
    if sections.is_empty() { String::new() } else { say!("working-files", files = sections.join("\n")) }
}

fn replay(line: &Line, turns: &[Turn], end: usize, kept: &Kept) -> (BTreeMap<String, File>, Misses) {
    let (branch, mut misses) = (line.branch.borrow(), Misses::default());
    let mut files: BTreeMap<String, File> = BTreeMap::new();
    let responses: Vec<&Turn> = turns.iter().filter(|turn| turn.role == Role::Response).collect();
    for (number, turn) in responses.iter().enumerate() {
        for (call, at, result) in turn.exchanges() {
            let uses = call.file_uses();
            misses.note_call(&uses);
            if uses.is_empty() && !call.is_read_only() {
                note_mentions(&mut files, &call.text(), turn.age);
            }
            // Many edits in one call are one visit to the file.
            let share = 1.0 / (uses.len() as f32).sqrt();
            for used in uses {
                let file = files.entry(line.disk.paths.name(used.path)).or_default();
                let is_read = matches!(used.how, Use::Read { .. });
                if is_read {
                    misses.note_read(&branch, &responses, number, used.path, &file.excerpts);
                }
                let weight = if is_read { READ_WEIGHT } else { share };
                file.activity += weight / (turn.age as f32 + SETTLING);
                (file.age, file.slot) = (turn.age, turn.slot);
                if !result.is_error && !result.has_image() {
                    apply(
                        &mut file.excerpts,
                        used.how,
                        result.first_text(),
                        turn.age,
                        at >= end || kept.slots.contains(&at),
                    );
                }
            }
        }
    }
    (files, misses)
}

/// A patch or script that names a file is probably at work on it, though we cannot follow how.
fn note_mentions(files: &mut BTreeMap<String, File>, call: &str, age: u32) {
    for (_, file) in files
        .iter_mut()
        .filter(|(name, _)| name.rsplit('/').next().is_some_and(|last| last.contains('.') && call.contains(last)))
    {
        file.activity += MENTION_WEIGHT / (age as f32 + SETTLING);
    }
}

/// What stays in view needs no second copy, and an edit that comes after the digest is not in it.
fn apply(excerpts: &mut Excerpts, how: Use, result: &str, age: u32, stays_in_view: bool) {
    // pi's edit tool matches with plain line ends.
    let unix = |text: &str| text.replace("\r\n", "\n");
    match (how, stays_in_view) {
        (Use::Read { whole }, _) => {
            let notice =
                result.rsplit_once("\n\n[").filter(|(_, notice)| notice.ends_with(']') && !notice.contains('\n'));
            let text = unix(notice.map_or(result, |(text, _)| text));
            match (whole && notice.is_none(), stays_in_view) {
                (true, true) => excerpts.0.clear(),
                (true, false) => excerpts.set_whole(&text, age),
                (false, true) => excerpts.forget(&text),
                (false, false) => excerpts.read(&text, age),
            }
        }
        (Use::Write(_), true) | (Use::Change, false) => excerpts.0.clear(),
        (Use::Write(text), false) => excerpts.set_whole(&unix(text), age),
        (Use::Replace { old, .. }, true) => excerpts.touch(&unix(old), age),
        (Use::Replace { old, new }, false) => excerpts.replace(&unix(old), &unix(new), age),
        (Use::Change, true) => {}
    }
}

/// For each line of each excerpt.
fn worth(file: &File, is_instruction: bool) -> Vec<Vec<f32>> {
    let share = |age: u32| 1.0 / (1.0 + age.saturating_sub(file.age) as f32 / LINE_HALF_AGE);
    let lines = || file.excerpts.0.iter().flat_map(|excerpt| excerpt.lines().zip(&excerpt.ages));
    let tokens = |line: &str| (line.len() + 1) as f32 / plain::BYTES_PER_TOKEN as f32;
    let shares: f32 = lines().map(|(line, &age)| tokens(line) * share(age)).sum();
    let size: f32 = lines().map(|(line, _)| tokens(line)).sum();
    let for_good = is_instruction && size <= SMALL_INSTRUCTION_TOKENS;
    let stake = file.activity * (1.0 + size / COSTLY_FILE_TOKENS);
    let worth = |&age: &u32| if for_good { 1.0 / shares } else { stake * share(age) / shares };
    file.excerpts.0.iter().map(|excerpt| excerpt.ages.iter().map(worth).collect()).collect()
}
