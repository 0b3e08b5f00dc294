//! Gateways, OAuth and callbacks. MCP's own clients and its conformance suite are in `tests/interop`.

mod callbacks;
mod calls;
mod mcp;
mod oauth;

use crate::support::*;

const GATEWAYS: &str = "
tools:
  mail: {risk: R1, permission: use, http: {url: WORLD/mail}, result: {untrusted: true, mask: [got.q]}}
  secret: {risk: R1, permission: secrets, http: {url: WORLD/secret}}
agents:
  reader: {planner: {http: {url: WORLD/script}}, tools: [mail]}
gateways:
  shop: {tools: [read, mail, secret, write, auto, pay], agents: [script], wait: 60s}
  post: {agents: [reader], wait: 60s}
  hasty: {tools: [mail, auto, pay], agents: [script], wait: 0s}
";

async fn start() -> (Rig, Vec<Process>) {
    let rig = Rig::new(BASICS).await;
    rig.apply(GATEWAYS).await;
    let fleet = rig.fleet(1, "").await;
    (rig, fleet)
}

async fn ask(user: &User, gateway: &str, method: &str, params: Value) -> Answer {
    let headers = [("accept", "application/json, text/event-stream"), ("content-type", "application/json")];
    let request = json!({"jsonrpc": "2.0", "id": 1, "method": method, "params": params});
    user.send("POST", &format!("/mcp/{gateway}"), &headers, request.to_string()).await
}

/// The result of an MCP call.
async fn call_tool(user: &User, gateway: &str, name: &str, arguments: Value) -> Value {
    ask(user, gateway, "tools/call", json!({"name": name, "arguments": arguments})).await.expect(200)["result"].take()
}

fn task_of(result: &Value) -> &str {
    text(&result["_meta"]["leasehold/task_id"])
}

fn words(result: &Value) -> String {
    pluck(&result["content"], "/text").to_string()
}
