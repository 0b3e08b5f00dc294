//! `leasehold encrypt`.

use std::time::{Duration, Instant};

use anyhow::{Result, bail, ensure};
use leasehold_store::{Resealed, Store};

use crate::settings::{Database, Payloads};

#[derive(clap::Args)]
pub struct Args {
    /// First make a new data key, and retire every key but the first that is given. Processes without that one stop
    #[arg(long)]
    rotate: bool,
    /// Only count what is left to do, and fail if there is any
    #[arg(long, conflicts_with = "rotate")]
    check: bool,
    #[command(flatten)]
    database: Database,
    #[command(flatten)]
    payloads: Payloads,
}

pub async fn run(Args { rotate, check, database, payloads }: Args) -> Result<()> {
    let (address, storage) = (database.reachable().await?, payloads.storage()?);
    if check && !Store::open(address.clone(), 1, false, None).await?.0.check_keys(storage.keys.clone()).await? {
        bail!("encryption is off");
    }
    let store = Store::open(address, 2, false, Some(storage)).await?.0;
    ensure!(store.data_key().is_some(), "no key is given: set LEASEHOLD_ENCRYPTION_KEY, or pass --encryption-key");
    if rotate {
        store.rotate_keys().await?;
        eprintln!("Only the first key opens the database now. If this is stopped, go on with `leasehold encrypt`.");
    }
    let (mut said_at, mut has_work) = (Instant::now(), false);
    let report = |Resealed { what, done, of }: &Resealed| {
        has_work = true;
        if *done == 0 || done == of || said_at.elapsed() > Duration::from_secs(2) {
            eprintln!("{what}: {done} of {of}");
            said_at = Instant::now();
        }
    };
    store.reseal(check, report).await?;
    ensure!(!(check && has_work), "not everything is under the current key: run `leasehold encrypt`");
    eprintln!("Everything is encrypted under the current key.");
    Ok(())
}
