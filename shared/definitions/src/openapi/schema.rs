//! OpenAPI's schemas as JSON Schemas that stand by themselves, with only what a caller needs.

use std::collections::BTreeSet;

use leasehold_base::schema::Schema;
use serde_json::{Map, Value, json};

use super::document::{Document, entries, items, summary_of};

const AS_THEY_ARE: &[&str] = &[
    "type",
    "enum",
    "const",
    "default",
    "format",
    "required",
    "minimum",
    "maximum",
    "exclusiveMinimum",
    "exclusiveMaximum",
    "multipleOf",
    "minLength",
    "maxLength",
    "minItems",
    "maxItems",
    "uniqueItems",
    "minProperties",
    "maxProperties",
    "dependentRequired",
    "minContains",
    "maxContains",
];
const ONE_SCHEMA: &[&str] = &[
    "items",
    "additionalProperties",
    "not",
    "if",
    "then",
    "else",
    "contains",
    "propertyNames",
    "unevaluatedProperties",
    "unevaluatedItems",
];
const LIST_OF_SCHEMAS: &[&str] = &["allOf", "anyOf", "oneOf", "prefixItems"];
const MAP_OF_SCHEMAS: &[&str] = &["properties", "patternProperties", "dependentSchemas"];

pub(super) struct Converter<'a> {
    document: Document<'a>,
    /// The references that are kept under `$defs`, each with its name there. So recursion and reuse cost nothing.
    shared: Vec<(&'a str, String)>,
    notes: BTreeSet<String>,
}

fn has_parts(schema: &Value) -> bool {
    let is_part = |key: &str| [ONE_SCHEMA, LIST_OF_SCHEMAS, MAP_OF_SCHEMAS].iter().any(|keys| keys.contains(&key));
    entries(schema).any(|(key, _)| is_part(key))
}

impl<'a> Converter<'a> {
    pub fn new(document: Document<'a>) -> Self {
        Self { document, shared: Vec::new(), notes: BTreeSet::new() }
    }

    /// Spells it out even if it is a reference, and makes one object of an `allOf` of plain ones.
    pub fn convert_whole(&mut self, schema: &'a Value) -> Result<Value, String> {
        let schema = self.document.resolve(schema)?;
        let parts: Vec<_> =
            items(&schema["allOf"]).map(|part| self.document.resolve(part)).collect::<Result<_, _>>()?;
        let is_plain =
            |part: &&Value| entries(part).all(|(key, _)| key == "properties" || !has_parts(&json!({key: 0})));
        let names: Vec<_> = parts.iter().flat_map(|part| entries(&part["properties"])).map(|(name, _)| name).collect();
        let is_alone =
            entries(schema).all(|(key, _)| ["allOf", "type", "description", "title"].contains(&key.as_str()));
        if names.is_empty()
            || !is_alone
            || !parts.iter().all(is_plain)
            || BTreeSet::from_iter(&names).len() < names.len()
        {
            return self.convert(schema);
        }
        let parts: Vec<_> = parts.into_iter().map(|part| self.convert(part)).collect::<Result<_, _>>()?;
        let properties =
            parts.iter().flat_map(|part| entries(&part["properties"])).map(|(name, it)| (name.clone(), it.clone()));
        let required: BTreeSet<_> =
            parts.iter().flat_map(|part| items(&part["required"])).filter_map(Value::as_str).collect();
        Ok(json!({"type": "object", "properties": Value::from_iter(properties), "required": required}))
    }

    pub fn convert(&mut self, schema: &'a Value) -> Result<Value, String> {
        let Some(fields) = schema.as_object() else { return Ok(schema.as_bool().unwrap_or(true).into()) };
        let mut converted = match schema["$ref"].as_str() {
            Some(reference) => self.reference(reference, self.document.resolve(schema)?)?,
            None => Map::new(),
        };
        for (key, value) in fields {
            let value = match key.as_str() {
                "description" => summary_of(value).map(Value::from),
                "pattern" => self.pattern(value),
                // Some files say `required: true` of a field, which is not JSON Schema.
                "required" if !value.is_array() => None,
                key if AS_THEY_ARE.contains(&key) => Some(value.clone()),
                key if ONE_SCHEMA.contains(&key) => Some(self.convert(value)?),
                key if LIST_OF_SCHEMAS.contains(&key) => {
                    Some(items(value).map(|it| self.convert(it)).collect::<Result<_, _>>()?)
                }
                key if MAP_OF_SCHEMAS.contains(&key) => {
                    let sent: Vec<_> = entries(value).filter(|(_, field)| !self.is_read_only(field)).collect();
                    Some(
                        sent.into_iter()
                            .map(|(name, it)| Ok((name.clone(), self.convert(it)?)))
                            .collect::<Result<_, String>>()?,
                    )
                }
                _ => None,
            };
            converted.extend(value.map(|value| (key.clone(), value)));
        }
        if let Some(Value::Array(required)) = converted.get_mut("required") {
            required.retain(|name| name.as_str().is_some_and(|name| !self.is_read_only(&schema["properties"][name])));
        }
        // The alternatives are told apart by a field that they need not constrain, so several may fit.
        if fields.contains_key("discriminator") && !fields.contains_key("anyOf") {
            converted.shift_remove("oneOf").map(|alternatives| converted.insert("anyOf".into(), alternatives));
        }
        Ok(if self.document.is_3_0 { from_3_0(converted, schema["nullable"] == true) } else { converted.into() })
    }

    fn is_read_only(&self, field: &'a Value) -> bool {
        field["readOnly"] == true || self.document.resolve(field).is_ok_and(|field| field["readOnly"] == true)
    }

    fn pattern(&mut self, pattern: &Value) -> Option<Value> {
        let is_usable = Schema::try_from(json!({"pattern": pattern})).is_ok();
        self.notes
            .extend((!is_usable).then(|| format!("the pattern {pattern} cannot be checked here, and is left out")));
        is_usable.then(|| pattern.clone())
    }

    fn reference(&mut self, reference: &'a str, target: &'a Value) -> Result<Map<String, Value>, String> {
        if !has_parts(target) {
            return Ok(self.convert(target)?.as_object().cloned().unwrap_or_default());
        }
        let known = self.shared.iter().find(|(other, _)| *other == reference).map(|(_, name)| name.clone());
        let name = known.unwrap_or_else(|| {
            let last =
                reference.rsplit('/').next().unwrap_or_default().replace(|c: char| !c.is_ascii_alphanumeric(), "_");
            let is_taken = self.shared.iter().any(|(_, name)| *name == last);
            let name = if is_taken { format!("{last}.{}", self.shared.len()) } else { last };
            self.shared.push((reference, name.clone()));
            name
        });
        Ok(Map::from_iter([("$ref".into(), format!("#/$defs/{name}").into())]))
    }

    /// Gives `$defs`.
    pub fn finish(mut self, notes: &mut Vec<String>) -> Result<Map<String, Value>, String> {
        let mut definitions = Map::new();
        while let Some((reference, name)) = self.shared.get(definitions.len()).cloned() {
            definitions.insert(name, self.convert(self.document.resolve(self.document.target(reference)?)?)?);
        }
        notes.extend(self.notes);
        Ok(definitions)
    }
}

/// In 3.0 an exclusive bound is a flag beside the bound, and null is allowed by `nullable`.
fn from_3_0(mut schema: Map<String, Value>, is_nullable: bool) -> Value {
    for (flag, bound) in [("exclusiveMinimum", "minimum"), ("exclusiveMaximum", "maximum")] {
        if schema.get(flag).is_some_and(Value::is_boolean) && schema.shift_remove(flag) == Some(true.into()) {
            schema.shift_remove(bound).map(|bound| schema.insert(flag.into(), bound));
        }
    }
    if !is_nullable {
        return schema.into();
    }
    if let Some(Value::Array(values)) = schema.get_mut("enum") {
        values.extend((!values.contains(&Value::Null)).then_some(Value::Null));
    }
    let is_composed = ["$ref", "allOf", "anyOf", "oneOf"].iter().any(|key| schema.contains_key(*key));
    match schema.get_mut("type") {
        Some(kind @ Value::String(_)) if !is_composed => *kind = json!([kind, "null"]),
        _ if is_composed => return json!({"anyOf": [schema, {"type": "null"}]}),
        _ => {}
    }
    schema.into()
}
