//! What the package would save on one session file, or did save.

use std::error::Error;

use pleat_core::Tuning;
use pleat_core::ports::ModelInfo;
use pleat_core::recorded::{Amount, Basis, Estimate, Figures, Losses, Recorded, Share, Spent};
use pleat_core::session_file::SessionFile;

use crate::{Arm, Conditions, Fault, Outcome, Recording, play};

/// With `cwd`, a session that was recorded elsewhere gives none.
pub fn estimate(
    name: String,
    bytes: Vec<u8>,
    catalogue: &[ModelInfo],
    cwd: Option<&str>,
) -> Result<Option<Estimate>, Box<dyn Error>> {
    let file = SessionFile::parse(&bytes)?;
    drop(bytes);
    if cwd.is_some_and(|cwd| !file.cwd.is_empty() && cwd != file.cwd) {
        return Ok(None);
    }
    let moves = file.moves();
    let recorded = Recorded::read(file, catalogue);
    let (basis, figures) = match recorded.saved {
        Some(figures) => (Basis::Recorded, figures),
        None => (Basis::Replay, replay(&Recording::new(moves), &recorded)?),
    };
    Ok(Some(Estimate {
        file: name,
        basis,
        model: recorded.model,
        figures,
        warnings: recorded.warnings,
    }))
}

fn replay(recording: &Recording, recorded: &Recorded) -> Result<Figures, Fault> {
    let mut conditions = Conditions {
        window: recorded.model.window,
        free: recorded.is_free,
        ..Conditions::default()
    };
    let prices = recorded.model.prices;
    if let Some(prices) = prices {
        conditions.read_price = prices.cache_read / prices.input;
        conditions.write_price = prices.cache_write / prices.input;
    }
    let spent = |outcome: &Outcome| Spent {
        amount: Amount {
            tokens: outcome.tokens as i64,
            dollars: prices.map(|prices| outcome.cost * prices.input / 1e6),
        },
        losses: Some(losses(outcome)),
    };
    let plain = play(recording, &Arm::PlainPi, &conditions)?;
    let pleat = play(recording, &Arm::pleat(Tuning::default()), &conditions)?;
    Ok(Figures::new(spent(&plain), spent(&pleat)))
}

fn losses(outcome: &Outcome) -> Losses {
    let share = |lost: u32, of: u32| Share {
        lost: lost.into(),
        of: of.into(),
    };
    Losses {
        answers: share(outcome.answers.lost, outcome.answers.of),
        details: share(outcome.details.lost, outcome.details.of),
        rereads: share(outcome.rereads, outcome.edits),
    }
}
