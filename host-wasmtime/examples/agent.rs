//! An agent with its own message type and a scripted model, on the `conversation` interface.
//!
//!     npm run build && cargo run --example agent

use pleat_host::Compiled;
use pleat_host::conversation::{
    Block, Call, Conversation, Message, Options, Part, Request, Response, ThinkingRule, ToolResult,
};
use serde_json::{Value, json};
use wasmtime::Result;

/// What this agent's model can answer.
enum Answer {
    Say(&'static str),
    Use(&'static str, Value),
}

impl Answer {
    fn into_message(self, id: String) -> Message {
        let block = match self {
            Self::Say(text) => Block::Text(text.into()),
            Self::Use(name, arguments) => Block::Call(Call {
                id,
                name: name.into(),
                arguments: arguments.to_string(),
                signature: None,
            }),
        };
        Message::Response(Response {
            blocks: vec![block],
            context_tokens: None,
        })
    }
}

/// The agent's one tool.
fn sensor_log(call: Call) -> Result<ToolResult> {
    let day = &serde_json::from_str::<Value>(&call.arguments)?["day"];
    let line = |n| format!("day{day} probe{n} reads {} kelvin\n", 200 + n * 7 % 90);
    Ok(ToolResult {
        call_id: call.id,
        content: vec![Part::Text((0..250).map(line).collect())],
        is_error: false,
    })
}

/// Runs one prompt to its end. A real agent would send each request to its model.
fn run(conversation: &mut Conversation, prompt: &str, script: Vec<Answer>) -> Result<()> {
    println!("> {prompt}");
    conversation.push(&Message::User(vec![Part::Text(prompt.into())]))?;
    for (step, answer) in script.into_iter().enumerate() {
        let Request { tools, .. } = conversation.request()?;
        conversation.push(&answer.into_message(format!("call-{step}")))?;
        for call in conversation.open_calls()? {
            if tools.iter().any(|tool| tool.name == call.name) {
                if let Some(Part::Text(text)) = conversation.run_tool(&call.id)?.content.first() {
                    println!("{}: {text}", call.name);
                }
            } else {
                conversation.push(&Message::ToolResult(sensor_log(call)?))?;
            }
        }
        for line in conversation.take_notifications()? {
            println!("({line})");
        }
    }
    let in_view = conversation.request()?.messages.len();
    println!("{in_view} messages in view\n");
    Ok(())
}

fn main() -> Result<()> {
    let component = std::env::var_os("PLEAT_WASM").unwrap_or("dist/pleat.wasm".into());
    let conversations = Compiled::from_file(component)?.conversations()?;
    let options = Options::new(64_000, ThinkingRule::Free);
    let mut conversation = conversations.start(&options)?;
    let read_day = |day: u32| Answer::Use("sensor_log", json!({ "day": day }));

    // The model folds a span by its stamps: the prompt is t1, and the first result t2.
    let note = "Days 1 and 2 are within range. Open: none";
    let fold = Answer::Use("fold", json!({ "since": "t2", "note": note }));
    let script = vec![
        read_day(1),
        read_day(2),
        fold,
        Answer::Say("Both are fine."),
    ];
    run(&mut conversation, "Check the first two days.", script)?;

    // Here it never folds, so that is done for it.
    let mut script: Vec<Answer> = (3..=30).map(read_day).collect();
    script.push(Answer::Say("The month is fine."));
    run(&mut conversation, "Check the rest of the month.", script)?;

    // The records are all that has to outlive the process.
    let records = conversation.take_records()?;
    let mut restored = conversations.restore(&options, &records)?;
    assert_eq!(restored.request()?, conversation.request()?);
    println!("Restored the same request from {} records\n", records.len());

    let recall = Answer::Use("recall", json!({ "query": "\"day4 probe123 \"" }));
    let script = vec![recall, Answer::Say("It read 251 kelvin.")];
    run(&mut restored, "What did probe 123 read on day 4?", script)
}
