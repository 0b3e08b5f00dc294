//! Images and PDFs on their way to models.

use super::*;
use crate::support::provider::{Api, Provider, Turn};

/// Longer than a part of a file. Its base64 is `YWJj` over and over.
fn picture() -> String {
    "abc".repeat(300_000)
}

#[tokio::test]
async fn they_reach_each_format_as_such_and_a_provider_that_refuses_them_gets_words() {
    let rig = Rig::new(BASICS).await;
    let _worker = rig.launch("worker").env("KEY", "model-key").start().await;
    rig.world.answer("read", |_| Reply::raw(200, "image/png", picture()));
    let (pdf, csv) =
        (rig.ada.upload("a.pdf", "application/pdf", "%PDF").await, rig.ada.upload("b.csv", "text/csv", "x,y").await);
    let (document, image) =
        ("data:application/pdf;base64,JVBERg==", format!("data:image/png;base64,{}", "YWJj".repeat(300_000)));
    let source = |media_type, url: &str| json!({"type": "base64", "media_type": media_type, "data": url.split_once(',').unwrap().1});
    for api in Api::ALL {
        let model = format!(
            "api: {}, base_url: WORLD/model/v1, name: m, api_key: {{env: KEY}}, context_tokens: 8000",
            api.name()
        );
        rig.apply(&format!("models: {{m: {{{model}}}}}\nagents: {{bot: {{planner: {{model: m}}, tools: [read]}}}}"))
            .await;
        let calls = Turn::calls([("read", json!({})), ("leasehold_read_file", json!({"file": csv}))]);
        let provider = Provider::start(&rig.world, api, [calls, Turn::say("Seen."), Turn::say("Again.")]);
        let message = json!({"agent": "bot", "content": [{"type": "text", "text": "Look."}, pdf, csv]});
        let path = format!("/v1/threads/{}/messages", api.name());
        let id = text(&rig.ada.post(&path, message).await.expect(202)["task_id"]).to_owned();
        assert_eq!(rig.ada.output(&id).await, "Seen.");
        assert_eq!(provider.last().results()[1]["data"]["text"], "x,y");
        let parts = match api {
            Api::Chat => [
                json!({"type": "file", "file": {"filename": "a.pdf", "file_data": document}}),
                json!({"type": "image_url", "image_url": {"url": image}}),
            ],
            Api::Responses => [
                json!({"type": "input_file", "filename": "a.pdf", "file_data": document}),
                json!({"type": "input_image", "image_url": image, "detail": "auto"}),
            ],
            Api::Anthropic => [
                json!({"type": "document", "source": source("application/pdf", document)}),
                json!({"type": "image", "source": source("image/png", &image)}),
            ],
        };
        let has_both = || {
            parts.iter().all(|part| rig.world.seen("model").pop().unwrap().text.matches(&part.to_string()).count() == 1)
        };
        assert!(has_both(), "{api:?}");
        let transcript = rig.ada.get(&format!("/v1/tasks/{id}/transcript")).await;
        assert!(
            transcript["exact"] == true
                && transcript.to_string().contains(&format!("BYTES-OF-{}", text(&pdf["$file"])))
        );
        // A later turn still sees them.
        rig.ada.output(text(&rig.ada.post(&path, json!({"content": "And?"})).await.expect(202)["task_id"])).await;
        assert!(has_both(), "{api:?}");
    }

    let refusal = Turn::Error(400, json!({"message": "This model does not support documents."}));
    let provider = Provider::start(&rig.world, Api::Anthropic, [refusal, Turn::say("I cannot see it.")]);
    assert_eq!(rig.ada.output(&rig.ada.submit("bot", pdf).await).await, "I cannot see it.");
    assert!(
        provider.last().user[1].contains("not_shown")
            && !rig.world.seen("model").pop().unwrap().text.contains("JVBERg")
    );
}
