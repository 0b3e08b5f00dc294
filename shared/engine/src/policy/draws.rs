//! What a call would take from allowances, and whether it may.

use leasehold_base::{json, money::Money};
use leasehold_definitions::{allowance::Over, catalog::Catalog, tool::Tool};
use serde_json::Value;

use super::gate::CallScope;
use crate::model::{
    allowance::{Draw, MAX_KEY_BYTES},
    call::{Approval, Call},
    outcome::Outcome,
    protocol::CallStatus,
    task::Task,
};

/// In order of the allowances' names, and as if nothing had been used. An amount or a key that cannot be worked out
/// denies the call.
pub fn of(task: &Task, call: &Call, tool: &Tool, catalog: &Catalog) -> Result<Vec<Draw>, Box<Outcome>> {
    let mut draws = Vec::new();
    for (name, rules) in &tool.draws {
        let scope = CallScope::new(task, call);
        let scope = scope.variables();
        let draw = || {
            let (_, allowance) = catalog.allowance(name).ok_or("it is not defined")?;
            let amount = Money::try_from(rules.amount.evaluate(&scope)?)?;
            let amount = amount.summable().ok_or("an amount must be below 10^18")?;
            let key = rules.key.as_ref().map(|rule| key_of(&rule.evaluate(&scope)?)).transpose()?;
            Ok(Draw::new(name, allowance, key, amount))
        };
        draws.push(draw().map_err(|why: String| {
            Outcome::error(CallStatus::Denied, "not_allowed", format!("the draw on `{name}` failed: {why}"))
        })?);
    }
    Ok(draws)
}

/// As text, so that customer 7 and customer "7" are one customer.
fn key_of(value: &Value) -> Result<String, String> {
    match json::text(&json::canonical(value)) {
        _ if value.is_null() => Err("its key is null".into()),
        text if text.len() > MAX_KEY_BYTES => Err(format!("a key may have {MAX_KEY_BYTES} bytes")),
        text => Ok(text.into()),
    }
}

/// The draw that keeps a call from being sent, if any. One that denies it goes before one that asks a person.
pub fn in_the_way<'a>(draws: &'a [Draw], approval: Option<&Approval>) -> Option<&'a Draw> {
    let approved = |draw: &Draw| approval.and_then(|it| it.excess.get(&draw.allowance).copied()).unwrap_or_default();
    let denying = draws.iter().find(|draw| draw.over == Over::Deny && !draw.excess.is_zero());
    denying.or_else(|| draws.iter().find(|draw| draw.excess > approved(draw)))
}

/// It does not say what is left, which would invite a planner to ask for exactly that.
pub fn denial(draw: &Draw) -> Outcome {
    let message = format!("the call would exceed the allowance `{}`", draw.allowance);
    Outcome::error(CallStatus::Denied, "allowance_exceeded", message)
}
