//! Lifecycle events, which leave the installation as CloudEvents: one for the broker, and one for each webhook.

use leasehold_base::{
    id::{Name, TaskId, Tenant, UserName},
    json,
    time::Time,
};
use leasehold_definitions::{catalog::Catalog, definition::Kind, schedule::Schedule, webhook::EVENT_TYPES};
use leasehold_engine::model::{
    change::{Announcement, Change},
    outbox::Outgoing,
    review::Requester,
    spec::Origin,
    status::Status,
    task::Task,
};
use serde::{Deserialize, Serialize};
use uuid::Uuid;

use crate::task::TaskView;

/// What an event is about, and whose that is.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct EventSubject {
    pub tenant: Tenant,
    pub owner: UserName,
    pub agent: Name,
    pub task_id: Option<TaskId>,
    /// The CloudEvent's own.
    pub subject: String,
    /// Set when the event says that this webhook could not be delivered to.
    pub failed_webhook: Option<Name>,
}

impl EventSubject {
    pub(crate) fn requester(&self) -> Requester {
        let Self { task_id, tenant, owner, agent, .. } = self.clone();
        Requester { task_id, tenant, owner, agent }
    }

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

fn schedule_subject(name: &Name) -> String {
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
pub struct EventPublisher<'a> {
    pub now: Time,
    pub catalog: &'a Catalog,
    pub new_id: fn() -> Uuid,
}

impl EventPublisher<'_> {
    /// `task` is as it stands after the change.
    pub fn publish(&self, task: &Task, change: &Change) -> Publication {
        let mut all = Publication::default();
        for announcement in &change.announcements {
            let about = EventSubject::task(task);
            // An event's time is the one that its data gives.
            let at = |time: Option<Time>| Self { now: time.unwrap_or(self.now), ..*self };
            match announcement {
                Announcement::ReviewOpened(review) => {
                    at(Some(review.opened_at)).add(&mut all, "review.opened", &about, review)
                }
                Announcement::ReviewClosed(review) => {
                    at(review.closed_at).add(&mut all, "review.closed", &about, review)
                }
                Announcement::TaskEnded => {
                    let (view, publisher) = (TaskView::from(task), at(task.finished_at));
                    publisher.add(&mut all, &format!("task.{}", task.status), &about, &view);
                    if let (Status::Failed, Some(Origin::Schedule { name, .. })) = (task.status, &task.spec.origin) {
                        let about = EventSubject { subject: schedule_subject(name), ..about };
                        publisher.add(&mut all, "schedule.failed", &about, &view);
                    }
                }
            }
        }
        all
    }

    pub fn publish_one(&self, kind: &str, about: &EventSubject, data: impl Serialize) -> Publication {
        let mut all = Publication::default();
        self.add(&mut all, kind, about, data);
        all
    }

    fn add(&self, all: &mut Publication, kind: &str, about: &EventSubject, data: impl Serialize) {
        debug_assert!(EVENT_TYPES.contains(&kind));
        let (id, subject, tenant) = ((self.new_id)(), &about.subject, &about.tenant);
        let event =
            CloudEvent { specversion: "1.0", id, source: "leasehold", kind, subject, time: self.now, tenant, data };
        let cloud_event = json::encode(&event);
        let is_wanted = |name: &&Name| {
            about.failed_webhook.as_ref() != Some(name)
                && self.catalog.webhook(name).is_some_and(|(_, webhook)| webhook.wants(kind, tenant))
        };
        all.deliveries.extend(self.catalog.names(Kind::Webhook).filter(is_wanted).map(|webhook| Delivery {
            id: (self.new_id)(),
            webhook: webhook.clone(),
            event_id: id,
            kind: kind.into(),
            about: about.clone(),
            cloud_event: cloud_event.clone(),
        }));
        all.outbox.push(Outgoing::Event { kind: kind.into(), task_id: about.task_id, cloud_event });
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Delivery {
    pub id: Uuid,
    pub webhook: Name,
    /// The same at every try, so that a receiver can drop repeats.
    pub event_id: Uuid,
    pub kind: String,
    pub about: EventSubject,
    pub cloud_event: String,
}

/// The rows that carry events out: to the broker through the outbox, and to each webhook as a delivery.
#[derive(Debug, Default)]
pub struct Publication {
    pub outbox: Vec<Outgoing>,
    pub deliveries: Vec<Delivery>,
}
