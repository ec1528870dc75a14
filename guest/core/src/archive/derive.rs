//! Derives a branch's state from its entries, one at a time.

use super::slot::{Claim, Shape, Treatment};
use super::thread::compaction_handle;
use super::{Branch, Marked, Slot, SlotId, Thread, ThreadId, ThreadKind};
use crate::ports::Row;
use crate::session::record::About;
use crate::session::{Head, Kind, Record, Role};

impl Branch {
    pub(super) fn move_to(&mut self, leaf: Option<Row>) {
        let mut new = Vec::new();
        let mut row = leaf;
        while let Some(at) = row.filter(|_| row != self.leaf()) {
            new.push(at);
            row = self.log.head(at).parent;
        }
        if row != self.leaf() {
            let generation = self.version.generation + 1;
            *self = Self::new(self.log.clone(), self.stamps_after);
            self.version.generation = generation;
        }
        for row in new.into_iter().rev() {
            self.push(row);
        }
    }

    fn push(&mut self, row: Row) {
        let head = self.log.head(row);
        let at = self.end();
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
        let says_more = |stamp: &Record| match stamp {
            Record::Stamp { cued, warned, .. } => *warned || !cued.is_empty(),
            _ => false,
        };
        for record in head
            .stamp
            .filter(|stamp| says_more(stamp))
            .into_iter()
            .chain(head.record)
        {
            self.apply(row, at, &record);
            self.records.push(Marked { row, at, record });
        }
    }

    fn push_message(&mut self, row: Row, role: Role, head: &Head) {
        let at = self.end();
        self.clear_refused_tail(row, role);
        if role.is_stamped() {
            self.take_stamp(head);
        }
        let mut slot = Slot::new(row, role, self.last_stamp, self.responses);
        match role {
            Role::System => self.last_system = Some(at),
            Role::Response => {
                self.last_response = Some(at);
                self.caller = Some(at);
                self.responses += 1;
                self.fresh.push(at);
            }
            Role::FailedResponse => self.caller = Some(at),
            Role::Result => {
                slot.caller = self.caller;
                if let Some(caller) = self
                    .caller
                    .filter(|&caller| self.results_of(caller).next().is_none())
                {
                    self.slot_mut(caller).stamp = self.last_stamp;
                }
            }
            _ => {}
        }
        self.slots.push(slot);
        self.reshape(at);
        if role.is_stamped() {
            self.attach_asides();
        }
        self.void_old_thinking(at);
    }

    fn take_stamp(&mut self, head: &Head) {
        let stored = if let Some(Record::Stamp { n, .. }) = head.stamp.as_deref() {
            Some(*n)
        } else {
            None
        };
        self.last_stamp = self.last_stamp.next().max(stored.unwrap_or_default());
        // While we were not loaded, requests went out without our patches and our prompt.
        if stored.is_some() && !self.last_was_stamped {
            self.void_all_thinking();
        }
        self.last_was_stamped = stored.is_some();
        self.upgrade.note_stamp(head);
    }

    fn compact(&mut self, row: Row, first_kept: Option<Row>, head: &Head) {
        let at = self.end();
        let first_kept = first_kept
            .filter(|kept| self.path.binary_search(kept).is_ok())
            .unwrap_or(row);
        let start = SlotId(self.slots.partition_point(|slot| slot.row < first_kept));
        let thread = self.closed_thread(row, start, head);
        let id = ThreadId(self.threads.len());
        for &member in &thread.members {
            self.slot_mut(member).closed_by = Some(id);
        }
        self.threads.push(thread);
        if let Some(Record::Window { cut, .. }) = head.record.as_deref() {
            let unread: Vec<SlotId> = cut
                .iter()
                .filter_map(|id| self.slot_named(id))
                .filter(|&slot| slot >= start)
                .collect();
            for slot in unread {
                self.slot_mut(slot).claims.push(Claim {
                    owner: id,
                    treatment: Treatment::Cut,
                });
            }
        }

        let first_affected = self.window_start.min(start);
        self.slots.push(Slot::new(
            row,
            Role::Summary,
            self.last_stamp,
            self.responses,
        ));
        self.window_start = start;
        self.summary = Some(at);
        self.void_all_thinking();
        for slot in self.slots(first_affected..) {
            self.reshape(slot);
        }
    }

    /// What a compaction takes: whatever lies before `start` that no fold holds, and the last summary.
    fn closed_thread(&self, row: Row, start: SlotId, head: &Head) -> Thread {
        let is_taken = |&slot: &SlotId| {
            let is_spoken = !matches!(self[slot].role, Role::System | Role::Summary);
            is_spoken && self.owner(slot).is_none() || self.summary == Some(slot)
        };
        let mut members: Vec<SlotId> = self
            .slots(self.window_start..start)
            .filter(is_taken)
            .collect();
        members.extend(self.summary.filter(|&summary| summary >= start));
        let stamps = || members.iter().map(|&slot| self[slot].stamp);
        let mut about = About {
            first: stamps().min().unwrap_or(self.last_stamp),
            last: stamps().max().unwrap_or(self.last_stamp),
            messages: members.len() as u32,
            ..About::default()
        };
        let kind = if let Some(Record::Window {
            previous,
            tokens,
            files,
            ..
        }) = head.record.as_deref()
        {
            about.title = say!("title-window", previous);
            about.tokens = *tokens;
            about.files = files.clone();
            ThreadKind::Window
        } else {
            about.title = say!("title-compacted");
            about.files = self.log.modified_files(row);
            ThreadKind::Compacted
        };
        Thread {
            members,
            ..Thread::new(compaction_handle(head), kind, row, self.end(), about)
        }
    }

    fn edit(&mut self, row: Row, target: Option<Row>, text_bytes: Option<usize>) {
        let Some(at) = target.and_then(|target| self.slot_of(target)) else {
            return;
        };
        let replacement = text_bytes.map(|_| row);
        let announced = self.own_edits.remove(&self.slots[at.0].row);
        if announced == Some(text_bytes) {
            self.slot_mut(at).stored = self.upgrade.stored_form(&self[at], replacement);
            self.note_lag(at);
        } else {
            self.take_foreign_edit(at, replacement);
        }
    }

    /// Someone else's edit wins over ours, and what it replaced unseen is never searchable.
    fn take_foreign_edit(&mut self, at: SlotId, replacement: Option<Row>) {
        let responses = self.responses;
        let slot = self.slot_mut(at);
        slot.past
            .extend(slot.version.filter(|_| responses > slot.since));
        slot.version = replacement;
        slot.since = responses;
        slot.stored.shape = if replacement.is_some() {
            Shape::Whole
        } else {
            Shape::Omitted
        };
        slot.stored.stale = false;
        slot.stored.revision = slot.form.revision;
        slot.note = None;
        slot.asides.clear();
        if replacement.is_some() {
            slot.claims.clear();
        }
        let quoted_in = std::mem::take(&mut slot.quoted_in);
        if self[at].role != Role::FailedResponse && self.in_view(at) {
            self.invalidate(at);
        }
        self.version.epoch += 1;
        self.reshape_with_results(at);
        for quoting in quoted_in {
            self.revise(quoting);
        }
    }

    fn apply(&mut self, row: Row, at: SlotId, record: &Record) {
        match record {
            Record::Fold(span) => self.archive(ThreadKind::Fold, row, at, span),
            Record::AutoFold(span) => self.archive(ThreadKind::AutoFold, row, at, span),
            Record::Unfold { handle } => self.unfold(*handle),
            Record::Edits { targets } => {
                self.own_edits = targets
                    .iter()
                    .filter_map(|(id, bytes)| Some((self.log.row(id)?, *bytes)))
                    .collect();
                self.upgrade.note_batch(&self.log.head(row));
            }
            // The last message may be on its way to the model already, so these wait for a new one.
            Record::Reminder | Record::Contract { .. } => self.take_notice(row),
            Record::CompactionNotice | Record::RolloverFailed => {
                self.take_notice(row);
                self.attach_asides();
            }
            Record::Pin { id, pinned } => self.set_pin(id, row, *pinned),
            Record::PinQuote { .. } => {
                self.waiting_asides.push(row);
                self.attach_asides();
            }
            Record::PromptChanged => self.void_all_thinking(),
            Record::ForkStarted { handle, task, .. } => {
                let about = About {
                    first: self.last_stamp,
                    last: self.last_stamp,
                    title: task.clone(),
                    ..About::default()
                };
                self.threads
                    .push(Thread::new(*handle, ThreadKind::Fork, row, at, about));
            }
            Record::ForkEnded { handle, about, .. } => {
                if let Some(ThreadId(fork)) = self.thread_named(*handle) {
                    self.threads[fork].about = about.clone();
                    self.threads[fork].ended = row;
                }
            }
            _ => {}
        }
    }
}
