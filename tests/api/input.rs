//! Files as people really save them, and input that is far too large.

use leasehold_base::json;
use rustix::process::{Pid, Resource, Rlimit, prlimit};

use crate::support::*;

const CLEAN: &str = "agents:
  greet:
    planner:
      workflow:
        - {id: one, set: '你好, ${{ input.name }}'}
        - {id: two, set: '你好, ${{ input.name }}'}
        - finish: ${{ [steps.one, steps.two] }}
";

#[tokio::test]
async fn definitions_and_input_mean_the_same_however_they_were_saved() {
    let (rig, folder) = (Rig::new(CLEAN).await, tempfile::tempdir().unwrap());
    let _fleet = rig.fleet(1, "").await;
    let with_anchor =
        CLEAN.replacen("set: ", "set: &hello ", 1).replace("two, set: '你好, ${{ input.name }}'", "two, set: *hello");
    let habits: [fn(&str) -> String; 4] = [
        |text| format!("\u{feff}{text}"),
        |text| text.replace('\n', "\r\n"),
        |text| format!("\n\n{}\n\n", text.replace('\n', "  \n\n")),
        |text| text.trim_end().into(),
    ];
    let (definitions, input) = (folder.path().join("定义 1.yaml"), folder.path().join("input.json"));
    let commented = format!("---\n# 问候\n{}", CLEAN.replace('\n', " # why\n"));
    for (habit, text) in habits.iter().flat_map(|habit| [CLEAN, &with_anchor, &commented].map(|text| (habit, text))) {
        std::fs::write(&definitions, habit(text)).unwrap();
        std::fs::write(&input, habit("{\n\"name\": \"世界\"\n}\n")).unwrap();
        rig.launch("apply").arg(&definitions).ok().await;
        let task =
            rig.launch("task submit greet --wait --json --input").arg(format!("@{}", input.display())).ok().await;
        let task: Value = serde_json::from_str(&task).unwrap();
        assert_eq!(
            json!([task["agent_version"], task["output"]]),
            json!([1, ["你好, 世界", "你好, 世界"]]),
            "{:?}",
            habit(text)
        );
    }

    let tools: String = (0..200).map(|n| format!("  tool{n}: *same\n")).collect();
    rig.apply(&format!("tools:\n  first: &same {{risk: R4}}\n{tools}")).await;

    let utf_16: Vec<_> = format!("\u{feff}{CLEAN}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    for (bytes, cause) in [
        (utf_16, "UTF-8"),
        (CLEAN.replace("  greet", "\tgreet").into(), "tab"),
        (CLEAN.repeat(2).into(), "duplicate"),
        (format!("{CLEAN}    max_lost_leases: '5'").into(), ":8: expected a whole number"),
        (format!("{CLEAN}    max_lost_leases: 1,000").into(), ":8: expected a whole number"),
    ] {
        std::fs::write(&definitions, bytes).unwrap();
        let (code, _, said) = rig.launch("check").arg(&definitions).run().await;
        assert!(code == 1 && said.contains(cause), "{said}");
    }
}

/// A process that tried to expand any of these would be killed for its memory.
fn cap_memory(process: &Process) {
    let cap = Some((process.status("VmData").parse::<u64>().unwrap() << 10) + (512 << 20));
    prlimit(Pid::from_raw(process.id() as i32), Resource::Data, Rlimit { current: cap, maximum: cap }).unwrap();
}

#[tokio::test]
#[ignore = "slow; scripts/test-slow runs it"]
async fn bombs_are_refused_under_a_memory_cap() {
    let mut rig = Rig::new(BASICS).await;
    let mut worker = rig.worker("").await;
    [&rig.api, &worker].into_iter().for_each(cap_memory);
    let setting = |value: &str| format!("agents: {{bomb: {{planner: {{workflow: [{{set: {value}}}]}}}}}}");
    let aliases: String = (1..12).map(|n| format!(", &a{n} [{}]", format!("*a{},", n - 1).repeat(9))).collect();
    let long_aliases = format!("[&a '{}'{}]", "x".repeat(500_000), ",*a".repeat(5000));
    for (value, cause) in [
        (format!("[&a0 lol{aliases}]"), "limit"),
        (long_aliases, "limit"),
        (format!("{}{}", "[".repeat(100_000), "]".repeat(100_000)), "limit"),
        (format!("'${{{{ {}1{} }}}}'", "(".repeat(2000), ")".repeat(2000)), "not a valid rule"),
        (format!("'${{{{ 1{} }}}}'", "+1".repeat(2000)), "not a valid rule"),
        (format!("'${{{{ 1{} }}}}'", " ".repeat(5000) + "+1"), "4096 bytes"),
    ] {
        let files = json!({"files": [{"name": "bomb.yaml", "text": setting(&value)}]});
        let refusal = rig.admin.send("PUT", "/v1/definitions", &[], files.to_string()).await.expect(422);
        assert!(refusal.to_string().contains(cause), "{}", json::cut(&refusal.to_string(), 500));
    }

    let input = json!({"rows": vec![0; 100_000], "text": "a".repeat(500_000)});
    for rule in ["input.rows.map(row, input.text + input.text)", "input.rows.all(a, input.rows.all(b, a == b))"] {
        rig.apply(&setting(&format!("'${{{{ {rule} }}}}'"))).await;
        let task = rig.ada.until(&rig.ada.submit("bomb", input.clone()).await, "failed").await;
        assert!(text(&task["reason"]["message"]).contains("too costly"));
    }
    rig.api.assert_sound();
    worker.assert_sound();
}
