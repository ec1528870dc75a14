//! Reads a branch and the files that it names into the policy's snapshot.

use std::collections::{BTreeMap, BTreeSet};

use crate::archive::{Branch, Shape};
use crate::fold::policy::matching::is_telling;
use crate::fold::policy::snapshot::{Exchange, File, Item, Kind, Message, Standing, Step};
use crate::fold::{Workbench, files};
use crate::session::{Action, Block, Body, Record, Role, Stamp, Touch};

/// The files that are checked at one fold, the most recently used first.
const MOST_FILES: usize = 300;

/// Everything in view, and the last `responses` responses whether in view or not, each with its slot.
pub fn items(line: &Workbench, responses: usize) -> Vec<(usize, Item)> {
    let branch = line.branch.borrow();
    let answered = (branch.window_start..branch.slots.len())
        .rev()
        .filter(|&at| branch.slots[at].role == Role::Response);
    let from = answered
        .take(responses)
        .last()
        .unwrap_or(branch.slots.len());
    let is_item = |&at: &usize| {
        !matches!(
            branch.slots[at].role,
            Role::System | Role::Result | Role::FailedResponse
        )
    };
    let history = (from..branch.slots.len()).filter(|&at| branch.slots[at].role != Role::Summary);
    let older = branch
        .view()
        .filter(|&at| at < from || Some(at) == branch.summary);
    let slots: Vec<usize> = older.chain(history).filter(is_item).collect();

    let mut bodies = Vec::new();
    branch.visit(&slots, |_, body| bodies.push(body));
    let results: Vec<usize> = slots.iter().flat_map(|&at| branch.results_of(at)).collect();
    let mut results = branch.results(&results);
    let mut items: Vec<(usize, Item)> = Vec::new();
    for (at, body) in slots.into_iter().zip(bodies) {
        let text = body.text();
        let kind = match branch.slots[at].role {
            Role::User => Kind::Prompt,
            Role::Extension => Kind::Extension {
                custom_type: body.source,
            },
            Role::Response if branch.is_answer(at) => Kind::Answer,
            Role::Response => Kind::Step(step(line, &branch, at, &body, &mut results)),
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
fn note_edits_from_results(items: &mut [(usize, Item)]) {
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

fn message(branch: &Branch, at: usize) -> Message {
    let slot = &branch.slots[at];
    let standing = if !branch.in_view(at) {
        if branch.is_auto_folded(at) {
            Standing::AutoFolded
        } else {
            Standing::Removed
        }
    } else if slot.role == Role::User {
        Standing::Whole
    } else if slot.form.shape != Shape::Whole {
        Standing::Shortened
    } else if slot.threads().any(|thread| branch.threads[thread].unfolded) {
        Standing::Restored
    } else {
        Standing::Whole
    };
    let note = if branch.in_view(at) {
        branch.note(at)
    } else {
        None
    };
    let (tokens, images) = (slot.tokens, slot.images.count);
    Message {
        id: branch.id_of(at),
        stamp: slot.turn,
        standing,
        tokens,
        images,
        rewrite: branch.rewrite(at),
        note,
    }
}

fn step(
    line: &Workbench,
    branch: &Branch,
    at: usize,
    body: &Body,
    results: &mut BTreeMap<usize, Body>,
) -> Step {
    let mut exchanges = Vec::new();
    for slot in branch.results_of(at) {
        let Some(result) = results.remove(&slot) else {
            continue;
        };
        let Some(call) = body.calls().find(|call| call.id == result.call_id) else {
            continue;
        };
        let head = branch.log.head(branch.slots[slot].row);
        let own = call.touches();
        let own_touches = own.len();
        let touches = own
            .into_iter()
            .chain(result.nested_calls.iter().flat_map(|call| call.touches()));
        exchanges.push(Exchange {
            call: call.clone(),
            result: message(branch, slot),
            output: result.output(),
            is_error: result.is_error,
            touches: touches
                .map(|touch| Touch {
                    path: line.disk.paths.name(&touch.path),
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

fn archived_after(branch: &Branch, at: usize) -> Option<(Stamp, Stamp)> {
    let start = if Some(at) == branch.summary {
        branch.window_start
    } else {
        at + 1
    };
    let run = (start..branch.slots.len()).take_while(|&at| branch.slots[at].role != Role::User);
    let mut archived =
        run.filter(|&at| branch.slots[at].role == Role::Result && branch.is_auto_folded(at));
    let first = archived.next()?;
    Some((
        branch.slots[first].turn,
        branch.slots[archived.last().unwrap_or(first)].turn,
    ))
}

/// The files of which something is in view.
pub fn files(line: &Workbench, items: &[(usize, Item)]) -> BTreeMap<String, File> {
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
        let changes = line.changes(slot + 1..usize::MAX);
        for name in names {
            if !found.contains_key(name) && found.len() < MOST_FILES {
                found.insert(
                    name.clone(),
                    File {
                        content: files::read(line.host, name),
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
