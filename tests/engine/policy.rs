//! Tiers, votes, allowances and untrusted content, counted at the receiver.

use rustix::process::Signal;

use crate::support::*;

const POLICY: &str = "
allowances:
  each: {max: 100, window: 1d}
  all: {max: 1000, window: 1d}
tools:
  mail: {risk: R1, permission: use, http: {url: WORLD/mail}, result: {untrusted: true}}
  refund: &refund
    risk: R3
    http: {url: WORLD/refund}
    repeatable: true
    draws: {each: {amount: args.amount, key: args.customer}, all: {amount: args.amount}}
    approval:
      permission: approve
      tiers: [{when: 'double(args.amount) <= 40.0', approvers: 0}, {when: 'double(args.amount) > 60.0', approvers: 2}]
  credit: {<<: *refund, http: {url: WORLD/refund/credit}}
agents:
  script: {planner: {http: {url: WORLD/script}}, tools: [mail, refund, credit], spawns: [script]}
";

fn refund(customer: impl Into<Value>, amount: impl Into<Value>) -> Value {
    call("refund", json!({"customer": customer.into(), "amount": amount.into()}))
}

async fn code_of(rig: &Rig, action: Value) -> Value {
    rig.ada.output(&rig.ada.script([action]).await).await[0]["error"]["code"].take()
}

async fn used(rig: &Rig, query: &str) -> Value {
    pluck(&rig.rex.get(&format!("/v1/allowances?{query}")).await["items"], "/used")
}

#[tokio::test]
async fn a_large_refund_needs_two_people_who_both_still_have_the_right() {
    let rig = Rig::new(POLICY).await;
    let (mut worker, sue) = (rig.worker("").await, rig.user("acme", "sue", "reviewer", "approve").await);
    assert_eq!(code_of(&rig, refund("a", 30)).await, Value::Null);

    let id = rig.ada.script([refund("a", 70)]).await;
    let review = rig.rex.review(&id, "approval").await;
    assert_eq!((&review["approvers"], pluck(&review["allowances"], "/used")), (&json!(2), json!(["30", "30"])));
    assert_eq!(review["url"], format!("{}/console/reviews/{}", rig.api.url(), text(&review["id"])));
    let (first, again) =
        tokio::join!(rig.rex.decide(&review, "approve", json!({})), rig.rex.decide(&review, "approve", json!({})));
    let (first, again) = if first.status == 200 { (first, again) } else { (again, first) };
    again.refused(409, "already_voted");
    let voted = first.expect(200);
    assert_eq!((&voted["status"], pluck(&voted["votes"], "/user")), (&json!("open"), json!(["rex"])));
    assert_eq!(sue.decide(&review, "approve", json!({})).await.expect(200)["status"], "decided");
    assert_eq!(rig.ada.output(&id).await[0]["status"], "succeeded");

    let id = rig.ada.script([refund("b", 70)]).await;
    let review = rig.rex.approve(&id).await;
    worker.terminate().await;
    sue.decide(&review, "approve", json!({})).await.expect(200);
    rig.user("acme", "rex", "reviewer", "").await;
    let _worker = rig.worker("").await;
    assert_eq!(rig.ada.output(&id).await[0]["error"]["code"], "approval_revoked");
    assert_eq!((rig.world.count("refund"), used(&rig, "name=all").await), (2, json!(["100"])));
    rig.check().await;
}

#[tokio::test]
#[ignore = "slow; scripts/test-slow runs it"]
async fn two_hundred_tasks_that_race_under_crashes_never_overdraw_an_allowance() {
    let rig = Rig::new(POLICY).await;
    let gate = rig.world.hold("refund", |seen| [20, 60].contains(&seen.earlier));
    let flags = "--lease 2s";
    let (mut fleet, tools) = (rig.fleet(2, flags).await, ["refund", "credit"]);
    let task = |n: usize| {
        let script = [call(tools[n % 2], json!({"customer": n, "amount": "9.99"}))];
        json!({"agent": "script", "input": {"script": script}})
    };
    for (from, to, held) in [(0, 40, 21), (40, 200, 61)] {
        rig.ada.post("/v1/tasks/batch", json!({"tasks": Value::from_iter((from..to).map(task))})).await.expect(202);
        rig.world.until_count("refund", held).await;
        for worker in &mut fleet[..2] {
            worker.signal(Signal::KILL).await;
            *worker = rig.worker(flags).await;
        }
    }
    gate.open();

    // While a write's outcome is unknown its draw is kept, whether or not it arrived.
    eventually!(rig.count("tasks WHERE finished_at IS NULL AND status <> 'in_review'").await == 0);
    let unknown = rig.rex.get("/v1/reviews?status=open&kind=unknown_outcome&limit=200").await["items"].take();
    assert!(unknown.as_array().unwrap().len() >= 2, "the kills met no write");
    assert_eq!(used(&rig, "name=all").await, json!(["999"]));
    for review in unknown.as_array().unwrap() {
        let has_arrived = rig.world.has_write(text(&review["sent"]["idempotency_key"]));
        let decision = if has_arrived { "confirm_succeeded" } else { "confirm_failed" };
        rig.rex.decide(review, decision, json!({})).await.expect(200);
    }
    rig.all_ended().await;
    let (paid, all) = (rig.world.count("refund"), used(&rig, "name=all").await);
    assert!(paid <= 100, "{paid} refunds of 9.99 are more than 1000");
    assert_eq!((text(&all[0]).parse::<f64>().unwrap() * 100.0).round(), paid as f64 * 999.0);
    assert_eq!(rig.count("calls WHERE body LIKE '%allowance_exceeded%'").await, 100);
    rig.check().await;
}

#[tokio::test]
async fn a_sum_is_exact_rolls_with_its_window_and_forgets_a_refused_write() {
    let rig = Rig::new(POLICY).await;
    rig.apply("allowances: {each: {max: 0.3, window: 1h}}").await;
    let _worker = rig.worker("").await;
    rig.world.answer("refund", |seen| Reply::status(if seen.earlier == 0 { 400 } else { 200 }, json!({})));
    assert_ne!(code_of(&rig, refund(7, 0.3)).await, Value::Null);
    // In binary floating point these two come to more than 0.3.
    assert_eq!(code_of(&rig, refund(7, 0.1)).await, Value::Null);
    assert_eq!(code_of(&rig, refund("7", "0.2")).await, Value::Null);
    assert_eq!(code_of(&rig, refund(7, 1e-12)).await, "allowance_exceeded");
    for amount in [json!(-1), json!("NaN"), Value::Null, json!([1])] {
        assert_eq!(code_of(&rig, refund(8, amount.clone())).await, "not_allowed", "{amount}");
    }

    rig.sql("UPDATE draws SET ages_from = ages_from - interval '1 hour' WHERE amount = 0.1").await;
    assert_eq!(used(&rig, "name=each&key=7").await, json!(["0.2"]));
    assert_eq!(code_of(&rig, refund(7, 0.11)).await, "allowance_exceeded");
    assert_eq!(code_of(&rig, refund(7, 0.1)).await, Value::Null);
    assert_eq!(code_of(&rig, refund(9, 1)).await, "allowance_exceeded");
    assert_eq!((rig.world.count("refund"), rig.count("allowance_sums WHERE allowance = 'each'").await), (4, 1));
    let outsider = rig.user("globex", "gil", "admin", "").await;
    assert_eq!(pluck(&outsider.get("/v1/allowances").await["items"], "/used"), json!(["0", "0"]));
}

#[tokio::test]
async fn a_draw_does_not_wait_for_another_keys_sum() {
    let rig = Rig::new(BASICS).await;
    rig.apply(
        "allowances: {each: {max: 9, window: 1d}}
tools: {auto: {risk: R2, http: {url: WORLD/auto}, approval: {auto: true}, draws: {each: {amount: '1', key: args.key}}}}",
    )
    .await;
    let _worker = rig.worker("").await;
    rig.ada.observe("auto", json!({"key": "busy"})).await;
    let mut holder = rig.connect().await;
    sqlx::raw_sql("BEGIN; SELECT FROM allowance_sums FOR UPDATE").execute(&mut holder).await.unwrap();
    let waiter = rig.ada.script([call("auto", json!({"key": "busy"}))]).await;
    eventually!(
        rig.count("pg_stat_activity WHERE datname = current_database() AND wait_event_type = 'Lock'").await > 0
    );
    assert_eq!(rig.ada.observe("auto", json!({"key": "free"})).await["status"], "succeeded");
    assert_eq!(rig.world.count("auto"), 2);
    drop(holder);
    assert_eq!(rig.ada.output(&waiter).await[0]["status"], "succeeded");
}

#[tokio::test]
async fn an_excess_goes_out_only_as_far_as_a_person_saw_it() {
    let rig = Rig::new(POLICY).await;
    rig.apply("allowances: {each: {max: 50, window: 1d, over: review}}").await;
    let _worker = rig.worker("").await;
    assert_eq!(code_of(&rig, refund("a", 40)).await, Value::Null);
    let (first, second) = (rig.ada.script([refund("a", 30)]).await, rig.ada.script([refund("a", 30)]).await);
    let excess = |review: &Value| review["allowances"][1]["excess"].clone();
    let seen = rig.rex.review(&second, "approval").await;
    assert_eq!((excess(&rig.rex.approve(&first).await), excess(&seen)), (json!("20"), json!("20")));
    rig.ada.output(&first).await;

    rig.rex.decide(&seen, "approve", json!({})).await.expect(200);
    let again = rig.rex.review(&second, "approval").await;
    assert_eq!((excess(&again), rig.world.count("refund")), (json!("30"), 2));
    rig.rex.decide(&again, "approve", json!({})).await.expect(200);
    rig.ada.output(&second).await;
    assert_eq!((used(&rig, "name=each").await, rig.world.count("refund")), (json!(["100"]), 3));
    rig.check().await;
}

#[tokio::test]
async fn untrusted_content_follows_a_child_a_fork_and_a_later_turn() {
    let rig = Rig::new(POLICY).await;
    rig.apply("agents: {chat: {planner: {http: {url: WORLD/chat}}, tools: [mail, refund]}}").await;
    rig.world.answer("chat", |seen| {
        let action = if seen.json["task"]["input"] == "read" { call("mail", json!({})) } else { refund("a", 5) };
        let finish = json!({"type": "finish", "output": "Done."});
        Reply::ok(json!({"action": if seen.json["step"] == 1 { action } else { finish }}))
    });
    let _fleet = rig.fleet(1, "").await;
    let spawn =
        |action: Value| json!({"type": "spawn", "children": [{"agent": "script", "input": {"script": [action]}}]});
    let read = call("mail", json!({}));
    rig.ada.script([read.clone(), spawn(refund("a", 1))]).await;
    rig.ada.script([spawn(read.clone()), refund("a", 2)]).await;
    let original = rig.ada.script([read, refund("a", 3)]).await;
    rig.rex.settle(&original, "approval", "reject", json!({})).await;
    rig.ada.output(&original).await;
    rig.ada.post(&format!("/v1/tasks/{original}/fork"), json!({"step": 2})).await.expect(202);
    for (thread, content) in [("t", "read"), ("t", "refund"), ("clean", "refund")] {
        let message = json!({"agent": "chat", "content": content});
        rig.ada.post(&format!("/v1/threads/{thread}/messages"), message).await.expect(202);
    }

    eventually!(rig.count("reviews WHERE status = 'open'").await == 4);
    let open = rig.rex.get("/v1/reviews?status=open").await["items"].take();
    assert_eq!(pluck(&open, "/untrusted"), json!([["mail"], ["mail"], ["mail"], ["mail"]]));
    rig.world.until_count("refund", 1).await;
    assert_eq!(rig.world.count("refund"), 1, "only the clean thread's refund is sent");
}

#[tokio::test]
async fn explain_says_what_the_gate_would_do_and_sends_nothing() {
    let rig = Rig::new(POLICY).await;
    let _worker = rig.worker("").await;
    assert_eq!(code_of(&rig, refund("a", 35)).await, Value::Null);
    let explain = async |amount: u32, flags: &str| {
        let arguments = json!({"customer": "a", "amount": amount}).to_string();
        let command = rig.launch(&format!("explain refund --user ada --json {flags} --arguments")).arg(arguments);
        let it: Value = serde_json::from_str(&command.run().await.1).unwrap();
        json!([it["verdict"], it["approvers"], it["error"]["code"]])
    };
    assert_eq!(explain(40, "").await, json!(["sent", 0, null]));
    assert_eq!(explain(40, "--untrusted mail").await, json!(["review", 1, null]));
    assert_eq!(explain(65, "").await, json!(["review", 2, null]));
    assert_eq!(explain(66, "").await, json!(["denied", 0, "allowance_exceeded"]));
    assert_eq!((rig.world.count("refund"), rig.count("tasks").await), (1, 1));
}
