//! Keeps a fold from making an order of roles that was not there before it.
//!
//! Providers differ in what may follow what, so the only safe order is the one that pi would have
//! sent. Answers always stay. Beyond that, whatever is in the user's role must follow the kind of
//! message that it followed before, and a response needs something to respond to.

use super::{Branch, SlotId};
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
pub struct Place<Id> {
    pub id: Id,
    pub part: Part,
    pub stays: bool,
}

/// Groups of places. One of each group has to stay, in however short a form.
pub fn needed<Id: Copy>(places: &[Place<Id>]) -> Vec<Vec<Id>> {
    let mut groups = Vec::new();
    // What has gone since the last place that stays, and what that place was.
    let mut gone: Vec<&Place<Id>> = Vec::new();
    let mut before = None;
    for place in places {
        if !place.stays {
            gone.push(place);
            continue;
        }
        let steps: Vec<Id> = gone
            .iter()
            .filter(|gone| gone.part == Part::ToolStep)
            .map(|gone| gone.id)
            .collect();
        let needs_step =
            place.part == Part::Said && before != Some(Part::ToolStep) && !steps.is_empty();
        let response_follows = needs_step || place.part != Part::Said;
        if response_follows && matches!(before, None | Some(Part::Answer)) {
            let cause = gone.first().filter(|first| first.part == Part::Said);
            groups.extend(cause.map(|first| vec![first.id]));
        }
        if needs_step {
            groups.push(steps);
        }
        gone.clear();
        before = Some(place.part);
    }
    groups
}

/// Older Claude models refuse an open tool loop that no longer begins with thinking. Returns the
/// step that has to stay for that.
pub fn opening_thought<Id: Copy>(places: &[Place<Id>], thinks: impl Fn(Id) -> bool) -> Option<Id> {
    let start = places
        .iter()
        .rposition(|place| place.part == Part::Said && place.stays)
        .map_or(0, |said| said + 1);
    let mut open_loop = places[start..]
        .iter()
        .filter(|place| place.part == Part::ToolStep);
    let first_left = open_loop.clone().find(|place| place.stays);
    let first = open_loop.next()?;
    (thinks(first.id) && !first_left.is_some_and(|left| thinks(left.id))).then_some(first.id)
}

impl Branch {
    /// The view, without what takes no place of its own in a request.
    pub fn places(&self, stays: impl Fn(SlotId) -> bool) -> Vec<Place<SlotId>> {
        let part = |at: SlotId| match self[at].role {
            Role::System | Role::FailedResponse | Role::Result => None,
            Role::Response if self.is_answer(at) => Some(Part::Answer),
            Role::Response => Some(Part::ToolStep),
            _ => Some(Part::Said),
        };
        self.view()
            .filter_map(|id| {
                Some(Place {
                    id,
                    part: part(id)?,
                    stays: stays(id),
                })
            })
            .collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// `U`ser, `A`nswer and `T`ool step; those in lower case go.
    fn needed_in(conversation: &str) -> Vec<Vec<usize>> {
        let place = |(id, letter): (usize, char)| Place {
            id,
            part: match letter.to_ascii_uppercase() {
                'U' => Part::Said,
                'A' => Part::Answer,
                _ => Part::ToolStep,
            },
            stays: letter.is_uppercase(),
        };
        needed(
            &conversation
                .chars()
                .enumerate()
                .map(place)
                .collect::<Vec<_>>(),
        )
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
