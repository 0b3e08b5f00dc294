//! Apps that dial out, played line by line. The SDKs' own tests cover durable functions.

mod builds;
mod connections;
mod keys;
mod protocol;

use crate::support::{app::Socket, *};

const DEFINITIONS: &str = "
tools:
  read: {risk: R0, app: shop, retry: {initial: 20ms}}
  auto: {risk: R2, app: shop, approval: {auto: true}, result: {mask: [card]}}
  pay: {risk: R3, app: shop, approval: {permission: approve}}
  web: {risk: R0, http: {url: WORLD/web}}
agents:
  script: {planner: {app: shop}, tools: [read, auto, pay, web], retry: {initial: 20ms}}
";
const LISTENS: &str = "--listen 127.0.0.1:0";

/// With a worker that listens, and a reaper.
async fn start() -> (Rig, Vec<Process>) {
    let rig = Rig::new(DEFINITIONS).await;
    let fleet = rig.fleet(1, LISTENS).await;
    (rig, fleet)
}

async fn connect(rig: &Rig, worker: &Process, hello: Value) -> Socket {
    Socket::greet(&worker.connect_url(), &rig.admin.key, hello).await.unwrap().0
}

async fn connections(rig: &Rig) -> Value {
    rig.admin.get("/v1/apps").await["items"][0]["connections"].take()
}

/// Plays a task whose first step is this call, up to the call's request.
async fn until_call(rig: &Rig, app: &mut Socket, tool: &str) -> (String, Value) {
    let id = rig.ada.script([call(tool, json!({"cents": 5}))]).await;
    app.plan().await;
    (id, app.expect("call").await)
}
