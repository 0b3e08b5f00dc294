//! The same write is made once: within a task, across its forks, and across tasks under a business key.

use crate::support::*;

async fn define(rig: &Rig, more: &str) {
    rig.apply(&format!("tools: {{auto: {{risk: R2, http: {{url: WORLD/auto}}, approval: {{auto: true}}, {more}}}}}"))
        .await;
}

fn refund(order: u32, cents: u32) -> Value {
    call("auto", json!({"order": order, "cents": cents}))
}

#[tokio::test]
async fn proposing_a_write_again_returns_its_result() {
    let rig = Rig::new(BASICS).await;
    let _worker = rig.worker("--slice 0s").await;
    let (same, reordered) = (json!({"a": 1, "b": 2}), json!({"b": 2, "a": 1}));
    let script =
        [calls([("auto", same.clone()), ("auto", same)]), call("auto", reordered), call("auto", json!({"a": 2}))];
    let observed = rig.ada.output(&rig.ada.script(script.clone()).await).await;
    assert_eq!(pluck(&observed, "/deduplicated"), json!([false, true, true, false]));
    assert_eq!((pluck(&observed, "/result/id"), rig.world.count("auto")), (json!([1, 1, 1, 2]), 2));

    define(&rig, "repeatable: true").await;
    rig.ada.output(&rig.ada.script(script).await).await;
    assert_eq!(rig.world.count("auto"), 2 + 4);
    rig.check().await;
}

#[tokio::test]
async fn a_fork_goes_on_from_a_step_and_repeats_no_write() {
    let rig = Rig::new(BASICS).await;
    let _worker = rig.worker("").await;
    let id = rig.ada.script([call("read", json!({})), refund(1, 1), call("read", json!({"n": 2})), refund(2, 1)]).await;
    let original = rig.ada.output(&id).await;
    let fork = async |id: &str, step| rig.ada.post(&format!("/v1/tasks/{id}/fork"), json!({"step": step})).await;
    fork(&id, 7).await.refused(422, "invalid_step");

    let first = fork(&id, 3).await.expect(202);
    assert_eq!(first["origin"], json!({"type": "fork", "task_id": id, "step": 3}));
    let observed = rig.ada.output(text(&first["id"])).await;
    assert_eq!((&observed[0], pluck(&observed, "/result/id")), (&original[0], json!([1, 1, 3, 2])));
    let second = fork(text(&first["id"]), 1).await.expect(202);
    assert_eq!(pluck(&rig.ada.output(text(&second["id"])).await, "/deduplicated"), json!([false, true, false, true]));
    assert_eq!((rig.world.count("auto"), rig.world.count("read")), (2, 5));

    let waiting = rig.ada.script([json!({"type": "sleep", "duration": "1h"})]).await;
    fork(&waiting, 1).await.refused(409, "task_not_final");
    rig.check().await;
}

#[tokio::test]
async fn tasks_that_race_for_a_business_key_make_one_write() {
    let rig = Rig::new(BASICS).await;
    define(&rig, "business_key: args.order").await;
    let (gate, _fleet) = (rig.world.hold("auto", |_| true), rig.fleet(3, "--concurrency 4").await);
    let ids = rig.ada.submit_many(12, json!({"agent": "script", "input": {"script": [refund(7, 100)]}})).await;
    eventually!(
        rig.count("(SELECT DISTINCT task_id FROM events WHERE data LIKE '%business_key%') waiters").await == 11
    );
    gate.open();
    for id in &ids {
        assert_eq!(rig.ada.output(id).await[0]["result"]["id"], 1);
    }
    let conflict = &rig.ada.output(&rig.ada.script([refund(7, 999)]).await).await[0];
    assert_eq!((&conflict["status"], &conflict["error"]["code"]), (&json!("failed"), &json!("idempotency_conflict")));
    assert_eq!(rig.world.count("auto"), 1);

    let elsewhere = rig.user("other", "bob", "member", "").await;
    assert_eq!(elsewhere.output(&elsewhere.script([refund(7, 100)]).await).await[0]["result"]["id"], 2);
    rig.check().await;
}

#[tokio::test]
async fn only_a_write_known_not_to_have_happened_or_the_ttl_frees_a_business_key() {
    let rig = Rig::new(BASICS).await;
    define(&rig, "business_key: args.order, business_key_ttl: 1h").await;
    rig.world.answer("auto", |seen| Reply::status([400, 500, 200, 200][seen.earlier], json!(seen.earlier)));
    let _fleet = rig.fleet(1, "").await;
    let submit = async || rig.ada.script([refund(7, 100)]).await;
    assert_eq!(rig.ada.output(&submit().await).await[0]["status"], "failed");

    let uncertain = submit().await;
    let review = rig.ada.review(&uncertain, "unknown_outcome").await;
    let next = submit().await;
    rig.ada.waiting_for(&next, "business_key").await;
    assert_eq!(rig.world.count("auto"), 2);
    rig.ada.decide(&review, "confirm_failed", json!({})).await.expect(200);
    assert_eq!(rig.ada.output(&next).await[0]["result"], 2);

    assert_eq!(rig.ada.output(&submit().await).await[0]["result"], 2);
    rig.sql("UPDATE business_keys SET expires_at = expires_at - interval '1 hour'").await;
    assert_eq!(rig.ada.output(&submit().await).await[0]["result"], 3);
}

#[tokio::test]
async fn a_number_is_the_same_however_it_is_spelled() {
    let rig = Rig::new(BASICS).await;
    define(&rig, "business_key: args.order").await;
    let (_worker, as_float) = (rig.worker("").await, call("auto", json!({"order": 7.0, "cents": 100.0})));
    for script in [vec![refund(7, 100), as_float.clone()], vec![as_float]] {
        let observed = rig.ada.output(&rig.ada.script(script).await).await;
        assert_eq!(observed.as_array().unwrap().last().unwrap()["deduplicated"], true);
    }
    assert_eq!(rig.world.count("auto"), 1);
}

#[tokio::test]
async fn a_business_key_that_is_added_during_an_outage_counts_for_the_writes_that_wait() {
    let rig = Rig::new(BASICS).await;
    define(&rig, "retry: {max_attempts: 1}").await;
    rig.world.answer("auto", |seen| Reply::status(if seen.earlier < 2 { 429 } else { 200 }, json!({})));
    let _fleet = rig.fleet(1, "").await;
    let ids = rig.ada.submit_many(2, json!({"agent": "script", "input": {"script": [refund(7, 100)]}})).await;
    eventually!(rig.count("tasks WHERE status = 'in_review'").await == 2);
    define(&rig, "business_key: args.order").await;
    for id in &ids {
        rig.rex.settle(id, "dead_letter", "retry", json!({})).await;
    }
    rig.all_ended().await;
    assert_eq!((rig.count("calls WHERE state = 'succeeded'").await, rig.world.count("auto")), (2, 3));
}

#[tokio::test]
async fn the_twin_of_a_revised_write_says_what_was_really_sent() {
    let rig = Rig::new(BASICS).await;
    let (_worker, twice) = (rig.worker("").await, calls([("write", json!({"n": 100})), ("write", json!({"n": 100}))]));
    let id = rig.ada.script([twice]).await;
    rig.ada.settle(&id, "approval", "revise", json!({"arguments": {"n": 50}})).await;
    rig.ada.approve(&id).await;
    let observed = rig.ada.output(&id).await;
    assert_eq!(
        (pluck(&observed, "/arguments/n"), pluck(&observed, "/revised")),
        (json!([50, 50]), json!([true, true]))
    );
    assert_eq!(rig.world.count("write"), 1);

    rig.ada.act(&id, "compensate").await.expect(202);
    rig.ada.act(&id, "fork").await.refused(409, "task_compensated");
}

#[tokio::test]
async fn tools_of_one_scope_share_business_keys_including_those_held_before() {
    let rig = Rig::new(BASICS).await;
    let define = async |scope: &str| {
        let tool = |name| {
            format!(
                "{name}: {{risk: R2, approval: {{auto: true}}, http: {{url: WORLD/auto}}, business_key: args.order{scope}}}"
            )
        };
        rig.apply(&format!("tools: {{{}, {}}}", tool("auto"), tool("write"))).await;
    };
    let _fleet = rig.fleet(2, "").await;
    define("").await;
    for (tool, order) in [("auto", 1), ("write", 1), ("auto", 2)] {
        assert_eq!(rig.ada.observe(tool, json!({"order": order})).await["deduplicated"], false);
    }
    define(", business_key_scope: refunds").await;
    assert_eq!(rig.ada.observe("write", json!({"order": 2})).await["deduplicated"], true);
    assert_eq!(
        rig.ada.observe("write", json!({"order": 2, "cents": 1})).await["error"]["code"],
        "idempotency_conflict"
    );
    futures::future::join_all(
        ["auto", "write"].repeat(5).into_iter().map(|tool| rig.ada.observe(tool, json!({"order": 3}))),
    )
    .await;
    assert_eq!(rig.world.count("auto"), 4);
}
