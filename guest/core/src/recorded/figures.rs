//! What a session costs and loses without the package and with it.

use std::ops::Add;

use serde::{Deserialize, Serialize};

/// Of input.
#[derive(Clone, Copy, Debug, Default, Deserialize, Serialize)]
pub struct Amount {
    /// Over all requests, cached or not.
    pub tokens: i64,
    /// None without prices.
    pub dollars: Option<f64>,
}

/// How often something was out of view when it was wanted.
#[derive(Clone, Copy, Debug, Deserialize, Serialize)]
pub struct Share {
    /// Times that it was out of view.
    pub lost: u64,
    /// Times that it was wanted.
    pub of: u64,
}

/// What a replay found to be out of view.
#[derive(Clone, Copy, Debug, Deserialize, Serialize)]
pub struct Losses {
    /// Recent answers, at a new prompt.
    pub answers: Share,
    /// Paths, names and numbers that the agent used again.
    pub details: Share,
    /// Text that the agent edited.
    pub rereads: Share,
}

/// One side of the comparison.
#[derive(Clone, Copy, Debug, Default, Deserialize, Serialize)]
pub struct Spent {
    /// What was sent.
    #[serde(flatten)]
    pub amount: Amount,
    /// Only a replay counts them.
    pub losses: Option<Losses>,
}

/// Both sides, and their difference.
#[derive(Clone, Copy, Debug, Default, Deserialize, Serialize)]
pub struct Figures {
    /// pi alone.
    pub plain: Spent,
    /// pi with the package.
    pub pleat: Spent,
    /// Negative where pi alone is cheaper.
    pub saved: Amount,
}

impl Figures {
    /// Works out the difference.
    pub fn new(plain: Spent, pleat: Spent) -> Self {
        let dollars = plain.amount.dollars.zip(pleat.amount.dollars);
        let saved = Amount {
            tokens: plain.amount.tokens.saturating_sub(pleat.amount.tokens),
            dollars: dollars.map(|(plain, pleat)| plain - pleat),
        };
        Self {
            plain,
            pleat,
            saved,
        }
    }
}

impl Add for Figures {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self::new(self.plain + other.plain, self.pleat + other.pleat)
    }
}

impl Add for Spent {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self {
            amount: Amount {
                tokens: self.amount.tokens.saturating_add(other.amount.tokens),
                dollars: sum_of_known(self.amount.dollars, other.amount.dollars),
            },
            losses: sum_of_known(self.losses, other.losses),
        }
    }
}

impl Add for Losses {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self {
            answers: self.answers + other.answers,
            details: self.details + other.details,
            rereads: self.rereads + other.rereads,
        }
    }
}

impl Add for Share {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self {
            lost: self.lost + other.lost,
            of: self.of + other.of,
        }
    }
}

fn sum_of_known<T: Add<Output = T>>(a: Option<T>, b: Option<T>) -> Option<T> {
    a.into_iter().chain(b).reduce(Add::add)
}
