//! `leasehold doctor`: looks at an installation as a role started here would find it.

use std::{collections::BTreeSet, process::ExitCode};

use anyhow::Result;
use futures::future::OptionFuture;
use leasehold_base::{
    id::{Name, Tenant},
    queue::Queue,
    text::counted,
};
use leasehold_broker::Probe;
use leasehold_definitions::catalog::Catalog;
use leasehold_outbound::secrets::Secrets;
use leasehold_store::{Bucket, Storage, Store};
use serde::Serialize;

use crate::{admin, output, settings::Services};

/// Far longer than a reaper's interval, a long query or a broker's restart.
const TOO_LATE_SECS: f64 = 60.0;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    services: Services,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

#[derive(Clone, Copy, PartialEq, Serialize, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
enum Health {
    Ok,
    Warning,
    Failed,
}

#[derive(Serialize)]
struct Finding {
    check: &'static str,
    status: Health,
    detail: String,
}

#[derive(Default, Serialize)]
struct Findings {
    items: Vec<Finding>,
}

pub async fn run(args: Args) -> Result<ExitCode> {
    let (mut findings, mut queues) = (Findings::default(), Vec::new());
    if let Some(store) = findings.database(&args.services).await? {
        findings.storage(&store, &args.services).await?;
        findings.fleet(&store).await?;
        let catalog = store.catalog().await?;
        queues.extend(catalog.queues().into_iter().cloned());
        if catalog.keeps_format_1 {
            findings.note("upgrade", Health::Warning, format_args!("it is not finalized, so {}", admin::NOT_FINALIZED));
        }
        catalog.all_unreadable().for_each(|unreadable| findings.note("definition", Health::Failed, unreadable));
        findings.secrets(&catalog, &store.tenants().await?).await?;
    }
    findings.broker(&args.services, &queues).await?;
    if args.json {
        output::json(&findings);
    } else {
        let rows =
            findings.items.iter().map(|found| [found.check.into(), found.status.to_string(), found.detail.clone()]);
        output::table(["CHECK", "STATUS", "DETAIL"], rows, "");
    }
    Ok(if findings.items.iter().any(|found| found.status == Health::Failed) {
        ExitCode::FAILURE
    } else {
        ExitCode::SUCCESS
    })
}

impl Findings {
    fn note(&mut self, check: &'static str, status: Health, detail: impl ToString) {
        self.items.push(Finding { check, status, detail: detail.to_string() });
    }

    async fn database(&mut self, services: &Services) -> Result<Option<Store>> {
        let address = services.database.address()?;
        if let Err(error) = address.probe().await {
            self.note("database", Health::Failed, error);
            return Ok(None);
        }
        let opened = Store::open(address.clone(), 2, false, None).await;
        let writable = match &opened {
            Ok((store, _)) => store.check_writable().await,
            Err(_) => Ok(()),
        };
        match writable {
            Ok(()) => self.note("database", Health::Ok, format_args!("connected to {address}")),
            Err(error) if error.is_read_only() => {
                self.note("database", Health::Failed, format_args!("{address} is read-only"))
            }
            Err(error) => self.note("database", Health::Failed, error),
        }
        match &opened {
            Ok(_) => self.note("schema", Health::Ok, "up to date"),
            Err(error) => self.note("schema", Health::Failed, error),
        }
        Ok(opened.ok().map(|(store, _)| store))
    }

    async fn storage(&mut self, store: &Store, services: &Services) -> Result<()> {
        let Storage { keys, bucket } = services.payloads.storage()?;
        match store.check_keys(keys).await {
            Ok(true) => self.note("encryption", Health::Ok, "on, and the key is right"),
            Ok(false) => self.note("encryption", Health::Ok, "off"),
            Err(error) => self.note("encryption", Health::Failed, error),
        }
        match OptionFuture::from(bucket.as_ref().map(Bucket::probe)).await {
            Some(Ok(())) => self.note("files", Health::Ok, "the object store takes writes, reads and deletes"),
            Some(Err(error)) => self.note("files", Health::Failed, error),
            None if store.uses_object_store().await? => {
                self.note("files", Health::Failed, "some are in an object store, and --files-url is not given")
            }
            None => self.note("files", Health::Ok, "kept in Postgres"),
        }
        Ok(())
    }

    async fn broker(&mut self, services: &Services, queues: &[Name]) -> Result<()> {
        let Some(mut probe) = services.broker()?.map(Probe::new) else {
            self.note("broker", Health::Warning, "none is configured, so work is found by polling");
            return Ok(());
        };
        let (mut status, mut detail) = match probe.dead_letters().await {
            Ok(0) => (Health::Ok, "connected".into()),
            Ok(count) => (Health::Warning, format!("its dead-letter queue holds {}", counted(count, "message"))),
            Err(why) => (Health::Failed, why),
        };
        for queue in queues {
            if status != Health::Failed
                && let Err(why) = probe.wake(queue).await
            {
                (status, detail) = (Health::Failed, format!("the work queue of `{queue}` takes no messages: {why}"));
            }
        }
        self.note("broker", status, detail);
        Ok(())
    }

    async fn fleet(&mut self, store: &Store) -> Result<()> {
        for app in store.all_apps().await? {
            let builds: BTreeSet<_> = app.connections.iter().filter_map(|it| it.build.as_deref()).collect();
            let builds = builds.iter().map(|build| format!(", build {build}")).collect::<String>();
            let (status, state) = match app.connections.len() {
                0 => (Health::Failed, format!("is not connected, with {} waiting", counted(app.waiting, "task"))),
                count => (Health::Ok, format!("has {}{builds}", counted(count, "connection"))),
            };
            self.note("app", status, format_args!("`{}` {state}", app.name));
        }
        for load in store.queues().await?.iter().filter(|load| matches!(load.queue.parse(), Ok(Queue::Named(_)))) {
            let (status, workers) = match load.workers {
                0 => (Health::Failed, "no worker".into()),
                count => (Health::Ok, counted(count, "worker")),
            };
            let runnable = counted(load.runnable, "runnable task");
            self.note("queue", status, format_args!("`{}` has {workers}, and {runnable}", load.queue));
        }
        let health = store.health().await?;
        if !health.is_durable {
            self.note("durability", Health::Failed, "`fsync` is off, so a crash can repeat a write");
        }
        let ages = [
            ("reaper", Health::Failed, health.overdue_seconds, "a timer or an expired lease has waited for a reaper"),
            ("outbox", Health::Warning, health.outbox_lag_seconds, "a row has waited to be published"),
            ("vacuum", Health::Warning, health.snapshot_seconds, "a transaction has held it back"),
        ];
        let has_reaper = store.presence().await?.has_reaper;
        for (check, status, seconds, what) in ages {
            match seconds > TOO_LATE_SECS {
                _ if check == "reaper" && has_reaper == Some(false) => self.note(check, status, "none is running"),
                true => self.note(check, status, format_args!("{what} for {seconds:.0}s")),
                false => self.note(check, Health::Ok, "nothing is late"),
            }
        }
        for destination in store.open_circuits().await? {
            self.note("destination", Health::Warning, format_args!("{destination} is unavailable"));
        }
        Ok(())
    }

    /// Not every tenant need use a tool, so a missing secret of one tenant is only a warning.
    async fn secrets(&mut self, catalog: &Catalog, tenants: &[Tenant]) -> Result<()> {
        let (mut found, anyone) = (0, ["any".parse()?]);
        for ((kind, name), definition) in catalog.definitions() {
            for secret in definition.secrets() {
                let (status, tenants) =
                    if secret.is_per_tenant() { (Health::Warning, tenants) } else { (Health::Failed, &anyone[..]) };
                let mut missing = BTreeSet::new();
                for tenant in tenants {
                    missing.extend(Secrets::of(tenant).reveal(secret).await.err().map(|fault| fault.failure.message));
                }
                let more = if missing.len() > 1 {
                    format!(", as for {}", counted(missing.len() - 1, "more tenant"))
                } else {
                    String::new()
                };
                match missing.first() {
                    Some(first) => self.note("secret", status, format_args!("{kind} `{name}`: {first}{more}")),
                    None => found += 1,
                }
            }
        }
        self.note("secret", Health::Ok, format_args!("{found} can be read from here"));
        Ok(())
    }
}
