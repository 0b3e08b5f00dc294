//! A small answer costs about as many pages with ten times the rows, and running totals agree with the tasks.

use std::collections::BTreeMap;

use crate::support::*;

/// Copies a task's rows. The copies are `first..=last` milliseconds older.
async fn copy(rig: &Rig, task: &str, (first, last): (u32, u32)) {
    for (table, key) in
        [("tasks", "id"), ("briefs", "task_id"), ("calls", "task_id"), ("reviews", "task_id"), ("audit", "task_id")]
    {
        let columns = format!(
            "SELECT attname || ' ' || atttypid::regtype FROM pg_attribute WHERE attrelid = '{table}'::regclass AND attnum > 0 ORDER BY attnum"
        );
        let values = rig.sql(&columns).await.into_iter().map(|column| match column.split_once(' ').unwrap() {
            (name @ ("id" | "task_id"), "uuid") => format!(
                "(lpad(to_hex(('x' || left(replace(o.{name}::text, '-', ''), 12))::bit(48)::bigint - n), 12, '0') || substr(o.{name}::text, 15))::uuid"
            ),
            ("idempotency_key", _) => "o.idempotency_key || n".into(),
            (name, _) => format!("o.\"{name}\""),
        });
        let values = values.collect::<Vec<_>>().join(", ");
        rig.sql(&format!(
            "WITH o AS MATERIALIZED (SELECT * FROM {table} WHERE {key} = '{task}')
             INSERT INTO {table} SELECT {values} FROM o, generate_series({last}, {first}, -1) n"
        ))
        .await;
    }
}

/// The pages that all statements read, while the request is answered.
async fn pages(rig: &Rig, user: &User, request: &str) -> u64 {
    let here = "(SELECT oid FROM pg_database WHERE datname = current_database())";
    let signed_in = user.send("POST", "/console/sign-in", &[], format!("key={}", user.key)).await;
    let cookie = signed_in.headers["set-cookie"].to_str().unwrap().split(';').next().unwrap();
    rig.sql(&format!("SELECT pg_stat_statements_reset(0, {here}, 0)")).await;
    let (method, body) = if request == "submit" { ("POST", r#"{"agent": "rare"}"#) } else { ("GET", "") };
    let reply =
        user.open(method, if body.is_empty() { request } else { "/v1/tasks" }, &[("cookie", cookie)], body).await;
    assert!(reply.status().is_success(), "{request}: {}", reply.status());
    reply.bytes().await.unwrap();
    let read = format!("SELECT sum(shared_blks_hit + shared_blks_read) FROM pg_stat_statements WHERE dbid = {here}");
    rig.sql(&read).await[0].parse().unwrap()
}

#[tokio::test]
#[ignore = "slow; scripts/test-slow runs it"]
async fn lists_quotas_stats_and_the_overview_read_no_more_with_ten_times_the_rows() {
    let rig = Rig::alone(BASICS).await;
    rig.apply("agents: {rare: {planner: {workflow: []}, queue: idle}}").await;
    let (mut worker, sam) = (rig.worker("").await, rig.user("small", "sam", "admin", "").await);
    let (bob, local) = (rig.user("acme", "bob", "member", "").await, rig.user("acme", "local", "admin", "").await);
    let mut originals = Vec::new();
    for (action, status) in [
        (call("auto", json!({})), "succeeded"),
        (json!({"type": "fail", "reason": "no"}), "failed"),
        (call("write", json!({})), "in_review"),
        (json!({"type": "sleep", "duration": "1h"}), "waiting"),
    ] {
        let id =
            rig.ada.submit_with(json!({"agent": "script", "labels": {"a": "1"}, "input": {"script": [action]}})).await;
        originals.push((rig.ada.until(&id, status).await, id).1);
    }
    worker.terminate().await;
    rig.launch("tenant set --tenant acme --max-queued 100").ok().await;
    rig.sql(&format!(
        "CREATE EXTENSION pg_stat_statements; ALTER DATABASE {} SET pg_stat_statements.track = top",
        rig.namespace
    ))
    .await;
    let api = rig.launch("api --listen 127.0.0.1:0").start().await;
    let users = [("operator", &rig.admin), ("admin", &local), ("member", &bob), ("small", &sam)];

    let (future, past) = ("2100-01-01T00:00:00Z", "2001-01-01T00:00:00Z");
    let filters = [
        (
            "/v1/tasks?limit=5&",
            format!(
                "x since={future} before={past} agent=rare status=refused status=succeeded status=running label=b label=a=1&label=b label=a=1 parent_id={}",
                originals[0]
            ),
        ),
        (
            "/v1/reviews?limit=5&",
            format!(
                "x status=open status=decided kind=dead_letter agent=rare reason=max_steps task_id={}",
                originals[0]
            ),
        ),
        ("/v1/audit?limit=5&", format!("x since={future} actor=nobody action=key.revoked task_id={}", originals[0])),
    ];
    let filtered = filters
        .iter()
        .flat_map(|(path, all)| all.split(' ').map(move |one| format!("{path}{}", one.trim_start_matches('x'))));
    let requests: Vec<_> =
        filtered.chain(["submit", "/v1/stats", "/console/overview", "/readyz"].map(Into::into)).collect();

    let mut read = BTreeMap::<_, Vec<u64>>::new();
    for range in [(1, 1200), (1201, 12_000)] {
        for task in &originals {
            copy(&rig, task, range).await;
        }
        while rig.store.fold_counts().await.unwrap() {}
        rig.sql("VACUUM ANALYZE").await;
        for ((name, user), request) in users.iter().flat_map(|user| requests.iter().map(move |it| (user, it))) {
            if *name != "member" || !request.contains("audit") {
                read.entry((name, request)).or_default().push(pages(&rig, &user.at(api.url()), request).await);
            }
        }
    }
    read.retain(|_, pages| pages[1] > 2 * pages[0] + 60);
    assert!(read.is_empty(), "{read:#?}");
}

#[tokio::test]
#[ignore = "slow; scripts/test-slow runs it"]
async fn running_totals_agree_with_the_tasks_before_and_after_they_are_folded() {
    let rig = Rig::new(BASICS).await;
    rig.world.answer("read", |_| Reply::status(400, json!({})));
    let _worker = rig.worker("").await;
    for (action, status) in [
        (calls([("read", json!({})), ("auto", json!({}))]), "succeeded"),
        (json!({"type": "fail", "reason": "no"}), "failed"),
        (json!({"type": "ask_user", "question": "Which?"}), "in_review"),
    ] {
        rig.ada.until(&rig.ada.script([action]).await, status).await;
    }
    let stats = async |user: &User| user.get("/v1/stats").await["items"][0].take();
    let exact = stats(&rig.ada).await;
    assert_eq!(exact["approximate"], false);
    for task in rig.sql("SELECT id FROM tasks WHERE finished_at IS NULL").await {
        copy(&rig, &task, (1, 1000)).await;
    }

    for _ in ["new", "folded"] {
        for user in [&rig.ada, &rig.admin] {
            let counted = stats(user).await;
            let figures = ["approximate", "tasks", "ended", "succeeded", "calls", "failed_calls", "interventions"];
            assert_eq!(json!(figures.map(|name| &counted[name])), json!([true, 1003, 2, 1, 2, 1, 1001]));
            let seconds = |stats: &Value| stats["p95_seconds"].as_f64().unwrap();
            assert!((seconds(&counted) / seconds(&exact) - 1.0).abs() < 0.12, "{counted} {exact}");
        }
        while rig.store.fold_counts().await.unwrap() {}
    }
    assert_eq!(rig.count("new_counts").await, 0);
}
