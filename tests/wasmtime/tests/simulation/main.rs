//! Random sessions, checked after every step. `PLEAT_STEPS` and `PLEAT_SEED` make a longer or another run.

mod model;
mod shape;

use std::collections::BTreeSet;

use fastrand::Rng;
use model::Erratic;
use pleat_host::{Compiled, Pleat, Session};
use pleat_wasmtime::agent::{self, Agent};
use pleat_wasmtime::context;
use serde_json::{Value, json};
use wasmtime::Result;

const STEPS_PER_SESSION: u64 = 25;

/// Small enough that auto-fold acts within a few turns.
const WINDOW: u32 = 22_000;

struct World<'a> {
    compiled: &'a Compiled,
    agent: Agent<'a>,
    model: Erratic,
    random: Rng,
    /// The last entry before each place where a crash or a jump cut a batch of edits.
    cuts: Vec<Value>,
}

impl World<'_> {
    fn step(&mut self) -> Result<()> {
        let Self {
            agent,
            model: erratic,
            random,
            cuts,
            ..
        } = self;
        erratic.handles = agent
            .pleat
            .views(|views, store| views.call_episodes(store))?
            .threads
            .into_iter()
            .map(|thread| thread.handle)
            .collect();
        erratic.count += 1;
        let (handle, count, rows) = (
            random.choice(&erratic.handles).cloned(),
            erratic.count,
            agent.pleat.host().session.entries.len(),
        );
        let action = random.usize(..20);
        if action == 0 {
            erratic.rollover = !erratic.rollover;
            agent
                .pleat
                .views(|views, store| views.call_set_rollover(store, erratic.rollover))?
                .unwrap();
        }
        let model = &mut |messages: &[Value]| erratic.respond(messages);
        let shown = context::projection(&agent.pleat.host().session)
            .into_iter()
            .filter(|(id, message)| !id.is_empty() && message["role"] != "system");
        let (target, role) = random
            .choice(
                shown
                    .map(|(id, message)| (id.to_owned(), message["role"].clone()))
                    .collect::<Vec<_>>(),
            )
            .unwrap_or_default();
        match action {
            1 | 2 => drop(
                agent
                    .pleat
                    .views(|views, store| views.call_unfold(store, &handle.unwrap_or_default()))?,
            ),
            3 if role != "toolResult" && !target.is_empty() => {
                agent.compact(Some(("A summary.", &target)))?
            }
            4 => {
                let row = random.usize(..rows);
                cuts.extend(shape::cut_among_edits(&agent.pleat.host().session, row));
                agent.jump(row)?
            }
            5 => agent.restart(model)?,
            6 | 7 => {
                let session = &mut agent.pleat.host().session;
                let lost = random.usize(..rows.min(if action == 6 { 12 } else { rows }));
                cuts.extend(shape::cut_among_edits(session, rows - lost - 1));
                *session = Session::new(session.entries[..rows - lost].to_vec());
                model::check_pairs(&context::request(&mut agent.pleat, false)?)
                    .expect("plain pi can go on after a crash");
                agent.restart(model)?;
            }
            8 => agent.discards_drafts = true,
            9 if role == "toolResult" => {
                let pruned = json!({ "content": [{ "type": "text", "text": "pruned" }] });
                agent.pleat.host().session.append(
                    json!({ "type": "context_edit", "targetId": target, "replacement": pruned }),
                );
            }
            10 => drop(
                agent
                    .pleat
                    .views(|views, store| views.call_fold(store, ""))?,
            ),
            11 => {
                agent.store(json!({ "role": "system", "content": format!("prompt {count}") }));
                agent.run(Some(&format!("said{count}x")), model)?;
            }
            _ => agent.run(
                Some(&format!(
                    "said{count}x {}",
                    "paste ".repeat([0, 0, 0, 3, 800][random.usize(..5)])
                )),
                model,
            )?,
        }
        agent.idle(model)
    }

    fn check(&mut self, thorough: bool) -> Result<()> {
        let pleat = &mut self.agent.pleat;
        let view = context::request(pleat, true)?;
        model::check_pairs(&view).unwrap();
        let shown = said(&view);

        let plain = context::request(pleat, false)?;
        let session = &pleat.host().session;
        shape::check_results(&view, &session.branch()).unwrap();
        shape::check_order(&view, &session.branch()).unwrap();
        if !shape::has_cut_batch(session, &self.cuts) {
            shape::check_results(&plain, &session.branch()).expect("plain pi shows every result");
        }

        let mut rebuilt = self.compiled.open(pleat.host().clone())?;
        assert_eq!(
            said(&context::request(&mut rebuilt, true)?),
            shown,
            "the rebuilt view differs"
        );
        assert_eq!(
            overview(&mut rebuilt)?,
            overview(pleat)?,
            "the rebuilt archive differs"
        );

        let hidden = hidden(&pleat.host().session, &shown);
        let sample = self
            .random
            .choose_multiple(hidden.iter(), if thorough { hidden.len() } else { 2 });
        for (token, stamp) in sample {
            let found = pleat.text_of(
                "recall",
                &json!({ "query": if self.random.bool() { format!("\"{token}\"") } else { token.clone() } }),
            )?;
            assert!(found.contains(token), "{token} is not found: {found}");
            assert!(
                pleat
                    .text_of("recall", &json!({ "turn": stamp }))?
                    .contains(token),
                "{stamp} does not read {token} back"
            );
        }
        Ok(())
    }
}

fn said(messages: &[Value]) -> String {
    messages
        .iter()
        .flat_map(context::blocks)
        .collect::<Value>()
        .to_string()
}

fn overview(pleat: &mut Pleat) -> Result<(String, Vec<String>)> {
    pleat.views(|views, store| {
        Ok((
            views.call_episodes(&mut *store)?.plain,
            views.call_folded_calls(store)?,
        ))
    })
}

/// The token and stamp of each prompt and result that the model saw and sees no longer. Only a
/// compaction may hide a prompt.
fn hidden(session: &Session, shown: &str) -> Vec<(String, String)> {
    let branch = session.branch();
    let compacted = branch
        .iter()
        .rposition(|entry| entry["type"] == "compaction");
    let mut hidden = Vec::new();
    for (at, entry) in branch.iter().enumerate() {
        let message = &entry["message"];
        let token = message["content"][0]["text"]
            .as_str()
            .and_then(|text| text.split(' ').next())
            .unwrap_or_default();
        let unread = || {
            branch[at..]
                .iter()
                .take_while(|later| later["message"]["role"] != "assistant")
        };
        let pruned_unseen = || {
            unread().any(|later| {
                later["targetId"] == entry["id"]
                    && later["replacement"]["content"][0]["text"] == "pruned"
            })
        };
        if (token.starts_with("said") || token.starts_with("out"))
            && !shown.contains(token)
            && !pruned_unseen()
        {
            assert!(
                message["role"] != "user" || Some(at) < compacted,
                "a user message is lost: {token}"
            );
            hidden.push((token.to_owned(), format!("t{}", message["pleat"]["n"])));
        }
    }
    hidden
}

#[test]
fn random_sessions_keep_every_promise() -> Result<()> {
    let number = |name: &str, default: u64| {
        std::env::var(name).map_or(default, |value| value.parse().unwrap())
    };
    let (first, steps) = (number("PLEAT_SEED", 0), number("PLEAT_STEPS", 4000));
    let (compiled, mut kinds) = (pleat_wasmtime::built()?, BTreeSet::new());
    for seed in first..first + steps.div_ceil(STEPS_PER_SESSION) {
        let mut random = Rng::with_seed(seed);
        let model = Erratic {
            random: random.fork(),
            count: 0,
            handles: Vec::new(),
            rollover: false,
        };
        let agent = Agent::start(&compiled, agent::host(WINDOW))?;
        let mut world = World {
            compiled: &compiled,
            agent,
            model,
            random,
            cuts: Vec::new(),
        };
        world
            .agent
            .store(json!({ "role": "system", "content": "prompt" }));
        let session = || {
            (1..=STEPS_PER_SESSION).try_for_each(|step| {
                world
                    .step()
                    .and_then(|()| world.check(step == STEPS_PER_SESSION))
            })
        };
        match std::panic::catch_unwind(std::panic::AssertUnwindSafe(session)) {
            Ok(Ok(())) => kinds.extend(
                world
                    .model
                    .handles
                    .iter()
                    .map(|handle| handle[..2].to_owned()),
            ),
            failure => {
                world
                    .agent
                    .pleat
                    .host()
                    .session
                    .branch()
                    .into_iter()
                    .for_each(|entry| eprintln!("{:.400}", entry.to_string()));
                panic!(
                    "PLEAT_SEED={seed} fails on the branch above: {:?}",
                    failure.ok()
                )
            }
        }
    }
    assert_eq!(
        kinds.into_iter().collect::<Vec<_>>(),
        ["af", "cp", "cw", "ep", "fk"],
        "every kind of thread was made"
    );
    Ok(())
}
