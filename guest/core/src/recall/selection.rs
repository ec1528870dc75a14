//! Says which messages a search covers, and under which handle and stamp each is found.

use std::rc::Rc;

use crate::archive::{Branch, SlotId};
use crate::ports::Row;
use crate::session::{Handle, Log, Role, Stamp};

/// One version of a message.
#[derive(Clone)]
pub struct Wanted {
    pub row: Row,
    pub slot: SlotId,
    pub role: Role,
    /// None if it is in view, or if someone else's edit took it out.
    pub handle: Option<Handle>,
    pub stamp: Stamp,
    /// The rest of the response is still in view.
    pub only_reasoning: bool,
}

pub struct Selection {
    pub log: Rc<Log>,
    pub wanted: Vec<Wanted>,
}

impl Selection {
    /// Whatever the model saw on the branch and sees no longer.
    pub fn hidden(branch: &mut Branch) -> Self {
        branch.measure();
        let mut selection = Self::of(branch, branch.slots(..), None);
        for wanted in &mut selection.wanted {
            let slot = &branch[wanted.slot];
            wanted.only_reasoning = slot.current_version() == Some(wanted.row)
                && slot.is_whole()
                && branch.in_view(wanted.slot);
        }
        selection
            .wanted
            .retain(|wanted| !wanted.only_reasoning || branch[wanted.slot].has_lost_thinking());
        selection
    }

    /// These slots, hidden or not. Without a handle each has that of its own thread.
    pub fn of(
        branch: &Branch,
        slots: impl IntoIterator<Item = SlotId>,
        handle: Option<Handle>,
    ) -> Self {
        let mut wanted = Vec::new();
        for at in slots {
            let handle = handle.or_else(|| Some(branch.owner(at)?.handle));
            let slot = &branch[at];
            let version = |row| Wanted {
                row,
                slot: at,
                role: slot.role(),
                handle,
                stamp: slot.stamp(),
                only_reasoning: false,
            };
            wanted.extend(slot.versions().map(version));
        }
        Self {
            log: branch.log().clone(),
            wanted,
        }
    }
}
