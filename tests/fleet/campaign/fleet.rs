//! The processes that the faults strike, each behind its own links to Postgres and RabbitMQ.

use std::sync::Mutex;

use rand::{rngs::StdRng, seq::IndexedRandom};
use tokio::sync::{Mutex as Turn, MutexGuard};

use super::apps::Apps;
use crate::support::*;

const WORKERS: std::ops::Range<usize> = 2..5;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Role {
    Api,
    Worker,
    Reaper,
}

const MEMBERS: [(Role, &str); 7] = [
    (Role::Api, "api --listen 127.0.0.1:0"),
    (Role::Api, "api --listen 127.0.0.1:0"),
    (Role::Worker, "worker --listen 127.0.0.1:0 --lease 3s --concurrency 32"),
    (Role::Worker, "worker --listen 127.0.0.1:0 --lease 3s --concurrency 32"),
    (Role::Worker, "worker --listen 127.0.0.1:0 --lease 3s --concurrency 32 --slice 0s"),
    (Role::Reaper, "reaper"),
    (Role::Reaper, "reaper"),
];

pub struct Member {
    index: usize,
    pub process: Process,
    pub database: Proxy,
    pub broker: Proxy,
}

pub struct Fleet {
    members: Vec<Turn<Member>>,
    api_urls: Mutex<[String; 2]>,
    killed: Mutex<Vec<u32>>,
    pub apps: Apps,
}

async fn launch(rig: &Rig, index: usize, database: &Proxy, broker: &Proxy) -> Process {
    rig.launch(MEMBERS[index].1).database(&database.url).broker(&broker.url).start().await
}

impl Fleet {
    pub async fn start(rig: &Rig) -> Self {
        let members = futures::future::join_all((0..MEMBERS.len()).map(async |index| {
            let (database, broker) = (Proxy::before(&rig.database_url).await, Proxy::before(&rig.amqp_url).await);
            Member { index, process: launch(rig, index, &database, &broker).await, database, broker }
        }));
        let members = members.await;
        let api_urls = Mutex::new([0, 1].map(|index| members[index].process.url()));
        let links = futures::future::join_all(
            members[WORKERS].iter().map(async |it| Proxy::before(&it.process.connect_url()).await),
        );
        let apps = Apps::start(rig, links.await);
        Self { apps, members: members.into_iter().map(Turn::new).collect(), api_urls, killed: Mutex::default() }
    }

    /// A member takes one fault at a time.
    pub async fn pick(&self, roles: &[Role], rng: &mut StdRng) -> MutexGuard<'_, Member> {
        let fitting: Vec<_> = (0..MEMBERS.len()).filter(|index| roles.contains(&MEMBERS[*index].0)).collect();
        let mut member = self.members[*fitting.choose(rng).unwrap()].lock().await;
        member.process.assert_sound();
        member
    }

    /// In order, so that two who want them all cannot wait for each other.
    pub async fn all(&self) -> Vec<MutexGuard<'_, Member>> {
        let mut all = Vec::new();
        for member in &self.members {
            all.push(member.lock().await);
        }
        all
    }

    /// A worker's name ends in its process id.
    pub fn was_killed(&self, worker: &str) -> bool {
        self.killed.lock().unwrap().iter().any(|id| worker.ends_with(&format!(":{id}")))
    }

    pub async fn kill_and_replace(&self, rig: &Rig, member: &mut Member) {
        self.killed.lock().unwrap().push(member.process.id());
        member.process.kill().await;
        member.process = launch(rig, member.index, &member.database, &member.broker).await;
        if WORKERS.contains(&member.index) {
            self.apps.links[member.index - WORKERS.start].lead_to(&member.process.connect_url());
        }
        if let Some(url) = self.api_urls.lock().unwrap().get_mut(member.index) {
            *url = member.process.url();
        }
    }

    pub fn api_url(&self, turn: usize) -> String {
        self.api_urls.lock().unwrap()[turn % 2].clone()
    }

    pub async fn assert_sound(&self) {
        self.all().await.iter_mut().for_each(|member| member.process.assert_sound());
    }
}
