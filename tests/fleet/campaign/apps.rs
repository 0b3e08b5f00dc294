//! The two processes of the campaign's app. Each dials out to a worker through a link of its own.

use std::sync::Mutex;

use crate::support::{
    app::{App, Tickets},
    *,
};

pub struct Apps {
    /// One for each worker.
    pub links: Vec<Proxy>,
    processes: Mutex<Vec<(App, Tickets)>>,
    /// The tickets that died with their process.
    lost: Mutex<Vec<Tickets>>,
}

impl Apps {
    pub fn start(rig: &Rig, links: Vec<Proxy>) -> Self {
        let processes = [0, 1].map(|_| launch(rig, &links, "1"));
        Self { processes: Mutex::new(processes.into()), links, lost: Mutex::default() }
    }

    /// Its successor is of a new build.
    pub fn kill_and_replace(&self, rig: &Rig, index: usize, build: &str) {
        let successor = launch(rig, &self.links, build);
        let (process, tickets) = std::mem::replace(&mut self.processes.lock().unwrap()[index], successor);
        drop(process);
        self.lost.lock().unwrap().push(tickets);
    }

    pub fn has_lost(&self, idempotency_key: &str) -> bool {
        self.lost.lock().unwrap().iter().any(|lost| lost.lock().unwrap().keys().any(|it| it.contains(idempotency_key)))
    }
}

fn launch(rig: &Rig, links: &[Proxy], build: &str) -> (App, Tickets) {
    let (urls, tickets) = (links.iter().map(|link| link.url.clone()).collect::<Vec<_>>(), Tickets::default());
    let any = move || urls[rand::random_range(..urls.len())].clone();
    (App::start(&rig.world, &rig.admin.key, json!({"build": build}), any, tickets.clone()), tickets)
}
