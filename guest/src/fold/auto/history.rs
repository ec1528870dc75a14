//! The turns that a plan looks at, with their text.

use crate::archive::Branch;
use crate::session::{Body, Call, Role};

/// A response with its results, or any other message alone.
pub struct Turn {
    pub slot: usize,
    pub role: Role,
    pub body: Body,
    pub results: Vec<(usize, Body)>,
    /// How many responses have come since.
    pub age: u32,
}

impl Turn {
    /// Each call that was answered, with the slot and body of its result.
    pub fn exchanges(&self) -> impl Iterator<Item = (&Call, usize, &Body)> {
        self.results
            .iter()
            .filter_map(|(at, result)| Some((self.body.calls().find(|call| call.id == result.call_id)?, *at, result)))
    }

    pub fn slots(&self) -> impl Iterator<Item = usize> {
        [self.slot].into_iter().chain(self.results.iter().map(|result| result.0))
    }
}

/// Everything in view, and the last `responses` responses whether in view or not.
pub fn load(branch: &Branch, responses: usize) -> Vec<Turn> {
    let answered = (0..branch.slots.len()).rev().filter(|&at| branch.slots[at].role == Role::Response);
    let from = answered.take(responses).last().unwrap_or(0);
    let mut slots: Vec<usize> = branch.view().filter(|&at| at < from).chain(from..branch.slots.len()).collect();
    slots.sort_unstable();
    let mut turns: Vec<Turn> = Vec::new();
    branch.visit(&slots, |slot, body| match (branch.slots[slot].role, branch.slots[slot].call) {
        (Role::Result, call) => {
            if let Some(turn) =
                turns.iter_mut().rev().take_while(|turn| Some(turn.slot) >= call).find(|turn| Some(turn.slot) == call)
            {
                turn.results.push((slot, body));
            }
        }
        (role, _) => turns.push(Turn { slot, role, body, results: Vec::new(), age: 0 }),
    });
    let mut age = 0;
    for turn in turns.iter_mut().rev() {
        turn.age = age;
        age += u32::from(turn.role == Role::Response);
    }
    turns
}

/// A request has just ended, a commit was made, or a command that failed has passed.
pub fn ends_at_boundary(turns: &[Turn]) -> bool {
    let mut latest = turns.iter().rev().take_while(|turn| turn.age == 0);
    let failed_before = |command: &str| {
        let earlier = turns.iter().rev().filter(|turn| turn.age > 0).flat_map(Turn::exchanges);
        earlier.filter(|(call, ..)| call.command() == Some(command)).take(1).any(|(_, _, result)| result.is_error)
    };
    let concludes = |(call, _, result): (&Call, usize, &Body)| {
        !result.is_error
            && call.command().is_some_and(|command| command.contains("git commit") || failed_before(command))
    };
    latest.any(|turn| turn.role == Role::User || turn.exchanges().any(concludes))
}
