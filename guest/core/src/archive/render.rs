//! Turns slots into messages, in the form that they should have.

use super::slot::{Note, Shape, Treatment};
use super::{Branch, SlotId, Thread, quoting};
use crate::session::{Content, Message, Record, Rewrite, Role};

/// A text longer than this is cut by a fold. Its end stays too, as the question often is there.
pub const PASTE_CHARS: usize = 4000;
const PASTE_HEAD_CHARS: usize = 3200;
const PASTE_TAIL_CHARS: usize = 600;

/// pi joins a user's blocks as they are, and only recognises a skill invocation before a blank line.
pub const USER_GAP: &str = "\n\n";

impl Branch {
    /// The whole view, as a request takes it.
    pub fn messages(&self) -> Vec<Message> {
        let prompt = self
            .summary
            .and_then(|summary| self.log.carried_prompt(self[summary].row));
        prompt
            .into_iter()
            .chain(self.messages_of(&self.view().collect::<Vec<_>>()))
            .collect()
    }

    pub fn messages_of(&self, slots: &[SlotId]) -> Vec<Message> {
        let stored = self.log.messages(&self.rows(slots.iter().copied()));
        slots
            .iter()
            .zip(stored)
            .map(|(&at, message)| self.shown(at, message))
            .collect()
    }

    pub fn content(&self, at: SlotId) -> Content {
        self.messages_of(&[at])
            .pop()
            .map(Message::into_content)
            .unwrap_or_default()
    }

    /// What a fold has left of a message, less what others have since edited at its source.
    pub fn rewrite(&self, at: SlotId) -> Option<Rewrite> {
        let Shape::Rewritten(attached) = self[at].form.shape else {
            return None;
        };
        let folded_at = self[attached.fold].row;
        let mut rewrite = self.log.rewrite(folded_at, attached.index)?;
        rewrite.quotes.retain(|quote| {
            let version = self
                .slot_named(&quote.from)
                .and_then(|source| self[source].version);
            version.is_some_and(|version| version < folded_at)
        });
        Some(rewrite)
    }

    pub fn note(&self, at: SlotId) -> Option<String> {
        match self[at].note? {
            Note::Stored(attached) => self
                .log
                .note(self[attached.fold].row, attached.index)
                .filter(|note| !note.is_empty()),
            Note::Bare(fold) => Some(say!(
                "note-bare",
                range = self[fold].range(),
                handle = self[fold].handle
            )),
        }
    }

    pub(super) fn is_unpictured(&self, at: SlotId) -> bool {
        self.claimant(at, Treatment::Unpicture).is_some()
    }

    fn claimant(&self, at: SlotId, treatment: Treatment) -> Option<&Thread> {
        self.live_claims(at)
            .find(|claim| claim.treatment == treatment)
            .map(|claim| &self[claim.owner])
    }

    /// What requests add to a prompt that is stored as it was typed. It ends with the stamp.
    pub(super) fn suffix(&self, at: SlotId) -> Vec<String> {
        match self.log.head(self[at].row).stamp.as_deref() {
            Some(Record::Stamp { suffix, .. }) => suffix.clone(),
            _ => Vec::new(),
        }
    }

    fn shown(&self, at: SlotId, mut message: Message) -> Message {
        let slot = &self[at];
        if let Some(edit) = slot.version.filter(|&version| version != slot.row) {
            self.log.apply_edit(edit, &mut message);
        }
        let suffix = self.suffix(at);
        if !suffix.is_empty() {
            message.change_content(|content| content.add_suffix(&suffix));
        }
        if slot.form.stale && message.binds_thinking() {
            message.change_content(Content::drop_thinking);
        }
        self.apply_shape(at, &mut message);
        if slot.has_remarks() {
            message.change_content(|content| self.add_remarks(at, content));
        }
        message
    }

    fn apply_shape(&self, at: SlotId, message: &mut Message) {
        let slot = &self[at];
        let stamp = (slot.role == Role::Result).then(|| slot.stamp.tag());
        let record = |text: String| Content::of_texts([text].into_iter().chain(stamp));
        match slot.form.shape {
            Shape::Whole | Shape::Omitted | Shape::Outdated => {}
            Shape::Cut(_) => message.change_content(|content| self.cut(at, content)),
            Shape::Stub(fold) => {
                message.set_content(record(say!("archived-in", handle = self[fold].handle)))
            }
            // If its record is damaged a message stays whole, so that no call is parted from its result.
            Shape::Rewritten(_) => match self.rewrite(at) {
                Some(rewrite) if slot.role == Role::Result => {
                    message.set_content(record(quoting::passages(&rewrite.quotes)))
                }
                Some(rewrite) => {
                    let words_go = message.words_go();
                    message.change_content(|content| {
                        content.shorten_response(&rewrite, &self.id_of(at), words_go)
                    });
                }
                None => {}
            },
        }
    }

    /// A result's blocks are joined, and must end with its stamp. A prompt's stay apart, so a cache
    /// breakpoint on its stamp outlasts a new note.
    fn add_remarks(&self, at: SlotId, content: &mut Content) {
        let remarks = self.asides(at).chain(self.note(at));
        if self[at].role == Role::Result {
            content.add_texts(remarks, Some(&self[at].stamp.tag()));
        } else {
            content.add_texts(remarks.map(|remark| format!("{USER_GAP}{remark}")), None);
        }
    }

    fn cut(&self, at: SlotId, content: &mut Content) {
        let turn = self[at].stamp;
        if self.is_unpictured(at) {
            content.replace_images(&say!("image-archived", turn));
        }
        if let Some(thread) = self.claimant(at, Treatment::Cut) {
            let pointer = |cut| say!("paste-cut", cut, turn, handle = thread.handle);
            content.change_texts(|text| cut_paste(text, pointer));
        }
    }
}

fn cut_paste(text: &str, pointer: impl Fn(usize) -> String) -> Option<String> {
    let length = text.chars().count();
    if length <= PASTE_CHARS {
        return None;
    }
    let head = text.char_indices().nth(PASTE_HEAD_CHARS)?.0;
    let tail = text.char_indices().nth_back(PASTE_TAIL_CHARS - 1)?.0;
    Some(format!(
        "{}\n{}\n{}",
        &text[..head],
        pointer(length - PASTE_HEAD_CHARS - PASTE_TAIL_CHARS),
        &text[tail..]
    ))
}
