//! A deploy: tasks stay on their build while it is there, and an older build puts nothing back.

use super::*;

#[tokio::test]
#[ignore = "slow; scripts/test-slow runs it"]
async fn a_task_stays_on_its_build_while_that_is_connected_and_then_moves_on() {
    for has_own_worker in [false, true] {
        let (rig, fleet) = start().await;
        let other = rig.worker(LISTENS).await;
        let mut old = connect(&rig, &fleet[0], json!({"build": "old"})).await;
        let id = rig.ada.script([call("pay", json!({"n": 1})), call("pay", json!({"n": 2}))]).await;
        old.plan().await;
        rig.ada.review(&id, "approval").await;

        let mut new = connect(&rig, if has_own_worker { &other } else { &fleet[0] }, json!({"build": "new"})).await;
        // The old build's worker learns of the new one with its next report.
        let reported = rig.sql("SELECT now() + interval '6.5 seconds'").await.remove(0);
        eventually!(
            rig.count(&format!("app_connections WHERE build = 'old' AND live_until > '{reported}'")).await == 1
        );
        let fresh = rig.ada.script([]).await;
        new.plan().await;
        assert_eq!(rig.ada.until(&fresh, "succeeded").await["build"], "new");
        rig.rex.approve(&id).await;
        let payment = old.expect("call").await;
        old.reply(&payment, 200, json!(null)).await;
        old.expect("ack").await;
        old.plan().await;
        let review = rig.ada.review(&id, "approval").await;

        drop(old);
        let tool = "{risk: R3, app: shop, description: Better words., approval: {permission: approve}}";
        rig.rex.decide(&review, "approve", json!({})).await.expect(200);
        rig.apply(&format!("tools: {{pay: {tool}}}")).await;
        let payment = new.expect("call").await;
        new.reply(&payment, 200, json!(null)).await;
        new.expect("ack").await;
        new.plan().await;
        assert_eq!(rig.ada.until(&id, "succeeded").await["build"], "new");
        assert_eq!((rig.count("reviews").await, rig.ada.count_events(&id, "task.build_changed").await), (2, 2));
    }
}

#[tokio::test]
async fn a_build_that_is_only_silent_keeps_its_tasks() {
    let (rig, fleet) = start().await;
    let mut old = connect(&rig, &fleet[0], json!({"build": "old"})).await;
    let id = rig.ada.script([json!({"type": "wait_signal", "name": "go"})]).await;
    old.plan().await;
    let mut new = connect(&rig, &fleet[0], json!({"build": "new"})).await;
    let meanwhile = async {
        eventually!(pluck(&connections(&rig).await, "/build") == json!(["new"]));
        rig.ada.act(&id, "signals/go").await.expect(200);
        assert_eq!(rig.store.sweep_app_queues(drop).await.unwrap(), 0);
        old.send(&json!({"type": "pong"})).await;
        old.plan().await;
    };
    tokio::select! {
        line = new.next() => panic!("the new build got {line:?}"),
        () = meanwhile => {}
    }
    assert_eq!(rig.ada.until(&id, "succeeded").await["build"], "old");
}

#[tokio::test]
async fn a_record_that_no_longer_fits_is_a_dead_letter_until_its_build_is_back() {
    let (rig, fleet) = start().await;
    let mut old = connect(&rig, &fleet[0], json!({"build": "old"})).await;
    let id = rig.ada.script([json!({"type": "wait_signal", "name": "go"})]).await;
    old.plan().await;
    rig.ada.waiting_for(&id, "signal").await;
    drop(old);
    let mut new = connect(&rig, &fleet[0], json!({"build": "new"})).await;
    eventually!(pluck(&connections(&rig).await, "/build") == json!(["new"]));
    rig.ada.act(&id, "signals/go").await.expect(200);
    let request = new.expect("plan").await;
    new.reply(&request, 422, json!({"error": {"code": "replay_mismatch", "message": "entry 1 was `assess`"}})).await;
    let review = rig.ada.review(&id, "dead_letter").await;
    assert!(review["reason"]["code"] == "replay_mismatch" && text(&review["reason"]["message"]).contains("`assess`"));

    let mut old = connect(&rig, &fleet[0], json!({"build": "old"})).await;
    rig.rex.decide(&review, "retry", json!({})).await.expect(200);
    old.plan().await;
    assert_eq!(rig.ada.until(&id, "succeeded").await["build"], "old");
}

#[tokio::test]
async fn only_the_newest_build_applies_its_definitions() {
    let rig = Rig::new("{}").await;
    let start = async |build: Option<&str>, description: &str| {
        let definitions = json!({"agents": {"a": {"planner": {"app": "shop"}, "description": description}}});
        rig.admin.post("/v1/apps/shop/connect", json!({"build": build, "definitions": definitions})).await.expect(200)
    };
    for (build, description, current) in [
        (Some("b"), "first", "first"),
        (Some("a"), "second", "second"),
        (Some("b"), "first", "second"),
        (Some("a"), "third", "third"),
        (None, "fourth", "fourth"),
        (Some("c"), "fifth", "fifth"),
        (None, "sixth", "sixth"),
    ] {
        let answer = start(build, description).await;
        assert_eq!(rig.store.catalog().await.unwrap().agent("a").unwrap().1.description, current);
        assert_eq!(text(&answer["note"]).contains("a newer build"), description != current);
    }
    let faulty = json!({"build": "faulty", "definitions": {"tools": {"t": {"risk": "R3", "app": "shop"}}}});
    let refused = rig.admin.post("/v1/apps/shop/connect", faulty).await.expect(422).to_string();
    assert!(refused.contains("R3 needs `approval.permission`") && refused.contains("the app `shop`"), "{refused}");
    assert!(start(Some("faulty"), "mended").await["applied"].is_array());
}
