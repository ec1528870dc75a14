//! `context_management_recall_context`: lists, reads and searches the branch's history and notes.

use serde::Deserialize;
use serde_json::{Value, json};

use super::notes::Notes;
use crate::archive::{Archive, Branch, SlotId};
use crate::error::{Refusal, Result, SearchRefusal};
use crate::ports::Part;
use crate::recall::{Query, Recall, Selection, read};
use crate::reply::given;
use crate::session::Stamp;
use crate::text;
use pleat_search::{Hit, Pattern};

const QUERY_CHARS: usize = 512;
const PAGE_ITEMS: usize = 20;
/// A search stops at this many matches.
const MOST_MATCHES: usize = 1_000_000;
/// A reply stays under 32 KiB and 1,000 lines, with room for what surrounds the text.
const TEXT_BYTES: usize = 31_000;
const TEXT_LINES: usize = 990;

#[derive(Clone, Copy, Deserialize, PartialEq)]
#[serde(rename_all = "lowercase")]
pub enum Source {
    History,
    Notes,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Action {
    List,
    Read,
    Search,
}

#[derive(Deserialize)]
pub struct Request {
    pub source: Source,
    action: Action,
    id: Option<String>,
    query: Option<String>,
    cursor: Option<String>,
}

/// Where a page starts, and how long the branch was at the first page, so that later pages fit it.
#[derive(Clone, Copy)]
struct Cursor {
    offset: usize,
    slots: usize,
}

impl Request {
    fn cursor(&self, slots: usize) -> Result<Cursor> {
        let Some(typed) = given(&self.cursor) else {
            return Ok(Cursor { offset: 0, slots });
        };
        let parsed = typed.split_once(':').and_then(|(offset, slots)| {
            Some(Cursor {
                offset: offset.parse().ok()?,
                slots: slots.parse().ok()?,
            })
        });
        parsed
            .filter(|cursor| cursor.slots <= slots)
            .ok_or_else(|| {
                Refusal::BadCursor {
                    typed: typed.to_owned(),
                }
                .into()
            })
    }

    fn id(&self) -> Result<&str> {
        given(&self.id).ok_or(SearchRefusal::NeedsId.into())
    }

    fn query(&self) -> Result<&str> {
        given(&self.query)
            .filter(|query| query.chars().nth(QUERY_CHARS).is_none())
            .ok_or(SearchRefusal::NeedsQuery { most: QUERY_CHARS }.into())
    }
}

impl Cursor {
    fn after(self, taken: usize, total: usize) -> Option<String> {
        (self.offset + taken < total).then(|| format!("{}:{}", self.offset + taken, self.slots))
    }

    fn items<T>(self, all: &[T], describe: impl FnOnce(&[T]) -> Vec<Value>) -> Value {
        let rest = all.get(self.offset..).unwrap_or_default();
        let page = &rest[..rest.len().min(PAGE_ITEMS)];
        json!({ "items": describe(page), "total": all.len(), "cursor": self.after(page.len(), all.len()) })
    }

    fn text(self, text: &str, mut about: Value) -> Result<Value> {
        let rest = text.get(self.offset..).ok_or_else(|| Refusal::BadCursor {
            typed: self.offset.to_string(),
        })?;
        let mut page = text::head(
            rest,
            rest.match_indices('\n')
                .nth(TEXT_LINES)
                .map_or(TEXT_BYTES, |(at, _)| at.min(TEXT_BYTES)),
        );
        // Escaping can double it.
        while json!(page).to_string().len() > TEXT_BYTES {
            page = text::head(page, page.len() * 7 / 8);
        }
        about["text"] = page.into();
        about["cursor"] = self.after(page.len(), text.len()).into();
        Ok(about)
    }
}

pub fn notes(notes: &Notes, request: &Request) -> Result<Value> {
    let cursor = request.cursor(0)?;
    let all = notes.newest_first();
    let item = |name: &str, text: &str, line: &str| json!({ "id": name, "bytes": text.len(), "preview": text::one_line(line, 300) });
    let items: Vec<Value> = match request.action {
        Action::List => all
            .iter()
            .map(|(name, text)| item(name, text, text))
            .collect(),
        Action::Read => {
            let name = request.id()?;
            let text = notes.get(name).ok_or_else(|| SearchRefusal::UnknownId {
                id: name.to_owned(),
            })?;
            return cursor.text(&text::clean(text.to_owned()), json!({ "id": name }));
        }
        Action::Search => {
            let query = request.query()?.trim_matches('"').to_lowercase();
            let held = |text: &str| {
                query
                    .split_whitespace()
                    .filter(|word| text.to_lowercase().contains(word))
                    .count()
            };
            let matching = all.iter().filter(|(name, text)| {
                held(&format!("{name}\n{text}")) == query.split_whitespace().count()
            });
            matching
                .map(|(name, text)| {
                    item(
                        name,
                        text,
                        text.lines()
                            .rev()
                            .max_by_key(|line| held(line))
                            .unwrap_or_default(),
                    )
                })
                .collect()
        }
    };
    Ok(cursor.items(&items, <[Value]>::to_vec))
}

pub async fn history(archive: &Archive, recall: &Recall, request: &Request) -> Result<Value> {
    // The response that makes this call is no part of the history yet.
    let mut slots: Vec<SlotId> = {
        let branch = archive.active();
        branch
            .slots(..branch.last_response().unwrap_or_default())
            .collect()
    };
    let cursor = request.cursor(slots.len())?;
    slots.truncate(cursor.slots);
    match request.action {
        Action::List => {
            let branch = archive.active();
            slots.retain(|&at| was_shown(&branch, at));
            let item = |&at: &SlotId| {
                with_preview(
                    describe(&branch, at),
                    text::one_line(&text_of(&branch, at), 200),
                )
            };
            Ok(cursor.items(&slots, |page| page.iter().map(item).collect()))
        }
        Action::Read => {
            let branch = archive.active();
            let id = request.id()?;
            let named = branch
                .slot_named(id)
                .or_else(|| branch.stamped(Stamp::parse(id).ok()?));
            let at = named
                .filter(|&at| was_shown(&branch, at))
                .ok_or_else(|| SearchRefusal::UnknownId { id: id.to_owned() })?;
            cursor.text(&text_of(&branch, at), describe(&branch, at))
        }
        Action::Search => {
            let query = request.query()?;
            let selection = Selection::of(&archive.active(), slots, None);
            let covered = recall.cover(vec![selection]).await?;
            let search = |query| recall.search(&covered, query, PAGE_ITEMS, MOST_MATCHES);
            let mut hits = search(Query::parse(query)?).await.hits;
            if hits.is_empty() {
                hits = search(Query::Lines(Pattern::exact(query).into()))
                    .await
                    .hits;
            }
            let mut seen = hashbrown::HashSet::new();
            hits.retain(|hit| seen.insert(covered.origin(hit.doc).slot));
            let branch = archive.active();
            let item = |hit: &Hit| {
                with_preview(
                    describe(&branch, covered.origin(hit.doc).slot),
                    recall.excerpt(hit),
                )
            };
            Ok(cursor.items(&hits, |page| page.iter().map(item).collect()))
        }
    }
}

fn was_shown(branch: &Branch, at: SlotId) -> bool {
    branch[at].versions().next().is_some()
}

fn describe(branch: &Branch, at: SlotId) -> Value {
    let slot = &branch[at];
    let thread = branch.owner(at).map(|thread| thread.handle);
    json!({ "id": branch.id_of(at), "turn": slot.stamp().to_string(), "role": slot.role().name(), "thread": thread })
}

fn with_preview(mut item: Value, preview: String) -> Value {
    item["preview"] = preview.into();
    item
}

fn text_of(branch: &Branch, at: SlotId) -> String {
    let text = |piece: read::Piece| {
        if let Part::Text(text) = piece.part {
            text
        } else {
            say!("read-image")
        }
    };
    read::pieces(branch, at, |_| true)
        .into_iter()
        .map(text)
        .collect::<Vec<_>>()
        .join("\n")
}
