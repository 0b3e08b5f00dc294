//! Access tokens as secrets. `tests/interop` tries them on a real authorization server.

use std::sync::{
    Arc,
    atomic::{AtomicUsize, Ordering::SeqCst},
};

use super::*;

const DEFINITIONS: &str = "
x-headers: &headers
  Authorization: {oauth: {token_url: WORLD/token, client_id: shop, client_secret: {env: SECRET}, scope: orders}}
tools:
  auto: {risk: R2, http: {url: WORLD/auto, headers: *headers}, approval: {auto: true}, retry: {initial: 20ms}}
";

/// The tool echoes its token, and takes only those from the number that this gives.
async fn start(expires_in: Value) -> (Rig, Process, Arc<AtomicUsize>) {
    let (rig, oldest) = (Rig::new(BASICS).await, Arc::<AtomicUsize>::default());
    rig.apply(DEFINITIONS).await;
    let token =
        move |seen: &Seen| json!({"access_token": format!("token-no-{}", seen.earlier), "expires_in": expires_in});
    rig.world.answer("token", move |seen| Reply::ok(token(seen)));
    let accepted = oldest.clone();
    rig.world.answer("auto", move |seen| {
        let number: usize = seen.header("authorization").strip_prefix("Bearer token-no-").unwrap().parse().unwrap();
        Reply::status(if number < accepted.load(SeqCst) { 401 } else { 200 }, json!(seen.header("authorization")))
    });
    let worker = rig.launch("worker").env("SECRET", "s3cret: +value").env("RUST_LOG", "debug").start().await;
    (rig, worker, oldest)
}

#[tokio::test]
async fn one_token_serves_many_calls_is_renewed_once_on_a_401_and_is_never_stored_or_logged() {
    let (rig, worker, oldest) = start(json!("3600")).await;
    rig.ada.submit_many(20, json!({"agent": "script", "input": {"script": [call("auto", json!({}))]}})).await;
    rig.all_ended().await;
    let asked = &rig.world.seen("token")[..];
    assert_eq!((asked.len(), &*asked[0].text), (1, "grant_type=client_credentials&scope=orders"));
    // `shop:s3cret%3A+%2Bvalue`
    assert_eq!(asked[0].header("authorization"), "Basic c2hvcDpzM2NyZXQlM0ErJTJCdmFsdWU=");

    oldest.store(1, SeqCst);
    assert_eq!(rig.ada.observe("auto", json!({})).await["result"], "Bearer [secret]");
    assert_eq!((rig.world.count("token"), rig.world.count("auto")), (2, 22));
    oldest.store(99, SeqCst);
    assert_eq!(rig.ada.observe("auto", json!({})).await["error"]["code"], "http_401");
    assert_eq!((rig.world.count("token"), rig.world.count("auto")), (3, 24));
    let kept = rig.dump().await + &worker.log();
    assert!(!kept.contains("token-no-") && !kept.contains("s3cret"));
}

#[tokio::test]
async fn an_expired_token_is_never_sent_and_a_write_that_gets_none_is_not_uncertain() {
    let (rig, _worker, _) = start(json!(0)).await;
    let _reaper = rig.reaper().await;
    for _ in 0..2 {
        rig.ada.observe("auto", json!({})).await;
    }
    assert_eq!(rig.world.seen("auto")[1].header("authorization"), "Bearer token-no-1");

    rig.world.answer("token", |seen| match seen.earlier {
        2 => Reply::hang_up(),
        _ => Reply::status(401, json!({"error": "invalid_client", "error_description": seen.header("authorization")})),
    });
    let review = rig.ada.review(&rig.ada.script([call("auto", json!({}))]).await, "dead_letter").await;
    assert!(text(&review["reason"]["message"]).ends_with("HTTP 401 invalid_client"), "{review}");
    assert_eq!((rig.world.count("token"), rig.world.count("auto")), (4, 2));
}
