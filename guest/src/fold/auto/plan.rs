//! Works out one auto-fold in full: what goes, what carries the digest, and what that says.

use std::ops::Range;

use super::history::Turn;
use super::{digest, keep, working};
use crate::archive::{Branch, Shape, Thread};
use crate::fold::{Line, ids, tokens};
use crate::session::record::{About, Span};
use crate::session::{Block, Role, new_handle};
use crate::{plain, words};

const INSTRUCTION_SHARE: u32 = 4;

pub struct Plan {
    pub span: Span,
    pub digest: String,
    pub files: String,
}

/// None if the slots hold no tool call that could carry a digest.
pub fn plan(
    line: &Line,
    turns: &[Turn],
    slots: Range<usize>,
    retire: &[&Thread],
    exempt: &[String],
    usable: u32,
) -> Option<Plan> {
    let branch = line.branch.borrow();
    let kept = keep::find(&branch, turns, &line.disk.paths, exempt, usable / INSTRUCTION_SHARE);
    let (mut going, mut stub): (Vec<&Turn>, Vec<usize>) = (Vec::new(), Vec::new());
    for turn in turns.iter().filter(|turn| slots.contains(&turn.slot) && branch.in_view(turn.slot)) {
        let ours = matches!(branch.slots[turn.slot].form.shape, Shape::Carrier(_));
        if ours || !turn.role.is_response() && turn.role != Role::Extension {
            continue;
        }
        let shrinks = |at: &usize| {
            !kept.slots.contains(at) && branch.slots[*at].form.shape == Shape::Whole && branch.slots[*at].tokens > 100
        };
        match turn.slots().any(|at| kept.slots.contains(&at)) {
            true => stub.extend(turn.slots().skip(1).filter(shrinks)),
            false => going.push(turn),
        }
    }
    let youngest = going.last()?.age;
    let (carrier, _) = going
        .iter()
        .filter_map(|turn| Some((*turn, carrying_cost(&branch, turn, youngest)?)))
        .min_by_key(|found| found.1)?;
    let mut members: Vec<usize> = going.iter().flat_map(|turn| turn.slots()).filter(|&at| branch.in_view(at)).collect();
    let hide: Vec<usize> = members.iter().copied().filter(|&at| carrier.slots().all(|own| own != at)).collect();
    members.extend(&stub);
    members.sort_unstable();

    let changes = line.changes(members[0].max(slots.start)..slots.end);
    let summary = digest::digest(&branch, &going, &line.disk.paths, &changes);
    let about = About {
        first: branch.slots[members[0]].turn,
        last: branch.slots[members[members.len() - 1]].turn,
        messages: members.len() as u32,
        tokens: tokens(&branch, members.iter().copied()),
        title: summary.title,
        files: line.files(&members, &changes),
        open: Vec::new(),
    };
    let handle = new_handle("af");
    let heading = say!("digest-heading", handle, range = about.first.through(about.last));
    let older = words::list(retire.iter().rev().map(|thread| format!("{} {}", thread.handle, thread.range())), 4);
    let older = retire.last().map(|last| say!("digest-older", older, last = last.about.last));
    let digest = [heading].into_iter().chain(summary.lines).chain(older).collect::<Vec<_>>().join("\n");
    let files = working::text(line, turns, slots.end, &kept, usable);
    let span = Span {
        handle,
        about,
        hide: ids(&branch, &hide),
        stub: ids(&branch, &stub),
        carrier: carrier.results.last().map(|result| branch.id_of(result.0)),
        retire: retire.iter().map(|thread| thread.handle.clone()).collect(),
        ..Span::default()
    };
    Some(Plan { span, digest, files })
}

impl Plan {
    /// What it puts back into the context.
    pub fn tokens(&self) -> u32 {
        const CARRIER_TOKENS: u32 = 80;
        CARRIER_TOKENS + plain::tokens(self.digest.len() + self.files.len())
    }
}

/// A good carrier is small, late, and a call whose result nobody will miss.
fn carrying_cost(branch: &Branch, turn: &Turn, youngest: u32) -> Option<u32> {
    let whole = turn.slots().all(|at| branch.in_view(at) && branch.slots[at].form.shape == Shape::Whole);
    let (_, result) = turn.results.last().filter(|_| whole && turn.role == Role::Response)?;
    let stays = |block: &&Block| !(turn.body.binds_thinking && matches!(block, Block::Thinking(_)));
    let size: u32 = turn.body.blocks.iter().filter(stays).map(Block::tokens).sum();
    let oddities = u32::from(result.is_error) * 2 + u32::from(!turn.body.calls().all(|call| call.is_read_only()));
    Some(size + 40 * turn.results.len() as u32 + 250 * oddities + 25 * (turn.age - youngest))
}
