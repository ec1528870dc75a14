//! The `project` export.

use pleat_core::Pleat;
use pleat_core::ports::JobId;
use pleat_core::views::ProjectHit;

use crate::hooks::each;
use crate::wit::exports::pleat::core::project as wit;
use crate::{Component, with};

impl wit::Guest for Component {
    fn offer(files: Vec<String>, cwd: Option<String>) {
        with(|pleat| pleat.offer_sessions(files, cwd));
    }

    fn find(job: u32, query: String, regex: bool, most: u32) {
        with(|pleat| pleat.find_in_project(JobId(job), query, regex, most as usize));
    }

    fn hits() -> Vec<wit::Hit> {
        each(with(Pleat::project_findings).hits)
    }

    fn skipped() -> Vec<String> {
        with(Pleat::project_findings).skipped
    }

    fn unsearched() -> u32 {
        with(Pleat::project_findings).unsearched as u32
    }

    fn move_on() {
        with(Pleat::move_on_in_project);
    }

    fn open(hit: u32) -> Result<wit::Page, String> {
        let page =
            with(|pleat| pleat.project_page(hit as usize)).map_err(|error| error.to_string())?;
        Ok(wit::Page {
            title: page.title,
            text: page.text,
            line: page.line,
        })
    }

    fn show(file: String, address: String) -> Result<String, String> {
        with(|pleat| pleat.show(&file, &address)).map_err(|error| error.to_string())
    }
}

impl From<ProjectHit> for wit::Hit {
    fn from(hit: ProjectHit) -> Self {
        Self {
            file: hit.file,
            session: hit.session,
            time: hit.time,
            prompt: hit.prompt,
            handle: hit.handle.to_string(),
            stamp: hit.stamp.to_string(),
            is_on_left_branch: hit.is_on_left_branch,
            speaker: hit.speaker,
            line: hit.line,
            excerpt: hit.excerpt,
        }
    }
}
