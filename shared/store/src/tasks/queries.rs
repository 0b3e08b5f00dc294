//! Reads one task for the API. Each query takes whose view it is, or a task that was fetched under one.

use leasehold_base::{
    id::{TaskId, UserName},
    refusal::Refusal,
};
use leasehold_engine::{
    access::Principal,
    model::{
        call::Call,
        history::History,
        protocol::Observation,
        status::Status,
        task::{Signal, Task},
    },
};
use leasehold_wire::{
    bulk::ReviewFilter,
    task::{CallView, SignalView, TaskRecord, TaskView},
    timeline::Event,
};
use uuid::Uuid;

use super::history;
use crate::{
    db::{
        codec::parse,
        column::{CALL, EVENT, SIGNAL},
        error::{Refusable, Result},
        paging::{Listed, Paging},
    },
    store::Store,
};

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

/// The same proof, without the task's payloads.
#[derive(Clone, Debug)]
pub struct TaskHead {
    pub(crate) id: TaskId,
    pub owner: UserName,
    pub pulse: Pulse,
}

impl VisibleTask {
    pub fn head(&self) -> TaskHead {
        let pulse = Pulse { status: self.status, last_event: self.last_event };
        TaskHead { id: self.id, owner: self.owner.clone(), pulse }
    }
}

impl Store {
    pub async fn task(&self, by: &Principal, id: TaskId) -> Refusable<VisibleTask> {
        let task = self.reads.run(id).await??.ok_or_else(|| Refusal::not_found("task"));
        Ok(task.and_then(|task| by.may_see("task", &task.tenant, &task.owner).map(|()| VisibleTask(task))))
    }

    pub async fn task_head(&self, by: &Principal, id: TaskId) -> Refusable<TaskHead> {
        let statement = sqlx::query!("SELECT tenant, owner, status, last_event FROM tasks WHERE id = $1", id.0);
        let row = self.core.pool.session("reading a task").await?.run(|c| statement.fetch_optional(c)).await?;
        let Some(row) = row else { return Ok(Err(Refusal::not_found("task"))) };
        let (owner, pulse) = (parse(&row.owner)?, Pulse { status: parse(&row.status)?, last_event: row.last_event });
        Ok(by.may_see("task", &parse(&row.tenant)?, &owner).map(|()| TaskHead { id, owner, pulse }))
    }

    /// As this user may see it.
    pub async fn task_view(&self, by: &Principal, id: TaskId) -> Refusable<TaskView> {
        let task = self.reads.run(id).await??.ok_or_else(|| Refusal::not_found("task"));
        Ok(task.and_then(|task| TaskView::shown_to(&task, by)))
    }

    pub async fn events(&self, task: &TaskHead, paging: Paging<i64>) -> Result<Listed<Event>> {
        let statement = sqlx::query!(
            "SELECT seq, type AS kind, at,
                CASE WHEN sum(octet_length(data)) OVER (ORDER BY seq) - octet_length(data) < $4 THEN data END AS data
             FROM events WHERE task_id = $1 AND seq > $2 ORDER BY seq LIMIT $3",
            task.id.0,
            paging.after.unwrap_or(0),
            paging.limit as i64,
            paging.max_bytes()
        );
        let rows = self.core.pool.session("reading events").await?.run(|c| statement.fetch_all(c)).await?;
        Listed::read(rows, |row| {
            Some(self.core.codec().open(EVENT, task.id, &row.data?).map(|data| Event {
                seq: row.seq,
                kind: row.kind,
                at: row.at,
                data,
            }))
        })
    }

    /// In order of step and position, which together are the key.
    pub async fn calls(&self, task: &TaskHead, paging: Paging<(i32, i32)>) -> Result<Listed<Call>> {
        let (step, position) = paging.after.unwrap_or((-1, 0));
        let statement = sqlx::query_scalar!(
            "SELECT CASE WHEN sum(octet_length(body)) OVER (ORDER BY step, position) - octet_length(body) < $5 THEN body END
             FROM calls WHERE task_id = $1 AND (step, position) > ($2, $3) ORDER BY step, position LIMIT $4",
            task.id.0,
            step,
            position,
            paging.limit as i64,
            paging.max_bytes()
        );
        let bodies = self.core.pool.session("reading calls").await?.run(|c| statement.fetch_all(c)).await?;
        Listed::read(bodies, |body| Some(self.core.codec().open(CALL, task.id, &body?)))
    }

    /// All at once, so not for a request.
    pub async fn whole_record(&self, by: &Principal, task: &VisibleTask) -> Refusable<TaskRecord> {
        let (head, its_own) = (task.head(), ReviewFilter { task_id: Some(task.id), ..ReviewFilter::default() });
        let events = self.events(&head, Paging::ALL).await?.items;
        let calls = self.calls(&head, Paging::ALL).await?.map(|call| CallView::new(&call, &task.owner)).items;
        let reviews = self.reviews(by, &its_own, Paging::ALL).await?;
        let (signals, task) = (self.signals(task).await?, TaskView::from(&**task));
        Ok(reviews.map(|reviews| TaskRecord { task, events, calls, reviews: reviews.items, signals }))
    }

    pub async fn history(&self, task: &VisibleTask) -> Result<History> {
        history::whole(&mut self.core.pool.session("reading a history").await?, task).await
    }

    /// Those that its steps have taken, and then the others.
    pub async fn signals(&self, task: &VisibleTask) -> Result<Vec<SignalView>> {
        let read = sqlx::query_scalar!("SELECT body FROM signals WHERE task_id = $1 ORDER BY seq", task.id.0);
        let rows = self.core.pool.session("reading signals").await?.run(|c| read.fetch_all(c)).await?;
        let steps = if rows.contains(&None) { self.history(task).await?.steps } else { Vec::new() };
        let heard = steps.into_iter().flat_map(|step| step.observations).chain(task.progress.notices.clone());
        let taken = heard.filter_map(|observation| match observation {
            Observation::Signal { name, payload, timed_out: false } => Some(SignalView { name, payload }),
            _ => None,
        });
        let waiting: Vec<Signal> = self.core.codec().open_all(SIGNAL, task.id, rows.into_iter().flatten())?;
        Ok(taken.chain(waiting.into_iter().map(|Signal { name, payload, .. }| SignalView { name, payload })).collect())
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
