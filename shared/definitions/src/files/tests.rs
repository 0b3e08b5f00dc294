//! What `check` says about whole files.

use super::{
    draft::Draft,
    source::{FileProblem, SourceFile},
};
use crate::{catalog::Catalog, definition::Kind};

fn problems(text: &str) -> Vec<String> {
    let files = [SourceFile { name: "a.yaml".into(), text: text.into() }];
    let found = Draft::read(&files).and_then(Draft::check_offline).err().unwrap_or_default();
    found.iter().map(FileProblem::to_string).collect()
}

fn warnings(text: &str) -> Vec<String> {
    let files = [SourceFile { name: "a.yaml".into(), text: text.into() }];
    Draft::read(&files).and_then(Draft::check_offline).unwrap().into_iter().flat_map(|found| found.warnings).collect()
}

fn tool_with(more: &str) -> String {
    format!("tools: {{t: {{risk: R2, {more}}}}}").replace("HTTP", "http: {url: 'http://shop.test/'}")
}

fn setting(value: &str) -> String {
    format!("# 订单\nagents: {{a: {{planner: {{workflow: [{{set: {{n: {value}}}}}]}}}}}}")
}

#[test]
fn a_number_that_yaml_would_change_is_refused_or_warned_of() {
    let expected = "a.yaml:2: agents.a.planner.workflow.0.set.n: `01234` would become the number 1234.0; \
                    to keep it as it is, write \"01234\"";
    assert_eq!(problems(&setting("01234")), [expected]);
    assert_eq!(problems(&format!("\u{feff}x-zip: &zip 01234{}", setting("*zip").replace('#', " #"))), [expected]);
    for refused in ["-007", "+15551234567", "1234567890123456789012345678901234567890123", "0.12345678901234567890123"]
    {
        assert_eq!(problems(&setting(refused)).len(), 1, "{refused}");
    }
    for doubtful in ["1.10", "12e3", "0x1F", "2024_01"] {
        assert_eq!(warnings(&setting(doubtful)).len(), 1, "{doubtful}");
    }
    for sound in ["'01234'", "0", "0.5", "-7", "1.0", "123456789012345678901234567890", "2024-01-01"] {
        assert_eq!(warnings(&setting(sound)), [""; 0], "{sound}");
    }
    let header = problems(&tool_with("http: {url: 'http://shop.test/', headers: {X-Version: 1.10}}")).join("");
    assert!(header.contains("write \"1.10\""), "{header}");
    assert_eq!(warnings(&tool_with("HTTP, owner: 007, cost: 0.50, result: {max_bytes: 1_000}")), [""; 0]);
}

#[test]
fn a_file_may_hold_its_own_keys_and_several_documents() {
    let text = "x-read: &read {risk: R0, http: {url: 'http://shop.test/'}}\ntools: {t: {<<: *read, timeout: 3s}}\n---\n\
                ---\nagents:\n  a: {tools: [t], planner: {workflow: [{call: t}]}}\n";
    assert_eq!(problems(text), [""; 0]);
    assert!(problems(&text.replace("call: t", "call: u"))[0].starts_with("a.yaml:6: agents.a"));
    let twice = problems(&format!("{text}---\ntools: {{t: {{risk: R4}}}}"));
    assert_eq!(twice, ["a.yaml:8: tools.t: is also defined in a.yaml"]);
    assert!(problems("read: 1")[0].contains("unknown key `read`"));
}

#[test]
fn no_message_speaks_of_rust() {
    assert_eq!(
        problems("schedules:\n  nightly: daily"),
        ["a.yaml:2: expected keys with values for `schedules.nightly`"]
    );
    assert_eq!(problems("webhooks:\n  w:\n    url:\n    timeout: 1s"), ["a.yaml:3: `webhooks.w.url` is empty"]);
    let rust = regex::Regex::new(r"(?i)\b([uif](8|16|32|64|size)|nonzero|struct|enum|variant|deserializ\w+|option<|mapping|sequence|scalar|unit|field)\b").unwrap();
    let schema = super::source::json_schema();
    let kinds = [
        ("tools", "Tool"),
        ("agents", "Agent"),
        ("models", "Model"),
        ("schedules", "Schedule"),
        ("webhooks", "Webhook"),
    ];
    let mut texts = vec!["[1]".to_owned(), "tools: {a: {}, a: {}}".into(), "tools: [a]".into()];
    for value in
        ["", "~", "0", "-1", "1.5", "x", "[]", "[[1]]", "[~]", "{a: 1}", "{max_attempts: 0}", "!!int 1", ".inf"]
    {
        for (section, kind) in kinds {
            let keys = schema["definitions"][kind]["properties"].as_object().unwrap().keys();
            texts.extend(keys.map(|key| format!("{section}: {{a: {{{key}: {value} }}}}")));
        }
        let keys = schema["definitions"]["Tool"]["properties"].as_object().unwrap().keys();
        texts.extend(keys.map(|key| format!("mcp_servers: {{s: {{command: [s], import: {{{key}: {value} }}}}}}")));
    }
    let messages: std::collections::BTreeSet<_> = texts.iter().flat_map(|text| problems(text)).collect();
    assert!(messages.len() > 100);
    assert_eq!(messages.iter().filter(|message| rust.is_match(message)).collect::<Vec<_>>(), [""; 0]);
}

#[test]
fn what_can_never_work_is_refused() {
    let workflow = |step: &str| {
        let tool = tool_with("HTTP, parameters: {required: [id]}");
        format!("{tool}\nagents: {{a: {{tools: [t], planner: {{workflow: [{step}]}}}}}}")
    };
    for (text, expected) in [
        (tool_with("HTTP, result: {mask: ['items[].phone']}"), "is not a dotted path"),
        (
            "allowances: {d: {max: 1, window: 1d}}
tools: {t: {risk: R2, http: {url: 'http://a'}, mask: [card.number], draws: {d: {amount: '1', key: args.card}}}}"
                .into(),
            "reads a masked argument",
        ),
        (
            "agents: {a: {planner: {workflow: []}}}
schedules: {s: {agent: a, tenant: t, user: u, cron: '0 0 * * *', input: {$file: 0199a0b0-0000-7000-8000-000000000000}}}"
                .into(),
            "cannot name a file",
        ),
        (tool_with("HTTP, result: {keep: [a], schema: {required: [b]}}"), "which `keep` drops"),
        (tool_with("HTTP, result: {failed: response.is_error}"), "`response.is_error` does not exist"),
        (tool_with("HTTP, allow: call.key == ''"), "`call.key` does not exist"),
        (tool_with("HTTP, allow: \"'yes'\""), "neither true nor false"),
        (tool_with("HTTP, approval: {expires: 0s}"), "more than zero"),
        (tool_with("HTTP, business_key: call.idempotency_key"), "all calls would share it"),
        (tool_with("HTTP, business_key_scope: s"), "goes with `business_key`"),
        (workflow("{call: t, with: {di: 1}}"), "never fits"),
        (workflow("{set: 1, for_each: 3}"), "needs a list"),
        (setting("1") + "\nschedules: {s: {cron: 0 0 30 2 *, tenant: t, user: u, agent: a}}", "never comes"),
    ] {
        let found = problems(&text).join("\n");
        assert!(found.contains(expected), "{text}: {found}");
    }
}

#[test]
fn what_is_probably_not_meant_is_warned_of() {
    let text = "models: {m: {api: anthropic, name: n, params: {system: Be brief.}}}\n\
                agents: {a: {planner: {model: m, instructions: 'Help ${{ user }}.'}}}\n";
    let text = text.to_owned() + &tool_with("HTTP, parameters: {properties: {cents: {}}}, allow: args.cnets < 5");
    let expected = [
        "a.yaml:1: models.m.params.system: Leasehold sets this itself, so the value here is not sent",
        "a.yaml:3: tools.t.allow: `cnets` is not among the `parameters`; did you mean `cents`?",
        "a.yaml:2: agents.a.planner.instructions: is not a template, so `${{ … }}` in it is passed on as it is",
    ];
    assert_eq!(warnings(&text), expected);
}

#[test]
fn a_stored_definition_that_check_would_now_refuse_holds_up_no_other() {
    let mut catalog = Catalog::default();
    let stored = r#"{"risk": "R4", "result": {"mask": ["a[0]"]}}"#;
    assert!(catalog.push_stored(Kind::Tool, "old".parse().unwrap(), Some(stored)).is_none());
    let files = [SourceFile { name: "a.yaml".into(), text: setting("1") }];
    assert_eq!(Draft::read(&files).unwrap().plan(&catalog, &Default::default(), false).unwrap().len(), 1);
}

#[test]
fn an_unknown_key_has_a_line_and_a_suggestion() {
    let found = problems("tools:\n  t:\n    risk: R0\n    timeuot: 3s\n");
    assert_eq!(found, ["a.yaml:4: unknown key `timeuot`; did you mean `timeout`?"]);
}

#[test]
fn a_workflow_is_checked_by_line() {
    let text = "
tools: {get_order: {risk: R0, http: {url: 'http://shop.test/'}}}
agents:
  a:
    tools: [get_order]
    planner:
      workflow:
        - {id: one, call: get_ordr}
        - id: two
          set: ${{ steps.three }}
        - {id: three, set: '${{ item }}'}
";
    let expected = [
        "a.yaml:8: agents.a.planner.workflow.0.call: unknown tool `get_ordr`; did you mean `get_order`?",
        "a.yaml:10: agents.a.planner.workflow.1.set: the step `three` has not run yet: a step can read only earlier ones",
        "a.yaml:11: agents.a.planner.workflow.2.set: `item` does not exist here; a rule can read input, tenant, user, steps",
    ];
    assert_eq!(problems(text), expected);
    let broken = problems(&text.replace("steps.three", "1 +"));
    assert!(broken[0].starts_with("a.yaml:10: `1 +` is not a valid rule"), "{broken:?}");
}

#[test]
fn what_would_fail_every_time_is_found_before_it_runs() {
    let step = |step: &str| problems(&format!("agents: {{a: {{planner: {{workflow: [{step}]}}}}}}")).join("");
    assert_eq!(
        step("set: '${{ size(user.upperAscii()) + int(dyn(1)) + input.all(n, has(n.x) && n in [1]).size() }}'"),
        ""
    );
    assert!(step("set: '${{ sise(user) }}'").ends_with("unknown function `sise`"));
    assert!(step("set: '${{ user.upper() }}'").ends_with("unknown function `upper`"));
    assert!(step("sleep: soon").contains("\"soon\" is not a duration"));
    let url = problems(
        "tools: {t: {risk: R0, parameters: {properties: {id: {}}}, http: {url: 'http://shop.test/{tenant}/{idd}'}}}",
    );
    assert_eq!(url, ["a.yaml:1: tools.t.http.url: `idd` is not among the `parameters`; did you mean `id`?"]);
}

#[test]
fn each_risk_has_its_requirements() {
    let tool = |more: &str| problems(&format!("tools: {{t: {{http: {{url: 'http://shop.test/'}}, {more}}}}}")).join("");
    assert_eq!(tool("risk: R2"), "");
    assert!(tool("risk: R1").contains("R1 needs `permission`"));
    assert!(tool("risk: R3").contains("R3 needs `approval.permission`"));
    assert!(tool("risk: R3, approval: {permission: p, auto: true}").contains("is for R2 only"));
}

#[test]
fn a_key_pasted_in_place_of_a_secret_is_not_repeated() {
    let found = problems("models: {m: {api: anthropic, name: n, api_key: sk-live-123}}").join("");
    assert!(found.contains("{env: NAME}") && !found.contains("sk-live"), "{found}");
}

#[test]
fn a_file_as_windows_saves_it_reads_the_same() {
    let text =
        "\u{feff}# 订单\r\n\r\ntools:\r\n  a: &read {risk: R0, http: {url: 'http://shop.test/'}}\r\n  b: *read\r\n";
    assert_eq!(problems(text), [""; 0]);
}

#[test]
fn a_tool_may_be_applied_before_the_workflow_that_has_to_change_with_it() {
    let mut catalog = Catalog::default();
    let stored = r#"{"tools":["t"],"planner":{"workflow":[{"call":"t"}]}}"#;
    assert!(catalog.push_stored(Kind::Agent, "old".parse().unwrap(), Some(stored)).is_none());
    let tool = r#"{"risk":"R2","http":{"url":"http://shop.test/"}}"#;
    assert!(catalog.push_stored(Kind::Tool, "t".parse().unwrap(), Some(tool)).is_none());
    let files = [SourceFile { name: "a.yaml".into(), text: tool_with("HTTP, parameters: {required: [id]}") }];
    let plan = Draft::read(&files).unwrap().plan(&catalog, &Default::default(), false).unwrap();
    let warnings: Vec<_> = plan.into_iter().flat_map(|found| found.warnings).collect();
    assert!(warnings.join("\n").contains("agents.old.planner.workflow.0.with: never fits"), "{warnings:?}");
}
