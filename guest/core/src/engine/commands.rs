//! The user's commands.

use super::Engine;
use crate::error::{FoldRefusal, Refusal, Result};
use crate::fold::span;
use crate::ports::JobId;
use crate::recall::Request;
use crate::session::{Record, Stamp};

/// The user can scroll, so sees more matches than the model does.
const SEARCH_LIMIT: f64 = 200.0;

impl Engine {
    /// Asks the model to fold. It still writes the note, and the run ends on the fold.
    pub fn request_fold(&self, since: &str) -> Result<String> {
        self.refresh();
        if !self.setup().offers("fold") {
            return Err(FoldRefusal::Unavailable.into());
        }
        let branch = self.archive.active();
        branch.last_response().ok_or(FoldRefusal::NothingYet)?;
        let request = if since.trim().is_empty() {
            say!("fold-request")
        } else {
            let since = Stamp::parse(since)?;
            span::resolve(&branch, since, None, branch.end())?;
            say!("fold-request-since", since)
        };
        self.runtime
            .host
            .start_run(&Record::FoldRequest.notice(request));
        Ok(say!("fold-requested"))
    }

    pub fn switch_auto_fold(&self, typed: &str) -> Result<String> {
        self.refresh();
        let paused = match typed.trim().to_lowercase().as_str() {
            "" => None,
            "on" | "resume" => Some(false),
            "off" | "pause" => Some(true),
            _ => return Err(Refusal::AutoFoldUsage.into()),
        };
        if let Some(paused) = paused {
            self.archive.append(&Record::AutoFoldPaused { paused })?;
            self.auto_fold.borrow_mut().forget();
            self.runtime.host.redraw();
        }
        Ok(if !self.setup().settings.auto_fold {
            say!("auto-fold-disabled")
        } else if self.archive.active().log().is_auto_fold_paused() {
            say!("auto-fold-paused")
        } else {
            say!("auto-fold-on")
        })
    }

    pub fn search(&self, job: JobId, query: String) {
        let recall = self.recall.clone();
        let request = Request {
            query: Some(query),
            limit: Some(SEARCH_LIMIT),
            for_user: true,
            ..Request::default()
        };
        self.runtime
            .jobs
            .start(job, |_| async move { recall.answer(&request, None).await });
    }
}
