//! Reads a branch and the files that it names into the policy's snapshot.

use std::collections::{BTreeMap, BTreeSet};

use super::last_fold_at;
use crate::archive::{Branch, SlotId, ThreadKind};
use crate::fold::policy::matching::is_telling;
use crate::fold::policy::snapshot::{Exchange, File, Item, Kind, Message, Standing, Step};
use crate::fold::policy::{Gauge, Snapshot, Tuning};
use crate::fold::{Foldable, files};
use crate::session::{Action, Block, Body, Handle, Memo, Record, Role, Stamp, Touch};
use crate::settings::Settings;

/// `recent` is the first slot that has to stay as it is.
pub fn snapshot(
    foldable: &Foldable,
    gauge: Gauge,
    recent: SlotId,
    settings: &Settings,
    tuning: &Tuning,
) -> Snapshot {
    let branch = foldable.branch.borrow();
    let items = items(foldable, tuning.history);
    let is_recent = |(at, _): &(SlotId, Item)| *at >= recent && Some(*at) != branch.summary();
    let changes = foldable.changes_since(last_fold_at(&branch).min(recent));
    Snapshot {
        gauge,
        recent: items.iter().position(is_recent).unwrap_or(items.len()),
        files: files(foldable, &items, tuning.checked_files),
        changed_on_disk: changes.names().cloned().collect(),
        items: items.into_iter().map(|(_, item)| item).collect(),
        memo: memo(&branch),
        last_stamp: branch.last_stamp(),
        keep: settings.auto_fold_keep,
        exempt: settings.auto_fold_keep_tools.clone(),
        handle: Handle::random(b"af"),
    }
}

fn memo(branch: &Branch) -> Memo {
    let last_fold = branch
        .latest(ThreadKind::AutoFold)
        .filter(|thread| !thread.unfolded && Some(thread.at) > branch.summary());
    last_fold
        .and_then(|thread| branch.log().memo(thread.row))
        .unwrap_or_default()
}

/// Everything in view, and the last `responses` responses whether in view or not, each with its slot.
fn items(foldable: &Foldable, responses: usize) -> Vec<(SlotId, Item)> {
    let branch = foldable.branch.borrow();
    let latest = branch
        .with_role(Role::Response, branch.window_start()..)
        .rev()
        .take(responses);
    let from = latest.last().unwrap_or(branch.end());
    let is_item = |&at: &SlotId| {
        !matches!(
            branch[at].role(),
            Role::System | Role::Result | Role::FailedResponse
        )
    };
    let history = branch
        .slots(from..)
        .filter(|&at| branch[at].role() != Role::Summary);
    let older = branch
        .view()
        .filter(|&at| at < from || Some(at) == branch.summary());
    let slots: Vec<SlotId> = older.chain(history).filter(is_item).collect();

    let results: Vec<SlotId> = slots.iter().flat_map(|&at| branch.results_of(at)).collect();
    let mut results = branch.results(&results);
    let mut items: Vec<(SlotId, Item)> = Vec::new();
    for (at, body) in branch.bodies(&slots) {
        let text = body.text();
        let kind = match branch[at].role() {
            Role::User => Kind::Prompt,
            Role::Extension => Kind::Extension {
                custom_type: body.source,
            },
            Role::Response if branch.is_answer(at) => Kind::Answer,
            Role::Response => Kind::Step(step(foldable, &branch, at, &body, &mut results)),
            _ => Kind::Fixed,
        };
        let archived = if matches!(kind, Kind::Prompt) || items.is_empty() {
            archived_after(&branch, at)
        } else {
            None
        };
        items.push((
            at,
            Item {
                message: message(&branch, at),
                kind,
                age: 0,
                text,
                archived,
            },
        ));
    }
    note_edits_from_results(&mut items);
    let mut age = 0;
    for (_, item) in items.iter_mut().rev() {
        item.age = age;
        age += u32::from(matches!(item.kind, Kind::Answer | Kind::Step(_)));
    }
    items
}

/// Where files cannot be read, an edit of text from a result shows that the result was that file's.
fn note_edits_from_results(items: &mut [(SlotId, Item)]) {
    let mut replaced_later: BTreeMap<String, Vec<String>> = BTreeMap::new();
    for (_, item) in items.iter_mut().rev() {
        let Kind::Step(step) = &mut item.kind else {
            continue;
        };
        for exchange in step
            .exchanges
            .iter_mut()
            .filter(|exchange| !exchange.is_error)
        {
            for Touch { path, action } in &exchange.touches {
                let took_text = || {
                    replaced_later
                        .get(path)
                        .into_iter()
                        .flatten()
                        .any(|old| exchange.output.contains(old))
                };
                match action {
                    Action::Name if exchange.call.command().is_none() && took_text() => {
                        exchange.edited_from.push(path.clone())
                    }
                    Action::Replace { old, .. } if is_telling(old) => replaced_later
                        .entry(path.clone())
                        .or_default()
                        .push(old.clone()),
                    _ => {}
                }
            }
        }
    }
}

fn message(branch: &Branch, at: SlotId) -> Message {
    let slot = &branch[at];
    let standing = if !branch.in_view(at) {
        if branch.is_auto_folded(at) {
            Standing::AutoFolded
        } else {
            Standing::Removed
        }
    } else if slot.role() == Role::User {
        Standing::Whole
    } else if !slot.is_whole() {
        Standing::Shortened
    } else if branch.is_restored(at) || branch.is_pinned(at) {
        Standing::Restored
    } else {
        Standing::Whole
    };
    let note = if branch.in_view(at) {
        branch.note(at)
    } else {
        None
    };
    Message {
        id: branch.id_of(at),
        stamp: slot.stamp(),
        standing,
        tokens: slot.tokens(),
        images: slot.images().count,
        rewrite: branch.rewrite(at),
        note,
    }
}

fn step(
    foldable: &Foldable,
    branch: &Branch,
    at: SlotId,
    body: &Body,
    results: &mut BTreeMap<SlotId, Body>,
) -> Step {
    let mut exchanges = Vec::new();
    for slot in branch.results_of(at) {
        let Some(result) = results.remove(&slot) else {
            continue;
        };
        let Some(call) = body.calls().find(|call| call.id == result.call_id) else {
            continue;
        };
        let head = branch.log().head(branch[slot].row());
        let own = call.touches();
        let own_touches = own.len();
        let touches = own
            .into_iter()
            .chain(result.nested_calls.iter().flat_map(|call| call.touches()));
        exchanges.push(Exchange {
            call: call.clone(),
            call_text: call.text(),
            call_tokens: crate::text::tokens(call.arguments.to_string().len() + call.name.len()),
            result: message(branch, slot),
            output: result.output(),
            is_error: result.is_error,
            touches: touches
                .map(|touch| Touch {
                    path: foldable.disk.paths.name(&touch.path),
                    ..touch
                })
                .collect(),
            own_touches,
            edited_from: Vec::new(),
            shows: if let Some(Record::Stamp { shows, .. }) = head.stamp.as_deref() {
                shows.clone()
            } else {
                None
            },
            is_note: matches!(head.record.as_deref(), Some(Record::Fold(_)))
                || call.name == "fork" && !result.is_error,
            sealed: body.sealed_calls.contains(&call.id),
        });
    }
    let thinking = body
        .blocks
        .iter()
        .filter(|block| matches!(block, Block::Thinking(_)) && !body.binds_thinking);
    Step {
        exchanges,
        reasoning_tokens: thinking.map(Block::tokens).sum(),
        opens_with_thinking: body.opens_with_thinking,
    }
}

fn archived_after(branch: &Branch, at: SlotId) -> Option<(Stamp, Stamp)> {
    let start = if Some(at) == branch.summary() {
        branch.window_start()
    } else {
        at.next()
    };
    let run = branch
        .slots(start..)
        .take_while(|&at| branch[at].role() != Role::User);
    let mut archived =
        run.filter(|&at| branch[at].role() == Role::Result && branch.is_auto_folded(at));
    let first = archived.next()?;
    Some((
        branch[first].stamp(),
        branch[archived.last().unwrap_or(first)].stamp(),
    ))
}

/// The files of which something is in view.
fn files(foldable: &Foldable, items: &[(SlotId, Item)], most: usize) -> BTreeMap<String, File> {
    let mut found: BTreeMap<String, File> = BTreeMap::new();
    for (slot, item) in items
        .iter()
        .rev()
        .filter(|(_, item)| item.message.in_view())
    {
        let mut names = BTreeSet::new();
        for exchange in item
            .exchanges()
            .iter()
            .filter(|exchange| exchange.result.in_view())
        {
            names.extend(exchange.touches.iter().map(|touch| &touch.path));
            names.extend(
                exchange
                    .result
                    .quotes()
                    .iter()
                    .filter_map(|quote| quote.file.as_ref()),
            );
        }
        if names.is_empty() {
            continue;
        }
        let changes = foldable.changes_since(slot.next());
        for name in names {
            if !found.contains_key(name) && found.len() < most {
                found.insert(
                    name.clone(),
                    File {
                        content: files::read(foldable.host, name),
                        changed_after: None,
                    },
                );
            }
            if let Some(file) = found
                .get_mut(name)
                .filter(|file| file.changed_after.is_none() && changes.has(name))
            {
                file.changed_after = item
                    .exchanges()
                    .last()
                    .map(|exchange| exchange.result.stamp.next());
            }
        }
    }
    found
}
