//! An agent's loop on a host in memory.

use std::rc::Rc;

use pleat_core::hooks::{Arrival, Draft, RunCause, TurnEnd};
use pleat_core::memory::{MemoryHost, Work};
use pleat_core::ports::{Entries, ListPrices, ModelInfo, Outcome, Part, Reply};
use pleat_core::{Call, Options, Pleat};
use serde_json::{Value, json};

pub struct Agent {
    pub host: Rc<MemoryHost>,
    pub pleat: Pleat,
    /// The content of each coming side response, and the side requests so far.
    pub side_responses: Vec<Value>,
    pub side_requests: Vec<String>,
}

pub fn text(text: &str) -> Value {
    json!({ "type": "text", "text": text })
}

pub fn call(id: &str, name: &str, arguments: &Value) -> Value {
    json!({ "type": "toolCall", "id": id, "name": name, "arguments": arguments })
}

/// The first handle with this prefix.
pub fn handle_in(text: &str, prefix: &str) -> String {
    text[text.find(prefix).expect(text)..][..11].to_owned()
}

impl Agent {
    pub fn new() -> Self {
        let host = Rc::new(MemoryHost::default());
        let prices = ListPrices {
            input: 3.0,
            cache_read: 0.3,
            cache_write: 3.75,
        };
        host.world().model = Some(ModelInfo {
            window: 200_000,
            prices,
            ..ModelInfo::default()
        });
        let pleat = Pleat::open(host.clone(), Options::default());
        Self {
            host,
            pleat,
            side_responses: Vec::new(),
            side_requests: Vec::new(),
        }
    }

    pub fn restart(&mut self) {
        self.pleat = Pleat::open(self.host.clone(), Options::default());
    }

    pub fn prompt(&self, words: &str) {
        self.pleat.run_starts(RunCause::User);
        self.store_stamped(
            json!({ "role": "user", "content": [text(words)] }),
            &Arrival::User(words.into()),
        );
    }

    pub fn answer(&self, words: &str) {
        self.respond(text(words));
        self.pleat.run_settles();
    }

    /// One turn with a tool of the agent's own.
    pub fn run(&self, command: &str, output: &str) {
        let call = self.start("bash", json!({ "command": command }));
        self.host
            .job(&self.pleat, |job| self.pleat.tool_starts(job, &call));
        self.host
            .job(&self.pleat, |job| self.pleat.tool_ends(job, &call.id));
        self.finish(
            &call,
            Reply {
                content: vec![Part::Text(output.into())],
                ..Reply::default()
            },
        );
    }

    /// One turn with a tool of ours. Returns what the model reads.
    pub fn use_tool(&mut self, name: &str, arguments: Value) -> String {
        let call = self.start(name, arguments);
        let mut serve = |work| {
            let Work::Model(request) = work else {
                panic!("{work:?}")
            };
            self.side_requests.push(request);
            let message =
                json!({ "role": "assistant", "content": [self.side_responses.remove(0)] });
            Outcome::Model {
                message: rmp_serde::to_vec(&message).unwrap(),
                retryable: false,
            }
        };
        let reply = self.host.serve_job(
            &self.pleat,
            |job| self.pleat.call_tool(job, call.clone()),
            &mut serve,
        );
        self.finish(&call, reply)
    }

    /// What pi would send from the log alone.
    pub fn context(&self) -> String {
        let mut shown: Vec<(Value, Value)> = Vec::new();
        for entry in self.host.log.entries().iter() {
            match entry["type"].as_str() {
                Some("message") => {
                    shown.push((entry["id"].clone(), entry["message"]["content"].clone()))
                }
                Some("compaction") => shown = vec![(entry["id"].clone(), entry["summary"].clone())],
                Some("context_edit") => {
                    let (_, content) = shown
                        .iter_mut()
                        .find(|(id, _)| *id == entry["targetId"])
                        .unwrap();
                    *content = entry["replacement"]["content"].clone();
                }
                _ => {}
            }
        }
        shown
            .iter()
            .map(|(_, content)| content.to_string() + "\n")
            .collect()
    }

    fn respond(&self, block: Value) {
        self.pleat.request_starts();
        self.host.settle(&self.pleat);
        self.pleat.response_ends(false);
        self.host
            .log
            .push_message(json!({ "role": "assistant", "content": [block] }));
    }

    fn start(&self, name: &str, arguments: Value) -> Call {
        let id = format!("call{}", self.host.log.size());
        self.respond(call(&id, name, &arguments));
        Call {
            id,
            name: name.into(),
            arguments,
        }
    }

    fn finish(&self, call: &Call, reply: Reply) -> String {
        let texts = reply.content.iter().filter_map(|part| {
            if let Part::Text(text) = part {
                Some(text.as_str())
            } else {
                None
            }
        });
        let output = texts.collect::<Vec<_>>().join("\n");
        let details: Option<Value> = reply
            .details
            .map(|details| serde_json::from_str(&details).unwrap());
        let message = json!({ "role": "toolResult", "toolCallId": call.id, "toolName": call.name, "content": [text(&output)], "isError": reply.is_error, "details": details });
        let arrival = Arrival::ToolResult {
            call_id: call.id.clone(),
            text_bytes: output.len() as u32,
        };
        self.store_stamped(message, &arrival);
        for draft in self.pleat.turn_ends(TurnEnd::Completed) {
            self.host.log.push(entry_of(draft));
        }
        output
    }

    fn store_stamped(&self, mut message: Value, arrival: &Arrival) {
        let stamping = self.pleat.stamp(arrival).unwrap();
        message["content"]
            .as_array_mut()
            .unwrap()
            .extend(stamping.blocks.iter().map(|block| text(block)));
        message["pleat"] = serde_json::from_str(&stamping.mark).unwrap();
        self.host.log.push_message(message);
    }
}

fn entry_of(draft: Draft) -> Value {
    let parse = |json: &str| serde_json::from_str::<Value>(json).unwrap();
    match draft {
        Draft::Custom { custom_type, data } => {
            json!({ "type": "custom", "customType": custom_type, "data": parse(&data) })
        }
        Draft::Edit { target, content } => {
            let replacement = content.map(|content| json!({ "content": parse(&content) }));
            json!({ "type": "context_edit", "targetId": target, "replacement": replacement })
        }
        Draft::Rollover(window) => {
            json!({ "type": "compaction", "summary": window.summary, "details": parse(&window.details) })
        }
    }
}
