//! Compiles the component, and runs one instance of it.

use std::io::Write;
use std::path::Path;
use std::process::{Command, Stdio};
use std::thread;

use serde_json::Value;
use wasmtime::component::{Component, HasSelf, Linker};
use wasmtime::error::Context;
use wasmtime::{Cache, CacheConfig, Config, Engine, Result, Store};

use crate::host::{Host, Pending, State};
use crate::wit::types::PortError;
use crate::wit::waiting::{Outcome, Part, Reply};
use crate::wit::{self, git, hooks, views};

pub fn pack(value: &Value) -> Vec<u8> {
    rmp_serde::to_vec(value).expect("JSON always packs")
}

pub struct Compiled(wit::PleatPre<State>);

impl Compiled {
    /// The file that `npm run build` makes, or the one that `PLEAT_WASM` names.
    pub fn built() -> Result<Self> {
        let root = Path::new(env!("CARGO_MANIFEST_DIR"))
            .ancestors()
            .nth(2)
            .context("the crate is two folders down")?;
        let file = std::env::var_os("PLEAT_WASM").map_or(root.join("dist/pleat.wasm"), Into::into);
        let mut cache = CacheConfig::new();
        cache.with_directory(root.join("target/wasmtime-cache"));
        let engine = Engine::new(Config::new().cache(Some(Cache::new(cache)?)))?;
        let component = Component::from_file(&engine, &file)
            .with_context(|| format!("cannot load {}: run `npm run build`", file.display()))?;
        let mut linker = Linker::new(&engine);
        wasmtime_wasi::p2::add_to_linker_sync(&mut linker)?;
        wit::Pleat::add_to_linker::<_, HasSelf<_>>(&mut linker, |state| state)?;
        Ok(Self(wit::PleatPre::new(
            linker.instantiate_pre(&component)?,
        )?))
    }

    pub fn open(&self, host: Host) -> Result<Pleat> {
        let cwd = host
            .cwd
            .as_ref()
            .map_or("/".into(), |cwd| cwd.to_string_lossy().into_owned());
        let wasi = wasmtime_wasi::WasiCtx::builder().inherit_stderr().build();
        let state = State {
            host,
            pending: Default::default(),
            finished: Default::default(),
            count: 0,
            wasi,
            table: Default::default(),
        };
        let mut store = Store::new(self.0.engine(), state);
        let exports = self.0.instantiate(&mut store)?;
        exports
            .pleat_core_hooks()
            .call_open(&mut store, &cwd, "/", true)?;
        Ok(Pleat { store, exports })
    }
}

pub struct Pleat {
    store: Store<State>,
    exports: wit::Pleat,
}

/// Does a side request or runs a tool for a fork.
pub type Serve<'a> = dyn FnMut(&mut Pleat, Pending) -> Result<Outcome> + 'a;

impl Pleat {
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
        self.store.data_mut().count += 1;
        let job = self.store.data().count;
        self.hooks(|hooks, store| start(hooks, store, job))?;
        loop {
            if let Some(reply) = self.store.data_mut().finished.remove(&job) {
                return Ok(reply);
            }
            wasmtime::ensure!(self.serve_one(serve)?, "a job waits for nothing");
        }
    }

    /// Serves the oldest ticket, if there is one. Time passes only when there is nothing else to do.
    pub fn serve_one(&mut self, serve: &mut Serve) -> Result<bool> {
        let pending = &mut self.store.data_mut().pending;
        let wait = |at: &usize| {
            if let Pending::Timer(ms) = pending[*at].1 {
                ms
            } else {
                0
            }
        };
        let Some((ticket, work)) = (0..pending.len())
            .min_by_key(wait)
            .and_then(|at| pending.remove(at))
        else {
            return Ok(false);
        };
        let outcome = match work {
            Pending::Timer(_) => Outcome::Elapsed,
            Pending::Git(command) => self.git(command).map_or_else(
                |error| Outcome::Failed(PortError::Failed(error.to_string())),
                Outcome::Git,
            ),
            other => serve(self, other)?,
        };
        self.hooks(|hooks, store| hooks.call_resume(store, ticket, &outcome))
            .map(|()| true)
    }

    /// This host blocks on git, and so applies no time limit.
    fn git(
        &mut self,
        git::Command {
            args, env, stdin, ..
        }: git::Command,
    ) -> Result<git::Exit> {
        let mut git = Command::new("git");
        git.args(args)
            .envs(env)
            .current_dir(self.host().cwd.as_ref().context("no working directory")?);
        let mut child = git
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::null())
            .spawn()?;
        let mut input = child.stdin.take().context("stdin is piped")?;
        thread::spawn(move || input.write_all(&stdin));
        let output = child.wait_with_output()?;
        Ok(git::Exit {
            succeeded: output.status.success(),
            stdout: output.stdout,
        })
    }
}
