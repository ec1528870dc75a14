//! Times the component under wasmtime for `npm run bench`: opening the session file that is its
//! argument, each `recall` listed on standard input, and an ordinary turn.

use std::time::{Duration, Instant};
use std::{env, fs, io};

use pleat_host::{Host, Session};
use pleat_wasmtime::agent::{self, Agent};
use serde_json::{Value, json};
use wasmtime::{Result, error::Context};

const TURNS: u32 = 100;

fn main() -> Result<()> {
    let session = Session::parse(&fs::read(
        env::args().nth(1).context("usage: bench SESSION.jsonl")?,
    )?)?;
    let (compiled, queries): (_, Vec<Value>) = (
        pleat_wasmtime::built()?,
        serde_json::from_reader(io::stdin().lock())?,
    );
    let ms = |time: Duration| time.as_secs_f64() * 1000.0;

    let began = Instant::now();
    let mut agent = Agent::start(
        &compiled,
        Host {
            session,
            ..agent::host(200_000)
        },
    )?;
    agent.pleat.views(|views, store| views.call_status(store))?;
    let resume = ms(began.elapsed());

    let mut recall = |arguments| {
        let began = Instant::now();
        agent
            .pleat
            .text_of("recall", arguments)
            .map(|_| ms(began.elapsed()))
    };
    let recalls = queries
        .iter()
        .map(&mut recall)
        .collect::<Result<Vec<_>>>()?;

    let arguments = json!({ "say": "a line of ordinary output\n", "times": 40 });
    let mut calls =
        (0..TURNS).map(|id| json!({ "type": "toolCall", "id": id.to_string(), "name": "run", "arguments": arguments }));
    agent.turn_times = Some(Vec::new());
    agent.run(Some("Go."), &mut |_| calls.next().into_iter().collect())?;
    let mut turns = agent.turn_times.unwrap_or_default();
    turns.sort();
    println!(
        "{}",
        json!({ "resume": resume, "turn": ms(turns[turns.len() / 2]), "recalls": recalls })
    );
    Ok(())
}
