//! Results and messages that stay for what they are, each kind within its own bound.

use std::collections::BTreeMap;

use hashbrown::HashSet;

use super::details::{details, holds_id, names_something_new};
use super::secrets::holds_secrets;
use super::snapshot::{Exchange, ExchangeId, Kind, Snapshot, Standing};
use super::timing::Pressure;
use super::tuning::Budget;
use super::{Tuning, failures, hosts, instructions, sentences};
use crate::session::{Omission, Quote};

/// Words in a tool's name are hints only, and a wrong one costs a little of a small budget.
const ASKING: [&str; 7] = [
    "ask",
    "question",
    "questions",
    "questionnaire",
    "interview",
    "confirm",
    "elicit",
];
const PLANNING: [&str; 7] = [
    "todo",
    "todos",
    "todowrite",
    "plan",
    "tasks",
    "tasklist",
    "checklist",
];

pub enum Form {
    /// As it is now.
    Unchanged,
    Quoted(Vec<Quote>),
}

#[derive(Default)]
pub struct Kept {
    pub exchanges: BTreeMap<ExchangeId, Form>,
    /// Other extensions' messages, by item.
    pub messages: HashSet<usize>,
    pub omissions: Vec<Omission>,
}

pub fn find(snapshot: &Snapshot, tuning: &Tuning) -> Kept {
    let mut kept = Kept::default();
    let drops_images = snapshot.gauge.pressure(tuning) == Pressure::Images;
    let mut whole: Vec<(ExchangeId, &Exchange)> = snapshot.foldable().rev().collect();
    whole.retain(|(_, exchange)| {
        exchange.result.standing == Standing::Whole && !(drops_images && exchange.result.images > 0)
    });
    for (id, _) in whole
        .iter()
        .filter(|(_, exchange)| snapshot.is_exempt(&exchange.call.name))
    {
        kept.exchanges.insert(*id, Form::Unchanged);
    }
    whole.retain(|(_, exchange)| exchange.is_note || !holds_secrets(exchange));
    let those = |belongs: &dyn Fn(ExchangeId, &Exchange) -> bool| -> Vec<ExchangeId> {
        whole
            .iter()
            .filter(|(id, exchange)| belongs(*id, exchange))
            .map(|(id, _)| *id)
            .collect()
    };
    let plans = latest_plans(snapshot);
    kept.take(
        snapshot,
        those(&|_, exchange| exchange.is_note),
        tuning.notes,
    );
    kept.take(
        snapshot,
        those(&|_, exchange| is_users_reply(exchange)),
        tuning.replies,
    );
    kept.take(snapshot, those(&|id, _| plans.contains(&id)), tuning.plans);
    kept.take(
        snapshot,
        those(&|id, _| is_open_report(snapshot, id, tuning)),
        tuning.reports,
    );
    let mut outcomes = those(&|id, _| is_outcome(snapshot, id, tuning));
    // A tool that is called all the time says less with each result than one that is called once.
    outcomes.sort_by_cached_key(|&id| {
        (
            !holds_id(&snapshot.exchange(id).output),
            later_calls_like(snapshot, id),
        )
    });
    kept.take(snapshot, outcomes, tuning.outcomes);
    for (id, quote) in failures::standing(snapshot, tuning) {
        kept.exchanges
            .entry(id)
            .or_insert(Form::Quoted(vec![quote]));
    }
    kept.take_messages(snapshot, tuning);
    kept
}

impl Kept {
    fn take(&mut self, snapshot: &Snapshot, wanted: Vec<ExchangeId>, budget: Budget) {
        let mut room = budget.room(snapshot.usable());
        for id in wanted {
            let exchange = snapshot.exchange(id);
            if self.exchanges.contains_key(&id) {
                continue;
            }
            if room.take(hosts::host_tokens(snapshot, id) + exchange.result.tokens) {
                self.exchanges.insert(id, Form::Unchanged);
            } else {
                self.omissions.push(Omission {
                    what: format!("`{}`", exchange.call.gist()),
                    stamp: exchange.result.stamp,
                });
            }
        }
    }

    /// The latest of each type comes first, then the others. A repeated text stays once.
    fn take_messages(&mut self, snapshot: &Snapshot, tuning: &Tuning) {
        let mut texts = HashSet::new();
        let mut types = HashSet::new();
        let mut wanted = Vec::new();
        for (at, item) in snapshot
            .items
            .iter()
            .enumerate()
            .rev()
            .filter(|(_, item)| item.message.in_view())
        {
            let Kind::Extension { custom_type } = &item.kind else {
                continue;
            };
            let is_new = texts.insert(&item.text);
            let is_latest = types.insert(custom_type);
            if snapshot.is_exempt(custom_type) {
                self.messages.insert(at);
            } else if is_new && snapshot.may_fold(at) && item.message.standing == Standing::Whole {
                wanted.push((is_latest, at, custom_type));
            }
        }
        wanted.sort_by_key(|&(is_latest, ..)| !is_latest);
        let mut room = tuning.extension_messages.room(snapshot.usable());
        for (_, at, custom_type) in wanted {
            let message = &snapshot.items[at].message;
            if room.take(message.tokens) {
                self.messages.insert(at);
            } else {
                self.omissions.push(Omission {
                    what: say!("omitted-message", custom_type),
                    stamp: message.stamp,
                });
            }
        }
    }
}

fn is_named_like(exchange: &Exchange, hints: &[&str]) -> bool {
    exchange
        .call
        .name_words()
        .iter()
        .any(|word| hints.contains(&word.as_str()))
}

/// It is no shell command, and neither shows nor changes a file.
fn is_service(exchange: &Exchange) -> bool {
    let is_local = exchange.call.command().is_some() || exchange.call.is_read_only();
    !exchange.is_error && !is_local && !exchange.changes_files() && exchange.files_read().is_empty()
}

fn is_users_reply(exchange: &Exchange) -> bool {
    let asks_a_thread =
        exchange.call.name == "ask" && exchange.call.arguments.get("handle").is_some();
    let is_short_reply = || {
        exchange.output.len() < 1000
            && exchange
                .call_text
                .lines()
                .any(|line| line.ends_with(['?', '？']))
    };
    !exchange.is_error
        && !asks_a_thread
        && (is_named_like(exchange, &ASKING) || is_service(exchange) && is_short_reply())
}

fn has_checklist(text: &str) -> bool {
    let is_task = |line: &&str| {
        ["[ ]", "[x]", ": pending", ": in_progress", ": completed"]
            .iter()
            .any(|mark| line.contains(mark))
    };
    text.lines().filter(is_task).nth(1).is_some()
}

/// A to-do tool may answer with the one item that changed, so its last full list stays too.
fn latest_plans(snapshot: &Snapshot) -> HashSet<ExchangeId> {
    let mut seen = HashSet::new();
    let mut latest = HashSet::new();
    for (id, exchange) in snapshot
        .exchanges()
        .rev()
        .filter(|(_, exchange)| exchange.result.in_view() && is_service(exchange))
    {
        let call = &exchange.call_text;
        let is_plan = is_named_like(exchange, &PLANNING)
            || has_checklist(call)
            || has_checklist(&exchange.output);
        let is_list = exchange.output.lines().nth(2).is_some() || call.lines().nth(5).is_some();
        if is_plan && seen.insert((&exchange.call.name, is_list)) {
            latest.insert(id);
        }
    }
    latest
}

/// A list of findings for the current request, or any report that the agent keeps going back to.
fn is_open_report(snapshot: &Snapshot, id: ExchangeId, tuning: &Tuning) -> bool {
    let exchange = snapshot.exchange(id);
    let is_candidate = is_service(exchange)
        && exchange.output.len() > tuning.outcome_bytes
        && !instructions::is_loaded_by(exchange);
    if !is_candidate || id.item < snapshot.start_of_run(tuning.finding_runs) {
        return false;
    }
    let asked = &exchange.call_text;
    let learnt: HashSet<&str> = details(&exchange.output)
        .filter(|detail| !asked.contains(detail))
        .collect();
    let lately = snapshot.items[id.item + 1..]
        .iter()
        .filter(|item| item.age <= tuning.report_life);
    let mut changes = lately
        .flat_map(|item| item.exchanges())
        .filter(|later| later.changes_files());
    let is_acted_on = changes.any(|later| {
        let names_file = later.touches.iter().any(|touch| {
            exchange
                .output
                .contains(touch.path.rsplit('/').next().unwrap_or_default())
        });
        names_file || details(&later.call_text).any(|detail| learnt.contains(detail))
    });
    is_acted_on || id.item >= snapshot.start_of_run(1) && sentences::has_list(&exchange.output)
}

/// The short result of something that was done rather than looked up.
fn is_outcome(snapshot: &Snapshot, id: ExchangeId, tuning: &Tuning) -> bool {
    let exchange = snapshot.exchange(id);
    let is_action = !exchange.call.is_read_only()
        && !exchange.changes_files()
        && exchange.files_read().is_empty();
    let is_short = exchange.output.len() <= tuning.outcome_bytes && exchange.result.images == 0;
    if exchange.is_error || !is_action || !is_short {
        return false;
    }
    let is_recent = id.item >= snapshot.start_of_run(tuning.finding_runs);
    let is_repeated = || {
        snapshot.exchanges().any(|(later, other)| {
            later > id
                && exchange.call.command().is_some()
                && other.call.command() == exchange.call.command()
        })
    };
    let has_id = holds_id(&exchange.output);
    let says_something = match exchange.call.command() {
        // Filtered output is a check, which the next one outdates.
        Some(command) => {
            has_id && (is_recent && !command.contains('|') || names_something_new(&exchange.output))
        }
        None => has_id || is_recent && exchange.output.contains(' '),
    };
    says_something && !is_repeated()
}

fn later_calls_like(snapshot: &Snapshot, id: ExchangeId) -> usize {
    let shape = |exchange: &Exchange| {
        exchange
            .output
            .chars()
            .filter(|c| c.is_alphabetic())
            .take(8)
            .collect::<String>()
    };
    let own = snapshot.exchange(id);
    let alike = |other: &Exchange| other.call.name == own.call.name && shape(other) == shape(own);
    snapshot
        .exchanges()
        .filter(|(later, other)| *later > id && alike(other))
        .count()
}
