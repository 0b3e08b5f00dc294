//! An entry of the audit trail, as it is read back.

use leasehold_base::{
    id::{TaskId, Tenant, UserName},
    time::Time,
};
use leasehold_engine::model::audit::AuditOutcome;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use utoipa::ToSchema;
use uuid::Uuid;

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct AuditEntry {
    pub id: Uuid,
    #[schema(value_type = String, format = DateTime)]
    pub at: Time,
    pub tenant: Tenant,
    /// Null for what an agent or a schedule did, and for commands that use the database.
    pub actor: Option<UserName>,
    /// The service that acted for `actor`, or the tenant of an operator from elsewhere.
    pub via: Option<String>,
    /// An event's type, or for a refused request its method and route.
    pub action: String,
    pub outcome: AuditOutcome,
    /// For whom: a task's owner, or the user whose grants or keys it was about.
    pub subject: Option<UserName>,
    pub task_id: Option<TaskId>,
    pub detail: Value,
}
