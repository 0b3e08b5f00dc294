//! Read-only queries for the API. Each takes whose view it is, or a task that was fetched under one.

use leasehold_base::{
    id::{Name, TaskId, Tenant},
    refusal::Refusal,
    time::Time,
};
use leasehold_engine::{
    access::Principal,
    model::{call::Call, status::Status, task::Task},
};
use leasehold_wire::{
    bulk::ReviewFilter,
    task::{CallView, TaskRecord, TaskView},
    timeline::Event,
};
use uuid::Uuid;

use super::load::Depth;
use crate::{
    db::{
        codec::{decode, decode_all, parse},
        error::Result,
        paging::Paging,
    },
    store::Store,
};

#[derive(Clone, Debug, Default)]
pub struct TaskFilter {
    pub status: Option<Status>,
    pub agent: Option<Name>,
    /// `name`, `name=value` or `name:value`.
    pub label: Option<String>,
    pub since: Option<Time>,
    pub parent: Option<TaskId>,
    /// For an operator, who otherwise sees all tenants.
    pub tenant: Option<Tenant>,
}

/// Just enough of a task to tell whether a watcher should look.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Pulse {
    pub status: Status,
    pub last_event: i64,
}

/// A task that its reader may see with its payloads. Only [`Store::task`] makes one.
#[derive(Clone, Debug)]
pub struct VisibleTask(Task);

impl std::ops::Deref for VisibleTask {
    type Target = Task;

    fn deref(&self) -> &Task {
        &self.0
    }
}

impl Store {
    pub async fn task(&self, by: &Principal, id: TaskId) -> Result<Result<VisibleTask, Refusal>> {
        let task = self.reads.run(id).await??.ok_or_else(|| Refusal::not_found("task"));
        Ok(task.and_then(|task| by.may_see("task", &task.tenant, &task.owner).map(|()| VisibleTask(task))))
    }

    /// As this user may see it.
    pub async fn task_view(&self, by: &Principal, id: TaskId) -> Result<Result<TaskView, Refusal>> {
        Ok(self
            .reads
            .run(id)
            .await??
            .map_or_else(|| Err(Refusal::not_found("task")), |task| TaskView::shown_to(&task, by)))
    }

    /// Newest first, and each as this user may see it.
    pub async fn tasks(
        &self,
        by: &Principal,
        filter: &TaskFilter,
        paging: Paging<TaskId>,
    ) -> Result<Result<Vec<TaskView>, Refusal>> {
        // Labels are payloads, so a search by label stays within what the user may see whole.
        let view = match by.listing(filter.tenant.as_ref()).and_then(|view| match (&filter.label, &filter.tenant) {
            (None, _) => Ok(view),
            (_, Some(other)) if *other != by.tenant => Err(Refusal::forbidden("another tenant's labels are payloads")),
            _ => by.own_listing(),
        }) {
            Ok(view) => view,
            Err(refusal) => return Ok(Err(refusal)),
        };
        // The tenant and the cursor are stated for both tables, so that the planner may start from either.
        let statement = sqlx::query_scalar!(
            "SELECT t.id FROM briefs b JOIN tasks t ON t.id = b.task_id
             WHERE ($1::text IS NULL OR (b.tenant = $1 AND t.tenant = $1)) AND ($2::text IS NULL OR b.owner = $2)
                AND ($3::uuid IS NULL OR (b.task_id < $3 AND t.id < $3))
                AND ($4::text IS NULL OR t.status = $4) AND ($5::text IS NULL OR t.agent = $5)
                AND ($6::text IS NULL OR b.labels @> ARRAY[$6]) AND ($7::timestamptz IS NULL OR t.created_at >= $7)
                AND ($8::uuid IS NULL OR b.parent = $8)
             ORDER BY t.id DESC LIMIT $9",
            view.tenant.as_deref(),
            view.owner.as_deref(),
            paging.after.map(|id| id.0),
            filter.status.map(Status::as_str),
            filter.agent.as_deref(),
            filter.label,
            filter.since,
            filter.parent.map(|id| id.0),
            paging.limit as i64
        );
        let ids = self.core.pool.search("listing tasks", |c| Box::pin(statement.fetch_all(c))).await?;
        let snapshots =
            self.core.load_readable(&mut self.core.pool.session("listing tasks").await?, &ids, Depth::Row).await?;
        Ok(snapshots.iter().map(|snapshot| TaskView::shown_to(&snapshot.task, by)).collect())
    }

    pub async fn events(&self, task: &VisibleTask, paging: Paging<i64>) -> Result<Vec<Event>> {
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
    pub async fn calls(&self, task: &VisibleTask, paging: Paging<(i32, i32)>) -> Result<Vec<Call>> {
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

    pub async fn whole_record(&self, by: &Principal, task: &VisibleTask) -> Result<Result<TaskRecord, Refusal>> {
        let (events, calls) = (self.events(task, Paging::ALL).await?, self.calls(task, Paging::ALL).await?);
        let calls = calls.iter().map(|call| CallView::new(call, &task.owner)).collect();
        let reviews =
            self.reviews(by, &ReviewFilter { task_id: Some(task.id), ..ReviewFilter::default() }, Paging::ALL).await?;
        Ok(reviews.map(|reviews| TaskRecord { task: TaskView::from(&**task), events, calls, reviews }))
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
