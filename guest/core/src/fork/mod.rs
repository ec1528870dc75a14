//! Side requests: `fork` runs a copy of the agent, and `ask` questions an archived thread.

pub mod ask;
mod child;
mod side;

use std::cell::RefCell;
use std::rc::Rc;

use hashbrown::HashMap;
use serde::Deserialize;
use serde_json::json;

use crate::archive::{Archive, Branch, text_block};
use crate::disk::Disk;
use crate::fold::{open_items, title};
use crate::jobs::{Jobs, Stop, unless};
use crate::ports::Reply;
use crate::recall::Recall;
use crate::reply::Answer;
use crate::session::record::About;
use crate::session::{MemoryLog, Record, Role, new_handle};
use crate::settings::Settings;
use crate::{text, wording};
use child::Child;
use side::{Prefix, Usage, blocks, tool_result};

/// A fork needs room of its own, so none starts in a window fuller than this.
const FULLEST_PERCENT: u64 = 70;
const TASK_CHARS: usize = 32_000;

/// By handle, what each running fork is doing.
pub type Running = Rc<RefCell<HashMap<String, String>>>;

/// What a side request works with.
pub struct Services {
    pub jobs: Rc<Jobs>,
    pub archive: Rc<Archive>,
    pub disk: Rc<Disk>,
    pub recall: Rc<Recall>,
    pub running: Running,
    pub settings: Rc<Settings>,
    /// Which of our tools the model has.
    pub offered: Vec<String>,
    pub auto_fold: bool,
}

#[derive(Deserialize)]
pub struct Request {
    task: String,
}

/// The parent's context up to and including the response that called `fork`.
fn inherited(branch: &Branch, before: usize) -> Option<Prefix> {
    let response = branch.slots[..before]
        .iter()
        .rfind(|slot| slot.role == Role::Response)?;
    Some(Prefix::of(&mut branch.as_of(Some(response.row))))
}

impl Services {
    pub async fn fork(&self, request: &Request, call_id: &str, stop: &Stop) -> Answer {
        let (host, task) = (&*self.jobs.host, request.task.trim());
        if task.is_empty() || task.chars().nth(TASK_CHARS).is_some() {
            return Err(say!("fork-bad-task", most = TASK_CHARS));
        }
        let model = host.current().ok_or_else(|| say!("no-model"))?;
        let (prefix, stamp) = {
            let branch = self.archive.active();
            (
                inherited(&branch, branch.slots.len()).ok_or_else(|| say!("fold-nothing-yet"))?,
                branch.last_stamp,
            )
        };
        let percent = (u64::from(prefix.tokens) * 100).div_ceil(u64::from(model.window.max(1)));
        if model.window > 0 && percent > FULLEST_PERCENT {
            return Err(say!("fork-too-full", percent, most = FULLEST_PERCENT));
        }
        self.disk.scan();
        self.disk.settled().await;
        let (handle, mark) = (new_handle("fk"), self.disk.mark());
        let started = Record::ForkStarted {
            handle: handle.clone(),
            task: title(task),
            started: host.now(),
            folder: host.folder(),
        };
        self.archive
            .active()
            .append(&started, Vec::new())
            .map_err(|error| say!("not-saved", cause = crate::error::cause(&error)))?;

        let entries = Rc::new(MemoryLog::default());
        let branch = self.archive.add_fork(&handle, entries.clone(), stamp);
        let (usage, state) = (Usage::new(), Default::default());
        let child = Child {
            services: self,
            handle: &handle,
            stop,
            model,
            prefix,
            entries,
            branch,
            usage,
            state,
        };
        self.brief(&child, call_id, task);
        let timeout = self.settings.fork_timeout_ms;
        let (note, ending) = match stop
            .unless_cancelled(unless(self.jobs.sleep(timeout), child.work()))
            .await
        {
            Some(Some(Ok(note))) => (Some(text::clean(note)), say!("fork-finished")),
            Some(Some(Err(cause))) => (None, say!("fork-failed", cause)),
            Some(None) => (None, say!("fork-timed-out", timeout)),
            None => (None, say!("fork-stopped")),
        };
        child.save();
        self.disk.scan_all();
        self.disk.settled().await;
        Ok(self.conclude(&child, task, mark, note, ending))
    }

    /// Answers each call of the inherited response: the fork's own with its task.
    fn brief(&self, child: &Child, call_id: &str, task: &str) {
        let host = &*self.jobs.host;
        let callable = host.callable(child.stop.job);
        let reaches = |name: &String| {
            name != "fork" && (callable.contains(name) || self.offered.contains(name))
        };
        let declared = host
            .registered()
            .into_iter()
            .filter(|tool| tool.active)
            .map(|tool| tool.name);
        let brief = say!(
            "fork-brief",
            task,
            uncallable = wording::list(declared.filter(|name| !reaches(name)), 30)
        );
        for call in child
            .prefix
            .messages
            .last()
            .into_iter()
            .flat_map(|response| blocks(response, "toolCall"))
        {
            let text = if call["id"] == call_id {
                brief.clone()
            } else {
                say!("fork-sibling")
            };
            child.store_result(tool_result(call, vec![text_block(text)], false, host.now()));
        }
        child.save();
    }

    /// However it ended, the transcript goes into the session, where a clone or a copy has it too.
    fn conclude(
        &self,
        child: &Child,
        task: &str,
        mark: usize,
        note: Option<String>,
        ending: String,
    ) -> Reply {
        let (handle, changes) = (child.handle, self.disk.changes(mark..usize::MAX));
        let all: Vec<usize> = (0..child.branch.borrow().slots.len()).collect();
        let (files, shown) = (
            child.with_line(|line| line.files(&all, &changes)),
            child.branch.borrow_mut().measure(),
        );
        let branch = child.branch.borrow();
        let about = About {
            first: branch
                .slots
                .first()
                .map_or(branch.last_stamp, |slot| slot.turn),
            last: branch.last_stamp,
            messages: all.len() as u32,
            tokens: shown
                + branch
                    .threads
                    .iter()
                    .map(|thread| thread.about.tokens)
                    .sum::<u32>(),
            title: title(task),
            files,
            open: note.as_deref().map(open_items).unwrap_or_default(),
        };
        let turns = wording::count(branch.responses as usize, "turn");
        let label = say!(
            "fork-label",
            handle,
            ending,
            turns,
            usage = child.usage.summary()
        );
        let ended = Record::ForkEnded {
            handle: handle.to_owned(),
            ending,
            about,
        };
        let saved = self.archive.active().append(
            &ended,
            vec![("transcript", child.entries.entries().to_vec().into())],
        );
        self.running.borrow_mut().remove(handle);
        self.jobs.host.redraw();

        let lines = [
            note.clone().filter(|note| !note.is_empty()),
            Some(say!("fork-receipt", label)),
            changes.line(),
            saved
                .err()
                .map(|error| say!("not-saved", cause = crate::error::cause(&error))),
        ];
        let text = lines.into_iter().flatten().collect::<Vec<_>>().join("\n");
        let details = Some(json!({ "label": label }).to_string());
        Reply {
            details,
            usage: child.usage.json(),
            is_error: note.is_none(),
            ..Reply::text(text)
        }
    }
}
