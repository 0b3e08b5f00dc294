//! Everything that touches RabbitMQ. Postgres is the truth, so a lost, late or repeated message costs only time.

mod broker;
mod lifecycle;
mod probe;
mod publisher;
mod relay;
mod wake_ups;

pub use broker::{BadUrl, Broker};
pub use lifecycle::watch_lifecycle;
pub use probe::Probe;
pub use relay::Relay;
pub use wake_ups::{WakeUp, WakeUps};
