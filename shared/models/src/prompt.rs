//! What a step notes about its request to a model: all that it takes, beside the task's rows, to make it again.

use leasehold_base::{id::Name, json::is_default, time::Time};
use leasehold_engine::model::{history::StepRecord, thread::Memory};
use serde::{Deserialize, Serialize};

use crate::context::Window;

#[derive(Serialize, Deserialize)]
pub struct Prompt {
    /// When the thread's past was read.
    pub at: Time,
    pub agent_version: u32,
    pub model: Name,
    pub model_version: u32,
    #[serde(default, skip_serializing_if = "is_default")]
    pub window: Window,
    /// Only if they differ from those of the step before. Their text is not copied, so that deleting one is final.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub memories: Option<Vec<(Name, Time)>>,
    /// Set if it asked for a summary of earlier turns.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub summary_of: Option<SummaryOf>,
    /// The words of a reply that is not in the log: a summary, a refusal, or one that was dropped.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub unlogged_reply: Option<String>,
    /// Of the conversation, so that a rebuilt one can be checked.
    pub digest: String,
}

/// Says which turns were summarised, and how far they were cut.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct SummaryOf {
    pub room: Option<usize>,
    pub is_full: bool,
    pub halvings: u32,
}

impl Prompt {
    pub fn of(step: &StepRecord) -> Option<Self> {
        step.prompt.as_ref()?.read()
    }

    fn memories_by(steps: &[StepRecord]) -> Vec<(Name, Time)> {
        steps.iter().rev().find_map(|step| Self::of(step)?.memories).unwrap_or_default()
    }

    /// Those of today's memories that the last of these steps was shown, as they still are.
    pub fn memories_shown(steps: &[StepRecord], mut now: Vec<Memory>) -> Vec<Memory> {
        let shown = Self::memories_by(steps);
        now.retain(|memory| shown.contains(&(memory.name.clone(), memory.updated_at)));
        now
    }

    pub fn changed_memories(steps: &[StepRecord], now: &[Memory]) -> Option<Vec<(Name, Time)>> {
        let now: Vec<_> = now.iter().map(|memory| (memory.name.clone(), memory.updated_at)).collect();
        (now != Self::memories_by(steps)).then_some(now)
    }
}
