//! Which tasks a list or a bulk action is about.

use leasehold_base::{
    id::{Name, TaskId, Tenant},
    refusal::Refusal,
    time::{self, Time},
};
use leasehold_engine::{
    access::{Principal, Visibility},
    commands::MAX_LABELS,
    model::status::Status,
};
use serde::{Deserialize, Deserializer, Serialize};
use utoipa::ToSchema;

#[derive(Clone, Debug, Default, Serialize, Deserialize, ToSchema)]
#[serde(default, deny_unknown_fields)]
pub struct TaskFilter {
    pub status: Option<Status>,
    pub agent: Option<Name>,
    /// Each is `name=value`, or only the name. A task must have them all.
    #[serde(deserialize_with = "one_or_many")]
    pub label: Vec<String>,
    /// Created at or after.
    #[schema(value_type = Option<String>, format = DateTime)]
    pub since: Option<Time>,
    /// Created before.
    #[schema(value_type = Option<String>, format = DateTime)]
    pub before: Option<Time>,
    pub parent_id: Option<TaskId>,
    /// For an operator, who otherwise sees all tenants.
    pub tenant: Option<Tenant>,
}

fn one_or_many<'de, D: Deserializer<'de>>(from: D) -> Result<Vec<String>, D::Error> {
    #[derive(Deserialize)]
    #[serde(untagged, expecting = "expected a label, or a list of labels")]
    enum Labels {
        One(Option<String>),
        Many(Vec<String>),
    }
    Ok(match Labels::deserialize(from)? {
        Labels::One(label) => label.into_iter().collect(),
        Labels::Many(labels) => labels,
    })
}

impl TaskFilter {
    pub fn check(&self) -> Result<(), String> {
        match () {
            () if self.label.iter().any(|label| label.contains(char::is_control)) => {
                Err("`label` holds a control character".into())
            }
            () if self.label.len() > MAX_LABELS => Err(format!("a filter takes up to {MAX_LABELS} labels")),
            () if !self.since.iter().chain(&self.before).copied().all(time::is_plausible) => {
                Err(format!("a time takes {}", time::PLAUSIBLE))
            }
            () => Ok(()),
        }
    }

    /// Labels are payloads, so a search by label stays within what the user may see whole.
    pub fn view_of(&self, by: &Principal) -> Result<Visibility, Refusal> {
        let view = by.listing(self.tenant.as_ref())?;
        match &self.tenant {
            _ if self.label.is_empty() => Ok(view),
            Some(other) if *other != by.tenant => Err(Refusal::forbidden("another tenant's labels are payloads")),
            _ => by.own_listing(),
        }
    }
}
