//! The `/unfold` command.

use crate::archive::Branch;
use crate::session::{Record, parse_handle};
use crate::wording;

/// `room` is the context size at which pi would compact at once, undoing the point.
pub fn unfold(branch: &mut Branch, typed: &str, room: Option<u32>) -> Result<String, String> {
    let handle = parse_handle(typed)?;
    let now = branch.measure();
    let thread = &branch.threads[branch
        .thread_named(&handle)
        .ok_or_else(|| say!("unfold-unknown", handle))?];
    let compacted = thread
        .members
        .iter()
        .filter(|&&at| at < branch.window_start)
        .count();
    if !thread.is_fold() {
        return Err(say!("unfold-not-a-fold", handle));
    } else if thread.unfolded {
        return Err(say!("unfold-already", handle));
    } else if compacted > 0 && compacted == thread.members.len() {
        return Err(say!("unfold-compacted", handle));
    } else if let Some(room) = room.filter(|&room| now + thread.about.tokens > room) {
        let (tokens, free) = (
            wording::round(thread.about.tokens),
            wording::round(room.saturating_sub(now)),
        );
        return Err(say!("unfold-too-large", handle, tokens, free));
    }
    let done = match compacted {
        0 => say!("unfold-done", handle, summary = thread.summary()),
        _ => say!(
            "unfold-partly",
            handle,
            compacted = wording::count(compacted, "message")
        ),
    };
    branch
        .append(&Record::Unfold { handle }, Vec::new())
        .map_err(|error| say!("not-saved", cause = crate::error::cause(&error)))?;
    Ok(done)
}
