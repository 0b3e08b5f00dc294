//! The command line, as a user meets it.

use std::path::Path;

use crate::support::{descendants::none_left_behind, *};

fn example(name: &str) -> std::path::PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../examples").join(name)
}

#[tokio::test]
async fn the_client_commands_show_tasks_and_tell_how_they_ended() {
    let rig = Rig::new(BASICS).await;
    let _worker = rig.worker("").await;
    let submit = |flags: &str, action: Value| {
        rig.launch(&format!("task submit script {flags} --input")).arg(json!({"script": [action]}).to_string())
    };

    let (code, shown, _) = submit("--watch", json!({"type": "fail", "reason": "bad\u{1b}[2J 订单"})).run().await;
    assert!(code == 3 && shown.contains("task.failed") && shown.contains(r"bad\u{1b}[2J 订单"), "{shown}");
    assert_eq!(submit("--wait", json!({"type": "refuse"})).run().await.0, 4);
    let task: Value = serde_json::from_str(&submit("--wait --json", call("read", json!({}))).ok().await).unwrap();
    assert_eq!(task["output"][0]["status"], "succeeded");
    let listed = rig.launch("task list --status succeeded").ok().await;
    assert!(listed.lines().count() == 2 && listed.contains(text(&task["id"])), "{listed}");

    let id = rig.ada.script([call("pay", json!({"cents": 5})), json!({"type": "wait_signal", "name": "never"})]).await;
    let (review, mut watch) = (rig.ada.review(&id, "approval").await, rig.launch(&format!("task watch {id}")).spawn());
    assert!(rig.launch("review list").ok().await.contains("Pays 5."));
    assert!(!rig.launch("review list --before 2020-01-01T00:00:00Z").ok().await.contains("Pays 5."));
    assert!(rig.launch("review list --since 1h").ok().await.contains("Pays 5."));
    assert!(rig.launch("review list --since noon").run().await.2.contains("a time in RFC 3339"));
    assert!(rig.launch(&format!("review show {}", text(&review["id"]))).ok().await.contains(r#"{"cents":5}"#));
    let approve = || rig.launch(&format!("review decide {} approve", text(&review["id"])));
    assert!(approve().run().await.2.contains("needs the permission `approve`"));
    approve().env("LEASEHOLD_API_KEY", &rig.rex.key).ok().await;
    rig.ada.waiting_for(&id, "signal").await;
    let shown = rig.launch(&format!("task calls {id}")).ok().await;
    for fact in ["step 1", "by rex as approve", rig.world.seen("pay")[0].key(), r#"receipt {"id":1"#] {
        assert!(shown.contains(fact), "{shown}");
    }
    rig.launch(&format!("task cancel {id}")).ok().await;
    assert_eq!(watch.exit_code().await, 5);
    assert!(rig.launch(&format!("task show {id}")).ok().await.contains("cancelled by admin"));
    let shown = rig.launch(&format!("task compensate {id}")).ok().await;
    assert!(shown.contains(&format!("the compensation of {id}")), "{shown}");
    let shown = rig.launch(&format!("task erase {id}")).ok().await;
    assert!(shown.contains("undone by") && shown.contains("erased"), "{shown}");
}

#[tokio::test]
async fn apply_is_atomic_versioned_and_shows_its_difference() {
    let rig = Rig::new("").await;
    rig.launch("user set --tenant ops --user olga --role operator").ok().await;
    let key = rig.launch("key create --tenant ops --user olga").ok().await;
    let file = tempfile::NamedTempFile::new().unwrap();
    let apply = async |flags: &str, text: &str| {
        std::fs::write(&file, text).unwrap();
        rig.launch(&format!("apply --json {flags}"))
            .arg(file.path())
            .env("LEASEHOLD_API_KEY", key.trim_end())
            .run()
            .await
    };
    let effects =
        |(_, printed, _): (_, String, _)| pluck(&serde_json::from_str::<Value>(&printed).unwrap()["items"], "/effect");
    let agent = |name: &str, output: u32| format!("  {name}: {{planner: {{workflow: [finish: {output}]}}}}\n");
    let both = |output| format!("agents:\n{}{}", agent("a", output), agent("b", 0));

    assert_eq!(effects(apply("", &both(1)).await), json!(["created", "created"]));
    let early = rig.ada.submit("a", json!({})).await;
    assert_eq!(effects(apply("--dry-run", &both(2)).await), json!(["updated", "unchanged"]));
    let (code, _, said) = apply("", &(both(3) + "  c:\n    planner: {model: nope}\n")).await;
    assert!(code == 1 && said.contains(":5: agents.c.planner.model: unknown model `nope`"), "{said}");
    assert_eq!(rig.count("definitions").await, 2);
    assert_eq!(effects(apply("--prune", &format!("agents:\n{}", agent("a", 2))).await), json!(["updated", "retired"]));

    let _worker = rig.worker("").await;
    assert_eq!(
        (rig.ada.output(&early).await, rig.ada.output(&rig.ada.submit("a", json!({})).await).await),
        (json!(1), json!(2))
    );
    rig.ada.post("/v1/tasks", json!({"agent": "b"})).await.refused(422, "unknown_agent");
}

#[tokio::test]
async fn dev_needs_nothing_keeps_its_data_and_leaves_no_process_behind() {
    let (_share, folder) = (Share::some().await, tempfile::tempdir().unwrap());
    std::fs::set_permissions(&folder, std::os::unix::fs::PermissionsExt::from_mode(0o755)).unwrap();
    let define = |output| {
        std::fs::write(
            folder.path().join("a.yaml"),
            format!("agents: {{a: {{planner: {{workflow: [finish: {output}]}}}}}}"),
        )
        .unwrap()
    };
    let here = |command| Launch::new(command).within(folder.path());
    let start = async || {
        let dev = here("dev a.yaml --listen 127.0.0.1:0").spawn();
        eventually!(dev.stdout().contains("LEASEHOLD_API_KEY=lh_"));
        dev
    };
    let output = async || {
        serde_json::from_str::<Value>(&here("task submit a --wait --json").ok().await).unwrap()["output"].take()
    };
    define("first");
    let mut dev = start().await;
    assert_eq!(output().await, "first");
    define("second");
    eventually!(output().await == "second");
    let guarded = "agents: {b: {permission: new, planner: {workflow: [finish: 1]}}}";
    std::fs::write(folder.path().join("b.yaml"), guarded).unwrap();
    here("apply b.yaml").ok().await;
    here("task submit b --wait").ok().await;
    let listed = here("task list --json").ok().await;

    let gone = none_left_behind(&dev);
    dev.kill().await;
    gone.await;
    let mut dev = start().await;
    assert_eq!(here("task list --json").ok().await, listed);
    let gone = none_left_behind(&dev);
    dev.terminate().await;
    gone.await;
    assert!(here("dev --listen 0.0.0.0:0").run().await.2.contains("loopback only"));
}

#[tokio::test]
async fn the_demo_survives_its_crash_with_one_ticket() {
    let _share = Share::some().await;
    let shown = Launch::new("demo").ok().await;
    for fact in ["planner is a script", "the demo approves it", "got SIGKILL", "lease.lost", "has 1 ticket"] {
        assert!(shown.contains(fact), "{shown}");
    }
}

#[tokio::test]
async fn the_examples_pass_check() {
    for name in ["hello.yaml", "router.yaml", "runbooks/agent.yaml", "support-chat/agent.yaml"] {
        assert!(Launch::new("check").arg(example(name)).ok().await.contains("ok  agent"));
    }
}
