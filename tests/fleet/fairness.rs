//! Who goes first, and the limits that the whole fleet shares.

use std::{
    sync::{
        Arc,
        atomic::{AtomicUsize, Ordering::SeqCst},
    },
    time::Duration,
};

use crate::support::*;

/// Counts the requests that a route has open at once. One whose sender has hung up is no longer open.
#[derive(Default)]
struct Overlap {
    open: AtomicUsize,
    most: AtomicUsize,
}

struct Open(Arc<Overlap>);

impl Drop for Open {
    fn drop(&mut self) {
        self.0.open.fetch_sub(1, SeqCst);
    }
}

/// A request whose target holds "hang" is never answered, and one with "fail" gets a 400.
fn count_overlap(world: &World, route: &str) -> Arc<Overlap> {
    let overlap = Arc::new(Overlap::default());
    let counted = overlap.clone();
    world.on(route, move |seen| {
        counted.most.fetch_max(counted.open.fetch_add(1, SeqCst) + 1, SeqCst);
        let open = Open(counted.clone());
        async move {
            tokio::time::sleep(if seen.target.contains("hang") { PATIENCE } else { Duration::from_millis(30) }).await;
            drop(open);
            Reply::status(if seen.target.contains("fail") { 400 } else { 200 }, json!({}))
        }
    });
    overlap
}

#[tokio::test]
#[ignore = "slow; scripts/test-slow runs it"]
async fn a_tenant_with_5000_queued_tasks_does_not_keep_another_waiting() {
    let rig = Rig::alone(BASICS).await;
    let slots = Arc::new(tokio::sync::Semaphore::new(0));
    let freed = slots.clone();
    rig.world.on("script", move |seen| {
        let slots = freed.clone();
        async move { (slots.acquire().await.unwrap().forget(), Reply::scripted(&seen)).1 }
    });
    for _ in 0..5 {
        rig.ada.submit_many(1000, json!({"agent": "script", "priority": 100})).await;
    }
    let _fleet = rig.fleet(2, "--concurrency 4").await;
    rig.world.until_count("script", 8).await;
    rig.user("small", "bob", "member", "").await.script([]).await;
    slots.add_permits(1);
    rig.world.until_count("script", 9).await;
    assert_eq!(rig.world.seen("script")[8].header("leasehold-tenant"), "small", "it gets the first slot that is freed");
}

#[tokio::test]
async fn tenants_take_turns_and_within_one_priority_and_then_age_decide() {
    let rig = Rig::new(BASICS).await;
    for (tenant, priorities) in [("a", &[0, 5, 0, -1][..]), ("b", &[9]), ("c", &[0, 1])] {
        let user = rig.user(tenant, "u", "member", "").await;
        for (n, priority) in priorities.iter().enumerate() {
            user.submit_with(json!({"agent": "script", "priority": priority, "input": format!("{tenant}{n}")})).await;
        }
    }
    let inputs = |leases: Vec<leasehold_store::Lease>| {
        leases.iter().map(|lease| lease.snapshot().task.spec.input.parse()).collect::<Value>()
    };
    assert_eq!(inputs(rig.claim(4).await), json!(["a1", "b0", "c1", "a0"]));
    assert_eq!(inputs(rig.claim(9).await), json!(["a2", "c0", "a3"]));
    // The statement records a claim as the domain would have.
    rig.check().await;
}

#[tokio::test]
async fn a_worker_takes_only_from_its_queues() {
    let rig =
        Rig::new("agents: {plain: {planner: {workflow: []}}, heavy: {planner: {workflow: []}, queue: gpu}}").await;
    let _plain = rig.worker("").await;
    let heavy = rig.ada.submit("heavy", json!({})).await;
    rig.ada.output(&rig.ada.submit("plain", json!({})).await).await;
    assert_eq!(rig.ada.task(&heavy).await["status"], "queued");
    let _both = rig.worker("--queue other,gpu --poll 10m").await;
    rig.ada.output(&heavy).await;
    rig.ada.output(&rig.ada.submit("heavy", json!({})).await).await;
    assert_eq!(rig.count("throttles").await, 0, "tasks without a limit never meet one");
}

#[tokio::test]
#[ignore = "slow; scripts/test-slow runs it"]
async fn a_limit_of_one_is_never_two_at_the_receiver_however_the_holder_ends() {
    for limit in ["concurrency_key", "tool", "tenant"] {
        let rig = Rig::new(BASICS).await;
        let slots = if limit == "tool" { "max_concurrency: 1" } else { "" };
        rig.apply(&format!(
            "tools: {{read: {{risk: R0, http: {{url: WORLD/read}}, timeout: 4s, retry: {{max_attempts: 1}}, {slots}}}}}"
        ))
        .await;
        if limit == "tenant" {
            rig.launch("tenant set --tenant acme --max-running 1").ok().await;
        }
        let key = (limit == "concurrency_key").then_some("customer 7");
        let task = |how: &str| json!({"agent": "script", "concurrency_key": key, "input": {"script": [call("read", json!({"how": how}))]}});
        let (overlap, mut fleet) = (count_overlap(&rig.world, "read"), rig.fleet(2, "--lease 3s").await);

        for ending in ["cancel", "timeout", "failure", "crash"] {
            let before = rig.world.count("read");
            let holder = rig.ada.submit_with(task(if ending == "failure" { "fail" } else { "hang" })).await;
            rig.world.until_count("read", before + 1).await;
            let next = rig.ada.submit_many(3, task("quick")).await;
            if ending == "crash" {
                rig.ada.waiting_for(&next[2], "concurrency_limit").await;
                fleet.clear();
            }
            if ["cancel", "crash"].contains(&ending) {
                rig.ada.act(&holder, "cancel").await.expect(200);
            }
            if fleet.is_empty() {
                fleet = rig.fleet(2, "").await;
            }
            for id in next {
                // With `max_attempts: 1`, a wait that counted as a try would have made a dead letter.
                assert_eq!(rig.ada.output(&id).await[0]["status"], "succeeded", "{limit} {ending}");
            }
        }
        assert_eq!((overlap.most.load(SeqCst), rig.world.count("read")), (1, 16), "{limit}");
        eventually!((rig.store.tidy_throttles().await.unwrap(), rig.count("throttles").await == 0).1);
    }
}

#[tokio::test]
async fn writes_and_models_are_limited_too_and_a_lifted_limit_frees_those_who_wait() {
    let rig = Rig::new(BASICS).await;
    let tool = |limit| {
        format!("tools: {{auto: {{risk: R2, http: {{url: 'WORLD/auto/{{how}}'}}, approval: {{auto: true}}, {limit}}}}}")
    };
    let model = "models: {m: {api: openai-chat, base_url: WORLD/model, name: m, max_concurrency: 2}}";
    rig.apply(&format!(
        "{}\n{model}\nagents: {{bot: {{planner: {{model: m}}, retry: {{max_attempts: 1}}}}}}",
        tool("max_concurrency: 1")
    ))
    .await;
    let (writes, models, _fleet) =
        (count_overlap(&rig.world, "auto"), count_overlap(&rig.world, "model"), rig.fleet(2, "").await);
    let write = |how| json!({"agent": "script", "input": {"script": [call("auto", json!({"how": how}))]}});
    rig.ada.submit_many(8, write("quick")).await;
    rig.all_ended().await;
    rig.ada.submit_many(8, json!({"agent": "bot"})).await;
    eventually!(rig.count("reviews").await == 8);
    assert_eq!((writes.most.load(SeqCst), rig.world.count("auto"), rig.world.count("model")), (1, 8, 8));
    assert!(models.most.load(SeqCst) <= 2);

    rig.ada.submit_many(4, write("hang")).await;
    eventually!(rig.count("tasks WHERE waits_for IS NOT NULL").await == 3);
    rig.apply(&tool("")).await;
    eventually!(writes.open.load(SeqCst) == 4);
}

#[tokio::test]
async fn a_rate_limit_holds_across_workers_and_parks_those_whose_turn_is_far() {
    let rig = Rig::new(BASICS).await;
    rig.apply("tools: {read: {risk: R0, http: {url: WORLD/read}, rate_limit: 2/s, retry: {max_attempts: 1}}}").await;
    let (_fleet, started) = (rig.fleet(2, "--concurrency 6").await, std::time::Instant::now());
    rig.ada.submit_many(10, json!({"agent": "script", "input": {"script": [call("read", json!({}))]}})).await;
    rig.all_ended().await;
    let reads = rig.world.seen("read");
    assert!(
        reads.len() == 10 && (0..).zip(&reads).all(|(n, read)| read.at - started >= Duration::from_millis(490) * n)
    );
    assert!(rig.count("events WHERE type = 'task.parked' AND data LIKE '%rate_limit%until%'").await > 0);
}

#[tokio::test]
async fn changing_one_quota_leaves_the_other() {
    let rig = Rig::new(BASICS).await;
    let set = async |flags: &str| {
        let printed = rig.launch(&format!("tenant set --tenant acme --json {flags}")).ok().await;
        serde_json::from_str::<Value>(&printed).unwrap()
    };
    assert_eq!(set("--max-running 3").await, json!({"max_running": 3, "max_queued": null}));
    assert_eq!(set("--max-queued 0").await, json!({"max_running": 3, "max_queued": 0}));
    assert_eq!(set("--max-running none").await, json!({"max_running": null, "max_queued": 0}));
    rig.ada.post("/v1/tasks", json!({"agent": "script"})).await.refused(429, "quota_exceeded");
    assert_eq!(set("--max-queued none").await, json!({"max_running": null, "max_queued": null}));
    rig.ada.post("/v1/tasks", json!({"agent": "script"})).await.expect(202);
}

#[tokio::test]
async fn a_tenants_queue_is_bounded_at_intake() {
    let rig = Rig::new(BASICS).await;
    rig.launch("tenant set --tenant acme --max-queued 5").ok().await;
    let submit = async |key: String| {
        rig.ada.send("POST", "/v1/tasks", &[("idempotency-key", &key)], r#"{"agent": "script"}"#).await
    };
    let first = submit("first".into()).await.expect(202);
    rig.ada
        .post("/v1/tasks/batch", json!({"tasks": vec![json!({"agent": "script"}); 5]}))
        .await
        .refused(429, "quota_exceeded");
    let answers = futures::future::join_all((0..20).map(|n| submit(n.to_string()))).await;
    assert_eq!((answers.iter().filter(|answer| answer.status == 429).count(), rig.count("tasks").await), (16, 5));
    assert_eq!(submit("first".into()).await.expect(202)["id"], first["id"]);
    rig.user("other", "bob", "member", "").await.script([]).await;
    rig.ada.act(text(&first["id"]), "cancel").await.expect(200);
    submit("later".into()).await.expect(202);
    rig.ada.act(text(&first["id"]), "fork").await.refused(429, "quota_exceeded");
}
