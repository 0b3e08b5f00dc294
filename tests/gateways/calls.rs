//! One governed call over HTTP, and keys that are good for nothing else.

use super::*;

async fn post(user: &User, key: &str, tool: &str, arguments: Value) -> Answer {
    let body = json!({"tool": tool, "arguments": arguments}).to_string();
    user.send("POST", "/v1/gateways/shop/calls", &[("idempotency-key", key)], body).await
}

#[tokio::test]
async fn a_key_says_which_calls_are_one_and_the_output_is_the_result() {
    let (rig, _fleet) = start().await;
    let id = async |key| text(&post(&rig.ada, key, "auto", json!({"n": 1})).await.expect(202)["id"]).to_owned();
    let first = id("a").await;
    assert_eq!(rig.ada.output(&first).await, json!({"id": 1, "got": {"n": 1}}));
    assert_eq!(id("a").await, first);
    post(&rig.ada, "a", "auto", json!({"n": 2})).await.refused(422, "idempotency_key_reused");
    assert_eq!(rig.ada.output(&id("b").await).await["id"], 2);
    assert!(post(&rig.ada, "c", "aut", json!({})).await.refused(422, "unknown_tool").contains("`auto`"));

    let task = post(&rig.ada, "d", "pay", json!({"cents": 1})).await.expect(202);
    rig.rex.settle(text(&task["id"]), "approval", "reject", json!({"note": "Too soon"})).await;
    let reason = rig.ada.until(text(&task["id"]), "failed").await["reason"]["message"].take();
    assert!(text(&reason).starts_with("`pay` ended as rejected") && text(&reason).ends_with("Too soon"), "{reason}");
    assert_eq!(rig.world.writes().len(), 2);
    rig.check().await;
}

#[tokio::test]
async fn a_gateways_key_calls_and_follows_but_cannot_approve_or_do_anything_else() {
    let (rig, _fleet) = start().await;
    let created = Launch::new("key create --gateway shop").env("LEASEHOLD_URL", &rig.api.url());
    let agent = User::new(rig.api.url(), created.env("LEASEHOLD_API_KEY", &rig.ada.key).ok().await.trim().into());
    let id = text(&post(&agent, "a", "write", json!({})).await.expect(202)["id"]).to_owned();
    let review = rig.ada.review(&id, "approval").await;

    agent.decide(&review, "approve", json!({})).await.refused(403, "forbidden");
    agent.post("/v1/tenants/acme/users/ada/keys", json!({"gateway": "hasty"})).await.refused(403, "forbidden");
    ask(&agent, "hasty", "tools/list", json!({})).await.refused(403, "forbidden");
    agent.try_get(&format!("/v1/tasks/{}", rig.ada.script([]).await)).await.refused(404, "not_found");
    let signed_in = agent.send("POST", "/console/sign-in", &[], format!("key={}", agent.key)).await;
    assert!(!signed_in.headers.contains_key("set-cookie"));
    let blank = regex::Regex::new(r"\{\w+\}").unwrap();
    for (method, path) in leasehold_api::all_routes().into_iter().filter(|(_, path)| path.starts_with("/v1/")) {
        let is_open = ["/v1/gateways/", "/v1/callbacks/", "/v1/slack/"].iter().any(|open| path.starts_with(open));
        let follows = method == "GET" && ["/v1/tasks/{id}", "/v1/tasks/{id}/calls"].contains(&&*path);
        let filled = blank.replace_all(&path, &id).into_owned();
        let status = agent.send(method, &filled, &[], "{}").await.status;
        assert!(
            is_open || if follows { status == 200 } else { [401, 403].contains(&status) },
            "{method} {path}: {status}"
        );
    }
    assert_eq!(rig.world.count("write"), 0);

    let call = Launch::new("call shop write --idempotency-key a --json").env("LEASEHOLD_URL", &rig.api.url());
    let (shown, _) = tokio::join!(call.env("LEASEHOLD_API_KEY", &agent.key).ok(), rig.ada.approve(&id));
    assert_eq!((shown.parse::<Value>().unwrap()["output"]["id"].take(), rig.world.count("write")), (json!(1), 1));
    rig.sql("UPDATE keys SET revoked_at = now() WHERE user_name = 'ada' AND kind = 'api'").await;
    ask(&agent, "shop", "tools/list", json!({})).await.refused(401, "unauthenticated");
}
