//! What stays of a span that the model folds: the story, and whatever keeps the request valid.

use super::policy::{instructions, sentences};
use crate::archive::order::{self, Part, Place};
use crate::archive::{Branch, Shape};
use crate::session::{Action, Quote, Rewrite, Role};

/// The note stands for the span, so an answer in it keeps only its telling sentences.
const ANSWER_BYTES: usize = 500;

#[derive(Default)]
pub struct Remains {
    pub hide: Vec<usize>,
    pub stub: Vec<usize>,
    pub rewrites: Vec<(usize, Rewrite)>,
}

impl Remains {
    /// `leaving` are the slots in view that the span takes, in order.
    pub fn of(branch: &Branch, leaving: &[usize]) -> Self {
        let mut remains = Self::default();
        for &at in leaving {
            if branch.is_answer(at) {
                remains.shorten_answer(branch, at);
            } else {
                remains.hide.push(at);
            }
        }
        let place = |at| {
            Some((
                at,
                Place {
                    part: branch.part(at)?,
                    stays: remains.hide.binary_search(&at).is_err(),
                },
            ))
        };
        let (slots, places): (Vec<usize>, Vec<Place>) = branch.view().filter_map(place).unzip();
        for group in order::needed(&places) {
            let cheapest = group
                .iter()
                .rev()
                .map(|&place| slots[place])
                .min_by_key(|&at| branch.slots[at].tokens / 100);
            remains.keep_place(branch, cheapest);
        }
        remains.keep_place(branch, opening_thought(branch, &slots, &places));
        remains
    }

    fn shorten_answer(&mut self, branch: &Branch, at: usize) {
        let id = branch.id_of(at);
        let shown = match branch.rewrite(at) {
            Some(rewrite) => rewrite
                .quotes
                .into_iter()
                .find(|words| words.from == id)
                .map(|words| words.text),
            None => Some(branch.body(at).text()),
        };
        let shown = shown.unwrap_or_default();
        let short = sentences::shorten(&shown, ANSWER_BYTES);
        if !short.trim().is_empty()
            && (short != shown || branch.slots[at].form.shape != Shape::Whole)
        {
            let quotes = vec![Quote::new(&id, branch.slots[at].turn, short)];
            self.rewrites.push((
                at,
                Rewrite {
                    quotes,
                    calls: Vec::new(),
                },
            ));
        }
    }

    fn keep_place(&mut self, branch: &Branch, at: Option<usize>) {
        let Some(at) = at.filter(|at| self.hide.contains(at)) else {
            return;
        };
        self.hide.retain(|&hidden| hidden != at);
        if branch.slots[at].role != Role::Response {
            self.stub.push(at);
            return;
        }
        let sealed = branch.body(at).sealed_calls;
        let mut calls = Vec::new();
        for result in branch.results_of(at) {
            let call = branch.body(result).call_id;
            if !branch.in_view(result) {
                // Its call goes, so no unfold of another thread may bring it back.
                self.hide.push(result);
            } else if calls.is_empty() || sealed.contains(&call) {
                calls.push(call);
                self.hide.retain(|&hidden| hidden != result);
                self.stub.push(result);
            }
        }
        self.rewrites.push((
            at,
            Rewrite {
                quotes: Vec::new(),
                calls,
            },
        ));
    }

    pub fn taken(&self) -> impl Iterator<Item = usize> {
        self.hide
            .iter()
            .chain(&self.stub)
            .copied()
            .chain(self.rewrites.iter().map(|(at, _)| *at))
    }
}

/// Older Claude models refuse an open tool loop that no longer begins with thinking.
fn opening_thought(branch: &Branch, slots: &[usize], places: &[Place]) -> Option<usize> {
    let start = places
        .iter()
        .rposition(|place| place.part == Part::Said && place.stays)
        .map_or(0, |said| said + 1);
    let mut open_loop = (start..places.len()).filter(|&at| places[at].part == Part::ToolStep);
    let first_left = open_loop.clone().find(|&at| places[at].stays)?;
    let first = open_loop.next()?;
    let thinks = |at: usize| branch.body(slots[at]).opens_with_thinking;
    (thinks(first) && !thinks(first_left)).then_some(slots[first])
}

/// The instructions that these slots loaded, each with its stamp.
pub fn instructions_in(branch: &Branch, slots: &[usize]) -> Vec<String> {
    let mut prompts = String::new();
    let users: Vec<usize> = branch
        .view()
        .filter(|&at| branch.slots[at].role == Role::User)
        .collect();
    branch.visit(&users, |_, body| {
        prompts.extend([body.text().to_lowercase().as_str(), "\n"])
    });
    let is_instruction = |path: &str| {
        instructions::is_standing(path) || instructions::is_named_document(path, &prompts)
    };
    let mut calls = Vec::new();
    let mut found = Vec::new();
    branch.visit(slots, |at, body| {
        calls.extend(body.calls().cloned());
        let Some(call) = calls
            .iter()
            .rfind(|call| call.id == body.call_id)
            .filter(|_| !body.is_error)
        else {
            return;
        };
        let stamp = branch.slots[at].turn;
        if instructions::loads_skill(call, body.first_text()) {
            found.push(format!("{} {stamp}", call.gist()));
            return;
        }
        let touches = [call]
            .into_iter()
            .chain(&body.nested_calls)
            .flat_map(|call| call.touches());
        let read = touches.filter(|touch| {
            matches!(touch.action, Action::Read { .. }) && is_instruction(&touch.path)
        });
        found.extend(
            read.map(|touch| format!("{} {stamp}", crate::text::one_line(&touch.path, 200))),
        );
    });
    found
}
