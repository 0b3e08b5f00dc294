//! `leasehold user` and `leasehold key`. With a database's address they work straight on it, and may do anything.
//! Without one they go through the API, with its caller's rights.

use anyhow::{Context, Result};
use leasehold_api::{KeyMade, UserView};
use leasehold_base::{
    id::{KeyId, Name, Tag, Tenant, UserName},
    time::Time,
};
use leasehold_engine::access::{Grants, Role, UserReader};
use leasehold_store::{KeyTerms, NewKey, Paging, Store};
use leasehold_wire::key::KeyView;
use reqwest::Method;
use serde_json::json;

use crate::{
    admin::{Limit, open},
    client::{ApiAddress, Client, time_argument, user_path},
    erase, output,
    settings::Database,
};

#[derive(clap::Args)]
pub struct BackendArgs {
    /// Yours, unless stated, when this goes through the API
    #[arg(long)]
    tenant: Option<Tenant>,
    #[command(flatten)]
    database: Database,
    #[command(flatten)]
    api: ApiAddress,
}

enum Backend {
    Database(Store),
    Api(Client, UserView),
}

impl BackendArgs {
    async fn connect(&self) -> Result<Backend> {
        if self.database.stated()?.is_some() {
            return open(&self.database).await.map(Backend::Database);
        }
        let client = self.api.client().context("no database is given, so this goes through the API")?;
        let me = client.get("/v1/me").await?;
        Ok(Backend::Api(client, me))
    }

    fn tenant<'a>(&'a self, backend: &'a Backend) -> Result<&'a Tenant> {
        self.tenant.as_ref().or(backend.me().map(|me| &me.tenant)).context("name the tenant with --tenant")
    }
}

impl Backend {
    fn me(&self) -> Option<&UserView> {
        if let Self::Api(_, me) = self { Some(me) } else { None }
    }
}

#[derive(clap::Subcommand)]
pub enum UserCommand {
    /// Create the tenant and the user, or replace the user's grants
    Set {
        #[arg(long)]
        user: UserName,
        #[arg(long, value_parser = output::one_of(Role::ALL))]
        role: Vec<Role>,
        #[arg(long)]
        permission: Vec<Tag>,
        /// The user's keys stop working, and their tasks' calls are denied
        #[arg(long)]
        inactive: bool,
        #[command(flatten)]
        backend_args: BackendArgs,
    },
    /// List a tenant's users, with their grants
    List {
        #[arg(long)]
        json: bool,
        #[command(flatten)]
        backend_args: BackendArgs,
    },
    /// Link the user to a Slack user, whose presses of buttons then count as theirs
    Link {
        #[arg(long)]
        user: UserName,
        /// Slack's id of the member, such as U012AB3CD. `none` removes the link
        #[arg(long, value_name = "ID")]
        slack: Limit<Name>,
        #[command(flatten)]
        backend_args: BackendArgs,
    },
    /// Erase all that the user owns
    Erase(Box<erase::Args>),
}

pub async fn user(command: UserCommand) -> Result<()> {
    match command {
        UserCommand::Set { user, role, permission, inactive, backend_args } => {
            let (backend, grants) =
                (backend_args.connect().await?, Grants { roles: role, permissions: permission, active: !inactive });
            match (&backend, backend_args.tenant(&backend)?) {
                (Backend::Database(store), tenant) => store.set_user(None, tenant, &user, &grants).await??,
                (Backend::Api(client, _), tenant) => {
                    drop(client.respond(client.request(Method::PUT, &user_path(tenant, &user)).json(&grants)).await?)
                }
            }
        }
        UserCommand::List { json, backend_args } => list_users(&backend_args, json).await?,
        UserCommand::Link { user, slack, backend_args } => {
            let backend = backend_args.connect().await?;
            match (&backend, backend_args.tenant(&backend)?) {
                (Backend::Database(store), tenant) => {
                    store.link_slack_user(None, (tenant, &user), slack.0.as_ref()).await??
                }
                (Backend::Api(client, _), tenant) => {
                    let request = |method| client.request(method, &format!("{}/slack", user_path(tenant, &user)));
                    client
                        .respond(
                            slack.0.map_or(request(Method::DELETE), |id| request(Method::PUT).json(&json!({"id": id}))),
                        )
                        .await?;
                }
            }
        }
        UserCommand::Erase(args) => erase::run(*args).await?,
    }
    Ok(())
}

async fn list_users(backend_args: &BackendArgs, json: bool) -> Result<()> {
    let backend = backend_args.connect().await?;
    let items: Vec<UserView> = match (&backend, backend_args.tenant(&backend)?) {
        (Backend::Database(store), tenant) => {
            let view = |(user, Grants { roles, permissions, active })| UserView {
                tenant: tenant.clone(),
                user,
                roles,
                permissions,
                active,
            };
            store
                .users(UserReader::with_database_address(tenant), None, Paging::ALL)
                .await?
                .into_iter()
                .map(view)
                .collect()
        }
        (Backend::Api(client, _), tenant) => {
            client.list(&format!("/v1/tenants/{tenant}/users"), &(), usize::MAX).await?.items
        }
    };
    let row = |it: &UserView| {
        let (roles, permissions): (Vec<_>, Vec<_>) =
            (it.roles.iter().map(|it| it.as_str()).collect(), it.permissions.iter().map(|it| &**it).collect());
        [it.user.to_string(), roles.join(", "), permissions.join(", "), if it.active { "yes" } else { "no" }.into()]
    };
    match json {
        true => output::json(&json!({"items": items})),
        false => output::table(["USER", "ROLES", "PERMISSIONS", "ACTIVE"], items.iter().map(row), "There is no user."),
    }
    Ok(())
}

/// A user, or an app.
#[derive(clap::Args)]
pub struct Holder {
    /// You, unless stated, when this goes through the API
    #[arg(long)]
    user: Option<UserName>,
    /// In place of a user. Its key can only serve this app, for every tenant. It needs the database's address
    #[arg(long, conflicts_with_all = ["tenant", "user"])]
    app: Option<Name>,
    #[command(flatten)]
    backend_args: BackendArgs,
}

impl Holder {
    fn user<'a>(&'a self, backend: &'a Backend) -> Result<(&'a Tenant, &'a UserName)> {
        let user = self.user.as_ref().or(backend.me().map(|me| &me.user));
        self.backend_args.tenant(backend).ok().zip(user).context("name a tenant and a user, or an app")
    }
}

#[derive(clap::Subcommand)]
pub enum KeyCommand {
    /// Print a new key. It is shown this once
    Create {
        /// What it is for, to tell it from others
        #[arg(long)]
        name: Option<Tag>,
        /// In RFC 3339, such as 2030-01-01T00:00:00Z
        #[arg(long, value_parser = time_argument)]
        expires_at: Option<Time>,
        /// The key can only call this gateway, so whoever holds it cannot approve anything
        #[arg(long, conflicts_with = "app")]
        gateway: Option<Name>,
        #[arg(long)]
        json: bool,
        #[command(flatten)]
        who: Holder,
    },
    /// List a user's or an app's keys, with their expiry and last use
    List {
        #[arg(long)]
        json: bool,
        #[command(flatten)]
        who: Holder,
    },
    /// Revoke a key
    Revoke {
        id: KeyId,
        #[command(flatten)]
        backend_args: BackendArgs,
    },
}

pub async fn key(command: KeyCommand) -> Result<()> {
    match command {
        KeyCommand::Create { who, name, expires_at, gateway, json } => {
            let (key, holder) =
                create_key(&who, KeyTerms { expires_at, gateway: gateway.as_ref(), name: name.as_ref() }).await?;
            eprintln!("Created the key {} for {holder}.", key.id);
            if json { output::json(&json!({"id": key.id, "key": key.secret})) } else { output::line(key.secret) }
        }
        KeyCommand::List { who, json: true } => output::json(&json!({"items": keys(&who).await?})),
        KeyCommand::List { who, json: false } => {
            let when = |time: Option<Time>| output::or_blank(time.map(output::time));
            let row = |key: KeyView| {
                let [created, expires, revoked, used] =
                    [Some(key.created_at), key.expires_at, key.revoked_at, key.last_used_at].map(when);
                [
                    key.id.to_string(),
                    created,
                    expires,
                    revoked,
                    used,
                    output::or_blank(key.gateway),
                    output::or_blank(key.name),
                ]
            };
            let columns = ["ID", "CREATED", "EXPIRES", "REVOKED", "LAST USED", "GATEWAY", "NAME"];
            output::table(columns, keys(&who).await?.into_iter().map(row), "There is no key.");
        }
        KeyCommand::Revoke { id, backend_args } => match backend_args.connect().await? {
            Backend::Database(store) if store.revoke_app_key(id).await? => {}
            Backend::Database(store) => store.revoke_key(None, id).await??,
            Backend::Api(client, _) => {
                drop(client.respond(client.request(Method::DELETE, &format!("/v1/keys/{id}"))).await?)
            }
        },
    }
    Ok(())
}

/// Also says whose it is.
async fn create_key(who: &Holder, terms: KeyTerms<'_>) -> Result<(NewKey, String)> {
    if let Some(app) = &who.app {
        return Ok((
            open(&who.backend_args.database).await?.create_app_key(app, terms).await?,
            format!("the app {app}"),
        ));
    }
    let backend = who.backend_args.connect().await?;
    let (tenant, user) = who.user(&backend)?;
    let key = match &backend {
        Backend::Database(store) => store.create_key(None, tenant, user, terms).await??,
        Backend::Api(client, _) => {
            let request = json!({"expires_at": terms.expires_at, "gateway": terms.gateway, "name": terms.name});
            let KeyMade { id, key } = client.post(&format!("{}/keys", user_path(tenant, user)), &request).await?;
            NewKey { id, secret: key }
        }
    };
    Ok((key, format!("{tenant}/{user}")))
}

async fn keys(who: &Holder) -> Result<Vec<KeyView>> {
    if let Some(app) = &who.app {
        return Ok(open(&who.backend_args.database).await?.app_keys(app).await?);
    }
    let backend = who.backend_args.connect().await?;
    Ok(match (&backend, who.user(&backend)?) {
        (Backend::Database(store), (tenant, user)) => {
            store.keys(UserReader::with_database_address(tenant), user, Paging::ALL).await?
        }
        (Backend::Api(client, _), (tenant, user)) => {
            client.list(&format!("{}/keys", user_path(tenant, user)), &(), usize::MAX).await?.items
        }
    })
}
