//! The fields of an input or of arguments that people are not shown. Planners and tools still get them.

use leasehold_base::{json, payload::Payload};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::shaping::{self, MASK};

/// Dotted paths. A path goes through every element of a list.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[schemars(inline)]
pub struct Mask(pub Vec<String>);

impl Mask {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn apply(&self, payload: &Payload) -> Payload {
        if self.is_empty() { payload.clone() } else { self.masked(payload.parse()).into() }
    }

    fn masked(&self, mut value: Value) -> Value {
        shaping::mask(&self.0, &mut value);
        value
    }

    pub fn under(&self, key: &str) -> Self {
        Self(self.0.iter().map(|path| format!("{key}.{path}")).collect())
    }

    /// Someone who was shown `real` masked has sent it back changed. What they left masked keeps its real value.
    pub fn restore(&self, mut changed: Value, real: &Payload) -> Result<Value, String> {
        if !self.is_empty() {
            restore(&mut changed, &self.masked(real.parse()), &real.parse())?;
        }
        Ok(changed)
    }

    /// The texts and numbers that it hides, for taking them out of words in which they may stand anywhere.
    pub fn hidden_in(&self, payload: &Payload) -> Vec<String> {
        let mut hidden = Vec::new();
        if !self.is_empty() {
            differences(&payload.parse(), &self.masked(payload.parse()), &mut hidden);
        }
        hidden
    }
}

fn restore(changed: &mut Value, shown: &Value, real: &Value) -> Result<(), String> {
    match (changed, shown) {
        _ if shown == real => {}
        (changed, shown) if changed == shown => changed.clone_from(real),
        (Value::Object(fields), Value::Object(_)) => {
            fields.iter_mut().try_for_each(|(key, field)| restore(field, &shown[key], &real[key]))?
        }
        (Value::Array(items), Value::Array(before)) => {
            // Items that have moved would be given each other's values.
            let is_in_place =
                items.len() == before.len() && items.iter().zip(before).filter(|(a, b)| a != b).count() == 1;
            if !is_in_place && json::encode(items).contains(&json::encode(&MASK)) {
                return Err("in a list with masked values, change one item at a time, or state those values".into());
            }
            let places = items.iter_mut().enumerate().filter(|_| is_in_place);
            places.into_iter().try_for_each(|(index, item)| restore(item, &shown[index], &real[index]))?
        }
        _ => {}
    }
    Ok(())
}

fn differences(real: &Value, shown: &Value, found: &mut Vec<String>) {
    match real {
        _ if real == shown => {}
        Value::Object(fields) => fields.iter().for_each(|(key, field)| differences(field, &shown[key], found)),
        Value::Array(items) => {
            items.iter().enumerate().for_each(|(index, item)| differences(item, &shown[index], found))
        }
        Value::String(_) | Value::Number(_) => found.push(json::text(real).into()),
        Value::Null | Value::Bool(_) => {}
    }
}

/// Masks each of `hidden` wherever it stands as a word of its own in a text of the value, also in JSON within a text.
pub fn scrub(value: &mut Value, hidden: &[String]) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(|item| scrub(item, hidden)),
        Value::Object(fields) => fields.values_mut().for_each(|field| scrub(field, hidden)),
        Value::Number(number) if hidden.iter().any(|it| it == number.as_str()) => *value = MASK.into(),
        Value::String(text) => scrub_text(text, hidden),
        _ => {}
    }
}

pub fn scrub_text(text: &mut String, hidden: &[String]) {
    for secret in hidden.iter().filter(|secret| !secret.is_empty()) {
        let escaped = json::encode(secret);
        for spelling in [secret, &escaped[1..escaped.len() - 1]] {
            let is_word = |c: char| c.is_ascii_alphanumeric() && spelling.len() < 6;
            let stands_alone =
                |at: &usize| !text[..*at].ends_with(is_word) && !text[at + spelling.len()..].starts_with(is_word);
            let places: Vec<_> = text.match_indices(spelling).map(|(at, _)| at).filter(stands_alone).collect();
            places.into_iter().rev().for_each(|at| text.replace_range(at..at + spelling.len(), MASK));
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn mask() -> Mask {
        Mask(vec!["card".into(), "payees.iban".into()])
    }

    fn real() -> Payload {
        json!({"card": {"number": "41\"11", "cvc": 12}, "payees": [{"iban": "A", "n": 1}, {"iban": "B", "n": 2}], "cents": 5}).into()
    }

    #[test]
    fn what_a_reviser_leaves_masked_keeps_its_value() {
        let mut changed = mask().apply(&real()).parse();
        assert_eq!(
            changed,
            json!({"card": "***", "payees": [{"iban": "***", "n": 1}, {"iban": "***", "n": 2}], "cents": 5})
        );
        (changed["cents"], changed["payees"][1]["n"]) = (4.into(), 3.into());
        let mut expected = real().parse();
        (expected["cents"], expected["payees"][1]["n"]) = (4.into(), 3.into());
        assert_eq!(mask().restore(changed.clone(), &real()).unwrap(), expected);

        changed["payees"].as_array_mut().unwrap().remove(0);
        assert!(mask().restore(changed.clone(), &real()).unwrap_err().contains("one item at a time"));
        changed["payees"][0]["iban"] = "C".into();
        assert_eq!(mask().restore(changed, &real()).unwrap()["payees"], json!([{"iban": "C", "n": 3}]));
    }

    #[test]
    fn hidden_values_are_taken_out_of_words_and_of_json_within_them() {
        let mut said = json!([r#"{"number":"41\"11","cvc":12,"cents":120}"#, {"cvc": 12}, "pay B, not Bob"]);
        scrub(&mut said, &mask().hidden_in(&real()));
        assert_eq!(said, json!([r#"{"number":"***","cvc":***,"cents":120}"#, {"cvc": "***"}, "pay ***, not Bob"]));
    }
}
