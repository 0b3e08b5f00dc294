//! An allowance caps a sum over a rolling window, and a tool's draw says what each of its calls adds to that sum.

use leasehold_base::{money::Money, time::Span, word_enum};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::rule::Rule;

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Allowance {
    /// For each tenant and key.
    pub max: Money,
    pub window: Span,
    #[serde(default)]
    pub over: Over,
}

word_enum! {
    /// What becomes of a call that would take the sum past `max`.
    #[derive(Default)]
    pub enum Over {
        #[default]
        Deny,
        Review,
    }
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Draw {
    pub amount: Rule,
    /// Without it, all of a tenant's calls share one sum.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub key: Option<Rule>,
}

impl Draw {
    /// Whether a planner could get a fresh sum by what it proposes. A child's input is its parent's proposal.
    pub(crate) fn key_follows_the_call(&self) -> bool {
        self.key.as_ref().is_some_and(|key| ["args", "call", "input"].iter().any(|chosen| key.uses(chosen)))
    }
}
