//! What users see: the shapes of the API, and the CloudEvents that leave the installation.

pub mod audit;
pub mod bulk;
pub mod cloud_event;
pub mod delivery;
pub mod key;
pub mod page;
pub mod stats;
pub mod task;
pub mod timeline;
