//! Replies in the shapes that real providers and compatible servers give. Only a whole one is acted on.

use crate::support::{provider::Api, *};

/// Runs a task against these replies, each a body or a list of streamed events. Gives the task and the last request.
async fn run(rig: &Rig, (api, params): (Api, &str), replies: Vec<(u16, Value)>) -> (Value, Value) {
    let model = format!("api: {}, base_url: WORLD/model, name: m, params: {{{params}}}", api.name());
    rig.apply(&format!("models: {{m: {{{model}}}}}\nagents: {{bot: {{planner: {{model: m}}, tools: [read, auto], retry: {{initial: 10ms}}}}}}")).await;
    let (before, count) = (rig.world.count("model"), replies.len());
    rig.world.answer("model", move |seen| match &replies[seen.earlier - before] {
        (200, Value::Array(events)) => Reply::raw(
            200,
            "text/event-stream",
            events.iter().map(|event| format!("data: {event}\n\n")).collect::<String>(),
        ),
        (status, body) => Reply::status(*status, body.clone()),
    });
    let id = rig.ada.submit("bot", json!("Go.")).await;
    let task = rig.ada.get(&format!("/v1/tasks/{id}?wait=60s")).await;
    assert_eq!(rig.world.count("model") - before, count, "{task}");
    (task, rig.world.seen("model").pop().unwrap().json)
}

fn chat(message: Value, reason: &str) -> (u16, Value) {
    (200, json!({"choices": [{"message": message, "finish_reason": reason}]}))
}

fn done() -> (u16, Value) {
    chat(json!({"content": "Done."}), "stop")
}

fn calling(id: &str, tool: &str) -> Value {
    json!({"tool_calls": [{"id": id, "function": {"name": tool, "arguments": "{}"}}]})
}

#[tokio::test]
async fn a_reply_that_is_not_called_whole_runs_nothing_and_ends_nothing() {
    let rig = Rig::new(BASICS).await;
    let _fleet = rig.fleet(1, "").await;
    let mut halves = ["abort", "insufficient_system_resource", "never_heard_of"]
        .map(|reason| chat(calling("c", "auto"), reason))
        .to_vec();
    let chunk = |reason: &str| json!({"choices": [{"delta": calling("c", "auto"), "finish_reason": reason}]});
    halves.extend([
        (200, json!([chunk("abort"), {"choices": [{"delta": {}, "finish_reason": "stop"}]}])),
        (200, json!({"choices": [{"message": {"content": "Half"}, "finish_reason": "stop", "native_finish_reason": "abort"}]})),
        chat(json!({"content": "Let me look."}), "tool_calls"),
        chat(json!({"content": "<tool_call>{\"name\": \"auto\"}</tool_call>"}), "stop"),
        (400, json!({"error": {"code": "tool_use_failed", "message": "unreadable", "failed_generation": "auto("}})),
    ]);
    for half in halves {
        assert_eq!(run(&rig, (Api::Chat, ""), vec![half.clone(), done()]).await.0["output"], "Done.", "{half:?}");
    }
    let (full, _) = run(&rig, (Api::Chat, ""), vec![chat(calling("c", "auto"), "model_length")]).await;
    assert_eq!(full["reason"]["code"], "context_full");
    let anthropic = |block: Value, reason: &str| (200, json!({"content": [block], "stop_reason": reason}));
    let half =
        anthropic(json!({"type": "tool_use", "id": "c", "name": "auto", "input": {}}), "schema_enforcement_failed");
    let (_, request) =
        run(&rig, (Api::Anthropic, ""), vec![half, anthropic(json!({"type": "text", "text": "Done."}), "end_turn")])
            .await;
    assert!(request["messages"].to_string().contains("did not fit its tool"));
    assert_eq!(rig.world.count("auto"), 0);
}

#[tokio::test]
async fn a_chat_server_gets_its_own_ids_back_and_reasoning_does_not_count_as_a_cut() {
    let rig = Rig::new(BASICS).await;
    let _worker = rig.worker("").await;
    let id = format!("functions.read:0__thought__{}==", "c2ln+/".repeat(20));
    let mut answer = done();
    answer.1["usage"] = json!({"prompt_tokens": 10, "completion_tokens": 5, "total_tokens": 915});
    let (task, request) =
        run(&rig, (Api::Chat, "max_tokens: 100"), vec![chat(calling(&id, "read"), "tool_calls"), answer]).await;
    let echoed = json!([request["messages"][2]["tool_calls"][0]["id"], request["messages"][3]["tool_call_id"]]);
    assert_eq!(
        (echoed, &task["output"], &task["usage"]["output_tokens"]),
        (json!([id, id]), &json!("Done."), &json!(905))
    );
}

#[tokio::test]
async fn commentary_is_no_answer_and_a_stream_of_deltas_alone_loses_nothing() {
    let rig = Rig::new(BASICS).await;
    let _worker = rig.worker("").await;
    let message = |phase: &str, text: &str| json!({"type": "message", "role": "assistant", "phase": phase, "content": [{"type": "output_text", "text": text}]});
    let whole = |output: Value| (200, json!({"status": "completed", "output": output}));
    let replies = vec![
        whole(json!([message("commentary", "Looking.")])),
        whole(json!([message("commentary", "Found."), message("final_answer", "Done.")])),
    ];
    let (task, request) = run(&rig, (Api::Responses, ""), replies).await;
    assert_eq!((&task["output"], &request["input"][1]), (&json!("Done."), &message("commentary", "Looking.")));

    let delta = |text: &str| json!({"type": "response.output_text.delta", "delta": text});
    let events = json!([delta("Do"), delta("ne."), {"type": "response.completed", "response": {"status": "completed", "output": []}}]);
    assert_eq!(run(&rig, (Api::Responses, ""), vec![(200, events)]).await.0["output"], "Done.");
}

#[tokio::test]
async fn anthropics_blocks_may_be_numbered_anyhow_and_its_own_tools_and_reasons_are_kept() {
    let rig = Rig::new(BASICS).await;
    let _worker = rig.worker("").await;
    let start = |index: u32| json!({"type": "content_block_start", "index": index, "content_block": {"type": "text", "text": ""}});
    let delta = |index: u32, text: &str| json!({"type": "content_block_delta", "index": index, "delta": {"type": "text_delta", "text": text}});
    let stream = |end: Value| {
        let blocks = [start(1), delta(1, "All"), start(3), delta(3, " "), start(3), delta(3, "done.")];
        vec![(
            200,
            blocks
                .into_iter()
                .chain([json!({"type": "message_delta", "delta": end}), json!({"type": "message_stop"})])
                .collect(),
        )]
    };
    let own_tool = (Api::Anthropic, "tools: [{type: web_search_20250305, name: web_search}]");
    let (task, request) = run(&rig, own_tool, stream(json!({"stop_reason": "end_turn"}))).await;
    assert_eq!(
        json!([task["output"], request["tools"][0]["name"], request["tools"][1]["name"]]),
        json!(["All done.", "web_search", "read"])
    );

    let refusal =
        json!({"stop_reason": "refusal", "stop_details": {"type": "refusal", "explanation": "Against policy."}});
    assert_eq!(run(&rig, own_tool, stream(refusal)).await.0["reason"]["message"], "Against policy.");
    let filtered = (400, json!({"error": {"code": "content_filter", "message": "Filtered."}}));
    assert_eq!(run(&rig, (Api::Chat, ""), vec![filtered]).await.0["status"], "refused");
}

#[tokio::test]
async fn a_wait_that_a_429_names_in_its_body_is_kept() {
    let rig = Rig::new(BASICS).await;
    let _fleet = rig.fleet(1, "").await;
    run(
        &rig,
        (Api::Chat, ""),
        vec![(429, json!([{"error": {"code": 429, "details": [{"retryDelay": "1s"}]}}])), done()],
    )
    .await;
    let asked = rig.world.seen("model");
    assert!(asked[1].at - asked[0].at > std::time::Duration::from_millis(900));
}
