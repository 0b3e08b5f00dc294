//! Rolling a fleet, changing its schema, and moving its data.

use std::process::Stdio;

use tokio::process::Command;

use crate::support::*;

#[tokio::test]
#[ignore = "slow; scripts/test-slow runs it"]
async fn rolling_every_process_under_load_loses_no_task_and_charges_no_retry() {
    let rig = Rig::alone(BASICS).await;
    let start = async |role: &str| rig.launch(role).start().await;
    let (mut api, mut fleet) = (start("api --listen 127.0.0.1:0").await, rig.fleet(2, "").await);
    let script = [
        call("read", json!({})),
        call("auto", json!({})),
        json!({"type": "sleep", "duration": "20ms"}),
        call("read", json!({"n": 2})),
    ];
    let task = json!({"agent": "script", "input": {"script": script}});
    rig.world.on("auto", async |_| {
        tokio::time::sleep(std::time::Duration::from_millis(100)).await;
        Reply::ok(Value::Null)
    });
    for turn in 0..6 {
        let (new_api, successor) =
            tokio::join!(start("api --listen 127.0.0.1:0"), start(if turn % 3 == 2 { "reaper" } else { "worker" }));
        let written = rig.world.count("auto");
        rig.ada.at(api.url()).submit_many(100, task.clone()).await;
        rig.world.until_count("auto", written + 1).await;
        let (mut old_api, mut old) =
            (std::mem::replace(&mut api, new_api), std::mem::replace(&mut fleet[turn % 3], successor));
        tokio::join!(old_api.terminate(), old.terminate());
    }
    rig.all_ended().await;
    assert_eq!((rig.count("tasks WHERE status = 'succeeded'").await, rig.world.count("auto")), (600, 600));
    assert_eq!(
        rig.count("events WHERE type IN ('lease.lost', 'planner.failed', 'call.attempt_failed', 'call.uncertain')")
            .await,
        0
    );
    assert!(rig.count("events WHERE type = 'task.released'").await > 0, "no task was handed over");
    rig.check().await;
}

#[tokio::test]
async fn migrations_may_start_together_and_this_version_runs_on_a_newer_schema() {
    let rig = Rig::new(BASICS).await;
    let (_, fresh) = empty_database().await;
    futures::future::join_all((0..3).map(|_| rig.launch("migrate").database(&fresh).ok())).await;

    let (warm, script) = (rig.fleet(1, "").await, [call("read", json!({})), call("auto", json!({}))]);
    let run = async || {
        let id = rig.ada.script(script.clone()).await;
        rig.ada.output(&id).await;
        rig.ada
            .output(text(&rig.ada.post(&format!("/v1/tasks/{id}/fork"), json!({"step": 2})).await.expect(202)["id"]))
            .await;
    };
    run().await;
    for table in rig.sql("SELECT tablename FROM pg_tables WHERE schemaname = 'public'").await {
        rig.sql(&format!("ALTER TABLE {table} ADD COLUMN later integer NOT NULL DEFAULT 0")).await;
    }
    rig.sql("INSERT INTO leasehold_migrations VALUES (9999, 'later', now(), true, '', 0)").await;
    run().await;
    drop(warm);
    rig.launch("migrate").ok().await;
    let _restarted = rig.fleet(1, "").await;
    run().await;
    assert_eq!((rig.world.count("auto"), rig.count("events WHERE type = 'lease.lost'").await), (3, 0));
}

#[tokio::test]
async fn behind_pgbouncer_every_role_refuses_at_once_and_says_why() {
    let rig = Rig::new(BASICS).await;
    let (folder, mut url) = (tempfile::tempdir().unwrap(), reqwest::Url::parse(&rig.database_url).unwrap());
    let port = free_port();
    let as_user = if rustix::process::geteuid().is_root() { "user = nobody" } else { "" };
    let settings = format!(
        "[databases]\n* = host=127.0.0.1 port={} user=postgres\n[pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = {port}\n\
         unix_socket_dir =\nauth_type = any\npool_mode = transaction\nignore_startup_parameters = extra_float_digits, options\n{as_user}",
        url.port().unwrap()
    );
    url.set_port(Some(port)).unwrap();
    // As it comes, and set up to drop our session settings in silence.
    for settings in [settings.replace("ignore_", ";ignore_"), settings] {
        std::fs::write(folder.path().join("pgbouncer.ini"), settings).unwrap();
        let mut pooler = Command::new("pgbouncer")
            .arg(folder.path().join("pgbouncer.ini"))
            .stderr(Stdio::null())
            .kill_on_drop(true)
            .spawn()
            .unwrap();
        let roles = ["migrate", "api --listen 127.0.0.1:0", "worker", "reaper"]
            .map(|role| rig.launch(role).database(url.as_str()).run());
        for (code, _, said) in futures::future::join_all(roles).await {
            assert!(code == 1 && said.contains("PgBouncer"), "{said}");
        }
        pooler.kill().await.unwrap();
    }
    assert_eq!(rig.count("pg_locks WHERE locktype = 'advisory' AND database = (SELECT oid FROM pg_database WHERE datname = current_database())").await, 0);
}

#[tokio::test]
async fn a_dump_restored_into_a_new_database_carries_on_with_its_waiting_tasks() {
    let rig = Rig::new(BASICS).await;
    let (fleet, gate) = (rig.fleet(1, "--lease 2s").await, rig.world.hold("auto", |_| true));
    let approval = rig.ada.script([call("write", json!({}))]).await;
    let signal = rig.ada.script([json!({"type": "wait_signal", "name": "go"})]).await;
    let in_flight = rig.ada.script([call("auto", json!({}))]).await;
    rig.world.until_count("auto", 1).await;
    eventually!(rig.count("tasks WHERE status IN ('waiting', 'in_review')").await == 2);

    let (namespace, restored) = empty_database().await;
    let copy = format!(
        "set -o pipefail; pg_dump --format custom {} | pg_restore --exit-on-error --dbname {restored}",
        rig.database_url
    );
    assert!(Command::new("bash").args(["-c", &copy]).status().await.unwrap().success());
    // The original goes on for a while, which the copy knows nothing of.
    rig.ada.approve(&approval).await;
    rig.ada.output(&approval).await;
    drop(fleet);
    gate.open();
    let start = |role| rig.launch(role).services(&restored, &rig.amqp_url, &namespace).start();
    let (api, _worker, _reaper) = tokio::join!(start("api --listen 127.0.0.1:0"), start("worker"), start("reaper"));
    let ada = rig.ada.at(api.url());
    ada.approve(&approval).await;
    ada.act(&signal, "signals/go").await.expect(200);
    ada.settle(&in_flight, "unknown_outcome", "confirm_succeeded", json!({})).await;
    for id in [approval, signal, in_flight] {
        ada.output(&id).await;
    }
    let [before, after] = &rig.world.seen("write")[..] else { panic!("one write from each database") };
    assert_eq!((before.key(), rig.world.count("auto")), (after.key(), 1));
}
