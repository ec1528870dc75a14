//! The few lines that stand for an auto-folded span. Each list is capped, newest first.

use super::history::Turn;
use crate::archive::Branch;
use crate::disk::{Changes, Paths};
use crate::session::{Stamp, Use};
use crate::{plain, words};

const MOST_FILES: usize = 8;
const MOST_COMMANDS: usize = 4;
const MOST_FAILURES: usize = 3;

/// Things done, each once with its latest stamp.
#[derive(Default)]
struct Deeds(Vec<(String, Stamp)>);

impl Deeds {
    fn add(&mut self, what: String, stamp: Stamp) {
        self.0.retain(|deed| deed.0 != what);
        self.0.push((what, stamp));
    }

    fn list(&self, most: usize) -> Option<String> {
        let items = self.0.iter().rev().map(|(what, stamp)| format!("{} {stamp}", plain::clip(what, 200)));
        (!self.0.is_empty()).then(|| words::list(items, most))
    }
}

pub struct Digest {
    pub lines: Vec<String>,
    pub title: String,
}

pub fn digest(branch: &Branch, turns: &[&Turn], paths: &Paths, on_disk: &Changes) -> Digest {
    let [mut read, mut changed, mut ran, mut looked, mut failed] = std::array::from_fn(|_| Deeds::default());
    for (call, at, result) in turns.iter().flat_map(|turn| turn.exchanges()) {
        let (stamp, uses) = (branch.slots[at].turn, call.file_uses());
        // A search that finds nothing exits with an error, but nothing has gone wrong.
        let found_nothing = call.command().is_some() && call.is_read_only() && result.first_text().len() < 50;
        if result.is_error && !found_nothing {
            failed
                .add(format!("`{}`: {}", call.gist(), plain::one_line(telling_line(result.first_text()), 100)), stamp);
        } else if uses.is_empty() {
            (if call.is_read_only() { &mut looked } else { &mut ran }).add(format!("`{}`", call.gist()), stamp);
        }
        for used in uses.iter().filter(|_| !result.is_error) {
            (if matches!(used.how, Use::Read { .. }) { &mut read } else { &mut changed })
                .add(paths.name(used.path), stamp);
        }
    }
    read.0.retain(|(name, _)| changed.0.iter().all(|other| other.0 != *name));
    ran.0.splice(..0, looked.0);
    let otherwise = on_disk.names().filter(|name| changed.0.iter().all(|other| other.0 != **name));
    let otherwise = Some(words::list(otherwise, MOST_FILES)).filter(|files| !files.is_empty());
    let lines = [
        read.list(MOST_FILES).map(|list| say!("digest-read", list)),
        changed.list(MOST_FILES).map(|list| say!("digest-changed", list)),
        otherwise.map(|list| say!("digest-on-disk", list)),
        ran.list(MOST_COMMANDS).map(|list| say!("digest-ran", list)),
        failed.list(MOST_FAILURES).map(|list| say!("digest-failed", list)),
    ];
    let subjects = [&changed, &read, &ran].into_iter().flat_map(|deeds| deeds.0.iter().rev());
    let short =
        subjects.map(|(what, _)| if what.starts_with('`') { what } else { what.rsplit('/').next().unwrap_or(what) });
    Digest { title: plain::one_line(&words::list(short, 3), 120), lines: lines.into_iter().flatten().collect() }
}

/// The first line that speaks of an error, else the first of all.
fn telling_line(output: &str) -> &str {
    let mut lines = output.lines().filter(|line| !line.trim().is_empty());
    let speaks = |line: &&str| {
        ["error", "fail", "panic"].iter().any(|word| plain::head(line, 200).to_lowercase().contains(word))
    };
    lines.clone().find(|line| !line.starts_with('>') && speaks(line)).or(lines.next()).unwrap_or_default()
}
