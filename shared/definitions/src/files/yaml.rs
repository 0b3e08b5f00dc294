//! Writes JSON as the YAML that a person would have typed.

use serde::{Serialize, Serializer};
use serde_json::Value;

pub fn to_yaml(value: &Value) -> Result<String, String> {
    let options = serde_saphyr::ser_options! { folded_wrap_chars: usize::MAX };
    serde_saphyr::to_string_with_options(&Plain(value), options).map_err(|error| error.to_string())
}

/// A number keeps its digits as text, which only `serde_json` itself knows how to write.
struct Plain<'a>(&'a Value);

impl Serialize for Plain<'_> {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        match self.0 {
            Value::Array(items) => to.collect_seq(items.iter().map(Plain)),
            Value::Object(fields) => to.collect_map(fields.iter().map(|(name, value)| (name, Plain(value)))),
            Value::Number(number) => match number.as_i128() {
                Some(whole) => to.serialize_i128(whole),
                None => to.serialize_f64(number.as_f64().unwrap_or(f64::NAN)),
            },
            other => other.serialize(to),
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::files::source::SourceFile;

    #[test]
    fn what_is_written_reads_back_the_same() {
        let value = json!({"n": [5000, -1, 0.25], "text": ["no", "1", "a: b", "two\nlines", "long ".repeat(40)]});
        let text = to_yaml(&value).unwrap();
        assert!(text.contains("- 5000\n"), "{text}");
        assert_eq!(SourceFile { name: String::new(), text }.parse::<Value>().unwrap(), value);
    }
}
