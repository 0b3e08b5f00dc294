//! What a write takes from an allowance, and how that allowance stands.

use leasehold_base::{
    id::{CallId, Name},
    json,
    money::Money,
    time::Span,
};
use leasehold_definitions::allowance::{Allowance, Over};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

pub const MAX_KEY_BYTES: usize = 255;

/// One call's amount, beside the sum that it would be added to.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Draw {
    pub allowance: Name,
    pub key: Option<String>,
    pub amount: Money,
    pub max: Money,
    pub window: Span,
    pub over: Over,
    /// By other writes within the window.
    pub used: Money,
    /// The part of `amount` that lay beyond `max` when this was first worked out. An approval covers no more.
    pub excess: Money,
}

impl Draw {
    /// As if nothing had been used.
    pub fn new(name: &Name, &Allowance { max, window, over }: &Allowance, key: Option<String>, amount: Money) -> Self {
        let (used, excess) = Default::default();
        Self { allowance: name.clone(), key, amount, max, window, over, used, excess }.after(used)
    }

    pub fn after(self, used: Money) -> Self {
        Self { used, excess: self.amount.saturating_sub(self.max.saturating_sub(used)), ..self }
    }

    /// What its sum is stored under.
    pub fn key_digest(&self) -> String {
        json::digest(&self.key)
    }

    /// Whether a person who approves the call approves an excess with it.
    pub fn asks_for_excess(&self) -> bool {
        self.over == Over::Review && !self.excess.is_zero()
    }

    pub fn in_words(&self) -> String {
        let Self { allowance, amount, max, window, used, excess, .. } = self;
        let key = self.key.as_ref().map(|key| format!(" for {key}")).unwrap_or_default();
        let beyond = match self.over {
            Over::Review if self.asks_for_excess() => format!(". Approving it allows {excess} beyond that"),
            Over::Deny if *used + *amount > *max => ". It will be denied unless there is room by then".into(),
            _ => String::new(),
        };
        format!("{allowance}{key}: this takes {amount}, and {used} of {max} in {window} is used{beyond}")
    }
}

#[derive(Clone, Debug)]
pub enum DrawChange {
    /// Its sum is locked, and has been checked.
    Reserved(CallId, Draw),
    /// The write happened, or is unconfirmed. Its draws start to age.
    Settled(CallId),
    /// The write is known not to have happened.
    Released(CallId),
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_excess_is_the_part_of_this_amount_beyond_the_max() {
        let allowance = Allowance { max: "0.3".parse().unwrap(), window: Span::days(1), over: Over::Deny };
        let draw = Draw::new(&"all".parse().unwrap(), &allowance, None, "0.2".parse().unwrap());
        let excess = |used: &str| draw.clone().after(used.parse().unwrap()).excess;
        assert_eq!(["0.1", "0.15", "7"].map(excess), ["0", "0.05", "0.2"].map(|it| it.parse().unwrap()));
    }
}
