//! What is remembered about a user. Only they, and their own tasks, reach it.

use leasehold_base::{
    id::{Name, Tenant, UserName},
    refusal::Refusal,
};
use leasehold_definitions::built_in::{MAX_MEMORIES, MAX_MEMORY_CHARS};
use leasehold_engine::model::thread::Memory;

use crate::{
    db::{
        codec::parse,
        column::MEMORY,
        error::{Refusable, Result},
    },
    store::Store,
};

type Owner<'a> = (&'a Tenant, &'a UserName);

impl Store {
    /// By name.
    pub async fn memories(&self, (tenant, user): Owner<'_>) -> Result<Vec<Memory>> {
        let statement = sqlx::query!(
            "SELECT name, content, updated_at FROM memories WHERE tenant = $1 AND owner = $2 ORDER BY name",
            &**tenant,
            &**user
        );
        let rows = self.core.pool.session("reading memories").await?.run(|c| statement.fetch_all(c)).await?;
        rows.iter()
            .map(|row| {
                let content = self.core.codec().open(MEMORY, format!("{tenant} {user} {}", row.name), &row.content)?;
                Ok(Memory { name: parse(&row.name)?, content, updated_at: row.updated_at })
            })
            .collect()
    }

    pub async fn remember(&self, (tenant, user): Owner<'_>, name: Name, content: String) -> Refusable<Memory> {
        if !(1..=MAX_MEMORY_CHARS).contains(&content.chars().count()) {
            return Ok(Err(Refusal::invalid(
                "invalid_body",
                format!("a memory has 1 to {MAX_MEMORY_CHARS} characters"),
            )));
        }
        let mut tx = self.core.begin("storing a memory").await?;
        let lock = sqlx::query!(
            "SELECT name FROM users WHERE tenant = $1 AND name = $2 FOR NO KEY UPDATE",
            &**tenant,
            &**user
        );
        tx.db.run(|c| lock.fetch_all(c)).await?;
        let store = sqlx::query_scalar!(
            "INSERT INTO memories (tenant, owner, name, content) SELECT $1::text, $2::text, $3::text, $4
             WHERE (SELECT count(*) FROM memories WHERE tenant = $1 AND owner = $2 AND name <> $3) < $5
             ON CONFLICT (tenant, owner, name) DO UPDATE SET content = excluded.content, updated_at = now() RETURNING updated_at",
            &**tenant,
            &**user,
            &*name,
            self.core.codec().seal(MEMORY, format!("{tenant} {user} {name}"), &content),
            MAX_MEMORIES
        );
        let stored =
            tx.db.run(|c| store.fetch_optional(c)).await?.map(|updated_at| Memory { name, content, updated_at });
        tx.conclude(stored.ok_or_else(|| Refusal::over_quota(format!("a user may have {MAX_MEMORIES} memories")))).await
    }

    pub async fn forget(&self, (tenant, user): Owner<'_>, name: &Name) -> Refusable<()> {
        let statement = sqlx::query!(
            "DELETE FROM memories WHERE tenant = $1 AND owner = $2 AND name = $3",
            &**tenant,
            &**user,
            &**name
        );
        let done = self.core.pool.session("deleting a memory").await?.run(|c| statement.execute(c)).await?;
        Ok(if done.rows_affected() > 0 { Ok(()) } else { Err(Refusal::not_found("memory")) })
    }
}
