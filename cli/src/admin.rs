//! The commands that work straight on the database. Whoever has its address may do anything.

use std::{num::NonZeroU32, str::FromStr};

use anyhow::Context;
use anyhow::Result;
use leasehold_api::{KeyMade, UserView};
use leasehold_base::{
    id::{KeyId, Name, Tag, Tenant, UserName},
    time::Time,
};
use leasehold_engine::access::{Grants, Role, UserReader};
use leasehold_store::{KeyTerms, NewKey, Paging, QuotaChange, Store};
use leasehold_wire::spending::SpendCap;
use serde_json::json;

use crate::{
    client::{ApiAddress, time_argument},
    erase, output,
    settings::Database,
};

#[derive(clap::Args)]
pub struct MigrateArgs {
    /// End an upgrade: allow what is new in this release, and shut the release before out for good
    #[arg(long)]
    finalize: bool,
    #[command(flatten)]
    database: Database,
}

#[derive(clap::Args)]
pub struct Who {
    #[arg(long)]
    tenant: Tenant,
    #[arg(long)]
    user: UserName,
    #[command(flatten)]
    database: Database,
}

#[derive(clap::Subcommand)]
pub enum UserCommand {
    /// Create the tenant and the user, or replace the user's grants
    Set {
        #[command(flatten)]
        who: Who,
        #[arg(long, value_parser = output::one_of(Role::ALL))]
        role: Vec<Role>,
        #[arg(long)]
        permission: Vec<Tag>,
        /// The user's keys stop working, and their tasks' calls are denied
        #[arg(long)]
        inactive: bool,
    },
    /// Link the user to a Slack user, whose presses of buttons then count as theirs
    Link {
        #[command(flatten)]
        who: Who,
        /// Slack's id of the member, such as U012AB3CD. `none` removes the link
        #[arg(long, value_name = "ID")]
        slack: Limit<Name>,
    },
    /// Erase all that the user owns. Without a database's address, this goes through the API
    Erase(Box<erase::Args>),
}

/// A user, or an app.
#[derive(clap::Args)]
pub struct Holder {
    /// Yours, unless stated, when this goes through the API
    #[arg(long)]
    tenant: Option<Tenant>,
    /// You, unless stated, when this goes through the API
    #[arg(long)]
    user: Option<UserName>,
    /// In place of a user. Its key can only serve this app, for every tenant
    #[arg(long, conflicts_with_all = ["tenant", "user"])]
    app: Option<Name>,
    #[command(flatten)]
    database: Database,
}

impl Holder {
    fn user(&self) -> Result<(&Tenant, &UserName)> {
        self.tenant.as_ref().zip(self.user.as_ref()).context("name a tenant and a user, or an app")
    }
}

#[derive(clap::Subcommand)]
pub enum KeyCommand {
    /// Print a new key. It is shown this once. Without a database's address, this goes through the API
    Create {
        #[command(flatten)]
        who: Holder,
        /// In RFC 3339, such as 2030-01-01T00:00:00Z
        #[arg(long, value_parser = time_argument)]
        expires_at: Option<Time>,
        /// The key can only call this gateway, so whoever holds it cannot approve anything
        #[arg(long, conflicts_with = "app")]
        gateway: Option<Name>,
        #[arg(long)]
        json: bool,
        #[command(flatten)]
        api: ApiAddress,
    },
    /// List a user's or an app's keys, with their expiry and last use
    List {
        #[command(flatten)]
        who: Holder,
        #[arg(long)]
        json: bool,
    },
    /// Revoke a key
    Revoke {
        id: KeyId,
        #[command(flatten)]
        database: Database,
    },
}

#[derive(clap::Subcommand)]
pub enum TenantCommand {
    /// Create the tenant or change its quotas, and print them. `none` lifts one, and one that is not stated stays
    Set {
        #[arg(long)]
        tenant: Tenant,
        /// How many of its tasks run at once
        #[arg(long)]
        max_running: Option<Limit<NonZeroU32>>,
        /// How many may be queued or waiting to start before submissions get 429
        #[arg(long)]
        max_queued: Option<Limit<u32>>,
        /// What its tasks may spend within a rolling window, such as 500/30d
        #[arg(long)]
        max_cost: Option<Limit<SpendCap>>,
        #[arg(long)]
        json: bool,
        #[command(flatten)]
        database: Database,
    },
}

/// A value, or `none`.
#[derive(Clone)]
pub struct Limit<T>(Option<T>);

impl<T: FromStr> FromStr for Limit<T> {
    type Err = T::Err;

    fn from_str(text: &str) -> Result<Self, T::Err> {
        (text != "none").then(|| text.parse()).transpose().map(Self)
    }
}

async fn open(database: &Database) -> Result<Store> {
    Ok(Store::open(database.reachable().await?, 2, false, None).await?.0)
}

pub const NOT_FINALIZED: &str =
    "the release before can still use it. Once that is gone for good, run `leasehold migrate --finalize`";

pub async fn migrate(MigrateArgs { finalize, database }: MigrateArgs) -> Result<()> {
    match leasehold_store::migrate(&database.reachable().await?, finalize).await? {
        true => eprintln!("The schema is up to date."),
        false => eprintln!("The schema is up to date, and {NOT_FINALIZED}."),
    }
    Ok(())
}

pub async fn user(command: UserCommand) -> Result<()> {
    match command {
        UserCommand::Set { who, role, permission, inactive } => {
            let grants = Grants { roles: role, permissions: permission, active: !inactive };
            Ok(open(&who.database).await?.set_user(None, &who.tenant, &who.user, &grants).await??)
        }
        UserCommand::Erase(args) => erase::run(*args).await,
        UserCommand::Link { who, slack } => {
            Ok(open(&who.database).await?.link_slack_user(None, (&who.tenant, &who.user), slack.0.as_ref()).await??)
        }
    }
}

/// Also says whose it is.
async fn create_key(who: &Holder, terms: KeyTerms<'_>, api: &ApiAddress) -> Result<(NewKey, String)> {
    if let Some(app) = &who.app {
        return Ok((open(&who.database).await?.create_app_key(app, terms.expires_at).await?, format!("the app {app}")));
    }
    if who.database.stated()?.is_some() {
        let ((tenant, user), store) = (who.user()?, open(&who.database).await?);
        return Ok((store.create_key(None, tenant, user, terms).await??, format!("{tenant}/{user}")));
    }
    let client = api.client().context("no database is given, so this goes through the API")?;
    let me: UserView = client.get("/v1/me").await?;
    let (tenant, user) = (who.tenant.as_ref().unwrap_or(&me.tenant), who.user.as_ref().unwrap_or(&me.user));
    let path = format!("/v1/tenants/{tenant}/users/{}/keys", user.replace('#', "%23"));
    let key: KeyMade = client.post(&path, &json!({"expires_at": terms.expires_at, "gateway": terms.gateway})).await?;
    Ok((NewKey { id: key.id, secret: key.key }, format!("{tenant}/{user}")))
}

pub async fn key(command: KeyCommand) -> Result<()> {
    match command {
        KeyCommand::Create { who, expires_at, gateway, json, api } => {
            let (key, holder) = create_key(&who, KeyTerms { expires_at, gateway: gateway.as_ref() }, &api).await?;
            eprintln!("Created the key {} for {holder}.", key.id);
            if json {
                output::json(&serde_json::json!({"id": key.id, "key": key.secret}))
            } else {
                output::line(key.secret)
            }
        }
        KeyCommand::List { who, json } => {
            let store = open(&who.database).await?;
            let items = match &who.app {
                Some(app) => store.app_keys(app).await?,
                None => {
                    store.keys(UserReader::with_database_address(who.user()?.0), who.user()?.1, Paging::ALL).await?
                }
            };
            let when = |time: Option<Time>| output::or_blank(time.map(output::time));
            let rows = items.iter().map(|key| {
                [
                    key.id.to_string(),
                    output::time(key.created_at),
                    when(key.expires_at),
                    when(key.revoked_at),
                    when(key.last_used_at),
                    output::or_blank(key.gateway.as_ref()),
                ]
            });
            match json {
                true => output::json(&serde_json::json!({"items": items})),
                false => output::table(
                    ["ID", "CREATED", "EXPIRES", "REVOKED", "LAST USED", "GATEWAY"],
                    rows,
                    "There is no key.",
                ),
            }
        }
        KeyCommand::Revoke { id, database } => {
            let store = open(&database).await?;
            if !store.revoke_app_key(id).await? {
                store.revoke_key(None, id).await??;
            }
        }
    }
    Ok(())
}

pub async fn tenant(command: TenantCommand) -> Result<()> {
    let TenantCommand::Set { tenant, max_running, max_queued, max_cost, json, database } = command;
    let change = QuotaChange {
        max_running: max_running.map(|max| max.0),
        max_queued: max_queued.map(|max| max.0),
        max_cost: max_cost.map(|max| max.0),
    };
    let quota = open(&database).await?.set_quota(&tenant, change).await??;
    let cost = output::or_blank(quota.max_cost);
    let shown = |max: Option<u32>| max.map_or("none".into(), |max| max.to_string());
    match json {
        true => output::json(&quota),
        false => {
            output::fields([("running", shown(quota.max_running)), ("queued", shown(quota.max_queued)), ("cost", cost)])
        }
    }
    Ok(())
}
