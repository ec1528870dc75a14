//! Other sessions.

use super::Pleat;
use crate::error::Result;
use crate::ports::{JobId, Reply};
use crate::project::Stored;
use crate::recall::Query;
use crate::views::{Page, ProjectFindings};

/// Session files are read through [`Workspace`](crate::ports::Workspace), and never written.
impl Pleat {
    /// The files to search from now on, newest first. With `cwd`, one that was recorded anywhere
    /// else is passed over.
    pub fn offer_sessions(&self, files: Vec<String>, cwd: Option<String>) {
        self.engine.project.offer(files, cwd);
    }

    /// When the job finishes, [`Self::project_findings`] has the outcome.
    pub fn find_in_project(&self, job: JobId, query: String, is_regex: bool, most: usize) {
        let project = self.engine.project.clone();
        let work = async move {
            project
                .find_for_user(Query::checked(&query, is_regex)?, most)
                .await;
            Ok(Reply::default())
        };
        self.enter(|engine| engine.runtime.jobs.start(job, |_| work));
    }

    /// Of the last search.
    pub fn project_findings(&self) -> ProjectFindings {
        self.engine.project.findings()
    }

    /// Lets go of the files that were searched, so that the next search covers those that found no room.
    pub fn move_on_in_project(&self) {
        self.engine.project.move_on();
    }

    /// The turn of a hit, by its place in the findings.
    pub fn project_page(&self, hit: usize) -> Result<Page> {
        self.engine.project.open(hit)
    }

    /// A turn or a thread of a session file. With no address, its context as the model last saw it.
    pub fn show(&self, file: &str, address: &str) -> Result<String> {
        Stored::open(&*self.engine.runtime.host, file)?.show(address)
    }
}
