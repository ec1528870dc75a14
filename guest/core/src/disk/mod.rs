//! Knows which files changed, and when.
//!
//! A scan starts as a request goes out, and only if a tool may have changed something, so it runs
//! while the model answers. Only a tool that may change more waits for it.

mod crowd;
mod git;
mod hashes;
mod journal;
mod paths;
mod porcelain;
mod scanner;
mod tree;

use std::cell::{Ref, RefCell};
use std::ops::Range;
use std::rc::Rc;

use futures::future::{FutureExt, LocalBoxFuture, Shared};
use futures::lock::Mutex;

pub use journal::{Changes, Mark};
pub use paths::{Paths, bytes as name_bytes};

use crate::archive::{Archive, Thread, ThreadKind};
use crate::ports::Row;
use crate::runtime::Runtime;
use crate::session::record::{Gap, Scan};
use crate::session::{Action, Call, Record};
use journal::Journal;
use scanner::{Scanner, Suspects};

/// Starting a process blocks the host for a moment, so a scan lets the request go out first.
const REQUEST_MS: u32 = 15;

/// What a call may do to files.
#[derive(Clone, Default)]
pub struct Effect {
    pub files: Vec<String>,
    pub read_only: bool,
    /// It changes no file but those that it names.
    confined: bool,
}

/// The branch as a scan began.
struct Began {
    generation: u32,
    /// The id of its leaf.
    after: Option<String>,
}

pub struct Disk {
    pub paths: Paths,
    runtime: Runtime,
    archive: Rc<Archive>,
    journal: RefCell<Journal>,
    suspects: RefCell<Suspects>,
    scanner: Mutex<Scanner>,

    /// The newest scan. Each waits for the one before it.
    running: RefCell<Shared<LocalBoxFuture<'static, ()>>>,
}

impl Disk {
    pub fn new(runtime: Runtime, archive: Rc<Archive>, paths: Paths) -> Rc<Self> {
        let scanner = Scanner::new(runtime.clone()).into();
        let running = async {}.boxed_local().shared().into();
        let suspects = Suspects {
            everything: true,
            ..Suspects::default()
        }
        .into();
        Rc::new(Self {
            paths,
            runtime,
            archive,
            journal: Default::default(),
            suspects,
            scanner,
            running,
        })
    }

    pub fn effect(&self, call: &Call) -> Effect {
        let uses = call.touches();
        // What a command merely produces or removes, such as an ignored log, is not in use.
        let is_used = |action: &Action| match action {
            Action::Name => false,
            Action::Change | Action::Delete => call.command().is_none(),
            _ => true,
        };
        let mut files: Vec<String> = uses
            .iter()
            .filter(|used| is_used(&used.action))
            .map(|used| self.paths.name(&used.path))
            .collect();
        files.dedup();
        let confined = matches!(call.name.as_str(), "edit" | "write")
            && uses.iter().any(|used| used.action.changes_file());
        Effect {
            files,
            read_only: call.is_read_only(),
            confined,
        }
    }

    /// The files that a thread relied on. pi lists a compaction's as the model wrote them.
    pub fn files_of<'a>(&'a self, thread: &'a Thread) -> impl Iterator<Item = String> + 'a {
        let name = |file: &String| {
            if thread.kind == ThreadKind::Compacted {
                self.paths.name(file)
            } else {
                file.clone()
            }
        };
        thread.about.files.iter().map(name)
    }

    /// Holds a tool back until the disk as it was is on record.
    pub async fn before(&self, effect: &Effect) {
        if !effect.read_only {
            self.settled().await;
            let read = self.suspects.borrow().read.clone();
            self.scanner
                .lock()
                .await
                .watch(effect.files.iter().chain(&read));
        }
    }

    pub fn after(&self, effect: &Effect) {
        let mut suspects = self.suspects.borrow_mut();
        suspects.everything |= !effect.read_only && !effect.confined;
        let named = if effect.read_only {
            &mut suspects.read
        } else {
            &mut suspects.changed
        };
        named.extend(effect.files.iter().cloned());
    }

    /// Starts a scan of the whole tree, for when anyone may have changed anything.
    pub fn scan_all(self: &Rc<Self>) {
        self.suspects.borrow_mut().everything = true;
        self.scan();
    }

    /// Starts a scan if a tool has given cause.
    pub fn scan(self: &Rc<Self>) {
        let suspects = self.suspects.take();
        if !suspects.everything && suspects.changed.is_empty() && suspects.read.is_empty() {
            return;
        }
        let began = {
            let branch = self.archive.active();
            Began {
                generation: branch.version().generation,
                after: branch
                    .leaf()
                    .map(|leaf| branch.log().head(leaf).id.to_string()),
            }
        };
        let disk = self.clone();
        let work = self
            .settled()
            .then(|()| async move { disk.record_scan(suspects, began).await });
        *self.running.borrow_mut() = work.boxed_local().shared();
        // Whoever waits for it starts it at once.
        let scan = self.settled();
        let jobs = &self.runtime.jobs;
        jobs.spawn(jobs.sleep(REQUEST_MS).then(|_| scan));
    }

    /// What cannot be recorded is left to the next scan.
    async fn record_scan(&self, suspects: Suspects, began: Began) {
        let known = self.journal().known.clone();
        let scan = self
            .scanner
            .lock()
            .await
            .scan(&self.paths, &known, &suspects)
            .await;
        let is_delayed = scan.gap == Some(Gap::Delayed);
        let is_news = scan != Scan::default() || known.delayed;
        // After a jump it would be a difference from the wrong state.
        let mut is_recorded = self.archive.active().version().generation == began.generation;
        if is_recorded
            && is_news
            && let Err(error) = self.archive.append(&Record::Disk(Scan {
                after: began.after,
                ..scan
            }))
        {
            self.runtime.warn_once(error.to_string());
            is_recorded = false;
        }
        let mut next = self.suspects.borrow_mut();
        next.everything |= is_delayed || !is_recorded;
        if !is_recorded {
            next.read
                .extend(suspects.read.into_iter().chain(suspects.changed));
        }
    }

    /// A scan of everything takes only a few milliseconds here.
    pub fn is_small(&self) -> bool {
        self.scanner
            .try_lock()
            .is_some_and(|scanner| scanner.is_small())
    }

    /// Ends when every scan begun so far has.
    pub fn settled(&self) -> impl Future<Output = ()> + use<> {
        self.running.borrow().clone()
    }

    fn journal(&self) -> Ref<'_, Journal> {
        self.journal.borrow_mut().follow(&self.archive.active());
        self.journal.borrow()
    }

    /// Where the journal stood when this row was written.
    pub fn mark_at(&self, row: Row) -> Mark {
        self.journal().mark_at(row)
    }

    pub fn mark(&self) -> Mark {
        self.mark_at(Row::MAX)
    }

    pub fn changes(&self, marks: Range<Mark>) -> Changes {
        self.journal().changes(marks)
    }

    pub fn changes_since(&self, row: Row) -> Changes {
        self.changes(self.mark_at(row)..Mark::END)
    }
}
