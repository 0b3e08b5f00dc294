//! This worker's view of the fleet's circuit breakers. While all is well, a request costs no statement here.

use std::{
    collections::{HashMap, HashSet},
    sync::{Mutex, MutexGuard, PoisonError},
    time::Duration,
};

use leasehold_base::{fault::Fault, id::TaskId};
use leasehold_definitions::destination::{Destination, Evidence, Route};
use leasehold_store::{CircuitAdmission, CircuitFailure, Result, Store};

/// So many failures in a row open a circuit, unless they are all one task's.
const FAILURES_TO_OPEN: u32 = 5;
const REFRESH: Duration = Duration::from_millis(500);

pub(crate) struct Circuits {
    store: Store,
    view: Mutex<View>,
}

#[derive(Default)]
struct View {
    open: HashSet<Destination>,
    streaks: HashMap<Destination, Streak>,
    /// How often this worker has opened one. A list that was read before that is out of date.
    openings: u64,
}

struct Streak {
    failures: u32,
    /// Set while they are all of this task.
    only_task: Option<TaskId>,
}

/// How one request ended.
pub(crate) struct Ending<'a> {
    pub task: TaskId,
    pub fault: Option<&'a Fault>,
    /// Those of its circuits that were open when it began, for which it was a probe.
    pub probed: &'a [Destination],
    pub is_unrepeatable: bool,
}

impl Circuits {
    pub fn new(store: Store) -> Self {
        Self { store, view: Mutex::default() }
    }

    /// Runs until dropped.
    pub async fn keep_fresh(&self) {
        loop {
            tokio::time::sleep(REFRESH).await;
            self.refresh().await;
        }
    }

    pub async fn refresh(&self) {
        let openings = self.view().openings;
        match self.store.open_circuits().await {
            Ok(open) => {
                let mut view = self.view();
                if view.openings == openings {
                    view.open = open.into_iter().collect();
                }
            }
            Err(error) => tracing::debug!("{error}"),
        }
    }

    pub fn open_on(&self, route: &Route) -> Vec<Destination> {
        let view = self.view();
        [&route.shared, &route.own].into_iter().filter(|it| view.open.contains(it)).cloned().collect()
    }

    /// Gives the destination that the request must wait for, if there is one.
    pub async fn admit(&self, route: &Route, is_unrepeatable: bool) -> Result<Option<Destination>> {
        let mut probed = Vec::new();
        for destination in self.open_on(route) {
            match Box::pin(self.store.ask_circuit(&destination, is_unrepeatable)).await? {
                CircuitAdmission::Closed => drop(self.view().open.remove(&destination)),
                CircuitAdmission::Probe => probed.push(destination),
                CircuitAdmission::Wait => {
                    self.cancel_probes(&probed).await;
                    return Ok(Some(destination));
                }
            }
        }
        Ok(None)
    }

    pub async fn cancel_probes(&self, probed: &[Destination]) {
        for destination in probed {
            best_effort(Box::pin(self.store.cancel_probe(destination)).await);
        }
    }

    pub async fn note(&self, route: &Route, ending: Ending<'_>) {
        let (up, down): (&[_], _) = match route.judge(ending.fault) {
            Evidence::Up => (&[&route.shared, &route.own], None),
            Evidence::OwnDown => (&[&route.shared], Some(&route.own)),
            Evidence::Down => (&[], Some(&route.shared)),
            Evidence::Nothing => (&[], None),
        };
        for &destination in up {
            if self.view().note_success(destination) {
                tracing::info!("{destination} is available again");
                best_effort(Box::pin(self.store.close_circuit(destination)).await);
            }
        }
        for destination in ending.probed.iter().filter(|it| !up.contains(it) && down != Some(it)) {
            self.cancel_probes(std::slice::from_ref(destination)).await;
        }
        let Some((destination, fault)) = down.zip(ending.fault) else { return };
        let was_probe = ending.probed.contains(destination);
        if self.view().note_failure(destination, ending.task, was_probe) {
            let cause = &fault.status.map_or(fault.failure.code.replace('_', " "), |status| format!("HTTP {status}"));
            tracing::warn!(cause, "{destination} is unavailable");
            let was_costly = ending.is_unrepeatable && fault.kind == leasehold_base::fault::FaultKind::Uncertain;
            let setback = CircuitFailure { cause, retry_after: fault.retry_after, was_costly };
            best_effort(Box::pin(self.store.open_circuit(destination, &setback)).await);
            let mut view = self.view();
            view.open.insert(destination.clone());
            view.openings += 1;
        }
    }

    fn view(&self) -> MutexGuard<'_, View> {
        self.view.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// A circuit only saves requests, so a reply must not be lost over a failure to record it.
fn best_effort(recorded: Result<()>) {
    recorded.unwrap_or_else(|error| tracing::debug!("{error}"));
}

impl View {
    /// Says whether that closes its circuit.
    fn note_success(&mut self, destination: &Destination) -> bool {
        self.streaks.remove(destination);
        self.open.remove(destination)
    }

    /// Says whether the fleet must be told. The other requests that were under way when it opened are no news.
    fn note_failure(&mut self, destination: &Destination, task: TaskId, was_probe: bool) -> bool {
        if self.open.contains(destination) {
            return was_probe;
        }
        let streak = self.streaks.entry(destination.clone()).or_insert(Streak { failures: 0, only_task: Some(task) });
        streak.failures += 1;
        streak.only_task.take_if(|only| *only != task);
        let opens = streak.failures >= FAILURES_TO_OPEN && streak.only_task.is_none();
        if opens {
            self.streaks.remove(destination);
        }
        opens
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_failures_in_a_row_of_several_tasks_open_a_circuit() {
        let (model, mut view) = ("model m".parse().unwrap(), View::default());
        let fail = |view: &mut View, task| view.note_failure(&model, uuid::Uuid::from_u128(task).into(), false);
        assert!((0..20).all(|_| !fail(&mut view, 1)), "one task's failures may be its own fault");
        assert!(!view.note_success(&model));
        assert_eq!([1, 2, 3, 4, 5].map(|task| fail(&mut view, task)), [false, false, false, false, true]);
    }
}
