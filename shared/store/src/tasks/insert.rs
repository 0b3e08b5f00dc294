//! Creates many tasks with one statement, `insert.sql`.

use leasehold_base::id::Tag;
use leasehold_engine::{model::change::NewTask, policy::throttles};
use uuid::Uuid;

use super::rows::CommonRows;
use crate::db::{
    batch::Batch,
    column,
    core::Core,
    error::Result,
    named::{Parameters, Row, Statement, row},
    pool::Session,
};

static INSERT: Statement = Statement::new(include_str!("insert.sql"));

#[derive(Clone, Debug)]
pub struct Idempotency {
    pub key: Tag,
    pub request_digest: String,
}

row! {
    /// What never changes about a task.
    struct SpecRow {
        priority: i16,
        parent: Option<Uuid>,
        body: String,
        /// One line for each way that a filter may name a label.
        labels: Option<String>,
        idempotency_key: Option<String>,
        /// The task's place in the request that had the key.
        key_index: i32,
        request_digest: Option<String>,
        /// The throttle of its concurrency key.
        key_throttle: Option<String>,
        is_shadow: bool,
        original: Option<Uuid>,
        derived_as: Option<String>,
    }
}

/// One task's part of the statement.
pub(crate) struct NewRows {
    pub(super) common: CommonRows,
    spec: SpecRow,
}

impl NewRows {
    pub(super) fn new(core: &Core, NewTask { task, change, .. }: &NewTask, key: Option<(&Idempotency, i32)>) -> Self {
        let labels = task.spec.labels.iter().map(|(name, value)| format!("{name}\n{name}={value}\n{name}:{value}"));
        let spec = SpecRow {
            priority: task.priority,
            parent: task.parent.map(|id| id.0),
            body: core.codec().seal(column::SPEC, task.id, &task.spec),
            labels: labels.reduce(|all, next| all + "\n" + &next),
            key_throttle: throttles::of_key(task),
            is_shadow: task.spec.shadow,
            original: task.spec.derived_from().map(|(id, _)| id.0),
            derived_as: task.spec.derived_from().map(|(_, kind)| kind.into()),
            idempotency_key: key.map(|(key, _)| key.key.to_string()),
            key_index: key.map_or(0, |(_, index)| index),
            request_digest: key
                .map(|(key, _)| core.codec().seal_text(column::SUBMISSION_DIGEST, task.id, key.request_digest.clone())),
        };
        Self { common: CommonRows::new(core, task, change, &[], task.created_at), spec }
    }
}

/// Says for each whether it was created.
pub(super) async fn insert(db: &mut Session<'_>, all: &[NewRows]) -> Result<Vec<bool>> {
    let mut parameters = CommonRows::bind(all.iter().map(|rows| &rows.common));
    parameters.one_each("spec", all.iter().map(|rows| &rows.spec));
    INSERT.run(db, parameters, all.len()).await
}

/// Single submissions, committed together.
pub(crate) struct Submissions;

impl Batch for Submissions {
    type Item = NewRows;
    type Answer = bool;

    fn bytes(rows: &NewRows) -> usize {
        rows.spec.body.len() + rows.common.bytes()
    }

    async fn run(core: &Core, all: &[NewRows]) -> Result<Vec<bool>> {
        let created = insert(&mut core.pool.session("submitting tasks").await?, all).await?;
        all.iter().zip(&created).filter(|(_, created)| **created).for_each(|(rows, _)| rows.common.committed(core));
        Ok(created)
    }
}
