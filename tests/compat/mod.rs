//! What earlier releases stored and promised.

mod compatibility;
mod formats;
mod upgrades;
