//! Cancelling, pausing and resuming by filter.

use crate::support::*;

async fn act(user: &User, action: &str, filter: Value, more: Value) -> Value {
    let mut body = json!({"action": action, "filter": filter});
    more.as_object().unwrap().iter().for_each(|(name, value)| body[name] = value.clone());
    user.post("/v1/tasks/actions", body).await.expect(200)
}

fn counts(outcome: &Value) -> Value {
    json!([outcome["matched"], outcome["changed"]])
}

#[tokio::test]
async fn an_action_reaches_what_its_dry_run_counted_and_has_every_label() {
    let rig = Rig::new(BASICS).await;
    let labelled = |labels| json!({"agent": "script", "labels": labels});
    rig.ada.submit_many(450, labelled(json!({"team": "a", "run": "7"}))).await;
    rig.ada.submit_many(3, labelled(json!({"team": "a", "run": "8"}))).await;
    assert_eq!(rig.ada.get("/v1/tasks?label=team=a&label=run=8").await["items"].as_array().unwrap().len(), 3);
    let mut filter = json!({"label": ["team=a", "run=7"]});

    let counted = act(&rig.ada, "pause", filter.clone(), json!({"dry_run": true})).await;
    assert_eq!((counts(&counted), rig.count("tasks WHERE status = 'paused'").await), (json!([450, 0]), 0));
    let later = rig.ada.submit_with(labelled(json!({"team": "a", "run": "7"}))).await;
    filter["before"] = counted["before"].clone();
    let first = act(&rig.ada, "pause", filter.clone(), json!({"limit": 50})).await;
    let rest = act(&rig.ada, "pause", filter.clone(), json!({"cursor": first["next_cursor"]})).await;
    assert_eq!(json!([counts(&first), counts(&rest), rest["next_cursor"]]), json!([[50, 50], [400, 400], null]));
    assert_eq!(rig.ada.task(&later).await["status"], "queued");

    assert_eq!(counts(&act(&rig.ada, "resume", json!({}), json!({"limit": 10})).await), json!([10, 10]));
    assert_eq!(counts(&act(&rig.ada, "cancel", json!({"status": "paused"}), json!({})).await), json!([440, 440]));
    assert_eq!(rig.count("tasks WHERE status = 'queued'").await, 14);
    assert_eq!(rig.count("audit WHERE actor = 'ada' AND action LIKE '%cancel%'").await, 440);
    rig.check().await;
}

#[tokio::test]
async fn each_user_reaches_only_the_tasks_that_they_could_change_one_by_one() {
    let rig = Rig::new(BASICS).await;
    let (bob, olga) = (rig.user("acme", "bob", "member", "").await, rig.user("other", "olga", "member", "").await);
    for user in [&rig.ada, &bob, &olga] {
        user.script([]).await;
    }
    let operator = rig.user("platform", "op", "operator", "").await;
    for (user, action, matched) in [(&bob, "cancel", 1), (&rig.admin, "cancel", 2), (&operator, "pause", 3)] {
        assert_eq!(act(user, action, json!({}), json!({"dry_run": true})).await["matched"], matched);
    }
    for (user, status) in [(&operator, 403), (&rig.admin, 403), (&bob, 404)] {
        let body = json!({"action": "cancel", "filter": {"tenant": "other"}});
        assert_eq!(user.post("/v1/tasks/actions", body).await.status, status);
    }
}

#[tokio::test]
async fn the_command_takes_several_labels_and_how_long_ago() {
    let rig = Rig::new(BASICS).await;
    let id = rig.ada.submit_with(json!({"agent": "script", "labels": {"a": "1", "b": "2"}})).await;
    rig.ada.submit_with(json!({"agent": "script", "labels": {"a": "1"}})).await;
    let run = async |words: &str| serde_json::from_str::<Value>(&rig.launch(words).arg("--json").ok().await).unwrap();
    assert!(rig.launch("task bulk cancel").run().await.2.contains("--all"));
    assert_eq!(counts(&run("task bulk cancel --label a=1 --since 2h --dry-run").await), json!([2, 0]));
    assert_eq!(counts(&run("task bulk cancel --label a=1 --before 2h").await), json!([0, 0]));
    assert_eq!(counts(&run("task bulk cancel --label a=1 --label b --since 2h").await), json!([1, 1]));
    assert!(rig.launch("task list --status cancelled --since 2h").ok().await.contains(&id));
}
