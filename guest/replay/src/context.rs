//! The messages that pi derives from its log, kept up to date as entries are added.

use std::rc::Rc;

use pleat_core::hooks::{Patch, PatchAction};
use pleat_core::ports::Row;
use pleat_core::session_file::Block;

use crate::fault::Fault;
use crate::message::Message;
use crate::pi_json;

struct Slot {
    row: Row,
    stored: Rc<Message>,
    /// After edits. None if it is omitted.
    shown: Option<Rc<Message>>,
}

#[derive(Default)]
pub struct Context {
    summary: Option<Rc<Message>>,
    /// Since the last compaction's first kept entry, in the order of their rows.
    slots: Vec<Slot>,
    /// The provider's last count plus estimates for what followed, until an edit voids it.
    counted_tokens: Option<u32>,
}

impl Context {
    pub fn push(&mut self, row: Row, message: Message) {
        if let Some(tokens) = &mut self.counted_tokens {
            *tokens += message.estimate;
        }
        let stored = Rc::new(message);
        self.slots.push(Slot {
            row,
            shown: Some(stored.clone()),
            stored,
        });
    }

    pub fn report_tokens(&mut self, tokens: u32) {
        self.counted_tokens = Some(tokens);
    }

    /// As in pi, an edit of what has been compacted changes no message.
    pub fn edit(&mut self, row: Row, content: Option<Vec<Block>>) {
        self.counted_tokens = None;
        if let Ok(at) = self.slots.binary_search_by_key(&row, |slot| slot.row) {
            let slot = &mut self.slots[at];
            slot.shown = content.map(|content| Rc::new(slot.stored.with_content(content)));
        }
    }

    pub fn compact(&mut self, summary: Message, first_kept: Row) {
        self.counted_tokens = None;
        self.summary = Some(Rc::new(summary));
        self.slots.retain(|slot| slot.row >= first_kept);
    }

    /// Without the summary.
    pub fn shown(&self) -> impl Iterator<Item = (Row, &Rc<Message>)> {
        self.slots
            .iter()
            .filter_map(|slot| Some((slot.row, slot.shown.as_ref()?)))
    }

    pub fn messages(&self) -> Vec<Rc<Message>> {
        let shown = self.shown().map(|(_, message)| message);
        self.summary.iter().chain(shown).cloned().collect()
    }

    /// The size by which pi decides to compact.
    pub fn tokens(&self, prompt_estimate: u32) -> u32 {
        self.counted_tokens.unwrap_or_else(|| {
            let estimates: u32 = self.messages().iter().map(|message| message.estimate).sum();
            prompt_estimate + estimates
        })
    }
}

pub fn apply_patches(
    messages: Vec<Rc<Message>>,
    patches: Vec<Patch>,
) -> Result<Vec<Rc<Message>>, Fault> {
    #[derive(Default)]
    struct Place {
        inserted: Vec<Rc<Message>>,
        message: Option<Rc<Message>>,
    }
    let mut places: Vec<Place> = messages
        .into_iter()
        .map(|message| Place {
            inserted: Vec::new(),
            message: Some(message),
        })
        .chain([Place::default()])
        .collect();
    for patch in patches {
        let place = &mut places[patch.position as usize];
        match patch.action {
            PatchAction::Remove => place.message = None,
            PatchAction::Insert(json) => {
                place.inserted.push(Rc::new(pi_json::read_message(&json)?))
            }
            PatchAction::Replace(json) => {
                let content = Block::list(&serde_json::from_str(&json)?);
                place.message = place
                    .message
                    .as_ref()
                    .map(|old| Rc::new(old.with_content(content)));
            }
        }
    }
    Ok(places
        .into_iter()
        .flat_map(|place| place.inserted.into_iter().chain(place.message))
        .collect())
}
