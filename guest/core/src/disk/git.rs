//! A snapshot is HEAD and the hashes of the files that differ from it. Taking one writes nothing,
//! takes no lock, copies no file and runs no program that a repository names.

use std::collections::{BTreeMap, BTreeSet};

use hashbrown::HashMap;

use super::hashes::{LARGEST_HASHED, short_hash};
use super::paths::Paths;
use super::porcelain::{self, Listed, Status};
use crate::jobs::failure;
use crate::ports::{GitCommand, Node, Outcome, PortError};
use crate::runtime::Runtime;
use crate::session::record::Content;

const TIMEOUT_MS: u32 = 5000;
/// Past any of these, git is given up for the session.
const MOST_OUTPUT: u32 = 32 << 20;
const MOST_DIRTY_FILES: usize = 5000;
const MOST_HASHED_BYTES: u64 = 512 << 20;

/// Repositories within repositories are looked into this far.
const MOST_DEPTH: usize = 8;

/// No file monitor and no hook runs.
const OPTIONS: [&str; 5] = [
    "--no-optional-locks",
    "-c",
    "core.fsmonitor=",
    "-c",
    "core.hooksPath=/dev/null",
];
/// A partial clone fetches nothing, which older versions of git only obey for lack of a protocol.
const ENVIRONMENT: [(&str, &str); 4] = [
    ("GIT_NO_LAZY_FETCH", "1"),
    ("GIT_ALLOW_PROTOCOL", "none"),
    ("GIT_LITERAL_PATHSPECS", "1"),
    (EMPTY_VARIABLE, ""),
];
const EMPTY_VARIABLE: &str = "PLEAT_EMPTY";

/// An index of about 1,000 files.
const SMALL_INDEX_BYTES: u64 = 100_000;

/// A file's content in HEAD, and on disk.
pub type Dirty = BTreeMap<String, (Content, Content)>;

pub struct Snapshot {
    pub head: String,
    pub dirty: Dirty,
}

pub struct Repository {
    runtime: Runtime,
    /// From the working directory: empty, or some `../`.
    pub root: String,
    pub is_small: bool,
    /// By the folder of a repository: a commit, and the submodules in it.
    submodules: HashMap<String, (String, Vec<Listed>)>,
    /// By path: how the file looked when it was hashed, and its hash.
    hashed: HashMap<Vec<u8>, (String, Content)>,
}

/// Where a command runs, and with which options.
#[derive(Default)]
struct Place {
    /// From the root: empty, or that of a nested repository with a slash at its end.
    folder: String,
    options: Vec<String>,
}

impl Repository {
    /// None outside a work tree, or without git.
    pub async fn find(runtime: Runtime) -> Result<Option<Self>, PortError> {
        let mut repository = Self {
            runtime,
            root: String::new(),
            is_small: false,
            submodules: HashMap::new(),
            hashed: HashMap::new(),
        };
        let question = [
            "rev-parse",
            "--is-inside-work-tree",
            "--show-cdup",
            "--git-path",
            "index",
        ];
        let answer = match repository
            .git(&Place::default(), &question, Vec::new())
            .await
        {
            Err(PortError::Failed(_) | PortError::Unavailable) => return Ok(None),
            answer => answer?,
        };
        let [b"true", root, index] = answer
            .trim_ascii_end()
            .splitn(3, |&b| b == b'\n')
            .collect::<Vec<_>>()[..]
        else {
            return Ok(None);
        };
        repository.root = String::from_utf8_lossy(root).into_owned();
        repository.is_small = !matches!(
            repository.runtime.host.inspect(&[index.to_vec()])[..],
            [Node::File {
                size: SMALL_INDEX_BYTES..,
                ..
            }]
        );
        Ok(Some(repository))
    }

    async fn git(
        &self,
        place: &Place,
        args: &[&str],
        stdin: Vec<u8>,
    ) -> Result<Vec<u8>, PortError> {
        let folder = format!("{}{}", self.root, place.folder);
        let options = ["-C", &folder]
            .into_iter()
            .chain(OPTIONS)
            .chain(place.options.iter().map(String::as_str));
        let command = GitCommand {
            args: options
                .chain(args.iter().copied())
                .map(String::from)
                .collect(),
            env: ENVIRONMENT
                .map(|(name, value)| (name.into(), value.into()))
                .to_vec(),
            stdin,
            timeout_ms: TIMEOUT_MS,
            max_output: MOST_OUTPUT,
        };
        match self
            .runtime
            .jobs
            .wait(self.runtime.host.git(&command))
            .await
        {
            Outcome::Git {
                succeeded: true,
                stdout,
            } => Ok(stdout),
            Outcome::Git { .. } => Err(PortError::Failed(say!("cause-git-failed", verb = args[0]))),
            other => Err(failure(other)),
        }
    }

    /// For commands that read working files. Each repository has its own filters, and may get new
    /// ones at any time.
    async fn without_filters(&self, folder: String) -> Result<Place, PortError> {
        let mut place = Place {
            folder,
            options: Vec::new(),
        };
        let keys = self
            .git(
                &place,
                &["config", "--list", "--name-only", "-z"],
                Vec::new(),
            )
            .await?;
        for driver in porcelain::filter_drivers(&keys).collect::<BTreeSet<_>>() {
            let driver =
                str::from_utf8(driver).map_err(|_| PortError::Failed(say!("cause-filter-name")))?;
            for key in ["clean", "process", "required"].map(|key| format!("filter.{driver}.{key}"))
            {
                // `-c` ends a key at its first `=`. The other option does not, but needs git 2.31.
                match key.contains('=') {
                    true => place
                        .options
                        .push(format!("--config-env={key}={EMPTY_VARIABLE}")),
                    false => place.options.extend(["-c".into(), format!("{key}=")]),
                }
            }
        }
        Ok(place)
    }

    /// git would enter submodules with their filters on, so it is kept out, and a look at the whole
    /// tree lists them all for [`Self::nested`].
    async fn status(&mut self, place: &Place, only: &[String]) -> Result<Status, PortError> {
        let mut args = vec![
            "status",
            "--porcelain=v2",
            "-z",
            "--branch",
            "--no-ahead-behind",
        ];
        args.extend([
            "--no-renames",
            "--untracked-files=all",
            "--ignore-submodules=dirty",
            "--",
        ]);
        args.extend(only.iter().map(String::as_str));
        let mut status = porcelain::status(&self.git(place, &args, Vec::new()).await?);
        if status.files.len() > MOST_DIRTY_FILES {
            return Err(PortError::TooLarge);
        }
        let Some(head) = status.head.as_ref().filter(|_| only.is_empty()) else {
            return Ok(status);
        };
        if self
            .submodules
            .get(&place.folder)
            .is_none_or(|(commit, _)| commit != head)
        {
            let tree = self
                .git(place, &["ls-tree", "-r", "-d", "-z", head], Vec::new())
                .await?;
            self.submodules.insert(
                place.folder.clone(),
                (head.clone(), porcelain::submodules(&tree)),
            );
        }
        for submodule in &self.submodules[&place.folder].1 {
            let is_listed = status.files.iter().any(|file| file.path == submodule.path);
            if !is_listed
                && self.is_repository(&[place.folder.as_bytes(), &submodule.path].concat())
            {
                status.files.push(submodule.clone());
            }
        }
        Ok(status)
    }

    fn is_repository(&self, folder: &[u8]) -> bool {
        let marker = self
            .runtime
            .host
            .inspect(&[self.on_disk(&[folder, b"/.git"].concat())]);
        !matches!(marker[..], [Node::Missing])
    }

    fn on_disk(&self, path: &[u8]) -> Vec<u8> {
        [self.root.as_bytes(), path].concat()
    }

    /// Of the whole tree, or of `only` those paths from its root.
    pub async fn snapshot(
        &mut self,
        paths: &Paths,
        only: &[String],
    ) -> Result<Snapshot, PortError> {
        let root = self.without_filters(String::new()).await?;
        let Status { head, files } = self.status(&root, only).await?;
        let head = match head {
            Some(commit) => commit,
            None => {
                let empty_tree = self
                    .git(&root, &["hash-object", "-t", "tree", "--stdin"], Vec::new())
                    .await?;
                String::from_utf8_lossy(&empty_tree).trim().into()
            }
        };
        let contents = self.contents(&root, &files).await?;
        let differing = files
            .into_iter()
            .zip(contents)
            .filter(|(file, now)| file.committed != *now);
        let dirty = differing.map(|(file, now)| {
            (
                paths.name_of(&self.on_disk(&file.path)),
                (file.committed, now),
            )
        });
        Ok(Snapshot {
            head,
            dirty: dirty.collect(),
        })
    }

    async fn contents(
        &mut self,
        root: &Place,
        files: &[Listed],
    ) -> Result<Vec<Content>, PortError> {
        let nodes = self.runtime.host.inspect(
            &files
                .iter()
                .map(|file| self.on_disk(&file.path))
                .collect::<Vec<_>>(),
        );
        let (mut contents, mut unhashed, mut bytes) = (Vec::new(), Vec::new(), 0);
        for (file, node) in files.iter().zip(nodes) {
            contents.push(match node {
                Node::Directory if self.is_repository(&file.path) => {
                    self.nested(&file.path, 1).await?
                }
                _ if file.staged.is_some() => file.staged.clone(),
                Node::Missing | Node::Directory => None,
                Node::Link(target) => {
                    porcelain::content(&self.git(root, &["hash-object", "--stdin"], target).await?)
                }
                Node::File { size, look } if size > LARGEST_HASHED => {
                    Some(short_hash(look.as_bytes()))
                }
                Node::File { size, look } => match self.hashed.get(&file.path) {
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
            let list = unhashed
                .iter()
                .flat_map(|(at, _)| porcelain::quoted_line(&files[*at].path))
                .collect();
            let ids = self
                .git(root, &["hash-object", "--stdin-paths"], list)
                .await?;
            for ((at, look), id) in unhashed.into_iter().zip(ids.split(|&b| b == b'\n')) {
                contents[at] = porcelain::content(id);
                self.hashed
                    .insert(files[at].path.clone(), (look, contents[at].clone()));
            }
        }
        Ok(contents)
    }

    /// A submodule or nested repository counts as one file: its commit, and how its changes look.
    async fn nested(&mut self, folder: &[u8], depth: usize) -> Result<Content, PortError> {
        let Ok(folder) = str::from_utf8(folder) else {
            return Ok(None);
        };
        let place = self.without_filters(format!("{folder}/")).await?;
        let Status { head, files } = self.status(&place, &[]).await?;
        let paths: Vec<_> = files
            .iter()
            .map(|file| [place.folder.as_bytes(), &file.path].concat())
            .collect();
        let nodes = self.runtime.host.inspect(
            &paths
                .iter()
                .map(|path| self.on_disk(path))
                .collect::<Vec<_>>(),
        );
        let mut looks = Vec::new();
        for ((file, path), node) in files.iter().zip(&paths).zip(nodes) {
            if matches!(node, Node::Directory) && depth < MOST_DEPTH && self.is_repository(path) {
                let content = Box::pin(self.nested(path, depth + 1)).await?;
                if content != file.committed {
                    looks.push(format!("{path:?}{content:?}"));
                }
            } else {
                looks.push(format!("{path:?}{node:?}"));
            }
        }
        Ok(match head {
            Some(commit) if looks.is_empty() => porcelain::content(commit.as_bytes()),
            head => Some(short_hash(format!("{head:?}{looks:?}").as_bytes())),
        })
    }

    /// What differs between two commits. None if the repository no longer has the first.
    pub async fn between(
        &self,
        paths: &Paths,
        before: &str,
        after: &str,
    ) -> Result<Option<Dirty>, PortError> {
        let root = Place::default();
        let diff = [
            "diff-tree",
            "-r",
            "-z",
            "--no-renames",
            "--end-of-options",
            before,
            after,
        ];
        let output = match self.git(&root, &diff, Vec::new()).await {
            Err(failed @ PortError::Failed(_)) => {
                let found = self
                    .git(
                        &root,
                        &["cat-file", "--batch-check"],
                        format!("{before}\n").into(),
                    )
                    .await?;
                return if found.trim_ascii_end().ends_with(b" missing") {
                    Ok(None)
                } else {
                    Err(failed)
                };
            }
            output => output?,
        };
        let named = |(path, old, new)| (paths.name_of(&self.on_disk(path)), (old, new));
        Ok(Some(
            porcelain::tree_diff(&output)
                .into_iter()
                .map(named)
                .collect(),
        ))
    }
}

/// The files whose content differs between two snapshots, given what the commits between changed.
pub fn compare(before: &Dirty, committed: &Dirty, after: &Dirty) -> Dirty {
    let names: BTreeSet<&String> = before
        .keys()
        .chain(committed.keys())
        .chain(after.keys())
        .collect();
    let change = |name: &String| {
        let (was, between, is) = (before.get(name), committed.get(name), after.get(name));
        let old = was
            .map(|file| &file.1)
            .or(between.or(is).map(|file| &file.0))?;
        let new = is
            .or(between)
            .map(|file| &file.1)
            .or(was.map(|file| &file.0))?;
        (old != new).then(|| (name.clone(), (old.clone(), new.clone())))
    };
    names.into_iter().filter_map(change).collect()
}
