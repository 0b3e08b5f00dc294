//! What is kept about the past: the audit trail, stats, export, erasure and retention.

use crate::support::*;

#[tokio::test]
async fn the_audit_trail_says_who_did_or_was_refused_what_and_cannot_be_changed() {
    let rig = Rig::new(BASICS).await;
    let _worker = rig.worker("").await;
    let id =
        rig.ada.script([call("pay", json!({"cents": 501})), call("pay", json!({"cents": 5, "to": "private"}))]).await;
    let review = rig.ada.review(&id, "approval").await;
    rig.ada.decide(&review, "approve", json!({})).await.refused(403, "forbidden");
    rig.rex.approve(&id).await;
    rig.ada.output(&id).await;
    rig.ada.get(&format!("/v1/tasks/{id}/export")).await;
    rig.ada.send("DELETE", &format!("/v1/tasks/{id}"), &[], "").await.expect(204);

    let trail = rig.admin.get(&format!("/v1/audit?task_id={id}")).await["items"].take();
    let line = |entry: &Value| {
        format!("{} {} {}", text(&entry["action"]), text(&entry["outcome"]), entry["actor"].as_str().unwrap_or("-"))
    };
    let expected = [
        "task.submitted done ada",
        "call.settled refused -",
        "review.closed done rex",
        "call.approved done rex",
        "call.dispatched done -",
        "call.settled done -",
        "task.exported done ada",
        "task.erased done ada",
    ];
    assert_eq!(trail.as_array().unwrap().iter().rev().map(line).collect::<Vec<_>>(), expected);
    assert!(pluck(&trail, "/subject") == json!(vec!["ada"; 8]) && !trail.to_string().contains("private"));
    let refused = rig.admin.get("/v1/audit?actor=ada&outcome=refused").await["items"].take();
    assert_eq!(pluck(&refused, "/action"), json!(["POST /v1/reviews/{id}/decision"]));
    for action in ["definition.created", "user.", "key."] {
        assert_ne!(rig.admin.get(&format!("/v1/audit?action={action}")).await["items"], json!([]), "{action}");
    }
    for change in ["DELETE FROM audit", "UPDATE audit SET actor = 'eve'", "TRUNCATE audit"] {
        let error = sqlx::raw_sql(change).execute(&mut rig.connect().await).await.unwrap_err();
        assert!(error.to_string().contains("append-only"));
    }
}

#[tokio::test]
async fn in_an_export_a_formula_stays_text_and_chinese_stays_chinese() {
    let rig = Rig::new(BASICS).await;
    // The trail takes only checked names for its columns, so the export's own guard is tried on a row made by hand.
    let tool = "=HYPERLINK(\"x\",\"订单\")\n\u{1b}";
    rig.sql(&format!(
        "INSERT INTO audit (id, at, tenant, action, outcome, detail) VALUES ('{}', now(), 'acme', 'call.settled', 'refused', '{}')",
        uuid::Uuid::now_v7(),
        json!({"tool": tool, "status": "invalid"})
    )).await;
    let csv = rig.launch("audit --action call. --format csv").ok().await;
    assert!(csv.starts_with("\u{feff}id,at,") && csv.lines().count() == 2, "{csv}");
    assert!(csv.contains(r#","'=HYPERLINK(""x"",""订单"")\n\u{1b}",invalid,"#), "{csv}");
    let line: Value = serde_json::from_str(&rig.launch("audit --action call. --format jsonl").ok().await).unwrap();
    assert_eq!(line["detail"]["tool"], tool);
    assert_eq!(rig.count("audit WHERE action = 'audit.exported'").await, 2);
}

#[tokio::test]
async fn stats_add_up_by_agent_and_an_unknown_cost_stays_unknown() {
    let rig = Rig::new(BASICS).await;
    let priced = "tools: {auto: {risk: R2, http: {url: WORLD/auto}, approval: {auto: true}, cost: '0.25'}}";
    rig.apply(&format!("{priced}\nagents: {{unpriced: {{planner: {{http: {{url: WORLD/unpriced}}}}}}}}")).await;
    rig.world.answer("unpriced", |_| Reply::ok(json!({"action": {"type": "finish"}, "usage": {"input_tokens": 9}})));
    rig.world.answer("read", |_| Reply::status(404, Value::Null));
    rig.world.answer("auto", |seen| Reply::status(if seen.json["n"] == 3 { 500 } else { 200 }, Value::Null));
    let (_worker, write) = (rig.worker("").await, |n| call("auto", json!({"n": n})));
    rig.ada.output(&rig.ada.script([write(1), write(2)]).await).await;
    rig.ada.until(&rig.ada.script([call("read", json!({})), json!({"type": "fail"})]).await, "failed").await;
    rig.ada.until(&rig.ada.script([write(3)]).await, "in_review").await;
    rig.ada.output(&rig.ada.submit("unpriced", json!({})).await).await;

    let stats: Value = serde_json::from_str(&rig.launch("stats --json").ok().await).unwrap();
    let fields = ["tasks", "completion_rate", "calls", "failed_calls", "interventions", "unsettled_writes", "cost"];
    assert_eq!(json!(fields.map(|field| &stats["items"][0][field])), json!([3, 0.5, 4, 1, 1, 1, "0.50"]));
    assert!(stats["items"][0]["p95_seconds"].as_f64().unwrap() > 0.0 && stats["items"][1]["cost"].is_null());
    assert!(rig.launch("stats").ok().await.contains("unknown"));
}

#[tokio::test]
async fn erasure_leaves_no_payload_anywhere_and_keeps_the_business_key_taken() {
    let rig = Rig::new(BASICS).await;
    let tool = "{risk: R2, http: {url: 'WORLD/write/{who}'}, business_key: args.who, approval: {impact: 'For ${{ args.who }}.'}}";
    rig.apply(&format!("tools: {{write: {tool}}}\nwebhooks: {{away: {{url: WORLD/away}}}}")).await;
    let (_worker, write) = (rig.worker("").await, call("write", json!({"who": "private", "about": "private"})));
    rig.world.answer("write", |_| Reply::status(207, json!("private")));
    let script = json!([write, call("private", json!({})), {"type": "ask_user", "question": "private?"}, {"type": "wait_signal", "name": "go"}, {"type": "fail", "reason": "private"}]);
    let id = rig
        .ada
        .submit_with(json!({"agent": "script", "labels": {"who": "private"}, "input": {"script": script}}))
        .await;
    rig.ada.settle(&id, "approval", "approve", json!({"note": "private"})).await;
    rig.ada.settle(&id, "question", "answer", json!({"answer": "private"})).await;
    rig.ada.post(&format!("/v1/tasks/{id}/signals/go"), json!("private")).await.expect(200);
    rig.ada.until(&id, "failed").await;
    let record: Value = serde_json::from_str(&rig.launch(&format!("task export {id}")).ok().await).unwrap();
    assert_eq!(
        (&record["calls"][0]["arguments"]["who"], &record["reviews"][1]["question"]),
        (&json!("private"), &json!("private?"))
    );

    rig.ada.send("DELETE", &format!("/v1/tasks/{id}"), &[], "").await.expect(204);
    let _reaper = rig.reaper().await;
    eventually!(rig.count("outbox").await == 0);
    assert!(!rig.dump().await.contains("private") && rig.ada.task(&id).await["erased"] == true);
    rig.ada.act(&id, "fork").await.refused(409, "task_erased");
    let again = rig.ada.script([write]).await;
    rig.ada.approve(&again).await;
    let told = rig.ada.output(&again).await[0].take();
    assert_eq!(json!([told["deduplicated"], told["status"], rig.world.count("write")]), json!([true, "partial", 1]));

    let children = [json!([]), json!([{"type": "wait_signal", "name": "go"}])]
        .map(|script| json!({"agent": "script", "input": {"script": script}}));
    let parent = rig.ada.script([json!({"type": "spawn", "children": children})]).await;
    let ended = eventually!(
        rig.ada.get(&format!("/v1/tasks?parent_id={parent}&status=succeeded")).await["items"].get(0).cloned()
    );
    rig.ada.send("DELETE", &format!("/v1/tasks/{}", text(&ended["id"])), &[], "").await.refused(409, "task_not_final");
}

#[tokio::test]
async fn retention_removes_only_what_has_ended_and_nothing_that_is_still_needed() {
    let rig = Rig::new(BASICS).await;
    let (planner, keyed) = (
        "planner: {http: {url: WORLD/script}}",
        "{risk: R2, http: {url: WORLD/auto}, approval: {auto: true}, business_key: args.n}",
    );
    let agents = format!("script: {{{planner}, tools: [auto], spawns: [script], retention: 1h}}, kept: {{{planner}}}");
    let hook = "{url: WORLD/away, events: [task.refused], retry: {max_attempts: 1}}";
    rig.apply(&format!("tools: {{auto: {keyed}}}\nagents: {{{agents}}}\nwebhooks: {{away: {hook}}}")).await;
    rig.world.answer("away", |_| Reply::status(500, Value::Null));
    rig.world.answer("auto", |seen| Reply::status(if seen.json["n"] == 2 { 500 } else { 200 }, json!("receipt")));
    let (_fleet, write) = (rig.fleet(1, "").await, |n| call("auto", json!({"n": n})));

    let old = rig.ada.submit_many(250, json!({"agent": "script", "input": {"script": [write(1)]}})).await;
    let (uncertain, undelivered) =
        (rig.ada.script([write(2)]).await, rig.ada.script([json!({"type": "refuse"})]).await);
    let children =
        json!([{"agent": "script"}, {"agent": "script", "input": {"script": [{"type": "sleep", "duration": "1d"}]}}]);
    rig.ada.script([json!({"type": "spawn", "children": children})]).await;
    rig.ada.submit("kept", json!({})).await;
    rig.ada.review(&uncertain, "unknown_outcome").await;
    rig.ada.act(&uncertain, "cancel").await.expect(200);
    rig.ada.review(&undelivered, "dead_letter").await;
    eventually!(rig.count("tasks WHERE finished_at IS NOT NULL").await == 253);
    assert_eq!(rig.store.remove_old_tasks(None).await.unwrap(), 0);

    rig.sql("UPDATE tasks SET finished_at = finished_at - interval '2 hours'").await;
    eventually!(rig.count("tasks").await == 6);
    assert_eq!(rig.store.remove_old_tasks(None).await.unwrap(), 0);
    for table in ["briefs", "events", "steps", "calls", "reviews", "signals"] {
        assert_eq!(rig.count(&format!("{table} WHERE task_id NOT IN (SELECT id FROM tasks)")).await, 0, "{table}");
    }
    rig.ada.try_get(&format!("/v1/tasks/{}", old[0])).await.refused(404, "not_found");
    assert_eq!(rig.ada.output(&rig.ada.script([write(1)]).await).await[0]["result"], "receipt");
    assert_eq!(rig.world.count("auto"), 2);
    let _with_fallback = rig.launch("reaper --retention 90m").start().await;
    eventually!(rig.count("tasks WHERE agent = 'kept'").await == 0);
}
