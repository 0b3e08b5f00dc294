//! What becomes of a queued task whose build, or whole app, has no connection.

use leasehold_base::queue::Queue;
use leasehold_engine::{
    commands::{Command, LeaseAction},
    model::outbox::Outgoing,
};

use crate::{
    db::{codec::parse, error::Result, sweeper::SWEEP_SIZE},
    store::Store,
};

impl Store {
    /// Moves some of them to the newest build, or parks them until the app is back. Says how many.
    pub async fn sweep_app_queues(&self, wake: impl Fn(Outgoing)) -> Result<usize> {
        let statement = sqlx::query_file!("src/apps/unserved.sql");
        let unserved = self.core.pool.session("looking at apps' queues").await?.run(|c| statement.fetch_all(c)).await?;
        let connected = if unserved.is_empty() { Vec::new() } else { self.connected_apps().await? };
        let (mut swept, wake) = (0, &wake);
        for (name, may_move) in unserved.iter().map(|row| (&row.name, row.may_move)) {
            let Queue::App { app, .. } = &parse(name)? else { continue };
            let is_connected = connected.iter().any(|it| **it == **app);
            if is_connected && !may_move {
                continue;
            }
            let sweep = self.core.task_sweeper.sweep(SWEEP_SIZE, |pick| async move {
                let mut tx = self.core.begin("sweeping an app's queue").await?;
                let queued = sqlx::query_scalar!(
                    // Each kind has an index of its own.
                    r#"WITH usual AS (
                        SELECT id FROM tasks WHERE status = 'queued' AND NOT last_try AND queue = $1 AND id <> ALL ($3)
                        LIMIT $2 FOR NO KEY UPDATE SKIP LOCKED
                    ), last_tries AS (
                        SELECT id FROM tasks WHERE status = 'queued' AND last_try AND queue = $1 AND id <> ALL ($3)
                        LIMIT $2 FOR NO KEY UPDATE SKIP LOCKED
                    )
                    SELECT id AS "id!" FROM (TABLE usual UNION ALL TABLE last_tries) found LIMIT $2"#,
                    name,
                    pick.limit,
                    &pick.except
                );
                let ids = tx.db.run(|c| queued.fetch_all(c)).await?;
                pick.took(&ids);
                if !is_connected {
                    tx.change_some(&ids, LeaseAction::Outside, Command::AppAway { app }).await?;
                    return tx.commit_changes().await;
                }
                let queue = Queue::of_app(app);
                let moving = sqlx::query!("UPDATE tasks SET queue = $2 WHERE id = ANY ($1)", &ids, queue.to_string());
                tx.db.run(|c| moving.execute(c)).await?;
                tx.commit().await?;
                ids.first().into_iter().for_each(|id| {
                    wake(Outgoing::WakeUp { queue: queue.clone(), task_id: (*id).into(), traceparent: None })
                });
                Ok(ids.len())
            });
            swept += sweep.await?;
        }
        Ok(swept)
    }
}
