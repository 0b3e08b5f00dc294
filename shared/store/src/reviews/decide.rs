//! Decides one review, or many.

use leasehold_base::{id::ReviewId, refusal::Refusal, time::Time};
use leasehold_engine::{
    access::Principal,
    commands::{Command, LeaseAction, Transition},
    model::review::{Review, ReviewDecision, ReviewStatus},
};
use leasehold_wire::bulk::{BulkDecision, BulkOutcome, ReviewFilter};

use crate::{
    db::{
        error::{Error, Result},
        pace::SWEEP_SIZE,
        paging::Paging,
    },
    store::Store,
    tasks::load::{self, Depth},
};

impl Store {
    /// Gives the review as decided. Its task is requeued in the same commit.
    pub async fn decide(
        &self,
        by: &Principal,
        id: ReviewId,
        decision: &ReviewDecision,
    ) -> Result<Result<Review, Refusal>> {
        let decided = match self.review(by, id).await?.map(|review| (review.subject.delivery, review.task_id)) {
            Ok((Some(delivery), _)) => {
                let (catalog, mut tx) = (self.catalog().await?, self.core.begin("deciding a review").await?);
                let decided = tx.decide_on_delivery(&catalog, by, (id, delivery.id), decision).await?;
                tx.commit().await.map(|()| decided)?
            }
            Ok((None, Some(task))) => self.decide_on_task(by, (task, id), decision).await?,
            Ok((None, None)) => return Err(Error::corrupt(format_args!("review {id} is about nothing"))),
            Err(refusal) => Err(refusal),
        };
        match decided {
            Ok(()) => self.review(by, id).await,
            Err(refusal) => Ok(Err(refusal)),
        }
    }

    /// Commits a few hundred at a time. Each passes the same checks as a single decision.
    pub async fn decide_many(
        &self,
        by: &Principal,
        bulk: &BulkDecision,
        now: Time,
    ) -> Result<Result<BulkOutcome, Refusal>> {
        let (view, kinds) = match bulk.scope(by) {
            Ok(scope) => scope,
            Err(refusal) => return Ok(Err(refusal)),
        };
        // A task that fails again at once opens a new review, which this must not go on to decide.
        let before = bulk.filter.before.unwrap_or(now).min(now);
        let filter = ReviewFilter { status: Some(ReviewStatus::Open), before: Some(before), ..bulk.filter.clone() };
        let mut outcome =
            BulkOutcome { matched: 0, decided: 0, skipped: 0, first_refusal: None, before, next_cursor: bulk.cursor };
        if bulk.dry_run {
            let groups = self.review_groups(&view, &filter).await?;
            let matched =
                groups.iter().filter(|group| kinds.contains(&group.kind)).map(|group| group.count as u64).sum();
            return Ok(Ok(BulkOutcome { matched, next_cursor: None, ..outcome }));
        }
        let mut left = bulk.limit.unwrap_or(usize::MAX);
        while left > 0 {
            let limit = left.min(SWEEP_SIZE as usize);
            let reviews =
                self.find_reviews(&view, &filter, &kinds, Paging { limit, after: outcome.next_cursor }).await?;
            self.decide_together(by, bulk, &reviews, &mut outcome).await?;
            outcome.next_cursor = reviews.last().map(|review| review.id).filter(|_| reviews.len() == limit);
            left = if outcome.next_cursor.is_some() { left - limit } else { 0 };
        }
        Ok(Ok(BulkOutcome { skipped: outcome.matched - outcome.decided, ..outcome }))
    }

    async fn decide_together(
        &self,
        by: &Principal,
        bulk: &BulkDecision,
        reviews: &[Review],
        outcome: &mut BulkOutcome,
    ) -> Result<()> {
        let (catalog, mut tx) = (self.catalog().await?, self.core.begin("deciding reviews in bulk").await?);
        let of_tasks: Vec<_> = reviews.iter().filter(|review| review.subject.delivery.is_none()).collect();
        let ids: Vec<_> = of_tasks.iter().filter_map(|review| Some(review.task_id?.0)).collect();
        let lock = sqlx::query_scalar!("SELECT id FROM tasks WHERE id = ANY ($1) ORDER BY id FOR NO KEY UPDATE", &ids);
        let ids = tx.db.run(|c| lock.fetch_all(c)).await?;
        for mut snapshot in self.core.load_readable(&mut tx.db, &ids, Depth::Whole).await? {
            let id = snapshot.task.id;
            let state = if bulk.upgrade { load::state(&mut tx.db, id).await? } else { Default::default() };
            let decide = |transition: &mut Transition| {
                for review in of_tasks.iter().filter(|review| review.task_id == Some(id)) {
                    let decision = &bulk.for_one(review);
                    let mut decided =
                        transition.apply(Command::DecideReview { by, review: review.id, decision, state: &state });
                    if let (Ok(_), Some(within)) = (&decided, bulk.spread) {
                        decided = transition.apply(Command::Postpone { within });
                    }
                    outcome.note(decided.map(drop));
                }
            };
            tx.change(&mut snapshot, LeaseAction::Outside, decide).await?;
        }
        for (review, delivery) in reviews.iter().filter_map(|review| Some((review, review.subject.delivery.as_ref()?)))
        {
            outcome.note(tx.decide_on_delivery(&catalog, by, (review.id, delivery.id), &bulk.for_one(review)).await?);
        }
        outcome.matched += reviews.len() as u64;
        tx.commit().await
    }
}
