//! Stops a check against a schema that takes too much time or memory.
//!
//! The library has no such limit. So each subschema gets a keyword of ours, which counts its uses and unwinds out of the
//! library once the allowance is gone.

use std::{
    cell::Cell,
    panic::{AssertUnwindSafe, catch_unwind, resume_unwind},
    time::{Duration, Instant},
};

use jsonschema::{Keyword, ValidationError, Validator};
use serde_json::Value;

const KEYWORD: &str = "x-leasehold-meter";

#[derive(Clone, Copy)]
pub(super) struct CheckLimits {
    /// Uses of a subschema.
    pub visits: u64,
    /// Values copied into the errors of a union's variants.
    pub copies: u64,
    /// For what no count shows, such as a pattern that backtracks.
    pub time: Duration,
}

thread_local!(static LEFT: Cell<Option<(CheckLimits, Instant)>> = const { Cell::new(None) });

struct UsedUp;

/// Gives nothing if the allowance was not enough. Also says how many visits were made.
pub(super) fn within<R>(limits: CheckLimits, check: impl FnOnce() -> R) -> (Option<R>, u64) {
    LEFT.set(Some((limits, Instant::now())));
    let checked = catch_unwind(AssertUnwindSafe(check));
    let visits = limits.visits - LEFT.take().map_or(0, |(left, _)| left.visits);
    match checked {
        Ok(result) => (Some(result), visits),
        Err(cause) if cause.is::<UsedUp>() => (None, visits),
        Err(panic) => resume_unwind(panic),
    }
}

pub(super) fn compile(source: &Value) -> Result<Validator, ValidationError<'static>> {
    let mut marked = source.clone();
    mark(&mut marked);
    let options = jsonschema::options()
        .with_keyword(KEYWORD, |_, variants, _| Ok(Box::new(Meter { variants: variants.as_u64().unwrap_or(0) })));
    // An error must quote the schema as it was written.
    options.build(&marked).or_else(|_| jsonschema::validator_for(source))
}

fn mark(schema: &mut Value) {
    /// Their values are data, or are quoted in errors.
    const LITERAL: [&str; 7] = ["const", "enum", "default", "examples", "not", "dependentRequired", "$vocabulary"];
    const BY_NAME: [&str; 6] =
        ["properties", "patternProperties", "$defs", "definitions", "dependentSchemas", "dependencies"];
    match schema {
        Value::Array(schemas) => schemas.iter_mut().for_each(mark),
        Value::Object(keywords) => {
            for (keyword, value) in keywords.iter_mut().filter(|(keyword, _)| !LITERAL.contains(&keyword.as_str())) {
                match value {
                    Value::Object(named) if BY_NAME.contains(&keyword.as_str()) => named.values_mut().for_each(mark),
                    other => mark(other),
                }
            }
            let unions = ["anyOf", "oneOf"].iter().filter_map(|union| keywords.get(*union)?.as_array());
            let variants: usize = unions.map(Vec::len).sum();
            keywords.insert(KEYWORD.into(), variants.into());
        }
        _ => {}
    }
}

struct Meter {
    variants: u64,
}

impl Meter {
    fn charge(&self, copies: u64) {
        let Some((left, started)) = LEFT.get() else { return };
        let rest = left.visits.checked_sub(1 + self.variants).zip(left.copies.checked_sub(copies));
        match rest.filter(|_| started.elapsed() < left.time) {
            Some((visits, copies)) => LEFT.set(Some((CheckLimits { visits, copies, ..left }, started))),
            None => resume_unwind(Box::new(UsedUp)),
        }
    }
}

impl<'i> Keyword<'i> for Meter {
    fn is_valid(&self, _: &'i Value) -> bool {
        self.charge(0);
        true
    }

    fn validate(&self, value: &'i Value) -> Result<(), ValidationError<'i>> {
        self.charge(if self.variants == 0 { 0 } else { self.variants * count(value) });
        Ok(())
    }
}

/// A long text counts as several values.
fn count(value: &Value) -> u64 {
    1 + match value {
        Value::Array(items) => items.iter().map(count).sum(),
        Value::Object(fields) => fields.iter().map(|(name, field)| name.len() as u64 / 128 + count(field)).sum(),
        Value::String(text) => text.len() as u64 / 128,
        _ => 0,
    }
}
