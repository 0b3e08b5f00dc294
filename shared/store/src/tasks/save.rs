//! Saves the changes of many tasks with one statement, `save.sql`.

use leasehold_base::time::Time;
use leasehold_engine::model::{call::Call, change::Change, task::Task};
use leasehold_wire::cloud_event::Delivery;
use uuid::Uuid;

use super::{rows::CommonRows, snapshot::Snapshot};
use crate::db::{
    batch::Batch,
    codec::Codec,
    column,
    core::Core,
    error::Result,
    named::{Parameters, Row, Statement, row},
    pool::Session,
};

static SAVE: Statement = Statement::new(include_str!("save.sql"));

row! {
    /// What a change is conditional on: the task as its author read it.
    struct ExpectedVersion {
        epoch: i64,
        checkpoint: i64,
        external_version: i64,
        /// Unset, like the next, if it was read under the task's lock just now.
        owner_version: Option<i64>,
        catalog_generation: Option<i64>,
        /// A batch may have to wait, and a dispatch in it must not outlast its approval or its task's deadline.
        until: Option<Time>,
    }
}

impl ExpectedVersion {
    pub fn locked(&Task { epoch, checkpoint, external_version, .. }: &Task) -> Self {
        Self { epoch, checkpoint, external_version, owner_version: None, catalog_generation: None, until: None }
    }

    pub fn until(self, until: Option<Time>) -> Self {
        Self { until, ..self }
    }

    pub fn remembered(snapshot: &Snapshot) -> Self {
        let (owner_version, catalog_generation) = (Some(snapshot.owner_version), Some(snapshot.catalog.generation));
        Self { owner_version, catalog_generation, ..Self::locked(&snapshot.task) }
    }
}

row! {
    /// The columns of a task that start at their defaults.
    struct UpdateRow {
        epoch: i64,
        checkpoint: i64,
        external_version: i64,
        waits_for: Option<String>,
        finished_at: Option<Time>,
        known_cost: Option<String>,
        unpriced: bool,
        /// What this change adds to the task's steps, calls, reviews and signals.
        new_bytes: i64,
    }
}

row! {
    /// What a change adds to its tenant's spending.
    struct SpendingRow { cost: String }
}

row! {
    struct StepRow { step: i32, state: Option<String>, body: String }
}

row! {
    struct CallRow {
        step: i32,
        position: i32,
        state: &'static str,
        tool: Option<String>,
        idempotency_key: Option<String>,
        body: String,
    }
}

row! {
    struct ReviewRow { id: Uuid, opened_at: Time, kind: &'static str, status: &'static str, reason: String, destination: Option<String>, closed_at: Option<Time>, decided_by: String, body: String }
}

row! {
    struct DeliveryRow { id: Uuid, webhook: String, due_at: Option<Time>, body: String }
}

/// One task's part of the statement.
pub(crate) struct ChangedRows {
    pub(super) common: CommonRows,
    expected: ExpectedVersion,
    update: UpdateRow,
    spending: Option<SpendingRow>,
    step: Option<StepRow>,
    calls: Vec<CallRow>,
    reviews: Vec<ReviewRow>,
    deliveries: Vec<DeliveryRow>,
}

impl ChangedRows {
    pub(super) fn new(core: &Core, snapshot: &Snapshot, expected: ExpectedVersion, change: &Change) -> Self {
        let (task, published) = (&snapshot.task, snapshot.publish(change));
        let common = CommonRows::new(core, task, change, &published.outbox, snapshot.now());
        Self::with(core.codec(), common, task, expected, change, &published.deliveries)
    }

    /// The calls that a fork starts with, which inserting it leaves out.
    pub(super) fn of_fork(core: &Core, task: &Task, calls: &[Call]) -> Self {
        let change = Change { calls: calls.into(), ..Change::default() };
        let common = CommonRows::new(core, task, &change, &[], task.created_at);
        Self::with(core.codec(), common, task, ExpectedVersion::locked(task), &change, &[])
    }

    fn with(
        codec: &Codec,
        common: CommonRows,
        task: &Task,
        expected: ExpectedVersion,
        change: &Change,
        deliveries: &[Delivery],
    ) -> Self {
        let usage = &task.progress.spending.usage;
        let mut update = UpdateRow {
            new_bytes: 0,
            epoch: task.epoch,
            checkpoint: task.checkpoint,
            external_version: task.external_version,
            waits_for: task.waits_for.clone(),
            finished_at: task.finished_at,
            known_cost: usage.known_cost.map(String::from),
            unpriced: usage.unpriced,
        };
        let spending =
            change.spent.known_cost.filter(|cost| !cost.is_zero()).map(|cost| SpendingRow { cost: cost.into() });
        let step = change.step.as_ref().map(|step| StepRow {
            step: step.step as i32,
            state: step.state.as_ref().map(|state| codec.seal(column::STATE, task.id, state)),
            body: codec.seal(column::STEP, task.id, step),
        });
        let calls = change.calls.iter().map(|call| CallRow {
            step: call.step as i32,
            position: call.position as i32,
            state: call.state().as_str(),
            tool: call.admitted.map(|_| call.tool.clone()),
            idempotency_key: call.idempotency_key().map(str::to_owned),
            body: codec.seal(column::CALL, task.id, call),
        });
        let reviews = change.reviews.iter().map(|review| ReviewRow {
            id: review.id.0,
            opened_at: review.opened_at,
            kind: review.kind.as_str(),
            status: review.status.as_str(),
            reason: review.reason.code.to_string(),
            destination: review.subject.destination.clone(),
            closed_at: review.closed_at,
            decided_by: review.deciders().map(|user| &**user).collect::<Vec<_>>().join(" "),
            body: codec.seal(column::REVIEW, task.id, review),
        });
        let deliveries = deliveries.iter().map(|delivery| DeliveryRow {
            id: delivery.id,
            webhook: delivery.webhook.to_string(),
            due_at: delivery.due_at,
            body: codec.seal(column::DELIVERY, delivery.id, delivery),
        });
        let (calls, reviews): (Vec<_>, Vec<_>) = (calls.collect(), reviews.collect());
        let bodies = (step.iter().map(|row| &row.body))
            .chain(calls.iter().map(|row| &row.body))
            .chain(reviews.iter().map(|row| &row.body));
        let signal = change.signal_received.iter().map(|(signal, _)| signal.payload.text().len());
        update.new_bytes = bodies.map(String::len).chain(signal).sum::<usize>() as i64;
        Self { common, expected, update, spending, step, calls, reviews, deliveries: deliveries.collect() }
    }
}

/// Says for each whether it was saved.
pub(super) async fn save(db: &mut Session<'_>, all: Vec<&ChangedRows>) -> Result<Vec<bool>> {
    SAVE.run(db, bind(&all), all.len()).await
}

fn bind(all: &[&ChangedRows]) -> Parameters {
    let mut parameters = CommonRows::bind(all.iter().map(|rows| &rows.common));
    parameters.one_each("expected", all.iter().map(|rows| &rows.expected));
    parameters.one_each("task", all.iter().map(|rows| &rows.update));
    parameters.many_each("spending", all.iter().map(|rows| rows.spending.as_slice()));
    parameters.many_each("step", all.iter().map(|rows| rows.step.as_slice()));
    parameters.many_each("call", all.iter().map(|rows| &rows.calls[..]));
    parameters.many_each("review", all.iter().map(|rows| &rows.reviews[..]));
    parameters.many_each("delivery", all.iter().map(|rows| &rows.deliveries[..]));
    parameters
}

/// Workers' checkpoints, committed together.
pub(crate) struct Checkpoints;

impl Batch for Checkpoints {
    type Item = ChangedRows;
    type Answer = bool;

    fn bytes(rows: &ChangedRows) -> usize {
        let texts = rows.step.iter().flat_map(|row| &row.state).chain(rows.deliveries.iter().map(|row| &row.body));
        rows.common.bytes() + rows.update.new_bytes as usize + texts.map(String::len).sum::<usize>()
    }

    async fn run(core: &Core, all: &[ChangedRows]) -> Result<Vec<bool>> {
        let saved = save(&mut core.pool.session("saving checkpoints").await?, all.iter().collect()).await?;
        all.iter().zip(&saved).filter(|(_, saved)| **saved).for_each(|(rows, _)| rows.common.committed(core));
        Ok(saved)
    }
}
