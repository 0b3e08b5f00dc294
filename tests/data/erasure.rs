//! Erasing a user.

use super::*;

const PATH: &str = "/v1/tenants/acme/users/ada/data";

#[tokio::test]
async fn it_reaches_all_that_is_theirs_reports_the_rest_and_leaves_others_and_the_trail() {
    let rig = start().await;
    let _fleet = rig.fleet(1, "").await;
    let Planted { ended, open, file } = plant(&rig).await;
    let (bob, unused) = (rig.user("acme", "bob", "member", "").await, rig.ada.upload("a", "text/plain", MARKER).await);
    let bobs = bob.submit("echo", bob.upload("b", "text/plain", "Bob's").await).await;
    rig.ada.post(&format!("/v1/tasks/{open}/signals/other"), file.clone()).await.expect(200);
    // A business key outlives its task, with its receipt.
    rig.apply("agents: {brief: {retention: 1s, tools: [keyed], planner: {workflow: [{call: keyed, with: {order: '${{ input }}', cents: 0, customer: c}}]}}}").await;
    let removed = rig.ada.submit("brief", json!(format!("{MARKER} 3"))).await;
    eventually!(rig.count(&format!("deliveries WHERE task_id = '{removed}'")).await > 0);
    rig.sql(&format!("DELETE FROM deliveries WHERE task_id = '{removed}'")).await;
    eventually!(rig.ada.try_get(&format!("/v1/tasks/{removed}")).await.status == 404);
    let trail = rig.count("audit").await;

    let report = rig.admin.send("DELETE", PATH, &[], "").await.expect(200);
    assert_eq!(pluck(&report["remaining"], "/id"), json!([open, file["$file"]]), "{report}");
    let counts = ["complete", "tasks", "threads", "memories"].map(|name| report[name].clone());
    assert_eq!(json!(counts), json!([false, 7, 1, 1]));
    assert_eq!((rig.ada.download(&unused).await, rig.ada.task(&ended).await["erased"].take()), (None, json!(true)));
    let (code, shown, _) = rig.launch("user erase --tenant acme --user ada").run().await;
    assert!(code == 1 && shown.contains(&open), "{shown}");

    // An API without its broker leaves the event of the cancel in the outbox.
    let lone = rig.launch("api --listen 127.0.0.1:0").broker("amqp://127.0.0.1:1").start().await;
    let erase =
        rig.launch("user erase --tenant acme --user ada --cancel").database("").env("LEASEHOLD_URL", &lone.url());
    assert!(erase.ok().await.contains("Erased 1 task,"));
    assert_eq!(tables_with_marker(&rig).await, [""; 0]);
    assert!(rig.count("audit").await > trail && rig.count("audit WHERE action = 'user.erased'").await == 3);
    assert_eq!(bob.download(&bob.output(&bobs).await).await.unwrap(), b"Bob's");
    // Her writes still count as made.
    assert_eq!(bob.output(&bob.script([keyed(MARKER, 6)]).await).await[0]["deduplicated"], true);
    assert_eq!((rig.world.count("keyed"), rig.world.count("pay")), (3, 0));
}
