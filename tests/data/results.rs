//! Results that become files.

use super::*;

#[tokio::test]
async fn a_large_result_is_kept_whole_after_shaping_and_can_be_paged_and_searched() {
    let rig = Rig::new(BASICS).await;
    rig.apply("tools: {read: {risk: R0, http: {url: WORLD/read}, result: {file: large, max_bytes: 100, keep: [rows.name, rows.pin], mask: [rows.pin]}}}").await;
    let row = |n| json!({"name": format!("発票 {n}"), "pin": "1234-secret", "dropped": "secret"});
    rig.world.answer("read", move |_| Reply::ok(json!({"rows": (0..60_000).map(row).collect::<Value>()})));
    let _worker = rig.worker("").await;
    let result = rig.ada.observe("read", json!({})).await["result"].take();
    let (file, whole) = (&result["file"], String::from_utf8(rig.ada.download(&result["file"]).await.unwrap()).unwrap());
    assert!(whole.len() > 2_000_000 && result["bytes"] == whole.len() && text(&result["excerpt"]).len() < 120);
    assert!(!whole.contains("secret") && whole.ends_with(r#"{"name":"発票 59999","pin":"***"}]}"#));
    assert!(rig.world.seen("script")[0].json["tools"].to_string().contains("leasehold.read_file"));

    let read = async |mut arguments: Value| {
        arguments["file"] = file.clone();
        rig.ada.observe("leasehold.read_file", arguments).await["result"].take()
    };
    // This page spans two of the file's parts.
    let start = whole.floor_char_boundary(leasehold_store::PART_BYTES - 100);
    let first = read(json!({"offset": start})).await;
    let second = read(json!({"offset": first["next_offset"]})).await;
    let both = format!("{}{}", text(&first["text"]), text(&second["text"]));
    assert!(both.len() >= 32 << 10 && whole[start..].starts_with(&both));
    assert_eq!(
        read(json!({"offset": whole.len() - 2})).await,
        json!({"bytes": whole.len(), "next_offset": null, "text": "]}"})
    );

    let across = &whole[whole.floor_char_boundary(start + 70)..whole.floor_char_boundary(start + 130)];
    let found = read(json!({"search": across.to_uppercase()})).await;
    assert!(found["matches"].as_array().unwrap().len() == 1 && text(&found["matches"][0]["text"]).contains(across));
    let many = read(json!({"search": "999\""})).await;
    let more = read(json!({"search": "999\"", "offset": many["next_offset"]})).await;
    assert!(
        text(&many["matches"][19]["text"]).contains(" 19999") && text(&more["matches"][0]["text"]).contains(" 20999")
    );
}

#[tokio::test]
async fn bytes_are_kept_as_they_came_and_a_write_whose_file_is_lost_still_succeeded() {
    let rig = Rig::new(BASICS).await;
    rig.apply("tools: {read: {risk: R0, http: {url: WORLD/read}, result: {file: always}}}").await;
    let bytes = || vec![0xff, 0, 0xfe, b'\r'];
    rig.world.answer("read", move |_| {
        Reply::raw(200, "text/csv", bytes()).header("content-disposition", "attachment; filename=\"../a b.csv\"")
    });
    rig.world.answer("auto", move |_| Reply::raw(200, "application/pdf", bytes()));
    let worker = rig.worker("").await;
    let file = rig.ada.observe("read", json!({})).await["result"].take();
    let info = rig.ada.get(&format!("/v1/files/{}/info", text(&file["$file"]))).await;
    assert_eq!(
        (rig.ada.download(&file).await.unwrap(), &info["name"], &info["media_type"]),
        (bytes(), &json!("a b.csv"), &json!("text/csv"))
    );

    drop(worker);
    let folder = tempfile::tempdir().unwrap();
    let store = folder.path().join("files");
    let _worker = rig.worker(&format!("--files-url file://{}", store.display())).await;
    std::fs::remove_dir(&store).and_then(|()| std::fs::write(&store, "no longer a folder")).unwrap();
    let seen = rig.ada.observe("auto", json!({})).await;
    assert!(
        seen["status"] == "succeeded" && seen["result"]["not_kept"].is_string() && rig.world.count("auto") == 1,
        "{seen}"
    );
}
