//! What the embedder decides.

use crate::ports::{ListPrices, ModelInfo};

/// What the provider demands of thinking that is sent back to it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Thinking {
    /// It is valid only after the very prefix that it was written after, as with recent Claude
    /// models. Thinking that follows a change is dropped.
    Bound,
    /// It outlives a change, and an open tool loop must begin with it, as with other models on
    /// Anthropic's protocol.
    Leading,
    /// It outlives a change, and stays with the call that it led to, as with OpenAI and Gemini.
    /// This also suits a model that does not think.
    Free,
}

/// They are not stored, so a restored conversation may have others.
#[derive(Clone, Debug, PartialEq)]
pub struct Options {
    /// The model's context window, in tokens.
    pub window: u32,
    /// Tokens of the window to keep free for the response; 16,384 if none.
    pub reserve: Option<u32>,
    /// It applies to the responses that are pushed from now on.
    pub thinking: Thinking,
    /// They decide when a fold pays. If none, Anthropic's ratios are assumed.
    pub prices: Option<ListPrices>,
    /// Whether old work is folded without being asked.
    pub auto_fold: bool,
    /// Tools whose results auto-fold leaves alone.
    pub keep_tools: Vec<String>,
}

impl Options {
    /// With auto-fold on.
    pub fn new(window: u32, thinking: Thinking) -> Self {
        Self {
            window,
            reserve: None,
            thinking,
            prices: None,
            auto_fold: true,
            keep_tools: Vec::new(),
        }
    }

    pub(super) fn model(&self) -> ModelInfo {
        ModelInfo {
            window: self.window,
            prices: self.prices.unwrap_or_default(),
            ..ModelInfo::default()
        }
    }
}
