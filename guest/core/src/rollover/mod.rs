//! Context windows without summaries. Off until the user turns it on.
//!
//! This file switches the feature: the four tools and their contract come and go together, and
//! never in the middle of a run that has been promised them.

mod config;
mod ledger;
mod lookup;
mod notes;
mod opening;
mod recovery;
mod tools;
mod unread;
mod window;

use std::cell::{Cell, Ref, RefCell};
use std::rc::Rc;

use crate::archive::Archive;
use crate::disk::Disk;
use crate::error::Result;
use crate::runtime::Runtime;
use crate::session::Record;
use crate::views::RolloverState;
use crate::{toolbox, wording};
use ledger::Ledger;

const START: &str = "context_management_start_new_context";
const REMAINING: &str = "context_management_get_context_remaining";
const RECALL: &str = "context_management_recall_context";
const UPDATE_NOTES: &str = "context_management_update_notes";
const TOOLS: [&str; 4] = [START, REMAINING, RECALL, UPDATE_NOTES];

/// The setting, and what has come of it.
#[derive(Clone, Copy, PartialEq)]
enum Switch {
    Off,
    /// On, but another extension has one of the tools' names.
    Blocked,
    On,
    /// Turned off in a run, which keeps the tools until it settles.
    Ending,
}

#[derive(Clone, Copy, PartialEq)]
enum Agent {
    Idle,
    Running,
}

/// A rollover that the host has been handed, and has not yet stored.
#[derive(Clone, Copy, PartialEq)]
enum Handover {
    None,
    /// As a draft at the end of a turn.
    Drafted,
    /// As a compaction that we started after a restart.
    Recovering,
}

pub struct Rollover {
    runtime: Runtime,
    archive: Rc<Archive>,
    disk: Rc<Disk>,
    ledger: RefCell<Ledger>,
    may_start_runs: bool,
    switch: Cell<Switch>,
    agent: Cell<Agent>,
    handover: Cell<Handover>,
    /// The first window's id until a record has it.
    first_window: String,
}

impl Rollover {
    pub fn open(
        runtime: Runtime,
        archive: Rc<Archive>,
        disk: Rc<Disk>,
        may_start_runs: bool,
    ) -> Rc<Self> {
        let rollover = Rc::new(Self {
            runtime,
            archive,
            disk,
            ledger: RefCell::default(),
            may_start_runs,
            switch: Switch::Off.into(),
            agent: Agent::Idle.into(),
            handover: Handover::None.into(),
            first_window: uuid::Uuid::new_v4().to_string(),
        });
        if rollover.load() {
            rollover.turn_on();
        }
        rollover.recover();
        rollover
    }

    fn load(&self) -> bool {
        config::load(&*self.runtime.host).unwrap_or_else(|broken| {
            self.runtime.warn_once(broken.to_string());
            false
        })
    }

    pub fn reload(&self) {
        self.apply(self.load());
    }

    pub fn set(&self, enabled: bool) -> Result<String> {
        config::save(&*self.runtime.host, enabled)?;
        self.apply(enabled);
        Ok(self.state().description)
    }

    /// Turned on at idle, the contract waits for the next prompt. Turned off in a run, the tools
    /// stay until it settles.
    fn apply(&self, enabled: bool) {
        if enabled {
            self.turn_on();
        } else {
            self.switch.set(if self.is_active() {
                Switch::Ending
            } else {
                Switch::Off
            });
        }
        if enabled == (self.agent.get() == Agent::Running) {
            self.publish();
        }
    }

    fn turn_on(&self) {
        let host = &*self.runtime.host;
        if !self.is_active() {
            if let Some(name) = toolbox::taken(host, &TOOLS).first() {
                self.switch.set(Switch::Blocked);
                return self.runtime.warn_once(say!("rollover-clash", name));
            }
            toolbox::declare(host, &TOOLS);
            host.set_active(&TOOLS.map(String::from), true);
            self.runtime.warn_once(say!("rollover-experimental"));
        }
        self.switch.set(Switch::On);
    }

    pub fn state(&self) -> RolloverState {
        let state = match self.switch.get() {
            Switch::On if self.is_working() => {
                let notes = wording::count(self.ledger().notes.newest_first().len(), "note");
                say!("rollover-state-on", window = self.window(), notes)
            }
            Switch::On | Switch::Blocked => say!("rollover-state-blocked"),
            Switch::Ending => say!("rollover-state-ending"),
            Switch::Off => say!("rollover-state-off"),
        };
        let path = self.runtime.host.config_path(config::FILE);
        RolloverState {
            enabled: self.is_enabled(),
            description: say!("rollover-state", state, path),
        }
    }

    /// Each name with its text, newest first.
    pub fn notes(&self) -> Vec<(String, String)> {
        let ledger = self.ledger();
        let notes = ledger.notes.newest_first().into_iter();
        notes
            .map(|(name, text)| (name.to_owned(), text.to_owned()))
            .collect()
    }

    fn is_enabled(&self) -> bool {
        matches!(self.switch.get(), Switch::On | Switch::Blocked)
    }

    /// The tools are on.
    pub fn is_active(&self) -> bool {
        matches!(self.switch.get(), Switch::On | Switch::Ending)
    }

    pub fn run_starts(&self) {
        self.agent.set(Agent::Running);
        self.publish();
    }

    pub fn run_settles(&self) {
        self.agent.set(Agent::Idle);
        self.check_draft();
        if !self.is_enabled() {
            self.publish();
        }
    }

    /// Tells the model of any change, and only then takes the tools away.
    fn publish(&self) {
        let active = self.is_working();
        let promised_at = self.ledger().promised_at;
        let stands =
            promised_at.is_some_and(|row| !active || self.archive.active().shows_notice(row));
        if stands != active {
            let text = if active {
                say!("contract-notice", contract = say!("contract"))
            } else {
                say!("contract-ended")
            };
            self.tell_model(
                &Record::Contract {
                    active,
                    window: self.window(),
                },
                text,
            );
        }
        if self.switch.get() == Switch::Ending {
            self.switch.set(Switch::Off);
            self.runtime
                .host
                .set_active(&TOOLS.map(String::from), false);
        }
    }

    fn tell_model(&self, record: &Record, text: String) {
        if let Err(cause) = self.archive.active_mut().tell_model(record, text) {
            self.runtime.warn_once(say!("notice-failed", cause));
        }
    }

    /// It is on, and nobody has taken any of its tools away.
    fn is_working(&self) -> bool {
        self.switch.get() == Switch::On
            && toolbox::offered(&*self.runtime.host, &TOOLS).len() == TOOLS.len()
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
