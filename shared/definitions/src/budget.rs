//! What a task may use, and what it has used.

use leasehold_base::{json::is_default, money::Money, time::Span};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

/// Limits as people write them: what is left out has a default, or no limit.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Budget {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub max_steps: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub max_tool_calls: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub max_input_tokens: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub max_output_tokens: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub max_cost: Option<Money>,
    /// Wall time from the task's start, waits included.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub deadline: Option<Span>,
    /// Steps in a row that may end in the same error.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub max_same_error: Option<u64>,
    /// Times that a step, or a short cycle of steps, may be repeated with the same results.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub max_repeats: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub max_replans: Option<u64>,
}

/// Applies one generic function to each pair of limits.
macro_rules! combine {
    ($a:expr, $b:expr, $how:path) => {
        Budget {
            max_steps: $how($a.max_steps, $b.max_steps),
            max_tool_calls: $how($a.max_tool_calls, $b.max_tool_calls),
            max_input_tokens: $how($a.max_input_tokens, $b.max_input_tokens),
            max_output_tokens: $how($a.max_output_tokens, $b.max_output_tokens),
            max_cost: $how($a.max_cost, $b.max_cost),
            deadline: $how($a.deadline, $b.deadline),
            max_same_error: $how($a.max_same_error, $b.max_same_error),
            max_repeats: $how($a.max_repeats, $b.max_repeats),
            max_replans: $how($a.max_replans, $b.max_replans),
        }
    };
}

impl Budget {
    pub fn steps(&self) -> u64 {
        self.max_steps.unwrap_or(100)
    }

    pub fn tool_calls(&self) -> u64 {
        self.max_tool_calls.unwrap_or(1000)
    }

    pub fn wall_time(&self) -> Span {
        self.deadline.unwrap_or(Span::days(7))
    }

    pub fn same_errors(&self) -> u64 {
        self.max_same_error.unwrap_or(3)
    }

    pub fn repeats(&self) -> u64 {
        self.max_repeats.unwrap_or(3)
    }

    pub fn replans(&self) -> u64 {
        self.max_replans.unwrap_or(5)
    }

    pub fn with_defaults(self) -> Self {
        Self {
            max_steps: Some(self.steps()),
            max_tool_calls: Some(self.tool_calls()),
            deadline: Some(self.wall_time()),
            max_same_error: Some(self.same_errors()),
            max_repeats: Some(self.repeats()),
            max_replans: Some(self.replans()),
            ..self
        }
    }

    /// The stricter of each pair. What `cap` leaves out, or sets higher, stays as it is.
    pub fn lowered_to(self, cap: Self) -> Self {
        fn lower<T: Ord>(own: Option<T>, cap: Option<T>) -> Option<T> {
            cap.map(|cap| own.into_iter().fold(cap, Ord::min))
        }
        let lowered = combine!(self.with_defaults(), cap, lower);
        self.replaced_by(lowered)
    }

    pub fn replaced_by(self, totals: Self) -> Self {
        combine!(totals, self, Option::or)
    }

    /// What is left of each limit that adds up.
    pub fn remaining(&self, usage: &Usage) -> Remaining {
        Remaining {
            steps: self.steps().saturating_sub(usage.steps),
            tool_calls: self.tool_calls().saturating_sub(usage.tool_calls),
            input_tokens: self.max_input_tokens.map(|max| max.saturating_sub(usage.input_tokens)),
            output_tokens: self.max_output_tokens.map(|max| max.saturating_sub(usage.output_tokens)),
            cost: self.max_cost.map(|max| max.saturating_sub(usage.known_cost.unwrap_or_default())),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Remaining {
    pub steps: u64,
    pub tool_calls: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub input_tokens: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub output_tokens: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cost: Option<Money>,
}

impl Remaining {
    /// An equal share for each of `children`, after keeping one step for the parent to read their results.
    pub fn share(self, children: u64, wall_time: Span) -> Budget {
        Budget {
            max_steps: Some(self.steps.saturating_sub(1) / children),
            max_tool_calls: Some(self.tool_calls / children),
            max_input_tokens: self.input_tokens.map(|tokens| tokens / children),
            max_output_tokens: self.output_tokens.map(|tokens| tokens / children),
            max_cost: self.cost.map(|cost| cost.share(children)),
            deadline: Some(wall_time),
            ..Budget::default()
        }
    }
}

/// What a task and its ended children have used.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Usage {
    pub steps: u64,
    #[serde(skip_serializing_if = "is_default")]
    pub tool_calls: u64,
    #[serde(skip_serializing_if = "is_default")]
    pub input_tokens: u64,
    #[serde(skip_serializing_if = "is_default")]
    pub output_tokens: u64,
    /// The sum of everything that had a price.
    #[serde(skip_serializing_if = "is_default")]
    pub known_cost: Option<Money>,
    /// Tokens were used at a price that nobody stated.
    #[serde(skip_serializing_if = "is_default")]
    pub unpriced: bool,
}

impl Usage {
    /// The total, unless part of it is unknown or nothing had a price.
    pub fn cost(&self) -> Option<Money> {
        self.known_cost.filter(|_| !self.unpriced)
    }

    pub fn charge(&mut self, cost: Option<Money>) {
        if let Some(cost) = cost {
            self.known_cost = Some(self.known_cost.unwrap_or_default() + cost);
        }
    }

    pub fn add(&mut self, more: &Self) {
        self.steps = self.steps.saturating_add(more.steps);
        self.tool_calls = self.tool_calls.saturating_add(more.tool_calls);
        self.input_tokens = self.input_tokens.saturating_add(more.input_tokens);
        self.output_tokens = self.output_tokens.saturating_add(more.output_tokens);
        self.unpriced |= more.unpriced;
        self.charge(more.known_cost);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_submission_can_only_lower_a_limit_or_its_default() {
        let agent = Budget { max_tool_calls: Some(5), ..Budget::default() };
        let asked =
            Budget { max_steps: Some(5000), max_tool_calls: Some(9), max_input_tokens: Some(7), ..Budget::default() };
        let given = agent.lowered_to(asked);
        assert_eq!((given.steps(), given.tool_calls(), given.max_input_tokens), (100, 5, Some(7)));
    }
}
