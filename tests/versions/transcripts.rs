//! A transcript is what the provider received.

use super::*;
use crate::support::provider::{Api, PRIVATE_REASONING, Provider, Turn};

async fn define(rig: &Rig, api: Api, context_tokens: u32, instructions: &str) {
    let model = format!("api: {}, base_url: WORLD/model/v1, name: m, api_key: {{env: KEY}}", api.name());
    let agent = format!("planner: {{model: m, instructions: {instructions}}}, tools: [read, auto], memory: true");
    rig.apply(&format!("models: {{m: {{{model}, context_tokens: {context_tokens}}}}}\nagents: {{bot: {{{agent}}}}}"))
        .await;
}

fn without_reasoning(value: &mut Value) {
    match value {
        Value::Array(items) => {
            items.retain(|item| item["type"] != "thinking" && item["type"] != "reasoning");
            items.iter_mut().for_each(without_reasoning);
        }
        Value::Object(fields) => {
            fields.retain(|name, _| name != "reasoning_content" && name != "extra_content");
            fields.values_mut().for_each(without_reasoning);
        }
        _ => {}
    }
}

/// Holds every step of the tasks against the requests from this one on, and gives the transcripts.
async fn assert_as_received(rig: &Rig, tasks: &[String], first_request: usize) -> Vec<Value> {
    let mut transcripts = Vec::new();
    for id in tasks {
        for step in 1..=rig.ada.task(id).await["step"].as_u64().unwrap() {
            transcripts.push(rig.ada.get(&format!("/v1/tasks/{id}/transcript?step={step}&raw=true")).await);
        }
    }
    let received = &rig.world.seen("model")[first_request..];
    assert_eq!(transcripts.len(), received.len());
    for (transcript, Seen { json, .. }) in transcripts.iter().zip(received) {
        let mut received = json.clone();
        without_reasoning(&mut received);
        assert_eq!((&transcript["request"], &transcript["exact"]), (&received, &json!(true)));
        assert!(!transcript.to_string().contains(PRIVATE_REASONING));
    }
    transcripts
}

#[tokio::test]
async fn it_equals_each_request_in_every_format_with_its_shortening_and_outlives_later_changes() {
    let rig = Rig::new(BASICS).await;
    let _worker = rig.launch("worker").env("KEY", "model-key").start().await;
    rig.world.answer("read", |seen| Reply::ok(json!(format!("{} {}", seen.earlier, "long ".repeat(2500)))));
    for api in Api::ALL {
        define(&rig, api, 12_000, "Help.").await;
        rig.ada.send("PUT", "/v1/memories/tone", &[], r#"{"content": "Brief."}"#).await.expect(200);
        let reads = (0..4).map(|n| Turn::call("read", json!({"n": n})));
        Provider::start(&rig.world, api, reads.chain([Turn::say("Shipped.")]));
        let (first_request, id) = (rig.world.count("model"), rig.ada.submit("bot", json!("Where is it?")).await);
        rig.ada.output(&id).await;
        define(&rig, Api::Chat, 100_000, "Other.").await;
        let last = assert_as_received(&rig, std::slice::from_ref(&id), first_request).await.pop().unwrap();
        let roles = ["system", "user", "user"].into_iter().chain(["assistant", "tool"].repeat(4));
        assert_eq!(pluck(&last["messages"], "/role"), Value::from_iter(roles), "{api:?}");
        assert!(text(&last["messages"][4]["content"]).contains("[shortened from"), "{api:?}");
        assert_eq!(
            (&last["reply"]["content"], last["observed_at"].as_object().unwrap().len()),
            (&json!("Shipped."), 4)
        );
        assert!(rig.launch(&format!("task transcript {id} --step 2")).ok().await.contains("calls read {\"n\":1}"));

        let path = format!("/v1/tasks/{id}/transcript");
        rig.ada.try_get(&format!("{path}?step=6")).await.refused(404, "not_found");
        rig.ada.send("DELETE", "/v1/memories/tone", &[], "").await.expect(204);
        assert_eq!(
            (rig.ada.get(&path).await["exact"].take(), rig.dump().await.contains("Brief.")),
            (json!(false), false)
        );
        rig.ada.send("DELETE", &format!("/v1/tasks/{id}"), &[], "").await.expect(204);
        rig.ada.try_get(&path).await.refused(409, "task_erased");
        assert!(!rig.dump().await.contains("Where is it?"));
    }
}

#[tokio::test]
async fn it_holds_a_threads_earlier_turns_and_summaries_and_says_when_one_is_gone() {
    let rig = Rig::new(BASICS).await;
    define(&rig, Api::Anthropic, 8000, "Help.").await;
    let _fleet = (rig.launch("worker").env("KEY", "model-key").start().await, rig.reaper().await);
    Provider::start(&rig.world, Api::Anthropic, (0..20).map(|n| Turn::say(&format!("Reply {n}."))));
    let mut turns = Vec::new();
    for n in 0..6 {
        let message = json!({"agent": "bot", "content": format!("{n} {}", "word ".repeat(700))});
        turns.push(text(&rig.ada.post("/v1/threads/t/messages", message).await.expect(202)["task_id"]).to_owned());
        rig.ada.output(&turns[n]).await;
    }
    let transcripts = assert_as_received(&rig, &turns, 0).await;
    assert!(transcripts.iter().any(|it| text(&it["messages"][0]["content"]).starts_with("Summarise")));

    rig.ada.send("DELETE", &format!("/v1/tasks/{}", turns[0]), &[], "").await.expect(204);
    let after = rig.ada.get(&format!("/v1/tasks/{}/transcript", turns[1])).await;
    assert!(after["exact"] == false && !after.to_string().contains("0 word"));
}

#[tokio::test]
async fn a_planners_observations_say_when_they_came() {
    let rig = Rig::new(BASICS).await;
    let _worker = rig.worker("").await;
    let id = rig.ada.script([call("read", json!({})), json!({"type": "ask_user", "question": "Why?"})]).await;
    rig.ada.settle(&id, "question", "answer", json!({"answer": "Because."})).await;
    rig.ada.output(&id).await;
    let times: Vec<_> =
        rig.world.seen("script")[1..].iter().map(|it| it.json["observations"][0]["at"].clone()).collect();
    let answered = rig.ada.get(&format!("/v1/reviews?task_id={id}")).await["items"][0]["closed_at"].take();
    assert_eq!(times, [rig.ada.calls(&id).await[0]["settled_at"].take(), answered]);
}
