//! Finds what a few typed characters may stand for.

use leasehold_base::id::{Tag, TaskId, UserName};
use leasehold_engine::access::Principal;
use uuid::Uuid;

use crate::{
    db::{
        codec::parse,
        error::{Refusable, or_refuse},
    },
    store::Store,
};

#[derive(Default)]
pub struct Found {
    pub tasks: Vec<TaskId>,
    pub threads: Vec<(Tag, UserName)>,
    /// Each as `name=value`.
    pub labels: Vec<String>,
}

impl Found {
    /// Of each kind.
    pub const MAX: usize = 20;
    /// How many of the latest tasks are searched for text in the middle of a label.
    pub const RECENT_TASKS: i64 = 20_000;
}

impl Store {
    /// The tasks with this id, or whose id starts or ends with these eight characters.
    pub async fn tasks_by_id(&self, by: &Principal, text: &str) -> Refusable<Vec<TaskId>> {
        let view = or_refuse!(by.listing(None));
        let short = hex::decode(text).ok().and_then(|bytes| <[u8; 4]>::try_from(bytes).ok());
        let starts = |rest| short.map(|short| Uuid::from_u128(u128::from(u32::from_be_bytes(short)) << 96 | rest));
        let whole = text.parse::<Uuid>().ok();
        let find = sqlx::query_scalar!(
            "SELECT task_id FROM briefs WHERE (substring(uuid_send(task_id) FROM 13) = $1 OR task_id BETWEEN $2 AND $3)
                AND ($4::text IS NULL OR tenant = $4) AND ($5::text IS NULL OR owner = $5)
             LIMIT $6",
            short.as_ref().map(|short| &short[..]),
            whole.or(starts(0)),
            whole.or(starts(u128::MAX >> 32)),
            view.tenant.as_deref(),
            view.owner.as_deref(),
            Found::MAX as i64
        );
        let ids = self.core.pool.search("searching for tasks", |c| Box::pin(find.fetch_all(c))).await?;
        Ok(Ok(ids.into_iter().map(TaskId).collect()))
    }

    /// Labels and threads' keys are payloads, so an operator finds only their own tenant's.
    pub async fn search(&self, by: &Principal, text: &Tag) -> Refusable<Found> {
        let mut found = match self.tasks_by_id(by, text).await? {
            Ok(tasks) => Found { tasks, ..Found::default() },
            Err(refusal) => return Ok(Err(refusal)),
        };
        let Ok(view) = by.own_listing() else { return Ok(Ok(found)) };
        let (tenant, owner, max) = (&*by.tenant, view.owner.as_deref(), Found::MAX as i64);
        let threads = sqlx::query!(
            "SELECT key, owner FROM threads WHERE tenant = $1 AND ($2::text IS NULL OR owner = $2) AND key ^@ $3 ORDER BY key LIMIT $4",
            tenant,
            owner,
            &**text,
            max
        );
        for row in self.core.pool.search("searching for threads", |c| Box::pin(threads.fetch_all(c))).await? {
            found.threads.push((parse(&row.key)?, parse(&row.owner)?));
        }
        let labels =
            sqlx::query_file_scalar!("src/search_labels.sql", tenant, owner, &**text, max, Found::RECENT_TASKS);
        found.labels = self.core.pool.search("searching for labels", |c| Box::pin(labels.fetch_all(c))).await?;
        Ok(Ok(found))
    }
}
