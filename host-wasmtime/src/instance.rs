//! One instance of the component, serving one session through the hooks.

use std::path::{Path, PathBuf};

use serde_json::Value;
use wasmtime::{Result, Store};

use crate::host::{Host, State};
use crate::tickets::{Pending, Ready};
use crate::wit::tools::Definition;
use crate::wit::types::PortError;
use crate::wit::waiting::{Outcome, Part, Reply};
use crate::wit::{self, hooks, views};

/// JSON as the interfaces' `packed`.
pub fn pack(value: &Value) -> Vec<u8> {
    rmp_serde::to_vec(value).expect("JSON always packs")
}

/// docs/embedding.md gives the order in which to call its hooks.
pub struct Pleat {
    store: Store<State>,
    exports: wit::Pleat,
    last_job: u32,
}

/// Does a side request or runs a tool for a fork.
pub type Serve<'a> = dyn FnMut(&mut Pleat, Pending) -> Result<Outcome> + 'a;

impl Pleat {
    pub(crate) fn open(linked: &wit::PleatPre<State>, state: State) -> Result<Self> {
        let or_root = |folder: &Option<PathBuf>| {
            let folder = folder.as_deref().unwrap_or(Path::new("/"));
            folder.to_string_lossy().into_owned()
        };
        let cwd = or_root(&state.host.cwd);
        let home = or_root(&state.host.home);
        let mut store = Store::new(linked.engine(), state);
        let exports = linked.instantiate(&mut store)?;
        let mut pleat = Self {
            store,
            exports,
            last_job: 0,
        };
        pleat.hooks(|hooks, store| hooks.call_open(store, &cwd, &home, true))?;
        Ok(pleat)
    }

    /// Call it for each prompt. It returns the section to add to the system prompt.
    pub fn run_starts(&mut self, from_user: bool) -> Result<Option<String>> {
        self.hooks(|hooks, store| hooks.call_run_starts(store, from_user))
    }

    /// The component's tools that the model should be offered now.
    pub fn tools(&self) -> Vec<&Definition> {
        let host = &self.store.data().host;
        let is_offered = |definition: &&Definition| {
            let mut tools = host.tools.iter();
            tools.any(|tool| tool.name == definition.name && tool.ours && tool.active)
        };
        host.definitions.iter().filter(is_offered).collect()
    }

    pub fn host(&mut self) -> &mut Host {
        &mut self.store.data_mut().host
    }

    pub fn hooks<T>(
        &mut self,
        call: impl FnOnce(&hooks::Guest, &mut Store<State>) -> Result<T>,
    ) -> Result<T> {
        call(self.exports.pleat_core_hooks(), &mut self.store)
    }

    pub fn views<T>(
        &mut self,
        call: impl FnOnce(&views::Guest, &mut Store<State>) -> Result<T>,
    ) -> Result<T> {
        call(self.exports.pleat_core_views(), &mut self.store)
    }

    /// Calls a tool that needs neither a model nor other tools, and returns its text.
    pub fn text_of(&mut self, tool: &str, arguments: &Value) -> Result<String> {
        let start = |hooks: &hooks::Guest, store: &mut Store<State>, job| {
            hooks.call_call_tool(store, job, "", tool, &pack(arguments))
        };
        let reply = self.job(start, &mut |_, _| {
            Ok(Outcome::Failed(PortError::Unavailable))
        })?;
        let texts = reply.content.into_iter().filter_map(|part| {
            if let Part::Text(text) = part {
                Some(text)
            } else {
                None
            }
        });
        Ok(texts.collect::<Vec<_>>().join("\n"))
    }

    /// Starts a job, and serves its tickets until it finishes.
    pub fn job(
        &mut self,
        start: impl FnOnce(&hooks::Guest, &mut Store<State>, u32) -> Result<()>,
        serve: &mut Serve,
    ) -> Result<Reply> {
        self.last_job += 1;
        let job = self.last_job;
        self.hooks(|hooks, store| start(hooks, store, job))?;
        loop {
            if let Some(reply) = self.store.data_mut().finished.remove(&job) {
                return Ok(reply);
            }
            wasmtime::ensure!(self.serve_one(serve)?, "a job waits for nothing");
        }
    }

    /// Waits for one ticket and serves it. False if there is none.
    pub fn serve_one(&mut self, serve: &mut Serve) -> Result<bool> {
        let Some(ready) = self.store.data_mut().tickets.wait() else {
            return Ok(false);
        };
        self.resume(ready, serve)?;
        Ok(true)
    }

    /// Serves the tickets that need no waiting, which lets background work go on between hooks.
    pub fn serve_ready(&mut self, serve: &mut Serve) -> Result<()> {
        while let Some(ready) = self.store.data_mut().tickets.poll() {
            self.resume(ready, serve)?;
        }
        Ok(())
    }

    fn resume(&mut self, ready: Ready, serve: &mut Serve) -> Result<()> {
        let (ticket, outcome) = match ready {
            Ready::Ended { ticket, outcome } => (ticket, outcome),
            Ready::ForEmbedder { ticket, work } => (ticket, serve(self, work)?),
        };
        self.hooks(|hooks, store| hooks.call_resume(store, ticket, &outcome))
    }
}
