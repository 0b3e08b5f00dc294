//! What one tenant does costs another nothing, and lines keep their order.

use std::sync::Arc;

use tokio::sync::Semaphore;

use crate::support::*;

/// The route answers one request for each permit that is added.
fn one_by_one(world: &World, route: &str) -> Arc<Semaphore> {
    let permits = Arc::new(Semaphore::new(0));
    let given = permits.clone();
    world.on(route, move |_| {
        let permits = given.clone();
        async move { (permits.acquire().await.unwrap().forget(), Reply::ok(json!({}))).1 }
    });
    permits
}

fn reading(priority: i32) -> Value {
    json!({"agent": "script", "priority": priority, "input": {"script": [call("read", json!({}))]}})
}

#[tokio::test]
#[ignore = "slow; scripts/test-slow runs it"]
async fn a_long_filter_is_refused_or_done_and_costs_no_lease() {
    let filter = "{id: wanted, for_each: input.all, if: '!(item in input.gone)', set: '${{ item }}'}";
    let rig = Rig::alone(BASICS).await;
    rig.apply(&format!(
        "agents: {{mail: {{planner: {{workflow: [{filter}, {{finish: '${{{{ size(steps.wanted) }}}}'}}]}}}}}}"
    ))
    .await;
    let (gate, olga) = (rig.world.hold("auto", |_| true), rig.user("other", "olga", "member", "").await);
    let _fleet = tokio::join!(rig.launch("worker --lease 3s").env("TOKIO_WORKER_THREADS", "1").start(), rig.reaper());
    let writer = rig.ada.script([call("auto", json!({}))]).await;
    rig.world.until_count("auto", 1).await;

    let input = |count: usize| {
        let names = |from: usize| (from..from + count).map(|n| format!("c{n}")).collect::<Vec<_>>();
        json!({"all": names(0), "gone": names(count / 2)})
    };
    let long = olga.submit_many(2, json!({"agent": "mail", "input": input(20_000)})).await;
    assert_eq!(olga.output(&olga.submit("mail", input(200)).await).await, 100);
    for id in long {
        let task = olga.until(&id, "failed").await;
        assert!(text(&task["reason"]["message"]).contains("too costly"), "{}", task["reason"]);
    }
    gate.open();
    assert_eq!(rig.ada.output(&writer).await[0]["status"], "succeeded");
    assert_eq!(rig.count("events WHERE type = 'lease.lost'").await, 0);
}

#[tokio::test]
async fn tenants_take_turns_at_a_tools_slots_whatever_their_priority_and_each_waiter_parks_once() {
    let rig = Rig::new(BASICS).await;
    rig.apply("tools: {read: {risk: R0, http: {url: WORLD/read}, max_concurrency: 1, timeout: 5m}}").await;
    let (permits, _fleet) = (one_by_one(&rig.world, "read"), rig.fleet(2, "").await);
    rig.ada.submit_many(30, reading(100)).await;
    eventually!(rig.count("tasks WHERE waits_for IS NOT NULL").await == 29);
    rig.user("small", "bob", "member", "").await.submit_many(3, reading(-100)).await;
    eventually!(rig.count("tasks WHERE waits_for IS NOT NULL").await == 32);

    permits.add_permits(33);
    rig.all_ended().await;
    let reads = rig.world.seen("read");
    let small: Vec<_> = (0..33).filter(|n| reads[*n].header("leasehold-tenant") == "small").collect();
    assert!(small == [1, 3, 5] || small == [2, 4, 6], "{small:?}");
    assert_eq!(rig.count("events WHERE type = 'task.parked'").await, 32);
}

#[tokio::test]
#[ignore = "slow; scripts/test-slow runs it"]
async fn tenants_take_turns_at_a_rate() {
    let rig = Rig::new(BASICS).await;
    rig.apply("tools: {read: {risk: R0, http: {url: WORLD/read}, rate_limit: 4/s}}").await;
    let (_fleet, bob) = (rig.fleet(1, "").await, rig.user("small", "bob", "member", "").await);
    rig.ada.submit_many(400, reading(100)).await;
    eventually!(rig.count("tasks WHERE step = 0").await == 0 && rig.count("tasks WHERE status = 'running'").await < 20);
    bob.output(&bob.submit_with(reading(0)).await).await;
    assert!(rig.count("tasks WHERE waits_for IS NOT NULL").await > 200, "it did not wait for the backlog");
}

#[tokio::test]
async fn tasks_under_one_key_start_in_the_order_submitted() {
    let rig = Rig::new(BASICS).await;
    let submit = async |numbers: std::ops::Range<i32>| {
        for n in numbers {
            rig.ada
                .submit_with(json!({"agent": "script", "concurrency_key": "k", "priority": n % 7, "input": n}))
                .await;
        }
    };
    submit(0..20).await;
    let _fleet = rig.fleet(3, "").await;
    submit(20..40).await;
    rig.all_ended().await;
    let started: Vec<_> = rig.world.seen("script").into_iter().map(|seen| seen.json["task"]["input"].clone()).collect();
    assert_eq!(started, (0..40).collect::<Vec<_>>());
    assert!(rig.count("events WHERE type = 'task.parked'").await <= 40);
}

#[tokio::test]
async fn a_tenant_gets_a_slot_while_anothers_calls_hang_in_all_of_them() {
    let rig = Rig::new(BASICS).await;
    rig.apply("tools: {read: {risk: R0, http: {url: WORLD/read}, timeout: 10m}}").await;
    let _never = one_by_one(&rig.world, "read");
    rig.ada.submit_many(40, reading(100)).await;
    let (_fleet, bob) = (rig.fleet(1, "--concurrency 16").await, rig.user("small", "bob", "member", "").await);
    rig.world.until_count("read", 16).await;
    for id in bob.submit_many(3, json!({"agent": "script"})).await {
        bob.output(&id).await;
    }
    assert_eq!(rig.world.count("read"), 16);
}
