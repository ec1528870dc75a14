//! The part of the opening that tells what the user asked and what was answered.

use super::quote::{self, Quote};
use super::runs::{Ending, Message, Run};
use crate::archive::{Branch, SlotId};
use crate::session::Stamp;
use crate::{text, wording};

/// Of the current run's steers, this many of the newest are quoted.
const MOST_STEERS: usize = 40;
/// How far back earlier messages are looked for.
const MOST_MESSAGES: usize = 500;
/// A message is mostly dealt with in the first few responses after it.
const FIRST_REPLIES: usize = 3;
const MOST_CALLS: usize = 3;
/// How much of a reply's start is quoted, as room allows.
const LEAST_REPLY_BYTES: usize = 150;
const MOST_REPLY_BYTES: usize = 1500;

/// Bytes for the user's words and the agent's, in the current run and in those before it.
pub struct Room {
    pub request: usize,
    pub replies: usize,
    pub earlier: usize,
    pub answers: usize,
}

pub fn tell(branch: &Branch, runs: &[Run], room: &Room) -> Option<String> {
    let (current, before) = runs.split_last()?;
    let mut story = Story {
        branch,
        left_out: Vec::new(),
    };
    let request = story.current(current, room);
    let earlier = story.earlier(before, room);
    let tokens = wording::round(text::tokens(room.earlier + room.answers));
    let lines = [
        (!request.is_empty()).then(|| say!("opening-request", request = request.join("\n"))),
        (!earlier.is_empty())
            .then(|| say!("opening-earlier", tokens, messages = earlier.join("\n"))),
        (!story.left_out.is_empty()).then(|| {
            say!(
                "opening-left-out",
                turns = wording::list(&story.left_out, 12)
            )
        }),
    ];
    Some(lines.into_iter().flatten().collect::<Vec<_>>().join("\n"))
}

struct Story<'a> {
    branch: &'a Branch,
    /// User messages that did not fit, newest first.
    left_out: Vec<Stamp>,
}

impl Story<'_> {
    fn current(&mut self, run: &Run, room: &Room) -> Vec<String> {
        let mut messages = self.still_there(run);
        if messages.len() > 1 + MOST_STEERS {
            let oldest = messages.drain(1..messages.len() - MOST_STEERS);
            self.left_out
                .extend(oldest.rev().map(|message| self.branch[message.at].stamp()));
        }
        let mut quotes: Vec<Quote> = messages
            .iter()
            .map(|message| self.quote(message.at))
            .collect();
        quote::share(&mut quotes, room.request);
        let mut lines = Vec::new();
        for (message, text) in messages.iter().zip(&quotes) {
            lines.push(wrap(run, message, text));
            lines.extend(self.replies(run, message, room.replies / messages.len()));
        }
        lines
    }

    /// The first responses to a message, and the last. A steer may have been met without a word,
    /// so after one the calls are named too.
    fn replies(&self, run: &Run, message: &Message, mut room: usize) -> Vec<String> {
        let (first, later) = message
            .responses
            .split_at(message.responses.len().min(FIRST_REPLIES));
        let chosen = first
            .iter()
            .chain(later.last())
            .copied()
            .filter(|&at| quote::is_allowed(self.branch, at));
        let chosen: Vec<SlotId> = chosen.collect();
        let bytes = reply_bytes(room, chosen.len());
        let mut lines = Vec::new();
        self.branch.visit(&chosen, |at, body| {
            let mut text = Quote::of(&body, self.branch[at].stamp());
            if room > 0 && !text.is_blank() {
                text.keep_start(bytes);
                let reply = say!("opening-reply", turn = text.turn, text);
                room = room.saturating_sub(reply.len());
                lines.push(reply);
            }
            let gists = body
                .calls()
                .map(|call| format!("\"{}\"", quote::attribute(&call.gist())));
            let calls = wording::list(gists, MOST_CALLS);
            if room > 0 && !calls.is_empty() && is_steer(run, message) && first.contains(&at) {
                let called = say!("opening-called", calls);
                room = room.saturating_sub(called.len());
                lines.push(called);
            }
        });
        lines
    }

    fn earlier(&mut self, runs: &[Run], room: &Room) -> Vec<String> {
        let told = self.earlier_messages(runs, room.earlier);
        let (mut room, bytes) = (room.answers, reply_bytes(room.answers, told.len()));
        let mut lines = Vec::new();
        for (run, messages) in told {
            lines.extend(messages);
            if let Ending::Answered(at) = run.ending
                && room >= bytes
                && quote::is_allowed(self.branch, at)
            {
                let mut text = self.quote(at);
                text.keep_start(bytes);
                if !text.is_blank() {
                    let reply = say!("opening-reply", turn = text.turn, text);
                    room = room.saturating_sub(reply.len());
                    lines.push(reply);
                }
            }
            lines.extend(self.ending(run));
        }
        lines
    }

    /// The runs, newest first, each with those of its messages that fit whole.
    fn earlier_messages<'r>(
        &mut self,
        runs: &'r [Run],
        mut room: usize,
    ) -> Vec<(&'r Run, Vec<String>)> {
        let (mut told, mut looked_at) = (Vec::new(), 0);
        for run in runs.iter().rev() {
            let mut quoted = Vec::new();
            for message in self.still_there(run).into_iter().rev() {
                looked_at += 1;
                let text = (looked_at <= MOST_MESSAGES)
                    .then(|| wrap(run, message, &self.quote(message.at)));
                match text.filter(|text| text.len() <= room) {
                    Some(text) => {
                        room -= text.len();
                        quoted.push(text);
                    }
                    None => self.left_out.push(self.branch[message.at].stamp()),
                }
            }
            if !quoted.is_empty() {
                quoted.reverse();
                room = room.saturating_sub(self.ending(run).map_or(0, |line| line.len()));
                told.push((run, quoted));
            }
        }
        told
    }

    fn ending(&self, run: &Run) -> Option<String> {
        match run.ending {
            Ending::Open => None,
            Ending::Answered(at) => {
                Some(say!("opening-run-answered", turn = self.branch[at].stamp()))
            }
            Ending::Stopped(at) => {
                Some(say!("opening-run-stopped", turn = self.branch[at].stamp()))
            }
        }
    }

    /// The user's words outlast a fold, but not another extension's removal of them.
    fn still_there<'r>(&self, run: &'r Run) -> Vec<&'r Message> {
        run.messages
            .iter()
            .filter(|message| !self.branch[message.at].is_omitted_by_others())
            .collect()
    }

    fn quote(&self, at: SlotId) -> Quote {
        Quote::of(&self.branch.body(at), self.branch[at].stamp())
    }
}

fn reply_bytes(room: usize, replies: usize) -> usize {
    // A third is left for the tags and cut marks.
    (room * 2 / 3 / replies.max(1)).clamp(LEAST_REPLY_BYTES, MOST_REPLY_BYTES)
}

fn is_steer(run: &Run, message: &Message) -> bool {
    message.at != run.messages[0].at
}

fn wrap(run: &Run, message: &Message, text: &Quote) -> String {
    match is_steer(run, message) {
        true => say!("opening-steer", turn = text.turn, text),
        false => say!("opening-message", turn = text.turn, text),
    }
}
