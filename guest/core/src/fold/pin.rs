//! The `/pin` and `/unpin` commands.

use crate::archive::{Branch, SlotId};
use crate::error::{Fault, PinRefusal, Refusal, Result};
use crate::session::{Record, Stamp};
use crate::wording;

/// All pins together take at most this many tokens, and one of this many parts of the window.
const MOST_TOKENS: u32 = 20_000;
const WINDOW_PARTS: u32 = 4;

pub fn pin(branch: &mut Branch, stamp: Stamp, usable: Option<u32>) -> Result<String> {
    let refuse = |why| Err(Refusal::Pin { stamp, why }.into());
    let at = find(branch, stamp)?;
    let mut pins = branch.pins();
    if pins.contains(&at) {
        return refuse(PinRefusal::Already);
    } else if branch[at].is_omitted_by_others() {
        return refuse(PinRefusal::Removed);
    }
    let most = usable.map_or(MOST_TOKENS, |usable| MOST_TOKENS.min(usable / WINDOW_PARTS));
    let before = tokens(branch, &pins);
    pins.push(at);
    let used = tokens(branch, &pins);
    if used > most {
        return refuse(PinRefusal::OverBudget {
            tokens: used - before,
            free: most.saturating_sub(before),
            most,
        });
    }
    store(branch, at, true)?;
    Ok(say!(
        "pin-done",
        stamp,
        used = wording::round(used),
        most = wording::round(most)
    ))
}

pub fn unpin(branch: &mut Branch, stamp: Stamp) -> Result<String> {
    let at = find(branch, stamp)?;
    if !branch.pins().contains(&at) {
        return Err(Refusal::Pin {
            stamp,
            why: PinRefusal::NotPinned,
        }
        .into());
    }
    store(branch, at, false)?;
    Ok(say!("unpin-done", stamp))
}

fn find(branch: &Branch, stamp: Stamp) -> Result<SlotId> {
    let why = PinRefusal::Unknown {
        latest: branch.last_stamp(),
    };
    Ok(branch.stamped(stamp).ok_or(Refusal::Pin { stamp, why })?)
}

fn store(branch: &mut Branch, at: SlotId, pinned: bool) -> Result<()> {
    let record = Record::Pin {
        id: branch.id_of(at),
        pinned,
    };
    Ok(branch.append(&record).map_err(Fault::NotSaved)?)
}

fn tokens(branch: &Branch, pins: &[SlotId]) -> u32 {
    let mut held: Vec<SlotId> = pins.iter().flat_map(|&at| branch.held_by_pin(at)).collect();
    held.sort_unstable();
    held.dedup();
    branch.whole_tokens(&held)
}
