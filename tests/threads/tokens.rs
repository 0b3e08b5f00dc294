//! What a browser's token reaches, and a backend that acts for its customers.

use super::*;

async fn token_of(user: &User, headers: &[(&str, &str)]) -> User {
    let made = user.send("POST", "/v1/threads/t/tokens", headers, r#"{"agent": "chat"}"#).await.expect(201);
    User::new(user.url.clone(), text(&made["token"]).into())
}

#[tokio::test]
async fn a_token_reaches_one_thread_and_its_agent_and_no_other_route() {
    let (rig, _fleet) = start().await;
    let browser = token_of(&rig.ada, &[]).await;
    let other = rig
        .ada
        .post("/v1/threads/other/messages", json!({"agent": "chat", "content": script([call("move", json!({}))])}))
        .await;
    let (task, own) = (text(&other.expect(202)["task_id"]).to_owned(), Thread::with(&browser, "chat").say("hi").await);
    let review = rig.ada.review(&task, "approval").await;
    Thread::with(&browser, "released").post("hi", "queue").await.refused(403, "forbidden");
    browser.decide(&review, "approve", json!({})).await.refused(404, "not_found");

    let (message, mut reached) = (json!({"id": "m", "role": "user", "content": "hi"}), Vec::new());
    for ((method, route), key) in leasehold_api::all_routes().iter().flat_map(|route| [(route, "t"), (route, "other")])
    {
        let names = [
            ("{key}", key),
            ("{id}", &own),
            ("{agent}", "chat"),
            ("{name}", "n"),
            ("{tenant}", "acme"),
            ("{user}", "ada"),
        ];
        let path = names.iter().fold(route.to_string(), |path, (blank, name)| path.replace(blank, name));
        let body = match route.rsplit('/').next().unwrap() {
            "ag-ui" => json!({"threadId": key, "runId": "r", "messages": [message]}),
            "ai-sdk" => json!({"id": key, "messages": [message]}),
            "messages" | "{name}" => json!({"content": "hi"}),
            _ => json!({}),
        };
        let status = browser.open(method.as_ref(), &path, &[], body.to_string()).await.status();
        if route.starts_with("/v1") && !status.is_client_error() && status != 204 {
            reached.push(format!("{key}: {method} {route}"));
        }
    }
    reached.sort();
    let allowed = [
        "GET /v1/threads/{key}",
        "GET /v1/threads/{key}/events",
        "GET /v1/threads/{key}/messages",
        "POST /v1/agents/{agent}/ag-ui",
        "POST /v1/agents/{agent}/ai-sdk",
        "POST /v1/threads/{key}/messages",
    ];
    // An upload names no thread. It is for the token's own.
    reached.retain(|it| it != "t: GET /v1/agents/{agent}/ai-sdk/{key}/stream" && !it.ends_with("POST /v1/files"));
    assert_eq!(reached, allowed.map(|route| format!("t: {route}")));
    assert_eq!(rig.count("threads").await, 2);
}

#[tokio::test]
async fn a_token_sees_and_decides_only_what_is_meant_for_the_chat() {
    let (rig, _fleet) = start().await;
    rig.world.answer("read", |_| Reply::ok(json!("internal")));
    let browser = token_of(&rig.ada, &[]).await;
    let writes = calls([("write", json!({"note": "internal"})), ("move", json!({"to": "Oslo"}))]);
    let steps = [call("read", json!({})), writes, json!({"type": "finish", "output": "Done."})];
    rig.world.answer("chat", move |seen| Reply::ok(json!({"action": steps[seen.earlier], "summary": "internal"})));
    let id = Thread::with(&browser, "chat").say("hi").await;
    let approvals = eventually!(
        browser.get("/v1/threads/t").await["turn"]["approvals"].as_array().cloned().filter(|open| open.len() == 2)
    );
    for approval in &approvals {
        let review = rig.ada.get(&format!("/v1/reviews/{}", text(&approval["review_id"]))).await;
        let answer = browser.decide(&review, "approve", json!({})).await;
        assert!(!answer.body.to_string().contains("internal") && !answer.body.to_string().contains(&rig.world.url));
        let expected = if review["call"]["tool"] == "move" {
            json!([200, true, {"to": "Oslo"}])
        } else {
            json!([403, false, null])
        };
        assert_eq!(json!([answer.status, approval["can_decide"], approval["arguments"]]), expected);
    }
    rig.ada.approve(&id).await;
    let mut reader = Reader::open(&browser, "/v1/threads/t/events", "").await;
    reader.until("task.succeeded").await;
    assert!(reader.text == "Done." && !json!([reader.events, approvals]).to_string().contains("internal"));
    assert_eq!((rig.world.count("move"), rig.world.count("write")), (1, 1));
}

#[tokio::test]
async fn a_front_end_steers_with_what_is_typed_at_an_approval_and_does_not_wait_for_a_handoff() {
    let (rig, _fleet) = start().await;
    let browser = token_of(&rig.ada, &[]).await;
    let run = async |content: &str| {
        let body = json!({"threadId": "t", "runId": "r", "messages": [{"role": "user", "content": content}]});
        browser.open("POST", "/v1/agents/chat/ag-ui", &[], body.to_string()).await.text().await.unwrap()
    };
    assert!(run(&script([call("move", json!({}))])).await.contains("interrupts"));
    assert!(run("No, stop.").await.contains("withdrawn"));
    assert!(run(&script([json!({"type": "handoff", "reason": "internal"})])).await.contains("waits for a person"));
    assert_eq!(rig.world.count("move"), 0);
}

#[tokio::test]
async fn a_token_ends_with_its_time_its_agent_its_thread_and_the_key_that_made_it() {
    let (rig, _fleet) = start().await;
    rig.ada
        .post("/v1/threads/t/tokens", json!({"agent": "chat", "expires_in": "25h"}))
        .await
        .refused(422, "invalid_body");
    for end in [
        "UPDATE thread_tokens SET expires_at = now()",
        "UPDATE threads SET agent = 'released'",
        "DELETE FROM threads",
        "UPDATE keys SET revoked_at = now()",
    ] {
        let browser = token_of(&rig.ada, &[]).await;
        browser.get("/v1/threads/t").await;
        rig.sql(end).await;
        browser.try_get("/v1/threads/t").await.refused(401, "unauthenticated");
    }
}

#[tokio::test]
async fn a_service_acts_for_customers_whom_nobody_has_created_and_they_get_no_permission() {
    let (rig, _fleet) = start().await;
    let backend = rig.user("acme", "backend", "service", "").await;
    let for_customer = [("leasehold-tenant", "acme"), ("leasehold-user", "c-1")];
    backend.send("GET", "/v1/tasks", &for_customer, "").await.refused(403, "forbidden");
    rig.ada.send("GET", "/v1/threads", &for_customer, "").await.refused(403, "forbidden");
    let id = Thread::with(&token_of(&backend, &for_customer).await, "chat").say(&script([pay()])).await;
    let task = rig.admin.until(&id, "succeeded").await;
    assert_eq!([&task["owner"], &task["output"][0]["status"]], ["c-1", "denied"]);

    rig.admin
        .send("PUT", "/v1/tenants/acme/users/c-1", &[], r#"{"roles": ["member"], "active": false}"#)
        .await
        .expect(200);
    backend.send("GET", "/v1/threads", &for_customer, "").await.refused(403, "forbidden");
}

#[tokio::test]
async fn only_the_pages_that_are_named_may_call_from_a_browser() {
    let rig = Rig::new(BASICS).await;
    let api = rig.launch("api --listen 127.0.0.1:0 --cors-origin https://shop.example").start().await;
    for (url, origin, is_admitted) in [
        (api.url(), "https://shop.example", true),
        (api.url(), "https://other.example", false),
        (rig.api.url(), "https://shop.example", false),
    ] {
        let headers = [
            ("origin", origin),
            ("access-control-request-method", "POST"),
            ("access-control-request-headers", "authorization"),
        ];
        let answer = rig.ada.at(url).send("OPTIONS", "/v1/threads/t/messages", &headers, "").await;
        assert_eq!(answer.headers.contains_key("access-control-allow-origin"), is_admitted, "{origin}");
    }
}
