//! Writes hits as lines: handle, turn, speaker, text.

use std::fmt::Write;

use super::catalog::{Catalog, Covered};
use pleat_search::Hit;

/// A longer line is cut around its match.
const LINE_BYTES: usize = 300;

pub fn write_excerpt(catalog: &Catalog, hit: &Hit, out: &mut String) {
    let text = catalog.index.text(hit.doc);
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
    if let Some(handle) = &covered.origin(doc).handle {
        out.extend([handle, " "]);
    }
    let _ = write!(out, "{} ", catalog.turn(covered, doc));
    catalog.write_speaker(covered, doc, out);
}

pub fn lines(catalog: &Catalog, covered: &Covered, hits: &[Hit]) -> String {
    let mut out = String::with_capacity(hits.len() * 120);
    for hit in hits {
        write_place(catalog, covered, hit.doc, &mut out);
        out += ": ";
        write_excerpt(catalog, hit, &mut out);
        out.push('\n');
    }
    out
}
