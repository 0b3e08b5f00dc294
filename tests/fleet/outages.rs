//! A model, a planner or a tool is away. Tasks wait without a request, and go on by themselves.

use std::{
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering::SeqCst},
    },
    time::Duration,
};

use crate::support::{
    provider::{Api, Provider, Turn},
    *,
};

/// The route answers with this status until the switch is turned off, and then as usual.
fn fail(world: &World, route: &'static str, status: u16, is_hit: fn(&Seen) -> bool) -> Arc<AtomicBool> {
    let is_down = Arc::new(AtomicBool::new(true));
    let switch = is_down.clone();
    world.answer(route, move |seen| match route {
        _ if is_down.load(SeqCst) && is_hit(seen) => Reply::status(status, json!("away")),
        "script" => Reply::scripted(seen),
        _ => Reply::ok(json!({})),
    });
    switch
}

/// With the default `retry`, and tools on an origin of their own.
async fn with_defaults(more: &str) -> (Rig, World) {
    let shop = World::start().await;
    let definitions = "
tools:
  read: {risk: R0, http: {url: SHOP/read}}
  auto: {risk: R2, http: {url: SHOP/auto}, approval: {auto: true}}
agents:
  script: {planner: {http: {url: WORLD/script}}, tools: [read, auto], MORE}";
    (Rig::new(&definitions.replace("SHOP", &shop.url).replace("MORE", more)).await, shop)
}

async fn down(rig: &Rig) -> Vec<Value> {
    let all = rig.admin.get("/v1/destinations").await["items"].take();
    all.as_array().unwrap().iter().filter(|it| it["status"] == "down").cloned().collect()
}

async fn until_waiting(rig: &Rig, count: usize) {
    eventually!(rig.count("tasks WHERE waits_for ^@ 'unavailable'").await >= count);
}

#[tokio::test]
async fn an_outage_costs_only_probes_across_the_fleet_and_ends_by_itself() {
    let (rig, _) = with_defaults("").await;
    let (is_down, _fleet) = (fail(&rig.world, "script", 503, |_| true), rig.fleet(2, "--concurrency 8").await);
    let ids = rig.ada.submit_many(200, json!({"agent": "script"})).await;
    until_waiting(&rig, 195).await;
    let task = rig.ada.waiting_for(&ids[199], "unavailable").await;
    assert!(text(&task["reason"]["message"]).contains("/script"), "{task}");
    let [planner] = &down(&rig).await[..] else { panic!("one destination is down") };
    assert_eq!((&planner["kind"], &planner["cause"]), (&json!("planner"), &json!("HTTP 503")));
    assert!(planner["waiting"].as_u64().unwrap() > 150);
    assert!(rig.launch("destinations").ok().await.contains("HTTP 503"));

    // A worker that has seen no failure stays away too, and probes are at least a second apart.
    let (_newcomer, before) = (rig.worker("").await, rig.world.count("script"));
    rig.ada.submit_many(50, json!({"agent": "script"})).await;
    rig.world.until_count("script", before + 3).await;
    let probes = &rig.world.seen("script")[before..];
    assert!(before < 100 && probes.windows(2).all(|pair| pair[1].at - pair[0].at > Duration::from_millis(900)));

    is_down.store(false, SeqCst);
    eventually!(rig.count("tasks WHERE status = 'succeeded'").await == 250);
    assert_eq!((rig.count("reviews").await, down(&rig).await), (0, vec![]));
    rig.check().await;
}

#[tokio::test]
async fn a_task_that_fails_while_others_succeed_reaches_a_person_and_holds_up_none() {
    let (rig, _) = with_defaults("retry: {initial: 20ms, max: 100ms, max_elapsed: 8s}").await;
    fail(&rig.world, "script", 500, |seen| seen.json["task"]["input"] == "poison");
    let (_fleet, poison) = (rig.fleet(1, "").await, rig.ada.submit("script", json!("poison")).await);
    rig.world.until_count("script", 8).await;
    rig.ada.output(&rig.ada.script([]).await).await;
    assert_eq!(rig.ada.review(&poison, "dead_letter").await["reason"]["code"], "server_error");
    assert_eq!(rig.count("circuits").await, 0);
}

#[tokio::test]
async fn an_outage_past_the_time_limit_makes_dead_letters_that_can_be_retried() {
    let (rig, _) = with_defaults("retry: {initial: 20ms, max_elapsed: 3s}").await;
    let (is_down, _fleet) = (fail(&rig.world, "script", 503, |_| true), rig.fleet(1, "").await);
    rig.ada.submit_many(20, json!({"agent": "script"})).await;
    eventually!(rig.count("reviews WHERE kind = 'dead_letter'").await == 20);
    assert!(rig.count("reviews WHERE reason = 'unavailable'").await > 0);
    rig.apply("agents: {script: {planner: {http: {url: WORLD/script}}}}").await;
    is_down.store(false, SeqCst);
    // A task is the probe, so the circuit closes only once one has been let in.
    let probe = rig.ada.script([]).await;
    rig.ada.output(&probe).await;
    rig.admin.post("/v1/reviews/decisions", json!({"filter": {}, "decision": "retry"})).await.expect(200);
    eventually!(rig.count("tasks WHERE status = 'succeeded'").await == 21);
}

#[tokio::test]
async fn one_tenants_rate_limit_parks_no_other() {
    let (rig, shop) = with_defaults("").await;
    let is_limited = fail(&shop, "read", 429, |seen| seen.header("leasehold-tenant") == "acme");
    let (_fleet, bob) = (rig.fleet(1, "").await, rig.user("other", "bob", "member", "").await);
    rig.ada.submit_many(20, json!({"agent": "script", "input": {"script": [call("read", json!({}))]}})).await;
    until_waiting(&rig, 15).await;
    assert_eq!(pluck(&down(&rig).await.into(), "/tenant"), json!(["acme"]));

    let id = bob.script([call("read", json!({}))]).await;
    assert_eq!(bob.output(&id).await[0]["status"], "succeeded");
    assert_eq!(bob.count_events(&id, "task.parked").await, 0);
    is_limited.store(false, SeqCst);
    rig.all_ended().await;
    assert_eq!(rig.count("reviews").await, 0);
}

#[tokio::test]
async fn writes_wait_unsent_while_reads_probe_their_origin() {
    let (rig, shop) = with_defaults("").await;
    let (is_down, _fleet) = (fail(&shop, "read", 503, |_| true), rig.fleet(1, "").await);
    let task = |tool| json!({"agent": "script", "input": {"script": [call(tool, json!({}))]}});
    rig.ada.submit_many(10, task("read")).await;
    until_waiting(&rig, 9).await;
    rig.ada.submit_many(10, task("auto")).await;
    until_waiting(&rig, 19).await;
    shop.until_count("read", shop.count("read") + 2).await;
    assert_eq!((shop.count("auto"), rig.count("events WHERE type = 'call.dispatched'").await), (0, 0));

    is_down.store(false, SeqCst);
    rig.all_ended().await;
    assert_eq!((shop.count("auto"), rig.count("reviews").await), (10, 0));
}

#[tokio::test]
async fn a_fallback_of_any_api_takes_over_in_the_middle_of_a_task_and_hands_back() {
    let rig = Rig::new(BASICS).await;
    let _fleet = tokio::join!(rig.launch("worker").env("KEY", "model-key").start(), rig.reaper());
    for (main, spare) in Api::ALL.into_iter().flat_map(|main| Api::ALL.map(|spare| (main, spare))) {
        let other = World::start().await;
        let model = |api: Api, url| {
            format!("{{api: {}, base_url: {url}/model/v1, name: m, api_key: {{env: KEY}}}}", api.name())
        };
        rig.apply(&format!(
            "models: {{main: {}, spare: {}}}\nagents: {{bot: {{planner: {{model: main, fallback: [spare]}}, tools: [read]}}}}",
            model(main, "WORLD"),
            model(spare, &other.url)
        ))
        .await;
        let read = |n| Turn::call("read", json!({"n": n}));
        let away = Turn::Error(503, json!({"message": "away"}));
        let first = Provider::start(&rig.world, main, [read(1), away, Turn::say("Done.")]);
        let second = Provider::start(&other, spare, [read(2)]);

        let id = rig.ada.submit("bot", json!("Where is order 7?")).await;
        assert_eq!(rig.ada.output(&id).await, "Done.", "{main:?} {spare:?}");
        // Each hears every result, and only its own reasoning.
        let heard = [second, first].map(|it| it.heard().pop().unwrap()).map(|it| (it.results.len(), it.reasonings));
        assert_eq!(heard, [(1, 0), (2, 1)], "{main:?} {spare:?}");
        let steps = rig.ada.events(&id).await.into_iter().filter(|event| event["type"] == "step.decided");
        assert_eq!(pluck(&steps.collect(), "/data/model"), json!(["main", "spare", "main"]));
    }
}

#[tokio::test]
async fn a_fallback_that_cannot_work_makes_no_dead_letter() {
    let model = |key| format!("{{api: openai-chat, base_url: WORLD/model/v1, name: m, api_key: {{env: {key}}}}}");
    let agents = "agents: {bot: {planner: {model: main, fallback: [spare]}, retry: {initial: 10ms}}}";
    let rig = Rig::new(&format!("models: {{main: {}, spare: {}}}\n{agents}", model("KEY"), model("MISSING"))).await;
    Provider::start(&rig.world, Api::Chat, [Turn::Error(503, json!({"message": "away"})), Turn::say("Done.")]);
    let _fleet = tokio::join!(rig.launch("worker").env("KEY", "model-key").start(), rig.reaper());
    assert_eq!(rig.ada.output(&rig.ada.submit("bot", json!("Hello")).await).await, "Done.");
}

#[tokio::test]
async fn a_broken_lookup_holds_back_no_other_tool_and_a_circuit_that_nobody_needs_is_forgotten() {
    let (rig, shop) = with_defaults("").await;
    let tool = "{risk: R2, http: {url: SHOP/auto}, approval: {auto: true}, lookup: {url: SHOP/find, found: response.status == 200}}";
    rig.apply(&format!("tools: {{auto: {}}}", tool.replace("SHOP", &shop.url))).await;
    let _broken = ["auto", "find"].map(|route| fail(&shop, route, 500, |_| true));
    let _fleet = rig.fleet(1, "").await;
    for _ in 0..3 {
        rig.ada.script([call("auto", json!({}))]).await;
    }
    until_waiting(&rig, 1).await;
    assert_eq!(pluck(&down(&rig).await.into(), "/kind"), json!(["tool"]));
    assert_eq!(rig.ada.observe("read", json!({})).await["status"], "succeeded");

    drop(_fleet);
    rig.sql(
        "UPDATE circuits SET probe_at = now() - interval '2 minutes', write_probe_at = now() - interval '2 minutes'",
    )
    .await;
    rig.store.tidy_circuits().await.unwrap();
    assert_eq!(down(&rig).await, Vec::<Value>::new());
}
