//! Joins the features, and says what happens at each moment of the agent's life.

mod calls;
mod commands;
mod context;
mod delivery;
mod folding;
mod imitation;
mod overview;
mod pages;
mod savings;
mod setup;
mod shelves;
mod steering;
mod summaries;
mod turns;

use std::cell::{Cell, Ref, RefCell};
use std::rc::Rc;

use crate::Options;
use crate::anchor::Anchor;
use crate::archive::Archive;
use crate::cues;
use crate::disk::{Disk, Paths};
use crate::fold::Foldable;
use crate::fold::auto::AutoFold;
use crate::fold::policy::need::Forecast;
use crate::fork::Running;
use crate::hooks::{CompactionChoice, CompactionReason, RunCause};
use crate::ports::Host;
use crate::project::Project;
use crate::recall::Recall;
use crate::rollover::Rollover;
use crate::runtime::Runtime;
use crate::session::Record;
use calls::Calls;
use delivery::Delivery;
use setup::Setup;

pub struct Engine {
    pub runtime: Runtime,
    pub rollover: Rc<Rollover>,
    pub archive: Rc<Archive>,
    pub project: Rc<Project>,
    disk: Rc<Disk>,
    recall: Rc<Recall>,
    running: Running,
    setup: RefCell<Setup>,
    auto_fold: RefCell<AutoFold>,
    anchor: RefCell<Anchor>,
    calls: RefCell<Calls>,
    delivery: RefCell<Delivery>,
    /// The host draws each fold from its entry, so none is announced.
    host_draws_folds: Cell<bool>,
}

impl Engine {
    pub fn open(host: Rc<dyn Host>, options: Options) -> Rc<Self> {
        let runtime = Runtime::new(host.clone());
        let archive = Rc::new(Archive::new(host.clone()));
        let disk = Disk::new(
            runtime.clone(),
            archive.clone(),
            Paths::new(&options.cwd, &options.home),
        );
        setup::declare_tools(&runtime);
        let engine = Rc::new(Self {
            rollover: Rollover::open(
                runtime.clone(),
                archive.clone(),
                disk.clone(),
                options.may_start_runs,
            ),
            recall: Rc::new(Recall::new(runtime.clone(), archive.clone(), disk.clone())),
            project: Rc::new(Project::new(runtime.clone())),
            setup: Setup::read(&runtime).into(),
            runtime,
            archive,
            disk,
            running: Running::default(),
            auto_fold: AutoFold::new(options.tuning).into(),
            anchor: RefCell::default(),
            calls: RefCell::default(),
            delivery: RefCell::default(),
            host_draws_folds: Cell::new(false),
        });
        host.redraw();
        engine
    }

    fn refresh(&self) {
        self.setup.replace(Setup::read(&self.runtime));
    }

    fn setup(&self) -> Ref<'_, Setup> {
        self.setup.borrow()
    }

    fn foldable(&self) -> Foldable<'_> {
        Foldable {
            branch: self.archive.shared(),
            disk: &self.disk,
            host: &*self.runtime.host,
            marks: None,
        }
    }

    pub fn watch_forecasts(&self, watcher: Box<dyn Fn(Forecast)>) {
        self.auto_fold.borrow_mut().watch(watcher);
    }

    pub fn branch_changed(&self) {
        self.auto_fold.borrow_mut().forget();
        self.delivery.borrow_mut().trust_again();
        self.runtime.host.redraw();
    }

    pub fn run_starts(&self, cause: RunCause) -> Option<String> {
        self.refresh();
        self.rollover.run_starts();
        let setup = self.setup();
        let section = setup.section()?;
        // The user may have edited anything since the last run.
        self.disk.scan_all();
        if cause == RunCause::User && setup.settings.open_reminder {
            let reminder = cues::reminder(
                &self.archive.active(),
                setup.settings.open_reminder_max_tokens,
            );
            self.tell_model(&Record::Reminder, reminder);
        }
        Some(section)
    }

    pub fn run_settles(&self) {
        self.calls.borrow_mut().run_settles();
        self.rollover.run_settles();
    }

    pub fn compaction_starts(&self, reason: CompactionReason) -> CompactionChoice {
        self.refresh();
        self.rollover
            .forced(reason, self.setup().usable().unwrap_or(u32::MAX))
    }

    fn tell_model(&self, record: &Record, text: Option<String>) {
        let Some(text) = text else { return };
        if let Err(cause) = self.archive.active_mut().tell_model(record, text) {
            self.runtime.warn_once(say!("notice-failed", cause));
        }
    }

    pub fn compacted(&self) {
        if self.setup().settings.compaction_notice && self.setup().offers("recall") {
            let notice = cues::compaction_notice(&self.archive.active());
            self.tell_model(&Record::CompactionNotice, notice);
        }
        self.rollover.compaction_ended();
        self.runtime.host.redraw();
    }
}
