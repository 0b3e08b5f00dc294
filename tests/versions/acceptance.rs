//! An acceptance check that reads.

use super::*;

#[tokio::test]
async fn a_task_succeeds_only_once_a_read_confirms_its_output_and_the_planner_hears_only_why_not() {
    let rig = Rig::new(BASICS).await;
    let agent = |tool: &str| {
        let check = format!("{{call: {tool}, with: {{id: '${{{{ output.ticket }}}}'}}, rule: result.state == 'open'}}");
        format!(
            "agents: {{script: {{planner: {{http: {{url: WORLD/script}}}}, accept: [has(output.ticket), {check}]}}}}"
        )
    };
    assert!(rig.try_apply(&agent("auto")).await.refused(422, "invalid_definitions").contains("must be a read"));
    rig.apply(&agent("read")).await;
    rig.world.answer("read", |seen| match &*seen.target {
        "/read?id=1" => Reply::status(404, json!("No such ticket.")),
        target => Reply::ok(json!({"state": if target.ends_with('3') { "open" } else { "deleted" }})),
    });
    let _worker = rig.worker("").await;
    let id = rig.ada.script([1, 2, 3].map(|ticket| json!({"type": "finish", "output": {"ticket": ticket}}))).await;
    assert_eq!(rig.ada.output(&id).await, json!({"ticket": 3}));

    let heard: Vec<_> =
        rig.world.seen("script")[1..].iter().map(|it| pluck(&it.json["observations"], "/error/message")).collect();
    let why = [
        "`read` could not confirm the output: HTTP 404 No such ticket.",
        "the task is not done until `result.state == 'open'` holds",
    ];
    assert_eq!((heard, rig.world.count("read")), (why.map(|it| json!([it])).into(), 3));
    rig.check().await;
}
