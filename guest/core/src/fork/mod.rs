//! Side requests: `fork` runs a copy of the agent, and `ask` questions an archived thread.

pub mod ask;
mod child;
mod side;

use std::cell::RefCell;
use std::rc::Rc;

use hashbrown::HashMap;
use serde::Deserialize;

use crate::archive::{Archive, Branch, SlotId};
use crate::disk::{Disk, Mark};
use crate::error::{Fault, FoldRefusal, Refusal, Result, SideRefusal};
use crate::fold::policy::Tuning;
use crate::fold::{open_items, title};
use crate::jobs::{Stop, unless};
use crate::ports::Reply;
use crate::project::Project;
use crate::recall::{self, Recall};
use crate::runtime::Runtime;
use crate::session::record::About;
use crate::session::{Attachments, Handle, Record, Role};
use crate::settings::Settings;
use crate::{text, wording};
use child::Child;
use side::Prefix;

/// A fork needs room of its own, so none starts in a window fuller than this.
const FULLEST_PERCENT: u64 = 70;
const TASK_CHARS: usize = 32_000;

/// By handle, what each running fork is doing.
pub type Running = Rc<RefCell<HashMap<Handle, String>>>;

/// What a side request works with.
pub struct Services {
    pub runtime: Runtime,
    pub archive: Rc<Archive>,
    pub disk: Rc<Disk>,
    pub recall: Rc<Recall>,
    pub project: Rc<Project>,
    pub running: Running,
    pub settings: Rc<Settings>,
    /// Which of our tools the model has.
    pub offered: Vec<String>,
    /// None if auto-fold is off.
    pub tuning: Option<Tuning>,
}

#[derive(Deserialize)]
pub struct Request {
    task: String,
}

enum Ending {
    Note(String),
    Failed(crate::Error),
    TimedOut { after_ms: u32 },
    Stopped,
}

impl Ending {
    fn describe(&self) -> String {
        match self {
            Self::Note(_) => say!("fork-finished"),
            Self::Failed(cause) => say!("fork-failed", cause),
            Self::TimedOut { after_ms } => say!("fork-timed-out", timeout = after_ms),
            Self::Stopped => say!("fork-stopped"),
        }
    }

    fn note(&self) -> Option<&str> {
        if let Self::Note(note) = self {
            Some(note)
        } else {
            None
        }
    }
}

/// The parent's context up to and including the response that called `fork`.
fn inherited(branch: &Branch, before: SlotId) -> Option<Prefix> {
    let response = branch.with_role(Role::Response, ..before).next_back()?;
    Some(Prefix::of(&mut branch.as_of(Some(branch[response].row()))))
}

impl Services {
    /// For the session or for one of its forks.
    pub async fn recall(&self, request: &recall::Request, fork: Option<Handle>) -> Result<Reply> {
        if !Project::is_asked(request)? {
            self.recall.answer(request, fork).await
        } else if self.settings.recall_project {
            self.project.answer(request).await
        } else {
            Err(Refusal::ProjectOff.into())
        }
    }

    pub async fn fork(&self, request: &Request, call_id: &str, stop: &Stop) -> Result<Reply> {
        let host = &*self.runtime.host;
        let task = request.task.trim();
        if task.is_empty() || task.chars().nth(TASK_CHARS).is_some() {
            return Err(SideRefusal::BadTask { most: TASK_CHARS }.into());
        }
        let model = host.current().ok_or(Fault::NoModel)?;
        let end = self.archive.active().end();
        let prefix = inherited(&self.archive.active(), end).ok_or(FoldRefusal::NothingYet)?;
        let percent = (u64::from(prefix.tokens) * 100).div_ceil(u64::from(model.window.max(1)));
        if model.window > 0 && percent > FULLEST_PERCENT {
            return Err(SideRefusal::TooFull {
                percent,
                most: FULLEST_PERCENT,
            }
            .into());
        }
        let stamps_after = self.archive.active().last_stamp();
        self.disk.scan();
        self.disk.settled().await;
        let handle = Handle::random(b"fk");
        let began = self.disk.mark();
        self.archive.append(&Record::ForkStarted {
            handle,
            task: title(task),
            started: host.now(),
            folder: host.folder(),
        })?;

        let child = Child::new(self, handle, stop, prefix, stamps_after);
        child.brief(call_id, task);
        let after_ms = self.settings.fork_timeout_ms;
        let work = unless(self.runtime.jobs.sleep(after_ms), child.work(&model));
        let ending = match stop.unless_cancelled(work).await {
            Some(Some(Ok(note))) => Ending::Note(text::clean(note)),
            Some(Some(Err(error))) => Ending::Failed(error),
            Some(None) => Ending::TimedOut { after_ms },
            None => Ending::Stopped,
        };
        child.save();
        self.disk.scan_all();
        self.disk.settled().await;
        Ok(self.conclude(&child, task, began, &ending))
    }

    /// However it ended, the transcript goes into the session, where a clone or a copy has it too.
    fn conclude(&self, child: &Child, task: &str, began: Mark, ending: &Ending) -> Reply {
        let handle = child.handle;
        let changes = self.disk.changes(began..Mark::END);
        let about = About {
            title: title(task),
            open: ending.note().map(open_items).unwrap_or_default(),
            ..child.about(&changes)
        };
        let turns = wording::count(child.responses() as usize, "turn");
        let label = say!(
            "fork-label",
            handle,
            ending = ending.describe(),
            turns,
            usage = child.spent.summary()
        );
        let ended = Record::ForkEnded {
            handle,
            ending: ending.describe(),
            about,
        };
        let saved = self
            .archive
            .active_mut()
            .append_with(&ended, &child.transcript());
        self.running.borrow_mut().remove(&handle);
        self.runtime.host.redraw();

        let text = wording::lines([
            ending
                .note()
                .filter(|note| !note.is_empty())
                .map(str::to_owned),
            Some(say!("fork-receipt", label)),
            changes.line(),
            saved.err().map(|cause| say!("not-saved", cause)),
        ]);
        Reply {
            details: Some(
                Attachments {
                    label: Some(label),
                    ..Attachments::default()
                }
                .to_json_text(),
            ),
            usage: Some(child.spent.to_json_text()),
            is_error: ending.note().is_none(),
            ..Reply::text(text)
        }
    }
}
