//! Removes what is no longer wanted, a little at a time.

use leasehold_base::time::Span;
use leasehold_definitions::{definition::Kind, receiver::Receiver};

use super::messages::forget_summaries;
use crate::{db::error::Result, files::links, store::Store};

/// Each task may have thousands of rows, and a statement has seconds.
const TASKS_AT_ONCE: i64 = 100;

impl Store {
    /// Removes some final tasks that are past their agent's `retention`, or else past `fallback`, and their counts.
    /// Says how many rows that was.
    pub async fn remove_old_tasks(&self, fallback: Option<Span>) -> Result<u64> {
        let (catalog, mut removed) = (self.catalog().await?, 0);
        // A retired agent's tasks are kept for as long as its last version said.
        for (name, last) in catalog.agents_of_tasks() {
            let name = &name;
            if catalog.unreadable(Kind::Agent, name, None).is_some() {
                continue;
            }
            let retention = last.and_then(|agent| agent.retention).or(fallback);
            removed += self.remove_old_counts(name, retention).await?;
            if let Some(retention) = retention {
                removed += self.remove_old_tasks_of(name, retention).await? as u64;
            }
        }
        Ok(removed)
    }

    async fn remove_old_tasks_of(&self, agent: &str, retention: Span) -> Result<usize> {
        let sweep = self.core.task_sweeper.sweep(TASKS_AT_ONCE, |pick| async move {
            let (mut tx, seconds) = (self.core.begin("removing old tasks").await?, retention.get().as_secs_f64());
            let old = sqlx::query_file_scalar!("src/tasks/old.sql", agent, seconds, pick.limit, &pick.except);
            let ids = tx.db.run(|c| old.fetch_all(c)).await?;
            pick.took(&ids);
            forget_summaries(&mut tx.db, &ids).await?;
            links::unlink(&mut tx.db, &ids).await?;
            for thread in tx.db.run(|c| sqlx::query_file!("src/tasks/remove.sql", &ids).fetch_all(c)).await? {
                let remove = sqlx::query!(
                    "DELETE FROM threads WHERE id = (
                        SELECT id FROM threads WHERE id = $1 AND last_turn = $2 AND NOT EXISTS (SELECT FROM thread_turns WHERE thread_id = $1)
                        FOR UPDATE SKIP LOCKED
                    )",
                    thread.id,
                    thread.last_turn
                );
                tx.db.run(|c| remove.execute(c)).await?;
            }
            tx.commit().await.map(|()| ids.len())
        });
        sweep.await
    }

    /// Removes some business keys that have expired, deliveries to receivers that have been retired, and the records of
    /// notices that could not be updated.
    pub async fn remove_expired(&self) -> Result<u64> {
        let catalog = self.catalog().await?;
        let unreadable = catalog.all_unreadable().filter(|it| Receiver::KINDS.contains(&it.kind)).map(|it| &it.name);
        let webhooks: Vec<_> =
            catalog.receivers().map(|(name, _)| name).chain(unreadable).map(ToString::to_string).collect();
        // The hour keeps it from touching a webhook that was defined after the catalog was read.
        let remove = sqlx::query_scalar!(
            r#"WITH keys AS (
                DELETE FROM business_keys WHERE ctid = ANY (ARRAY(
                    SELECT ctid FROM business_keys WHERE expires_at <= now() LIMIT 1000 FOR UPDATE SKIP LOCKED
                )) RETURNING 1
            ), notices AS (
                   DELETE FROM posted_notices n WHERE posted_at < now() - interval '90 days'
                       AND NOT EXISTS (SELECT FROM reviews WHERE id = n.review_id AND status = 'open')
               ), orphans AS (
                DELETE FROM deliveries WHERE id = ANY (ARRAY(
                    SELECT id FROM deliveries WHERE webhook <> ALL ($1) AND due_at < now() - interval '1 hour'
                    LIMIT 1000 FOR UPDATE SKIP LOCKED
                )) RETURNING 1
            )
            SELECT (SELECT count(*) FROM keys) + (SELECT count(*) FROM orphans) AS "count!""#,
            &webhooks
        );
        Ok(self.core.pool.session("removing expired rows").await?.run(|c| remove.fetch_one(c)).await? as u64)
    }
}
