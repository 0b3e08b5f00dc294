//! What is offered on a task is what can be done to it.

use crate::support::*;

const UNDOABLE: &str = "
tools:
  book: {risk: R2, http: {url: WORLD/book}, approval: {auto: true}, compensate: {tool: unbook, with: {id: '${{ result.id }}'}}}
  unbook: {risk: R2, http: {url: WORLD/unbook}, approval: {auto: true}}
agents:
  script: {planner: {http: {url: WORLD/script}}, tools: [book, auto, pay]}
";

async fn offered(user: &User, id: &str) -> Value {
    user.get(&format!("/v1/tasks/{id}/actions")).await
}

#[tokio::test]
async fn the_actions_follow_the_task_and_the_person() {
    let rig = Rig::new(BASICS).await;
    let (_worker, id) = (rig.worker("").await, rig.ada.script([call("pay", json!({"cents": 1}))]).await);
    rig.rex.review(&id, "approval").await;
    let (hers, his) = (offered(&rig.ada, &id).await, offered(&rig.rex, &id).await);
    assert_eq!(hers["actions"], json!(["pause", "cancel", "steer"]));
    assert!(text(&hers["reviews"][0]["refused"]).contains("other than the task's owner"), "{hers}");
    assert!(his["reviews"][0]["decisions"].as_array().unwrap().contains(&json!("approve")), "{his}");
    rig.user("acme", "bob", "member", "").await.try_get(&format!("/v1/tasks/{id}/actions")).await.expect(404);

    rig.ada.act(&id, "pause").await.expect(200);
    assert_eq!(offered(&rig.ada, &id).await["actions"][0], "resume");
    rig.ada.act(&id, "cancel").await.expect(200);
    rig.ada.until(&id, "cancelled").await;
    assert_eq!(offered(&rig.ada, &id).await["actions"], json!(["fork", "erase"]), "it has no write to undo");
    assert!(rig.launch(&format!("task actions {id}")).ok().await.contains("fork"));
}

#[tokio::test]
async fn compensating_again_takes_up_only_the_writes_that_still_stand() {
    let rig = Rig::new(BASICS).await;
    rig.apply(UNDOABLE).await;
    rig.world.answer("unbook", |seen| Reply::status([200, 400, 200][seen.earlier], json!({})));
    let book = |room| call("book", json!({"room": room}));
    let (_worker, id) = (rig.worker("").await, rig.ada.script([book(1), call("auto", json!({})), book(2)]).await);
    rig.ada.output(&id).await;
    let standing = async || pluck(&offered(&rig.ada, &id).await["writes"], "/status");
    assert_eq!(standing().await, json!(["stands", "not_undoable", "stands"]));

    let first = text(&rig.ada.act(&id, "compensate").await.expect(202)["id"]).to_owned();
    rig.rex.review(&first, "compensation").await;
    rig.ada.act(&id, "compensate?again=true").await.refused(409, "task_compensated");
    rig.ada.act(&first, "cancel").await.expect(200);
    rig.ada.until(&first, "cancelled").await;
    let now = offered(&rig.ada, &id).await;
    assert!(now["actions"] == json!(["compensate_again", "erase"]) && now["refused"]["fork"].is_string(), "{now}");

    rig.ada.output(text(&rig.ada.act(&id, "compensate?again=true").await.expect(202)["id"])).await;
    assert_eq!(rig.world.seen("unbook").iter().map(|seen| seen.json["id"].clone()).collect::<Vec<_>>(), [2, 1, 1]);
    assert_eq!(standing().await, json!(["resolved", "not_undoable", "undone"]));
    rig.ada.act(&id, "compensate?again=true").await.refused(409, "nothing_to_undo");
}
