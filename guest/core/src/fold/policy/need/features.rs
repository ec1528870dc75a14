//! What the models see. Counts, sizes and ages are taken as logarithms.
//!
//! More features fit these sessions better and others worse, so add one only if `npm run fit` agrees.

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

pub fn of_detail(evidence: &Evidence, detail: &str) -> [Feature; 11] {
    let used = &evidence.usage.details[detail];
    let last_seen = used.written.age.into_iter().chain(used.shown.age).min();
    [
        ("base", 1.0),
        ("agent wrote it", flag(used.written.count > 0)),
        ("written lately", log(used.written.heat)),
        (
            "times used in a command or as a path",
            log(used.called.count as f32),
        ),
        ("times said to the user", log(used.said.count as f32)),
        ("age since last seen", age(last_seen)),
        ("times it stands in old text", log(used.occurrences as f32)),
        ("in a file", flag(used.in_file)),
        ("in other output", flag(used.in_output)),
        (
            "has a digit",
            flag(detail.contains(|c: char| c.is_ascii_digit())),
        ),
        ("has an underscore", flag(detail.contains('_'))),
    ]
}

pub fn of_passage(evidence: &Evidence, passage: &Passage) -> [Feature; 9] {
    let usage = &evidence.usage;
    let quote = &passage.quote;
    let exchange = evidence.snapshot.exchange(passage.shown_by);
    let subject = quote
        .file
        .as_ref()
        .or(exchange.touches.first().map(|touch| &touch.path));
    let file = subject
        .and_then(|path| usage.file(path))
        .copied()
        .unwrap_or_default();
    let uses = details(&quote.text).filter_map(|detail| usage.details.get(detail));
    let heats: Vec<f32> = uses.map(|used| used.written.heat.min(1.0)).collect();
    let stamps_since = evidence.snapshot.last_stamp.0.saturating_sub(quote.stamp.0);
    [
        ("base", 1.0),
        ("is of a file", flag(quote.file.is_some())),
        ("its age", log(stamps_since as f32)),
        (
            "share of its details written lately",
            heats.iter().sum::<f32>() / (1 + heats.len()) as f32,
        ),
        ("size of its file", log(file.bytes as f32 / 1000.0)),
        ("age since its file was used", age(file.touched.age)),
        ("its file was edited", flag(file.was_edited)),
        ("its file was in a result lately", log(file.reported.heat)),
        ("a prompt has just come", flag(usage.is_prompted)),
    ]
}

fn age(age: Option<u32>) -> f32 {
    log(age.unwrap_or(NEVER).min(NEVER) as f32)
}
