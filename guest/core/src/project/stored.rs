//! A session file, opened whole for reading.

use std::rc::Rc;

use super::source::{HANDLE_PREFIX, branch_handle};
use crate::archive::{Archive, Branch, Contents};
use crate::error::{Fault, Refusal, Result};
use crate::memory::MemoryHost;
use crate::ports::Workspace;
use crate::recall::pages::{Address, as_shown};
use crate::recall::read;
use crate::session::file::SessionFile;
use crate::session::{Handle, Role, Stamp};
use crate::text;

pub struct Stored {
    id: String,
    archive: Archive,
}

impl Stored {
    pub fn open(workspace: &dyn Workspace, path: &str) -> Result<Self> {
        let unreadable = |cause: String| Fault::UnreadableSession {
            path: path.to_owned(),
            cause,
        };
        let bytes = workspace
            .contents(path.as_bytes())
            .map_err(|cause| unreadable(cause.to_string()))?;
        let file = SessionFile::parse(&bytes).map_err(|cause| unreadable(cause.to_string()))?;
        let host = MemoryHost::default();
        host.log.extend(file.entries);
        Ok(Self {
            id: file.id,
            archive: Archive::new(Rc::new(host)),
        })
    }

    /// The branch that a search gave this handle for.
    pub fn branch(&self, handle: Handle) -> Result<Branch> {
        let active = self.archive.active();
        if handle == branch_handle(&self.id, None) {
            return Ok(active.as_of(active.leaf()));
        }
        let log = active.log();
        let leaf =
            (0..log.size()).find(|&row| branch_handle(&self.id, Some(&log.head(row).id)) == handle);
        Ok(active.as_of(Some(leaf.ok_or(Refusal::UnknownSession { handle })?)))
    }

    pub fn show(&self, typed: &str) -> Result<String> {
        if typed.trim().is_empty() {
            return Ok(self.last_context());
        }
        let address =
            Address::parse(typed).or_else(|| Some(Address::Turn(None, Stamp::parse(typed).ok()?)));
        match address.ok_or_else(|| Refusal::BadAddress {
            typed: typed.to_owned(),
        })? {
            Address::Turn(None, stamp) => read::turn_text(&self.archive.active(), stamp),
            Address::Turn(Some(handle), stamp) if handle.has_prefix(HANDLE_PREFIX) => {
                read::turn_text(&self.branch(handle)?, stamp)
            }
            Address::Turn(Some(handle), stamp) => read::turn_text(
                &self.archive.find(handle)?.contents().branch.borrow(),
                stamp,
            ),
            Address::Thread(handle) => {
                let Contents { branch, slots } = self.archive.find(handle)?.contents();
                Ok(read::transcript(&branch.borrow(), &slots, usize::MAX))
            }
        }
    }

    /// The last request, and the response to it.
    fn last_context(&self) -> String {
        let active = self.archive.active();
        let last_response = active.last_response().map(|at| active[at].row());
        let branch = active.as_of(last_response.or(active.leaf()));
        let mut context = String::new();
        for at in branch
            .view()
            .filter(|&at| branch[at].role() != Role::FailedResponse)
        {
            let slot = &branch[at];
            let heading = say!(
                "read-heading",
                heading = format!("{} {}", slot.stamp(), slot.role().name())
            );
            let shown = text::clean(as_shown(&branch, slot.row()).unwrap_or_default());
            context.extend([&heading, "\n", shown.trim_end(), "\n"]);
        }
        context
    }
}
