//! The link to Postgres breaks, hangs and loses replies, and its tables bloat.

use crate::support::*;

#[tokio::test]
async fn a_late_database_is_waited_for_and_named_without_its_password() {
    let rig = Rig::new(BASICS).await;
    let proxy = Proxy::before(&rig.database_url).await;
    proxy.cut();
    let worker = rig.launch("worker").database(&proxy.url.replace('@', ":hunter2@")).spawn();
    eventually!(worker.log().contains("cannot reach Postgres at 127.0.0.1"));
    let id = rig.ada.script([]).await;
    proxy.mend();
    rig.ada.output(&id).await;
    assert!(!worker.log().contains("hunter2"));

    for (command, url) in
        [("migrate", "postgres://u:hunter2@host:port/db"), ("worker --amqp-url amqp://u:hunter2@[", &rig.database_url)]
    {
        let (code, _, said) = Launch::new(command).database(url).run().await;
        assert!(code == 1 && said.contains("URL is not valid") && !said.contains("hunter2"), "{said}");
    }
}

#[tokio::test]
async fn an_outage_is_a_503_and_ends_by_itself() {
    let rig = Rig::new(BASICS).await;
    let proxy = Proxy::before(&rig.database_url).await;
    let api = rig.launch("api --listen 127.0.0.1:0").database(&proxy.url).start().await;
    let ada = rig.ada.at(api.url());
    ada.script([]).await;
    proxy.cut();
    ada.post("/v1/tasks", json!({"agent": "script"})).await.refused(503, "database_unavailable");
    ada.try_get("/readyz").await.refused(503, "database_unavailable");
    assert_eq!(ada.try_get("/healthz").await.status, 200);
    proxy.mend();
    ada.script([]).await;
    assert_eq!(rig.count("tasks").await, 2);
}

#[tokio::test]
async fn connections_that_go_silent_are_discarded_and_work_resumes() {
    let rig = Rig::new(BASICS).await;
    let (proxy, gate) = (Proxy::before(&rig.database_url).await, rig.world.hold("read", |_| true));
    let start = async |command| rig.launch(command).database(&proxy.url).start().await;
    let (api, _worker, _reaper) = tokio::join!(start("api --listen 127.0.0.1:0"), start("worker"), start("reaper"));
    let ada = rig.ada.at(api.url());
    let ids = ada.submit_many(5, json!({"agent": "script", "input": {"script": [call("read", json!({}))]}})).await;
    rig.world.until_count("read", 5).await;

    let before = proxy.connections();
    proxy.silence_existing();
    gate.open();
    let later = ada.script([]).await;
    for id in ids.iter().chain([&later]) {
        ada.output(id).await;
    }
    assert!(proxy.connections() > before);
    rig.check().await;
}

#[tokio::test]
async fn a_commit_whose_reply_is_lost_is_recognised() {
    let rig = Rig::new(BASICS).await;
    let proxy = Proxy::before(&rig.database_url).await;
    let api = rig.launch("api --listen 127.0.0.1:0").database(&proxy.url).start().await;
    let ada = rig.ada.at(api.url());

    let sprung = proxy.arm(&["task.submitted"], Trap::LoseReply);
    let id = ada.script([json!({"type": "continue"}), call("write", json!({})), call("read", json!({}))]).await;
    sprung.await;
    assert_eq!(rig.count("tasks").await, 1);

    // With so long a lease and no reaper, only the worker itself can find what it has claimed.
    let (first_step, third_step) =
        (rig.world.hold("script", |seen| seen.earlier == 0), rig.world.hold("script", |seen| seen.earlier == 2));
    let sprung = proxy.arm(&["{\"worker\":"], Trap::LoseReply);
    let _worker = rig.launch("worker --lease 10m").database(&proxy.url).start().await;
    sprung.await;
    let sprung = proxy.arm(&["step.decided"], Trap::LoseReply);
    first_step.open();
    sprung.await;

    let review = ada.review(&id, "approval").await;
    rig.ada.act(&id, "pause").await.expect(200);
    let sprung = proxy.arm(&["review.closed"], Trap::LoseReply);
    ada.decide(&review, "approve", json!({})).await.expect(200);
    sprung.await;

    let sprung = proxy.arm(&["call.dispatched"], Trap::LoseReply);
    rig.ada.act(&id, "resume").await.expect(200);
    sprung.await;
    rig.world.until_count("script", 3).await;
    let sprung = proxy.arm(&["task.succeeded"], Trap::LoseReply);
    third_step.open();
    sprung.await;

    assert_eq!(pluck(&ada.output(&id).await, "/status"), json!(["succeeded", "succeeded"]));
    assert_eq!((rig.world.count("script"), rig.world.count("write"), rig.world.count("read")), (4, 1, 1));
    rig.check().await;
}

#[tokio::test]
async fn leases_that_expire_during_an_outage_are_recovered_after_it() {
    let rig = Rig::new(BASICS).await;
    let (proxy, gate) = (Proxy::before(&rig.database_url).await, rig.world.hold("script", |_| true));
    let (mut worker, reaper) =
        (rig.worker("--lease 2s").await, rig.launch("reaper").database(&proxy.url).start().await);
    rig.ada.submit_many(20, json!({"agent": "script"})).await;
    rig.world.until_count("script", 20).await;
    proxy.cut();
    worker.kill().await;
    eventually!(reaper.log().contains("trying again") && rig.count("tasks WHERE lease_expires_at < now()").await == 20);

    gate.open();
    let _worker = rig.worker("").await;
    proxy.mend();
    eventually!(rig.count("tasks WHERE status = 'succeeded'").await == 20);
    rig.check().await;
}

#[tokio::test]
async fn a_process_that_freezes_in_a_transaction_does_not_keep_its_task_locked() {
    let rig = Rig::new(BASICS).await;
    rig.apply("tools: {auto: {risk: R2, http: {url: WORLD/auto}, approval: {auto: true}, business_key: '1'}}").await;
    let proxy = Proxy::before(&rig.database_url).await;
    let sprung = proxy.arm(&["call.dispatched", "COMMIT"], Trap::Swallow);
    let frozen = rig.launch("worker --lease 2s").database(&proxy.url).start().await;
    let id = rig.ada.script([call("auto", json!({}))]).await;
    sprung.await;
    frozen.signal(rustix::process::Signal::STOP).await;

    let _fleet = rig.fleet(1, "").await;
    assert_eq!((rig.ada.output(&id).await[0]["status"].take(), rig.world.count("auto")), (json!("succeeded"), 1));
}

#[tokio::test]
async fn a_role_on_an_unmigrated_database_names_the_command_to_run() {
    let (_share, (_, url)) = (Share::some().await, empty_database().await);
    let (code, _, said) = Launch::new("worker").database(&url).run().await;
    assert!(code == 1 && said.contains("leasehold migrate"), "{said}");
    tokio::join!(Launch::new("migrate").database(&url).ok(), Launch::new("migrate").env("DATABASE_URL", &url).ok());
    assert_eq!(Launch::new("worker").database(&url).start().await.log().matches("found by polling").count(), 1);
}

/// The pages that a claim reads to find that nothing is queued.
async fn pages_of_an_empty_claim(rig: &Rig) -> u64 {
    let explain = format!(
        "SET plan_cache_mode = force_generic_plan; SET enable_seqscan = off;
         PREPARE claim (text, text, bigint, float8, bigint, uuid, text, text[], bigint) AS {};
         EXPLAIN (ANALYZE, BUFFERS, FORMAT JSON) EXECUTE claim ('default', '', 8, 15, 1, NULL, '', '{{}}', 1000000)",
        include_str!("../../shared/store/src/tasks/claim.sql")
    );
    let plan = serde_json::from_str::<Value>(&rig.sql(&explain).await[0]).unwrap()[0]["Plan"].take();
    ["Shared Hit Blocks", "Shared Read Blocks"].iter().map(|kind| plan[kind].as_u64().unwrap()).sum()
}

#[tokio::test]
async fn an_old_snapshot_slows_claims_within_a_bound_shows_in_metrics_and_clears() {
    const TASKS: u64 = 500;
    let rig = Rig::new("agents: {quick: {planner: {workflow: [{id: a, set: 1}, {id: b, set: 2}, {finish: 3}]}}}").await;
    let mut old = rig.connect().await;
    sqlx::raw_sql("BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT FROM tasks").execute(&mut old).await.unwrap();
    let reaper = rig.launch("reaper --metrics-listen 127.0.0.1:0").start().await;
    let mut worker = rig.worker("").await;
    rig.ada.submit_many(TASKS as usize, json!({"agent": "quick"})).await;
    rig.all_ended().await;
    worker.terminate().await;

    let held = pages_of_an_empty_claim(&rig).await;
    assert!(held <= 2 * TASKS, "{held} pages");
    let age = async || {
        let metrics = reaper.metrics().await;
        metrics
            .lines()
            .find_map(|line| line.strip_prefix("leasehold_oldest_snapshot_age_seconds ")?.parse::<f64>().ok())
    };
    eventually!(age().await > Some(1.0));

    drop(old);
    eventually!({
        rig.sql("VACUUM tasks").await;
        pages_of_an_empty_claim(&rig).await < held / 4
    });
    eventually!(age().await.is_some_and(|age| age < 1.0));
}

#[tokio::test]
async fn a_role_that_loses_postgres_halfway_through_its_start_goes_on_waiting() {
    let rig = &Rig::new(BASICS).await;
    let start = async |role, statement, trap| {
        let proxy = Proxy::before(&rig.database_url).await;
        let sprung = proxy.arm(&[statement], trap);
        let (process, ()) = tokio::join!(rig.launch(role).database(&proxy.url).start(), sprung);
        assert!(process.log().contains("trying again"), "{}", process.log());
        (process, proxy)
    };
    let ((api, _link), _worker, _reaper) = tokio::join!(
        start("api --listen 127.0.0.1:0", "FROM data_keys", Trap::LoseReply),
        start("worker", "oldest_format FROM compatibility", Trap::Swallow),
        start("reaper", "oldest_format FROM compatibility", Trap::LoseReply),
    );
    let ada = rig.ada.at(api.url());
    ada.output(&ada.script([]).await).await;
}
