//! The planners, the model and the tools of the campaign. They are slow enough to be caught in the middle, and fail now and then.

use std::{
    collections::HashSet,
    sync::{
        Arc, Mutex,
        atomic::{AtomicUsize, Ordering::SeqCst},
    },
    time::Duration,
};

use rand::{RngExt, SeedableRng, rngs::StdRng};

use super::{Campaign, conversations};
use crate::support::*;

const ROUTES: &str = "script chat model read idempotent findable bare pay capped large keyed slow attach";

#[derive(Default)]
pub struct Receiver {
    /// The idempotency keys of the writes that got a 200.
    answered: Mutex<HashSet<String>>,
    outages: AtomicUsize,
    /// The paths of the callbacks that it owes.
    owed: Mutex<Vec<String>>,
}

impl Receiver {
    #[expect(clippy::disallowed_methods, reason = "the database is on this machine, and so shares its clock")]
    pub fn serve(world: &World, seed: u64) -> Arc<Self> {
        let receiver = Arc::new(Self::default());
        for route in ROUTES.split(' ') {
            let receiver = receiver.clone();
            world.on(route, move |seen| {
                let receiver = receiver.clone();
                async move {
                    let (asked_at, mut rng) =
                        (chrono::Utc::now(), StdRng::seed_from_u64(seed ^ ((seen.earlier as u64) << 20)));
                    tokio::time::sleep(Duration::from_millis(rng.random_range(0..120))).await;
                    if let Some(start) = seen.header("leasehold-callback").find("/v1/") {
                        receiver.owed.lock().unwrap().push(seen.header("leasehold-callback")[start..].into());
                    }
                    // The request is in the ledger by now, so a write has happened whatever the reply.
                    match rng.random_range(0..100) {
                        _ if seen.key().is_empty() && receiver.outages.load(SeqCst) > 0 => {
                            Reply::status(503, json!("away"))
                        }
                        0 => Reply::hang_up(),
                        1 => Reply::status(502, json!("the gateway lost the reply")),
                        // The summary shows under which lease a stored decision was asked for.
                        _ if route == "script" => {
                            Reply::ok(json!({"action": seen.scripted_action(), "summary": asked_at}))
                        }
                        _ if route == "chat" => {
                            Reply::ok(json!({"action": conversations::plan(&seen.json), "summary": asked_at}))
                        }
                        _ if route == "model" => conversations::stream(&seen.json, seen.earlier % 5 == 0),
                        _ if route == "slow" => Reply::status(202, json!({})),
                        _ => {
                            receiver.answered.lock().unwrap().insert(seen.key().into());
                            Reply::ok(json!({"id": seen.earlier}))
                        }
                    }
                }
            });
        }
        let ledger = world.clone();
        world.answer("find", move |seen| {
            let is_found = ledger.has_write(seen.target.rsplit('/').next().unwrap());
            Reply::status(if is_found { 200 } else { 404 }, json!({}))
        });
        receiver
    }

    pub fn has_answered(&self, key: &str) -> bool {
        self.answered.lock().unwrap().contains(key)
    }

    /// The planners, the model and the reads answer 503 for so long.
    pub async fn go_away(&self, length: Duration) {
        self.outages.fetch_add(1, SeqCst);
        tokio::time::sleep(length).await;
        self.outages.fetch_sub(1, SeqCst);
    }
}

/// Runs until aborted. A callback may overtake the 202, and is repeated until it is answered.
pub async fn call_back(campaign: Arc<Campaign>) {
    loop {
        for path in std::mem::take(&mut *campaign.receiver.owed.lock().unwrap()) {
            let (campaign, result) = (campaign.clone(), json!({"status": "succeeded", "result": {}}));
            tokio::spawn(async move { campaign.expect("none", &format!("POST {path}"), &result, &[200]).await });
        }
        tokio::time::sleep(Duration::from_millis(100)).await;
    }
}
