//! The user's commands.

use std::rc::Rc;

use super::Engine;
use crate::fold::{manual, unfold};
use crate::ports::JobId;
use crate::recall::Request;
use crate::session::{Record, Stamp};

/// The user can scroll, so sees more matches than the model does.
const SEARCH_LIMIT: f64 = 200.0;

impl Engine {
    /// Asks the model to fold. It still writes the note, and the run ends on the fold.
    pub fn request_fold(&self, since: &str) -> Result<String, String> {
        self.refresh();
        if !self.offers("fold") {
            return Err(say!("fold-unavailable"));
        }
        let request = {
            let branch = self.archive.active();
            branch
                .last_response
                .ok_or_else(|| say!("fold-nothing-yet"))?;
            match since.trim() {
                "" => say!("fold-request"),
                typed => {
                    let since = Stamp::parse(typed)?;
                    manual::span(&branch, since, None, branch.slots.len())?;
                    say!("fold-request-since", since)
                }
            }
        };
        self.jobs
            .host
            .start_run(&Record::FoldRequest.notice(request));
        Ok(say!("fold-requested"))
    }

    pub fn unfold(&self, handle: &str) -> Result<String, String> {
        self.refresh();
        let done = unfold::unfold(&mut self.archive.active(), handle, self.usable())?;
        self.unheeded.set(0);
        self.jobs.host.redraw();
        Ok(done)
    }

    pub fn switch_auto_fold(&self, typed: &str) -> Result<String, String> {
        self.refresh();
        let paused = match typed.trim().to_lowercase().as_str() {
            "" => None,
            "on" | "resume" => Some(false),
            "off" | "pause" => Some(true),
            _ => return Err(say!("auto-fold-usage")),
        };
        let mut branch = self.archive.active();
        if let Some(paused) = paused {
            let record = Record::AutoFoldPaused { paused };
            branch
                .append(&record, Vec::new())
                .map_err(|error| say!("not-saved", cause = crate::error::cause(&error)))?;
            self.auto_fold.borrow_mut().forget();
            self.jobs.host.redraw();
        }
        Ok(
            match (self.settings().auto_fold, branch.log.is_auto_fold_paused()) {
                (false, _) => say!("auto-fold-disabled"),
                (true, true) => say!("auto-fold-paused"),
                (true, false) => say!("auto-fold-on"),
            },
        )
    }

    pub fn search(self: &Rc<Self>, job: JobId, query: String) {
        let (engine, request) = (
            self.clone(),
            Request {
                query: Some(query),
                limit: Some(SEARCH_LIMIT),
                for_user: true,
                ..Request::default()
            },
        );
        self.jobs.start(job, |_| async move {
            engine.recall.answer(&request, None).await
        });
    }
}
