//! The flags that pick tasks.

use leasehold_base::{
    id::{Name, TaskId, Tenant},
    time::Time,
};
use leasehold_engine::model::status::Status;
use leasehold_wire::task_filter::TaskFilter;

use super::{past_argument, text};
use crate::output;

#[derive(clap::Args)]
pub(super) struct Filter {
    #[arg(long, value_parser = output::one_of(Status::ALL))]
    status: Option<Status>,
    #[arg(long)]
    agent: Option<Name>,
    /// NAME=VALUE, or only the name. Repeat it for tasks that have several
    #[arg(long)]
    label: Vec<String>,
    /// Created at or after: how long ago, such as 2h, or a time in RFC 3339
    #[arg(long, value_parser = past_argument)]
    since: Option<Time>,
    /// Created before
    #[arg(long, value_parser = past_argument)]
    before: Option<Time>,
    /// Only this task's children
    #[arg(long)]
    parent: Option<TaskId>,
    /// For an operator, who otherwise sees all tenants
    #[arg(long)]
    tenant: Option<Tenant>,
}

impl Filter {
    pub fn as_query(&self) -> Vec<(&'static str, Option<String>)> {
        let single = [
            ("status", text(self.status)),
            ("agent", text(self.agent.as_ref())),
            ("since", self.since.map(|at| at.to_rfc3339())),
            ("before", self.before.map(|at| at.to_rfc3339())),
            ("parent_id", text(self.parent)),
            ("tenant", text(self.tenant.as_ref())),
        ];
        single.into_iter().chain(self.label.iter().map(|label| ("label", Some(label.clone())))).collect()
    }

    pub fn into_body(self) -> TaskFilter {
        let Self { status, agent, label, since, before, parent: parent_id, tenant } = self;
        TaskFilter { status, agent, label, since, before, parent_id, tenant }
    }
}
