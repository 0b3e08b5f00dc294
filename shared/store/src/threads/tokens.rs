//! Short-lived tokens with which a browser takes part in one thread.

use leasehold_base::{
    id::{Name, Tag},
    refusal::Refusal,
    time::Span,
};
use leasehold_wire::thread::{NewThreadToken, ThreadToken};

use super::post::lock_thread;
use crate::{
    db::{
        codec::parse,
        error::{Refusable, Result},
    },
    identity::{
        authenticated::Authenticated,
        keys::{NewKey, hash},
    },
    store::Store,
};

const USUAL_LIFE: Span = Span::secs(15 * 60);
const LONGEST_LIFE: Span = Span::days(1);

/// What a token is good for.
#[derive(Clone, Debug)]
pub struct TokenScope {
    pub key: Tag,
    pub agent: Name,
}

impl TokenScope {
    /// No key starts like this.
    pub const PREFIX: &str = "lht_";
}

impl Store {
    pub async fn create_thread_token(
        &self,
        by: &Authenticated,
        key: &Tag,
        asked: &NewThreadToken,
    ) -> Refusable<ThreadToken> {
        let life = asked.expires_in.unwrap_or(USUAL_LIFE);
        if life > LONGEST_LIFE {
            return Ok(Err(Refusal::invalid("invalid_body", format!("`expires_in` is at most {LONGEST_LIFE}"))));
        }
        let mut tx = self.core.begin("creating a thread's token").await?;
        let thread = match lock_thread(&mut tx, by, key, asked.agent.as_deref()).await? {
            Ok(thread) => thread,
            Err(refusal) => return tx.conclude(Err(refusal)).await,
        };
        let token = ThreadToken {
            token: NewKey::random().secret.replacen("lh_", TokenScope::PREFIX, 1),
            expires_at: by.now + life,
        };
        let insert = sqlx::query!(
            "WITH handed_over AS (UPDATE threads SET agent = $3 WHERE id = $2 AND agent <> $3)
             INSERT INTO thread_tokens (sha256, thread_id, agent, parent, via, expires_at) VALUES ($1, $2, $3, $4, $5, $6)",
            hash(&token.token),
            thread.id,
            asked.agent.as_deref().unwrap_or(&thread.outline.agent),
            by.principal.key.as_ref().map(|key| key.id.0),
            by.principal.via,
            token.expires_at
        );
        tx.db.run(|c| insert.execute(c)).await?;
        tx.conclude(Ok(token)).await
    }

    /// Gives the thread's owner, whose rights the caller must hold to the scope. A token ends when its thread changes agent.
    pub async fn authenticate_thread_token(&self, secret: &str) -> Result<Option<(Authenticated, TokenScope)>> {
        let statement = sqlx::query!(
            "SELECT tenant, owner, key, k.agent, via FROM thread_tokens k JOIN threads t ON t.id = thread_id
             WHERE sha256 = $1 AND expires_at > now() AND k.agent = t.agent
                AND NOT EXISTS (SELECT FROM keys WHERE id = k.parent AND (revoked_at IS NOT NULL OR expires_at <= now()))",
            hash(secret)
        );
        let row =
            self.core.pool.session("checking a thread's token").await?.run(|c| statement.fetch_optional(c)).await?;
        let Some(row) = row else { return Ok(None) };
        let scope = TokenScope { key: parse(&row.key)?, agent: parse(&row.agent)? };
        Ok(self.vouched_for(parse(&row.tenant)?, parse(&row.owner)?).await?.map(|mut owner| {
            owner.principal.via = row.via;
            (owner, scope)
        }))
    }

    /// Removes some that have expired, and the threads that only they had made. Says how many tokens.
    pub async fn remove_expired_tokens(&self) -> Result<u64> {
        let statement = sqlx::query_scalar!(
            r#"WITH expired AS (
                DELETE FROM thread_tokens WHERE sha256 = ANY (ARRAY(
                    SELECT sha256 FROM thread_tokens WHERE expires_at < now() LIMIT 1000 FOR UPDATE SKIP LOCKED
                )) RETURNING thread_id
            ), unused AS (
                DELETE FROM threads WHERE id = ANY (ARRAY(
                    SELECT id FROM threads t WHERE id = ANY (ARRAY(TABLE expired)) AND last_turn = 0
                        AND NOT EXISTS (SELECT FROM thread_tokens WHERE thread_id = t.id AND expires_at >= now())
                    FOR UPDATE SKIP LOCKED
                ))
            )
            SELECT count(*) AS "count!" FROM expired"#
        );
        Ok(self.core.pool.session("removing expired tokens").await?.run(|c| statement.fetch_one(c)).await? as u64)
    }
}
