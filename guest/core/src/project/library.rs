//! One index over many session files, each read as far as it goes and then only where it has grown.

use std::hash::BuildHasher;
use std::rc::Rc;

use hashbrown::{DefaultHashBuilder, HashSet};
use pleat_search::{Index, Scope};

use super::source::{Entry, Source, State};
use crate::recall::sections::{Section, sections, weight};
use crate::session::skim::{self, Content, Skimmed};
use crate::session::{Body, Role, Stamp};
use crate::text;

/// These many bytes show whether a file has only been added to.
const TAIL_BYTES: usize = 256;
const PROMPT_BYTES: usize = 120;

pub struct Origin {
    pub source: usize,
    pub row: usize,
    pub stamp: Stamp,
    pub role: Role,
    pub section: Section,
    /// The tool, or the type of an extension's message.
    pub tool: Rc<str>,
    /// It was replaced before any model saw it.
    is_withdrawn: bool,
}

#[derive(Default)]
pub struct Library {
    pub index: Index,
    pub sources: Vec<Source>,
    pub origins: Vec<Origin>,
    pub text_bytes: usize,
    tools: HashSet<Rc<str>>,
    /// Hashes of the entries so far. A clone or a fork copies them with their ids and times.
    seen: HashSet<u64>,
    hasher: DefaultHashBuilder,
    scope: Option<Rc<Scope>>,
}

impl Library {
    /// An empty one that still knows a copy of anything that this one held.
    pub fn successor(self) -> Self {
        Self {
            seen: self.seen,
            hasher: self.hasher,
            ..Self::default()
        }
    }

    pub fn has_only_grown(&self, source: usize, file: &[u8]) -> bool {
        let source = &self.sources[source];
        file.get(..source.offset)
            .is_some_and(|read| read.ends_with(&source.tail))
    }

    /// Reads about this many more bytes of the file, and says whether any are left.
    pub fn read_some(&mut self, at: usize, file: &[u8], bytes: usize, cwd: Option<&str>) -> bool {
        let until = self.sources[at].offset + bytes;
        let mut goes_on = true;
        while goes_on && self.sources[at].offset < until {
            goes_on = self.read_line(at, file, cwd);
        }
        let source = &mut self.sources[at];
        source.tail = file[source.offset.saturating_sub(TAIL_BYTES)..source.offset].to_vec();
        if !goes_on {
            source.find_leaves();
        }
        goes_on
    }

    fn read_line(&mut self, at: usize, file: &[u8], cwd: Option<&str>) -> bool {
        let source = &mut self.sources[at];
        let rest = &file[source.offset..];
        let end = memchr::memchr(b'\n', rest);
        let line = &rest[..end.map_or(rest.len(), |end| end + 1)];
        let mut entry = None;
        match source.state {
            _ if line.is_empty() => return false,
            _ if line.trim_ascii().is_empty() => {}
            State::Unopened => source.state = open(line, cwd),
            State::Session { .. } => match skim::entry(line) {
                Ok(skimmed) => entry = Some(skimmed),
                // Another pi may be in the middle of writing it.
                Err(_) if end.is_none() => {
                    source.is_cut_short = true;
                    return false;
                }
                Err(_) => source.damaged_lines.push(source.lines + 1),
            },
            State::OfAnotherProject | State::Unreadable { .. } => return false,
        }
        source.is_cut_short = false;
        source.offset += line.len();
        source.lines += usize::from(end.is_some());
        if let Some(entry) = entry {
            self.add_entry(at, entry, line);
        }
        true
    }

    fn add_entry(&mut self, at: usize, skimmed: Skimmed, line: &[u8]) {
        let source = &mut self.sources[at];
        let row = source.entries.len();
        let (parent, identity) = match &skimmed.id {
            Some(id) => (
                skimmed
                    .parent
                    .as_ref()
                    .and_then(|parent| source.rows.get(parent.as_str()).copied()),
                self.hasher
                    .hash_one((id, &skimmed.time, skimmed.content.size())),
            ),
            None => (row.checked_sub(1), self.hasher.hash_one(line.trim_ascii())),
        };
        let before = parent.map(|parent| &source.entries[parent]);
        let mut entry = Entry {
            id: skimmed.id.unwrap_or_default().into(),
            parent,
            time: skimmed.time.into(),
            last_stamp: before.map_or(Stamp(0), |before| before.last_stamp),
            responses: before.map_or(0, |before| before.responses),
            prompt: before
                .map(|before| before.prompt.clone())
                .unwrap_or_default(),
            role: None,
            docs: 0..0,
        };
        source.rows.insert(entry.id.clone(), row);
        let mut words = None;
        match skimmed.content {
            Content::Message { role, stamp, body } => {
                entry.note_message(role, stamp, &body);
                words = Some((row, body));
            }
            Content::Edit {
                target,
                replacement,
            } => {
                let target = source
                    .rows
                    .get(target.as_str())
                    .copied()
                    .filter(|&target| target < row);
                let unseen = target.filter(|&target| {
                    source.entries[target].responses == entry.responses
                        && source.entries[target].role != Some(Role::Response)
                });
                words = unseen.map(|target| (target, replacement));
            }
            Content::SessionName(name) => source.name = text::one_line(&name, PROMPT_BYTES),
            Content::Other => {}
        }
        source.entries.push(entry);
        if let Some((target, body)) = words.filter(|_| self.seen.insert(identity)) {
            self.set_words(at, target, body);
        }
    }

    /// Indexes an entry's text, in place of any that it had.
    fn set_words(&mut self, source: usize, row: usize, body: Body) {
        let entry = &mut self.sources[source].entries[row];
        let Some(role) = entry.role else { return };
        for doc in entry.docs.clone() {
            self.origins[doc as usize].is_withdrawn = true;
        }
        let has_results = role == Role::Response && body.calls().next().is_some();
        let stamp = if has_results {
            entry.last_stamp.next()
        } else {
            entry.last_stamp
        };
        let first = self.index.len();
        sections(body, |section, tool, text| {
            if !text.is_empty() {
                let tool = self
                    .tools
                    .get_or_insert_with(tool, |tool| tool.into())
                    .clone();
                self.origins.push(Origin {
                    source,
                    row,
                    stamp: section.stamp(stamp),
                    role,
                    section,
                    tool,
                    is_withdrawn: false,
                });
                self.text_bytes += text.len();
                self.index.add(text::clean(text));
            }
        });
        entry.docs = first..self.index.len();
        self.scope = None;
    }

    /// Every document that a model was shown.
    pub fn scope(&mut self) -> Rc<Scope> {
        let make = || {
            self.index.seal();
            let mut scope = Scope::default();
            for (origin, doc) in self
                .origins
                .iter()
                .zip(0..)
                .filter(|(origin, _)| !origin.is_withdrawn)
            {
                scope.add(&self.index, doc, weight(&origin.tool));
            }
            Rc::new(scope)
        };
        self.scope.get_or_insert_with(make).clone()
    }
}

impl Entry {
    /// Stamps are counted as the archive counts them.
    fn note_message(&mut self, role: Role, stored: Option<Stamp>, body: &Body) {
        self.role = Some(role);
        if role.is_stamped() {
            self.last_stamp = self.last_stamp.next().max(stored.unwrap_or_default());
        }
        match role {
            Role::Response => self.responses += 1,
            Role::User => self.prompt = text::one_line(body.first_text(), PROMPT_BYTES).into(),
            _ => {}
        }
    }
}

fn open(first_line: &[u8], cwd: Option<&str>) -> State {
    let is_same = |recorded: &str, cwd: &str| {
        recorded.trim_end_matches(['/', '\\']) == cwd.trim_end_matches(['/', '\\'])
    };
    match skim::header(first_line) {
        Ok(header) if cwd.is_some_and(|cwd| !is_same(&header.cwd, cwd)) => State::OfAnotherProject,
        Ok(header) => State::Session { id: header.id },
        Err(cause) => State::Unreadable {
            cause: cause.to_string(),
        },
    }
}
