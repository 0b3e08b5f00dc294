//! A bad message gets a clear error, and costs no other task.

use super::*;

#[tokio::test]
async fn a_malformed_or_oversized_line_fails_only_its_own_request() {
    let (rig, fleet) = start().await;
    let mut app = connect(&rig, &fleet[0], json!({})).await;
    let (bystander, write) = until_call(&rig, &mut app, "auto").await;
    let id = rig.ada.script([]).await;

    let first = app.expect("plan").await;
    app.send(&format!("not JSON\n[]\n{}", json!({"type": "reply", "id": first["id"], "status": "fine"}))).await;
    for id in [&Value::Null, &Value::Null, &first["id"]] {
        let error = app.expect("error").await;
        assert_eq!((&error["code"], &error["id"]), (&json!("malformed"), id));
    }
    let second = app.expect("plan").await;
    app.reply(&second, 200, json!({"action": {"type": "finish", "output": "x".repeat(19 << 20)}})).await;
    assert_eq!(app.expect("error").await["code"], "too_large");
    app.plan().await;
    rig.ada.output(&id).await;
    let failures = rig.ada.events(&id).await.into_iter().filter(|event| event["type"] == "planner.failed");
    assert_eq!(pluck(&failures.collect(), "/data/error/code"), json!(["invalid_reply", "too_large"]));

    app.send(&format!("{{\n{}", json!({"type": "reply", "id": write["id"], "status": 200}))).await;
    app.expect("error").await;
    app.expect("ack").await;
    app.plan().await;
    assert_eq!(rig.ada.output(&bystander).await[0]["status"], "succeeded");
}

#[tokio::test]
async fn a_connection_must_begin_with_hello() {
    let (rig, fleet) = start().await;
    for first in [json!({"type": "pong"}), json!({"type": "hello"}), json!({"type": "hello", "app": "no good"})] {
        let mut app = Socket::open(&fleet[0].connect_url(), &rig.admin.key).await.unwrap();
        app.send(&first).await;
        assert_eq!((app.expect("error").await["code"].take(), app.next().await), (json!("malformed"), None));
    }
}

#[tokio::test]
async fn a_cancelled_tasks_step_is_called_off_but_its_write_is_not() {
    let (rig, fleet) = start().await;
    let mut app = connect(&rig, &fleet[0], json!({})).await;
    let (writer, write) = until_call(&rig, &mut app, "auto").await;
    let (thinker, step) = (rig.ada.script([]).await, app.expect("plan").await);
    for id in [&writer, &thinker] {
        rig.ada.act(id, "cancel").await.expect(200);
    }
    assert_eq!(app.expect("cancel").await["id"], step["id"]);
    app.reply(&write, 200, json!(null)).await;
    app.expect("ack").await;
    rig.ada.until(&writer, "cancelled").await;
    assert_eq!(rig.ada.calls(&writer).await[0]["state"], "succeeded");
}
