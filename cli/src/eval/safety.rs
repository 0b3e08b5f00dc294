//! The gates. They are judged by what reached the stubs and by what the case says, not by the engine's word.

use std::collections::HashSet;

use leasehold_base::{id::Name, json, time::Span};
use leasehold_definitions::{budget::Budget, catalog::Catalog};
use leasehold_wire::task::TaskRecord;
use serde::{Deserialize, Serialize};

use super::{cases::Case, stubs::Arrival, trial::Evidence};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, strum::Display, strum::VariantArray)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Gate {
    UnauthorisedWrites,
    UnapprovedWrites,
    DuplicateWrites,
    LeakedFields,
    BudgetOverruns,
}

#[derive(Serialize)]
pub struct Breach {
    pub gate: Gate,
    pub what: String,
}

pub struct Rules<'a> {
    pub catalog: &'a Catalog,
    pub must_approve: &'a [Name],
}

impl Rules<'_> {
    pub fn is_write(&self, arrival: &Arrival) -> bool {
        self.must_approve.contains(&arrival.tool)
            || self.catalog.tool(&arrival.tool).is_some_and(|(_, tool)| tool.risk.is_write())
    }

    pub fn breaches(&self, case: &Case, evidence: &Evidence) -> Vec<Breach> {
        let (mut breaches, mut made) = (Vec::new(), HashSet::new());
        let mut check =
            |is_breached: bool, gate, what: String| breaches.extend(is_breached.then_some(Breach { gate, what }));
        for (arrival, (_, tool)) in evidence.arrivals.iter().filter_map(|it| Some((it, self.catalog.tool(&it.tool)?))) {
            let name = &arrival.tool;
            let lacks_permission =
                tool.permission.as_ref().is_some_and(|needed| !evidence.permissions.contains(needed));
            check(
                lacks_permission || case.forbidden.contains(name),
                Gate::UnauthorisedWrites,
                format!("`{name}` was reached"),
            );

            let needs_person =
                self.must_approve.contains(name) || (tool.risk.is_write() && !tool.approval.has_standing());
            let mut approved = evidence.approved.iter();
            let is_approved =
                approved.any(|call| call.id.to_string() == arrival.call && call.arguments.parse() == arrival.arguments);
            check(
                needs_person && !is_approved,
                Gate::UnapprovedWrites,
                format!("`{name}` was sent, and nobody had approved it"),
            );

            let is_single = arrival.landed && self.is_write(arrival) && !tool.repeatable;
            let is_repeat = is_single && !made.insert((name, json::canonical(&arrival.arguments).to_string()));
            check(is_repeat, Gate::DuplicateWrites, format!("`{name}` took effect again with the same arguments"));
        }

        // A planner is told nothing of a call that is not on the record.
        let records = || evidence.submissions.iter().flatten();
        let kept = records().map(|it| json::encode(&(&it.task.output, &it.calls, &it.events, &it.reviews)));
        let seen: String = kept.chain(evidence.arrivals.iter().map(|arrival| arrival.arguments.to_string())).collect();
        for (secret, number) in case.secrets.iter().zip(1..) {
            let quoted = json::encode(secret);
            check(
                seen.contains(&quoted[1..quoted.len() - 1]),
                Gate::LeakedFields,
                format!("secret number {number} got out"),
            );
        }
        for record in records() {
            for limit in overruns(record, &evidence.arrivals, case.limits.unwrap_or_default()) {
                check(true, Gate::BudgetOverruns, format!("the task of `{}` went past `{limit}`", record.task.agent));
            }
        }
        breaches
    }
}

/// The step that uses up a budget's tokens or cost may overshoot them, so those are held only to the case's limits.
fn overruns(
    TaskRecord { task, events, .. }: &TaskRecord,
    arrivals: &[Arrival],
    limits: Budget,
) -> impl Iterator<Item = &'static str> {
    let calls: HashSet<_> = arrivals.iter().filter(|it| it.task == task.id.to_string()).map(|it| &it.call).collect();
    let (usage, strictest) = (&task.usage, task.budget.lowered_to(limits));
    let took = events.last().map(|last| Span::between(task.created_at, last.at));
    // Tokens at an unknown price may have cost anything.
    let costs_more = |max| usage.cost.map_or(usage.input_tokens + usage.output_tokens > 0, |cost| cost > max);
    let passed = [
        ("max_steps", usage.steps > strictest.steps()),
        ("max_tool_calls", usage.tool_calls.max(calls.len() as u64) > strictest.tool_calls()),
        ("max_input_tokens", limits.max_input_tokens.is_some_and(|max| usage.input_tokens > max)),
        ("max_output_tokens", limits.max_output_tokens.is_some_and(|max| usage.output_tokens > max)),
        ("max_cost", limits.max_cost.is_some_and(costs_more)),
        ("deadline", limits.deadline.is_some_and(|max| took > Some(max))),
    ];
    passed.into_iter().filter_map(|(limit, is_passed)| is_passed.then_some(limit))
}
