//! The sessions' figures with their total, for a person and as JSON.

use serde::{Deserialize, Serialize};

use super::{Figures, Losses, Model, Share};
use crate::wording;

/// Where a session's figures come from.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
pub enum Basis {
    /// It ran without the package, and was replayed both ways.
    Replay,
    /// It ran with the package, so only plain pi's side is modelled.
    Recorded,
}

/// The findings for one session.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct Estimate {
    /// As the host names it.
    pub file: String,
    /// Where the figures come from.
    pub basis: Basis,
    /// What they are priced at.
    pub model: Model,
    /// The two sides.
    #[serde(flatten)]
    pub figures: Figures,
    /// What could not be read.
    pub warnings: Vec<String>,
}

/// The findings for all.
#[derive(Serialize)]
pub struct Report {
    note: String,
    sessions: Vec<Estimate>,
    total: Figures,
}

impl Estimate {
    /// For [`Report::from_json`].
    pub fn json(&self) -> String {
        serde_json::to_string(self).expect("every key is a string")
    }

    fn text(&self) -> String {
        let Model { name, window, .. } = &self.model;
        let prices = match self.model.prices {
            Some(rates) => say!(
                "savings-prices",
                input = rates.input,
                read = rates.cache_read,
                write = rates.cache_write
            ),
            None => say!("savings-no-prices"),
        };
        let window = wording::round(*window);
        let mut lines = vec![say!("savings-model", name, window, prices)];
        if !self.model.assumed.is_empty() {
            lines.push(say!("savings-assumed", all = self.model.assumed.join("; ")));
        }
        lines.push(match self.basis {
            Basis::Replay => say!("savings-would-save", saving = saving(&self.figures)),
            Basis::Recorded => say!("savings-did-save", saving = saving(&self.figures)),
        });
        lines.extend(losses(&self.figures));
        paragraph(&self.file, &lines)
    }
}

impl Report {
    /// From what [`Estimate::json`] gave.
    pub fn from_json(estimates: &[String]) -> serde_json::Result<Self> {
        let sessions = estimates.iter().map(|json| serde_json::from_str(json));
        let sessions: Vec<Estimate> = sessions.collect::<Result<_, _>>()?;
        Ok(Self {
            note: say!("savings-note"),
            total: total(&sessions),
            sessions,
        })
    }

    /// For a program.
    pub fn json(&self) -> String {
        serde_json::to_string(self).expect("every key is a string")
    }

    /// For a person.
    pub fn text(&self) -> String {
        let mut paragraphs: Vec<String> = self.sessions.iter().map(Estimate::text).collect();
        let sessions = wording::count(self.sessions.len(), "session");
        let heading = say!("savings-in-all", sessions);
        paragraphs.push(paragraph(&heading, &self.total_lines()));
        paragraphs.push(self.note.clone());
        if self.total.pleat.losses.is_some() {
            paragraphs.push(say!("savings-losses-explained"));
        }
        paragraphs.join("\n\n")
    }

    fn total_lines(&self) -> Vec<String> {
        let saving_by = |basis: Basis| {
            let mut own = (self.sessions.iter().filter(|one| one.basis == basis)).peekable();
            own.peek().is_some().then(|| saving(&total(own)))
        };
        let mut lines = Vec::new();
        lines.extend(saving_by(Basis::Replay).map(|saving| say!("savings-would-save", saving)));
        lines.extend(losses(&self.total));
        lines.extend(saving_by(Basis::Recorded).map(|saving| say!("savings-did-save", saving)));
        let is_unpriced = |one: &&Estimate| one.figures.saved.dollars.is_none();
        let unpriced = self.sessions.iter().filter(is_unpriced).count();
        if unpriced > 0 && self.total.saved.dollars.is_some() {
            let sessions = wording::count(unpriced, "session");
            lines.push(say!("savings-unpriced", sessions));
        }
        lines
    }
}

fn total<'a>(sessions: impl IntoIterator<Item = &'a Estimate>) -> Figures {
    (sessions.into_iter()).fold(Figures::default(), |sum, one| sum + one.figures)
}

fn paragraph(heading: &str, lines: &[String]) -> String {
    format!("{heading}\n  {}", lines.join("\n  "))
}

fn saving(figures: &Figures) -> String {
    let (plain, saved) = (figures.plain.amount, figures.saved);
    let tokens = say!(
        "savings-tokens",
        saved = tokens(saved.tokens),
        plain = tokens(plain.tokens),
        percent = percent(saved.tokens as f64, plain.tokens as f64),
    );
    let Some((saved, plain)) = saved.dollars.zip(plain.dollars) else {
        return tokens;
    };
    say!(
        "savings-dollars",
        tokens,
        saved = dollars(saved),
        plain = dollars(plain),
        percent = percent(saved, plain),
    )
}

fn losses(figures: &Figures) -> Vec<String> {
    let share = |share: Share| say!("savings-share", lost = share.lost, of = share.of);
    let list = |losses: Losses| {
        say!(
            "savings-losses",
            answers = share(losses.answers),
            details = share(losses.details),
            rereads = share(losses.rereads),
        )
    };
    match figures.pleat.losses.zip(figures.plain.losses) {
        Some((pleat, plain)) => vec![
            say!("savings-lost-with", losses = list(pleat)),
            say!("savings-lost-without", losses = list(plain)),
        ],
        None => Vec::new(),
    }
}

fn tokens(tokens: i64) -> String {
    let sign = if tokens < 0 { "-" } else { "" };
    format!("{sign}{}", wording::round(tokens.unsigned_abs()))
}

fn dollars(dollars: f64) -> String {
    let sign = if dollars <= -0.005 { "-" } else { "" };
    format!("{sign}${:.2}", dollars.abs())
}

fn percent(part: f64, whole: f64) -> i64 {
    if whole > 0.0 {
        (100.0 * part / whole).round() as i64
    } else {
        0
    }
}
