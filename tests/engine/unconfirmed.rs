//! A write that answers with an error may have happened. It is never made again without a person's word.

use crate::support::{
    mcp::{McpServer, REVISIONS},
    *,
};

const DEFINITIONS: &str = "
mcp_servers: {remote: {url: WORLD/mcp, headers: {Authorization: Bearer mcp-key}}}
x-fails: &fails {risk: R2, approval: {auto: true}, mcp: {server: remote, tool: fail}}
tools:
  plain: {<<: *fails, repeatable: true, compensate: {tool: undo, with: {id: '${{ result.id }}'}}}
  keyed: {<<: *fails, business_key: args.order}
  findable: {<<: *fails, idempotent: true, lookup: {url: 'WORLD/find/{order}', found: response.status == 200}}
  honest: {<<: *fails, result: {failed: response.is_error && response.body == 'no such thing'}}
  asked: {<<: *fails, risk: R3, approval: {permission: approve}}
  grave: {<<: *fails, risk: R3, approval: {permission: approve}, business_key: args.order, business_key_scope: keyed}
  open: &open {risk: R2, approval: {auto: true}, http: {url: WORLD/open}, business_key: args.order, business_key_scope: keyed}
  hidden: {<<: *open, result: {mask: [card]}}
  charge: {risk: R2, approval: {auto: true}, http: {url: WORLD/charge}, compensate: {tool: plain}}
  undo: {risk: R2, approval: {auto: true}, http: {url: WORLD/undo}}
agents: {script: {planner: {http: {url: WORLD/script}}, tools: [plain, keyed, findable, honest, asked, grave, open, hidden, charge]}}";

async fn start() -> (Rig, impl Fn() -> usize, Vec<Process>) {
    let rig = Rig::new(DEFINITIONS).await;
    let (server, fleet) = (McpServer::start(&rig.world, REVISIONS[1]), rig.fleet(1, "").await);
    (rig, move || server.calls("fail").len(), fleet)
}

#[tokio::test]
async fn an_error_is_looked_up_and_stays_unconfirmed_unless_a_rule_knows_better() {
    let (rig, sent, _fleet) = start().await;
    rig.world
        .answer("find", |seen| Reply::status(if seen.target == "/find/1" { 200 } else { 404 }, json!({"id": "r"})));
    for (tool, order, expected) in [
        ("findable", 1, json!(["succeeded", null])),
        ("findable", 2, json!(["failed", true])),
        ("honest", 3, json!(["failed", null])),
    ] {
        let observed = rig.ada.observe(tool, json!({"order": order})).await;
        assert_eq!(json!([observed["status"], observed["unconfirmed"]]), expected, "{observed}");
    }
    assert_eq!((sent(), rig.world.count("find")), (3, 4));
    assert_eq!(pluck(&rig.ada.get("/v1/tasks").await["items"], "/unconfirmed_writes"), json!([0, 1, 0]));
    rig.check().await;
}

#[tokio::test]
async fn a_repeat_waits_for_a_verdict_and_a_compensation_follows_that_verdict() {
    let (rig, sent, _fleet) = start().await;
    let twice = [call("plain", json!({})), call("plain", json!({}))];
    for (verdict, sends, undone) in [
        ("confirm_succeeded", 1, json!(["undone"])),
        ("confirm_failed", 2, json!(["resolved"])),
        ("retry", 2, json!(["resolved", "resolved"])),
    ] {
        let (before, id) = (sent(), rig.ada.script(twice.clone()).await);
        let review = rig.ada.review(&id, "unknown_outcome").await;
        assert_eq!(
            (sent() - before, &review["sent"]["idempotency_key"]),
            (1, &rig.ada.calls(&id).await[0]["idempotency_key"])
        );
        rig.ada.decide(&review, verdict, json!({"result": {"id": "r1"}})).await.expect(200);
        rig.ada.output(&id).await;
        assert_eq!(sent() - before, sends, "{verdict}");

        let undo = text(&rig.ada.act(&id, "compensate").await.expect(202)["id"]).to_owned();
        for _ in undone.as_array().unwrap().iter().filter(|status| *status == "resolved") {
            let review = rig.rex.settle(&undo, "compensation", "resolve", json!({})).await;
            assert!(text(&review["reason"]["message"]).contains("may have happened"));
        }
        assert_eq!(pluck(&rig.ada.output(&undo).await["writes"], "/status"), undone);
    }
    assert_eq!(rig.world.seen("undo").iter().map(|seen| &seen.json).collect::<Vec<_>>(), [&json!({"id": "r1"})]);
    rig.check().await;
}

#[tokio::test]
async fn the_business_key_stays_held_until_a_person_says_what_happened() {
    let (rig, sent, _fleet) = start().await;
    let submit = async |order, cents| rig.ada.script([call("keyed", json!({"order": order, "cents": cents}))]).await;
    for (order, cents, verdict, expected, sends) in [
        (1, 5, "confirm_succeeded", json!(["succeeded", true, null]), 1),
        (2, 6, "confirm_succeeded", json!(["failed", false, "idempotency_conflict"]), 1),
        (3, 6, "confirm_failed", json!(["failed", false, "tool_error"]), 2),
    ] {
        let (before, first) = (sent(), submit(order, 5).await);
        rig.ada.output(&first).await;
        let second = submit(order, cents).await;
        let review = rig.ada.settle(&second, "unknown_outcome", verdict, json!({})).await;
        assert_eq!(
            (&review["unconfirmed"][0]["task_id"], &review["sent"]["last_error"]["code"]),
            (&json!(first), &json!("tool_error"))
        );
        let observed = rig.ada.output(&second).await[0].take();
        assert_eq!(json!([observed["status"], observed["deduplicated"], observed["error"]["code"]]), expected);
        assert_eq!(sent() - before, sends);
    }
    assert_eq!(rig.ada.output(&submit(1, 5).await).await[0]["deduplicated"], true, "the verdict holds for later tasks");
    rig.check().await;
}

#[tokio::test]
async fn later_approvers_and_a_fork_are_shown_an_unconfirmed_write() {
    let (rig, sent, _fleet) = start().await;
    let id = rig.ada.script([call("asked", json!({"cents": 500})), call("asked", json!({"cents": 499}))]).await;
    assert_eq!(rig.rex.approve(&id).await["unconfirmed"], Value::Null);
    let second = rig.rex.review(&id, "approval").await;
    assert_eq!(pluck(&second["unconfirmed"], "/arguments"), json!([{"cents": 500}]));
    rig.rex.decide(&second, "revise", json!({"arguments": {"cents": 500}})).await.expect(200);
    let repeat = rig.rex.review(&id, "unknown_outcome").await;
    rig.rex.decide(&repeat, "retry", json!({})).await.refused(403, "forbidden");
    assert_eq!(rig.ada.act(&id, "cancel").await.expect(200)["status"], "cancelled");

    let fork = rig.ada.post(&format!("/v1/tasks/{id}/fork"), json!({"step": 1})).await.expect(202);
    rig.rex.review(text(&fork["id"]), "unknown_outcome").await;
    assert_eq!(sent(), 1);
    rig.ada.send("DELETE", &format!("/v1/tasks/{id}"), &[], "").await.expect(204);
    assert_eq!(rig.count(&format!("tasks WHERE id = '{id}' AND progress ~ 'cents|no such thing'")).await, 0);
}

#[tokio::test]
async fn the_key_goes_back_to_an_unconfirmed_write_when_its_repeat_fails() {
    let (rig, _, _fleet) = start().await;
    rig.world.answer("open", |_| Reply::status(422, json!({})));
    rig.ada.observe("keyed", json!({"order": 1})).await;
    let second = rig.ada.script([call("open", json!({"order": 1}))]).await;
    rig.ada.settle(&second, "unknown_outcome", "retry", json!({})).await;
    assert_eq!(rig.ada.output(&second).await[0]["status"], "failed");
    let third = rig.ada.script([call("open", json!({"order": 1}))]).await;
    assert_eq!(rig.ada.review(&third, "unknown_outcome").await["unconfirmed"][0]["tool"], "keyed");
    assert_eq!(rig.world.count("open"), 1);
}

#[tokio::test]
async fn whoever_says_that_it_happened_prevails_even_if_they_say_it_last() {
    let (rig, sent, _fleet) = start().await;
    let submit = async || rig.ada.script([call("keyed", json!({"order": 1}))]).await;
    rig.ada.output(&submit().await).await;
    let (doubter, witness) = (submit().await, submit().await);
    for id in [&doubter, &witness] {
        rig.ada.review(id, "unknown_outcome").await;
    }
    rig.ada.act(&doubter, "pause").await.expect(200);
    let review = rig.ada.get(&format!("/v1/reviews?task_id={doubter}")).await["items"][0].take();
    rig.ada.decide(&review, "confirm_failed", json!({})).await.expect(200);
    rig.ada.settle(&witness, "unknown_outcome", "confirm_succeeded", json!({})).await;
    rig.ada.act(&doubter, "resume").await.expect(200);
    assert_eq!((&rig.ada.output(&doubter).await[0]["deduplicated"], sent()), (&json!(true), 1));
}

#[tokio::test]
async fn a_shared_scope_is_no_way_around_another_tools_approvers_or_mask() {
    let (rig, _, _fleet) = start().await;
    let first = rig.ada.script([call("grave", json!({"order": 1}))]).await;
    rig.rex.approve(&first).await;
    rig.ada.output(&first).await;
    let second = rig.ada.script([call("open", json!({"order": 1}))]).await;
    let review = rig.ada.review(&second, "unknown_outcome").await;
    rig.ada.decide(&review, "confirm_failed", json!({})).await.refused(403, "forbidden");
    rig.rex.decide(&review, "confirm_succeeded", json!({})).await.expect(200);

    rig.world.answer("open", |_| Reply::ok(json!({"card": "4242"})));
    rig.ada.observe("open", json!({"order": 2})).await;
    let reused = rig.ada.observe("hidden", json!({"order": 2})).await;
    assert_eq!(json!([reused["status"], reused["result"], rig.world.count("open")]), json!(["succeeded", null, 1]));
}

#[tokio::test]
async fn an_unconfirmed_undo_does_not_stand_for_an_equal_undo_of_another_write() {
    let (rig, sent, _fleet) = start().await;
    let id = rig.ada.script([call("charge", json!({"n": 1})), call("charge", json!({"n": 2}))]).await;
    rig.ada.output(&id).await;
    let undo = text(&rig.ada.act(&id, "compensate").await.expect(202)["id"]).to_owned();
    for _ in 0..2 {
        rig.rex.settle(&undo, "compensation", "resolve", json!({})).await;
    }
    assert_eq!(
        (pluck(&rig.ada.output(&undo).await["writes"], "/status"), sent()),
        (json!(["resolved", "resolved"]), 2)
    );
}
