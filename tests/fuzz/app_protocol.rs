//! The lines that an app sends, on a real connection.

use super::mutation::cases;
use crate::support::{app::Socket, *};

const DEFINITIONS: &str = "
tools:
  read: {risk: R0, app: shop, retry: {initial: 1ms, max_attempts: 1}}
  auto: {risk: R2, app: shop, approval: {auto: true}, retry: {initial: 1ms, max_attempts: 1}}
agents:
  script: {planner: {app: shop}, tools: [read, auto], retry: {initial: 1ms, max_attempts: 1}, budget: {max_steps: 3}}
";

/// What a sound app might answer.
fn answers(request: &Value) -> Vec<Value> {
    let reply =
        |body| json!({"type": "reply", "id": request["id"], "ticket": request["ticket"], "status": 200, "body": body});
    let decide = |action| {
        reply(json!({"action": action, "state": {}, "log_append": [1], "usage": {"input_tokens": 1, "cost": "0.1"}}))
    };
    vec![
        decide(calls([("read", json!({"n": 1})), ("auto", json!({"n": 2}))])),
        decide(json!({"type": "sleep", "duration": "1ms"})),
        decide(json!({"type": "ask_user", "question": "Which?", "schema": {"type": "string"}, "timeout": "1h"})),
        decide(json!({"type": "finish", "output": {"text": "Done."}})),
        json!({"type": "reply", "id": request["id"], "status": 429, "retry_after": 0.001}),
        json!({"type": "text", "id": request["id"], "text": "On it."}),
    ]
}

#[tokio::test]
async fn no_line_of_an_app_costs_a_lease_or_the_connection_or_repeats_a_write() {
    let rig = Rig::new(DEFINITIONS).await;
    let mut worker = rig.worker("--listen 127.0.0.1:0").await;
    let (mut app, _) = Socket::greet(&worker.connect_url(), &rig.admin.key, json!({})).await.unwrap();
    let mut keys = std::collections::HashSet::new();
    for mut case in cases(150) {
        rig.ada.script([]).await;
        let request =
            eventually!(Some(app.next().await.unwrap()).filter(|it| ["plan", "call"].contains(&text(&it["type"]))));
        assert!(request["idempotency_key"].as_str().is_none_or(|key| keys.insert(key.to_owned())), "{request}");
        let sound = case.pick(&answers(&request));
        let damaged =
            if case.pick(&[true, true, false]) { case.json(&sound).to_string() } else { case.text(&sound.to_string()) };
        // The second line ends the request, if the first has not.
        app.send(&format!("{damaged}\n{}", answers(&request)[3])).await;
    }
    worker.assert_sound();
    assert!(!worker.log().contains("stopped working on a task"), "{}", worker.log());
    assert!(rig.count("events WHERE type = 'planner.failed'").await > 0 && rig.count("steps").await > 50);
    rig.check().await;
}
