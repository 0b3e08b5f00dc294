//! Lifecycle events, which leave the installation as CloudEvents: one for the broker, and one for each webhook.

use serde::{Deserialize, Serialize};
use uuid::Uuid;

use crate::{
    catalog::Catalog,
    change::{Change, Outgoing},
    definition::{Kind, schedule::Schedule},
    delivery::Delivery,
    id::{Name, TaskId, Tenant, UserName},
    json,
    task::Task,
    time::Time,
};

pub const KINDS: [&str; 7] = [
    "task.succeeded",
    "task.failed",
    "task.refused",
    "task.cancelled",
    "review.opened",
    "review.closed",
    "schedule.failed",
];

/// What an event is about, and whose that is.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct About {
    pub tenant: Tenant,
    pub owner: UserName,
    pub agent: Name,
    pub task_id: Option<TaskId>,
    /// The CloudEvent's own.
    pub subject: String,
    /// Set when the event says that this webhook could not be delivered to.
    pub failed_webhook: Option<Name>,
}

impl About {
    pub fn task(task: &Task) -> Self {
        let (tenant, owner, agent) = (task.tenant.clone(), task.owner.clone(), task.agent.clone());
        Self {
            tenant,
            owner,
            agent,
            task_id: Some(task.id),
            subject: format!("tasks/{}", task.id),
            failed_webhook: None,
        }
    }

    pub fn schedule(name: &Name, schedule: &Schedule) -> Self {
        let (tenant, owner, agent) = (schedule.tenant.clone(), schedule.user.clone(), schedule.agent.clone());
        Self { tenant, owner, agent, task_id: None, subject: schedule_subject(name), failed_webhook: None }
    }
}

pub(crate) fn schedule_subject(name: &Name) -> String {
    format!("schedules/{name}")
}

/// In the structured JSON form.
#[derive(Serialize)]
struct CloudEvent<'a, T> {
    specversion: &'static str,
    id: Uuid,
    source: &'static str,
    #[serde(rename = "type")]
    kind: &'a str,
    subject: &'a str,
    time: Time,
    tenant: &'a str,
    data: T,
}

/// The facts that it takes to announce something.
#[derive(Clone, Copy)]
pub struct Herald<'a> {
    pub now: Time,
    pub catalog: &'a Catalog,
    pub new_id: fn() -> Uuid,
}

impl Herald<'_> {
    pub fn announce(&self, change: &mut Change, kind: &str, about: &About, data: impl Serialize) {
        debug_assert!(KINDS.contains(&kind));
        let (id, subject, tenant) = ((self.new_id)(), &about.subject, &about.tenant);
        let event =
            CloudEvent { specversion: "1.0", id, source: "leasehold", kind, subject, time: self.now, tenant, data };
        let cloud_event = json::encode(&event);
        let is_wanted = |name: &&Name| {
            about.failed_webhook.as_ref() != Some(name)
                && self.catalog.webhook(name).is_some_and(|(_, webhook)| webhook.wants(kind, tenant))
        };
        change.deliveries.extend(self.catalog.names(Kind::Webhook).filter(is_wanted).map(|webhook| Delivery {
            id: (self.new_id)(),
            webhook: webhook.clone(),
            event_id: id,
            kind: kind.into(),
            about: about.clone(),
            cloud_event: cloud_event.clone(),
        }));
        change.outbox.push(Outgoing::Event { kind: kind.into(), task_id: about.task_id, cloud_event });
    }
}
