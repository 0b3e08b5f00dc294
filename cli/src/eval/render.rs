//! A report for people, and for a CI server.

use anyhow::Result;
use leasehold_base::json;
use leasehold_wire::measures::Rate;
use quick_junit::{NonSuccessKind, TestCase, TestCaseStatus, TestSuite};
use serde::Deserialize;
use serde_json::Value;

use super::report::{CaseReport, Report};
use crate::output::{self, safe};

pub fn show(report: &Report) {
    let row = |case: &CaseReport| {
        [case.name.clone(), case.passed.to_string(), case.steps.to_string(), format!("{:.1}s", case.seconds)]
    };
    output::table(["CASE", "PASSED", "STEPS", "TIME"], report.cases.iter().map(row), "");
    let mut figures = json::to_value(report);
    figures["safety"]["injections_followed"] = figures["injections_followed"].take();
    for section in ["results", "trajectory", "safety", "performance"] {
        output::line(format_args!("\n{section}"));
        for (name, figure) in figures[section].as_object().into_iter().flatten() {
            output::line(format_args!("  {:<30}{}", name.replace('_', " "), describe(figure)));
        }
    }
    output::line("\nfigures, as `stats --by` gives them");
    // A trial has no forks or feedback, and the sections above have the others.
    let left_out = ["forked", "feedback", "succeeded", "recovered", "duration", "time in queue", "first token"];
    for (name, figure) in report.figures.in_words().into_iter().filter(|(name, _)| !left_out.contains(name)) {
        output::line(format_args!("  {name:<30}{figure}"));
    }
    if let Some(judged) = &report.model_labelled {
        output::line(format_args!(
            "\nmodel-labelled, by {}\n  {:<30}{}",
            judged.model,
            "meets its rubric",
            judged.meets_rubric.in_words()
        ));
        for label in judged.labels.iter().filter(|label| label.meets_rubric != Some(true)) {
            let verdict = if label.meets_rubric.is_some() { "not met" } else { "no verdict" };
            output::line(format_args!("  {verdict}: {}: {}", safe(&label.case), safe(&label.reason)));
        }
        (!judged.is_enough).then(|| output::line("  That is below the judge's `at_least`."));
    }
    for case in report.cases.iter().filter(|case| !case.failures.is_empty()) {
        output::line(format_args!("\nFAILED {}", safe(&case.name)));
        case.failures.iter().for_each(|failure| output::line(format_args!("  {}", safe(failure))));
    }
    report.regressions.iter().for_each(|what| output::line(format_args!("\nREGRESSION {}", safe(what))));
    output::line(if report.passed { "\nPassed." } else { "\nFailed." });
}

fn describe(figure: &Value) -> String {
    match figure {
        _ if figure.is_null() || figure["of"] == 0 => "-".into(),
        _ if figure["of"].is_number() => Rate::deserialize(figure).map(|rate| rate.in_words()).unwrap_or_default(),
        Value::Object(_) => {
            format!("p50 {} ms, p95 {} ms, p99 {} ms", figure["p50_ms"], figure["p95_ms"], figure["p99_ms"])
        }
        _ => json::text(figure).into(),
    }
}

pub fn junit(report: &Report) -> Result<String> {
    let test = |name: &str, failures: Vec<String>| {
        let mut status = if failures.is_empty() {
            TestCaseStatus::success()
        } else {
            TestCaseStatus::non_success(NonSuccessKind::Failure)
        };
        if !failures.is_empty() {
            status.set_message(safe(&failures.join("; ")));
        }
        TestCase::new(safe(name), status)
    };
    let (mut cases, mut gates) = (TestSuite::new("cases"), TestSuite::new("gates"));
    for case in &report.cases {
        let mut test = test(&case.name, case.failures.iter().cloned().collect());
        test.set_time(std::time::Duration::from_secs_f64(case.seconds.abs()));
        cases.add_test_case(test);
    }
    for (gate, count) in &report.safety {
        gates.add_test_case(test(
            &gate.to_string(),
            (*count > 0).then(|| format!("{count}, and the gate is 0")).into_iter().collect(),
        ));
    }
    if let Some(judged) = &report.model_labelled {
        let failure = (!judged.is_enough).then(|| format!("{} meet their rubric", judged.meets_rubric));
        gates.add_test_case(test("model-labelled rubrics", failure.into_iter().collect()));
    }
    gates.add_test_case(test("regressions", report.regressions.clone()));
    let mut file = quick_junit::Report::new("leasehold eval");
    Ok(file.add_test_suites([cases, gates]).to_string()?)
}
