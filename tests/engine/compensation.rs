//! Undoing a task's writes is a task of its own, through the same gate.

use crate::support::*;

const DEFINITIONS: &str = "
tools:
  book: {risk: R2, http: {url: WORLD/book}, approval: {auto: true}, compensate: {tool: unbook, with: {id: '${{ result.id }}'}}}
  mail: {risk: R2, http: {url: WORLD/mail}, approval: {auto: true}}
  unbook: {risk: R2, permission: use, http: {url: WORLD/unbook}, approval: {auto: args.id != 2}, retry: {initial: 10ms, max_attempts: 2}}
agents:
  script: {planner: {http: {url: WORLD/script}}, tools: [book, mail]}
";

async fn compensate(rig: &Rig, script: impl IntoIterator<Item = Value>) -> String {
    let id = rig.ada.script(script).await;
    rig.ada.output(&id).await;
    let undo = rig.ada.act(&id, "compensate").await.expect(202);
    assert_eq!(undo["origin"], json!({"type": "compensation", "task_id": id}));
    assert_eq!(rig.ada.act(&id, "compensate").await.expect(202)["id"], undo["id"], "a task is compensated once");
    text(&undo["id"]).into()
}

#[tokio::test]
async fn writes_are_undone_last_first_each_with_its_own_approval() {
    let rig = Rig::new(DEFINITIONS).await;
    let _worker = rig.worker("").await;
    let book = |room| call("book", json!({"room": room}));
    let undo = compensate(&rig, [book(1), book(1), call("mail", json!({})), book(2)]).await;
    let review = rig.ada.review(&undo, "approval").await;
    assert_eq!(rig.world.count("unbook"), 0);
    rig.ada.decide(&review, "approve", json!({})).await.expect(200);

    assert_eq!(pluck(&rig.ada.output(&undo).await["writes"], "/status"), json!(["undone", "not_undoable", "undone"]));
    assert_eq!(rig.world.seen("unbook").iter().map(|seen| seen.json["id"].clone()).collect::<Vec<_>>(), [2, 1]);
    rig.check().await;
}

#[tokio::test]
async fn a_compensation_that_fails_is_retried_and_then_goes_to_a_person() {
    let rig = Rig::new(DEFINITIONS).await;
    rig.world.answer("unbook", |seen| Reply::status([429, 429, 400][seen.earlier], json!("not now")));
    let _fleet = rig.fleet(1, "").await;
    let undo = compensate(&rig, [call("book", json!({}))]).await;

    let review = rig.rex.review(&undo, "compensation").await;
    assert!(text(&review["reason"]["message"]).contains("HTTP 429") && rig.world.count("unbook") == 2);
    rig.rex.decide(&review, "retry", json!({})).await.expect(200);
    rig.rex.settle(&undo, "compensation", "resolve", json!({})).await;
    assert_eq!(
        (rig.ada.output(&undo).await["writes"][0]["status"].take(), rig.world.count("unbook")),
        (json!("resolved"), 3)
    );
}

#[tokio::test]
async fn two_equal_undos_are_both_sent_and_one_that_is_not_sent_is_not_called_undone() {
    let rig = Rig::new(DEFINITIONS).await;
    rig.world.answer("book", |_| Reply::ok(json!({"id": 1})));
    let (_worker, twice) = (rig.worker("").await, [1, 2].map(|room| call("book", json!({"room": room}))));
    let undo = compensate(&rig, twice.clone()).await;
    assert_eq!(
        (pluck(&rig.ada.output(&undo).await["writes"], "/status"), rig.world.count("unbook")),
        (json!(["undone", "undone"]), 2)
    );

    rig.apply("tools: {unbook: {risk: R2, http: {url: WORLD/unbook}, approval: {auto: true}, business_key: args.id}}")
        .await;
    let review = rig.rex.review(&compensate(&rig, twice).await, "compensation").await;
    assert!(text(&review["reason"]["message"]).contains("may not be undone") && rig.world.count("unbook") == 3);
}
