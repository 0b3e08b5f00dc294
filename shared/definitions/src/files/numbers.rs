//! Finds what YAML read as a number although its writer may have meant text: a postcode, a phone number, a version.

use leasehold_base::json;
use serde_json::{Number, Value};

use super::{check::checker::Finding, outline::Outline};

/// What stands below these keys is sent as text.
const TEXT_KEYS: [&str; 2] = ["headers", "env"];
/// What stands below these goes to a tool or a planner as it was read.
const PAYLOAD_KEYS: [&str; 9] = ["with", "set", "finish", "for_each", "body", "input", "enum", "const", "default"];
/// The fewest that a phone number has after its `+`.
const PHONE_DIGITS: usize = 7;

/// `read` is the part of a definition at `path`, and `outline` the same part of the file.
pub(super) fn findings(file: &str, outline: &Outline, read: &Value, path: &[&str]) -> Vec<Finding> {
    let found = outline.0.iter().flat_map(|(key, entry)| {
        let path = [path, &[key.as_str()]].concat();
        let value = read.get(key).or_else(|| read.get(key.parse::<usize>().ok()?));
        match (value, entry.spelling.clone().and_then(|bytes| file.get(bytes))) {
            (Some(Value::Number(number)), Some(written)) => judge(written, number, &path).into_iter().collect(),
            (Some(value), _) => findings(file, &entry.below, value, &path),
            (None, _) => Vec::new(),
        }
    });
    found.collect()
}

fn judge(written: &str, read: &Number, path: &[&str]) -> Option<Finding> {
    let digits = written.trim_start_matches(['+', '-']);
    let has_leading_zero = digits.starts_with('0') && digits[1..].starts_with(|c: char| c.is_ascii_digit());
    let is_phone_number = written.starts_with('+') && digits.len() >= PHONE_DIGITS && !digits.contains('.');
    let exact = json::parse(written.as_bytes()).map(|exact| json::canonical(&exact));
    let loses_digits = exact.is_ok_and(|exact| exact.is_number() && exact != json::canonical(&read.clone().into()));
    let is_below = |keys: &[&str]| path.iter().any(|key| keys.contains(key));
    let is_text = path.len() >= 2 && TEXT_KEYS.contains(&path[path.len() - 2]) && !is_below(&PAYLOAD_KEYS);
    let is_refused = has_leading_zero || is_phone_number || loses_digits || is_text;
    (written != read.as_str() && (is_refused || is_below(&PAYLOAD_KEYS))).then(|| Finding {
        path: path.join("."),
        message: format!("`{written}` would become the number {read}; to keep it as it is, write \"{written}\""),
        is_warning: !is_refused,
    })
}
