//! What was released keeps working. A snapshot must equal today's product, and `LEASEHOLD_TEST_RENEW=1` renews it only
//! if all that it promised is still there. A stored database is never renewed: a new format adds a file.

use leasehold_engine::model::status::Status;
use tokio::process::Command;

use crate::support::*;

fn is_renewing() -> bool {
    std::env::var_os("LEASEHOLD_TEST_RENEW").is_some()
}

/// Where `new` lacks something of `old`, other than its wording.
fn first_loss(old: &Value, new: &Value) -> Option<String> {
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

const STORED: &str = "tests/snapshots/stored-1.sql";

/// The host is reached through `HTTP_PROXY`, so that stored plans keep their hashes. No deadline ever passes.
const STORED_DEFINITIONS: &str = "
tools:
  read: {risk: R0, http: {url: http://world.invalid/read}}
  auto: {risk: R2, http: {url: http://world.invalid/auto}, approval: {auto: true}, business_key: args.n}
  pay: {risk: R3, http: {url: http://world.invalid/pay}, approval: {permission: approve, expires: 36500d}}
agents:
  script:
    {planner: {http: {url: http://world.invalid/script}}, tools: [read, auto, pay], spawns: [script], budget: {deadline: 36500d}}
schedules:
  ended: {cron: 0 0 1 1 *, timezone: Asia/Shanghai, tenant: acme, user: ada, agent: script, until: 2020-01-01T00:00:00Z}
";

/// Leaves a task in each state, named by its label.
async fn store_every_state(rig: &Rig) {
    let worker = rig.launch("worker --lease 2s").env("HTTP_PROXY", &rig.world.url).start().await;
    let submit = async |name: &str, script: Value| {
        rig.ada.submit_with(json!({"agent": "script", "input": {"script": script}, "labels": {"is": name}})).await
    };
    let (listen, pay) = (json!({"type": "wait_signal", "name": "go"}), |n| call("pay", json!({"n": n})));
    let child = json!({"agent": "script", "input": {"script": [{"type": "ask_user", "question": "哪一个?"}]}});
    rig.world
        .answer("auto", |seen| if seen.json["n"] == 2 { Reply::hang_up() } else { Reply::ok(json!({"id": "收据"})) });
    for (name, script, status) in [
        ("succeeded", json!([call("read", json!({})), call("auto", json!({"n": 1}))]), "succeeded"),
        ("failed", json!([{"type": "fail", "reason": "no"}]), "failed"),
        ("refused", json!([{"type": "refuse", "reason": "no"}]), "refused"),
        ("listening", json!([listen]), "waiting"),
        ("parent", json!([{"type": "spawn", "children": [child]}]), "waiting"),
        ("unapproved", json!([pay(1)]), "in_review"),
        ("uncertain", json!([call("auto", json!({"n": 2}))]), "in_review"),
        ("handed-off", json!([{"type": "handoff", "reason": "help"}]), "in_review"),
    ] {
        rig.ada.until(&submit(name, script).await, status).await;
    }
    let (cancelled, paused) = (submit("cancelled", json!([listen])).await, submit("paused", json!([pay(2)])).await);
    rig.ada.act(&cancelled, "cancel").await.expect(200);
    rig.ada.until(&paused, "in_review").await;
    rig.ada.act(&paused, "pause").await.expect(200);
    rig.rex.approve(&paused).await;
    let _never = rig.world.hold("auto", |_| true);
    submit("running", json!([call("auto", json!({"n": 3}))])).await;
    rig.world.until_count("auto", 3).await;
    eventually!(rig.count("tasks WHERE status IN ('queued', 'running')").await == 1);
    drop(worker);
    submit("queued", json!([call("auto", json!({"n": 1}))])).await;
}

async fn shell(command: String) {
    assert!(Command::new("bash").args(["-eo", "pipefail", "-c", &command]).status().await.unwrap().success());
}

#[tokio::test]
async fn a_released_database_opens_whole_and_its_tasks_go_on() {
    let (stored, shown) =
        (repository_file(STORED).display().to_string(), repository_file(STORED).with_extension("json"));
    if is_renewing() && !repository_file(STORED).exists() {
        let rig = Rig::new(STORED_DEFINITIONS).await;
        store_every_state(&rig).await;
        std::fs::write(&shown, format!("{:#}\n", json!({"key": rig.admin.key, "tasks": records(&rig.admin).await})))
            .unwrap();
        shell(format!(r"pg_dump --no-owner {} | grep -vE '^(--|\\(un)?restrict|$)' > '{stored}'", rig.database_url))
            .await;
    }
    let (rig, (namespace, database)) = (Rig::new("{}").await, empty_database().await);
    shell(format!("psql --no-psqlrc --quiet --output /dev/null --set ON_ERROR_STOP=1 --file '{stored}' {database}"))
        .await;
    let launch = |role| rig.launch(role).services(&database, &rig.amqp_url, &namespace);
    assert!(
        launch("migrate").run().await.2.contains("--finalize"),
        "a database from before is not finalized by itself"
    );
    let api = launch("api --listen 127.0.0.1:0").start().await;
    let shown: Value = serde_json::from_slice(&std::fs::read(shown).unwrap()).unwrap();
    let admin = User::new(api.url(), text(&shown["key"]).into());
    assert_eq!(first_loss(&shown["tasks"], &records(&admin).await), None);
    let statuses: std::collections::HashSet<_> =
        shown["tasks"].as_object().unwrap().values().map(|it| text(&it["task"]["status"])).collect();
    assert_eq!(statuses.len(), Status::ALL.len());

    let _fleet = (launch("worker").env("HTTP_PROXY", &rig.world.url).start().await, launch("reaper").start().await);
    let id = |name: &str| text(&shown["tasks"][name]["task"]["id"]);
    launch("user set --tenant acme --user admin --role admin --permission approve").ok().await;
    admin.act(id("listening"), "signals/go").await.expect(200);
    admin.act(id("paused"), "resume").await.expect(200);
    admin.approve(id("unapproved")).await;
    admin.settle(id("child"), "question", "answer", json!({"answer": 1})).await;
    admin.settle(id("handed-off"), "handoff", "resolve", json!({"result": 1})).await;
    for name in ["uncertain", "running"] {
        admin.settle(id(name), "unknown_outcome", "confirm_succeeded", json!({})).await;
    }
    for name in ["listening", "paused", "unapproved", "parent", "handed-off", "uncertain", "running"] {
        admin.output(id(name)).await;
    }
    assert_eq!(admin.output(id("queued")).await[0]["result"], json!({"id": "收据"}), "its business key is taken");
    assert_eq!((rig.world.count("pay"), rig.world.count("auto")), (2, 0));
}

/// The export of each task, by its label.
async fn records(admin: &User) -> Value {
    let mut records = json!({});
    for task in admin.get("/v1/tasks").await["items"].as_array().unwrap() {
        let name = task["labels"]["is"].as_str().filter(|_| task["parent_id"].is_null()).unwrap_or("child");
        records[name] = admin.get(&format!("/v1/tasks/{}/export", text(&task["id"]))).await;
    }
    records
}
