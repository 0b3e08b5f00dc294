//! Canaries, and reading definitions back.

use super::*;

async fn share_of_candidate(rig: &Rig) -> usize {
    let ids = rig.ada.submit_many(400, json!({"agent": "bot"})).await;
    rig.count(&format!("tasks WHERE agent_version > 1 AND id >= '{}'", ids.iter().min().unwrap())).await
}

async fn turn(rig: &Rig, thread: usize) -> Value {
    let accepted =
        rig.ada.post(&format!("/v1/threads/{thread}/messages"), json!({"agent": "bot", "content": "Hi"})).await;
    rig.ada.task(text(&accepted.expect(202)["task_id"])).await["agent_version"].take()
}

#[tokio::test]
async fn a_candidate_takes_its_share_until_it_is_rolled_back_or_promoted() {
    let rig = Rig::new(&saying("old")).await;
    assert!(canary(&rig, "0%", &saying("new")).await.contains("candidate at 0%"));
    assert_eq!(share_of_candidate(&rig).await, 0);
    canary(&rig, "25%", &saying("new")).await;
    // Eight standard deviations either way.
    assert!((30..170).contains(&share_of_candidate(&rig).await));
    rig.apply(&saying("old")).await;
    let rollout = json!({"live": 1, "candidate": 2, "percent": 25.0});
    assert_eq!(rig.admin.get("/v1/definitions").await["items"][0]["rollout"], rollout);

    rig.launch("agent rollback bot").ok().await;
    assert_eq!(share_of_candidate(&rig).await, 0);
    rig.admin.post("/v1/agents/bot/promote", Value::Null).await.refused(409, "no_candidate");
    canary(&rig, "1%", &saying("newer")).await;
    assert_eq!(rig.launch("agent promote bot").ok().await, "All new tasks of bot run version 3.\n");
    assert_eq!(share_of_candidate(&rig).await, 400);
    canary(&rig, "0%", &saying("newest")).await;
    rig.apply(&saying("newest")).await;
    assert_eq!(rig.ada.task(&rig.ada.submit("bot", json!({})).await).await["agent_version"], 4);
}

#[tokio::test]
async fn a_thread_stays_on_its_version_for_as_long_as_that_is_in_use() {
    let rig = Rig::new(&saying("old")).await;
    turn(&rig, 0).await;
    canary(&rig, "100%", &saying("new")).await;
    assert_eq!([turn(&rig, 0).await, turn(&rig, 1).await], [1, 2]);
    canary(&rig, "0%", &saying("new")).await;
    assert_eq!([turn(&rig, 1).await, turn(&rig, 2).await], [2, 1]);
    rig.launch("agent rollback bot").ok().await;
    assert_eq!(turn(&rig, 1).await, 1);
}

#[tokio::test]
async fn a_fork_tries_another_version_and_an_old_one_is_no_way_to_a_withdrawn_tool() {
    let rig = Rig::new(BASICS).await;
    let flow = |last: &str| {
        format!("agents: {{bot: {{tools: [auto], planner: {{workflow: [{{call: auto}}, {{finish: '{last}'}}]}}}}}}")
    };
    rig.apply(&flow("${{ input.missing }}")).await;
    let (_worker, id) = (rig.worker("").await, rig.ada.submit("bot", json!({})).await);
    rig.ada.until(&id, "failed").await;
    canary(&rig, "0%", &flow("Fixed.")).await;
    let fork = async |body| rig.ada.post(&format!("/v1/tasks/{id}/fork"), body).await;
    fork(json!({"version": 9})).await.refused(422, "unknown_version");
    fork(json!({"version": 2, "step": 2})).await.refused(422, "invalid_step");
    assert_eq!(rig.ada.output(text(&fork(json!({"version": 2})).await.expect(202)["id"])).await, "Fixed.");
    assert_eq!(rig.world.count("auto"), 1);

    rig.apply(&saying("plain")).await;
    rig.ada.post("/v1/tasks", json!({"agent": "bot", "version": 2})).await.refused(403, "forbidden");
    assert_eq!(rig.admin.output(&rig.admin.submit_with(json!({"agent": "bot", "version": 2})).await).await, "Fixed.");
}

#[tokio::test]
async fn what_is_read_back_can_be_applied_and_compared_and_holds_no_credential() {
    let rig = Rig::new(BASICS).await;
    for (kind, name) in [("tool", "pay"), ("agents", "script")] {
        let file = rig.launch(&format!("get {kind} {name}")).ok().await;
        assert_eq!(pluck(&rig.try_apply(&file).await.expect(200)["items"], "/effect"), json!(["unchanged"]), "{file}");
    }
    rig.apply(
        "tools: {read: {risk: R0, http: {url: 'WORLD/read?api_key=planted&q=1', headers: {X-Token: planted, A: {env: KEY}}}}}
webhooks: {w: {url: WORLD/hooks/planted-planted-planted, body: {routing_key: planted}}}
mcp_servers: {s: {command: [serve, --token, planted, 'postgres://u:planted@db/x'], env: {DB_PASSWORD: planted}}}",
    )
    .await;
    for what in ["tool/read", "webhook/w", "mcp_server/s"] {
        let shown = rig.admin.get(&format!("/v1/definitions/{what}")).await.to_string();
        assert!(!shown.contains("planted") && shown.contains("[hidden]"), "{shown}");
    }
    let diff = rig.launch("diff tool read").ok().await;
    assert!(diff.contains("+++ read, version 2") && diff.contains("env: KEY") && !diff.contains("planted"), "{diff}");
    assert_eq!(rig.admin.get("/v1/definitions/tool/read?version=1").await["definition"]["retry"]["max_attempts"], 3);
}
