//! The `/unfold` command.

use crate::archive::{Branch, SlotId, Thread};
use crate::error::{Fault, Refusal, Result, UnfoldRefusal};
use crate::session::{Handle, Record};
use crate::wording;

/// What the user typed.
pub struct Request {
    /// None for all folds.
    handle: Option<Handle>,
    /// Even if the window overflows.
    anyway: bool,
}

impl Request {
    pub fn parse(typed: &str) -> Result<Self> {
        let typed = typed.trim().to_lowercase();
        let target = typed.strip_suffix(" anyway").map(str::trim);
        let handle = match target.unwrap_or(&typed) {
            "all" => None,
            handle => Some(Handle::parse(handle)?),
        };
        Ok(Self {
            handle,
            anyway: target.is_some(),
        })
    }

    fn folds<'a>(&self, branch: &'a Branch) -> Result<Vec<&'a Thread>> {
        let Some(handle) = self.handle else {
            let is_wanted = |thread: &&Thread| {
                thread.is_fold() && !thread.unfolded && !is_out_of_reach(branch, thread)
            };
            return Ok(branch.threads().iter().filter(is_wanted).collect());
        };
        let why = match branch.thread_named(handle).map(|thread| &branch[thread]) {
            None => UnfoldRefusal::Unknown,
            Some(thread) if !thread.is_fold() => UnfoldRefusal::NotAFold,
            Some(thread) if thread.unfolded => UnfoldRefusal::Already,
            Some(thread) if is_out_of_reach(branch, thread) => UnfoldRefusal::Compacted,
            Some(thread) => return Ok(vec![thread]),
        };
        Err(Refusal::Unfold { handle, why }.into())
    }

    /// `room` is the context size at which pi would compact at once, undoing the point.
    pub fn check_room(&self, branch: &mut Branch, room: Option<u32>) -> Result<()> {
        let context = branch.context_tokens();
        let members = self
            .folds(branch)?
            .into_iter()
            .flat_map(|thread| thread.members.iter().copied());
        let returning: Vec<SlotId> = members.filter(|&at| at >= branch.window_start()).collect();
        let tokens = branch
            .whole_tokens(&returning)
            .saturating_sub(branch.tokens(returning.iter().copied()));
        match room.filter(|&room| context + tokens > room && !self.anyway) {
            Some(room) => Err(Refusal::Overflow {
                handle: self.handle,
                tokens,
                free: room.saturating_sub(context),
            }
            .into()),
            None => Ok(()),
        }
    }

    pub fn unfold(&self, branch: &mut Branch, room: Option<u32>) -> Result<String> {
        self.check_room(branch, room)?;
        let folds = self.folds(branch)?;
        let done = match (self.handle, folds.first()) {
            (Some(_), Some(thread)) => describe(branch, thread),
            _ => say!(
                "unfold-all-done",
                folds = wording::count(folds.len(), "fold")
            ),
        };
        let mut records: Vec<Record> = folds
            .iter()
            .rev()
            .map(|thread| Record::Unfold {
                handle: thread.handle,
            })
            .collect();
        if self.handle.is_none() {
            records.insert(0, Record::AutoFoldPaused { paused: true });
        }
        for record in records {
            branch.append(&record).map_err(Fault::NotSaved)?;
        }
        Ok(done)
    }
}

fn compacted(branch: &Branch, thread: &Thread) -> usize {
    thread
        .members
        .partition_point(|&at| at < branch.window_start())
}

/// A fold with no messages of its own may still have left notes.
fn is_out_of_reach(branch: &Branch, thread: &Thread) -> bool {
    !thread.members.is_empty() && compacted(branch, thread) == thread.members.len()
}

fn describe(branch: &Branch, thread: &Thread) -> String {
    let handle = thread.handle;
    match compacted(branch, thread) {
        0 => say!("unfold-done", handle, summary = thread.about.summary()),
        compacted => say!(
            "unfold-partly",
            handle,
            compacted = wording::count(compacted, "message")
        ),
    }
}
