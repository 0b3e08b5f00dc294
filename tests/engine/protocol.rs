//! The planner protocol: memory, questions, plans, handoffs, feedback, pausing and upgrading.

use crate::support::*;

#[tokio::test]
async fn state_is_replaced_and_the_log_appended_across_workers() {
    let rig = Rig::new(BASICS).await;
    let replies = [
        json!({"action": {"type": "continue"}, "state": {"n": 1}, "log_append": ["a", "b"], "summary": "thinking"}),
        json!({"action": {"type": "continue"}, "log_append": ["c"]}),
        json!({"action": {"type": "continue"}, "state": "x".repeat(300_000), "log_append": ["dropped"]}),
        json!({"action": {"type": "sleep"}, "state": null}),
        json!({"action": {"type": "finish"}}),
    ];
    rig.world.answer("script", move |seen| Reply::ok(replies[seen.earlier].clone()));
    let (_fleet, id) = (rig.fleet(2, "--slice 0s").await, rig.ada.script([]).await);
    rig.ada.output(&id).await;

    let asked: Value = rig.world.seen("script").into_iter().map(|seen| seen.json).collect();
    assert_eq!(pluck(&asked, "/state"), json!([null, {"n": 1}, {"n": 1}, {"n": 1}, null]));
    assert_eq!(asked[4]["log"], json!(["a", "b", "c"]));
    assert_eq!(pluck(&asked, "/observations/0/error/code"), json!([null, null, null, "too_large", "invalid_action"]));
    assert_eq!(rig.ada.events(&id).await[2]["data"], json!({"step": 1, "action": "continue", "summary": "thinking"}));
}

#[tokio::test]
async fn questions_plans_and_handoffs_wait_for_a_person() {
    let rig = Rig::new(BASICS).await;
    rig.apply("agents: {script: {planner: {http: {url: WORLD/script}}, tools: [write], review_plans: true}}").await;
    let _worker = rig.worker("").await;
    let (question, plan) = (
        json!({"type": "ask_user", "question": "How many?", "schema": {"type": "integer"}}),
        json!({"type": "plan", "steps": ["write"]}),
    );
    let id = rig
        .ada
        .script([
            question,
            plan.clone(),
            plan,
            call("write", json!({})),
            json!({"type": "handoff", "reason": "Too hard."}),
        ])
        .await;

    let review = rig.ada.review(&id, "question").await;
    rig.ada.decide(&review, "answer", json!({"answer": "three"})).await.refused(422, "invalid_answer");
    rig.ada.decide(&review, "answer", json!({"answer": 3})).await.expect(200);
    assert_eq!(
        rig.ada.settle(&id, "plan", "request_changes", json!({"note": "Read first."})).await["plan"],
        json!(["write"])
    );
    rig.ada.settle(&id, "plan", "approve", json!({})).await;
    // Approving the plan approved no write.
    rig.ada.settle(&id, "approval", "reject", json!({})).await;
    assert_eq!(
        rig.rex.settle(&id, "handoff", "resolve", json!({"result": "by hand"})).await["reason"]["message"],
        "Too hard."
    );

    assert_eq!((rig.ada.output(&id).await, rig.world.count("write")), (json!("by hand"), 0));
    let expected = json!([{"type": "answer", "answer": 3}, {"type": "plan", "status": "changes_requested", "note": "Read first."}, {"type": "plan", "status": "approved", "note": null}]);
    let mut log = rig.world.seen("script").pop().unwrap().json["log"].take();
    let times = log.as_array_mut().unwrap().iter_mut().map(|seen| seen.as_object_mut().unwrap().remove("at").unwrap());
    assert!(times.map(|at| at.to_string()).is_sorted());
    assert_eq!(log, expected);
}

#[tokio::test]
async fn a_pause_lets_a_call_finish_and_starts_nothing_new() {
    let rig = Rig::new(BASICS).await;
    let (gate, _worker) = (rig.world.hold("auto", |_| true), rig.worker("").await);
    let id = rig.ada.script([calls([("auto", json!({"n": 1})), ("auto", json!({"n": 2}))])]).await;
    rig.world.until_count("auto", 1).await;
    rig.ada.act(&id, "pause").await.expect(200);
    gate.open();
    assert_eq!(rig.ada.until(&id, "paused").await["reason"]["code"], "paused");
    assert_eq!(
        (pluck(&rig.ada.calls(&id).await, "/state"), rig.world.count("auto")),
        (json!(["succeeded", "ready"]), 1)
    );
    assert_eq!(rig.ada.act(&id, "resume").await.expect(200)["status"], "queued");
    rig.ada.output(&id).await;
    rig.check().await;
}

#[tokio::test]
async fn a_dead_letter_keeps_its_agent_version_unless_it_is_upgraded() {
    let rig = Rig::new("agents: {script: {planner: {http: {url: WORLD/wrong}}}}").await;
    rig.world.answer("wrong", |_| Reply::status(404, json!("no such planner")));
    let (_worker, id) = (rig.worker("").await, rig.ada.script([]).await);
    rig.apply(BASICS).await;
    rig.rex.settle(&id, "dead_letter", "retry", json!({})).await;
    rig.rex.settle(&id, "dead_letter", "retry", json!({"upgrade": true})).await;
    assert_eq!(
        (rig.ada.until(&id, "succeeded").await["agent_version"].take(), rig.world.count("wrong")),
        (json!(2), 2)
    );
}

#[tokio::test]
async fn under_review_plans_nothing_is_changed_unless_the_latest_plan_was_approved() {
    let rig = Rig::new(BASICS).await;
    rig.apply("agents: {script: {planner: {http: {url: WORLD/script}}, tools: [read, auto], review_plans: true}}")
        .await;
    let (_worker, plan) = (rig.worker("").await, json!({"type": "plan", "steps": ["write"]}));
    let write = |n| call("auto", json!({"n": n}));
    let id = rig.ada.script([call("read", json!({})), write(1), plan.clone(), write(2), plan, write(3)]).await;
    rig.ada.settle(&id, "plan", "approve", json!({})).await;
    rig.ada.settle(&id, "plan", "reject", json!({})).await;
    let codes = pluck(&rig.ada.output(&id).await, "/error/code");
    assert_eq!(codes, json!([null, "plan_not_approved", null, null, null, "plan_not_approved"]));
    assert_eq!(rig.world.writes().iter().map(|write| write.json["n"].clone()).collect::<Value>(), json!([2]));
}
