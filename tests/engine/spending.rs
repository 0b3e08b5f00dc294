//! A tenant's spend cap, and what counts towards it.

use crate::support::{
    provider::{Api, Break, Provider, Turn},
    *,
};

/// A whole reply of the stand-in has 1,000 input and 50 output tokens, and so costs 1.
const BOT: &str = "
models:
  m: {api: anthropic, base_url: WORLD/model/v1, name: m, api_key: {env: KEY},
      price: {input: '0', cached_input: '0', cache_write: '0', output: '20000'}}
agents:
  bot: {planner: {model: m, instructions: Help.}, retry: {initial: 10ms, max_attempts: 4}}
webhooks:
  caps: {url: WORLD/caps, events: ['spend_cap.*']}
";

async fn start(script: impl IntoIterator<Item = Turn>) -> (Rig, [Process; 2]) {
    let rig = Rig::new(BOT).await;
    Provider::start(&rig.world, Api::Anthropic, script);
    let fleet = tokio::join!(rig.launch("worker").env("KEY", "model-key").start(), rig.reaper());
    (rig, fleet.into())
}

#[tokio::test]
async fn a_tenant_is_told_near_its_cap_and_at_it_and_its_tasks_wait_until_there_is_room() {
    let (rig, _fleet) = start(vec![Turn::say("Done."); 7]).await;
    rig.launch("tenant set --tenant acme --max-cost 5/30d").ok().await;
    for (tasks, events) in [(4, 1), (1, 2)] {
        for _ in 0..tasks {
            rig.ada.output(&rig.ada.submit("bot", json!("Hi")).await).await;
        }
        rig.world.until_count("caps", events).await;
    }
    let told: Value =
        rig.world.seen("caps").iter().map(|it| json!([it.json["type"], it.json["data"]["spent"]])).collect();
    assert_eq!(told, json!([["spend_cap.approaching", "4"], ["spend_cap.reached", "5"]]));

    let held = rig.ada.submit("bot", json!("Hi")).await;
    rig.ada.waiting_for(&held, "spend_cap").await;
    let other = rig.user("globex", "gil", "member", "").await;
    other.output(&other.submit("bot", json!("Hi")).await).await;
    assert_eq!(rig.world.count("model"), 6);
    rig.launch("tenant set --tenant acme --max-cost 50/30d").ok().await;
    rig.ada.output(&held).await;
    assert_eq!(rig.admin.get("/v1/spending").await["spent"], "6");
    rig.check().await;
}

#[tokio::test]
async fn a_reply_that_broke_off_counts_as_far_as_its_usage_is_known() {
    let broken = Turn::Break(Box::new(Turn::say("Half")), Break::ErrorEvent);
    let (rig, _fleet) = start([broken, Turn::say("Done.")]).await;
    rig.launch("tenant set --tenant acme --max-cost 50/30d").ok().await;
    let usage = rig.ada.until(&rig.ada.submit("bot", json!("Hi")).await, "succeeded").await["usage"].take();
    assert_eq!((&usage["steps"], &usage["output_tokens"]), (&json!(1), &json!(100)));
    assert_eq!(rig.admin.get("/v1/spending").await["spent"], "2");
}

#[tokio::test]
async fn a_cap_counts_at_once_for_a_task_that_is_running() {
    let (rig, _fleet) = start([Turn::call("unknown", json!({})), Turn::say("Done.")]).await;
    let (gate, id) = (rig.world.hold("model", |_| true), rig.ada.submit("bot", json!("Hi")).await);
    rig.world.until_count("model", 1).await;
    rig.launch("tenant set --tenant acme --max-cost 1/30d").ok().await;
    gate.open();
    rig.ada.waiting_for(&id, "spend_cap").await;
    assert_eq!(rig.world.count("model"), 1);
}
