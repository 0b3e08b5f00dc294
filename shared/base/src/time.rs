//! Points in time, which are always the database's, and spans written like `500ms`, `30s` or `7d`.

use std::{fmt, ops::Add, str::FromStr, time::Duration};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

pub type Time = chrono::DateTime<chrono::Utc>;

/// A duration of at most a hundred years, so that adding it to a time cannot overflow.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, ToSchema, JsonSchema)]
#[serde(try_from = "String", into = "String")]
#[schema(value_type = String, example = "30s")]
#[schemars(with = "String")]
pub struct Span(Duration);

const DAY_SECS: u64 = 86_400;

impl Span {
    const MAX: Duration = Duration::from_secs(36_500 * DAY_SECS);

    pub const fn millis(millis: u64) -> Self {
        Self(Duration::from_millis(millis))
    }

    pub const fn secs(secs: u64) -> Self {
        Self(Duration::from_secs(secs))
    }

    pub const fn days(days: u64) -> Self {
        Self::secs(days * DAY_SECS)
    }

    /// Zero when `end` is not later.
    pub fn between(start: Time, end: Time) -> Self {
        (end - start).to_std().unwrap_or_default().into()
    }

    /// For people: in its two largest units, rounded down.
    pub fn rough(self) -> String {
        let millis = self.0.as_millis() as u64;
        let (seconds, minutes, hours) = (millis / 1_000, millis / 60_000, millis / 3_600_000);
        let two = |large: String, small: u64, unit| if small == 0 { large } else { format!("{large} {small}{unit}") };
        match seconds {
            0 => format!("{millis}ms"),
            1..10 if millis % 1000 >= 100 => format!("{seconds}.{}s", millis % 1000 / 100),
            1..60 => format!("{seconds}s"),
            60..3_600 => two(format!("{minutes}m"), seconds % 60, "s"),
            3_600..86_400 => two(format!("{hours}h"), minutes % 60, "m"),
            _ => two(format!("{}d", hours / 24), hours % 24, "h"),
        }
    }

    pub const fn get(self) -> Duration {
        self.0
    }
}

impl From<Duration> for Span {
    fn from(duration: Duration) -> Self {
        Self(duration.min(Self::MAX))
    }
}

impl Add<Span> for Time {
    type Output = Time;

    fn add(self, span: Span) -> Time {
        self + span.0
    }
}

impl FromStr for Span {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        match humantime::parse_duration(text) {
            Ok(duration) if duration <= Self::MAX => Ok(Self(duration)),
            _ => Err(format!("{text:?} is not a duration of up to 100 years, such as 500ms, 30s or 7d")),
        }
    }
}

impl TryFrom<String> for Span {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse()
    }
}

impl From<Span> for String {
    fn from(span: Span) -> Self {
        span.to_string()
    }
}

impl fmt::Display for Span {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let millis = self.0.as_millis();
        let units = [("d", 86_400_000), ("h", 3_600_000), ("m", 60_000), ("s", 1_000)];
        match units.into_iter().find(|(_, size)| millis >= *size && millis.is_multiple_of(*size)) {
            Some((unit, size)) => write!(f, "{}{unit}", millis / size),
            None => write!(f, "{millis}ms"),
        }
    }
}

/// What [`is_plausible`] asks for, in the words of a refusal.
pub const PLAUSIBLE: &str = "a year from 1970 to 9000";

/// Whether a time that a user wrote is one that the database can store and that can be written back.
pub fn is_plausible(time: Time) -> bool {
    (1970..=9000).contains(&chrono::Datelike::year(&time))
}
