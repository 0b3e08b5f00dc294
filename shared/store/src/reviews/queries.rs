//! Reads the review queue.

use leasehold_base::{id::ReviewId, refusal::Refusal};
use leasehold_engine::{
    access::{Principal, Visibility},
    model::review::{Review, ReviewKind, ReviewStatus},
};
use leasehold_wire::{bulk::ReviewFilter, stats::ReviewGroup};

use crate::{
    db::{
        codec::{decode, decode_all, parse},
        error::Result,
        paging::Paging,
    },
    store::Store,
};

impl Store {
    /// Oldest first, which is the order to work them in, and each as this user may see it.
    pub async fn reviews(
        &self,
        by: &Principal,
        filter: &ReviewFilter,
        paging: Paging<ReviewId>,
    ) -> Result<Result<Vec<Review>, Refusal>> {
        let view = match by.listing(filter.tenant.as_ref()) {
            Ok(view) => view,
            Err(refusal) => return Ok(Err(refusal)),
        };
        let reviews = self.find_reviews(&view, filter, filter.kind.as_slice(), paging).await?;
        Ok(reviews.into_iter().map(|review| review.shown_to(by)).collect())
    }

    /// `kinds` takes the place of the filter's own. None means any.
    pub(super) async fn find_reviews(
        &self,
        view: &Visibility,
        filter: &ReviewFilter,
        kinds: &[ReviewKind],
        paging: Paging<ReviewId>,
    ) -> Result<Vec<Review>> {
        let kinds: Vec<_> = kinds.iter().map(ToString::to_string).collect();
        // One kind is stated on its own, since only `=` lets the index give the order too.
        let statement = sqlx::query_scalar!(
            "SELECT body FROM reviews
             WHERE ($1::text IS NULL OR tenant = $1) AND ($2::text IS NULL OR owner = $2) AND ($3::uuid IS NULL OR id > $3)
                AND ($4::text IS NULL OR status = $4)
                AND CASE cardinality($5::text[]) WHEN 0 THEN true WHEN 1 THEN kind = $5[1] ELSE kind = ANY ($5) END
                AND ($6::uuid IS NULL OR task_id = $6) AND ($7::text IS NULL OR agent = $7)
                AND ($8::text IS NULL OR reason = $8)
                AND ($9::timestamptz IS NULL OR opened_at >= $9) AND ($10::timestamptz IS NULL OR opened_at < $10)
             ORDER BY id LIMIT $11",
            view.tenant.as_deref(),
            view.owner.as_deref(),
            paging.after.map(|id| id.0),
            filter.status.map(ReviewStatus::as_str),
            &kinds,
            filter.task_id.map(|id| id.0),
            filter.agent.as_deref(),
            filter.reason.as_deref(),
            filter.since,
            filter.before,
            paging.limit as i64
        );
        decode_all(self.core.pool.search("listing reviews", |c| Box::pin(statement.fetch_all(c))).await?)
    }

    /// The open reviews that match, largest group first. The filter's kind and status are not looked at.
    pub async fn review_groups(&self, view: &Visibility, filter: &ReviewFilter) -> Result<Vec<ReviewGroup>> {
        let statement = sqlx::query!(
            r#"SELECT kind, agent, reason, count(*) AS "count!", min(opened_at) AS "oldest!",
                count(*) FILTER (WHERE opened_at > (SELECT now() - interval '1 hour')) AS "last_hour!",
                count(*) FILTER (WHERE opened_at > (SELECT now() - interval '1 day')) AS "last_day!"
            FROM reviews
            WHERE status = 'open' AND ($1::text IS NULL OR tenant = $1) AND ($2::text IS NULL OR owner = $2)
                AND ($3::uuid IS NULL OR task_id = $3) AND ($4::text IS NULL OR agent = $4) AND ($5::text IS NULL OR reason = $5)
                AND ($6::timestamptz IS NULL OR opened_at >= $6) AND ($7::timestamptz IS NULL OR opened_at < $7)
            GROUP BY kind, agent, reason ORDER BY 4 DESC, 2, 3"#,
            view.tenant.as_deref(),
            view.owner.as_deref(),
            filter.task_id.map(|id| id.0),
            filter.agent.as_deref(),
            filter.reason.as_deref(),
            filter.since,
            filter.before
        );
        let rows = self.core.pool.search("counting reviews", |c| Box::pin(statement.fetch_all(c))).await?;
        let groups = rows.into_iter().map(|row| {
            let by_age = [row.last_hour, row.last_day - row.last_hour, row.count - row.last_day];
            Ok(ReviewGroup {
                kind: parse(&row.kind)?,
                agent: row.agent,
                reason: row.reason,
                count: row.count,
                oldest: row.oldest,
                by_age,
            })
        });
        groups.collect()
    }

    /// As this user may see it.
    pub async fn review(&self, by: &Principal, id: ReviewId) -> Result<Result<Review, Refusal>> {
        let statement = sqlx::query_scalar!("SELECT body FROM reviews WHERE id = $1", id.0);
        let body = self.core.pool.session("reading a review").await?.run(|c| statement.fetch_optional(c)).await?;
        let review = body.as_deref().map(decode).transpose()?.ok_or_else(|| Refusal::not_found("review"));
        Ok(review.and_then(|review: Review| review.shown_to(by)))
    }
}
