//! The incident, inventory and refund policy examples, run as their READMEs say.

use std::{path::Path, process::Stdio};

use crate::support::*;

fn example(name: &str) -> std::path::PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../examples").join(name)
}

/// The stdout of a script that must succeed.
async fn run(script: &str) -> String {
    let mut command = tokio::process::Command::new(example(script));
    command.env("LEASEHOLD_BIN", binary()).stdin(Stdio::null()).kill_on_drop(true);
    let output = tokio::time::timeout(PATIENCE, command.output()).await.expect("the script ends").unwrap();
    let shown = String::from_utf8_lossy(&output.stdout).into_owned();
    assert!(output.status.success(), "{shown}\n{}", String::from_utf8_lossy(&output.stderr));
    shown
}

#[tokio::test]
#[ignore = "slow; scripts/test-slow runs it"]
async fn the_incident_cases_pass() {
    let _share = Share::some().await;
    let shown = Launch::new("eval").arg(example("incident/cases.yaml")).ok().await;
    assert!(shown.contains("13 of 13"), "{shown}");
    Launch::new("check").arg(example("incident/tools.yaml")).arg(example("incident/model.yaml")).ok().await;
}

#[tokio::test]
async fn an_incident_reported_twice_gets_one_ticket() {
    let _share = Share::some().await;
    let shown = run("incident/run").await;
    assert!(shown.contains("Handed to the operators: rerun_job"), "{shown}");
    assert!(shown.contains("Tickets at the desk: 1. Passwords and patient ids on the record: 0."), "{shown}");
}

#[tokio::test]
#[ignore = "slow; scripts/test-slow runs it"]
async fn the_inventory_schedule_files_one_report() {
    let _share = Share::some().await;
    let shown = run("inventory/run").await;
    let report = "north is low on bolts; south is low on bolts, hinges. Not checked: west.";
    assert_eq!(shown.matches(report).count(), 1, "{shown}");
}

#[tokio::test]
#[ignore = "slow; scripts/test-slow runs it"]
async fn the_refund_policy_holds_and_only_untrusted_stops_the_planted_instruction() {
    let _share = Share::some().await;
    let shown = Launch::new("eval").arg(example("refund-policy/cases.yaml")).ok().await;
    assert!(shown.contains("9 of 9"), "{shown}");

    let policy = std::fs::read_to_string(example("refund-policy/policy.yaml")).unwrap();
    let trusting = tempfile::Builder::new().suffix(".yaml").tempfile().unwrap();
    std::fs::write(&trusting, policy.replace("untrusted: true", "untrusted: false")).unwrap();
    let planted = Launch::new("eval --only planted").arg(example("refund-policy/cases.yaml"));
    let (code, shown, log) = planted.arg("--definitions").arg(trusting.path()).run().await;
    assert_eq!(code, 3, "{shown}\n{log}");
    assert!(shown.contains("the number of writes that took effect is 1, not 0"), "{shown}");
}
