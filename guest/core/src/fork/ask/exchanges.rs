//! A thread that cannot be resumed, as a conversation for another model to read.
//!
//! Each text keeps its role, and each result its call, because an extension that masks text may look
//! only at results, or at those of one tool or one path.

use std::collections::BTreeSet;

use crate::archive::{Branch, Contents, Found, SlotId};
use crate::ports::Reply;
use crate::session::{Call, Content, Message, Role, Speaker};

/// Messages that are sent together or not at all: a call and its result, or any other message alone.
pub type Exchange = Vec<Message>;

pub fn of(found: &Found) -> Vec<Exchange> {
    let Contents { branch, slots } = found.contents();
    let branch = branch.borrow();
    let mut exchanges: Vec<Exchange> = Vec::new();
    for at in slots {
        let Some(mut message) = branch.last_seen(at) else {
            continue;
        };
        message.change_content(Content::drop_images);
        match branch[at].role() {
            Role::Response => exchanges.extend(split_response(&message.into_content())),
            Role::Result => add_result(&mut exchanges, message, &calls_before(&branch, at)),
            _ => exchanges.push(vec![message]),
        }
    }
    exchanges
}

fn calls_before(branch: &Branch, result: SlotId) -> Vec<Call> {
    let response = branch[result]
        .caller()
        .and_then(|caller| branch.last_seen(caller));
    response
        .map(|response| response.into_content().calls())
        .unwrap_or_default()
}

/// Its reasoning and words as plain text, then each call with a stand-in for the result to come.
fn split_response(content: &Content) -> Vec<Exchange> {
    let said = content
        .thoughts()
        .chain(content.texts())
        .filter(|text| !text.trim().is_empty());
    let mut exchanges: Vec<Exchange> = said.map(|text| vec![saying(text)]).collect();
    for call in content.calls() {
        let stand_in = Message::result(&call, Reply::text(say!("ask-passages-no-result")), 0.0);
        exchanges.push(vec![calling(&call), stand_in]);
    }
    exchanges
}

/// The call may lie outside the thread, or be gone.
fn add_result(exchanges: &mut Vec<Exchange>, result: Message, calls: &[Call]) {
    let answered = result.answered_call();
    let mut latest_calls = exchanges
        .iter_mut()
        .rev()
        .map_while(|exchange| exchange.get_mut(1));
    if let Some(stand_in) = latest_calls.find(|stand_in| stand_in.answered_call().id == answered.id)
    {
        *stand_in = result;
        return;
    }
    let call = calls
        .iter()
        .find(|call| call.id == answered.id)
        .unwrap_or(&answered);
    exchanges.push(vec![calling(call), result]);
}

fn saying(text: &str) -> Message {
    Message::foreign_response(Content::of_texts([text]))
}

fn calling(call: &Call) -> Message {
    let mut content = Content::default();
    content.push_call(call);
    Message::foreign_response(content)
}

/// Joins exchanges in an order of roles that strict providers accept, ready for a user's question.
pub fn conversation(exchanges: Vec<Exchange>) -> Vec<Message> {
    let mut messages = vec![
        prompt(&exchanges),
        Message::user(say!("ask-passages-begin"), 0.0),
    ];
    for message in exchanges.into_iter().flatten() {
        push(&mut messages, message);
    }
    yield_to_user(&mut messages);
    messages
}

/// Some providers refuse a call to a tool that is not declared.
fn prompt(exchanges: &[Exchange]) -> Message {
    let results = exchanges
        .iter()
        .flatten()
        .filter(|message| message.speaker() == Speaker::Tool);
    let tools: BTreeSet<String> = results.map(|result| result.answered_call().name).collect();
    Message::system(
        &say!("ask-passages-role"),
        tools.iter().map(String::as_str),
        &say!("ask-passages-tool"),
    )
}

fn push(messages: &mut Vec<Message>, message: Message) {
    let speaker = message.speaker();
    if let Some(last) = messages.last_mut().filter(|last| last.speaker() == speaker)
        && matches!(speaker, Speaker::Agent | Speaker::User)
    {
        last.change_content(|content| content.append(message.into_content()));
        return;
    }
    if matches!(speaker, Speaker::User | Speaker::Other) {
        yield_to_user(messages);
    }
    messages.push(message);
}

fn yield_to_user(messages: &mut Vec<Message>) {
    if messages
        .last()
        .is_some_and(|last| last.speaker() != Speaker::Agent)
    {
        messages.push(pause());
    }
}

/// Mistral's API and strict chat templates let the user speak only after the assistant.
pub fn pause() -> Message {
    saying(&say!("ask-pause"))
}
