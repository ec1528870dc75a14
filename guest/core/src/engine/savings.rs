//! Tells the user what folding has saved.

use std::rc::Rc;

use super::Engine;
use crate::archive::Branch;
use crate::ports::{JobId, ModelInfo, Reply};
use crate::session::Served;
use crate::settings::Settings;
use crate::{savings, wording};

/// Rows read between two chances for the host to draw.
const ROWS_AT_ONCE: usize = 500;

impl Engine {
    pub fn savings(&self) -> String {
        let branch = self.archive.active();
        self.describe_savings(branch.log().served(&savings::path(&branch)))
    }

    /// The same as a job, since it reads the usage of every response.
    pub fn start_savings(self: &Rc<Self>, job: JobId) {
        self.refresh();
        let engine = self.clone();
        self.runtime.jobs.start(job, |_| async move {
            let path = savings::path(&engine.archive.active());
            let mut served = Vec::new();
            for rows in path.chunks(ROWS_AT_ONCE) {
                engine.runtime.jobs.sleep(0).await;
                served.extend(engine.archive.active().log().served(rows));
            }
            Ok(Reply::text(engine.describe_savings(served)))
        });
    }

    fn describe_savings(&self, served: Vec<Served>) -> String {
        let setup = self.setup();
        describe(
            &self.archive.active(),
            served,
            setup.model.as_ref(),
            &setup.settings,
        )
    }
}

fn describe(
    branch: &Branch,
    served: Vec<Served>,
    model: Option<&ModelInfo>,
    settings: &Settings,
) -> String {
    let unknown = ModelInfo::default();
    let usable = model.map_or(u32::MAX, |model| settings.usable_window(model));
    let model = model.unwrap_or(&unknown);
    let saved = savings::estimate(branch, served, model, usable);
    let sign = |negative: bool| if negative { "-" } else { "" };
    let tokens = format!(
        "{}{}",
        sign(saved.tokens < 0),
        wording::round(saved.tokens.unsigned_abs())
    );
    match saved.dollars {
        Some(dollars) => {
            let money = format!("{}${:.2}", sign(dollars <= -0.005), dollars.abs());
            say!("saved-with-money", tokens, money)
        }
        None => say!("saved", tokens),
    }
}
