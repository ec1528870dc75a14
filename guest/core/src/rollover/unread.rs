//! Results that the model has not read when its window closes. They cross as the results that they
//! are, with their call, since a tool's text does not belong in the user's role.

use super::{START, UPDATE_NOTES};
use crate::archive::{Branch, PASTE_CHARS, SlotId};
use crate::{text, wording};

/// At most this many tokens cross, and at most one of this many parts of the usable window.
const MOST_TOKENS: u32 = 8000;
const WINDOW_PARTS: u32 = 6;

#[derive(Default)]
pub struct Unread {
    results: Vec<SlotId>,
    /// The response that made the calls, if there is room for it.
    pub kept_from: Option<SlotId>,
    pub cut: Vec<SlotId>,
    pub kept_tokens: u32,
}

impl Unread {
    pub fn of(branch: &Branch, usable: u32) -> Self {
        let Some(response) = branch.last_response().filter(|&at| branch.in_view(at)) else {
            return Self::default();
        };
        let is_news = |&at: &SlotId| {
            branch.in_view(at) && ![START, UPDATE_NOTES].contains(&branch.body(at).source.as_str())
        };
        let mut unread = Self {
            results: branch.results_of(response).filter(is_news).collect(),
            ..Self::default()
        };
        let room = MOST_TOKENS.min(usable / WINDOW_PARTS);
        let cut_tokens = text::tokens(PASTE_CHARS);
        let whole = branch.tokens(branch.slots(response..));
        let long = unread
            .results
            .iter()
            .copied()
            .filter(|&at| whole > room && branch[at].tokens() > cut_tokens);
        let cut: Vec<SlotId> = long.collect();
        let tokens = whole
            - cut
                .iter()
                .map(|&at| branch[at].tokens() - cut_tokens)
                .sum::<u32>();
        // pi sizes the new window before our cuts are stored, and must not find it full.
        if !unread.results.is_empty() && tokens <= room && whole <= usable * 3 / 4 {
            unread = Self {
                kept_from: Some(response),
                cut,
                kept_tokens: tokens,
                ..unread
            };
        }
        unread
    }

    /// Names them, so that they are within reach even where they could not stay.
    pub fn line(&self, branch: &Branch) -> Option<String> {
        let turns = wording::list(self.results.iter().map(|&at| branch[at].stamp()), 40);
        (!self.results.is_empty()).then(|| say!("opening-unread-results", turns))
    }
}
