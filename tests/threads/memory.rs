//! Memories are their user's, and are kept only with that user's consent.

use super::*;

fn remember(content: &str) -> String {
    script([call("remember", json!({"name": "language", "content": content}))])
}

async fn memories(user: &User) -> Value {
    pluck(&user.get("/v1/memories").await["items"], "/content")
}

#[tokio::test]
async fn only_its_owner_can_approve_a_memory_and_only_their_tasks_are_told_it() {
    let (rig, _fleet) = start().await;
    let thread = Thread::with(&rig.ada, "chat");
    rig.ada.settle(&thread.say(&remember("French")).await, "approval", "reject", json!({})).await;
    let id = thread.say(&remember("Norwegian")).await;
    let review = rig.ada.review(&id, "approval").await;
    for other in [&rig.rex, &rig.admin] {
        other.decide(&review, "approve", json!({})).await.refused(403, "forbidden");
    }
    assert_eq!(memories(&rig.ada).await, json!([]));
    rig.ada.approve(&id).await;
    rig.ada.output(&id).await;

    let (bob, namesake) = (rig.user("acme", "bob", "member", "").await, rig.user("other", "ada", "member", "").await);
    for (user, expected) in [(&rig.ada, json!(["Norwegian"])), (&bob, json!([])), (&namesake, json!([]))] {
        Thread::with(user, "chat").turn("hi").await;
        let told = pluck(&rig.world.seen("chat").pop().unwrap().json["memories"], "/content");
        assert_eq!([&memories(user).await, &told], [&expected; 2]);
    }
    assert_eq!(Thread::with(&rig.ada, "released").turn(&remember("German")).await[0]["status"], "invalid");
    assert_eq!(rig.world.seen("chat").pop().unwrap().json.get("memories"), None);
}

#[tokio::test]
async fn a_user_changes_and_deletes_each_memory_up_to_a_limit() {
    let (rig, _fleet) = start().await;
    rig.apply("agents: {chat: {planner: {http: {url: WORLD/chat}}, tools: [remember], memory: true}}").await;
    let set = async |name: &str, content: &str| {
        rig.ada.send("PUT", &format!("/v1/memories/{name}"), &[], json!({"content": content}).to_string()).await
    };
    set("a", &"é".repeat(2001)).await.refused(422, "invalid_body");
    let answers = futures::future::join_all((0..105).map(async |n| set(&format!("m{n}"), "old").await.status)).await;
    assert_eq!([200, 429].map(|status| answers.iter().filter(|it| **it == status).count()), [100, 5]);
    let id = Thread::with(&rig.ada, "chat").say(&remember("one too many")).await;
    rig.ada.approve(&id).await;
    assert_eq!(rig.ada.output(&id).await[0]["status"], "failed");
    assert_eq!(pluck(&rig.world.seen("chat")[0].json["tools"], "/name"), json!(["remember"]));

    let first = text(&rig.ada.get("/v1/memories").await["items"][0]["name"]).to_owned();
    set(&first, "new\0").await.expect(200);
    assert_eq!(memories(&rig.ada).await[0], "new\0");
    for status in [204, 404] {
        rig.ada.send("DELETE", &format!("/v1/memories/{first}"), &[], "").await.expect(status);
    }
    assert_eq!(memories(&rig.ada).await, json!(vec!["old"; 99]));
}
