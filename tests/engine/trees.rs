//! What is promised of a task holds for its children and theirs.

use crate::support::*;

fn spawn(scripts: impl IntoIterator<Item = Value>) -> Value {
    let children = scripts.into_iter().map(|script| json!({"agent": "script", "input": {"script": script}}));
    json!({"type": "spawn", "children": children.collect::<Value>()})
}

async fn children(rig: &Rig, parent: &str, count: usize) -> Vec<String> {
    let query = format!("SELECT id FROM tasks WHERE parent = '{parent}' ORDER BY id");
    eventually!(Some(rig.sql(&query).await).filter(|ids| ids.len() == count))
}

#[tokio::test]
async fn a_pause_reaches_every_descendant_and_a_resume_leaves_their_own_pauses_standing() {
    let rig = Rig::new(BASICS).await;
    let _fleet = rig.fleet(1, "").await;
    let leaf = |n| json!([{"type": "wait_signal", "name": "go"}, call("auto", json!({"n": n}))]);
    let root = rig.ada.script([spawn([json!([spawn([leaf(1), leaf(2)])])])]).await;
    let leaves = children(&rig, &children(&rig, &root, 1).await[0], 2).await;
    rig.ada.act(&leaves[0], "pause").await.expect(200);
    rig.ada.act(&root, "pause").await.expect(200);
    assert_eq!(rig.ada.until(&leaves[1], "paused").await["reason"]["code"], "parent_paused");
    for leaf in &leaves {
        rig.ada.act(leaf, "signals/go").await.expect(200);
    }
    assert_eq!(rig.ada.act(&leaves[1], "resume").await.expect(200)["status"], "paused");

    rig.ada.act(&root, "resume").await.expect(200);
    rig.ada.output(&leaves[1]).await;
    assert_eq!((rig.ada.task(&leaves[0]).await["status"].take(), rig.world.count("auto")), (json!("paused"), 1));
    rig.ada.act(&leaves[0], "resume").await.expect(200);
    rig.ada.output(&root).await;
    rig.check().await;
}

#[tokio::test]
async fn no_write_starts_below_a_task_that_is_paused_or_cancelled_even_before_the_news_arrives() {
    let rig = Rig::new(BASICS).await;
    let _worker = rig.worker("").await;
    // Messages between tasks are lost, and no reaper runs.
    rig.sql(
        "CREATE FUNCTION nothing() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RETURN NULL; END';
         CREATE TRIGGER lose BEFORE INSERT ON outbox FOR EACH ROW WHEN (NEW.recipient IS NOT NULL) EXECUTE FUNCTION nothing()",
    )
    .await;
    for action in ["pause", "cancel"] {
        let root = rig.ada.script([spawn([json!([call("write", json!({}))])])]).await;
        let child = children(&rig, &root, 1).await.remove(0);
        rig.ada.act(&root, action).await.expect(200);
        rig.ada.approve(&child).await;
        rig.ada.waiting_for(&child, "parent_paused").await;
    }
    assert_eq!(rig.world.count("write"), 0);
}

#[tokio::test]
async fn a_fork_and_its_descendants_inherit_the_writes_of_the_whole_tree() {
    let rig = Rig::new(BASICS).await;
    let _fleet = rig.fleet(1, "").await;
    let write = |n| call("auto", json!({"n": n}));
    let fork = async |id: &str| rig.ada.post(&format!("/v1/tasks/{id}/fork"), json!({"step": 1})).await;
    let run_fork = async |id: &str| {
        let id = text(&fork(id).await.expect(202)["id"]).to_owned();
        rig.ada.output(&id).await;
        id
    };
    let root = rig.ada.script([spawn([json!([write(1), spawn([json!([write(2)])])])]), write(3)]).await;
    rig.ada.output(&root).await;
    let second = run_fork(&run_fork(&root).await).await;
    let child = children(&rig, &second, 1).await.remove(0);
    assert_eq!(rig.ada.output(&child).await[0]["deduplicated"], true);
    run_fork(&child).await;
    assert_eq!(rig.world.count("auto"), 3);

    let writer = children(&rig, &root, 1).await.remove(0);
    rig.ada.send("DELETE", &format!("/v1/tasks/{writer}"), &[], "").await.expect(204);
    fork(&root).await.refused(409, "task_erased");
    rig.sql(&format!("DELETE FROM briefs WHERE task_id = '{child}'; DELETE FROM tasks WHERE id = '{child}'")).await;
    fork(&second).await.refused(409, "task_erased");

    let _never = rig.world.hold("auto", |_| true);
    let in_doubt = rig.ada.script([spawn([json!([write(4)])])]).await;
    rig.world.until_count("auto", 4).await;
    assert_eq!(rig.ada.act(&in_doubt, "cancel").await.expect(200)["status"], "cancelled");
    fork(&in_doubt).await.refused(409, "task_not_final");
}
