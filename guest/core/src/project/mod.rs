//! Search across the session files of a project. They are only ever read, and nothing is stored.

mod library;
mod source;
mod stored;
mod tool;

use std::cell::RefCell;

use futures::lock::Mutex;
use hashbrown::{HashMap, HashSet};
use pleat_search::Hit;

use crate::error::{Refusal, Result};
use crate::ports::{Node, PortError};
use crate::recall::pages::lay_out;
use crate::recall::{Query, read, write_excerpt};
use crate::runtime::Runtime;
use crate::session::Handle;
use crate::text;
use crate::views::{Page, ProjectFindings, ProjectHit};
use library::Library;
use source::{Source, State};
pub use stored::Stored;

/// Older files are left for [`Project::move_on`] once the index holds this much text.
const MOST_TEXT_BYTES: usize = 256 << 20;
const LARGEST_FILE_BYTES: u64 = 512 << 20;
/// Bytes read, and bytes scanned, between two chances for the host to draw.
const READ_AT_ONCE: usize = 1 << 18;
const SCANNED_AT_ONCE: usize = 16 << 20;
/// Ranked matches that lack a word only fill this many places.
const FIRST_SCREEN: usize = 30;

pub struct Project {
    runtime: Runtime,
    offer: RefCell<Offer>,
    library: Mutex<Library>,
    findings: RefCell<ProjectFindings>,
}

#[derive(Clone, Default)]
struct Offer {
    /// Newest first.
    files: Vec<String>,
    cwd: Option<String>,
}

impl Project {
    pub fn new(runtime: Runtime) -> Self {
        Self {
            runtime,
            offer: RefCell::default(),
            library: Mutex::default(),
            findings: RefCell::default(),
        }
    }

    pub fn offer(&self, files: Vec<String>, cwd: Option<String>) {
        self.offer.replace(Offer { files, cwd });
    }

    pub fn findings(&self) -> ProjectFindings {
        self.findings.borrow().clone()
    }

    /// Keeps its findings for [`Self::findings`] and [`Self::open`].
    pub async fn find_for_user(&self, query: Query<'_>, most: usize) {
        let findings = self.find(query, most).await;
        self.findings.replace(findings);
    }

    /// Does nothing while a search is under way.
    pub fn move_on(&self) {
        let Some(mut library) = self.library.try_lock() else {
            return;
        };
        let searched: HashSet<&String> =
            library.sources.iter().map(|source| &source.path).collect();
        self.offer
            .borrow_mut()
            .files
            .retain(|file| !searched.contains(file));
        drop(searched);
        *library = std::mem::take(&mut *library).successor();
    }

    pub fn open(&self, number: usize) -> Result<Page> {
        let hit = self.findings.borrow().hits.get(number).cloned();
        let Some(hit) = hit else {
            return Ok(lay_out(String::new(), &say!("page-gone"), None));
        };
        let branch = Stored::open(&*self.runtime.host, &hit.file)?.branch(hit.handle)?;
        let turn = read::turn_text(&branch, hit.stamp)?;
        let offset = turn.find(hit.excerpt.trim_matches('…'));
        Ok(lay_out(
            format!("{} {}", hit.stamp, hit.session),
            &turn,
            offset,
        ))
    }

    async fn file_of(&self, handle: Handle) -> Result<String> {
        let mut library = self.library.lock().await;
        self.catch_up(&mut library).await;
        let source = library.sources.iter().find(|source| source.has(handle));
        Ok(source
            .ok_or(Refusal::UnknownSession { handle })?
            .path
            .clone())
    }

    async fn find(&self, query: Query<'_>, most: usize) -> ProjectFindings {
        let mut library = self.library.lock().await;
        let unsearched = self.catch_up(&mut library).await;
        let scope = library.scope();
        let mut hits = Vec::new();
        match query {
            Query::Ranked(words) => {
                hits =
                    pleat_search::rank(&library.index, &scope, words, FIRST_SCREEN.min(most), most)
                        .hits
            }
            Query::Lines(mut pattern) => {
                let mut scanned = 0;
                for &doc in &scope.docs {
                    pattern.search(&library.index, doc, &mut hits, most);
                    scanned += library.index.text(doc).len();
                    if hits.len() >= most {
                        break;
                    } else if scanned > SCANNED_AT_ONCE {
                        scanned = 0;
                        self.runtime.jobs.sleep(0).await;
                    }
                }
            }
        }
        ProjectFindings {
            hits: hits.iter().map(|hit| describe(&library, hit)).collect(),
            skipped: library
                .sources
                .iter()
                .filter_map(Source::complaint)
                .collect(),
            unsearched,
        }
    }

    /// Reads what is new, and returns how many files found no room.
    async fn catch_up(&self, library: &mut Library) -> usize {
        let offer = self.offer.borrow().clone();
        let offered: HashSet<&String> = offer.files.iter().collect();
        let is_current = library
            .sources
            .iter()
            .all(|source| offered.contains(&source.path));
        if is_current && let Some(unsearched) = self.read_all(library, &offer).await {
            return unsearched;
        }
        // Nothing can be taken out of the index.
        *library = Library::default();
        self.read_all(library, &offer)
            .await
            .unwrap_or(offer.files.len())
    }

    /// None if a file has been rewritten since it was read.
    async fn read_all(&self, library: &mut Library, offer: &Offer) -> Option<usize> {
        let known: HashMap<String, usize> = library
            .sources
            .iter()
            .map(|source| source.path.clone())
            .zip(0..)
            .collect();
        let paths: Vec<Vec<u8>> = offer
            .files
            .iter()
            .map(|file| file.clone().into_bytes())
            .collect();
        let mut unsearched = 0;
        let mut unpaused = 0;
        for (path, node) in offer.files.iter().zip(self.runtime.host.inspect(&paths)) {
            let at = known.get(path).copied().unwrap_or(library.sources.len());
            if at == library.sources.len() && library.text_bytes > MOST_TEXT_BYTES {
                unsearched += 1;
                continue;
            } else if at == library.sources.len() {
                library.sources.push(Source::new(path.clone()));
            }
            let (size, look) = match node {
                Node::File { size, look } => (size, Some(look)),
                _ => (0, None),
            };
            if look.is_some() && library.sources[at].look == look {
                continue;
            }
            let file = if size > LARGEST_FILE_BYTES {
                Err(PortError::TooLarge)
            } else {
                self.runtime.host.contents(path.as_bytes())
            };
            if !library.has_only_grown(at, file.as_deref().unwrap_or_default()) {
                return None;
            }
            match file {
                Ok(file) => {
                    if library.sources[at].offset == 0 {
                        library.sources[at].state = State::Unopened;
                    }
                    while library.read_some(at, &file, READ_AT_ONCE, offer.cwd.as_deref()) {
                        self.runtime.jobs.sleep(0).await;
                    }
                    unpaused += file.len();
                }
                Err(cause) => {
                    library.sources[at].state = State::Unreadable {
                        cause: cause.to_string(),
                    }
                }
            }
            library.sources[at].look = look;
            if unpaused > READ_AT_ONCE {
                unpaused = 0;
                self.runtime.jobs.sleep(0).await;
            }
        }
        Some(unsearched)
    }
}

fn describe(library: &Library, hit: &Hit) -> ProjectHit {
    let origin = &library.origins[hit.doc as usize];
    let source = &library.sources[origin.source];
    let entry = &source.entries[origin.row];
    let text = library.index.text(hit.doc);
    let mut speaker = String::new();
    origin
        .section
        .write_speaker(&origin.tool, origin.role, &mut speaker);
    let mut excerpt = String::new();
    write_excerpt(text, hit, &mut excerpt);
    ProjectHit {
        file: source.path.clone(),
        session: source.title().to_owned(),
        time: text::one_line(&entry.time, 40),
        prompt: entry.prompt.to_string(),
        handle: source.handle(origin.row),
        stamp: origin.stamp,
        is_on_left_branch: source.left_at(origin.row).is_some(),
        speaker: text::one_line(&speaker, 40),
        line: memchr::memchr_iter(b'\n', &text.as_bytes()[..hit.line.start]).count() as u32 + 1,
        excerpt,
    }
}
