//! What users see: the shapes of the API, and the CloudEvents that leave the installation.

pub mod allowance;
pub mod app;
pub mod audit;
pub mod bulk;
pub mod bulk_action;
pub mod cloud_event;
pub mod comparison;
pub mod definition;
pub mod delivery;
pub mod destination;
pub mod erasure;
pub mod feedback;
pub mod figures;
pub mod key;
pub mod measures;
pub mod notice;
pub mod page;
pub mod slack;
pub mod spending;
pub mod stats;
pub mod task;
pub mod task_filter;
pub mod thread;
pub mod timeline;
