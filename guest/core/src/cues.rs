//! Short notes that point the model back to the archive. Each is written once and never edited.

use hashbrown::{HashMap, HashSet};

use crate::archive::{Bookmark, Branch, Thread, ThreadId, ThreadKind};
use crate::disk::{Disk, Mark};
use crate::ports::Row;
use crate::session::{Handle, Record};
use crate::{text, wording};

const THREADS_PER_FILE: usize = 2;
const FILES_PER_CUE: usize = 3;

#[derive(Default)]
pub struct TouchCues {
    bookmark: Bookmark,
    /// For each file, the threads that changed or used it, oldest first.
    threads: HashMap<String, Vec<ThreadId>>,
    threads_read: usize,
    given: HashSet<(Handle, String)>,
    /// How far the disk journal has been looked through.
    disk_mark: Option<Mark>,
}

#[derive(Default)]
pub struct Cue {
    pub text: Option<String>,
    /// Pairs of thread and file, to be stored with the result.
    pub given: Vec<(Handle, String)>,
}

impl TouchCues {
    fn follow(&mut self, branch: &Branch, disk: &Disk) {
        if self.bookmark.is_lost(branch) {
            *self = Self::default();
        }
        let mut new: Vec<ThreadId> = branch.thread_ids().skip(self.threads_read).collect();
        self.threads_read = branch.threads().len();
        for marked in self.bookmark.unread(branch) {
            match &*marked.record {
                Record::Stamp { cued, .. } => self.given.extend(cued.iter().cloned()),
                // A fork's files are only known at its end.
                Record::ForkEnded { handle, .. } => new.extend(
                    branch
                        .thread_named(*handle)
                        .filter(|thread| !new.contains(thread)),
                ),
                _ => {}
            }
        }
        for thread in new {
            for file in disk.files_of(&branch[thread]) {
                self.threads.entry(file).or_default().push(thread);
            }
        }
    }

    fn unmentioned<'a>(&self, branch: &'a Branch, file: &str) -> Vec<&'a Thread> {
        let newest = self
            .threads
            .get(file)
            .into_iter()
            .flatten()
            .rev()
            .map(|&thread| &branch[thread]);
        let newest = newest
            .filter(|thread| !thread.unfolded)
            .take(THREADS_PER_FILE);
        newest
            .filter(|thread| !self.given.contains(&(thread.handle, file.to_owned())))
            .collect()
    }

    /// Whether a shell command's result should wait for a scan, so that it can carry its own cue.
    /// Otherwise the cue comes with a later result.
    pub fn worth_waiting(&mut self, branch: &Branch, disk: &Disk, command: &str) -> bool {
        self.follow(branch, disk);
        let named = |word: &str| !self.unmentioned(branch, &disk.paths.name(word)).is_empty();
        let mut words = command
            .split(|c: char| c.is_whitespace() || "\"'<>;|&()=".contains(c))
            .filter(|word| !word.is_empty())
            .take(200);
        !self.threads.is_empty() && (disk.is_small() || words.any(named))
    }

    /// For a result whose call used `files`, and for whatever else has changed on disk meanwhile.
    pub fn cue(&mut self, branch: &Branch, disk: &Disk, files: &[String]) -> Cue {
        self.follow(branch, disk);
        let now = disk.mark();
        let since = self.disk_mark.replace(now).unwrap_or(now.one_scan_back());
        let changes = disk.changes(since..now);
        let mut cue = Cue::default();
        let mut mentions = Vec::new();
        for file in files
            .iter()
            .chain(changes.names().filter(|name| !files.contains(name)))
        {
            let mut threads = self.unmentioned(branch, file);
            // A thread is not told of changes that are its own.
            threads.retain(|thread| {
                files.contains(file)
                    || disk
                        .changes(disk.mark_at(thread.ended).max(since)..now)
                        .has(file)
            });
            if !threads.is_empty() && mentions.len() < FILES_PER_CUE {
                mentions.push(say!(
                    "touch-file",
                    file,
                    threads = wording::list(
                        threads.iter().map(|thread| &thread.handle),
                        THREADS_PER_FILE
                    )
                ));
                cue.given
                    .extend(threads.iter().map(|thread| (thread.handle, file.clone())));
            }
        }
        cue.text = (!mentions.is_empty()).then(|| say!("touch", mentions = mentions.join("; ")));
        cue
    }
}

/// The open items of notes written after `since`, newest first, within a budget.
pub fn open_items(branch: &Branch, since: Option<Row>, tokens: u32) -> Option<String> {
    let threads = branch
        .threads()
        .iter()
        .rev()
        .filter(|thread| Some(thread.ended) > since);
    let mut items = threads
        .flat_map(|thread| {
            thread
                .about
                .open
                .iter()
                .map(move |item| format!("- {item} ({})", thread.handle))
        })
        .peekable();
    let mut text = text::clip(&items.next()?, text::bytes(tokens));
    while let Some(item) = items.next_if(|item| text.len() + item.len() < text::bytes(tokens)) {
        text.extend(["\n", &item]);
    }
    Some(match items.count() {
        0 => text,
        more => say!("open-more", text, more),
    })
}

pub fn reminder(branch: &Branch, tokens: u32) -> Option<String> {
    let last = branch
        .records()
        .iter()
        .rfind(|marked| *marked.record == Record::Reminder);
    let items = open_items(branch, last.map(|marked| marked.row), tokens)?;
    Some(say!("reminder", items))
}

/// For the compaction that has just happened. A rollover's opening already says it.
pub fn compaction_notice(branch: &Branch) -> Option<String> {
    let thread = branch.threads().iter().rfind(|thread| {
        Some(thread.at) == branch.summary() && thread.kind == ThreadKind::Compacted
    })?;
    Some(say!(
        "compaction-notice",
        handle = thread.handle,
        range = thread.range()
    ))
}
