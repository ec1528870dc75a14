//! Tool calls: anyone's, watched for their effect on files, and ours, run.

use std::rc::Rc;

use futures::future::OptionFuture;
use hashbrown::HashMap;

use super::Engine;
use crate::cues::{Cue, TouchCues};
use crate::disk::Effect;
use crate::error::{Fault, Result};
use crate::fold::{files, manual};
use crate::fork::Services;
use crate::jobs::Stop;
use crate::ports::{JobId, Reply};
use crate::reply::arguments;
use crate::session::{Call, Touch, unpack_nested_calls};

/// What is kept between one call and the next.
#[derive(Default)]
pub struct Calls {
    /// By id, those whose results have not been stamped.
    in_flight: HashMap<String, InFlight>,
    cues: TouchCues,
    siblings: manual::Siblings,
}

#[derive(Default)]
struct InFlight {
    effect: Effect,
    /// If it runs one that may change files.
    command: Option<String>,
    touches: Vec<Touch>,
    shows: Option<Vec<String>>,
}

/// What a call leaves on its result.
pub struct Ended {
    pub cue: Cue,
    /// The files that the result was seen to hold.
    pub shows: Option<Vec<String>>,
}

impl Calls {
    pub fn run_settles(&mut self) {
        self.in_flight.clear();
    }
}

impl Engine {
    pub fn tool_starts(self: &Rc<Self>, job: JobId, call: &Call) {
        let is_watched = !self.setup().offered.is_empty();
        let effect = self.disk.effect(call);
        if is_watched {
            let command = call
                .command()
                .filter(|_| !effect.read_only)
                .map(str::to_owned);
            let in_flight = InFlight {
                effect: effect.clone(),
                command,
                touches: call.touches(),
                shows: None,
            };
            self.calls
                .borrow_mut()
                .in_flight
                .insert(call.id.clone(), in_flight);
        }
        let disk = self.disk.clone();
        self.hold(
            job,
            is_watched.then_some(async move { disk.before(&effect).await }),
        );
    }

    pub fn tool_ends(&self, job: JobId, call_id: &str) {
        let Calls {
            in_flight, cues, ..
        } = &mut *self.calls.borrow_mut();
        let mut scan = None;
        if let Some(call) = in_flight.get(call_id) {
            self.disk.after(&call.effect);
            if let Some(command) = &call.command
                && self.running.borrow().is_empty()
                && cues.worth_waiting(&self.archive.active(), &self.disk, command)
            {
                self.disk.scan();
                scan = Some(self.disk.settled());
            }
        }
        self.hold(job, scan);
    }

    /// Makes the host wait, if there is something to wait for.
    fn hold(&self, job: JobId, until: Option<impl Future<Output = ()> + 'static>) {
        self.runtime.jobs.start(job, |stop| async move {
            stop.unless_cancelled(OptionFuture::from(until)).await;
            Ok(Reply::default())
        });
    }

    pub fn result_arrives(&self, call_id: &str, text: &str, nested_calls: &[u8]) {
        let mut calls = self.calls.borrow_mut();
        let Some(call) = calls.in_flight.get_mut(call_id) else {
            return;
        };
        let nested = unpack_nested_calls(nested_calls).unwrap_or_else(|cause| {
            self.runtime
                .warn_once(say!("nested-calls-unreadable", cause));
            Vec::new()
        });
        for nested in nested {
            call.effect.files.extend(self.disk.effect(&nested).files);
            call.touches.extend(nested.touches());
        }
        for touch in &mut call.touches {
            touch.path = self.disk.paths.name(&touch.path);
        }
        call.shows = files::shown(&*self.runtime.host, &call.touches, text);
    }

    pub(super) fn end_call(&self, call_id: &str) -> Ended {
        let mut calls = self.calls.borrow_mut();
        let call = calls.in_flight.remove(call_id).unwrap_or_default();
        let cue = if self.setup().offers("recall") {
            calls
                .cues
                .cue(&self.archive.active(), &self.disk, &call.effect.files)
        } else {
            Cue::default()
        };
        Ended {
            cue,
            shows: call.shows,
        }
    }

    pub fn call_tool(self: &Rc<Self>, job: JobId, call: Call) {
        let engine = self.clone();
        self.runtime
            .jobs
            .start(job, |stop| async move { engine.answer(&call, &stop).await });
    }

    async fn answer(&self, call: &Call, stop: &Stop) -> Result<Reply> {
        let answered = match call.name.as_str() {
            "ask" => return self.services().ask(&arguments(call)?, stop).await,
            "fork" => {
                return self
                    .services()
                    .fork(&arguments(call)?, &call.id, stop)
                    .await;
            }
            "fold" => Some(self.fold(&arguments(call)?).await),
            "recall" => {
                stop.unless_cancelled(self.services().recall(&arguments(call)?, None))
                    .await
            }
            _ => {
                stop.unless_cancelled(self.rollover.call(call, &self.recall))
                    .await
            }
        };
        let reply = answered.ok_or(Fault::Stopped)??;
        // A result with details carries a record, whose edits or compaction are now due.
        if reply.details.is_some() {
            self.delivery.borrow_mut().add_turn_work();
        }
        Ok(reply)
    }

    async fn fold(&self, request: &manual::Request) -> Result<Reply> {
        self.disk.scan_all();
        self.disk.settled().await;
        let folded = manual::fold(
            &self.foldable(),
            request,
            &mut self.calls.borrow_mut().siblings,
        )?;
        self.announce(&say!("folded", label = folded.label));
        Ok(folded.reply)
    }

    fn services(&self) -> Services {
        let setup = self.setup();
        let auto_folds = setup.settings.auto_fold && self.may_auto_fold();
        Services {
            runtime: self.runtime.clone(),
            archive: self.archive.clone(),
            disk: self.disk.clone(),
            recall: self.recall.clone(),
            project: self.project.clone(),
            running: self.running.clone(),
            settings: setup.settings.clone(),
            offered: setup.offered.clone(),
            tuning: auto_folds.then(|| self.auto_fold.borrow().tuning().clone()),
        }
    }
}
