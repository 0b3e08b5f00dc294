//! Child tasks. Spawning is no way around a budget or a permission.

use leasehold_base::time::Span;

use crate::support::*;

fn spawn(scripts: impl IntoIterator<Item = Value>) -> Value {
    json!({"type": "spawn", "children": scripts.into_iter().map(|script| json!({"agent": "script", "input": {"script": script}})).collect::<Value>()})
}

fn wait() -> Value {
    json!({"type": "wait_signal", "name": "go"})
}

#[tokio::test]
#[ignore = "slow; scripts/test-slow runs it"]
async fn five_hundred_children_that_end_together_wake_their_parent_once() {
    let rig = Rig::alone(BASICS).await;
    rig.apply("agents: {script: {planner: {http: {url: WORLD/script}}, spawns: [script], budget: {max_steps: 1000}}}")
        .await;
    let (gate, _fleet) = (
        rig.world.hold("script", |seen| seen.json["task"]["input"]["script"][0]["type"] == "finish"),
        rig.fleet(3, "").await,
    );
    let id = rig.ada.script([spawn((0..500).map(|n| json!([{"type": "finish", "output": n}])))]).await;
    rig.world.until_count("script", 501).await;
    assert_eq!(rig.ada.waiting_for(&id, "children").await["reason"]["message"], "waiting for 500 of 500 child tasks");
    gate.open();

    let task = rig.ada.until(&id, "succeeded").await;
    assert_eq!((pluck(&task["output"], "/output"), &task["usage"]["steps"]), ((0..500).collect(), &json!(502)));
    assert_eq!((rig.ada.count_events(&id, "task.claimed").await, rig.world.count("script")), (2, 502));
    rig.check().await;
}

#[tokio::test]
async fn max_parallel_starts_the_next_child_however_the_last_one_ended() {
    let rig = Rig::new(BASICS).await;
    let _fleet = rig.fleet(2, "").await;
    let mut action =
        spawn([json!([wait(), {"type": "fail", "reason": "no"}]), json!([wait()]), json!([wait()]), json!([wait()])]);
    action["max_parallel"] = 1.into();
    let id = rig.ada.script([action]).await;
    rig.ada.waiting_for(&id, "children").await;
    let children = rig.sql("SELECT id FROM tasks WHERE parent IS NOT NULL ORDER BY id").await;
    assert_eq!(rig.ada.get(&format!("/v1/tasks?parent_id={id}")).await["items"].as_array().unwrap().len(), 4);

    rig.ada.act(&children[2], "cancel").await.expect(200);
    for (child, action) in [(0, "signals/go"), (1, "cancel"), (3, "signals/go")] {
        rig.ada.waiting_for(&children[child], "signal").await;
        assert_eq!(rig.count("tasks WHERE parent IS NOT NULL AND epoch > 0 AND finished_at IS NULL").await, 1);
        rig.ada.act(&children[child], action).await.expect(200);
    }
    assert_eq!(pluck(&rig.ada.output(&id).await, "/status"), json!(["failed", "cancelled", "cancelled", "succeeded"]));
}

#[tokio::test]
async fn a_cancel_reaches_every_descendant() {
    let rig = Rig::new(BASICS).await;
    let (_never, _fleet) = (rig.world.hold("read", |_| true), rig.fleet(2, "").await);
    let leaves =
        || json!([spawn([json!([wait()]), json!([call("read", json!({}))]), json!([call("write", json!({}))])])]);
    let id = rig.ada.script([spawn([leaves(), leaves()])]).await;
    eventually!(rig.count("tasks WHERE step = 1").await == 9);
    rig.ada.act(&id, "cancel").await.expect(200);
    eventually!(rig.count("tasks WHERE status = 'cancelled'").await == 9);
    assert!(rig.world.writes().is_empty());
    rig.check().await;
}

#[tokio::test]
async fn children_share_what_their_parent_has_left_and_its_owners_rights() {
    let rig = Rig::new(BASICS).await;
    let secret = "secret: {planner: {workflow: []}, permission: secrets}, unlisted: {planner: {workflow: []}}";
    rig.apply(&format!("agents: {{{secret}, script: {{planner: {{http: {{url: WORLD/script}}}}, tools: [read], spawns: [script, secret]}}}}")).await;
    let _fleet = rig.fleet(1, "").await;
    let submit = async |budget, script| {
        rig.ada
            .submit_with(
                json!({"agent": "script", "budget": budget, "concurrency_key": "k", "input": {"script": script}}),
            )
            .await
    };

    let greedy = json!([call("read", json!({"n": 1})), call("read", json!({"n": 2})), call("read", json!({"n": 3}))]);
    let id = submit(
        json!({"max_steps": 13, "max_tool_calls": 5, "max_cost": "1", "deadline": "1h"}),
        json!([call("read", json!({})), spawn([greedy.clone(), greedy])]),
    )
    .await;
    eventually!(rig.count("reviews WHERE reason = 'max_tool_calls'").await == 2);
    eventually!(rig.count("tasks WHERE status = 'in_review'").await == 2);
    let child = rig.ada.get(&format!("/v1/tasks?parent_id={id}")).await["items"][0].take();
    let facts = ["/owner", "/concurrency_key", "/budget/max_steps", "/budget/max_tool_calls", "/budget/max_cost"]
        .map(|at| child.pointer(at).unwrap());
    assert_eq!((json!(facts), rig.world.count("read")), (json!(["ada", null, 5, 2, "0.5"]), 5));
    assert!(text(&child["budget"]["deadline"]).parse::<Span>().unwrap() < Span::secs(3600));

    let of = |agent| json!({"type": "spawn", "children": [{"agent": "script"}, {"agent": agent}]});
    let id = submit(json!({"max_steps": 10}), json!([of("secret"), of("unlisted"), spawn(vec![json!([]); 7])])).await;
    assert_eq!(
        pluck(&rig.ada.output(&id).await, "/error/code"),
        json!(["forbidden", "unknown_agent", "budget_exhausted"])
    );
    assert_eq!(rig.count(&format!("tasks WHERE parent = '{id}'")).await, 0);

    let nested = (0..6).fold(json!([]), |inner, _| json!([spawn([inner])]));
    assert!(rig.ada.output(&submit(json!({}), nested).await).await.to_string().contains("too_deep"));
}

#[tokio::test]
async fn cancelling_a_child_does_not_wipe_out_what_its_children_spent() {
    let rig = Rig::new(BASICS).await;
    let _fleet = rig.fleet(1, "").await;
    let grandchild = json!([call("read", json!({})), wait()]);
    let id = rig.ada.script([spawn([json!([spawn([grandchild])])]), wait()]).await;
    eventually!(rig.count("tasks WHERE step = 2 AND status = 'waiting'").await == 1);
    rig.ada.act(&rig.sql(&format!("SELECT id FROM tasks WHERE parent = '{id}'")).await[0], "cancel").await.expect(200);
    eventually!(rig.ada.task(&id).await["usage"]["tool_calls"] == 1);
}

#[tokio::test]
async fn a_childs_own_deadline_starts_with_its_turn() {
    let rig = Rig::new(BASICS).await;
    let planner = "planner: {http: {url: WORLD/script}}";
    rig.apply(&format!(
        "agents: {{brief: {{{planner}, budget: {{deadline: 1h}}}}, script: {{{planner}, spawns: [brief, script]}}}}"
    ))
    .await;
    let children = json!([{"agent": "script", "input": {"script": [wait()]}}, {"agent": "brief"}]);
    let (_fleet, id) = (
        rig.fleet(1, "").await,
        rig.ada.script([json!({"type": "spawn", "children": children, "max_parallel": 1})]).await,
    );
    eventually!(rig.count("tasks WHERE status = 'waiting'").await == 3);
    rig.sql("UPDATE tasks SET created_at = created_at - interval '2 hours', wake_at = now() WHERE agent = 'brief'")
        .await;
    eventually!(rig.count("tasks WHERE agent = 'brief' AND wake_at <= now()").await == 0);
    let first = rig.sql("SELECT id FROM tasks WHERE agent = 'script' AND parent IS NOT NULL").await;
    rig.ada.act(&first[0], "signals/go").await.expect(200);
    assert_eq!(pluck(&rig.ada.output(&id).await, "/status"), json!(["succeeded", "succeeded"]));
    assert_eq!(rig.count("reviews").await, 0);
}
