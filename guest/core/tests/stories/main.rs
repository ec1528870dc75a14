//! What the agent and its user do, and what the model sees afterwards.

mod rig;

use pleat_core::Error;
use pleat_core::error::{Refusal, UnfoldRefusal};
use rig::{Agent, call, handle_in, text};
use serde_json::json;

/// t1 is the prompt, t2 and t3 are the work, and t4 is the fold.
fn after_a_fold() -> (Agent, String) {
    let mut agent = Agent::new();
    agent.prompt("Why is the cart slow?");
    agent.run("make profile", "priceLookup takes 412 ms");
    agent.run("make bench", "checkout takes 9 ms");
    let receipt = agent.use_tool(
        "fold",
        json!({ "since": "[T2]", "note": "Prices are the cause." }),
    );
    (agent, handle_in(&receipt, "ep-"))
}

#[test]
fn a_fold_leaves_the_prompt_and_the_note() {
    let (agent, _) = after_a_fold();
    let context = agent.context();
    assert!(context.contains("Why is the cart slow?") && context.contains("Prices are the cause."));
    assert!(!context.contains("412 ms"), "{context}");
}

#[test]
fn recall_finds_folded_work_after_a_restart() {
    let (mut agent, handle) = after_a_fold();
    agent.restart();
    let hits = agent.use_tool("recall", json!({ "query": "price lookup" }));
    assert!(
        hits.contains(&format!("{handle} t2 bash: priceLookup takes 412 ms")),
        "{hits}"
    );
    assert!(
        agent
            .use_tool("recall", json!({ "turn": "3" }))
            .contains("checkout takes 9 ms")
    );
}

#[test]
fn an_unfold_brings_the_work_back_and_a_second_is_refused() {
    let (agent, handle) = after_a_fold();
    agent.pleat.unfold(&handle).unwrap();
    agent.run("true", "ok");
    assert!(agent.context().contains("412 ms"));
    let again = agent.pleat.unfold(&handle);
    assert!(matches!(
        again,
        Err(Error::Refused(Refusal::Unfold {
            why: UnfoldRefusal::Already,
            ..
        }))
    ));
}

#[test]
fn a_fold_that_reaches_past_a_note_is_told_where_to_start() {
    let (mut agent, _) = after_a_fold();
    agent.run("make test", "all pass");
    let refusal = agent.use_tool("fold", json!({ "since": "t2", "note": "Done." }));
    assert!(
        refusal.ends_with("The earliest stamp that works is t5. Work before a note needs until.")
    );
    assert!(agent.context().contains("all pass"));
}

#[test]
fn a_pin_brings_one_result_back_until_it_is_released() {
    let (agent, _) = after_a_fold();
    agent.pleat.pin("T2").unwrap();
    agent.run("true", "ok");
    assert!(agent.context().contains("412 ms") && !agent.context().contains("9 ms"));
    agent.pleat.unpin("[t2]").unwrap();
    agent.run("true", "ok");
    assert!(!agent.context().contains("412 ms"));
}

#[test]
fn a_pin_past_the_budget_is_refused_with_the_room_that_is_left() {
    let agent = Agent::new();
    agent.prompt("Dump it.");
    agent.run("make dump", &"row\n".repeat(20_000));
    let refusal = agent.pleat.pin("t2").unwrap_err().to_string();
    assert!(
        refusal.contains("~27k tokens, and pins have ~20k of their 20k left"),
        "{refusal}"
    );
}

#[test]
fn the_user_is_told_what_the_next_fold_waits_for() {
    let agent = Agent::new();
    agent.prompt("Hello.");
    assert!(
        agent
            .pleat
            .next_fold()
            .starts_with("The first fold waits for 30k tokens")
    );
    agent.host.world().settings = json!({ "episodes": { "autoFoldStartTokens": 90_000 } });
    agent.prompt("Again.");
    assert!(
        agent
            .pleat
            .next_fold()
            .starts_with("Nothing is folded below 90k tokens")
    );
    agent.pleat.unfold(" ALL ").unwrap();
    assert!(agent.pleat.next_fold().contains("paused"));
}

#[test]
fn ask_resumes_the_thread_as_it_ended() {
    let (mut agent, handle) = after_a_fold();
    agent.side_responses.push(text("It was priceLookup."));
    let answer = agent.use_tool(
        "ask",
        json!({ "handle": handle, "question": "Which function?" }),
    );
    assert_eq!(answer, "It was priceLookup.");
    assert!(agent.side_requests[0].contains("412 ms"));
}

#[test]
fn a_fork_inherits_the_context_and_returns_only_its_note() {
    let mut agent = Agent::new();
    agent.prompt("Audit the cart.");
    agent.side_responses = vec![
        call("own", "fork", &json!({ "task": "Go deeper." })),
        text("Nothing is wrong."),
    ];
    let reply = agent.use_tool("fork", json!({ "task": "Check the totals." }));
    assert!(reply.starts_with("Nothing is wrong."));
    assert!(agent.side_requests[0].contains("Audit the cart."));
    assert!(!agent.context().contains("Go deeper."));
    assert!(
        agent
            .pleat
            .transcript(&handle_in(&reply, "fk-"))
            .unwrap()
            .contains("Go deeper.")
    );
}

#[test]
fn a_rollover_opens_with_the_request_and_the_notes() {
    let mut agent = Agent::new();
    agent.pleat.set_rollover(true).unwrap();
    agent.prompt("Port the importer.");
    agent.run("make survey", "17 call sites");
    agent.use_tool(
        "context_management_update_notes",
        json!({ "action": "write", "note": "plan", "content": "Start with rows." }),
    );
    agent.use_tool("context_management_start_new_context", json!({}));
    let context = agent.context();
    assert!(context.contains("Port the importer.") && context.contains("Start with rows."));
    assert!(!context.contains("17 call sites"));
    assert!(
        agent
            .use_tool("recall", json!({ "query": "call sites" }))
            .contains("17 call sites")
    );
}

#[test]
fn a_long_session_folds_by_itself_and_keeps_its_story() {
    let agent = Agent::new();
    for day in 0..10 {
        agent.prompt(&format!("Check day {day}."));
        for hour in 0..4 {
            agent.run(
                &format!("make logs DAY={day} HOUR={hour}"),
                &format!("hour {hour} of day {day} is quiet\n").repeat(300),
            );
        }
        agent.answer(&format!("Day {day} was quiet."));
    }
    let context = agent.context();
    assert!(!context.contains("hour 0 of day 0"));
    assert!(context.contains("Check day 0.") && context.contains("Day 0 was quiet."));
    assert!(context.contains("hour 3 of day 9"));
}
