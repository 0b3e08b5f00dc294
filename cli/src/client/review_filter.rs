//! The flags that pick reviews.

use leasehold_base::{
    id::{Name, Tag, TaskId, Tenant},
    time::Time,
};
use leasehold_engine::model::review::{ReviewKind, ReviewStatus};
use leasehold_wire::bulk::ReviewFilter;

use super::past_argument;
use crate::output;

#[derive(clap::Args)]
pub(super) struct Filter {
    #[arg(long, value_parser = output::one_of(ReviewKind::ALL))]
    kind: Option<ReviewKind>,
    #[arg(long)]
    task: Option<TaskId>,
    #[arg(long)]
    agent: Option<Name>,
    /// A reason's code
    #[arg(long)]
    reason: Option<Tag>,
    /// A dead letter's destination, such as "origin https://shop.example"
    #[arg(long)]
    destination: Option<String>,
    /// Opened at or after: how long ago, such as 2h, or a time in RFC 3339
    #[arg(long, value_parser = past_argument)]
    since: Option<Time>,
    /// Opened before
    #[arg(long, value_parser = past_argument)]
    before: Option<Time>,
    /// For an operator, who otherwise sees all tenants
    #[arg(long)]
    tenant: Option<Tenant>,
}

impl Filter {
    pub fn with(self, status: ReviewStatus) -> ReviewFilter {
        let Self { kind, task: task_id, agent, reason, destination, since, before, tenant } = self;
        ReviewFilter {
            status: Some(status),
            destination,
            kind,
            task_id,
            agent,
            reason,
            since,
            before,
            tenant,
            ..ReviewFilter::default()
        }
    }
}
