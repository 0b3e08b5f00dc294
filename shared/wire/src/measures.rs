//! Shares with their uncertainty, and percentiles.

use std::fmt;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

/// Wilson's 95% interval. Unlike the plain one, it stays wide for few cases, even if they all agree. No scores from 0 to
/// 1 vary more than those that are 0 or 1, so it holds for their mean too.
fn interval(sum: f64, cases: u64) -> [Option<f64>; 3] {
    const Z: f64 = 1.96;
    if cases == 0 {
        return [None; 3];
    }
    let (share, weight) = (sum / cases as f64, Z * Z / cases as f64);
    let reach = (weight * share * (1.0 - share) + weight * weight / 4.0).sqrt();
    let bound = |sign: f64| ((share + weight / 2.0 + sign * reach) / (1.0 + weight)).clamp(0.0, 1.0);
    [share, bound(-1.0), bound(1.0)].map(|value| Some((value * 1e4).round() / 1e4))
}

/// The true rate is between `low` and `high`, with 95% confidence. All three are null without cases.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Rate {
    pub count: u64,
    pub of: u64,
    #[serde(deserialize_with = "leasehold_base::json::float")]
    pub rate: Option<f64>,
    #[serde(deserialize_with = "leasehold_base::json::float")]
    pub low: Option<f64>,
    #[serde(deserialize_with = "leasehold_base::json::float")]
    pub high: Option<f64>,
}

impl Rate {
    pub fn new(count: u64, of: u64) -> Self {
        let [rate, low, high] = interval(count as f64, of);
        Self { count, of, rate, low, high }
    }

    /// With one more case.
    pub fn and(self, holds: bool) -> Self {
        Self::new(self.count + u64::from(holds), self.of + 1)
    }

    /// Such as `3 of 4 (30–95%)`.
    pub fn in_words(&self) -> String {
        let range =
            self.low.zip(self.high).map(|(low, high)| format!("{self} ({:.0}–{:.0}%)", low * 100.0, high * 100.0));
        range.unwrap_or("-".into())
    }
}

impl fmt::Display for Rate {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} of {}", self.count, self.of)
    }
}

/// The mean of scores from 0 to 1, with its 95% interval.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize, ToSchema)]
pub struct MeanScore {
    pub count: u64,
    #[serde(deserialize_with = "leasehold_base::json::float")]
    pub mean: Option<f64>,
    #[serde(deserialize_with = "leasehold_base::json::float")]
    pub low: Option<f64>,
    #[serde(deserialize_with = "leasehold_base::json::float")]
    pub high: Option<f64>,
}

impl MeanScore {
    pub fn of(scores: &[f64]) -> Self {
        let [mean, low, high] = interval(scores.iter().sum(), scores.len() as u64);
        Self { count: scores.len() as u64, mean, low, high }
    }

    pub fn in_words(&self) -> String {
        let known = self.mean.zip(self.low.zip(self.high));
        known.map_or("-".into(), |(mean, (low, high))| format!("{mean:.2} from {} ({low:.2}–{high:.2})", self.count))
    }
}

/// By nearest rank.
#[derive(Clone, Copy, Debug, Serialize, Deserialize, ToSchema)]
pub struct Percentiles {
    pub count: usize,
    #[serde(deserialize_with = "leasehold_base::json::float")]
    pub p50: f64,
    #[serde(deserialize_with = "leasehold_base::json::float")]
    pub p95: f64,
    #[serde(deserialize_with = "leasehold_base::json::float")]
    pub p99: f64,
}

impl Percentiles {
    pub fn of(values: &[f64]) -> Option<Self> {
        let mut sorted = values.to_vec();
        sorted.sort_by(f64::total_cmp);
        let at = |percent: usize| sorted.get((sorted.len() * percent).div_ceil(100).checked_sub(1)?).copied();
        Some(Self { count: sorted.len(), p50: at(50)?, p95: at(95)?, p99: at(99)? })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn three_of_four_does_not_look_better_than_seventy_of_a_hundred() {
        let (few, many) = (Rate::new(3, 4), Rate::new(70, 100));
        assert_eq!((few.low, few.high, many.low, many.high), (Some(0.3006), Some(0.9544), Some(0.6041), Some(0.7811)));
        assert_eq!([Rate::new(2, 2).in_words(), Rate::new(0, 0).in_words()], ["2 of 2 (34–100%)", "-"]);
    }
}
