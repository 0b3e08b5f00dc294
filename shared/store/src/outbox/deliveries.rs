//! Events on their way to webhooks and channels. A try is fenced by the count of attempts, which rises with each claim.

use leasehold_base::{
    fault::Fault,
    id::{Name, ReviewId},
    time::Time,
};
use leasehold_definitions::{catalog::Catalog, receiver::Receiver};
use leasehold_engine::{
    access::Principal,
    model::review::{DecisionKind, Review, ReviewDecision},
};
use leasehold_wire::{
    cloud_event::{Delivery, EventPublisher},
    delivery::{AfterFailure, ReviewChange},
};
use uuid::Uuid;

use crate::{
    audit::{self, AuditScope},
    db::{
        column::{DELIVERY, REVIEW},
        error::{Refusable, Result, or_refuse},
    },
    reviews::queries::{owner_of, read_review},
    store::Store,
    tasks::transaction::Transaction,
};

/// How long after its request's timeout a try may take to be recorded, before another reaper takes the delivery.
const GRACE_SECS: f64 = 10.0;

pub struct DeliveryAttempt {
    pub delivery: Delivery,
    /// From 1.
    pub attempt: u32,
    pub now: Time,
}

impl Store {
    /// The oldest that are due, up to the one that takes them past `max_bytes`.
    pub async fn claim_deliveries(
        &self,
        name: &Name,
        to: Receiver<'_>,
        max: usize,
        max_bytes: usize,
    ) -> Result<Vec<DeliveryAttempt>> {
        let claim = sqlx::query!(
            r#"UPDATE deliveries SET attempts = attempts + 1, due_at = clock_timestamp() + make_interval(secs => $3)
            WHERE id = ANY (ARRAY(
                SELECT id FROM (
                    SELECT id, sum(bytes) OVER (ORDER BY due_at, id) - bytes AS before FROM (
                        SELECT id, due_at, octet_length(body) AS bytes FROM deliveries
                        WHERE webhook = $1 AND due_at <= statement_timestamp()
                        ORDER BY due_at LIMIT $2 FOR UPDATE SKIP LOCKED
                    ) due
                ) sized
                WHERE before < $4
            ))
            RETURNING id, body, attempts, clock_timestamp() AS "now!""#,
            &**name,
            max as i64,
            to.timeout().get().as_secs_f64() + GRACE_SECS,
            max_bytes as i64
        );
        let rows = self.core.pool.session("claiming deliveries").await?.run(|c| claim.fetch_all(c)).await?;
        rows.iter()
            .map(|row| {
                Ok(DeliveryAttempt {
                    delivery: self.core.codec().open(DELIVERY, row.id, &row.body)?,
                    attempt: row.attempts as u32,
                    now: row.now,
                })
            })
            .collect()
    }

    pub async fn delivered(&self, tried: &DeliveryAttempt) -> Result<()> {
        // One that has become a dead letter meanwhile stays, as its review needs it.
        let remove = sqlx::query!("DELETE FROM deliveries WHERE id = $1 AND due_at IS NOT NULL", tried.delivery.id);
        self.core.pool.session("removing a delivery").await?.run(|c| remove.execute(c)).await.map(drop)
    }

    pub async fn not_delivered(&self, tried: &DeliveryAttempt, to: Receiver<'_>, fault: &Fault) -> Result<()> {
        let (catalog, id) = (self.catalog().await?, tried.delivery.id);
        let mut tx = self.core.begin("recording a failed delivery").await?;
        let lock = sqlx::query_scalar!(
            r#"SELECT clock_timestamp() AS "now!" FROM deliveries WHERE id = $1 AND attempts = $2 FOR UPDATE"#,
            id,
            tried.attempt as i32
        );
        let Some(now) = tx.db.run(|c| lock.fetch_optional(c)).await? else { return tx.rollback().await };
        match tried.delivery.failed(
            to,
            tried.attempt,
            fault,
            EventPublisher { now, catalog: &catalog, new_id: Uuid::now_v7 },
        ) {
            AfterFailure::RetryAt(at) => tx.reschedule(id, Some(at), tried.attempt).await?,
            AfterFailure::DeadLetter(change) => {
                tx.reschedule(id, None, tried.attempt).await?;
                tx.save_delivery_review(&change).await?;
            }
            AfterFailure::Dropped => tx.drop_delivery(id).await?,
        }
        tx.commit().await
    }
}

impl Transaction<'_> {
    /// Decides the dead letter of a delivery. That row's lock is the review's too.
    pub(crate) async fn decide_on_delivery(
        &mut self,
        catalog: &Catalog,
        by: &Principal,
        (review, delivery): (ReviewId, Uuid),
        decision: &ReviewDecision,
    ) -> Refusable<()> {
        let lock = sqlx::query!(
            r#"SELECT body, clock_timestamp() AS "now!" FROM deliveries WHERE id = $1 FOR UPDATE"#,
            delivery
        );
        let Some(row) = self.db.run(|c| lock.fetch_optional(c)).await? else { return Ok(Err(Review::closed())) };
        let Some(review) = read_review(&mut self.db, review).await? else { return Ok(Err(Review::closed())) };
        let (delivery, publisher) = (
            self.core.codec().open::<Delivery>(DELIVERY, delivery, &row.body)?,
            EventPublisher { now: row.now, catalog, new_id: Uuid::now_v7 },
        );
        let change = or_refuse!(delivery.decide_review(review, by, decision, publisher));
        match decision.decision {
            DecisionKind::Retry => self.reschedule(delivery.id, Some(row.now), 0).await?,
            _ => self.drop_delivery(delivery.id).await?,
        }
        if let Some(record) = change.audit_record.clone() {
            audit::record(&mut self.db, AuditScope::about(&delivery.about.tenant, &delivery.about.owner), record)
                .await?;
        }
        self.save_delivery_review(&change).await.map(Ok)
    }

    async fn reschedule(&mut self, id: Uuid, due_at: Option<Time>, attempts: u32) -> Result<()> {
        let update =
            sqlx::query!("UPDATE deliveries SET due_at = $2, attempts = $3 WHERE id = $1", id, due_at, attempts as i32);
        self.db.run(|c| update.execute(c)).await.map(drop)
    }

    async fn drop_delivery(&mut self, id: Uuid) -> Result<()> {
        self.db.run(|c| sqlx::query!("DELETE FROM deliveries WHERE id = $1", id).execute(c)).await.map(drop)
    }

    async fn save_delivery_review(&mut self, ReviewChange { review, publication, .. }: &ReviewChange) -> Result<()> {
        let save = sqlx::query!(
            "INSERT INTO reviews (id, task_id, holds_task, tenant, owner, agent, opened_at, kind, status, reason, body, destination)
             VALUES ($1, $2, false, $3, $4, $5, $6, $7, $8, $9, $10, $11)
             ON CONFLICT (id) DO UPDATE SET status = excluded.status, body = excluded.body, closed_at = $12, decided_by = $13",
            review.id.0,
            review.task_id.map(|id| id.0),
            &*review.tenant,
            &*review.owner,
            &*review.agent,
            review.opened_at,
            review.kind.as_str(),
            review.status.as_str(),
            review.reason.code.as_ref() as &str,
            self.core.codec().seal(REVIEW, owner_of(review.task_id.map(|id| id.0)), review),
            review.subject.destination,
            review.closed_at,
            &review.deciders().map(ToString::to_string).collect::<Vec<_>>()
        );
        self.db.run(|c| save.execute(c)).await?;
        self.send(publication).await
    }
}
