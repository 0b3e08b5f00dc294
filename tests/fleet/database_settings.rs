//! Leasehold in a database that someone else set up, and behind a URL that someone else wrote.

use std::os::unix::fs::{MetadataExt, chown};

use sqlx::{AssertSqlSafe, Connection, PgConnection};
use tokio::process::Command;

use crate::support::*;

async fn sql(url: &str, statements: &str) -> Option<String> {
    let rows = sqlx::raw_sql(AssertSqlSafe(statements)).fetch_all(&mut PgConnection::connect(url).await.unwrap()).await;
    rows.unwrap().last().map(|row| sqlx::Row::get(row, 0))
}

#[tokio::test]
async fn the_databases_own_defaults_change_nothing() {
    let rig = Rig::new(BASICS).await;
    rig.apply("tools: {auto: {risk: R2, approval: {auto: true}, http: {url: WORLD/auto}, business_key: args.n}}").await;
    rig.sql(
        "CREATE TABLE seen (settings text);
         CREATE FUNCTION note() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN INSERT INTO seen SELECT string_agg(current_setting(name), '' '')
            FROM unnest(''{synchronous_commit,idle_session_timeout,lock_timeout,transaction_isolation}''::text[]) name; RETURN NULL; END';
         CREATE TRIGGER note AFTER INSERT ON steps EXECUTE FUNCTION note()",
    )
    .await;
    for setting in [
        "default_transaction_isolation = serializable",
        "synchronous_commit = off",
        "idle_session_timeout = '5s'",
        "lock_timeout = '1ms'",
        "datestyle = 'German'",
        "timezone = 'Asia/Kolkata'",
        "standard_conforming_strings = off",
    ] {
        rig.sql(&format!("ALTER DATABASE {} SET {setting}", rig.namespace)).await;
    }
    let _fleet = rig.fleet(2, "").await;
    for id in
        rig.ada.submit_many(20, json!({"agent": "script", "input": {"script": [call("auto", json!({"n": 1}))]}})).await
    {
        rig.ada.output(&id).await;
    }
    assert_eq!((rig.world.count("auto"), rig.count("events WHERE type = 'lease.lost'").await), (1, 0));
    // A batch that takes keys has a lock timeout of its own.
    let seen = rig.sql("SELECT DISTINCT settings FROM seen ORDER BY 1").await;
    assert_eq!(seen, ["on 0 0 read committed", "on 0 250ms read committed"]);
}

#[tokio::test]
async fn another_applications_migrations_and_tables_are_left_alone() {
    let _share = Share::some().await;
    let theirs = "CREATE TABLE _sqlx_migrations (version bigint PRIMARY KEY, description text NOT NULL,
            installed_on timestamptz NOT NULL DEFAULT now(), success boolean NOT NULL, checksum bytea NOT NULL, execution_time bigint NOT NULL);
        INSERT INTO _sqlx_migrations VALUES (1, 'shop', now(), true, '', 1), (20250301, 'more', now(), true, '', 1);";
    for (more, schema) in [("", "public"), ("CREATE TABLE users (id int)", "leasehold")] {
        let (_, url) = empty_database().await;
        sql(&url, &format!("{theirs} {more}")).await;
        let run = |words: &str| Launch::new(words).database(&url);
        assert!(run("worker").run().await.2.contains("leasehold migrate"));
        for words in [
            "migrate",
            "migrate --finalize",
            "user set --tenant acme --user ada",
            "key create --tenant acme --user ada",
        ] {
            run(words).ok().await;
        }
        assert_eq!(
            sql(&url, "SELECT string_agg(description, ' ' ORDER BY version) FROM _sqlx_migrations").await.unwrap(),
            "shop more"
        );
        assert_eq!(sql(&url, &format!("SELECT user_name FROM {schema}.keys")).await.unwrap(), "ada");
    }
}

#[tokio::test]
async fn a_new_database_that_cannot_hold_all_text_is_refused() {
    let (_share, (name, url)) = (Share::some().await, empty_database().await);
    sql(&url, &format!("CREATE DATABASE {name}_latin ENCODING 'LATIN1' TEMPLATE template0")).await;
    let (code, _, said) = Launch::new("migrate").database(&format!("{url}_latin")).run().await;
    assert!(code == 1 && said.contains("LATIN1"), "{said}");
}

#[tokio::test]
async fn of_several_hosts_one_that_is_down_is_passed_over_and_a_read_only_one_is_not_used() {
    let (_share, (name, url)) = (Share::some().await, empty_database().await);
    let several = url.replace('@', &format!("@127.0.0.1:{},", free_port())) + "?target_session_attrs=read-write";
    Launch::new("migrate").database(&several).ok().await;
    sql(&url, &format!("ALTER DATABASE {name} SET default_transaction_read_only = on")).await;
    assert!(Launch::new("doctor").database(&several).run().await.1.contains("read-only"));
    let (code, _, said) = Launch::new("migrate").database(&format!("{url}?channel_binding=require")).run().await;
    assert!(code == 1 && said.contains("channel_binding"), "{said}");
}

#[tokio::test]
async fn a_standby_is_not_used_even_if_the_url_asks_for_no_primary() {
    let (_share, (_, url), folder) = (Share::some().await, empty_database().await, tempfile::tempdir().unwrap());
    let programs = sql(&url, "SELECT setting FROM pg_config WHERE name = 'BINDIR'").await.unwrap();
    // Postgres refuses to run as root.
    let owner = std::fs::metadata(sql(&url, "SHOW data_directory").await.unwrap()).unwrap().uid();
    chown(&folder, Some(owner), None).unwrap();
    let program = |name: &str, arguments: &str| {
        let mut command = Command::new(format!("{programs}/{name}"));
        command.args(arguments.split(' ')).uid(owner).current_dir(&folder).stderr(std::process::Stdio::null());
        command
    };
    assert!(program("initdb", "-D . -U postgres -A trust --no-sync").output().await.unwrap().status.success());
    std::fs::write(folder.path().join("standby.signal"), "").unwrap();
    let port = free_port();
    let settings = format!("-D . -h 127.0.0.1 -p {port} -c unix_socket_directories=");
    let mut server = start_server(&mut program("postgres", &settings), port).await;
    let standby = format!("postgres://postgres@127.0.0.1:{port}/postgres");
    eventually!(PgConnection::connect(&standby).await.is_ok());

    let said = Launch::new("doctor").database(&standby).run().await.1;
    assert!(said.contains("read-only standby"), "{said}");
    send_signal(server.id().unwrap(), rustix::process::Signal::QUIT).await;
    server.wait().await.unwrap();
}
