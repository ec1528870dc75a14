//! Keeps a fold from making an order of roles that was not there before it.
//!
//! Providers differ in what may follow what, so the only safe order is the one that pi would have
//! sent. Answers always stay. Beyond that, whatever is in the user's role must follow the kind of
//! message that it followed before, and a response needs something to respond to.

use super::Branch;
use crate::session::Role;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Part {
    /// Anything in the user's role: a prompt, a summary, a `!` command, an extension's message.
    Said,
    /// A response that calls no tool.
    Answer,
    /// A response with its results.
    ToolStep,
}

#[derive(Clone, Copy, Debug)]
pub struct Place {
    pub part: Part,
    pub stays: bool,
}

/// Groups of places, by position. One of each group has to stay, in however short a form.
pub fn needed(places: &[Place]) -> Vec<Vec<usize>> {
    let mut groups = Vec::new();
    // What has gone since the last place that stays, and what that place was.
    let mut gone: Vec<usize> = Vec::new();
    let mut before = None;
    for (at, place) in places.iter().enumerate() {
        if !place.stays {
            gone.push(at);
            continue;
        }
        let steps: Vec<usize> = gone
            .iter()
            .copied()
            .filter(|&at| places[at].part == Part::ToolStep)
            .collect();
        let needs_step =
            place.part == Part::Said && before != Some(Part::ToolStep) && !steps.is_empty();
        let response_follows = needs_step || place.part != Part::Said;
        if response_follows && matches!(before, None | Some(Part::Answer)) {
            let cause = gone
                .first()
                .filter(|&&first| places[first].part == Part::Said);
            groups.extend(cause.map(|&first| vec![first]));
        }
        if needs_step {
            groups.push(steps);
        }
        gone.clear();
        before = Some(place.part);
    }
    groups
}

impl Branch {
    /// None for what takes no place of its own in a request.
    pub fn part(&self, at: usize) -> Option<Part> {
        match self.slots[at].role {
            Role::System | Role::FailedResponse | Role::Result => None,
            Role::Response if self.is_answer(at) => Some(Part::Answer),
            Role::Response => Some(Part::ToolStep),
            _ => Some(Part::Said),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// `U`ser, `A`nswer and `T`ool step; those in lower case go.
    fn needed_in(conversation: &str) -> Vec<Vec<usize>> {
        let place = |letter: char| Place {
            part: match letter.to_ascii_uppercase() {
                'U' => Part::Said,
                'A' => Part::Answer,
                _ => Part::ToolStep,
            },
            stays: letter.is_uppercase(),
        };
        needed(&conversation.chars().map(place).collect::<Vec<_>>())
    }

    #[test]
    fn finished_requests_need_nothing() {
        assert!(needed_in("UttAUtutAuUtT").is_empty());
    }

    #[test]
    fn a_steer_still_follows_a_result() {
        assert_eq!(needed_in("UttUtA"), [[1, 2]]);
        assert!(needed_in("UTtUtA").is_empty());
    }

    #[test]
    fn the_message_that_started_a_run_stays() {
        assert_eq!(needed_in("UAutA"), [[2]]);
        assert_eq!(needed_in("UAutU"), [[2], [3]]);
    }
}
