//! The fold policy: a pure function from a [`Snapshot`] and a [`Tuning`] to a [`Decision`].
//!
//! A fold only ever takes from what is in view, so nothing that has left it can return. It keeps
//! the story (`story`), results that matter for what they are (`keep`), and passages that are still
//! true (`passages`) and worth their size (`need`, `carry`). `layout` gives these a valid order, `notes`
//! says what is archived, and `timing` says whether all of that pays.

mod carry;
mod details;
mod failures;
mod habit;
mod hosts;
pub mod instructions;
mod keep;
mod layout;
pub mod matching;
pub mod need;
mod notes;
mod outdated;
mod passages;
mod plan;
mod prices;
mod secrets;
pub mod sentences;
pub mod snapshot;
mod staying;
mod story;
mod timing;
mod tuning;

pub use plan::{Change, Plan};
pub use prices::Prices;
pub use snapshot::Snapshot;
pub use timing::{Gauge, Moment, Offer, Pressure, Reason};
pub use tuning::{Budget, Tuning};

use crate::session::Memo;
use need::Evidence;
use snapshot::Exchange;

pub enum Decision {
    Fold(Plan),
    Wait {
        reason: Reason,
        /// What the best fold would have done.
        offer: Offer,
    },
}

pub fn decide(snapshot: &Snapshot, tuning: &Tuning) -> Decision {
    let plan = plan(snapshot, tuning);
    match snapshot
        .gauge
        .objection(plan.offer, moment(snapshot), tuning)
    {
        Some(reason) => Decision::Wait {
            reason,
            offer: plan.offer,
        },
        None => Decision::Fold(plan),
    }
}

/// The cases that [`decide`] puts to the models of need.
pub fn forecast(snapshot: &Snapshot, tuning: &Tuning) -> need::Forecast {
    let passages = passages::gather(snapshot, tuning);
    let staying = staying::texts(
        snapshot,
        &keep::find(snapshot, tuning),
        &story::tell(snapshot, tuning),
        tuning,
    );
    Evidence::gather(snapshot, &passages.all, staying.iter().map(AsRef::as_ref)).forecast()
}

fn plan(snapshot: &Snapshot, tuning: &Tuning) -> Plan {
    let passages = passages::gather(snapshot, tuning);
    let mut kept = keep::find(snapshot, tuning);
    let story = story::tell(snapshot, tuning);
    let staying = staying::texts(snapshot, &kept, &story, tuning);
    let need = Evidence::gather(snapshot, &passages.all, staying.iter().map(AsRef::as_ref))
        .need(&tuning.need);
    let carried = carry::choose(snapshot, &passages, need, &mut kept, tuning);
    let mut omissions = std::mem::take(&mut kept.omissions);
    let earlier = snapshot
        .memo
        .omissions
        .iter()
        .filter(|earlier| omissions.iter().all(|own| own.stamp != earlier.stamp));
    omissions.extend(earlier.cloned().collect::<Vec<_>>());
    omissions.truncate(tuning.omissions);
    let memo = Memo {
        outdated: passages.outdated,
        omissions,
    };
    let mut layout = layout::arrange(snapshot, kept, carried, story);
    let notes = notes::write(snapshot, &mut layout, &memo, tuning);
    let plan = plan::build(
        snapshot,
        &layout,
        notes,
        snapshot.gauge.pressure(tuning) == Pressure::Images,
    );
    Plan { memo, ..plan }
}

fn moment(snapshot: &Snapshot) -> Moment {
    let failed_before = |command: &str| {
        let mut earlier = snapshot
            .exchanges()
            .rev()
            .filter(|(id, _)| snapshot.items[id.item].age > 0);
        earlier
            .find(|(_, exchange)| exchange.call.command() == Some(command))
            .is_some_and(|(_, exchange)| exchange.is_error)
    };
    let concludes = |exchange: &Exchange| {
        let command = exchange.call.command().filter(|_| !exchange.is_error);
        command.is_some_and(|command| command.contains("git commit") || failed_before(command))
    };
    let mut latest = snapshot.items.iter().rev().take_while(|item| item.age == 0);
    if latest.any(|item| item.is_prompt() || item.exchanges().iter().any(concludes)) {
        Moment::Boundary
    } else {
        Moment::MidTask
    }
}
