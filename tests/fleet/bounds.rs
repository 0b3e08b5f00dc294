//! Large payloads, long histories, locks and bad rows take bounded memory, reads and connections.

use std::time::Duration;

use crate::support::*;

/// Small values, which take the most memory once parsed.
fn rows(kilobytes: usize) -> Value {
    vec![json!({"a": [1]}); kilobytes * 102].into()
}

#[tokio::test]
#[ignore = "slow; scripts/test-slow runs it"]
async fn a_parent_hears_an_equal_share_of_each_of_many_large_children() {
    let rig = Rig::alone(BASICS).await;
    rig.apply("agents: {child: {planner: {http: {url: WORLD/child}}}, parent: {planner: {http: {url: WORLD/parent}}, spawns: [child], budget: {max_steps: 1000}}}").await;
    let output = json!({"action": {"type": "finish", "output": "x".repeat(190 << 10)}}).to_string();
    rig.world.answer("child", move |_| Reply::raw(200, "application/json", output.clone()));
    rig.world.answer("parent", |seen| {
        let action = match seen.json["observations"].as_array().unwrap().len() {
            0 => json!({"type": "spawn", "children": vec![json!({"agent": "child"}); 200]}),
            heard => json!({"type": "finish", "output": heard}),
        };
        Reply::ok(json!({"action": action}))
    });
    let fleet = rig.fleet(1, "").await;
    assert_eq!(rig.ada.output(&rig.ada.submit("parent", json!({})).await).await, 200);
    let joined = rig.world.seen("parent").pop().unwrap();
    assert!((15 << 20..17 << 20).contains(&joined.text.len()), "{}", joined.text.len());
    assert!(fleet[0].peak_megabytes() < 512 && fleet[1].peak_megabytes() < 128);
}

#[tokio::test]
#[ignore = "slow; scripts/test-slow runs it"]
async fn a_page_of_large_tasks_is_cut_by_bytes_and_its_cursor_leads_to_the_rest() {
    let rig = Rig::alone(BASICS).await;
    let (mut ids, at_rest) = (Vec::new(), rig.api.peak_megabytes());
    for _ in 0..40 {
        ids.push(rig.ada.submit("script", rows(250)).await);
    }
    let (mut listed, mut cursor, mut pages) = (Vec::new(), Some(String::new()), 0);
    while let Some(after) = cursor {
        let page = rig.ada.get(&format!("/v1/tasks?limit=1000{after}")).await;
        assert!(page.to_string().len() < 5 << 20);
        listed.extend(page["items"].as_array().unwrap().iter().map(|task| text(&task["id"]).to_owned()));
        (cursor, pages) = (page["next_cursor"].as_str().map(|next| format!("&cursor={next}")), pages + 1);
    }
    ids.reverse();
    assert_eq!((listed, pages), (ids, 3));
    // Most of what a debug build holds at rest is its own code.
    assert!(rig.api.peak_megabytes() - at_rest < 80, "from {at_rest} to {} MB", rig.api.peak_megabytes());
}

#[tokio::test]
async fn a_wake_reads_only_what_is_new() {
    let rig = Rig::new(BASICS).await;
    let mut fleet = rig.fleet(1, "--poll 20ms").await;
    let poll = |n| [call("read", json!({"n": n})), json!({"type": "sleep", "duration": "1ms"})];
    let task = json!({"agent": "script", "budget": {"max_steps": 100}, "input": {"script": (0..40).flat_map(poll).collect::<Value>()}});
    rig.apply("agents: {script: {planner: {http: {url: WORLD/script}}, tools: [read], budget: {max_steps: 100}}}")
        .await;
    let id = rig.ada.submit_with(task).await;
    eventually!(rig.world.count("script") == 81);
    rig.all_ended().await;
    // A connection reports its counts as it closes.
    fleet[0].terminate().await;
    let read =
        "SELECT idx_tup_fetch + seq_tup_read FROM pg_stat_user_tables WHERE relname = 'steps' AND n_tup_ins = 81";
    let read: usize = eventually!(rig.sql(read).await.pop()).parse().unwrap();
    assert!(read < 400, "{read} steps were read, and reading all at each wake makes 1,600");
    assert_eq!(rig.ada.output(&id).await.as_array().unwrap().len(), 40);
}

#[tokio::test]
#[ignore = "slow; scripts/test-slow runs it"]
async fn a_planner_can_ask_for_only_the_new_part_of_its_log_and_then_for_all_again() {
    let rig = Rig::new(BASICS).await;
    rig.world.answer("script", |seen| match seen.json["step"].as_u64().unwrap() {
        4 if seen.json["log_start"].is_u64() => Reply::status(409, json!("I have been restarted")),
        5 => Reply::ok(json!({"action": {"type": "finish"}})),
        step => Reply::ok(json!({"action": {"type": "continue"}, "log_append": [step], "log_from": step - 1})),
    });
    let _fleet = rig.fleet(1, "--slice 0s").await;
    rig.ada.output(&rig.ada.script([]).await).await;
    let asked = rig.world.seen("script").into_iter().map(|seen| json!([seen.json["log_start"], seen.json["log"]]));
    assert_eq!(
        asked.collect::<Value>(),
        json!([[null, []], [null, [1]], [1, [2]], [2, [3]], [null, [1, 2, 3]], [3, [4]]])
    );
}

#[tokio::test]
#[ignore = "slow; scripts/test-slow runs it"]
async fn a_process_keeps_to_its_connections_while_a_table_is_locked() {
    let rig = Rig::new(BASICS).await;
    let before = rig.sql("SELECT now()").await.remove(0);
    let start = async |role: &str| rig.launch(&format!("{role} --database-connections 3")).start().await;
    let (api, _worker, _reaper) = tokio::join!(start("api --listen 127.0.0.1:0"), start("worker"), start("reaper"));
    let (ada, mut holder) = (rig.ada.at(api.url()), rig.connect().await);
    sqlx::raw_sql("BEGIN; LOCK tasks").execute(&mut holder).await.unwrap();

    let theirs = format!(
        "pg_stat_activity WHERE datname = current_database() AND application_name = 'leasehold' AND backend_start > '{before}'"
    );
    // Two rounds, so that statements are given up and others take their places.
    let asking = futures::future::join_all((0..6).map(async |_| ada.try_get("/v1/tasks").await.status));
    let (mut asking, mut most) = (std::pin::pin!(asking), 0);
    let statuses = loop {
        tokio::select! {
            statuses = &mut asking => break statuses,
            () = tokio::time::sleep(Duration::from_millis(100)) => most = most.max(rig.count(&theirs).await),
        }
    };
    assert_eq!((statuses, (6..=9).contains(&most)), (vec![503; 6], true), "{most}");
    drop(holder);
    ada.output(&ada.script([]).await).await;
}

#[tokio::test]
async fn a_row_that_postgres_refuses_holds_up_no_sweep() {
    let rig = Rig::new(BASICS).await;
    let _worker = rig.worker("").await;
    let sleeper = json!({"agent": "script", "input": {"script": [{"type": "sleep", "duration": "1ms"}]}});
    let ids = rig.ada.submit_many(10, sleeper).await;
    eventually!(rig.count("tasks WHERE status = 'waiting'").await == 10);
    drop(_worker);
    let lost = rig.ada.submit_many(10, json!({"agent": "script"})).await;
    assert_eq!(rig.claim(10).await.len(), 10);
    rig.sql(&format!(
        "UPDATE tasks SET lease_expires_at = now() WHERE status = 'running';
         ALTER TABLE tasks ADD CONSTRAINT bad CHECK (id NOT IN ('{}', '{}')) NOT VALID",
        ids[0], lost[0]
    ))
    .await;

    let fleet = rig.fleet(1, "").await;
    eventually!(rig.count("tasks WHERE status = 'succeeded'").await == 18);
    assert!(fleet[1].log().contains(&ids[0]) && fleet[1].log().contains(&lost[0]));
    rig.sql("ALTER TABLE tasks DROP CONSTRAINT bad").await;
    rig.all_ended().await;
}

#[tokio::test]
async fn the_audit_trail_loses_only_what_is_past_its_retention() {
    let rig = Rig::new(BASICS).await;
    rig.sql("ALTER TABLE audit DISABLE TRIGGER USER; UPDATE audit SET at = at - interval '2 days'; ALTER TABLE audit ENABLE TRIGGER USER").await;
    let (old, id) = (rig.count("audit").await, rig.ada.script([]).await);
    assert!(old > 0 && sqlx::raw_sql("DELETE FROM audit").execute(&mut rig.connect().await).await.is_err());
    let _reaper = rig.launch("reaper --audit-retention 1d").start().await;
    eventually!(rig.sql("SELECT task_id FROM audit").await == [id.clone()]);
}
