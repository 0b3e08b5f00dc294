//! What of a tool's reply is stored, and what storing it costs.

use axum::body::Body;
use leasehold_base::json;

use crate::support::{
    provider::{Api, Provider, Turn},
    *,
};

async fn read_with(rig: &Rig, shaping: &str) -> Value {
    rig.apply(&format!("tools: {{read: {{risk: R0, http: {{url: WORLD/read}}, result: {{{shaping}}}}}}}")).await;
    rig.ada.output(&rig.ada.script([call("read", json!({}))]).await).await[0].take()
}

#[tokio::test]
async fn keep_mask_and_schema_apply_before_anything_is_stored_and_to_errors_too() {
    let rig = Rig::new(BASICS).await;
    let _worker = rig.worker("").await;
    let order = json!({"id": 7, "note": "HIDDEN", "customers": [{"name": "Li", "phone": "HIDDEN", "ssn": "HIDDEN"}]});
    let shaping = "keep: [id, customers.name, customers.phone], mask: [customers.phone]";
    for status in [200, 404] {
        let order = order.clone();
        rig.world.answer("read", move |_| Reply::status(status, order.clone()));
        assert_eq!(
            read_with(&rig, shaping).await["result"],
            json!({"id": 7, "customers": [{"name": "Li", "phone": "***"}]})
        );
    }
    rig.world.answer("read", move |_| Reply::ok(order.clone()));
    assert_eq!(
        read_with(&rig, "mask: [note], schema: {properties: {note: {type: integer}}}").await["error"]["code"],
        "invalid_result"
    );
    assert!(read_with(&rig, "mask: [note], max_bytes: 30").await["result"]["withheld"].is_string());
    rig.world.answer("read", |_| Reply::raw(400, "text/html", "<p>HIDDEN</p>"));
    assert!(read_with(&rig, shaping).await["result"]["withheld"].is_string());
    assert!(!rig.dump().await.contains("HIDDEN"));
}

#[tokio::test]
#[ignore = "slow; scripts/test-slow runs it"]
async fn a_50_mb_reply_costs_no_more_memory_than_its_cap() {
    let rig = Rig::alone(BASICS).await;
    let worker = rig.launch("worker").env("KEY", "model-key").start().await;
    read_with(&rig, "").await;
    let before = worker.peak_megabytes();
    rig.world.answer("read", |_| {
        let chunks = ["{\"blob\": \"".to_owned()]
            .into_iter()
            .chain(std::iter::repeat_n("数".repeat(1 << 15), 520))
            .chain(["\", \"id\": 7}".into()]);
        Reply::raw(
            200,
            "application/json",
            Body::from_stream(futures::stream::iter(chunks.map(Ok::<_, std::io::Error>))),
        )
    });
    assert_eq!(read_with(&rig, "keep: [id]").await["result"], json!({"id": 7}));
    assert!(read_with(&rig, "keep: [blob]").await["result"]["withheld"].is_string());
    let excerpt = read_with(&rig, "").await["result"]["excerpt"].take();
    assert!(text(&excerpt).ends_with("数… [cut]") && text(&excerpt).len() < 66_000);

    let model = "{api: openai-chat, base_url: WORLD/model/v1, name: m, api_key: {env: KEY}, context_tokens: 6000}";
    rig.apply(&format!("models: {{m: {model}}}\nagents: {{bot: {{planner: {{model: m}}, tools: [read]}}}}")).await;
    let provider = Provider::start(&rig.world, Api::Chat, [Turn::call("read", json!({})), Turn::say("Done.")]);
    provider.limit_context(12_000);
    rig.ada.output(&rig.ada.submit("bot", json!("Read it.")).await).await;
    let shown = &provider.last().results[0];
    assert!(shown.contains("\"truncated\":true") && shown.contains("shortened from") && shown.len() > 2000, "{shown}");
    assert!(worker.peak_megabytes() - before < 15, "from {before} to {} MB", worker.peak_megabytes());
}

#[tokio::test]
#[ignore = "slow; scripts/test-slow runs it"]
async fn stored_bytes_grow_in_line_with_the_history() {
    const STEPS: usize = 800;
    const RESULT_BYTES: usize = 2048;
    let rig = Rig::alone(BASICS).await;
    rig.apply("agents: {long: {planner: {http: {url: WORLD/long}}, tools: [read], budget: {max_steps: 1000}}}").await;
    rig.world.answer("long", |seen| Reply::ok(json!({"action": if seen.earlier < STEPS { call("read", json!({"page": seen.earlier})) } else { json!({"type": "finish"}) }})));
    // Digests, so that compression cannot flatter the figure.
    rig.world.answer("read", |seen| {
        Reply::ok((0..RESULT_BYTES / 64).map(|n| json::digest(&(seen.earlier, n))).collect::<String>().into())
    });
    let size = async || {
        rig.sql("SELECT sum(pg_total_relation_size(relid)) FROM pg_stat_user_tables").await[0].parse::<usize>().unwrap()
    };
    let (_worker, before) = (rig.worker("").await, size().await);
    rig.ada.output(&rig.ada.submit("long", json!({})).await).await;

    let ratio = (size().await - before) as f64 / (STEPS * RESULT_BYTES) as f64;
    println!("stored {ratio:.2} times the text");
    assert!(rig.world.count("read") == STEPS && (1.0..=2.0).contains(&ratio), "stored {ratio:.2} times the text");
}
