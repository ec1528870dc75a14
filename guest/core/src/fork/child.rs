//! The loop of a running fork. It has a log of its own, so it folds as the parent does and cannot
//! touch the prefix that it inherited.

use std::cell::RefCell;
use std::rc::Rc;

use futures::StreamExt;
use futures::stream::FuturesOrdered;

use super::Services;
use super::side::{Prefix, Spent, words_of};
use crate::archive::{SharedBranch, SlotId};
use crate::disk::Changes;
use crate::error::{Fault, Result, SideRefusal};
use crate::fold::auto::{AutoFold, Situation};
use crate::fold::{Foldable, ResponseMarks, manual};
use crate::jobs::{Stop, failure};
use crate::ports::{ModelInfo, Outcome, Reply};
use crate::reply::arguments;
use crate::session::record::About;
use crate::session::{Attachments, Call, Handle, MemoryLog, Message, Stamp, side_file};
use crate::wording;

pub struct Child<'a> {
    pub handle: Handle,
    pub spent: Spent,
    services: &'a Services,
    stop: &'a Stop,
    prefix: Prefix,
    log: Rc<MemoryLog>,
    branch: SharedBranch,
    state: RefCell<State>,
}

#[derive(Default)]
struct State {
    writer: side_file::Writer,
    marks: ResponseMarks,
    siblings: manual::Siblings,
}

impl<'a> Child<'a> {
    pub fn new(
        services: &'a Services,
        handle: Handle,
        stop: &'a Stop,
        prefix: Prefix,
        stamps_after: Stamp,
    ) -> Self {
        let log = Rc::new(MemoryLog::default());
        let branch = services.archive.add_fork(handle, log.clone(), stamps_after);
        Self {
            handle,
            spent: Spent::default(),
            services,
            stop,
            prefix,
            log,
            branch,
            state: RefCell::default(),
        }
    }

    /// Answers each call of the inherited response: the fork's own with its task.
    pub fn brief(&self, call_id: &str, task: &str) {
        let host = &*self.services.runtime.host;
        let callable = host.callable(self.stop.job);
        let reaches = |name: &String| {
            name != "fork" && (callable.contains(name) || self.services.offered.contains(name))
        };
        let declared = host
            .registered()
            .into_iter()
            .filter(|tool| tool.active)
            .map(|tool| tool.name);
        let uncallable = wording::list(declared.filter(|name| !reaches(name)), 30);
        let response = self
            .prefix
            .messages
            .last()
            .map(Message::content)
            .unwrap_or_default();
        for call in response.calls() {
            let text = if call.id == call_id {
                say!("fork-brief", task, uncallable)
            } else {
                say!("fork-sibling")
            };
            self.store_result(Message::result(&call, Reply::text(text), host.now()));
        }
        self.save();
    }

    /// Works until the model answers without a tool call, and returns that note.
    pub async fn work(&self, model: &ModelInfo) -> Result<String> {
        let services = self.services;
        let situation = Situation {
            model,
            settings: &services.settings,
            inherited: self.prefix.tokens,
            cache_is_cold: false,
        };
        let mut auto_fold = services.tuning.clone().map(AutoFold::new);
        loop {
            self.report(self.responses() + 1, say!("fork-thinking"));
            services.disk.scan();
            if let Some(auto_fold) = &mut auto_fold {
                auto_fold.consider(
                    &self.foldable(&self.state.borrow().marks),
                    &situation,
                    || true,
                )?;
            }
            let own = self.branch.borrow().messages();
            let response = services.complete(&self.prefix, own, &self.spent).await?;
            let slot = self.branch.borrow().end();
            self.store(response.clone());
            let calls = response.content().calls();
            if calls.is_empty() {
                return Ok(words_of(&response));
            }
            services.disk.settled().await;
            self.state
                .borrow_mut()
                .marks
                .insert(slot, services.disk.mark());
            let mut results: FuturesOrdered<_> =
                calls.iter().map(|call| self.run(call, &response)).collect();
            self.save();
            while let Some(result) = results.next().await {
                self.store_result(result);
            }
            self.save();
        }
    }

    pub fn responses(&self) -> u32 {
        self.branch.borrow().responses()
    }

    /// Its stamps, its size and its files.
    pub fn about(&self, changes: &Changes) -> About {
        let shown = self.branch.borrow_mut().measure();
        let branch = self.branch.borrow();
        let all: Vec<SlotId> = branch.slots(..).collect();
        let folded: u32 = branch
            .threads()
            .iter()
            .map(|thread| thread.about.tokens)
            .sum();
        About {
            first: all
                .first()
                .map_or(branch.last_stamp(), |&at| branch[at].stamp()),
            last: branch.last_stamp(),
            messages: all.len() as u32,
            tokens: shown + folded,
            files: self
                .foldable(&self.state.borrow().marks)
                .files(&all, changes),
            ..About::default()
        }
    }

    pub fn transcript(&self) -> Attachments {
        Attachments {
            transcript: Some(self.log.entries().to_vec()),
            ..Attachments::default()
        }
    }

    /// The side file only matters after a crash, so the fork goes on without it.
    pub fn save(&self) {
        let runtime = &self.services.runtime;
        if runtime.host.folder().is_none() {
            return;
        }
        if let Err(cause) =
            self.state
                .borrow_mut()
                .writer
                .save(&*runtime.host, self.handle, &self.log)
        {
            runtime.warn_once(say!("fork-not-saved", cause));
        }
    }

    fn foldable<'b>(&'b self, marks: &'b ResponseMarks) -> Foldable<'b> {
        Foldable {
            branch: &self.branch,
            disk: &self.services.disk,
            host: &*self.services.runtime.host,
            marks: Some(marks),
        }
    }

    fn store(&self, message: Message) {
        self.log.add(message);
        self.branch.borrow_mut().sync();
    }

    fn store_result(&self, mut result: Message) {
        result.stamp(self.branch.borrow().last_stamp().next());
        self.store(result);
    }

    fn report(&self, turn: u32, doing: String) {
        self.services
            .running
            .borrow_mut()
            .insert(self.handle, say!("fork-activity", turn, doing));
        self.services.runtime.host.redraw();
    }

    async fn run(&self, call: &Call, response: &Message) -> Message {
        self.report(self.responses(), call.gist());
        let result_of = |reply| Message::result(call, reply, self.services.runtime.host.now());
        let result = if response.is_cut_off() {
            Err(SideRefusal::CutOff.into())
        } else if self.services.offered.contains(&call.name) {
            self.run_ours(call).await.map(result_of)
        } else {
            self.run_hosts(call).await
        };
        result.unwrap_or_else(|error| result_of(error.into()))
    }

    async fn run_hosts(&self, call: &Call) -> Result<Message> {
        let runtime = &self.services.runtime;
        if !runtime.host.callable(self.stop.job).contains(&call.name) {
            return Err(SideRefusal::Uncallable {
                name: call.name.clone(),
            }
            .into());
        }
        let started = runtime
            .host
            .execute(self.stop.job, &call.name, &call.arguments.to_string());
        let result = match runtime.jobs.wait(started).await {
            Outcome::Tool(packed) => Message::unpack_result(call, &packed, runtime.host.now()),
            other => Err(failure(other)),
        };
        Ok(result.map_err(Fault::Host)?)
    }

    async fn run_ours(&self, call: &Call) -> Result<Reply> {
        let services = self.services;
        match call.name.as_str() {
            "recall" => services.recall(&arguments(call)?, Some(self.handle)).await,
            "ask" => {
                services
                    .ask_on_account(&arguments(call)?, self.stop, &self.spent)
                    .await
            }
            "fold" => {
                let State {
                    marks, siblings, ..
                } = &mut *self.state.borrow_mut();
                Ok(manual::fold(&self.foldable(marks), &arguments(call)?, siblings)?.reply)
            }
            _ => Err(SideRefusal::Nested.into()),
        }
    }
}
