//! Every Prometheus metric. A label holds only a name from a definition or a word of ours, never a tenant or an id.
//!
//! A metric appears when it is first used, so each process shows those of its own roles.

use std::sync::LazyLock;

use prometheus::{CounterVec, GaugeVec, HistogramOpts, HistogramVec, Opts, TextEncoder};

/// From a checkpoint's millisecond to a model's half hour.
const SECONDS: [f64; 14] = [0.001, 0.0025, 0.005, 0.01, 0.025, 0.1, 0.25, 1.0, 2.5, 10.0, 30.0, 120.0, 600.0, 1800.0];

fn with_buckets(options: Opts) -> HistogramOpts {
    HistogramOpts::from(options).buckets(SECONDS.into())
}

macro_rules! metrics {
    ($kind:ident, $options:path: $($item:ident $name:literal $labels:tt $help:literal;)*) => {$(
        #[doc = $help]
        pub static $item: LazyLock<$kind> = LazyLock::new(|| {
            let metric = $kind::new($options(Opts::new($name, $help)), &$labels).expect("a valid metric");
            prometheus::register(Box::new(metric.clone())).expect("a new name");
            metric
        });
    )*};
}

metrics! { CounterVec, Opts::from:
    HTTP_REQUESTS "leasehold_http_requests_total" ["route", "status"] "Requests answered";
    TASKS_SUBMITTED "leasehold_tasks_submitted_total" ["agent"] "Tasks created, children and scheduled ones included";
    TASKS_FINISHED "leasehold_tasks_finished_total" ["agent", "status"] "Tasks that became final";
    STEPS "leasehold_steps_total" ["agent"] "Decisions committed";
    TOKENS "leasehold_tokens_total" ["agent", "direction"] "Tokens used by planners";
    COST "leasehold_cost_total" ["agent"] "What planners and tools cost, where a price is known";
    LEASES_LOST "leasehold_leases_lost_total" [] "Expired leases that were taken away";
    WEBHOOK_DELIVERIES "leasehold_webhook_deliveries_total" ["webhook", "outcome"] "Tries to deliver an event";
    SWEEPS "leasehold_reaper_sweeps_total" [] "Completed looks for expired leases";
}

metrics! { GaugeVec, Opts::from:
    BUILD "leasehold_build_info" ["version"] "Always 1";
    BROKER_CONNECTED "leasehold_broker_connected" [] "1 while this process can publish to RabbitMQ";
    BROKER_DEAD_LETTERS "leasehold_broker_dead_letters" [] "Messages in the broker's dead-letter queue";
    WORKER_TASKS "leasehold_worker_tasks" [] "Tasks that this worker holds";
    WORKER_SLOTS "leasehold_worker_slots" [] "Tasks that this worker may hold";
    TASKS_RUNNABLE "leasehold_tasks_runnable" ["queue"] "Tasks that wait for a worker";
    TASKS_RUNNING "leasehold_tasks_running" ["queue"] "Tasks under a lease";
    BACKLOG_AGE "leasehold_backlog_age_seconds" ["queue"] "How long the oldest runnable task has waited";
    WORKERS "leasehold_workers" ["queue"] "Live workers";
    DESTINATIONS_DOWN "leasehold_destination_down" ["kind", "destination"] "1 while its circuit is open for all tenants";
    OUTBOX_ROWS "leasehold_outbox_rows" [] "Outbox rows that have yet to take effect";
    OUTBOX_LAG "leasehold_outbox_lag_seconds" [] "The age of the oldest outbox row";
    REVIEWS_OPEN "leasehold_reviews_open" ["kind"] "Reviews that wait for a person";
    REVIEW_AGE "leasehold_review_age_seconds" ["kind"] "The age of the oldest open review";
    UNSETTLED_WRITES "leasehold_unsettled_writes" [] "Writes that are reconciling: they may or may not have happened";
    OLDEST_SNAPSHOT_AGE "leasehold_oldest_snapshot_age_seconds" [] "The age of the oldest transaction that holds vacuum back";
}

metrics! { HistogramVec, with_buckets:
    HTTP_DURATION "leasehold_http_request_duration_seconds" ["route"] "Time to a reply's headers, a `wait` included";
    PLANNER_DURATION "leasehold_planner_duration_seconds" ["agent"] "Requests to planners";
    CALL_DURATION "leasehold_call_duration_seconds" ["tool", "outcome"] "Requests to tools";
    CHECKPOINT_DURATION "leasehold_checkpoint_duration_seconds" [] "From a worker's asking for a checkpoint to its commit";
}

/// For a metric without labels.
pub const ONLY: &[&str] = &[];

/// In Prometheus's text format.
pub fn render() -> String {
    TextEncoder::new().encode_to_string(&prometheus::gather()).unwrap_or_default()
}
