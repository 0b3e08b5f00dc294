//! Everything that touches RabbitMQ. Postgres is the truth, so a lost, late or repeated message costs only time.

mod broker;
mod hints;
mod nudges;
mod probe;
mod publisher;
mod relay;
mod wake_ups;
mod words;

pub use broker::{BadUrl, Broker};
pub use hints::watch_hints;
pub use probe::Probe;
pub use relay::Relay;
pub use wake_ups::{WakeUp, WakeUps};
pub use words::Words;
