//! An app's key serves that app, and does nothing else.

use tokio_tungstenite::tungstenite::Error;

use super::*;

#[tokio::test]
async fn an_apps_key_serves_only_that_app_until_it_is_revoked() {
    let (rig, fleet) = start().await;
    let key: Value = rig.launch("key create --app shop --json").ok().await.parse().unwrap();
    let (url, app) = (fleet[0].connect_url(), User::new(rig.api.url(), text(&key["key"]).into()));
    let blank = regex::Regex::new(r"\{\w+\}").unwrap();
    // A callback's URL is its own key.
    let takes_key = |path: &str| path.starts_with("/v1") && !path.starts_with("/v1/callbacks");
    for (method, path) in leasehold_api::all_routes().iter().filter(|(_, path)| takes_key(path)) {
        let path = blank.replace_all(path, "mail");
        let status = app.send(method.as_ref(), &path, &[], "{}").await.status;
        assert!([401, 403].contains(&status), "{method} {path}: {status}");
    }
    let definitions = json!({"definitions": {"tools": {"pay": {"risk": "R0", "app": "shop"}}}});
    let answer = app.post("/v1/apps/shop/connect", definitions).await.expect(200);
    assert!(answer["applied"].is_null() && text(&answer["note"]).contains("cannot apply"));
    assert!(rig.store.catalog().await.unwrap().tool("pay").unwrap().1.risk.is_write());

    for wrong in ["", "lh_unknown", &rig.ada.key] {
        assert!(matches!(Socket::open(&url, wrong).await, Err(Error::Http(refusal)) if refusal.status() == 401));
    }
    let mut other = Socket::open(&url, &app.key).await.unwrap();
    other.send(&json!({"type": "hello", "app": "mail"})).await;
    assert_eq!((other.expect("error").await["code"].take(), other.next().await), (json!("forbidden"), None));

    let (mut own, _) = Socket::greet(&url, &app.key, json!({})).await.unwrap();
    assert!(rig.launch("key list --app shop").ok().await.contains(text(&key["id"])));
    rig.launch(&format!("key revoke {}", text(&key["id"]))).ok().await;
    assert_eq!((own.expect("error").await["code"].take(), own.next().await), (json!("forbidden"), None));
    assert_eq!(app.post("/v1/apps/shop/connect", json!({})).await.status, 401);
}
