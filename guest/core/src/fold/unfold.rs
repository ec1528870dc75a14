//! The `/unfold` command.

use crate::archive::Branch;
use crate::error::{Fault, Refusal, Result, UnfoldRefusal};
use crate::session::{Handle, Record};
use crate::wording;

/// `room` is the context size at which pi would compact at once, undoing the point.
pub fn unfold(branch: &mut Branch, handle: Handle, room: Option<u32>) -> Result<String> {
    let refuse = |why| Err(Refusal::Unfold { handle, why }.into());
    let context = branch.measure();
    let Some(thread) = branch.thread_named(handle).map(|thread| &branch[thread]) else {
        return refuse(UnfoldRefusal::Unknown);
    };
    let compacted = thread
        .members
        .iter()
        .filter(|&&at| at < branch.window_start())
        .count();
    let tokens = thread.about.tokens;
    if !thread.is_fold() {
        return refuse(UnfoldRefusal::NotAFold);
    } else if thread.unfolded {
        return refuse(UnfoldRefusal::Already);
    } else if compacted > 0 && compacted == thread.members.len() {
        return refuse(UnfoldRefusal::Compacted);
    } else if let Some(room) = room.filter(|&room| context + tokens > room) {
        return refuse(UnfoldRefusal::TooLarge {
            tokens,
            free: room.saturating_sub(context),
        });
    }
    let done = match compacted {
        0 => say!("unfold-done", handle, summary = thread.about.summary()),
        _ => say!(
            "unfold-partly",
            handle,
            compacted = wording::count(compacted, "message")
        ),
    };
    branch
        .append(&Record::Unfold { handle })
        .map_err(Fault::NotSaved)?;
    Ok(done)
}
