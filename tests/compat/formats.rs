//! Two releases on one database: what each leaves for the other, and how an upgrade ends.

use sqlx::{Connection, PgConnection};

use crate::support::*;

const NEW_KEY: &str =
    "tools: {auto: {risk: R2, approval: {auto: true}, http: {url: WORLD/auto}, result: {headers: [Link]}}}";

#[tokio::test]
async fn until_an_upgrade_is_finalized_what_is_new_is_refused_and_afterwards_the_old_release_is() {
    let rig = Rig::new(BASICS).await;
    rig.sql("UPDATE compatibility SET oldest_format = 1; UPDATE catalog SET generation = generation + 1").await;
    let mut old = PgConnection::connect(&format!("{}?application_name=leasehold", rig.database_url)).await.unwrap();
    let mut old_writes = async || {
        let tasks = sqlx::raw_sql("UPDATE tasks SET epoch = epoch").execute(&mut old).await;
        [tasks.is_ok(), sqlx::raw_sql("UPDATE catalog SET generation = generation").execute(&mut old).await.is_ok()]
    };
    let add_user = async || rig.admin.send("PUT", "/v1/tenants/acme/users/o'neil", &[], "{}").await;

    assert!(rig.launch("migrate").run().await.2.contains("--finalize"));
    assert!(rig.try_apply(NEW_KEY).await.refused(409, "not_finalized").contains("`result.headers` of the tool `auto`"));
    add_user().await.refused(409, "not_finalized");
    assert_eq!(old_writes().await, [true; 2]);
    assert_eq!(rig.count("definitions WHERE body ~ 'scope|lists|uncertain'").await, 0, "an unset new key is stored");

    rig.launch("migrate --finalize").ok().await;
    assert_eq!(old_writes().await, [false; 2]);
    add_user().await.expect(200);
    rig.apply(NEW_KEY).await;
    let without = rig.try_apply(&NEW_KEY.replace(", result: {headers: [Link]}", "")).await.expect(200);
    assert_eq!(without["items"][0]["changed"], json!(["result"]));

    rig.sql("UPDATE compatibility SET oldest_format = 99").await;
    assert!(rig.launch("worker").run().await.2.contains("finalized for a newer version"));
}

#[tokio::test]
async fn a_definition_that_cannot_be_read_disables_only_itself() {
    let rig = Rig::new(BASICS).await;
    let others = "
agents: {other: {planner: {http: {url: WORLD/script}}}}
schedules:
  first: &often {cron: '* * * * * *', tenant: acme, user: ada, agent: script}
  second: *often";
    rig.apply(others).await;
    let (stuck, unapproved) =
        (rig.ada.submit("other", json!({})).await, rig.ada.script([call("pay", json!({"cents": 5}))]).await);
    rig.sql(
        r#"UPDATE catalog SET generation = generation + 1;
           INSERT INTO definitions (kind, name, version, generation, body, applied_by)
           SELECT kind, name, 2, (SELECT generation FROM catalog), '{"later":null,' || substr(body, 2), 'later'
           FROM definitions WHERE name IN ('pay', 'other', 'first');
           UPDATE tasks SET agent_version = 2 WHERE agent = 'other'"#,
    )
    .await;
    let _fleet = rig.fleet(1, "").await;

    assert_eq!(rig.ada.observe("auto", json!({})).await["status"], "succeeded");
    eventually!(rig.count("briefs WHERE body LIKE '%\"second\"%'").await > 0);
    rig.ada.post("/v1/tasks", json!({"agent": "other"})).await.refused(409, "definition_unreadable");
    for id in [&stuck, &unapproved] {
        assert!(text(&rig.ada.waiting_for(id, "definition_unreadable").await["reason"]["message"]).contains("`later`"));
    }
    assert!(rig.launch("doctor").run().await.1.contains("`pay`"));
    assert_eq!(rig.ada.act(&stuck, "cancel").await.expect(200)["status"], "cancelled");
    rig.apply("tools: {unrelated: {risk: R4}}").await;

    rig.apply(BASICS).await;
    rig.rex.approve(&unapproved).await;
    rig.ada.output(&unapproved).await;
    assert_eq!((rig.world.count("pay"), rig.count("events WHERE type = 'lease.lost'").await), (1, 0));
}

#[tokio::test]
async fn fields_that_a_later_release_added_survive_when_this_one_rewrites_a_row() {
    let rig = Rig::new(BASICS).await;
    let (_worker, id) = (rig.worker("").await, rig.ada.script([call("write", json!({}))]).await);
    rig.ada.until(&id, "in_review").await;
    let (columns, later) = ([("tasks", "progress"), ("calls", "body"), ("reviews", "body")], r#""later":{"n":1.10}}"#);
    for (table, column) in columns {
        rig.sql(&format!("UPDATE {table} SET {column} = left({column}, -1) || ',{later}'")).await;
    }
    rig.ada.approve(&id).await;
    rig.ada.output(&id).await;
    for (table, column) in columns {
        assert_eq!(rig.count(&format!("{table} WHERE {column} LIKE '%{later}'")).await, 1, "{table}");
    }
}

/// `scripts/test-upgrade` builds the release before, and names it in `LEASEHOLD_OLD_BIN`.
#[tokio::test]
#[ignore = "needs the binary of the release before"]
async fn a_fleet_rolls_forward_and_back_and_forward_again_with_the_real_release_before() {
    let (rig, (namespace, database)) = (Rig::alone("").await, empty_database().await);
    let old_binary = std::env::var("LEASEHOLD_OLD_BIN").unwrap();
    let binaries = [old_binary.as_str(), &binary()];
    let launch = |release: usize, words: &str| {
        Launch::of(binaries[release], words).services(&database, &rig.amqp_url, &namespace)
    };
    let fleet = async |release| {
        let start = |role| launch(release, role).start();
        <[Process; 3]>::from(tokio::join!(
            start("api --listen 127.0.0.1:0"),
            start("worker --lease 2s"),
            start("reaper --interval 100ms")
        ))
    };
    launch(0, "migrate").ok().await;
    launch(0, "user set --tenant acme --user ada --role admin --role operator --permission use").ok().await;
    let key = launch(0, "key create --tenant acme --user ada").ok().await;
    let mut running = fleet(0).await;
    let ada = |fleet: &[Process; 3]| User::new(fleet[0].url(), key.trim().into());
    let apply = async |user: User, definitions: &str| {
        let files = json!([{"name": "a.yaml", "text": definitions.replace("WORLD", &rig.world.url)}]);
        user.send("PUT", "/v1/definitions", &[], json!({"files": files}).to_string()).await
    };
    apply(ada(&running), BASICS).await.expect(200);
    let child =
        json!({"type": "spawn", "children": [{"agent": "script", "input": {"script": [call("auto", json!({}))]}}]});
    let script = [call("auto", json!({})), call("write", json!({})), child];

    for (round, next) in [1, 0, 1].into_iter().enumerate() {
        let waiting = ada(&running).script(script.clone()).await;
        ada(&running).review(&waiting, "approval").await;
        launch(next, "migrate").ok().await;
        let mut old = std::mem::replace(&mut running, fleet(next).await);
        // The release before stored its default of five attempts for the three tools that state no `retry`.
        let changed = pluck(&apply(ada(&running), BASICS).await.expect(200)["items"], "/changed");
        let retry = if round == 0 { json!(["retry"]) } else { json!([]) };
        assert_eq!(changed, json!([retry, retry, [], retry, [], []]));
        apply(ada(&running), &format!("tools: {{t{round}: {{risk: R4}}}}")).await.expect(200);
        assert_eq!(apply(ada(&running), NEW_KEY).await.status, [422, 409][next]);
        ada(&old).submit_many(50, json!({"agent": "script", "input": {"script": [script[0]]}})).await;
        futures::future::join_all(old.iter_mut().map(Process::terminate)).await;
        ada(&running).approve(&waiting).await;
        ada(&running).output(&waiting).await;
        rig.world.until_count("auto", 52 * (round + 1)).await;
    }

    let stragglers = fleet(0).await;
    launch(1, "migrate --finalize").ok().await;
    apply(ada(&running), NEW_KEY).await.expect(200);
    eventually!(stragglers[1].log().contains("finalized for a newer version"));
    assert_eq!(ada(&running).observe("auto", json!({})).await["status"], "succeeded");
    assert_eq!(launch(0, "worker").run().await.0, 1);
    assert_eq!((rig.world.count("auto"), rig.world.count("write")), (157, 3));
}
