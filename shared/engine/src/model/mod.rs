//! What a task is made of, in the form in which it is stored.

pub mod allowance;
pub mod attempt;
pub mod audit;
pub mod business_key;
pub mod call;
pub mod call_state;
pub mod change;
pub mod event;
pub mod history;
pub mod outbox;
pub mod outcome;
pub mod progress;
pub mod protocol;
pub mod reason;
pub mod review;
pub mod spec;
pub mod stall;
pub mod status;
pub mod task;
pub mod thread;
pub mod unconfirmed;
pub mod undoing;
pub mod usage;
pub mod workflow_cursor;
