//! A message as the documents that the index holds.

use crate::session::{Block, Body, Role, Stamp};

/// Searches and their results repeat what is better found where it was first said.
const ECHO_WEIGHT: f32 = 0.2;

/// A response is several documents: its reasoning, its words with its first call, each later call.
#[derive(Clone, Copy, PartialEq)]
pub enum Section {
    Reasoning,
    Call(u32),
    Whole,
}

impl Section {
    /// The stamp that reads it back, given its message's. Results come in the order of their calls.
    pub fn stamp(self, first: Stamp) -> Stamp {
        match self {
            Self::Call(number) => Stamp(first.0.saturating_add(number)),
            _ => first,
        }
    }

    pub fn write_speaker(self, source: &str, role: Role, text: &mut String) {
        match (self, role) {
            (Self::Reasoning, _) => *text += "reasoning",
            (Self::Call(_), _) => text.extend([source, " call"]),
            (_, Role::Result) if !source.is_empty() => *text += source,
            (_, role) => *text += role.name(),
        }
    }
}

pub fn weight(source: &str) -> f32 {
    if matches!(source, "recall" | "context_management_recall_context") {
        ECHO_WEIGHT
    } else {
        1.0
    }
}

pub fn sections(body: Body, mut add: impl FnMut(Section, &str, String)) {
    let (mut words, mut reasoning, mut calls) = (String::new(), String::new(), Vec::new());
    let append = |to: &mut String, text: String| {
        if to.is_empty() {
            *to = text
        } else {
            to.extend(["\n", &text])
        }
    };
    for block in body.blocks {
        match block {
            Block::Text(text) => append(&mut words, text),
            Block::Thinking(text) => append(&mut reasoning, text),
            Block::Call(call) => calls.push(call),
            Block::Image { .. } => {}
        }
    }
    add(Section::Reasoning, "", reasoning);
    for (call, number) in calls.iter().zip(0..) {
        append(&mut words, call.text());
        add(
            Section::Call(number),
            &call.name,
            std::mem::take(&mut words),
        );
    }
    add(Section::Whole, &body.source, words);
}
