//! Estimates what folding has saved on this branch against plain pi, net of what it has cost.

use crate::archive::{Branch, SlotId};
use crate::fold::policy::Prices;
use crate::ports::ModelInfo;
use crate::session::{Record, Role};
use crate::settings::Settings;
use crate::wording;

/// Our section and four tools, which every request carries.
const OWN_PROMPT_TOKENS: i64 = 1100;
/// About what plain pi is left with after it compacts.
const AFTER_COMPACTION_TOKENS: i64 = 25_000;

pub fn describe(branch: &Branch, model: Option<&ModelInfo>, settings: &Settings) -> String {
    let economics = model.map(Prices::of);
    let (tokens, rewritten) = count(
        branch,
        model.map_or(i64::MAX, |model| settings.usable_window(model).into()),
    );
    let billed = model
        .filter(|model| !model.subscription && model.prices.input > 0.0)
        .zip(economics);
    let dollars = billed.map(|(model, economics)| {
        (tokens as f64 * economics.read - rewritten as f64 * (economics.write - economics.read))
            * model.prices.input
            / 1e6
    });
    let sign = |negative: bool| if negative { "-" } else { "" };
    let tokens = format!(
        "{}{}",
        sign(tokens < 0),
        wording::round(tokens.unsigned_abs())
    );
    match dollars {
        Some(dollars) => {
            say!(
                "saved-with-money",
                tokens,
                money = format!("{}${:.2}", sign(dollars <= -0.005), dollars.abs())
            )
        }
        None => say!("saved", tokens),
    }
}

/// Input tokens not sent, and cached tokens written again.
fn count(branch: &Branch, usable: i64) -> (i64, i64) {
    let installed = branch
        .slots(..)
        .find(|&at| branch.log().head(branch[at].row()).stamp.is_some());
    let responses: Vec<SlotId> = branch
        .with_role(Role::Response, installed.unwrap_or(branch.end())..)
        .collect();
    let sizes = branch
        .log()
        .reported_tokens(&branch.rows(responses.iter().copied()));
    let mut records = branch.records().iter().peekable();
    let mut folds = Vec::new();
    let mut compactions = branch.with_role(Role::Summary, ..).peekable();
    // `extra` is how much more plain pi would have in its context.
    let (mut extra, mut saved, mut rewritten) = (0, 0, 0);
    for (at, size) in responses.into_iter().zip(sizes) {
        while let Some(marked) = records.next_if(|marked| marked.at <= at) {
            match &*marked.record {
                Record::Fold(span) | Record::AutoFold(span) => {
                    extra += i64::from(span.saved);
                    rewritten += i64::from(span.rewritten);
                    folds.push(span);
                }
                Record::Unfold { handle } => {
                    let span = folds.iter().find(|span| span.handle == *handle);
                    extra -= span.map_or(0, |span| i64::from(span.saved));
                    rewritten += span.map_or(0, |span| i64::from(span.saved + span.rewritten));
                }
                _ => {}
            }
        }
        while compactions.next_if(|&summary| summary < at).is_some() {
            extra = 0;
        }
        let size = i64::from(size);
        if size + extra > usable {
            extra = AFTER_COMPACTION_TOKENS.min(usable) - size;
        }
        saved += extra - OWN_PROMPT_TOKENS;
    }
    (saved, rewritten)
}
