//! Finds threads, and reads their turns and messages.

use leasehold_base::{
    file::FileRef,
    id::{Tag, TaskId, UserName},
    refusal::Refusal,
    time::Time,
};
use leasehold_engine::{
    access::Principal,
    model::{
        review::Review,
        thread::{Speaker, ThreadMessage},
    },
};
use leasehold_wire::thread::{ApprovalView, Cursor, ThreadOutline, ThreadView, TurnView};
use serde::Deserialize;
use uuid::Uuid;

use crate::{
    db::{
        codec::{Codec, parse},
        column::{EVENT, REVIEW},
        error::{Refusable, Result, or_refuse},
        paging::{Listed, Paging},
        pool::Session,
    },
    identity::authenticated::Authenticated,
    store::Store,
};

/// A thread that its reader may see.
#[derive(Clone, Debug)]
pub struct VisibleThread {
    pub id: Uuid,
    pub outline: ThreadOutline,
    pub(super) open_from: i32,
}

pub(super) struct ThreadRow {
    pub id: Uuid,
    pub owner: String,
    pub key: String,
    pub agent: String,
    pub last_turn: i32,
    pub open_from: i32,
    pub created_at: Time,
    pub updated_at: Time,
}

impl ThreadRow {
    pub fn read(self) -> Result<VisibleThread> {
        let Self { id, owner, key, agent, last_turn: turns, open_from, created_at, updated_at } = self;
        let outline = ThreadOutline {
            key: parse(&key)?,
            owner: parse(&owner)?,
            agent: parse(&agent)?,
            turns,
            created_at,
            updated_at,
        };
        Ok(VisibleThread { id, outline, open_from })
    }
}

impl VisibleThread {
    /// The turns that have not ended, in order.
    pub(super) async fn open_turns(&self, db: &mut Session<'_>) -> Result<Vec<(i32, TaskId)>> {
        let statement = sqlx::query!(
            "SELECT turn, task_id FROM thread_turns
             WHERE thread_id = $1 AND turn >= $2 AND (SELECT finished_at IS NULL FROM tasks WHERE id = task_id) ORDER BY turn",
            self.id,
            self.open_from
        );
        Ok(db.run(|c| statement.fetch_all(c)).await?.into_iter().map(|row| (row.turn, row.task_id.into())).collect())
    }
}

/// From the data of its event. Also gives the last step that had been decided.
pub(super) fn read_message(codec: &Codec, task: Uuid, at: Time, data: &str) -> Result<(ThreadMessage, u32)> {
    #[derive(Deserialize)]
    struct Data {
        id: Uuid,
        role: Speaker,
        content: String,
        #[serde(default)]
        files: Vec<FileRef>,
        step: u32,
    }
    let Data { id, role, content, files, step } = codec.open(EVENT, task, data)?;
    Ok((ThreadMessage { id, role, content, files, task_id: task.into(), at }, step))
}

impl Store {
    /// The user's own, unless another owner is named.
    pub async fn thread(&self, by: &Principal, owner: Option<&UserName>, key: &Tag) -> Refusable<VisibleThread> {
        let owner = owner.unwrap_or(&by.user);
        or_refuse!(by.may_see("thread", &by.tenant, owner));
        let statement = sqlx::query_as!(
            ThreadRow,
            "SELECT id, owner, key, agent, last_turn, open_from, created_at, updated_at FROM threads
             WHERE tenant = $1 AND owner = $2 AND key = $3",
            &*by.tenant,
            &**owner,
            &**key
        );
        let row = self.core.pool.session("reading a thread").await?.run(|c| statement.fetch_optional(c)).await?;
        Ok(row.map(ThreadRow::read).transpose()?.ok_or_else(|| Refusal::not_found("thread")))
    }

    /// Newest first.
    pub async fn threads(
        &self,
        by: &Principal,
        owner: Option<&UserName>,
        paging: Paging<Uuid>,
    ) -> Refusable<Vec<VisibleThread>> {
        let owner = owner.unwrap_or(&by.user);
        or_refuse!(by.may_see("user", &by.tenant, owner));
        let statement = sqlx::query_as!(
            ThreadRow,
            "SELECT id, owner, key, agent, last_turn, open_from, created_at, updated_at FROM threads
             WHERE tenant = $1 AND owner = $2 AND id < $3 ORDER BY id DESC LIMIT $4",
            &*by.tenant,
            &**owner,
            paging.after.unwrap_or(Uuid::max()),
            paging.limit as i64
        );
        let rows = self.core.pool.session("listing threads").await?.run(|c| statement.fetch_all(c)).await?;
        rows.into_iter().map(ThreadRow::read).collect::<Result<_>>().map(Ok)
    }

    /// `is_token` says that the reader has only the thread's token.
    pub async fn thread_view(
        &self,
        by: &Authenticated,
        thread: &VisibleThread,
        is_token: bool,
    ) -> Refusable<ThreadView> {
        let open = thread.open_turns(&mut self.core.pool.session("reading a thread").await?).await?;
        let cursor = Cursor { turn: open.first().map_or(thread.outline.turns + 1, |(turn, _)| *turn), seq: 0 };
        let mut view = ThreadView {
            outline: thread.outline.clone(),
            turn: None,
            queued_turns: open.len().saturating_sub(1),
            cursor,
        };
        let Some(&(_, task_id)) = open.first() else { return Ok(Ok(view)) };
        let (task, approvals) =
            (self.task_view(&by.principal, task_id).await?, self.approvals(by, task_id, is_token).await?);
        Ok(task.map(|task| {
            let waiting_for = task.reason.map(|reason| reason.code.to_string());
            view.turn = Some(TurnView { task_id, status: task.status, waiting_for, approvals });
            view
        }))
    }

    /// The open ones of a turn and of its descendants.
    pub async fn approvals(&self, by: &Authenticated, turn: TaskId, is_token: bool) -> Result<Vec<ApprovalView>> {
        let statement = sqlx::query_file!("src/threads/approvals.sql", turn.0);
        let rows = self.core.pool.session("reading approvals").await?.run(|c| statement.fetch_all(c)).await?;
        let reviews = rows.iter().map(|row| self.core.codec().open::<Review>(REVIEW, row.task_id, &row.body));
        let shown =
            reviews.collect::<Result<Vec<_>>>()?.into_iter().filter_map(|review| review.shown_to(&by.principal).ok());
        Ok(shown.filter_map(|review| ApprovalView::new(&review, &by.principal, &by.catalog, is_token)).collect())
    }

    /// The first that is still stored, from this one on.
    pub async fn turn_from(&self, thread: &VisibleThread, turn: i32) -> Result<Option<(i32, TaskId)>> {
        let statement = sqlx::query!(
            "SELECT turn, task_id FROM thread_turns WHERE thread_id = $1 AND turn >= $2 ORDER BY turn LIMIT 1",
            thread.id,
            turn
        );
        let row = self.core.pool.session("looking for a turn").await?.run(|c| statement.fetch_optional(c)).await?;
        Ok(row.map(|row| (row.turn, row.task_id.into())))
    }

    /// The `seq` and the step of this speaker's last message in the task, up to that event. Both are 0 without one.
    pub async fn last_message(&self, task: TaskId, speaker: Speaker, seq: i64) -> Result<(i64, u32)> {
        let statement = sqlx::query!(
            r#"SELECT seq, at, data FROM messages m, LATERAL (SELECT at, data FROM events WHERE task_id = $1 AND seq = m.seq LIMIT 1) e
               WHERE task_id = $1 AND seq <= $2 AND id IS NOT NULL AND strpos(left(data, 80), '"role":"' || $3 || '"') > 0
               ORDER BY seq DESC LIMIT 1"#,
            task.0,
            seq,
            speaker.as_str()
        );
        let row = self.core.pool.session("reading a message").await?.run(|c| statement.fetch_optional(c)).await?;
        row.map_or(Ok((0, 0)), |row| Ok((row.seq, read_message(self.core.codec(), task.0, row.at, &row.data)?.1)))
    }

    /// The turn of this thread that the task is, or descends from.
    pub async fn turn_of(&self, thread: &VisibleThread, task: TaskId) -> Result<Option<TaskId>> {
        let statement = sqlx::query_scalar!(
            "WITH RECURSIVE above (id) AS (
                SELECT $1::uuid UNION ALL SELECT (SELECT parent FROM tasks WHERE id = above.id) FROM above WHERE id IS NOT NULL
            )
            SELECT task_id FROM thread_turns WHERE task_id = ANY (ARRAY(TABLE above)) AND thread_id = $2",
            task.0,
            thread.id
        );
        Ok(self.core.pool.session("looking for a turn").await?.run(|c| statement.fetch_optional(c)).await?.map(TaskId))
    }

    /// For watchers: how many turns each of these threads has had.
    pub async fn turn_counts(&self, threads: &[Uuid]) -> Result<Vec<(Uuid, i32)>> {
        let statement = sqlx::query!("SELECT id, last_turn FROM threads WHERE id = ANY ($1)", threads);
        let rows = self.core.pool.session("watching threads").await?.run(|c| statement.fetch_all(c)).await?;
        Ok(rows.into_iter().map(|row| (row.id, row.last_turn)).collect())
    }

    /// Each with its position, oldest or newest first. Those of an erased turn are left out.
    pub async fn messages(
        &self,
        thread: &VisibleThread,
        paging: Paging<i64>,
        is_newest_first: bool,
    ) -> Result<Listed<(i64, ThreadMessage)>> {
        let (above, below) = if is_newest_first { (None, paging.after) } else { (paging.after, None) };
        let statement = sqlx::query_file!(
            "src/threads/messages.sql",
            thread.id,
            above.unwrap_or(0),
            below.unwrap_or(i64::MAX),
            is_newest_first,
            paging.limit as i64,
            paging.max_bytes()
        );
        let rows = self.core.pool.session("reading messages").await?.run(|c| statement.fetch_all(c)).await?;
        Listed::read(rows, |row| {
            Some(
                read_message(self.core.codec(), row.task_id, row.at, &row.data?)
                    .map(|(message, _)| (row.position, message)),
            )
        })
    }
}
