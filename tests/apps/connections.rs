//! Tasks find the worker that holds their app, wait while none does, and survive a connection's end.

use rustix::process::Signal;

use super::*;

#[tokio::test]
async fn while_no_app_is_connected_tasks_wait_and_say_so_and_no_write_is_dispatched() {
    let (rig, fleet) = start().await;
    let id = rig.ada.script([call("pay", json!({}))]).await;
    assert!(text(&rig.ada.waiting_for(&id, "unavailable").await["reason"]["message"]).contains("app shop"));
    assert_eq!(rig.admin.get("/v1/apps").await["items"], json!([{"name": "shop", "connections": [], "waiting": 1}]));
    assert!(rig.launch("doctor").run().await.1.contains("`shop` is not connected, with 1 task waiting"));
    assert!(rig.launch("destinations").ok().await.contains("not connected"));

    let mut app = connect(&rig, &fleet[0], json!({"name": "laptop"})).await;
    app.plan().await;
    assert_eq!(rig.ada.review(&id, "approval").await["call"]["target"], "app shop");
    assert!(
        rig.launch("apps").ok().await.contains("laptop") && rig.launch("doctor").ok().await.contains("1 connection")
    );
    drop(app);
    eventually!(connections(&rig).await == json!([]));
    rig.rex.approve(&id).await;
    rig.ada.waiting_for(&id, "unavailable").await;
    assert_eq!(rig.ada.count_events(&id, "call.dispatched").await, 0);

    let mut app = connect(&rig, &fleet[0], json!({})).await;
    let payment = app.expect("call").await;
    assert_eq!(json!([payment["tenant"], payment["user"], payment["task_id"]]), json!(["acme", "ada", id]));
    app.reply(&payment, 200, json!("paid")).await;
    assert_eq!(app.expect("ack").await["ticket"], payment["ticket"]);
    assert_eq!(rig.ada.calls(&id).await[0]["state"], "succeeded", "the reply is stored before it is acknowledged");
    app.plan().await;
    assert_eq!(rig.ada.output(&id).await[0]["result"], "paid");
    rig.check().await;
}

#[tokio::test]
async fn work_goes_to_the_worker_that_can_do_it_and_wake_ups_follow() {
    let rig = Rig::new(DEFINITIONS).await;
    let (plain, holder) =
        (rig.worker("--poll 10m").await, rig.worker(&format!("{LISTENS} --queue other --poll 10m")).await);
    let mut app = connect(&rig, &holder, json!({})).await;
    rig.consumers_are(1).await;
    eventually!(rig.queue("work.app:shop").await.is_some_and(|(_, consumers)| consumers == 1));
    let id = rig.ada.script([calls([("web", json!({})), ("read", json!({}))])]).await;
    app.plan().await;
    let read = app.expect("call").await;
    app.reply(&read, 200, json!(7)).await;
    app.plan().await;
    assert_eq!(pluck(&rig.ada.output(&id).await, "/status"), json!(["succeeded", "succeeded"]));
    let claims = rig.ada.events(&id).await.into_iter().filter(|event| event["type"] == "task.claimed");
    let by: Vec<u32> =
        claims.map(|it| text(&it["data"]["worker"]).rsplit(':').next().unwrap().parse().unwrap()).collect();
    assert_eq!((by, rig.world.count("web")), (vec![holder.id(), plain.id(), holder.id()], 1));
}

#[tokio::test]
async fn an_app_gets_no_more_than_its_slots_and_a_write_is_dispatched_only_into_one() {
    let (rig, fleet) = start().await;
    rig.apply("agents: {direct: {planner: {workflow: [{call: auto}]}, tools: [auto]}}").await;
    let mut app = connect(&rig, &fleet[0], json!({"slots": 2})).await;
    rig.ada.submit_many(5, json!({"agent": "direct"})).await;
    let first = [app.expect("call").await, app.expect("call").await];
    eventually!(rig.count("calls").await == 5 && connections(&rig).await[0]["running"] == 2);
    assert_eq!(rig.count("calls WHERE state = 'running'").await, 2);
    app.send(&json!({"type": "drain"})).await;
    eventually!(connections(&rig).await == json!([]));
    for request in &first {
        app.reply(request, 200, json!(null)).await;
        app.expect("ack").await;
    }
    assert_eq!(app.next().await, None, "a connection that has drained is closed");
    eventually!(rig.count("tasks WHERE waits_for IS NOT NULL").await == 3);
    assert_eq!((rig.count("tasks WHERE status = 'succeeded'").await, rig.count("reviews").await), (2, 0));
}

#[tokio::test]
async fn a_reply_offered_on_another_connection_settles_its_write() {
    let (rig, fleet) = start().await;
    let mut app = connect(&rig, &fleet[0], json!({})).await;
    let (id, write) = until_call(&rig, &mut app, "auto").await;
    drop(app);
    rig.ada.review(&id, "unknown_outcome").await;

    let (late, other) = (json!({"ticket": write["ticket"]}), rig.worker(LISTENS).await);
    let mut stranger = Socket::open(&other.connect_url(), &rig.admin.key).await.unwrap();
    stranger.send(&json!({"type": "hello", "app": "mail"})).await;
    stranger.expect("welcome").await;
    stranger.reply(&late, 200, json!({})).await;
    assert_eq!(stranger.expect("error").await["code"], "unknown_ticket");

    let mut app = connect(&rig, &other, json!({})).await;
    app.reply(&late, 200, json!({"card": "4242", "id": 7})).await;
    let lines = [app.next().await.unwrap(), app.next().await.unwrap()];
    app.decide(lines.iter().find(|line| line["type"] == "plan").unwrap()).await;
    assert_eq!(rig.ada.output(&id).await[0]["result"]["id"], 7);
    assert!(!rig.dump().await.contains("\"4242"));
    assert_eq!(
        (rig.count("reviews WHERE status = 'open'").await, rig.ada.count_events(&id, "call.dispatched").await),
        (0, 1)
    );
}

#[tokio::test]
async fn a_draining_connection_stays_open_for_a_write_that_is_past_its_timeout() {
    let (rig, fleet) = start().await;
    rig.apply("tools: {auto: {risk: R2, app: shop, approval: {auto: true}, timeout: 200ms}}").await;
    let mut app = connect(&rig, &fleet[0], json!({})).await;
    let (id, write) = until_call(&rig, &mut app, "auto").await;
    app.send(&json!({"type": "drain"})).await;
    rig.ada.review(&id, "unknown_outcome").await;
    app.reply(&write, 200, json!(null)).await;
    app.expect("ack").await;
    assert_eq!((app.next().await, rig.ada.calls(&id).await[0]["state"].take()), (None, json!("succeeded")));
}

#[tokio::test]
async fn a_lookup_asks_the_app() {
    let (rig, fleet) = start().await;
    let tool = "{risk: R2, app: shop, approval: {auto: true}, retry: {initial: 20ms}, lookup: {found: response.status == 200}}";
    rig.apply(&format!("tools: {{auto: {tool}}}")).await;
    let mut app = connect(&rig, &fleet[0], json!({})).await;
    let (id, write) = until_call(&rig, &mut app, "auto").await;
    app.reply(&write, 500, json!("it broke")).await;
    app.expect("ack").await;
    let lookup = app.expect("lookup").await;
    assert_eq!(lookup["idempotency_key"], write["idempotency_key"]);
    app.reply(&lookup, 200, json!("receipt")).await;
    app.plan().await;
    assert_eq!(rig.ada.output(&id).await[0]["result"], "receipt");
}

#[tokio::test]
async fn a_silent_app_gets_no_new_work_and_loses_none() {
    let (rig, fleet) = start().await;
    let mut app = connect(&rig, &fleet[0], json!({})).await;
    let (writer, write) = until_call(&rig, &mut app, "auto").await;
    eventually!(connections(&rig).await == json!([]));
    let later = rig.ada.script([]).await;
    rig.ada.waiting_for(&later, "unavailable").await;

    app.reply(&write, 200, json!(null)).await;
    app.expect("ack").await;
    for id in [app.plan().await, app.plan().await].map(|request| request["request"]["task"]["id"].clone()) {
        rig.ada.output(text(&id)).await;
    }
    assert_eq!(rig.ada.count_events(&writer, "call.uncertain").await, 0);
}

#[tokio::test]
async fn a_connection_that_the_app_has_replaced_is_closed_and_its_steps_are_asked_again() {
    let (rig, fleet) = start().await;
    let (mut lost, its_id) = Socket::greet(&fleet[0].connect_url(), &rig.admin.key, json!({})).await.unwrap();
    let id = rig.ada.script([]).await;
    lost.expect("plan").await;
    let other = rig.worker(LISTENS).await;
    connect(&rig, &other, json!({"replaces": its_id})).await.plan().await;
    assert_eq!(lost.next().await, None);
    rig.ada.output(&id).await;
}

#[tokio::test]
async fn a_leaving_worker_says_so_and_sees_a_write_through() {
    let (rig, mut fleet) = start().await;
    let (mut app, other) = (connect(&rig, &fleet[0], json!({})).await, rig.worker(LISTENS).await);
    let urls = async || rig.admin.post("/v1/apps/shop/connect", json!({})).await.expect(200)["urls"].take();
    eventually!(urls().await == json!([other.connect_url(), fleet[0].connect_url()]));
    let (id, write) = until_call(&rig, &mut app, "auto").await;

    fleet[0].signal(Signal::TERM).await;
    app.expect("leaving").await;
    eventually!(urls().await == json!([other.connect_url()]));
    app.reply(&write, 200, json!(null)).await;
    app.expect("ack").await;
    assert_eq!((app.next().await, fleet[0].exit_code().await), (None, 0));
    connect(&rig, &other, json!({})).await.plan().await;
    assert_eq!(rig.ada.output(&id).await[0]["status"], "succeeded");
}

#[tokio::test]
async fn the_api_says_where_to_connect() {
    let rig = Rig::new(DEFINITIONS).await;
    let api = rig.launch("api --listen 127.0.0.1:0 --connect-url https://leasehold.test").start().await;
    let ask = async |user: &User| user.post("/v1/apps/shop/connect", Value::Null).await.expect(200);
    assert!(text(&ask(&rig.admin).await["note"]).contains("--listen"));
    let _workers = tokio::join!(rig.worker(LISTENS), rig.worker(LISTENS), rig.worker(LISTENS));
    eventually!(ask(&rig.admin).await["urls"].as_array().unwrap().len() == 3);
    assert_eq!(ask(&rig.admin.at(api.url())).await["urls"], json!(vec!["wss://leasehold.test/v1/connect"; 2]));
}
