//! Messages become turns, in order and once.

use futures::future::join_all;

use super::*;

#[tokio::test]
async fn turns_run_one_at_a_time_in_the_order_of_their_messages_and_each_is_told_the_ones_before() {
    let (rig, _fleet) = start().await;
    let (thread, gate) = (Thread::with(&rig.ada, "chat"), rig.world.hold("chat", |seen| seen.earlier == 0));
    let first = thread.say("0").await;
    join_all((1..12).map(async |n| thread.say(&n.to_string()).await)).await;
    rig.world.until_count("chat", 1).await;
    let view = rig.ada.get("/v1/threads/t").await;
    assert_eq!(
        (&view["turn"]["task_id"], &view["queued_turns"], rig.world.count("chat")),
        (&json!(first), &json!(11), 1)
    );
    gate.open();
    rig.all_ended().await;

    let transcript = thread.transcript().await;
    let sent: Vec<_> = transcript.iter().filter_map(|line| line.strip_prefix("user: ")).collect();
    let requests = rig.world.seen("chat");
    assert_eq!(requests.iter().map(|it| text(&it.json["task"]["input"])).collect::<Vec<_>>(), sent);
    let told: Vec<_> = sent.iter().flat_map(|it| [it.to_string(), format!("You said {it}")]).take(23).collect();
    assert_eq!(pluck(&requests[11].json["thread"]["messages"], "/content"), json!(told));
    rig.check().await;
}

#[tokio::test]
async fn a_message_is_taken_once_under_its_key() {
    let (rig, _fleet) = start().await;
    let post = async |content: &str| {
        let body = json!({"agent": "chat", "content": [{"type": "text", "text": content}]});
        rig.ada.send("POST", "/v1/threads/t/messages", &[("idempotency-key", "k")], body.to_string()).await
    };
    let answers: Vec<_> = join_all((0..8).map(|_| post("hi"))).await.into_iter().map(|it| it.expect(202)).collect();
    assert!(answers.iter().all(|it| *it == answers[0]), "{answers:?}");
    post("other").await.refused(422, "idempotency_key_reused");
    rig.all_ended().await;
    assert_eq!(Thread::with(&rig.ada, "chat").transcript().await, ["user: hi", "assistant: You said hi"]);
}

#[tokio::test]
async fn a_question_is_a_message_that_the_next_one_answers_and_no_reviewer_sees() {
    let (rig, _fleet) = start().await;
    let thread = Thread::with(&rig.ada, "chat");
    let id = thread
        .say(&script([json!({"type": "ask_user", "question": "How many?", "schema": {"type": "integer"}})]))
        .await;
    rig.ada.waiting_for(&id, "question").await;
    assert_eq!((thread.transcript().await[1].as_str(), rig.count("reviews").await), ("assistant: How many?", 0));
    thread.post("many", "queue").await.refused(422, "invalid_answer");
    assert_eq!(thread.say("3").await, id);
    assert_eq!(rig.ada.output(&id).await, json!([{"type": "answer", "answer": 3}]));
}

#[tokio::test]
async fn the_same_write_in_a_later_turn_is_a_new_write() {
    let (rig, _fleet) = start().await;
    for light in ["on", "off", "on"] {
        Thread::with(&rig.ada, "chat").turn(&script([call("auto", json!({"light": light}))])).await;
    }
    let (writes, last) = (rig.world.seen("auto"), rig.world.seen("chat").pop().unwrap().json);
    assert!(writes.len() == 3 && writes[0].key() != writes[2].key());
    assert_eq!(pluck(&last["thread"]["calls"], "/arguments/light"), json!(["on", "off"]));
}

#[tokio::test]
async fn a_message_past_a_limit_is_refused_and_leaves_nothing() {
    let (rig, _fleet) = start().await;
    let thread = Thread::with(&rig.ada, "chat");
    thread.post(" \n", "queue").await.refused(422, "invalid_body");
    thread.post(&"x".repeat((256 << 10) + 1), "queue").await.refused(422, "invalid_body");
    rig.ada.post("/v1/threads/t/messages", json!({"content": "hi"})).await.refused(422, "invalid_body");
    Thread::with(&rig.ada, "nobody").post("hi", "queue").await.refused(422, "unknown_agent");
    assert_eq!(rig.count("threads").await, 0);

    rig.ada.review(&thread.say(&script([pay()])).await, "approval").await;
    futures::stream::iter(1..100).for_each_concurrent(4, async |_| drop(thread.say("more").await)).await;
    thread.post("more", "queue").await.refused(429, "quota_exceeded");
    assert_eq!(rig.ada.output(&thread.send("enough", "interrupt").await).await, "You said enough");
    assert_eq!(rig.count("tasks WHERE status = 'cancelled'").await, 100);
}

#[tokio::test]
async fn a_key_is_scoped_to_its_tenant_and_owner() {
    let (rig, _fleet) = start().await;
    let (bob, eve) = (rig.user("acme", "bob", "member", "").await, rig.user("evil", "ada", "admin", "").await);
    for (user, said) in [(&rig.ada, "a"), (&bob, "b"), (&eve, "e")] {
        let thread = Thread::with(user, "chat");
        thread.turn(said).await;
        assert_eq!(thread.transcript().await, [format!("user: {said}"), format!("assistant: You said {said}")]);
    }
    let path = "/v1/threads/t/messages?owner=ada";
    bob.try_get(path).await.refused(404, "not_found");
    assert_eq!(
        [&rig.rex.get(path).await["items"][0]["content"], &eve.get(path).await["items"][0]["content"]],
        ["a", "e"]
    );
}

#[tokio::test]
async fn erasure_cancels_a_thread_and_leaves_none_of_its_words() {
    let (rig, _fleet) = start().await;
    let thread = Thread::with(&rig.ada, "chat");
    thread.turn("hunter2").await;
    let child = json!({"agent": "script", "input": {"script": [call("read", json!({"q": "hunter2"}))]}});
    let waiting = thread.say(&script([json!({"type": "spawn", "children": [child]}), pay()])).await;
    rig.ada.review(&waiting, "approval").await;
    thread.send("hunter2", "steer").await;
    rig.ada.review(&thread.say(&script([pay()])).await, "approval").await;
    thread.say("hunter2 again").await;
    assert!(rig.dump().await.contains("hunter2"));

    rig.ada.send("DELETE", "/v1/threads/t", &[], "").await.expect(204);
    rig.ada.try_get("/v1/threads/t").await.refused(404, "not_found");
    assert_eq!(rig.dump().await.lines().filter(|row| row.contains("hunter2")).collect::<Vec<_>>(), [""; 0]);
    thread.turn("new").await;
    assert_eq!((thread.transcript().await.len(), rig.world.count("pay")), (2, 0));
}

#[tokio::test]
async fn retention_takes_old_turns_and_then_their_thread() {
    let (rig, _fleet) = start().await;
    rig.apply("agents: {chat: {planner: {http: {url: WORLD/chat}}, retention: 1h}}").await;
    let thread = Thread::with(&rig.ada, "chat");
    let grow_old = async || rig.sql("UPDATE tasks SET finished_at = finished_at - interval '40 minutes'").await;
    for said in ["old", "new"] {
        thread.turn(said).await;
        grow_old().await;
    }
    eventually!(thread.transcript().await == ["user: new", "assistant: You said new"]);
    assert_eq!(thread.turn("more").await, "You said more");
    grow_old().await;
    grow_old().await;
    eventually!(rig.count("threads").await == 0);
    assert_eq!((rig.count("messages").await, rig.count("thread_turns").await), (0, 0));
}

#[tokio::test]
async fn retention_keeps_a_cancelled_turn_until_the_one_behind_it_has_started() {
    let (rig, _fleet) = start().await;
    let thread = Thread::with(&rig.ada, "chat");
    let (first, cancelled, last) =
        (thread.say(&script([pay()])).await, thread.say("never").await, thread.say("last").await);
    rig.ada.act(&cancelled, "cancel").await.expect(200);
    rig.sql("UPDATE tasks SET finished_at = finished_at - interval '2 hours'").await;
    assert_eq!(rig.store.remove_old_tasks("1h".parse().ok()).await.unwrap(), 0);
    rig.rex.approve(&first).await;
    rig.ada.output(&last).await;
    assert_eq!(rig.store.remove_old_tasks("1h".parse().ok()).await.unwrap(), 1);
}

#[tokio::test]
async fn a_later_turn_is_told_of_a_compensation_which_is_erased_with_the_thread() {
    let (rig, _fleet) = start().await;
    rig.apply("tools: {auto: {risk: R2, http: {url: WORLD/auto}, approval: {auto: true}, compensate: {tool: auto}}}")
        .await;
    let (thread, fail) = (Thread::with(&rig.ada, "chat"), json!({"type": "fail", "reason": "no", "compensate": true}));
    thread.say(&script([call("auto", json!({"card": "hunter2"})), fail])).await;
    thread.turn("And?").await;
    assert!(text(&rig.world.seen("chat").pop().unwrap().json["thread"]["calls"][0]["note"]).contains("undone"));
    rig.all_ended().await;
    rig.ada.send("DELETE", "/v1/threads/t", &[], "").await.expect(204);
    assert!(!rig.dump().await.contains("hunter2"));
}
