//! What earlier releases stored and promised.

mod compatibility;
mod every_state;
mod formats;
mod release_before;
mod stored;
mod upgrades;
