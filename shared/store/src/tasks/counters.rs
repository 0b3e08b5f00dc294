//! What a change adds to this process's counters. It is counted once the change has committed.

use leasehold_definitions::budget::Usage;
use leasehold_engine::model::{change::Change, event::TaskEvent, task::Task};
use leasehold_telemetry::metrics;

#[derive(Default)]
pub(crate) struct Counters {
    is_shadow: bool,
    is_new: bool,
    has_ended: bool,
    lost_leases: u64,
    /// The task's own, without what its children hand up.
    usage: Usage,
}

impl Counters {
    pub fn of(task: &Task, change: &Change) -> Self {
        let mut counters = Self { is_shadow: task.spec.shadow, usage: change.spent, ..Self::default() };
        for event in &change.events {
            match event {
                TaskEvent::Submitted { .. } => counters.is_new = true,
                TaskEvent::Succeeded {}
                | TaskEvent::Failed { .. }
                | TaskEvent::Refused { .. }
                | TaskEvent::Cancelled { .. } => {
                    counters.has_ended = true;
                }
                TaskEvent::LeaseLost { .. } => counters.lost_leases += 1,
                TaskEvent::Decided { .. } => counters.usage.steps += 1,
                _ => {}
            }
        }
        counters
    }

    pub fn count(&self, agent: &str, status: &str) {
        let (usage, apart) = (&self.usage, self.is_shadow.then(|| format!("{agent} (shadow)")));
        let agent = apart.as_deref().unwrap_or(agent);
        let counts = [
            (&metrics::TASKS_SUBMITTED, &[agent][..], self.is_new.into()),
            (&metrics::TASKS_FINISHED, &[agent, status], self.has_ended.into()),
            (&metrics::LEASES_LOST, &[], self.lost_leases),
            (&metrics::STEPS, &[agent], usage.steps),
            (&metrics::TOKENS, &[agent, "input"], usage.input_tokens),
            (&metrics::TOKENS, &[agent, "output"], usage.output_tokens),
        ];
        for (counter, labels, count) in counts.into_iter().filter(|(.., count)| *count > 0) {
            counter.with_label_values(labels).inc_by(count as f64);
        }
        if let Some(cost) = usage.known_cost {
            metrics::COST.with_label_values(&[agent]).inc_by(cost.approximately());
        }
    }
}
