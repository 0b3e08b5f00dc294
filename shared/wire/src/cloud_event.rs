//! Lifecycle events, which leave the installation as CloudEvents: one for the broker, and one for each webhook.
//! Channels are told of them through the same deliveries.

use leasehold_base::{
    id::{Name, ReviewId, TaskId, Tenant, UserName},
    json,
    time::Time,
};
use leasehold_definitions::{
    catalog::Catalog, channel::SCHEDULE_FAILED, receiver::Receiver, schedule::Schedule, webhook::EVENT_TYPES,
};
use leasehold_engine::model::{
    change::{Announcement, Change},
    outbox::Outgoing,
    review::{Requester, Review},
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

    /// It has no owner or agent, so the name of the product stands for both.
    pub fn tenant(tenant: &Tenant) -> Self {
        let (owner, agent) = ("leasehold".parse().expect("a valid name"), "leasehold".parse().expect("a valid name"));
        let subject = format!("tenants/{tenant}");
        Self { tenant: tenant.clone(), owner, agent, task_id: None, subject, failed_webhook: None }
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
    /// `task` is as it stands after the change. Nobody is told of a shadow.
    pub fn publish(&self, task: &Task, change: &Change) -> Publication {
        let mut all = Publication::default();
        for announcement in change.announcements.iter().filter(|_| !task.spec.shadow) {
            let about = EventSubject::task(task);
            // An event's time is the one that its data gives.
            let at = |time: Option<Time>| Self { now: time.unwrap_or(self.now), ..*self };
            match announcement {
                Announcement::ReviewOpened(review) | Announcement::ReviewClosed(review) => {
                    self.add_review(&mut all, &about, review)
                }
                Announcement::ReviewVoted(review) => self.update_channels(&mut all, &about, review),
                Announcement::TaskEnded => {
                    let (view, publisher) = (TaskView::from(task), at(task.finished_at));
                    publisher.add(&mut all, &format!("task.{}", task.status), &about, &view);
                    if let (Status::Failed, Some(Origin::Schedule { name, .. })) = (task.status, &task.spec.origin) {
                        let about = EventSubject { subject: schedule_subject(name), ..about };
                        publisher.add(&mut all, SCHEDULE_FAILED, &about, &view);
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

    /// For a review that has just opened or closed.
    pub(crate) fn add_review(&self, all: &mut Publication, about: &EventSubject, review: &Review) {
        let (kind, now) = review.closed_at.map_or(("review.opened", review.opened_at), |at| ("review.closed", at));
        Self { now, ..*self }.add(all, kind, about, review.clone().linked(self.catalog.public_url.as_deref()));
        if review.closed_at.is_some() {
            return self.update_channels(all, about, review);
        }
        let policy = review.policy(self.catalog);
        for name in review.channels.iter().filter(|name| about.failed_webhook.as_ref() != Some(name)) {
            let is_told_now = policy.is_some_and(|policy| policy.notify.contains(name))
                || self.catalog.channel(name).is_some_and(|(_, channel)| channel.is_alerted_to(review.kind.as_str()));
            all.deliveries.extend(is_told_now.then(|| self.notice(name, kind, about, review.id)));
            let steps = policy.iter().flat_map(|policy| &policy.escalate).filter(|step| step.notify.contains(name));
            let later =
                |after| Delivery { due_at: Some(now + after), ..self.notice(name, ESCALATED, about, review.id) };
            all.deliveries.extend(steps.map(|step| later(step.after)));
        }
    }

    fn update_channels(&self, all: &mut Publication, about: &EventSubject, review: &Review) {
        let told = review.channels.iter().filter(|name| about.failed_webhook.as_ref() != Some(name));
        all.deliveries.extend(told.map(|name| self.notice(name, CHANGED, about, review.id)));
    }

    fn notice(&self, channel: &Name, kind: &str, about: &EventSubject, review: ReviewId) -> Delivery {
        let (id, webhook, about, cloud_event) = ((self.new_id)(), channel.clone(), about.clone(), String::new());
        Delivery {
            id,
            webhook,
            event_id: id,
            kind: kind.into(),
            about,
            cloud_event,
            review: Some(review),
            due_at: None,
        }
    }

    fn add(&self, all: &mut Publication, kind: &str, about: &EventSubject, data: impl Serialize) {
        debug_assert!(EVENT_TYPES.contains(&kind));
        let (id, subject, tenant) = ((self.new_id)(), &about.subject, &about.tenant);
        let event =
            CloudEvent { specversion: "1.0", id, source: "leasehold", kind, subject, time: self.now, tenant, data };
        let cloud_event = json::encode(&event);
        let is_wanted = |(name, receiver): &(&Name, Receiver)| match receiver {
            _ if about.failed_webhook.as_ref() == Some(name) => false,
            Receiver::Webhook(webhook) => webhook.wants(kind, tenant),
            Receiver::Channel(channel) => channel.serves(tenant) && channel.is_alerted_to(kind),
        };
        all.deliveries.extend(self.catalog.receivers().filter(is_wanted).map(|(webhook, _)| Delivery {
            review: None,
            due_at: None,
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

/// The kinds of delivery that only a channel gets: a reminder, and word to bring its messages up to date.
pub const ESCALATED: &str = "review.escalated";
pub const CHANGED: &str = "review.changed";

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Delivery {
    pub id: Uuid,
    /// Or the channel.
    pub webhook: Name,
    /// The same at every try, so that a receiver can drop repeats.
    pub event_id: Uuid,
    pub kind: String,
    pub about: EventSubject,
    pub cloud_event: String,
    /// For a channel, in place of the event. The review is read when the delivery is made.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub review: Option<ReviewId>,
    /// At once, unless stated.
    #[serde(skip)]
    pub due_at: Option<Time>,
}

/// The rows that carry events out: to the broker through the outbox, and to each webhook as a delivery.
#[derive(Debug, Default)]
pub struct Publication {
    pub outbox: Vec<Outgoing>,
    pub deliveries: Vec<Delivery>,
}
