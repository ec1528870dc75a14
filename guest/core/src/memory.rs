//! A host that keeps everything in memory, for tests, replay and embedding.

use std::cell::{RefCell, RefMut};
use std::collections::{BTreeMap, VecDeque};

use serde_json::Value;

use crate::Pleat;
use crate::ports::{
    Agent, Clock, Definition, Entries, JobId, Level, Model, ModelInfo, Node, Notice, Outcome,
    PortError, Reply, Row, Storage, Ticket, ToolState, Tools, User, Workspace,
};
use crate::session::MemoryLog;

/// It has no git. Its clock stands still unless it is set, and timers run out once nothing else can run.
#[derive(Default)]
pub struct MemoryHost {
    /// The session.
    pub log: MemoryLog,
    world: RefCell<World>,
}

/// Everything around the session, to set up and to look at.
#[derive(Default)]
pub struct World {
    /// Milliseconds since 1970.
    pub now: f64,
    /// The selected model.
    pub model: Option<ModelInfo>,
    /// In the shape of pi's `settings.json`.
    pub settings: Value,
    /// The agent's own tools, and then ours.
    pub tools: Vec<ToolState>,
    /// The tools that the core has declared.
    pub definitions: Vec<Definition>,
    /// Working files, by their path from the working directory.
    pub files: BTreeMap<String, String>,
    /// Side files and settings files, by name.
    pub stored: BTreeMap<String, String>,
    /// What the user has been told.
    pub notifications: Vec<String>,
    /// Messages with which the core has asked to start a run.
    pub notices: Vec<Notice>,
    pending: VecDeque<(Ticket, Work)>,
    finished: BTreeMap<u32, Reply>,
    serial: u32,
}

/// What a ticket stands for.
#[derive(Clone, Debug)]
pub enum Work {
    /// A wait of this many milliseconds.
    Timer(u32),
    /// A side request, as JSON.
    Model(String),
    /// A fork's call of one of the agent's tools.
    Tool {
        /// The tool.
        name: String,
        /// As JSON.
        arguments: String,
    },
}

impl MemoryHost {
    /// It must be let go of before the core is called.
    pub fn world(&self) -> RefMut<'_, World> {
        self.world.borrow_mut()
    }

    /// Runs a job that needs neither a model nor the agent's tools.
    pub fn job(&self, pleat: &Pleat, start: impl FnOnce(JobId)) -> Reply {
        self.serve_job(pleat, start, &mut |_| {
            Outcome::Failed(PortError::Unavailable)
        })
    }

    /// Runs a job to its end. `serve` does its side requests and tool calls.
    pub fn serve_job(
        &self,
        pleat: &Pleat,
        start: impl FnOnce(JobId),
        serve: &mut dyn FnMut(Work) -> Outcome,
    ) -> Reply {
        let job = self.world().next_serial();
        start(JobId(job));
        loop {
            if let Some(reply) = self.world().finished.remove(&job) {
                return reply;
            }
            assert!(
                self.serve_one(pleat, serve),
                "an unfinished job waits for a ticket"
            );
        }
    }

    /// Lets background work end.
    pub fn settle(&self, pleat: &Pleat) {
        while self.serve_one(pleat, &mut |_| Outcome::Failed(PortError::Unavailable)) {}
    }

    fn serve_one(&self, pleat: &Pleat, serve: &mut dyn FnMut(Work) -> Outcome) -> bool {
        let Some((ticket, work)) = self.world().take_soonest() else {
            return false;
        };
        let outcome = match work {
            Work::Timer(_) => Outcome::Elapsed,
            work => serve(work),
        };
        pleat.resume(ticket, outcome);
        true
    }
}

impl World {
    fn next_serial(&mut self) -> u32 {
        self.serial += 1;
        self.serial
    }

    fn start(&mut self, work: Work) -> Ticket {
        let ticket = Ticket(self.next_serial());
        self.pending.push_back((ticket, work));
        ticket
    }

    fn take_soonest(&mut self) -> Option<(Ticket, Work)> {
        let wait = |at: &usize| {
            if let (_, Work::Timer(ms)) = self.pending[*at] {
                ms
            } else {
                0
            }
        };
        let soonest = (0..self.pending.len()).min_by_key(wait)?;
        self.pending.remove(soonest)
    }

    fn file(&self, path: &[u8]) -> Option<&String> {
        self.files.get(str::from_utf8(path).ok()?)
    }
}

impl Entries for MemoryHost {
    fn leaf(&self) -> Option<Row> {
        self.log.leaf()
    }

    fn size(&self) -> u32 {
        self.log.size()
    }

    fn read(&self, rows: &[Row], fields: &[String], budget: u32) -> Vec<u8> {
        self.log.read(rows, fields, budget)
    }

    fn append(&self, custom_type: &str, data: &str) -> Result<(), PortError> {
        self.log.append(custom_type, data)
    }
}

impl Agent for MemoryHost {
    fn start_run(&self, notice: &Notice) {
        self.world().notices.push(notice.clone());
    }
}

impl Workspace for MemoryHost {
    fn inspect(&self, paths: &[Vec<u8>]) -> Vec<Node> {
        let world = self.world();
        let node = |text: &String| Node::File {
            size: text.len() as u64,
            look: text.clone(),
        };
        paths
            .iter()
            .map(|path| world.file(path).map_or(Node::Missing, node))
            .collect()
    }

    fn contents(&self, path: &[u8]) -> Result<Vec<u8>, PortError> {
        self.world()
            .file(path)
            .map(|text| text.clone().into_bytes())
            .ok_or(PortError::NotFound)
    }
}

impl Model for MemoryHost {
    fn current(&self) -> Option<ModelInfo> {
        self.world().model.clone()
    }

    fn complete(&self, messages: &str, _anchor: Option<u32>) -> Result<Ticket, PortError> {
        Ok(self.world().start(Work::Model(messages.to_owned())))
    }
}

impl Tools for MemoryHost {
    fn registered(&self) -> Vec<ToolState> {
        self.world().tools.clone()
    }

    fn declare(&self, definition: &Definition) {
        let mut world = self.world();
        if world.tools.iter().all(|tool| tool.name != definition.name) {
            world.tools.push(ToolState {
                name: definition.name.clone(),
                ours: true,
                active: true,
            });
            world.definitions.push(definition.clone());
        }
    }

    fn set_active(&self, names: &[String], active: bool) {
        for tool in self
            .world()
            .tools
            .iter_mut()
            .filter(|tool| names.contains(&tool.name))
        {
            tool.active = active;
        }
    }

    fn callable(&self, _job: JobId) -> Vec<String> {
        self.world()
            .tools
            .iter()
            .filter(|tool| !tool.ours)
            .map(|tool| tool.name.clone())
            .collect()
    }

    fn execute(&self, _job: JobId, name: &str, arguments: &str) -> Result<Ticket, PortError> {
        Ok(self.world().start(Work::Tool {
            name: name.to_owned(),
            arguments: arguments.to_owned(),
        }))
    }
}

impl Storage for MemoryHost {
    fn read_config(&self, name: &str) -> Result<String, PortError> {
        self.world()
            .stored
            .get(name)
            .cloned()
            .ok_or(PortError::NotFound)
    }

    fn write_config(&self, name: &str, text: &str) -> Result<(), PortError> {
        self.world().stored.insert(name.to_owned(), text.to_owned());
        Ok(())
    }
}

impl User for MemoryHost {
    fn settings(&self) -> Vec<u8> {
        rmp_serde::to_vec(&self.world().settings).expect("JSON always packs")
    }

    fn notify(&self, _level: Level, text: &str) {
        self.world().notifications.push(text.to_owned());
    }
}

impl Clock for MemoryHost {
    fn now(&self) -> f64 {
        self.world().now
    }

    fn timer(&self, ms: u32) -> Ticket {
        self.world().start(Work::Timer(ms))
    }

    fn abandon(&self, ticket: Ticket) {
        self.world().pending.retain(|(other, _)| *other != ticket);
    }

    fn finish(&self, job: JobId, reply: Reply) {
        self.world().finished.insert(job.0, reply);
    }
}
