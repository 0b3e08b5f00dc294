//! One suite for all three model APIs, against stand-ins that refuse what the providers would.

use crate::support::{
    provider::{Api, Break, PRIVATE_REASONING, Provider, Turn},
    *,
};

const PRICE: &str = "price: {input: '3.00', cached_input: '0.30', output: '15.00'}";

/// Defines the model and the agent `bot` afresh, with these additions, and gives the stand-in that plays the script.
async fn bot(rig: &Rig, api: Api, (model, agent): (&str, &str), script: impl IntoIterator<Item = Turn>) -> Provider {
    let connection = format!("api: {}, base_url: WORLD/model/v1, name: m, api_key: {{env: KEY}}", api.name());
    let basics = "planner: {model: m, instructions: Help.}, retry: {initial: 10ms, max_attempts: 4}, tools: [read, write, auto, files.read]";
    let tools = "tools: {files.read: {risk: R0, http: {url: WORLD/files}}}";
    rig.apply(&format!("{tools}\nmodels: {{m: {{{connection}, {model}}}}}\nagents: {{bot: {{{basics}, {agent}}}}}"))
        .await;
    Provider::start(&rig.world, api, script)
}

async fn fleet(rig: &Rig, flags: &str) -> [Process; 2] {
    tokio::join!(rig.launch(&format!("worker {flags}")).env("KEY", "model-key").start(), rig.reaper()).into()
}

async fn ask(rig: &Rig) -> String {
    rig.ada.submit("bot", json!("Where is order 7?")).await
}

#[tokio::test]
async fn a_model_calls_tools_and_answers_and_its_tokens_and_cost_are_exact() {
    let rig = Rig::new(BASICS).await;
    let _fleet = fleet(&rig, "").await;
    for (api, params) in Api::ALL.into_iter().flat_map(|api| [(api, "{temperature: 0}"), (api, "{stream: false}")]) {
        let script =
            [Turn::calls([("read", json!({"q": "订单"})), ("files_read", json!({}))]), Turn::say("It has shipped.")];
        let provider = bot(&rig, api, (&format!("{PRICE}, params: {params}"), ""), script).await;
        let id = ask(&rig).await;
        let task = rig.ada.until(&id, "succeeded").await;
        // 400 fresh, 600 cached and 50 output tokens a reply. At Anthropic, 100 of the fresh are written to the cache.
        let cost = if api == Api::Anthropic { "0.004410" } else { "0.00426" };
        assert_eq!(
            task["usage"],
            json!({"steps": 2, "tool_calls": 2, "input_tokens": 2000, "output_tokens": 100, "cost": cost}),
            "{api:?}"
        );
        assert_eq!(task["output"], "It has shipped.");

        let heard = provider.last();
        assert_eq!(heard.tools, ["read", "write", "auto", "files_read", "ask_user", "handoff", "refuse"]);
        assert_eq!(
            (pluck(&heard.results(), "/source"), heard.reasonings),
            (json!(["tool:read", "tool:files.read"]), 1)
        );
        let shown = json!([rig.ada.events(&id).await, rig.ada.calls(&id).await, task]).to_string();
        assert!(shown.contains("On it.") && !shown.contains(PRIVATE_REASONING));
    }
    assert_eq!(rig.world.seen("model")[0].json["temperature"], 0);
}

#[tokio::test]
async fn across_a_restart_and_an_approval_reasoning_comes_back_unchanged_and_each_call_has_one_result() {
    let rig = Rig::new(BASICS).await;
    for (api, decision) in Api::ALL.into_iter().flat_map(|api| [(api, "approve"), (api, "reject")]) {
        let provider =
            bot(&rig, api, ("", ""), [Turn::calls([("write", json!({})), ("read", json!({}))]), Turn::say("Done.")])
                .await;
        let (before, id) = (fleet(&rig, "").await, ask(&rig).await);
        rig.ada.until(&id, "in_review").await;
        drop(before);
        // The tool list was fixed at step 1, so a new description must not reach the model.
        rig.apply(&format!("tools: {{read: {{risk: R0, description: {decision}, http: {{url: WORLD/read}}}}}}")).await;
        let _after = fleet(&rig, "").await;
        rig.ada.settle(&id, "approval", decision, json!({})).await;

        assert_eq!(rig.ada.until(&id, "succeeded").await["usage"]["cost"], Value::Null);
        let status = if decision == "approve" { "succeeded" } else { "rejected" };
        assert_eq!(
            (pluck(&provider.last().results(), "/status"), provider.last().reasonings),
            (json!([status, "succeeded"]), 1)
        );
    }
    assert_eq!((rig.world.count("write"), rig.world.count("read")), (3, 6));
}

#[tokio::test]
async fn a_write_and_a_question_in_one_turn_each_happen_once() {
    let rig = Rig::new(BASICS).await;
    let _fleet = fleet(&rig, "").await;
    for api in Api::ALL {
        let both = Turn::calls([
            ("ask_user", json!({"question": "Which colour?"})),
            ("auto", json!({})),
            ("refuse", json!({"reason": "x"})),
        ]);
        let provider =
            bot(&rig, api, ("", ""), [both, Turn::Error(529, json!({"type": "overloaded_error"})), Turn::say("Done.")])
                .await;
        let id = ask(&rig).await;
        assert_eq!(
            rig.ada.settle(&id, "question", "answer", json!({"answer": "blue"})).await["question"],
            "Which colour?"
        );
        rig.ada.output(&id).await;
        let results = provider.last().results();
        assert_eq!(
            (pluck(&results, "/source"), &results[0]["data"]),
            (json!(["user", "tool:auto", "leasehold"]), &json!("blue"))
        );
        assert_eq!(rig.ada.count_events(&id, "review.opened").await, 1);
    }
    assert_eq!(rig.world.count("auto"), 3);
}

#[tokio::test]
async fn a_broken_or_cut_call_never_runs_and_never_poisons_the_history() {
    let rig = Rig::new(BASICS).await;
    let _fleet = fleet(&rig, "").await;
    for api in Api::ALL {
        let written = [
            ("same", "auto", "{\"cut\": "),
            ("same", "read", ""),
            ("", "no such.tool", "{}"),
            ("a b", "auto", "[1]"),
            ("NEW", "ask_user", "{"),
        ];
        let broken = Turn::Say(
            String::new(),
            written.map(|(id, name, arguments)| (id.into(), name.into(), arguments.into())).into(),
        );
        let reused = Turn::Say(String::new(), vec![("same".into(), "read".into(), "{\"n\": 2}".into())]);
        let script =
            [broken, Turn::Cut(Turn::call("auto", json!({})).into()), Turn::say(""), reused, Turn::say("Done.")];
        let provider = bot(&rig, api, ("", ""), script).await;
        assert_eq!(rig.ada.output(&ask(&rig).await).await, "Done.");

        let heard = provider.last();
        assert_eq!(
            pluck(&heard.results(), "/status"),
            json!(["invalid", "succeeded", "invalid", "invalid", "invalid", "succeeded"])
        );
        assert!(heard.user[1].contains("cut off") && heard.user[2].contains("empty"), "{heard:?}");
    }
    assert_eq!(rig.world.count("auto"), 0);
}

#[tokio::test]
async fn a_stream_that_breaks_off_is_a_failure_to_retry() {
    let rig = Rig::new(BASICS).await;
    let _fleet = fleet(&rig, "").await;
    for api in Api::ALL {
        let broken = [Break::Close, Break::ErrorEvent, Break::Pings]
            .map(|how| Turn::Break(Turn::call("auto", json!({})).into(), how));
        let provider = bot(&rig, api, ("idle_timeout: 2s", ""), broken.into_iter().chain([Turn::say("Done.")])).await;
        let id = ask(&rig).await;
        assert_eq!(rig.ada.output(&id).await, "Done.");
        let failures: Value =
            rig.ada.events(&id).await.into_iter().filter(|event| event["type"] == "planner.failed").collect();
        assert_eq!(
            pluck(&failures, "/data/error/code"),
            json!(["incomplete_reply", "provider_error", "timeout"]),
            "{api:?}"
        );
        assert_eq!((provider.last().reasonings, rig.world.count("auto")), (0, 0));
    }
}

#[tokio::test]
async fn an_error_that_waiting_cannot_mend_is_not_retried() {
    let rig = Rig::new(BASICS).await;
    let _fleet = fleet(&rig, "").await;
    for api in Api::ALL {
        let no_money = match api {
            Api::Anthropic => {
                json!({"type": "rate_limit_error", "details": {"error_code": "enforced_spend_limit_reached"}})
            }
            _ => json!({"type": "insufficient_quota", "message": "pay up"}),
        };
        let errors = [
            (429, json!({"type": "rate_limit_error"})),
            (429, no_money),
            (401, json!({"message": "bad key model-key"})),
            (404, json!({"code": "model_not_found"})),
        ];
        let provider = bot(
            &rig,
            api,
            ("", ""),
            errors.map(|(status, error)| Turn::Error(status, error)).into_iter().chain([Turn::say("Done.")]),
        )
        .await;
        let id = ask(&rig).await;
        for (asked, code) in [(2, "provider_quota"), (3, "provider_auth"), (4, "provider_refused")] {
            let review = rig.rex.review(&id, "dead_letter").await;
            assert_eq!((provider.heard().len(), &review["reason"]["code"]), (asked, &json!(code)));
            rig.rex.decide(&review, "retry", json!({})).await.expect(200);
        }
        rig.ada.output(&id).await;
    }
    assert!(!rig.dump().await.contains("model-key"));
}

#[tokio::test]
async fn a_model_can_refuse_hand_off_plan_spawn_and_finish_under_a_schema() {
    let rig = Rig::new(BASICS).await;
    let _fleet = fleet(&rig, "--slice 0s").await;
    for api in Api::ALL {
        bot(
            &rig,
            api,
            ("", ""),
            [
                Turn::Refusal,
                Turn::call("refuse", json!({"reason": "Not mine."})),
                Turn::call("handoff", json!({"reason": "Hard."})),
            ],
        )
        .await;
        for reason in ["I will not.", "Not mine."] {
            assert_eq!(rig.ada.until(&ask(&rig).await, "refused").await["reason"]["message"], reason);
        }
        rig.rex.review(&ask(&rig).await, "handoff").await;

        let agent = "output_schema: {type: object, required: [n]}, review_plans: true, spawns: [script]";
        let spawn = Turn::calls([
            ("script", json!({"input": {"script": [{"type": "finish", "output": 7}]}})),
            ("script", json!({"input": {"script": [{"type": "fail"}]}})),
        ]);
        let script = [
            Turn::call("plan", json!({"steps": ["ask"]})),
            spawn,
            Turn::say("Seven."),
            Turn::call("finish", json!({"m": 7})),
            Turn::call("finish", json!({"n": 7})),
            Turn::say("```json\n{\"n\": 8}\n```"),
        ];
        let (provider, id) = (bot(&rig, api, ("", agent), script).await, ask(&rig).await);
        rig.ada.settle(&id, "plan", "approve", json!({})).await;
        assert_eq!(rig.ada.output(&id).await, json!({"n": 7}));
        let heard = provider.last();
        assert_eq!(pluck(&heard.results(), "/status"), json!(["approved", "succeeded", "failed", "invalid"]));
        assert!(heard.results()[1]["data"] == 7 && heard.user[1].contains("does not fit its schema"));
        assert_eq!(rig.ada.output(&ask(&rig).await).await, json!({"n": 8}));
    }
}

#[tokio::test]
async fn a_full_context_shortens_the_oldest_results_first_and_parts_no_call_from_its_result() {
    let rig = Rig::new(BASICS).await;
    rig.apply("tools: {write: {risk: R2, http: {url: WORLD/write}, approval: {expires: 100ms}}}").await;
    rig.world.answer("read", |seen| Reply::ok(json!(format!("{} {}", seen.target, "数据".repeat(700)))));
    let _fleet = fleet(&rig, "").await;
    // With the size stated, and with only the provider's refusal to go by.
    for (api, model) in Api::ALL.into_iter().flat_map(|api| [(api, "context_tokens: 3300"), (api, "")]) {
        let reads = (1..=6).map(|page| Turn::call("read", json!({"page": page})));
        let script = [Turn::calls([("write", json!({})), ("read", json!({}))])]
            .into_iter()
            .chain(reads)
            .chain([Turn::say("Done.")]);
        let provider = bot(&rig, api, (model, ""), script).await;
        provider.limit_context(16_000);
        let id = ask(&rig).await;
        rig.ada.output(&id).await;

        let results = provider.heard().pop().unwrap().results;
        let is_short: Vec<_> = results[1..].iter().map(|result| result.contains("shortened from")).collect();
        assert!(
            results.len() == 8 && results[0].contains("expired") && results[1].starts_with(r#"{"source":"tool:read""#)
        );
        assert!(is_short[0] && !is_short[6] && is_short.is_sorted_by(|a, b| a >= b), "{api:?} {is_short:?}");
        assert!(rig.ada.count_events(&id, "context.shortened").await > 0);
        assert!(text(&rig.ada.calls(&id).await[1]["result"]).len() > 4200, "what is stored stays whole");
        let is_expected = |why: &String| {
            why.contains("signature")
                || (model.is_empty() && (why.contains("too long") || why.contains("context_length")))
        };
        assert!(provider.rejections().iter().all(is_expected), "{:?}", provider.rejections());
    }
}

#[tokio::test]
async fn a_context_that_no_shortening_helps_is_a_limit_review() {
    let rig = Rig::new(BASICS).await;
    let _fleet = fleet(&rig, "").await;
    for api in Api::ALL {
        let provider = bot(&rig, api, ("", ""), [Turn::say("Done.")]).await;
        provider.limit_context(100);
        let id = ask(&rig).await;
        let review = rig.rex.review(&id, "limit").await;
        assert_eq!((&review["reason"]["code"], provider.rejections().len()), (&json!("context_full"), 1));
        provider.limit_context(100_000);
        rig.rex.decide(&review, "resume", json!({})).await.expect(200);
        rig.ada.output(&id).await;
    }
}

#[tokio::test]
async fn a_batch_of_calls_that_a_crash_interrupts_still_gets_one_result_each() {
    let rig = Rig::new(BASICS).await;
    for api in Api::ALL {
        let provider = bot(
            &rig,
            api,
            ("", ""),
            [Turn::calls([("auto", json!({})), ("files_read", json!({}))]), Turn::say("Done.")],
        )
        .await;
        let (gate, victim, id) = (rig.world.hold("files", |_| true), fleet(&rig, "--lease 2s").await, ask(&rig).await);
        eventually!(pluck(&rig.ada.calls(&id).await, "/state") == json!(["succeeded", "running"]));
        drop(victim);
        gate.open();
        let _heirs = fleet(&rig, "").await;
        rig.ada.output(&id).await;
        assert_eq!(pluck(&provider.last().results(), "/status"), json!(["succeeded", "succeeded"]));
    }
    assert_eq!(rig.world.count("auto"), 3);
}

#[tokio::test]
async fn a_model_without_a_price_is_not_called_under_max_cost_until_a_person_agrees() {
    let rig = Rig::new(BASICS).await;
    let (provider, _fleet) =
        (bot(&rig, Api::Chat, ("", "budget: {max_cost: '1'}"), [Turn::say("Done.")]).await, fleet(&rig, "").await);
    let id = ask(&rig).await;
    let review = rig.rex.review(&id, "limit").await;
    assert_eq!((&review["reason"]["code"], provider.heard().len()), (&json!("unknown_cost"), 0));
    rig.rex.decide(&review, "resume", json!({})).await.expect(200);
    assert_eq!(rig.ada.until(&id, "succeeded").await["usage"]["cost"], Value::Null);
}

#[tokio::test]
async fn what_a_provider_would_refuse_is_left_out_and_the_gate_still_checks_it() {
    let rig = Rig::new(BASICS).await;
    let either = "{anyOf: [{required: [a], properties: {a: {type: integer}}}, {required: [b]}]}";
    rig.apply(&format!("tools: {{read: {{risk: R0, http: {{url: WORLD/read}}, parameters: {either}}}}}")).await;
    let _fleet = fleet(&rig, "").await;
    let refusal =
        json!({"error": {"message": "Encrypted content is not supported with this model.", "param": "include"}});
    let script =
        [Turn::Error(400, refusal), Turn::calls([("read", json!({})), ("read", json!({"a": 1}))]), Turn::say("Done.")];
    let (provider, id) = (bot(&rig, Api::Responses, ("", ""), script).await, ask(&rig).await);
    assert_eq!(rig.ada.output(&id).await, "Done.");
    assert_eq!(pluck(&provider.last().results(), "/status"), json!(["invalid", "succeeded"]));
    let requests: Value = rig.world.seen("model").into_iter().map(|seen| seen.json).collect();
    assert_eq!(pluck(&requests, "/include"), json!([["reasoning.encrypted_content"], [], []]));
    assert_eq!(requests[0]["tools"][0]["parameters"]["properties"]["a"]["type"], "integer");
}
