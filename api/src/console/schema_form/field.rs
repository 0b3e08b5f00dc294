//! Which control a part of a schema gets.

use leasehold_base::{file::FileRef, json};
use serde_json::Value;

/// Beyond these, a part is typed as JSON. A schema may refer to itself.
const MAX_DEPTH: usize = 4;
const MAX_MEMBERS: usize = 60;

pub(super) struct Field {
    pub label: String,
    pub help: Option<String>,
    pub is_required: bool,
    pub takes_null: bool,
    pub default: Option<Value>,
    pub kind: Kind,
}

pub(super) enum Kind {
    Text {
        is_long: bool,
    },
    Number {
        is_whole: bool,
    },
    Choice(Vec<(String, Value)>),
    File,
    /// Each member with its key. One that is open also takes others, as JSON.
    Object {
        members: Vec<(String, Field)>,
        is_open: bool,
    },
    List(Box<Field>),
    /// Text, or JSON.
    Any {
        takes_text: bool,
    },
}

/// Follows references, and looks through a choice between one thing and null. Says whether null is allowed.
fn resolve<'a>(mut schema: &'a Value, root: &'a Value) -> (&'a Value, bool) {
    let mut takes_null = false;
    for _ in 0..8 {
        let options =
            ["anyOf", "oneOf", "allOf"].iter().find_map(|key| schema[key].as_array()).map_or(&[][..], Vec::as_slice);
        let others: Vec<_> = options.iter().filter(|option| option["type"] != "null").collect();
        takes_null |= others.len() < options.len();
        schema = match (schema["$ref"].as_str().and_then(|to| root.pointer(to.strip_prefix('#')?)), &others[..]) {
            (Some(target), _) => target,
            (None, [only]) if schema["properties"].is_null() => only,
            _ => break,
        };
    }
    (schema, takes_null)
}

fn choices(schema: &Value) -> Option<Vec<(String, Value)>> {
    let labelled = |value: &Value| match value {
        Value::Bool(is) => (if *is { "Yes" } else { "No" }.into(), value.clone()),
        other => (json::text(other).into(), other.clone()),
    };
    let titled = |option: &Value| {
        let value = option.get("const").or_else(|| option["enum"].as_array().filter(|it| it.len() == 1)?.first())?;
        Some(option["title"].as_str().map_or_else(|| labelled(value), |title| (title.into(), value.clone())))
    };
    let options = schema["oneOf"].as_array().or(schema["anyOf"].as_array());
    let listed =
        schema["enum"].as_array().map(|values| values.iter().filter(|it| !it.is_null()).map(labelled).collect());
    listed
        .or_else(|| options?.iter().filter(|it| it["type"] != "null").map(titled).collect())
        .or_else(|| Some(vec![titled(schema)?]))
}

fn type_of(value: &Value) -> &'static str {
    match value {
        Value::String(_) => "string",
        Value::Number(_) => "number",
        Value::Bool(_) => "boolean",
        Value::Object(_) => "object",
        Value::Array(_) => "array",
        Value::Null => "null",
    }
}

impl Field {
    pub fn new(stated: &Value, root: &Value, example: Option<&Value>, depth: usize) -> Self {
        let (schema, takes_null) = resolve(stated, root);
        let mut types: Vec<_> = schema["type"]
            .as_array()
            .map_or(std::slice::from_ref(&schema["type"]), Vec::as_slice)
            .iter()
            .filter_map(Value::as_str)
            .collect();
        let takes_null = takes_null || types.contains(&"null");
        types.retain(|it| *it != "null");
        let said = |key: &str| stated.get(key).or(schema.get(key));
        let example = example.filter(|it| !it.is_null());
        let implied = schema["properties"].is_object().then_some("object").or(example.map(type_of));
        let kind = if types.is_empty() { implied } else { types.first().copied().filter(|_| types.len() == 1) };
        // What is there is shown as it is, even if it does not fit: a masked list, say.
        let kind =
            kind.filter(|kind| !["object", "array"].contains(kind) || example.is_none_or(|it| type_of(it) == *kind));
        let choices = choices(schema).filter(|all| example.is_none_or(|it| all.iter().any(|(_, value)| value == it)));
        let any = Kind::Any { takes_text: types.is_empty() || types.contains(&"string") };
        let kind = match (choices, kind) {
            (Some(choices), _) => Kind::Choice(choices),
            (_, Some("boolean")) if example.is_none_or(Value::is_boolean) => {
                Kind::Choice(vec![("Yes".into(), true.into()), ("No".into(), false.into())])
            }
            (_, Some("string")) => {
                let is_long =
                    example.and_then(Value::as_str).is_some_and(|text| text.len() > 80 || text.contains(['\n', '\r']));
                Kind::Text { is_long: is_long || schema["maxLength"].as_u64().map_or(depth == 0, |max| max > 200) }
            }
            (_, Some("integer")) => Kind::Number { is_whole: true },
            (_, Some("number")) => Kind::Number { is_whole: types.is_empty() && example.is_some_and(Value::is_i64) },
            (_, Some("object"))
                if schema["properties"]["$file"].is_object() || example.and_then(FileRef::of).is_some() =>
            {
                Kind::File
            }
            (_, Some("object")) if depth < MAX_DEPTH => {
                object(schema, root, example, depth).unwrap_or(Kind::Any { takes_text: false })
            }
            (_, Some("array")) if depth < MAX_DEPTH => {
                list(schema, root, example, depth).unwrap_or(Kind::Any { takes_text: false })
            }
            _ => any,
        };
        let text = |key| said(key).and_then(Value::as_str).map(String::from);
        Self {
            label: text("title").unwrap_or_default(),
            help: text("description"),
            is_required: false,
            takes_null,
            default: said("default").cloned(),
            kind,
        }
    }

    pub fn is_object(&self) -> bool {
        matches!(self.kind, Kind::Object { .. })
    }

    /// What its control holds for this value.
    pub fn text_of(&self, value: Option<&Value>) -> String {
        match (&self.kind, value) {
            (_, None) => String::new(),
            (Kind::Choice(choices), Some(value)) => {
                choices.iter().position(|(_, it)| it == value).map(|index| index.to_string()).unwrap_or_default()
            }
            (Kind::Any { .. }, Some(value)) if !value.is_string() => format!("{value:#}"),
            (_, Some(Value::Null)) => String::new(),
            (Kind::File, Some(value)) => json::text(&value["$file"]).into(),
            (_, Some(value)) => json::text(value).into(),
        }
    }
}

/// The example's members come first, so that they keep their order.
fn object(schema: &Value, root: &Value, example: Option<&Value>, depth: usize) -> Option<Kind> {
    let (declared, given) = (schema["properties"].as_object(), example.and_then(Value::as_object));
    let others = declared.into_iter().flatten().filter(|(key, _)| given.is_none_or(|given| !given.contains_key(*key)));
    let keys: Vec<_> = given.into_iter().flatten().chain(others).map(|(key, _)| key).collect();
    let member = |key: &&String| {
        let mut field = Field::new(&schema["properties"][key], root, given.and_then(|it| it.get(*key)), depth + 1);
        field.is_required = schema["required"].as_array().is_some_and(|all| all.iter().any(|it| it == *key));
        field.label = if field.label.is_empty() { key.to_string() } else { field.label };
        (key.to_string(), field)
    };
    let is_open = depth == 0 && schema["additionalProperties"] != false && declared.is_none_or(|it| it.is_empty());
    (1..=MAX_MEMBERS)
        .contains(&keys.len())
        .then(|| Kind::Object { members: keys.iter().map(member).collect(), is_open })
}

/// Only for items that are all alike, so that one kind of control shows each of them whole.
fn list(schema: &Value, root: &Value, example: Option<&Value>, depth: usize) -> Option<Kind> {
    fn shape(value: &Value) -> String {
        match value {
            Value::Object(members) => members.iter().map(|(key, member)| format!("{key}:{},", shape(member))).collect(),
            Value::String(text) if text.contains(['\n', '\r']) => "lines".into(),
            Value::Array(_) | Value::Null => value.to_string(),
            other => type_of(other).into(),
        }
    }
    let items = example.and_then(Value::as_array).map_or(&[][..], Vec::as_slice);
    let is_known = schema["items"].is_object() || !items.is_empty();
    let are_alike = items.len() <= MAX_MEMBERS && items.windows(2).all(|pair| shape(&pair[0]) == shape(&pair[1]));
    (is_known && are_alike).then(|| Kind::List(Field::new(&schema["items"], root, items.first(), depth + 1).into()))
}
