//! The loop of a running fork. It has a log of its own, so it folds as the parent does and cannot
//! touch the prefix that it inherited.

use std::cell::RefCell;
use std::rc::Rc;

use futures::StreamExt;
use futures::stream::FuturesOrdered;
use serde_json::{Value, json};

use super::Services;
use super::side::{Prefix, Usage, blocks, text_of, tool_result};
use crate::archive::{SharedBranch, text_block, transcript};
use crate::fold::auto::{AutoFold, Situation};
use crate::fold::{Workbench, manual};
use crate::jobs::{Stop, failure};
use crate::ports::{ModelInfo, Outcome, Part, Reply};
use crate::reply::{Answer, arguments};
use crate::session::{Call, MemoryLog, Record};
use crate::text;

pub struct Child<'a> {
    pub services: &'a Services,
    pub handle: &'a str,
    pub stop: &'a Stop,
    pub model: ModelInfo,
    pub prefix: Prefix,
    pub entries: Rc<MemoryLog>,
    pub branch: SharedBranch,
    pub usage: Usage,
    pub state: State,
}

#[derive(Default)]
pub struct State {
    writer: RefCell<transcript::Writer>,
    marks: RefCell<Vec<(usize, usize)>>,
    siblings: RefCell<manual::Siblings>,
}

impl Child<'_> {
    /// Works until the model answers without a tool call. Returns that note, or why it could not.
    pub async fn work(&self) -> Result<String, String> {
        let services = self.services;
        let situation = Situation {
            model: &self.model,
            settings: &services.settings,
            inherited: self.prefix.tokens,
            cache_is_cold: false,
        };
        let mut auto_fold = AutoFold::default();
        loop {
            self.report(1, say!("fork-thinking"));
            services.disk.scan();
            if services.auto_fold {
                self.with_line(|line| auto_fold.consider(line, &situation, || true))
                    .map_err(|error| crate::error::cause(&error))?;
            }
            let own = self.branch.borrow().messages();
            let response = services.complete(&self.prefix, own, &self.usage).await?;
            self.store(response.clone());
            let calls: Vec<&Value> = blocks(&response, "toolCall").collect();
            if calls.is_empty() {
                self.save();
                return Ok(text_of(&response));
            }
            services.disk.settled().await;
            self.state
                .marks
                .borrow_mut()
                .push((self.branch.borrow().slots.len() - 1, services.disk.mark()));
            let cut_off = response["stopReason"] == "length";
            let mut results: FuturesOrdered<_> =
                calls.iter().map(|call| self.run(call, cut_off)).collect();
            self.save();
            while let Some(result) = results.next().await {
                self.store_result(result);
            }
            self.save();
        }
    }

    pub fn with_line<T>(&self, act: impl FnOnce(&Workbench) -> T) -> T {
        act(&Workbench {
            branch: &self.branch,
            disk: &self.services.disk,
            host: &*self.services.jobs.host,
            marks: Some(&self.state.marks.borrow()),
        })
    }

    fn store(&self, message: Value) {
        self.entries.push_message(message);
        self.branch.borrow_mut().sync();
    }

    pub fn store_result(&self, mut result: Value) {
        let stamp = self.branch.borrow().last_stamp.next();
        result["pleat"] = Record::Stamp {
            n: stamp,
            cued: Vec::new(),
            warned: false,
            shows: None,
        }
        .stored();
        result["content"]
            .as_array_mut()
            .into_iter()
            .for_each(|content| content.push(text_block(stamp.tag())));
        self.store(result);
    }

    /// The side file only matters after a crash, so the fork goes on without it.
    pub fn save(&self) {
        let host = &*self.services.jobs.host;
        if host.folder().is_some()
            && let Err(error) =
                self.state
                    .writer
                    .borrow_mut()
                    .save(host, self.handle, &self.entries)
        {
            self.services
                .jobs
                .warn_once(say!("fork-not-saved", cause = crate::error::cause(&error)));
        }
    }

    fn report(&self, responses_to_come: u32, doing: String) {
        let turn = self.branch.borrow().responses + responses_to_come;
        self.services
            .running
            .borrow_mut()
            .insert(self.handle.to_owned(), say!("fork-activity", turn, doing));
        self.services.jobs.host.redraw();
    }

    async fn run(&self, block: &Value, cut_off: bool) -> Value {
        let name = block["name"].as_str().unwrap_or_default();
        let call = Call {
            id: String::new(),
            name: name.to_owned(),
            arguments: block["arguments"].clone(),
        };
        self.report(0, call.gist());
        let jobs = &self.services.jobs;
        let answer = match name {
            _ if cut_off => Err(say!("fork-cut-off")),
            _ if self.services.offered.iter().any(|ours| ours == name) => {
                self.run_ours(&call).await
            }
            _ if !jobs
                .host
                .callable(self.stop.job)
                .iter()
                .any(|tool| tool == name) =>
            {
                Err(say!("fork-uncallable", name = text::one_line(name, 80)))
            }
            _ => match jobs
                .wait(
                    jobs.host
                        .execute(self.stop.job, name, &call.arguments.to_string()),
                )
                .await
            {
                Outcome::Tool(result) => {
                    let mut result: Value = rmp_serde::from_slice(&result).unwrap_or_default();
                    let content =
                        serde_json::from_value(result["content"].take()).unwrap_or_default();
                    return tool_result(block, content, result["isError"] == true, jobs.host.now());
                }
                other => Err(crate::error::cause(&failure(other))),
            },
        };
        let reply = answer.unwrap_or_else(Reply::refusal);
        self.usage.add_json(reply.usage.as_deref());
        let content = reply.content.into_iter().map(|part| match part {
            Part::Text(text) => text_block(text),
            Part::Image { media_type, data } => {
                json!({ "type": "image", "mimeType": media_type, "data": data })
            }
        });
        let mut result = tool_result(block, content.collect(), reply.is_error, jobs.host.now());
        result["details"] = reply
            .details
            .and_then(|details| serde_json::from_str(&details).ok())
            .unwrap_or_default();
        result
    }

    async fn run_ours(&self, call: &Call) -> Answer {
        let services = self.services;
        match call.name.as_str() {
            "recall" => {
                services
                    .recall
                    .answer(&arguments(&call.arguments)?, Some(self.handle))
                    .await
            }
            "ask" => services.ask(&arguments(&call.arguments)?, self.stop).await,
            "fold" => {
                let request = arguments(&call.arguments)?;
                self.with_line(|line| {
                    manual::fold(line, &request, &mut self.state.siblings.borrow_mut())
                })
                .map(|(reply, _)| reply)
            }
            _ => Err(say!("fork-nested")),
        }
    }
}
