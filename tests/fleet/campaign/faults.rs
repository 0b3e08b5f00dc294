//! The kinds of fault, their order, and how each proves that it struck.

use std::time::Duration;

use rand::{RngExt, rngs::StdRng, seq::SliceRandom};
use rustix::process::{Pid, Signal, kill_process};
use sqlx::{Connection, PgConnection};
use tokio::time::{sleep, timeout};

use super::{
    Campaign,
    fleet::Role::{self, *},
    setting,
};
use crate::support::*;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, strum::Display)]
#[strum(serialize_all = "snake_case")]
pub enum Fault {
    #[strum(to_string = "kill {0:?}")]
    Kill(Role),
    #[strum(to_string = "freeze {0:?}")]
    Freeze(Role),
    CrashPostgres,
    /// Postgres dies, comes back as a standby that takes no writes, and is promoted onto a new timeline.
    Failover,
    CrashRabbitmq,
    PurgeQueue,
    CutLink,
    StallLink,
    DelayLink,
    LoseCommitReply,
    /// As when the database's clock jumps ahead: workers lose leases that they believe they hold.
    ExpireLeases,
    /// Longer than five tries take.
    ProviderOutage,
    /// No process reaches the database for longer than a lease.
    DatabaseOutage,
    KillApp,
    CutAppLinks,
}

/// How often each kind comes in a round of 25.
pub const ROUND: [(Fault, usize); 19] = [
    (Fault::Kill(Worker), 3),
    (Fault::Kill(Api), 1),
    (Fault::Kill(Reaper), 1),
    (Fault::Freeze(Worker), 2),
    (Fault::Freeze(Api), 1),
    (Fault::Freeze(Reaper), 1),
    (Fault::CrashPostgres, 1),
    (Fault::Failover, 1),
    (Fault::CrashRabbitmq, 1),
    (Fault::PurgeQueue, 1),
    (Fault::CutLink, 1),
    (Fault::StallLink, 2),
    (Fault::DelayLink, 1),
    (Fault::LoseCommitReply, 2),
    (Fault::ExpireLeases, 2),
    (Fault::ProviderOutage, 1),
    (Fault::DatabaseOutage, 1),
    (Fault::KillApp, 1),
    (Fault::CutAppLinks, 1),
];

/// These take the longest, and little work is done meanwhile, so only every third round has them.
const RESTARTS: [Fault; 3] = [Fault::CrashPostgres, Fault::Failover, Fault::CrashRabbitmq];

/// Each with a seed of its own, so that its target and length do not depend on timing.
pub fn schedule(count: usize, rng: &mut StdRng) -> Vec<(Fault, u64)> {
    let mut round: Vec<_> = ROUND.into_iter().flat_map(|(fault, times)| vec![fault; times]).collect();
    let shuffled = (0..).map(|number| {
        round.shuffle(rng);
        let faults = round.iter().filter(|fault| number % 3 == 0 || !RESTARTS.contains(fault));
        faults.map(|fault| (*fault, rng.random())).collect::<Vec<_>>()
    });
    shuffled.flatten().take(count).collect()
}

impl Fault {
    /// Returns once the fault is over, and says whether it struck anything.
    pub async fn strike(self, campaign: &Campaign, rng: &mut StdRng) -> bool {
        let Campaign { rig, fleet, receiver, .. } = campaign;
        // On both sides of a lease's 3 s.
        let length = Duration::from_millis(rng.random_range(200..4500));
        match self {
            Self::Kill(role) => {
                fleet.kill_and_replace(rig, &mut *fleet.pick(&[role], rng).await).await;
                true
            }
            Self::Freeze(role) => {
                let member = fleet.pick(&[role], rng).await;
                member.process.signal(Signal::STOP).await;
                sleep(length).await;
                let was_frozen = member.process.status("State").starts_with('T');
                member.process.signal(Signal::CONT).await;
                was_frozen
            }
            Self::CutLink | Self::StallLink | Self::DelayLink => {
                let member = fleet.pick(&[Api, Worker, Reaper], rng).await;
                let link = if rng.random_bool(0.7) { &member.database } else { &member.broker };
                let was_in_use = link.open_connections() > 0;
                match self {
                    Self::CutLink => link.cut(),
                    Self::StallLink => link.stall(),
                    _ => link.delay(length / 10),
                }
                sleep(length).await;
                link.mend();
                was_in_use
            }
            Self::ProviderOutage => {
                receiver.go_away(length + Duration::from_secs(3)).await;
                let opened = sqlx::raw_sql("SELECT FROM circuits").fetch_all(&mut postgres(rig).await).await;
                opened.is_ok_and(|circuits| !circuits.is_empty())
            }
            Self::KillApp => {
                fleet.apps.kill_and_replace(rig, rng.random_range(..2), &rng.random::<u32>().to_string());
                true
            }
            Self::CutAppLinks => {
                let links = &fleet.apps.links;
                let was_in_use = links.iter().any(|link| link.open_connections() > 0);
                links.iter().for_each(Proxy::cut);
                sleep(length).await;
                links.iter().for_each(Proxy::mend);
                was_in_use
            }
            Self::DatabaseOutage => {
                let members = fleet.all().await;
                let was_in_use = members.iter().any(|member| member.database.open_connections() > 0);
                members.iter().for_each(|member| member.database.cut());
                sleep(length + Duration::from_secs(3)).await;
                members.iter().for_each(|member| member.database.mend());
                was_in_use
            }
            Self::LoseCommitReply => {
                let commits = [(Api, "task.submitted"), (Api, "COMMIT"), (Worker, "step.decided"), (Worker, "COMMIT")];
                let (role, text) = commits[rng.random_range(..commits.len())];
                let member = fleet.pick(&[role], rng).await;
                timeout(Duration::from_secs(2), member.database.arm(&[text], Trap::LoseReply)).await.is_ok()
            }
            Self::ExpireLeases => {
                let expire = "UPDATE tasks SET lease_expires_at = now()
                    WHERE id IN (SELECT id FROM tasks WHERE status = 'running' FOR UPDATE SKIP LOCKED)";
                let expired = sqlx::raw_sql(expire).execute(&mut postgres(rig).await).await;
                expired.is_ok_and(|done| done.rows_affected() > 0)
            }
            Self::PurgeQueue => {
                let connection = rabbitmq(rig).await;
                let Some(channel) = answered(connection.create_channel()).await else { return false };
                let queue = format!("{}.work.default", rig.namespace);
                answered(channel.queue_purge(queue.into(), Default::default())).await.is_some()
            }
            Self::CrashPostgres => {
                let _alone = campaign.postgres.lock().await;
                restart_postgres(rig).await.ping().await.is_ok()
            }
            Self::Failover => {
                let _alone = campaign.postgres.lock().await;
                rig.sql("DO $$ BEGIN EXECUTE format('COPY (SELECT) TO %L', current_setting('data_directory') || '/standby.signal'); END $$").await;
                restart_postgres(rig).await;
                sleep(length).await;
                // A statement may be in the way of the standby's replay, so none waits, and one that is cancelled is repeated.
                let ask = async |sql| sqlx::query_scalar::<_, bool>(sql).fetch_one(&mut postgres(rig).await).await.ok();
                let was_standby = eventually!(ask("SELECT pg_is_in_recovery()").await);
                eventually!(ask("SELECT NOT pg_is_in_recovery() OR pg_promote(wait => false)").await);
                eventually!(ask("SELECT NOT pg_is_in_recovery()").await == Some(true));
                was_standby
            }
            Self::CrashRabbitmq => {
                let witness = rabbitmq(rig).await;
                crash(Signal::USR2);
                eventually!(!witness.status().connected());
                rabbitmq(rig).await.status().connected()
            }
        }
    }
}

/// Asks `scripts/with-services` to kill a service and start it again.
fn crash(signal: Signal) {
    kill_process(Pid::from_raw(setting("SERVICES_PID") as i32).unwrap(), signal).unwrap();
}

async fn restart_postgres(rig: &Rig) -> PgConnection {
    let mut witness = postgres(rig).await;
    crash(Signal::USR1);
    eventually!(witness.ping().await.is_err());
    postgres(rig).await
}

async fn postgres(rig: &Rig) -> PgConnection {
    eventually!(PgConnection::connect(&rig.database_url).await.ok())
}

async fn rabbitmq(rig: &Rig) -> lapin::Connection {
    eventually!(answered(lapin::Connection::connect(&rig.amqp_url, Default::default())).await)
}

/// lapin may never answer a request that meets a broker as it dies.
async fn answered<T>(request: impl Future<Output = lapin::Result<T>>) -> Option<T> {
    timeout(Duration::from_secs(5), request).await.ok()?.ok()
}
