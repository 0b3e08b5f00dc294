//! Fills the worker's free slots: when a wake-up comes, when a slot frees, and at each slow poll.

use std::{collections::HashMap, sync::Arc, time::Duration};

use leasehold_base::{
    id::{Name, Tenant},
    queue::Queue,
};
use leasehold_broker::{Relay, WakeUps};
use leasehold_engine::model::status::Status;
use leasehold_store::{Claim, Lease, Result, reconnect::Backoff};
use tokio::{
    task::{Id, JoinSet},
    time::{Instant, sleep, sleep_until},
};
use uuid::Uuid;

use crate::{run::Run, worker::Worker};

/// Larger claims are no faster, and would let one worker take a burst that others could share.
const MAX_CLAIM: usize = 256;
const MAX_CLAIM_BYTES: usize = 8 << 20;
/// A worker has one spare slot for so many. Only a tenant that is crowded out by others' slow tasks gets one.
const SLOTS_PER_SPARE: usize = 16;
/// After the drain, how long tasks get to commit their handover. What is left then is the reaper's.
const HANDOVER: Duration = Duration::from_secs(3);

struct Claims<'a> {
    worker: &'a Arc<Worker>,
    running: JoinSet<()>,
    /// The one task, if any, that is on its last try.
    last_try: Option<Id>,
    /// Whose each task is, and the app from whose queue it came.
    origins: HashMap<Id, (Tenant, Option<Name>)>,
    /// How many tasks came from each app's queues.
    for_apps: HashMap<Name, usize>,
    /// How many tasks each tenant has here.
    shares: HashMap<Tenant, usize>,
    /// The spare slots are for when the ordinary ones have stood still until then.
    spare_due: Instant,
    /// For each queue, the tenant whose turn came last.
    turns: HashMap<Queue, String>,
    next_queue: usize,
    /// It has been nudged, and has claimed nothing since.
    owes_a_task: bool,
    /// Every idle worker is nudged. One that comes too late ignores nudges until then, so that most of them stay quiet.
    heeds_nudges_from: Instant,
    /// A claim that got no answer, and so may hold leases.
    unanswered: Option<Uuid>,
}

pub(crate) async fn run(worker: &Arc<Worker>, relay: Relay) {
    let settings = &worker.settings;
    let mut claims = Claims {
        worker,
        running: JoinSet::new(),
        last_try: None,
        origins: HashMap::new(),
        for_apps: HashMap::new(),
        shares: HashMap::new(),
        spare_due: Instant::now(),
        turns: HashMap::new(),
        next_queue: 0,
        owes_a_task: false,
        heeds_nudges_from: Instant::now(),
        unanswered: None,
    };
    let mut wake_ups = WakeUps::new(relay);
    wake_ups.listen(&claims.groups_with_room());
    let (mut held, mut outage) = (Vec::new(), None::<Backoff>);
    while !worker.draining.is_cancelled() {
        let mut status_changes = worker.store.status_changes();
        if let Err(error) = claims.fill().await {
            if outage.is_none() {
                tracing::warn!("{error}; trying again");
            }
            outage.get_or_insert_default().wait().await;
            continue;
        }
        outage = None;
        wake_ups.listen(&claims.groups_with_room());
        wake_ups.finish(std::mem::take(&mut held));
        if std::mem::take(&mut claims.owes_a_task) {
            claims.heeds_nudges_from = Instant::now() + settings.poll;
        }
        let (nudge, heeds_it) =
            (wake_ups.next_nudge(), claims.running.is_empty() && Instant::now() >= claims.heeds_nudges_from);
        tokio::select! {
            queue = nudge, if heeds_it => claims.answer_nudge(queue),
            () = wake_ups.receive(&mut held) => {}
            Some(ended) = claims.running.join_next_with_id() => claims.note_end(ended),
            () = sleep(settings.poll) => {}
            _ = status_changes.next(|status| status == Status::Queued) => {}
            () = worker.apps.changed.notified() => {}
            () = worker.draining.cancelled() => {}
        }
    }

    tracing::info!(tasks = claims.running.len(), "stopping: handing tasks over");
    wake_ups.listen(&[]);
    wake_ups.finish(held);
    let pass_on_stragglers = async {
        loop {
            let mut held = Vec::new();
            wake_ups.receive(&mut held).await;
            wake_ups.finish(held);
        }
    };
    let end_drain = async {
        sleep(settings.drain).await;
        worker.drained.cancel();
        if settings.waits_for_writes {
            let writes_end = *worker.writes_end();
            sleep_until(writes_end).await;
        }
        sleep(HANDOVER).await;
    };
    tokio::select! {
        () = async { while claims.running.join_next().await.is_some() {} } => {}
        () = end_drain => tracing::warn!("some tasks could not be handed over; their leases will expire"),
        () = pass_on_stragglers => {}
    }
}

impl Claims<'_> {
    fn free_slots(&self) -> usize {
        let Worker { settings, memory, .. } = &**self.worker;
        if memory.free() == 0 { 0 } else { settings.concurrency.saturating_sub(self.running.len()) }
    }

    fn spare_slots(&self) -> usize {
        self.worker.settings.concurrency / SLOTS_PER_SPARE
    }

    /// The queues to claim from, each with the most tasks that its app has room for.
    fn sources(&self) -> Vec<(Queue, usize)> {
        let named = self.worker.settings.queues.iter().map(|name| (Queue::Named(name.clone()), usize::MAX));
        let of_apps = self.worker.apps.capacities().into_iter().flat_map(|(app, capacity)| {
            let room = capacity.slots.saturating_sub(self.for_apps.get(&app).copied().unwrap_or(0));
            capacity.queues.into_iter().map(move |queue| (queue, room))
        });
        named.chain(of_apps.filter(|(_, room)| *room > 0)).collect()
    }

    /// The queues to take wake-ups from. Each app is a group, and the named queues are one.
    fn groups_with_room(&self) -> Vec<Vec<Queue>> {
        let sources = if self.free_slots() > 0 { self.sources() } else { Vec::new() };
        let mut queues: Vec<_> = sources.iter().map(|(queue, _)| queue.for_wake_ups()).collect();
        queues.dedup();
        queues.chunk_by(|a, b| a.app() == b.app()).map(Vec::from).collect()
    }

    /// How many tasks to claim now, and the tenants to pass over.
    fn room(&self) -> (usize, Vec<String>) {
        let (free, spare) = (self.free_slots(), self.spare_slots());
        if free > 0 || Instant::now() < self.spare_due {
            return (free, Vec::new());
        }
        if self.worker.memory.free() == 0 {
            // It is not known whose tasks take the memory, so a few tenants that have none here get one each.
            return (usize::from(self.shares.len() <= spare), self.shares.keys().map(ToString::to_string).collect());
        }
        let crowding = self.shares.iter().filter(|(_, share)| **share >= spare).map(|(tenant, _)| tenant.to_string());
        (spare.min((self.worker.settings.concurrency + spare).saturating_sub(self.running.len())), crowding.collect())
    }

    /// Has the next claim go to that queue.
    fn answer_nudge(&mut self, queue: Option<Queue>) {
        let sources = self.sources();
        if let Some(at) = sources.iter().position(|(it, _)| Some(it) == queue.as_ref()) {
            self.next_queue = at + sources.len() - 1;
        }
        self.owes_a_task = true;
    }

    fn note_end(&mut self, ended: Result<(Id, ()), tokio::task::JoinError>) {
        let id = ended.map_or_else(|panic| panic.id(), |(id, ())| id);
        self.last_try.take_if(|last_try| *last_try == id);
        let Some((tenant, app)) = self.origins.remove(&id) else { return };
        app.and_then(|app| self.for_apps.get_mut(&app)).into_iter().for_each(|count| *count -= 1);
        match self.shares.remove(&tenant).unwrap_or(1) {
            1 => {}
            share => {
                self.shares.insert(tenant, share - 1);
                if share > self.spare_slots() {
                    self.spare_due = Instant::now() + self.worker.settings.poll;
                }
            }
        }
    }

    /// Claims from each queue in turn, until the worker is full or every queue has come back empty.
    async fn fill(&mut self) -> Result<()> {
        let Worker { store, settings, draining, memory, .. } = &**self.worker;
        if let Some(claim) = self.unanswered {
            store.recover_claim(claim).await?.into_iter().for_each(|lease| self.start(lease));
            self.unanswered = None;
        }
        let mut empty_queues = 0;
        while !draining.is_cancelled() {
            while let Some(ended) = self.running.try_join_next_with_id() {
                self.note_end(ended);
            }
            let ((room, except), sources) = (self.room(), self.sources());
            if room == 0 || empty_queues >= sources.len() {
                break;
            }
            if self.free_slots() > 0 && self.running.len() + self.spare_slots() < settings.concurrency {
                self.spare_due = Instant::now() + settings.poll;
            }
            self.next_queue = (self.next_queue + 1) % sources.len();
            let (queue, room_in_app) = &sources[self.next_queue];
            let claim = Claim {
                id: *self.unanswered.insert(Uuid::now_v7()),
                worker: &settings.name,
                queue,
                after_tenant: self.turns.get(queue).map_or("", |tenant| tenant),
                except: &except,
                max_tasks: room.min(*room_in_app).min(MAX_CLAIM),
                max_bytes: memory.free().clamp(1, MAX_CLAIM_BYTES),
                takes_last_try: self.last_try.is_none(),
                lease: settings.lease,
            };
            let leases = store.claim(&claim).await?;
            self.unanswered = None;
            empty_queues = if leases.is_empty() { empty_queues + 1 } else { 0 };
            if let Some(last) = leases.last().map(|lease| &lease.snapshot().task).filter(|task| !task.last_try) {
                self.turns.insert(queue.clone(), last.tenant.to_string());
            }
            leases.into_iter().for_each(|lease| self.start(lease));
        }
        Ok(())
    }

    fn start(&mut self, lease: Lease) {
        self.owes_a_task = false;
        let (is_last_try, tenant) = (lease.snapshot().task.last_try, lease.snapshot().task.tenant.clone());
        let app = lease.snapshot().task.queue.app().cloned();
        app.iter().for_each(|app| *self.for_apps.entry(app.clone()).or_default() += 1);
        let mut run = Run::new(self.worker.clone(), lease);
        let id = self.running.spawn(async move { run.until_lease_ends().await }).id();
        *self.shares.entry(tenant.clone()).or_default() += 1;
        self.origins.insert(id, (tenant, app));
        if is_last_try {
            self.last_try = Some(id);
        }
    }
}
