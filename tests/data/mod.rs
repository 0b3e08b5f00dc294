//! Files, encryption, erasure and masks. Object storage is tested on a real S3 server in `tests/interop`.

mod encryption;
mod erasure;
mod files;
mod masks;
mod media;
mod reach;
mod results;

use crate::support::*;

/// Stands in every payload that [`plant`] leaves.
const MARKER: &str = "PLANTED";

const DEFINITIONS: &str = "
allowances: {daily: {max: 10, window: 1d, over: deny}}
webhooks: {dead: {url: WORLD/dead, retry: {initial: 1h}}}
gateways: {g: {tools: [auto]}}
tools:
  keyed:
    risk: R2
    http: {url: WORLD/keyed}
    approval: {auto: true}
    business_key: args.order
    draws: {daily: {amount: args.cents, key: args.customer}}
    compensate: {tool: auto, with: {undo: '${{ args.order }}'}}
agents:
  script:
    planner: {http: {url: WORLD/script}, shadow: true, messages: true}
    tools: [read, write, auto, pay, keyed]
    spawns: [script]
  echo: {planner: {workflow: [{finish: '${{ input }}'}]}}
";

async fn start() -> Rig {
    let rig = Rig::new(BASICS).await;
    rig.apply(DEFINITIONS).await;
    rig.world.answer("dead", |_| Reply::status(500, json!({})));
    rig.world.answer("script", |seen| {
        let kept = json!(seen.json["task"]["input"].to_string());
        Reply::ok(json!({"action": seen.scripted_action(), "log_append": seen.json["observations"], "state": kept}))
    });
    rig
}

fn keyed(order: &str, cents: u32) -> Value {
    call("keyed", json!({"order": order, "cents": cents, "customer": MARKER}))
}

fn wait_for_signal() -> Value {
    json!({"type": "wait_signal", "name": "go"})
}

struct Planted {
    /// It made a keyed write and a child, and has a fork, a shadow and a compensation.
    ended: String,
    /// Its write waits for approval, and it has a signal that no step has taken.
    open: String,
    file: Value,
}

/// Has Ada leave the marker in every kind of payload. A worker and a reaper must be running.
async fn plant(rig: &Rig) -> Planted {
    let (ada, note) = (&rig.ada, json!({"note": MARKER}));
    let file = ada.upload(MARKER, "text/plain", MARKER).await;
    let child = json!({"agent": "script", "input": {"script": [call("read", json!({"q": MARKER}))]}});
    let script =
        [keyed(MARKER, 6), json!({"type": "spawn", "children": [child]}), call("write", json!({"file": file}))];
    let body = json!({"agent": "script", "input": {"script": script}}).to_string();
    let ended = ada.send("POST", "/v1/tasks", &[("idempotency-key", "once")], body).await.expect(202);
    let ended = text(&ended["id"]).to_owned();
    rig.rex.settle(&ended, "approval", "approve", note.clone()).await;
    ada.output(&ended).await;
    ada.post(&format!("/v1/tasks/{ended}/feedback"), json!({"score": 1, "note": MARKER})).await.expect(200);
    for shadow in [false, true] {
        let fork = ada.post(&format!("/v1/tasks/{ended}/fork"), json!({"shadow": shadow})).await.expect(202);
        assert!(ada.output(text(&fork["id"])).await.to_string().contains(MARKER));
    }
    let undone =
        ada.script([call("keyed", json!({"order": format!("{MARKER} 2"), "cents": 0, "customer": "c"}))]).await;
    ada.output(&undone).await;
    ada.output(text(&ada.act(&undone, "compensate").await.expect(202)["id"])).await;

    let message = json!({"agent": "echo", "content": [{"type": "text", "text": MARKER}, file]}).to_string();
    let turn = ada.send("POST", "/v1/threads/t/messages", &[("idempotency-key", "m")], message).await.expect(202);
    ada.output(text(&turn["task_id"])).await;
    ada.send("PUT", "/v1/memories/m", &[], json!({"content": MARKER}).to_string()).await.expect(200);

    let open = ada.script([call("pay", json!({"cents": 1, "to": MARKER})), wait_for_signal()]).await;
    rig.rex.review(&open, "approval").await;
    ada.post(&format!("/v1/tasks/{open}/signals/go"), json!({"payload": MARKER})).await.expect(200);
    Planted { ended, open, file }
}

/// The tables whose rows hold the marker, as text or as bytes.
async fn tables_with_marker(rig: &Rig) -> Vec<String> {
    let (mut found, hex) = (Vec::new(), hex::encode(MARKER));
    for table in rig.sql("SELECT tablename FROM pg_tables WHERE schemaname = 'public' ORDER BY 1").await {
        if rig.count(&format!("{table} t WHERE t::text ~ '{MARKER}|{hex}'")).await > 0 {
            found.push(table);
        }
    }
    found
}
