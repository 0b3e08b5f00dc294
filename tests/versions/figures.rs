//! Figures by version, model, user and tool.

use super::*;

#[tokio::test]
async fn each_rate_counts_what_happened_and_an_unknown_cost_stays_unknown() {
    let rig = Rig::new(BASICS).await;
    let _fleet = rig.fleet(1, "").await;
    rig.world.answer("read", |seen| Reply::status(if seen.earlier == 0 { 503 } else { 200 }, json!({})));
    rig.world.answer("auto", |_| Reply::hang_up());
    let pay = || call("pay", json!({"cents": 1}));
    let (good, bad) = (
        rig.ada.script([call("read", json!({})), pay()]).await,
        rig.ada.script([pay(), json!({"type": "fail"})]).await,
    );
    rig.rex.approve(&good).await;
    rig.rex.settle(&bad, "approval", "reject", json!({})).await;
    let doubtful = rig.ada.script([call("auto", json!({}))]).await;
    rig.ada.settle(&doubtful, "unknown_outcome", "confirm_succeeded", json!({})).await;
    rig.all_ended().await;
    let feedback = async |user: &User, id: &str, score: f64| {
        user.post(&format!("/v1/tasks/{id}/feedback"), json!({"score": score, "note": "Planted."})).await
    };
    feedback(&rig.ada, &good, 1.5).await.refused(422, "invalid_body");
    for (user, id, score) in
        [(&rig.ada, &good, 0.0), (&rig.ada, &good, 1.0), (&rig.ada, &bad, 0.0), (&rig.rex, &bad, 0.5)]
    {
        feedback(user, id, score).await.expect(200);
    }
    rig.ada.act(&good, "compensate").await.expect(202);
    rig.ada.act(&bad, "fork").await.expect(202);
    rig.apply("agents: {script: {planner: {http: {url: WORLD/paid}}}}").await;
    rig.world.answer("paid", |seen| {
        let cost = (seen.json["task"]["user"] == "ada").then_some("0.25");
        Reply::ok(json!({"action": {"type": "finish"}, "usage": {"input_tokens": 1, "cost": cost}}))
    });
    rig.ada.script([]).await;
    rig.all_ended().await;

    let by = async |grouping: &str| rig.rex.get(&format!("/v1/stats?by={grouping}")).await["items"].take();
    let counts = |group: &Value, names: &str| {
        Value::from_iter(names.split(' ').map(|it| json!([group[it]["count"], group[it]["of"]])))
    };
    let (versions, tools) = (by("version").await, by("tool").await);
    let names = "success approved rejected compensated forked unknown_outcomes tool_failures recovered";
    assert_eq!(counts(&versions[0], names), json!([[2, 4], [1, 2], [1, 2], [1, 4], [1, 4], [1, 2], [2, 3], [2, 2]]));
    assert_eq!(json!([versions[0]["feedback"]["mean"], versions[0]["steps"]["p95"]]), json!([0.625, 3.0]));
    assert_eq!(
        json!([pluck(&versions, "/cost"), pluck(&versions, "/cost_per_task/p50")]),
        json!([[null, "0.25"], [null, 0.25]])
    );
    assert_eq!(pluck(&tools, "/tool"), json!(["auto", "pay", "read"]));
    assert_eq!(counts(&tools[1], "approved unknown_outcomes"), json!([[1, 2], [0, 1]]));

    rig.admin.output(&rig.admin.script([]).await).await;
    assert_eq!(
        (&by("version").await[1]["cost"], pluck(&by("user").await, "/user")),
        (&Value::Null, json!(["ada", "admin"]))
    );
    assert_eq!(pluck(&rig.ada.get("/v1/stats?by=user").await["items"], "/user"), json!(["ada"]));
    assert!(rig.launch("stats --by version").ok().await.contains("2 of 4 (15–85%)"));
    for id in [good, bad] {
        rig.ada.send("DELETE", &format!("/v1/tasks/{id}"), &[], "").await.expect(204);
    }
    assert!(!rig.dump().await.contains("Planted."));
}
