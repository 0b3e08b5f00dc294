//! Takes a user's message. The thread's lock keeps messages in order, and is taken before that of any turn.

use leasehold_base::{
    id::{Tag, TaskId},
    refusal::Refusal,
};
use leasehold_engine::{
    access::{Principal, Role},
    commands::{Command, LeaseAction, NewTurn},
    model::thread::{Said, ThreadRef},
};
use leasehold_wire::thread::{Accepted, Content, Cursor, IfBusy, NewMessage};
use uuid::Uuid;

use super::queries::{ThreadRow, VisibleThread};
use crate::{
    db::{
        column::MESSAGE_DIGEST,
        error::{Error, Refusable, Result, or_refuse},
    },
    files::{links, read::Reach},
    identity::authenticated::Authenticated,
    limits::quotas::over_quota,
    store::Store,
    tasks::{insert::Idempotency, messages::scope_of, snapshot::Snapshot, transaction::Transaction},
};

const MAX_OPEN_TURNS: usize = 100;

impl Store {
    /// Also gives the thread's id. `is_token` says that the sender has only the thread's token.
    pub async fn post_message(
        &self,
        (by, is_token): (&Authenticated, bool),
        key: &Tag,
        message: NewMessage,
        (once, traceparent): (Option<&Idempotency>, Option<String>),
    ) -> Refusable<(Uuid, Accepted)> {
        let said = or_refuse!(message.content.into_said(Uuid::now_v7()));
        let mut tx = self.core.begin("posting a message").await?;
        let posted = async {
            let thread = or_refuse!(lock_thread(&mut tx, by, key, message.agent.as_deref()).await?);
            if let Some(earlier) = posted_before(&mut tx, thread.id, once).await? {
                return Ok(earlier.map(|accepted| (thread.id, accepted)));
            }
            let agent = message.agent.as_deref().unwrap_or(&thread.outline.agent);
            let at = ThreadRef { id: thread.id, key: key.clone(), turn: thread.outline.turns + 1 };
            let turn = NewTurn {
                agent,
                thread: at,
                said: &said,
                awaits_turn: false,
                untrusted: Default::default(),
                last_version: None,
                traceparent,
            };
            let task = or_refuse!(place(&mut tx, by, &thread, turn, message.if_busy.unwrap_or(IfBusy::Queue)).await?);
            let reach = if is_token { Reach::Token(thread.id) } else { Reach::User(&by.principal) };
            Ok(accept(&mut tx, (task, reach), &said, once).await?.map(|accepted| (thread.id, accepted)))
        };
        let posted = posted.await?;
        tx.conclude(posted).await
    }

    /// Steers any task that has not ended.
    pub async fn steer_task(
        &self,
        by: &Principal,
        id: TaskId,
        content: Content,
        once: Option<&Idempotency>,
    ) -> Refusable<Accepted> {
        let said = or_refuse!(content.into_said(Uuid::now_v7()));
        let mut tx = self.core.begin("steering a task").await?;
        let steered = async {
            let mut snapshot = or_refuse!(tx.lock(id).await?.ok_or_else(|| Refusal::not_found("task")));
            let task = &snapshot.task;
            or_refuse!(
                by.may_know("task", &task.tenant, &task.owner).and_then(|()| by.may_control(&task.tenant, &task.owner))
            );
            if let Some(earlier) = posted_before(&mut tx, scope_of(task), once).await? {
                return Ok(earlier);
            }
            or_refuse!(apply(&mut tx, &mut snapshot, Command::Message { by, said: &said }).await?);
            accept(&mut tx, (id, Reach::User(by)), &said, once).await
        };
        let steered = steered.await?;
        tx.conclude(steered).await
    }
}

async fn apply(tx: &mut Transaction<'_>, snapshot: &mut Snapshot, command: Command<'_>) -> Refusable<()> {
    Ok(tx.change(snapshot, LeaseAction::Outside, |transition| transition.apply(command)).await?.map(drop))
}

/// The user's own. It is made if it does not exist and an agent is named.
pub(super) async fn lock_thread(
    tx: &mut Transaction<'_>,
    by: &Authenticated,
    key: &Tag,
    agent: Option<&str>,
) -> Refusable<VisibleThread> {
    let Principal { tenant, user, .. } = &by.principal;
    or_refuse!(by.principal.require(Role::Member));
    if let Some(agent) = agent {
        or_refuse!(NewTurn::check_agent(agent, by.context()));
        let create = sqlx::query!(
            "INSERT INTO threads (id, tenant, owner, key, agent) VALUES ($1, $2, $3, $4, $5) ON CONFLICT DO NOTHING",
            Uuid::now_v7(),
            &**tenant,
            &**user,
            &**key,
            agent
        );
        tx.db.run(|c| create.execute(c)).await?;
    }
    let lock = sqlx::query_as!(
        ThreadRow,
        "SELECT id, owner, key, agent, last_turn, open_from, created_at, updated_at FROM threads
         WHERE tenant = $1 AND owner = $2 AND key = $3 FOR NO KEY UPDATE",
        &**tenant,
        &**user,
        &**key
    );
    let thread = tx.db.run(|c| lock.fetch_optional(c)).await?.map(ThreadRow::read).transpose()?;
    Ok(thread.ok_or_else(|| Refusal::invalid("invalid_body", "`agent` is needed, since there is no such thread yet")))
}

/// Gives the task that takes the message: the running turn, or a new one.
async fn place(
    tx: &mut Transaction<'_>,
    by: &Authenticated,
    thread: &VisibleThread,
    mut turn: NewTurn<'_>,
    if_busy: IfBusy,
) -> Refusable<TaskId> {
    let (open, principal) = (thread.open_turns(&mut tx.db).await?, &by.principal);
    let last = sqlx::query_scalar!(
        "SELECT task_id FROM thread_turns WHERE thread_id = $1 ORDER BY turn DESC LIMIT 1",
        thread.id
    );
    let last = tx.db.run(|c| last.fetch_optional(c)).await?.map(TaskId);
    let note = sqlx::query!(
        "UPDATE threads SET open_from = $2, agent = $3, updated_at = now() WHERE id = $1",
        thread.id,
        open.first().map_or(turn.thread.turn, |(number, _)| *number),
        turn.agent
    );
    tx.db.run(|c| note.execute(c)).await?;

    let looked_at =
        if matches!(if_busy, IfBusy::Steer | IfBusy::Interrupt) { &open[..] } else { &open[..open.len().min(1)] };
    let mut ids: Vec<_> = looked_at.iter().map(|(_, id)| *id).chain(last).collect();
    ids.dedup();
    let mut earlier = Vec::new();
    for id in ids {
        let Some(mut snapshot) = tx.lock(id).await? else { continue };
        let takes_it = match if_busy {
            IfBusy::Queue => snapshot.task.awaits_answer(),
            IfBusy::Steer => snapshot.task.can_be_steered(),
            IfBusy::Reject if !snapshot.task.status.is_final() => {
                return Ok(Err(Refusal::conflict("thread_busy", "a turn of this thread has not ended")));
            }
            IfBusy::Reject | IfBusy::Interrupt => false,
        };
        if takes_it {
            return Ok(apply(tx, &mut snapshot, Command::Message { by: principal, said: turn.said })
                .await?
                .map(|()| id));
        }
        turn.last_version = Some(snapshot.task.agent_version).filter(|_| *snapshot.task.agent == *turn.agent);
        turn.awaits_turn = !snapshot.task.has_passed_turn_on();
        turn.untrusted.extend(snapshot.task.progress.untrusted.iter().cloned());
        earlier.push(snapshot);
    }
    if open.len() >= MAX_OPEN_TURNS && if_busy != IfBusy::Interrupt {
        return Ok(Err(Refusal::over_quota(format!("a thread may have {MAX_OPEN_TURNS} turns that have not ended"))));
    }

    let (number, awaits_turn) = (turn.thread.turn, turn.awaits_turn);
    let new = or_refuse!(turn.admit(principal, by.context()));
    let (id, just_before) = (new.task.id, earlier.last().map(|it| it.task.id).filter(|_| awaits_turn));
    for snapshot in &mut earlier {
        let (next, interrupts) =
            (Some(id).filter(|_| just_before == Some(snapshot.task.id)), if_busy == IfBusy::Interrupt);
        if next.is_some() || interrupts {
            apply(tx, snapshot, Command::MakeWay { by: principal, next, interrupts }).await?.map_err(Error::corrupt)?;
        }
    }
    tx.create(&[new]).await?;
    let add = sqlx::query!(
        "WITH counted AS (UPDATE threads SET last_turn = $2 WHERE id = $1) INSERT INTO thread_turns VALUES ($1, $2, $3)",
        thread.id,
        number,
        id.0
    );
    tx.db.run(|c| add.execute(c)).await?;
    Ok(over_quota(tx, by).await?.map_or(Ok(id), Err))
}

async fn accept(
    tx: &mut Transaction<'_>,
    (task, reach): (TaskId, Reach<'_>),
    said: &Said,
    once: Option<&Idempotency>,
) -> Refusable<Accepted> {
    or_refuse!(links::attach(&mut tx.db, (task, links::Said::Yes), reach, &said.file_ids()).await?);
    let mark = sqlx::query!(
        "UPDATE messages SET idempotency_key = $3, request_digest = $4 WHERE task_id = $1 AND id = $2 RETURNING turn, seq",
        task.0,
        said.id,
        once.map(|once| &*once.key),
        once.map(|once| tx.core.codec().seal_text(MESSAGE_DIGEST, task, once.request_digest.clone()))
    );
    let row = tx.db.run(|c| mark.fetch_one(c)).await?;
    Ok(Ok(Accepted { id: said.id, task_id: task, cursor: row.turn.map(|turn| Cursor { turn, seq: row.seq - 1 }) }))
}

async fn posted_before(
    tx: &mut Transaction<'_>,
    scope: Uuid,
    once: Option<&Idempotency>,
) -> Result<Option<Result<Accepted, Refusal>>> {
    let Some(once) = once else { return Ok(None) };
    let statement = sqlx::query!(
        r#"SELECT id AS "id!", task_id, turn, seq, request_digest FROM messages WHERE scope = $1 AND idempotency_key = $2"#,
        scope,
        &*once.key
    );
    let Some(row) = tx.db.run(|c| statement.fetch_optional(c)).await? else { return Ok(None) };
    let earlier =
        tx.core.codec().open_text(MESSAGE_DIGEST, row.task_id, row.request_digest.as_deref().unwrap_or_default())?;
    let cursor = row.turn.map(|turn| Cursor { turn, seq: row.seq - 1 });
    Ok(Some(once.check(&earlier).map(|()| Accepted { id: row.id, task_id: row.task_id.into(), cursor })))
}
