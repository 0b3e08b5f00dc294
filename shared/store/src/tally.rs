//! What a change adds to this process's counters. It is counted once the change has committed.

use leasehold_domain::{budget::Usage, change::Change, event::Happening, task::Task};
use leasehold_telemetry::metrics;

#[derive(Default)]
pub(crate) struct Tally {
    is_new: bool,
    has_ended: bool,
    lost_leases: u64,
    /// The task's own, without what its children hand up.
    usage: Usage,
}

impl Tally {
    pub fn of(change: &Change) -> Self {
        let mut tally = Self::default();
        for event in &change.events {
            match event {
                Happening::Submitted { .. } => tally.is_new = true,
                Happening::Succeeded {}
                | Happening::Failed { .. }
                | Happening::Refused { .. }
                | Happening::Cancelled { .. } => {
                    tally.has_ended = true;
                }
                Happening::LeaseLost { .. } => tally.lost_leases += 1,
                Happening::Decided { usage, .. } => {
                    tally.usage.add(&Usage { steps: 1, ..usage.unwrap_or_default().into() })
                }
                Happening::CallSettled { cost, .. } => tally.usage.charge(*cost),
                _ => {}
            }
        }
        tally
    }

    pub fn count(&self, task: &Task) {
        let (agent, usage) = (&*task.agent, &self.usage);
        let counts = [
            (&metrics::TASKS_SUBMITTED, &[agent][..], self.is_new.into()),
            (&metrics::TASKS_FINISHED, &[agent, task.status.as_str()], self.has_ended.into()),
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
