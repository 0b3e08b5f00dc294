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
    /// The first entry of the whole log that the planner wants at the next step.
    #[serde(skip_serializing_if = "is_default")]
    pub log_from: usize,
    /// What this step was told, besides the outcomes of the calls of the step before.
    #[serde(rename = "heard", skip_serializing_if = "is_default")]
    pub observations: Vec<Observation>,
    /// The steering that it was told of.
    #[serde(skip_serializing_if = "is_default")]
    pub messages: Vec<super::thread::Said>,
    /// What a model's planner noted about its request.
    #[serde(skip_serializing_if = "is_default")]
    pub prompt: Option<Payload>,
}

/// How much of the past a history holds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Detail {
    /// The log, the writes that happened and the decisions on plans, which is all that most steps look at.
    Writes,
    #[default]
    Everything,
}

#[derive(Clone, Debug, Default)]
pub struct History {
    pub state: Payload,
    pub steps: Vec<StepRecord>,
    /// The settled calls, ordered by step and position.
    pub calls: Vec<Call>,
    /// For a descendant of a fork: those of the fork's inherited writes that it has proposed.
    pub inherited: Vec<Call>,
    detail: Detail,
    log_entries: usize,
    log_bytes: usize,
    other_bytes: usize,
}

impl History {
    pub fn new(detail: Detail) -> Self {
        Self { detail, ..Self::default() }
    }

    pub fn detail(&self) -> Detail {
        self.detail
    }

    /// Takes in the next step that has been committed.
    pub fn add_step(&mut self, mut record: StepRecord) {
        if let Some(state) = record.state.take() {
            self.state = state;
        }
        record.observations.retain(|it| self.detail == Detail::Everything || matches!(it, Observation::Plan { .. }));
        self.log_entries += record.log.len();
        self.log_bytes += record.log.iter().map(|entry| entry.text().len()).sum::<usize>();
        self.other_bytes += size_of::<StepRecord>() + record.observations.iter().map(Observation::bytes).sum::<usize>();
        self.other_bytes += record.messages.iter().map(|said| said.content.len()).sum::<usize>();
        self.other_bytes += record.prompt.as_ref().map_or(0, |prompt| prompt.text().len());
        self.steps.push(record);
    }

    /// Takes in those of the calls that are settled and not known yet.
    pub fn add_calls(&mut self, calls: &[Call]) {
        let is_kept = |call: &&Call| match self.detail {
            Detail::Everything => call.state().is_settled(),
            Detail::Writes => call.is_write() && call.happened(),
        };
        for call in calls.iter().filter(is_kept) {
            let place = |call: &Call| (call.step, call.position);
            if let Err(index) = self.calls.binary_search_by_key(&place(call), place) {
                self.other_bytes += call.bytes();
                self.calls.insert(index, call.clone());
            }
        }
    }

    pub fn last_step(&self) -> u32 {
        self.steps.last().map_or(0, |record| record.step)
    }

    pub fn log(&self) -> impl Iterator<Item = &Payload> {
        self.steps.iter().flat_map(|step| &step.log)
    }

    /// How many entries of the log the planner does not want to be sent again, and the rest. It reads no further back.
    pub fn wanted_log(&self) -> (usize, Vec<&Payload>) {
        let start = self.steps.last().map_or(0, |record| record.log_from).min(self.log_entries);
        let newest_first = self.steps.iter().rev().flat_map(|step| step.log.iter().rev());
        let mut rest: Vec<_> = newest_first.take(self.log_entries - start).collect();
        rest.reverse();
        (start, rest)
    }

    pub fn log_bytes(&self) -> usize {
        self.log_bytes
    }

    /// About what it takes in memory.
    pub fn bytes(&self) -> usize {
        self.state.text().len() + self.log_bytes + self.other_bytes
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
