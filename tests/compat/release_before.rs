//! Upgrades with the real binary of the release before. `scripts/test-upgrade` names it in `LEASEHOLD_OLD_BIN`.

use std::collections::HashSet;

use futures::future::join_all;

use super::{compatibility::first_loss, every_state, formats::NEW_KEY};
use crate::support::*;

#[derive(Clone, Copy, PartialEq)]
enum Release {
    Old,
    New,
}
use Release::*;

/// A database that the old release has made, with its users. The rig lends its mock and its broker.
struct Site {
    rig: Rig,
    namespace: String,
    database: String,
    keys: Vec<String>,
}

/// An API, a worker and a reaper.
type Fleet = [Process; 3];

impl Site {
    async fn new() -> Self {
        let (rig, (namespace, database)) = (Rig::alone("").await, empty_database().await);
        let mut site = Self { rig, namespace, database, keys: Vec::new() };
        site.launch(Old, "migrate").ok().await;
        for (user, grants) in [("ada", "--role operator --permission use"), ("rex", "--permission approve")] {
            site.launch(Old, &format!("user set --tenant acme --user {user} --role admin {grants}")).ok().await;
            let key = site.launch(Old, &format!("key create --tenant acme --user {user}")).ok().await;
            site.keys.push(key.trim().into());
        }
        site
    }

    fn launch(&self, release: Release, words: &str) -> Launch {
        let binary = if release == Old { std::env::var("LEASEHOLD_OLD_BIN").unwrap() } else { binary() };
        let launch = Launch::of(&binary, words).services(&self.database, &self.rig.amqp_url, &self.namespace);
        launch.env("HTTP_PROXY", &self.rig.world.url)
    }

    async fn fleet(&self, release: Release) -> Fleet {
        let start = |role| self.launch(release, role).start();
        tokio::join!(start(API), start("worker --lease 5s --concurrency 8"), start("reaper --interval 100ms")).into()
    }

    /// Ada and Rex.
    fn users(&self, api: &Process) -> [User; 2] {
        [0, 1].map(|index| User::new(api.url(), self.keys[index].clone()))
    }

    async fn apply(&self, api: &Process, definitions: &str) -> Answer {
        let files = json!([{"name": "a.yaml", "text": definitions.replace("WORLD", &self.rig.world.url)}]);
        self.users(api)[0].send("PUT", "/v1/definitions", &[], json!({"files": files}).to_string()).await
    }
}

const API: &str = "api --listen 127.0.0.1:0";

/// Submits tasks of three writes each, numbered from `first`. The last write is a child's.
async fn submit_load(user: &User, first: usize) -> Vec<String> {
    let task = |n: usize| {
        let write = |part| call("auto", json!({"n": format!("{n}{part}")}));
        let child = json!({"agent": "script", "input": {"script": [write("c")]}});
        user.script([write("a"), call("read", json!({})), write("b"), json!({"type": "spawn", "children": [child]})])
    };
    join_all((first..first + 40).map(task)).await
}

async fn has_claimed(user: &User, ids: &[String], worker: &Process) -> bool {
    let events = join_all(ids.iter().map(|id| user.events(id))).await.concat();
    let name = format!(":{}", worker.id());
    events.iter().any(|event| event["type"] == "task.claimed" && text(&event["data"]["worker"]).ends_with(&name))
}

#[tokio::test]
#[ignore = "needs the binary of the release before"]
async fn tasks_in_every_state_survive_an_upgrade_under_load_a_way_back_and_a_second_upgrade() {
    let site = Site::new().await;
    let (world, api) = (&site.rig.world, site.launch(Old, API).start().await);
    site.apply(&api, every_state::DEFINITIONS).await.expect(200);
    let [ada, rex] = site.users(&api);
    every_state::make(world, [&ada, &rex], site.launch(Old, "worker --lease 2s").start().await).await;
    let records = every_state::records(&ada).await;

    let (mut running, mut ids) = (site.fleet(Old).await, Vec::new());
    for next in [New, Old, New] {
        let [ada, _] = site.users(&running[0]);
        let (before, _) = tokio::join!(submit_load(&ada, ids.len()), site.launch(next, "migrate").ok());
        ids.extend(before);
        let mut leaving = std::mem::replace(&mut running, site.fleet(next).await);
        // Both releases take submissions and tasks at once, until each worker has run one that the other's API took.
        for (api, worker) in [(&leaving[0], &running[1]), (&running[0], &leaving[1])] {
            let [ada, _] = site.users(api);
            eventually!({
                let mixed = submit_load(&ada, ids.len()).await;
                ids.extend(mixed.clone());
                ada.output(&mixed[0]).await;
                has_claimed(&ada, &mixed, worker).await
            });
        }
        join_all(leaving.iter_mut().map(Process::terminate)).await;
        let [ada, _] = site.users(&running[0]);
        for (name, record) in records.as_object().unwrap().iter().filter(|it| !["queued", "running"].contains(&&**it.0))
        {
            let now = ada.get(&format!("/v1/tasks/{}/export", text(&record["task"]["id"]))).await;
            assert_eq!(first_loss(record, &now), None, "{name}");
        }
    }

    let ([ada, rex], stragglers) = (site.users(&running[0]), site.fleet(Old).await);
    join_all(ids.iter().map(|id| ada.output(id))).await;
    site.launch(New, "migrate --finalize").ok().await;
    let after = submit_load(&ada, ids.len()).await;
    join_all(after.iter().map(|id| ada.output(id))).await;
    eventually!(stragglers[1].log().contains("finalized for a newer version"));
    assert!(!has_claimed(&ada, &after, &stragglers[1]).await);
    assert_ne!(site.users(&stragglers[0])[0].post("/v1/tasks", json!({"agent": "script"})).await.status, 202);
    assert_eq!(site.launch(Old, "worker").run().await.0, 1);

    every_state::finish(&rex, &records).await;
    let writes = world.seen("auto");
    let different: HashSet<_> = writes.iter().map(|write| write.json["n"].to_string()).collect();
    let expected = 3 + 3 * (ids.len() + after.len());
    assert_eq!((writes.len(), different.len(), world.count("pay")), (expected, expected, 2));
}

#[tokio::test]
#[ignore = "needs the binary of the release before"]
async fn each_release_reads_the_definitions_and_keeps_the_approvals_that_the_other_stored() {
    let site = Site::new().await;
    let mut running = site.fleet(Old).await;
    site.apply(&running[0], BASICS).await.expect(200);

    for (round, next) in [New, Old, New].into_iter().enumerate() {
        let [ada, _] = site.users(&running[0]);
        let waiting = ada.script([call("write", json!({}))]).await;
        ada.review(&waiting, "approval").await;
        site.launch(next, "migrate").ok().await;
        let mut leaving = std::mem::replace(&mut running, site.fleet(next).await);
        // The release before stored its default of five attempts for the three tools that state no `retry`.
        let changed = pluck(&site.apply(&running[0], BASICS).await.expect(200)["items"], "/changed");
        let retry = if round == 0 { json!(["retry"]) } else { json!([]) };
        assert_eq!(changed, json!([retry, retry, [], retry, [], []]));
        site.apply(&running[0], &format!("tools: {{t{round}: {{risk: R4}}}}")).await.expect(200);
        assert_eq!(site.apply(&running[0], NEW_KEY).await.status, if next == Old { 422 } else { 409 });
        join_all(leaving.iter_mut().map(Process::terminate)).await;
        let [ada, _] = site.users(&running[0]);
        ada.approve(&waiting).await;
        ada.output(&waiting).await;
    }

    site.launch(New, "migrate --finalize").ok().await;
    site.apply(&running[0], NEW_KEY).await.expect(200);
    assert_eq!(site.users(&running[0])[0].observe("auto", json!({})).await["status"], "succeeded");
    assert_eq!((site.rig.world.count("auto"), site.rig.world.count("write")), (1, 3));
}
