//! Finds a thread by its handle: on this branch, on another, or in a fork's log.

use std::cell::{Cell, RefCell, RefMut};
use std::rc::Rc;

use hashbrown::HashMap;

use super::thread::compaction_handle;
use super::{Branch, Thread, ThreadKind, transcript};
use crate::ports::{Host, PortError, Row};
use crate::session::{Kind, Log, MemoryLog, Record, Stamp, parse_handle};
use crate::wording;

pub type SharedBranch = Rc<RefCell<Branch>>;

pub struct Archive {
    pub host: Rc<dyn Host>,
    pub main: SharedBranch,
    /// The host has had control since the branch was last synced, so the log may have moved.
    pub behind: Cell<bool>,
    forks: RefCell<HashMap<String, SharedBranch>>,
}

/// A thread, and the branch whose `threads` it is in.
pub struct Found {
    pub branch: SharedBranch,
    pub thread: usize,
    /// A fork's own log.
    pub fork: Option<SharedBranch>,
}

impl Archive {
    pub fn new(host: Rc<dyn Host>) -> Self {
        let main = Rc::new(RefCell::new(Branch::new(Log::new(host.clone()), Stamp(0))));
        Self {
            host,
            main,
            behind: true.into(),
            forks: Default::default(),
        }
    }

    /// The active branch, up to date.
    pub fn active(&self) -> RefMut<'_, Branch> {
        let mut branch = self.main.borrow_mut();
        if self.behind.take() {
            branch.sync();
        }
        branch
    }

    pub fn add_fork(
        &self,
        handle: &str,
        entries: Rc<MemoryLog>,
        stamps_after: Stamp,
    ) -> SharedBranch {
        let mut branch = Branch::new(Log::new(entries), stamps_after);
        branch.sync();
        let shared = Rc::new(RefCell::new(branch));
        self.forks
            .borrow_mut()
            .insert(handle.to_owned(), shared.clone());
        shared
    }

    /// A fork's log: from the session once it has ended, from its side file if it never did.
    pub fn fork(&self, branch: &Branch, thread: &Thread) -> Result<SharedBranch, String> {
        let handle = parse_handle(&thread.handle)?;
        if let Some(loaded) = self.forks.borrow().get(&handle) {
            return Ok(loaded.clone());
        }
        let stored =
            serde_json::from_value(branch.log.value(thread.ended, "/data/transcript")).ok();
        let from_side_file = || {
            let Some(Record::ForkStarted { folder, .. }) =
                branch.log.head(thread.row).record.as_deref().cloned()
            else {
                return Err(PortError::NotFound);
            };
            let folders = self.host.folder().into_iter().chain(folder);
            let attempts = folders.map(|folder| transcript::load(&*self.host, &folder, &handle));
            attempts
                .reduce(Result::or)
                .unwrap_or(Err(PortError::NotFound))
        };
        match stored.map_or_else(from_side_file, Ok) {
            Ok(entries) => Ok(self.add_fork(&handle, Rc::new(MemoryLog::new(entries)), Stamp(0))),
            Err(error) => Err(say!(
                "transcript-missing",
                handle,
                cause = crate::error::cause(&error)
            )),
        }
    }

    /// The logs of the branch's forks. One that cannot be read is left out.
    pub fn forks_of(&self, branch: &Branch) -> Vec<(String, SharedBranch)> {
        let forks = branch
            .threads
            .iter()
            .filter(|thread| thread.kind == ThreadKind::Fork);
        forks
            .filter_map(|thread| Some((thread.handle.clone(), self.fork(branch, thread).ok()?)))
            .collect()
    }

    pub fn find(&self, typed: &str) -> Result<Found, String> {
        let handle = parse_handle(typed)?;
        let named = |branch: SharedBranch| {
            let thread = branch.borrow().thread_named(&handle)?;
            Some((branch, thread))
        };
        drop(self.active());
        let main = self.main.borrow();
        let (branch, thread) = named(self.main.clone())
            .or_else(|| {
                self.forks_of(&main)
                    .into_iter()
                    .find_map(|(_, fork)| named(fork))
            })
            .or_else(|| {
                named(Rc::new(RefCell::new(
                    main.as_of(Some(making_of(&main.log, &handle)?)),
                )))
            })
            .ok_or_else(|| match main.threads.is_empty() {
                true => say!("unknown-handle-none", handle),
                false => {
                    say!(
                        "unknown-handle",
                        handle,
                        known = wording::list(main.threads.iter().rev().map(|t| &t.handle), 8)
                    )
                }
            })?;
        let fork = {
            let branch = branch.borrow();
            let thread = &branch.threads[thread];
            (thread.kind == ThreadKind::Fork)
                .then(|| self.fork(&branch, thread))
                .transpose()?
        };
        Ok(Found {
            branch,
            thread,
            fork,
        })
    }
}

/// The last entry, on any branch, that goes into making this thread.
fn making_of(log: &Log, handle: &str) -> Option<Row> {
    log.read_all_heads();
    (0..log.size()).rev().find(|&row| {
        let head = log.head(row);
        match (head.kind, head.record.as_deref()) {
            (Kind::Compaction { .. }, _) => compaction_handle(&head) == handle,
            (_, Some(Record::Fold(span) | Record::AutoFold(span))) => span.handle == handle,
            (
                _,
                Some(
                    Record::ForkStarted { handle: own, .. } | Record::ForkEnded { handle: own, .. },
                ),
            ) => own == handle,
            _ => false,
        }
    })
}

impl Found {
    /// The branch that holds the thread's messages, and their slots.
    pub fn contents(&self) -> (SharedBranch, Vec<usize>) {
        if let Some(fork) = &self.fork {
            return (fork.clone(), (0..fork.borrow().slots.len()).collect());
        }
        let branch = self.branch.borrow();
        let thread = &branch.threads[self.thread];
        if thread.kind != ThreadKind::Fold {
            return (self.branch.clone(), thread.members.clone());
        }
        // The model's fold also covers what auto-fold had taken from its span.
        let within = |&at: &usize| {
            let slot = &branch.slots[at];
            let taken = |owner: usize| {
                owner == self.thread || branch.threads[owner].kind == ThreadKind::AutoFold
            };
            (thread.about.first..=thread.about.last).contains(&slot.turn)
                && slot.threads().any(taken)
        };
        let slots =
            (0..thread.at).filter(|at| within(at) || thread.members.binary_search(at).is_ok());
        (self.branch.clone(), slots.collect())
    }
}
