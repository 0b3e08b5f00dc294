//! A file goes where its task's work goes, and no further.

use super::*;

const PRINTING: &str = "
tools:
  print: {risk: R2, http: {url: WORLD/print}, approval: {auto: true}, business_key: args.order, timeout: 2s}
agents:
  script: {planner: {http: {url: WORLD/script}}, tools: [print, read], spawns: [script]}
";

async fn printing() -> Rig {
    let rig = start().await;
    rig.apply(PRINTING).await;
    rig.world.answer("print", |_| Reply::raw(200, "application/pdf", "%PDF"));
    rig
}

#[tokio::test]
async fn a_reviewer_s_gateway_key_cannot_name_the_file_of_another_user() {
    let rig = start().await;
    let file = rig.ada.upload("a", "text/plain", "hers").await;
    rig.ada.submit("echo", file.clone()).await;
    let rex = rig.user("acme", "rex", "member reviewer", "").await;
    let key = rex.post("/v1/tenants/acme/users/rex/keys", json!({"gateway": "g"})).await.expect(201);
    let (model, call) =
        (User::new(rig.api.url(), text(&key["key"]).into()), json!({"tool": "auto", "arguments": {"f": file}}));
    model.post("/v1/gateways/g/calls", call.clone()).await.refused(422, "unknown_file");
    rex.post("/v1/gateways/g/calls", call).await.expect(202);
}

#[tokio::test]
async fn a_receipt_that_a_business_key_hands_on_brings_its_file() {
    let rig = printing().await;
    let (_worker, bob) = (rig.worker("").await, rig.user("acme", "bob", "member", "").await);
    let file = rig.ada.observe("print", json!({"order": 1})).await["result"].take();
    assert_eq!(bob.observe("print", json!({"order": 1, "copies": 2})).await["status"], "failed");
    assert_eq!(bob.download(&file).await, None);
    assert_eq!(bob.observe("print", json!({"order": 1})).await["result"], file);
    assert_eq!((bob.download(&file).await.unwrap(), rig.world.count("print")), (b"%PDF".into(), 1));
}

#[tokio::test]
async fn a_trial_s_shadow_has_the_files_of_the_task_that_it_repeats() {
    let rig = start().await;
    let (_worker, file) = (rig.worker("").await, rig.ada.upload("a", "text/plain", "hers").await);
    rig.ada.output(&rig.ada.submit("echo", file.clone()).await).await;
    crate::versions::canary(&rig, "0%", "agents: {echo: {planner: {workflow: [{finish: ['${{ input }}']}]}}}").await;
    let trial = rig.admin.post("/v1/agents/echo/try", Value::Null).await.expect(202);
    assert_eq!(rig.ada.output(text(&trial["tasks"][0])).await, json!([file]));
}

#[tokio::test]
async fn a_write_that_answered_has_succeeded_though_the_store_of_files_hangs() {
    let mut rig = printing().await;
    let silent = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    rig.restart_with("LEASEHOLD_FILES_URL", "s3://bucket").await;
    let worker = rig.launch("worker").env("AWS_ENDPOINT", &format!("http://{}", silent.local_addr().unwrap()));
    let _worker = worker.env("AWS_ACCESS_KEY_ID", "a").env("AWS_SECRET_ACCESS_KEY", "b").start().await;
    let seen = rig.ada.observe("print", json!({"order": 1})).await;
    assert!(seen["status"] == "succeeded" && seen["result"]["not_kept"].is_string(), "{seen}");
}

#[tokio::test]
async fn erasing_a_user_spares_the_files_of_a_child_whose_parent_goes_on() {
    let rig = printing().await;
    let _worker = rig.worker("").await;
    let child = |action| json!({"agent": "script", "input": {"script": [action]}});
    let children = [child(call("print", json!({"order": 1}))), child(wait_for_signal())];
    rig.ada.script([json!({"type": "spawn", "children": children})]).await;
    eventually!(rig.count("tasks WHERE status = 'succeeded'").await == 1);
    let report = rig.admin.send("DELETE", "/v1/tenants/acme/users/ada/data", &[], "").await.expect(200);
    assert_eq!(pluck(&report["remaining"], "/kind"), json!(["task", "task", "task", "file"]));
    assert_eq!(rig.count("files WHERE expires_at IS NULL").await, 1);
}
