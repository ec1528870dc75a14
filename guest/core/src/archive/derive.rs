//! Derives a branch's state from its entries, one at a time.

use std::rc::Rc;

use super::slot::{Claim, Shape, Slot};
use super::thread::{Thread, ThreadKind, compaction_handle};
use super::{Branch, Marked};
use crate::ports::Row;
use crate::session::record::About;
use crate::session::{Head, Kind, Record, Role};

impl Branch {
    pub(super) fn move_to(&mut self, leaf: Option<Row>) {
        let (mut new, mut row) = (Vec::new(), leaf);
        while let Some(at) = row.filter(|_| row != self.leaf()) {
            new.push(at);
            row = self.log.head(at).parent;
        }
        if row != self.leaf() {
            *self = Self {
                generation: self.generation + 1,
                ..Self::new(self.log.clone(), self.stamps_after)
            };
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
        let says_more = |stamp: &Rc<Record>| matches!(&**stamp, Record::Stamp { cued, warned, .. } if *warned || !cued.is_empty());
        for record in head.stamp.filter(says_more).into_iter().chain(head.record) {
            self.apply(row, at, &record);
            self.records.push(Marked { row, at, record });
        }
    }

    fn push_message(&mut self, row: Row, role: Role, head: &Head) {
        let at = self.slots.len();
        self.clear_refused_tail(row, role);
        if role.is_stamped() {
            let stored = if let Some(Record::Stamp { n, .. }) = head.stamp.as_deref() {
                Some(*n)
            } else {
                None
            };
            self.last_stamp = self.last_stamp.next().max(stored.unwrap_or_default());
            // While we were not loaded, requests went out without our patches and our prompt.
            if stored.is_some() && !self.last_was_stamped {
                self.invalidate(0);
            }
            self.last_was_stamped = stored.is_some();
            self.upgrade.in_old_run = head.is_format_1;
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
                if let Some(call) = self
                    .caller
                    .filter(|&call| self.results_of(call).next().is_none())
                {
                    self.slots[call].turn = self.last_stamp;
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

    fn compact(&mut self, row: Row, first_kept: Option<Row>, head: &Head) {
        let at = self.slots.len();
        let first_kept = first_kept.filter(|&kept| self.holds(kept)).unwrap_or(row);
        let start = self.slots.partition_point(|slot| slot.row < first_kept);
        let taken = |&slot: &usize| {
            let spoken = !matches!(self.slots[slot].role, Role::System | Role::Summary);
            spoken
                && self.slots[slot]
                    .threads()
                    .all(|thread| self.threads[thread].unfolded)
                || self.summary == Some(slot)
        };
        let mut members: Vec<usize> = (self.window_start..start).filter(taken).collect();
        members.extend(self.summary.filter(|&summary| summary >= start));
        let turns = || members.iter().map(|&slot| self.slots[slot].turn);
        let (first, last) = (
            turns().min().unwrap_or(self.last_stamp),
            turns().max().unwrap_or(self.last_stamp),
        );
        let (kind, title, tokens, files) = match head.record.as_deref() {
            Some(Record::Window {
                previous,
                tokens,
                files,
                ..
            }) => (
                ThreadKind::Window,
                say!("title-window", previous),
                *tokens,
                files.clone(),
            ),
            _ => {
                let files = serde_json::from_value(self.log.value(row, "/details/modifiedFiles"))
                    .unwrap_or_default();
                (ThreadKind::Compacted, say!("title-compacted"), 0, files)
            }
        };
        let about = About {
            first,
            last,
            messages: members.len() as u32,
            tokens,
            title,
            files,
            open: Vec::new(),
        };
        members
            .iter()
            .for_each(|&slot| self.slots[slot].closed_by = Some(self.threads.len()));
        if let Some(Record::Window { cut, .. }) = head.record.as_deref() {
            for slot in cut
                .iter()
                .filter_map(|id| self.slot_named(id))
                .filter(|&slot| slot >= start)
                .collect::<Vec<_>>()
            {
                self.slots[slot]
                    .claims
                    .push((self.threads.len(), Claim::Cut));
            }
        }
        self.threads.push(Thread {
            members,
            ..Thread::new(compaction_handle(head), kind, row, at, about)
        });

        let affected = self.window_start.min(start)..at;
        self.slots.push(Slot::new(
            row,
            Role::Summary,
            self.last_stamp,
            self.responses,
        ));
        (self.window_start, self.summary) = (start, Some(at));
        self.invalidate(0);
        affected.chain([at]).for_each(|slot| self.reshape(slot));
    }

    fn edit(&mut self, row: Row, target: Option<Row>, text_bytes: Option<usize>) {
        let Some(at) = target.and_then(|target| self.slot_of(target)) else {
            return;
        };
        let (slot, omits) = (&mut self.slots[at], text_bytes.is_none());
        if self.own_edits.remove(&slot.row) == Some(text_bytes) {
            slot.stored = self.upgrade.stored_form(slot, omits);
            return self.note_lag(at);
        }
        // Someone else's edit wins over ours, and what it replaced unseen is never searchable.
        slot.past
            .extend(slot.version.filter(|_| self.responses > slot.since));
        (slot.version, slot.since) = ((!omits).then_some(row), self.responses);
        slot.stored.shape = if omits { Shape::Omitted } else { Shape::Whole };
        slot.stored.stale = false;
        slot.stored.revision = slot.form.revision;
        slot.note = None;
        slot.asides.clear();
        if !omits {
            slot.claims.clear();
        }
        if slot.role != Role::FailedResponse && self.in_view(at) {
            self.invalidate(at);
        }
        self.epoch += 1;
        self.reshape_turn(at);
        for quoting in std::mem::take(&mut self.slots[at].quoted_in) {
            self.revise(quoting);
        }
    }

    fn apply(&mut self, row: Row, at: usize, record: &Record) {
        match record {
            Record::Fold(span) => self.archive(ThreadKind::Fold, row, at, span),
            Record::AutoFold(span) => self.archive(ThreadKind::AutoFold, row, at, span),
            Record::Unfold { handle } => self.unfold(handle),
            Record::Edits { targets } => {
                self.own_edits = targets
                    .iter()
                    .filter_map(|(id, bytes)| Some((self.log.row(id)?, *bytes)))
                    .collect();
                self.upgrade.in_old_batch = self.log.head(row).is_format_1;
            }
            Record::Reminder | Record::Contract { .. } => self.take_notice(row, false),
            Record::CompactionNotice | Record::RolloverFailed => self.take_notice(row, true),
            Record::PromptChanged => self.invalidate(0),
            Record::ForkStarted { handle, task, .. } => {
                let about = About {
                    first: self.last_stamp,
                    last: self.last_stamp,
                    title: task.clone(),
                    ..About::default()
                };
                self.threads.push(Thread::new(
                    handle.clone(),
                    ThreadKind::Fork,
                    row,
                    at,
                    about,
                ));
            }
            Record::ForkEnded { handle, about, .. } => {
                if let Some(thread) = self.thread_named(handle) {
                    (self.threads[thread].about, self.threads[thread].ended) = (about.clone(), row);
                }
            }
            _ => {}
        }
    }
}
