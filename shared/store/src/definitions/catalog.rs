//! Keeps this process's copy of the definitions current.

use std::sync::{Arc, PoisonError};

use leasehold_definitions::catalog::Catalog;

use crate::{
    db::{codec::parse, core::Core, error::Result, pool::Session},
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
            r#"SELECT c.generation, oldest_format, d.kind AS "kind?", d.name AS "name?", d.body
               FROM compatibility, catalog c LEFT JOIN definitions d ON d.generation > $1 ORDER BY d.generation"#,
            catalog.generation
        );
        for row in db.run(|c| newer.fetch_all(c)).await? {
            (catalog.generation, catalog.keeps_format_1) = (row.generation, row.oldest_format == 1);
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

impl Store {
    /// As of now.
    pub async fn catalog(&self) -> Result<Arc<Catalog>> {
        let mut db = self.core.pool.session("reading the definitions").await?;
        let generation = db.run(|c| sqlx::query_scalar!("SELECT generation FROM catalog").fetch_one(c)).await?;
        self.core.catalog(&mut db, generation).await
    }
}
