//! A snapshot is HEAD and the hashes of the files that differ from it. Taking one writes nothing,
//! takes no lock and copies no file.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use hashbrown::HashMap;

use super::hashes::{LARGEST_HASHED, short_hash};
use super::paths::Paths;
use super::porcelain::{self, Listed, Status};
use crate::jobs::{Jobs, failure};
use crate::ports::{Command, Node, Outcome, PortError};
use crate::session::record::Content;

/// Past any of these, git is given up for the session.
const TIMEOUT_MS: u32 = 5000;
const MOST_OUTPUT: u32 = 32 << 20;
const MOST_DIRTY_FILES: usize = 5000;
const MOST_HASHED_BYTES: u64 = 512 << 20;

/// An index of about 1,000 files.
const SMALL_INDEX_BYTES: u64 = 100_000;

/// A file's content in HEAD, and on disk.
pub type Dirty = BTreeMap<String, (Content, Content)>;

pub struct Snapshot {
    pub head: String,
    pub dirty: Dirty,
}

pub struct Repository {
    jobs: Rc<Jobs>,
    /// From the working directory: empty, or some `../`.
    pub root: String,
    pub is_small: bool,
    options: Vec<String>,
    /// By path: how the file looked when it was hashed, and its hash.
    hashed: HashMap<Vec<u8>, (String, Content)>,
}

impl Repository {
    /// None outside a work tree, or without git.
    pub async fn find(jobs: Rc<Jobs>) -> Option<Self> {
        let options = ["--no-optional-locks", "-c", "core.fsmonitor=false"].map(String::from).to_vec();
        let mut repository = Self { jobs, root: String::new(), is_small: false, options, hashed: HashMap::new() };
        let place = repository
            .git(&["rev-parse", "--is-inside-work-tree", "--show-cdup", "--git-path", "index"], Vec::new())
            .await
            .ok()?;
        let [b"true", root, index] = place.trim_ascii_end().splitn(3, |&b| b == b'\n').collect::<Vec<_>>()[..] else {
            return None;
        };
        repository.root = str::from_utf8(root).ok()?.to_owned();
        repository.is_small =
            !matches!(repository.jobs.host.inspect(&[index.to_vec()])[..], [Node::File((SMALL_INDEX_BYTES.., _))]);
        // Clean filters may write: Git LFS stores each file that it is shown.
        let filters = repository.git(&["config", "-z", "--name-only", "--get-regexp", r"^filter\."], Vec::new()).await;
        let filters = filters.unwrap_or_default();
        for driver in porcelain::filter_drivers(&filters).chain(["lfs"]).collect::<BTreeSet<_>>() {
            let off =
                ["clean=", "process=", "required=false"].map(|key| ["-c".into(), format!("filter.{driver}.{key}")]);
            repository.options.extend(off.into_iter().flatten());
        }
        Some(repository)
    }

    async fn git(&self, args: &[&str], stdin: Vec<u8>) -> Result<Vec<u8>, PortError> {
        let at_root = ["-C", &self.root].into_iter().chain(self.options.iter().map(String::as_str));
        let command = Command {
            args: at_root.chain(args.iter().copied()).map(String::from).collect(),
            env: ["GIT_NO_LAZY_FETCH", "GIT_LITERAL_PATHSPECS"].map(|name| (name.into(), "1".into())).to_vec(),
            stdin,
            timeout_ms: TIMEOUT_MS,
            max_output: MOST_OUTPUT,
        };
        match self.jobs.wait(self.jobs.host.run(&command)).await {
            Outcome::Git(exit) if exit.succeeded => Ok(exit.stdout),
            Outcome::Git(_) => Err(PortError::Failed(say!("cause-git-failed", verb = args[0]))),
            other => Err(failure(other)),
        }
    }

    async fn status(&self, folder: &str, only: &[String]) -> Result<Status, PortError> {
        let mut args = vec!["-C", folder, "status", "--porcelain=v2", "-z", "--branch", "--no-ahead-behind"];
        args.extend(["--no-renames", "--untracked-files=all", "--ignore-submodules=none", "--"]);
        args.extend(only.iter().map(String::as_str));
        let status = porcelain::status(&self.git(&args[if folder.is_empty() { 2 } else { 0 }..], Vec::new()).await?);
        if status.files.len() > MOST_DIRTY_FILES { Err(PortError::TooLarge) } else { Ok(status) }
    }

    fn on_disk(&self, path: &[u8]) -> Vec<u8> {
        [self.root.as_bytes(), path].concat()
    }

    /// Of the whole tree, or of `only` those paths from its root.
    pub async fn snapshot(&mut self, paths: &Paths, only: &[String]) -> Result<Snapshot, PortError> {
        let Status { head, files } = self.status("", only).await?;
        let head = match head {
            Some(commit) => commit,
            None => String::from_utf8_lossy(&self.git(&["hash-object", "-t", "tree", "--stdin"], Vec::new()).await?)
                .trim()
                .into(),
        };
        let contents = self.contents(&files).await?;
        let differing = files.into_iter().zip(contents).filter(|(file, now)| file.committed != *now);
        let dirty = differing.map(|(file, now)| (paths.name_of(&self.on_disk(&file.path)), (file.committed, now)));
        Ok(Snapshot { head, dirty: dirty.collect() })
    }

    async fn contents(&mut self, files: &[Listed]) -> Result<Vec<Content>, PortError> {
        let nodes = self.jobs.host.inspect(&files.iter().map(|file| self.on_disk(&file.path)).collect::<Vec<_>>());
        let (mut contents, mut unhashed, mut bytes) = (Vec::new(), Vec::new(), 0);
        for (file, node) in files.iter().zip(nodes) {
            contents.push(match node {
                _ if file.staged.is_some() => file.staged.clone(),
                Node::Missing => None,
                Node::Directory => self.nested(&file.path).await?,
                Node::Link(target) => porcelain::content(&self.git(&["hash-object", "--stdin"], target).await?),
                Node::File((size, look)) if size > LARGEST_HASHED => Some(short_hash(look.as_bytes())),
                Node::File((size, look)) => match self.hashed.get(&file.path) {
                    Some((known, content)) if *known == look => content.clone(),
                    _ => {
                        bytes += size;
                        unhashed.push((contents.len(), look));
                        None
                    }
                },
            });
        }
        if bytes > MOST_HASHED_BYTES {
            return Err(PortError::TooLarge);
        }
        if !unhashed.is_empty() {
            let list = unhashed.iter().flat_map(|(at, _)| porcelain::quoted_line(&files[*at].path)).collect();
            let ids = self.git(&["hash-object", "--stdin-paths"], list).await?;
            for ((at, look), id) in unhashed.into_iter().zip(ids.split(|&b| b == b'\n')) {
                contents[at] = porcelain::content(id);
                self.hashed.insert(files[at].path.clone(), (look, contents[at].clone()));
            }
        }
        Ok(contents)
    }

    /// A submodule or nested repository counts as one file: its commit, and how its changes look.
    async fn nested(&self, folder: &[u8]) -> Result<Content, PortError> {
        let has_git = self.jobs.host.inspect(&[self.on_disk(&[folder, b"/.git"].concat())]);
        let (Ok(folder), [Node::File(_) | Node::Directory]) = (str::from_utf8(folder), &has_git[..]) else {
            return Ok(None);
        };
        let Status { head, files } = self.status(folder, &[]).await?;
        if let Some(commit) = head.as_ref().filter(|_| files.is_empty()) {
            return Ok(porcelain::content(commit.as_bytes()));
        }
        let changed: Vec<_> =
            files.iter().map(|file| self.on_disk(&[folder.as_bytes(), b"/", &file.path].concat())).collect();
        Ok(Some(short_hash(format!("{head:?}{changed:?}{:?}", self.jobs.host.inspect(&changed)).as_bytes())))
    }

    /// What differs between two commits.
    pub async fn between(&self, paths: &Paths, before: &str, after: &str) -> Result<Dirty, PortError> {
        let output =
            self.git(&["diff-tree", "-r", "-z", "--no-renames", "--end-of-options", before, after], Vec::new()).await?;
        let named = |(path, old, new)| (paths.name_of(&self.on_disk(path)), (old, new));
        Ok(porcelain::tree_diff(&output).into_iter().map(named).collect())
    }
}

/// The files whose content differs between two snapshots, given what the commits between changed.
pub fn compare(before: &Dirty, committed: &Dirty, after: &Dirty) -> Dirty {
    let names: BTreeSet<&String> = before.keys().chain(committed.keys()).chain(after.keys()).collect();
    let change = |name: &String| {
        let (was, between, is) = (before.get(name), committed.get(name), after.get(name));
        let old = was.map(|file| &file.1).or(between.or(is).map(|file| &file.0))?;
        let new = is.or(between).map(|file| &file.1).or(was.map(|file| &file.0))?;
        (old != new).then(|| (name.clone(), (old.clone(), new.clone())))
    };
    names.into_iter().filter_map(change).collect()
}
