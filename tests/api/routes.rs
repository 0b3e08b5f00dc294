//! Every route, as every kind of caller.

use leasehold_base::json;

use crate::support::*;

const PAYLOAD: &str = "only-for-acme";

/// In `acme`: the member who owns the tasks, another member, and each other role. In other tenants: an operator, a
/// service and an admin (`stranger`). And two without a working key.
const CALLERS: &str = "owner colleague reviewer auditor admin operator service stranger revoked nobody";
const KNOWN: &str = "owner colleague reviewer auditor admin operator service stranger";
const LISTERS: &str = "owner colleague reviewer auditor admin operator stranger";
const MEMBERS: &str = "owner colleague admin stranger";
const READERS: &str = "owner reviewer auditor admin";
const KNOWERS: &str = "owner reviewer auditor admin operator";
const STEERERS: &str = "owner admin";
const PAUSERS: &str = "owner admin operator";
const BULK_PAUSERS: &str = "owner colleague admin operator stranger";
const DECIDERS: &str = "owner reviewer admin";
const REDRIVERS: &str = "reviewer admin operator stranger";
const POLICY_READERS: &str = "reviewer auditor admin stranger";
const AUDITORS: &str = "auditor admin stranger";

/// The route, what its `{id}` stands for, the body, and the status for the callers who may. A 409 comes after the
/// check of rights, and leaves things as they were for the next caller.
#[rustfmt::skip]
const TABLE: &[(&str, &str, &str, u16, &str)] = &[
    ("GET /healthz", "", "", 200, CALLERS),
    ("GET /readyz", "", "", 200, CALLERS),
    ("GET /openapi.json", "", "", 200, CALLERS),
    ("GET /v1/me", "", "", 200, KNOWN),
    ("POST /v1/tasks", "", r#"{"agent": "script"}"#, 202, MEMBERS),
    ("POST /v1/tasks/batch", "", r#"{"tasks": [{"agent": "script"}]}"#, 202, MEMBERS),
    ("POST /v1/tasks/actions", "", r#"{"filter": {}, "action": "pause", "dry_run": true}"#, 200, BULK_PAUSERS),
    ("GET /v1/tasks", "", "", 200, LISTERS),
    ("GET /v1/tasks/{id}", "open", "", 200, KNOWERS),
    ("DELETE /v1/tasks/{id}", "open", "", 409, STEERERS),
    ("GET /v1/tasks/{id}/export", "open", "", 200, READERS),
    ("GET /v1/tasks/{id}/calls", "open", "", 200, READERS),
    ("GET /v1/tasks/{id}/transcript", "open", "", 409, READERS),
    ("GET /console/tasks/{id}/transcript", "open", "", 409, READERS),
    ("POST /v1/tasks/{id}/feedback", "ended", r#"{"score": 1, "note": "only-for-acme"}"#, 200, DECIDERS),
    ("GET /v1/tasks/{id}/feedback", "ended", "", 200, READERS),
    ("GET /v1/tasks/{id}/events", "open", "", 200, READERS),
    ("POST /v1/tasks/{id}/cancel", "ended", "", 409, STEERERS),
    ("POST /v1/tasks/{id}/pause", "open", "", 200, PAUSERS),
    ("POST /v1/tasks/{id}/resume", "open", "", 200, PAUSERS),
    ("POST /v1/tasks/{id}/signals/{name}", "open", "", 200, STEERERS),
    ("POST /v1/tasks/{id}/fork", "ended", "", 202, STEERERS),
    ("POST /v1/tasks/{id}/compensate", "ended", "", 202, STEERERS),
    ("POST /v1/tasks/{id}/messages", "ended", r#"{"content": "hi"}"#, 409, STEERERS),
    ("POST /v1/threads/{key}/messages", "", r#"{"agent": "idle", "content": "hi"}"#, 202, MEMBERS),
    ("POST /v1/threads/{key}/tokens", "", "{}", 201, MEMBERS),
    ("POST /v1/agents/{agent}/ag-ui", "", r#"{"threadId": "t", "runId": "r", "messages": [{"role": "user", "content": "hi"}]}"#, 200, MEMBERS),
    ("POST /v1/agents/{agent}/ai-sdk", "", r#"{"id": "t", "messages": [{"role": "user", "content": "hi"}]}"#, 200, MEMBERS),
    ("GET /v1/agents/{agent}/ai-sdk/{key}/stream", "", "", 204, "owner colleague reviewer auditor admin stranger"),
    ("GET /v1/threads?owner=owner", "", "", 200, "owner reviewer auditor admin stranger"),
    ("GET /v1/threads/{key}?owner=owner", "", "", 200, READERS),
    ("GET /v1/threads/{key}/messages?owner=owner", "", "", 200, READERS),
    ("GET /v1/threads/{key}/events?owner=owner", "", "", 200, READERS),
    ("GET /console/threads?owner=owner", "", "", 200, "owner reviewer auditor admin stranger"),
    ("GET /console/thread?key=t&owner=owner", "", "", 200, READERS),
    ("POST /console/thread?key=other", "", "agent=idle&content=hi", 303, MEMBERS),
    ("DELETE /v1/threads/{key}", "", "", 204, MEMBERS),
    ("POST /v1/files", "", "bytes", 201, "owner colleague reviewer admin stranger"),
    ("GET /v1/files/{id}", "file", "", 200, READERS),
    ("GET /v1/files/{id}/info", "file", "", 200, READERS),
    ("GET /console/files/{id}", "file", "", 200, READERS),
    ("GET /v1/tasks/{id}/files", "open", "", 200, READERS),
    ("DELETE /v1/tenants/{tenant}/users/{user}/data", "", "", 200, "admin service"),
    ("PUT /v1/memories/{name}", "", r#"{"content": "a"}"#, 200, MEMBERS),
    ("GET /v1/memories", "", "", 200, MEMBERS),
    ("DELETE /v1/memories/{name}", "", "", 204, MEMBERS),
    ("POST /console/memories", "", "forget=a", 303, MEMBERS),
    ("POST /v1/gateways/{gateway}/calls", "", r#"{"tool": "read"}"#, 202, MEMBERS),
    ("POST /mcp/{gateway}", "", "{}", 406, MEMBERS),
    ("GET /.well-known/oauth-protected-resource/mcp/{gateway}", "", "", 404, CALLERS),
    ("POST /v1/callbacks/{token}", "", r#"{"status": "succeeded"}"#, 404, CALLERS),
    ("GET /v1/reviews", "", "", 200, LISTERS),
    ("GET /v1/reviews/{id}", "review", "", 200, KNOWERS),
    ("POST /v1/reviews/{id}/decision", "review", r#"{"decision": "reject", "expected_version": 9}"#, 409, DECIDERS),
    ("POST /v1/reviews/decisions", "", r#"{"filter": {}, "decision": "retry"}"#, 200, REDRIVERS),
    ("GET /v1/allowances", "", "", 200, POLICY_READERS),
    ("GET /v1/spending", "", "", 200, POLICY_READERS),
    ("POST /v1/tools/{name}/explain", "", "{}", 200, POLICY_READERS),
    ("POST /v1/slack/actions", "", "payload={}", 401, CALLERS),
    ("PUT /v1/tenants/{tenant}/users/{user}/slack", "", r#"{"id": "U1"}"#, 204, "admin service"),
    ("DELETE /v1/tenants/{tenant}/users/{user}/slack", "", "", 204, "admin service"),
    ("GET /v1/audit", "", "", 200, AUDITORS),
    ("GET /v1/audit/export", "", "", 200, AUDITORS),
    ("GET /v1/stats", "", "", 200, LISTERS),
    ("GET /v1/workers", "", "", 200, "operator"),
    ("GET /v1/destinations", "", "", 200, "operator"),
    ("GET /v1/apps", "", "", 200, "operator"),
    ("POST /v1/apps/{name}/connect", "", "{}", 200, "operator"),
    ("GET /v1/schedules", "", "", 200, LISTERS),
    ("POST /v1/schedules/{name}/pause", "", "", 200, PAUSERS),
    ("POST /v1/schedules/{name}/resume", "", "", 200, PAUSERS),
    ("POST /v1/schedules/{name}/run", "", "", 202, PAUSERS),
    ("PUT /v1/definitions", "", r#"{"files": []}"#, 200, "operator"),
    ("GET /v1/definitions", "", "", 200, "operator"),
    ("GET /v1/definitions/{kind}/{name}", "", "", 200, "operator"),
    ("POST /v1/agents/{agent}/try", "", "", 409, "admin stranger"),
    ("GET /v1/agents/{agent}/compare", "", "", 200, LISTERS),
    ("POST /v1/agents/{agent}/promote", "", "", 409, "operator"),
    ("POST /v1/agents/{agent}/rollback", "", "", 409, "operator"),
    ("GET /console/agents/{agent}", "", "", 200, LISTERS),
    ("POST /console/agents/{agent}", "", "action=promote", 409, "operator"),
    ("GET /v1/tenants/{tenant}/users", "", "", 200, "auditor admin service"),
    ("PUT /v1/tenants/{tenant}/users/{user}", "", "{}", 200, "admin service"),
    ("GET /v1/tenants/{tenant}/users/{user}/keys", "", "", 200, "auditor admin service"),
    ("POST /v1/tenants/{tenant}/users/{user}/keys", "", "", 201, "admin service"),
    ("DELETE /v1/keys/{id}", "key", "", 204, "admin service"),
    ("GET /", "", "", 303, CALLERS),
    ("GET /console/console.css", "", "", 200, CALLERS),
    ("GET /console/console.js", "", "", 200, CALLERS),
    ("GET /console/live.js", "", "", 200, CALLERS),
    ("GET /console/forms.js", "", "", 200, CALLERS),
    ("GET /console/icon.svg", "", "", 200, CALLERS),
    ("GET /console/sign-in", "", "", 200, CALLERS),
    ("POST /console/sign-in", "", "key=KEY", 303, KNOWN),
    ("GET /console/sign-in/link", "", "", 401, CALLERS),
    ("GET /console/sign-in/oidc", "", "", 404, CALLERS),
    ("GET /console/sign-in/oidc/callback", "", "", 404, CALLERS),
    ("GET /console", "", "", 200, LISTERS),
    ("GET /console/retry", "", "", 200, REDRIVERS),
    ("POST /console/retry", "", "before=2020-01-01T00:00:00Z", 200, REDRIVERS),
    ("GET /console/reviews/{id}/next", "review", "", 303, LISTERS),
    ("GET /console/history", "", "", 200, LISTERS),
    ("GET /console/search?q=only", "", "", 200, LISTERS),
    ("GET /console/users", "", "", 200, AUDITORS),
    ("POST /console/users", "", "user=added&role=member&active=true", 303, "admin stranger"),
    ("GET /console/user?name=owner", "", "", 200, "auditor admin"),
    ("POST /console/user?name=ada", "", "action=key", 200, "admin"),
    ("POST /console/files", "", "", 403, KNOWN),
    ("GET /console/tasks/{id}/calls", "open", "", 200, READERS),
    ("GET /console/tasks/{id}/whole", "open", "", 200, READERS),
    ("GET /v1/tasks/{id}/actions", "open", "", 200, KNOWERS),
    ("GET /console/reviews/{id}", "review", "", 200, KNOWERS),
    ("POST /console/reviews/{id}", "review", "decision=reject&expected_version=9", 409, DECIDERS),
    ("GET /console/tasks", "", "", 200, LISTERS),
    ("GET /console/actions?action=pause", "", "", 200, BULK_PAUSERS),
    ("POST /console/actions?action=pause", "", "before=2020-01-01T00:00:00Z", 200, BULK_PAUSERS),
    ("GET /console/submit", "", "", 200, MEMBERS),
    ("POST /console/submit", "", "agent=script", 303, MEMBERS),
    ("GET /console/tasks/{id}", "open", "", 200, KNOWERS),
    ("POST /console/tasks/{id}", "open", "action=resume", 303, PAUSERS),
    ("GET /console/overview", "", "", 200, LISTERS),
    ("GET /console/definitions", "", "", 200, LISTERS),
    ("POST /console/schedules/{name}", "", "action=pause", 303, PAUSERS),
    ("GET /console/audit", "", "", 200, AUDITORS),
    ("GET /console/audit/export", "", "", 200, AUDITORS),
    ("POST /console/sign-out", "", "", 303, KNOWN),
];

#[test]
fn every_route_has_a_row() {
    let mut served: Vec<_> =
        leasehold_api::all_routes().iter().map(|(method, path)| format!("{method} {path}")).collect();
    let mut listed: Vec<_> = TABLE.iter().map(|(route, ..)| route.split('?').next().unwrap().to_owned()).collect();
    served.sort();
    listed.sort();
    assert_eq!(served, listed);
}

/// With the session that their key opens.
async fn caller(rig: &Rig, name: &str) -> (User, String) {
    let (tenant, role) = match name {
        "owner" | "colleague" => ("acme", "member"),
        "revoked" | "nobody" => ("acme", "admin"),
        "operator" | "service" => ("platform", name),
        "stranger" => ("evil", "admin"),
        role => ("acme", role),
    };
    let user = rig.user(tenant, name, role, "use").await;
    let signed_in = user.send("POST", "/console/sign-in", &[], format!("key={}", user.key)).await;
    let cookie = signed_in.headers["set-cookie"].to_str().unwrap().split(';').next().unwrap().to_owned();
    match name {
        "nobody" => return (User::new(user.url, String::new()), String::new()),
        "revoked" => {
            let key = rig.sql("SELECT id FROM keys WHERE user_name = 'revoked' AND kind = 'api'").await;
            rig.admin.send("DELETE", &format!("/v1/keys/{}", key[0]), &[], "").await.expect(204);
        }
        _ => {}
    }
    (user, cookie)
}

#[tokio::test]
async fn each_caller_can_use_only_its_own_routes_and_no_outsider_sees_a_payload() {
    let rig = Rig::new(BASICS).await;
    let input = format!("input: {{note: {PAYLOAD}}}");
    rig.apply(&format!("schedules: {{job: {{cron: '0 0 1 1 *', tenant: acme, user: owner, agent: script, {input}}}}}"))
        .await;
    rig.apply("{agents: {idle: {planner: {workflow: []}}}, tools: {job: {risk: R4}}, gateways: {g: {tools: [read]}}}")
        .await;
    let mut callers = Vec::new();
    for name in CALLERS.split(' ') {
        callers.push((name, caller(&rig, name).await));
    }
    let (_worker, owner) = (rig.worker("").await, &callers[0].1.0);
    let file = owner.upload(PAYLOAD, "text/plain", PAYLOAD).await;
    let open = owner.script([call("write", json!({"note": PAYLOAD, "file": file}))]).await;
    let ended = owner.script([json!({"type": "fail", "reason": PAYLOAD})]).await;
    owner.post("/v1/threads/t/messages", json!({"agent": "idle", "content": PAYLOAD})).await.expect(202);
    let review = owner.review(&open, "approval").await;
    owner.until(&ended, "failed").await;
    let key = rig.admin.post("/v1/tenants/acme/users/ada/keys", Value::Null).await.expect(201);
    let ids =
        json!({"": "", "open": open, "ended": ended, "file": file["$file"], "review": review["id"], "key": key["id"]});

    let (mut wrong, mut payloads_shown) = (Vec::new(), 0);
    for ((route, id, body, status, allowed), (name, (user, cookie))) in
        TABLE.iter().flat_map(|row| callers.iter().map(move |it| (row, it)))
    {
        let (method, path) = route.split_once(' ').unwrap();
        let names = [("{id}", text(&ids[id])), ("{name}", "job"), ("{tenant}", "acme"), ("{user}", "ada")];
        let path = names
            .iter()
            .chain(&[("{key}", "t"), ("{agent}", "idle"), ("{gateway}", "g"), ("{kind}", "tool"), ("{token}", "a.b")])
            .fold(path.to_owned(), |path, (blank, name)| path.replace(blank, name));
        let token = json::digest(&("csrf", cookie.rsplit('=').next()));
        let body = if path.starts_with("/console") {
            format!("{}&csrf={token}", body.replace("KEY", &user.key))
        } else {
            body.to_string()
        };
        let reply =
            user.open(method, &path, &[("cookie", cookie)], if method == "GET" { String::new() } else { body }).await;

        let is_sent_to_sign_in =
            reply.headers().get("location").is_some_and(|to| to.as_bytes().starts_with(b"/console/sign-in?"));
        let got = if is_sent_to_sign_in { 401 } else { reply.status().as_u16() };
        let expected: &[u16] = match *name {
            _ if allowed.split(' ').any(|allowed| allowed == *name) => &[*status],
            "revoked" | "nobody" => &[401],
            "stranger"
                if route.contains('{')
                    && !["/apps/", "/agents/", "/definitions/"].iter().any(|it| route.contains(it)) =>
            {
                &[404]
            }
            _ => &[403, 404],
        };
        let is_endless = got == 200 && route.starts_with("GET /v1/threads/{key}/events");
        let shows_payload = !is_endless && reply.text().await.unwrap().contains(PAYLOAD);
        payloads_shown += usize::from(shows_payload);
        if !expected.contains(&got) || (shows_payload && !READERS.contains(name)) {
            wrong.push(format!("{route} as {name}: {got}, payload shown: {shows_payload}"));
        }
    }
    assert!(wrong.is_empty() && payloads_shown > 0, "{wrong:#?}");
}
