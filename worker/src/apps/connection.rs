//! One connection of an app: its slots, and the requests that wait for their replies.

use std::{
    collections::{HashMap, HashSet},
    sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError},
};

use leasehold_base::{fault::Fault, id::KeyId, json};
use tokio::sync::{OwnedSemaphorePermit, Semaphore, mpsc, oneshot};
use tokio_util::sync::CancellationToken;
use uuid::Uuid;

use super::messages::{Hello, Reply, ToApp};
use crate::deltas::DeltaSender;

pub(crate) struct Connection {
    pub id: Uuid,
    pub key: KeyId,
    pub hello: Hello,
    slots: Arc<Semaphore>,
    lines: mpsc::Sender<String>,
    pub closed: CancellationToken,
    state: Mutex<State>,
}

#[derive(Default)]
pub(crate) struct State {
    pub is_draining: bool,
    pub is_silent: bool,
    is_closed: bool,
    /// Of its build. Nothing until the database has said.
    pub rank: Option<i64>,
    /// No other worker has a newer build.
    pub is_newest: bool,
    /// Of the writes whose replies the app has yet to be told to forget.
    pub tickets: HashSet<String>,
    last_id: u64,
    waiting: HashMap<u64, Waiter>,
}

struct Waiter {
    reply: oneshot::Sender<Result<Reply, Fault>>,
    deltas: Option<DeltaSender>,
}

/// What a request is for.
pub(crate) enum Purpose<'a> {
    Step(Box<DeltaSender>),
    Read,
    /// With its ticket. The app is never asked to stop one.
    Write(&'a str),
}

impl State {
    pub fn is_willing(&self) -> bool {
        !(self.is_draining || self.is_silent || self.is_closed)
    }
}

/// The right to make one request.
pub(crate) struct Slot {
    pub connection: Arc<Connection>,
    /// Of a write whose reply has come.
    ticket: OnceLock<String>,
    _permit: OwnedSemaphorePermit,
}

impl Connection {
    pub fn new(key: KeyId, hello: Hello) -> (Arc<Self>, mpsc::Receiver<String>) {
        let ((lines, to_write), slots) = (mpsc::channel(8 * hello.slots + 8192), Semaphore::new(hello.slots).into());
        (
            Self {
                id: Uuid::now_v7(),
                key,
                hello,
                slots,
                lines,
                closed: CancellationToken::new(),
                state: Mutex::default(),
            }
            .into(),
            to_write,
        )
    }

    pub fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn takes_work(&self) -> bool {
        let state = self.state();
        state.is_willing() && state.rank.is_some()
    }

    pub fn free_slots(&self) -> usize {
        self.slots.available_permits()
    }

    /// An app that lets thousands of lines pile up is not reading, and is cut off. Errors give way to other lines.
    pub fn tell(&self, message: &ToApp) {
        let is_crowded_out =
            matches!(message, ToApp::Error { .. }) && self.lines.capacity() < self.lines.max_capacity() / 2;
        if !is_crowded_out && self.lines.try_send(json::encode(message)).is_err() {
            self.close();
        }
        // Only now, since a draining connection is closed as soon as it has no ticket.
        if let ToApp::Ack { ticket } = message {
            self.state().tickets.remove(*ticket);
        }
    }

    /// Waits for a free one. Gives nothing if the connection takes no work by then.
    pub async fn slot(self: &Arc<Self>) -> Option<Slot> {
        self.slot_for(self.slots.clone().acquire_owned().await.ok()?)
    }

    pub fn free_slot(self: &Arc<Self>) -> Option<Slot> {
        self.slot_for(self.slots.clone().try_acquire_owned().ok()?)
    }

    fn slot_for(self: &Arc<Self>, _permit: OwnedSemaphorePermit) -> Option<Slot> {
        self.takes_work().then(|| Slot { connection: self.clone(), ticket: OnceLock::new(), _permit })
    }

    /// A write that has passed its timeout has no slot, but its reply still settles it.
    pub async fn until_idle(&self) {
        let _all = self.slots.acquire_many(self.hello.slots as u32).await;
        while !self.state().tickets.is_empty() {
            tokio::time::sleep(std::time::Duration::from_millis(20)).await;
        }
    }

    /// Gives the reply back if nobody waits for it.
    pub fn deliver(&self, id: u64, reply: Result<Reply, Fault>) -> Option<Reply> {
        let waiter = self.state().waiting.remove(&id);
        match waiter {
            Some(waiter) => waiter.reply.send(reply).err()?.ok(),
            None => reply.ok(),
        }
    }

    pub fn speak(&self, id: u64, text: &str) {
        self.state()
            .waiting
            .get_mut(&id)
            .and_then(|waiter| waiter.deltas.as_mut())
            .into_iter()
            .for_each(|it| it.add(text));
    }

    /// Fails every request under way. What has been told is still written.
    pub fn close(&self) {
        let mut state = self.state();
        (state.is_closed, state.waiting) = (true, HashMap::new());
        self.slots.close();
        self.closed.cancel();
    }
}

impl Slot {
    pub async fn ask<'a>(&self, purpose: Purpose<'_>, request: impl FnOnce(u64) -> ToApp<'a>) -> Result<Reply, Fault> {
        let (ticket, deltas) = match purpose {
            Purpose::Step(deltas) => (None, Some(*deltas)),
            Purpose::Read => (None, None),
            Purpose::Write(ticket) => (Some(ticket), None),
        };
        let (connection, (sender, reply)) = (&*self.connection, oneshot::channel());
        let gone = || format!("the connection to the app `{}` ended", connection.hello.app);
        let id = {
            let mut state = connection.state();
            if state.is_closed {
                return Err(Fault::not_sent("app_disconnected", gone()));
            }
            let id = state.last_id + 1;
            state.last_id = id;
            state.waiting.insert(id, Waiter { reply: sender, deltas });
            state.tickets.extend(ticket.map(Into::into));
            id
        };
        let _waiting = Waiting { connection, id, may_cancel: ticket.is_none() };
        connection.tell(&request(id));
        let reply = reply.await.map_err(|_| Fault::uncertain("app_disconnected", gone()))?;
        ticket.into_iter().for_each(|ticket| drop(self.ticket.set(ticket.into())));
        reply
    }

    /// The write's reply has been stored, so the app need not keep it.
    pub fn acknowledge(&self) {
        self.ticket.get().into_iter().for_each(|ticket| self.connection.tell(&ToApp::Ack { ticket }));
    }
}

struct Waiting<'a> {
    connection: &'a Connection,
    id: u64,
    may_cancel: bool,
}

impl Drop for Waiting<'_> {
    fn drop(&mut self) {
        let was_unanswered = self.connection.state().waiting.remove(&self.id).is_some();
        if was_unanswered && self.may_cancel {
            self.connection.tell(&ToApp::Cancel { id: self.id });
        }
    }
}
