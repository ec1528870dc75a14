//! A stand-in for pi's agent loop. It calls the hooks in the order that docs/embedding.md gives.

use std::fs;
use std::time::{Duration, Instant};

use pleat_host::wit::hooks::{
    Arrival, Compaction, CompactionChoice, CompactionReason, Draft, ResultArrival,
};
use pleat_host::wit::model::{ModelInfo, Prices, Response};
use pleat_host::wit::session::Delivery;
use pleat_host::wit::tools::ToolState;
use pleat_host::wit::waiting::{Outcome, Part};
use pleat_host::{Compiled, Host, Pending, Pleat, pack};
use serde_json::{Value, json};
use wasmtime::Result;

use crate::context;

/// Given a request's messages, returns the content of the response.
pub type Model<'a> = dyn FnMut(&[Value]) -> Vec<Value> + 'a;

pub struct Agent<'a> {
    compiled: &'a Compiled,
    pub pleat: Pleat,
    /// Throws the next batch of drafts away, as another extension can.
    pub discards_drafts: bool,
    /// With no context to build, a turn costs only what the hooks do. Benchmarks collect that here.
    pub turn_times: Option<Vec<Duration>>,
}

/// A host with a paid model that binds its thinking, and the tools `run` and `write`.
pub fn host(window: u32) -> Host {
    let prices = Prices {
        input: 3.0,
        cache_read: 0.3,
        cache_write: 3.75,
    };
    let (provider, id, base_url) = ("scripted".into(), "claude-scripted".into(), String::new());
    let model = ModelInfo {
        provider,
        id,
        base_url,
        window,
        prices,
        subscription: false,
        long_cache: false,
        cache_life_ms: None,
        appends_system: false,
    };
    let tools = ["run", "write"]
        .map(|name| ToolState {
            name: name.into(),
            ours: false,
            active: true,
        })
        .to_vec();
    Host {
        model: Some(model),
        tools,
        ..Host::default()
    }
}

fn text(text: impl Into<String>) -> Value {
    json!({ "type": "text", "text": text.into() })
}

fn response(content: Vec<Value>) -> Value {
    let stop = if content.iter().any(|block| block["type"] == "toolCall") {
        "toolUse"
    } else {
        "stop"
    };
    json!({ "role": "assistant", "content": content, "api": "scripted", "model": "claude-scripted", "stopReason": stop })
}

impl<'a> Agent<'a> {
    pub fn start(compiled: &'a Compiled, host: Host) -> Result<Self> {
        Ok(Self {
            compiled,
            pleat: compiled.open(host)?,
            discards_drafts: false,
            turn_times: None,
        })
    }

    /// Only the session and the files survive.
    pub fn restart(&mut self, model: &mut Model) -> Result<()> {
        let mut host = std::mem::take(self.pleat.host());
        host.tools.retain(|tool| !tool.ours);
        host.notices.clear();
        self.pleat = self.compiled.open(host)?;
        if std::mem::take(&mut self.pleat.host().wants_compaction) {
            self.compact(None)?;
        }
        self.idle(model)
    }

    pub fn jump(&mut self, row: usize) -> Result<()> {
        self.pleat.host().session.leaf = Some(row);
        self.pleat
            .hooks(|hooks, store| hooks.call_branch_changed(store))
    }

    /// Lets background work end, and starts a run if the component has asked for one.
    pub fn idle(&mut self, model: &mut Model) -> Result<()> {
        self.serve(model)?;
        if self
            .pleat
            .host()
            .notices
            .iter()
            .any(|notice| matches!(notice.1, Delivery::StartRun))
        {
            return self.run(None, model);
        }
        self.store_notices();
        Ok(())
    }

    pub fn run(&mut self, prompt: Option<&str>, model: &mut Model) -> Result<()> {
        self.pleat.run_starts(prompt.is_some())?;
        if let Some(prompt) = prompt {
            self.store_stamped(
                json!({ "role": "user", "content": [text(prompt)] }),
                Arrival::User(prompt.into()),
            )?;
        }
        loop {
            let began = Instant::now();
            let goes_on = self.turn(model)?;
            self.turn_times
                .iter_mut()
                .for_each(|times| times.push(began.elapsed()));
            if !goes_on {
                break;
            }
        }
        self.pleat
            .hooks(|hooks, store| hooks.call_run_settles(store))?;
        self.idle(model)
    }

    fn turn(&mut self, model: &mut Model) -> Result<bool> {
        self.store_notices();
        let lags = self
            .pleat
            .hooks(|hooks, store| hooks.call_request_starts(store))?;
        let content = model(&if self.turn_times.is_some() {
            Vec::new()
        } else {
            context::request(&mut self.pleat, lags)?
        });
        self.serve(model)?;
        let has_thinking = content.iter().any(|block| block["type"] == "thinking");
        let mut wants_end = self
            .pleat
            .hooks(|hooks, store| hooks.call_response_ends(store, has_thinking))?;
        self.store(response(content.clone()));
        let calls = content.iter().filter(|block| block["type"] == "toolCall");
        let results = calls
            .map(|call| run_tool(&mut self.pleat, call, model))
            .collect::<Result<Vec<_>>>()?;
        let goes_on = results.iter().any(|(_, terminate)| !terminate);
        for (result, _) in results {
            let text_bytes = context::blocks(&result)
                .iter()
                .filter_map(|block| block["text"].as_str().map(str::len))
                .sum::<usize>() as u32;
            let call_id = result["toolCallId"].as_str().unwrap_or_default().to_owned();
            if result["isError"] != true {
                let text: Vec<_> = context::blocks(&result)
                    .iter()
                    .filter_map(|block| block["text"].as_str().map(str::to_owned))
                    .collect();
                self.pleat.hooks(|hooks, store| {
                    hooks.call_result_arrives(store, &call_id, &text.join("\n"), &pack(&json!([])))
                })?;
            }
            wants_end |= self.store_stamped(
                result,
                Arrival::ToolResult(ResultArrival {
                    call_id,
                    text_bytes,
                }),
            )?;
        }
        if wants_end {
            let drafts = self
                .pleat
                .hooks(|hooks, store| hooks.call_turn_ends(store, false))?;
            if !std::mem::take(&mut self.discards_drafts) {
                drafts
                    .into_iter()
                    .try_for_each(|draft| self.store_draft(draft))?;
            }
        }
        Ok(goes_on)
    }

    /// `kept` is the summary and first kept entry to use if the component lets the host summarise.
    pub fn compact(&mut self, kept: Option<(&str, &str)>) -> Result<()> {
        match (
            self.pleat.hooks(|hooks, store| {
                hooks.call_compaction_starts(store, CompactionReason::Manual)
            })?,
            kept,
        ) {
            (CompactionChoice::Rollover(window), _) => self.store_draft(Draft::Rollover(window))?,
            (CompactionChoice::Proceed, Some((summary, id))) => {
                self.store_compaction(json!({ "summary": summary, "firstKeptEntryId": id }))
            }
            _ => {
                return self
                    .pleat
                    .hooks(|hooks, store| hooks.call_compaction_failed(store));
            }
        }
        self.pleat
            .hooks(|hooks, store| hooks.call_compacted(store, false))?;
        self.store_notices();
        Ok(())
    }

    fn serve(&mut self, model: &mut Model) -> Result<()> {
        while self
            .pleat
            .serve_one(&mut |pleat, work| serve(pleat, work, model))?
        {}
        Ok(())
    }

    pub fn store(&mut self, mut message: Value) {
        let session = &mut self.pleat.host().session;
        message["timestamp"] = (4_000_000_000_000 + session.entries.len() as u64).into();
        session.append(json!({ "type": "message", "message": message }));
    }

    fn store_stamped(&mut self, mut message: Value, arrival: Arrival) -> Result<bool> {
        let stamping = self
            .pleat
            .hooks(|hooks, store| hooks.call_stamp(store, &arrival))?;
        if let Some(stamping) = &stamping {
            stamping
                .text
                .iter()
                .for_each(|own| message["content"][0] = text(own));
            message["content"] = context::blocks(&message)
                .into_iter()
                .chain(stamping.blocks.iter().map(text))
                .collect();
            message["pleat"] = serde_json::from_str(&stamping.mark)?;
        }
        self.store(message);
        Ok(stamping.is_some_and(|stamping| stamping.wants_turn_end))
    }

    fn store_notices(&mut self) {
        let host = self.pleat.host();
        for (notice, _) in host.notices.drain(..) {
            let details: Value = serde_json::from_str(&notice.details).unwrap_or_default();
            host.session.append(json!({ "type": "custom_message", "customType": notice.custom_type, "content": notice.text, "details": details }));
        }
    }

    fn store_draft(&mut self, draft: Draft) -> Result<()> {
        let parse = |json: &str| serde_json::from_str::<Value>(json);
        let entry = match draft {
            Draft::Custom((custom_type, data)) => {
                json!({ "type": "custom", "customType": custom_type, "data": parse(&data)? })
            }
            Draft::Edit((target, content)) => {
                let replacement = content
                    .as_deref()
                    .map(parse)
                    .transpose()?
                    .map(|content| json!({ "content": content }));
                json!({ "type": "context_edit", "targetId": target, "replacement": replacement })
            }
            Draft::Rollover(Compaction { summary, details }) => {
                let details = parse(&details)?;
                self.store_compaction(
                    json!({ "summary": summary, "firstKeptEntryId": details["firstKeptEntryId"], "details": details }),
                );
                return Ok(());
            }
        };
        self.pleat.host().session.append(entry);
        Ok(())
    }

    fn store_compaction(&mut self, mut entry: Value) {
        let session = &mut self.pleat.host().session;
        let prompt = context::projection(session)
            .into_iter()
            .map(|(_, message)| message)
            .rfind(|message| message["role"] == "system");
        (entry["type"], entry["systemMessage"]) = ("compaction".into(), prompt.into());
        session.append(entry);
    }
}

fn serve(pleat: &mut Pleat, work: Pending, model: &mut Model) -> Result<Outcome> {
    Ok(match work {
        Pending::Model { messages, .. } => Outcome::Model(Response {
            message: pack(&response(model(&messages))),
            retryable: false,
        }),
        Pending::Tool { name, arguments } => Outcome::Tool(pack(
            &run_tool(
                pleat,
                &json!({ "id": "nested", "name": name, "arguments": arguments }),
                model,
            )?
            .0,
        )),
    })
}

/// The result, and whether it ends the run.
fn run_tool(pleat: &mut Pleat, call: &Value, model: &mut Model) -> Result<(Value, bool)> {
    let [id, name] = ["id", "name"].map(|field| call[field].as_str().unwrap_or_default());
    let (arguments, serve) = (&call["arguments"], &mut |pleat: &mut Pleat, work| {
        serve(pleat, work, model)
    });
    let mut result =
        json!({ "role": "toolResult", "toolCallId": id, "toolName": name, "isError": false });
    let mut terminate = false;
    pleat.job(
        |hooks, store, job| hooks.call_tool_starts(store, job, id, name, &pack(arguments)),
        serve,
    )?;
    let string = |field: &str| arguments[field].as_str().unwrap_or_default();
    match name {
        "run" => {
            result["content"] = json!([text(
                string("say").repeat(arguments["times"].as_u64().unwrap_or(1) as usize)
            )])
        }
        "write" => {
            pleat
                .host()
                .cwd
                .iter()
                .try_for_each(|cwd| fs::write(cwd.join(string("path")), string("content")))?;
            result["content"] = json!([text("written")]);
        }
        _ => {
            let reply = pleat.job(
                |hooks, store, job| hooks.call_call_tool(store, job, id, name, &pack(arguments)),
                serve,
            )?;
            let block = |part| match part {
                Part::Text(own) => text(own),
                Part::Image((media_type, data)) => {
                    json!({ "type": "image", "mimeType": media_type, "data": data })
                }
            };
            result["content"] = reply.content.into_iter().map(block).collect();
            result["details"] = serde_json::from_str(reply.details.as_deref().unwrap_or("null"))?;
            (result["isError"], terminate) = (reply.is_error.into(), reply.terminate);
        }
    }
    pleat.job(
        |hooks, store, job| hooks.call_tool_ends(store, job, id),
        serve,
    )?;
    Ok((result, terminate))
}
