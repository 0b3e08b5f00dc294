//! Bounds what one key can ask of this process, its line for the database, and the memory that request bodies take.

use std::{
    collections::HashMap,
    hash::{BuildHasher, RandomState},
    num::NonZeroU32,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
    time::Duration,
};

use axum::http::StatusCode;
use leasehold_store::Backlog;
use tokio::{
    sync::{OwnedSemaphorePermit, Semaphore},
    time::{Instant, timeout},
};

use crate::problem::{Answer, Problem};

/// A key that has been idle may use up this much of its rate at once.
const BURST: Duration = Duration::from_secs(2);
/// Smaller bodies never wait.
const SMALL_BODY_BYTES: usize = 16 << 10;
/// Of larger ones, how many bytes may be arriving: in all, and for one key, whose slow uploads must leave room for others.
const ARRIVING_BYTES: usize = 24 << 20;
const ARRIVING_BYTES_PER_KEY: usize = 8 << 20;
/// And how many may be parsed, which takes up to fifty times their size.
const PARSED_BYTES: usize = 1 << 20;
const LONGEST_WAIT_FOR_ROOM: Duration = Duration::from_secs(10);
/// Enough to fill a batch. A longer line for the database does no more work, and once it takes longer than clients wait,
/// all the work is for those who have hung up and asked again.
const MAX_BACKLOG: usize = 256;
/// Long enough for a burst to pass, and well under a client's timeout.
const LONGEST_WAIT_FOR_TURN: Duration = Duration::from_secs(3);

#[derive(Clone, Copy, Debug)]
pub struct Limits {
    /// For each key, in a second.
    pub rate: NonZeroU32,
    /// One key's requests and streams may take half of them.
    pub connections: NonZeroU32,
    /// How long a client may take to send a request's headers, to send its body, or to take any of a reply.
    pub client_timeout: Duration,
}

impl Default for Limits {
    fn default() -> Self {
        let [rate, connections] = [5000, 10_000].map(|count| NonZeroU32::new(count).expect("not zero"));
        Self { rate, connections, client_timeout: Duration::from_secs(30) }
    }
}

pub(crate) struct Limiter {
    pub limits: Limits,
    /// What the requests under way are waiting for the database to do.
    pub backlog: Backlog,
    /// Held by the first of the requests that wait for it to shrink.
    first_in_line: tokio::sync::Mutex<()>,
    hasher: RandomState,
    /// By a hash of the key, with the number of them at which the idle ones are next dropped.
    keys: Mutex<(HashMap<u64, Usage>, usize)>,
    arriving: Arc<Semaphore>,
    parsed: Arc<Semaphore>,
}

struct Usage {
    /// When its requests so far will have been paid for.
    paid_until: Instant,
    /// Each request under way has a clone, which counts them.
    arriving: Arc<Semaphore>,
}

/// What one request holds until it has been answered.
#[derive(Clone, Default)]
pub(crate) struct Ticket(Arc<Holdings>);

#[derive(Default)]
struct Holdings {
    of_key: Option<Arc<Semaphore>>,
    room: Mutex<Vec<OwnedSemaphorePermit>>,
}

impl Ticket {
    fn room(&self) -> MutexGuard<'_, Vec<OwnedSemaphorePermit>> {
        self.0.room.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// For a request that has dropped its body, and now only waits.
    pub fn give_room_back(&self) {
        self.room().clear();
    }
}

pub(crate) fn too_many(code: &str, detail: impl AsRef<str>) -> Problem {
    Problem::new(StatusCode::TOO_MANY_REQUESTS, code, detail)
}

impl Limiter {
    pub fn new(limits: Limits) -> Self {
        let [arriving, parsed] = [ARRIVING_BYTES, PARSED_BYTES].map(|bytes| Semaphore::new(bytes).into());
        let (backlog, first_in_line, hasher, keys) = Default::default();
        Self { limits, backlog, first_in_line, hasher, keys, arriving, parsed }
    }

    /// The key has not been checked yet, so that a flood costs the database nothing.
    pub fn admit(&self, key: &str, now: Instant) -> Answer<Ticket> {
        let (keys, next_tidy) = &mut *self.keys.lock().unwrap_or_else(PoisonError::into_inner);
        if keys.len() >= *next_tidy {
            keys.retain(|_, usage| usage.paid_until > now || Arc::strong_count(&usage.arriving) > 1);
            *next_tidy = 1024.max(2 * keys.len());
        }
        let new = || Usage { paid_until: now, arriving: Semaphore::new(ARRIVING_BYTES_PER_KEY).into() };
        let usage = keys.entry(self.hasher.hash_one(key)).or_insert_with(new);
        let (rate, at_once) = (self.limits.rate.get(), self.limits.connections.get().div_ceil(2));
        if Arc::strong_count(&usage.arriving) > at_once as usize {
            return Err(too_many(
                "too_many_connections",
                format!("a key may have {at_once} requests and streams open"),
            ));
        }
        if usage.paid_until >= now + BURST {
            return Err(too_many("rate_limited", format!("a key may make {rate} requests a second")));
        }
        usage.paid_until = usage.paid_until.max(now) + Duration::from_secs(1) / rate;
        Ok(Ticket(Holdings { of_key: Some(usage.arriving.clone()), ..Holdings::default() }.into()))
    }

    pub async fn wait_for_turn(&self) -> Answer<()> {
        let turn = async {
            let _first = self.first_in_line.lock().await;
            self.backlog.until_below(MAX_BACKLOG).await;
        };
        let refuse = |_| too_many("busy", "too many requests are waiting for the database; try again");
        timeout(LONGEST_WAIT_FOR_TURN, turn).await.map_err(refuse)
    }

    pub async fn make_room_to_receive(&self, ticket: &Ticket, bytes: usize) -> Answer<()> {
        if bytes > SMALL_BODY_BYTES {
            for within in ticket.0.of_key.iter().chain([&self.arriving]) {
                let taken = room(within, bytes).await?;
                ticket.room().push(taken);
            }
        }
        Ok(())
    }

    pub async fn make_room_to_parse(&self, ticket: &Ticket, bytes: usize) -> Answer<()> {
        if bytes > SMALL_BODY_BYTES {
            let taken = room(&self.parsed, bytes.min(PARSED_BYTES)).await?;
            ticket.room().push(taken);
        }
        Ok(())
    }
}

async fn room(within: &Arc<Semaphore>, bytes: usize) -> Answer<OwnedSemaphorePermit> {
    let taken = timeout(LONGEST_WAIT_FOR_ROOM, within.clone().acquire_many_owned(bytes as u32)).await;
    taken.ok().and_then(Result::ok).ok_or_else(|| too_many("busy", "too many large requests are under way; try again"))
}
