//! No step or call starts past a limit. Each limit keeps the progress, says which it is, and can be resumed.

use crate::support::*;

async fn submit(rig: &Rig, budget: Value, script: impl IntoIterator<Item = Value>) -> String {
    rig.ada
        .submit_with(
            json!({"agent": "script", "budget": budget, "input": {"script": script.into_iter().collect::<Value>()}}),
        )
        .await
}

/// Waits for the limit, and gives the review and how often the planner has been asked about the task.
async fn stopped_at(rig: &Rig, id: &str, code: &str) -> (Value, usize) {
    assert_eq!(rig.ada.until(id, "in_review").await["reason"]["code"], code);
    (rig.rex.review(id, "limit").await, rig.world.seen("script").iter().filter(|seen| seen.task() == id).count())
}

fn read(page: usize) -> Value {
    call("read", json!({"page": page}))
}

#[tokio::test]
async fn steps_tokens_and_cost_stop_the_next_step_until_the_total_is_raised() {
    let rig = Rig::new(BASICS).await;
    let usage = json!({"input_tokens": 10, "output_tokens": 5, "cost": "0.1"});
    rig.world.answer("script", move |seen| {
        Reply::ok(
            json!({"action": {"type": if seen.json["step"] == 5 { "finish" } else { "continue" }}, "usage": usage}),
        )
    });
    let _worker = rig.worker("").await;
    let limits = [
        ("max_steps", json!(3), json!(5)),
        ("max_input_tokens", json!(30), json!(50)),
        ("max_output_tokens", json!(11), json!(25)),
        ("max_cost", json!("0.3"), json!("0.5")),
    ];
    for (limit, low, high) in limits {
        let id = submit(&rig, json!({limit: low}), []).await;
        let (review, asked) = stopped_at(&rig, &id, limit).await;
        assert_eq!((asked, &review["usage"]["cost"]), (3, &json!("0.3")), "{limit}");
        rig.ada.decide(&review, "resume", json!({"budget": {limit: high}})).await.refused(403, "forbidden");
        rig.rex.decide(&review, "resume", json!({})).await.refused(422, "limit_not_raised");
        rig.rex.decide(&review, "resume", json!({"budget": {limit: high}})).await.expect(200);
        rig.rex.decide(&review, "fail", json!({})).await.refused(409, "review_closed");
        let task = rig.ada.until(&id, "succeeded").await;
        assert_eq!(
            task["usage"],
            json!({"steps": 5, "tool_calls": 0, "input_tokens": 50, "output_tokens": 25, "cost": "0.5"})
        );
    }
}

#[tokio::test]
async fn a_steps_calls_stop_at_the_number_or_the_cost_that_is_left() {
    let rig = Rig::new(BASICS).await;
    rig.apply("tools: {read: {risk: R0, http: {url: WORLD/read}, cost: '0.10'}}").await;
    let _worker = rig.worker("").await;
    for (limit, low, high) in [("max_tool_calls", json!(2), json!(4)), ("max_cost", json!("0.29"), json!("0.31"))] {
        let (before, batch) = (rig.world.count("read"), calls([1, 2, 3].map(|page| ("read", json!({"page": page})))));
        let id = submit(&rig, json!({limit: low}), [batch]).await;
        let (review, _) = stopped_at(&rig, &id, limit).await;
        assert_eq!(rig.world.count("read") - before, 2, "{limit}");
        rig.rex.decide(&review, "resume", json!({"budget": {limit: high}})).await.expect(200);
        let task = rig.ada.until(&id, "succeeded").await;
        assert_eq!((&task["usage"]["cost"], task["output"].as_array().unwrap().len()), (&json!("0.30"), 3));
    }
}

#[tokio::test]
async fn tokens_at_an_unknown_price_leave_the_cost_null_and_stop_a_task_that_has_max_cost() {
    let rig = Rig::new(BASICS).await;
    rig.world.answer("script", |seen| {
        let usage =
            [json!({"input_tokens": 1, "cost": 0.25}), json!({"input_tokens": 1}), Value::Null][seen.earlier].clone();
        Reply::ok(json!({"action": {"type": if usage.is_null() { "finish" } else { "continue" }}, "usage": usage}))
    });
    let (_worker, id) = (rig.worker("").await, submit(&rig, json!({"max_cost": "5"}), []).await);
    let (review, asked) = stopped_at(&rig, &id, "unknown_cost").await;
    rig.rex.decide(&review, "resume", json!({})).await.expect(200);
    assert_eq!((asked, rig.ada.until(&id, "succeeded").await["usage"]["cost"].take()), (2, Value::Null));
}

#[tokio::test]
async fn the_deadline_counts_waits_and_holds_back_an_approved_write() {
    let rig = Rig::new(BASICS).await;
    let _fleet = rig.fleet(1, "").await;
    let id = rig.ada.script([call("write", json!({}))]).await;
    let approval = rig.ada.review(&id, "approval").await;
    rig.sql("UPDATE tasks SET created_at = created_at - interval '7 days', wake_at = now()").await;
    let limit = rig.rex.review(&id, "limit").await;
    rig.ada.decide(&approval, "approve", json!({})).await.expect(200);
    assert_eq!((stopped_at(&rig, &id, "deadline").await.1, rig.world.count("write")), (1, 0));
    rig.rex.decide(&limit, "resume", json!({"budget": {"deadline": "8d"}})).await.expect(200);
    rig.ada.output(&id).await;

    let _never = rig.world.hold("script", |_| true);
    let thinking = submit(&rig, json!({"deadline": "1s"}), []).await;
    let (review, _) = stopped_at(&rig, &thinking, "deadline").await;
    rig.rex.decide(&review, "fail", json!({})).await.expect(200);
    assert_eq!(rig.ada.until(&thinking, "failed").await["reason"]["code"], "deadline");
}

#[tokio::test]
async fn a_planner_that_goes_in_circles_is_stopped() {
    let rig = Rig::new(BASICS).await;
    rig.world.answer("read", |_| Reply::ok(json!("the same")));
    let _worker = rig.worker("").await;
    let circles = [
        ("no_progress", vec![read(1); 6], 4),
        ("no_progress", (0..10).map(|step| read(step % 2)).collect(), 8),
        ("max_same_error", (0..5).map(|n| call("missing", json!({"n": n}))).collect(), 3),
        ("max_same_error", vec![json!({"type": "dance"}); 5], 3),
        ("max_replans", vec![json!({"type": "plan", "steps": []}); 8], 7),
    ];
    for (code, script, steps) in circles {
        let id = submit(&rig, json!({}), script).await;
        let (review, asked) = stopped_at(&rig, &id, code).await;
        assert_eq!(asked, steps, "{code}");
        rig.rex.decide(&review, "resume", json!({"budget": {"max_replans": 9}})).await.expect(200);
        rig.ada.output(&id).await;
    }
}

#[tokio::test]
async fn polling_with_sleep_and_paging_are_progress() {
    let rig = Rig::new(BASICS).await;
    rig.world.answer("read", |_| Reply::ok(json!("the same")));
    let _fleet = rig.fleet(1, "").await;
    let polling = (0..8).flat_map(|_| [read(1), json!({"type": "sleep", "duration": "1ms"})]);
    for id in [submit(&rig, json!({}), polling).await, submit(&rig, json!({}), (0..8).map(read)).await] {
        assert_eq!(rig.ada.get(&format!("/v1/tasks/{id}?wait=60s")).await["status"], "succeeded");
    }
}

#[tokio::test]
async fn a_claim_of_success_is_sent_back_until_the_record_bears_it_out() {
    let rig = Rig::new(BASICS).await;
    let accept = "\"!output.made || calls.exists(c, c.tool == 'auto' && c.status == 'succeeded')\"";
    let schema = "{type: object, required: [made]}";
    rig.apply(&format!("agents: {{script: {{planner: {{http: {{url: WORLD/script}}}}, tools: [auto], output_schema: {schema}, accept: [{accept}]}}}}")).await;
    let (_worker, finish) = (rig.worker("--slice 0s").await, |output| json!({"type": "finish", "output": output}));
    let id = rig
        .ada
        .script([
            finish(json!("I made the ticket")),
            finish(json!({"made": true})),
            call("auto", json!({})),
            finish(json!({"made": true})),
        ])
        .await;
    assert_eq!(rig.ada.until(&id, "succeeded").await["step"], 4);
    let told = rig.world.seen("script").pop().unwrap().json["log"].take();
    assert_eq!(
        (pluck(&told, "/type"), pluck(&told, "/error/code")),
        (json!(["feedback", "feedback"]), json!(["invalid_output", "not_accepted"]))
    );
}
