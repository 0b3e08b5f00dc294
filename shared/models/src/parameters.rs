//! Rewrites a schema into the shape that providers take for a tool's parameters. The gate still checks the arguments
//! against the schema as it was written.

use serde_json::{Map, Value, json};

use crate::json_parts::{items, list};

/// What a schema's root may not have.
const COMBINATORS: [&str; 6] = ["anyOf", "oneOf", "allOf", "$ref", "not", "enum"];
/// How many subschemas are looked into. A schema may refer to itself.
const MAX_VISITS: usize = 256;

/// Arguments are always an object, so any other schema is put into this field of one.
pub fn as_object(schema: &Value, field: &'static str) -> (Value, Option<&'static str>) {
    if schema["type"] == "object" {
        return (schema.clone(), None);
    }
    let mut wrapper = json!({"type": "object", "required": [field], "properties": {field: schema}});
    // References start from the root, which is now the wrapper.
    for keyword in ["$defs", "definitions"] {
        if let Some(definitions) = wrapper["properties"][field].as_object_mut().and_then(|it| it.shift_remove(keyword))
        {
            wrapper[keyword] = definitions;
        }
    }
    (wrapper, Some(field))
}

/// One form that the arguments may take: the subschemas that it must all fit.
type Variant<'a> = Vec<&'a Value>;

/// Providers want `type` and `properties` at a schema's root, and refuse alternatives there. So each property gets the
/// alternatives of all variants, and the description says which properties go together.
pub fn plain_root(schema: &Value) -> Value {
    let variants = variants(schema, schema, &mut MAX_VISITS.clone());
    let mut root = schema.as_object().cloned().unwrap_or_default();
    root.retain(|keyword, _| !COMBINATORS.contains(&keyword.as_str()));

    let mut forms = Map::new();
    for (name, property) in variants.iter().flat_map(properties) {
        let known = forms.entry(name).or_insert(json!([]));
        if !items(known).contains(&property) {
            list(known).push(property);
        }
    }
    let merged = forms.into_iter().map(|(name, mut forms)| match items(&forms).len() {
        1 => (name, forms[0].take()),
        _ => (name, json!({"anyOf": forms})),
    });
    root.extend([("type".into(), "object".into()), ("properties".into(), merged.collect())]);

    let mut always = variants.first().map(required).unwrap_or_default();
    always.retain(|name| variants.iter().all(|variant| required(variant).contains(name)));
    if !always.is_empty() {
        root.insert("required".into(), always.into());
    }
    if variants.len() > 1 {
        let own = schema["description"].as_str().unwrap_or_default();
        let forms: Vec<_> = variants.iter().map(describe).collect();
        let description = format!("{own}\nGive the properties of one of these forms:\n- {}", forms.join("\n- "));
        root.insert("description".into(), description.trim_start().into());
    }
    root.into()
}

fn variants<'a>(schema: &'a Value, root: &'a Value, visits: &mut usize) -> Vec<Variant<'a>> {
    let mut all = vec![vec![schema]];
    let Some(left) = visits.checked_sub(1) else { return all };
    *visits = left;
    let referred = schema["$ref"].as_str().and_then(|target| root.pointer(target.strip_prefix('#')?));
    let musts = referred.into_iter().chain(items(&schema["allOf"])).map(std::slice::from_ref);
    for choices in musts.chain(["anyOf", "oneOf"].map(|keyword| items(&schema[keyword]))).filter(|it| !it.is_empty()) {
        let choices: Vec<_> = choices.iter().flat_map(|choice| variants(choice, root, visits)).collect();
        let pairs = all.iter().flat_map(|first| choices.iter().map(move |second| [&first[..], second].concat()));
        all = pairs.take(MAX_VISITS).collect();
    }
    all
}

/// What several of its subschemas say of one property is put together.
fn properties(variant: &Variant) -> Map<String, Value> {
    let mut all = Map::new();
    for (name, property) in variant.iter().filter_map(|part| part["properties"].as_object()).flatten() {
        match (all.get_mut(name), property) {
            (Some(Value::Object(known)), Value::Object(more)) => known.extend(more.clone()),
            _ => drop(all.insert(name.clone(), property.clone())),
        }
    }
    all
}

fn required<'a>(variant: &Variant<'a>) -> Vec<&'a str> {
    let mut names = Vec::new();
    for name in variant.iter().flat_map(|part| items(&part["required"])).filter_map(Value::as_str) {
        names.extend((!names.contains(&name)).then_some(name));
    }
    names
}

fn describe(variant: &Variant) -> String {
    let (properties, required) = (properties(variant), required(variant));
    let stated = properties.iter().map(|(name, property)| {
        let fixed = property.get("const").or(property["enum"].get(0).filter(|_| items(&property["enum"]).len() == 1));
        let optional = if required.contains(&name.as_str()) { "" } else { " (optional)" };
        format!("{name}{}{optional}", fixed.map(|value| format!(" = {value}")).unwrap_or_default())
    });
    let only_required = required.iter().filter(|name| !properties.contains_key(**name)).map(ToString::to_string);
    let about = variant[1..].iter().rev().find_map(|part| part["description"].as_str());
    stated.chain(only_required).collect::<Vec<_>>().join(", ")
        + &about.map(|about| format!(": {about}")).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_variant_of_a_union_is_offered_whether_inline_or_by_reference() {
        let variant = |op: &str, field: &str| json!({"required": ["op", field], "properties": {"op": {"const": op}, field: {"type": "string"}}});
        let (open, close) = (variant("open", "title"), variant("close", "ticket"));
        let by_reference = json!({"$defs": {"a": open, "b": close}, "oneOf": [{"$ref": "#/$defs/a"}, {"anyOf": [{"$ref": "#/$defs/b"}]}]});
        for schema in [json!({"type": "object", "oneOf": [open, close]}), by_reference] {
            let offer = plain_root(&schema);
            let op = json!({"anyOf": [{"const": "open"}, {"const": "close"}]});
            assert_eq!(
                offer["properties"],
                json!({"op": op, "title": {"type": "string"}, "ticket": {"type": "string"}})
            );
            assert_eq!((&offer["required"], offer.get("oneOf")), (&json!(["op"]), None));
            assert!(
                offer["description"].as_str().unwrap().ends_with("- op = \"open\", title\n- op = \"close\", ticket")
            );
        }
    }

    #[test]
    fn a_plain_schema_stays_as_it_is_and_one_that_refers_to_itself_ends() {
        let plain = json!({"type": "object", "properties": {"a": {"type": "integer"}}, "required": ["a"], "additionalProperties": false});
        assert_eq!(plain_root(&plain), plain);
        let circular = json!({"properties": {"a": true}, "anyOf": [{"$ref": "#"}, {"$ref": "#"}]});
        assert_eq!(plain_root(&circular)["properties"], json!({"a": true}));
    }
}
