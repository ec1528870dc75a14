//! Divides a branch into runs: a prompt, the steers sent while it was worked on, and how it ended.

use crate::archive::{Branch, SlotId};
use crate::session::{Record, Role};

pub struct Run {
    /// The prompt, and then its steers.
    pub messages: Vec<Message>,
    pub ending: Ending,
}

/// Slots: a user's message, and the responses between it and the next.
pub struct Message {
    pub at: SlotId,
    pub responses: Vec<SlotId>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Ending {
    Open,
    /// By the response in this slot.
    Answered(SlotId),
    /// Aborted, failed or left at this slot.
    Stopped(SlotId),
}

pub fn runs(branch: &Branch) -> Vec<Run> {
    let mut runs: Vec<Run> = Vec::new();
    // The work that `/fold` asks for ends on a tool result, and is no part of the run before it.
    let mut is_folding = false;
    for at in branch.slots(..) {
        let slot = &branch[at];
        if slot.role() == Role::User {
            is_folding = false;
            let message = Message {
                at,
                responses: Vec::new(),
            };
            match runs.last_mut() {
                Some(run) if run.ending == Ending::Open => run.messages.push(message),
                _ => runs.push(Run {
                    messages: vec![message],
                    ending: Ending::Open,
                }),
            }
            continue;
        }
        let Some(run) = runs.last_mut().filter(|_| !is_folding) else {
            continue;
        };
        match slot.role() {
            Role::Response => {
                if let Some(message) = run.messages.last_mut() {
                    message.responses.push(at);
                }
                run.ending = Ending::Answered(at);
            }
            Role::Result
                if slot
                    .caller()
                    .is_none_or(|call| branch[call].role() == Role::Response) =>
            {
                run.ending = Ending::Open;
            }
            // pi omits a failed response when it tries again.
            Role::FailedResponse if !slot.is_omitted_by_others() => {
                run.ending = Ending::Stopped(at)
            }
            Role::BranchSummary if run.ending == Ending::Open => run.ending = Ending::Stopped(at),
            Role::Extension if run.ending != Ending::Open => {
                is_folding =
                    branch.log().head(slot.row()).record.as_deref() == Some(&Record::FoldRequest);
            }
            _ => {}
        }
    }
    runs
}
