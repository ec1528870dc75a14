//! The `recall` tool.

use serde::Deserialize;

use super::read::Page;
use super::{Query, Recall, listing, read};
use crate::archive::{Branch, Found};
use crate::error::{Refusal, Result, SearchRefusal};
use crate::ports::{Part, Reply};
use crate::reply::given;
use crate::session::{Handle, Stamp};
use crate::text;

const DEFAULT_LIMIT: usize = 30;
const MOST_LIMIT: usize = 200;
const QUERY_CHARS: usize = 2000;

/// A search stops at this many matches: of messages when ranked, of lines otherwise.
const MOST_RANKED: usize = 1000;
const MOST_LINES: usize = 100_000;

#[derive(Default, Deserialize)]
pub struct Request {
    pub query: Option<String>,
    pub handle: Option<String>,
    pub regex: Option<bool>,
    pub limit: Option<f64>,
    pub turn: Option<String>,
    pub cursor: Option<String>,
    pub scope: Option<String>,
    /// The user is searching: no hints, and matches past the limit are only counted.
    #[serde(skip)]
    pub for_user: bool,
}

impl Request {
    pub fn limit(&self) -> usize {
        let limit = self.limit.filter(|&limit| limit >= 1.0);
        limit.map_or(DEFAULT_LIMIT, |limit| MOST_LIMIT.min(limit as usize))
    }
}

impl<'a> Query<'a> {
    pub fn checked(query: &'a str, is_regex: bool) -> Result<Self> {
        if query.chars().nth(QUERY_CHARS).is_some() {
            return Err(SearchRefusal::LongQuery { most: QUERY_CHARS }.into());
        }
        if is_regex {
            Self::regex(query)
        } else {
            Self::parse(query)
        }
    }
}

impl Recall {
    /// `fork` is the handle of the fork that calls, if one does.
    pub async fn answer(&self, request: &Request, fork: Option<Handle>) -> Result<Reply> {
        self.disk.settled().await;
        let found = given(&request.handle)
            .map(|handle| self.archive.find(Handle::parse(handle)?))
            .transpose()?;
        let limit = request.limit();
        match (given(&request.turn), given(&request.query)) {
            (Some(turn), _) => {
                self.read_turn(Stamp::parse(turn)?, found, given(&request.cursor), fork)
            }
            (None, Some(query)) => self.find(query, request, found, limit, fork).await,
            (None, None) => Ok(Reply::text(self.contents(found, limit))),
        }
    }

    async fn find(
        &self,
        query: &str,
        request: &Request,
        found: Option<Found>,
        limit: usize,
        fork: Option<Handle>,
    ) -> Result<Reply> {
        let parsed = Query::checked(query, request.regex == Some(true))?;
        let covered = match &found {
            Some(found) => self.cover_thread(found).await?.into(),
            None => self.cover_archive(fork).await?,
        };
        let most = if matches!(parsed, Query::Ranked(_)) {
            MOST_RANKED
        } else {
            MOST_LINES
        };
        let ranking = self.search(&covered, parsed, limit, most).await;
        let (shown, rest) = ranking.hits.split_at(limit.min(ranking.hits.len()));
        if shown.is_empty() {
            return Ok(Reply::text(if covered.scope.docs.is_empty() {
                say!("recall-empty")
            } else {
                say!("recall-none")
            }));
        }
        let catalog = self.catalog.borrow();
        let mut text = listing::lines(&catalog, &covered, shown);
        text += &match rest.len() {
            0 if request.for_user => String::new(),
            0 => say!("recall-hint"),
            more if request.for_user => say!("recall-more", more),
            more => {
                match self.runtime.host.write_side(
                    &self.overflow_name(query),
                    &listing::lines(&catalog, &covered, rest),
                ) {
                    Ok(path) => say!("recall-overflow", more, path),
                    Err(error) => say!("recall-overflow-failed", more, cause = error),
                }
            }
        };
        if ranking.total >= most {
            text.extend(["\n", &say!("recall-stopped", most)]);
        }
        let handles = shown
            .iter()
            .filter_map(|hit| covered.origin(hit.doc).handle);
        Ok(Reply::text(text).after(self.staleness(handles)))
    }

    /// The query only lends a few safe letters to the name.
    fn overflow_name(&self, query: &str) -> String {
        let words = query
            .split(|c: char| !c.is_ascii_alphanumeric())
            .filter(|word| !word.is_empty());
        let unique = uuid::Uuid::new_v4().as_fields().1;
        format!(
            "recall-{}-{unique:04x}-{}.txt",
            self.runtime.host.now(),
            text::head(&words.collect::<Vec<_>>().join("-"), 40)
        )
    }

    fn read_turn(
        &self,
        stamp: Stamp,
        found: Option<Found>,
        cursor: Option<&str>,
        fork: Option<Handle>,
    ) -> Result<Reply> {
        let own = fork
            .map(|fork| self.archive.find(fork))
            .transpose()?
            .and_then(|found| found.fork);
        let own = own.filter(|own| own.borrow().stamped(stamp).is_some());
        let named = found.as_ref().map(|found| found.contents().branch);
        let branch = named
            .or(own)
            .unwrap_or_else(|| self.archive.shared().clone());
        let branch = branch.borrow();
        let parts = turn_page(&branch, stamp, cursor)?;
        let named = found.map(|found| found.thread().handle);
        let owner = named.or_else(|| Some(branch.owner(branch.stamped(stamp)?)?.handle));
        Ok(Reply::of(parts).after(self.staleness(owner)))
    }

    /// With nothing to look for: the stamps of a thread, or the threads of the branch.
    fn contents(&self, found: Option<Found>, limit: usize) -> String {
        let lines = match found {
            Some(found) => listing::stamps(&found.contents()),
            None => listing::threads(&self.archive.active()),
        };
        match lines.len() {
            0 => say!("recall-empty"),
            all if all <= limit => lines.join("\n"),
            all => format!(
                "{}\n{}",
                lines[..limit].join("\n"),
                say!("recall-more", more = all - limit)
            ),
        }
    }
}

/// One page of what a stamp reads back.
pub fn turn_page(branch: &Branch, stamp: Stamp, cursor: Option<&str>) -> Result<Vec<Part>> {
    let pieces = read::known_turn(branch, stamp)?;
    let typed = cursor.unwrap_or("0");
    let page = typed
        .trim_matches('"')
        .parse()
        .ok()
        .and_then(|offset| read::page(pieces, offset));
    let Page { mut parts, next } = page.ok_or_else(|| Refusal::BadCursor {
        typed: typed.to_owned(),
    })?;
    parts.extend(next.map(|cursor| Part::Text(say!("recall-next-page", stamp, cursor))));
    Ok(parts)
}
