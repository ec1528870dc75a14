//! The `ask` tool: one question to an archived thread.

mod exchanges;
mod passages;

use std::rc::Rc;

use serde::Deserialize;

use super::side::{Prefix, Spent, words_of};
use super::{Services, inherited};
use crate::archive::{Found, SlotId, ThreadKind};
use crate::error::{Fault, Result, SideRefusal};
use crate::jobs::Stop;
use crate::ports::Reply;
use crate::session::{Handle, Message, Role, Speaker};
use crate::{text, wording};

const QUESTION_CHARS: usize = 16_000;
/// Passages take at most this share of the window, and this many tokens: they are never cached.
const PASSAGE_SHARE: f64 = 0.6;
const PASSAGE_TOKENS: u32 = 60_000;

#[derive(Deserialize)]
pub struct Request {
    handle: String,
    question: String,
}

/// A question, ready to send.
struct Inquiry {
    prefix: Prefix,
    prompt: String,
    /// Says how the answer was come by, unless the thread itself gave it.
    caveat: Option<String>,
}

impl Services {
    pub async fn ask(&self, request: &Request, stop: &Stop) -> Result<Reply> {
        let spent = Spent::default();
        let reply = self.ask_on_account(request, stop, &spent).await?;
        Ok(Reply {
            usage: Some(spent.to_json_text()),
            ..reply
        })
    }

    pub(super) async fn ask_on_account(
        &self,
        request: &Request,
        stop: &Stop,
        spent: &Spent,
    ) -> Result<Reply> {
        let question = request.question.trim();
        if question.is_empty() || question.chars().nth(QUESTION_CHARS).is_some() {
            return Err(SideRefusal::BadQuestion {
                most: QUESTION_CHARS,
            }
            .into());
        }
        let handle = Handle::parse(&request.handle)?;
        let found = self.archive.find(handle)?;
        Ok(
            match stop
                .unless_cancelled(self.put(&found, question, spent))
                .await
            {
                Some(Ok(answer)) => {
                    Reply::text(text::clean(answer)).after(self.recall.staleness([handle]))
                }
                Some(Err(cause)) => Reply::failure(say!("ask-failed", handle, cause)),
                None => Reply::failure(say!("ask-stopped")),
            },
        )
    }

    async fn put(&self, found: &Found, question: &str, spent: &Spent) -> Result<String> {
        self.disk.settled().await;
        let Inquiry {
            prefix,
            prompt,
            caveat,
        } = self.inquiry(found, question)?;
        let now = self.runtime.host.now();
        let mut exchange = vec![Message::user(prompt, now)];
        let mut response = self.complete(&prefix, exchange.clone(), spent).await?;
        // The tools stay declared so that the cache matches. A call runs nothing, and gets one more try.
        let calls = response.content().calls();
        if !calls.is_empty() {
            exchange.push(response);
            exchange.extend(
                calls
                    .iter()
                    .map(|call| Message::result(call, Reply::failure(say!("ask-no-tools")), now)),
            );
            response = self.complete(&prefix, exchange, spent).await?;
        }
        let answer = words_of(&response);
        if answer.is_empty() {
            return Err(Fault::NoAnswer.into());
        }
        Ok(wording::lines([caveat, Some(answer)]))
    }

    fn inquiry(&self, found: &Found, question: &str) -> Result<Inquiry> {
        let model = self.runtime.host.current().ok_or(Fault::NoModel)?;
        let room = self
            .settings
            .usable_window(&model)
            .saturating_sub(text::tokens(question.len()));
        if let Some(mut prefix) = self.resumed(found).filter(|prefix| prefix.tokens <= room) {
            if prefix
                .messages
                .last()
                .is_some_and(|last| last.speaker() == Speaker::Tool)
            {
                prefix.messages.push(exchanges::pause());
            }
            let prompt = say!("ask-resumed", range = found.thread().range(), question);
            return Ok(Inquiry {
                prefix,
                prompt,
                caveat: None,
            });
        }
        let tokens = PASSAGE_TOKENS.min((f64::from(room) * PASSAGE_SHARE) as u32);
        let passages = passages::choose(exchanges::of(found), question, text::bytes(tokens));
        let handle = found.thread().handle;
        let caveat = if passages.whole {
            say!("ask-from-transcript", handle)
        } else {
            say!("ask-from-passages", handle)
        };
        Ok(Inquiry {
            prefix: Prefix {
                messages: exchanges::conversation(passages.exchanges),
                ..Prefix::default()
            },
            prompt: say!("ask-passages", question),
            caveat: Some(caveat),
        })
    }

    /// The context in which the thread ended, if all of it was in view there.
    fn resumed(&self, found: &Found) -> Option<Prefix> {
        let branch = found.branch.borrow();
        let thread = found.thread();
        if let Some(fork) = &found.fork {
            let mut prefix = inherited(&branch, thread.at)?;
            let own = Prefix::of(&mut fork.borrow_mut());
            prefix.tokens = own.tokens.max(prefix.tokens + fork.borrow_mut().measure());
            prefix.messages.extend(own.messages);
            return Some(Prefix {
                anchor: own.anchor,
                ..prefix
            });
        }
        let before = match thread.kind {
            ThreadKind::Fold => branch[branch[thread.at].caller()?].row(),
            ThreadKind::AutoFold => thread.row,
            _ => return None,
        };
        let mut then = branch.as_of(branch.log().head(before).parent);
        let in_session = Rc::ptr_eq(branch.log(), self.archive.active().log());
        let was_shown =
            |&at: &SlotId| then.in_view(at) || branch[at].role() == Role::FailedResponse;
        (in_session && found.contents().slots.iter().all(was_shown)).then(|| Prefix::of(&mut then))
    }
}
