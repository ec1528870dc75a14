//! Turns a plan into the record that makes it so.

use crate::archive::SlotId;
use crate::error::{Fault, Result};
use crate::fold::Foldable;
use crate::fold::policy::{Change, Plan, Snapshot};
use crate::session::record::{About, Rewritten, Span};
use crate::session::{Attachments, Record};

pub fn store(foldable: &Foldable, snapshot: &Snapshot, plan: Plan) -> Result<()> {
    let mut span = Span {
        settled: plan.settled,
        saved: plan.offer.saved,
        rewritten: if snapshot.gauge.cache_is_cold {
            0
        } else {
            plan.offer.rewritten
        },
        ..Span::new(snapshot.handle, about(foldable, &plan))
    };
    let mut attachments = Attachments {
        memo: Some(plan.memo),
        ..Attachments::default()
    };
    for (id, change) in plan.changes {
        match change {
            Change::Hide => span.hide.push(id),
            Change::Stub => span.stub.push(id),
            Change::Unpicture => span.unpictured.push(id),
            Change::Rewrite(rewrite) => {
                span.rewrite.push(Rewritten::of(id, &rewrite));
                attachments.rewrites.push(rewrite);
            }
            Change::Note(note) => {
                span.note.push(id);
                attachments.notes.push(note);
            }
        }
    }
    let mut branch = foldable.branch.borrow_mut();
    Ok(branch
        .append_with(&Record::AutoFold(span), &attachments)
        .map_err(Fault::NotSaved)?)
}

/// Of the messages that no earlier fold has taken from.
fn about(foldable: &Foldable, plan: &Plan) -> About {
    let branch = foldable.branch.borrow();
    let taken = plan
        .changes
        .iter()
        .filter(|(_, change)| !matches!(change, Change::Note(_)));
    let members: Vec<SlotId> = taken
        .filter_map(|(id, _)| branch.slot_named(id))
        .filter(|&at| branch.turn_owner(at).is_none())
        .collect();
    let stamp = |at: Option<&SlotId>| at.map_or(branch.last_stamp(), |&at| branch[at].stamp());
    let start = members.first().copied().unwrap_or_default();
    let end = members.last().map_or(start, |last| last.next());
    About {
        first: stamp(members.first()),
        last: stamp(members.last()),
        messages: members.len() as u32,
        tokens: branch.tokens(members.iter().copied()),
        title: plan.title.clone(),
        files: foldable.files(&members, &foldable.changes(start..end)),
        open: Vec::new(),
    }
}
