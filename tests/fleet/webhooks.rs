//! Events on their way to webhooks.

use std::collections::HashSet;

use crate::support::*;

const SECRET: &str = "whsec_bGVhc2Vob2xkLXRlc3Qta2V5LTI0Ynl0";

#[tokio::test]
async fn an_event_is_signed_retried_under_one_id_and_then_becomes_a_dead_letter() {
    let rig = Rig::new(BASICS).await;
    let retry = "retry: {initial: 10ms, max_attempts: 3}";
    let chat =
        format!("chat: {{url: WORLD/chat, events: [task.failed, 'review.*'], signing_secret: {{env: HOOK}}, {retry}}}");
    rig.apply(&format!("webhooks: {{{chat}, pager: {{url: WORLD/pager, events: [review.opened], {retry}}}, elsewhere: {{url: WORLD/elsewhere, tenant: other}}}}")).await;
    ["chat", "pager"].iter().for_each(|route| rig.world.answer(route, |_| Reply::status(503, Value::Null)));
    let reaper = || rig.launch("reaper").env("HOOK", SECRET).start();
    let _fleet = tokio::join!(rig.worker(""), reaper(), reaper());
    rig.ada.output(&rig.ada.script([]).await).await;
    let id = rig.ada.script([json!({"type": "fail", "reason": "no"})]).await;

    let review = rig.rex.review(&id, "dead_letter").await;
    assert_eq!((&review["reason"]["code"], &review["delivery"]["webhook"]), (&json!("webhook_failed"), &json!("chat")));
    // The other webhook is told, and its own failure to take that opens no further review.
    rig.world.until_count("pager", 3).await;
    eventually!(rig.count("deliveries").await == 1);
    assert_eq!((rig.count("reviews").await, rig.world.count("chat"), rig.world.count("elsewhere")), (1, 3, 0));

    rig.world.answer("chat", |_| Reply::status(204, Value::Null));
    rig.ada.decide(&review, "retry", json!({})).await.refused(403, "forbidden");
    rig.rex.decide(&review, "retry", json!({})).await.expect(200);
    rig.rex.decide(&review, "retry", json!({})).await.refused(409, "review_closed");
    eventually!(rig.count("deliveries").await == 0);
    let tries = rig.world.seen("chat");
    assert_eq!((tries.len(), tries.iter().map(|seen| seen.header("webhook-id")).collect::<HashSet<_>>().len()), (4, 1));
    let (last, event) = (&tries[3], &tries[3].json);
    assert_eq!(
        (&event["type"], &event["id"], &event["data"]),
        (&json!("task.failed"), &json!(last.header("webhook-id")), &rig.ada.task(&id).await)
    );
    assert_eq!(event["time"], event["data"]["finished_at"]);
    let at = chrono::DateTime::from_timestamp(last.header("webhook-timestamp").parse().unwrap(), 0).unwrap();
    let [.., (_, signature)] =
        leasehold_outbound::signing::sign(SECRET, text(&event["id"]), at, last.text.as_bytes()).unwrap();
    assert_eq!(last.header("webhook-signature"), signature);
    rig.check().await;
}

#[tokio::test]
async fn a_slow_receiver_delays_no_other_and_no_recovery() {
    let rig = Rig::new(BASICS).await;
    rig.apply("webhooks: {slow: {url: WORLD/slow, timeout: 1h}, quick: {url: WORLD/quick}}").await;
    let (gate, _reaper) = (rig.world.hold("slow", |_| true), rig.reaper().await);
    let orphan = rig.ada.script([]).await;
    let _lease = rig.claim(1).await;
    let _worker = rig.worker("").await;
    rig.ada.submit_many(200, json!({"agent": "script"})).await;
    rig.world.until_count("quick", 200).await;

    rig.sql("UPDATE tasks SET lease_expires_at = now() WHERE status = 'running'").await;
    rig.ada.output(&orphan).await;
    assert!(rig.world.count("slow") <= 32);
    gate.open();
    eventually!(rig.count("deliveries").await == 0);
    assert_eq!((rig.world.count("slow"), rig.world.count("quick")), (201, 201));
}

#[tokio::test]
async fn an_event_about_no_task_can_be_a_dead_letter_too_and_is_dropped_in_bulk() {
    let rig = Rig::new(BASICS).await;
    let schedule = "schedules: {job: {cron: '0 0 1 1 *', tenant: acme, user: gone, agent: script}}";
    rig.apply(&format!("{schedule}\nwebhooks: {{chat: {{url: WORLD/chat, retry: {{max_attempts: 1}}}}}}")).await;
    rig.world.answer("chat", |_| Reply::hang_up());
    rig.sql("UPDATE schedules SET next_at = now()").await;
    let _reaper = rig.reaper().await;
    let review = eventually!(rig.rex.get("/v1/reviews").await["items"].get(0).cloned());
    assert_eq!((&review["task_id"], &review["delivery"]["type"]), (&Value::Null, &json!("schedule.failed")));
    let outcome = rig.rex.post("/v1/reviews/decisions", json!({"filter": {}, "decision": "fail"})).await.expect(200);
    assert_eq!((&outcome["decided"], rig.count("deliveries").await, rig.world.count("chat")), (&json!(1), 0, 1));
}
