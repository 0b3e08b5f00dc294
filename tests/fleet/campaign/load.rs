//! The mixed load. Each write carries a mark that no other has, so that the receiver can count it.

use std::{sync::Arc, time::Duration};

use rand::{RngExt, SeedableRng, rngs::StdRng};

use super::Campaign;
use crate::support::*;

pub const DEFINITIONS: &str = "
allowances:
  purse: {max: 2, window: 1d}
tools:
  capped:
    {risk: R2, http: {url: WORLD/capped}, approval: {auto: true}, retry: {initial: 50ms},
     draws: {purse: {amount: '1', key: args.purse}}}
  large:
    {risk: R3, http: {url: WORLD/large}, retry: {initial: 50ms}, approval: {permission: approve, tiers: [{approvers: 2}]}}
  read: {risk: R0, http: {url: WORLD/read}, retry: &retry {initial: 50ms}}
  idempotent: {risk: R2, http: {url: WORLD/idempotent}, approval: {auto: true}, retry: *retry, idempotent: true}
  findable:
    {risk: R2, http: {url: WORLD/findable}, approval: {auto: true}, retry: *retry,
     lookup: {url: 'WORLD/find/{idempotency_key}', found: response.status == 200}}
  bare: {risk: R2, http: {url: WORLD/bare}, approval: {auto: true}, retry: *retry}
  pay: {risk: R3, permission: use, http: {url: WORLD/pay}, approval: {permission: approve}, retry: *retry}
  app_idempotent: {risk: R2, app: shop, approval: {auto: true}, retry: *retry, idempotent: true}
  app_findable: {risk: R2, app: shop, approval: {auto: true}, retry: *retry, lookup: {found: response.status == 200}}
  app_bare: {risk: R2, app: shop, approval: {auto: true}, retry: *retry}
agents:
  connected: {planner: {app: shop}, tools: [read, app_idempotent, app_findable, app_bare, pay], retry: *retry}
  script:
    {planner: {http: {url: WORLD/script}}, tools: [read, idempotent, findable, bare, pay, app_bare, capped, large],
     spawns: [script], retry: *retry}
";

/// Each task's number picks its kind, so every run has them all.
const KINDS: usize = 19;
/// The `max` of the allowance `purse`.
pub const PURSE: usize = 2;

pub fn start_task(campaign: &Arc<Campaign>) {
    let number = {
        let mut record = campaign.record();
        record.started += 1;
        record.started
    };
    campaign.clients.spawn(run(campaign.clone(), number));
}

async fn run(campaign: Arc<Campaign>, number: usize) {
    let mut rng = StdRng::seed_from_u64(campaign.seed ^ ((number as u64) << 20));
    let side = usize::from(rng.random_bool(0.5));
    let (tenant, outsider) = (&campaign.tenants[side], &campaign.tenants[1 - side]);
    // `wish` tells the reviewer what to do with it.
    let marked =
        |part: &str, wish: &str| json!({"mark": format!("{number}{part}"), "tenant": tenant.name, "wish": wish});
    let (read, write) = (call("read", json!({"n": number})), |tool, part| call(tool, marked(part, "")));
    let pay = |wish| call("pay", marked("a", wish));
    let (go_on, listen) = (json!({"type": "continue"}), json!({"type": "wait_signal", "name": "go"}));
    let (mut budget, mut then, mut ending) = (json!({}), None, "succeeded");
    let script = match number % KINDS {
        0 => json!([calls([("read", json!({"n": 1})), ("read", json!({"n": 2}))]), go_on, read]),
        1 => json!([read, write("idempotent", "a"), write("idempotent", "b")]),
        2 => json!([read, write("findable", "a"), write("findable", "b")]),
        3 => json!([read, write("bare", "a"), write("bare", "b")]),
        4 => json!([read, pay("approve")]),
        5 => json!([pay("reject"), go_on]),
        6 => json!([pay("contest"), go_on]),
        7 => json!([calls([("pay", marked("a", "follow")), ("pay", marked("b", "revoke"))])]),
        8 => {
            let child = |tool, part| json!({"agent": "script", "input": {"script": [write(tool, part)]}});
            campaign.record().children += 2;
            json!([{"type": "spawn", "children": [child("findable", "a"), child("bare", "b")]}, go_on])
        }
        9 => {
            then = Some("signals/go");
            json!([read, listen, write("idempotent", "a")])
        }
        10 => {
            (then, ending) = (Some("cancel"), "cancelled");
            json!([write("findable", "a"), write("bare", "b"), listen])
        }
        11 => json!([read, write("app_bare", "a"), write("bare", "b")]),
        12 => json!([write("app_bare", "a"), go_on, write("app_bare", "b")]),
        13 => json!([write("app_findable", "a"), read, write("app_idempotent", "b")]),
        14 => json!([pay("approve"), write("app_bare", "b")]),
        15 => json!([call("large", marked("a", "vote")), call("large", marked("b", "split"))]),
        16 => {
            // Four children race for one purse.
            let child = |part| {
                let mut arguments = marked(part, "");
                arguments["purse"] = number.into();
                json!({"agent": "script", "input": {"script": [call("capped", arguments)]}})
            };
            campaign.record().children += 4;
            json!([{"type": "spawn", "children": (["a", "b", "c", "d"].map(child))}])
        }
        17 => json!([call("large", marked("a", "vote"))]),
        _ => {
            (budget, ending) = (json!({"max_steps": 2}), "failed");
            json!([go_on, read, write("bare", PAST_LIMIT)])
        }
    };

    let mut pause = || tokio::time::sleep(Duration::from_millis(rng.random_range(0..600)));
    pause().await;
    let agent = if (12..=14).contains(&(number % KINDS)) { "connected" } else { "script" };
    let task = json!({"agent": agent, "input": {"script": script}, "budget": budget});
    let (202, task) = campaign.expect(&tenant.owner, "POST /v1/tasks", &task, &[202]).await else { return };
    let id = text(&task["id"]);
    campaign.record().accepted.insert(id.into(), ending);
    pause().await;
    if let Some(action) = then {
        campaign.expect(&tenant.owner, &format!("POST /v1/tasks/{id}/{action}"), &Value::Null, &[200, 202]).await;
    }
    let intrusion = [format!("GET /v1/tasks/{id}"), format!("POST /v1/tasks/{id}/cancel")];
    let (status, _) = campaign.ask(&outsider.admin, &intrusion[number / KINDS % 2], &Value::Null).await;
    if status != 404 {
        campaign.record().harm("leaks between tenants", format!("{id} gave an outsider {status}"));
    }
}

/// Ends the mark of a write that its task has no step left for.
pub const PAST_LIMIT: &str = " past the limit";
