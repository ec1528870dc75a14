//! Context windows without summaries. Off until the user turns it on.
//!
//! This file switches the feature: the four tools and their contract come and go together, and
//! never in the middle of a run that has been promised them.

mod config;
mod ledger;
mod lookup;
mod notes;
mod opening;
mod tools;
mod unread;
mod window;

use std::cell::{Cell, Ref, RefCell};
use std::rc::Rc;

use crate::archive::Archive;
use crate::disk::Disk;
use crate::jobs::Jobs;
use crate::session::Record;
use crate::views::RolloverState;
use crate::{toolbox, wording};
use ledger::Ledger;

const START: &str = "context_management_start_new_context";
const REMAINING: &str = "context_management_get_context_remaining";
const RECALL: &str = "context_management_recall_context";
const UPDATE_NOTES: &str = "context_management_update_notes";
const TOOLS: [&str; 4] = [START, REMAINING, RECALL, UPDATE_NOTES];

pub struct Rollover {
    jobs: Rc<Jobs>,
    archive: Rc<Archive>,
    disk: Rc<Disk>,
    ledger: RefCell<Ledger>,
    may_start_runs: bool,
    /// The setting, and whether the tools are on. They differ until a run settles.
    enabled: Cell<bool>,
    active: Cell<bool>,
    running: Cell<bool>,
    drafted: Cell<bool>,
    recovering: Cell<bool>,
    /// The first window's id until a record has it.
    first_window: String,
}

impl Rollover {
    pub fn open(
        jobs: Rc<Jobs>,
        archive: Rc<Archive>,
        disk: Rc<Disk>,
        may_start_runs: bool,
    ) -> Rc<Self> {
        let rollover = Rc::new(Self {
            jobs,
            archive,
            disk,
            ledger: Default::default(),
            may_start_runs,
            enabled: false.into(),
            active: false.into(),
            running: false.into(),
            drafted: false.into(),
            recovering: false.into(),
            first_window: uuid::Uuid::new_v4().to_string(),
        });
        rollover.enabled.set(rollover.load());
        rollover.activate();
        rollover.recover();
        rollover
    }

    fn load(&self) -> bool {
        config::load(&*self.jobs.host)
            .inspect_err(|broken| self.jobs.warn_once(broken.clone()))
            .unwrap_or(false)
    }

    pub fn reload(&self) {
        self.switch(self.load());
    }

    pub fn set(&self, enabled: bool) -> Result<String, String> {
        config::save(&*self.jobs.host, enabled)?;
        self.switch(enabled);
        Ok(self.state().description)
    }

    /// Turned on at idle, the contract waits for the next prompt. Turned off in a run, the tools
    /// stay until it settles.
    fn switch(&self, enabled: bool) {
        self.enabled.set(enabled);
        self.activate();
        if enabled == self.running.get() {
            self.publish();
        }
    }

    pub fn state(&self) -> RolloverState {
        let state = match (self.enabled.get(), self.active.get()) {
            (true, _) if self.is_working() => say!(
                "rollover-state-on",
                window = self.window(),
                notes = wording::count(self.ledger().notes.newest_first().len(), "note")
            ),
            (true, _) => say!("rollover-state-blocked"),
            (false, true) => say!("rollover-state-ending"),
            (false, false) => say!("rollover-state-off"),
        };
        let description = say!(
            "rollover-state",
            state,
            path = self.jobs.host.config_path(config::FILE)
        );
        RolloverState {
            enabled: self.enabled.get(),
            description,
        }
    }

    pub fn is_active(&self) -> bool {
        self.active.get()
    }

    pub fn run_starts(&self) {
        self.running.set(true);
        self.publish();
    }

    pub fn run_settles(&self) {
        self.running.set(false);
        self.check_draft();
        if !self.enabled.get() {
            self.publish();
        }
    }

    fn activate(&self) {
        if !self.enabled.get() || self.active.get() {
            return;
        }
        let host = &*self.jobs.host;
        if let Some(name) = toolbox::taken(host, &TOOLS).first() {
            return self.jobs.warn_once(say!("rollover-clash", name));
        }
        toolbox::declare(host, &TOOLS);
        host.set_active(&TOOLS.map(String::from), true);
        self.active.set(true);
        self.jobs.warn_once(say!("rollover-experimental"));
    }

    /// Tells the model of any change, and only then takes the tools away.
    fn publish(&self) {
        let (working, contract) = (self.is_working(), self.ledger().contract);
        let stands = contract.is_some_and(|(active, row)| {
            active && (!working || self.archive.main.borrow().shows_notice(row))
        });
        if stands != working {
            let text = if working {
                say!("contract-notice", contract = say!("contract"))
            } else {
                say!("contract-ended")
            };
            self.tell_model(
                &Record::Contract {
                    active: working,
                    window: self.window(),
                },
                text,
            );
        }
        if !self.enabled.get() && self.active.take() {
            self.jobs.host.set_active(&TOOLS.map(String::from), false);
        }
    }

    fn tell_model(&self, record: &Record, text: String) {
        if let Err(error) = self.archive.active().tell_model(record, text) {
            self.jobs
                .warn_once(say!("notice-failed", cause = crate::error::cause(&error)));
        }
    }

    /// It is on, and nobody has taken any of its tools away.
    fn is_working(&self) -> bool {
        self.enabled.get()
            && self.active.get()
            && toolbox::offered(&*self.jobs.host, &TOOLS).len() == TOOLS.len()
    }

    fn ledger(&self) -> Ref<'_, Ledger> {
        self.ledger.borrow_mut().follow(&self.archive.active());
        self.ledger.borrow()
    }

    fn window(&self) -> String {
        self.ledger()
            .window
            .clone()
            .unwrap_or_else(|| self.first_window.clone())
    }
}
