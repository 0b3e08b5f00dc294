//! A gateway as an MCP server, for clients that give up and try again.

use futures::future::join_all;

use super::*;

#[tokio::test]
async fn it_lists_only_what_the_caller_may_use_and_every_call_passes_the_gate() {
    let (rig, _fleet) = start().await;
    let tools = ask(&rig.ada, "shop", "tools/list", json!({})).await.expect(200)["result"]["tools"].take();
    assert_eq!(pluck(&tools, "/name"), json!(["read", "mail", "write", "auto", "pay", "script", "leasehold_result"]));
    assert_eq!(pluck(&tools, "/annotations/readOnlyHint"), json!([true, true, false, false, false, false, true]));

    let read = call_tool(&rig.ada, "shop", "read", json!({})).await;
    assert_eq!((&read["isError"], &read["structuredContent"]["id"]), (&json!(false), &json!(1)));
    assert_eq!(rig.ada.task(task_of(&read)).await["agent"], "gateway.shop");
    for (tool, arguments, code) in
        [("secret", json!({}), "permission_denied"), ("pay", json!({"cents": 501}), "not_allowed")]
    {
        let denied = call_tool(&rig.ada, "shop", tool, arguments).await;
        let facts = &denied["structuredContent"];
        assert_eq!(json!([denied["isError"], facts["error"]["code"], facts["sent"]]), json!([true, code, false]));
    }
    let unlisted = ask(&rig.ada, "shop", "tools/call", json!({"name": "wipe"})).await;
    assert_eq!(unlisted.body["error"]["code"], -32602);
    rig.ada.post("/v1/tasks", json!({"agent": "gateway.shop"})).await.refused(422, "unknown_agent");
    rig.ada.send("POST", "/mcp/shop", &[("origin", "https://other.test")], "{}").await.refused(403, "forbidden");
    assert_eq!((rig.world.count("secret"), rig.world.writes().len()), (0, 0));
    rig.check().await;
}

#[tokio::test]
async fn a_write_that_is_retried_on_any_replica_is_one_task_and_is_sent_once() {
    let (rig, _fleet) = start().await;
    let other_api = rig.launch("api --listen 127.0.0.1:0").start().await;
    let clients = [rig.ada.clone(), rig.ada.at(other_api.url())];
    let spellings =
        [r#"{"cents": 5, "to": "a"}"#, r#"{"to": "a", "cents": 5.0}"#].map(|it| it.parse::<Value>().unwrap());
    let pay = |n: usize| call_tool(&clients[n % 2], "hasty", "pay", spellings[n / 2 % 2].clone());
    let answers = join_all((0..12).map(pay)).await;
    let id = task_of(&answers[0]);
    assert!(answers.iter().all(|answer| task_of(answer) == id));

    let review = rig.rex.review(id, "approval").await;
    let pending = pay(0).await;
    let facts = json!({"status": "pending", "sent": false, "task_id": id, "review_url": review["url"]});
    assert_eq!((&pending["isError"], &pending["structuredContent"]), (&json!(false), &facts));
    let gate = rig.world.hold("pay", |_| true);
    rig.rex.approve(id).await;
    rig.world.until_count("pay", 1).await;
    assert_eq!(pay(1).await["structuredContent"]["sent"], true);
    gate.open();
    rig.ada.output(id).await;
    let repeat = pay(1).await;
    assert!(task_of(&repeat) == id && words(&repeat).contains("It was not made again"), "{repeat}");

    let bob = rig.user("acme", "bob", "admin", "use").await;
    assert_ne!(task_of(&call_tool(&bob, "hasty", "pay", spellings[0].clone()).await), id);
    assert_eq!(call_tool(&bob, "hasty", "leasehold_result", json!({"task_id": id})).await["isError"], true);
    rig.sql("UPDATE tasks SET finished_at = finished_at - interval '10 minutes'").await;
    assert_ne!(task_of(&pay(0).await), id);
    assert_eq!(rig.world.count("pay"), 1);
}

#[tokio::test]
async fn a_dropped_connection_cancels_nothing_and_a_revision_is_told() {
    let (rig, _fleet) = start().await;
    let review = tokio::select! {
        _ = call_tool(&rig.ada, "shop", "pay", json!({"cents": 9})) => unreachable!("it waits for a person"),
        review = async { eventually!(rig.rex.get("/v1/reviews").await["items"].get(0).cloned()) } => review,
    };
    let id = text(&review["task_id"]);
    rig.rex.decide(&review, "revise", json!({"arguments": {"cents": 4}})).await.expect(200);
    let sue = rig.user("acme", "sue", "reviewer", "approve").await;
    let (result, _) =
        tokio::join!(call_tool(&rig.ada, "shop", "leasehold_result", json!({"task_id": id})), sue.approve(id));
    assert!(words(&result).contains("A reviewer changed the call"), "{result}");
    assert_eq!((&result["structuredContent"]["got"], rig.world.count("pay")), (&json!({"cents": 4}), 1));
    rig.check().await;
}

#[tokio::test]
async fn an_agent_is_a_tool_whose_pending_answer_knows_of_its_childrens_writes() {
    let (rig, _fleet) = start().await;
    let child =
        json!({"agent": "script", "input": {"script": [call("auto", json!({})), call("pay", json!({"cents": 1}))]}});
    let input = json!({"script": [{"type": "spawn", "children": [child]}, {"type": "finish", "output": "Paid."}]});
    call_tool(&rig.ada, "hasty", "script", input.clone()).await;
    let review = eventually!(rig.rex.get("/v1/reviews").await["items"].get(0).cloned());
    let pending = call_tool(&rig.ada, "hasty", "script", input.clone()).await;
    let facts = &pending["structuredContent"];
    assert_eq!((&facts["sent"], &facts["review_url"]), (&json!(true), &review["url"]));
    rig.rex.decide(&review, "approve", json!({})).await.expect(200);
    rig.ada.output(task_of(&pending)).await;
    assert_eq!(call_tool(&rig.ada, "hasty", "script", input).await["content"][0]["text"], "Paid.");
    assert_eq!((rig.world.count("auto"), rig.world.count("pay")), (1, 1));
}

#[tokio::test]
async fn what_a_user_has_lately_read_ends_their_standing_approval_at_every_gateway() {
    let (rig, _fleet) = start().await;
    let bob = rig.user("acme", "bob", "member", "use").await;
    call_tool(&rig.ada, "shop", "mail", json!({})).await;
    let held = call_tool(&rig.ada, "hasty", "auto", json!({"n": 1})).await;
    assert_eq!(rig.ada.review(task_of(&held), "approval").await["untrusted"], json!(["mail"]));
    assert_eq!(call_tool(&bob, "shop", "auto", json!({"n": 2})).await["isError"], false);

    // A call that only inherited it does not make it fresh again.
    rig.sql("UPDATE untrusted_reads SET at = at - interval '1 hour'").await;
    rig.ada.settle(task_of(&held), "approval", "reject", json!({})).await;
    rig.ada.until(task_of(&held), "failed").await;
    assert_eq!(call_tool(&rig.ada, "shop", "auto", json!({"n": 3})).await["isError"], false);

    // What an agent has read counts too, and from when its result is fetched.
    let read = call_tool(&bob, "post", "reader", json!({"script": [call("mail", json!({}))]})).await;
    rig.sql("UPDATE untrusted_reads SET at = at - interval '1 hour'").await;
    call_tool(&bob, "post", "leasehold_result", json!({"task_id": task_of(&read)})).await;
    bob.review(task_of(&call_tool(&bob, "hasty", "auto", json!({"n": 4})).await), "approval").await;
    assert_eq!(Value::from_iter(rig.world.seen("auto").iter().map(|it| it.json["n"].clone())), json!([2, 3]));
}

#[tokio::test]
async fn a_large_call_that_waits_leaves_room_for_others() {
    let (rig, _fleet) = start().await;
    let large = |n: u8| call_tool(&rig.ada, "shop", "write", json!({"n": n, "text": "x".repeat(600_000)}));
    let both_wait = async { eventually!(rig.ada.get("/v1/reviews?status=open").await["items"].get(1).cloned()) };
    tokio::select! {
        _ = both_wait => {}
        answer = large(1) => panic!("{answer}"),
        answer = large(2) => panic!("{answer}"),
    }
}
