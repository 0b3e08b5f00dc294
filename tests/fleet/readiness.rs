//! `/readyz` and `doctor` say what is wrong, and nothing else.

use lapin::{options::QueueDeclareOptions, types::AMQPValue};

use crate::support::*;

/// The checks that fail, each with what it says.
async fn failed_checks(doctor: Launch) -> Vec<String> {
    let (code, printed, _) = doctor.arg("--json").run().await;
    let checks = serde_json::from_str::<Value>(&printed).unwrap()["items"].take();
    let failed = checks.as_array().unwrap().iter().filter(|check| check["status"] == "failed");
    let failed: Vec<_> = failed.map(|check| format!("{}: {}", text(&check["check"]), text(&check["detail"]))).collect();
    assert_eq!(code != 0, !failed.is_empty(), "{printed}");
    failed
}

#[tokio::test]
#[ignore = "slow; scripts/test-slow runs it"]
async fn a_missing_reaper_and_a_queue_without_a_worker_are_named() {
    let rig = Rig::new(BASICS).await;
    let roles = async || {
        let ready = rig.admin.get("/readyz").await;
        format!("{} {}", text(&ready["reaper"]), text(&ready["workers"]))
    };
    assert_eq!(roles().await, "down down");
    assert!(failed_checks(rig.launch("doctor")).await.contains(&"reaper: none is running".into()));
    let mut fleet = rig.fleet(1, "").await;
    eventually!(roles().await == "up up");
    assert_eq!(failed_checks(rig.launch("doctor")).await, [""; 0]);

    rig.apply("agents: {heavy: {planner: {workflow: []}, queue: gpu}}").await;
    assert_eq!(roles().await, "up down");
    assert!(rig.launch("doctor").run().await.1.lines().any(|line| line.contains("gpu") && line.contains("no worker")));
    fleet[1].kill().await;
    eventually!(roles().await == "down down");
}

#[tokio::test]
async fn a_read_only_database_is_not_ready() {
    let rig = Rig::new(BASICS).await;
    rig.sql(&format!("ALTER DATABASE {} SET default_transaction_read_only = on", rig.namespace)).await;
    rig.sql("SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE datname = current_database() AND pid <> pg_backend_pid()")
        .await;
    eventually!(rig.admin.try_get("/readyz").await.body["detail"].as_str().is_some_and(|it| it.contains("read-only")));
    assert_eq!(rig.admin.try_get("/readyz").await.status, 503);
    assert!(failed_checks(rig.launch("doctor")).await.iter().any(|check| check.contains("read-only")));
    let mut connection = rig.connect().await;
    sqlx::raw_sql("SET default_transaction_read_only = off").execute(&mut connection).await.unwrap();
    let mend = format!("ALTER DATABASE {} RESET default_transaction_read_only", rig.namespace);
    sqlx::raw_sql(sqlx::AssertSqlSafe(mend)).execute(&mut connection).await.unwrap();
    eventually!(rig.admin.try_get("/readyz").await.status == 200);
    rig.ada.script([]).await;
}

#[tokio::test]
async fn a_work_queue_that_takes_no_messages_is_reported() {
    let rig = Rig::new("agents: {heavy: {planner: {workflow: []}, queue: gpu}}").await;
    eventually!(rig.admin.get("/readyz").await["broker"] == "up");
    // Someone else has made the queue, and it is full.
    let ((_connection, channel), mut full) = (rig.channel().await, lapin::types::FieldTable::default());
    full.insert("x-max-length".into(), AMQPValue::LongInt(0));
    full.insert("x-overflow".into(), AMQPValue::LongString("reject-publish".into()));
    let queue = format!("{}.work.gpu", rig.namespace);
    channel.queue_declare(queue.into(), QueueDeclareOptions::durable(), full).await.unwrap();

    let (id, _fleet) = (rig.ada.submit("heavy", json!({})).await, rig.fleet(1, "--queue gpu").await);
    eventually!(rig.admin.get("/readyz").await["broker"] == "down");
    let failed = failed_checks(rig.launch("doctor")).await;
    assert!(failed.iter().any(|check| check.contains("`gpu` takes no messages")), "{failed:?}");
    rig.ada.output(&id).await;
}
