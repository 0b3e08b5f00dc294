//! A write's reply settles it, though the worker's lease has ended or the worker is leaving.

use rustix::process::Signal;

use crate::support::*;

#[tokio::test]
async fn a_reply_held_through_a_database_outage_settles_its_write_and_closes_its_review() {
    let rig = Rig::new(BASICS).await;
    let (proxy, gate) = (Proxy::before(&rig.database_url).await, Gate::default());
    let held = gate.clone();
    rig.world.on("auto", move |seen| {
        let held = held.clone();
        async move { (held.pass().await, Reply::status(seen.json["status"].as_u64().unwrap() as u16, json!("r"))).1 }
    });
    let _fleet = tokio::join!(rig.launch("worker --lease 2s").database(&proxy.url).start(), rig.reaper());
    let mut ids = Vec::new();
    for status in [200, 400, 502] {
        ids.push(rig.ada.script([call("auto", json!({"status": status}))]).await);
    }
    rig.world.until_count("auto", 3).await;
    proxy.cut();
    let _other = rig.worker("").await;
    eventually!(rig.count("reviews WHERE kind = 'unknown_outcome'").await == 3);
    gate.open();
    proxy.mend();

    let paid = rig.ada.output(&ids[0]).await[0].take();
    assert_eq!((&paid["status"], &paid["result"]), (&json!("succeeded"), &json!("r")));
    assert_eq!(rig.ada.output(&ids[1]).await[0]["status"], "failed");
    // A 502 says nothing about the write, so that one stays with a person.
    assert_eq!(rig.sql("SELECT task_id FROM reviews WHERE status = 'open'").await, ids[2..]);
    assert_eq!((rig.world.count("auto"), rig.count("events WHERE type = 'call.late_reply'").await), (3, 2));
    rig.check().await;
}

#[tokio::test]
#[ignore = "slow; scripts/test-slow runs it"]
async fn with_default_settings_a_leaving_worker_waits_for_a_write_as_long_as_its_timeout() {
    let rig = Rig::new(BASICS).await;
    let (write, read) = (rig.world.hold("auto", |_| true), rig.world.hold("read", |seen| seen.earlier == 0));
    rig.apply(
        "tools:
  auto: {risk: R2, http: {url: WORLD/auto}, approval: {auto: true}, timeout: 5m}
  read: {risk: R0, http: {url: WORLD/read}, timeout: 5m}",
    )
    .await;
    let mut leaving = rig.worker("").await;
    let [writer, reader] =
        [rig.ada.script([call("auto", json!({}))]).await, rig.ada.script([call("read", json!({}))]).await];
    tokio::join!(rig.world.until_count("auto", 1), rig.world.until_count("read", 1));
    leaving.signal(Signal::TERM).await;
    eventually!(leaving.log().contains("handing tasks over"));

    // The read is given up when the drain ends.
    let _fleet = rig.fleet(1, "").await;
    rig.ada.output(&reader).await;
    leaving.assert_sound();
    [write, read].iter().for_each(Gate::open);
    assert_eq!(leaving.exit_code().await, 0);
    assert_eq!(rig.ada.output(&writer).await[0]["status"], "succeeded");
    assert_eq!((rig.world.count("auto"), rig.count("events WHERE type = 'call.uncertain'").await), (1, 0));
}

#[tokio::test]
async fn a_write_whose_dispatch_was_committed_unheard_before_an_outage_is_sent_after_it() {
    let rig = Rig::new(BASICS).await;
    let proxy = Proxy::before(&rig.database_url).await;
    let sprung = proxy.arm(&["call.dispatched"], Trap::WithholdReply);
    let _fleet = tokio::join!(rig.launch("worker --lease 2s").database(&proxy.url).start(), rig.reaper());
    let id = rig.ada.script([call("auto", json!({}))]).await;
    sprung.await;
    proxy.cut();
    rig.ada.review(&id, "unknown_outcome").await;
    assert_eq!(rig.world.count("auto"), 0);
    proxy.mend();
    assert_eq!((rig.ada.output(&id).await[0]["status"].take(), rig.world.count("auto")), (json!("succeeded"), 1));
}

#[tokio::test]
async fn a_result_and_the_next_dispatch_that_were_committed_unheard_trouble_nobody() {
    let rig = Rig::new(BASICS).await;
    let (proxy, gate) = (Proxy::before(&rig.database_url).await, rig.world.hold("auto", |seen| seen.earlier == 0));
    let worker = rig.launch("worker --lease 2s").database(&proxy.url).start().await;
    let id = rig.ada.script([calls([("auto", json!({"n": 1})), ("auto", json!({"n": 2}))])]).await;
    rig.world.until_count("auto", 1).await;
    let sprung = proxy.arm(&["call.dispatched"], Trap::WithholdReply);
    gate.open();
    sprung.await;
    assert_eq!(rig.count("events WHERE type = 'call.dispatched'").await, 2);
    proxy.cut();
    eventually!(worker.log().contains("stopped working"));
    proxy.mend();
    eventually!(rig.count("events WHERE type = 'call.late_reply'").await == 1);
    let _reaper = rig.reaper().await;
    assert_eq!(pluck(&rig.ada.output(&id).await, "/status"), json!(["succeeded", "succeeded"]));
    assert_eq!((rig.world.count("auto"), rig.count("reviews").await), (2, 0));
}
