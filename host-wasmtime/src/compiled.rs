//! Compiles the component, and makes instances of it.

use std::fs;
use std::path::Path;
use std::sync::Arc;

use wasmtime::component::{Component, HasSelf, Linker};
use wasmtime::error::Context;
use wasmtime::{Cache, CacheConfig, Config, Engine, Result};
use wasmtime_wasi::{ResourceTable, WasiCtx, WasiCtxView, WasiView};

use crate::conversation::Conversations;
use crate::host::State;
use crate::tickets::{Clock, RealTime};
use crate::{Host, Pleat, wit};

/// The component as machine code.
pub struct Compiled {
    component: Component,
    linked: wit::PleatPre<State>,
    clock: Arc<dyn Clock>,
}

impl Compiled {
    /// From the bytes of `pleat.wasm`.
    pub fn new(engine: &Engine, bytes: &[u8]) -> Result<Self> {
        let component = Component::new(engine, bytes)?;
        let mut linker = Linker::new(engine);
        wasmtime_wasi::p2::add_to_linker_sync(&mut linker)?;
        wit::Pleat::add_to_linker::<_, HasSelf<_>>(&mut linker, |state| state)?;
        Ok(Self {
            linked: wit::PleatPre::new(linker.instantiate_pre(&component)?)?,
            component,
            clock: Arc::new(RealTime::default()),
        })
    }

    /// Compiling takes seconds, so the result is kept in wasmtime's cache folder for this user.
    pub fn from_file(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        let bytes = fs::read(path)
            .with_context(|| format!("cannot read the component at {}", path.display()))?;
        let mut config = Config::new();
        match Cache::new(CacheConfig::new()) {
            Ok(cache) => _ = config.cache(Some(cache)),
            Err(error) => eprintln!("compiling without a cache: {error:#}"),
        }
        Self::new(&Engine::new(&config)?, &bytes)
    }

    /// Replaces the clock that timers wait on.
    pub fn with_clock(self, clock: Arc<dyn Clock>) -> Self {
        Self { clock, ..self }
    }

    /// An instance for any number of conversations.
    pub fn conversations(&self) -> Result<Conversations> {
        Conversations::instantiate(&self.component)
    }

    /// An instance for one session, with `hooks.open` called.
    pub fn open(&self, host: Host) -> Result<Pleat> {
        Pleat::open(&self.linked, State::new(host, self.clock.clone()))
    }
}

/// WASI with no files, no environment and no input. A panic's text goes to standard error.
pub struct Wasi {
    ctx: WasiCtx,
    table: ResourceTable,
}

impl Default for Wasi {
    fn default() -> Self {
        Self {
            ctx: WasiCtx::builder().inherit_stderr().build(),
            table: ResourceTable::new(),
        }
    }
}

impl WasiView for Wasi {
    fn ctx(&mut self) -> WasiCtxView<'_> {
        WasiCtxView {
            ctx: &mut self.ctx,
            table: &mut self.table,
        }
    }
}
