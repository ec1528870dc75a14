//! Tells the user what folding has saved.

use crate::archive::Branch;
use crate::ports::ModelInfo;
use crate::settings::Settings;
use crate::{savings, wording};

pub fn describe(branch: &Branch, model: Option<&ModelInfo>, settings: &Settings) -> String {
    let unknown = ModelInfo::default();
    let usable = model.map_or(u32::MAX, |model| settings.usable_window(model));
    let model = model.unwrap_or(&unknown);
    let saved = savings::estimate(branch, model, usable);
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
