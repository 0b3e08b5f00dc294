//! JSON Schemas, compiled once. They never fetch a `$ref`.

mod meter;
pub mod misfit;

use std::{sync::Arc, time::Duration};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use self::meter::CheckLimits;
use crate::{effort, json};

/// Enough for nearly every value, and little enough to run in place.
const LIGHT: CheckLimits = CheckLimits { visits: 20_000, copies: 20_000, time: Duration::from_millis(20) };
const HEAVY: CheckLimits = CheckLimits { visits: 10_000_000, time: Duration::from_secs(10), ..LIGHT };
/// What one use of a subschema takes of its step's budget.
const EFFORT_PER_VISIT: u64 = 16;

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(try_from = "Value", into = "Value")]
#[schemars(with = "serde_json::Value")]
pub struct Schema(Arc<(Value, jsonschema::Validator)>);

impl Schema {
    pub fn source(&self) -> &Value {
        &self.0.0
    }

    /// The error names the first few places that do not fit.
    pub fn check(&self, value: &Value) -> Result<(), String> {
        self.report(value, |error| error.to_string())
    }

    /// Like [`Self::check`], for a value whose content must not appear in the message.
    pub fn check_privately(&self, value: &Value) -> Result<(), String> {
        self.report(value, |error| error.masked().to_string())
    }

    /// Up to twenty. Nothing, if finding them would take too long: [`Self::check`] still refuses the value.
    pub fn misfits(&self, value: &Value) -> Vec<misfit::Misfit> {
        metered(|| self.0.1.iter_errors(value).take(20).map(Into::into).collect()).ok().flatten().unwrap_or_default()
    }

    fn report(&self, value: &Value, describe: fn(&jsonschema::ValidationError) -> String) -> Result<(), String> {
        let validator = &self.0.1;
        let is_valid = metered(|| validator.is_valid(value))?;
        if is_valid.ok_or("too costly: checking it against the schema takes too long")? {
            return Ok(());
        }
        let locate = |error: jsonschema::ValidationError| {
            let problem = json::cut(&describe(&error), 300).into_owned();
            match error.instance_path().as_str() {
                "" => problem,
                path => format!("at {path}: {problem}"),
            }
        };
        // The library gathers all errors before it gives the first, and under a recursive union they multiply.
        let patient = CheckLimits { time: HEAVY.time, ..LIGHT };
        let several = || validator.iter_errors(value).take(3).map(locate).collect::<Vec<_>>().join("; ");
        let problems =
            match meter::within(LIGHT, several).0.or_else(|| effort::as_heavy(|| meter::within(patient, several)).0) {
                Some(problems) => Some(problems),
                None => metered(|| validator.validate(value).err().map(locate))?.flatten(),
            };
        Err(problems.unwrap_or_else(|| "it fits none of the forms that the schema allows".into()))
    }
}

/// Gives nothing if even the larger allowance is not enough.
fn metered<R>(check: impl Fn() -> R) -> Result<Option<R>, String> {
    let (mut checked, mut visits) = effort::spend(EFFORT_PER_VISIT, || meter::within(LIGHT, &check))?;
    if checked.is_none() {
        (checked, visits) = effort::as_heavy(|| meter::within(HEAVY, &check));
    }
    let visits = if checked.is_some() { visits } else { HEAVY.visits };
    effort::spend(visits * EFFORT_PER_VISIT, || checked)
}

impl TryFrom<Value> for Schema {
    type Error = String;

    fn try_from(source: Value) -> Result<Self, String> {
        json::admit(&source)?;
        let validator = meter::compile(&source).map_err(|error| format!("not a JSON Schema: {error}"))?;
        Ok(Self(Arc::new((source, validator))))
    }
}

impl From<Schema> for Value {
    fn from(schema: Schema) -> Self {
        schema.source().clone()
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn check(schema: Value, value: &Value) -> Result<(), String> {
        Schema::try_from(schema).unwrap().check(value)
    }

    #[test]
    fn a_recursive_union_is_checked_at_any_depth_and_explained_where_that_is_cheap() {
        let group =
            |op| json!({"properties": {"of": {"items": {"$ref": "#"}}, "op": {"const": op}}, "required": ["op"]});
        let leaf = json!({"properties": {"field": {"type": "string"}}, "required": ["field"]});
        let schema = json!({"anyOf": [group("and"), group("or"), group("not"), leaf]});
        let nested = |depth, field| (0..depth).fold(json!({"field": field}), |of, _| json!({"op": "not", "of": [of]}));
        assert_eq!(check(schema.clone(), &nested(30, json!("a"))), Ok(()));
        assert!(check(schema.clone(), &nested(2, json!(7))).unwrap_err().contains("anyOf"));
        assert!(check(schema, &nested(30, json!(7))).unwrap_err().contains("none of the forms"));
    }

    #[test]
    fn of_a_great_many_faults_the_first_is_named() {
        let refused = check(json!({"items": {"type": "string"}}), &json!(vec![7; 100_000]));
        assert_eq!(refused.unwrap_err(), "at /0: 7 is not of type \"string\"");
    }

    #[test]
    fn the_meter_changes_no_meaning_and_shows_in_no_message() {
        let schema =
            json!({"properties": {"a": {"const": {}}, "b": {"not": {"type": "null"}}}, "additionalProperties": false});
        assert_eq!(check(schema.clone(), &json!({"a": {}, "b": 1})), Ok(()));
        assert!(check(schema.clone(), &json!({"x-leasehold-meter": 0})).is_err());
        assert!(!check(schema, &json!({"b": null})).unwrap_err().contains("meter"));
        assert!(!Schema::try_from(json!({"type": {}})).unwrap_err().contains("meter"));
    }
}
