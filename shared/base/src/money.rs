//! Exact amounts of money, written as decimal strings.

use std::{fmt, ops::Add, str::FromStr};

use rust_decimal::{Decimal, RoundingStrategy};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use utoipa::ToSchema;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, ToSchema, JsonSchema)]
#[serde(try_from = "Value", into = "String")]
#[schema(value_type = String, example = "0.50")]
#[schemars(with = "serde_json::Value")]
pub struct Money(Decimal);

impl Money {
    /// What `tokens` cost when this is the price of a million.
    pub fn for_tokens(self, tokens: u64) -> Self {
        Self((self.0.saturating_mul(tokens.into()) / Decimal::from(1_000_000)).normalize())
    }

    /// For a metric, which need not be exact.
    pub fn approximately(self) -> f64 {
        self.0.try_into().unwrap_or_default()
    }

    pub fn percent(self, percent: u32) -> Self {
        Self(self.0.saturating_mul(Decimal::new(percent.into(), 2)))
    }

    pub fn saturating_sub(self, other: Self) -> Self {
        Self((self.0 - other.0).max(Decimal::ZERO))
    }

    /// Rounded up to nine decimal places, and nothing from 10^18 on. Any sum of such amounts below 10^19 is exact.
    pub fn summable(self) -> Option<Self> {
        let amount = self.0.round_dp_with_strategy(9, RoundingStrategy::AwayFromZero).normalize();
        (amount < Decimal::from(10_u64.pow(18))).then_some(Self(amount))
    }

    pub fn is_zero(self) -> bool {
        self.0.is_zero()
    }

    /// One of `parts` equal shares, rounded down so that they never add up to more.
    pub fn share(self, parts: u64) -> Self {
        Self((self.0 / Decimal::from(parts)).round_dp_with_strategy(12, RoundingStrategy::ToZero).normalize())
    }
}

impl Add for Money {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self(self.0.saturating_add(other.0))
    }
}

impl FromStr for Money {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let parsed =
            if text.contains(['e', 'E']) { Decimal::from_scientific(text) } else { Decimal::from_str_exact(text) };
        match parsed {
            Ok(amount) if !amount.is_sign_negative() => Ok(Self(amount)),
            _ => Err(format!("{text:?} is not an amount such as \"0.50\"")),
        }
    }
}

impl TryFrom<Value> for Money {
    type Error = String;

    fn try_from(value: Value) -> Result<Self, String> {
        crate::json::text(&value).parse()
    }
}

impl From<Money> for String {
    fn from(money: Money) -> Self {
        money.to_string()
    }
}

impl fmt::Display for Money {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sums_are_exact() {
        let price: Money = "0.30".parse().unwrap();
        assert_eq!((price.for_tokens(1) + price.for_tokens(2)).to_string(), "0.0000009");
        assert_eq!("1e-05".parse::<Money>().unwrap().to_string(), "0.00001");
        assert!("-1".parse::<Money>().is_err());
    }
}
