//! Clients that ask too much, or too slowly, get a quick refusal and cost the others nothing.

use futures::{StreamExt, stream::FuturesUnordered};
use tokio::{
    io::{AsyncReadExt, AsyncWriteExt},
    net::TcpStream,
};

use crate::support::*;

async fn api(rig: &Rig, flags: &str) -> Process {
    rig.launch(&format!("api --listen 127.0.0.1:0 {flags}")).start().await
}

async fn begin(api: &Process, sent: &str) -> TcpStream {
    let mut stream = TcpStream::connect(api.url().trim_start_matches("http://")).await.unwrap();
    stream.write_all(sent.as_bytes()).await.unwrap();
    stream
}

async fn status_of(stream: &mut TcpStream) -> String {
    let mut line = [0; 12];
    tokio::time::timeout(PATIENCE, stream.read_exact(&mut line)).await.unwrap().unwrap();
    String::from_utf8_lossy(&line[9..]).into()
}

fn half_a_body(user: &User) -> String {
    format!("POST /v1/tasks HTTP/1.1\r\nhost: a\r\nauthorization: Bearer {}\r\ncontent-length: 99\r\n\r\n{{", user.key)
}

#[tokio::test]
async fn a_key_past_its_rate_gets_429_and_another_key_does_not() {
    let rig = Rig::new(BASICS).await;
    let api = api(&rig, "--rate-limit 1").await;
    let (ada, rex) = (rig.ada.at(api.url()), rig.rex.at(api.url()));
    let mut accepted = 0;
    let refused = eventually!({
        let answer = ada.post("/v1/tasks", json!({"agent": "script"})).await;
        accepted += usize::from(answer.status == 202);
        Some(answer).filter(|answer| answer.status != 202)
    });
    assert_eq!(refused.headers["retry-after"], "1");
    refused.refused(429, "rate_limited");
    assert_eq!(rig.count("tasks").await, accepted);
    rex.get("/v1/me").await;
    ada.get("/readyz").await;
    eventually!(ada.try_get("/v1/me").await.status == 200);
}

#[tokio::test]
async fn connections_are_bounded_for_each_key_and_in_all() {
    let rig = Rig::new(BASICS).await;
    let (api, id) = (api(&rig, "--max-connections 6").await, rig.ada.script([]).await);
    let stream = format!(
        "GET /v1/tasks/{id}/events HTTP/1.1\r\nhost: a\r\naccept: text/event-stream\r\nauthorization: Bearer {}\r\n\r\n",
        rig.ada.key
    );
    let (mut open, mut statuses) = (Vec::new(), Vec::new());
    for _ in 0..4 {
        open.push(begin(&api, &stream).await);
        statuses.push(status_of(open.last_mut().unwrap()).await);
    }
    assert_eq!(statuses, ["200", "200", "200", "429"]);
    let rex = rig.rex.at(api.url());
    rex.get("/v1/me").await;

    open.push(begin(&api, "").await);
    let admin = rig.admin.at(api.url());
    admin.try_get("/v1/me").await.refused(429, "too_many_connections");
    assert_eq!(admin.try_get("/healthz").await.status, 200);
    drop(open);
    eventually!(rig.ada.at(api.url()).try_get("/v1/me").await.status == 200);
}

#[tokio::test]
async fn requests_that_the_database_cannot_get_to_are_turned_away_with_nothing_done() {
    let rig = Rig::new(BASICS).await;
    let mut holder = rig.connect().await;
    sqlx::raw_sql("BEGIN; LOCK tasks").execute(&mut holder).await.unwrap();
    let submit = |_| rig.ada.post("/v1/tasks", json!({"agent": "script"}));
    let mut answers: FuturesUnordered<_> = (0..600).map(submit).collect();
    let mut refused = 0;
    while let Some(answer) = answers.next().await {
        refused += usize::from(answer.status == 429);
        match answer.status {
            429 if refused == 1 => {
                assert_eq!(answer.headers["retry-after"], "1");
                answer.refused(429, "busy");
                rig.ada.get("/healthz").await;
                sqlx::raw_sql("COMMIT").execute(&mut holder).await.unwrap();
            }
            status => assert!([202, 429, 503].contains(&status), "{status}"),
        }
    }
    assert!((1..=600 - 256).contains(&refused), "{refused} were refused");

    assert_eq!(submit(600).await.status, 202);
    let stored = rig.count("tasks").await;
    assert!((2..=601 - refused).contains(&stored), "{stored} are stored");
}

#[tokio::test]
async fn a_slow_client_gets_408_but_a_long_poll_is_not_slow() {
    let rig = Rig::new(BASICS).await;
    let (api, id) = (api(&rig, "--client-timeout 1s").await, rig.ada.script([]).await);
    for sent in ["", "GET /v1/me HTTP/1.1\r\nhost:", &half_a_body(&rig.ada)] {
        assert_eq!(status_of(&mut begin(&api, sent).await).await, "408", "{sent}");
    }
    assert_eq!(rig.ada.at(api.url()).get(&format!("/v1/tasks/{id}?wait=2s")).await["status"], "queued");
}

#[tokio::test]
async fn sigterm_stops_the_api_whatever_its_clients_do() {
    let rig = Rig::new(BASICS).await;
    let mut api = api(&rig, "--client-timeout 1h").await;
    let _stuck = [begin(&api, "GET /v1/me HT").await, begin(&api, &half_a_body(&rig.ada)).await];
    rig.ada.at(api.url()).get("/v1/me").await;
    api.terminate().await;
}

#[tokio::test]
async fn a_small_input_under_a_recursive_schema_is_refused_in_little_memory() {
    let group = |op| json!({"properties": {"op": {"const": op}, "of": {"items": {"$ref": "#/$defs/filter"}}}, "required": ["op", "of"]});
    let leaf = json!({"properties": {"field": {"type": "string"}}, "required": ["field"]});
    let schema = json!({"$defs": {"filter": {"anyOf": [group("and"), group("or"), group("not"), leaf]}}, "$ref": "#/$defs/filter"});
    let rig =
        Rig::new(&json!({"agents": {"a": {"planner": {"workflow": []}, "input_schema": schema}}}).to_string()).await;
    let nested = |field| (0..25).fold(json!({"field": field}), |inner, _| json!({"op": "and", "of": [inner]}));
    rig.ada.submit("a", nested(json!("name"))).await;
    rig.ada.post("/v1/tasks", json!({"agent": "a", "input": nested(json!(7))})).await.refused(422, "invalid_input");
    assert!(rig.api.peak_megabytes() < 128);
}
