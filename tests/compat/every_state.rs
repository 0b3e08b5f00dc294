//! A task in each state, named by its label. Every release can make them, and a later one must take them on.

use std::collections::HashSet;

use leasehold_engine::model::status::Status;

use crate::support::*;

/// The host is reached through `HTTP_PROXY`, so that stored plans keep their hashes. No deadline ever passes.
pub const DEFINITIONS: &str = "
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

/// `worker` must be the only one, and is killed. No reaper may be running.
pub async fn make(world: &World, [ada, rex]: [&User; 2], worker: Process) {
    let submit = async |name: &str, script: Value| {
        ada.submit_with(json!({"agent": "script", "input": {"script": script}, "labels": {"is": name}})).await
    };
    let (listen, pay) = (json!({"type": "wait_signal", "name": "go"}), |n| call("pay", json!({"n": n})));
    let child = json!({"agent": "script", "input": {"script": [{"type": "ask_user", "question": "哪一个?"}]}});
    world.answer("auto", |seen| if seen.json["n"] == 2 { Reply::hang_up() } else { Reply::ok(json!({"id": "收据"})) });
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
        ada.until(&submit(name, script).await, status).await;
    }
    let (cancelled, paused) = (submit("cancelled", json!([listen])).await, submit("paused", json!([pay(2)])).await);
    ada.act(&cancelled, "cancel").await.expect(200);
    ada.until(&paused, "in_review").await;
    ada.act(&paused, "pause").await.expect(200);
    rex.approve(&paused).await;
    let _never = world.hold("auto", |seen| seen.json["n"] == 3);
    submit("running", json!([call("auto", json!({"n": 3}))])).await;
    world.until_count("auto", 3).await;
    eventually!(ada.get("/v1/reviews?kind=question").await["items"] != json!([]));
    drop(worker);
    submit("queued", json!([call("auto", json!({"n": 1}))])).await;
}

/// The export of each task, by its label or else its id.
pub async fn records(admin: &User) -> Value {
    let mut records = json!({});
    for task in admin.get("/v1/tasks").await["items"].as_array().unwrap() {
        let own = task["labels"]["is"].as_str().unwrap_or(text(&task["id"]));
        let name = if task["parent_id"].is_null() { own } else { "child" };
        records[name] = admin.get(&format!("/v1/tasks/{}/export", text(&task["id"]))).await;
    }
    let statuses: HashSet<_> = records.as_object().unwrap().values().map(|it| text(&it["task"]["status"])).collect();
    assert_eq!(statuses.len(), Status::ALL.len());
    records
}

/// Brings them all to their end, with two payments and no other write. `admin` must be able to approve.
pub async fn finish(admin: &User, records: &Value) {
    let id = |name: &str| text(&records[name]["task"]["id"]);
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
}
