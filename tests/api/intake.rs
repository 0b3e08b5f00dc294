//! Submitting and reading tasks over HTTP, with good input and bad.

use futures::future::join_all;

use crate::support::*;

#[tokio::test]
async fn a_task_is_stored_before_its_202_and_runs_to_its_end() {
    let mut rig = Rig::new(BASICS).await;
    let trace = "00-4bf92f3577b34da6a3ce929d0e0e4736-00f067aa0ba902b7-01";
    let body = json!({"agent": "script", "input": {"script": [call("read", json!({"q": 1})), {"type": "continue"}]}});
    let accepted = rig.ada.send("POST", "/v1/tasks", &[("traceparent", trace)], body.to_string()).await;
    let location = accepted.headers["location"].to_str().unwrap().to_owned();
    assert_eq!(accepted.expect(202)["status"], "queued");
    rig.api.kill().await;

    let (api, _worker) = (rig.launch("api --listen 127.0.0.1:0").start().await, rig.worker("").await);
    let task = rig.ada.at(api.url()).get(&format!("{location}?wait=60s")).await;
    assert_eq!((&task["status"], &task["step"], &task["reason"]), (&json!("succeeded"), &json!(3), &Value::Null));
    assert_eq!(
        task["usage"],
        json!({"steps": 3, "tool_calls": 1, "input_tokens": 0, "output_tokens": 0, "cost": null})
    );
    assert_eq!(task["output"][0]["result"]["id"], 1);

    let (first, read) = (&rig.world.seen("script")[0].json, &rig.world.seen("read")[0]);
    assert_eq!((&first["step"], &first["state"], &first["remaining"]["steps"]), (&json!(1), &Value::Null, &json!(100)));
    assert_eq!(
        (&*read.target, read.header("leasehold-tenant"), read.header("leasehold-user")),
        ("/read?q=1", "acme", "ada")
    );
    assert_eq!((read.task(), read.key(), read.header("traceparent")), (text(&task["id"]), "", trace));
    rig.check().await;
}

#[tokio::test]
async fn an_idempotency_key_gives_one_task_however_it_is_raced() {
    let rig = Rig::new(BASICS).await;
    let submit = async |user: &User, path, key, body: Value| {
        user.send("POST", path, &[("idempotency-key", key)], body.to_string()).await
    };
    let task = |n| json!({"agent": "script", "input": n});
    let answers = join_all((0..20).map(|n| submit(&rig.ada, "/v1/tasks", ["k", "\"k\""][n % 2], task(1)))).await;
    let ids: std::collections::HashSet<_> =
        answers.into_iter().map(|answer| answer.expect(202)["id"].to_string()).collect();
    assert_eq!((ids.len(), rig.count("tasks").await), (1, 1));
    submit(&rig.ada, "/v1/tasks", "k", task(2)).await.refused(422, "idempotency_key_reused");
    submit(&rig.ada, "/v1/tasks/batch", "k", json!({"tasks": [task(1), task(2)]}))
        .await
        .refused(422, "idempotency_key_reused");
    submit(&rig.admin, "/v1/tasks", "k", task(1)).await.expect(202);

    let batch = json!({"tasks": [task(1), task(2), task(3)]});
    let first = submit(&rig.ada, "/v1/tasks/batch", "b", batch.clone()).await.expect(202);
    assert_eq!(submit(&rig.ada, "/v1/tasks/batch", "b", batch).await.expect(202), first);
    assert_eq!(rig.count("tasks").await, 5);
}

#[tokio::test]
async fn bad_input_gets_a_clear_refusal_and_stores_nothing() {
    let rig = Rig::new(
        "agents: {strict: {planner: {http: {url: WORLD/script}}, input_schema: {type: object, required: [order]}}}",
    )
    .await;
    let post = async |body: String| rig.ada.send("POST", "/v1/tasks", &[], body).await;
    let with_input = |input: &str| format!(r#"{{"agent": "strict", "input": {{"order": {input}}}}}"#);
    let nested = |depth| "[".repeat(depth) + &"]".repeat(depth);
    assert!(
        post(r#"{"agent": "strikt"}"#.into()).await.refused(422, "unknown_agent").contains("did you mean `strict`")
    );
    assert!(post(r#"{"agent": "strict"}"#.into()).await.refused(422, "invalid_input").contains("order"));
    assert!(post(r#"{"agent": "strict", "imput": 1}"#.into()).await.refused(422, "invalid_body").contains("imput"));
    assert!(post(with_input(&nested(100))).await.refused(422, "invalid_input").contains("64 levels"));
    post(with_input("1e999999")).await.refused(422, "invalid_input");
    post(with_input(&nested(100_000))).await.refused(400, "malformed_json");
    post(with_input(r#""\ud800""#)).await.refused(400, "malformed_json");
    post("{\"agent\": ".into()).await.refused(400, "malformed_json");
    post(with_input(&format!("\"{}\"", "x".repeat(1 << 20)))).await.refused(413, "body_too_large");

    let good = json!({"agent": "strict", "input": {"order": 1}});
    let batch = rig.ada.post("/v1/tasks/batch", json!({"tasks": [good, {"agent": "strict"}]})).await;
    assert!(batch.refused(422, "invalid_input").starts_with("tasks[1]"));
    rig.ada.post("/v1/tasks/batch", json!({"tasks": vec![good; 1001]})).await.refused(422, "invalid_body");
    for query in ["limit=1001", "status=done", "cursor=x", "label=%00", "since=yesterday"] {
        rig.ada.try_get(&format!("/v1/tasks?{query}")).await.refused(400, "invalid_query");
    }
    rig.ada.try_get("/v1/tasks/7").await.refused(404, "not_found");
    assert_eq!(rig.count("tasks").await, 0);
    post(format!("\u{feff}{}", with_input(&nested(63)))).await.expect(202);
}

#[tokio::test]
async fn lists_filter_and_page() {
    let rig = Rig::new(BASICS).await;
    let mut ids = rig.ada.submit_many(5, json!({"agent": "script", "labels": {"team": "账单"}})).await;
    let other = rig.ada.script([]).await;
    rig.ada.act(&other, "cancel").await.expect(200);

    let (mut listed, mut cursor) = (Vec::new(), json!(""));
    while !cursor.is_null() {
        let page = rig
            .ada
            .get(&format!("/v1/tasks?label=team=账单&agent=script&status=&limit=2&cursor={}", text(&cursor)))
            .await;
        listed.extend(page["items"].as_array().unwrap().iter().map(|task| text(&task["id"]).to_owned()));
        cursor = page["next_cursor"].clone();
    }
    ids.reverse();
    assert_eq!(listed, ids);
    assert_eq!(pluck(&rig.ada.get("/v1/tasks?status=cancelled").await["items"], "/id"), json!([other]));
    assert_eq!(rig.ada.get("/v1/tasks?since=2999-01-01T00:00:00Z").await, json!({"items": [], "next_cursor": null}));
}

#[tokio::test]
async fn a_stream_is_live_resumes_where_it_left_off_and_ends_with_the_task() {
    let rig = Rig::new(BASICS).await;
    let (gate, _worker) = (rig.world.hold("script", |seen| seen.json["step"] == 2), rig.worker("").await);
    let id = rig.ada.script([json!({"type": "continue"})]).await;
    let path = format!("/v1/tasks/{id}/events");
    let follow = async |after| {
        rig.ada.open("GET", &path, &[("accept", "text/event-stream"), ("last-event-id", after)], "").await
    };
    let ids = |stream: &str| stream.lines().filter_map(|line| line.strip_prefix("id: ")).collect::<Vec<_>>().join(" ");

    let (mut live, mut received) = (follow("0").await, String::new());
    while !received.contains("step.decided") {
        received += str::from_utf8(&live.chunk().await.unwrap().unwrap()).unwrap();
    }
    assert_eq!(rig.ada.get(&format!("/v1/tasks/{id}?wait=50ms")).await["status"], "running");
    gate.open();
    assert_eq!(ids(&(received + &live.text().await.unwrap())), "1 2 3 4 5");
    assert_eq!(ids(&follow("3").await.text().await.unwrap()), "4 5");
    assert_eq!(follow("5").await.status(), 204);
    let kinds = pluck(&rig.ada.events(&id).await.into(), "/type");
    assert_eq!(kinds, json!(["task.submitted", "task.claimed", "step.decided", "step.decided", "task.succeeded"]));
}

#[tokio::test]
async fn a_cancel_stops_a_running_task() {
    let rig = Rig::new(BASICS).await;
    let (_gate, _worker) = (rig.world.hold("read", |_| true), rig.worker("").await);
    let id = rig.ada.script([call("read", json!({}))]).await;
    rig.world.until_count("read", 1).await;
    rig.ada.act(&id, "cancel").await.expect(200);
    assert_eq!(rig.ada.until(&id, "cancelled").await["reason"]["code"], "cancelled");
    rig.ada.act(&id, "cancel").await.expect(200);
    rig.ada.act(&id, "pause").await.refused(409, "task_ended");
    assert_eq!(rig.world.count("script"), 1);
    rig.check().await;
}

#[tokio::test]
async fn nul_and_broken_text_never_fail_a_checkpoint() {
    let rig = Rig::new(BASICS).await;
    let _fleet = rig.fleet(1, "--slice 0s").await;
    let bytes: &[u8] = b"{\"k\\u0000\": \"a\\u0000b\", \"literal\": \"\\\\u0000\", \"half\": \"\\ud800\", \"bytes\": \"\xff\", \"n\": 1.10}";
    rig.world.answer("read", move |seen| match seen.earlier {
        0 => Reply::raw(200, "application/json", bytes),
        _ => Reply::raw(404, "text/plain", &b"no\0such\xff"[..]),
    });
    let script = [
        call("read", json!({"a\0": "b\0"})),
        call("read", json!({})),
        call("no\0tool", json!({})),
        json!({"type": "fail", "reason": "bad\0"}),
    ];
    let id = rig.ada.script(script.clone()).await;

    let task = rig.ada.until(&id, "failed").await;
    assert_eq!((&task["input"]["script"], &task["reason"]["message"]), (&json!(script), &json!("bad\0")));
    let calls = rig.ada.calls(&id).await;
    let repaired = "{\"k\\u0000\":\"a\\u0000b\",\"literal\":\"\\\\u0000\",\"half\":\"\u{fffd}\",\"bytes\":\"\u{fffd}\",\"n\":1.10}";
    assert_eq!(calls[0]["result"].to_string(), repaired);
    assert_eq!(
        (&calls[1]["error"]["message"], &calls[2]["status"]),
        (&json!("HTTP 404 no\0such\u{fffd}"), &json!("invalid"))
    );
    assert_eq!(rig.world.count("read"), 2);
    rig.check().await;
}

#[tokio::test]
async fn the_openapi_document_needs_no_key_and_refers_only_to_schemas_that_it_has() {
    let rig = Rig::new("").await;
    let nobody = User::new(rig.api.url(), String::new());
    let document = nobody.get("/openapi.json").await;
    assert!(document["paths"]["/v1/tasks"]["post"]["responses"]["202"].is_object());
    let whole = document.to_string();
    for name in whole.split("#/components/schemas/").skip(1).map(|rest| rest.split('"').next().unwrap()) {
        assert!(document["components"]["schemas"][name].is_object(), "{name} is missing");
    }
    assert_eq!(nobody.try_get("/healthz").await.status, 200);
    nobody.try_get("/v1/tasks").await.refused(401, "unauthenticated");
}

#[tokio::test]
async fn an_unknown_query_parameter_is_ignored_with_a_warning() {
    let rig = Rig::new(BASICS).await;
    let answer = rig.ada.try_get("/v1/tasks?labels=a&limit=1&%0A%E6%95%B0=1").await;
    let warnings: Vec<_> = answer.headers.get_all("leasehold-warning").iter().map(|it| it.to_str().unwrap()).collect();
    assert_eq!((answer.status, warnings.len()), (200, 2));
    assert_eq!(warnings[0], "the unknown query parameter `labels` was ignored; did you mean `label`?");
    assert!(!rig.ada.try_get("/v1/reviews?status=open&cursor=").await.headers.contains_key("leasehold-warning"));
}
