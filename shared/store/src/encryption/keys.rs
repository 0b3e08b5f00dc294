//! Makes, wraps and retires data keys. Each change raises the catalog's generation, which is how processes learn of it.

use std::time::Duration;

use leasehold_base::id::Tenant;
use leasehold_engine::model::audit::AuditRecord;

use crate::{
    audit::{self, AuditScope},
    db::{
        cipher::{EncryptionKeys, Key},
        codec::{DIGEST_KEY, KEYED, parse},
        error::{Error, Result},
        keyring::Keyring,
        pool::Session,
    },
    store::Store,
    tasks::transaction::Transaction,
};

/// Between a data key's making and its first use, so that no request under way meets a row that it cannot open.
const NOTICE: Duration = Duration::from_secs(2);

impl Store {
    /// Checks the given keys. The first key ever given turns encryption on, and a new one gets to open all there is.
    pub(crate) async fn unlock(&self) -> Result<()> {
        let stored = self.core.keyring.read(&mut self.core.pool.session("reading the data keys").await?).await?;
        let Some(newest) = self.core.keyring.newest().filter(|_| !stored.has_newest) else {
            self.core.codec().update(stored.keys);
            return Ok(());
        };
        let mut tx = self.begin_key_change().await?;
        let mut keys = self.core.keyring.read(&mut tx.db).await?.keys;
        if keys.current.is_none() {
            keys.all = [DIGEST_KEY, 1].map(|number| (number, Key::random())).into();
            turn_on(&mut tx, &keys.all[&DIGEST_KEY]).await?;
        }
        for (number, key) in &keys.all {
            store_key(&mut tx.db, newest, *number, key).await?;
        }
        tx.commit().await?;
        self.catalog().await.map(drop)
    }

    /// From now on only the newest of the given keys opens the database, and what is written is sealed under a data key
    /// that no other has ever wrapped.
    pub async fn rotate_keys(&self) -> Result<()> {
        let newest = self.core.keyring.newest().ok_or(Error::MissingKey)?;
        let mut tx = self.begin_key_change().await?;
        let number = self.core.keyring.read(&mut tx.db).await?.keys.all.len() as i32;
        store_key(&mut tx.db, newest, number, &Key::random()).await?;
        let retire = sqlx::query!("DELETE FROM data_keys WHERE wrapped_by <> $1", newest.fingerprint());
        tx.db.run(|c| retire.execute(c)).await?;
        record(&mut tx, "encryption.rotated").await?;
        tx.commit().await?;
        tokio::time::sleep(NOTICE).await;

        let mut tx = self.begin_key_change().await?;
        let take_up = sqlx::query!("UPDATE catalog SET data_key = greatest(data_key, $1)", number);
        tx.db.run(|c| take_up.execute(c)).await?;
        tx.commit().await?;
        self.catalog().await.map(drop)
    }

    /// Returns once encryption has been turned on, or its key changed, behind this process's back.
    pub async fn locked_out(&self) -> Error {
        loop {
            let look = async {
                tokio::time::sleep(Duration::from_secs(1)).await;
                self.catalog().await
            };
            tokio::select! {
                error = self.core.keyring.locked_out.wait() => return error.clone(),
                _ = look => {}
            }
        }
    }

    /// Changes nothing. Says whether encryption is on, and fails if these keys would not do.
    pub async fn check_keys(&self, keys: EncryptionKeys) -> Result<bool> {
        let keyring = Keyring { given: Some(keys), locked_out: Default::default() };
        Ok(keyring.read(&mut self.core.pool.session("reading the data keys").await?).await?.keys.current.is_some())
    }

    /// The number of the data key in use, if encryption is on.
    pub fn data_key(&self) -> Option<i32> {
        self.core.codec().data_key()
    }

    async fn begin_key_change(&self) -> Result<Transaction<'_>> {
        let mut tx = self.core.begin("changing the data keys").await?;
        let raise = sqlx::query_scalar!(
            r#"UPDATE catalog SET generation = generation + 1 RETURNING (SELECT oldest_format > 1 FROM compatibility) AS "is_finalized!""#
        );
        match tx.db.run(|c| raise.fetch_one(c)).await? {
            true => Ok(tx),
            false => tx.rollback().await.and(Err(Error::EncryptionNotFinalized)),
        }
    }
}

async fn store_key(db: &mut Session<'_>, by: &Key, number: i32, key: &Key) -> Result<()> {
    let insert = sqlx::query!(
        "INSERT INTO data_keys VALUES ($1, $2, $3) ON CONFLICT DO NOTHING",
        number,
        by.fingerprint(),
        by.wrap(number, key)
    );
    db.run(|c| insert.execute(c)).await.map(drop)
}

async fn turn_on(tx: &mut Transaction<'_>, digest_key: &Key) -> Result<()> {
    // A dispatch by a process without the key would miss a keyed business key or sum. The lock waits for those under
    // way, and any later one finds the new generation.
    tx.db.run(|c| sqlx::query!("LOCK TABLE tasks IN EXCLUSIVE MODE").execute(c)).await?;
    tx.db.run(|c| sqlx::query!("UPDATE catalog SET data_key = 1").execute(c)).await?;
    // A sum under two digests could be drawn twice. There are only as many as were drawn on within their windows.
    let sums = sqlx::query!("SELECT tenant, allowance, key_digest FROM allowance_sums");
    for sums in tx.db.run(|c| sums.fetch_all(c)).await?.chunks(200) {
        let (tenants, names, digests): (Vec<_>, Vec<_>, Vec<_>) =
            sums.iter().map(|it| (it.tenant.clone(), it.allowance.clone(), it.key_digest.clone())).collect();
        let keyed: Vec<_> = digests.iter().map(|digest| format!("{KEYED}{}", digest_key.digest(digest))).collect();
        let rekey = sqlx::query!(
            "WITH sums AS (SELECT * FROM unnest($1::text[], $2::text[], $3::text[], $4::text[]) _ (t, a, clear, keyed)),
                  moved AS (UPDATE draws SET key_digest = keyed FROM sums WHERE (tenant, allowance, key_digest) = (t, a, clear))
             UPDATE allowance_sums SET key_digest = keyed FROM sums WHERE (tenant, allowance, key_digest) = (t, a, clear)",
            &tenants,
            &names,
            &digests,
            &keyed
        );
        tx.db.run(|c| rekey.execute(c)).await?;
    }
    record(tx, "encryption.enabled").await
}

/// In the trail of each operator's tenant, as changes of definitions are.
async fn record(tx: &mut Transaction<'_>, action: &str) -> Result<()> {
    let tenants = sqlx::query_scalar!("SELECT DISTINCT tenant FROM users WHERE 'operator' = ANY (roles)");
    for tenant in tx.db.run(|c| tenants.fetch_all(c)).await? {
        let record = AuditRecord::done(action, None, serde_json::json!({}));
        audit::record(&mut tx.db, AuditScope::under(&parse::<Tenant>(&tenant)?), record).await?;
    }
    Ok(())
}
