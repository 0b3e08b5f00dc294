//! MCP servers that are built on the official SDKs, old and new.

use tokio::process::{Child, Command};

use crate::support::*;

const TOOLS: &str = "
tools:
  pay: {risk: R2, approval: {auto: true}, mcp: {server: shop, tool: pay}, business_key: args.order}
  ship: {risk: R2, approval: {auto: true}, mcp: {server: shop, tool: ship}, retry: {max_attempts: 1}}
  customer: {risk: R0, mcp: {server: shop, tool: customer}, result: {mask: [phone]}}
  picture: {risk: R0, mcp: {server: shop, tool: picture}}
  wait: {risk: R0, mcp: {server: shop, tool: wait}, timeout: 1s, retry: {max_attempts: 1}}
  crash: {risk: R0, mcp: {server: shop, tool: crash}, retry: {max_attempts: 1}}
agents: {script: {planner: {http: {url: WORLD/script}}, tools: [pay, ship, customer, picture, wait, crash]}}";

/// `sdk` is a folder of `target/tools`.
async fn on_python(sdk: &str) -> (Rig, Process) {
    let command = json!([
        repository_file(&format!("target/tools/{sdk}/bin/python")),
        repository_file("tests/mcp_servers/shop.py"),
        "WORLD"
    ]);
    let rig =
        Rig::new(&format!("mcp_servers: {{shop: {{command: {command}, env: {{KEY: {{env: KEY}}}}}}}}{TOOLS}")).await;
    let worker = rig.launch("worker").env("KEY", "shop-secret").start().await;
    (rig, worker)
}

async fn on_node(rig: &Rig, port: u16) -> Child {
    rig.apply(&format!("mcp_servers: {{shop: {{url: 'http://127.0.0.1:{port}/mcp'}}}}{TOOLS}")).await;
    let mut node = Command::new("node");
    node.arg(repository_file("tests/mcp_servers/shop.mjs")).args([&rig.world.url, &port.to_string()]);
    start_server(node.arg(repository_file("target/tools/npm")), port).await
}

async fn is_paid_once_although_it_is_proposed_again(rig: &Rig) {
    let pay = call("pay", json!({"order": 7, "cents": 500}));
    let id = rig.ada.script([pay.clone(), pay]).await;
    let review = rig.ada.review(&id, "unknown_outcome").await;
    assert_eq!(rig.world.count("paid"), 1);
    rig.ada.decide(&review, "confirm_succeeded", json!({"result": {"id": "r1"}})).await.expect(200);
    let observed = rig.ada.output(&id).await;
    assert_eq!(
        json!([pluck(&observed, "/status"), pluck(&observed, "/unconfirmed")]),
        json!([["failed", "succeeded"], [true, null]])
    );
    assert_eq!(rig.world.count("paid"), 1);
}

async fn hears_that_a_call_which_timed_out_is_cancelled(rig: &Rig) {
    let id = rig.ada.script([call("wait", json!({}))]).await;
    assert_eq!(rig.rex.review(&id, "dead_letter").await["reason"]["code"], "timeout");
    rig.world.until_count("cancelled", 1).await;
}

#[tokio::test]
async fn a_python_server_old_or_new_pays_once_and_leaks_neither_a_masked_field_nor_base64() {
    for sdk in ["python", "old-mcp"] {
        let (rig, worker) = on_python(sdk).await;
        is_paid_once_although_it_is_proposed_again(&rig).await;
        let customer = rig.ada.observe("customer", json!({})).await["result"].to_string();
        assert!(customer.contains("Ann") && !rig.dump().await.contains("555-0142"), "{sdk} {customer}");
        let picture = rig.ada.observe("picture", json!({})).await.to_string();
        assert!(
            picture.contains("image/png") && picture.contains("sold out") && picture.len() < 1000,
            "{sdk} {picture}"
        );

        assert!(!worker.log().contains("an MCP server failed"));
        rig.rex.review(&rig.ada.script([call("crash", json!({}))]).await, "dead_letter").await;
        eventually!(worker.log().contains("the disk is full; the key was [secret]"));
    }
}

#[tokio::test]
async fn a_server_over_stdio_hears_of_a_timeout() {
    let (rig, _worker) = on_python("python").await;
    hears_that_a_call_which_timed_out_is_cancelled(&rig).await;
}

#[tokio::test]
async fn a_typescript_server_pays_once_hears_of_a_timeout_and_gets_a_new_session_after_a_restart() {
    let (rig, port) = (Rig::new("").await, free_port());
    let (mut server, _worker) = (on_node(&rig, port).await, rig.worker("").await);
    is_paid_once_although_it_is_proposed_again(&rig).await;

    server.kill().await.unwrap();
    let _restarted = on_node(&rig, port).await;
    let shipped = rig.ada.observe("ship", json!({"order": 7})).await;
    assert_eq!(json!([shipped["result"], shipped["text"]]), json!([{"order": 7}, "It leaves today."]));
    assert_eq!((rig.world.count("shipped"), rig.count("events WHERE type = 'call.attempt_failed'").await), (1, 0));
    hears_that_a_call_which_timed_out_is_cancelled(&rig).await;
}

#[tokio::test]
async fn a_server_that_does_not_start_says_why_in_the_log() {
    let rig =
        Rig::new(&format!("mcp_servers: {{shop: {{command: [sh, -c, 'echo no such module >&2']}}}}{TOOLS}")).await;
    let worker = rig.worker("").await;
    rig.rex.review(&rig.ada.script([call("crash", json!({}))]).await, "dead_letter").await;
    assert!(worker.log().contains("no such module"), "{}", worker.log());
}
