//! What a gateway keeps across its callers' connections: their recent writes, and the untrusted content they have read.

use leasehold_base::{
    id::{Name, ReviewId},
    time::Span,
};
use leasehold_engine::{
    access::Principal,
    model::{change::NewTask, task::Task},
};

use super::{
    insert::{Idempotency, NewRows},
    queries::TaskHead,
    submit,
};
use crate::{
    db::{
        codec::parse,
        column::SUBMISSION_DIGEST,
        error::{Error, Refusable, Result},
    },
    identity::authenticated::Authenticated,
    store::Store,
};

/// How far a task has got, with its descendants.
pub struct TreeProgress {
    /// Some write has left, and may have had an effect.
    pub has_sent: bool,
    /// The oldest that is open.
    pub review: Option<ReviewId>,
}

impl Store {
    /// Stores the task, unless this user has one with the same digest that is under way or ended within `dedupe`. Gives
    /// whichever counts.
    pub async fn submit_unless_repeated(
        &self,
        by: &Authenticated,
        new: NewTask,
        (digest, dedupe): (String, Span),
    ) -> Refusable<Task> {
        let (Principal { tenant, user, .. }, mut tx) = (&by.principal, self.core.begin("submitting a write").await?);
        // Its tasks are numbered under one idempotency key, as those of a batch are.
        let (codec, in_the_clear) = (self.core.codec(), format!("write {digest}"));
        let key = Idempotency { key: parse(&format!("write {}", codec.keyed(&digest)))?, request_digest: digest };
        let lock = sqlx::query!(
            "SELECT FROM pg_advisory_xact_lock(hashtextextended($1, 0))",
            format!("{tenant} {user} {}", key.key)
        );
        tx.db.run(|c| lock.execute(c)).await?;
        let last = sqlx::query!(
            r#"SELECT task_id, key_index, request_digest AS "request_digest!", EXISTS (
                 SELECT FROM tasks WHERE id = task_id
                 AND (finished_at IS NULL OR finished_at > clock_timestamp() - make_interval(secs => $5))
               ) AS "counts!"
               FROM briefs WHERE tenant = $1 AND owner = $2 AND idempotency_key IN ($3, $4) ORDER BY key_index DESC LIMIT 1"#,
            &**tenant,
            &**user,
            &*key.key,
            in_the_clear,
            dedupe.get().as_secs_f64()
        );
        let last = tx.db.run(|c| last.fetch_optional(c)).await?;
        if let Some(last) = last.as_ref().filter(|last| last.counts)
            && key.check(&codec.open_text(SUBMISSION_DIGEST, last.task_id, &last.request_digest)?).is_ok()
        {
            tx.rollback().await?;
            return Ok(self.task(&by.principal, last.task_id.into()).await?.map(|task| Task::clone(&task)));
        }
        let rows = NewRows::new(&self.core, &new, Some((&key, last.map_or(0, |last| last.key_index + 1))));
        if !tx.insert(vec![rows]).await? {
            return Err(Error::corrupt("another task took a write's place under its lock"));
        }
        let admitted = submit::admit(&mut tx, by, std::slice::from_ref(&new)).await?;
        tx.conclude(admitted.map(|()| new.task)).await
    }

    /// The untrusted tools whose results this user has got through any gateway.
    pub async fn untrusted_reads(&self, by: &Principal, within: Span) -> Result<Vec<Name>> {
        let read = sqlx::query_scalar!(
            "SELECT tool FROM untrusted_reads
             WHERE tenant = $1 AND user_name = $2 AND at > statement_timestamp() - make_interval(secs => $3)",
            &*by.tenant,
            &*by.user,
            within.get().as_secs_f64()
        );
        let tools = self.core.pool.session("reading what a user has read").await?.run(|c| read.fetch_all(c)).await?;
        tools.iter().map(|tool| parse(tool)).collect()
    }

    pub async fn tree_progress(&self, task: &TaskHead) -> Result<TreeProgress> {
        let read = sqlx::query!(
            r#"WITH RECURSIVE tree (id) AS (
                 SELECT $1::uuid UNION ALL SELECT task_id FROM tree JOIN briefs ON parent = tree.id
               )
               SELECT EXISTS (
                 SELECT FROM calls WHERE task_id = ANY (ARRAY(TABLE tree)) AND idempotency_key IS NOT NULL
                 AND state IN ('running', 'reconciling', 'succeeded', 'failed')
               ) AS "has_sent!", (
                 SELECT min(id::text)::uuid FROM reviews WHERE task_id = ANY (ARRAY(TABLE tree)) AND status = 'open' AND holds_task
               ) AS review"#,
            task.id.0
        );
        let row = self.core.pool.session("reading how far a task has got").await?.run(|c| read.fetch_one(c)).await?;
        Ok(TreeProgress { has_sent: row.has_sent, review: row.review.map(ReviewId) })
    }
}
