//! Says which messages a search covers, and under which handle and turn each is found.

use std::rc::Rc;

use crate::archive::{Branch, Shape};
use crate::ports::Row;
use crate::session::{Log, Role, Stamp};

/// One version of a message.
#[derive(Clone)]
pub struct Wanted {
    pub row: Row,
    pub slot: usize,
    pub role: Role,
    /// None if it is in view, or if someone else's edit took it out.
    pub handle: Option<Rc<str>>,
    pub turn: Stamp,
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
        let mut selection = Self::of(branch, 0..branch.slots.len(), None);
        selection.wanted.retain_mut(|wanted| {
            let slot = &branch.slots[wanted.slot];
            let shown = slot.version == Some(wanted.row)
                && slot.form.shape == Shape::Whole
                && branch.in_view(wanted.slot);
            wanted.only_reasoning = shown;
            !shown || slot.bound && slot.form.stale
        });
        selection
    }

    /// These slots, hidden or not. Without a handle each has that of its own thread.
    pub fn of(
        branch: &Branch,
        slots: impl IntoIterator<Item = usize>,
        handle: Option<&str>,
    ) -> Self {
        let (mut wanted, mut last) = (Vec::new(), None::<Rc<str>>);
        for at in slots {
            let handle = handle.or_else(|| Some(&branch.owner(at)?.handle));
            if last.as_deref() != handle {
                last = handle.map(Rc::from);
            }
            let slot = &branch.slots[at];
            let version = |row| Wanted {
                row,
                slot: at,
                role: slot.role,
                handle: last.clone(),
                turn: slot.turn,
                only_reasoning: false,
            };
            wanted.extend(slot.versions().map(version));
        }
        Self {
            log: branch.log.clone(),
            wanted,
        }
    }
}
