//! Tools that answer 202, and call back.

use super::*;

const TOOLS: &str = "
tools:
  auto:
    {risk: R2, http: {url: WORLD/auto}, approval: {auto: true}, callback: {timeout: 2h},
     result: {mask: [phone], schema: {required: [id]}}}
  write: {risk: R2, http: {url: WORLD/auto}, approval: {auto: true}, callback: {timeout: 200ms}}
  read: {risk: R0, http: {url: WORLD/auto}, callback: {timeout: 2h}}
";

async fn start() -> Rig {
    let rig = Rig::new(BASICS).await;
    rig.apply(TOOLS).await;
    rig.world.answer("auto", |_| Reply::status(202, json!({"queued": true})));
    rig
}

/// Answers the tool's request of this number, with no key.
async fn call_back(rig: &Rig, request: usize, status: &str, result: Value) -> Answer {
    rig.world.until_count("auto", request + 1).await;
    let url = rig.world.seen("auto")[request].header("leasehold-callback").to_owned();
    User::new(url, String::new()).post("", json!({"status": status, "result": result})).await
}

#[tokio::test]
async fn a_call_holds_no_worker_while_it_waits_and_only_its_first_true_callback_counts() {
    let rig = start().await;
    let mut worker = rig.worker("--concurrency 1").await;
    let id = rig.ada.script([calls([("auto", json!({})), ("read", json!({}))])]).await;
    rig.ada.waiting_for(&id, "callback").await;
    rig.ada.output(&rig.ada.script([]).await).await;
    worker.kill().await;

    let write = rig.world.seen("auto").iter().position(|it| it.method == "POST").unwrap();
    let [url, other] = [write, 1 - write].map(|it| rig.world.seen("auto")[it].header("leasehold-callback").to_owned());
    let forged = format!("{}.{}", url.rsplit_once('.').unwrap().0, other.rsplit_once('.').unwrap().1);
    User::new(forged, String::new()).post("", json!({"status": "failed"})).await.refused(404, "not_found");
    call_back(&rig, write, "done", json!({})).await.refused(422, "invalid_body");
    call_back(&rig, write, "succeeded", json!({})).await.refused(422, "invalid_result");
    let result = json!({"id": 7, "phone": "555 0100", "echo": url});
    assert_eq!(call_back(&rig, write, "succeeded", result.clone()).await.expect(200)["taken"], true);
    assert_eq!(call_back(&rig, write, "succeeded", result).await.expect(200)["taken"], false);
    assert_eq!(call_back(&rig, write, "failed", json!({})).await.expect(200)["taken"], false);
    assert_eq!(call_back(&rig, 1 - write, "failed", json!("No ink.")).await.expect(200)["taken"], true);

    let _worker = rig.worker("").await;
    let heard = rig.ada.output(&id).await;
    assert_eq!((pluck(&heard, "/status"), &heard[0]["result"]["id"]), (json!(["succeeded", "failed"]), &json!(7)));
    let stored = rig.dump().await;
    assert!(!stored.contains("555 0100") && !stored.contains(url.rsplit_once('.').unwrap().1));
    assert_eq!(rig.world.count("auto"), 2);
    rig.check().await;
}

#[tokio::test]
async fn a_callback_may_come_before_the_202_or_after_the_worker_has_died() {
    let rig = start().await;
    let (gate, mut fleet) = (rig.world.hold("auto", |_| true), rig.fleet(1, "--lease 2s").await);
    let orphan = rig.ada.script([call("auto", json!({}))]).await;
    rig.world.until_count("auto", 1).await;
    fleet[0].kill().await;
    rig.ada.review(&orphan, "unknown_outcome").await;
    call_back(&rig, 0, "succeeded", json!({"id": 1})).await.expect(200);

    let (_worker, early) = (rig.worker("").await, rig.ada.script([call("auto", json!({}))]).await);
    assert_eq!(call_back(&rig, 1, "succeeded", json!({"id": 2})).await.expect(200)["taken"], true);
    gate.open();
    for (number, id) in [(1, orphan), (2, early)] {
        assert_eq!(rig.ada.output(&id).await[0]["result"], json!({"id": number}));
    }
    assert_eq!(rig.world.count("auto"), 2);
    rig.check().await;
}

#[tokio::test]
async fn a_write_whose_callback_never_comes_is_uncertain_and_a_late_one_is_still_evidence() {
    let rig = start().await;
    let _fleet = rig.fleet(1, "").await;
    let id = rig.ada.script([call("write", json!({}))]).await;
    let review = rig.ada.review(&id, "unknown_outcome").await;
    assert_eq!((&review["sent"]["last_error"]["code"], rig.world.count("auto")), (&json!("callback_timeout"), 1));

    // That the first request failed says nothing about the second.
    rig.ada.decide(&review, "retry", json!({})).await.expect(200);
    rig.world.until_count("auto", 2).await;
    assert_eq!(call_back(&rig, 0, "failed", json!({})).await.expect(200)["taken"], false);
    rig.ada.settle(&id, "unknown_outcome", "confirm_failed", json!({})).await;
    rig.ada.output(&id).await;
    assert_eq!(call_back(&rig, 1, "succeeded", json!({})).await.expect(200)["taken"], false);
    assert_eq!(rig.count("audit WHERE action = 'call.contradicted'").await, 1);
    rig.check().await;
}

#[tokio::test]
async fn a_cancelled_task_waits_for_its_writes_callback_but_not_for_a_reads() {
    let rig = start().await;
    let _worker = rig.worker("").await;
    for (request, tool, status) in [(0, "read", "cancelled"), (1, "auto", "waiting")] {
        let id = rig.ada.script([call(tool, json!({}))]).await;
        rig.ada.waiting_for(&id, "callback").await;
        assert_eq!(rig.ada.act(&id, "cancel").await.expect(200)["status"], status);
        assert_eq!(call_back(&rig, request, "succeeded", json!({"id": 1})).await.expect(200)["taken"], tool == "auto");
        rig.ada.until(&id, "cancelled").await;
    }
    rig.check().await;
}
