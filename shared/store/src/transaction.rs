//! The way to change tasks under their row locks: lock, read, let the domain decide, write, commit.

use std::time::Duration;

use leasehold_domain::{
    change::{Change, KeyChange, KeyFate, NewTask},
    engine::{Hold, Transition},
    id::TaskId,
    json,
    task::Task,
};
use uuid::Uuid;

use crate::{
    Core, Error, OutboxRow, Result, Snapshot,
    load::Depth,
    pool::Session,
    rows::{self, Basis, NewRows, Rows},
};

pub(crate) struct Transaction<'a> {
    pub core: &'a Core,
    pub db: Session<'a>,
    /// Written together, just before the commit.
    rows: Vec<Rows>,
    created: Vec<Rows>,
    outbox: Vec<OutboxRow>,
}

impl Core {
    pub(crate) async fn begin(&self, operation: &'static str) -> Result<Transaction<'_>> {
        let mut db = self.pool.session(operation).await?;
        db.begin_with("BEGIN").await?;
        Ok(Transaction { core: self, db, rows: Vec::new(), created: Vec::new(), outbox: Vec::new() })
    }

    /// Asks how a transaction ended whose COMMIT got no reply.
    async fn has_committed(&self, xid: &str) -> bool {
        const TRIES: u32 = 5;
        for _ in 0..TRIES {
            let status = async {
                let mut db = self.pool.session("asking whether a commit happened").await?;
                db.run(|c| sqlx::query_scalar!("SELECT pg_xact_status($1::text::xid8)", xid).fetch_one(c)).await
            };
            match status.await.as_ref().map(Option::as_deref) {
                Ok(Some("committed")) => return true,
                Ok(Some("in progress")) => tokio::time::sleep(Duration::from_millis(200)).await,
                _ => return false,
            }
        }
        false
    }
}

impl Transaction<'_> {
    /// Read by a second statement, since one that waited for the lock would see the other tables as they were before.
    pub async fn lock(&mut self, id: TaskId) -> Result<Option<Snapshot>> {
        let lock = sqlx::query_scalar!("SELECT id FROM tasks WHERE id = $1 FOR NO KEY UPDATE", id.0);
        let ids = self.db.run(|c| lock.fetch_all(c)).await?;
        self.core.load(&mut self.db, &ids, Depth::Whole).await?.pop().map(|(_, snapshot)| snapshot).transpose()
    }

    /// Applies the same input to each of these tasks, which the caller has locked.
    pub async fn change_each(&mut self, ids: &[Uuid], hold: Hold, apply: impl Fn(&mut Transition)) -> Result<()> {
        for mut snapshot in self.core.load_readable(&mut self.db, ids, Depth::Whole).await? {
            match self.change(&mut snapshot, hold, &apply).await {
                Err(error @ Error::Corrupt(_)) => tracing::error!(task = %snapshot.task.id, "{error}"),
                other => other?,
            }
        }
        Ok(())
    }

    pub async fn change<R>(
        &mut self,
        snapshot: &mut Snapshot,
        hold: Hold,
        apply: impl FnOnce(&mut Transition) -> R,
    ) -> Result<R> {
        let basis = Basis::locked(&snapshot.task);
        let mut transition = snapshot.transition()?;
        let answer = apply(&mut transition);
        let change = transition.settle(hold);
        self.save(snapshot, basis, change.as_ref()).await?;
        Ok(answer)
    }

    pub async fn save(&mut self, snapshot: &Snapshot, basis: Basis, change: Option<&Change>) -> Result<()> {
        let Some(change) = change else { return Ok(()) };
        let task = &snapshot.task;
        self.rows.push(Rows::new(self.core, task, basis, change, snapshot.now()));
        self.save_signals(task, change).await?;
        for key in &change.business_keys {
            self.save_business_key(task, key).await?;
        }
        self.create(&change.new_tasks).await
    }

    pub async fn create(&mut self, tasks: &[NewTask]) -> Result<()> {
        if !tasks.is_empty() {
            self.insert(tasks.iter().map(|new| NewRows::new(self.core, new, None)).collect()).await?;
        }
        for NewTask { task, change, steps_from } in tasks {
            let Some(original) = steps_from else { continue };
            let copy = sqlx::query!(
                "INSERT INTO steps (task_id, step, tenant, state, body)
                 SELECT $1, step, tenant, state, body FROM steps WHERE task_id = $2 AND step <= $3",
                task.id.0,
                original.0,
                task.step as i32
            );
            self.db.run(|c| copy.execute(c)).await?;
            let calls = Change { calls: change.calls.clone(), ..Change::default() };
            self.rows.push(Rows::new(self.core, task, Basis::locked(task), &calls, task.created_at));
        }
        Ok(())
    }

    /// Whether all were created. If not, an idempotency key is taken, and the caller must not commit.
    pub async fn insert(&mut self, all: Vec<NewRows>) -> Result<bool> {
        let created = rows::insert(&mut self.db, &all).await?;
        self.created.extend(all.into_iter().map(|new| new.rows));
        Ok(!created.contains(&false))
    }

    /// Writes the outbox rows and deliveries of a change that is no task's.
    pub async fn send(&mut self, change: &Change) -> Result<()> {
        for (row, body) in change.outbox.iter().filter_map(|outgoing| self.core.outbox_row(outgoing)) {
            let recipient = row.recipient().map(|id| id.0);
            let insert =
                sqlx::query!("INSERT INTO outbox (id, recipient, body) VALUES ($1, $2, $3)", row.id, recipient, body);
            self.db.run(|c| insert.execute(c)).await?;
            self.outbox.push(row);
        }
        for delivery in &change.deliveries {
            let insert = sqlx::query!(
                "INSERT INTO deliveries (id, task_id, webhook, body) VALUES ($1, $2, $3, $4)",
                delivery.id,
                delivery.about.task_id.map(|id| id.0),
                &*delivery.webhook,
                json::encode(delivery)
            );
            self.db.run(|c| insert.execute(c)).await?;
        }
        Ok(())
    }

    async fn save_signals(&mut self, task: &Task, change: &Change) -> Result<()> {
        if let Some((signal, key)) = &change.signal_received {
            let insert = sqlx::query!(
                "INSERT INTO signals (task_id, seq, tenant, idempotency_key, body) VALUES ($1, $2, $3, $4, $5)",
                task.id.0,
                signal.seq,
                &*task.tenant,
                key.as_deref(),
                json::encode(signal)
            );
            self.db.run(|c| insert.execute(c)).await?;
        }
        for seq in &change.signals_taken {
            let take = sqlx::query!("UPDATE signals SET body = NULL WHERE task_id = $1 AND seq = $2", task.id.0, seq);
            self.db.run(|c| take.execute(c)).await?;
        }
        Ok(())
    }

    async fn save_business_key(&mut self, task: &Task, KeyChange { key, call_id, fate }: &KeyChange) -> Result<()> {
        let (tenant, tool, digest) = (&*task.tenant, &key.tool, &key.digest);
        let statement = match fate {
            // The primary key is a second guard: were the key held after all, this would fail the dispatch.
            KeyFate::Reserved { arguments_digest } => sqlx::query!(
                "INSERT INTO business_keys (tenant, tool, digest, call_id, task_id, arguments_digest)
                 VALUES ($1, $2, $3, $4, $5, $6)",
                tenant,
                tool,
                digest,
                call_id.0,
                task.id.0,
                arguments_digest
            ),
            KeyFate::Held { outcome, expires_at } => sqlx::query!(
                "UPDATE business_keys SET outcome = $5, expires_at = $6
                 WHERE tenant = $1 AND tool = $2 AND digest = $3 AND call_id = $4",
                tenant,
                tool,
                digest,
                call_id.0,
                json::encode(outcome),
                *expires_at
            ),
            KeyFate::Retaken { task_id, arguments_digest, outcome, expires_at } => sqlx::query!(
                r#"INSERT INTO business_keys AS old (tenant, tool, digest, call_id, task_id, arguments_digest, outcome, expires_at)
                   VALUES ($1, $2, $3, $4, $5, $6, $7, $8)
                   ON CONFLICT (tenant, tool, digest) DO UPDATE
                   SET call_id = $4, task_id = $5, arguments_digest = $6, outcome = $7, expires_at = $8
                   WHERE $9 AND (old.outcome IS NULL OR old.outcome ^@ '{"status":"failed"')"#,
                tenant,
                tool,
                digest,
                call_id.0,
                task_id.0,
                arguments_digest,
                json::encode(outcome),
                *expires_at,
                outcome.status.happened()
            ),
            // Two people may be asked about one unconfirmed write. Whoever says that it happened prevails.
            KeyFate::Freed => sqlx::query!(
                r#"DELETE FROM business_keys WHERE tenant = $1 AND tool = $2 AND digest = $3 AND call_id = $4
                   AND (outcome IS NULL OR outcome ^@ '{"status":"failed"')"#,
                tenant,
                tool,
                digest,
                call_id.0
            ),
        };
        self.db.run(|c| statement.execute(c)).await.map(drop)
    }

    pub async fn commit(mut self) -> Result<()> {
        if !self.rows.is_empty() && rows::save(&mut self.db, &self.rows).await?.contains(&false) {
            return Err(Error::corrupt("a task changed while it was locked"));
        }
        let xid = sqlx::query_scalar!("SELECT pg_current_xact_id_if_assigned()::text");
        let xid = self.db.run(|c| xid.fetch_one(c)).await?;
        if let Err(error) = self.db.end_with("COMMIT").await {
            match xid {
                Some(xid) if self.core.has_committed(&xid).await => {}
                _ => return Err(error),
            }
        }
        self.core.hand_over(self.outbox.into_iter());
        self.created.iter().chain(&self.rows).for_each(|rows| rows.committed(self.core));
        Ok(())
    }

    /// Commits, and says how many tasks changed.
    pub async fn commit_changes(self) -> Result<usize> {
        match self.rows.len() {
            0 => self.rollback().await.map(|()| 0),
            count => self.commit().await.map(|()| count),
        }
    }

    pub async fn rollback(self) -> Result<()> {
        self.db.end_with("ROLLBACK").await
    }
}
