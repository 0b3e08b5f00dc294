//! Every duty that time triggers. Any number of reapers may run at once: there is no leader, only row locks.

mod duties;
mod reaper;

pub use reaper::Reaper;
