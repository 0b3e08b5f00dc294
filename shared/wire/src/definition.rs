//! Definitions, as they are read back.

use leasehold_base::{id::Name, time::Time};
use leasehold_definitions::{catalog::Catalog, definition::Kind, rollout::Rollout};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use utoipa::ToSchema;

#[derive(Serialize, Deserialize, ToSchema)]
pub struct DefinitionEntry {
    pub kind: Kind,
    pub name: Name,
    pub version: u32,
    /// Of an agent.
    pub rollout: Option<Rollout>,
}

impl DefinitionEntry {
    pub fn current(catalog: &Catalog, kind: Kind, name: &Name) -> Self {
        let rollout = catalog.rollout(name).filter(|_| kind == Kind::Agent);
        Self { kind, name: name.clone(), version: catalog.current(kind, name).0, rollout }
    }
}

#[derive(Serialize, Deserialize, ToSchema)]
#[schema(as = Definition)]
pub struct DefinitionView {
    #[serde(flatten)]
    pub entry: DefinitionEntry,
    /// With its defaults filled in. Null for a version that retired the name.
    pub definition: Value,
    pub versions: Vec<Applied>,
}

#[derive(Serialize, Deserialize, ToSchema)]
pub struct Applied {
    pub version: i32,
    pub applied_by: String,
    #[schema(value_type = String, format = DateTime)]
    pub applied_at: Time,
    pub retired: bool,
}
