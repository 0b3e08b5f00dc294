//! Read-only queries for the API. Each takes whose view it is, or a task that was fetched under one.

use leasehold_domain::{
    access::{Principal, Visibility},
    call::Call,
    event::Event,
    id::{Name, ReviewId, Tag, TaskId},
    refusal::Refusal,
    review::{Review, ReviewKind, ReviewStatus},
    task::{Status, Task},
    time::Time,
};
use uuid::Uuid;

use crate::{
    Result, Store,
    error::{decode, decode_all, parse},
    load::Depth,
};

/// Up to `limit` items that come after the one with the key `after`.
#[derive(Clone, Copy, Debug)]
pub struct Paging<Key> {
    pub limit: usize,
    pub after: Option<Key>,
}

#[derive(Clone, Debug, Default)]
pub struct TaskFilter {
    pub status: Option<Status>,
    pub agent: Option<Name>,
    /// `name`, `name=value` or `name:value`.
    pub label: Option<String>,
    pub since: Option<Time>,
    pub parent: Option<TaskId>,
}

#[derive(Clone, Debug, Default)]
pub struct ReviewFilter {
    pub status: Option<ReviewStatus>,
    pub kind: Option<ReviewKind>,
    pub task: Option<TaskId>,
    pub agent: Option<Name>,
    /// A reason's code.
    pub reason: Option<Tag>,
    pub since: Option<Time>,
}

/// Just enough of a task to tell whether a watcher should look.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Pulse {
    pub status: Status,
    pub last_event: i64,
}

impl Store {
    /// Newest first.
    pub async fn tasks(&self, view: &Visibility, filter: &TaskFilter, paging: Paging<TaskId>) -> Result<Vec<Task>> {
        // The tenant and the cursor are stated for both tables, so that the planner may start from either.
        let statement = sqlx::query_scalar!(
            "SELECT t.id FROM briefs b JOIN tasks t ON t.id = b.task_id
             WHERE b.tenant = $1 AND t.tenant = $1 AND ($2::text IS NULL OR b.owner = $2)
                AND ($3::uuid IS NULL OR (b.task_id < $3 AND t.id < $3))
                AND ($4::text IS NULL OR t.status = $4) AND ($5::text IS NULL OR t.agent = $5)
                AND ($6::text IS NULL OR b.labels @> ARRAY[$6]) AND ($7::timestamptz IS NULL OR t.created_at >= $7)
                AND ($8::uuid IS NULL OR b.parent = $8)
             ORDER BY t.id DESC LIMIT $9",
            &*view.tenant,
            view.owner.as_deref(),
            paging.after.map(|id| id.0),
            filter.status.map(Status::as_str),
            filter.agent.as_deref(),
            filter.label,
            filter.since,
            filter.parent.map(|id| id.0),
            paging.limit as i64
        );
        let mut db = self.core.pool.search("listing tasks").await?;
        let ids = db.run(|c| statement.fetch_all(c)).await?;
        let snapshots = self.core.load_readable(&mut db, &ids, Depth::Row).await?;
        db.end_with("COMMIT").await?;
        Ok(snapshots.into_iter().map(|snapshot| snapshot.task).collect())
    }

    pub async fn events(&self, task: &Task, paging: Paging<i64>) -> Result<Vec<Event>> {
        let statement = sqlx::query!(
            "SELECT seq, type AS kind, at, data FROM events WHERE task_id = $1 AND seq > $2 ORDER BY seq LIMIT $3",
            task.id.0,
            paging.after.unwrap_or(0),
            paging.limit as i64
        );
        let rows = self.core.pool.session("reading events").await?.run(|c| statement.fetch_all(c)).await?;
        rows.into_iter()
            .map(|row| Ok(Event { seq: row.seq, kind: row.kind, at: row.at, data: decode(&row.data)? }))
            .collect()
    }

    /// In order of step and position, which together are the key.
    pub async fn calls(&self, task: &Task, paging: Paging<(i32, i32)>) -> Result<Vec<Call>> {
        let (step, position) = paging.after.unwrap_or((-1, 0));
        let statement = sqlx::query_scalar!(
            "SELECT body FROM calls WHERE task_id = $1 AND (step, position) > ($2, $3) ORDER BY step, position LIMIT $4",
            task.id.0,
            step,
            position,
            paging.limit as i64
        );
        decode_all(self.core.pool.session("reading calls").await?.run(|c| statement.fetch_all(c)).await?)
    }

    /// Oldest first, which is the order to work them in.
    pub async fn reviews(
        &self,
        view: &Visibility,
        filter: &ReviewFilter,
        paging: Paging<ReviewId>,
    ) -> Result<Vec<Review>> {
        let statement = sqlx::query_scalar!(
            "SELECT body FROM reviews
             WHERE tenant = $1 AND ($2::text IS NULL OR owner = $2) AND ($3::uuid IS NULL OR id > $3)
                AND ($4::text IS NULL OR status = $4) AND ($5::text IS NULL OR kind = $5)
                AND ($6::uuid IS NULL OR task_id = $6) AND ($7::text IS NULL OR agent = $7)
                AND ($8::text IS NULL OR reason = $8) AND ($9::timestamptz IS NULL OR opened_at >= $9)
             ORDER BY id LIMIT $10",
            &*view.tenant,
            view.owner.as_deref(),
            paging.after.map(|id| id.0),
            filter.status.map(ReviewStatus::as_str),
            filter.kind.map(ReviewKind::as_str),
            filter.task.map(|id| id.0),
            filter.agent.as_deref(),
            filter.reason.as_deref(),
            filter.since,
            paging.limit as i64
        );
        let mut db = self.core.pool.search("listing reviews").await?;
        let bodies = db.run(|c| statement.fetch_all(c)).await?;
        db.end_with("COMMIT").await?;
        decode_all(bodies)
    }

    pub async fn review(&self, by: &Principal, id: ReviewId) -> Result<Result<Review, Refusal>> {
        let statement = sqlx::query_scalar!("SELECT body FROM reviews WHERE id = $1", id.0);
        let body = self.core.pool.session("reading a review").await?.run(|c| statement.fetch_optional(c)).await?;
        let review = body.as_deref().map(decode::<Review>).transpose()?.ok_or_else(|| Refusal::not_found("review"));
        Ok(review.and_then(|review| by.may_see("review", &review.tenant, &review.owner).map(|()| review)))
    }

    pub async fn pulses(&self, ids: &[TaskId]) -> Result<Vec<(TaskId, Pulse)>> {
        let ids: Vec<Uuid> = ids.iter().map(|id| id.0).collect();
        let statement = sqlx::query!("SELECT id, status, last_event FROM tasks WHERE id = ANY ($1)", &ids);
        let rows = self.core.pool.session("watching tasks").await?.run(|c| statement.fetch_all(c)).await?;
        rows.into_iter()
            .map(|row| Ok((row.id.into(), Pulse { status: parse(&row.status)?, last_event: row.last_event })))
            .collect()
    }
}
