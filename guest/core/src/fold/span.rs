//! Turns the stamps that a fold names into slots, or says where it could have started.

use std::ops::Range;

use crate::archive::{Branch, SlotId, ThreadKind};
use crate::error::{Advice, FoldRefusal};
use crate::session::{Role, Stamp};

/// The slots from the turn of `since` through that of `until`, all before `now`.
pub fn resolve(
    branch: &Branch,
    since: Stamp,
    until: Option<Stamp>,
    now: SlotId,
) -> Result<Range<SlotId>, FoldRefusal> {
    let advice = |end| advise(branch, end, now);
    let stamped = |stamp| {
        branch
            .stamped(stamp)
            .ok_or_else(|| FoldRefusal::UnknownStamp {
                stamp,
                latest: branch.last_stamp(),
                advice: advice(now),
            })
    };
    let first = stamped(since)?;
    let end = match until {
        Some(until) if until < since => return Err(FoldRefusal::Backwards { since, until }),
        Some(until) => {
            let named = stamped(until)?;
            now.min(branch.turn_of(named).pop().unwrap_or(named).next())
        }
        None => now,
    };
    let start = turn_start(branch, first);
    if start < branch.window_start() {
        Err(FoldRefusal::Compacted {
            since,
            advice: advice(end),
        })
    } else if start < floor(branch, end) || is_folded(branch, first) {
        Err(FoldRefusal::PastNote {
            since,
            advice: advice(end),
        })
    } else if start >= end {
        Err(FoldRefusal::Empty { since })
    } else {
        Ok(start..end)
    }
}

fn turn_start(branch: &Branch, at: SlotId) -> SlotId {
    branch[at].caller().unwrap_or(at)
}

/// A span that ends here may not reach back over an earlier fold's note.
fn floor(branch: &Branch, end: SlotId) -> SlotId {
    let folds = branch
        .threads()
        .iter()
        .filter(|thread| thread.kind == ThreadKind::Fold);
    folds
        .map(|fold| fold.at.next())
        .filter(|&after| after <= end)
        .fold(branch.window_start(), SlotId::max)
}

fn is_folded(branch: &Branch, at: SlotId) -> bool {
    branch[at].role() == Role::Result
        && branch
            .owner(at)
            .is_some_and(|thread| thread.kind == ThreadKind::Fold)
}

fn advise(branch: &Branch, end: SlotId, now: SlotId) -> Advice {
    let earliest = |end| {
        let open = floor(branch, end)..end;
        let can_start = |&at: &SlotId| {
            branch[at].role().is_stamped()
                && open.contains(&turn_start(branch, at))
                && !is_folded(branch, at)
        };
        branch
            .slots(open.clone())
            .find(can_start)
            .map(|at| branch[at].stamp())
    };
    match (earliest(end), earliest(now)) {
        (Some(stamp), _) => Advice::Earliest(stamp),
        (None, Some(stamp)) => Advice::EarliestWithoutUntil(stamp),
        (None, None) => Advice::Nowhere,
    }
}
