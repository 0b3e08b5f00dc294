//! No tenant sees or touches another's data, and each role has only its own rights.

use crate::support::*;

#[tokio::test]
async fn another_tenants_ids_do_not_exist() {
    let rig = Rig::new(BASICS).await;
    let (_worker, eve) = (rig.worker("").await, rig.user("evil", "ada", "admin", "use approve").await);
    let id = rig.ada.script([call("write", json!({}))]).await;
    let review = rig.ada.review(&id, "approval").await;
    let key = rig.admin.post("/v1/tenants/acme/users/ada/keys", Value::Null).await.expect(201);

    for route in ["", "?wait=1s", "/events", "/calls"] {
        eve.try_get(&format!("/v1/tasks/{id}{route}")).await.refused(404, "not_found");
    }
    for action in ["cancel", "pause", "resume", "signals/go", "fork", "compensate"] {
        eve.act(&id, action).await.refused(404, "not_found");
    }
    eve.send("GET", &format!("/v1/tasks/{id}/events"), &[("accept", "text/event-stream")], "")
        .await
        .refused(404, "not_found");
    eve.try_get(&format!("/v1/reviews/{}", text(&review["id"]))).await.refused(404, "not_found");
    eve.decide(&review, "approve", json!({})).await.refused(404, "not_found");
    eve.send("PUT", "/v1/tenants/acme/users/eve", &[], "{}").await.refused(404, "not_found");
    eve.post("/v1/tenants/acme/users/ada/keys", Value::Null).await.refused(404, "not_found");
    eve.send("DELETE", &format!("/v1/keys/{}", text(&key["id"])), &[], "").await.refused(404, "not_found");
    eve.send("GET", "/v1/tasks", &[("leasehold-tenant", "acme"), ("leasehold-user", "ada")], "")
        .await
        .refused(403, "forbidden");
    for list in ["/v1/tasks".into(), "/v1/reviews".into(), format!("/v1/reviews?task_id={id}")] {
        assert_eq!(eve.get(&list).await["items"], json!([]));
    }
    assert_eq!((rig.ada.task(&id).await["status"].take(), rig.world.count("write")), (json!("in_review"), 0));
}

#[tokio::test]
async fn each_role_has_only_its_own_rights() {
    let rig = Rig::new(BASICS).await;
    let (bob, auditor) = (rig.user("acme", "bob", "member", "").await, rig.user("acme", "aud", "auditor", "").await);
    let id = rig.ada.script([]).await;

    bob.try_get(&format!("/v1/tasks/{id}")).await.refused(404, "not_found");
    assert_eq!(bob.get("/v1/tasks").await["items"], json!([]));
    for onlooker in [&auditor, &rig.rex] {
        assert_eq!(onlooker.task(&id).await["owner"], "ada");
        onlooker.act(&id, "cancel").await.refused(403, "forbidden");
        onlooker.post("/v1/tasks", json!({"agent": "script"})).await.refused(403, "forbidden");
    }
    rig.ada.send("PUT", "/v1/definitions", &[], r#"{"files": []}"#).await.refused(403, "forbidden");
    rig.ada.send("PUT", "/v1/tenants/acme/users/ada", &[], r#"{"roles": ["admin"]}"#).await.refused(403, "forbidden");
    // Not even an operator can make another, or touch one, through the API.
    rig.admin
        .send("PUT", "/v1/tenants/acme/users/bob", &[], r#"{"roles": ["operator"]}"#)
        .await
        .refused(403, "forbidden");
    rig.admin.post("/v1/tenants/acme/users/admin/keys", Value::Null).await.refused(403, "forbidden");
    assert_eq!(rig.admin.act(&id, "cancel").await.expect(200)["status"], "cancelled");
}

#[tokio::test]
async fn keys_are_stored_hashed_and_stop_working_at_once() {
    let rig = Rig::new(BASICS).await;
    let created = rig.admin.post("/v1/tenants/acme/users/ada/keys", Value::Null).await.expect(201);
    let second = User::new(rig.api.url(), text(&created["key"]).into());
    let id = second.script([]).await;
    let stream = second.open("GET", &format!("/v1/tasks/{id}/events"), &[("accept", "text/event-stream")], "").await;
    assert!(!rig.dump().await.contains(&second.key));

    rig.admin.send("DELETE", &format!("/v1/keys/{}", text(&created["id"])), &[], "").await.expect(204);
    second.try_get("/v1/tasks").await.refused(401, "unauthenticated");
    rig.ada.act(&id, "cancel").await.expect(200);
    assert!(!stream.text().await.unwrap().contains("task.cancelled"));
    rig.admin
        .send("PUT", "/v1/tenants/acme/users/ada", &[], r#"{"roles": ["member"], "active": false}"#)
        .await
        .expect(200);
    rig.ada.try_get("/v1/tasks").await.refused(401, "unauthenticated");
}

#[tokio::test]
async fn a_service_acts_with_the_users_grants_and_the_record_names_both() {
    let rig = Rig::new(BASICS).await;
    let service = rig.user("platform", "backend", "service", "").await;
    let submit = async |user| {
        service
            .send(
                "POST",
                "/v1/tasks",
                &[("leasehold-tenant", "acme"), ("leasehold-user", user)],
                r#"{"agent": "script"}"#,
            )
            .await
    };
    let task = submit("ada").await.expect(202);
    assert_eq!(
        rig.ada.events(text(&task["id"])).await[0]["data"]["by"],
        json!({"user": "ada", "via": "platform/backend"})
    );
    submit("rex").await.refused(403, "forbidden");
    submit("nobody").await.refused(403, "forbidden");
    let as_operator = [("leasehold-tenant", "acme"), ("leasehold-user", "admin")];
    service.send("PUT", "/v1/definitions", &as_operator, r#"{"files": []}"#).await.refused(403, "forbidden");
}

#[tokio::test]
async fn a_key_that_an_admin_has_seen_never_becomes_an_operators() {
    let rig = Rig::new(BASICS).await;
    let seen = rig.admin.post("/v1/tenants/acme/users/ada/keys", Value::Null).await.expect(201);
    rig.launch("user set --tenant acme --user ada --role operator").ok().await;
    User::new(rig.api.url(), text(&seen["key"]).into()).try_get("/v1/workers").await.refused(401, "unauthenticated");
    rig.ada.get("/v1/workers").await;
    rig.admin.try_get("/v1/tasks?tenant=other&label=a").await.refused(403, "forbidden");
}
