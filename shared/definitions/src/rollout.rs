//! Which of an agent's versions its new tasks run.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Rollout {
    pub live: u32,
    /// The version on trial.
    pub candidate: Option<u32>,
    /// Of new tasks, which the candidate runs.
    #[serde(deserialize_with = "leasehold_base::json::float")]
    pub percent: f64,
}

impl Rollout {
    pub fn only(live: u32) -> Self {
        Self { live, candidate: None, percent: 0.0 }
    }

    pub fn runs(&self, version: u32) -> bool {
        version == self.live || Some(version) == self.candidate
    }

    /// `random` is called only during a trial.
    pub fn draw(&self, random: impl FnOnce() -> u32) -> u32 {
        let is_drawn = |_: &u32| f64::from(random()) < self.percent / 100.0 * (f64::from(u32::MAX) + 1.0);
        self.candidate.filter(is_drawn).unwrap_or(self.live)
    }
}
