//! What a message does to a turn that has not ended.

use futures::future::join_all;
use leasehold_engine::model::{
    outbox::{Message, Outgoing},
    thread::Said,
};

use super::*;

#[tokio::test]
async fn steering_withdraws_a_write_that_waits_for_approval_and_the_planner_hears_why() {
    let (rig, _fleet) = start().await;
    for (agent, heard) in [("chat", "/content"), ("released", "/error/message")] {
        let thread = Thread::with(&rig.ada, agent);
        let id = thread.say(&script([pay()])).await;
        let review = rig.ada.review(&id, "approval").await;
        thread.post("busy?", "reject").await.refused(409, "thread_busy");
        assert_eq!(thread.send("STOP, wrong order", "steer").await, id);

        assert_eq!(rig.rex.decide(&review, "approve", json!({})).await.status, 409);
        let observed = rig.ada.output(&id).await;
        assert_eq!([&observed[0]["status"], &observed[0]["error"]["code"]], ["cancelled", "withdrawn"]);
        assert_eq!(observed[1]["type"], if agent == "chat" { "message" } else { "feedback" });
        assert_eq!(observed[1].pointer(heard).unwrap(), "STOP, wrong order");
    }
    assert_eq!(rig.world.count("pay"), 0);
    rig.check().await;
}

#[tokio::test]
async fn a_decision_made_without_hearing_the_message_is_dropped() {
    let (rig, _fleet) = start().await;
    let (gate, write) = (Gate::default(), call("auto", json!({})));
    let held = gate.clone();
    rig.world.on("chat", move |seen| {
        let (gate, is_told) = (held.clone(), seen.json["observations"] != json!([]));
        let action = if is_told { json!({"type": "finish", "output": "Stopped."}) } else { write.clone() };
        async move { (gate.pass().await, Reply::ok(json!({"action": action}))).1 }
    });
    let id = rig.ada.submit("chat", json!("Refund it.")).await;
    rig.world.until_count("chat", 1).await;
    rig.ada.post(&format!("/v1/tasks/{id}/messages"), json!({"content": "STOP"})).await.expect(202);
    gate.open();
    assert_eq!((rig.ada.output(&id).await, rig.world.count("auto")), (json!("Stopped."), 0));
    assert_eq!(rig.ada.count_events(&id, "step.dropped").await, 1);
    assert_eq!(rig.ada.post(&format!("/v1/tasks/{id}/messages"), json!({"content": "late"})).await.status, 409);
}

#[tokio::test]
async fn a_write_that_comes_back_as_not_sent_is_not_tried_again_after_a_message() {
    let (rig, _fleet) = start().await;
    rig.world.answer("auto", |_| Reply::status(429, Value::Null).header("retry-after", "0"));
    let (thread, gate) = (Thread::with(&rig.ada, "chat"), rig.world.hold("auto", |_| true));
    let id = thread.say(&script([call("auto", json!({}))])).await;
    rig.world.until_count("auto", 1).await;
    thread.send("STOP", "steer").await;
    gate.open();
    assert_eq!((&rig.ada.output(&id).await[0]["error"]["code"], rig.world.count("auto")), (&json!("withdrawn"), 1));
}

#[tokio::test]
async fn a_write_with_an_unknown_outcome_is_not_resent_after_a_message() {
    let (rig, _fleet) = start().await;
    rig.apply("tools: {auto: {risk: R2, http: {url: WORLD/auto}, approval: {auto: true}, idempotent: true}}").await;
    rig.world.answer("auto", |_| Reply::status(500, Value::Null));
    let (thread, gate) = (Thread::with(&rig.ada, "chat"), rig.world.hold("auto", |_| true));
    let id = thread.say(&script([call("auto", json!({}))])).await;
    rig.world.until_count("auto", 1).await;
    thread.send("STOP", "steer").await;
    gate.open();
    rig.ada.review(&id, "unknown_outcome").await;
    assert_eq!(rig.world.count("auto"), 1);
}

#[tokio::test]
async fn a_workflow_cannot_hear_a_message_so_it_writes_and_spawns_no_more() {
    let (rig, _fleet) = start().await;
    let steps =
        "[{wait_signal: go}, {call: auto, on_error: continue}, {agent: script, on_error: continue}, {call: auto}]";
    rig.apply(&format!("agents: {{flow: {{planner: {{workflow: {steps}}}, tools: [auto], spawns: [script]}}}}")).await;
    let thread = Thread::with(&rig.ada, "flow");
    let id = thread.say("Refund it.").await;
    rig.ada.waiting_for(&id, "signal").await;
    thread.send("STOP", "steer").await;
    rig.ada.act(&id, "signals/go").await.expect(200);
    rig.ada.until(&id, "failed").await;
    assert_eq!((rig.world.count("auto"), rig.count("tasks").await), (0, 1));
}

#[tokio::test]
async fn a_fork_hears_what_the_step_that_it_takes_again_had_heard() {
    let (rig, _fleet) = start().await;
    let thread = Thread::with(&rig.ada, "chat");
    let id = thread.say(&script([pay()])).await;
    rig.ada.review(&id, "approval").await;
    thread.send("STOP", "steer").await;
    rig.ada.output(&id).await;
    let fork = rig.ada.act(&id, "fork").await.expect(202);
    assert_eq!(rig.ada.output(text(&fork["id"])).await[1]["content"], "STOP");
}

#[tokio::test]
async fn a_child_sends_no_write_while_a_message_is_on_its_way_to_it() {
    let (rig, _fleet) = start().await;
    let children = json!([{"agent": "script", "input": {"script": [pay()]}}]);
    let id = Thread::with(&rig.ada, "chat").say(&script([json!({"type": "spawn", "children": children})])).await;
    let approval = eventually!(rig.ada.get("/v1/threads/t").await["turn"]["approvals"].get(0).cloned());
    let review = rig.ada.get(&format!("/v1/reviews/{}", text(&approval["review_id"]))).await;
    // As an API that died straight after its commit leaves it.
    let (to, said) = (
        text(&review["task_id"]).parse().unwrap(),
        Said::new(uuid::Uuid::now_v7(), "STOP".into(), Vec::new()).unwrap(),
    );
    let body = json!(Outgoing::Message { to, message: Message::Steer(said) });
    rig.sql(&format!("INSERT INTO outbox VALUES (gen_random_uuid(), '{to}', now() + interval '1 hour', '{body}')"))
        .await;
    rig.rex.decide(&review, "approve", json!({})).await.expect(200);
    eventually!(rig.ada.task(&to.to_string()).await["reason"]["code"] == "parent_paused");
    rig.sql("UPDATE outbox SET due_at = now()").await;
    assert_eq!(
        (&rig.ada.output(&id).await[0]["output"][0]["error"]["code"], rig.world.count("pay")),
        (&json!("withdrawn"), 0)
    );
}

#[tokio::test]
async fn steering_reaches_the_writes_of_children() {
    let (rig, _fleet) = start().await;
    let thread = Thread::with(&rig.ada, "chat");
    let children = json!([{"agent": "script", "input": {"script": [pay()]}}]);
    let id = thread.say(&script([json!({"type": "spawn", "children": children})])).await;
    eventually!(rig.count("reviews WHERE status = 'open'").await == 1);
    thread.send("STOP", "steer").await;
    assert_eq!(rig.ada.output(&id).await[0]["output"][0]["error"]["code"], "withdrawn");
    assert_eq!((rig.count("reviews WHERE status = 'open'").await, rig.world.count("pay")), (0, 0));
}

#[tokio::test]
async fn the_turn_after_an_interrupt_waits_for_a_write_in_flight_and_hears_how_it_ended() {
    let (rig, _fleet) = start().await;
    let (thread, gate) = (Thread::with(&rig.ada, "chat"), rig.world.hold("auto", |_| true));
    let first = thread.say(&script([call("auto", json!({}))])).await;
    rig.world.until_count("auto", 1).await;
    let (skipped, last) = (thread.say("skipped").await, thread.send("now this", "interrupt").await);
    rig.ada.until(&skipped, "cancelled").await;
    assert_eq!(rig.ada.task(&last).await["status"], "waiting");
    gate.open();
    rig.ada.output(&last).await;
    assert_eq!(rig.ada.task(&first).await["reason"]["code"], "interrupted");
    let requests = rig.world.seen("chat");
    assert_eq!((requests.len(), pluck(&requests[1].json["thread"]["calls"], "/status")), (2, json!(["succeeded"])));
    rig.check().await;
}

/// The message comes before the approval, with it, or so long after that the write has gone out.
#[tokio::test]
async fn each_mode_raced_against_approval_and_dispatch_sends_no_write_after_it_has_said_stop() {
    let (rig, _fleet) = start().await;
    let race = async |mode: &'static str, n: u64| {
        let user = rig.user("acme", &format!("{mode}{n}"), "member", "use").await;
        let thread = Thread::with(&user, "chat");
        let id = thread.say(&script([pay()])).await;
        let review = user.review(&id, "approval").await;
        let message = async {
            match n {
                11 => drop(user.output(&id).await),
                _ => tokio::time::sleep(std::time::Duration::from_millis(n * n)).await,
            }
            thread.post("STOP", mode).await
        };
        let (decided, posted) = match n {
            0 => {
                let posted = message.await;
                (rig.rex.decide(&review, "approve", json!({})).await, posted)
            }
            _ => tokio::join!(rig.rex.decide(&review, "approve", json!({})), message),
        };
        assert!(
            [200, 409].contains(&decided.status) && (posted.status == 202 || (mode, posted.status) == ("reject", 409))
        );
        eventually!(user.get("/v1/threads/t").await["turn"].is_null());

        let events = user.events(&id).await;
        let stop = |it: &Value| it["data"]["content"] == "STOP" || it["type"] == "task.cancel_requested";
        let paid = rig.world.seen("pay").iter().filter(|seen| seen.task() == id).count();
        assert_eq!(paid, events.iter().take_while(|it| !stop(it)).filter(|it| it["type"] == "call.dispatched").count());
        assert_eq!(paid == 1, user.calls(&id).await[0]["state"] == "succeeded");
        assert_eq!(thread.transcript().await.contains(&"user: STOP".into()), posted.status == 202);
        paid
    };
    for mode in ["queue", "reject", "steer", "interrupt"] {
        let paid = join_all((0..12).map(|n| race(mode, n))).await;
        let stops = ["steer", "interrupt"].contains(&mode);
        assert!(if stops { (paid[0], paid[11]) == (0, 1) } else { paid == [1; 12] }, "{mode}: {paid:?}");
    }
    rig.check().await;
}
