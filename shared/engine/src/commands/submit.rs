//! A person or a schedule starts a task.

use std::collections::BTreeMap;

use leasehold_base::{
    id::{Name, Tag},
    json::{empty_object, is_default},
    refusal::Refusal,
    time::{self, Time},
};
use leasehold_definitions::{budget::Budget, schedule::Schedule};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use utoipa::ToSchema;

use super::{lifecycle::builder::TaskBuilder, transition::Context};
use crate::{
    access::{Actor, Principal, Role},
    model::{
        change::NewTask,
        reason::{Delay, ReasonCode},
        spec::{Origin, TaskSpec},
        task::Task,
    },
    policy::versions,
};

pub const MAX_LABELS: usize = 16;

#[derive(Clone, Debug, Default, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Submission {
    pub agent: String,
    #[serde(default = "empty_object")]
    pub input: Value,
    /// Higher goes first among the tenant's tasks. 0 unless stated.
    pub priority: Option<i16>,
    #[schema(value_type = Option<String>, format = DateTime)]
    pub run_at: Option<Time>,
    /// Can only lower the agent's.
    pub budget: Option<Budget>,
    /// Of the tenant's tasks of this agent with the same key, only `concurrency_limit` run at once.
    pub concurrency_key: Option<Tag>,
    #[schema(value_type = Option<BTreeMap<String, String>>)]
    pub labels: Option<BTreeMap<Tag, Tag>>,
    /// Of the agent. The live one, or during a trial perhaps the candidate, unless stated.
    #[serde(default, skip_serializing_if = "is_default")]
    pub version: Option<u32>,
    /// Its reads are real, but it sends no write and asks nobody.
    #[serde(default, skip_serializing_if = "is_default")]
    pub shadow: bool,
}

impl Submission {
    /// `cx.owner` holds the submitter's grants.
    pub fn admit(self, by: &Principal, traceparent: Option<String>, cx: Context) -> Result<NewTask, Refusal> {
        by.require(Role::Member)?;
        let labels = self.labels.unwrap_or_default();
        if labels.len() > MAX_LABELS {
            return Err(Refusal::invalid("invalid_body", format!("a task takes up to {MAX_LABELS} labels")));
        }
        if self.run_at.is_some_and(|run_at| !time::is_plausible(run_at)) {
            return Err(Refusal::invalid("invalid_body", format!("`run_at` takes {}", time::PLAUSIBLE)));
        }
        let spec = TaskSpec {
            labels,
            concurrency_key: self.concurrency_key,
            traceparent,
            shadow: self.shadow,
            ..TaskSpec::default()
        };
        self.version.into_iter().try_for_each(|version| versions::check_named(by, cx.catalog, &self.agent, version))?;
        let mut builder =
            TaskBuilder::checked((&self.agent, self.version), &self.input, &by.tenant, &by.user, spec, cx)?;
        builder.task.priority = self.priority.unwrap_or_default();
        let progress = &mut builder.task.progress;
        progress.spending.budget = progress.spending.budget.lowered_to(self.budget.unwrap_or_default());
        progress.spending.starts_at = self.run_at.filter(|run_at| *run_at > cx.now);
        progress.waiting.delay = progress
            .spending
            .starts_at
            .map(|run_at| Delay::until(run_at, ReasonCode::RunAt, "waiting for its start time"));
        Ok(builder.complete(Some(by.actor_in(&by.tenant))))
    }
}

/// Runs this version on a real task's input, as its owner, whose grants `cx.owner` holds. It gives way to live tasks.
pub fn shadow_of(live: &Task, version: u32, by: &Principal, cx: Context) -> Result<NewTask, Refusal> {
    by.may_control(&live.tenant, &live.owner)?;
    let (thread, labels) = (live.spec.thread.clone(), live.spec.labels.clone());
    let spec = TaskSpec {
        thread,
        labels,
        mask: live.spec.mask.clone(),
        shadow: true,
        shadow_of: Some(live.id),
        ..TaskSpec::default()
    };
    let input = live.spec.input.parse();
    let mut builder = TaskBuilder::checked((&live.agent, Some(version)), &input, &live.tenant, &live.owner, spec, cx)?;
    builder.task.priority = i16::MIN;
    Ok(builder.complete(Some(by.actor_in(&live.tenant))))
}

/// `cx.owner` holds the grants of the schedule's user, who must be able to submit the task.
pub fn scheduled_task(
    (name, schedule): (&Name, &Schedule),
    occurrence: Time,
    by: Option<Actor>,
    cx: Context,
) -> Result<NewTask, Refusal> {
    if !cx.owner.has_role(Role::Member) {
        return Err(Refusal::forbidden(format!("{} is not an active member of {}", schedule.user, schedule.tenant)));
    }
    let origin = Some(Origin::Schedule { name: name.clone(), occurrence });
    let spec = TaskSpec { origin, ..TaskSpec::default() };
    Ok(TaskBuilder::checked((&schedule.agent, None), &schedule.input, &schedule.tenant, &schedule.user, spec, cx)?
        .complete(by))
}

#[cfg(test)]
mod tests {
    use crate::commands::testing::*;

    #[test]
    fn a_submission_is_queued_with_a_wake_up_or_waits_for_its_time() {
        let h = Harness::new();
        assert_eq!((h.standing(), h.change.outbox.len()), ("queued".into(), 1));
        let mut h = Harness::submit(json!({"agent": "bot", "run_at": "2030-01-01T00:01:00Z"})).unwrap();
        assert_eq!((h.standing(), h.change.outbox.len()), ("waiting: run_at".into(), 0));
        h.wait(Span::secs(60));
        assert_eq!(h.standing(), "queued");
    }

    #[test]
    fn a_submission_must_fit_its_agent_and_can_only_lower_its_budget() {
        let refusal = |submission| Harness::submit(submission).err().map(|refusal| refusal.code);
        assert_eq!(refusal(json!({"agent": "bto"})), Some("unknown_agent"));
        assert_eq!(refusal(json!({"agent": "strict"})), Some("invalid_input"));
        for (asked, given) in [(1, 1), (9, 2)] {
            let h = Harness::submit(json!({"agent": "strict", "input": {"order": 7}, "budget": {"max_steps": asked}}))
                .unwrap();
            assert_eq!(h.task.progress.spending.budget.max_steps, Some(given));
        }
    }
}
