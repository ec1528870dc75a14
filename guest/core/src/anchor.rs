//! One more cache breakpoint, just before where the next fold will begin.
//!
//! A request refreshes only its longest cached prefix. Without a breakpoint of its own, the prefix
//! that a fold leaves intact would have expired, and be written again with the rest.

use crate::archive::{Branch, SlotId, ThreadKind};
use crate::hooks::{AnchorMove, OutlineBlock};
use crate::session::{Role, Stamp};

const MOST_BREAKPOINTS: usize = 4;
/// Anthropic looks 20 blocks back from a breakpoint. Other routes count blocks a little differently.
const LOOK_BACK: usize = 18;

pub type Outline<'a> = [OutlineBlock<'a>];

#[derive(Default)]
pub struct Anchor {
    placed: Option<Stamp>,
    target: Option<Stamp>,
}

/// For a cache that is matched only at a request's own breakpoints, as OpenAI's is from GPT-5.6 on.
///
/// Three are written: the first prompt, where the last fold began, and where the next will. Only
/// prompts are marked, since a tool's output would have to change its form to take a mark.
pub fn exact_breakpoints(branch: &Branch, outline: &Outline) -> Vec<u32> {
    let mut folds = branch
        .threads()
        .iter()
        .rev()
        .filter(|thread| thread.is_fold() && !thread.unfolded);
    let prompts = || {
        (0..outline.len())
            .filter(|&at| outline[at].role == "user" && stamp_of(outline, at).is_some())
    };
    let prompt_by = |stamp: Stamp| prompts().rfind(|&at| stamp_of(outline, at) <= Some(stamp));
    let last_start = folds.nth(1).and_then(|earlier| earlier.settled);
    let mut blocks: Vec<u32> = [
        prompts().next(),
        last_start.and_then(prompt_by),
        target(branch).and_then(prompt_by),
    ]
    .into_iter()
    .flatten()
    .map(|at| at as u32)
    .collect();
    blocks.sort_unstable();
    blocks.dedup();
    blocks
}

impl Anchor {
    pub fn place(&mut self, branch: &Branch, outline: &Outline) -> Option<AnchorMove> {
        let target = target(branch)?;
        let wanted = find(outline, target)?;
        let previous = self
            .placed
            .and_then(|stamp| find(outline, stamp))
            .filter(|&previous| previous <= wanted);
        let edited = branch.is_freshly_edited();
        let block = match previous {
            // The last block has pi's own breakpoint, and the old anchor is what this request reads.
            Some(previous) if outline[wanted].has_breakpoint => {
                return self.keep(outline, previous);
            }
            // After an edit the cache is only found through the old anchor, so stay within its reach.
            Some(previous) if edited => (previous..=wanted.min(previous + LOOK_BACK))
                .rfind(|&at| stamp_of(outline, at).is_some())?,
            Some(previous) if self.target == Some(target) => previous,
            _ => wanted,
        };
        self.target = Some(target);
        self.keep(outline, block)
    }

    fn keep(&mut self, outline: &Outline, block: usize) -> Option<AnchorMove> {
        self.placed = stamp_of(outline, block);
        mark(outline, block)
    }
}

/// For a side request: the end of the prefix that it shares with the session.
pub fn place_at(outline: &Outline, stamp: Stamp) -> Option<AnchorMove> {
    mark(outline, find(outline, stamp)?)
}

fn target(branch: &Branch) -> Option<Stamp> {
    let last_fold = branch
        .threads()
        .iter()
        .rfind(|thread| thread.is_fold() && !thread.unfolded);
    let settled = last_fold.and_then(|thread| thread.settled);
    let note = last_fold
        .filter(|thread| thread.kind == ThreadKind::Fold)
        .map(|thread| thread.at);
    let fits = |&at: &SlotId| {
        let slot = &branch[at];
        slot.role() == Role::User && settled.is_none_or(|settled| slot.stamp() <= settled)
            || Some(at) == note
    };
    Some(branch[branch.view().rfind(fits)?].stamp())
}

/// A stamp in a payload only steers a breakpoint, so one that a user typed can do no harm.
fn stamp_of(outline: &Outline, block: usize) -> Option<Stamp> {
    let OutlineBlock { role, tail, .. } = outline[block];
    let digits = tail
        .strip_suffix(']')
        .filter(|_| matches!(role, "user" | "tool"))?
        .rsplit_once("[t")?
        .1;
    digits.parse().ok().map(Stamp)
}

fn find(outline: &Outline, stamp: Stamp) -> Option<usize> {
    (0..outline.len()).rfind(|&block| stamp_of(outline, block) == Some(stamp))
}

fn mark(outline: &Outline, block: usize) -> Option<AnchorMove> {
    let marked: Vec<usize> = (0..outline.len())
        .filter(|&at| outline[at].has_breakpoint)
        .collect();
    // With none after it, caching is off or the block has one already.
    if outline[block].has_breakpoint || marked.last() < Some(&block) {
        return None;
    }
    let remove = match marked.len() {
        ..MOST_BREAKPOINTS => None,
        // With OAuth two system blocks have one, and the second covers the first.
        MOST_BREAKPOINTS => {
            let system = |at: &usize| {
                outline[*at].role == "system"
                    && outline[..*at].iter().all(|earlier| earlier.role != "user")
            };
            Some(marked.windows(2).find(|pair| pair.iter().all(system))?[0] as u32)
        }
        _ => return None,
    };
    Some(AnchorMove {
        add: block as u32,
        remove,
    })
}
