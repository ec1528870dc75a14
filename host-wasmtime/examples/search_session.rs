//! Lists the threads of a pi session file and searches them, with no pi, Node, git or model.
//!
//!     cargo run --example search_session -- SESSION.jsonl [QUERY]

use std::path::Path;
use std::{env, fs};

use pleat_host::{Compiled, Host, Session};
use serde_json::json;
use wasmtime::{Result, error::Context};

fn main() -> Result<()> {
    let mut args = env::args().skip(1);
    let file = args
        .next()
        .context("usage: search_session SESSION.jsonl [QUERY]")?;
    let session = Session::parse(&fs::read(&file).with_context(|| format!("cannot read {file}"))?)?;

    // The side folder has the transcripts of forks that a crash cut off.
    let side_files = fs::read_dir(Path::new(&file).with_extension("episodes"))
        .into_iter()
        .flatten()
        .flatten();
    let transcripts = side_files
        .map(|entry| entry.path())
        .filter(|path| path.extension().is_some_and(|ending| ending == "jsonl"));
    let files = transcripts.filter_map(|path| {
        Some((
            path.file_name()?.to_str()?.to_owned(),
            fs::read_to_string(&path).ok()?,
        ))
    });

    let component = env::var_os("PLEAT_WASM").unwrap_or("dist/pleat.wasm".into());
    let mut pleat = Compiled::from_file(component)?.open(Host {
        session,
        files: files.collect(),
        ..Host::default()
    })?;
    for thread in pleat
        .views(|views, store| views.call_episodes(store))?
        .threads
    {
        println!("{} {}: {}", thread.handle, thread.summary, thread.title);
    }
    if let Some(query) = args.next() {
        println!(
            "\n{}",
            pleat.text_of("recall", &json!({ "query": query, "limit": 200 }))?
        );
    }
    Ok(())
}
