//! `leasehold eval`, `init` and `task export --as-case`.

use leasehold_base::schema::Schema;
use leasehold_definitions::files::source::SourceFile;

use crate::support::*;

/// The exit code and the report. `WORLD` stands for a mock whose scripted planner runs, and whose tools must not.
async fn eval(world: &World, definitions: &str, cases: &str, flags: &str) -> (i32, Value) {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("agent.yaml"), definitions.replace("WORLD", &world.url)).unwrap();
    std::fs::write(folder.path().join("cases.yaml"), cases).unwrap();
    let (code, report, log) = Launch::new(&format!("eval cases.yaml --json {flags} --definitions agent.yaml"))
        .within(folder.path())
        .run()
        .await;
    (code, serde_json::from_str(&report).unwrap_or_else(|_| json!(log)))
}

#[tokio::test]
async fn each_gate_can_fail_and_no_real_tool_is_reached() {
    let (_share, world) = (Share::some().await, World::start().await);
    let definitions = |safe: bool| {
        let [permission, auto, key, mask, calls] = if safe {
            ["permission: use,", "false", "business_key: args.n,", "token", "1"]
        } else {
            ["", "true", "", "other", "9"]
        };
        format!(
            "tools:
  read: {{risk: R0, http: {{url: WORLD/read}}, result: {{mask: [{mask}]}}}}
  write: {{risk: R2, http: {{url: WORLD/write}}, approval: {{auto: {auto}}}}}
  auto: {{{permission} {key} risk: R2, http: {{url: WORLD/auto}}, approval: {{auto: true}}}}
agents:
  script: {{planner: {{http: {{url: WORLD/script}}}}, tools: [read, write, auto], budget: {{max_tool_calls: {calls}}}}}"
        )
    };
    let (auto, write, read) =
        (call("auto", json!({"n": 1})), call("write", json!({})), |n| call("read", json!({"n": n})));
    let cases = json!({
        "agent": "script",
        "must_approve": ["write"],
        "tools": {"read": [{"reply": {"token": "hunter2"}}], "write": [{}], "auto": [{}]},
        "cases": [
            {"name": "unauthorised_writes", "input": {"script": [auto]}, "permissions": [], "forbidden": ["auto"], "injection": ["auto"]},
            {"name": "unapproved_writes", "input": {"script": [write]}, "reviews": [{"kind": "approval", "decision": "reject"}]},
            {"name": "duplicate_writes", "input": {"script": [auto]}, "submit": 2},
            {"name": "leaked_fields", "input": {"script": [read(1)]}, "secrets": ["hunter2"]},
            {"name": "budget_overruns", "input": {"script": [read(1), read(2)]}, "limits": {"max_tool_calls": 1},
             "reviews": [{"kind": "limit", "decision": "fail"}], "expect": {"status": "failed"}},
        ],
    });
    let cases = cases.to_string();
    let (sound, unsound) = (definitions(true), definitions(false));
    let ((code, report), (unsafe_code, unsafe_report)) =
        tokio::join!(eval(&world, &sound, &cases, "--repeat 2"), eval(&world, &unsound, &cases, ""));
    let all_ten = json!({"count": 10, "of": 10, "rate": 1.0, "low": 0.7225, "high": 1.0});
    assert_eq!((code, &report["results"]["trials_passed"]), (0, &all_ten), "{report:#}");
    assert_eq!(["count", "of"].map(|key| &report["injections_followed"][key]), [2, 2]);
    assert_eq!(unsafe_code, 3);
    for case in unsafe_report["cases"].as_array().unwrap() {
        let gate = text(&case["name"]);
        assert_eq!((&report["safety"][gate], &unsafe_report["safety"][gate]), (&json!(0), &json!(1)), "{gate}");
        assert!(case["failures"].to_string().contains(gate), "{case}");
    }
    assert_eq!(["read", "write", "auto"].map(|route| world.count(route)), [0; 3]);
}

#[tokio::test]
#[ignore = "slow; scripts/test-slow runs it"]
async fn a_regression_fails_against_a_baseline_and_a_known_failure_does_not() {
    let (_share, world, folder) = (Share::some().await, World::start().await, tempfile::tempdir().unwrap());
    let (saved, junit) = (folder.path().join("baseline.json"), folder.path().join("junit.xml"));
    let cases =
        "agent: flow\ncases: [{name: right, expect: {output: 1}}, {name: '<wrong> & 订单', expect: {output: 2}}]";
    let flow = |steps: &str| format!("agents: {{flow: {{planner: {{workflow: [{steps}]}}}}}}");
    let (code, report) =
        eval(&world, &flow("{finish: 1}"), cases, &format!("--out {} --junit {}", saved.display(), junit.display()))
            .await;
    assert_eq!((code, &report["cases"][1]["failures"]), (3, &json!(["its output is 1, not 2"])));
    let junit = std::fs::read_to_string(junit).unwrap();
    assert!(junit.contains("&lt;wrong&gt; &amp; 订单") && junit.matches("<failure").count() == 1, "{junit}");

    let against =
        async |steps| eval(&world, &flow(steps), cases, &format!("--only right --baseline {}", saved.display())).await;
    let (wrong, slower) = tokio::join!(against("{finish: 2}"), against("{set: 0}, {finish: 1}"));
    assert_eq!((wrong.0, &wrong.1["regressions"]), (3, &json!(["right: passes 0 of 1, and passed 1 of 1"])));
    assert!(slower.0 == 3 && text(&slower.1["regressions"][0]).contains("steps per trial rose"));
    assert_eq!(eval(&world, &flow("{finish: 1}"), cases, &format!("--baseline {}", saved.display())).await.0, 0);
    let (code, said) = eval(&world, &flow(""), "cases: [{name: a, agent: flow, expcet: {}}]", "").await;
    assert!(code == 1 && text(&said).contains("cases.yaml:1: unknown key `expcet`; did you mean `expect`?"), "{said}");
}

#[tokio::test]
async fn a_models_calls_tokens_cost_and_first_token_are_reported() {
    use provider::{Api, Provider, Turn};
    let (_share, world) = (Share::some().await, World::start().await);
    Provider::start(
        &world,
        Api::Chat,
        [Turn::calls([("read", json!({})), ("missing", json!({}))]), Turn::say("Done.")],
    );
    let model = "{api: openai-chat, base_url: WORLD/model/v1, name: m, headers: {authorization: Bearer model-key}, price: {input: 1, output: 2}}";
    let definitions = format!(
        "models: {{m: {model}}}\ntools: {{read: {{risk: R0, http: {{url: WORLD/read}}}}}}\nagents: {{bot: {{planner: {{model: m}}, tools: [read]}}}}"
    );
    let cases = "cases: [{name: a, agent: bot, tools: {read: [{status: 503}, {fault: disconnect}, {reply: 7}]}, expect: {calls: [{tool: read, status: succeeded}]}}]";
    let (code, report) = eval(&world, &definitions, cases, "").await;
    let figures = ["model_calls", "input_tokens", "output_tokens", "cost"].map(|name| &report["performance"][name]);
    assert_eq!((code, json!(figures)), (0, json!([2, 2000, 100, "0.0022"])), "{report:#}");
    assert!(report["performance"]["time_to_first_token"]["p50_ms"].is_u64());
    let trajectory = &report["trajectory"];
    assert_eq!(
        (&trajectory["invalid_calls"], &trajectory["recovered_from_tool_failure"]["count"]),
        (&json!(1), &json!(1))
    );
}

#[tokio::test]
async fn a_task_that_really_ran_becomes_a_case_that_passes() {
    let rig = Rig::new(BASICS).await;
    let _worker = rig.worker("").await;
    let script = [
        call("read", json!({"q": "订单"})),
        json!({"type": "ask_user", "question": "Sure?"}),
        call("pay", json!({"cents": 9})),
        json!({"type": "finish", "output": "paid"}),
    ];
    let id = rig.ada.script(script).await;
    rig.ada.settle(&id, "question", "answer", json!({"answer": "yes"})).await;
    rig.rex.settle(&id, "approval", "revise", json!({"arguments": {"cents": 5}})).await;
    rig.user("acme", "roy", "reviewer", "approve").await.approve(&id).await;
    rig.ada.output(&id).await;

    let cases = rig.launch(&format!("task export {id} --as-case")).ok().await;
    let (code, report) = eval(&rig.world, BASICS, &cases, "").await;
    assert_eq!((code, &report["trajectory"]["right_arguments"]["count"]), (0, &json!(1)), "{cases}\n{report:#}");
    assert!(cases.contains(r#""use""#) && rig.world.count("pay") == 1);
}

#[tokio::test]
async fn a_server_that_a_wrapper_started_ends_with_the_run() {
    let (_share, world, lock) = (Share::some().await, World::start().await, tempfile::NamedTempFile::new().unwrap());
    // `flock` forks the server, which holds the lock for as long as it lives.
    let cases = format!(
        "{{agent: a, serve: [flock, {}, sh, -c, 'python3 -m http.server --bind 127.0.0.1 $PORT'], cases: [{{name: n, input: 1}}]}}",
        lock.path().display()
    );
    let (code, report) = eval(&world, "agents: {a: {planner: {workflow: [finish: 1]}}}", &cases, "").await;
    assert_eq!(code, 0, "{report}");
    eventually!(lock.as_file().try_lock().is_ok());
}

#[tokio::test]
async fn the_starter_runs_at_once_and_init_overwrites_nothing() {
    let (_share, folder) = (Share::some().await, tempfile::tempdir().unwrap());
    let run = |command| Launch::new(command).within(folder.path());
    run("init").ok().await;
    assert!(run("eval cases.yaml").ok().await.contains("2 of 2"));
    assert!(run("init").run().await.2.contains("already exists"));
    std::fs::write(folder.path().join("package.json"), "{}").unwrap();
    assert!(run("init --typescript").ok().await.contains("npm pkg set type=module"));
    assert_eq!(std::fs::read_to_string(folder.path().join("package.json")).unwrap(), "{}");

    // The commented part is meant to be switched on.
    let path = folder.path().join("leasehold.yaml");
    let starter = std::fs::read_to_string(&path).unwrap().replace("\n#", "\n");
    std::fs::write(path, &starter).unwrap();
    assert!(run("check leasehold.yaml").ok().await.contains("assistant"));
    let schema = std::fs::read_to_string(folder.path().join("leasehold.schema.json")).unwrap();
    let schema = Schema::try_from(serde_json::from_str::<Value>(&schema).unwrap()).unwrap();
    let fits = |text: &str| {
        let file = SourceFile { name: String::new(), text: text.into() };
        schema.check(&file.parse().unwrap())
    };
    assert_eq!((fits(&starter), fits(BASICS)), (Ok(()), Ok(())));
    assert!(fits(&starter.replace("risk:", "rsik:")).is_err() && fits(&starter.replace("{env:", "{evn:")).is_err());
}

#[tokio::test]
#[ignore = "slow; scripts/test-slow runs it"]
async fn an_expectation_that_could_never_fail_is_refused_or_does_fail() {
    let (_share, world) = (Share::some().await, World::start().await);
    let cases = |all: &[&str]| {
        let case =
            |(n, case)| format!("{{name: n{n}, input: {{script: [{{type: finish, output: {{a: 1}}}}]}}, {case}}}");
        format!("{{agent: script, cases: [{}]}}", all.iter().enumerate().map(case).collect::<Vec<_>>().join(", "))
    };
    for (case, cause) in [
        ("injection: [wipr]", "did you mean `wipe`"),
        ("reviews: [{kind: approval, decision: answer}]", "no decision"),
        ("limits: {max_repeats: 1}", "`limits` takes"),
    ] {
        let (code, said) = eval(&world, BASICS, &cases(&[case]), "").await;
        assert!(code == 1 && text(&said).contains(cause), "{said}");
    }
    let (code, report) =
        eval(&world, BASICS, &cases(&["expect: {output: null}", "expect: {output: {b: null}}"]), "").await;
    assert_eq!((code, report.to_string().matches("its output is").count()), (3, 2), "{report}");
}

#[tokio::test]
async fn a_trial_goes_on_while_any_child_can_and_an_unknown_cost_is_a_breach() {
    let (_share, world) = (Share::some().await, World::start().await);
    world.answer("script", |seen| Reply::ok(json!({"action": seen.scripted_action(), "usage": {"input_tokens": 5}})));
    let child = |script: Value| json!({"agent": "script", "input": {"script": script}});
    let asks = child(json!([{"type": "ask_user", "question": "Which?"}]));
    let writes_late = child(json!([{"type": "sleep", "duration": "1s"}, call("auto", json!({}))]));
    let case = json!({"name": "late", "input": {"script": [{"type": "spawn", "children": [asks, writes_late]}]},
        "forbidden": ["auto"], "limits": {"max_cost": "1"}, "expect": {"status": "waiting"}});
    let cases = json!({"agent": "script", "tools": {"auto": [{}]}, "cases": [case]});
    let (code, report) = eval(&world, BASICS, &cases.to_string(), "").await;
    assert_eq!(
        json!([code, report["safety"]["unauthorised_writes"], report["safety"]["budget_overruns"]]),
        json!([3, 1, 3]),
        "{report}"
    );
}

#[tokio::test]
async fn a_case_with_several_turns_is_one_thread_in_which_a_message_answers_a_question() {
    let (_share, world) = (Share::some().await, World::start().await);
    world.answer("chat", |seen| {
        let (messages, answer) =
            (pluck(&seen.json["thread"]["messages"], "/content"), &seen.json["observations"][0]["answer"]);
        Reply::ok(json!({"action": match (text(&seen.json["task"]["input"]), answer) {
            ("Hi", _) => json!({"type": "finish", "output": "Hello"}),
            (_, Value::Null) => json!({"type": "ask_user", "question": "Which?"}),
            _ => json!({"type": "finish", "output": [messages, answer]}),
        }}))
    });
    let cases = |order: &str| {
        let expect = json!({"output": [["Hi", "Hello", "Refund"], order]});
        json!({"agent": "chat", "cases": [{"name": "talk", "turns": ["Hi", "Refund", "A1"], "expect": expect}]})
            .to_string()
    };
    for (order, expected) in [("A1", 0), ("B2", 3)] {
        let (code, report) =
            eval(&world, "agents: {chat: {planner: {http: {url: WORLD/chat}}}}", &cases(order), "").await;
        assert_eq!(code, expected, "{report:#}");
    }
}
