//! Everything that touches RabbitMQ. Postgres is the truth, so a lost, late or repeated message costs only time.

mod broker;
mod deltas;
mod hints;
mod nudges;
mod probe;
mod publisher;
mod relay;
mod wake_ups;

pub use broker::{BadUrl, Broker};
pub use deltas::TextDelta;
pub use hints::watch_hints;
pub use probe::Probe;
pub use relay::Relay;
pub use wake_ups::{WakeUp, WakeUps};
