//! Rides out an outage of the database.

/// Repeats a store operation through an outage, which usually ends the lease first. An operation that keeps failing
/// while heartbeats get through is given up too, so that the reaper counts a lost lease.
macro_rules! retry {
    ($lease_length:expr, $operation:expr) => {{
        let (mut backoff, until) =
            (leasehold_store::reconnect::Backoff::default(), tokio::time::Instant::now() + 2 * $lease_length);
        loop {
            match $operation.await {
                Err(error) if error.is_outage() && tokio::time::Instant::now() < until => {
                    tracing::debug!("{error}; trying again");
                }
                other => break other,
            }
            backoff.wait().await;
        }
    }};
}

pub(crate) use retry;
