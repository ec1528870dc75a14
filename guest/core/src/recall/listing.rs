//! Lists what the archive holds, one line for each hit, stamp or thread.

use std::fmt::Write;

use super::catalog::{Catalog, Covered};
use crate::archive::{Branch, Contents, Thread};
use crate::session::Role;
use crate::text;
use hashbrown::HashMap;
use pleat_search::Hit;

/// A longer line is cut around its match.
const LINE_BYTES: usize = 300;

pub fn write_excerpt(text: &str, hit: &Hit, out: &mut String) {
    let (mut start, mut end) = (hit.line.start, hit.line.end);
    if end - start > LINE_BYTES {
        start = text.floor_char_boundary(
            hit.at
                .saturating_sub(LINE_BYTES / 3)
                .clamp(start, end - LINE_BYTES),
        );
        end = text.floor_char_boundary(start + LINE_BYTES);
    }
    let mark = |cut: bool| if cut { "…" } else { "" };
    out.extend([
        mark(start > hit.line.start),
        text[start..end].trim(),
        mark(end < hit.line.end),
    ]);
}

pub fn write_place(catalog: &Catalog, covered: &Covered, doc: u32, out: &mut String) {
    let stamp = catalog.stamp(covered, doc);
    let written = match covered.origin(doc).handle {
        Some(handle) => write!(out, "{handle} {stamp} "),
        None => write!(out, "{stamp} "),
    };
    written.expect("a String takes any text");
    catalog.write_speaker(covered, doc, out);
}

pub fn lines(catalog: &Catalog, covered: &Covered, hits: &[Hit]) -> String {
    let mut out = String::with_capacity(hits.len() * 120);
    for hit in hits {
        write_place(catalog, covered, hit.doc, &mut out);
        out += ": ";
        write_excerpt(catalog.index.text(hit.doc), hit, &mut out);
        out.push('\n');
    }
    out
}

pub fn threads(branch: &Branch) -> Vec<String> {
    let line = |thread: &Thread| {
        format!(
            "{} {}: {}",
            thread.handle,
            thread.about.summary(),
            text::one_line(&thread.about.title, 120)
        )
    };
    branch.threads().iter().rev().map(line).collect()
}

/// A line for each prompt and each call.
pub fn stamps(contents: &Contents) -> Vec<String> {
    let branch = contents.branch.borrow();
    let mut gists = HashMap::new();
    let mut lines = Vec::new();
    branch.visit(&contents.slots, |at, body| {
        gists.extend(body.calls().map(|call| (call.id.clone(), call.gist())));
        let gist = match branch[at].role() {
            Role::User => Some(format!("user: {}", text::one_line(body.first_text(), 70))),
            Role::Result => gists.remove(&body.call_id),
            _ => None,
        };
        lines.extend(gist.map(|gist| format!("{} {gist}", branch[at].stamp())));
    });
    lines
}
