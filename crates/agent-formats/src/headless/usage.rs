//! Tokens and their price.

/// What an agent used. `None` is unknown.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Usage {
    /// Tokens of every kind.
    pub tokens: Option<u64>,
    /// The client's estimate of their price.
    pub cost_usd: Option<f64>,
}

impl Usage {
    pub(super) fn plus(self, other: Self) -> Self {
        Self {
            tokens: self.tokens.into_iter().chain(other.tokens).reduce(u64::saturating_add),
            cost_usd: self.cost_usd.into_iter().chain(other.cost_usd).reduce(|a, b| a + b),
        }
    }
}
