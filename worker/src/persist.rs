//! Rides out an outage of the database.

/// Repeats a store operation through an outage, which usually ends the lease first. An operation that keeps failing
/// while heartbeats get through is given up too, so that the reaper counts a lost lease.
macro_rules! persist {
    ($lease_length:expr, $operation:expr) => {{
        let (mut pauses, until) =
            (leasehold_store::reconnect::Pauses::default(), tokio::time::Instant::now() + 2 * $lease_length);
        loop {
            match $operation.await {
                Err(error) if error.is_outage() && tokio::time::Instant::now() < until => {
                    tracing::debug!("{error}; trying again");
                }
                other => break other,
            }
            pauses.wait().await;
        }
    }};
}

pub(crate) use persist;
