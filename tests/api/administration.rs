//! Users and keys through the API, and the API under a path.

use crate::support::*;

#[tokio::test]
async fn the_user_and_key_commands_need_no_database() {
    let rig = Rig::new(BASICS).await;
    let through_api = |command: &str| rig.launch(command).database("");
    through_api("user set --user kim --role reviewer --permission approve").ok().await;
    let listed = through_api("user list").ok().await;
    assert!(listed.lines().any(|line| line.starts_with("kim") && line.contains("reviewer")), "{listed}");

    let key: Value =
        serde_json::from_str(&through_api("key create --user kim --name laptop --json").ok().await).unwrap();
    let kim = User::new(rig.api.url(), text(&key["key"]).into());
    assert_eq!(kim.get("/v1/me").await["permissions"], json!(["approve"]));
    assert!(through_api("key list --user kim").ok().await.contains("laptop"));
    let (code, _, why) = through_api("user set --user kim --role admin").env("LEASEHOLD_API_KEY", &kim.key).run().await;
    assert!(code != 0 && why.contains("admin"), "{why}");
    through_api(&format!("key revoke {}", text(&key["id"]))).ok().await;
    assert_eq!(kim.try_get("/v1/me").await.status, 401);
}

#[tokio::test]
async fn under_a_path_it_answers_with_or_without_it_and_links_with_it() {
    let mut rig = Rig::new(BASICS).await;
    rig.restart_with("LEASEHOLD_PUBLIC_URL", "https://example.com/ops/agents").await;
    for base in ["", "/ops/agents"] {
        let accepted = rig.ada.post(&format!("{base}/v1/tasks"), json!({"agent": "script"})).await;
        assert!(accepted.headers["location"].to_str().unwrap().starts_with("/ops/agents/v1/tasks/"));
        let page = rig.ada.open("GET", &format!("{base}/console/sign-in"), &[], "").await.text().await.unwrap();
        assert!(page.contains("=\"/ops/agents/console/") && !page.contains("href=\"/console"), "{page}");
    }
    assert_eq!(rig.ada.try_get("/ops/agentsv1/me").await.status, 404);
}
