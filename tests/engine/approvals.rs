//! No write is sent without a live approval of exactly that plan, and an owner who still holds the permission.

use futures::future::join_all;

use crate::support::*;

fn pay(cents: u32) -> Value {
    call("pay", json!({"cents": cents}))
}

#[tokio::test]
async fn an_r3_write_waits_for_a_second_person_and_is_sent_as_approved() {
    let rig = Rig::new(BASICS).await;
    let _worker = rig.worker("--concurrency 1").await;
    let (owner, unqualified) =
        (rig.user("acme", "olga", "admin", "use approve").await, rig.user("acme", "una", "reviewer", "").await);
    let id = owner.script([pay(250)]).await;
    let review = owner.review(&id, "approval").await;
    assert_eq!((&review["call"]["impact"], &review["call"]["risk"]), (&json!("Pays 250."), &json!("R3")));
    assert!(review["expires_at"].is_string());
    // The only slot is free while it waits.
    rig.ada.output(&rig.ada.script([]).await).await;

    assert!(
        owner
            .decide(&review, "approve", json!({}))
            .await
            .refused(403, "forbidden")
            .contains("other than the task's owner")
    );
    unqualified.decide(&review, "approve", json!({})).await.refused(403, "forbidden");
    rig.rex.decide(&review, "approve", json!({"plan_hash": "0"})).await.refused(409, "stale_plan");
    rig.rex.decide(&review, "approve", json!({"expected_version": 9})).await.refused(409, "stale_version");
    rig.rex.decide(&review, "approve", json!({"plan_hash": null})).await.refused(422, "invalid_body");
    rig.rex.decide(&review, "approve", json!({"arguments": {"cents": 1}})).await.refused(422, "invalid_body");
    rig.rex.decide(&review, "answer", json!({})).await.refused(422, "invalid_decision");
    assert_eq!(rig.world.count("pay"), 0);

    assert_eq!(rig.rex.decide(&review, "approve", json!({})).await.expect(200)["decided_by"], "rex");
    owner.output(&id).await;
    let (call, sent) = (&owner.calls(&id).await[0], rig.world.seen("pay"));
    assert_eq!((sent.len(), &sent[0].json, sent[0].key()), (1, &json!({"cents": 250}), text(&call["idempotency_key"])));
    let record = ["/state", "/requested_by", "/approval/by/user", "/approval/right", "/impact", "/receipt/id"]
        .map(|at| call.pointer(at).unwrap());
    assert_eq!(json!(record), json!(["succeeded", "olga", "rex", "approve", "Pays 250.", 1]));
    rig.check().await;
}

#[tokio::test]
async fn a_rejection_a_request_for_changes_and_an_expiry_reach_the_planner_and_send_nothing() {
    let rig = Rig::new(BASICS).await;
    let _fleet = rig.fleet(1, "").await;
    let id = rig.ada.script([pay(1), pay(2), call("write", json!({}))]).await;
    rig.apply("tools: {write: {risk: R2, http: {url: WORLD/write}, approval: {expires: 300ms}}}").await;
    rig.rex.settle(&id, "approval", "reject", json!({"note": "no"})).await;
    rig.rex.settle(&id, "approval", "request_changes", json!({"note": "less"})).await;

    let observed = rig.ada.output(&id).await;
    assert_eq!(pluck(&observed, "/status"), json!(["rejected", "changes_requested", "expired"]));
    assert_eq!(pluck(&observed, "/note"), json!(["no", "less", null]));
    assert_eq!(pluck(&rig.ada.calls(&id).await, "/state"), json!(["rejected", "cancelled", "cancelled"]));
    let expired = rig.ada.get("/v1/reviews?status=expired").await["items"][0].take();
    rig.ada.decide(&expired, "approve", json!({})).await.refused(409, "review_closed");
    assert!(rig.world.writes().is_empty());
}

#[tokio::test]
async fn a_revision_is_a_new_plan_that_passes_the_gate_and_needs_another_approver() {
    let rig = Rig::new(BASICS).await;
    let (_worker, ray) = (rig.worker("").await, rig.user("acme", "ray", "reviewer", "approve").await);
    let id = rig.ada.script([pay(400)]).await;
    let first = rig.rex.review(&id, "approval").await;
    rig.rex.decide(&first, "revise", json!({"arguments": {"cents": 501}})).await.refused(422, "invalid_arguments");
    rig.rex.decide(&first, "revise", json!({"arguments": {"cents": 40}})).await.expect(200);

    let second = rig.rex.review(&id, "approval").await;
    assert_eq!((&second["call"]["revision"], &second["previous_arguments"]), (&json!(2), &json!({"cents": 400})));
    ray.decide(&first, "approve", json!({})).await.refused(409, "review_closed");
    ray.decide(&second, "approve", json!({"plan_hash": first["call"]["plan_hash"]})).await.refused(409, "stale_plan");
    assert!(rig.rex.decide(&second, "approve", json!({})).await.refused(403, "forbidden").contains("author"));
    ray.decide(&second, "approve", json!({})).await.expect(200);

    let observed = &rig.ada.output(&id).await[0];
    assert_eq!((&observed["revised"], &observed["arguments"]), (&json!(true), &json!({"cents": 40})));
    assert_eq!(rig.world.writes().iter().map(|write| &*write.text).collect::<Vec<_>>(), [r#"{"cents":40}"#]);
}

#[tokio::test]
async fn nothing_is_sent_once_anything_that_the_approval_rested_on_has_changed() {
    let rig = Rig::new(BASICS).await;
    let pay_at = |route: &str, more: &str| {
        format!("tools: {{pay: {{risk: R3, permission: use, http: {{url: WORLD/{route}}}, {more}}}}}")
    };
    let usual = "approval: {permission: approve}";
    for change in
        ["owner", "inactive owner", "approver", "rule", "expiry", "arguments", "cancel", "transport", "approval rule"]
    {
        rig.apply(&pay_at("pay", usual)).await;
        let (ada, rex) =
            (rig.user("acme", "ada", "member", "use").await, rig.user("acme", "rex", "reviewer", "approve").await);
        // No worker runs between the approval and the change.
        let (mut worker, id) = (rig.worker("").await, ada.script([pay(5)]).await);
        let review = rex.review(&id, "approval").await;
        worker.terminate().await;
        rex.decide(&review, "approve", json!({})).await.expect(200);

        let edit = async |from: &str, to: &str| {
            drop(
                rig.sql(&format!(
                    "UPDATE calls SET body = regexp_replace(body, '{from}', '{to}') WHERE task_id = '{id}'"
                ))
                .await,
            )
        };
        match change {
            "owner" => drop(rig.user("acme", "ada", "member", "").await),
            "inactive owner" => drop(
                rig.launch("user set --tenant acme --user ada --role member --permission use --inactive").ok().await,
            ),
            "approver" => drop(rig.user("acme", "rex", "reviewer", "").await),
            "rule" => rig.apply(&pay_at("pay", &format!("{usual}, allow: args.cents < 5"))).await,
            "expiry" => edit(r#""expires_at":"\d+"#, r#""expires_at":"2001"#).await,
            "arguments" => edit(r#""cents":5"#, r#""cents":6"#).await,
            "cancel" => drop(ada.act(&id, "cancel").await.expect(200)),
            "transport" => rig.apply(&pay_at("elsewhere", usual)).await,
            _ => rig.apply(&pay_at("pay", "approval: {permission: other}")).await,
        }
        let _worker = rig.worker("").await;
        let task = rig.admin.get(&format!("/v1/tasks/{id}?wait=60s")).await;
        let call = &rig.admin.calls(&id).await[0];
        let expected = match change {
            "transport" | "approval rule" => json!(["in_review", "awaiting_review", null, 2]),
            "cancel" => json!(["cancelled", "cancelled", "cancelled", 1]),
            "expiry" => json!(["succeeded", "cancelled", "expired", 1]),
            _ => json!(["succeeded", "cancelled", "denied", 1]),
        };
        assert_eq!(json!([task["status"], call["state"], call["status"], call["revision"]]), expected, "{change}");
        assert!(rig.world.writes().is_empty(), "{change}");
    }
}

#[tokio::test]
async fn a_changed_tool_reopens_its_open_review_and_a_disabled_one_makes_its_calls_wait() {
    let rig = Rig::new(BASICS).await;
    let _fleet = rig.fleet(1, "").await;
    let id = rig.ada.script([call("write", json!({}))]).await;
    let stale = rig.ada.review(&id, "approval").await;
    rig.apply("tools: {write: {risk: R2, http: {url: WORLD/moved}, disabled: true}}").await;
    let fresh = eventually!(Some(rig.ada.review(&id, "approval").await).filter(|review| review["id"] != stale["id"]));
    rig.ada.decide(&stale, "approve", json!({})).await.refused(409, "review_closed");
    assert!(text(&fresh["call"]["target"]).ends_with("/moved"));

    rig.ada.decide(&fresh, "approve", json!({})).await.expect(200);
    rig.ada.waiting_for(&id, "tool_disabled").await;
    assert!(rig.world.writes().is_empty());
    rig.apply("tools: {write: {risk: R2, http: {url: WORLD/moved}}}").await;
    rig.ada.output(&id).await;
    assert_eq!((rig.world.count("moved"), rig.world.count("write")), (1, 0));
}

#[tokio::test]
async fn of_several_people_who_decide_at_once_one_does() {
    let rig = Rig::new(BASICS).await;
    let (_worker, mut approved) = (rig.worker("").await, 0);
    for _ in 0..10 {
        let id = rig.ada.script([call("write", json!({}))]).await;
        let review = rig.ada.review(&id, "approval").await;
        let rivals = [(&rig.ada, "approve"), (&rig.rex, "reject"), (&rig.admin, "approve")];
        let answers = join_all(rivals.map(|(user, decision)| user.decide(&review, decision, json!({})))).await;
        let mut statuses: Vec<_> = answers.iter().map(|answer| answer.status).collect();
        approved += usize::from(statuses[1] != 200);
        statuses.sort();
        assert_eq!(statuses, [200, 409, 409]);
        rig.ada.output(&id).await;
        assert_eq!(rig.ada.count_events(&id, "review.closed").await, 1);
    }
    assert_eq!(rig.world.count("write"), approved);
}

#[tokio::test]
async fn all_of_a_steps_approvals_open_at_once_and_its_writes_go_in_order() {
    let rig = Rig::new(BASICS).await;
    let (gate, _worker) = (rig.world.hold("read", |_| true), rig.worker("").await);
    let id = rig
        .ada
        .script([calls([
            ("write", json!({"n": 1})),
            ("write", json!({"n": 2})),
            ("auto", json!({})),
            ("read", json!({})),
        ])])
        .await;
    rig.world.until_count("read", 1).await;
    let reviews = rig.ada.get("/v1/reviews?status=open").await["items"].take();
    assert_eq!(pluck(&reviews, "/call/arguments/n"), json!([1, 2]));
    assert_eq!(rig.ada.task(&id).await["status"], "running", "a task is in review only while nothing can run");

    rig.ada.decide(&reviews[1], "approve", json!({})).await.expect(200);
    gate.open();
    rig.ada.until(&id, "in_review").await;
    assert!(rig.world.writes().is_empty());
    rig.ada.decide(&reviews[0], "approve", json!({})).await.expect(200);
    assert_eq!(pluck(&rig.ada.output(&id).await, "/tool"), json!(["write", "write", "auto", "read"]));
    let mut writes = rig.world.writes();
    writes.sort_by_key(|write| write.at);
    assert_eq!(writes.iter().map(|write| &*write.text).collect::<Vec<_>>(), [r#"{"n":1}"#, r#"{"n":2}"#, "{}"]);
    rig.check().await;
}

#[tokio::test]
async fn a_standing_rule_approves_only_what_it_covers_and_is_on_the_record() {
    let rig = Rig::new(BASICS).await;
    rig.apply("tools: {auto: {risk: R2, http: {url: WORLD/auto}, approval: {auto: args.n < 10}}}").await;
    let _worker = rig.worker("").await;
    let asks =
        json!({"type": "call_tools", "calls": [{"tool": "auto", "arguments": {"n": 2}, "require_approval": true}]});
    let id = rig
        .ada
        .script([call("auto", json!({"n": 1})), call("auto", json!({"n": 10})), call("auto", json!({})), asks])
        .await;
    for _ in 0..3 {
        rig.ada.settle(&id, "approval", "reject", json!({})).await;
    }
    rig.rex.settle(&id, "limit", "resume", json!({})).await;
    rig.ada.output(&id).await;
    let approval = &rig.ada.calls(&id).await[0]["approval"];
    assert_eq!((&approval["right"], &approval["by"], rig.world.count("auto")), (&json!("auto"), &Value::Null, 1));
}

#[tokio::test]
async fn an_r4_call_is_never_sent_and_goes_to_a_person() {
    let rig = Rig::new(BASICS).await;
    rig.apply("tools: {wipe: {risk: R4, http: {url: WORLD/wipe}}}").await;
    let _worker = rig.worker("").await;
    let id = rig.ada.script([call("wipe", json!({"disk": 1}))]).await;
    let review = rig.rex.review(&id, "handoff").await;
    rig.rex.decide(&review, "approve", json!({})).await.refused(422, "invalid_decision");
    rig.ada.decide(&review, "resolve", json!({})).await.refused(403, "forbidden");
    rig.rex.decide(&review, "resolve", json!({"result": "done by hand"})).await.expect(200);
    assert_eq!((rig.ada.output(&id).await[0]["result"].take(), rig.world.count("wipe")), (json!("done by hand"), 0));
}

#[tokio::test]
async fn no_reviser_approves_and_the_audit_trail_names_the_key_of_each_decision() {
    let rig = Rig::new(BASICS).await;
    let (_worker, kim) = (rig.worker("").await, rig.user("acme", "kim", "reviewer", "approve").await);
    rig.user("acme", "lee", "reviewer", "approve").await;
    let made = rig.admin.post("/v1/tenants/acme/users/lee/keys", json!({})).await.expect(201);
    let id = rig.ada.script([call("pay", json!({"cents": 5}))]).await;
    rig.rex.settle(&id, "approval", "revise", json!({"arguments": {"cents": 499}})).await;
    kim.settle(&id, "approval", "revise", json!({"arguments": {"cents": 499, "memo": "x"}})).await;
    let review = kim.review(&id, "approval").await;
    assert_eq!(review["call"]["revisers"], json!(["rex", "kim"]));
    for reviser in [&rig.rex, &kim] {
        reviser.decide(&review, "approve", json!({})).await.refused(403, "forbidden");
    }
    User::new(rig.api.url(), text(&made["key"]).into()).approve(&id).await;

    let decisions = rig.admin.get("/v1/audit?action=review.closed").await["items"].take();
    assert_eq!(pluck(&decisions, "/detail/key_made_by"), json!(["acme/admin", "database", "database"]));
    assert_eq!(decisions[0]["detail"]["key_id"], made["id"]);
    assert!(!json!(rig.ada.events(&id).await).to_string().contains(text(&made["id"])));
}
