//! Counts the edits for which the agent had to read again what an auto-fold had dropped.
//!
//! How far back an agent reaches differs by model and task, so its own misses say how much to keep.

use super::excerpts::Excerpts;
use super::history::Turn;
use crate::archive::{Branch, ThreadKind};
use crate::session::{Call, FileUse, Use};

/// Misses up to this share of edits, and this many more, can be chance.
const TOLERATED_SHARE: f32 = 0.05;
const TOLERATED: f32 = 2.0;
/// Agents often read text this many responses old again even when it is in view, so that counts half.
const HALF_FORGOTTEN: u32 = 64;

#[derive(Default)]
pub struct Misses {
    edits: u32,
    /// Less the re-reads of text that was kept: an agent that always looks again gains nothing from more.
    count: f32,
    /// Stays set, since keeping more stops the misses that called for it.
    pub too_many: bool,
}

impl Misses {
    pub fn note_call(&mut self, uses: &[FileUse]) {
        self.edits += u32::from(uses.iter().any(|used| matches!(used.how, Use::Replace { .. })));
        self.too_many |= self.count > TOLERATED_SHARE * self.edits as f32 + TOLERATED;
    }

    /// `responses[at]` reads `path`, of which the agent had seen `known`.
    pub fn note_read(&mut self, branch: &Branch, responses: &[&Turn], at: usize, path: &str, known: &Excerpts) {
        let mut folds = branch.threads.iter().filter(|thread| thread.kind == ThreadKind::AutoFold && !thread.unfolded);
        let Some(fold) = folds.rfind(|thread| thread.at <= responses[at].slot) else { return };
        let Some(newest_folded) = responses.iter().rfind(|turn| Some(&turn.slot) <= fold.members.last()) else {
            return;
        };
        let next_uses = responses.get(at + 1).into_iter().flat_map(|next| next.body.calls()).flat_map(Call::file_uses);
        let edited = next_uses.filter_map(|used| match used.how {
            Use::Replace { old, .. } if used.path == path => {
                known.age_of(old).filter(|&age| age >= newest_folded.age).map(|age| (old, age))
            }
            _ => None,
        });
        let edited: Vec<(&str, u32)> = edited.collect();
        if edited.is_empty() {
            return;
        }
        let carried = branch.carried_files(fold);
        let dropped = edited.iter().filter(|(text, _)| !carried.contains(text));
        self.count += match dropped.map(|(_, age)| age - responses[at].age).min() {
            Some(HALF_FORGOTTEN..) => 0.5,
            Some(_) => 1.0,
            None => -1.0,
        };
    }
}
