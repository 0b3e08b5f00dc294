//! Keeps this process's copy of the definitions current.

use std::sync::{Arc, PoisonError};

use leasehold_base::time::Time;
use leasehold_definitions::catalog::Catalog;

use crate::{
    db::{
        codec::{decode, parse},
        core::Core,
        error::Result,
        pool::Session,
    },
    store::Store,
};

impl Core {
    /// A catalog that is at least as new as `generation`. Only what is newer than the copy in memory is read.
    pub(crate) async fn catalog(&self, db: &mut Session<'_>, generation: i64) -> Result<Arc<Catalog>> {
        let known = self.catalog.read().unwrap_or_else(PoisonError::into_inner).clone();
        if let Some(known) = known.as_ref().filter(|known| known.generation >= generation) {
            return Ok(known.clone());
        }
        let mut catalog = known.as_deref().cloned().unwrap_or_default();
        let newer = sqlx::query!(
            r#"SELECT c.generation, oldest_format, public_url, data_key, d.kind AS "kind?", d.name AS "name?", d.body,
                   (SELECT coalesce(json_object_agg(agent, rollouts), '{}') FROM rollouts)::text AS "rollouts!"
               FROM compatibility, catalog c LEFT JOIN definitions d ON d.generation > $1 ORDER BY d.generation"#,
            catalog.generation
        );
        let rows = db.run(|c| newer.fetch_all(c)).await?;
        if rows.iter().any(|row| row.data_key.is_some()) {
            self.codec().update(self.keyring.read(db).await?.keys);
            catalog.idempotency_salt = Some(self.codec().keyed("idempotency keys"));
        }
        catalog.rollouts = rows.first().map(|row| decode(&row.rollouts)).transpose()?.unwrap_or_default();
        for row in rows {
            (catalog.generation, catalog.keeps_format_1) = (row.generation, row.oldest_format == 1);
            catalog.public_url = row.public_url;
            // A kind that a later version has added means nothing to this one.
            let Some((kind, name)) = row.kind.and_then(|kind| kind.parse().ok()).zip(row.name) else { continue };
            if let Some(unreadable) = catalog.push_stored(kind, parse(&name)?, row.body.as_deref()) {
                tracing::warn!("{unreadable}");
            }
        }
        let mut shared = self.catalog.write().unwrap_or_else(PoisonError::into_inner);
        shared.take_if(|shared| shared.generation < catalog.generation);
        Ok(shared.get_or_insert_with(|| catalog.into()).clone())
    }
}

/// Makes every process read the catalog again, and every checkpoint from memory miss.
pub(crate) async fn raise_generation(db: &mut Session<'_>) -> Result<()> {
    db.run(|c| sqlx::query!("UPDATE catalog SET generation = generation + 1").execute(c)).await.map(drop)
}

impl Store {
    /// An address that is only the one listened on does not replace one that was stated.
    pub async fn record_public_url(&self, url: &str, is_stated: bool) -> Result<()> {
        let record = sqlx::query!(
            "UPDATE catalog SET public_url = $1, is_url_stated = $2, generation = generation + 1
             WHERE (public_url, is_url_stated) IS DISTINCT FROM ($1, $2) AND ($2 OR NOT is_url_stated)",
            url,
            is_stated
        );
        self.core.pool.session("recording the console's address").await?.run(|c| record.execute(c)).await.map(drop)
    }

    /// As of now.
    pub async fn catalog(&self) -> Result<Arc<Catalog>> {
        Ok(self.catalog_and_time().await?.0)
    }

    pub async fn catalog_and_time(&self) -> Result<(Arc<Catalog>, Time)> {
        let mut db = self.core.pool.session("reading the definitions").await?;
        let read = sqlx::query!(r#"SELECT generation, clock_timestamp() AS "now!" FROM catalog"#);
        let row = db.run(|c| read.fetch_one(c)).await?;
        Ok((self.core.catalog(&mut db, row.generation).await?, row.now))
    }
}
