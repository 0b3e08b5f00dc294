//! MCP tools: the real filesystem and git servers over stdio, and a stand-in over HTTP.

use rustix::process::Signal;

use crate::support::{
    descendants::{descendants, none_left_behind},
    mcp::{McpServer, REVISIONS},
    *,
};

/// Through the command, which is what asks the servers for their tools.
async fn apply(rig: &Rig, definitions: &str) -> Value {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, definitions.replace("WORLD", &rig.world.url)).unwrap();
    serde_json::from_str::<Value>(&rig.launch("apply --json").arg(file.path()).env("KEY", "mcp-key").ok().await)
        .unwrap()["items"]
        .take()
}

fn command_line(id: u32) -> String {
    std::fs::read_to_string(format!("/proc/{id}/cmdline")).unwrap_or_default()
}

#[tokio::test]
async fn the_filesystem_server_reads_and_writes_is_restarted_and_leaves_no_orphan() {
    let (rig, folder) = (Rig::new("").await, tempfile::tempdir().unwrap());
    let path = |name: &str| folder.path().join(name).display().to_string();
    std::fs::write(path("a.txt"), "磁盘已满").unwrap();
    let definitions = "
mcp_servers: {files: {command: [mcp-server-filesystem, FOLDER], import: {include: ['read_*'], risk: R0, retry: {initial: 10ms}}}}
tools: {save: {risk: R2, mcp: {server: files, tool: write_file}}}
agents: {script: {planner: {http: {url: WORLD/script}}, tools: [read_text_file, save]}}";
    let applied = pluck(&apply(&rig, &definitions.replace("FOLDER", &path(""))).await, "/name").to_string();
    assert!(applied.contains("read_multiple_files") && !applied.contains("move_file"), "{applied}");

    let (mut worker, _reaper) = (rig.worker("").await, rig.reaper().await);
    let read = |name| call("read_text_file", json!({"path": path(name)}));
    let id = rig
        .ada
        .script([
            read("a.txt"),
            read("missing"),
            call("save", json!({"path": 7})),
            call("save", json!({"path": path("b.txt"), "content": "ok"})),
        ])
        .await;
    let review = rig.ada.review(&id, "approval").await;
    assert!(!std::fs::exists(path("b.txt")).unwrap());
    let [server] = descendants(worker.id())[..] else { panic!("one server") };
    assert!(!std::fs::read_to_string(format!("/proc/{server}/environ")).unwrap().contains("LEASEHOLD"));
    send_signal(server, Signal::KILL).await;
    rig.ada.output(&rig.ada.script([read("a.txt")]).await).await;

    rig.ada.decide(&review, "approve", json!({})).await.expect(200);
    let observed = rig.ada.output(&id).await;
    assert_eq!(pluck(&observed, "/status"), json!(["succeeded", "failed", "invalid", "succeeded"]));
    assert_eq!(
        (&observed[0]["result"]["content"], std::fs::read_to_string(path("b.txt")).unwrap()),
        (&json!("磁盘已满"), "ok".into())
    );

    let bob = rig.user("other", "bob", "member", "").await;
    bob.output(&bob.script([read("a.txt")]).await).await;
    let servers = descendants(worker.id()).into_iter().filter(|id| command_line(*id).contains("filesystem"));
    assert_eq!(servers.count(), 2, "each tenant has its own");
    let gone = none_left_behind(&worker);
    worker.kill().await;
    gone.await;
}

#[tokio::test]
#[ignore = "slow; scripts/test-slow runs it"]
async fn the_git_server_commits_once_approved() {
    let (rig, folder) = (Rig::new("").await, tempfile::tempdir().unwrap());
    let git = async |words: &str| {
        String::from_utf8(
            tokio::process::Command::new("git")
                .current_dir(&folder)
                .args(words.split(' '))
                .output()
                .await
                .unwrap()
                .stdout,
        )
        .unwrap()
    };
    std::fs::write(folder.path().join("notes.txt"), "hello").unwrap();
    for words in ["init", "config user.name Test", "config user.email test@example.com", "add notes.txt"] {
        git(words).await;
    }
    let definitions = "
mcp_servers: {git: {command: [mcp-server-git], import: {include: [git_status], risk: R0}}}
tools: {commit: {risk: R2, mcp: {server: git, tool: git_commit}}}
agents: {script: {planner: {http: {url: WORLD/script}}, tools: [git_status, commit]}}";
    apply(&rig, definitions).await;

    let (mut worker, repository) = (rig.worker("").await, folder.path());
    let id = rig
        .ada
        .script([
            call("git_status", json!({"repo_path": repository})),
            call("commit", json!({"repo_path": repository, "message": "Add notes"})),
        ])
        .await;
    let review = rig.ada.review(&id, "approval").await;
    assert_eq!(git("log --format=%s").await, "");
    rig.ada.decide(&review, "approve", json!({})).await.expect(200);
    assert!(rig.ada.output(&id).await[0]["result"].to_string().contains("notes.txt"));
    assert_eq!(git("log --format=%s").await, "Add notes\n");
    let gone = none_left_behind(&worker);
    worker.terminate().await;
    gone.await;
}

#[tokio::test]
#[ignore = "slow; scripts/test-slow runs it"]
async fn a_server_that_is_slow_to_start_is_not_taken_for_an_older_one() {
    let (rig, folder) = (Rig::new("").await, tempfile::tempdir().unwrap());
    let definitions = "
mcp_servers:
  git: {command: [sh, -c, 'mkdir FOLDER/started && sleep 11; exec mcp-server-git'], import: {include: [git_status], risk: R0}}";
    let applied = apply(&rig, &definitions.replace("FOLDER", folder.path().to_str().unwrap())).await;
    assert!(pluck(&applied, "/name").to_string().contains("git_status"), "{applied}");
}

const OVER_HTTP: &str = "
mcp_servers:
  remote: {url: WORLD/mcp, headers: {Authorization: {env: KEY, prefix: 'Bearer '}}, import: {risk: R2, timeout: 3s, approval: {auto: true}}}
tools: {look: {risk: R0, mcp: {server: remote, tool: echo}, retry: {initial: 10ms}}}
agents: {script: {planner: {http: {url: WORLD/script}}, tools: [look, fail, hang, store.put]}}";

#[tokio::test]
async fn both_revisions_work_over_http_with_paged_lists_and_our_facts_in_meta() {
    for revision in REVISIONS {
        let rig = Rig::new("").await;
        let server = McpServer::start(&rig.world, revision);
        assert_eq!(
            pluck(&apply(&rig, OVER_HTTP).await, "/name"),
            json!(["remote", "echo", "fail", "hang", "look", "store.put", "script"])
        );
        let _worker = rig.launch("worker").env("KEY", "mcp-key").start().await;
        let exact: Value = serde_json::from_str(r#"{"n": 123456789012345678901234567890, "x": 1.10}"#).unwrap();
        let id =
            rig.ada.script([call("look", exact.clone()), call("fail", json!({})), call("store.put", json!({}))]).await;

        let observed = rig.ada.output(&id).await;
        assert_eq!(pluck(&observed, "/status"), json!(["succeeded", "failed", "succeeded"]), "{revision} {observed}");
        assert_eq!((&observed[0]["result"], &observed[1]["error"]["message"]), (&exact, &json!("no such thing")));
        let (put, meta) = (&rig.ada.calls(&id).await[2], &server.calls("store.put")[0]["_meta"]);
        assert_eq!(put["risk"], "R2", "the server's own hint counts for nothing");
        let facts =
            ["tenant", "user", "task", "call", "idempotency_key"].map(|name| &meta[format!("dev.leasehold/{name}")]);
        assert_eq!(json!(facts), json!(["acme", "ada", id, put["id"], put["idempotency_key"]]));
    }
}

#[tokio::test]
async fn a_call_that_hangs_times_out_is_marked_unknown_and_holds_up_no_other() {
    for revision in REVISIONS {
        let rig = Rig::new("").await;
        let server = McpServer::start(&rig.world, revision);
        apply(&rig, OVER_HTTP).await;
        let _fleet = (rig.launch("worker").env("KEY", "mcp-key").start().await, rig.reaper().await);
        let hung = rig.ada.script([call("hang", json!({}))]).await;
        eventually!(server.calls("hang").len() == 1);
        server.expire_session();

        let look = async || rig.ada.output(&rig.ada.script([call("look", json!({}))]).await).await[0]["status"].take();
        assert_eq!(look().await, "succeeded");
        rig.ada.review(&hung, "unknown_outcome").await;
        assert_eq!((look().await, server.calls("hang").len()), (json!("succeeded"), 1), "{revision}");
    }
}

#[tokio::test]
async fn a_write_that_is_turned_away_for_its_credentials_is_known_to_have_failed() {
    let rig = Rig::new("").await;
    McpServer::start(&rig.world, REVISIONS[0]);
    let definitions = "
mcp_servers: {remote: {url: WORLD/mcp, headers: {Authorization: {env: KEY, prefix: 'Bearer '}}}}
tools: {put: {risk: R2, approval: {auto: true}, mcp: {server: remote, tool: store.put}}}
agents: {script: {planner: {http: {url: WORLD/script}}, tools: [put]}}";
    apply(&rig, definitions).await;
    let _worker = rig.launch("worker").env("KEY", "mcp-key").start().await;
    let put = async || rig.ada.output(&rig.ada.script([call("put", json!({}))]).await).await[0].take();
    assert_eq!(put().await["status"], "succeeded");
    rig.world.answer("mcp", |_| Reply::raw(401, "text/plain", "the token has expired"));
    assert_eq!(put().await["error"]["code"], "mcp_unauthorized");
}
