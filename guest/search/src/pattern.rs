//! Exact and regex search, line by line and ignoring case.
//!
//! Case-blind matching is slow in the regex engine, because it turns each literal into a set. So
//! the text is folded instead, and the pattern is rewritten to have literals again.

use memchr::memmem::Finder;
use regex_automata::{Input, meta::Regex};
use regex_syntax::ParserBuilder;
use regex_syntax::hir::literal::Extractor;
use regex_syntax::hir::{
    Capture, Class, ClassUnicode, ClassUnicodeRange, Hir, HirKind, Look, Repetition,
};

use super::case::{self, Folder};
use super::{Doc, Hit, Index, line_around};

/// A regex that compiles to more than this is refused. Matching is linear in the text regardless.
const REGEX_BYTES: usize = 2 << 20;

/// With more literals than this, one pass of the regex beats a pass for each.
const MOST_CLUES: usize = 12;

pub struct Pattern {
    /// Every matching line has one of these. Empty if no such literals are known.
    clues: Vec<Finder<'static>>,
    /// None if a clue is itself a match.
    regex: Option<Regex>,
    folder: Folder,
}

fn finder(needle: &[u8]) -> Finder<'static> {
    Finder::new(needle).into_owned()
}

impl Pattern {
    pub fn exact(text: &str) -> Self {
        Self {
            clues: vec![finder(case::fold(text).as_bytes())],
            regex: None,
            folder: Folder::new(!text.is_ascii()),
        }
    }

    /// The error is the cause, in the regex library's words.
    pub fn regex(source: &str) -> Result<Self, String> {
        let mut parser = ParserBuilder::new()
            .case_insensitive(true)
            .multi_line(true)
            .crlf(true)
            .build();
        let parsed = parser.parse(source).map_err(|error| error.to_string())?;
        let beyond_ascii = !source.is_ascii()
            || ["\\u", "\\U", "\\x"]
                .iter()
                .any(|escape| source.contains(escape));
        let folded = for_folded_lines(parsed);
        let limits = Regex::config().nfa_size_limit(Some(REGEX_BYTES));
        let regex = Regex::builder()
            .configure(limits)
            .build_from_hir(&folded)
            .map_err(|error| match error.size_limit() {
                Some(_) => "it is too large".to_owned(),
                None => error.to_string(),
            })?;
        let clues = clues(&folded)
            .unwrap_or_default()
            .iter()
            .map(|clue| finder(clue))
            .collect();
        Ok(Self {
            clues,
            regex: Some(regex),
            folder: Folder::new(beyond_ascii),
        })
    }

    /// Adds a hit for each matching line of the document, in order.
    pub fn search(&mut self, index: &Index, doc: Doc, hits: &mut Vec<Hit>, most: usize) {
        let (text, first) = (self.folder.fold(index.text(doc)), hits.len());
        let mut each_line = |find: &dyn Fn(usize) -> Option<usize>, confirm: Option<&Regex>| {
            let (mut from, mut found) = (0, 0);
            while let Some(at) = (from < text.len() && first + found < most)
                .then(|| find(from))
                .flatten()
            {
                let line = line_around(text, at);
                from = line.end + 1;
                let confirmed = |regex: &Regex| {
                    Some(
                        regex
                            .search_half(&Input::new(text).range(line.clone()).earliest(true))?
                            .offset(),
                    )
                };
                if confirm.is_none_or(|regex| confirmed(regex).is_some()) {
                    hits.push(Hit { doc, line, at });
                    found += 1;
                }
            }
        };
        match &self.regex {
            Some(regex) if self.clues.is_empty() => each_line(
                &|from| {
                    Some(
                        regex
                            .search_half(&Input::new(text).range(from..).earliest(true))?
                            .offset(),
                    )
                },
                None,
            ),
            regex => {
                for clue in &self.clues {
                    each_line(
                        &|from| Some(from + clue.find(&text[from..])?),
                        regex.as_ref(),
                    );
                }
            }
        }
        if self.clues.len() > 1 {
            let mut own = hits.split_off(first);
            own.sort_by_key(|hit| hit.line.start);
            own.dedup_by_key(|hit| hit.line.start);
            hits.extend(own.into_iter().take(most - first));
        }
    }
}

/// The same pattern for folded text, unable to run over the end of a line.
fn for_folded_lines(hir: Hir) -> Hir {
    let all = |hirs: Vec<Hir>| hirs.into_iter().map(for_folded_lines).collect();
    match hir.into_kind() {
        HirKind::Empty => Hir::empty(),
        HirKind::Literal(literal) if literal.0.contains(&b'\n') => Hir::fail(),
        HirKind::Literal(literal) => {
            Hir::literal(case::fold(&String::from_utf8_lossy(&literal.0)).into_bytes())
        }
        HirKind::Class(Class::Unicode(class)) => folded_class(class),
        HirKind::Class(Class::Bytes(class)) => class
            .to_unicode_class()
            .map_or_else(Hir::fail, folded_class),
        // As in JavaScript. The Unicode kind would send any line with an accent to the slow engine.
        HirKind::Look(Look::WordUnicode) => Hir::look(Look::WordAscii),
        HirKind::Look(Look::WordUnicodeNegate) => Hir::look(Look::WordAsciiNegate),
        HirKind::Look(look) => Hir::look(look),
        HirKind::Repetition(repeat) => Hir::repetition(Repetition {
            sub: for_folded_lines(*repeat.sub).into(),
            ..repeat
        }),
        HirKind::Capture(Capture { sub, .. }) => for_folded_lines(*sub),
        HirKind::Concat(hirs) => Hir::concat(all(hirs)),
        HirKind::Alternation(hirs) => Hir::alternation(all(hirs)),
    }
}

fn folded_class(mut class: ClassUnicode) -> Hir {
    let single = |c: char| ClassUnicodeRange::new(c, c);
    if class.iter().map(ClassUnicodeRange::len).sum::<usize>() <= 256 {
        // The Kelvin sign and the long s only come along with k and s, and would spoil the literal.
        let members = class
            .iter()
            .flat_map(|range| range.start()..=range.end())
            .filter(|c| !"\u{212a}\u{17f}".contains(*c));
        class = ClassUnicode::new(members.map(case::fold_char).map(single));
    }
    class.difference(&ClassUnicode::new([single('\n')]));
    Hir::class(Class::Unicode(class))
}

/// Literals of which every match holds one: the most telling set among the pattern's pieces.
fn clues(hir: &Hir) -> Option<Vec<Vec<u8>>> {
    let shortest = |clues: &Vec<Vec<u8>>| clues.iter().map(Vec::len).min().unwrap_or(0);
    let found = match hir.kind() {
        HirKind::Concat(pieces) => pieces
            .iter()
            .filter_map(clues)
            .max_by_key(|clues| shortest(clues).min(6) * 8 / (clues.len() + 3))?,
        HirKind::Alternation(branches) => branches
            .iter()
            .map(clues)
            .collect::<Option<Vec<_>>>()?
            .concat(),
        HirKind::Repetition(repeat) if repeat.min > 0 => clues(&repeat.sub)?,
        _ => Extractor::new()
            .extract(hir)
            .literals()?
            .iter()
            .map(|literal| literal.as_bytes().to_vec())
            .collect(),
    };
    (found.len() <= MOST_CLUES && shortest(&found) > 0).then_some(found)
}
