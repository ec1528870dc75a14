//! Plays one scenario from standard input and prints the messages of each request, for
//! tests/pi/both-hosts.test.js to compare with pi's.

use std::collections::VecDeque;
use std::io;

use pleat_wasmtime::agent::{self, Agent};
use pleat_wasmtime::context;
use serde::Deserialize;
use serde_json::Value;
use wasmtime::{Result, error::Context};

#[derive(Deserialize)]
struct Scenario {
    cwd: String,
    window: u32,
    settings: Value,
    /// pi's own, so that both hosts count the same tokens.
    system: Value,
    steps: Vec<Step>,
    responses: VecDeque<Vec<Value>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
enum Step {
    Prompt(String),
    Fold(String),
    UnfoldLatest,
    Rollover(bool),
    /// Keeps the last user message and what follows it.
    Compact(String),
    Restart,
    DiscardDrafts,
    /// To this edit of the branch, from 0.
    JumpToEdit(usize),
}

/// `$ep` stands for the last handle of that kind in the request.
fn with_handles(response: Vec<Value>, request: &str) -> Vec<Value> {
    let fill = |text: String, kind: &str| match request.rmatch_indices(&format!(" {kind}-")).next()
    {
        Some((at, _)) => text.replace(&format!("${kind}"), &request[at + 1..at + 12]),
        None => text,
    };
    serde_json::from_str(
        &["ep", "af", "fk", "cp", "cw"]
            .into_iter()
            .fold(Value::from(response).to_string(), fill),
    )
    .expect("still JSON")
}

fn main() -> Result<()> {
    let Scenario {
        cwd,
        window,
        settings,
        system,
        steps,
        mut responses,
    } = serde_json::from_reader(io::stdin().lock())?;
    let model = &mut |messages: &[Value]| {
        println!("{}", Value::from(messages));
        let spoken = messages
            .iter()
            .filter(|message| message["role"] != "system")
            .flat_map(context::blocks);
        with_handles(
            responses.pop_front().expect("the script has a response"),
            &spoken.collect::<Value>().to_string(),
        )
    };
    let compiled = pleat_wasmtime::built()?;
    let mut agent = Agent::start(
        &compiled,
        pleat_host::Host {
            cwd: Some(cwd.into()),
            settings,
            ..agent::host(window)
        },
    )?;
    agent.store(system);
    for step in steps {
        match step {
            Step::Prompt(prompt) => agent.run(Some(&prompt), model)?,
            Step::Fold(since) => drop(
                agent
                    .pleat
                    .views(|views, store| views.call_fold(store, &since))?,
            ),
            Step::Rollover(on) => drop(
                agent
                    .pleat
                    .views(|views, store| views.call_set_rollover(store, on))?,
            ),
            Step::UnfoldLatest => drop(agent.pleat.views(|views, store| {
                let handle = views.call_episodes(&mut *store)?.threads.remove(0).handle;
                views.call_unfold(store, &handle)
            })?),
            Step::Compact(summary) => {
                let prompt = agent
                    .pleat
                    .host()
                    .session
                    .branch()
                    .into_iter()
                    .rfind(|entry| entry["message"]["role"] == "user");
                let kept = prompt
                    .and_then(|entry| entry["id"].as_str())
                    .context("no user message")?
                    .to_owned();
                agent.compact(Some((&summary, &kept)))?;
            }
            Step::Restart => agent.restart(model)?,
            Step::DiscardDrafts => agent.discards_drafts = true,
            Step::JumpToEdit(number) => {
                let entries = &agent.pleat.host().session.entries;
                let row = (0..entries.len())
                    .filter(|&row| entries[row]["type"] == "context_edit")
                    .nth(number)
                    .context("no such edit")?;
                agent.jump(row)?;
            }
        }
        agent.idle(model)?;
    }
    Ok(())
}
