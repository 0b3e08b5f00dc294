//! Stores submitted tasks: once for each idempotency key, and within the tenant's quota.

use leasehold_base::{file, refusal::Refusal};
use leasehold_engine::{
    access::Principal,
    model::{change::NewTask, protocol::MAX_LOG_BYTES, task::Task},
};

use super::{
    insert::{Idempotency, NewRows},
    load::Depth,
    transaction::Transaction,
};
use crate::{
    db::{
        column::SUBMISSION_DIGEST,
        error::{Error, Refusable, Result, or_refuse},
    },
    files::{
        links::{self, Said},
        read::Reach,
    },
    identity::authenticated::Authenticated,
    limits::quotas::over_quota,
    store::Store,
};

impl Idempotency {
    /// `earlier` is the digest of the request that first used the key.
    pub(crate) fn check(&self, earlier: &str) -> Result<(), Refusal> {
        match earlier == self.request_digest {
            true => Ok(()),
            false => Err(Refusal::invalid("idempotency_key_reused", "this Idempotency-Key was used with another body")),
        }
    }
}

/// What is left to do for tasks that have just been inserted. After a refusal they must not be committed.
pub(super) async fn admit(tx: &mut Transaction<'_>, by: &Authenticated, tasks: &[NewTask]) -> Refusable<()> {
    let reach = if by.gateway.is_some() { Reach::Own(&by.principal) } else { Reach::User(&by.principal) };
    for NewTask { task, .. } in tasks {
        let named = file::named_in(task.spec.input.text());
        or_refuse!(links::attach(&mut tx.db, (task.id, Said::No), reach, &named).await?);
    }
    Ok(over_quota(tx, by).await?.map_or(Ok(()), Err))
}

impl Store {
    /// All or none. A repeated key gives the tasks that it made the first time, as they are now.
    pub async fn submit(
        &self,
        by: &Authenticated,
        tasks: Vec<NewTask>,
        key: Option<&Idempotency>,
    ) -> Refusable<Vec<Task>> {
        let rows = tasks.iter().zip(0..).map(|(new, index)| NewRows::new(&self.core, new, key.map(|key| (key, index))));
        let mut rows: Vec<_> = rows.collect();
        let is_plain = matches!(&tasks[..], [only] if file::named_in(only.task.spec.input.text()).is_empty());
        let is_created = if is_plain && by.max_queued.is_none() {
            self.submissions.run(rows.remove(0)).await?
        } else {
            let mut tx = self.core.begin("submitting tasks").await?;
            let is_created = tx.insert(rows).await?;
            if is_created && let Err(refusal) = admit(&mut tx, by, &tasks).await? {
                return tx.conclude(Err(refusal)).await;
            }
            if is_created {
                tx.commit().await?
            } else {
                tx.rollback().await?
            }
            is_created
        };
        match key {
            Some(key) if !is_created => {
                self.submitted_before(&by.principal, key).await?.ok_or_else(|| Error::corrupt("a key's tasks are gone"))
            }
            // Without a key, only this very submission can have been in the way: its reply was lost.
            _ => Ok(Ok(tasks.into_iter().map(|new| new.task).collect())),
        }
    }

    /// The same, for tasks that may have been refused. A retry must get its task even if the agent has changed since.
    pub async fn submit_admitted(
        &self,
        by: &Authenticated,
        admitted: Result<Vec<NewTask>, Refusal>,
        key: Option<&Idempotency>,
    ) -> Refusable<Vec<Task>> {
        match (admitted, key) {
            (Ok(tasks), _) => self.submit(by, tasks, key).await,
            (Err(refusal), Some(key)) => Ok(self.submitted_before(&by.principal, key).await?.unwrap_or(Err(refusal))),
            (Err(refusal), None) => Ok(Err(refusal)),
        }
    }

    /// The answer to give if this user has used the key before.
    async fn submitted_before(&self, by: &Principal, key: &Idempotency) -> Result<Option<Result<Vec<Task>, Refusal>>> {
        let mut db = self.core.pool.session("looking up an idempotency key").await?;
        let statement = sqlx::query!(
            "SELECT task_id, request_digest FROM briefs WHERE tenant = $1 AND owner = $2 AND idempotency_key = $3
             ORDER BY key_index",
            &*by.tenant,
            &*by.user,
            &*key.key
        );
        let rows = db.run(|c| statement.fetch_all(c)).await?;
        let Some(first) = rows.first() else { return Ok(None) };
        let earlier = first.request_digest.as_deref().unwrap_or_default();
        if let Err(refusal) = key.check(&db.codec().open_text(SUBMISSION_DIGEST, first.task_id, earlier)?) {
            return Ok(Some(Err(refusal)));
        }
        let ids: Vec<_> = rows.iter().map(|row| row.task_id).collect();
        // The outputs of a whole batch have equal shares, like those of a step's children.
        let within_share = |mut task: Task| {
            task.progress.output = task.progress.output.cut(MAX_LOG_BYTES / ids.len());
            task.progress.notices.clear();
            task
        };
        Ok(Some(Ok(self.core.load_each(&mut db, &ids, Depth::Row, within_share).await?)))
    }
}
