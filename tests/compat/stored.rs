//! A database of each released format opens whole. Its dump is never renewed: a new format adds a file, which
//! `LEASEHOLD_TEST_RENEW=1` writes if it is missing.

use tokio::process::Command;

use super::{
    compatibility::{first_loss, is_renewing},
    every_state,
};
use crate::support::*;

/// Of the dump of format 2, half of which was stored before encryption was turned on.
const KEY: &str = "c3RvcmVkIHdpdGggZm9ybWF0IDIsIGZvciB0ZXN0cy4=";
const HALVES: [&str; 2] = ["clear", "sealed"];

const FORMAT_2: &str = "
allowances: {purse: {max: 4, window: 36500d}}
tools:
  draw: {risk: R2, http: {url: http://world.invalid/draw}, approval: {auto: true}, draws: {purse: {amount: '1'}}}
  large:
    {risk: R3, http: {url: http://world.invalid/large}, draws: {purse: {amount: '1'}},
     approval: {permission: approve, expires: 36500d, tiers: [{approvers: 2}]}}
agents:
  echo: {planner: {workflow: [{finish: '${{ input }}'}]}}
  spender: {planner: {workflow: [{call: draw}, {call: large}]}, tools: [draw, large], budget: {deadline: 36500d}}
";

fn dump(format: u8) -> String {
    repository_file(&format!("tests/snapshots/stored-{format}.sql")).display().to_string()
}

async fn shell(command: String) {
    assert!(Command::new("bash").args(["-eo", "pipefail", "-c", &command]).status().await.unwrap().success());
}

async fn write_format_2() {
    let mut rig = Rig::new(every_state::DEFINITIONS).await;
    rig.apply(FORMAT_2).await;
    let worker = async |rig: &Rig| rig.launch("worker --lease 2s").env("HTTP_PROXY", &rig.world.url).start().await;
    for half in HALVES {
        if half == "sealed" {
            rig.restart_with(ENCRYPTION_KEY, KEY).await;
        }
        let (ada, _worker) = (&rig.ada, worker(&rig).await);
        let file = ada.upload(half, "text/plain", half).await;
        let message = json!({"agent": "echo", "content": [{"type": "text", "text": "你好"}, file]});
        ada.output(text(&ada.post("/v1/threads/t/messages", message).await.expect(202)["task_id"])).await;
        ada.send("PUT", &format!("/v1/memories/{half}"), &[], r#"{"content": "Tea."}"#).await.expect(200);
        rig.rex.approve(&ada.submit_with(json!({"agent": "spender", "labels": {"is": half}})).await).await;
    }
    every_state::make(&rig.world, [&rig.ada, &rig.rex], worker(&rig).await).await;
    let tasks = every_state::records(&rig.admin).await;
    let shown =
        json!({"key": rig.admin.key, "owner_key": rig.ada.key, "own": own_records(&rig.ada).await, "tasks": tasks});
    std::fs::write(dump(2).replace(".sql", ".json"), format!("{shown:#}\n")).unwrap();
    let (database, file) = (&rig.database_url, dump(2));
    shell(format!(r"pg_dump --no-owner {database} | grep -vE '^(--|\\(un)?restrict|$)' > '{file}'")).await;
}

async fn own_records(owner: &User) -> Value {
    json!([owner.get("/v1/threads/t/messages").await, owner.get("/v1/memories").await])
}

/// A restored database with its API, and what the release that stored it showed.
struct Opened {
    rig: Rig,
    admin: User,
    shown: Value,
    _fleet: [Process; 3],
}

async fn open_and_finish(format: u8, key: &str) -> Opened {
    let (rig, (namespace, database), file) = (Rig::new("{}").await, empty_database().await, dump(format));
    shell(format!("psql --no-psqlrc --quiet --output /dev/null --set ON_ERROR_STOP=1 --file '{file}' {database}"))
        .await;
    let launch = |role| rig.launch(role).services(&database, &rig.amqp_url, &namespace).env(ENCRYPTION_KEY, key);
    let is_left_to_finalize = launch("migrate").run().await.2.contains("--finalize");
    assert_eq!(is_left_to_finalize, format == 1, "a database from before is not finalized by itself");
    let api = launch("api --listen 127.0.0.1:0").start().await;
    let shown: Value = serde_json::from_slice(&std::fs::read(file.replace(".sql", ".json")).unwrap()).unwrap();
    let admin = User::new(api.url(), text(&shown["key"]).into());
    assert_eq!(first_loss(&shown["tasks"], &every_state::records(&admin).await), None);

    let (worker, reaper) =
        tokio::join!(launch("worker").env("HTTP_PROXY", &rig.world.url).start(), launch("reaper").start());
    launch("user set --tenant acme --user admin --role admin --permission approve").ok().await;
    every_state::finish(&admin, &shown["tasks"]).await;
    assert_eq!((rig.world.count("pay"), rig.world.count("auto")), (2, 0));
    Opened { rig, admin, shown, _fleet: [api, worker, reaper] }
}

#[tokio::test]
async fn a_database_of_format_1_opens_whole_and_its_tasks_go_on() {
    open_and_finish(1, "").await;
}

#[tokio::test]
async fn a_database_of_format_2_opens_whole_with_its_threads_files_votes_and_draws() {
    if is_renewing() && !std::fs::exists(dump(2)).unwrap() {
        write_format_2().await;
    }
    let Opened { rig, admin, shown, _fleet } = open_and_finish(2, KEY).await;
    let owner = User::new(admin.url.clone(), text(&shown["owner_key"]).into());
    assert_eq!(first_loss(&shown["own"], &own_records(&owner).await), None);
    for (half, message) in HALVES.into_iter().zip([0, 2]) {
        assert_eq!(owner.download(&shown["own"][0]["items"][message]["files"][0]).await.unwrap(), half.as_bytes());
        let id = text(&shown["tasks"][half]["task"]["id"]);
        admin.approve(id).await;
        admin.output(id).await;
    }
    // Two draws were stored, and the two writes that had one vote each have used up the rest.
    owner.until(&owner.submit("spender", json!({})).await, "failed").await;
    assert_eq!((rig.world.count("large"), rig.world.count("draw")), (2, 0));
}
