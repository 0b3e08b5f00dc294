//! What a tenant has used of an allowance.

use leasehold_base::{id::Name, money::Money, time::Span};
use leasehold_definitions::allowance::Over;
use leasehold_engine::model::allowance::Draw;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
#[schema(as = Allowance)]
pub struct AllowanceView {
    pub name: Name,
    /// Null for the sum of draws that have no key, and once the tasks that drew have been erased.
    pub key: Option<String>,
    pub used: Money,
    pub remaining: Money,
    pub max: Money,
    pub window: Span,
    pub over: Over,
    #[serde(skip)]
    pub cursor: String,
}

impl AllowanceView {
    pub fn new(Draw { allowance: name, key, used, max, window, over, .. }: Draw, key_digest: &str) -> Self {
        let (remaining, cursor) = (max.saturating_sub(used), format!("{name}:{key_digest}"));
        Self { name, key, used, remaining, max, window, over, cursor }
    }
}
