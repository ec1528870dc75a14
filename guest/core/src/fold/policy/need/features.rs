//! What the models see. Counts, sizes and ages are taken as logarithms.

use super::usage::{FileUse, Uses};
use super::{Evidence, Feature};
use crate::fold::policy::details::details;
use crate::fold::policy::passages::Passage;

/// Stands for the age of something that never happened.
const NEVER: u32 = 200;

fn log(value: f32) -> f32 {
    value.ln_1p()
}

fn flag(holds: bool) -> f32 {
    f32::from(u8::from(holds))
}

fn age(uses: Uses) -> f32 {
    log(uses.age.unwrap_or(NEVER).min(NEVER) as f32)
}

pub fn of_detail(evidence: &Evidence, detail: &str) -> [Feature; 33] {
    let usage = &evidence.usage;
    let used = &usage.details[detail];
    let last_seen = used
        .written
        .age
        .into_iter()
        .chain(used.shown.age)
        .min()
        .unwrap_or(NEVER);
    let named_file = usage.file(detail).map_or(0.0, |file| file.touched.heat);
    let is_unused = usage.changes.age.is_none_or(|changed| changed > last_seen);
    let has_letter = detail.contains(|c: char| c.is_ascii_alphabetic());
    [
        ("base", 1.0),
        ("agent wrote it", flag(used.written.count > 0)),
        ("times written", log(used.written.count as f32)),
        ("written lately", log(used.written.heat)),
        ("used in a command or a path", log(used.called.count as f32)),
        ("said to the user", log(used.said.count as f32)),
        ("part of something written lately", log(used.echoed.heat)),
        ("results that show it", log(used.shown.count as f32)),
        ("age since last seen", log(last_seen as f32)),
        ("seen since the prompt", flag(last_seen <= usage.prompt_age)),
        ("nothing was written since it was seen", flag(is_unused)),
        (
            "that, and seen since the prompt",
            flag(is_unused && last_seen <= usage.prompt_age),
        ),
        ("age of the last change to a file", age(usage.changes)),
        ("thought of lately", log(used.thought.heat)),
        ("times it stands in old text", log(used.occurrences as f32)),
        ("is declared", flag(used.is_declared)),
        ("in a document", flag(used.in_document)),
        ("has an underscore", flag(detail.contains('_'))),
        (
            "has a capital inside",
            flag(detail.bytes().skip(1).any(|byte| byte.is_ascii_uppercase())),
        ),
        ("in a prompt", flag(used.in_prompt)),
        ("in a file", flag(used.in_file)),
        ("in other output", flag(used.in_output)),
        ("its file is in use", log(used.file_heat)),
        (
            "size of its smallest result",
            log(used.least_source.unwrap_or(0) as f32 / 1000.0),
        ),
        ("names a file in use", log(named_file)),
        ("is a path", flag(detail.contains('/'))),
        ("has a dot", flag(detail.contains('.'))),
        ("has a dash", flag(detail.contains('-'))),
        (
            "has a digit",
            flag(detail.contains(|c: char| c.is_ascii_digit())),
        ),
        ("has no letter", flag(!has_letter)),
        ("length", log(detail.len() as f32 / 10.0)),
        ("agent is editing", log(usage.edits.heat)),
        ("a prompt has just come", flag(usage.prompt_age == 0)),
    ]
}

pub fn of_passage(evidence: &Evidence, passage: &Passage) -> [Feature; 22] {
    let usage = &evidence.usage;
    let quote = &passage.quote;
    let exchange = evidence.snapshot.exchange(passage.shown_by);
    let subject = quote
        .file
        .as_ref()
        .or(exchange.touches.first().map(|touch| &touch.path));
    let unused = FileUse::default();
    let file = subject.and_then(|path| usage.file(path)).unwrap_or(&unused);
    let uses = || details(&quote.text).filter_map(|detail| usage.details.get(detail));
    let written: f32 = uses().map(|used| used.written.heat.min(1.0)).sum();
    let said = uses().map(|used| used.said.heat).fold(0.0, f32::max);
    let stamps_since = evidence.snapshot.last_stamp.0.saturating_sub(quote.stamp.0);
    [
        ("base", 1.0),
        ("is of a file", flag(quote.file.is_some())),
        ("agent wrote it", flag(quote.written)),
        ("its size", log(quote.text.len() as f32 / 100.0)),
        ("its age", log(stamps_since as f32)),
        ("its details were written lately", log(written)),
        (
            "its details were thought of lately",
            log(uses().map(|used| used.thought.heat.min(1.0)).sum()),
        ),
        (
            "its file was read and not edited since",
            flag(
                file.read
                    .age
                    .is_some_and(|read| file.edited.age.is_none_or(|edited| edited > read)),
            ),
        ),
        ("age of the last change to a file", age(usage.changes)),
        ("share of them", written / (1 + uses().count()) as f32),
        ("one was said to the user lately", log(said)),
        ("size of its file", log(file.bytes as f32 / 1000.0)),
        ("age since its file was used", age(file.touched)),
        ("its file was edited", flag(file.edited.count > 0)),
        ("its file was edited lately", log(file.edited.heat)),
        ("reads of its file", log(file.read.count as f32)),
        ("its file was mentioned lately", log(file.mentioned.heat)),
        ("its file was in a result lately", log(file.reported.heat)),
        (
            "used since the prompt",
            flag(file.touched.age.is_some_and(|age| age <= usage.prompt_age)),
        ),
        ("agent is editing", log(usage.edits.heat)),
        (
            "agent reads before it edits",
            (usage.fresh_edits.count as f32 + 1.0) / (usage.edits.count as f32 + 2.0),
        ),
        ("a prompt has just come", flag(usage.prompt_age == 0)),
    ]
}
