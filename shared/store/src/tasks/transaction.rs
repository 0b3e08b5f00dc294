//! The way to change tasks under their row locks: lock, read, let the engine decide, write, commit.

use std::time::Duration;

use leasehold_base::{file, id::TaskId, refusal::Refusal};
use leasehold_engine::{
    commands::{Command, LeaseAction, Transition},
    model::{
        change::{Change, NewTask},
        outbox::Message,
        protocol::ChildOutcome,
        task::Task,
    },
};
use leasehold_wire::cloud_event::Publication;
use uuid::Uuid;

use super::{
    business_keys, history,
    insert::{self, NewRows},
    load::Depth,
    rows::{CommonRows, OutgoingRow},
    save::{self, ChangedRows, ExpectedVersion},
    signals,
    snapshot::Snapshot,
};
use crate::{
    db::{
        column,
        core::Core,
        error::{Error, Refusable, Result},
        pool::Session,
    },
    files::{
        links::{self, Said},
        read::Reach,
    },
    limits::allowances,
    outbox::row::OutboxRow,
};

pub(crate) struct Transaction<'a> {
    pub core: &'a Core,
    pub db: Session<'a>,
    /// Written together, just before the commit.
    rows: Vec<ChangedRows>,
    created: Vec<CommonRows>,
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
        let mut loaded = self.core.load_some(&mut self.db, &mut &ids[..], Depth::Whole).await?;
        loaded.pop().map(|(_, snapshot)| snapshot).transpose()
    }

    /// Applies the messages that were waiting for a task. Once its last child has ended, it is told how they all did.
    pub async fn receive(&mut self, snapshot: &mut Snapshot, messages: &[Message]) -> Result<()> {
        let (expected, id, parent) = (ExpectedVersion::locked(&snapshot.task), snapshot.task.id, snapshot.task.parent);
        let mut transition = snapshot.transition()?;
        for message in messages {
            if let Message::Steer(said) = message {
                links::link(&mut self.db, (id, Said::No), Reach::Tasks(parent.as_slice()), &said.file_ids()).await?;
            }
            transition.apply(Command::Receive { message }).map_err(Error::corrupt)?;
        }
        if let Some(children) = transition.ended_children() {
            let ids: Vec<_> = children.iter().map(|id| id.0).collect();
            let outcome = |Task { id: task_id, status, progress, .. }| {
                let (output, reason) = (progress.output, progress.outcome.reason);
                ChildOutcome { task_id, status, output, reason }.within_share(ids.len())
            };
            let outcomes = self.core.load_each(&mut self.db, &ids, Depth::Row, outcome).await?;
            for child in &outcomes {
                let named = file::named_in(child.output.text());
                links::link(&mut self.db, (id, Said::No), Reach::Tasks(&[child.task_id]), &named).await?;
            }
            transition.apply(Command::ChildrenEnded { outcomes: &outcomes }).map_err(Error::corrupt)?;
        }
        let mut change = transition.finish(LeaseAction::Outside);
        self.save(snapshot, expected, change.as_mut()).await
    }

    /// Applies the same command to as many of these tasks as can be loaded at once, and gives those. The caller has
    /// locked them.
    pub async fn change_some<'i>(
        &mut self,
        ids: &'i [Uuid],
        lease_action: LeaseAction,
        command: Command<'_>,
    ) -> Result<&'i [Uuid]> {
        let mut rest = ids;
        for mut snapshot in self.core.load_readable(&mut self.db, &mut rest, Depth::Whole).await? {
            match self.change(&mut snapshot, lease_action, |transition| transition.apply(command)).await {
                Err(error @ Error::Corrupt(_)) => self.core.task_sweeper.leave_out(snapshot.task.id.0, &error),
                other => drop(other?),
            }
        }
        Ok(&ids[..ids.len() - rest.len()])
    }

    pub async fn change<R>(
        &mut self,
        snapshot: &mut Snapshot,
        lease_action: LeaseAction,
        apply: impl FnOnce(&mut Transition) -> R,
    ) -> Result<R> {
        let expected = ExpectedVersion::locked(&snapshot.task);
        let mut transition = snapshot.transition()?;
        let answer = apply(&mut transition);
        let mut change = transition.finish(lease_action);
        self.save(snapshot, expected, change.as_mut()).await?;
        Ok(answer)
    }

    pub(super) async fn save(
        &mut self,
        snapshot: &mut Snapshot,
        expected: ExpectedVersion,
        change: Option<&mut Change>,
    ) -> Result<()> {
        let Some(change) = change else { return Ok(()) };
        allowances::save(&mut self.db, &mut snapshot.task, change).await?;
        let task = &snapshot.task;
        self.rows.push(ChangedRows::new(self.core, snapshot, expected, change));
        signals::save(&mut self.db, task, change).await?;
        super::untrusted_reads::save(&mut self.db, task, &change.untrusted_reads).await?;
        super::messages::save(&mut self.db, task, change).await?;
        for key in &change.business_keys {
            business_keys::save(&mut self.db, task, key).await?;
        }
        self.create(&change.new_tasks).await
    }

    pub async fn create(&mut self, tasks: &[NewTask]) -> Result<()> {
        if !tasks.is_empty() {
            self.insert(tasks.iter().map(|new| NewRows::new(self.core, new, None)).collect()).await?;
        }
        for NewTask { task, change, steps_from } in tasks {
            super::messages::save(&mut self.db, task, change).await?;
            if let Some(parent) = task.parent {
                let named = file::named_in(task.spec.input.text());
                links::link(&mut self.db, (task.id, Said::No), Reach::Tasks(&[parent]), &named).await?;
            }
            if let Some((original, _)) = task.spec.derived_from() {
                links::inherit(&mut self.db, task.id, original).await?;
            }
            let Some(original) = steps_from else { continue };
            history::copy_steps(&mut self.db, *original, task).await?;
            self.rows.push(ChangedRows::of_fork(self.core, task, &change.calls));
        }
        Ok(())
    }

    /// Whether all were created. If not, an idempotency key is taken, and the caller must not commit.
    pub(super) async fn insert(&mut self, all: Vec<NewRows>) -> Result<bool> {
        let created = insert::insert(&mut self.db, &all).await?;
        self.created.extend(all.into_iter().map(|new| new.common));
        Ok(!created.contains(&false))
    }

    /// Writes the outbox rows and deliveries that go with no task's change.
    pub async fn send(&mut self, publication: &Publication) -> Result<()> {
        for row in publication.outbox.iter().filter_map(|outgoing| self.core.outbox_row(outgoing)) {
            let OutgoingRow { id, recipient, body } = OutgoingRow::new(self.core.codec(), &row);
            let insert =
                sqlx::query!("INSERT INTO outbox (id, recipient, body) VALUES ($1, $2, $3)", id, recipient, body);
            self.db.run(|c| insert.execute(c)).await?;
            self.outbox.push(row);
        }
        for delivery in &publication.deliveries {
            let insert = sqlx::query!(
                "INSERT INTO deliveries (id, task_id, webhook, body) VALUES ($1, $2, $3, $4)",
                delivery.id,
                delivery.about.task_id.map(|id| id.0),
                &*delivery.webhook,
                self.core.codec().seal(column::DELIVERY, delivery.id, delivery)
            );
            self.db.run(|c| insert.execute(c)).await?;
        }
        Ok(())
    }

    pub async fn commit(mut self) -> Result<()> {
        if !self.rows.is_empty() && save::save(&mut self.db, self.rows.iter().collect()).await?.contains(&false) {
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
        self.created.iter().chain(self.rows.iter().map(|rows| &rows.common)).for_each(|rows| rows.committed(self.core));
        Ok(())
    }

    /// Commits unless the answer is a refusal.
    pub async fn conclude<T>(self, answer: Result<T, Refusal>) -> Refusable<T> {
        if answer.is_ok() { self.commit().await } else { self.rollback().await }.map(|()| answer)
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
