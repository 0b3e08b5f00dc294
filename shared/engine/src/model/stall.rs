//! Notices a planner that goes in circles, from fingerprints of its steps and in constant space.

use std::hash::Hasher;

use leasehold_base::json;
use serde::{Deserialize, Serialize};

use super::protocol::{CallObservation, CallStatus, Observation};

/// The longest cycle that is noticed, in steps.
const MAX_PERIOD: usize = 4;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Stall {
    /// Fingerprints of the last steps, newest first.
    recent: Vec<u64>,
    /// For each period, how many steps in a row were the same as the step that far back.
    runs: [u64; MAX_PERIOD],
    last_error: u64,
    same_errors: u64,
}

impl Stall {
    /// Takes in what one step brought. A step without calls or feedback says nothing either way.
    pub fn observe(&mut self, observations: &[Observation]) {
        if observations.is_empty() {
            return;
        }
        let step = fingerprint(observations.iter().map(without_ids));
        for (run, earlier) in self.runs.iter_mut().zip(&self.recent) {
            *run = if *earlier == step { *run + 1 } else { 0 };
        }
        self.recent.insert(0, step);
        self.recent.truncate(MAX_PERIOD);

        let errors: Option<Vec<_>> = observations.iter().map(error_of).collect();
        let error = errors.map_or(0, |errors| fingerprint(errors.into_iter()));
        self.same_errors = match error {
            0 => 0,
            _ if error == self.last_error => self.same_errors + 1,
            _ => 1,
        };
        self.last_error = error;
    }

    /// How many times the latest step, or cycle of steps, has been repeated.
    pub fn repeats(&self) -> u64 {
        (1..).zip(self.runs).map(|(period, run)| run / period).max().unwrap_or(0)
    }

    pub fn same_errors(&self) -> u64 {
        self.same_errors
    }
}

fn without_ids(observation: &Observation) -> String {
    match observation {
        Observation::Call(call) => {
            let digest = json::digest(&(&call.tool, &call.arguments, call.status, &call.result, &call.error));
            digest + call.text.as_deref().unwrap_or_default()
        }
        other => json::encode(other),
    }
}

/// Trying other arguments after a tool's own "no" is progress; other ways to be invalid or denied are not.
fn error_of(observation: &Observation) -> Option<String> {
    match observation {
        Observation::Feedback { error } => Some(error.code.clone()),
        Observation::Call(call) if call.is_shadowed() => None,
        Observation::Call(CallObservation { status: CallStatus::Failed, .. }) => Some(without_ids(observation)),
        Observation::Call(CallObservation { tool, error: Some(error), .. }) => Some(format!("{tool} {}", error.code)),
        _ => None,
    }
}

/// The hash may differ between builds, which at worst restarts a count during an upgrade.
fn fingerprint(parts: impl Iterator<Item = String>) -> u64 {
    let mut hasher = std::hash::DefaultHasher::new();
    parts.for_each(|part| hasher.write(part.as_bytes()));
    hasher.finish().max(1)
}

#[cfg(test)]
mod tests {
    use leasehold_base::payload::Payload;

    use super::*;

    fn repeats_after(steps: &str) -> u64 {
        let mut stall = Stall::default();
        steps.chars().for_each(|step| stall.observe(&[Observation::Answer { answer: Payload::of(&step) }]));
        stall.repeats()
    }

    #[test]
    fn repeats_and_short_cycles_are_counted_but_progress_is_not() {
        assert_eq!(repeats_after("xaaaa"), 3);
        assert_eq!(repeats_after("ababab"), 2);
        assert_eq!(repeats_after("abcdabcdabcd"), 2);
        assert_eq!(repeats_after("aaaab"), 0);
        assert_eq!(repeats_after("abacadaeaf"), 0);
    }
}
