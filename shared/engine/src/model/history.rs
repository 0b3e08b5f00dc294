//! A task's past steps and calls: the planner's memory, and what acceptance and repeats are judged by.

use leasehold_base::{json::is_default, payload::Payload};
use serde::{Deserialize, Serialize};

use super::{call::Call, protocol::Observation};

/// What one decision added to the planner's memory. Rows are only ever appended.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct StepRecord {
    pub step: u32,
    /// Stored in a column of its own, since only the latest is read.
    #[serde(skip)]
    pub state: Option<Payload>,
    #[serde(skip_serializing_if = "is_default")]
    pub log: Vec<Payload>,
    /// What this step was told, besides the outcomes of the calls of the step before.
    #[serde(rename = "heard", skip_serializing_if = "is_default")]
    pub observations: Vec<Observation>,
}

#[derive(Clone, Debug, Default)]
pub struct History {
    pub state: Payload,
    pub steps: Vec<StepRecord>,
    /// The settled calls, ordered by step and position.
    pub calls: Vec<Call>,
    /// For a descendant of a fork: those of the fork's inherited writes that it has proposed.
    pub inherited: Vec<Call>,
    log_bytes: usize,
}

impl History {
    pub fn new(state: Payload, steps: Vec<StepRecord>, calls: Vec<Call>) -> Self {
        let log_bytes = steps.iter().flat_map(|step| &step.log).map(|entry| entry.text().len()).sum();
        Self { state, steps, calls, inherited: Vec::new(), log_bytes }
    }

    /// Takes in a step that has been committed.
    pub fn add_step(&mut self, mut record: StepRecord) {
        if let Some(state) = record.state.take() {
            self.state = state;
        }
        self.log_bytes += record.log.iter().map(|entry| entry.text().len()).sum::<usize>();
        self.steps.push(record);
    }

    /// Takes in those of the calls that are settled and not known yet.
    pub fn add_calls(&mut self, calls: &[Call]) {
        for call in calls.iter().filter(|call| call.state().is_settled()) {
            let place = |call: &Call| (call.step, call.position);
            if let Err(index) = self.calls.binary_search_by_key(&place(call), place) {
                self.calls.insert(index, call.clone());
            }
        }
    }

    pub fn log(&self) -> impl Iterator<Item = &Payload> {
        self.steps.iter().flat_map(|step| &step.log)
    }

    pub fn log_bytes(&self) -> usize {
        self.log_bytes
    }

    pub fn calls_of(&self, step: u32) -> &[Call] {
        let start = self.calls.partition_point(|call| call.step < step);
        &self.calls[start..self.calls.partition_point(|call| call.step <= step)]
    }

    /// The writes that this task, or the tree that it was forked from, has made.
    pub(crate) fn writes(&self) -> impl Iterator<Item = &Call> {
        self.calls.iter().chain(&self.inherited).filter(|call| call.is_write() && call.happened())
    }
}
