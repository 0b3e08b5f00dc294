//! Reads and builds the JSON of a reply without trusting its shape.

use serde_json::Value;

pub fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}

pub fn count(number: &Value) -> u64 {
    number.as_u64().unwrap_or(0)
}

/// Adds streamed text to a field.
pub fn append(field: &mut Value, more: &Value) {
    match (field, more) {
        (Value::String(text), Value::String(more)) => text.push_str(more),
        (field, Value::String(_)) => *field = more.clone(),
        _ => {}
    }
}

/// The field of an object, made if need be. Indexing would panic on a reply that has a list or a number there.
pub fn field<'a>(object: &'a mut Value, name: &str) -> &'a mut Value {
    if !object.is_object() {
        *object = serde_json::Map::new().into();
    }
    &mut object[name]
}

/// The list in a value, made if need be.
pub fn list(value: &mut Value) -> &mut Vec<Value> {
    if !value.is_array() {
        *value = Value::Array(Vec::new());
    }
    value.as_array_mut().expect("just made a list")
}
