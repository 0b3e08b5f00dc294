//! Turns outside JSON and text into values that can always be stored and read back.

use std::{borrow::Cow, sync::LazyLock};

use regex::{Captures, Regex};
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::Value;
use sha2::{Digest, Sha256};

/// The fields of a stored row that a later version added. They are written back as they were read.
pub type UnknownFields = serde_json::Map<String, Value>;

/// Half of what the parser reads back, which leaves room for the records that wrap a payload.
pub const MAX_DEPTH: usize = 64;
/// Arithmetic on a longer number, or on a larger exponent, is slow enough to stall a process.
const MAX_NUMBER_CHARS: usize = 400;
const MAX_EXPONENT: i32 = 400;

/// Text from bytes that should be JSON: invalid UTF-8 and escaped lone surrogates become U+FFFD.
pub fn repair(bytes: &[u8]) -> Cow<'_, str> {
    static ESCAPE: LazyLock<Regex> = LazyLock::new(|| {
        let pair = "u[dD][89abAB][[:xdigit:]]{2}\\\\u[dD][c-fC-F][[:xdigit:]]{2}";
        Regex::new(&format!(r"\\(?:\\|{pair}|(u[dD][89a-fA-F][[:xdigit:]]{{2}}))")).expect("a valid pattern")
    });
    let text = String::from_utf8_lossy(bytes);
    if !text.contains("\\ud") && !text.contains("\\uD") {
        return text;
    }
    let replace = |found: &Captures| if found.get(1).is_some() { "\u{fffd}" } else { &found[0] }.to_owned();
    ESCAPE.replace_all(&text, replace).into_owned().into()
}

/// Reads JSON from a tool or a model.
pub fn parse(bytes: &[u8]) -> Result<Value, String> {
    let value = serde_json::from_str(repair(bytes).trim_start_matches('\u{feff}')).map_err(|e| e.to_string())?;
    admit(&value).map(|()| value)
}

/// Refuses a value that could be stored but not safely used again.
pub fn admit(value: &Value) -> Result<(), String> {
    admit_below(value, MAX_DEPTH)
}

/// Like [`admit`], with a few more levels for a value that itself wraps payloads.
pub fn admit_wrapped(value: &Value) -> Result<(), String> {
    admit_below(value, MAX_DEPTH + 16)
}

fn admit_below(value: &Value, depth: usize) -> Result<(), String> {
    match value {
        Value::Array(_) | Value::Object(_) if depth == 0 => Err(format!("nested more than {MAX_DEPTH} levels deep")),
        Value::Array(items) => items.iter().try_for_each(|item| admit_below(item, depth - 1)),
        // The parser gives such a key a meaning of its own when it comes first in an object.
        Value::Object(fields) if fields.keys().any(|key| key.starts_with("$serde_json::private::")) => {
            Err("keys that start with `$serde_json::private::` are reserved".into())
        }
        Value::Object(fields) => fields.values().try_for_each(|field| admit_below(field, depth - 1)),
        Value::Number(number) => {
            let digits = number.as_str();
            let exponent = digits.split_once(['e', 'E']).map_or(Ok(0), |(_, exponent)| exponent.parse::<i32>());
            if digits.len() <= MAX_NUMBER_CHARS && exponent.is_ok_and(|e| (-MAX_EXPONENT..=MAX_EXPONENT).contains(&e)) {
                return Ok(());
            }
            Err(format!("a number has over {MAX_NUMBER_CHARS} digits or an exponent beyond {MAX_EXPONENT}"))
        }
        _ => Ok(()),
    }
}

/// A parser's message without its " at line 1 column 7", for where that is said otherwise or means nothing.
pub fn without_position(message: &str) -> &str {
    message.rsplit_once(" at line ").map_or(message, |(message, _)| message)
}

/// A parser's message in the words of JSON and YAML, not of Rust's types, and without its position.
pub fn plain_words(message: &str) -> String {
    static WORDS: LazyLock<Vec<(Regex, &str)>> = LazyLock::new(|| {
        let words = [
            (r"^invalid (?:type|value): (.*), expected (.*)$", "expected $2, but found $1"),
            (r"expected a nonzero u\w+", "expected a whole number from 1"),
            (r"expected u(?:\d+|size)\b", "expected a whole number from 0, within range"),
            (r"expected i16\b", "expected a whole number from -32768 to 32767"),
            (r"expected i\d+\b", "expected a whole number"),
            (r"expected f\d+\b", "expected a number"),
            (r"expected (?:struct \w+|a map|(?:internally tagged )?enum \w+)", "expected keys with values"),
            (r"(expected|found) (?:a )?sequence", "$1 a list"),
            (r"found map\b", "found keys with values"),
            (r"found unit value", "found nothing"),
            (r"^(unknown|missing|duplicate) field", "$1 key"),
            (r"^unknown variant", "unknown value"),
        ];
        words.into_iter().map(|(pattern, plain)| (Regex::new(pattern).expect("a valid pattern"), plain)).collect()
    });
    let reword = |message: String, (pattern, plain): &(Regex, &str)| pattern.replace_all(&message, *plain).into_owned();
    WORDS.iter().fold(without_position(message).to_owned(), reword)
}

/// A string as it is, and anything else as JSON.
pub fn text(value: &Value) -> Cow<'_, str> {
    value.as_str().map_or_else(|| value.to_string().into(), Cow::Borrowed)
}

/// Serialises one of our own types, none of which can fail to.
pub fn encode(value: &impl Serialize) -> String {
    serde_json::to_string(value).expect("maps have text keys")
}

/// The length of the value as JSON, in bytes.
pub fn size(value: &impl Serialize) -> usize {
    encode(value).len()
}

pub fn to_value(value: &impl Serialize) -> Value {
    serde_json::to_value(value).expect("maps have text keys")
}

/// At most `max_bytes` of the text, ending on a character boundary, followed by a mark if anything was left out.
pub fn cut(text: &str, max_bytes: usize) -> Cow<'_, str> {
    if text.len() <= max_bytes {
        return text.into();
    }
    format!("{}… [cut]", &text[..text.floor_char_boundary(max_bytes)]).into()
}

/// The value itself if it is small enough, else a marked excerpt of its text.
pub fn cut_value(value: Value, max_bytes: usize) -> Value {
    let whole = text(&value);
    if whole.len() <= max_bytes { value } else { cut(&whole, max_bytes).into() }
}

/// SHA-256, in hex, of the exact digits and text. The order of an object's keys does not count.
pub fn digest(value: &impl Serialize) -> String {
    let mut value = to_value(value);
    value.sort_all_objects();
    hex::encode(Sha256::digest(value.to_string()))
}

/// One spelling for all values that mean the same: `7`, `7.0` and `0.7e1` are one number, and keys have no order.
pub fn canonical(value: &Value) -> Value {
    let mut value = match value {
        Value::Number(number) => plain_digits(number.as_str()).parse().map_or_else(|_| value.clone(), Value::Number),
        Value::Array(items) => items.iter().map(canonical).collect(),
        Value::Object(fields) => fields.iter().map(|(name, field)| (name.clone(), canonical(field))).collect(),
        other => other.clone(),
    };
    value.as_object_mut().into_iter().for_each(serde_json::Map::sort_keys);
    value
}

/// Without an exponent or needless zeros. No number type holds all the digits that JSON can.
fn plain_digits(number: &str) -> String {
    let (sign, number) = number.strip_prefix('-').map_or(("", number), |rest| ("-", rest));
    let (mantissa, exponent) = number.split_once(['e', 'E']).unwrap_or((number, "0"));
    let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
    let exponent = exponent.parse::<i32>().unwrap_or_default().clamp(-MAX_EXPONENT, MAX_EXPONENT) as isize;
    let zeros = "0".repeat(exponent.unsigned_abs());
    let digits = format!("{zeros}{whole}{fraction}{zeros}");
    let (whole, fraction) = digits.split_at((zeros.len() + whole.len()).saturating_add_signed(exponent));
    match (whole.trim_start_matches('0'), fraction.trim_end_matches('0')) {
        ("", "") => "0".into(),
        (whole, "") => format!("{sign}{whole}"),
        (whole, fraction) => format!("{sign}{whole:0>1}.{fraction}"),
    }
}

/// For an optional field whose explicit `null` is a value.
pub fn present<'de, T: Deserialize<'de>, D: Deserializer<'de>>(from: D) -> Result<Option<T>, D::Error> {
    T::deserialize(from).map(Some)
}

pub fn empty_object() -> Value {
    Value::Object(serde_json::Map::new())
}

/// For `skip_serializing_if`: stored rows leave out what a reader fills in by default.
pub fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

/// Reads a tagged enum by way of text, since one that is read straight from a value holds no integer of over 64 bits.
pub fn read_tagged<T: serde::de::DeserializeOwned>(value: &Value) -> Result<T, String> {
    serde_json::from_str(&value.to_string()).map_err(|error| without_position(&error.to_string()).into())
}

/// The whole error of a type that was given a null, and does not know under which key.
pub const IS_EMPTY: &str = "the value is empty";

/// For `deserialize_with` on a float that may lie under `flatten`, where serde hands a number on as its digits.
pub fn float<'de, D: serde::Deserializer<'de>, T: serde::de::DeserializeOwned>(from: D) -> Result<T, D::Error> {
    serde_json::from_value(serde::Deserialize::deserialize(from)?).map_err(serde::de::Error::custom)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn broken_text_is_repaired_and_sound_text_left_alone() {
        let value = parse(b"[\"a\\ud800b\", \"\\ud83d\\ude00\", \"\\\\ud800\", \"\xff\", \"\\u0000\"]").unwrap();
        assert_eq!(value, serde_json::json!(["a\u{fffd}b", "😀", "\\ud800", "\u{fffd}", "\0"]));
    }

    #[test]
    fn numbers_keep_their_digits_or_are_refused() {
        let digits = "[123456789012345678901234567890,1.10]";
        assert_eq!(parse(digits.as_bytes()).unwrap().to_string(), digits);
        assert!(parse(b"1e999999999").is_err());
        assert_ne!(digest(&parse(b"9007199254740993").unwrap()), digest(&parse(b"9007199254740992").unwrap()));
    }

    #[test]
    fn a_number_has_one_canonical_spelling() {
        let spellings = parse(b"[7.0, 0.7e1, 700E-2, -0.0, 1e3, -0.0250, 25e-4, 9007199254740993.0]").unwrap();
        assert_eq!(canonical(&spellings).to_string(), "[7,7,7,0,1000,-0.025,0.0025,9007199254740993]");
    }

    #[test]
    fn nesting_is_bounded() {
        let nested = |depth| "[".repeat(depth) + &"]".repeat(depth);
        assert!(parse(nested(MAX_DEPTH).as_bytes()).is_ok());
        assert!(parse(nested(MAX_DEPTH + 1).as_bytes()).is_err());
    }

    #[test]
    fn cuts_fall_between_characters_and_are_marked() {
        assert_eq!(cut("数据库", 7), "数据… [cut]");
        assert_eq!(cut("数据库", 9), "数据库");
    }
}
