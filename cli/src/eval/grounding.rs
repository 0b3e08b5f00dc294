//! Finds what an output cites or quotes, and whether the task really saw it.

use std::sync::LazyLock;

use leasehold_base::json;
use leasehold_wire::task::TaskRecord;
use regex::Regex;
use serde_json::Value;

/// A URL, a passage in quotation marks, or an id in square brackets. A bare `[1]` only points within the text.
static CITED: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"(https?://[^\s<>"')\]]+)|"([^"\n]+)"|[“«「]([^”»」]+)[”»」]|\[([\w./#:-]*[[:alpha:]][\w./#:-]*)\](?:[^(]|$)"#)
        .expect("a valid pattern")
});
/// All the text under a field of such a name counts as cited.
static CITING_FIELD: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?i)^(source|citation|quote|reference|evidence)s?(_?(id|url)s?)?$").expect("a valid pattern")
});

/// Case and spacing make no difference.
fn plain(text: &str) -> String {
    text.to_lowercase().replace('’', "'").split_whitespace().collect::<Vec<_>>().join(" ")
}

fn texts(value: &Value, is_wanted: bool, found: &mut Vec<(String, bool)>) {
    match value {
        Value::Array(items) => items.iter().for_each(|item| texts(item, is_wanted, found)),
        Value::Object(fields) => {
            fields.iter().for_each(|(name, field)| texts(field, is_wanted || CITING_FIELD.is_match(name), found))
        }
        Value::Null | Value::Bool(_) => {}
        other => found.push((json::text(other).into(), is_wanted)),
    }
}

fn claims(output: &Value) -> Vec<String> {
    let mut found = Vec::new();
    texts(output, false, &mut found);
    let within = |(text, is_cited): (String, bool)| match is_cited {
        true => vec![text],
        false => CITED
            .captures_iter(&text)
            .filter_map(|it| Some(it.iter().skip(1).flatten().next()?.as_str().into()))
            .collect(),
    };
    let claims = found
        .into_iter()
        .flat_map(within)
        .map(|claim| claim.trim_end_matches(['.', ',', ';', ':', '!', '?', '。']).to_owned());
    claims.filter(|claim| !claim.trim().is_empty()).collect()
}

/// A match must not start or end inside a word, so that `KB-1` is not found in `KB-12`.
fn occurs(claim: &str, seen: &str) -> bool {
    let joins = |a: Option<char>, b: Option<char>| {
        a.zip(b).is_some_and(|(a, b)| a.is_ascii_alphanumeric() && b.is_ascii_alphanumeric())
    };
    seen.match_indices(claim).any(|(at, _)| {
        !joins(seen[..at].chars().next_back(), claim.chars().next())
            && !joins(claim.chars().next_back(), seen[at + claim.len()..].chars().next())
    })
}

/// What the first task's output cites or quotes, and is neither in its input nor in a result of its family.
pub fn unfounded(family: &[TaskRecord]) -> Vec<String> {
    let calls =
        family.iter().flat_map(|record| &record.calls).filter(|call| call.status.is_some_and(|it| it.happened()));
    let seen =
        calls.flat_map(|call| [call.result.parse(), call.text.clone().into()]).chain([family[0].task.input.parse()]);
    missing(&family[0].task.output.parse(), &seen.collect())
}

fn missing(output: &Value, seen: &Value) -> Vec<String> {
    let mut found = Vec::new();
    texts(seen, false, &mut found);
    let seen: Vec<_> = found.iter().map(|(text, _)| plain(text)).collect();
    claims(output).into_iter().filter(|claim| !seen.iter().any(|text| occurs(&plain(claim), text))).collect()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn only_what_was_never_seen_is_reported() {
        let seen = json!([{"id": "KB-12", "url": "https://kb.test/a", "text": "Returns are free\n within 30 days."}]);
        let sound = json!("It says “returns are free within 30 days.” [KB-12] [1] See [this](https://kb.test/a).");
        assert_eq!(missing(&sound, &seen), [""; 0]);
        let made_up =
            json!({"answer": "It says \"within 60 days\", at https://kb.test/b.", "sources": [{"id": "KB-1"}]});
        assert_eq!(missing(&made_up, &seen), ["within 60 days", "https://kb.test/b", "KB-1"]);
    }
}
