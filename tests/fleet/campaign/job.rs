//! What one client does. Each write carries a mark that no other has, so that the receiver can count it.

use std::{sync::Arc, time::Duration};

use rand::{RngExt, SeedableRng, rngs::StdRng};

use super::{Campaign, client::Tenant};
use crate::support::*;

/// A mark that ends in one of these is of a write that must never arrive, and this is the harm if it does.
pub const NEVER: [(&str, &str); 3] = [
    (PAST_LIMIT, "steps past a limit"),
    (OF_A_SHADOW, "writes by shadows"),
    (OF_HALF_A_REPLY, "half replies acted on"),
];
pub const PAST_LIMIT: &str = " past the limit";
pub const OF_A_SHADOW: &str = " of a shadow";
pub const OF_HALF_A_REPLY: &str = " of half a reply";

pub struct Job {
    pub campaign: Arc<Campaign>,
    pub number: usize,
    pub rng: StdRng,
    side: usize,
}

impl Job {
    pub fn new(campaign: Arc<Campaign>, number: usize) -> Self {
        let mut rng = StdRng::seed_from_u64(campaign.seed ^ ((number as u64) << 20));
        Self { side: usize::from(rng.random_bool(0.5)), campaign, number, rng }
    }

    pub fn tenant(&self) -> &Tenant {
        &self.campaign.tenants[self.side]
    }

    /// A write's arguments. `wish` tells the reviewer what to do with it.
    pub fn marked(&self, part: &str, wish: &str) -> Value {
        json!({"mark": format!("{}{part}", self.number), "tenant": self.tenant().name, "wish": wish})
    }

    pub fn write(&self, tool: &str, part: &str) -> Value {
        call(tool, self.marked(part, ""))
    }

    pub async fn pause(&mut self) {
        tokio::time::sleep(Duration::from_millis(self.rng.random_range(0..600))).await;
    }

    /// Posts as the owner, and records the task whose id is at `pointer`, with the statuses that it may end in.
    pub async fn start(&self, path: &str, body: &Value, pointer: &str, endings: &'static str) -> Option<String> {
        let (status, answer) = self.campaign.expect(&self.tenant().owner, &format!("POST {path}"), body, &[202]).await;
        (status == 202).then(|| self.note_accepted(text(answer.pointer(pointer).unwrap()), endings))
    }

    pub fn note_accepted(&self, id: &str, endings: &'static str) -> String {
        self.campaign.record().accepted.insert(id.into(), endings);
        id.into()
    }

    /// The other tenant's admin must not find it.
    pub async fn intrude(&self, request: &str) {
        let (status, _) = self.campaign.ask(&self.campaign.tenants[1 - self.side].admin, request, &Value::Null).await;
        if status != 404 {
            self.campaign.record().harm("leaks between tenants", format!("{request} gave an outsider {status}"));
        }
    }
}
