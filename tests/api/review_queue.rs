//! Working the review queue in bulk, across tenants and at the terminal.

use crate::support::*;

const BULK: &str = "/v1/reviews/decisions";

fn break_planner(rig: &Rig) {
    rig.world.answer("script", |_| Reply::status(401, json!("secret cause")));
}

#[tokio::test]
#[ignore = "slow; scripts/test-slow runs it"]
async fn five_thousand_dead_letters_are_redriven_by_one_command() {
    let rig = Rig::alone(BASICS).await;
    break_planner(&rig);
    let _fleet = rig.fleet(1, "--lease 60s").await;
    for _ in 0..5 {
        rig.ada.submit_many(1000, json!({"agent": "script"})).await;
    }
    eventually!(rig.count("reviews").await == 5000);
    rig.world.answer("script", Reply::scripted);

    assert!(rig.launch("review bulk retry --dry-run").ok().await.contains("5000"));
    assert_eq!(rig.count("reviews WHERE status = 'open'").await, 5000);
    let (code, result, progress) = rig.launch("review bulk retry --reason planner_refused --json").run().await;
    assert!(code == 0 && progress.contains("400 of 5000") && progress.contains("5000 of 5000"), "{progress}");
    assert_eq!(serde_json::from_str::<Value>(&result).unwrap()["decided"], 5000);
    rig.all_ended().await;
    assert_eq!((rig.count("tasks WHERE status = 'succeeded'").await, rig.world.count("script")), (5000, 10_000));
}

#[tokio::test]
async fn a_bulk_decision_keeps_to_its_filter_spreads_upgrades_and_never_approves() {
    let rig = Rig::new(BASICS).await;
    rig.apply("agents: {old: {planner: {http: {url: WORLD/gone}}}, other: {planner: {http: {url: WORLD/gone}}}}").await;
    rig.world.answer("gone", |_| Reply::status(404, Value::Null));
    let _fleet = rig.fleet(1, "").await;
    rig.ada.submit_many(20, json!({"agent": "old"})).await;
    rig.ada.submit("other", json!({})).await;
    rig.ada.script([call("write", json!({}))]).await;
    eventually!(rig.count("tasks WHERE status = 'in_review'").await == 22);

    for (filter, decision) in [
        (json!({"kind": "approval"}), "approve"),
        (json!({}), "approve"),
        (json!({"kind": "unknown_outcome"}), "retry"),
    ] {
        rig.rex.post(BULK, json!({"filter": filter, "decision": decision})).await.refused(422, "invalid_decision");
    }
    rig.rex.post(BULK, json!({"filter": {"agnet": "old"}, "decision": "fail"})).await.refused(422, "invalid_body");
    rig.apply("agents: {old: {planner: {workflow: []}}}").await;
    let redrive = json!({"filter": {"agent": "old"}, "decision": "retry", "spread": "1d", "upgrade": true});
    assert_eq!(rig.rex.post(BULK, redrive).await.expect(200)["decided"], 20);
    assert_eq!(
        rig.count("tasks WHERE agent_version = 2 AND coalesce(wake_at, now()) <= now() + interval '1 day'").await,
        20
    );
    assert!(rig.count("(SELECT DISTINCT date_trunc('hour', wake_at) FROM tasks WHERE agent = 'old') hours").await > 3);
    assert_eq!(rig.count("reviews WHERE status = 'open'").await, 2);
}

#[tokio::test]
async fn an_operator_sees_and_redrives_every_tenants_dead_letters_without_their_payloads() {
    let rig = Rig::new(BASICS).await;
    break_planner(&rig);
    let (bob, operator) =
        (rig.user("other", "bob", "member", "").await, rig.user("platform", "olga", "operator", "").await);
    let _fleet = rig.fleet(1, "").await;
    for user in [&rig.ada, &bob] {
        user.until(&user.submit("script", json!({"note": "secret input"})).await, "in_review").await;
    }
    let (tasks, reviews) = (operator.get("/v1/tasks").await, operator.get("/v1/reviews").await);
    assert_eq!(pluck(&reviews["items"], "/tenant"), json!(["acme", "other"]));
    assert!(
        !json!([tasks, reviews]).to_string().contains("secret")
            && bob.get("/v1/reviews").await.to_string().contains("secret")
    );

    operator.decide(&reviews["items"][0], "fail", json!({})).await.refused(403, "forbidden");
    operator.post(BULK, json!({"filter": {"tenant": "other"}, "decision": "fail"})).await.refused(403, "forbidden");
    rig.world.answer("script", Reply::scripted);
    assert_eq!(operator.post(BULK, json!({"filter": {}, "decision": "retry"})).await.expect(200)["decided"], 2);
    rig.all_ended().await;
    assert_eq!(rig.admin.get("/v1/audit?action=review.closed").await["items"][0]["via"], "platform/olga");
}

#[tokio::test]
async fn the_terminal_goes_through_the_queue_and_spells_out_what_is_invisible() {
    let rig = Rig::new(BASICS).await;
    let _worker = rig.worker("").await;
    let pay = rig.ada.script([call("pay", json!({"cents": 5, "to": "订单\u{202e}\u{200b}\u{1b}[2J"}))]).await;
    rig.ada.until(&pay, "in_review").await;
    let ask = rig.ada.script([json!({"type": "ask_user", "question": "Colour?\u{1b}[2J"})]).await;
    rig.ada.until(&ask, "in_review").await;

    let shown =
        rig.launch("review").env("LEASEHOLD_API_KEY", &rig.rex.key).typing("9\napprove\nfine\n1\nred\n\n").ok().await;
    assert!(shown.contains(r"订单\u{202e}\u{200b}") && !shown.contains(['\u{1b}', '\u{202e}']), "{shown}");
    assert_eq!(rig.ada.output(&ask).await[0]["answer"], "red");
    assert_eq!((rig.ada.output(&pay).await[0]["status"].take(), rig.world.count("pay")), (json!("succeeded"), 1));
}

#[tokio::test]
async fn reviews_are_found_by_whom_they_wait_for_who_decided_them_and_where_they_failed() {
    let rig = Rig::new(BASICS).await;
    rig.apply("agents: {old: {planner: {http: {url: WORLD/gone}}}}").await;
    rig.world.answer("gone", |_| Reply::status(404, Value::Null));
    let _fleet = rig.fleet(1, "").await;
    let (paying, broken) =
        (rig.ada.script([call("pay", json!({"cents": 1}))]).await, rig.ada.submit("old", json!({})).await);
    let (_, letter) = (rig.rex.review(&paying, "approval").await, rig.rex.review(&broken, "dead_letter").await);
    let found =
        async |user: &User, query: &str| pluck(&user.get(&format!("/v1/reviews?{query}")).await["items"], "/task_id");

    assert_eq!(found(&rig.ada, "for=me&kind=approval").await, json!([]));
    assert_eq!(found(&rig.rex, "for=me&kind=approval").await, json!([paying]));
    assert_eq!(letter["destination"], "agent old");
    assert_eq!(found(&rig.rex, "destination=agent+old").await, json!([broken]));
    rig.rex.approve(&paying).await;
    assert_eq!(
        (found(&rig.rex, "decided_by=rex").await, found(&rig.rex, "decided_by=ada").await),
        (json!([paying]), json!([]))
    );
}
