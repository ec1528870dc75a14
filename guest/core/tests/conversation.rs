//! An agent that knows nothing of pi.

use pleat_core::conversation::{
    Block, Call, Conversation, Error, Message, Options, Part, Response, Thinking, ToolResult,
};
use serde_json::{Value, json};

fn options(thinking: Thinking) -> Options {
    Options::new(48_000, thinking)
}

fn user(text: &str) -> Message {
    Message::User(vec![Part::Text(text.into())])
}

fn response(blocks: Vec<Block>) -> Message {
    Message::Response(Response {
        blocks,
        context_tokens: None,
    })
}

fn call(id: &str, name: &str, arguments: impl ToString) -> Block {
    Block::Call(Call {
        id: id.into(),
        name: name.into(),
        arguments: arguments.to_string(),
        signature: None,
    })
}

fn thought(signature: &str) -> Block {
    Block::Thinking {
        text: "Hmm.".into(),
        signature: Some(signature.into()),
    }
}

fn result(id: &str, text: &str) -> Message {
    Message::ToolResult(ToolResult {
        call_id: id.into(),
        content: vec![Part::Text(text.into())],
        is_error: false,
    })
}

/// A conversation whose first message, t1, is a prompt.
fn asked(options: &Options) -> Conversation {
    let mut conversation = Conversation::new(options);
    conversation.push(user("Look at the logs.")).unwrap();
    conversation
}

/// One turn for each day, whose result has about 2,000 tokens.
fn read_logs(conversation: &mut Conversation, days: std::ops::Range<u32>) {
    for day in days {
        let id = format!("log{day}");
        let log: String = (0..300)
            .map(|line| format!("day{day} line{line} is quiet\n"))
            .collect();
        let blocks = vec![thought(&format!("sig{day}.")), call(&id, "log", "{}")];
        conversation.request().unwrap();
        conversation.push(response(blocks)).unwrap();
        conversation.push(result(&id, &log)).unwrap();
    }
}

fn use_tool(conversation: &mut Conversation, name: &str, arguments: Value) -> ToolResult {
    conversation.request().unwrap();
    let blocks = vec![call("own", name, arguments)];
    conversation.push(response(blocks)).unwrap();
    conversation.run_tool("own").unwrap()
}

fn recall(conversation: &mut Conversation, text: &str) -> String {
    let query = format!("\"{text}\"");
    use_tool(conversation, "recall", json!({ "query": query })).text()
}

/// The next request as text, once every call in it is seen to have its result.
fn sent(conversation: &mut Conversation) -> String {
    let messages = conversation.request().unwrap().messages;
    let mut open: Vec<&str> = Vec::new();
    for message in &messages {
        if let Message::ToolResult(result) = message {
            let place = open.iter().position(|id| *id == result.call_id);
            open.remove(place.expect("a result follows its call"));
            continue;
        }
        assert_eq!(open, [""; 0], "calls without results");
        if let Message::Response(response) = message {
            for block in &response.blocks {
                if let Block::Call(call) = block {
                    open.push(&call.id);
                }
            }
        }
    }
    assert_eq!(open, [""; 0], "calls without results");
    format!("{messages:?}")
}

#[test]
fn messages_come_back_as_they_were_pushed_with_stamps() {
    let picture = Part::Image {
        media_type: "image/png".into(),
        data: "AAAA".into(),
    };
    let signed = Block::Call(Call {
        id: "a".into(),
        name: "look".into(),
        arguments: r#"{"z":1,"a":[true]}"#.into(),
        signature: Some("on the call".into()),
    });
    let answer = response(vec![thought("s"), Block::Text("Looking.".into()), signed]);
    let failure = |content| {
        Message::ToolResult(ToolResult {
            call_id: "a".into(),
            content,
            is_error: true,
        })
    };
    let mut conversation = Conversation::new(&options(Thinking::Bound));
    for message in [
        Message::User(vec![picture.clone()]),
        answer.clone(),
        failure(vec![picture.clone()]),
    ] {
        conversation.push(message).unwrap();
    }
    let expected = [
        Message::User(vec![picture.clone(), Part::Text("\n\n[t1]".into())]),
        answer,
        failure(vec![picture, Part::Text("[t2]".into())]),
    ];
    assert_eq!(conversation.request().unwrap().messages, expected);
}

#[test]
fn the_model_hears_of_fold_and_recall_alone() {
    let request = asked(&options(Thinking::Free)).request().unwrap();
    let names: Vec<&str> = request.tools.iter().map(|tool| &*tool.name).collect();
    assert_eq!(names, ["fold", "recall"]);
    assert!(request.prompt_section.contains("Call fold"));
    assert!(!request.prompt_section.contains("fork"));
}

#[test]
fn a_fold_leaves_its_note_and_recall_finds_the_rest() {
    let mut conversation = asked(&options(Thinking::Free));
    read_logs(&mut conversation, 0..3);
    let fold = json!({ "since": "t2", "note": "All quiet." });
    assert!(!use_tool(&mut conversation, "fold", fold).is_error);

    let request = sent(&mut conversation);
    assert!(request.contains("Look at the logs.") && request.contains("All quiet."));
    assert!(!request.contains("line7"));
    assert!(recall(&mut conversation, "day1 line77").contains("t3 log: day1 line77 is quiet"));
}

#[test]
fn two_folds_in_one_response_both_take_effect() {
    let mut conversation = asked(&options(Thinking::Free));
    read_logs(&mut conversation, 0..4);
    let early = json!({ "since": "t2", "until": "t3", "note": "Early." });
    let late = json!({ "since": "t4", "note": "Late." });
    let folds = vec![call("a", "fold", early), call("b", "fold", late)];
    conversation.push(response(folds)).unwrap();
    for id in ["b", "a"] {
        let result = conversation.run_tool(id).unwrap();
        assert!(!result.is_error, "{result:?}");
    }
    assert!(!sent(&mut conversation).contains("line7"));
}

#[test]
fn long_work_stays_within_the_window_unless_auto_fold_is_off() {
    for auto_fold in [true, false] {
        let mut conversation = asked(&Options {
            auto_fold,
            ..options(Thinking::Bound)
        });
        read_logs(&mut conversation, 0..60);
        let request = sent(&mut conversation);
        assert_eq!(request.len() / 4 < 48_000, auto_fold);
        assert_eq!(request.contains("day3 line77"), !auto_fold);
        assert!(request.contains("day59 line77"));
        let told = conversation.take_notifications().concat();
        assert_eq!(told.contains("af-"), auto_fold);
        assert!(!told.contains("/unfold"));
        if auto_fold {
            assert!(recall(&mut conversation, "day3 line77").contains("day3 line77 is quiet"));
        }
    }
}

#[test]
fn thinking_after_a_change_goes_only_if_it_is_bound() {
    for thinking in [Thinking::Bound, Thinking::Leading, Thinking::Free] {
        let outlives = thinking != Thinking::Bound;
        let mut conversation = asked(&options(thinking));
        read_logs(&mut conversation, 0..3);
        let fold = json!({ "since": "t3", "until": "t3", "note": "Quiet." });
        use_tool(&mut conversation, "fold", fold);
        let request = sent(&mut conversation);
        assert!(request.contains("sig0."), "{thinking:?}");
        assert_eq!(request.contains("sig2."), outlives, "{thinking:?}");

        conversation.prompt_changed().unwrap();
        let request = sent(&mut conversation);
        assert_eq!(request.contains("sig0."), outlives, "{thinking:?}");
    }
}

#[test]
fn what_a_note_leaves_open_is_recalled_at_the_next_prompt() {
    let mut conversation = asked(&options(Thinking::Bound));
    read_logs(&mut conversation, 0..2);
    let fold = json!({ "since": "t2", "note": "Quiet.\nOpen: mend the gate" });
    use_tool(&mut conversation, "fold", fold);
    conversation.request().unwrap();
    let answer = vec![Block::Text("Done.".into())];
    conversation.push(response(answer)).unwrap();
    conversation.push(user("What next?")).unwrap();
    let request = sent(&mut conversation);
    let (_, after_prompt) = request.split_once("What next?").unwrap();
    assert!(after_prompt.contains("mend the gate"), "{request}");
}

#[test]
fn every_prefix_of_the_records_restores_and_goes_on() {
    let options = options(Thinking::Bound);
    let mut conversation = asked(&options);
    read_logs(&mut conversation, 0..2);
    let fold = json!({ "since": "t2", "note": "Quiet." });
    use_tool(&mut conversation, "fold", fold);
    let mut records = conversation.take_records();
    read_logs(&mut conversation, 2..22);
    let last_request = sent(&mut conversation);
    assert!(last_request.contains("af-"));
    records.extend(conversation.take_records());

    for length in 0..=records.len() {
        let mut kept = records[..length].to_vec();
        let mut restored = Conversation::restore(&options, &kept).unwrap();
        for call in restored.open_calls() {
            restored.push(result(&call.id, "Interrupted.")).unwrap();
        }
        let request = sent(&mut restored);
        assert_eq!(request.contains("Look at the logs."), length > 0);
        if length == records.len() {
            assert_eq!(request, last_request);
        }
        kept.extend(restored.take_records());
        let mut again = Conversation::restore(&options, &kept).unwrap();
        assert_eq!(sent(&mut again), request);
        if kept.concat().contains("day1 line77") && !request.contains("day1 line77") {
            assert!(recall(&mut again, "day1 line77").contains("day1 line77 is quiet"));
        }
    }
}

#[test]
fn misuse_is_refused_and_changes_nothing() {
    let mut conversation = asked(&options(Thinking::Free));
    conversation.take_records();
    let id = || "a".to_owned();
    let deep = format!("{{\"a\":{}{}}}", "[".repeat(125), "]".repeat(125));
    let invalid = |arguments: &str| response(vec![call("a", "log", arguments)]);
    let twice = response(vec![call("a", "log", "{}"), call("a", "log", "{}")]);
    for (message, error) in [
        (result("a", "Unasked."), Error::NoSuchCall { id: id() }),
        (user(" "), Error::EmptyMessage),
        (Message::User(Vec::new()), Error::EmptyMessage),
        (twice, Error::DuplicateCall { id: id() }),
        (invalid("{\"cut"), Error::InvalidArguments { id: id() }),
        (invalid("[]"), Error::InvalidArguments { id: id() }),
        (invalid(&deep), Error::InvalidArguments { id: id() }),
    ] {
        assert_eq!(conversation.push(message), Err(error));
    }
    assert!(conversation.take_records().is_empty());

    let forks = response(vec![call("a", "fork", "{}")]);
    conversation.push(forks.clone()).unwrap();
    conversation.take_records();
    let missing = Error::ResultsMissing { ids: vec![id()] };
    assert_eq!(conversation.request(), Err(missing.clone()));
    assert_eq!(conversation.push(user("Hello?")), Err(missing.clone()));
    assert_eq!(conversation.push(forks), Err(missing));
    let name = "fork".into();
    assert_eq!(conversation.run_tool("a"), Err(Error::UnknownTool { name }));
    assert!(conversation.take_records().is_empty());

    conversation.push(result("a", "No such tool.")).unwrap();
    let repeated = conversation.push(result("a", "Again."));
    assert_eq!(repeated, Err(Error::NoSuchCall { id: id() }));
    assert_eq!(conversation.request().unwrap().messages.len(), 3);
}

#[test]
fn a_models_mistake_is_a_result_for_it_to_read() {
    let mut conversation = asked(&options(Thinking::Free));
    let refused = use_tool(&mut conversation, "fold", json!({ "since": "t1" }));
    assert!(refused.is_error && refused.text().contains("note"));
    assert!(sent(&mut conversation).contains("is_error: true"));
}

#[test]
fn damage_to_the_records_is_found_where_it_begins() {
    let options = options(Thinking::Free);
    let mut conversation = asked(&options);
    read_logs(&mut conversation, 0..2);
    let records = conversation.take_records();
    let error_after = |damage: fn(&mut Vec<String>)| {
        let mut records = records.clone();
        damage(&mut records);
        Conversation::restore(&options, &records).err()
    };
    let damaged = Some(Error::DamagedRecord { index: 2 });
    assert_eq!(error_after(|all| all[2].truncate(80)), damaged);
    assert_eq!(error_after(|all| all[2].clear()), damaged);
    assert_eq!(error_after(|all| _ = all.remove(2)), damaged);
    assert_eq!(error_after(|all| all.swap(2, 3)), damaged);
    let reworded = error_after(|all| all[2] = all[2].replace("quiet", "noisy"));
    assert_eq!(reworded, damaged);
    let newer = error_after(|all| all[2] = all[2].replace("pleat/1", "pleat/2"));
    assert_eq!(newer, Some(Error::NewerRecord { index: 2 }));
    assert_eq!(error_after(|all| all[2].push_str("\r\n")), None);
}
