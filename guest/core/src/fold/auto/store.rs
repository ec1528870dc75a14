//! Turns a plan into the record that makes it so.

use serde_json::json;

use crate::fold::policy::{Change, Plan};
use crate::fold::{Workbench, tokens};
use crate::ports::PortError;
use crate::session::record::{About, Rewritten, Span};
use crate::session::{Record, Rewrite, by_position};

pub fn rewritten(id: &str, rewrite: &Rewrite) -> Rewritten {
    let mut quotes: Vec<String> = rewrite
        .quotes
        .iter()
        .map(|quote| quote.from.clone())
        .filter(|from| from != id)
        .collect();
    quotes.sort_unstable();
    quotes.dedup();
    Rewritten {
        id: id.to_owned(),
        quotes,
    }
}

pub fn store(
    line: &Workbench,
    handle: String,
    plan: Plan,
    cache_is_cold: bool,
) -> Result<(), PortError> {
    let rewritten_tokens = if cache_is_cold {
        0
    } else {
        plan.offer.rewritten
    };
    let about = about(line, &plan);
    let mut span = Span {
        handle,
        about,
        settled: plan.settled,
        saved: plan.offer.saved,
        rewritten: rewritten_tokens,
        ..Span::default()
    };
    let (mut rewrites, mut notes) = (Vec::new(), Vec::new());
    for (id, change) in plan.changes {
        match change {
            Change::Hide => span.hide.push(id),
            Change::Stub => span.stub.push(id),
            Change::Unpicture => span.unpictured.push(id),
            Change::Rewrite(rewrite) => {
                span.rewrite.push(rewritten(&id, &rewrite));
                rewrites.push(rewrite);
            }
            Change::Note(note) => {
                span.note.push(id);
                notes.push(note);
            }
        }
    }
    line.branch.borrow_mut().append(
        &Record::AutoFold(span),
        vec![
            ("rewrites", by_position(rewrites)),
            ("notes", by_position(notes)),
            ("memo", json!(plan.memo)),
        ],
    )
}

/// Of the messages that no earlier fold has taken from.
fn about(line: &Workbench, plan: &Plan) -> About {
    let branch = line.branch.borrow();
    let taken = plan
        .changes
        .iter()
        .filter(|(_, change)| !matches!(change, Change::Note(_)));
    let members: Vec<usize> = taken
        .filter_map(|(id, _)| branch.slot_named(id))
        .filter(|&at| branch.step_owner(at).is_none())
        .collect();
    let stamp = |at: Option<&usize>| at.map_or(branch.last_stamp, |&at| branch.slots[at].turn);
    let slots =
        members.first().map_or(0, |first| *first)..members.last().map_or(0, |last| last + 1);
    About {
        first: stamp(members.first()),
        last: stamp(members.last()),
        messages: members.len() as u32,
        tokens: tokens(&branch, members.iter().copied()),
        title: plan.title.clone(),
        files: line.files(&members, &line.changes(slots)),
        open: Vec::new(),
    }
}
