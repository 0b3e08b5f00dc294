//! Two versions of an agent side by side: their figures, and where a shadow differs from its live task.

use leasehold_base::{
    id::{Name, TaskId},
    json,
};
use leasehold_definitions::rollout::Rollout;
use leasehold_engine::model::{call::Call, protocol::CallStatus, reason::Reason, status::Status, task::Task};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use utoipa::ToSchema;

use crate::{figures::Figures, measures::Rate};

/// Of an output or a call's arguments, as a comparison shows it.
const MAX_SHOWN_BYTES: usize = 2000;

#[derive(Serialize, Deserialize, ToSchema)]
pub struct Comparison {
    pub agent: Name,
    pub rollout: Rollout,
    pub from: u32,
    pub to: u32,
    /// One for each of the two that had tasks, and one more for each that had shadows.
    pub figures: Vec<Figures>,
    /// Those that ran `to`.
    pub shadows: ShadowReport,
}

/// The shadows that one request has started.
#[derive(Serialize, Deserialize, ToSchema)]
pub struct Trial {
    pub version: u32,
    pub tasks: Vec<TaskId>,
    pub already_shadowed: usize,
    pub skipped: Vec<Skipped>,
}

#[derive(Serialize, Deserialize, ToSchema)]
pub struct Skipped {
    pub task_id: TaskId,
    pub reason: String,
}

#[derive(Default, Serialize, Deserialize, ToSchema)]
pub struct ShadowReport {
    /// They are in none of the other figures yet.
    pub running: u32,
    pub same_writes: Rate,
    pub same_output: Rate,
    /// Newest first.
    pub differences: Vec<ShadowDifference>,
}

#[derive(Serialize, Deserialize, ToSchema)]
pub struct ShadowDifference {
    pub same_writes: bool,
    pub same_output: bool,
    pub live: TaskSummary,
    pub shadow: TaskSummary,
}

/// What one task proposed, and how it ended.
#[derive(Serialize, Deserialize, ToSchema)]
pub struct TaskSummary {
    pub task_id: TaskId,
    pub status: Status,
    pub reason: Option<Reason>,
    pub output: Value,
    /// With those of its descendants.
    pub writes: Vec<ProposedWrite>,
    #[serde(skip)]
    output_digest: String,
}

#[derive(Serialize, Deserialize, ToSchema)]
pub struct ProposedWrite {
    pub tool: String,
    pub arguments: Value,
    pub status: Option<CallStatus>,
    /// These are a reviewer's arguments, and not the planner's.
    pub revised: bool,
    #[serde(skip)]
    digest: String,
}

impl ProposedWrite {
    pub fn in_words(&self) -> String {
        let fate = self.status.filter(|status| *status != CallStatus::Cancelled).map(|status| format!(" ({status})"));
        let revised = if self.revised { ", as revised" } else { "" };
        format!("{} {}{revised}{}", self.tool, json::text(&self.arguments), fate.unwrap_or_default())
    }
}

impl TaskSummary {
    pub fn new(task_id: TaskId, task: &Task, calls: &[Call]) -> Self {
        let write = |call: &Call| {
            let arguments = call.arguments.parse();
            ProposedWrite {
                digest: json::digest(&(&call.tool, json::canonical(&arguments))),
                tool: call.tool.clone(),
                arguments: json::cut_value(call.shown_arguments().parse(), MAX_SHOWN_BYTES),
                status: call.outcome.as_ref().map(|outcome| outcome.status),
                revised: call.revised_by.is_some(),
            }
        };
        let (output, reason) = (task.progress.output.parse(), task.progress.outcome.reason.clone());
        let output_digest = json::digest(&(task.status, json::canonical(&output)));
        let (output, writes) = (json::cut_value(output, MAX_SHOWN_BYTES), calls.iter().map(write).collect());
        Self { task_id, status: task.status, reason, output, writes, output_digest }
    }

    /// Its output, or why it has none.
    pub fn ending_in_words(&self) -> String {
        self.reason
            .as_ref()
            .map_or_else(|| json::text(&self.output).into(), |it| format!("{}: {}", self.status, it.message))
    }

    /// Their order does not count.
    fn write_digests(&self) -> Vec<&str> {
        let mut digests: Vec<_> = self.writes.iter().map(|write| &*write.digest).collect();
        digests.sort_unstable();
        digests
    }
}

impl ShadowReport {
    pub fn add(&mut self, live: TaskSummary, shadow: TaskSummary) {
        let same_writes = live.write_digests() == shadow.write_digests();
        let same_output = live.output_digest == shadow.output_digest;
        (self.same_writes, self.same_output) = (self.same_writes.and(same_writes), self.same_output.and(same_output));
        if !(same_writes && same_output) {
            self.differences.push(ShadowDifference { same_writes, same_output, live, shadow });
        }
    }
}
