//! Owns the session's branch and its forks' logs, and finds a thread in any of them by its handle.

use std::cell::{Cell, Ref, RefCell, RefMut};
use std::rc::Rc;

use hashbrown::HashMap;

use super::thread::compaction_handle;
use super::{Branch, SlotId, Thread, ThreadId, ThreadKind};
use crate::error::{Fault, Refusal};
use crate::ports::{Host, PortError, Row};
use crate::session::{Handle, Kind, Log, MemoryLog, Record, Stamp, side_file};

pub type SharedBranch = Rc<RefCell<Branch>>;

pub struct Archive {
    host: Rc<dyn Host>,
    main: SharedBranch,
    /// The host has had control since the branch was last synced, so the log may have moved.
    is_behind: Cell<bool>,
    forks: RefCell<HashMap<Handle, SharedBranch>>,
}

/// A thread, and the branch that it was made on.
pub struct Found {
    pub branch: SharedBranch,
    thread: ThreadId,
    /// A fork's own log.
    pub fork: Option<SharedBranch>,
}

/// A thread's messages, and the branch that holds them.
pub struct Contents {
    pub branch: SharedBranch,
    pub slots: Vec<SlotId>,
}

fn shared(branch: Branch) -> SharedBranch {
    Rc::new(RefCell::new(branch))
}

impl Archive {
    pub fn new(host: Rc<dyn Host>) -> Self {
        let main = shared(Branch::new(Log::new(host.clone()), Stamp(0)));
        Self {
            host,
            main,
            is_behind: true.into(),
            forks: RefCell::default(),
        }
    }

    pub fn host_had_control(&self) {
        self.is_behind.set(true);
    }

    /// The active branch, up to date.
    pub fn shared(&self) -> &SharedBranch {
        if self.is_behind.take() {
            self.main.borrow_mut().sync();
        }
        &self.main
    }

    pub fn active(&self) -> Ref<'_, Branch> {
        self.shared().borrow()
    }

    pub fn active_mut(&self) -> RefMut<'_, Branch> {
        self.shared().borrow_mut()
    }

    /// The same, with the size of every message in view known.
    pub fn measured(&self) -> Ref<'_, Branch> {
        self.active_mut().measure();
        self.active()
    }

    pub fn append(&self, record: &Record) -> crate::Result<()> {
        Ok(self.active_mut().append(record).map_err(Fault::NotSaved)?)
    }

    pub fn add_fork(
        &self,
        handle: Handle,
        log: Rc<MemoryLog>,
        stamps_after: Stamp,
    ) -> SharedBranch {
        let mut branch = Branch::new(Log::new(log), stamps_after);
        branch.sync();
        let branch = shared(branch);
        self.forks.borrow_mut().insert(handle, branch.clone());
        branch
    }

    /// A fork's log: from the session once it has ended, from its side file if it never did.
    fn fork(&self, branch: &Branch, thread: &Thread) -> crate::Result<SharedBranch> {
        let handle = thread.handle;
        if let Some(loaded) = self.forks.borrow().get(&handle) {
            return Ok(loaded.clone());
        }
        let log = branch
            .log
            .transcript(thread.ended)
            .map_or_else(|| self.side_file(branch, thread), Ok);
        let log = log.map_err(|cause| Fault::TranscriptMissing { handle, cause })?;
        Ok(self.add_fork(handle, Rc::new(log), Stamp(0)))
    }

    /// A clone of a session finds it in the folder that the fork was started in.
    fn side_file(&self, branch: &Branch, thread: &Thread) -> Result<MemoryLog, PortError> {
        let started_in = match branch.log.head(thread.row).record.as_deref() {
            Some(Record::ForkStarted { folder, .. }) => folder.clone(),
            _ => None,
        };
        let attempts = self
            .host
            .folder()
            .into_iter()
            .chain(started_in)
            .map(|folder| side_file::load(&*self.host, &folder, thread.handle));
        attempts
            .reduce(Result::or)
            .unwrap_or(Err(PortError::NotFound))
    }

    /// The logs of the active branch's forks. One that cannot be read is left out, and says why when
    /// it is asked for by its handle.
    pub fn forks(&self) -> Vec<(Handle, SharedBranch)> {
        let branch = self.active();
        let forks = branch
            .threads
            .iter()
            .filter(|thread| thread.kind == ThreadKind::Fork);
        forks
            .filter_map(|thread| Some((thread.handle, self.fork(&branch, thread).ok()?)))
            .collect()
    }

    pub fn find(&self, handle: Handle) -> crate::Result<Found> {
        let main = self.active();
        let look_in = |branch: SharedBranch| {
            let thread = branch.borrow().thread_named(handle)?;
            Some(Found {
                branch,
                thread,
                fork: None,
            })
        };
        let in_fork = || self.forks().into_iter().find_map(|(_, fork)| look_in(fork));
        let elsewhere = || look_in(shared(main.as_of(Some(making_of(&main.log, handle)?))));
        let Some(mut found) = look_in(self.main.clone())
            .or_else(in_fork)
            .or_else(elsewhere)
        else {
            let newest = main
                .threads
                .iter()
                .rev()
                .map(|thread| thread.handle)
                .collect();
            return Err(Refusal::UnknownHandle { handle, newest }.into());
        };
        if found.thread().kind == ThreadKind::Fork {
            let fork = self.fork(&found.branch.borrow(), &found.thread())?;
            found.fork = Some(fork);
        }
        Ok(found)
    }
}

/// The last entry, on any branch, that goes into making this thread.
fn making_of(log: &Log, handle: Handle) -> Option<Row> {
    log.read_all_heads();
    (0..log.size()).rfind(|&row| {
        let head = log.head(row);
        match (head.kind, head.record.as_deref()) {
            (Kind::Compaction { .. }, _) => compaction_handle(&head) == handle,
            (_, Some(Record::Fold(span) | Record::AutoFold(span))) => span.handle == handle,
            (_, Some(Record::ForkStarted { handle: own, .. })) => *own == handle,
            (_, Some(Record::ForkEnded { handle: own, .. })) => *own == handle,
            _ => false,
        }
    })
}

impl Found {
    pub fn thread(&self) -> Ref<'_, Thread> {
        Ref::map(self.branch.borrow(), |branch| &branch[self.thread])
    }

    pub fn contents(&self) -> Contents {
        if let Some(fork) = &self.fork {
            return Contents {
                branch: fork.clone(),
                slots: fork.borrow().slots(..).collect(),
            };
        }
        let branch = self.branch.borrow();
        let thread = &branch[self.thread];
        // The model's fold also covers what auto-fold had taken from its span.
        let is_spanned = |at: SlotId| {
            let is_taken = |owner: ThreadId| branch[owner].kind == ThreadKind::AutoFold;
            (thread.about.first..=thread.about.last).contains(&branch[at].stamp)
                && branch[at].threads().any(is_taken)
        };
        let slots = if thread.kind == ThreadKind::Fold {
            branch
                .slots(..thread.at)
                .filter(|at| is_spanned(*at) || thread.members.binary_search(at).is_ok())
                .collect()
        } else {
            thread.members.clone()
        };
        Contents {
            branch: self.branch.clone(),
            slots,
        }
    }
}
