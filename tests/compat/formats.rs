//! Two releases on one database: what each leaves for the other, and how an upgrade ends.

use sqlx::{Connection, PgConnection};

use crate::support::*;

pub(super) const NEW_KEY: &str =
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
