//! What the wasmtime host passes on to an embedder.

use pleat_host::conversation::{Message, Options, Part, Reason, Refusal, ThinkingRule};
use pleat_wasmtime::{agent, built};
use serde_json::Value;
use wasmtime::Result;

#[test]
fn the_hooks_give_tool_schemas_and_the_prompt_section() -> Result<()> {
    let mut pleat = built()?.open(agent::host(200_000))?;
    assert!(pleat.run_starts(true)?.unwrap().contains("recall"));
    let tools = pleat.tools();
    let names: Vec<&str> = tools.iter().map(|tool| tool.name.as_str()).collect();
    assert_eq!(names, ["fold", "recall", "ask", "fork"]);
    let schema: Value = serde_json::from_str(&tools[0].parameters)?;
    assert_eq!(schema["properties"]["since"]["type"], "string");
    Ok(())
}

#[test]
fn conversations_share_an_instance_and_nothing_else() -> Result<()> {
    let conversations = built()?.conversations()?;
    let options = Options::new(200_000, ThinkingRule::Bound);
    let mut first = conversations.start(&options)?;
    let mut second = conversations.start(&options)?;
    first.push(&Message::User(vec![Part::Text("Hello.".into())]))?;
    assert_eq!(first.request()?.messages.len(), 1);
    drop(first);

    let error = second.run_tool("absent").unwrap_err();
    let reason = &error.downcast_ref::<Refusal>().unwrap().reason;
    assert_eq!(reason, &Reason::NoSuchCall("absent".into()));
    assert_eq!(second.request()?.messages, []);
    Ok(())
}
