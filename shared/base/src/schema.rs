//! JSON Schemas, compiled once. They never fetch a `$ref`.

use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::json;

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

    fn report(&self, value: &Value, describe: fn(&jsonschema::ValidationError) -> String) -> Result<(), String> {
        let validator = &self.0.1;
        if validator.is_valid(value) {
            return Ok(());
        }
        let problems = validator.iter_errors(value).take(3).map(|error| {
            let problem = json::cut(&describe(&error), 300).into_owned();
            match error.instance_path().as_str() {
                "" => problem,
                path => format!("at {path}: {problem}"),
            }
        });
        Err(problems.collect::<Vec<_>>().join("; "))
    }
}

impl TryFrom<Value> for Schema {
    type Error = String;

    fn try_from(source: Value) -> Result<Self, String> {
        json::admit(&source)?;
        let validator = jsonschema::validator_for(&source).map_err(|error| format!("not a JSON Schema: {error}"))?;
        Ok(Self(Arc::new((source, validator))))
    }
}

impl From<Schema> for Value {
    fn from(schema: Schema) -> Self {
        schema.source().clone()
    }
}
