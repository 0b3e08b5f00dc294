//! What a planner is told and what it may answer. Every kind of planner speaks these types.

mod decision;
mod observation;
mod request;

pub use self::{decision::*, observation::*, request::*};
