//! How often something may be tried: retry policies and fleet-wide throttles.

use std::{num::NonZeroU32, time::Duration};

use leasehold_base::time::{Span, Time};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Retry {
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(with = "NonZeroU32")]
    pub max_attempts: Option<NonZeroU32>,
    /// How long after the first failure to give up. An hour, unless this or `max_attempts` is stated.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub max_elapsed: Option<Span>,
    pub initial: Span,
    pub max: Span,
}

impl Default for Retry {
    fn default() -> Self {
        Self { max_attempts: None, max_elapsed: None, initial: Span::secs(1), max: Span::secs(300) }
    }
}

impl Retry {
    /// A server that asks for longer than this is asked again sooner.
    const MAX_RETRY_AFTER: Span = Span::days(1);

    /// Only retries that time bounds wait for an open circuit. A count alone gets exactly that many requests.
    pub fn time_limit(&self) -> Option<Span> {
        self.max_elapsed.or(self.max_attempts.is_none().then_some(Span::secs(3600)))
    }

    /// `elapsed` is the time since the first failure.
    pub fn allows_another(&self, attempts: u32, elapsed: Span) -> bool {
        self.max_attempts.is_none_or(|max| attempts < max.get()) && self.time_limit().is_none_or(|max| elapsed < max)
    }

    /// When to try again after failing since `since`, if at all. The last try comes at the time limit, unless the
    /// server asked for later.
    pub fn next_try(&self, attempts: u32, since: Time, now: Time, asked: Option<Span>, entropy: u8) -> Option<Time> {
        let usual = now + self.delay(attempts, None, entropy);
        let in_time = self.time_limit().map_or(usual, |limit| usual.min(since + limit));
        let at = in_time.max(now + asked.unwrap_or_default().min(Self::MAX_RETRY_AFTER));
        self.allows_another(attempts, Span::between(since, now)).then_some(at)
    }

    /// The pauses before so many attempts, added up. It stands in for the elapsed time where none is stored.
    pub fn paused_before(&self, attempts: u32) -> Span {
        let pause = |failures| self.delay(failures, None, 0).get().max(Duration::from_millis(1));
        (1..attempts).map(pause).fold(Duration::ZERO, Duration::saturating_add).into()
    }

    pub(crate) fn key_after_format_1(&self) -> Option<&'static str> {
        self.max_elapsed.map(|_| "retry.max_elapsed")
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

    #[test]
    fn time_bounds_retries_unless_only_a_count_is_stated() {
        let retry = |written| serde_json::from_str::<Retry>(written).unwrap();
        let allows = |written, attempts, secs| retry(written).allows_another(attempts, Span::secs(secs));
        assert!(allows("{}", 1000, 3599) && !allows("{}", 1, 3600));
        assert!(allows(r#"{"max_attempts": 5}"#, 4, 99_999) && !allows(r#"{"max_attempts": 5}"#, 5, 0));
        let both = r#"{"max_attempts": 5, "max_elapsed": "1m"}"#;
        assert!(allows(both, 4, 59) && !allows(both, 5, 0) && !allows(both, 1, 60));

        let start = Time::UNIX_EPOCH;
        let next = |asked| retry(r#"{"max_elapsed": "1m"}"#).next_try(20, start, start + Span::secs(50), asked, 0);
        assert_eq!([next(None), next(Some(Span::secs(30)))], [60, 80].map(|secs| Some(start + Span::secs(secs))));
    }
}
