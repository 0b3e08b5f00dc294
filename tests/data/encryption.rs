//! Encryption at rest: turning it on, changing keys, and being given the wrong one.

use super::*;

const OLD: &str = "MDEyMzQ1Njc4OTAxMjM0NTY3ODkwMTIzNDU2Nzg5MDE=";
const NEW: &str = "YWJjZGVmZ2hpamtsbW5vcHFyc3R1dnd4eXphYmNkZWY=";
const NONE: [&str; 0] = [];

/// What was stored still counts: the business key, the allowance, the submission's key, the approval and the signal.
async fn assert_nothing_forgotten(rig: &Rig, Planted { ended, open, file }: &Planted) {
    let ada = &rig.ada;
    let seen = ada.output(&ada.script([keyed(MARKER, 6), keyed("another", 5)]).await).await;
    assert_eq!((&seen[0]["deduplicated"], &seen[1]["status"]), (&json!(true), &json!("denied")), "{seen}");
    assert_eq!(rig.world.count("keyed"), 2);
    let body = json!({"agent": "script", "input": ada.task(ended).await["input"]}).to_string();
    assert_eq!(ada.send("POST", "/v1/tasks", &[("idempotency-key", "once")], body).await.expect(202)["id"], **ended);
    assert_eq!(ada.task(open).await["pending_signals"], json!(["go"]));
    rig.rex.approve(open).await;
    assert_eq!(ada.output(open).await[1]["payload"], json!({"payload": MARKER}));
    assert_eq!((rig.world.count("pay"), ada.download(file).await.unwrap()), (1, MARKER.into()));
    assert_eq!(ada.get("/v1/memories").await["items"][0]["content"], MARKER);
    assert_eq!(ada.get("/v1/threads/t/messages").await["items"][0]["content"], MARKER);
    assert_eq!(rig.rex.get("/v1/allowances?key=PLANTED").await["items"][0]["key"], MARKER);
}

#[tokio::test]
async fn rows_from_before_count_at_once_and_a_command_that_is_stopped_goes_on_to_seal_them_all() {
    let mut rig = start().await;
    let mut fleet = rig.fleet(1, "").await;
    let planted = plant(&rig).await;
    let call = async |rig: &Rig| {
        let call = json!({"name": "auto", "arguments": {"to": MARKER}});
        let request = json!({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": call}).to_string();
        let headers = [("accept", "application/json, text/event-stream"), ("content-type", "application/json")];
        rig.ada.open("POST", "/mcp/g", &headers, request).await.text().await.unwrap()
    };
    call(&rig).await;
    // An API without its broker leaves this one's event in the outbox.
    let lone = rig.launch("api --listen 127.0.0.1:0").broker("amqp://127.0.0.1:1").start().await;
    drop(fleet.pop());
    let later = rig.ada.submit_with(json!({"agent": "echo", "input": MARKER, "run_at": "2100-01-01T00:00:00Z"})).await;
    rig.ada.at(lone.url()).act(&later, "cancel").await.expect(200);
    let everywhere = "briefs business_keys calls deliveries draws events feedback file_parts files memories outbox reviews \
        signals steps tasks";
    assert_eq!(tables_with_marker(&rig).await.join(" "), everywhere);

    rig.restart_with(ENCRYPTION_KEY, OLD).await;
    assert_eq!(fleet[0].exit_code().await, 1);
    assert!(fleet[0].log().contains("no key is given"));
    let (code, _, said) = rig.launch("encrypt --check").run().await;
    assert!(code == 1 && said.contains("events.data: 0 of"), "{said}");
    let mut holder = rig.connect().await;
    sqlx::raw_sql("BEGIN; SELECT FROM memories FOR UPDATE").execute(&mut holder).await.unwrap();
    let mut stopped = rig.launch("encrypt").spawn();
    eventually!(stopped.log().contains("memories.content: 0 of 1"));
    stopped.kill().await;
    drop(holder);
    assert_eq!(tables_with_marker(&rig).await, ["file_parts", "files", "memories"]);
    let (code, _, said) = rig.launch("encrypt").run().await;
    assert!(code == 0 && said.contains("files: 1 of 1") && !said.contains("events"), "{said}");
    assert_eq!(tables_with_marker(&rig).await, NONE);
    assert_eq!(
        rig.count("business_keys WHERE digest !~ '^k'").await + rig.count("draws WHERE key_digest !~ '^k'").await,
        0
    );

    let (_fleet, sent) = (rig.fleet(1, "").await, rig.world.count("auto"));
    assert_nothing_forgotten(&rig, &planted).await;
    assert!(call(&rig).await.contains("not made again") && rig.world.count("auto") == sent);
    eventually!(rig.count("outbox").await == 0);
}

#[tokio::test]
async fn turning_it_on_forgets_nothing_even_before_old_rows_are_sealed() {
    let mut rig = start().await;
    let fleet = rig.fleet(1, "").await;
    let planted = plant(&rig).await;
    drop(fleet);
    rig.restart_with(ENCRYPTION_KEY, OLD).await;
    let _fleet = rig.fleet(1, "").await;
    assert_nothing_forgotten(&rig, &planted).await;
}

#[tokio::test]
async fn keys_change_under_load_and_then_only_the_new_one_opens_anything() {
    let mut rig = start().await;
    rig.restart_with(ENCRYPTION_KEY, OLD).await;
    let mut old = rig.fleet(1, "").await;
    let planted = plant(&rig).await;
    assert_eq!(tables_with_marker(&rig).await, NONE);

    rig.restart_with(ENCRYPTION_KEY, &format!("{NEW},{OLD}")).await;
    // Processes of the old key and of both work side by side.
    rig.ada.output(&rig.ada.submit("echo", json!(MARKER)).await).await;
    let mut both = rig.fleet(1, "").await;
    old[0].terminate().await;
    let (rotated, mut tasks) = (Gate::default(), 0);
    let load = async {
        while futures::FutureExt::now_or_never(rotated.pass()).is_none() {
            let id = rig.ada.script([call("write", json!({}))]).await;
            rig.rex.approve(&id).await;
            rig.ada.output(&id).await;
            tasks += 1;
        }
    };
    tokio::join!(load, async { (rig.launch("encrypt --rotate").ok().await, rotated.open()) });
    assert!(tasks > 1 && rig.world.count("write") == tasks + 1);
    assert_eq!(old[1].exit_code().await, 1);
    both.iter_mut().for_each(Process::assert_sound);
    rig.launch("encrypt").ok().await;
    assert_eq!(rig.count("events WHERE data LIKE '%~1~'").await + rig.count("files WHERE data_key = 1").await, 0);

    drop(both);
    rig.restart_with(ENCRYPTION_KEY, NEW).await;
    rig.api.kill().await;
    let before = rig.dump().await;
    for (role, key, words) in
        [("worker", OLD, "another key"), ("api", "", "no key is given"), ("reaper", "c2hvcnQ=", "32 bytes")]
    {
        let (code, _, said) = rig.launch(role).env(ENCRYPTION_KEY, key).run().await;
        assert!(code == 1 && said.contains(words), "{said}");
    }
    assert!(before == rig.dump().await);
    rig.restart_with(ENCRYPTION_KEY, NEW).await;
    let _fleet = rig.fleet(1, "").await;
    assert_nothing_forgotten(&rig, &planted).await;
    assert_eq!(tables_with_marker(&rig).await, NONE);

    // One task's input does not open as another's.
    let Planted { ended, open, .. } = planted;
    rig.sql(&format!(
        "UPDATE briefs SET body = (SELECT body FROM briefs WHERE task_id = '{open}') WHERE task_id = '{ended}'"
    ))
    .await;
    rig.ada.try_get(&format!("/v1/tasks/{ended}")).await.refused(500, "internal");
}
