//! A branch's state, and the questions that it answers.

use std::collections::BTreeSet;
use std::rc::Rc;

use hashbrown::HashMap;
use serde_json::Value;

use super::measure::Measures;
use super::slot::Slot;
use super::thread::{Thread, ThreadKind};
use super::upgrade::Upgrade;
use crate::ports::{PortError, Row};
use crate::session::{Log, Record, Role, Stamp};

/// A record on the branch.
#[derive(Debug, PartialEq)]
pub struct Marked {
    pub row: Row,
    /// How many slots came before its entry.
    pub at: usize,
    pub record: Rc<Record>,
}

pub struct Branch {
    pub log: Rc<Log>,
    /// Goes up when the leaf jumps and everything is derived again.
    pub generation: u32,
    /// Goes up when anything leaves the view or comes back.
    pub epoch: u32,
    pub slots: Vec<Slot>,
    pub threads: Vec<Thread>,
    pub records: Vec<Marked>,
    /// Slots before this one have been compacted away.
    pub window_start: usize,
    /// The latest compaction's slot.
    pub summary: Option<usize>,
    pub last_stamp: Stamp,
    pub last_response: Option<usize>,
    pub last_system: Option<usize>,
    pub responses: u32,
    /// How many slots there were when the view last changed other than at its end.
    pub changed_at: usize,
    /// The slots in view, apart from the summary.
    pub(super) visible: BTreeSet<usize>,
    /// Slots whose stored form is not the wanted one.
    pub(super) lagging: BTreeSet<usize>,
    pub(super) measures: Measures,
    /// Responses that are not stale, in order.
    pub(super) fresh: Vec<usize>,
    pub(super) path: Vec<Row>,
    pub(super) stamps_after: Stamp,
    pub(super) last_was_stamped: bool,
    /// The response whose results may still come.
    pub(super) caller: Option<usize>,
    pub(super) own_edits: HashMap<Row, Option<usize>>,
    pub(super) upgrade: Upgrade,
    /// The rows of notices that wait for a message to carry them.
    pub(super) waiting_asides: Vec<Row>,
}

impl Branch {
    /// An empty branch whose first stamp follows `stamps_after`.
    pub fn new(log: Rc<Log>, stamps_after: Stamp) -> Self {
        Self {
            log,
            generation: 0,
            epoch: 0,
            slots: Vec::new(),
            threads: Vec::new(),
            records: Vec::new(),
            window_start: 0,
            summary: None,
            last_stamp: stamps_after,
            last_response: None,
            last_system: None,
            responses: 0,
            changed_at: 0,
            visible: BTreeSet::new(),
            lagging: BTreeSet::new(),
            measures: Measures::default(),
            fresh: Vec::new(),
            path: Vec::new(),
            stamps_after,
            last_was_stamped: true,
            caller: None,
            own_edits: HashMap::new(),
            upgrade: Upgrade::default(),
            waiting_asides: Vec::new(),
        }
    }

    /// The same log as it stood at another leaf.
    pub fn as_of(&self, leaf: Option<Row>) -> Self {
        let mut branch = Self::new(self.log.clone(), self.stamps_after);
        branch.move_to(leaf);
        branch
    }

    /// Follows the log's leaf. The cost is that of the new entries, unless the leaf has jumped.
    pub fn sync(&mut self) {
        self.move_to(self.log.catch_up());
    }

    pub fn append(&mut self, record: &Record, beside: Vec<(&str, Value)>) -> Result<(), PortError> {
        self.log.append(record, beside)?;
        self.sync();
        Ok(())
    }

    pub fn leaf(&self) -> Option<Row> {
        self.path.last().copied()
    }

    pub fn holds(&self, row: Row) -> bool {
        self.path.binary_search(&row).is_ok()
    }

    pub fn slot_of(&self, row: Row) -> Option<usize> {
        self.slots.binary_search_by_key(&row, |slot| slot.row).ok()
    }

    pub fn id_of(&self, slot: usize) -> String {
        self.log.head(self.slots[slot].row).id.to_string()
    }

    pub fn stamped(&self, stamp: Stamp) -> Option<usize> {
        self.slots
            .iter()
            .rposition(|slot| slot.role.is_stamped() && slot.turn == stamp)
    }

    pub fn thread_named(&self, handle: &str) -> Option<usize> {
        self.threads
            .iter()
            .rposition(|thread| thread.handle == handle)
    }

    /// The slots in view, in the order of a request.
    pub fn view(&self) -> impl DoubleEndedIterator<Item = usize> + '_ {
        self.summary.into_iter().chain(self.visible.iter().copied())
    }

    pub fn in_view(&self, slot: usize) -> bool {
        self.summary == Some(slot) || self.visible.contains(&slot)
    }

    pub fn results_of(&self, response: usize) -> impl Iterator<Item = usize> + '_ {
        let end = if self.slots[response].role.is_response() {
            self.slots.len()
        } else {
            response
        };
        let turn = (response + 1..end).take_while(|&at| !self.slots[at].role.is_response());
        turn.filter(move |&at| self.slots[at].call == Some(response))
    }

    /// The thread under whose handle a slot is archived.
    pub fn owner(&self, slot: usize) -> Option<&Thread> {
        self.slots[slot]
            .threads()
            .map(|thread| &self.threads[thread])
            .find(|thread| !thread.unfolded)
    }

    /// Whether an auto-fold took some of it, and nobody else has taken it since.
    pub fn is_auto_folded(&self, slot: usize) -> bool {
        self.slots[slot].closed_by.is_none() && self.is_only_auto_folded(slot)
    }

    /// The same, whether or not a compaction came later.
    pub fn is_only_auto_folded(&self, slot: usize) -> bool {
        let slot = &self.slots[slot];
        let mut takers = slot
            .claims
            .iter()
            .map(|(thread, _)| &self.threads[*thread])
            .filter(|thread| !thread.unfolded)
            .peekable();
        slot.version.is_some()
            && takers.peek().is_some()
            && takers.all(|thread| thread.kind == ThreadKind::AutoFold)
    }

    /// The slot that opened this window, if a rollover did.
    pub fn opening(&self) -> Option<usize> {
        self.summary.filter(|&at| {
            matches!(
                self.log.head(self.slots[at].row).record.as_deref(),
                Some(Record::Window { .. })
            )
        })
    }

    pub fn responses_since(&self, slot: usize) -> u32 {
        let first = self.slots[slot.min(self.slots.len())..]
            .iter()
            .find(|slot| slot.role == Role::Response);
        first.map_or(0, |first| self.responses.saturating_sub(first.since))
    }

    /// A response that calls no tool.
    pub fn is_answer(&self, slot: usize) -> bool {
        self.slots[slot].role == Role::Response && self.results_of(slot).next().is_none()
    }
}
