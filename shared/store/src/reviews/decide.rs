//! Decides one review, or many.

use leasehold_base::{id::ReviewId, time::Time};
use leasehold_engine::{
    access::Principal,
    commands::{Command, LeaseAction, Transition},
    model::review::{Review, ReviewDecision, ReviewStatus},
};
use leasehold_wire::bulk::{BulkDecision, BulkOutcome, ReviewFilter};

use crate::{
    db::{
        error::{Error, Refusable, Result, or_refuse},
        paging::{Listed, Paging},
        sweeper::SWEEP_SIZE,
    },
    store::Store,
    tasks::{history, load::Depth},
};

impl Store {
    /// Gives the review as decided. Its task is requeued in the same commit.
    pub async fn decide(&self, by: &Principal, id: ReviewId, decision: &ReviewDecision) -> Refusable<Review> {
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
    pub async fn decide_many(&self, by: &Principal, bulk: &BulkDecision, now: Time) -> Refusable<BulkOutcome> {
        let (view, kinds) = or_refuse!(bulk.scope(by));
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
            let Listed { items: reviews, is_cut } =
                self.find_reviews(&view, &filter, &kinds, Paging { limit, after: outcome.next_cursor }).await?;
            let mut rest = &reviews[..];
            while !rest.is_empty() {
                rest = self.decide_some(by, bulk, rest, &mut outcome).await?;
            }
            outcome.next_cursor = reviews.last().map(|review| review.id).filter(|_| is_cut || reviews.len() == limit);
            left = if outcome.next_cursor.is_some() { left - reviews.len() } else { 0 };
        }
        Ok(Ok(BulkOutcome { skipped: outcome.matched - outcome.decided, ..outcome }))
    }

    /// Gives those whose tasks did not fit in one commit.
    async fn decide_some<'r>(
        &self,
        by: &Principal,
        bulk: &BulkDecision,
        reviews: &'r [Review],
        outcome: &mut BulkOutcome,
    ) -> Result<&'r [Review]> {
        let (catalog, mut tx) = (self.catalog().await?, self.core.begin("deciding reviews in bulk").await?);
        let task_of = |review: &Review| Some(review.held_task()?.0);
        let mut seen = std::collections::HashSet::new();
        let ids: Vec<_> = reviews.iter().filter_map(task_of).filter(|id| seen.insert(*id)).collect();
        let lock = sqlx::query_scalar!("SELECT id FROM tasks WHERE id = ANY ($1) ORDER BY id FOR NO KEY UPDATE", &ids);
        tx.db.run(|c| lock.fetch_all(c)).await?;
        let mut unread = &ids[..];
        let snapshots = self.core.load_readable(&mut tx.db, &mut unread, Depth::Whole).await?;
        let first_unread = unread.first().and_then(|id| reviews.iter().position(|review| task_of(review) == Some(*id)));
        let (reviews, rest) = reviews.split_at(first_unread.unwrap_or(reviews.len()));
        for mut snapshot in snapshots {
            let id = snapshot.task.id;
            let state = if bulk.upgrade { history::state(&mut tx.db, id).await? } else { Default::default() };
            let decide = |transition: &mut Transition| {
                for review in reviews.iter().filter(|review| task_of(review) == Some(id.0)) {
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
        tx.commit().await.map(|()| rest)
    }
}
