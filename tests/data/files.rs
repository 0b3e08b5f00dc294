//! Who can see and name a file, how it reaches a tool, and how long it lasts.

use futures::{StreamExt, stream};

use super::*;

const SENDERS: &str = "
tools:
  raw: {risk: R2, http: {url: WORLD/raw, encoding: raw}, retry: {initial: 50ms, max_attempts: 2}}
  form: {risk: R2, http: {url: WORLD/form, encoding: multipart}, approval: {auto: true}}
agents:
  script: {planner: {http: {url: WORLD/script}}, tools: [read, raw, form], spawns: [script]}
";

fn lines(count: usize) -> String {
    (0..count).map(|n| format!("line {n}\n")).collect()
}

#[tokio::test]
async fn a_file_is_for_those_who_see_its_task_and_a_planner_can_name_only_its_own() {
    let rig = Rig::new(BASICS).await;
    rig.apply(SENDERS).await;
    let (_worker, bob) = (rig.worker("").await, rig.user("acme", "bob", "member", "").await);
    let page = rig.ada.upload("..%2F%22%E7%99%BA.html", "text/html", "<script>alert(1)</script>").await;
    assert_eq!((rig.rex.download(&page).await, bob.download(&page).await), (None, None));
    bob.post("/v1/tasks", json!({"agent": "script", "input": page})).await.refused(422, "unknown_file");
    bob.post("/v1/threads/t/messages", json!({"agent": "script", "content": [page]}))
        .await
        .refused(422, "unknown_file");
    let bobs = bob.script([wait_for_signal()]).await;
    bob.post(&format!("/v1/tasks/{bobs}/signals/go"), page.clone()).await.refused(422, "unknown_file");
    assert_eq!(bob.task(&bobs).await["pending_signals"], json!([]));

    let id = rig.ada.submit("script", json!({"script": [], "page": page})).await;
    assert!(rig.rex.download(&page).await.is_some() && bob.download(&page).await.is_none());
    let headers = rig.ada.try_get(&format!("/v1/files/{}", text(&page["$file"]))).await.headers;
    assert_eq!(
        headers["content-disposition"],
        "attachment; filename=\"__.html\"; filename*=UTF-8''%22%E7%99%BA%2Ehtml"
    );
    assert!(headers["content-security-policy"].to_str().unwrap().contains("sandbox"));
    assert!(headers["x-content-type-options"] == "nosniff" && headers["content-type"] == "text/html");
    rig.ada.output(&id).await;

    // Not even another task of her own, nor by way of a child or of a tool that names it.
    let named = page.clone();
    rig.world.answer("read", move |_| Reply::ok(named.clone()));
    rig.world.answer("script", move |seen| {
        let child =
            json!({"type": "spawn", "children": [{"agent": "script", "input": {"is_child": true, "page": page}}]});
        let mut request = seen.json.clone();
        let mut script = vec![
            call("read", json!({})),
            call("form", json!({"f": page})),
            call("leasehold.read_file", json!({"file": page})),
        ];
        script.extend(request["task"]["input"]["is_child"].is_null().then_some(child));
        request["task"]["input"] = json!({"script": script});
        Reply::ok(json!({"action": Seen::scripted_action_of(&request), "log_append": request["observations"]}))
    });
    let seen = rig.ada.output(&rig.ada.script([]).await).await;
    for seen in [&seen, &seen[3]["output"]] {
        assert_eq!([&seen[1]["error"]["code"], &seen[2]["error"]["code"]], ["unknown_file"; 2], "{seen}");
    }
    assert_eq!(rig.world.count("form"), 0);
}

#[tokio::test]
async fn a_tool_gets_exactly_the_bytes_that_were_approved_or_no_whole_request() {
    let rig = Rig::new(BASICS).await;
    rig.apply(SENDERS).await;
    let (_worker, content) = (rig.worker("").await, lines(200_000));
    let (file, empty) =
        (rig.ada.upload("a.csv", "text/csv", content.clone()).await, rig.ada.upload("e", "a/b", "").await);
    let arguments = json!({"pages": [file, empty], "note": "a\r\n--b", "meta": {"n": 1}, "none": null});
    assert_eq!(rig.ada.observe("form", arguments).await["status"], "succeeded");
    let form = rig.world.seen("form").remove(0);
    let boundary = form.header("content-type").split_once("boundary=").unwrap().1;
    let parts: Vec<_> = form.text.split(&format!("--{boundary}")).filter_map(|it| it.split_once("\r\n\r\n")).collect();
    assert!(parts[0].0.contains(r#"name="pages"; filename="a.csv""#) && parts[0].0.contains("text/csv"));
    assert!(parts.iter().map(|it| it.1.strip_suffix("\r\n").unwrap()).eq([&*content, "", "a\r\n--b", r#"{"n":1}"#]));
    assert_eq!(form.header("content-length"), form.text.len().to_string());

    // A reviewer may put a file of their own in its place, which the owner then sees.
    let (id, other) =
        (rig.ada.script([call("raw", json!({"file": file}))]).await, rig.rex.upload("b", "text/x-b", "other").await);
    rig.rex.settle(&id, "approval", "revise", json!({"arguments": {"file": other}})).await;
    rig.admin.approve(&id).await;
    rig.ada.output(&id).await;
    let raw = rig.world.seen("raw").remove(0);
    assert_eq!((&*raw.text, raw.header("content-type")), ("other", "text/x-b"));
    assert_eq!(rig.ada.download(&other).await.unwrap(), b"other");

    let small = rig.ada.upload("c", "text/plain", "pay 1").await;
    let id = rig.ada.script([call("raw", json!({"file": small}))]).await;
    rig.rex.review(&id, "approval").await;
    let changed = "UPDATE file_parts SET bytes = set_byte(bytes, 4, get_byte(bytes, 4) # 8) WHERE file_id";
    rig.sql(&format!("{changed} = '{}'", text(&small["$file"]))).await;
    rig.rex.approve(&id).await;
    assert_eq!(rig.rex.review(&id, "dead_letter").await["reason"]["code"], "file_unreadable");
    assert_eq!(rig.world.count("raw"), 1);
}

#[tokio::test]
async fn a_file_lasts_while_any_task_has_it_and_a_broken_upload_leaves_nothing() {
    let (mut rig, folder) = (Rig::new(BASICS).await, tempfile::tempdir().unwrap());
    let in_postgres = rig.ada.upload("a", "text/plain", "first").await;
    rig.restart_with("LEASEHOLD_FILES_URL", &format!("file://{}", folder.path().display())).await;
    let objects = || {
        std::fs::read_dir(folder.path()).unwrap().flat_map(|it| std::fs::read_dir(it.unwrap().path())).flatten().count()
    };
    let (_fleet, file) = (rig.fleet(1, "").await, rig.ada.upload("b", "text/plain", lines(100_000)).await);
    let child = json!({"agent": "script", "input": {"script": [], "files": [file, in_postgres]}});
    let id = rig.ada.script([json!({"type": "spawn", "children": [child]})]).await;
    let child = text(&rig.ada.output(&id).await[0]["task_id"]).to_owned();
    let fork = text(&rig.ada.act(&id, "fork").await.expect(202)["id"]).to_owned();
    rig.ada.output(&fork).await;
    for id in [id, child, fork] {
        assert_eq!(pluck(&rig.ada.get(&format!("/v1/tasks/{id}/files")).await["items"], "/name"), json!(["a", "b"]));
        assert!(rig.ada.download(&file).await.unwrap() == lines(100_000).as_bytes() && objects() == 2);
        assert_eq!(rig.ada.download(&in_postgres).await.unwrap(), b"first");
        rig.ada.send("DELETE", &format!("/v1/tasks/{id}"), &[], "").await.expect(204);
    }
    assert_eq!((rig.count("files").await, rig.count("file_parts").await, objects()), (0, 0, 0));

    let endless = stream::iter([Ok::<_, std::io::Error>(lines(200_000))]).chain(stream::pending());
    let request = reqwest::Client::new().post(format!("{}/v1/files", rig.ada.url)).bearer_auth(&rig.ada.key);
    let upload = tokio::spawn(request.body(reqwest::Body::wrap_stream(endless)).send());
    eventually!(objects() == 2);
    rig.api.kill().await;
    assert!(upload.await.unwrap().is_err());
    // What a kill in the middle of writing a part leaves.
    let parts = std::fs::read_dir(folder.path()).unwrap().next().unwrap().unwrap().path();
    std::fs::write(parts.join("2#1"), "half a part").unwrap();
    assert_eq!(rig.count("files WHERE info IS NULL AND expires_at < now() + interval '11 minutes'").await, 1);
    rig.sql("UPDATE files SET expires_at = now()").await;
    eventually!(rig.count("files").await == 0);
    assert_eq!(std::fs::read_dir(folder.path()).unwrap().count(), 0);
}

#[tokio::test]
async fn a_thread_s_token_reaches_only_what_it_brought_and_what_is_said() {
    let rig = start().await;
    let (_worker, private) = (rig.worker("").await, rig.ada.upload("a", "text/plain", "hers").await);
    let token = rig.ada.post("/v1/threads/t/tokens", json!({"agent": "echo"})).await.expect(201);
    let browser = User::new(rig.api.url(), text(&token["token"]).into());
    browser.post("/v1/threads/t/messages", json!({"content": [private]})).await.refused(422, "unknown_file");
    assert_eq!(browser.download(&private).await, None);
    let own = browser.upload("b", "text/plain", "mine").await;
    let turn =
        browser.post("/v1/threads/t/messages", json!({"content": [{"type": "file", "file": own}]})).await.expect(202);
    assert_eq!(rig.ada.output(text(&turn["task_id"])).await, json!({"text": "", "files": [own]}));
    rig.ada.post("/v1/threads/t/messages", json!({"content": [private]})).await.expect(202);
    assert_eq!(browser.get("/v1/threads/t/messages").await["items"][2]["files"], json!([private]));
    assert_eq!(browser.download(&private).await.unwrap(), b"hers");
    rig.ada.send("DELETE", "/v1/threads/t", &[], "").await.expect(204);
    assert_eq!(rig.count("files").await, 0);
}

#[tokio::test]
#[ignore = "slow; scripts/test-slow runs it"]
async fn the_largest_file_goes_in_and_out_in_constant_memory_and_a_larger_one_is_refused() {
    let rig = Rig::alone(BASICS).await;
    rig.apply(SENDERS).await;
    let worker = rig.worker("").await;
    rig.world.answer("form", |seen| Reply::raw(200, "application/zip", seen.text[..200 << 20].to_owned()));
    rig.ada.observe("read", json!({})).await;
    let before = [rig.api.peak_megabytes(), worker.peak_megabytes()];
    let megabytes = |count| {
        reqwest::Body::wrap_stream(stream::repeat_with(|| Ok::<_, std::io::Error>(vec![b'x'; 1 << 20])).take(count))
    };
    let file = rig.ada.upload("large", "application/zip", megabytes(256)).await;
    assert_eq!(rig.ada.download(&file).await.unwrap().len(), 256 << 20);
    let result = rig.ada.observe("form", json!({"file": file})).await["result"].take();
    assert_eq!(rig.ada.download(&result).await.unwrap().len(), 200 << 20);
    let after = [rig.api.peak_megabytes(), worker.peak_megabytes()];
    assert!(after[0] < before[0] + 40 && after[1] < before[1] + 40, "{before:?} {after:?}");
    rig.ada.send("POST", "/v1/files", &[], megabytes(257)).await.refused(413, "file_too_large");
    assert_eq!(rig.count("files").await, 2);
}

#[tokio::test]
async fn a_download_that_is_refused_leaves_what_its_path_held() {
    let (rig, kept) = (Rig::new(BASICS).await, tempfile::NamedTempFile::new().unwrap());
    let file = rig.admin.upload("a", "text/plain", "first").await;
    let download = || rig.launch(&format!("file download {} --output", text(&file["$file"]))).arg(kept.path());
    download().ok().await;
    rig.sql("DELETE FROM file_parts").await;
    assert_eq!((download().run().await.0, std::fs::read(kept.path()).unwrap()), (1, b"first".into()));
}
