//! After a restart: makes sure that a rollover is made, and that its work goes on, exactly once.

use std::rc::Rc;

use super::{Agent, Handover, Rollover};
use crate::archive::SlotId;
use crate::session::{Record, Role};

/// A prompt given on the command line comes first, and is then the continuation.
const PROMPT_GRACE_MS: u32 = 500;

impl Rollover {
    /// Makes a rollover that was accepted, or continues one that was made.
    pub fn recover(self: &Rc<Self>) {
        if self
            .requested_at()
            .is_some_and(|at| self.is_quiet_since(at))
            && self.is_working()
        {
            self.handover.set(Handover::Recovering);
            self.runtime.host.compact();
        } else {
            self.continue_soon();
        }
    }

    /// The compaction that [`Self::recover`] began has ended. If it failed, as it does in a small
    /// session, the request stands and the continuation's first turn ends with the rollover.
    pub fn compaction_ended(self: &Rc<Self>) {
        if self.handover.get() == Handover::Recovering {
            self.handover.set(Handover::None);
            self.continue_soon();
        }
    }

    fn requested_at(&self) -> Option<SlotId> {
        self.ledger().request.as_ref().map(|request| request.result)
    }

    fn is_quiet_since(&self, since: SlotId) -> bool {
        let branch = self.archive.active();
        branch
            .slots(since..)
            .map(|at| branch[at].role())
            .all(|role| !role.is_response() && role != Role::User)
    }

    fn owes_continuation(&self) -> bool {
        let is_continued = |&at: &SlotId| {
            let branch = self.archive.active();
            branch
                .records()
                .iter()
                .any(|marked| marked.at > at && *marked.record == Record::Continuation)
        };
        let requested = self.requested_at().filter(|at| !is_continued(at));
        requested
            .or(self.ledger().to_continue)
            .is_some_and(|at| self.is_quiet_since(at))
    }

    fn continue_soon(self: &Rc<Self>) {
        if !self.may_start_runs || !self.owes_continuation() {
            return;
        }
        let rollover = self.clone();
        let grace = self.runtime.jobs.sleep(PROMPT_GRACE_MS);
        self.runtime.jobs.spawn(async move {
            grace.await;
            if rollover.agent.get() == Agent::Idle && rollover.owes_continuation() {
                let text = if rollover.is_working() {
                    say!("continuation")
                } else {
                    say!("continuation-without-tools")
                };
                rollover
                    .runtime
                    .host
                    .start_run(&Record::Continuation.notice(text));
            }
        });
    }
}
