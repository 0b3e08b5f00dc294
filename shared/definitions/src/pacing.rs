//! How often something may be tried: retry policies and fleet-wide throttles.

use std::num::NonZeroU32;

use leasehold_base::time::Span;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Retry {
    pub max_attempts: NonZeroU32,
    pub initial: Span,
    pub max: Span,
}

impl Default for Retry {
    fn default() -> Self {
        Self {
            max_attempts: const { NonZeroU32::new(5).expect("not zero") },
            initial: Span::secs(1),
            max: Span::secs(300),
        }
    }
}

impl Retry {
    /// A server that asks for longer than this is asked again sooner.
    const MAX_RETRY_AFTER: Span = Span::days(1);

    pub fn allows_another(&self, attempts: u32) -> bool {
        attempts < self.max_attempts.get()
    }

    /// Doubles with each failure, less up to a quarter by `entropy`, and is never shorter than the server asked.
    pub fn delay(&self, failures: u32, retry_after: Option<Span>, entropy: u8) -> Span {
        let doubled = self.initial.get().saturating_mul(2u32.saturating_pow(failures.saturating_sub(1)));
        let full = doubled.min(self.max.get());
        Span::from(full - full * u32::from(entropy) / 1024)
            .max(retry_after.unwrap_or_default().min(Self::MAX_RETRY_AFTER))
    }
}

/// `count` starts per `period`, written like `10/s` or `500/15m`. They are spread evenly, with no burst.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(try_from = "String", into = "String")]
#[schemars(with = "String")]
pub struct Rate {
    count: NonZeroU32,
    period: Span,
}

impl Rate {
    pub fn gap(&self) -> Span {
        (self.period.get() / self.count.get()).into()
    }
}

impl TryFrom<String> for Rate {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let rate = text.split_once('/').and_then(|(count, period)| {
            let period = period.trim().parse().or_else(|_| format!("1{}", period.trim()).parse()).ok()?;
            Some(Self { count: count.trim().parse().ok()?, period })
        });
        rate.ok_or_else(|| format!("{text:?} is not a rate such as 10/s or 500/15m"))
    }
}

impl From<Rate> for String {
    fn from(rate: Rate) -> Self {
        format!("{}/{}", rate.count, rate.period)
    }
}

/// A limit that the whole fleet shares.
#[derive(Clone, Debug, PartialEq)]
pub struct Throttle {
    /// Unique in the installation, and fit to be shown.
    pub name: String,
    pub slots: Option<NonZeroU32>,
    pub rate: Option<Rate>,
}

impl Throttle {
    /// Nothing if there is no limit.
    pub fn new(kind: &str, name: &str, slots: Option<NonZeroU32>, rate: Option<Rate>) -> Option<Self> {
        (slots.is_some() || rate.is_some()).then(|| Self { name: Self::name(kind, name), slots, rate })
    }

    pub fn name(kind: &str, name: &str) -> String {
        format!("{kind} `{name}`")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn delays_double_up_to_the_maximum_and_honour_the_server() {
        let retry = Retry::default();
        assert_eq!([1, 2, 3, 99].map(|n| retry.delay(n, None, 0)), [1, 2, 4, 300].map(Span::secs));
        assert!((Span::millis(750)..Span::secs(1)).contains(&retry.delay(1, None, 255)));
        assert_eq!(retry.delay(1, Some(Span::secs(600)), 0), Span::secs(600));
    }
}
