//! What a tool's reply means, and how its bytes are read.

use std::time::Duration;

use crate::support::*;

#[tokio::test]
async fn a_definition_says_what_a_reply_means() {
    let rig = Rig::new(BASICS).await;
    rig.apply(
        "tools:
  auto:
    risk: R2
    approval: {auto: true}
    http: {url: WORLD/auto}
    retry: {initial: 10ms}
    result:
      keep: [id]
      failed: has(response.body.ok) && !response.body.ok
      retry: response.status == 403 && 'retry-after' in response.headers
      uncertain: response.status == 409
      headers: [Link]",
    )
    .await;
    rig.world.answer("auto", |seen| match (text(&seen.json["case"]), seen.earlier) {
        ("limited", 0) => Reply::status(403, json!({"ok": false})).header("retry-after", "1"),
        ("limited", _) => Reply::ok(json!({"ok": true, "id": 7})).header("link", "</next>").header("set-cookie", "a"),
        ("no", _) => Reply::ok(json!({"ok": false})),
        ("conflict", _) => Reply::status(409, json!({"ok": false})),
        _ => Reply::ok(json!({"ok": "HIDDEN"})),
    });
    let _fleet = rig.fleet(1, "").await;
    let limited = rig.ada.observe("auto", json!({"case": "limited"})).await;
    assert_eq!(json!([limited["result"], limited["headers"]]), json!([{"id": 7}, {"link": "</next>"}]));
    let [first, second] = &rig.world.seen("auto")[..] else { panic!("two tries") };
    assert!(first.key() == second.key() && second.at - first.at > Duration::from_millis(900));

    assert_eq!(rig.ada.observe("auto", json!({"case": "no"})).await["status"], "failed");
    for (case, code) in [("conflict", "http_409"), ("odd", "invalid_rule")] {
        let id = rig.ada.script([call("auto", json!({"case": case}))]).await;
        assert_eq!(rig.ada.review(&id, "unknown_outcome").await["sent"]["last_error"]["code"], code);
    }
    assert!(rig.world.count("auto") == 5 && !rig.dump().await.contains("HIDDEN"));
}

#[tokio::test]
async fn a_401_keeps_a_persons_approval_for_a_retry() {
    let rig = Rig::new(BASICS).await;
    rig.apply("tools: {pay: {risk: R3, approval: {permission: approve}, http: {url: WORLD/pay}, result: {failed: response.status != 200}}}").await;
    rig.world.answer("pay", |seen| Reply::status(if seen.earlier == 0 { 401 } else { 200 }, json!({})));
    rig.world.answer("auto", |_| Reply::status(401, json!({})));
    let _worker = rig.worker("").await;
    let id = rig.ada.script([call("pay", json!({"cents": 5}))]).await;
    rig.rex.approve(&id).await;
    assert_eq!(rig.rex.settle(&id, "dead_letter", "retry", json!({})).await["reason"]["code"], "http_401");
    assert_eq!(
        (rig.ada.output(&id).await[0]["status"].take(), rig.ada.count_events(&id, "call.approved").await),
        (json!("succeeded"), 1)
    );
    assert_eq!(rig.ada.observe("auto", json!({})).await["error"]["code"], "http_401");
    rig.check().await;
}

#[tokio::test]
async fn a_dead_letter_outlasts_its_writes_approval_and_a_retry_asks_again() {
    let rig = Rig::new(BASICS).await;
    rig.apply(
        "tools: {write: {risk: R2, http: {url: WORLD/write}, approval: {expires: 1h}, retry: {max_attempts: 1}}}",
    )
    .await;
    rig.world.answer("write", |seen| Reply::status(if seen.earlier == 0 { 429 } else { 200 }, json!({})));
    let (_worker, id) = (rig.worker("").await, rig.ada.script([call("write", json!({}))]).await);
    rig.ada.approve(&id).await;
    let dead_letter = rig.rex.review(&id, "dead_letter").await;
    rig.sql(r#"UPDATE calls SET body = regexp_replace(body, '"expires_at":"\d{4}', '"expires_at":"2020'); UPDATE tasks SET wake_at = now()"#).await;
    assert_eq!(rig.store.wake_due().await.unwrap(), 1);

    rig.rex.decide(&dead_letter, "retry", json!({})).await.expect(200);
    assert_eq!(
        (rig.ada.review(&id, "approval").await["call"]["revision"].take(), rig.world.count("write")),
        (json!(2), 1)
    );
    rig.ada.approve(&id).await;
    assert_eq!((rig.ada.output(&id).await[0]["status"].take(), rig.world.count("write")), (json!("succeeded"), 2));
}

#[tokio::test]
async fn a_reply_is_read_by_its_declared_charset_and_encoding() {
    /// `{"name": "Müller"}`
    const GZIPPED: &[u8] =
        b"\x1f\x8b\x08\0\0\0\0\0\x02\x03\xab\x56\xca\x4b\xcc\x4d\x55\xb2\x52\x50\xf2\x3d\xbc\x27\x27\x27\xb5\x48\xa9\x16\0\x91\x1d\x53\x6e\x13\0\0\0";
    let rig = Rig::new(BASICS).await;
    rig.apply("tools: {read: {risk: R0, http: {url: WORLD/read}, retry: {max_attempts: 1}, result: {keep: [name], max_bytes: 99}}}").await;
    let long = [&b"{\"skipped\": \""[..], &[0xfc; 50_000], b"\", \"name\": \"M\xfcller\"}"].concat();
    let utf_16: Vec<_> = r#"{"name": "Müller"}"#.encode_utf16().flat_map(u16::to_le_bytes).collect();
    rig.world.answer("read", move |seen| match seen.earlier {
        0 => Reply::raw(200, "application/json; charset=ISO-8859-1", long.clone()),
        1 => Reply::raw(200, "application/json; charset=\"utf-16le\"", utf_16.clone()),
        2 => Reply::raw(200, "application/json", GZIPPED).header("content-encoding", "gzip"),
        _ => Reply::raw(200, "application/json", GZIPPED).header("content-encoding", "zstd"),
    });
    let _worker = rig.worker("").await;
    for _ in 0..3 {
        assert_eq!(rig.ada.observe("read", json!({})).await["result"], json!({"name": "Müller"}));
    }
    let id = rig.ada.script([call("read", json!({}))]).await;
    assert_eq!(rig.rex.review(&id, "dead_letter").await["reason"]["code"], "invalid_reply");
    rig.world.answer("auto", |_| Reply::raw(200, "image/png", GZIPPED));
    assert!(rig.ada.observe("auto", json!({})).await["result"]["$file"].is_string());
}
