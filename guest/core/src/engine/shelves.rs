//! The lists that the user pages through.

use std::ops::Range;

use super::Engine;
use super::context::{self, Part, Scale};
use super::pages::Target;
use crate::archive::{Branch, SlotId, Thread, ThreadKind};
use crate::ports::{JobId, Reply};
use crate::recall::Finding;
use crate::session::Role;
use crate::views::{Item, Listing, Shelf};
use crate::{text, wording};

/// Enough for one line of a wide terminal.
const LINE_BYTES: usize = 300;

impl Engine {
    pub fn find(&self, job: JobId, query: String) {
        let recall = self.recall.clone();
        self.runtime.jobs.start(job, |_| async move {
            recall.find_for_user(query.trim()).await?;
            Ok(Reply::default())
        });
    }

    pub fn items(&self, shelf: Shelf, range: Range<usize>, counted: Option<u32>) -> Listing {
        let scale = self.scale(counted);
        let branch = &*self.archive.active();
        let threads = branch.threads().iter().rev();
        let of_thread = |thread| thread_item(branch, thread);
        let of_message = |at| message_item(branch, at);
        match shelf {
            Shelf::Context => {
                let of_part = |part| part_item(branch, part, scale);
                listing(context::parts(branch), range, of_part, say!("no-context"))
            }
            Shelf::Threads => listing(threads, range, of_thread, say!("no-threads")),
            Shelf::Folds => {
                let folds = threads.filter(|thread| can_unfold(branch, thread));
                listing(folds, range, of_thread, say!("no-folds"))
            }
            Shelf::Messages => {
                let slots = branch.slots(..).rev();
                let stamped = slots.filter(|&at| branch[at].role().is_stamped());
                listing(stamped, range, of_message, say!("no-context"))
            }
            Shelf::Pins => {
                let pins = branch.pins().into_iter().rev();
                listing(pins, range, of_message, say!("no-pins"))
            }
            Shelf::Notes => listing(self.rollover.notes(), range, note_item, say!("no-notes")),
            Shelf::Hits => {
                let of_hit = |number| hit_item(branch, number, self.recall.finding(number));
                listing(0..self.recall.findings(), range, of_hit, say!("no-hits"))
            }
        }
    }
}

fn listing<T>(
    all: impl IntoIterator<Item = T>,
    range: Range<usize>,
    describe: impl Fn(T) -> Item,
    if_empty: String,
) -> Listing {
    let all: Vec<T> = all.into_iter().collect();
    let total = all.len() as u32;
    let wanted = all.into_iter().skip(range.start).take(range.len());
    Listing {
        total,
        items: wanted.map(describe).collect(),
        if_empty,
    }
}

fn can_unfold(branch: &Branch, thread: &Thread) -> bool {
    let is_in_window = |&last: &SlotId| last >= branch.window_start();
    thread.is_fold() && !thread.unfolded && thread.members.last().is_none_or(is_in_window)
}

/// An item with what the keys need to pin or unfold this message.
fn steering(branch: &Branch, at: SlotId) -> Item {
    let stamped = match branch[at].role() {
        Role::User | Role::Result => Some(at),
        _ => branch.results_of(at).next(),
    };
    let fold = branch.holders(at).find(|fold| can_unfold(branch, fold));
    Item {
        stamp: stamped.map(|at| branch[at].stamp().to_string()),
        pinned: stamped.is_some_and(|at| branch.is_pinned(at)),
        fold: fold.map(|fold| fold.handle.to_string()),
        ..Item::default()
    }
}

fn part_item(branch: &Branch, part: Part, scale: Scale) -> Item {
    let at = part.slot();
    let (kind, row) = (part.kind(branch).name(), branch[at].row());
    let mut item = steering(branch, at);
    item.label = match (part, &item.stamp) {
        (Part::Message(_), Some(stamp)) => format!("{stamp} {kind}"),
        _ => kind,
    };
    item.size = wording::round(scale.apply(part.tokens(branch)));
    let (target, said) = match part {
        Part::Record(_) => {
            let next = branch.slots(at.next()..).next();
            item = Item {
                label: item.label,
                size: item.size,
                fold: next.and_then(|next| steering(branch, next).fold),
                ..Item::default()
            };
            (Target::Record(row), branch.note(at).unwrap_or_default())
        }
        Part::CarriedPrompt(_) => (Target::CarriedPrompt(row), say!("system-gist")),
        Part::Message(_) => (Target::Shown(row), gist_as_shown(branch, at)),
    };
    item.target = target.to_string();
    item.text = text::one_line(&said, LINE_BYTES);
    item
}

fn gist_as_shown(branch: &Branch, at: SlotId) -> String {
    match branch[at].role() {
        Role::System => say!("system-gist"),
        Role::Response => {
            let content = branch.content(at);
            let mut gists: Vec<String> = content.calls().iter().map(|call| call.gist()).collect();
            gists.extend(content.texts().map(str::to_owned));
            gists.join(" · ")
        }
        Role::Result if !branch[at].is_whole() => {
            branch.content(at).texts().next().unwrap_or("").to_owned()
        }
        _ => branch.body(at).first_text().to_owned(),
    }
}

fn message_item(branch: &Branch, at: SlotId) -> Item {
    let (slot, body) = (&branch[at], branch.body(at));
    let call = slot.caller().and_then(|caller| {
        let response = branch.body(caller);
        let call = response.calls().find(|call| call.id == body.call_id);
        call.map(|call| call.gist())
    });
    let kind = match slot.role() {
        Role::User => context::Kind::Prompt,
        _ => context::Kind::Result,
    };
    let tokens: u32 = body.blocks.iter().map(|block| block.tokens()).sum();
    Item {
        target: slot.stamp().to_string(),
        label: format!("{} {}", slot.stamp(), kind.name()),
        text: text::one_line(call.as_deref().unwrap_or(body.first_text()), LINE_BYTES),
        size: wording::round(tokens),
        ..steering(branch, at)
    }
}

fn thread_item(branch: &Branch, thread: &Thread) -> Item {
    // An auto-fold also shortens what earlier ones left, so only its end tells it from them.
    let landmark = match thread.kind {
        ThreadKind::AutoFold => thread.members.last(),
        _ => thread.members.first(),
    };
    let until = landmark.map_or(thread.at, |at| at.next());
    let prompt = branch.with_role(Role::User, ..until).next_back();
    let prompt = prompt.map(|at| text::one_line(branch.body(at).first_text(), LINE_BYTES));
    let title = text::one_line(&thread.about.title, 120);
    let mut detail = if thread.unfolded {
        say!("thread-unfolded", range = thread.range())
    } else {
        thread.about.summary()
    };
    if thread.kind != ThreadKind::AutoFold && !title.is_empty() {
        detail = format!("{detail}: {title}");
    }
    let handle = thread.handle.to_string();
    let row = landmark.map_or(thread.row, |&at| branch[at].row());
    Item {
        text: prompt.filter(|prompt| !prompt.is_empty()).unwrap_or(title),
        detail: format!("{handle} {detail}"),
        time: branch.log().written_at(row),
        fold: can_unfold(branch, thread).then(|| handle.clone()),
        target: handle,
        ..Item::default()
    }
}

fn note_item((name, note): (String, String)) -> Item {
    Item {
        label: text::one_line(&name, 60),
        text: text::one_line(&note, LINE_BYTES),
        size: wording::round(text::tokens(note.len())),
        target: Target::Note(name).to_string(),
        ..Item::default()
    }
}

fn hit_item(branch: &Branch, number: usize, finding: Option<Finding>) -> Item {
    let Some(finding) = finding else {
        return Item::default();
    };
    let mut item = Item::default();
    let is_forks = finding.handle.is_some_and(|handle| {
        let thread = branch.thread_named(handle);
        thread.is_some_and(|thread| branch[thread].kind == ThreadKind::Fork)
    });
    if let Some(at) = branch.stamped(finding.stamp).filter(|_| !is_forks) {
        item = steering(branch, at);
    }
    item.target = Target::Hit(number).to_string();
    item.label = match finding.handle.filter(|_| is_forks) {
        Some(fork) => format!("{fork} {} {}", finding.stamp, finding.speaker),
        None => format!("{} {}", finding.stamp, finding.speaker),
    };
    item.text = text::one_line(&finding.excerpt, LINE_BYTES + 10);
    item
}
