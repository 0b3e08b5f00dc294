//! One event on its way to one webhook. When its tries are used up it becomes a dead letter that holds up no task.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;
use uuid::Uuid;

use crate::{
    access::Principal,
    announcement::{About, Herald},
    change::Change,
    definition::webhook::Webhook,
    fault::{self, Fault},
    id::Name,
    refusal::Refusal,
    review::{Closing, DecisionKind, Review, ReviewDecision, ReviewKind, ReviewStatus},
    task::Reason,
    time::Time,
};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Delivery {
    pub id: Uuid,
    pub webhook: Name,
    /// The same at every try, so that a receiver can drop repeats.
    pub event_id: Uuid,
    pub kind: String,
    pub about: About,
    pub cloud_event: String,
}

/// What a review shows of a delivery.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Undelivered {
    pub id: Uuid,
    pub webhook: Name,
    pub event_id: Uuid,
    #[serde(rename = "type")]
    pub kind: String,
}

pub enum Setback {
    RetryAt(Time),
    /// The change opens the review.
    DeadLetter(Box<Change>),
    /// It told of another delivery's failure. A review for it too could go back and forth between two webhooks.
    Dropped,
}

impl Delivery {
    /// `attempts` includes the one that failed. Every failure is retried, since a 404 or a 401 is often a deployment.
    pub fn failed(&self, webhook: &Webhook, attempts: u32, fault: &Fault, herald: Herald) -> Setback {
        if webhook.retry.allows_another(attempts) {
            let entropy = (herald.new_id)().as_bytes()[15];
            return Setback::RetryAt(herald.now + webhook.retry.delay(attempts, fault.retry_after, entropy));
        }
        if self.about.failed_webhook.is_some() {
            return Setback::Dropped;
        }
        let Self { id, webhook, event_id, kind, .. } = self.clone();
        let message =
            format!("`{kind}` did not reach the webhook `{webhook}` by try {attempts}: {}", fault.failure.message);
        let reason = Reason::new("webhook_failed", message);
        let mut review =
            Review::open((herald.new_id)().into(), ReviewKind::DeadLetter, &self.about, reason, herald.now);
        review.subject.delivery = Some(Undelivered { id, webhook, event_id, kind });
        Setback::DeadLetter(self.tell("review.opened", review, herald).into())
    }

    /// Closes its review. After `retry` the delivery starts afresh, and after `fail` it is dropped.
    pub fn decide_review(
        &self,
        mut review: Review,
        by: &Principal,
        decision: &ReviewDecision,
        herald: Herald,
    ) -> Result<Change, Refusal> {
        if review.status != ReviewStatus::Open {
            return Err(Review::closed());
        }
        review.right_to(by, decision.decision, None)?;
        review.check_form(decision)?;
        if decision.decision == DecisionKind::Retry && herald.catalog.webhook(&self.webhook).is_none() {
            return Err(Refusal::conflict(
                "webhook_retired",
                format!("the webhook `{}` is no longer defined", self.webhook),
            ));
        }
        let (by, note) = (by.actor_in(&review.tenant), decision.note.as_deref().map(fault::bounded));
        let closed = review.close(Closing::Decided { decision_kind: decision.decision, by, note }, herald.now);
        Ok(Change { events: vec![closed], ..self.tell("review.closed", review, herald) })
    }

    fn tell(&self, kind: &str, review: Review, herald: Herald) -> Change {
        let (mut change, failed_webhook) = (Change::default(), Some(self.webhook.clone()));
        herald.announce(&mut change, kind, &About { failed_webhook, ..self.about.clone() }, &review);
        Change { reviews: vec![review], ..change }
    }
}
