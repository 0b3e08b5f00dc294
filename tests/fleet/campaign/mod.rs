//! The fault campaign: real processes run a mixed load under a seeded schedule of faults, and then all must settle.
//! It restarts the services that the other tests share, so only `scripts/campaign` runs it.

mod apps;
mod client;
mod conversations;
mod desk;
mod faults;
mod fleet;
mod job;
mod load;
mod receiver;
mod verdict;

use std::{
    sync::{Arc, Mutex},
    time::{Duration, Instant},
};

use futures::StreamExt;
use rand::{RngExt, SeedableRng, rngs::StdRng};
use tokio_util::task::TaskTracker;

use self::{client::Record, fleet::Fleet, receiver::Receiver};
use crate::support::*;

/// So that one fault can strike during the recovery from another.
const FAULTS_AT_ONCE: usize = 2;
/// A fault that finds nothing to break, such as an idle link, is tried again on fresh load.
const TRIES_PER_FAULT: usize = 20;

struct Campaign {
    seed: u64,
    rig: Rig,
    fleet: Fleet,
    receiver: Arc<Receiver>,
    tenants: [client::Tenant; 2],
    http: reqwest::Client,
    record: Mutex<Record>,
    clients: TaskTracker,
    /// Held by a fault that restarts Postgres.
    postgres: tokio::sync::Mutex<()>,
}

fn setting(name: &str) -> usize {
    let value = std::env::var(format!("LEASEHOLD_TEST_{name}")).expect("scripts/campaign sets it");
    value.parse().unwrap_or_else(|_| panic!("{name} is not a number: {value}"))
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "it restarts Postgres and RabbitMQ; scripts/campaign runs it"]
async fn the_promises_hold_under_faults() {
    let (tasks, count, seed) = (setting("TASKS"), setting("FAULTS"), setting("SEED") as u64);
    let rig = Rig::new(load::DEFINITIONS).await;
    let receiver = Receiver::serve(&rig.world, seed);
    let fleet = Fleet::start(&rig).await;
    verdict::listen_for_ends(&rig).await;
    let tenants = [client::Tenant::new(&rig, "acme").await, client::Tenant::new(&rig, "globex").await];
    let (http, record, clients, postgres) = (client::http(), Mutex::default(), TaskTracker::new(), ().into());
    let campaign = &Arc::new(Campaign { seed, rig, fleet, receiver, tenants, http, record, clients, postgres });
    let desk = |tenant| tokio::spawn(desk::work(campaign.clone(), tenant));
    let helpers = [desk(0), desk(1), tokio::spawn(receiver::call_back(campaign.clone()))];

    let schedule = faults::schedule(count, &mut StdRng::seed_from_u64(seed));
    let strike = async |(index, (fault, seed)): (usize, (faults::Fault, u64))| {
        assert!(!helpers.iter().any(|helper| helper.is_finished()), "a desk or the receiver has panicked");
        let mut rng = StdRng::seed_from_u64(seed);
        for _ in 0..TRIES_PER_FAULT {
            (0..tasks.div_ceil(count)).for_each(|_| load::start_job(campaign));
            tokio::time::sleep(Duration::from_millis(rng.random_range(0..400))).await;
            let struck = tokio::time::timeout(2 * PATIENCE, fault.strike(campaign, &mut rng)).await;
            if struck.unwrap_or_else(|_| panic!("the fault {fault} never ended")) {
                eprintln!("fault {} of {count}: {fault}", index + 1);
                return Some(fault);
            }
        }
        None
    };
    let strikes = futures::stream::iter(schedule.into_iter().enumerate()).map(strike).buffer_unordered(FAULTS_AT_ONCE);
    let fired: Vec<_> = strikes.filter_map(std::future::ready).collect().await;

    let calm = Instant::now();
    campaign.clients.close();
    let settle = async {
        campaign.clients.wait().await;
        for unsettled in ["tasks WHERE finished_at IS NULL", "outbox"] {
            while campaign.rig.count(unsettled).await > 0 {
                tokio::time::sleep(Duration::from_millis(100)).await;
            }
        }
    };
    // It only turns a hang into a count of stuck tasks.
    let limit = Duration::from_secs(setting("SECONDS_TO_SETTLE") as u64);
    let recovery = tokio::time::timeout(limit, settle).await.map(|()| calm.elapsed());
    helpers.iter().for_each(|helper| helper.abort());
    verdict::pass(campaign, &fired, recovery.ok()).await;
}
