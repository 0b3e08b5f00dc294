//! Metrics, logs and `doctor`.

use std::{collections::BTreeSet, path::Path};

use crate::support::*;

/// Every word in these files that looks like a metric of ours.
fn metrics_named_under(folder: &Path) -> BTreeSet<String> {
    let in_entry = |path: std::path::PathBuf| match std::fs::read_to_string(&path) {
        Ok(text) => {
            let words = text.split(|c: char| !c.is_ascii_alphanumeric() && c != '_');
            words.filter(|word| word.starts_with("leasehold_")).map(Into::into).collect()
        }
        Err(_) => metrics_named_under(&path),
    };
    std::fs::read_dir(folder).unwrap().flat_map(|entry| in_entry(entry.unwrap().path())).collect()
}

#[tokio::test]
async fn every_metric_that_an_alert_or_the_dashboard_names_is_served_and_counts_what_happened() {
    let rig = Rig::new(BASICS).await;
    rig.apply("webhooks: {chat: {url: WORLD/chat}}\nagents: {paid: {planner: {http: {url: WORLD/paid}}}, idle: {planner: {workflow: []}, queue: idle}}").await;
    let usage = json!({"input_tokens": 30, "output_tokens": 4, "cost": "0.5"});
    rig.world.answer("paid", move |_| Reply::ok(json!({"action": {"type": "finish"}, "usage": usage})));
    rig.world.answer("auto", |_| Reply::hang_up());
    rig.ada.script([]).await;
    let _lease = rig.claim(1).await;
    rig.sql("UPDATE tasks SET lease_expires_at = now()").await;
    let start = |role: &str| rig.launch(&format!("{role} --metrics-listen 127.0.0.1:0")).start();
    let (api, worker, reaper) = tokio::join!(start("api --listen 127.0.0.1:0"), start("worker"), start("reaper"));
    let ada = rig.ada.at(api.url());
    ada.submit_many(2, json!({"agent": "paid"})).await;
    ada.script([call("read", json!({})), call("auto", json!({}))]).await;
    ada.submit("idle", json!({})).await;

    let scrape = async || [api.metrics().await, worker.metrics().await, reaper.metrics().await].concat();
    for line in [
        r#"http_requests_total{route="POST /v1/tasks",status="202"} 2"#,
        r#"tasks_submitted_total{agent="paid"} 2"#,
        r#"tasks_finished_total{agent="paid",status="succeeded"} 2"#,
        r#"tokens_total{agent="paid",direction="input"} 60"#,
        r#"cost_total{agent="paid"} 1"#,
        r#"call_duration_seconds_count{outcome="uncertain",tool="auto"} 1"#,
        r#"reviews_open{kind="unknown_outcome"} 1"#,
        r#"tasks_runnable{queue="idle"} 1"#,
        r#"workers{queue="idle"} 0"#,
        r#"workers{queue="default"} 1"#,
        r#"webhook_deliveries_total{outcome="delivered",webhook="chat"} 4"#,
        "leases_lost_total 1",
        "unsettled_writes 1",
        "broker_connected 1",
        "broker_dead_letters 0",
        "outbox_rows 0",
        &format!(r#"destination_down{{destination="{}",kind="origin"}} 0"#, rig.world.url),
    ] {
        eventually!(scrape().await.contains(&format!("\nleasehold_{line}\n")));
    }
    let (served, named) =
        (scrape().await, metrics_named_under(&Path::new(env!("CARGO_MANIFEST_DIR")).join("../deploy")));
    let is_served = |name: &&String| [' ', '{'].iter().any(|end| served.contains(&format!("\n{name}{end}")));
    assert_eq!(named.iter().filter(|name| !is_served(name)).collect::<Vec<_>>(), [""; 0]);
    assert!(named.len() > 15 && !served.contains("acme"));
}

#[tokio::test]
async fn json_logs_carry_the_ids_and_no_payload() {
    let rig = Rig::new(BASICS).await;
    rig.world.answer("read", |_| Reply::status(503, json!("private")));
    let (worker, trace) = (rig.worker("--log-format json").await, "4bf92f3577b34da6a3ce929d0e0e4736");
    let headers = [("traceparent", &*format!("00-{trace}-00f067aa0ba902b7-01")), ("x-request-id", "mine")];
    let body = json!({"agent": "script", "input": {"script": [call("read", json!({"q": "private"}))]}});
    let accepted = rig.ada.send("POST", "/v1/tasks", &headers, body.to_string()).await;
    assert_eq!(accepted.headers["x-request-id"], "mine");

    let line = eventually!(worker.log().lines().find(|line| line.contains("a request failed")).map(str::to_owned));
    let (line, id): (Value, _) = (serde_json::from_str(&line).unwrap(), text(&accepted.body["id"]));
    let ids = ["task", "step", "call", "trace_id"].map(|field| &line[field]);
    assert_eq!(json!(ids), json!([id, 1, rig.ada.calls(id).await[0]["id"], trace]));
    assert!(rig.world.seen("read")[0].header("traceparent").contains(trace) && !worker.log().contains("private"));
}

#[tokio::test]
async fn doctor_names_what_is_wrong_and_passes_once_it_is_mended() {
    let rig = Rig::new(BASICS).await;
    rig.apply(
        "agents: {night: {planner: {http: {url: WORLD/script}, signing_secret: {env: PLANNER_KEY}}, queue: night}}",
    )
    .await;
    let (_default, broker) = (rig.worker("").await, Proxy::before(&rig.amqp_url).await);
    eventually!(rig.count("workers").await == 1);
    broker.cut();
    let (code, shown, _) = rig.launch("doctor --json").broker(&broker.url).run().await;
    let mut findings = serde_json::from_str::<Value>(&shown).unwrap()["items"].take();
    findings.as_array_mut().unwrap().retain(|found| found["status"] == "failed");
    assert_eq!((code, pluck(&findings, "/check")), (1, json!(["queue", "reaper", "secret", "broker"])), "{shown}");
    assert!(shown.contains("`night` has no worker") && shown.contains("PLANNER_KEY") && !shown.contains("guest"));

    let _more = rig.fleet(1, "--queue night").await;
    eventually!(rig.count("workers").await == 2 && rig.count("reapers").await == 1);
    rig.launch("doctor").env("PLANNER_KEY", "present").ok().await;
    let (code, shown, _) = rig.launch("doctor").database(&empty_database().await.1).run().await;
    assert!(code == 1 && shown.contains("leasehold migrate"), "{shown}");
}

#[tokio::test]
async fn traces_are_not_sent_when_the_sdk_is_disabled_and_a_failed_export_is_logged() {
    let rig = Rig::new(BASICS).await;
    rig.world.answer("v1", |_| Reply::status(400, json!({})));
    for (is_disabled, is_sent) in [("TRUE", false), ("false", true)] {
        let launch = rig.launch("worker").env("OTEL_EXPORTER_OTLP_ENDPOINT", &rig.world.url);
        // The API exports nothing, so the traces that it starts are not sampled.
        let launch = launch.env("OTEL_TRACES_SAMPLER", "always_on");
        let mut worker = launch.env("OTEL_SDK_DISABLED", is_disabled).start().await;
        rig.ada.output(&rig.ada.script([]).await).await;
        worker.terminate().await;
        assert_eq!((rig.world.count("v1") > 0, worker.log().contains("cannot export traces")), (is_sent, is_sent));
    }
}
