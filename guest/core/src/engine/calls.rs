//! Tool calls: anyone's, watched for their effect on files, and ours, run.

use std::rc::Rc;

use super::Engine;
use crate::cues::Cue;
use crate::disk::Effect;
use crate::fold::{files, manual};
use crate::fork::Services;
use crate::jobs::Stop;
use crate::ports::{JobId, Level, Reply};
use crate::reply::{Answer, arguments};
use crate::session::{Call, Touch, succeeded};

#[derive(Clone)]
pub struct InFlight {
    effect: Effect,
    command: Option<String>,
    touches: Vec<Touch>,
    /// The files that its result was seen to hold.
    shows: Option<Vec<String>>,
}

impl Engine {
    pub fn tool_starts(self: &Rc<Self>, job: JobId, call: &Call) {
        let (engine, effect) = (self.clone(), self.disk.effect(call));
        let watched = !self.offered.borrow().is_empty();
        if watched {
            let command = call
                .command()
                .filter(|_| !effect.read_only)
                .map(str::to_owned);
            self.calls.borrow_mut().insert(
                call.id.clone(),
                InFlight {
                    effect: effect.clone(),
                    command,
                    touches: call.touches(),
                    shows: None,
                },
            );
        }
        self.jobs.start(job, |stop| async move {
            if watched {
                stop.unless_cancelled(engine.disk.before(&effect)).await;
            }
            Ok(Reply::of(Vec::new()))
        });
    }

    pub fn tool_ends(self: &Rc<Self>, job: JobId, call_id: &str) {
        let call = self.calls.borrow().get(call_id).cloned();
        call.iter().for_each(|call| self.disk.after(&call.effect));
        let awaits_cue = call.and_then(|call| call.command).is_some_and(|command| {
            self.running.borrow().is_empty()
                && self.touch_cues.borrow_mut().worth_waiting(
                    &self.line().branch.borrow(),
                    &self.disk,
                    &command,
                )
        });
        let scan = awaits_cue.then(|| {
            self.disk.scan();
            self.disk.settled()
        });
        self.jobs.start(job, |stop| async move {
            stop.unless_cancelled(futures::future::OptionFuture::from(scan))
                .await;
            Ok(Reply::of(Vec::new()))
        });
    }

    pub fn result_arrives(&self, call_id: &str, text: &str, nested_calls: &[u8]) {
        let mut calls = self.calls.borrow_mut();
        let Some(call) = calls.get_mut(call_id) else {
            return;
        };
        let nested = succeeded(rmp_serde::from_slice(nested_calls).unwrap_or_default());
        call.effect
            .files
            .extend(nested.iter().flat_map(|call| self.disk.effect(call).files));
        let touches = std::mem::take(&mut call.touches)
            .into_iter()
            .chain(nested.iter().flat_map(Call::touches));
        let named: Vec<Touch> = touches
            .map(|touch| Touch {
                path: self.disk.paths.name(&touch.path),
                ..touch
            })
            .collect();
        call.shows = files::shown(&*self.jobs.host, &named, text);
    }

    pub(super) fn files_shown(&self, call_id: &str) -> Option<Vec<String>> {
        self.calls.borrow_mut().get_mut(call_id)?.shows.take()
    }

    pub(super) fn touch_cue(&self, call_id: &str) -> Cue {
        let files = self
            .calls
            .borrow_mut()
            .remove(call_id)
            .map(|call| call.effect.files)
            .unwrap_or_default();
        match self.offers("recall") {
            true => {
                self.touch_cues
                    .borrow_mut()
                    .cue(&self.line().branch.borrow(), &self.disk, &files)
            }
            false => Cue::default(),
        }
    }

    pub fn call_tool(self: &Rc<Self>, job: JobId, call: Call) {
        let engine = self.clone();
        self.jobs
            .start(job, |stop| async move { engine.answer(call, stop).await });
    }

    async fn answer(&self, call: Call, stop: Stop) -> Answer {
        let values = &call.arguments;
        let reply = match call.name.as_str() {
            "ask" => return self.services().ask(&arguments(values)?, &stop).await,
            "fork" => {
                return self
                    .services()
                    .fork(&arguments(values)?, &call.id, &stop)
                    .await;
            }
            "fold" => self.fold(&arguments(values)?).await,
            "recall" => stop
                .unless_cancelled(self.recall.answer(&arguments(values)?, None))
                .await
                .ok_or_else(|| say!("stopped"))?,
            name => stop
                .unless_cancelled(self.rollover.call(name, values, &self.recall))
                .await
                .ok_or_else(|| say!("stopped"))?,
        }?;
        // A result with details carries a record, whose edits or compaction are now due.
        self.turn_has_work
            .set(self.turn_has_work.get() || reply.details.is_some());
        Ok(reply)
    }

    async fn fold(&self, request: &manual::Request) -> Answer {
        self.disk.scan_all();
        self.disk.settled().await;
        let (reply, label) = manual::fold(&self.line(), request, &mut self.siblings.borrow_mut())?;
        self.jobs.host.notify(Level::Info, &say!("folded", label));
        Ok(reply)
    }

    fn services(&self) -> Services {
        let settings = self.settings();
        Services {
            jobs: self.jobs.clone(),
            archive: self.archive.clone(),
            disk: self.disk.clone(),
            recall: self.recall.clone(),
            running: self.running.clone(),
            offered: self.offered.borrow().clone(),
            auto_fold: settings.auto_fold
                && self.offers("recall")
                && !self.archive.active().log.is_auto_fold_paused(),
            settings,
        }
    }
}
