//! `recall` beyond this session.

use super::source::HANDLE_PREFIX;
use super::{Project, Stored};
use crate::error::{Refusal, Result, SearchRefusal};
use crate::ports::Reply;
use crate::recall::{Query, Request, turn_page};
use crate::reply::given;
use crate::session::{Handle, Stamp};
use crate::views::ProjectHit;
use crate::{text, wording};

/// Of the files that could not be read whole, the model is told of this many.
const MOST_SKIPPED: usize = 3;

fn session_named(request: &Request) -> Option<Handle> {
    let handle = Handle::parse(given(&request.handle)?).ok()?;
    handle.has_prefix(HANDLE_PREFIX).then_some(handle)
}

impl Project {
    /// Whether a call of `recall` is for other sessions.
    pub fn is_asked(request: &Request) -> Result<bool> {
        let is_search = given(&request.handle).is_none() && given(&request.turn).is_none();
        match given(&request.scope).map(str::to_lowercase).as_deref() {
            Some("project") if is_search => Ok(true),
            None | Some("project" | "session") => Ok(session_named(request).is_some()),
            Some(other) => Err(Refusal::BadScope {
                typed: other.to_owned(),
            }
            .into()),
        }
    }

    pub async fn answer(&self, request: &Request) -> Result<Reply> {
        if let Some(handle) = session_named(request) {
            let stamp = Stamp::parse(given(&request.turn).ok_or(SearchRefusal::NeedsTurn)?)?;
            let file = self.file_of(handle).await?;
            let branch = Stored::open(&*self.runtime.host, &file)?.branch(handle)?;
            let page = turn_page(&branch, stamp, given(&request.cursor))?;
            return Ok(Reply::of(page).after(Some(say!("project-turn", handle))));
        }
        let query = given(&request.query).ok_or(SearchRefusal::NeedsWords)?;
        let found = self
            .find(
                Query::checked(query, request.regex == Some(true))?,
                request.limit(),
            )
            .await;
        let line = |hit: &ProjectHit| {
            say!(
                "project-hit",
                handle = hit.handle,
                stamp = hit.stamp,
                date = text::head(&hit.time, 10),
                speaker = hit.speaker,
                excerpt = hit.excerpt
            )
        };
        let mut lines: Vec<String> = found.hits.iter().map(line).collect();
        lines.push(if lines.is_empty() {
            say!("project-none")
        } else {
            say!("project-hint")
        });
        lines.extend(found.skipped.into_iter().take(MOST_SKIPPED));
        if found.unsearched > 0 {
            lines.push(say!(
                "project-unsearched",
                sessions = wording::count(found.unsearched, "older session")
            ));
        }
        Ok(Reply::text(lines.join("\n")))
    }
}
