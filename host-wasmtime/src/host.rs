//! The component's imports. Whatever a `Host` has not been given, it reports as unavailable.

use std::collections::HashMap;
use std::ffi::OsStr;
use std::fs;
use std::io::ErrorKind;
use std::os::unix::{ffi::OsStrExt, fs::MetadataExt};
use std::path::PathBuf;
use std::sync::Arc;
use std::time::{SystemTime, UNIX_EPOCH};

use serde_json::{Value, json};

use crate::tickets::{Clock, Pending, Tickets};
use crate::wit::types::PortError;
use crate::wit::{git, model, session, storage, tools, types, user, waiting, workspace};
use crate::{Session, Wasi, pack};

/// What the embedder gives the component, and what it gets back.
#[derive(Clone, Default)]
pub struct Host {
    pub session: Session,
    /// The working directory, for git and for reading files.
    pub cwd: Option<PathBuf>,
    /// What `~` stands for.
    pub home: Option<PathBuf>,
    /// Without one there is no `ask`, `fork` or auto-fold.
    pub model: Option<model::ModelInfo>,
    /// In the shape of pi's `settings.json`.
    pub settings: Value,
    /// The embedder's own tools, and then the component's.
    pub tools: Vec<tools::ToolState>,
    /// The component's tools with their schemas, offered or not.
    pub definitions: Vec<tools::Definition>,
    /// Side files and settings files, which this host keeps in memory.
    pub files: HashMap<String, String>,
    /// Hidden messages for the embedder to store and send.
    pub notices: Vec<(session::Notice, session::Delivery)>,
    /// Lines for the user.
    pub notifications: Vec<String>,
    /// The component has asked the embedder to compact.
    pub wants_compaction: bool,
}

/// What belongs to one instance.
pub struct State {
    pub(crate) host: Host,
    pub(crate) tickets: Tickets,
    pub(crate) finished: HashMap<u32, waiting::Reply>,
    wasi: Wasi,
}

impl wasmtime_wasi::WasiView for State {
    fn ctx(&mut self) -> wasmtime_wasi::WasiCtxView<'_> {
        self.wasi.ctx()
    }
}

impl State {
    pub(crate) fn new(host: Host, clock: Arc<dyn Clock>) -> Self {
        Self {
            host,
            tickets: Tickets::new(clock),
            finished: HashMap::new(),
            wasi: Wasi::default(),
        }
    }

    fn locate(&self, path: &[u8]) -> Option<PathBuf> {
        Some(self.host.cwd.as_ref()?.join(OsStr::from_bytes(path)))
    }
}

fn parse<T: serde::de::DeserializeOwned>(json: &str) -> Result<T, PortError> {
    serde_json::from_str(json).map_err(|error| PortError::Failed(error.to_string()))
}

impl types::Host for State {}

impl session::Host for State {
    fn leaf(&mut self) -> Option<u32> {
        self.host.session.leaf.map(|row| row as u32)
    }

    fn size(&mut self) -> u32 {
        self.host.session.entries.len() as u32
    }

    fn read(&mut self, rows: Vec<u32>, fields: Vec<String>, budget: u32) -> Vec<u8> {
        let paths: Vec<Vec<&str>> = fields
            .iter()
            .map(|field| field.split('/').skip(1).collect())
            .collect();
        let mut table = Vec::new();
        for row in rows {
            for path in &paths {
                let value = path
                    .iter()
                    .try_fold(&self.host.session.entries[row as usize], |value, key| {
                        value.get(key)
                    });
                let start = table.len() + 4;
                table.extend([0; 4]);
                if let Some(value) = value.filter(|value| !value.is_null()) {
                    rmp_serde::encode::write(&mut table, value).expect("JSON always packs");
                }
                let length = (table.len() - start) as u32;
                table[start - 4..start].copy_from_slice(&length.to_le_bytes());
            }
            if table.len() > budget as usize {
                break;
            }
        }
        table
    }

    fn append(&mut self, custom_type: String, data: String) -> Result<(), PortError> {
        self.host.session.append(
            json!({ "type": "custom", "customType": custom_type, "data": parse::<Value>(&data)? }),
        );
        Ok(())
    }

    fn send(&mut self, notice: session::Notice, delivery: session::Delivery) {
        self.host.notices.push((notice, delivery));
    }

    fn compact(&mut self) {
        self.host.wants_compaction = true;
    }
}

impl git::Host for State {
    fn run(&mut self, command: git::Command) -> Result<u32, PortError> {
        let cwd = self.host.cwd.clone().ok_or(PortError::Unavailable)?;
        Ok(self.tickets.start_git(command, cwd))
    }
}

fn node(path: PathBuf) -> Option<workspace::Node> {
    let about = fs::symlink_metadata(&path).ok()?;
    if about.is_symlink() {
        let target = fs::read_link(path).ok()?;
        Some(workspace::Node::Link(target.as_os_str().as_bytes().into()))
    } else if about.is_file() {
        let changed = (about.ctime(), about.ctime_nsec());
        let look = format!("{} {changed:?} {}", about.len(), about.ino());
        Some(workspace::Node::File((about.len(), look)))
    } else {
        about.is_dir().then_some(workspace::Node::Directory)
    }
}

impl workspace::Host for State {
    fn inspect(&mut self, paths: Vec<Vec<u8>>) -> Vec<workspace::Node> {
        paths
            .iter()
            .map(|path| {
                self.locate(path)
                    .and_then(node)
                    .unwrap_or(workspace::Node::Missing)
            })
            .collect()
    }

    fn contents(&mut self, path: Vec<u8>) -> Result<Vec<u8>, PortError> {
        let path = self.locate(&path).ok_or(PortError::Unavailable)?;
        fs::read(path).map_err(|error| match error.kind() {
            ErrorKind::NotFound => PortError::NotFound,
            _ => PortError::Failed(error.to_string()),
        })
    }
}

impl model::Host for State {
    fn current(&mut self) -> Option<model::ModelInfo> {
        self.host.model.clone()
    }

    fn context_tokens(&mut self) -> Option<u32> {
        None
    }

    fn complete(&mut self, messages: String, anchor: Option<u32>) -> Result<u32, PortError> {
        self.host.model.as_ref().ok_or(PortError::Unavailable)?;
        let messages = parse(&messages)?;
        Ok(self
            .tickets
            .ask_embedder(Pending::Model { messages, anchor }))
    }
}

impl tools::Host for State {
    fn registered(&mut self) -> Vec<tools::ToolState> {
        self.host.tools.clone()
    }

    fn declare(&mut self, definition: tools::Definition) {
        let host = &mut self.host;
        if host.tools.iter().all(|tool| tool.name != definition.name) {
            host.tools.push(tools::ToolState {
                name: definition.name.clone(),
                ours: true,
                active: true,
            });
        }
        host.definitions.retain(|old| old.name != definition.name);
        host.definitions.push(definition);
    }

    fn set_active(&mut self, names: Vec<String>, active: bool) {
        for tool in &mut self.host.tools {
            if names.contains(&tool.name) {
                tool.active = active;
            }
        }
    }

    fn callable(&mut self, _job: u32) -> Vec<String> {
        self.host
            .tools
            .iter()
            .filter(|tool| !tool.ours)
            .map(|tool| tool.name.clone())
            .collect()
    }

    fn execute(&mut self, _job: u32, name: String, arguments: String) -> Result<u32, PortError> {
        let arguments = parse(&arguments)?;
        Ok(self.tickets.ask_embedder(Pending::Tool { name, arguments }))
    }
}

impl storage::Host for State {
    fn folder(&mut self) -> Option<String> {
        Some("memory".into())
    }

    fn write_side(&mut self, name: String, text: String) -> Result<String, PortError> {
        self.host.files.insert(name.clone(), text);
        Ok(name)
    }

    fn append_side(&mut self, name: String, text: String) -> Result<(), PortError> {
        let file = self.host.files.get_mut(&name).ok_or(PortError::NotFound)?;
        file.push_str(&text);
        Ok(())
    }

    fn read_side(&mut self, _folder: String, name: String) -> Result<String, PortError> {
        self.read_config(name)
    }

    fn config_path(&mut self, name: String) -> String {
        name
    }

    fn read_config(&mut self, name: String) -> Result<String, PortError> {
        self.host
            .files
            .get(&name)
            .cloned()
            .ok_or(PortError::NotFound)
    }

    fn write_config(&mut self, name: String, text: String) -> Result<(), PortError> {
        self.write_side(name, text).map(drop)
    }
}

impl user::Host for State {
    fn settings(&mut self) -> Vec<u8> {
        pack(&self.host.settings)
    }

    fn notify(&mut self, _level: user::Level, text: String) {
        self.host.notifications.push(text);
    }

    fn redraw(&mut self) {}
}

impl waiting::Host for State {
    fn now(&mut self) -> f64 {
        SystemTime::now()
            .duration_since(UNIX_EPOCH)
            .unwrap_or_default()
            .as_millis() as f64
    }

    fn timer(&mut self, ms: u32) -> u32 {
        self.tickets.start_timer(ms)
    }

    fn abandon(&mut self, ticket: u32) {
        self.tickets.abandon(ticket);
    }

    fn finish(&mut self, job: u32, reply: waiting::Reply) {
        self.finished.insert(job, reply);
    }
}
