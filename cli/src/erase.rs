//! `leasehold user erase`.

use std::time::Duration;

use anyhow::{Context, Result, bail};
use leasehold_base::{
    id::{Tenant, UserName},
    text::counted,
};
use leasehold_store::Store;
use leasehold_wire::erasure::Erasure;
use reqwest::Method;

use crate::{
    client::{ApiAddress, user_path},
    output,
    settings::{Database, Payloads},
};

/// For tasks that are running to hear that they have been cancelled.
const TRIES_AFTER_CANCEL: usize = 10;

#[derive(clap::Args)]
pub struct Args {
    #[arg(long)]
    tenant: Tenant,
    #[arg(long)]
    user: UserName,
    /// Cancel the user's tasks that have not ended, which are otherwise left alone and reported
    #[arg(long)]
    cancel: bool,
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    database: Database,
    #[command(flatten)]
    payloads: Payloads,
    #[command(flatten)]
    api: ApiAddress,
}

pub async fn run(Args { tenant, user, cancel, json, database, payloads, api }: Args) -> Result<()> {
    let store = match database.stated()? {
        Some(_) => Some(Store::open(database.reachable().await?, 2, false, Some(payloads.storage()?)).await?.0),
        None => None,
    };
    let erase = async || -> Result<Erasure> {
        if let Some(store) = &store {
            return Ok(store.erase_user(None, (&tenant, &user), cancel).await??);
        }
        let client = api.client().context("no database is given, so this goes through the API")?;
        let path = format!("{}/data?cancel={cancel}", user_path(&tenant, &user));
        client.send(client.request(Method::DELETE, &path)).await
    };
    let (mut all, mut tries) = (erase().await?, if cancel { TRIES_AFTER_CANCEL } else { 0 });
    while all.has_more || (!all.complete && tries > 0) {
        if !all.has_more {
            tries -= 1;
            tokio::time::sleep(Duration::from_secs(1)).await;
        }
        let next = erase().await?;
        all = Erasure {
            tasks: all.tasks + next.tasks,
            threads: all.threads + next.threads,
            memories: all.memories + next.memories,
            ..next
        };
    }
    if json {
        output::json(&all);
    } else {
        let memories = if all.memories == 1 { "1 memory".into() } else { format!("{} memories", all.memories) };
        output::line(format_args!(
            "Erased {}, {} and {memories}.",
            counted(all.tasks, "task"),
            counted(all.threads, "thread")
        ));
        let rows = all.remaining.iter().map(|kept| [kept.kind.to_string(), kept.id.clone(), kept.reason.clone()]);
        output::table(["REMAINS", "ID", "WHY"], rows, "Nothing of theirs remains, and no file.");
    }
    if !all.complete {
        bail!(
            "not everything could be erased yet; run this again later{}",
            if cancel { "" } else { ", or with --cancel" }
        );
    }
    Ok(())
}
