//! Turns changes into rows, and writes those of many tasks with one statement.

use leasehold_domain::{
    audit::Deed,
    budget::Usage,
    change::{Change, NewTask, Outgoing},
    json,
    task::Task,
    time::Time,
};
use uuid::Uuid;

use crate::{Core, Idempotency, OutboxRow, Result, Snapshot, batch::Batch, pool::Session, tally::Tally};

/// What a change is conditional on: the task as its author read it.
#[derive(Clone, Copy)]
pub(crate) struct Basis {
    epoch: i64,
    checkpoint: i64,
    inbox: i64,
    /// The owner's version and the catalog's generation, unless they were read under the task's lock just now.
    versions: Option<(i64, i64)>,
}

impl Basis {
    pub fn locked(task: &Task) -> Self {
        Self { epoch: task.epoch, checkpoint: task.checkpoint, inbox: task.inbox, versions: None }
    }

    pub fn remembered(snapshot: &Snapshot) -> Self {
        Self { versions: Some((snapshot.owner_version, snapshot.catalog.generation)), ..Self::locked(&snapshot.task) }
    }
}

/// One task's part of a statement. Its text is made by the caller, so that the batch itself has little to do.
pub(crate) struct Rows {
    /// Without its calls, reviews and signals.
    task: Task,
    basis: Basis,
    progress: String,
    usage: Usage,
    at: Time,
    deeds: Vec<DeedRow>,
    events: Vec<(i64, &'static str, String)>,
    step: Option<(i32, Option<String>, String)>,
    calls: Vec<CallRow>,
    reviews: Vec<ReviewRow>,
    outbox: Vec<(OutboxRow, String)>,
    /// Id, webhook and body.
    deliveries: Vec<(Uuid, String, String)>,
    tally: Tally,
}

struct DeedRow {
    id: Uuid,
    deed: Deed,
}

impl DeedRow {
    fn actor(&self) -> Option<&str> {
        self.deed.by.as_ref().map(|by| &*by.user)
    }

    fn via(&self) -> Option<&str> {
        self.deed.by.as_ref()?.via.as_deref()
    }
}

struct CallRow {
    step: i32,
    position: i32,
    state: &'static str,
    tool: Option<String>,
    key: Option<String>,
    body: String,
}

struct ReviewRow {
    id: Uuid,
    opened_at: Time,
    kind: &'static str,
    status: &'static str,
    reason: String,
    body: String,
}

impl Rows {
    pub fn new(core: &Core, task: &Task, basis: Basis, change: &Change, at: Time) -> Self {
        let first_seq = task.last_event + 1 - change.events.len() as i64;
        let calls = change.calls.iter().map(|call| CallRow {
            step: call.step as i32,
            position: call.position as i32,
            state: call.state().as_str(),
            tool: call.admitted.map(|_| call.tool.clone()),
            key: call.idempotency_key().map(str::to_owned),
            body: json::encode(call),
        });
        let reviews = change.reviews.iter().map(|review| ReviewRow {
            id: review.id.0,
            opened_at: review.opened_at,
            kind: review.kind.as_str(),
            status: review.status.as_str(),
            reason: review.reason.code.clone(),
            body: json::encode(review),
        });
        let outbox = change.outbox.iter().filter_map(|outgoing| core.outbox_row(outgoing));
        Self {
            task: task.row_only(),
            basis,
            progress: json::encode(&task.progress),
            usage: task.progress.usage,
            at,
            deeds: change
                .events
                .iter()
                .filter_map(|event| Some(DeedRow { deed: event.deed()?, id: Uuid::now_v7() }))
                .collect(),
            events: (first_seq..)
                .zip(&change.events)
                .map(|(seq, event)| (seq, event.kind(), json::encode(event)))
                .collect(),
            step: (change.step.as_ref())
                .map(|step| (step.step as i32, step.state.as_ref().map(json::encode), json::encode(step))),
            calls: calls.collect(),
            reviews: reviews.collect(),
            outbox: outbox.collect(),
            deliveries: change.deliveries.iter().map(|it| (it.id, it.webhook.to_string(), json::encode(it))).collect(),
            tally: Tally::of(change),
        }
    }

    /// Does what must wait for the commit.
    pub fn committed(&self, core: &Core) {
        core.hand_over(self.outbox.iter().map(|(row, _)| row.clone()));
        self.tally.count(&self.task);
    }
}

impl Core {
    pub(crate) fn outbox_row(&self, outgoing: &Outgoing) -> Option<(OutboxRow, String)> {
        let row = OutboxRow { id: Uuid::now_v7(), outgoing: outgoing.clone() };
        (self.has_broker || row.recipient().is_some()).then(|| (row, json::encode(outgoing)))
    }
}

/// Rows of one table, each with the number, from 1, of the task that it belongs to.
struct Table<'a, T> {
    owners: Vec<i32>,
    rows: Vec<&'a T>,
}

impl<'a, T> Table<'a, T> {
    fn gather<O, I: IntoIterator<Item = &'a T>>(all: &'a [O], rows_of: impl Fn(&'a O) -> I) -> Self {
        let (owners, rows) =
            all.iter().zip(1..).flat_map(|(one, n)| rows_of(one).into_iter().map(move |row| (n, row))).unzip();
        Self { owners, rows }
    }

    fn column<C>(&self, of: impl Fn(&'a T) -> C) -> Vec<C> {
        self.rows.iter().map(|row| of(row)).collect()
    }
}

/// For each of `count` tasks, whether its number is among those that a statement returned.
fn flags(count: usize, returned: Vec<i32>) -> Vec<bool> {
    let mut flags = vec![false; count];
    returned.into_iter().for_each(|n| flags[n as usize - 1] = true);
    flags
}

/// Says for each whether it was saved.
pub(crate) async fn save(db: &mut Session<'_>, all: &[Rows]) -> Result<Vec<bool>> {
    let tasks = Table::gather(all, |rows| [rows]);
    let (events, steps) = (Table::gather(all, |rows| &rows.events), Table::gather(all, |rows| &rows.step));
    let (calls, reviews) = (Table::gather(all, |rows| &rows.calls), Table::gather(all, |rows| &rows.reviews));
    let (outbox, deeds) = (Table::gather(all, |rows| &rows.outbox), Table::gather(all, |rows| &rows.deeds));
    let deliveries = Table::gather(all, |rows| &rows.deliveries);
    let statement = sqlx::query_file_scalar!(
        "sql/save.sql",
        tasks.column(|t| t.task.id.0) as _,
        tasks.column(|t| &*t.task.tenant) as _,
        tasks.column(|t| &*t.task.owner) as _,
        tasks.column(|t| &*t.task.agent) as _,
        tasks.column(|t| t.basis.epoch) as _,
        tasks.column(|t| t.basis.checkpoint) as _,
        tasks.column(|t| t.basis.inbox) as _,
        tasks.column(|t| t.basis.versions.map(|(owner, _)| owner)) as _,
        tasks.column(|t| t.basis.versions.map(|(_, generation)| generation)) as _,
        tasks.column(|t| t.task.epoch) as _,
        tasks.column(|t| t.task.checkpoint) as _,
        tasks.column(|t| t.task.inbox) as _,
        tasks.column(|t| t.task.last_event) as _,
        tasks.column(|t| t.task.status.as_str()) as _,
        tasks.column(|t| t.task.step as i32) as _,
        tasks.column(|t| t.task.agent_version as i32) as _,
        tasks.column(|t| &*t.task.queue) as _,
        tasks.column(|t| t.task.wake_at) as _,
        tasks.column(|t| t.task.waits_for.as_deref()) as _,
        tasks.column(|t| t.task.last_try) as _,
        tasks.column(|t| t.task.finished_at) as _,
        tasks.column(|t| &*t.progress) as _,
        tasks.column(|t| t.usage.known_cost.map(String::from)) as _,
        tasks.column(|t| t.usage.unpriced) as _,
        tasks.column(|t| t.at) as _,
        &events.owners,
        events.column(|(seq, ..)| *seq) as _,
        events.column(|(_, kind, _)| *kind) as _,
        events.column(|(.., data)| &**data) as _,
        &steps.owners,
        steps.column(|(step, ..)| *step) as _,
        steps.column(|(_, state, _)| state.as_deref()) as _,
        steps.column(|(.., body)| &**body) as _,
        &calls.owners,
        calls.column(|call| call.step) as _,
        calls.column(|call| call.position) as _,
        calls.column(|call| call.state) as _,
        calls.column(|call| call.tool.as_deref()) as _,
        calls.column(|call| call.key.as_deref()) as _,
        calls.column(|call| &*call.body) as _,
        &reviews.owners,
        reviews.column(|review| review.id) as _,
        reviews.column(|review| review.opened_at) as _,
        reviews.column(|review| review.kind) as _,
        reviews.column(|review| review.status) as _,
        reviews.column(|review| &*review.reason) as _,
        reviews.column(|review| &*review.body) as _,
        &deeds.owners,
        deeds.column(|row| row.id) as _,
        deeds.column(DeedRow::actor) as _,
        deeds.column(DeedRow::via) as _,
        deeds.column(|row| &*row.deed.action) as _,
        deeds.column(|row| row.deed.outcome.as_str()) as _,
        deeds.column(|row| row.deed.detail.to_string()) as _,
        &deliveries.owners,
        deliveries.column(|(id, ..)| *id) as _,
        deliveries.column(|(_, webhook, _)| &**webhook) as _,
        deliveries.column(|(.., body)| &**body) as _,
        &outbox.owners,
        outbox.column(|(row, _)| row.id) as _,
        outbox.column(|(row, _)| row.recipient().map(|id| id.0)) as _,
        outbox.column(|(_, body)| &**body) as _,
    );
    Ok(flags(all.len(), db.run(|c| statement.fetch_one(c)).await?))
}

/// A new task's part of a statement.
pub(crate) struct NewRows {
    pub rows: Rows,
    brief: String,
    /// One line for each way that a filter may name a label.
    labels: Option<String>,
    key: Option<(Idempotency, i32)>,
}

impl NewRows {
    pub fn new(core: &Core, NewTask { task, change, .. }: &NewTask, key: Option<(Idempotency, i32)>) -> Self {
        let labels = task.brief.labels.iter().map(|(name, value)| format!("{name}\n{name}={value}\n{name}:{value}"));
        let labels = labels.reduce(|all, next| all + "\n" + &next);
        let rows = Rows::new(core, task, Basis::locked(task), change, task.created_at);
        Self { rows, brief: json::encode(&task.brief), labels, key }
    }
}

/// Says for each whether it was created. Only the row, the brief, events and the outbox are written.
pub(crate) async fn insert(db: &mut Session<'_>, all: &[NewRows]) -> Result<Vec<bool>> {
    let (new, tasks) = (Table::gather(all, |new| [new]), Table::gather(all, |new| [&new.rows.task]));
    let (events, outbox) = (Table::gather(all, |new| &new.rows.events), Table::gather(all, |new| &new.rows.outbox));
    let deeds = Table::gather(all, |new| &new.rows.deeds);
    let statement = sqlx::query_file_scalar!(
        "sql/insert.sql",
        tasks.column(|task| task.id.0) as _,
        tasks.column(|task| &*task.tenant) as _,
        tasks.column(|task| &*task.owner) as _,
        tasks.column(|task| &*task.agent) as _,
        tasks.column(|task| task.agent_version as i32) as _,
        tasks.column(|task| &*task.queue) as _,
        tasks.column(|task| task.priority) as _,
        tasks.column(|task| task.parent.map(|id| id.0)) as _,
        tasks.column(|task| task.created_at) as _,
        tasks.column(|task| task.status.as_str()) as _,
        tasks.column(|task| task.step as i32) as _,
        tasks.column(|task| task.last_event) as _,
        tasks.column(|task| task.wake_at) as _,
        tasks.column(|task| task.last_try) as _,
        new.column(|new| &*new.rows.progress) as _,
        new.column(|new| &*new.brief) as _,
        new.column(|new| new.labels.as_deref()) as _,
        new.column(|new| new.key.as_ref().map(|(key, _)| &*key.key)) as _,
        new.column(|new| new.key.as_ref().map_or(0, |(_, index)| *index)) as _,
        new.column(|new| new.key.as_ref().map(|(key, _)| &*key.request_digest)) as _,
        &events.owners,
        events.column(|(seq, ..)| *seq) as _,
        events.column(|(_, kind, _)| *kind) as _,
        events.column(|(.., data)| &**data) as _,
        &outbox.owners,
        outbox.column(|(row, _)| row.id) as _,
        outbox.column(|(_, body)| &**body) as _,
        &deeds.owners,
        deeds.column(|row| row.id) as _,
        deeds.column(DeedRow::actor) as _,
        deeds.column(DeedRow::via) as _,
        deeds.column(|row| &*row.deed.action) as _,
        deeds.column(|row| row.deed.outcome.as_str()) as _,
        deeds.column(|row| row.deed.detail.to_string()) as _,
    );
    Ok(flags(all.len(), db.run(|c| statement.fetch_one(c)).await?))
}

/// Workers' checkpoints, committed together.
pub(crate) struct Checkpoints;

impl Batch for Checkpoints {
    type Item = Rows;
    type Answer = bool;

    async fn run(core: &Core, all: &[Rows]) -> Result<Vec<bool>> {
        let saved = save(&mut core.pool.session("saving checkpoints").await?, all).await?;
        all.iter().zip(&saved).filter(|(_, saved)| **saved).for_each(|(rows, _)| rows.committed(core));
        Ok(saved)
    }
}
