//! JSON values as CEL values, and back.

use std::{collections::HashMap, sync::Arc};

use cel::objects::Key;
use serde_json::Value;

/// The library's own conversion makes integers unsigned, and then `args.n + 1` fails.
pub(super) fn to_cel(value: &Value) -> cel::Value {
    match value {
        Value::Null => cel::Value::Null,
        Value::Bool(flag) => cel::Value::Bool(*flag),
        Value::String(text) => text.as_str().into(),
        Value::Number(number) => (number.as_i64().map(cel::Value::Int))
            .or_else(|| number.as_u64().map(cel::Value::UInt))
            .unwrap_or_else(|| cel::Value::Float(number.as_str().parse().unwrap_or(f64::NAN))),
        Value::Array(items) => cel::Value::List(Arc::new(items.iter().map(to_cel).collect())),
        Value::Object(fields) => fields_to_cel(fields, |_| true),
    }
}

pub(super) fn fields_to_cel(fields: &serde_json::Map<String, Value>, is_wanted: impl Fn(&str) -> bool) -> cel::Value {
    let wanted = fields.iter().filter(|(key, _)| is_wanted(key));
    wanted.map(|(key, field)| (key.clone(), to_cel(field))).collect::<HashMap<_, _>>().into()
}

pub(super) fn from_cel(value: &cel::Value) -> Result<Value, String> {
    const LAST_EXACT_INTEGER: f64 = 9_007_199_254_740_992.0;
    Ok(match value {
        cel::Value::Null => Value::Null,
        cel::Value::Bool(flag) => (*flag).into(),
        cel::Value::Int(number) => (*number).into(),
        cel::Value::UInt(number) => (*number).into(),
        cel::Value::Float(number) if number.abs() < LAST_EXACT_INTEGER => (*number).into(),
        cel::Value::Float(number) => return Err(format!("{number} is too large to keep its digits")),
        cel::Value::String(text) => text.as_str().into(),
        cel::Value::Timestamp(time) => time.to_rfc3339().into(),
        cel::Value::Duration(duration) => format!("{}ms", duration.num_milliseconds()).into(),
        cel::Value::List(items) => items.iter().map(from_cel).collect::<Result<_, _>>()?,
        cel::Value::Map(map) => {
            let field = |(key, value): (&Key, _)| Ok((key.to_string(), from_cel(value)?));
            let mut object = Value::Object(map.map.iter().map(field).collect::<Result<_, String>>()?);
            // The same rule must give the same bytes each time: a write may be sent again under its key.
            object.sort_all_objects();
            object
        }
        other => return Err(format!("a {} has no JSON form", other.type_of())),
    })
}
