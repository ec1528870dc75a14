//! Joins the features, and says what happens at each moment of the agent's life.

mod calls;
mod commands;
mod overview;
mod savings;
mod summaries;
mod turns;

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use hashbrown::HashMap;
use serde_json::Value;

use crate::anchor::Anchor;
use crate::archive::Archive;
use crate::cues::{self, TouchCues};
use crate::disk::{Disk, Paths};
use crate::fold::auto::AutoFold;
use crate::fold::{Workbench, manual};
use crate::fork::Running;
use crate::hooks::{CompactionChoice, CompactionReason};
use crate::jobs::Jobs;
use crate::ports::{Host, ModelInfo};
use crate::recall::Recall;
use crate::rollover::Rollover;
use crate::session::Record;
use crate::settings::Settings;
use crate::{toolbox, wording};

const TOOLS: [&str; 4] = ["fold", "recall", "ask", "fork"];

/// pi keeps an idle cache warm for this long, and one whose life is unknown is given an hour.
const WARMED_MS: f64 = 30.0 * 60_000.0;
const UNKNOWN_CACHE_LIFE_MS: u32 = 60 * 60_000;

pub struct Engine {
    pub jobs: Rc<Jobs>,
    pub rollover: Rc<Rollover>,
    pub archive: Rc<Archive>,
    disk: Rc<Disk>,
    recall: Rc<Recall>,
    running: Running,
    /// These three are read as a run starts, and when its prompt changes.
    settings: RefCell<Rc<Settings>>,
    offered: RefCell<Vec<String>>,
    model: RefCell<Option<ModelInfo>>,
    auto_fold: RefCell<AutoFold>,
    anchor: RefCell<Anchor>,
    touch_cues: RefCell<TouchCues>,
    siblings: RefCell<manual::Siblings>,
    /// By id, the tool calls whose results have not been stamped.
    calls: RefCell<HashMap<String, calls::InFlight>>,
    /// A tool of this turn has asked for entries to be appended at its end.
    turn_has_work: Cell<bool>,
    /// Batches of edits in a row that never reached the log.
    unheeded: Cell<u32>,
    cache_is_cold: Cell<bool>,
    /// The branch's epoch when the last request went out, and whether the view changed before its response came.
    sent_epoch: Cell<u32>,
    overtaken: Cell<bool>,
}

impl Engine {
    pub fn open(host: Rc<dyn Host>, options: crate::Options) -> Rc<Self> {
        let crate::Options {
            cwd,
            home,
            may_start_runs,
            tuning,
        } = options;
        let (cwd, home) = (&cwd, &home);
        let (jobs, archive) = (Jobs::new(host.clone()), Rc::new(Archive::new(host.clone())));
        let disk = Disk::new(jobs.clone(), archive.clone(), Paths::new(cwd, home));
        // Without our `recall`, nothing that the other three archive could be found again.
        let taken = toolbox::taken(&*host, &TOOLS);
        let lost: Vec<&str> = TOOLS
            .into_iter()
            .filter(|name| taken.iter().any(|taken| taken == name || taken == "recall"))
            .collect();
        toolbox::declare(
            &*host,
            &TOOLS
                .into_iter()
                .filter(|name| !lost.contains(name))
                .collect::<Vec<_>>(),
        );
        if !taken.is_empty() {
            jobs.warn_once(say!(
                "tool-clash",
                taken = wording::list(&taken, 4),
                lost = wording::list(&lost, 4)
            ));
        }
        let engine = Rc::new(Self {
            rollover: Rollover::open(jobs.clone(), archive.clone(), disk.clone(), may_start_runs),
            recall: Rc::new(Recall::new(jobs.clone(), archive.clone(), disk.clone())),
            jobs,
            archive,
            disk,
            running: Default::default(),
            settings: Rc::new(Settings::parse(&Value::Null).0).into(),
            offered: Default::default(),
            model: Default::default(),
            auto_fold: AutoFold::new(tuning).into(),
            anchor: Default::default(),
            touch_cues: Default::default(),
            siblings: Default::default(),
            calls: Default::default(),
            turn_has_work: Default::default(),
            unheeded: Default::default(),
            cache_is_cold: Default::default(),
            sent_epoch: Default::default(),
            overtaken: Default::default(),
        });
        engine.refresh();
        host.redraw();
        engine
    }

    pub fn host_had_control(&self) {
        self.archive.behind.set(true);
    }
    pub fn advance(&self) {
        self.jobs.advance()
    }
    pub fn rollover(&self) -> &Rollover {
        &self.rollover
    }
    pub fn compaction_failed(&self) {
        self.rollover.compaction_ended()
    }
    pub fn resume(&self, t: crate::ports::Ticket, o: crate::ports::Outcome) {
        self.jobs.resume(t, o)
    }
    pub fn cancel(&self, j: crate::ports::JobId) {
        self.jobs.cancel(j)
    }
    fn refresh(&self) {
        let host = &*self.jobs.host;
        let (settings, complaints) =
            Settings::parse(&rmp_serde::from_slice(&host.settings()).unwrap_or_default());
        complaints
            .into_iter()
            .for_each(|complaint| self.jobs.warn_once(complaint));
        self.settings.replace(settings.into());
        self.offered.replace(toolbox::offered(host, &TOOLS));
        self.model.replace(host.current());
    }

    fn offers(&self, name: &str) -> bool {
        self.offered.borrow().iter().any(|offered| offered == name)
    }

    fn settings(&self) -> Rc<Settings> {
        self.settings.borrow().clone()
    }

    /// The context size at which pi compacts.
    fn usable(&self) -> Option<u32> {
        self.model
            .borrow()
            .as_ref()
            .map(|model| self.settings().usable_window(model))
    }

    fn line(&self) -> Workbench<'_> {
        drop(self.archive.active());
        Workbench {
            branch: &self.archive.main,
            disk: &self.disk,
            host: &*self.jobs.host,
            marks: None,
        }
    }

    fn section(&self) -> Option<String> {
        let parts = [
            self.offers("recall").then(|| say!("section-archive")),
            self.offers("fold").then(|| say!("section-fold")),
            self.offers("fork").then(|| say!("section-fork")),
        ];
        Some(parts.into_iter().flatten().collect::<Vec<_>>().join("\n"))
            .filter(|section| !section.is_empty())
    }

    pub fn branch_changed(&self) {
        self.auto_fold.borrow_mut().forget();
        self.unheeded.take();
        self.jobs.host.redraw();
    }

    pub fn run_starts(&self, cause: crate::hooks::RunCause) -> Option<String> {
        let from_user = cause == crate::hooks::RunCause::User;
        self.refresh();
        self.rollover.run_starts();
        let section = self.section()?;
        // The user may have edited anything since the last run.
        self.disk.scan_all();
        let (settings, host) = (self.settings(), &self.jobs.host);
        if from_user && settings.open_reminder {
            let reminder =
                cues::reminder(&self.archive.active(), settings.open_reminder_max_tokens);
            self.tell_model(&Record::Reminder, reminder);
        }
        let branch = self.archive.active();
        let answered = branch.last_response.and_then(|at| {
            branch
                .log
                .value(branch.slots[at].row, "/message/timestamp")
                .as_f64()
        });
        let life = self
            .model
            .borrow()
            .as_ref()
            .and_then(|model| model.cache_life_ms)
            .unwrap_or(UNKNOWN_CACHE_LIFE_MS);
        self.cache_is_cold
            .set(answered.is_some_and(|then| host.now() - then > f64::from(life) + WARMED_MS));
        Some(section)
    }

    pub fn run_settles(&self) {
        self.calls.take();
        self.rollover.run_settles();
    }

    pub fn compaction_starts(&self, reason: CompactionReason) -> CompactionChoice {
        self.refresh();
        self.rollover
            .forced(reason, self.usable().unwrap_or(u32::MAX))
    }

    fn tell_model(&self, record: &Record, text: Option<String>) {
        let Some(text) = text else { return };
        if let Err(error) = self.archive.active().tell_model(record, text) {
            self.jobs
                .warn_once(say!("notice-failed", cause = crate::error::cause(&error)));
        }
    }

    pub fn compacted(&self) {
        if self.settings().compaction_notice && self.offers("recall") {
            let notice = cues::compaction_notice(&self.archive.active());
            self.tell_model(&Record::CompactionNotice, notice);
        }
        self.rollover.compaction_ended();
        self.jobs.host.redraw();
    }
}
