//! The `ask` tool: one question to an archived thread.

mod exchanges;
mod passages;

use serde::Deserialize;
use serde_json::{Value, json};

use super::side::{Prefix, Usage, blocks, text_of, tool_result};
use super::{Services, inherited};
use crate::archive::{Found, ThreadKind, text_block};
use crate::jobs::Stop;
use crate::ports::Reply;
use crate::reply::Answer;
use crate::session::Role;
use crate::text;

const QUESTION_CHARS: usize = 16_000;
/// Passages take at most this share of the window, and this many tokens: they are never cached.
const PASSAGE_SHARE: f64 = 0.6;
const PASSAGE_TOKENS: u32 = 60_000;

#[derive(Deserialize)]
pub struct Request {
    handle: String,
    question: String,
}

impl Services {
    pub async fn ask(&self, request: &Request, stop: &Stop) -> Answer {
        let question = request.question.trim();
        if question.is_empty() || question.chars().nth(QUESTION_CHARS).is_some() {
            return Err(say!("ask-bad-question", most = QUESTION_CHARS));
        }
        let found = self.archive.find(&request.handle)?;
        let handle = found.branch.borrow().threads[found.thread].handle.clone();
        let usage = Usage::new();
        let reply = match stop
            .unless_cancelled(self.put(&found, &handle, question, &usage))
            .await
        {
            Some(Ok(answer)) => Reply::text(text::clean(answer))
                .after(self.recall.staleness([&*handle].into_iter())),
            Some(Err(cause)) => Reply::refusal(say!("ask-failed", handle, cause)),
            None => Reply::refusal(say!("ask-stopped")),
        };
        Ok(Reply {
            usage: usage.json(),
            ..reply
        })
    }

    async fn put(
        &self,
        found: &Found,
        handle: &str,
        question: &str,
        usage: &Usage,
    ) -> Result<String, String> {
        self.disk.settled().await;
        let model = self.jobs.host.current().ok_or_else(|| say!("no-model"))?;
        let room = self
            .settings
            .usable_window(&model)
            .saturating_sub(text::tokens(question.len()));
        let (prefix, prompt, caveat) =
            match self.resumed(found).filter(|prefix| prefix.tokens <= room) {
                Some(mut prefix) => {
                    if prefix
                        .messages
                        .last()
                        .is_some_and(|last| last["role"] == "toolResult")
                    {
                        prefix.messages.push(exchanges::pause());
                    }
                    let range = found.branch.borrow().threads[found.thread].range();
                    (prefix, say!("ask-resumed", range, question), None)
                }
                None => {
                    let tokens = PASSAGE_TOKENS.min((f64::from(room) * PASSAGE_SHARE) as u32);
                    let passages =
                        passages::choose(exchanges::of(found), question, text::bytes(tokens));
                    let caveat = if passages.whole {
                        say!("ask-from-transcript", handle)
                    } else {
                        say!("ask-from-passages", handle)
                    };
                    let prefix = Prefix {
                        messages: exchanges::conversation(passages.exchanges),
                        ..Prefix::default()
                    };
                    (prefix, say!("ask-passages", question), Some(caveat))
                }
            };
        let now = self.jobs.host.now();
        let mut exchange =
            vec![json!({ "role": "user", "content": [text_block(prompt)], "timestamp": now })];
        let mut response = self.complete(&prefix, exchange.clone(), usage).await?;
        // The tools stay declared so that the cache matches. A call runs nothing, and gets one more try.
        let refused =
            |call: &Value| tool_result(call, vec![text_block(say!("ask-no-tools"))], true, now);
        let refusals: Vec<Value> = blocks(&response, "toolCall").map(refused).collect();
        if !refusals.is_empty() {
            exchange.extend([response].into_iter().chain(refusals));
            response = self.complete(&prefix, exchange, usage).await?;
        }
        let answer = Some(text_of(&response))
            .filter(|answer| !answer.is_empty())
            .ok_or_else(|| say!("ask-no-answer"))?;
        Ok(caveat
            .into_iter()
            .chain([answer])
            .collect::<Vec<_>>()
            .join("\n"))
    }

    /// The context in which the thread ended, if all of it was in view there.
    fn resumed(&self, found: &Found) -> Option<Prefix> {
        let branch = found.branch.borrow();
        let thread = &branch.threads[found.thread];
        if let Some(fork) = &found.fork {
            let (mut prefix, own) = (
                inherited(&branch, thread.at)?,
                Prefix::of(&mut fork.borrow_mut()),
            );
            prefix.tokens = own.tokens.max(prefix.tokens + fork.borrow_mut().measure());
            prefix.messages.extend(own.messages);
            return Some(Prefix {
                anchor: own.anchor,
                ..prefix
            });
        }
        let before = match thread.kind {
            ThreadKind::Fold => branch.slots[branch.slots[thread.at].call?].row,
            ThreadKind::AutoFold => thread.row,
            _ => return None,
        };
        let mut then = branch.as_of(branch.log.head(before).parent);
        let in_session = std::rc::Rc::ptr_eq(&branch.log, &self.archive.main.borrow().log);
        let all_shown = found
            .contents()
            .1
            .into_iter()
            .all(|at| then.in_view(at) || then.slots[at].role == Role::FailedResponse);
        (in_session && all_shown).then(|| Prefix::of(&mut then))
    }
}
