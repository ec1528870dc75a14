//! Test doubles for the wasmtime host: a stand-in for pi's loop, and time that does not wait.

pub mod agent;
pub mod context;
mod virtual_time;

use std::path::Path;
use std::sync::Arc;
use std::{env, fs};

use pleat_host::Compiled;
use wasmtime::error::Context;
use wasmtime::{Cache, CacheConfig, Config, Engine, Result};

use self::virtual_time::VirtualTime;

/// This checkout's component, or the one that `PLEAT_WASM` names, on virtual time.
pub fn built() -> Result<Compiled> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"))
        .ancestors()
        .nth(2)
        .context("the crate is two folders down")?;
    let file = env::var_os("PLEAT_WASM").map_or(root.join("dist/pleat.wasm"), Into::into);
    let component = fs::read(&file)
        .with_context(|| format!("cannot read {}: run `npm run build`", file.display()))?;
    let mut cache = CacheConfig::new();
    cache.with_directory(root.join("target/wasmtime-cache"));
    let engine = Engine::new(Config::new().cache(Some(Cache::new(cache)?)))?;
    Ok(Compiled::new(&engine, &component)?.with_clock(Arc::new(VirtualTime::default())))
}
