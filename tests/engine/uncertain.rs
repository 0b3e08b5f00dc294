//! A write that may have happened is never sent again on a guess.

use std::collections::HashSet;

use crate::support::*;

const LOOKUP: &str =
    "lookup: {url: 'WORLD/find/{idempotency_key}', found: response.status == 200, result: response.body.receipt}";

/// The tool `auto` with these safeguards, and a lookup route that answers from the ledger.
async fn rig_with(safeguards: &str) -> Rig {
    let rig = Rig::new(BASICS).await;
    redefine(&rig, "auto", safeguards).await;
    let world = rig.world.clone();
    rig.world.answer("find", move |seen| match world.has_write(seen.target.rsplit('/').next().unwrap()) {
        true => Reply::ok(json!({"receipt": "found"})),
        false => Reply::status(404, json!("no such write")),
    });
    rig
}

async fn redefine(rig: &Rig, route: &str, safeguards: &str) {
    let retry = "retry: {initial: 50ms, max_attempts: 3}";
    rig.apply(&format!(
        "tools: {{auto: {{risk: R2, http: {{url: WORLD/{route}}}, approval: {{auto: true}}, {retry}, {safeguards}}}}}"
    ))
    .await;
}

async fn write(rig: &Rig) -> String {
    rig.ada.script([call("auto", json!({"n": 1}))]).await
}

fn keys(rig: &Rig) -> usize {
    rig.world.writes().iter().map(Seen::key).collect::<HashSet<_>>().len()
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Crash {
    BeforeDispatchCommits,
    BeforeSending,
    AfterReceiverCommits,
    BeforeResultCommits,
}

/// Kills the worker at that moment. Gives how many requests the receiver got in all, and whether a person was asked.
async fn crash(safeguards: &str, moment: Crash) -> (usize, bool) {
    let rig = rig_with(safeguards).await;
    let proxy = Proxy::before(&rig.database_url).await;
    let _never = rig.world.hold("auto", move |seen| moment == Crash::AfterReceiverCommits && seen.earlier == 0);
    // A dispatch is one statement, unless it takes a business key.
    let dispatch = &["call.dispatched", "COMMIT"][..if safeguards.contains("business_key") { 2 } else { 1 }];
    let sprung = match moment {
        Crash::BeforeDispatchCommits => Some(proxy.arm(dispatch, Trap::Swallow)),
        Crash::BeforeSending => Some(proxy.arm(&["call.dispatched"], Trap::WithholdReply)),
        Crash::AfterReceiverCommits => None,
        Crash::BeforeResultCommits => Some(proxy.arm(&["call.settled"], Trap::Swallow)),
    };
    let (mut worker, id) = (rig.launch("worker --lease 2s").database(&proxy.url).start().await, write(&rig).await);
    match sprung {
        Some(sprung) => sprung.await,
        None => rig.world.until_count("auto", 1).await,
    }
    worker.kill().await;
    let has_arrived = matches!(moment, Crash::AfterReceiverCommits | Crash::BeforeResultCommits);
    // The decision is in the commit of its dispatch.
    let states = if moment == Crash::BeforeDispatchCommits { json!([]) } else { json!(["running"]) };
    assert_eq!(
        (rig.world.count("auto"), pluck(&rig.ada.calls(&id).await, "/state")),
        (has_arrived.into(), states),
        "{moment:?}"
    );

    let _fleet = rig.fleet(1, "").await;
    let needs_person = rig.ada.get(&format!("/v1/tasks/{id}?wait=60s")).await["status"] == "in_review";
    let sent = rig.world.count("auto");
    if needs_person {
        rig.ada
            .settle(&id, "unknown_outcome", if has_arrived { "confirm_succeeded" } else { "retry" }, json!({}))
            .await;
    }
    assert_eq!((rig.ada.output(&id).await[0]["status"].take(), keys(&rig)), (json!("succeeded"), 1));
    rig.check().await;
    (sent, needs_person)
}

async fn crash_at_each_boundary(safeguards: &str) -> [(usize, bool); 4] {
    [
        crash(safeguards, Crash::BeforeDispatchCommits).await,
        crash(safeguards, Crash::BeforeSending).await,
        crash(safeguards, Crash::AfterReceiverCommits).await,
        crash(safeguards, Crash::BeforeResultCommits).await,
    ]
}

#[tokio::test]
async fn after_a_crash_an_idempotent_write_is_resent_under_its_key() {
    assert_eq!(crash_at_each_boundary("idempotent: true").await, [(1, false), (1, false), (2, false), (2, false)]);
}

#[tokio::test]
async fn after_a_crash_a_write_with_a_lookup_is_found_or_asked_about() {
    assert_eq!(
        crash_at_each_boundary(&format!("{LOOKUP}, business_key: args.n")).await,
        [(1, false), (0, true), (1, false), (1, false)]
    );
}

#[tokio::test]
async fn after_a_crash_a_write_with_no_safeguard_goes_to_a_person() {
    assert_eq!(crash_at_each_boundary("").await, [(1, false), (0, true), (1, true), (1, true)]);
}

#[tokio::test]
async fn every_unclear_reply_is_uncertain_and_a_clear_no_is_not() {
    let rig = rig_with("timeout: 2s, result: {schema: {type: object, required: [id]}}").await;
    rig.world.on("auto", async |seen| match text(&seen.json["reply"]) {
        "hang up" => Reply::hang_up(),
        "silence" => std::future::pending().await,
        "303" => Reply::status(303, json!({})).header("location", "/followed"),
        "odd body" => Reply::ok(json!({"no": "id"})),
        status => Reply::status(status.parse().unwrap(), json!({"id": 1})),
    });
    let _fleet = rig.fleet(1, "").await;
    let write = async |reply| rig.ada.script([call("auto", json!({"reply": reply}))]).await;
    for (reply, cause) in [
        ("hang up", "connection_broken"),
        ("silence", "timeout"),
        ("503", "server_error"),
        ("303", "redirected"),
        ("odd body", "invalid_result"),
    ] {
        let id = write(reply).await;
        let review = rig.ada.settle(&id, "unknown_outcome", "confirm_failed", json!({})).await;
        let sent = rig.world.seen("auto").pop().unwrap();
        assert_eq!(
            json!([review["sent"]["last_error"]["code"], review["sent"]["idempotency_key"], review["expires_at"]]),
            json!([cause, sent.key(), null])
        );
        assert_eq!(
            (&review["call"]["arguments"], rig.ada.output(&id).await[0]["status"].take()),
            (&sent.json, json!("failed"))
        );
    }
    for (reply, status) in [("422", "failed"), ("207", "partial")] {
        assert_eq!(rig.ada.output(&write(reply).await).await[0]["status"], status);
    }
    assert_eq!((rig.world.count("auto"), rig.world.count("followed")), (7, 0));
    rig.check().await;
}

#[tokio::test]
async fn a_write_that_is_known_not_to_have_arrived_is_retried_under_its_key() {
    let rig = rig_with("").await;
    rig.world.answer("auto", |seen| Reply::status(if seen.earlier < 2 { 429 } else { 200 }, json!({})));
    let _fleet = rig.fleet(1, "").await;
    assert_eq!(rig.ada.output(&write(&rig).await).await[0]["status"], "succeeded");
    assert_eq!((rig.world.count("auto"), keys(&rig)), (3, 1));

    // Bound, but not listening: every connection is refused.
    let closed = tokio::net::TcpSocket::new_v4().unwrap();
    closed.bind("127.0.0.1:0".parse().unwrap()).unwrap();
    let tool = format!(
        "{{risk: R2, http: {{url: 'http://{}/'}}, approval: {{auto: true}}, retry: {{initial: 10ms, max_elapsed: 300ms}}}}",
        closed.local_addr().unwrap()
    );
    rig.apply(&format!("tools: {{auto: {tool}}}")).await;
    let id = write(&rig).await;
    assert_eq!(rig.ada.review(&id, "dead_letter").await["reason"]["code"], "unreachable");
    assert_eq!(rig.ada.calls(&id).await[0]["state"], "ready");
}

#[tokio::test]
async fn a_resend_stops_at_any_doubt_and_a_no_to_it_proves_nothing() {
    let rig = rig_with("").await;
    rig.world.answer("auto", |seen| if seen.earlier == 0 { Reply::hang_up() } else { Reply::status(409, json!({})) });
    let _fleet = rig.fleet(1, "").await;
    redefine(&rig, "auto", "idempotent: true").await;
    rig.ada.review(&write(&rig).await, "unknown_outcome").await;
    assert_eq!((rig.world.count("auto"), keys(&rig)), (3, 1), "up to max_attempts");

    for doubt in ["key_lifetime", "tool changed", "rule tightened", "cancelled"] {
        rig.world.answer("held", |_| Reply::status(500, json!({})));
        let (before, gate) = (rig.world.count("held"), rig.world.hold("held", |_| true));
        redefine(
            &rig,
            "held",
            if doubt == "key_lifetime" { "idempotent: true, key_lifetime: 1ms" } else { "idempotent: true" },
        )
        .await;
        let id = write(&rig).await;
        rig.world.until_count("held", before + 1).await;
        match doubt {
            "tool changed" => redefine(&rig, "moved", "idempotent: true").await,
            "rule tightened" => redefine(&rig, "held", "idempotent: true, allow: false").await,
            "cancelled" => drop(rig.ada.act(&id, "cancel").await.expect(200)),
            _ => {}
        }
        gate.open();
        rig.ada.review(&id, "unknown_outcome").await;
        assert_eq!((rig.world.count("held") - before, rig.world.count("moved")), (1, 0), "{doubt}");
    }
}

#[tokio::test]
async fn an_unknown_outcome_outlives_a_cancel_and_needs_the_right_to_approve() {
    let rig = Rig::new(BASICS).await;
    rig.apply(&format!(
        "tools: {{pay: {{risk: R3, http: {{url: WORLD/pay}}, approval: {{permission: approve}}, {LOOKUP}}}}}"
    ))
    .await;
    rig.world.answer("pay", |_| Reply::hang_up());
    rig.world.answer("find", |_| Reply::status(404, json!("no such payment")));
    let _fleet = rig.fleet(1, "").await;
    let id = rig.ada.script([call("pay", json!({}))]).await;
    rig.rex.approve(&id).await;
    let review = rig.rex.review(&id, "unknown_outcome").await;
    assert_eq!(review["sent"]["lookup"], "HTTP 404 no such payment");

    assert_eq!(rig.ada.act(&id, "cancel").await.expect(200)["status"], "in_review");
    rig.rex.decide(&review, "retry", json!({})).await.refused(409, "task_ended");
    for user in [&rig.ada, &rig.admin] {
        user.decide(&review, "confirm_failed", json!({})).await.refused(403, "forbidden");
    }
    rig.rex.decide(&review, "confirm_succeeded", json!({"result": {"id": 7}})).await.expect(200);
    rig.ada.until(&id, "cancelled").await;
    assert_eq!((rig.ada.calls(&id).await[0]["receipt"].take(), rig.world.count("pay")), (json!({"id": 7}), 1));
    rig.check().await;
}

#[tokio::test]
async fn a_write_in_flight_when_the_drain_ends_is_looked_up_by_the_next_worker() {
    let rig = rig_with(LOOKUP).await;
    let (_never, mut leaving) = (rig.world.hold("auto", |_| true), rig.worker("--drain 100ms").await);
    let id = write(&rig).await;
    rig.world.until_count("auto", 1).await;
    leaving.terminate().await;
    // The lookup is that of the version which sent the write.
    redefine(&rig, "moved", "").await;
    let _worker = rig.worker("").await;
    assert_eq!((rig.ada.output(&id).await[0]["result"].take(), rig.world.writes().len()), (json!("found"), 1));
}

#[tokio::test]
async fn a_persons_retry_looks_once_more_and_takes_the_right_that_the_tool_asks_for_now() {
    let rig = rig_with(&format!("{LOOKUP}, result: {{mask: [card]}}")).await;
    rig.world.answer("auto", |_| Reply::hang_up());
    rig.world.answer("find", |_| Reply::status(404, json!({"others": [{"card": "4111-1111"}]})));
    let (_fleet, id) = (rig.fleet(1, "").await, write(&rig).await);
    let review = rig.ada.review(&id, "unknown_outcome").await;
    assert!(!rig.dump().await.contains("4111-1111"), "a mask cannot reach into a body that is no receipt");

    rig.apply("tools: {auto: {risk: R3, http: {url: WORLD/auto}, approval: {permission: approve}}}").await;
    rig.ada.decide(&review, "retry", json!({})).await.refused(403, "forbidden");
    rig.world.answer("find", |_| Reply::ok(json!({"receipt": {"id": "landed late", "card": "4111-1111"}})));
    rig.rex.decide(&review, "retry", json!({})).await.expect(200);
    assert_eq!(
        (rig.ada.output(&id).await[0]["result"]["id"].take(), rig.world.count("auto")),
        (json!("landed late"), 1)
    );
    assert!(!rig.dump().await.contains("4111-1111"));
}
