//! Group commit: requests that are already waiting share one statement. There is no timer, so one alone never waits.

use std::sync::Arc;

use tokio::sync::{mpsc, oneshot};

use super::{
    backlog::Waiting,
    core::Core,
    error::{Error, Result},
};

/// Beyond this, a larger batch saves next to nothing and keeps its first caller waiting.
const MAX_BATCH: usize = 256;

/// A statement holds a copy of its items, and must end in time for the small ones among them.
const MAX_BATCH_BYTES: usize = 4 << 20;

pub(crate) trait Batch: 'static {
    type Item: Send + Sync;
    type Answer: Send;

    fn bytes(_: &Self::Item) -> usize {
        0
    }

    /// Gives one answer for each item, in order. It must be safe to repeat after a lost reply.
    fn run(core: &Core, items: &[Self::Item]) -> impl Future<Output = Result<Vec<Self::Answer>>> + Send;
}

type Request<B> = (Box<<B as Batch>::Item>, oneshot::Sender<Result<<B as Batch>::Answer>>);

pub(crate) struct Batcher<B: Batch>(mpsc::Sender<Request<B>>);

impl<B: Batch> Clone for Batcher<B> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

impl<B: Batch> Batcher<B> {
    pub fn start(core: &Arc<Core>) -> Self {
        let (sender, mut requests) = mpsc::channel::<Request<B>>(4 * MAX_BATCH);
        let core = core.clone();
        tokio::spawn(async move {
            let mut waiting = Vec::new();
            while !waiting.is_empty() || requests.recv_many(&mut waiting, MAX_BATCH).await > 0 {
                let mut bytes = 0;
                let has_room = |(item, _): &&Request<B>| {
                    let before = bytes;
                    bytes += B::bytes(item);
                    before < MAX_BATCH_BYTES
                };
                let count = waiting.iter().take_while(has_room).count();
                let (items, callers): (Vec<_>, Vec<_>) =
                    waiting.drain(..count).map(|(item, caller)| (*item, caller)).unzip();
                for (caller, answer) in callers.into_iter().zip(answer::<B>(&core, &items).await) {
                    // A caller that has gone away changes nothing: its work is done all the same.
                    let _ = caller.send(answer);
                }
            }
        });
        Self(sender)
    }

    /// The item is boxed first, or every caller's future would have room for three of them.
    pub fn run(&self, item: B::Item) -> impl Future<Output = Result<B::Answer>> {
        let (item, (caller, answer)) = (Box::new(item), oneshot::channel());
        async move {
            let _waiting = Waiting::begin();
            let stopped = || Error::Timeout { operation: "waiting for a batch" };
            self.0.send((item, caller)).await.map_err(|_| stopped())?;
            answer.await.map_err(|_| stopped())?
        }
    }
}

async fn answer<B: Batch>(core: &Core, items: &[B::Item]) -> Vec<Result<B::Answer>> {
    let mut outcome = B::run(core, items).await;
    if outcome.as_ref().is_err_and(Error::is_outage) {
        // Most often one connection has died, and a new one works.
        outcome = B::run(core, items).await;
    }
    match outcome {
        Ok(answers) => answers.into_iter().map(Ok).collect(),
        Err(error) if error.is_outage() || items.len() == 1 => items.iter().map(|_| Err(error.clone())).collect(),
        // One bad item must not fail its neighbours.
        Err(_) => {
            let mut answers = Vec::new();
            for item in items.chunks(1) {
                answers.push(B::run(core, item).await.map(|mut one| one.remove(0)));
            }
            answers
        }
    }
}
