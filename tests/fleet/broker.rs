//! RabbitMQ drives the fleet, and nothing is lost when it does not.

use std::time::Duration;

use crate::support::*;

const NO_POLL: &str = "--poll 10m";

#[tokio::test]
async fn a_wake_up_reaches_the_idle_worker_and_not_the_full_one() {
    let rig = Rig::new(BASICS).await;
    let _gate = rig.world.hold("script", |seen| seen.json["task"]["input"] == "long");
    let _full = rig.worker("--poll 10m --concurrency 1 --name full").await;
    rig.consumers_are(1).await;
    rig.ada.submit("script", json!("long")).await;
    rig.consumers_are(0).await;
    let _idle = rig.worker("--poll 10m --name idle").await;
    rig.consumers_are(1).await;

    for _ in 0..10 {
        let id = rig.ada.script([]).await;
        assert_eq!(rig.ada.get(&format!("/v1/tasks/{id}?wait=60s")).await["status"], "succeeded");
        assert_eq!(rig.ada.events(&id).await[1]["data"]["worker"], "idle");
    }
    eventually!(rig.count("outbox").await == 0);
}

#[tokio::test]
async fn an_idle_worker_is_nudged_and_needs_no_wake_up() {
    let rig = Rig::new(BASICS).await;
    let _worker = rig.worker(NO_POLL).await;
    rig.ada.output(&rig.ada.script([]).await).await;
    rig.consumers_are(1).await;
    // The broker now gives every wake-up to this consumer, which does nothing with them.
    let ((_connection, channel), mut first) = (rig.channel().await, lapin::types::FieldTable::default());
    first.insert("x-priority".into(), lapin::types::AMQPValue::LongInt(10));
    let queue = format!("{}.work.default", rig.namespace).into();
    let mut taken = channel.basic_consume(queue, "".into(), Default::default(), first).await.unwrap();

    let id = rig.ada.script([]).await;
    rig.ada.output(&id).await;
    let wake_up = futures::StreamExt::next(&mut taken).await.unwrap().unwrap();
    assert!(String::from_utf8_lossy(&wake_up.data).contains(&id));
}

#[tokio::test]
async fn a_worker_that_fills_up_passes_the_wake_up_on() {
    let rig = Rig::new(BASICS).await;
    let _gate = rig.world.hold("script", |_| true);
    let _workers = futures::future::join_all((0..3).map(|_| rig.worker("--poll 10m --concurrency 2"))).await;
    rig.consumers_are(3).await;
    rig.ada.submit_many(6, json!({"agent": "script"})).await;
    rig.world.until_count("script", 6).await;
}

#[tokio::test]
async fn without_the_broker_tasks_finish_by_polling_and_the_fleet_reconnects_by_itself() {
    let rig = Rig::new(BASICS).await;
    let proxy = Proxy::before(&rig.amqp_url).await;
    proxy.cut();
    let start = async |command| rig.launch(command).broker(&proxy.url).start().await;
    let (api, mut polling, _reaper) =
        tokio::join!(start("api --listen 127.0.0.1:0"), start("worker --poll 200ms"), start("reaper"));
    let ada = rig.ada.at(api.url());
    let mut ends = rig.published("task.succeeded").await;

    let during = ada.script([call("read", json!({}))]).await;
    assert_eq!(ada.get(&format!("/v1/tasks/{during}?wait=60s")).await["status"], "succeeded");
    assert_eq!(ada.get("/readyz").await["broker"], "down");
    assert!(api.log().contains("cannot use RabbitMQ at 127.0.0.1") && !api.log().contains("guest"), "{}", api.log());
    polling.terminate().await;

    // This worker never polls, and is cut off both before and after it has once been connected.
    let _woken = start("worker --poll 10m").await;
    for _ in 0..2 {
        proxy.cut();
        rig.consumers_are(0).await;
        let missed = ada.script([]).await;
        proxy.mend();
        ada.output(&missed).await;
        rig.consumers_are(1).await;
        ada.output(&ada.script([]).await).await;
    }
    eventually!(rig.count("outbox").await == 0);
    eventually!(
        ends.borrow_and_update().iter().any(|event| event["data"]["id"] == during && event["specversion"] == "1.0")
    );
}

#[tokio::test]
async fn a_wake_up_that_is_purged_or_whose_queue_is_deleted_costs_only_time() {
    let rig = Rig::new(BASICS).await;
    let ((_connection, channel), queue) = (rig.channel().await, format!("{}.work.default", rig.namespace));
    let worker = rig.worker("--poll 300ms --concurrency 1").await;
    let gate = rig.world.hold("script", |seen| seen.earlier == 0);
    rig.ada.script([]).await;
    rig.world.until_count("script", 1).await;
    rig.consumers_are(0).await;
    let purged = rig.ada.script([]).await;
    eventually!(rig.count("outbox").await == 0);
    assert!(channel.queue_purge(queue.as_str().into(), Default::default()).await.unwrap() > 0);
    gate.open();
    rig.ada.output(&purged).await;
    drop(worker);
    rig.consumers_are(0).await;

    let _worker = rig.worker(NO_POLL).await;
    rig.consumers_are(1).await;
    channel.queue_delete(queue.as_str().into(), Default::default()).await.unwrap();
    rig.ada.output(&rig.ada.script([]).await).await;
}

#[tokio::test]
async fn a_publisher_that_hangs_holds_up_no_request_and_duplicates_run_nothing_twice() {
    let rig = Rig::new(BASICS).await;
    let proxy = Proxy::before(&rig.amqp_url).await;
    let api = rig.launch("api --listen 127.0.0.1:0").broker(&proxy.url).start().await;
    let (ada, _worker) = (rig.ada.at(api.url()), rig.worker(NO_POLL).await);
    ada.output(&ada.script([]).await).await;
    eventually!(rig.count("outbox").await == 0);

    proxy.hold_replies();
    for _ in 0..10 {
        ada.script([call("read", json!({}))]).await;
    }
    eventually!(api.log().contains("no answer in time"));
    assert_eq!(rig.count("outbox WHERE body LIKE '%wake_up%'").await, 10, "unconfirmed rows are kept");
    proxy.mend();
    let _reaper = rig.reaper().await;
    rig.all_ended().await;
    eventually!(rig.count("outbox").await == 0);
    assert_eq!((rig.world.count("read"), rig.world.count("script")), (10, 21));
}

/// The test broker closes a channel whose delivery has gone unacknowledged for three seconds.
#[tokio::test]
async fn no_delivery_is_held_through_a_long_step_a_retry_or_an_approval() {
    let rig = Rig::new(BASICS).await;
    let long = Duration::from_secs(5);
    rig.world.on("read", move |seen| async move {
        tokio::time::sleep(long * (1 - seen.earlier as u32)).await;
        if seen.earlier == 0 { Reply::status(429, json!({})).header("retry-after", "5") } else { Reply::ok(json!({})) }
    });
    let fleet = rig.fleet(1, NO_POLL).await;
    rig.consumers_are(1).await;
    let (approved, retried) =
        (rig.ada.script([call("write", json!({}))]).await, rig.ada.script([call("read", json!({}))]).await);
    rig.ada.output(&retried).await;
    rig.ada.approve(&approved).await;
    rig.ada.output(&approved).await;
    assert_eq!((rig.world.count("script"), rig.world.count("read"), rig.world.count("write")), (4, 2, 1));
    assert!(!fleet[0].log().contains("RabbitMQ"), "{}", fleet[0].log());
}

#[tokio::test]
async fn garbage_on_the_queue_is_set_aside_once() {
    let rig = Rig::new(BASICS).await;
    let worker = rig.worker(NO_POLL).await;
    rig.consumers_are(1).await;
    let ((_connection, channel), queue) = (rig.channel().await, format!("{}.work.default", rig.namespace));
    channel
        .basic_publish("".into(), queue.into(), Default::default(), b"\xff not json", Default::default())
        .await
        .unwrap();
    eventually!(rig.queue("dead").await == Some((1, 0)));
    rig.ada.output(&rig.ada.script([]).await).await;
    assert_eq!(worker.log().matches("dead-letter queue").count(), 1);
}

#[tokio::test]
async fn an_outbox_row_that_commits_late_is_not_skipped() {
    let rig = Rig::new(BASICS).await;
    let (mut events, _reaper) = (rig.published("task.cancelled").await, rig.reaper().await);
    let (late, prompt) = (rig.ada.script([]).await, rig.ada.script([]).await);
    // The test's store has no relay, so its rows are the reaper's. The first one's commit waits for this lock.
    let mut blocker = rig.connect().await;
    sqlx::query("SELECT pg_advisory_lock(7)").execute(&mut blocker).await.unwrap();
    rig.sql(&format!(
        "CREATE FUNCTION dawdle() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN PERFORM pg_advisory_xact_lock(7); RETURN NULL; END';
         CREATE CONSTRAINT TRIGGER dawdle AFTER INSERT ON outbox DEFERRABLE INITIALLY DEFERRED FOR EACH ROW
         WHEN (NEW.body LIKE '%{late}%') EXECUTE FUNCTION dawdle()"
    ))
    .await;
    let ada = rig.store.authenticate(&rig.ada.key).await.unwrap().unwrap().principal;
    let overtake = async {
        eventually!(rig.count("pg_locks WHERE locktype = 'advisory' AND objid = 7 AND NOT granted").await == 1);
        rig.ada.act(&prompt, "cancel").await.expect(200);
        eventually!(!events.borrow_and_update().is_empty());
        drop(blocker);
    };
    let (cancelled, ()) = tokio::join!(rig.store.cancel(&ada, late.parse().unwrap()), overtake);
    cancelled.unwrap().unwrap();
    eventually!(events.borrow().iter().any(|event| event["data"]["id"] == late));
    assert_eq!(events.borrow()[0]["data"]["id"], prompt);
}

#[tokio::test]
async fn a_listeners_queue_that_refuses_events_holds_up_no_wake_up_and_gets_them_later() {
    let rig = Rig::new(BASICS).await;
    let fleet = rig.fleet(1, "--poll 10m --slice 0s").await;
    rig.consumers_are(1).await;
    let ((_connection, channel), mut full) = (rig.channel().await, lapin::types::FieldTable::default());
    full.insert("x-max-length".into(), lapin::types::AMQPValue::LongInt(0));
    full.insert("x-overflow".into(), lapin::types::AMQPValue::LongString("reject-publish".into()));
    let [queue, exchange] = ["full", "events"].map(|name| format!("{}.{name}", rig.namespace));
    channel.queue_declare(queue.clone().into(), lapin::options::QueueDeclareOptions::durable(), full).await.unwrap();
    channel
        .queue_bind(queue.clone().into(), exchange.into(), "#".into(), Default::default(), Default::default())
        .await
        .unwrap();

    rig.ada
        .submit_many(30, json!({"agent": "script", "input": {"script": vec![json!({"type": "continue"}); 3]}}))
        .await;
    rig.all_ended().await;
    eventually!(rig.count("outbox WHERE body NOT LIKE '%task.succeeded%'").await == 0);
    assert_eq!(rig.count("outbox").await, 30);
    assert!(fleet.iter().all(|process| !process.log().contains("cannot use RabbitMQ")));
    channel.queue_delete(queue.into(), Default::default()).await.unwrap();
    eventually!(rig.count("outbox").await == 0);
}

#[tokio::test]
async fn a_subscription_that_is_granted_after_its_deadline_leaves_no_consumer_behind() {
    /// The class and method of `basic.consume`, and its reserved field.
    const CONSUME: &str = "\0<\0\x14\0\0";
    let rig = Rig::new(BASICS).await;
    let proxy = Proxy::before(&rig.amqp_url).await;
    let sprung = proxy.arm(&[CONSUME], Trap::DelayReply(Duration::from_secs(6)));
    let worker = rig.launch("worker --poll 10m").broker(&proxy.url).start().await;
    sprung.await;
    eventually!(worker.log().contains("is back for wake-ups"));
    rig.consumers_are(1).await;
    for _ in 0..4 {
        rig.ada.output(&rig.ada.script([]).await).await;
    }
}
