//! Questions about a task that change nothing: what may run, who may approve, and what there is to do.

pub mod approval;
pub mod detail;
pub mod draws;
pub mod gate;
mod placement;
pub mod throttles;
pub mod tiers;
pub mod versions;
pub mod work;
pub mod workflow_upgrade;
