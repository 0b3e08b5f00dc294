//! What `check` says about whole files.

use super::{
    file::{FileProblem, SourceFile},
    plan::Draft,
};

fn problems(text: &str) -> Vec<String> {
    let files = [SourceFile { name: "a.yaml".into(), text: text.into() }];
    let found = Draft::read(&files).and_then(Draft::check_offline).err().unwrap_or_default();
    found.iter().map(FileProblem::to_string).collect()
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
