//! Fixed workflows.

use crate::support::*;

async fn define(rig: &Rig, steps: &str) {
    let steps: String = steps.trim().lines().map(|step| format!("\n        - {}", step.trim())).collect();
    rig.apply(&format!("agents:\n  flow:\n    tools: [read, auto, write]\n    planner:\n      workflow:{steps}")).await;
}

#[tokio::test]
async fn every_kind_of_step_runs_and_each_is_checkpointed() {
    let rig = Rig::new(BASICS).await;
    let steps = "
        {id: order, call: read, with: {id: '${{ input.id }}'}}
        {id: next, set: '${{ steps.order.id + input.id }}'}
        {id: skipped, if: steps.next > 100, call: auto}
        {id: child, agent: script, with: {script: [{type: finish, output: '${{ user }}'}]}}
        {sleep: 10ms}
        {id: go, wait_signal: go}
        {id: late, wait_signal: never, timeout: 10ms, on_error: continue}
        {id: colour, ask_user: 'Colour for ${{ input.id }}?', schema: {type: string}}
        {id: saved, call: write, with: {colour: '${{ steps.colour }}'}}
        {finish: '${{ [steps.next, steps.skipped, steps.child, steps.go, steps.late.error.code, steps.saved.got.colour] }}'}";
    define(&rig, steps).await;
    let (_fleet, id) = (rig.fleet(2, "--slice 0s").await, rig.ada.submit("flow", json!({"id": 7})).await);
    rig.ada.post(&format!("/v1/tasks/{id}/signals/go"), json!("now")).await.expect(200);
    assert_eq!(rig.ada.settle(&id, "question", "answer", json!({"answer": "red"})).await["question"], "Colour for 7?");
    rig.ada.approve(&id).await;

    let task = rig.ada.until(&id, "succeeded").await;
    assert_eq!((&task["output"], &task["step"]), (&json!([8, null, "ada", "now", "timeout", "red"]), &json!(9)));
    assert_eq!((&*rig.world.seen("read")[0].target, rig.world.count("auto")), ("/read?id=7", 0));
    rig.check().await;
}

#[tokio::test]
async fn for_each_keeps_order_bounds_parallel_calls_and_can_go_on_after_an_error() {
    let rig = Rig::new(BASICS).await;
    let steps = "
        {id: none, for_each: [], call: auto}
        {id: pages, for_each: input.pages, if: item != 5, max_parallel: 2, call: read, with: {page: '${{ item }}'}, on_error: continue}
        {id: seen, for_each: '${{ steps.pages + steps.none }}', set: \"${{ type(item) == string ? item : item.error.code }}\"}";
    define(&rig, steps).await;
    rig.world.answer("read", |seen| {
        Reply::status(if seen.target.ends_with('3') { 404 } else { 200 }, json!(seen.target[11..]))
    });
    let (_worker, id) = (rig.worker("").await, rig.ada.submit("flow", json!({"pages": [1, 2, 3, 4, 5, 6]})).await);
    assert_eq!(rig.ada.output(&id).await, json!(["1", "2", "http_404", "4", "6"]));
    assert_eq!(pluck(&rig.ada.calls(&id).await, "/step"), json!([1, 1, 2, 2, 3]));
}

#[tokio::test]
async fn an_error_fails_the_task_or_compensates_what_was_done() {
    let rig = Rig::new(BASICS).await;
    let undo = "compensate: {tool: undo, with: {id: '${{ result.id }}'}}";
    rig.apply(&format!("tools: {{auto: {{risk: R2, http: {{url: WORLD/auto}}, approval: {{auto: true}}, {undo}}}, undo: {{risk: R2, http: {{url: WORLD/undo}}, approval: {{auto: true}}}}}}")).await;
    rig.world.answer("read", |_| Reply::status(404, json!("gone")));
    let _worker = rig.worker("").await;

    define(&rig, "{call: auto}\n{id: bad, set: '${{ input.missing }}'}").await;
    let task = rig.ada.until(&rig.ada.submit("flow", json!({})).await, "failed").await;
    assert!(
        text(&task["reason"]["message"]).starts_with("step bad: `input.missing`") && task["compensation_id"].is_null()
    );

    define(
        &rig,
        "{call: auto, for_each: [1, 2], with: {n: '${{ item }}'}}\n{id: check, call: read, on_error: compensate}",
    )
    .await;
    let task = rig.ada.until(&rig.ada.submit("flow", json!({})).await, "failed").await;
    assert_eq!(task["reason"]["message"], "step check: HTTP 404 gone");
    rig.ada.output(text(&task["compensation_id"])).await;
    assert_eq!(rig.world.seen("undo").iter().map(|seen| seen.json["id"].clone()).collect::<Vec<_>>(), [3, 2]);
    rig.check().await;
}

#[tokio::test]
async fn an_item_that_cannot_be_worked_out_costs_only_itself() {
    let rig = Rig::new(BASICS).await;
    let steps = "
        {id: made, for_each: input.rows, max_parallel: 2, call: auto, with: {n: '${{ item.n }}'}, on_error: continue}
        {for_each: steps.made, set: '${{ item.got.n }}', on_error: continue}";
    define(&rig, steps).await;
    let rows = json!([{"n": 1}, {"n": 2}, {"n": 3}, {}, {"n": 5}]);
    let (_worker, id) = (rig.worker("").await, rig.ada.submit("flow", json!({"rows": rows})).await);
    let mut output = rig.ada.output(&id).await;
    assert_eq!(output[3].take()["error"]["code"], "invalid_rule");
    assert_eq!((output, rig.world.count("auto")), (json!([1, 2, 3, null, 5]), 4));
}

#[tokio::test]
async fn a_step_that_is_too_large_is_an_error_and_is_not_tried_again() {
    let rig = Rig::new(BASICS).await;
    let (large, huge) = ("'${{ [input, input, input] }}'", format!("'${{{{ [{}] }}}}'", "input,".repeat(40)));
    define(
        &rig,
        &format!("{{call: read, with: {{text: {large}}}, on_error: continue}}\n{{set: {huge}}}\n{{finish: 1}}"),
    )
    .await;
    let (_worker, id) = (rig.worker("").await, rig.ada.submit("flow", json!("a".repeat(500_000))).await);
    let task = rig.ada.until(&id, "failed").await;
    assert!(text(&task["reason"]["message"]).starts_with("`log` would be"), "{}", task["reason"]);
    assert_eq!((&task["step"], rig.world.count("read")), (&json!(1), 0));
}

#[tokio::test]
async fn an_upgrade_goes_on_from_the_same_step_or_is_refused() {
    let rig = Rig::new(BASICS).await;
    rig.apply(
        "tools: {charge: {risk: R2, approval: {auto: true}, http: {url: WORLD/charge}, retry: {max_attempts: 1}}}",
    )
    .await;
    rig.world.answer("charge", |seen| Reply::status(if seen.earlier == 0 { 429 } else { 200 }, json!({})));
    let define = async |planner: &str| {
        rig.apply(&format!("agents: {{flow: {{tools: [read, charge, auto], planner: {planner}}}}}")).await
    };
    define("{workflow: [{call: read}, {id: paid, call: charge}, {call: auto}]}").await;
    let (_worker, id) = (rig.worker("").await, rig.ada.submit("flow", json!({})).await);
    let review = rig.rex.review(&id, "dead_letter").await;
    for moved in [
        "{workflow: [{id: paid, call: charge}, {call: auto}]}",
        "{workflow: [{set: 1}, {call: read}, {id: paid, call: charge}]}",
        "{workflow: [{call: read}, {id: paid, call: auto}]}",
        "{workflow: [{call: read}]}",
        "{http: {url: WORLD/script}}",
    ] {
        define(moved).await;
        rig.rex.decide(&review, "retry", json!({"upgrade": true})).await.refused(409, "workflow_changed");
        let bulk = json!({"filter": {}, "decision": "retry", "upgrade": true});
        assert_eq!(rig.rex.post("/v1/reviews/decisions", bulk).await.expect(200)["skipped"], 1);
    }
    define("{workflow: [{call: read}, {id: paid, call: charge, with: {n: 2}}, {call: auto, with: {mended: true}}]}")
        .await;
    rig.rex.decide(&review, "retry", json!({"upgrade": true})).await.expect(200);
    assert_eq!(rig.ada.output(&id).await["got"], json!({"mended": true}));
    assert_eq!(["read", "charge", "auto"].map(|route| rig.world.count(route)), [1, 2, 1]);
}
