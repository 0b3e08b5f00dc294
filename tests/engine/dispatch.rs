//! A write with a standing approval is dispatched from memory, and only if nothing that it rests on has changed.

use sqlx::Executor;

use crate::support::*;

const DEFINITIONS: &str = "
allowances: {each: {max: 10, window: 1d, over: deny}}
tools:
  auto: {risk: R2, permission: use, http: {url: WORLD/auto}, approval: {auto: true}}
  keyed:
    risk: R2
    http: {url: WORLD/keyed}
    approval: {auto: true}
    business_key: args.order
    draws: {each: {amount: '4', key: args.customer}}
agents:
  script: {planner: {http: {url: WORLD/script}}, tools: [auto, keyed]}
";

fn keyed(order: u32, customer: &str) -> (&'static str, Value) {
    ("keyed", json!({"order": order, "customer": customer}))
}

#[tokio::test]
async fn a_dispatch_shares_the_commit_of_the_decision_or_the_result_before_it() {
    let rig = Rig::new(DEFINITIONS).await;
    let _worker = rig.worker("").await;
    let id = rig
        .ada
        .script([calls([("auto", json!({})), keyed(1, "c"), keyed(2, "c"), keyed(2, "d"), keyed(3, "c")])])
        .await;
    let seen = rig.ada.output(&id).await;
    assert_eq!(pluck(&seen, "/error/code"), json!([null, null, null, "idempotency_conflict", "allowance_exceeded"]));
    let commits = "SELECT string_agg(type, ' ' ORDER BY seq) FROM events
        WHERE type IN ('step.decided', 'call.dispatched', 'call.settled') GROUP BY xmin::text ORDER BY min(seq) LIMIT 3";
    let after_a_result = "call.settled call.dispatched";
    assert_eq!(rig.sql(commits).await, ["step.decided call.dispatched", after_a_result, after_a_result]);
    assert_eq!((rig.world.writes().len(), rig.sql("SELECT used FROM allowance_sums").await), (3, vec!["8".into()]));
    assert_eq!(rig.count("business_keys WHERE outcome IS NOT NULL").await, 2);
    assert_eq!(rig.count("draws WHERE isfinite(ages_from)").await, 2);
    rig.check().await;
}

#[tokio::test]
async fn what_changes_while_the_planner_thinks_stops_the_write() {
    let rig = Rig::new(DEFINITIONS).await;
    // So that no heartbeat is likely to bring the news first.
    let _worker = rig.worker("--lease 10m").await;
    for (change, status) in [("pause", "paused"), ("grants", "succeeded"), ("catalog", "in_review")] {
        let (gate, asked) = (rig.world.hold("script", |_| true), rig.world.count("script"));
        let id = rig.ada.script([call("auto", json!({}))]).await;
        rig.world.until_count("script", asked + 1).await;
        match change {
            "pause" => drop(rig.ada.act(&id, "pause").await.expect(200)),
            "grants" => drop(rig.user("acme", "ada", "member", "").await),
            _ => rig.apply("tools: {auto: {risk: R2, http: {url: WORLD/auto}}}").await,
        }
        gate.open();
        rig.ada.until(&id, status).await;
        assert_eq!(rig.world.count("auto"), 0, "{change}");
    }
}

#[tokio::test]
async fn a_sum_that_someone_keeps_locked_holds_up_only_the_writes_that_share_it() {
    let rig = Rig::new(DEFINITIONS).await;
    let _worker = rig.worker("").await;
    rig.ada.output(&rig.ada.script([calls([keyed(1, "c")])]).await).await;
    let mut holder = rig.connect().await;
    holder.execute("BEGIN; SELECT FROM allowance_sums FOR UPDATE").await.unwrap();
    let held_up = rig.ada.script([calls([keyed(2, "c")])]).await;
    eventually!(rig.ada.calls(&held_up).await[0]["state"] == "ready");
    assert_eq!(rig.ada.output(&rig.ada.script([calls([keyed(3, "d")])]).await).await[0]["status"], "succeeded");
    assert_eq!(rig.world.count("keyed"), 2);
    holder.execute("ROLLBACK").await.unwrap();
    assert_eq!((rig.ada.output(&held_up).await[0]["status"].take(), rig.world.count("keyed")), (json!("succeeded"), 3));
}

#[tokio::test]
async fn a_dispatch_that_the_database_keeps_refusing_counts_as_a_lost_lease() {
    let rig = Rig::new(DEFINITIONS).await;
    rig.sql("ALTER TABLE draws ADD CHECK (false)").await;
    let _fleet = rig.fleet(1, "--lease 2s").await;
    let id = rig.ada.script([calls([keyed(1, "c")])]).await;
    eventually!(rig.ada.count_events(&id, "lease.lost").await == 1);
    assert!(rig.world.count("script") <= 2 && rig.world.count("keyed") == 0, "{}", rig.world.count("script"));
}

#[tokio::test]
async fn a_dispatch_that_waits_for_its_batch_does_not_outlast_the_deadline() {
    let rig = Rig::new(DEFINITIONS).await;
    let (_worker, gate) = (rig.worker("").await, rig.world.hold("script", |_| true));
    let task = json!({"agent": "script", "input": {"script": [call("auto", json!({}))]}, "budget": {"deadline": "2s"}});
    let id = rig.ada.submit_with(task).await;
    eventually!(rig.world.count("script") == 1 || rig.count("reviews").await == 1);
    let mut holder = rig.connect().await;
    holder.execute("BEGIN; LOCK TABLE calls IN SHARE MODE").await.unwrap();
    gate.open();
    eventually!(rig.count("tasks WHERE created_at < now() - interval '2 seconds'").await == 1);
    holder.execute("ROLLBACK").await.unwrap();
    rig.ada.until(&id, "in_review").await;
    assert_eq!(rig.world.count("auto"), 0);
}
