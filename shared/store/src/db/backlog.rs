//! Counts the operations that wait for a connection or a batch, so that a caller can turn new work away in time.
//!
//! The count follows the caller's future and not the store, since in `dev` the API shares its store with a worker.

use tokio::sync::watch;

tokio::task_local! {
    static CURRENT: Backlog;
}

#[derive(Clone, Default)]
pub struct Backlog(watch::Sender<usize>);

impl Backlog {
    /// Counts the waits of `work` itself, and not those of tasks that it spawns.
    pub async fn count<T>(&self, work: impl Future<Output = T>) -> T {
        CURRENT.scope(self.clone(), work).await
    }

    pub async fn until_below(&self, limit: usize) {
        drop(self.0.subscribe().wait_for(|waiting| *waiting < limit).await);
    }
}

/// One operation in its caller's backlog, until it is dropped.
pub(crate) struct Waiting(Backlog);

impl Waiting {
    /// None if the caller keeps no count.
    pub fn begin() -> Option<Self> {
        let backlog = CURRENT.try_with(Backlog::clone).ok()?;
        backlog.0.send_modify(|waiting| *waiting += 1);
        Some(Self(backlog))
    }
}

impl Drop for Waiting {
    fn drop(&mut self) {
        self.0.0.send_modify(|waiting| *waiting -= 1);
    }
}

#[cfg(test)]
mod tests {
    use futures::FutureExt;

    use super::*;

    #[tokio::test]
    async fn a_wait_counts_for_its_own_caller_until_it_ends() {
        let (ours, theirs) = (Backlog::default(), Backlog::default());
        let waiting = ours.count(async { Waiting::begin() }).await;
        let is_empty = |backlog: &Backlog| backlog.until_below(1).now_or_never().is_some();
        assert_eq!((is_empty(&ours), is_empty(&theirs), Waiting::begin().is_none()), (false, true, true));
        drop(waiting);
        assert!(is_empty(&ours));
    }
}
