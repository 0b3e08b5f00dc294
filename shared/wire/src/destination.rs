//! How a model, a planner, an app, a tool's origin or an MCP server is doing.

use leasehold_base::{id::Tenant, time::Time, word_enum};
use leasehold_definitions::destination::{Destination, DestinationKind};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

word_enum! {
    pub enum DestinationStatus {
        /// Its circuit is closed. That is also so before any request has been made.
        Up,
        Down,
        /// It has just answered again, and the tasks that waited are coming back.
        Recovering,
    }
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
#[schema(as = Destination)]
pub struct DestinationView {
    pub kind: DestinationKind,
    /// A definition's name, or a URL.
    pub name: String,
    /// Set if only this tenant's requests are turned away.
    pub tenant: Option<Tenant>,
    pub status: DestinationStatus,
    /// When it went down, or came back.
    #[schema(value_type = Option<String>, format = DateTime)]
    pub since: Option<Time>,
    /// The last failure, such as `HTTP 503` or `timeout`.
    pub cause: Option<String>,
    #[schema(value_type = Option<String>, format = DateTime)]
    pub next_probe_at: Option<Time>,
    /// How many tasks wait for it.
    pub waiting: i64,
}

impl DestinationView {
    pub fn up(Destination { kind, name, tenant }: Destination) -> Self {
        Self {
            kind,
            name,
            tenant,
            status: DestinationStatus::Up,
            since: None,
            cause: None,
            next_probe_at: None,
            waiting: 0,
        }
    }
}
