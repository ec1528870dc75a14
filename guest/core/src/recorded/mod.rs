//! What a session file says of its model and its bill, and the report of `pi-pleat savings`.

mod figures;
mod model;
mod report;

use std::rc::Rc;

pub use figures::{Amount, Figures, Losses, Share, Spent};
pub use model::{Model, Rates};
pub use report::{Basis, Estimate, Report};
use serde_json::Value;

use crate::archive::{Branch, SlotId};
use crate::fold::policy::Prices;
use crate::ports::{ListPrices, ModelInfo};
use crate::session::file::SessionFile;
use crate::session::{Log, MemoryLog, Served, Stamp};
use crate::settings::Settings;
use crate::{savings, wording};

const MOST_LINES_NAMED: usize = 3;

/// The facts of a file's active branch.
pub struct Recorded {
    /// The one that was sent the most.
    pub model: Model,
    /// That model is local and has no prices.
    pub is_free: bool,
    /// What the package did save, if the session ran with it.
    pub saved: Option<Figures>,
    /// What could not be read.
    pub warnings: Vec<String>,
}

impl Recorded {
    /// The first entry of the catalogue for a model counts.
    pub fn read(file: SessionFile, catalogue: &[ModelInfo]) -> Self {
        let mut warnings = Vec::new();
        if !file.skipped.is_empty() {
            let named =
                (file.skipped.iter()).map(|line| say!("damaged-line", number = line.number));
            let lines = wording::list(named, MOST_LINES_NAMED);
            warnings.push(say!("damaged-lines-skipped", lines));
        }
        let log = Log::new(Rc::new(MemoryLog::new(file.entries)));
        let mut branch = Branch::new(log, Stamp::default());
        branch.sync();
        let served = branch.log().served(&savings::path(&branch));
        let (model, listed) = Model::of(&served, catalogue);
        let info = as_priced(&model, listed);
        let has_stamp = |at: SlotId| branch.log().head(branch[at].row()).stamp.is_some();
        let ran_with_us = branch.slots(..).any(has_stamp);
        Self {
            is_free: Prices::of(&info).free,
            saved: ran_with_us.then(|| saved(&branch, served, &info)),
            model,
            warnings,
        }
    }
}

fn as_priced(model: &Model, listed: ModelInfo) -> ModelInfo {
    let prices = model.prices.map(|rates| ListPrices {
        input: rates.input,
        cache_read: rates.cache_read,
        cache_write: rates.cache_write,
    });
    ModelInfo {
        window: model.window,
        prices: prices.unwrap_or_default(),
        ..listed
    }
}

fn saved(branch: &Branch, served: Vec<Served>, model: &ModelInfo) -> Figures {
    let bills = || served.iter().map(|request| request.billed);
    let tokens = bills().map(|billed| billed.sent()).sum::<f64>() as i64;
    let dollars: f64 = bills().map(|billed| savings::paid(&billed, model)).sum();
    let (defaults, _) = Settings::parse(&Value::Null);
    let saved = savings::estimate(branch, served, model, defaults.usable_window(model));
    let spent = |tokens, dollars| Spent {
        amount: Amount { tokens, dollars },
        losses: None,
    };
    Figures::new(
        spent(
            tokens.saturating_add(saved.tokens),
            saved.dollars.map(|saved| dollars + saved),
        ),
        spent(tokens, saved.dollars.map(|_| dollars)),
    )
}
