//! A branch's state, and the questions that it answers.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::{Bound, Index, RangeBounds};
use std::rc::Rc;

use hashbrown::HashMap;

use super::measure::Measures;
use super::pins::Pin;
use super::upgrade::Upgrade;
use super::{Slot, SlotId, Thread, ThreadId, ThreadKind};
use crate::ports::{PortError, Row};
use crate::session::{Attachments, Handle, Log, Record, Role, Stamp};

/// A record on the branch.
#[derive(Debug, PartialEq)]
pub struct Marked {
    pub row: Row,
    /// Where the branch ended just before its entry.
    pub at: SlotId,
    pub record: Rc<Record>,
}

/// Two of these are equal as long as nothing has left the view or come back.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Version {
    /// Goes up when the leaf jumps and everything is derived again.
    pub generation: u32,
    pub(super) epoch: u32,
}

pub struct Branch {
    pub(super) log: Rc<Log>,
    pub(super) version: Version,
    pub(super) slots: Vec<Slot>,
    pub(super) threads: Vec<Thread>,
    pub(super) records: Vec<Marked>,
    pub(super) window_start: SlotId,
    pub(super) summary: Option<SlotId>,
    pub(super) last_stamp: Stamp,
    pub(super) last_response: Option<SlotId>,
    pub(super) last_system: Option<SlotId>,
    pub(super) responses: u32,
    /// Where the branch ended when the view last changed other than at its end.
    pub(super) changed_at: SlotId,
    /// The slots in view, apart from the summary.
    pub(super) visible: BTreeSet<SlotId>,
    /// Slots whose stored form is not the wanted one.
    pub(super) lagging: BTreeSet<SlotId>,
    pub(super) measures: Measures,
    /// Responses that are not stale, in order.
    pub(super) fresh: Vec<SlotId>,
    pub(super) path: Vec<Row>,
    pub(super) stamps_after: Stamp,
    pub(super) last_was_stamped: bool,
    /// The response whose results may still come.
    pub(super) caller: Option<SlotId>,
    /// The edits of ours that are announced: by target, the bytes of text in the replacement.
    pub(super) own_edits: HashMap<Row, Option<usize>>,
    pub(super) upgrade: Upgrade,
    pub(super) pins: BTreeMap<SlotId, Pin>,
    /// The rows of notices that wait for a message to carry them.
    pub(super) waiting_asides: Vec<Row>,
}

impl Index<SlotId> for Branch {
    type Output = Slot;

    fn index(&self, id: SlotId) -> &Slot {
        &self.slots[id.0]
    }
}

impl Index<ThreadId> for Branch {
    type Output = Thread;

    fn index(&self, id: ThreadId) -> &Thread {
        &self.threads[id.0]
    }
}

/// Following the log.
impl Branch {
    /// An empty branch whose first stamp follows `stamps_after`.
    pub fn new(log: Rc<Log>, stamps_after: Stamp) -> Self {
        Self {
            log,
            version: Version::default(),
            slots: Vec::new(),
            threads: Vec::new(),
            records: Vec::new(),
            window_start: SlotId::FIRST,
            summary: None,
            last_stamp: stamps_after,
            last_response: None,
            last_system: None,
            responses: 0,
            changed_at: SlotId::FIRST,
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
            pins: BTreeMap::new(),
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

    pub fn append(&mut self, record: &Record) -> Result<(), PortError> {
        self.append_with(record, &Attachments::default())
    }

    pub fn append_with(
        &mut self,
        record: &Record,
        attachments: &Attachments,
    ) -> Result<(), PortError> {
        self.log.append(record, attachments)?;
        self.sync();
        Ok(())
    }

    pub fn log(&self) -> &Rc<Log> {
        &self.log
    }

    pub fn version(&self) -> Version {
        self.version
    }

    pub fn leaf(&self) -> Option<Row> {
        self.path.last().copied()
    }

    pub fn records(&self) -> &[Marked] {
        &self.records
    }

    pub(super) fn slot_mut(&mut self, id: SlotId) -> &mut Slot {
        &mut self.slots[id.0]
    }
}

/// Finding messages.
impl Branch {
    /// The place after the last slot.
    pub fn end(&self) -> SlotId {
        SlotId(self.slots.len())
    }

    /// In view or not.
    pub fn slots<R: RangeBounds<SlotId>>(
        &self,
        range: R,
    ) -> impl DoubleEndedIterator<Item = SlotId> + Clone + use<R> {
        let start = match range.start_bound() {
            Bound::Included(id) => id.0,
            Bound::Excluded(id) => id.0 + 1,
            Bound::Unbounded => 0,
        };
        let end = match range.end_bound() {
            Bound::Included(id) => id.0 + 1,
            Bound::Excluded(id) => id.0,
            Bound::Unbounded => usize::MAX,
        };
        (start..end.min(self.slots.len())).map(SlotId)
    }

    pub fn with_role(
        &self,
        role: Role,
        range: impl RangeBounds<SlotId>,
    ) -> impl DoubleEndedIterator<Item = SlotId> {
        self.slots(range).filter(move |&at| self[at].role == role)
    }

    /// The slots in view, in the order of a request.
    pub fn view(&self) -> impl DoubleEndedIterator<Item = SlotId> + '_ {
        self.summary.into_iter().chain(self.visible.iter().copied())
    }

    pub fn in_view(&self, at: SlotId) -> bool {
        self.summary == Some(at) || self.visible.contains(&at)
    }

    pub fn slot_of(&self, row: Row) -> Option<SlotId> {
        self.slots
            .binary_search_by_key(&row, |slot| slot.row)
            .ok()
            .map(SlotId)
    }

    pub fn slot_named(&self, id: &str) -> Option<SlotId> {
        self.slot_of(self.log.row(id)?)
    }

    pub fn stamped(&self, stamp: Stamp) -> Option<SlotId> {
        self.slots(..)
            .rfind(|&at| self[at].role.is_stamped() && self[at].stamp == stamp)
    }

    pub fn id_of(&self, at: SlotId) -> String {
        self.log.head(self[at].row).id.to_string()
    }

    pub fn rows(&self, slots: impl IntoIterator<Item = SlotId>) -> Vec<Row> {
        slots.into_iter().map(|at| self[at].row).collect()
    }

    /// The record that a message carries, such as a fold's on its result.
    pub fn record_on(&self, at: SlotId) -> Option<Rc<Record>> {
        self.log.head(self[at].row).record
    }

    /// None unless this is a response.
    pub fn results_of(&self, response: SlotId) -> impl Iterator<Item = SlotId> + '_ {
        let end = if self[response].role.is_response() {
            self.end()
        } else {
            response
        };
        let turn = self
            .slots(response.next()..end)
            .take_while(|&at| !self[at].role.is_response());
        turn.filter(move |&at| self[at].caller == Some(response))
    }

    /// A response with its results, given any of them; or any other message alone.
    pub fn turn_of(&self, at: SlotId) -> Vec<SlotId> {
        let first = self[at].caller.unwrap_or(at);
        [first].into_iter().chain(self.results_of(first)).collect()
    }

    /// A response that calls no tool.
    pub fn is_answer(&self, at: SlotId) -> bool {
        self[at].role == Role::Response && self.results_of(at).next().is_none()
    }
}

/// Landmarks.
impl Branch {
    /// Slots before this one have been compacted away.
    pub fn window_start(&self) -> SlotId {
        self.window_start
    }

    /// The latest compaction's slot.
    pub fn summary(&self) -> Option<SlotId> {
        self.summary
    }

    /// The same, if that was a rollover.
    pub fn opening(&self) -> Option<SlotId> {
        self.summary
            .filter(|&at| matches!(self.record_on(at).as_deref(), Some(Record::Window { .. })))
    }

    pub fn last_stamp(&self) -> Stamp {
        self.last_stamp
    }

    pub fn last_response(&self) -> Option<SlotId> {
        self.last_response
    }

    /// A system message that no response has followed yet.
    pub fn new_system_prompt(&self) -> Option<SlotId> {
        self.last_system.filter(|&at| Some(at) > self.last_response)
    }

    /// Whether the view has changed, other than at its end, since the last response.
    pub fn is_freshly_edited(&self) -> bool {
        Some(self.changed_at) > self.last_response
    }

    pub fn responses(&self) -> u32 {
        self.responses
    }

    pub fn responses_since(&self, at: SlotId) -> u32 {
        let first = self.with_role(Role::Response, at..).next();
        first.map_or(0, |first| self.responses.saturating_sub(self[first].since))
    }
}

/// Finding threads.
impl Branch {
    /// Oldest first.
    pub fn threads(&self) -> &[Thread] {
        &self.threads
    }

    pub fn thread_ids(&self) -> impl Iterator<Item = ThreadId> + use<> {
        (0..self.threads.len()).map(ThreadId)
    }

    pub fn thread_named(&self, handle: Handle) -> Option<ThreadId> {
        self.threads
            .iter()
            .rposition(|thread| thread.handle == handle)
            .map(ThreadId)
    }

    pub fn latest(&self, kind: ThreadKind) -> Option<&Thread> {
        self.threads.iter().rfind(|thread| thread.kind == kind)
    }

    /// The threads that hold some of a slot now.
    pub fn holders(&self, at: SlotId) -> impl Iterator<Item = &Thread> {
        self[at]
            .threads()
            .map(|thread| &self[thread])
            .filter(|thread| !thread.unfolded)
    }

    /// The thread under whose handle a slot is archived.
    pub fn owner(&self, at: SlotId) -> Option<&Thread> {
        self.holders(at).next()
    }

    /// The user has brought it back.
    pub fn is_restored(&self, at: SlotId) -> bool {
        self[at].threads().any(|thread| self[thread].unfolded)
    }

    /// An auto-fold took some of it, and nobody else has taken it since.
    pub fn is_auto_folded(&self, at: SlotId) -> bool {
        self[at].closed_by.is_none() && self.is_only_auto_folded(at)
    }

    /// The same, whether or not a compaction came later.
    pub fn is_only_auto_folded(&self, at: SlotId) -> bool {
        let mut folds = self
            .holders(at)
            .filter(|thread| thread.is_fold())
            .peekable();
        self[at].version.is_some()
            && folds.peek().is_some()
            && folds.all(|fold| fold.kind == ThreadKind::AutoFold)
    }
}
