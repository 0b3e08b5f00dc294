//! One event on its way to one webhook or channel. When its tries are used up it becomes a dead letter that holds up no task.

use leasehold_base::{
    fault::{self, Fault},
    refusal::Refusal,
    time::Time,
};
use leasehold_definitions::receiver::Receiver;
use leasehold_engine::{
    access::Principal,
    model::{
        audit::AuditRecord,
        event::TaskEvent,
        reason::{Reason, ReasonCode},
        review::{Closing, DecisionKind, Review, ReviewDecision, ReviewKind, ReviewStatus, Undelivered},
    },
};

use crate::cloud_event::{Delivery, EventPublisher, EventSubject, Publication};

/// The review of a delivery as it now stands, and what goes with that.
pub struct ReviewChange {
    pub review: Review,
    pub audit_record: Option<AuditRecord>,
    pub publication: Publication,
}

pub enum AfterFailure {
    RetryAt(Time),
    DeadLetter(Box<ReviewChange>),
    /// It told of another delivery's failure. A review for it too could go back and forth between two webhooks.
    Dropped,
}

impl Delivery {
    /// `attempts` includes the one that failed. Every failure is retried, since a 404 or a 401 is often a deployment.
    pub fn failed(&self, to: Receiver, attempts: u32, fault: &Fault, publisher: EventPublisher) -> AfterFailure {
        let retry = to.retry();
        if retry.allows_another(attempts, retry.paused_before(attempts)) {
            let entropy = (publisher.new_id)().as_bytes()[15];
            return AfterFailure::RetryAt(publisher.now + retry.delay(attempts, fault.retry_after, entropy));
        }
        if self.about.failed_webhook.is_some() {
            return AfterFailure::Dropped;
        }
        let Self { id, webhook, event_id, kind, .. } = self.clone();
        let message = format!(
            "`{kind}` did not reach the {} `{webhook}` by try {attempts}: {}",
            to.kind(),
            fault.failure.message
        );
        let reason = Reason::new(ReasonCode::WebhookFailed, message);
        let mut review = Review::open(
            (publisher.new_id)().into(),
            ReviewKind::DeadLetter,
            self.about.requester(),
            reason,
            publisher.now,
        );
        review.subject.destination = Some(format!("{} {webhook}", to.kind()));
        review.subject.delivery = Some(Undelivered { id, webhook, event_id, kind });
        review.choose_channels(publisher.catalog);
        AfterFailure::DeadLetter(self.tell(review, publisher).into())
    }

    /// Closes its review. After `retry` the delivery starts afresh, and after `fail` it is dropped.
    pub fn decide_review(
        &self,
        mut review: Review,
        by: &Principal,
        decision: &ReviewDecision,
        publisher: EventPublisher,
    ) -> Result<ReviewChange, Refusal> {
        if review.status != ReviewStatus::Open {
            return Err(Review::closed());
        }
        review.right_to(by, decision.decision, None)?;
        review.check_form(decision)?;
        if decision.decision == DecisionKind::Retry && publisher.catalog.receiver(&self.webhook).is_none() {
            return Err(Refusal::conflict(
                "webhook_retired",
                format!("the webhook `{}` is no longer defined", self.webhook),
            ));
        }
        let (by, note) = (by.actor_in(&review.tenant), decision.note.as_deref().map(fault::bounded));
        let by = review.close(Closing::Decided { decision_kind: decision.decision, by, note }, publisher.now);
        let audit_record = TaskEvent::review_closed(&review, by).audit_record();
        Ok(ReviewChange { audit_record, ..self.tell(review, publisher) })
    }

    fn tell(&self, review: Review, publisher: EventPublisher) -> ReviewChange {
        let about = EventSubject { failed_webhook: Some(self.webhook.clone()), ..self.about.clone() };
        let mut publication = Publication::default();
        publisher.add_review(&mut publication, &about, &review);
        ReviewChange { publication, audit_record: None, review }
    }
}
