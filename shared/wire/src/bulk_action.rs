//! One action on all the tasks that match a filter.

use leasehold_base::{id::TaskId, refusal::Refusal, time::Time, word_enum};
use leasehold_engine::{
    access::{Principal, Role, Visibility},
    model::{status::Status, task::Task},
};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::task_filter::TaskFilter;

word_enum! {
    pub enum TaskAction {
        Cancel,
        Pause,
        Resume,
    }
}

impl TaskAction {
    /// Whether the task is already as the action would leave it.
    pub fn holds_for(self, task: &Task) -> bool {
        match self {
            Self::Cancel => task.status.is_final() || task.progress.outcome.ending.is_some(),
            Self::Pause => task.progress.waiting.paused,
            Self::Resume => !task.progress.waiting.paused,
        }
    }

    fn applies_to(self, status: Status) -> bool {
        match self {
            Self::Cancel => !status.is_final(),
            Self::Pause => !status.is_final() && status != Status::Paused,
            // A task that has been paused goes on running until its calls under way have finished.
            Self::Resume => matches!(status, Status::Paused | Status::Running),
        }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct BulkAction {
    pub filter: TaskFilter,
    pub action: TaskAction,
    /// Count, and change nothing.
    #[serde(default)]
    pub dry_run: bool,
    /// Stop after this many, and give a cursor. All of them, unless stated.
    pub limit: Option<usize>,
    pub cursor: Option<TaskId>,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct BulkActionOutcome {
    pub matched: u64,
    pub changed: u64,
    /// Matched, but already so, or ended meanwhile.
    pub skipped: u64,
    pub first_refusal: Option<String>,
    /// Send it as `filter.before` to change only what was counted, and not what has been submitted since.
    #[schema(value_type = String, format = DateTime)]
    pub before: Time,
    pub next_cursor: Option<TaskId>,
}

impl BulkAction {
    /// The tasks that this user could act on one by one, and the statuses that the action applies to.
    pub fn scope(&self, by: &Principal) -> Result<(Visibility, Vec<Status>), Refusal> {
        self.filter.check().map_err(|message| Refusal::invalid("invalid_body", message))?;
        let is_meant = |status: &Status| self.filter.status.is_none_or(|only| only == *status);
        let statuses: Vec<_> =
            Status::ALL.iter().copied().filter(|it| is_meant(it) && self.action.applies_to(*it)).collect();
        if statuses.is_empty() {
            return Err(Refusal::invalid(
                "invalid_body",
                format!("no task with this status can take `{}`", self.action),
            ));
        }
        let view = self.filter.view_of(by)?;
        if by.is_operator() && self.action != TaskAction::Cancel {
            return Ok((view, statuses));
        }
        if view.tenant.is_some_and(|tenant| tenant != by.tenant) {
            return Err(Refusal::forbidden("in another tenant, an operator can only pause and resume"));
        }
        by.require(Role::Member)?;
        let owner = (!by.grants.has_role(Role::Admin)).then(|| by.user.clone());
        Ok((Visibility { tenant: Some(by.tenant.clone()), owner }, statuses))
    }
}
