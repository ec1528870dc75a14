//! A request to the model outside the agent's own loop.

use std::cell::RefCell;

use super::Services;
use crate::archive::Branch;
use crate::error::{Fault, Result};
use crate::jobs::failure;
use crate::ports::{Outcome, PortError};
use crate::session::{Content, Message, Stamp, Usage, request_json};
use crate::wording;

/// A passing error is retried this often, after a wait that doubles each time.
const RETRIES: u32 = 5;
const FIRST_WAIT_MS: u32 = 1000;

/// The host's code for a request that it will not send, since it would miss another extension's hooks.
const HOOKS_UNREACHABLE: &str = "hooks-unreachable";

/// The context of a past request, which the provider may still have cached.
#[derive(Default)]
pub struct Prefix {
    pub messages: Vec<Message>,
    pub tokens: u32,
    pub anchor: Option<Stamp>,
}

impl Prefix {
    pub fn of(branch: &mut Branch) -> Self {
        let tokens = branch.context_tokens();
        let last_stamped = branch.view().rfind(|&at| branch[at].role().is_stamped());
        Self {
            anchor: last_stamped.map(|at| branch[at].stamp()),
            messages: branch.messages(),
            tokens,
        }
    }
}

/// The sum of the usage of every response, failed ones too.
#[derive(Default)]
pub struct Spent(RefCell<Usage>);

impl Spent {
    pub fn to_json_text(&self) -> String {
        self.0.borrow().to_json_text()
    }

    /// `48k tokens, $0.12`
    pub fn summary(&self) -> String {
        let usage = self.0.borrow();
        let tokens = wording::round(usage.tokens());
        if usage.dollars() > 0.0 {
            say!(
                "usage-with-cost",
                tokens,
                cost = format!("{:.2}", usage.dollars())
            )
        } else {
            say!("usage", tokens)
        }
    }
}

pub fn words_of(response: &Message) -> String {
    response
        .content()
        .texts()
        .collect::<Vec<_>>()
        .join("\n")
        .trim()
        .to_owned()
}

impl Services {
    /// Returns the response, or the last failure.
    pub(super) async fn complete(
        &self,
        prefix: &Prefix,
        rest: Vec<Message>,
        spent: &Spent,
    ) -> Result<Message> {
        let jobs = &self.runtime.jobs;
        let mut messages: Vec<Message> = prefix.messages.iter().cloned().chain(rest).collect();
        if self.settings.block_images {
            change_all(&mut messages, Content::block_images);
        }
        let mut retries = 0;
        let mut has_thinking = true;
        loop {
            let started = self
                .runtime
                .host
                .complete(&request_json(&messages), prefix.anchor.map(|stamp| stamp.0));
            let (response, retryable) = match jobs.wait(started).await {
                Outcome::Model { message, retryable } => {
                    (Message::unpack(&message).map_err(Fault::Host)?, retryable)
                }
                other => return Err(why_unsent(failure(other)).into()),
            };
            spent.0.borrow_mut().add(&response.usage());
            let Some(cause) = response.failure() else {
                return Ok(response);
            };
            // Another extension may rewrite the session's requests, so that its prefix was not this one.
            if has_thinking && cause.contains("signature") && cause.contains("thinking") {
                change_all(&mut messages, Content::drop_thinking);
                has_thinking = false;
            } else if retryable && retries < RETRIES {
                jobs.sleep(FIRST_WAIT_MS << retries).await;
                retries += 1;
            } else {
                return Err(Fault::Provider(cause.to_owned()).into());
            }
        }
    }
}

fn why_unsent(error: PortError) -> Fault {
    match error {
        PortError::Failed(code) if code == HOOKS_UNREACHABLE => Fault::HooksUnreachable,
        error => Fault::Host(error),
    }
}

fn change_all(messages: &mut [Message], change: fn(&mut Content)) {
    for message in messages {
        message.change_blocks(change);
    }
}
