//! What stays of a span that the model folds: the story, and whatever keeps the request valid.

use super::policy::{instructions, sentences};
use crate::archive::{Branch, SlotId, order};
use crate::session::{Action, Quote, Rewrite, Role};

/// The note stands for the span, so an answer in it keeps only its telling sentences.
const ANSWER_BYTES: usize = 500;

#[derive(Default)]
pub struct Remains {
    pub hide: Vec<SlotId>,
    pub stub: Vec<SlotId>,
    pub rewrites: Vec<(SlotId, Rewrite)>,
}

impl Remains {
    /// `leaving` are the slots in view that the span takes, in order.
    pub fn of(branch: &Branch, leaving: &[SlotId]) -> Self {
        let mut remains = Self::default();
        for &at in leaving {
            if branch.is_answer(at) {
                remains.shorten_answer(branch, at);
            } else {
                remains.hide.push(at);
            }
        }
        let places = branch.places(|at| remains.hide.binary_search(&at).is_err());
        for group in order::needed(&places) {
            let cheapest = group
                .into_iter()
                .rev()
                .min_by_key(|&at| branch[at].tokens() / 100);
            remains.keep_place(branch, cheapest);
        }
        let thinks = |at| branch.body(at).opens_with_thinking;
        remains.keep_place(branch, order::opening_thought(&places, thinks));
        remains
    }

    fn shorten_answer(&mut self, branch: &Branch, at: SlotId) {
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
        if !short.trim().is_empty() && (short != shown || !branch[at].is_whole()) {
            let quotes = vec![Quote::new(&id, branch[at].stamp(), short)];
            self.rewrites.push((
                at,
                Rewrite {
                    quotes,
                    calls: Vec::new(),
                },
            ));
        }
    }

    fn keep_place(&mut self, branch: &Branch, at: Option<SlotId>) {
        let Some(at) = at.filter(|at| self.hide.contains(at)) else {
            return;
        };
        self.hide.retain(|&hidden| hidden != at);
        if branch[at].role() != Role::Response {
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

    pub fn taken(&self) -> impl Iterator<Item = SlotId> {
        self.hide
            .iter()
            .chain(&self.stub)
            .copied()
            .chain(self.rewrites.iter().map(|(at, _)| *at))
    }
}

/// The instructions that these slots loaded, each with its stamp.
pub fn instructions_in(branch: &Branch, slots: &[SlotId]) -> Vec<String> {
    let mut prompts = String::new();
    let users: Vec<SlotId> = branch
        .view()
        .filter(|&at| branch[at].role() == Role::User)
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
        let stamp = branch[at].stamp();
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
