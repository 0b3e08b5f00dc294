//! API keys and console sessions. Only a hash of each is stored.

use base64::{Engine, prelude::BASE64_URL_SAFE_NO_PAD};
use leasehold_base::{
    id::{KeyId, Name, Tenant, UserName},
    refusal::Refusal,
    time::{Span, Time},
};
use leasehold_engine::{
    access::{Principal, Role, UserReader},
    commands::OpenGateway,
    model::audit::AuditRecord,
};
use leasehold_wire::key::KeyView;
use serde_json::json;
use sha2::{Digest, Sha256};
use uuid::Uuid;

use super::{
    authenticated::Authenticated,
    grants::{check_manager, grants_of},
    logins::KeyKind,
};
use crate::{
    audit::{self, AuditScope},
    db::{
        codec::parse,
        error::{Refusable, Result},
        paging::Paging,
        pool::Session,
    },
    store::Store,
};

#[derive(Debug)]
pub struct NewKey {
    pub id: KeyId,
    /// Shown once.
    pub secret: String,
}

impl NewKey {
    pub(crate) fn random() -> Self {
        let secret = format!("lh_{}", BASE64_URL_SAFE_NO_PAD.encode(rand::random::<[u8; 32]>()));
        Self { id: KeyId(Uuid::now_v7()), secret }
    }
}

/// A key has 256 random bits, so a plain hash is as good as a slow one.
pub(crate) fn hash(secret: &str) -> Vec<u8> {
    Sha256::digest(secret).to_vec()
}

/// What a new key is good for.
#[derive(Clone, Copy, Default)]
pub struct KeyTerms<'a> {
    pub expires_at: Option<Time>,
    pub gateway: Option<&'a Name>,
    /// What it is for, to tell it from its user's others.
    pub name: Option<&'a leasehold_base::id::Tag>,
}

async fn insert(
    db: &mut Session<'_>,
    kind: KeyKind,
    (tenant, user): (&Tenant, &UserName),
    KeyTerms { expires_at, gateway, name }: KeyTerms<'_>,
    parent: Option<KeyId>,
    made_by: Option<&Principal>,
) -> Result<NewKey> {
    let NewKey { id, secret } = NewKey::random();
    let insert = sqlx::query!(
        "INSERT INTO keys (id, sha256, kind, tenant, user_name, expires_at, parent, made_by_api, made_by, gateway, name)
         VALUES ($1, $2, $3, $4, $5, $6, $7, $8::text IS NOT NULL, $8, $9, $10)",
        id.0,
        hash(&secret),
        kind.as_str(),
        &**tenant,
        &**user,
        expires_at,
        parent.map(|id| id.0),
        made_by.map(|by| by.via.clone().unwrap_or_else(|| by.qualified_name())),
        gateway.map(|name| &**name),
        name.map(|name| &**name)
    );
    db.run(|c| insert.execute(c)).await?;
    Ok(NewKey { id, secret })
}

impl Store {
    /// Read for every request, so a revoked key or a changed grant counts at once.
    pub async fn authenticate(&self, secret: &str) -> Result<Option<Authenticated>> {
        self.authenticate_as(KeyKind::Api, secret).await
    }

    /// An API key, or a gateway's.
    pub async fn authenticate_bearer(&self, secret: &str) -> Result<Option<Authenticated>> {
        self.authenticate_as(KeyKind::Gateway, secret).await
    }

    pub async fn authenticate_as(&self, kind: KeyKind, secret: &str) -> Result<Option<Authenticated>> {
        self.logins.run((kind, hash(secret))).await
    }

    pub async fn create_key(
        &self,
        by: Option<&Principal>,
        tenant: &Tenant,
        user: &UserName,
        terms: KeyTerms<'_>,
    ) -> Refusable<NewKey> {
        if let Some(name) = terms.gateway
            && let Err(refusal) = OpenGateway::find(name, &*self.catalog().await?)
        {
            return Ok(Err(refusal));
        }
        // Anyone may narrow their own rights to a gateway. Unless they could make any key, it ends with the one they used.
        let narrowed = by.filter(|by| terms.gateway.is_some() && (&by.tenant, &by.user) == (tenant, user));
        let dependent = narrowed.filter(|by| !by.grants.has_role(Role::Admin));
        let parent = dependent.and_then(|by| Some(by.key.as_ref()?.id));
        // An identity provider's token has no key to end with, and does not tell us when its user leaves.
        let is_long =
            terms.expires_at.is_none_or(|at| at > Time::from(std::time::SystemTime::now()) + Span::secs(30 * 86_400));
        if dependent.is_some() && parent.is_none() && is_long {
            return Ok(Err(Refusal::forbidden("a key that you make with a token must expire within 30 days")));
        }
        let mut tx = self.core.begin("creating a key").await?;
        let holder = grants_of(&mut tx.db, tenant, user).await?;
        if let Err(refusal) = check_manager(by.filter(|_| narrowed.is_none()), tenant, &[holder.as_ref()])
            .and(holder.ok_or(Refusal::not_found("user")))
        {
            return tx.conclude(Err(refusal)).await;
        }
        let kind = if terms.gateway.is_some() { KeyKind::Gateway } else { KeyKind::Api };
        let key = insert(&mut tx.db, kind, (tenant, user), terms, parent, by).await?;
        let record = AuditRecord::done(
            "key.created",
            by.map(|by| by.actor_in(tenant)),
            json!({"key_id": key.id, "expires_at": terms.expires_at, "gateway": terms.gateway}),
        );
        audit::record(&mut tx.db, AuditScope::about(tenant, user), record).await?;
        tx.commit().await.map(|()| Ok(key))
    }

    /// A session or a link for someone who has just proved who they are. It ends with the key that they used.
    pub async fn start_session(&self, by: &Authenticated, kind: KeyKind, lasts: Span) -> Result<NewKey> {
        let (mut tx, Principal { tenant, user, .. }) = (self.core.begin("starting a session").await?, &by.principal);
        let sweep = sqlx::query!(
            "DELETE FROM keys WHERE tenant = $1 AND user_name = $2 AND kind IN ('session', 'link') AND expires_at < now()",
            &**tenant,
            &**user
        );
        tx.db.run(|c| sweep.execute(c)).await?;
        let key = by.principal.key.as_ref().map(|key| key.id);
        let terms = KeyTerms { expires_at: Some(by.now + lasts), ..KeyTerms::default() };
        let session = insert(&mut tx.db, kind, (tenant, user), terms, key, None).await?;
        let record = AuditRecord::done(
            &format!("{}.started", kind.as_str()),
            Some(by.principal.actor_in(tenant)),
            json!({"key_id": key}),
        );
        audit::record(&mut tx.db, AuditScope::about(tenant, user), record).await?;
        tx.commit().await.map(|()| session)
    }

    pub async fn end_session(&self, secret: &str) -> Result<()> {
        let statement = sqlx::query!("DELETE FROM keys WHERE sha256 = $1 AND kind = 'session'", hash(secret));
        self.core.pool.session("ending a session").await?.run(|c| statement.execute(c)).await.map(drop)
    }

    pub async fn revoke_key(&self, by: Option<&Principal>, id: KeyId) -> Refusable<()> {
        let mut tx = self.core.begin("revoking a key").await?;
        let revoke = sqlx::query!(
            "UPDATE keys SET revoked_at = coalesce(revoked_at, now()) WHERE id = $1 RETURNING tenant, user_name, gateway",
            id.0
        );
        let Some(holder) = tx.db.run(|c| revoke.fetch_optional(c)).await? else {
            return tx.rollback().await.map(|()| Err(Refusal::not_found("key")));
        };
        let (tenant, user) = (parse(&holder.tenant)?, parse(&holder.user_name)?);
        let manager = by.filter(|by| holder.gateway.is_none() || (&by.tenant, &by.user) != (&tenant, &user));
        if let Err(refusal) = check_manager(manager, &tenant, &[grants_of(&mut tx.db, &tenant, &user).await?.as_ref()])
        {
            return tx
                .rollback()
                .await
                .map(|()| Err(if refusal.code == "not_found" { Refusal::not_found("key") } else { refusal }));
        }
        let record = AuditRecord::done("key.revoked", by.map(|by| by.actor_in(&tenant)), json!({"key_id": id}));
        audit::record(&mut tx.db, AuditScope::about(&tenant, &user), record).await?;
        tx.commit().await.map(Ok)
    }

    /// A user's API keys, oldest first.
    pub async fn keys(&self, reader: UserReader<'_>, user: &UserName, paging: Paging<KeyId>) -> Result<Vec<KeyView>> {
        let statement = sqlx::query_as!(
            KeyView,
            "SELECT id, name, gateway, created_at, expires_at, revoked_at, last_used_at FROM keys
             WHERE tenant = $1 AND user_name = $2 AND kind IN ('api', 'gateway') AND id > $3 ORDER BY id LIMIT $4",
            &**reader.tenant(),
            &**user,
            paging.after.map_or(Uuid::nil(), |id| id.0),
            paging.limit as i64
        );
        self.core.pool.session("listing keys").await?.run(|c| statement.fetch_all(c)).await
    }
}
