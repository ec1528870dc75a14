//! Derives a branch's state from its entries, one at a time.

use std::collections::BTreeSet;
use std::rc::Rc;

use hashbrown::HashMap;
use serde_json::Value;

use super::measure::Measures;
use super::slot::{Claim, Shape, Slot};
use super::thread::{Digest, Thread, ThreadKind, compaction_handle};
use crate::ports::{PortError, Row};
use crate::session::record::{About, Span};
use crate::session::{Head, Kind, Log, Record, Role, Stamp};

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
    path: Vec<Row>,
    stamps_after: Stamp,
    last_was_stamped: bool,
    /// The response whose results may still come.
    caller: Option<usize>,
    own_edits: HashMap<Row, Option<usize>>,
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
        self.slots.iter().rposition(|slot| slot.role.is_stamped() && slot.turn == stamp)
    }

    pub fn thread_named(&self, handle: &str) -> Option<usize> {
        self.threads.iter().rposition(|thread| thread.handle == handle)
    }

    /// The slots in view, in the order of a request.
    pub fn view(&self) -> impl DoubleEndedIterator<Item = usize> + '_ {
        self.summary.into_iter().chain(self.visible.iter().copied())
    }

    pub fn in_view(&self, slot: usize) -> bool {
        self.summary == Some(slot) || self.visible.contains(&slot)
    }

    pub fn results_of(&self, response: usize) -> impl Iterator<Item = usize> + '_ {
        let turn = (response + 1..self.slots.len()).take_while(|&at| !self.slots[at].role.is_response());
        turn.filter(move |&at| self.slots[at].call == Some(response))
    }

    /// The thread under whose handle a slot is archived.
    pub fn owner(&self, slot: usize) -> Option<&Thread> {
        let threads = || self.slots[slot].threads().map(|thread| &self.threads[thread]);
        threads().find(|thread| !thread.unfolded)
    }

    fn move_to(&mut self, leaf: Option<Row>) {
        let (mut new, mut row) = (Vec::new(), leaf);
        while let Some(at) = row.filter(|_| row != self.leaf()) {
            new.push(at);
            row = self.log.head(at).parent;
        }
        if row != self.leaf() {
            *self = Self { generation: self.generation + 1, ..Self::new(self.log.clone(), self.stamps_after) };
        }
        new.into_iter().rev().for_each(|row| self.push(row));
    }

    fn push(&mut self, row: Row) {
        let (head, at) = (self.log.head(row), self.slots.len());
        self.path.push(row);
        if !matches!(head.kind, Kind::Edit { .. }) {
            self.own_edits.clear();
        }
        match head.kind {
            Kind::Message(role) => self.push_message(row, role, &head),
            Kind::Compaction { first_kept } => self.compact(row, first_kept, &head),
            Kind::Edit { target, text_bytes } => self.edit(row, target, text_bytes),
            Kind::Other => {}
        }
        let says_more =
            |stamp: &Rc<Record>| matches!(&**stamp, Record::Stamp { cued, warned, .. } if *warned || !cued.is_empty());
        for record in head.stamp.filter(says_more).into_iter().chain(head.record) {
            self.apply(row, at, &record);
            self.records.push(Marked { row, at, record });
        }
    }

    fn push_message(&mut self, row: Row, role: Role, head: &Head) {
        let at = self.slots.len();
        if role.is_stamped() {
            let stored = if let Some(Record::Stamp { n, .. }) = head.stamp.as_deref() { Some(*n) } else { None };
            self.last_stamp = self.last_stamp.next().max(stored.unwrap_or_default());
            // While we were not loaded, requests went out without our patches and our prompt.
            if stored.is_some() && !self.last_was_stamped {
                self.invalidate(0);
            }
            self.last_was_stamped = stored.is_some();
        }
        let mut slot = Slot::new(row, role, self.last_stamp, self.responses);
        match role {
            Role::System => self.last_system = Some(at),
            Role::Response => {
                (self.last_response, self.caller) = (Some(at), Some(at));
                self.responses += 1;
                self.fresh.push(at);
            }
            Role::FailedResponse => self.caller = Some(at),
            Role::Result => {
                slot.call = self.caller;
                if let Some(call) = self.caller.filter(|&call| self.results_of(call).next().is_none()) {
                    self.slots[call].turn = self.last_stamp;
                }
            }
            _ => {}
        }
        self.slots.push(slot);
        self.reshape(at);
    }

    fn compact(&mut self, row: Row, first_kept: Option<Row>, head: &Head) {
        let at = self.slots.len();
        let first_kept = first_kept.filter(|&kept| self.holds(kept)).unwrap_or(row);
        let start = self.slots.partition_point(|slot| slot.row < first_kept);
        let taken = |&slot: &usize| {
            let spoken = !matches!(self.slots[slot].role, Role::System | Role::Summary);
            spoken && self.slots[slot].threads().all(|thread| self.threads[thread].unfolded)
                || self.summary == Some(slot)
        };
        let mut members: Vec<usize> = (self.window_start..start).filter(taken).collect();
        members.extend(self.summary.filter(|&summary| summary >= start));
        let turns = || members.iter().map(|&slot| self.slots[slot].turn);
        let (first, last) = (turns().min().unwrap_or(self.last_stamp), turns().max().unwrap_or(self.last_stamp));
        let (kind, title) = match head.record.as_deref() {
            Some(Record::Window { previous, .. }) => (ThreadKind::Window, say!("title-window", previous)),
            _ => (ThreadKind::Compacted, say!("title-compacted")),
        };
        let listed = self.log.value(row, "/details/modifiedFiles");
        let files = serde_json::from_value(listed).unwrap_or_default();
        let about = About { first, last, messages: members.len() as u32, title, files, ..About::default() };
        members.iter().for_each(|&slot| self.slots[slot].closed_by = Some(self.threads.len()));
        self.threads.push(Thread { members, ..Thread::new(compaction_handle(head), kind, row, at, about) });

        let affected = self.window_start.min(start)..at;
        self.slots.push(Slot::new(row, Role::Summary, self.last_stamp, self.responses));
        (self.window_start, self.summary) = (start, Some(at));
        self.invalidate(0);
        affected.chain([at]).for_each(|slot| self.reshape(slot));
    }

    fn edit(&mut self, row: Row, target: Option<Row>, text_bytes: Option<usize>) {
        let Some(at) = target.and_then(|target| self.slot_of(target)) else { return };
        let (slot, omits) = (&mut self.slots[at], text_bytes.is_none());
        if self.own_edits.remove(&slot.row) == Some(text_bytes) {
            slot.stored = slot.form;
            return self.note_lag(at);
        }
        // Someone else's edit wins over ours, and what it replaced unseen is never searchable.
        slot.past.extend(slot.version.filter(|_| self.responses > slot.since));
        (slot.version, slot.since) = ((!omits).then_some(row), self.responses);
        slot.stored.shape = if omits { Shape::Omitted } else { Shape::Whole };
        slot.stored.stale = false;
        if !omits {
            slot.claims.clear();
        }
        if slot.role != Role::FailedResponse && self.in_view(at) {
            self.invalidate(at);
        }
        self.epoch += 1;
        self.reshape_turn(at);
    }

    fn apply(&mut self, row: Row, at: usize, record: &Record) {
        match record {
            Record::Fold(span) => self.archive(ThreadKind::Fold, row, at, span),
            Record::AutoFold(span) => self.archive(ThreadKind::AutoFold, row, at, span),
            Record::Unfold { handle } => {
                if let Some(thread) = self.thread_named(handle).filter(|&thread| self.threads[thread].is_fold()) {
                    self.threads[thread].unfolded = true;
                    self.set_digest(thread, Digest::Gone);
                    self.threads[thread].members.clone().into_iter().for_each(|slot| self.reshape_turn(slot));
                }
            }
            Record::Edits { targets } => {
                self.own_edits = targets.iter().filter_map(|(id, bytes)| Some((self.log.row(id)?, *bytes))).collect()
            }
            Record::PromptChanged => self.invalidate(0),
            Record::ForkStarted { handle, task, .. } => {
                let about =
                    About { first: self.last_stamp, last: self.last_stamp, title: task.clone(), ..About::default() };
                self.threads.push(Thread::new(handle.clone(), ThreadKind::Fork, row, at, about));
            }
            Record::ForkEnded { handle, about, .. } => {
                if let Some(thread) = self.thread_named(handle) {
                    (self.threads[thread].about, self.threads[thread].ended) = (about.clone(), row);
                }
            }
            _ => {}
        }
    }

    fn archive(&mut self, kind: ThreadKind, row: Row, at: usize, span: &Span) {
        let id = self.threads.len();
        let mut thread = Thread::new(span.handle.clone(), kind, row, at, span.about.clone());
        let named = |entry: &String| self.slot_of(self.log.row(entry)?);
        let lists = [(&span.hide, Claim::Hide), (&span.cut, Claim::Cut), (&span.stub, Claim::Stub)];
        let mut claims: Vec<(usize, Claim)> = lists
            .iter()
            .flat_map(|&(list, claim)| list.iter().filter_map(named).map(move |slot| (slot, claim)))
            .collect();
        if let Some((digest, call)) =
            span.carrier.as_ref().and_then(named).and_then(|at| Some((at, self.slots[at].call?)))
        {
            claims.push((call, Claim::Carry));
            claims.extend(
                self.results_of(call).map(|at| (at, if at == digest { Claim::Digest } else { Claim::BesideDigest })),
            );
            (thread.carrier, thread.digest) = (Some(digest), Digest::WithFiles);
        }
        // pi cannot edit any other kind of message, and one invalid edit would void a whole batch.
        let editable = |role| !matches!(role, Role::System | Role::Shell | Role::BranchSummary | Role::Summary);
        claims.retain(|&(slot, _)| editable(self.slots[slot].role));
        claims.sort_by_key(|claim| claim.0);
        thread.members = claims.iter().map(|claim| claim.0).collect();
        self.threads.push(thread);

        let previous = self.threads[..id].iter().rposition(|thread| thread.kind == ThreadKind::AutoFold);
        if let Some(previous) =
            previous.filter(|&at| kind == ThreadKind::AutoFold && self.threads[at].digest == Digest::WithFiles)
        {
            self.set_digest(previous, Digest::Brief);
        }
        for handle in &span.retire {
            self.thread_named(handle).into_iter().for_each(|retired| self.set_digest(retired, Digest::Gone));
        }
        claims.iter().for_each(|&(slot, claim)| self.slots[slot].claims.push((id, claim)));
        claims.iter().for_each(|&(slot, _)| self.reshape_turn(slot));
    }

    fn set_digest(&mut self, thread: usize, digest: Digest) {
        self.threads[thread].digest = digest;
        if let Some(call) = self.threads[thread].carrier.and_then(|carrier| self.slots[carrier].call) {
            self.reshape_turn(call);
        }
    }

    fn wanted_shape(&self, at: usize) -> Shape {
        let slot = &self.slots[at];
        let orphaned = slot.call.is_some_and(|call| {
            let cut_off = call < self.window_start && at >= self.window_start;
            cut_off || self.slots[call].form.shape == Shape::Omitted || self.slots[call].role == Role::FailedResponse
        });
        if slot.version.is_none() || orphaned {
            return Shape::Omitted;
        }
        let Some(&(thread, claim)) = slot.claims.iter().rfind(|claim| !self.threads[claim.0].unfolded) else {
            return Shape::Whole;
        };
        match (claim, self.threads[thread].digest) {
            (Claim::Cut, _) => Shape::Cut(thread),
            (Claim::Stub, _) => Shape::Stub(thread),
            (Claim::Hide, _) | (_, Digest::Gone) => Shape::Omitted,
            (Claim::Carry, _) => Shape::Carrier(thread),
            (Claim::BesideDigest, _) => Shape::Stub(thread),
            (Claim::Digest, digest) => Shape::Digest { thread, with_files: digest == Digest::WithFiles },
        }
    }

    /// A result goes with its call, whoever removed that.
    fn reshape_turn(&mut self, at: usize) {
        self.reshape(at);
        if self.slots[at].role.is_response() {
            self.results_of(at).collect::<Vec<_>>().into_iter().for_each(|result| self.reshape(result));
        }
    }

    fn reshape(&mut self, at: usize) {
        let (shape, role) = (self.wanted_shape(at), self.slots[at].role);
        // A compaction carries the system prompt anew, and replaces the summary before it.
        let superseded = role == Role::Summary || role == Role::System && Some(at) < self.summary;
        let in_window = at >= self.window_start && !superseded;
        if std::mem::replace(&mut self.slots[at].form.shape, shape) != shape {
            self.epoch += 1;
            if in_window && role != Role::FailedResponse {
                self.invalidate(at);
            }
        }
        match in_window && shape != Shape::Omitted {
            true => self.visible.insert(at),
            false => self.visible.remove(&at),
        };
        self.note_lag(at);
        self.forget_size(at);
    }

    /// Everything from this slot on now follows a different prefix.
    fn invalidate(&mut self, from: usize) {
        self.epoch += 1;
        self.changed_at = self.slots.len();
        while let Some(response) = self.fresh.pop_if(|response| *response >= from) {
            self.slots[response].form.stale = true;
            self.note_lag(response);
            self.forget_size(response);
        }
    }

    fn note_lag(&mut self, at: usize) {
        match at >= self.window_start && self.slots[at].lags() {
            true => self.lagging.insert(at),
            false => self.lagging.remove(&at),
        };
    }
}
