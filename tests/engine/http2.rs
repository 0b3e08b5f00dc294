//! Writes through a real nginx, which limits the streams of an HTTP/2 connection and closes it after so many requests.

use tokio::process::{Child, Command};

use crate::support::*;

/// An nginx before the world's receiver, and a worker that trusts its certificate.
async fn behind_nginx(rig: &Rig, folder: &std::path::Path, requests_per_connection: usize) -> (Child, Process) {
    let certificate = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 1 -subj /CN=test -keyout key.pem \
                       -out cert.pem -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=critical,CA:FALSE";
    assert!(
        Command::new("openssl")
            .args(certificate.split_whitespace())
            .current_dir(folder)
            .output()
            .await
            .unwrap()
            .status
            .success()
    );
    let (port, world) = (free_port(), &rig.world.url);
    let scratch =
        ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"].map(|kind| format!("{kind}_temp_path {kind};")).concat();
    let settings = format!(
        "daemon off; master_process off; pid pid; events {{}} http {{ access_log off; {scratch} server {{
            listen 127.0.0.1:{port} ssl http2; ssl_certificate cert.pem; ssl_certificate_key key.pem; keepalive_requests {requests_per_connection};
            location / {{ proxy_pass {world}; proxy_set_header X-Protocol $server_protocol; proxy_next_upstream off; }}
        }} }}"
    );
    std::fs::write(folder.join("nginx.conf"), settings).unwrap();
    let nginx =
        start_server(Command::new("nginx").args(["-e", "error.log", "-c", "nginx.conf", "-p"]).arg(folder), port).await;
    rig.apply(&format!(
        "tools: {{auto: {{risk: R2, approval: {{auto: true}}, http: {{url: 'https://127.0.0.1:{port}/auto'}}, retry: {{initial: 10ms, max: 50ms, max_attempts: 99}}}}}}
agents: {{once: {{tools: [auto], planner: {{workflow: [{{call: auto}}]}}}}}}"
    ))
    .await;
    let certificate = folder.join("cert.pem");
    (nginx, rig.launch("worker").env("SSL_CERT_FILE", certificate.to_str().unwrap()).start().await)
}

#[tokio::test]
async fn a_request_that_http2_says_was_not_processed_needs_no_person_and_one_that_was_does() {
    let (rig, folder) = (Rig::alone("").await, tempfile::tempdir().unwrap());
    let ((mut nginx, _worker), _reaper) = (behind_nginx(&rig, folder.path(), 7).await, rig.reaper().await);
    rig.ada.submit_many(200, json!({"agent": "once"})).await;
    eventually!(rig.count("tasks WHERE status IN ('succeeded', 'in_review')").await == 200);
    let writes = rig.world.seen("auto");
    let keys: std::collections::HashSet<_> = writes.iter().map(Seen::key).collect();
    assert_eq!(rig.sql("SELECT body FROM reviews").await, [""; 0]);
    assert_eq!((writes.len(), keys.len(), writes[0].header("x-protocol")), (200, 200, "HTTP/2.0"));

    // Enough for nginx to have said that it is going away, while it still owes their replies.
    let _never = rig.world.hold("auto", |_| true);
    let ids = rig.ada.submit_many(20, json!({"agent": "once"})).await;
    rig.world.until_count("auto", 220).await;
    nginx.kill().await.unwrap();
    for id in ids {
        rig.ada.review(&id, "unknown_outcome").await;
    }
    rig.check().await;
}

#[tokio::test]
#[ignore = "slow; scripts/test-slow runs it"]
async fn no_request_waits_for_a_stream_while_others_take_long() {
    let (rig, folder) = (Rig::alone("").await, tempfile::tempdir().unwrap());
    let (_running, gate) = (behind_nginx(&rig, folder.path(), 10_000).await, rig.world.hold("auto", |_| true));
    // nginx allows a connection 128 streams.
    rig.ada.submit_many(150, json!({"agent": "once"})).await;
    rig.world.until_count("auto", 150).await;
    gate.open();
    rig.all_ended().await;
    assert_eq!((rig.count("tasks WHERE status = 'succeeded'").await, rig.world.count("auto")), (150, 150));
}
