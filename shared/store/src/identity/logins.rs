//! Looks up the keys that requests bring.

use leasehold_engine::access::{KeyUsed, Principal};

use super::{authenticated::Authenticated, grants};
use crate::db::{batch::Batch, codec::parse, core::Core, error::Result};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum KeyKind {
    /// Sent as a bearer token.
    Api,
    /// Sent as a bearer token, to one gateway. A search for this kind also finds `Api` keys.
    Gateway,
    /// Kept in a browser's cookie.
    Session,
    /// Part of a sign-in link. Only `dev` makes one.
    Link,
}

impl KeyKind {
    pub(super) fn as_str(self) -> &'static str {
        match self {
            Self::Api => "api",
            Self::Gateway => "gateway",
            Self::Session => "session",
            Self::Link => "link",
        }
    }
}

/// Keys, looked up together.
pub(crate) struct Logins;

impl Batch for Logins {
    type Item = (KeyKind, Vec<u8>);
    type Answer = Option<Authenticated>;

    async fn run(core: &Core, keys: &[Self::Item]) -> Result<Vec<Self::Answer>> {
        let hashes: Vec<_> = keys.iter().map(|(_, hash)| hash.clone()).collect();
        let statement = sqlx::query!(
            r#"SELECT k.id, k.sha256, k.kind, k.gateway, u.tenant, u.name, u.roles, u.permissions, clock_timestamp() AS "now!",
                coalesce(k.last_used_at < now() - interval '1 minute', true) AS "is_use_news!",
                (SELECT max_queued FROM tenants WHERE name = u.tenant), (SELECT generation FROM catalog) AS "generation!",
                used.id AS "used_id?", used.made_by AS "made_by?"
            FROM keys k CROSS JOIN LATERAL (SELECT * FROM users WHERE tenant = k.tenant AND name = k.user_name LIMIT 1) u
            LEFT JOIN LATERAL (
                SELECT id, coalesce(made_by, CASE WHEN made_by_api THEN 'unknown' ELSE 'database' END) AS made_by
                FROM keys WHERE id = CASE k.kind WHEN 'gateway' THEN k.id ELSE coalesce(k.parent, k.id) END AND kind <> 'session' LIMIT 1
            ) used ON true
            WHERE k.sha256 = ANY ($1) AND u.active AND NOT EXISTS (
                SELECT FROM keys WHERE id = ANY (ARRAY[k.id, k.parent]) AND (revoked_at IS NOT NULL OR expires_at <= now())
            )"#,
            &hashes
        );
        let mut db = core.pool.session("checking keys").await?;
        let rows = db.run(|c| statement.fetch_all(c)).await?;
        // To the minute, so that a busy key does not cost a write for each request.
        let used: Vec<_> = rows.iter().filter(|row| row.is_use_news).map(|row| row.id).collect();
        if !used.is_empty() {
            let note = sqlx::query!(
                "UPDATE keys SET last_used_at = now() WHERE id = ANY (ARRAY(SELECT id FROM keys WHERE id = ANY ($1) FOR NO KEY UPDATE SKIP LOCKED))",
                &used
            );
            db.run(|c| note.execute(c)).await?;
        }
        let catalog = core.catalog(&mut db, rows.first().map_or(0, |row| row.generation)).await?;
        let answers = keys.iter().map(|(kind, hash)| {
            // An API key is good wherever a gateway's is.
            let fits = |found: &str| found == kind.as_str() || (*kind, found) == (KeyKind::Gateway, "api");
            let Some(row) = rows.iter().find(|row| row.sha256 == *hash && fits(&row.kind)) else {
                return Ok(None);
            };
            let grants = grants::from_columns(&row.roles, &row.permissions, true);
            let key = row.used_id.zip(row.made_by.clone()).map(|(id, made_by)| KeyUsed { id: id.into(), made_by });
            let principal = Principal { tenant: parse(&row.tenant)?, user: parse(&row.name)?, grants, via: None, key };
            let max_queued = row.max_queued.map(|max| max as u32);
            let gateway = row.gateway.as_deref().map(parse).transpose()?;
            Ok(Some(Authenticated { principal, catalog: catalog.clone(), now: row.now, max_queued, gateway }))
        });
        answers.collect()
    }
}
