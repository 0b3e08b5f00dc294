//! What was released keeps working. A snapshot must equal today's product, and `LEASEHOLD_TEST_RENEW=1` renews it only
//! if all that it promised is still there.

use crate::support::*;

pub(super) fn is_renewing() -> bool {
    std::env::var_os("LEASEHOLD_TEST_RENEW").is_some()
}

/// Where `new` lacks something of `old`, other than its wording.
pub(super) fn first_loss(old: &Value, new: &Value) -> Option<String> {
    // A key of a definition file may come to take more than it did.
    let is_of_a_file = *old == true || old["$ref"].as_str().is_some_and(|name| name.starts_with("#/definitions/"));
    match (old, new) {
        _ if is_of_a_file && new["anyOf"].as_array().is_some_and(|forms| forms.contains(old)) => None,
        (Value::Object(old), Value::Object(_)) => old.iter().find_map(|(key, value)| {
            let is_wording = value.is_string() && ["description", "summary", "version"].contains(&&**key);
            first_loss(value, &new[key]).filter(|_| !is_wording).map(|place| format!("/{key}{place}"))
        }),
        (Value::Array(old), Value::Array(new)) => {
            old.iter().find(|old| new.iter().all(|new| first_loss(old, new).is_some())).map(|lost| format!(": {lost}"))
        }
        _ => (old != new).then(String::new),
    }
}

fn hold_to(snapshot: &str, today: &Value) {
    let released = std::fs::read_to_string(repository_file(snapshot))
        .map_or(json!({}), |text| serde_json::from_str(&text).unwrap());
    assert_eq!(first_loss(&released, today), None, "this breaks what {snapshot} promises");
    if is_renewing() {
        return std::fs::write(repository_file(snapshot), format!("{today:#}\n")).unwrap();
    }
    assert!(released == *today, "{snapshot} is out of date: run the test with LEASEHOLD_TEST_RENEW=1");
}

#[test]
fn a_snapshot_allows_additions_and_new_wording_only() {
    let old = json!({"description": "a", "type": "object", "enum": ["x", {"y": 1}]});
    assert_eq!(first_loss(&old, &json!({"type": "object", "enum": [{"y": 1, "z": 2}, "w", "x"], "more": 1})), None);
    assert_eq!(first_loss(&old, &json!({"type": "array", "enum": ["x", {"y": 1}]})).unwrap(), "/type");
    assert_eq!(first_loss(&old, &json!({"type": "object", "enum": [{"y": 1}]})).unwrap(), "/enum: \"x\"");
}

#[tokio::test]
async fn the_api_honours_its_released_openapi_document() {
    hold_to("tests/snapshots/openapi.json", &Rig::new("{}").await.admin.get("/openapi.json").await);
}

#[tokio::test]
async fn definition_files_keep_their_released_schema() {
    hold_to("docs/definitions.schema.json", &serde_json::from_str(&Launch::new("schema").ok().await).unwrap());
}

#[tokio::test]
async fn the_commands_keep_their_released_flags_variables_and_defaults() {
    let promise =
        regex::Regex::new(r"(?m)^ +(?:-\w, )?(--[\w-]+|[<\[][A-Z_]+[>\]])|\[(env: \w+|default: [^\]]+)").unwrap();
    let wrapped = regex::Regex::new(r"\[(env|default):\s*").unwrap();
    let (mut commands, mut unread) = (json!({}), vec![String::new()]);
    while let Some(command) = unread.pop() {
        let help = Launch::new(&format!("{command} --help")).ok().await;
        let listed = help.split_once("Commands:\n").map_or("", |(_, rest)| rest.split("\n\n").next().unwrap());
        let names = listed.lines().filter_map(|line| line.strip_prefix("  ")?.split(' ').next());
        unread.extend(names.filter(|name| !["", "help"].contains(name)).map(|name| format!("{command} {name}")));
        let (mut promises, mut flag) = (Vec::new(), "");
        // Where the help wraps is no promise.
        let help = wrapped.replace_all(&help, "[$1: ");
        for found in promise.captures_iter(&help) {
            flag = found.get(1).map_or(flag, |name| name.as_str());
            promises.push(found.get(2).map_or(flag.into(), |fact| format!("{flag} {}", fact.as_str())));
        }
        commands[format!("leasehold{command}")] = json!(promises);
    }
    commands.as_object_mut().unwrap().sort_keys();
    hold_to("tests/snapshots/commands.json", &commands);
}
