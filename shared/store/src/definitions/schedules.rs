//! Where each schedule stands. An occurrence's task and the step to the next occurrence commit together, under the
//! schedule's row lock, so there is one task for each however many reapers run.

use std::sync::Arc;

use leasehold_base::{
    id::{Name, TaskId},
    refusal::Refusal,
    time::Time,
};
use leasehold_definitions::{
    catalog::Catalog,
    definition::{Definition, Kind},
    files::draft::Difference,
    schedule::{Overlap, Schedule},
};
use leasehold_engine::{
    access::{Actor, Grants, Principal},
    commands::{Context, scheduled_task},
    model::{
        audit::AuditRecord,
        change::NewTask,
        outbox::{Message, Outgoing},
        reason::{Reason, ReasonCode},
        task::Task,
    },
};
use leasehold_wire::cloud_event::{EventPublisher, EventSubject, Publication};
use uuid::Uuid;

use crate::{
    audit::{self, AuditScope},
    db::{
        codec::{self, decode, parse},
        error::{Refusable, Result},
        sweeper::Pick,
    },
    identity::grants,
    store::Store,
    tasks::transaction::Transaction,
};

#[derive(Clone, Debug)]
pub struct ScheduleState {
    pub name: Name,
    pub next_at: Option<Time>,
    pub paused: bool,
    pub last_task: Option<TaskId>,
    /// Why the last occurrence started no task.
    pub last_problem: Option<Reason>,
}

/// Brings a schedule's row in line with its new definition.
pub(crate) async fn follow(tx: &mut Transaction<'_>, change: &Difference) -> Result<()> {
    let name = &*change.name;
    let Some(Definition::Schedule(schedule)) = &change.definition else {
        return tx.db.run(|c| sqlx::query!("DELETE FROM schedules WHERE name = $1", name).execute(c)).await.map(drop);
    };
    // The time is read under the lock, or an occurrence that a reaper has just run could be next again.
    let lock = sqlx::query!(
        r#"INSERT INTO schedules (name) VALUES ($1) ON CONFLICT (name) DO UPDATE SET name = $1
           RETURNING next_at, clock_timestamp() AS "now!""#,
        name
    );
    let row = tx.db.run(|c| lock.fetch_one(c)).await?;
    let keeps_timing = !change.changed.iter().any(|key| ["cron", "timezone"].contains(&key.as_str()));
    let kept = row.next_at.filter(|at| keeps_timing && schedule.until.is_none_or(|until| *at <= until));
    let next_at = kept.or_else(|| schedule.after(row.now).next());
    let update = sqlx::query!("UPDATE schedules SET next_at = $2 WHERE name = $1", name, next_at);
    tx.db.run(|c| update.execute(c)).await.map(drop)
}

impl Store {
    /// Deals with one schedule whose time has come. Says whether there was one.
    pub async fn fire_schedule(&self) -> Result<bool> {
        let fire = |pick: Arc<Pick<String>>| async move { self.fire_one(&pick).await.map(usize::from) };
        Ok(self.core.schedule_sweeper.sweep(1, fire).await? > 0)
    }

    async fn fire_one(&self, pick: &Pick<String>) -> Result<bool> {
        // One that cannot be read stays due, and must not stand in the way of the others.
        let catalog = self.catalog().await?;
        let unreadable = catalog.all_unreadable().filter(|it| it.kind == Kind::Schedule);
        let unreadable: Vec<_> = unreadable.map(|it| it.name.to_string()).chain(pick.except.clone()).collect();
        let mut tx = self.core.begin("running a schedule").await?;
        let due = sqlx::query!(
            r#"SELECT name, next_at AS "next_at!", open_tasks, clock_timestamp() AS "now!" FROM schedules
               WHERE NOT paused AND next_at <= statement_timestamp() AND name <> ALL ($1)
               ORDER BY next_at LIMIT 1 FOR UPDATE SKIP LOCKED"#,
            &unreadable
        );
        let Some(row) = tx.db.run(|c| due.fetch_optional(c)).await? else { return tx.rollback().await.map(|()| false) };
        pick.took(std::slice::from_ref(&row.name));
        let facts = sqlx::query!(
            r#"SELECT generation, ARRAY(SELECT id FROM tasks WHERE id = ANY ($1) AND finished_at IS NULL) AS "open!" FROM catalog"#,
            &row.open_tasks
        );
        let facts = tx.db.run(|c| facts.fetch_one(c)).await?;
        let (name, catalog) = (parse::<Name>(&row.name)?, self.core.catalog(&mut tx.db, facts.generation).await?);
        let Some((_, schedule)) = catalog.schedule(&name) else { return tx.rollback().await.map(|()| false) };

        let started = match (schedule.due(row.next_at, row.now), facts.open.first(), schedule.overlap) {
            (None, ..) => Err(Reason::new(ReasonCode::Missed, "no reaper ran at the time")),
            (_, Some(id), Overlap::Skip) => {
                Err(Reason::new(ReasonCode::Overlap, format!("the task {id} had not ended")))
            }
            (Some(occurrence), _, overlap) => {
                match new_task(&mut tx, &catalog, (&name, schedule), occurrence, row.now, None).await? {
                    Ok(new) => {
                        for to in facts.open.iter().copied().map(TaskId).filter(|_| overlap == Overlap::Replace) {
                            let reason =
                                Reason::new(ReasonCode::Replaced, "the schedule's next occurrence replaced it");
                            let outbox = vec![Outgoing::Message { to, message: Message::Cancel { reason } }];
                            tx.send(&Publication { outbox, ..Publication::default() }).await?;
                        }
                        tx.create(std::slice::from_ref(&new)).await?;
                        Ok(new.task.id.0)
                    }
                    Err(refusal) => {
                        tracing::error!(schedule = %name, "an occurrence could not start: {refusal}");
                        let reason = Reason::of_error(refusal.code, refusal.message);
                        let data = serde_json::json!({"schedule": name, "occurrence": occurrence, "reason": reason});
                        let publisher = EventPublisher { now: row.now, catalog: &catalog, new_id: Uuid::now_v7 };
                        let about = EventSubject::schedule(&name, schedule);
                        tx.send(&publisher.publish_one("schedule.failed", &about, data)).await?;
                        Err(reason)
                    }
                }
            }
        };
        let open: Vec<_> = facts.open.iter().chain(&started).copied().collect();
        let advance =
            sqlx::query!(
            "UPDATE schedules SET next_at = $2, last_task = coalesce($3, last_task), last_problem = $4, open_tasks = $5
             WHERE name = $1",
            &*name,
            schedule.after(row.now).next(),
            started.as_ref().ok(),
            started.as_ref().err().map(codec::encode), &open );
        tx.db.run(|c| advance.execute(c)).await?;
        tx.commit().await.map(|()| true)
    }

    /// Starts a task now, whatever the overlap policy and even if the schedule is paused.
    pub async fn run_schedule(
        &self,
        by: &Principal,
        catalog: &Catalog,
        schedule: (&Name, &Schedule),
        now: Time,
    ) -> Refusable<Task> {
        let mut tx = self.core.begin("running a schedule").await?;
        let new = match new_task(&mut tx, catalog, schedule, now, now, Some(by.actor_in(&schedule.1.tenant))).await? {
            Ok(new) => new,
            Err(refusal) => return tx.conclude(Err(refusal)).await,
        };
        let note = sqlx::query!(
            "UPDATE schedules SET last_task = $2, open_tasks = open_tasks || $2::uuid, last_problem = NULL WHERE name = $1",
            &**schedule.0,
            new.task.id.0
        );
        tx.db.run(|c| note.execute(c)).await?;
        tx.create(std::slice::from_ref(&new)).await?;
        tx.commit().await.map(|()| Ok(new.task))
    }

    /// Why running it now would be refused.
    pub async fn why_not_run(
        &self,
        catalog: &Catalog,
        schedule: (&Name, &Schedule),
        now: Time,
    ) -> Result<Option<Refusal>> {
        let mut tx = self.core.begin("trying a schedule").await?;
        let new = new_task(&mut tx, catalog, schedule, now, now, None).await?;
        tx.rollback().await.map(|()| new.err())
    }

    /// What a schedule missed while it was paused is not made up for.
    pub async fn set_schedule_paused(
        &self,
        by: &Principal,
        (name, schedule): (&Name, &Schedule),
        paused: bool,
        now: Time,
    ) -> Result<()> {
        let statement = sqlx::query!(
            "UPDATE schedules SET paused = $2, next_at = $3 WHERE name = $1 AND paused <> $2",
            &**name,
            paused,
            schedule.after(now).next()
        );
        let mut tx = self.core.begin("pausing a schedule").await?;
        tx.db.run(|c| statement.execute(c)).await?;
        let action = if paused { "schedule.paused" } else { "schedule.resumed" };
        let record = AuditRecord::done(action, Some(by.actor_in(&schedule.tenant)), serde_json::json!({"name": name}));
        audit::record(&mut tx.db, AuditScope::about(&schedule.tenant, &schedule.user), record).await?;
        tx.commit().await
    }

    pub async fn schedules(&self) -> Result<Vec<ScheduleState>> {
        let statement =
            sqlx::query!("SELECT name, next_at, paused, last_task, last_problem FROM schedules ORDER BY name");
        let rows = self.core.pool.session("listing schedules").await?.run(|c| statement.fetch_all(c)).await?;
        let states = rows.into_iter().map(|row| {
            let (last_task, last_problem) =
                (row.last_task.map(TaskId), row.last_problem.as_deref().map(decode).transpose()?);
            Ok(ScheduleState {
                name: parse(&row.name)?,
                next_at: row.next_at,
                paused: row.paused,
                last_task,
                last_problem,
            })
        });
        states.collect()
    }
}

async fn new_task(
    tx: &mut Transaction<'_>,
    catalog: &Catalog,
    (name, schedule): (&Name, &Schedule),
    occurrence: Time,
    now: Time,
    by: Option<Actor>,
) -> Refusable<NewTask> {
    let owner = grants::grants_of(&mut tx.db, &schedule.tenant, &schedule.user).await?.unwrap_or_else(Grants::default);
    Ok(scheduled_task((name, schedule), occurrence, by, Context { now, catalog, owner: &owner, new_id: Uuid::now_v7 }))
}
