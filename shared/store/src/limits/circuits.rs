//! The circuit breakers that the fleet shares. Workers open, probe and close them, and reapers wake those who wait.

use std::collections::{BTreeMap, HashMap};

use leasehold_base::time::{Span, Time};
use leasehold_definitions::destination::{Destination, DestinationKind, Line};
use leasehold_engine::access::Operator;
use leasehold_wire::destination::{DestinationStatus, DestinationView};

use super::lines::{self, Waking};
use crate::{
    db::{error::Result, sweeper::SWEEP_SIZE},
    store::Store,
};

/// A probe that takes longer than this may be followed by another, so that one which hangs delays no recovery.
const PROBE_SECS: f64 = 20.0;
/// How long a task that was woken to be the probe has to become it, before another is woken.
const WAKE_SECS: f64 = 5.0;
/// A probe is picked from so many, so that one task which always fails cannot be every probe.
const PROBES_AMONG: i64 = 20;
/// How many come back in a reaper's first pass after a circuit has closed. That doubles each second.
const FIRST_BACK: i64 = 8;
const MOST_BACK: i64 = 2048;
/// How long a closed circuit counts as recovering.
const RECOVERY_SECS: f64 = 10.0;

/// A request that showed its destination to be unavailable.
pub struct CircuitFailure<'a> {
    /// Only a status or a code, since operators of every tenant see it.
    pub cause: &'a str,
    pub retry_after: Option<Span>,
    /// It was a write that now needs a person.
    pub was_costly: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum CircuitAdmission {
    Closed,
    /// This request is the probe.
    Probe,
    Wait,
}

struct Circuit {
    destination: String,
    opened_at: Time,
    closed_at: Option<Time>,
    cause: String,
    probe_at: Time,
    now: Time,
}

impl Store {
    pub async fn open_circuits(&self) -> Result<Vec<Destination>> {
        let open = self.circuits().await?.into_iter().filter(|circuit| circuit.closed_at.is_none());
        Ok(open.filter_map(|circuit| circuit.destination.parse().ok()).collect())
    }

    async fn circuits(&self) -> Result<Vec<Circuit>> {
        let statement = sqlx::query_as!(
            Circuit,
            r#"SELECT destination, opened_at, closed_at, cause, probe_at, now() AS "now!" FROM circuits
               WHERE closed_at IS NULL OR closed_at > now() - make_interval(secs => $1)"#,
            RECOVERY_SECS
        );
        self.core.pool.session("reading circuits").await?.run(|c| statement.fetch_all(c)).await
    }

    /// Opens the circuit, or keeps it open, and sets the time of its next probe.
    pub async fn open_circuit(&self, destination: &Destination, setback: &CircuitFailure<'_>) -> Result<()> {
        let statement = sqlx::query_file!(
            "src/limits/open_circuit.sql",
            destination.to_string(),
            setback.cause,
            setback.retry_after.unwrap_or_default().get().as_secs_f64(),
            setback.was_costly
        );
        self.core.pool.session("opening a circuit").await?.run(|c| statement.execute(c)).await.map(drop)
    }

    pub async fn close_circuit(&self, destination: &Destination) -> Result<()> {
        let statement = sqlx::query!(
            "UPDATE circuits SET closed_at = now() WHERE destination = $1 AND closed_at IS NULL",
            destination.to_string()
        );
        self.core.pool.session("closing a circuit").await?.run(|c| statement.execute(c)).await.map(drop)
    }

    /// A write that cannot safely be repeated is the probe only if nothing else waits.
    pub async fn ask_circuit(&self, destination: &Destination, is_unrepeatable: bool) -> Result<CircuitAdmission> {
        let safe_line = Line::of(destination.clone());
        let statement = sqlx::query!(
            r#"WITH probe AS (
                UPDATE circuits SET probe_at = now() + make_interval(secs => $2)
                WHERE destination = $1 AND closed_at IS NULL AND probe_at <= now()
                    AND NOT ($3 AND (write_probe_at > now() OR EXISTS (SELECT FROM tasks WHERE waits_for = $4)))
                RETURNING 1
            )
            SELECT EXISTS (TABLE probe) AS "is_probe!",
                EXISTS (SELECT FROM circuits WHERE destination = $1 AND closed_at IS NULL) AS "is_open!""#,
            destination.to_string(),
            PROBE_SECS,
            is_unrepeatable,
            safe_line.to_string()
        );
        let row = self.core.pool.session("asking a circuit").await?.run(|c| statement.fetch_one(c)).await?;
        Ok(match (row.is_probe, row.is_open) {
            (true, _) => CircuitAdmission::Probe,
            (false, true) => CircuitAdmission::Wait,
            (false, false) => CircuitAdmission::Closed,
        })
    }

    /// The probe was not sent after all, or showed nothing, so another may go.
    pub async fn cancel_probe(&self, destination: &Destination) -> Result<()> {
        let statement = sqlx::query!(
            "UPDATE circuits SET probe_at = now(), woken_at = NULL WHERE destination = $1",
            destination.to_string()
        );
        self.core.pool.session("cancelling a probe").await?.run(|c| statement.execute(c)).await.map(drop)
    }

    /// Wakes one task for each probe that is due, and more and more of those whose destination is back.
    pub async fn wake_unavailable(&self) -> Result<()> {
        let lines = self.lines_of_destinations().await?;
        let circuits = if lines.is_empty() { Vec::new() } else { self.circuits().await? };
        let circuits: HashMap<_, _> = circuits.iter().map(|circuit| (&*circuit.destination, circuit)).collect();
        let connected = if lines.is_empty() { Vec::new() } else { self.connected_apps().await? };
        for line in lines.iter().filter(|line| !line.destinations.iter().any(|it| is_away(it, &connected))) {
            let own: Vec<_> = line.destinations.iter().map(|it| circuits.get(&*it.to_string()).copied()).collect();
            let may_return = |circuit: &Option<&Circuit>| match circuit {
                None => Some(MOST_BACK),
                Some(circuit) => {
                    let seconds = Span::between(circuit.closed_at?, circuit.now).get().as_secs();
                    Some(MOST_BACK.min(FIRST_BACK << seconds))
                }
            };
            if let Some(count) = own.iter().filter_map(may_return).max() {
                self.release(&line.to_string(), count).await?;
                continue;
            }
            let is_second_choice = line.is_of_writes && lines.contains(&Line { is_of_writes: false, ..line.clone() });
            for circuit in own.into_iter().flatten().filter(|it| it.probe_at <= it.now && !is_second_choice) {
                self.wake_probe(line, &circuit.destination).await?;
            }
        }
        Ok(())
    }

    async fn lines_of_destinations(&self) -> Result<Vec<Line>> {
        Ok(self.lines().await?.iter().filter_map(|name| Line::parse(name)).collect())
    }

    async fn release(&self, line: &str, mut count: i64) -> Result<()> {
        while count > 0 {
            let sweep = self.core.task_sweeper.sweep(SWEEP_SIZE, |pick| async move {
                let mut tx = self.core.begin("waking tasks after an outage").await?;
                let waking = Waking { line, at_most: count, last_tenant: &mut String::new(), among: 1 };
                lines::wake(&mut tx, &pick, waking).await?;
                tx.commit_changes().await
            });
            count = match sweep.await? {
                0 => 0,
                woken => count - woken as i64,
            };
        }
        Ok(())
    }

    async fn wake_probe(&self, line: &Line, destination: &str) -> Result<()> {
        let sweep = self.core.task_sweeper.sweep(1, |pick| async move {
            let mut tx = self.core.begin("waking a probe").await?;
            let due = sqlx::query_scalar!(
                "SELECT last_tenant FROM circuits
                 WHERE destination = $1 AND probe_at <= now() AND NOT ($2 AND write_probe_at > now())
                    AND coalesce(woken_at < now() - make_interval(secs => $3), true)
                 FOR UPDATE SKIP LOCKED",
                destination,
                line.is_of_writes,
                WAKE_SECS
            );
            if let Some(mut last_tenant) = tx.db.run(|c| due.fetch_optional(c)).await? {
                let waking =
                    Waking { line: &line.to_string(), at_most: 1, last_tenant: &mut last_tenant, among: PROBES_AMONG };
                lines::wake(&mut tx, &pick, waking).await?;
                let note = sqlx::query!(
                    "UPDATE circuits SET woken_at = now(), last_tenant = $2 WHERE destination = $1",
                    destination,
                    last_tenant
                );
                tx.db.run(|c| note.execute(c)).await?;
            }
            tx.commit_changes().await
        });
        sweep.await.map(drop)
    }

    /// Removes the circuits that have recovered, and those that no task has wanted to try for a minute.
    pub async fn tidy_circuits(&self) -> Result<()> {
        let statement = sqlx::query!(
            "DELETE FROM circuits WHERE closed_at < now() - make_interval(secs => $1)
                OR greatest(probe_at, write_probe_at) < now() - interval '1 minute'",
            RECOVERY_SECS
        );
        self.core.pool.session("tidying circuits").await?.run(|c| statement.execute(c)).await.map(drop)
    }

    /// Each that a current definition names, and each that has a circuit or a line.
    pub async fn destinations(&self, _: Operator<'_>) -> Result<Vec<DestinationView>> {
        let (catalog, lines) = (self.catalog().await?, self.lines_of_destinations().await?);
        let up = |destination: Destination| (destination.clone(), DestinationView::up(destination));
        let mut all: BTreeMap<_, _> = Destination::all(&catalog).into_iter().map(up).collect();
        for circuit in self.circuits().await? {
            let Ok((destination, view)) = circuit.destination.parse().map(up) else { continue };
            let (status, next_probe_at) = match circuit.closed_at {
                None => (DestinationStatus::Down, Some(circuit.probe_at)),
                Some(_) => (DestinationStatus::Recovering, None),
            };
            let (since, cause) = (Some(circuit.closed_at.unwrap_or(circuit.opened_at)), Some(circuit.cause));
            all.insert(destination, DestinationView { status, since, cause, next_probe_at, ..view });
        }
        let count = sqlx::query_scalar!(
            r#"SELECT (SELECT count(*) FROM tasks WHERE waits_for = line) AS "count!"
               FROM unnest($1::text[]) WITH ORDINALITY AS _ (line, position) ORDER BY position"#,
            &lines.iter().map(ToString::to_string).collect::<Vec<_>>()
        );
        let counts = self.core.pool.session("counting lines").await?.run(|c| count.fetch_all(c)).await?;
        for (line, count) in lines.into_iter().zip(counts) {
            for (destination, view) in line.destinations.into_iter().map(up) {
                all.entry(destination).or_insert(view).waiting += count;
            }
        }
        let connected = self.connected_apps().await?;
        for (_, view) in all.iter_mut().filter(|(destination, _)| is_away(destination, &connected)) {
            (view.status, view.cause) = (DestinationStatus::Down, Some("not connected".into()));
        }
        Ok(all.into_values().collect())
    }
}

/// An app has no circuit, and needs no probe.
fn is_away(destination: &Destination, connected: &[String]) -> bool {
    destination.kind == DestinationKind::App && !connected.contains(&destination.name)
}
