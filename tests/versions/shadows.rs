//! A shadow reads, and does nothing else.

use super::*;

const SHADOWING: &str = "
allowances: {all: {max: 1, window: 1d}}
webhooks: {all: {url: WORLD/told}}
tools:
  auto: {risk: R2, http: {url: WORLD/auto}, approval: {auto: true}, draws: {all: {amount: '1'}}, business_key: '1'}
agents:
  script:
    {planner: {http: {url: WORLD/script}, shadow: true}, tools: [read, write, auto, pay, wipe], spawns: [script], memory: true,
     budget: {max_steps: 12}}
";

async fn shadow(rig: &Rig, script: Value) -> Value {
    let id = rig
        .ada
        .submit_with(json!({"agent": "script", "input": {"script": script}, "shadow": true, "concurrency_key": "k"}))
        .await;
    eventually!(Some(rig.ada.task(&id).await).filter(|task| !task["finished_at"].is_null()))
}

#[tokio::test]
async fn it_sends_no_write_asks_and_tells_nobody_and_takes_nothing() {
    let rig = Rig::new(BASICS).await;
    rig.ada.post("/v1/tasks", json!({"agent": "script", "shadow": true})).await.refused(422, "shadow_not_allowed");
    rig.apply(SHADOWING).await;
    let (_fleet, published) = (rig.fleet(1, "").await, rig.published("#").await);
    let (none, remember) = (json!({}), json!({"name": "a", "content": "b"}));
    let writes =
        [("write", &none), ("auto", &none), ("pay", &json!({"cents": 1})), ("wipe", &none), ("remember", &remember)];
    let mut script: Vec<_> = writes.iter().map(|(tool, arguments)| call(tool, (*arguments).clone())).collect();
    let child = json!({"agent": "script", "input": {"script": [call("auto", json!({}))]}});
    script.extend([call("read", json!({})), json!({"type": "spawn", "children": [child]})]);
    let heard = shadow(&rig, script.into()).await["output"].take();
    let codes = json!(["shadowed", "shadowed", "shadowed", "shadowed", "shadowed", null, null]);
    assert_eq!((pluck(&heard, "/error/code"), &heard[6]["output"][0]["status"]), (codes, &json!("cancelled")));
    assert_eq!(
        (rig.world.seen("read")[0].header("leasehold-shadow"), &rig.world.seen("script")[0].json["task"]["shadow"]),
        ("true", &json!(true))
    );

    for (action, status, code) in [
        (json!([{"type": "ask_user", "question": "Why?"}]), "cancelled", "shadowed"),
        (json!([{"type": "wait_signal", "name": "go"}]), "cancelled", "shadowed"),
        (json!([{"type": "handoff"}]), "cancelled", "shadowed"),
        (vec![json!({"type": "continue"}); 12].into(), "failed", "max_steps"),
    ] {
        let task = shadow(&rig, action).await;
        assert_eq!(
            json!([task["status"], task["reason"]["code"], task["concurrency_key"]]),
            json!([status, code, null])
        );
    }
    for table in ["reviews", "draws", "business_keys", "memories", "deliveries"] {
        assert_eq!(rig.count(table).await, 0, "{table}");
    }
    assert_eq!(rig.ada.get("/v1/stats").await["items"], json!([]));

    // The allowance and the key are still there for a live task, whose end is the first that anyone hears of.
    assert_eq!(rig.ada.observe("auto", json!({})).await["status"], "succeeded");
    rig.world.until_count("told", 1).await;
    eventually!(!published.borrow().is_empty());
    assert_eq!((rig.world.writes().len(), rig.world.count("told"), published.borrow().len()), (1, 1, 1));
    rig.check().await;
}

#[tokio::test]
async fn a_candidate_is_tried_on_real_inputs_and_the_comparison_shows_where_it_differs() {
    let rig = Rig::new(BASICS).await;
    let flow = |cents: &str| {
        let steps = format!(
            "[{{call: read}}, {{call: auto, with: {{cents: '${{{{ {cents} }}}}'}}}}, {{finish: '${{{{ {cents} }}}}'}}]"
        );
        format!("agents: {{bot: {{tools: [read, auto], planner: {{workflow: {steps}}}}}}}")
    };
    rig.apply(&flow("input.n")).await;
    let _worker = rig.worker("").await;
    for n in 1..=4 {
        rig.ada.output(&rig.ada.submit("bot", json!({"n": n})).await).await;
    }
    canary(&rig, "0%", &flow("input.n > 3 ? 3 : input.n")).await;
    let shown = rig.launch("agent try bot --last 3").ok().await;
    assert!(shown.contains("the same writes in 2 of 3") && shown.contains("bot v2 (shadow)"), "{shown}");
    assert_eq!((rig.world.count("read"), rig.world.count("auto")), (7, 4));

    let difference = rig.ada.get("/v1/agents/bot/compare").await["shadows"]["differences"].take();
    let sides = ["live", "shadow"]
        .map(|side| json!([difference[0][side]["writes"][0]["arguments"]["cents"], difference[0][side]["output"]]));
    assert_eq!((difference.as_array().unwrap().len(), sides), (1, [json!([4, 4]), json!([3, 3])]));
    let again = rig.admin.post("/v1/agents/bot/try", Value::Null).await.expect(202);
    assert_eq!((again["tasks"].as_array().unwrap().len(), &again["already_shadowed"]), (1, &json!(3)));
    let colleague = rig.user("acme", "bob", "member", "").await;
    assert_eq!(colleague.get("/v1/agents/bot/compare").await["shadows"]["differences"], json!([]));

    let [live, shadow] = ["live", "shadow"].map(|side| format!("/v1/tasks/{}", text(&difference[0][side]["task_id"])));
    assert_eq!(colleague.send("DELETE", &live, &[], "").await.status, 404);
    assert_eq!(rig.ada.get(&shadow).await["input"], json!({"n": 4}));
    rig.ada.send("DELETE", &live, &[], "").await.expect(204);
    assert_eq!(rig.ada.get(&shadow).await["input"], Value::Null);
}
