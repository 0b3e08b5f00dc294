//! A task's usage as people see it, on the task and in the review of a limit.

use leasehold_base::money::Money;
use leasehold_definitions::budget::Usage;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

/// What a task and its ended children have used.
#[derive(Clone, Copy, Debug, Serialize, Deserialize, ToSchema)]
#[schema(as = Usage)]
pub struct UsageView {
    pub steps: u64,
    pub tool_calls: u64,
    pub input_tokens: u64,
    pub output_tokens: u64,
    /// Null when part of it is unknown, or nothing had a price.
    pub cost: Option<Money>,
}

impl From<&Usage> for UsageView {
    fn from(usage: &Usage) -> Self {
        let Usage { steps, tool_calls, input_tokens, output_tokens, .. } = *usage;
        Self { steps, tool_calls, input_tokens, output_tokens, cost: usage.cost() }
    }
}
