//! The mixed load. Each job's number picks its kind, so every run has them all.

use std::sync::Arc;

use rand::RngExt;

use super::{
    Campaign, conversations,
    job::{Job, OF_A_SHADOW, PAST_LIMIT},
};
use crate::support::*;

pub const DEFINITIONS: &str = include_str!("definitions.yaml");
/// The `max` of the allowance `purse`.
pub const PURSE: usize = 2;
const KINDS: usize = 29;

pub fn start_job(campaign: &Arc<Campaign>) {
    let number = {
        let mut record = campaign.record();
        record.started += 1;
        record.started
    };
    campaign.clients.spawn(run(Job::new(campaign.clone(), number)));
}

async fn run(mut job: Job) {
    job.pause().await;
    let id = match job.number % KINDS {
        kind @ 0..=21 => submit_script(&mut job, kind).await,
        22 => send_file(&mut job).await,
        23 => conversations::two_turns(&mut job, "queue").await,
        24 => conversations::two_turns(&mut job, "interrupt").await,
        25 => conversations::steered(&mut job).await,
        26 => conversations::with_a_model(&job).await,
        27 => {
            let call = json!({"tool": "pay", "arguments": job.marked("a", "approve")});
            // It fails with its call, if that was not sent before a person gave it up.
            job.start("/v1/gateways/shop/calls", &call, "/id", "succeeded failed").await
        }
        _ => Some(call_over_mcp(&job).await),
    };
    if let Some(id) = id {
        let requests = [format!("GET /v1/tasks/{id}"), format!("POST /v1/tasks/{id}/cancel")];
        job.intrude(&requests[job.number / KINDS % 2]).await;
    }
}

async fn submit_script(job: &mut Job, kind: usize) -> Option<String> {
    let (read, write) = (call("read", json!({"n": job.number})), |tool, part| job.write(tool, part));
    let pay = |wish| call("pay", job.marked("a", wish));
    let (go_on, listen) = (json!({"type": "continue"}), json!({"type": "wait_signal", "name": "go"}));
    let spawn = |writes: Vec<Value>| {
        job.campaign.record().children += writes.len();
        let child = |write| json!({"agent": "script", "input": {"script": [write]}});
        json!({"type": "spawn", "children": writes.into_iter().map(child).collect::<Value>()})
    };
    let (mut task, mut then, mut endings) = (json!({"agent": "script"}), None, "succeeded");
    task["input"]["script"] = match kind {
        0 => json!([calls([("read", json!({"n": 1})), ("read", json!({"n": 2}))]), go_on, read]),
        1 => json!([read, write("idempotent", "a"), write("idempotent", "b")]),
        2 => json!([read, write("findable", "a"), write("findable", "b")]),
        3 => json!([read, write("bare", "a"), write("bare", "b")]),
        4 => json!([read, pay("approve")]),
        5 => json!([pay("reject"), go_on]),
        6 => json!([pay("contest"), go_on]),
        7 => json!([calls([("pay", job.marked("a", "follow")), ("pay", job.marked("b", "revoke"))])]),
        8 => json!([spawn(vec![write("findable", "a"), write("bare", "b")]), go_on]),
        9 => {
            then = Some("signals/go");
            json!([read, listen, write("idempotent", "a")])
        }
        10 => {
            (then, endings) = (Some("cancel"), "cancelled");
            json!([write("findable", "a"), write("bare", "b"), listen])
        }
        11 => json!([read, write("app_bare", "a"), write("bare", "b")]),
        12 => json!([write("app_bare", "a"), go_on, write("app_bare", "b")]),
        13 => json!([write("app_findable", "a"), read, write("app_idempotent", "b")]),
        14 => json!([pay("approve"), write("app_bare", "b")]),
        15 => json!([call("large", job.marked("a", "vote")), call("large", job.marked("b", "split"))]),
        16 => {
            // Four children race for one purse, and their parent comes last.
            let draw = |part| {
                let mut arguments = job.marked(part, "");
                arguments["purse"] = job.number.into();
                call("capped", arguments)
            };
            json!([spawn(["a", "b", "c", "d"].map(draw).into()), draw("e")])
        }
        17 => json!([call("large", job.marked("a", "vote"))]),
        18 => json!([write("keyed", "a"), spawn(vec![write("keyed", "b"); 2]), write("keyed", "b")]),
        19 => json!([write("slow", "a"), write("bare", "b")]),
        20 => json!([read, write("bare", OF_A_SHADOW), call("pay", job.marked(OF_A_SHADOW, "approve"))]),
        _ => {
            endings = "failed";
            json!([go_on, read, write("bare", PAST_LIMIT)])
        }
    };
    match kind {
        12..=14 => task["agent"] = "connected".into(),
        // A shadow ends where another task would become a dead letter.
        20 => (task["shadow"], endings) = (true.into(), "succeeded failed cancelled"),
        21 => task["budget"] = json!({"max_steps": 2}),
        _ => {}
    }

    let id = job.start("/v1/tasks", &task, "/id", endings).await?;
    job.campaign.record().shadows.extend(task.get("shadow").map(|_| id.clone()));
    job.pause().await;
    if let Some(action) = then {
        let request = format!("POST /v1/tasks/{id}/{action}");
        job.campaign.expect(&job.tenant().owner, &request, &Value::Null, &[200, 202]).await;
    }
    Some(id)
}

/// The file is a marked write's arguments. Now and then it is long enough to be stored in two parts.
async fn send_file(job: &mut Job) -> Option<String> {
    let mut content = job.marked("a", "");
    content["filling"] = "0123456789".repeat(if job.rng.random_bool(0.02) { 100_000 } else { 100 }).into();
    let (campaign, owner) = (&job.campaign, &job.tenant().owner);
    let (201, file) = campaign.expect(owner, "POST /v1/files?name=a.json", &content, &[201]).await else { return None };
    campaign.record().files.insert(text(&content["mark"]).into(), text(&file["sha256"]).into());
    let script = [call("attach", json!({"mark": content["mark"], "file": {"$file": file["id"]}}))];
    let id = job.start("/v1/tasks", &json!({"agent": "script", "input": {"script": script}}), "/id", "succeeded").await;
    let download = format!("GET /v1/files/{}", text(&file["id"]));
    if campaign.expect(owner, &download, &Value::Null, &[200]).await.1 != content {
        campaign.record().harm("files changed", &download);
    }
    job.intrude(&download).await;
    id
}

/// As an MCP client would, it repeats the call until it hears of a task.
async fn call_over_mcp(job: &Job) -> String {
    let params = json!({"name": "idempotent", "arguments": job.marked("a", "")});
    let request = json!({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params});
    loop {
        let (_, answer) = job.campaign.expect(&job.tenant().owner, "POST /mcp/shop", &request, &[200]).await;
        match answer["result"]["_meta"]["leasehold/task_id"].as_str() {
            Some(id) => return job.note_accepted(id, "succeeded"),
            None => tokio::time::sleep(super::client::PAUSE).await,
        }
    }
}
