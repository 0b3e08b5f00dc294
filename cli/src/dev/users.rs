//! The users of `dev`: one who may do everything, the two reviewers that an R3 call can need, and a backend.

use std::{path::Path, sync::Arc};

use anyhow::{Context, Result};
use leasehold_api::AfterApply;
use leasehold_base::time::Span;
use leasehold_engine::access::{Grants, Role};
use leasehold_store::{Authenticated, KeyKind, Store};

use crate::dev_folder::write_private;

const TENANT: &str = "dev";
const USERS: [(&str, &[Role]); 4] = [
    ("dev", &[Role::Admin, Role::Operator]),
    ("reviewer", &[Role::Reviewer]),
    ("reviewer2", &[Role::Reviewer]),
    ("service", &[Role::Service]),
];

pub(super) struct Users<'a> {
    pub store: &'a Store,
    pub keys: [String; USERS.len()],
}

impl<'a> Users<'a> {
    /// Each keeps the key that they had last time, if it still works.
    pub async fn create(store: &'a Store, folder: &Path) -> Result<Self> {
        let mut users = Self { store, keys: Default::default() };
        for (key, (name, roles)) in users.keys.iter_mut().zip(USERS) {
            let (path, tenant, user) = (folder.join(format!("{name}.key")), TENANT.parse()?, name.parse()?);
            *key = std::fs::read_to_string(&path).unwrap_or_default();
            if store.authenticate(key).await?.is_none() {
                store.set_user(None, &tenant, &user, &Grants { roles: roles.into(), ..Grants::default() }).await??;
                *key = store.create_key(None, &tenant, &user, Default::default()).await??.secret;
                write_private(&path, key)?;
            }
        }
        grant(store).await?;
        Ok(users)
    }

    pub async fn dev(&self) -> Result<Authenticated> {
        self.store.authenticate(&self.keys[0]).await?.context("the key of `dev` has been revoked; start it again")
    }

    pub async fn sign_in_token(&self) -> Result<String> {
        Ok(self.store.start_session(&self.dev().await?, KeyKind::Link, Span::days(1)).await?.secret)
    }
}

/// Gives each of them every permission that a definition asks for.
async fn grant(store: &Store) -> Result<()> {
    let catalog = store.catalog().await?;
    let permissions = catalog.permissions();
    for (name, roles) in USERS {
        let grants = Grants { roles: roles.into(), permissions: permissions.iter().cloned().collect(), active: true };
        store.set_user(None, &TENANT.parse()?, &name.parse()?, &grants).await??;
    }
    Ok(())
}

/// Part of each apply, so that a task submitted straight after it has its permissions.
pub(super) fn grant_after_apply(store: Store) -> AfterApply {
    Arc::new(move || {
        let store = store.clone();
        Box::pin(async move {
            if let Err(error) = grant(&store).await {
                tracing::warn!("the users of `dev` did not get the new permissions: {error:#}");
            }
        })
    })
}
