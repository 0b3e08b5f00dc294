//! The commands that work straight on the database. Whoever has its address may do anything.

use std::{num::NonZeroU32, str::FromStr};

use anyhow::Result;
use leasehold_base::id::Tenant;
use leasehold_store::{QuotaChange, Store};
use leasehold_wire::spending::SpendCap;

use crate::{output, settings::Database};

#[derive(clap::Args)]
pub struct MigrateArgs {
    /// End an upgrade: allow what is new in this release, and shut the release before out for good
    #[arg(long)]
    finalize: bool,
    #[command(flatten)]
    database: Database,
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
pub struct Limit<T>(pub Option<T>);

impl<T: FromStr> FromStr for Limit<T> {
    type Err = T::Err;

    fn from_str(text: &str) -> Result<Self, T::Err> {
        (text != "none").then(|| text.parse()).transpose().map(Self)
    }
}

pub async fn open(database: &Database) -> Result<Store> {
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
