//! The keys that can only serve one app. Whoever has the database's address manages them.

use leasehold_base::id::{KeyId, Name, TaskId};
use leasehold_engine::model::{call_state::CallState, task::Task};
use leasehold_wire::key::KeyView;

use crate::{
    db::{codec::parse, error::Result},
    identity::keys::{KeyTerms, NewKey, hash},
    store::Store,
    tasks::{load::Depth, snapshot::Snapshot},
};

/// A key with which an app can connect.
#[derive(Clone, Debug)]
pub struct AppKey {
    pub id: KeyId,
    /// None for an operator's key.
    pub only_app: Option<Name>,
}

impl AppKey {
    pub fn may_serve(&self, app: &Name) -> bool {
        self.only_app.as_ref().is_none_or(|only| only == app)
    }
}

impl Store {
    pub async fn create_app_key(&self, app: &Name, KeyTerms { expires_at, name, .. }: KeyTerms<'_>) -> Result<NewKey> {
        let key = NewKey::random();
        let insert = sqlx::query!(
            "INSERT INTO app_keys (id, sha256, app, expires_at, name) VALUES ($1, $2, $3, $4, $5)",
            key.id.0,
            hash(&key.secret),
            &**app,
            expires_at,
            name.map(|name| &**name)
        );
        self.core.pool.session("creating an app's key").await?.run(|c| insert.execute(c)).await.map(|_| key)
    }

    /// Oldest first.
    pub async fn app_keys(&self, app: &Name) -> Result<Vec<KeyView>> {
        let statement = sqlx::query_as!(
            KeyView,
            "SELECT id, name, NULL::text AS gateway, created_at, expires_at, revoked_at, last_used_at FROM app_keys WHERE app = $1 ORDER BY id",
            &**app
        );
        self.core.pool.session("listing an app's keys").await?.run(|c| statement.fetch_all(c)).await
    }

    /// Says whether there is such a key.
    pub async fn revoke_app_key(&self, id: KeyId) -> Result<bool> {
        let revoke = sqlx::query!("UPDATE app_keys SET revoked_at = coalesce(revoked_at, now()) WHERE id = $1", id.0);
        let done = self.core.pool.session("revoking an app's key").await?.run(|c| revoke.execute(c)).await?;
        Ok(done.rows_affected() > 0)
    }

    /// The task, if it has not ended and this key's app is its planner or serves one of its calls under way.
    pub async fn task_served_by(&self, key: &AppKey, id: TaskId) -> Result<Option<Task>> {
        let mut db = self.core.pool.session("reading a task").await?;
        let Some(Snapshot { task, catalog, .. }) =
            self.core.load_readable(&mut db, &mut &[id.0][..], Depth::Whole).await?.pop()
        else {
            return Ok(None);
        };
        let planner = catalog.agent_at(&task.agent, task.agent_version).and_then(|agent| agent.planner.app.as_ref());
        let under_way =
            task.calls.iter().filter(|call| matches!(call.state(), CallState::Running | CallState::Reconciling));
        let is_served = under_way
            .filter_map(|call| call.admitted_tool(&catalog)?.app.as_ref())
            .chain(planner)
            .any(|app| key.may_serve(app));
        Ok((is_served && !task.status.is_final()).then_some(task))
    }

    pub async fn authenticate_app(&self, secret: &str) -> Result<Option<AppKey>> {
        let statement = sqlx::query!(
            r#"WITH found AS (SELECT id, app FROM connecting_keys WHERE sha256 = $1),
            used AS (UPDATE app_keys SET last_used_at = now() WHERE id = (SELECT id FROM found))
            SELECT id AS "id!", app FROM found"#,
            hash(secret)
        );
        let found = self.core.pool.session("checking an app's key").await?.run(|c| statement.fetch_optional(c)).await?;
        found
            .map(|row| Ok(AppKey { id: row.id.into(), only_app: row.app.as_deref().map(parse).transpose()? }))
            .transpose()
    }
}
