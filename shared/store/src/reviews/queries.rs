//! Reads the review queue.

use leasehold_base::{id::ReviewId, refusal::Refusal, time::Time};
use leasehold_engine::{
    access::{Principal, Visibility},
    model::review::{Review, ReviewKind, ReviewStatus},
};
use leasehold_wire::{
    bulk::ReviewFilter,
    stats::{ReviewAges, ReviewGroup},
};

use crate::{
    db::{
        codec::parse,
        column::REVIEW,
        error::{Refusable, Result, or_refuse},
        paging::{Listed, Paging, ids_between},
        pool::Session,
    },
    limits::allowances,
    store::Store,
};

/// Postgres takes no NUL, and nothing that is stored has one.
fn storable(text: &str) -> String {
    text.replace('\0', "\u{fffd}")
}

/// What a review's body is sealed for.
pub(crate) fn owner_of(task: Option<uuid::Uuid>) -> String {
    task.map(|id| id.to_string()).unwrap_or_default()
}

pub(crate) async fn read_review(db: &mut Session<'_>, id: ReviewId) -> Result<Option<Review>> {
    let statement = sqlx::query!("SELECT task_id, body FROM reviews WHERE id = $1", id.0);
    let row = db.run(|c| statement.fetch_optional(c)).await?;
    row.map(|row| db.codec().open(REVIEW, owner_of(row.task_id), &row.body)).transpose()
}

impl Store {
    /// Oldest first, which is the order to work them in, and each as this user may see it.
    pub async fn reviews(
        &self,
        by: &Principal,
        filter: &ReviewFilter,
        paging: Paging<ReviewId>,
    ) -> Refusable<Listed<Review>> {
        let view = or_refuse!(by.listing(filter.tenant.as_ref()));
        let reviews = self.find_reviews(&view, filter, filter.kind.as_slice(), paging).await?;
        Ok(reviews.try_map(|review| review.shown_to(by)))
    }

    /// `kinds` takes the place of the filter's own. None means any.
    pub(super) async fn find_reviews(
        &self,
        view: &Visibility,
        filter: &ReviewFilter,
        kinds: &[ReviewKind],
        paging: Paging<ReviewId>,
    ) -> Result<Listed<Review>> {
        let (lowest, highest) = ids_between(filter.since, filter.before);
        let kinds: Vec<_> = kinds.iter().map(ToString::to_string).collect();
        // One kind is stated on its own, since only `=` lets the index give the order too.
        let statement = sqlx::query!(
            "SELECT task_id, CASE WHEN sum(octet_length(body)) OVER (ORDER BY id) - octet_length(body) < $13 THEN body END AS body FROM (
             SELECT id, task_id, body FROM reviews
             WHERE ($1::text IS NULL OR tenant = $1) AND ($2::text IS NULL OR owner = $2) AND ($3::uuid IS NULL OR id > $3)
                AND ($4::text IS NULL OR status = $4)
                AND CASE cardinality($5::text[]) WHEN 0 THEN true WHEN 1 THEN kind = $5[1] ELSE kind = ANY ($5) END
                AND ($6::uuid IS NULL OR task_id = $6) AND ($7::text IS NULL OR agent = $7)
                AND ($8::text IS NULL OR reason = $8)
                AND ($9::timestamptz IS NULL OR opened_at >= $9) AND ($10::timestamptz IS NULL OR opened_at < $10)
                AND ($12::uuid IS NULL OR id < $12) AND ($14::text IS NULL OR destination = $14)
                AND ($15::text IS NULL OR $15 = ANY (decided_by))
             ORDER BY id LIMIT $11) page ORDER BY id",
            view.tenant.as_deref(),
            view.owner.as_deref(),
            paging.after.map(|id| id.0).max(lowest),
            filter.status.map(ReviewStatus::as_str),
            &kinds,
            filter.task_id.map(|id| id.0),
            filter.agent.as_deref(),
            filter.reason.as_deref(),
            filter.since,
            filter.before,
            paging.limit as i64,
            highest,
            paging.max_bytes(),
            filter.destination.as_deref().map(storable),
            filter.decided_by.as_deref()
        );
        let rows = self.core.pool.search("listing reviews", |c| Box::pin(statement.fetch_all(c))).await?;
        Listed::read(rows, |row| Some(self.core.codec().open(REVIEW, owner_of(row.task_id), &row.body?)))
    }

    /// Those that have closed, the latest first. The key is when one closed, and its id. The filter's status, task and
    /// times are not looked at.
    pub async fn closed_reviews(
        &self,
        by: &Principal,
        filter: &ReviewFilter,
        paging: Paging<(Time, ReviewId)>,
    ) -> Refusable<Listed<(Time, Review)>> {
        let tenant = filter.tenant.as_ref().unwrap_or(&by.tenant);
        let view = or_refuse!(by.listing(Some(tenant)));
        let statement = sqlx::query_file!(
            "src/reviews/closed.sql",
            &**tenant,
            view.owner.as_deref(),
            paging.after.map(|(at, _)| at),
            paging.after.map(|(_, id)| id.0),
            filter.kind.map(ReviewKind::as_str),
            filter.agent.as_deref(),
            filter.decided_by.as_deref(),
            paging.limit as i64,
            paging.max_bytes()
        );
        let rows = self.core.pool.search("listing reviews", |c| Box::pin(statement.fetch_all(c))).await?;
        let read = Listed::read(rows, |row| {
            Some(self.core.codec().open::<Review>(REVIEW, owner_of(row.task_id), &row.body?).map(|it| (row.at, it)))
        });
        Ok(read?.try_map(|(at, review)| Ok((at, review.shown_to(by)?))))
    }

    pub async fn review_ages(&self, view: &Visibility) -> Result<ReviewAges> {
        let statement = sqlx::query_file!(
            "src/reviews/ages.sql",
            view.tenant.as_deref(),
            view.owner.as_deref(),
            ReviewAges::MAX_COUNTED
        );
        let row = self.core.pool.search("counting reviews", |c| Box::pin(statement.fetch_one(c))).await?;
        Ok(ReviewAges { oldest: row.oldest, counts: [row.new, row.recent, row.old] })
    }

    /// The open reviews that match, largest group first. The filter's kind and status are not looked at.
    pub async fn review_groups(&self, view: &Visibility, filter: &ReviewFilter) -> Result<Vec<ReviewGroup>> {
        let statement = sqlx::query!(
            r#"SELECT kind, agent, reason, destination, count(*) AS "count!", min(opened_at) AS "oldest!"
            FROM reviews
            WHERE status = 'open' AND ($1::text IS NULL OR tenant = $1) AND ($2::text IS NULL OR owner = $2)
                AND ($3::uuid IS NULL OR task_id = $3) AND ($4::text IS NULL OR agent = $4) AND ($5::text IS NULL OR reason = $5)
                AND ($6::timestamptz IS NULL OR opened_at >= $6) AND ($7::timestamptz IS NULL OR opened_at < $7)
            AND ($8::text IS NULL OR destination = $8)
             GROUP BY kind, agent, reason, destination ORDER BY 5 DESC, 2, 3"#,
            view.tenant.as_deref(),
            view.owner.as_deref(),
            filter.task_id.map(|id| id.0),
            filter.agent.as_deref(),
            filter.reason.as_deref(),
            filter.since,
            filter.before,
            filter.destination.as_deref().map(storable)
        );
        let rows = self.core.pool.search("counting reviews", |c| Box::pin(statement.fetch_all(c))).await?;
        let groups = rows.into_iter().map(|row| {
            Ok(ReviewGroup {
                kind: parse(&row.kind)?,
                agent: row.agent,
                reason: row.reason,
                destination: row.destination,
                count: row.count,
                oldest: row.oldest,
            })
        });
        groups.collect()
    }

    /// As this user may see it. An open one shows how much of its allowances is used now.
    pub async fn review(&self, by: &Principal, id: ReviewId) -> Refusable<Review> {
        let mut db = self.core.pool.session("reading a review").await?;
        let review = read_review(&mut db, id).await?;
        let mut review = review.ok_or_else(|| Refusal::not_found("review")).and_then(|it: Review| it.shown_to(by));
        if let Some(open) = review.as_mut().ok().filter(|review| review.status == ReviewStatus::Open) {
            for draw in &mut open.subject.allowances {
                draw.used = allowances::used(&mut db, &open.tenant, draw).await?;
            }
        }
        Ok(review)
    }
}
