//! The people who work a tenant's review queue.

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use super::{Campaign, client::Tenant};
use crate::support::*;

struct Desk<'a> {
    campaign: &'a Campaign,
    tenant: &'a Tenant,
}

/// Runs until aborted.
pub async fn work(campaign: Arc<Campaign>, tenant: usize) {
    let desk = Desk { campaign: &campaign, tenant: &campaign.tenants[tenant] };
    loop {
        futures::future::join_all(desk.open("").await.iter().map(|review| desk.handle(review))).await;
        tokio::time::sleep(Duration::from_millis(100)).await;
    }
}

fn mark(review: &Value) -> String {
    text(&review["call"]["arguments"]["mark"]).into()
}

impl Desk<'_> {
    async fn open(&self, filter: &str) -> Vec<Value> {
        let request = format!("GET /v1/reviews?status=open{filter}");
        let (_, page) = self.campaign.expect(&self.tenant.reviewer, &request, &Value::Null, &[200]).await;
        page["items"].as_array().cloned().unwrap_or_default()
    }

    /// A 409 may also be the answer to our own decision, repeated because its reply was lost.
    async fn decide(&self, key: &str, review: &Value, decision: &str) -> bool {
        if decision == "approve" {
            self.campaign.record().approved.insert(mark(review));
        }
        let request = format!("POST /v1/reviews/{}/decision", text(&review["id"]));
        self.campaign.expect(key, &request, &decision_on(review, decision), &[200, 409]).await.0 == 200
    }

    async fn handle(&self, review: &Value) {
        let (Tenant { name, reviewer, admin, .. }, campaign) = (self.tenant, self.campaign);
        if review["tenant"] != *name {
            campaign.record().harm("leaks between tenants", format!("{name} was shown {review}"));
        }
        let decision = match (text(&review["kind"]), review["call"]["arguments"]["wish"].as_str()) {
            ("approval", Some("follow")) => return,
            ("approval", Some("revoke")) => return self.approve_and_revoke(review).await,
            ("approval", Some("vote")) => {
                tokio::join!(self.decide(reviewer, review, "approve"), self.decide(admin, review, "approve"));
                return;
            }
            ("approval", Some("split")) => {
                campaign.record().forbidden.insert(mark(review));
                tokio::join!(self.decide(admin, review, "approve"), self.decide(admin, review, "approve"));
                "reject"
            }
            ("approval", Some("contest")) => {
                let (yes, no) =
                    tokio::join!(self.decide(reviewer, review, "approve"), self.decide(admin, review, "reject"));
                let mut record = campaign.record();
                record.forbidden.extend(no.then(|| mark(review)));
                if yes && no {
                    record.harm("reviews decided twice", &review["id"]);
                }
                return;
            }
            ("approval", wish) => wish.unwrap(),
            ("unknown_outcome", _) => {
                if self.has_a_live_reply(review).await {
                    let mut record = campaign.record();
                    if record.left_open.entry(mark(review)).or_insert_with(Instant::now).elapsed() < PATIENCE {
                        return;
                    }
                    record.harm("needless unknown outcomes", &review["id"]);
                }
                campaign.record().settled_by_hand.insert(mark(review));
                let has_arrived = campaign.rig.world.has_write(text(&review["sent"]["idempotency_key"]));
                campaign.record().written_off.extend((!has_arrived).then(|| mark(review)));
                if has_arrived { "confirm_succeeded" } else { "confirm_failed" }
            }
            ("dead_letter", _) => {
                let mut record = campaign.record();
                record.dead_letters += 1;
                if review["reason"]["code"] != "lost_leases" {
                    record.harm("needless dead letters", &review["reason"]);
                }
                "retry"
            }
            _ => "fail",
        };
        self.decide(reviewer, review, decision).await;
    }

    /// The write got a 200, and the worker or the app that holds it still lives. So the review must close by itself.
    async fn has_a_live_reply(&self, review: &Value) -> bool {
        let (Campaign { receiver, fleet, .. }, key) = (self.campaign, text(&review["sent"]["idempotency_key"]));
        if text(&review["call"]["tool"]).starts_with("app_") {
            return receiver.has_answered(key) && !fleet.apps.has_lost(key);
        }
        let request = format!("GET /v1/tasks/{}/events?limit=1000", text(&review["task_id"]));
        let (_, events) = self.campaign.expect(&self.tenant.admin, &request, &Value::Null, &[200]).await;
        let since_dispatch = |event: &&Value| event["type"] != "call.dispatched";
        let mut earlier = events["items"].as_array().unwrap().iter().rev().skip_while(since_dispatch);
        let claim = earlier.find(|event| event["type"] == "task.claimed").unwrap();
        receiver.has_answered(key) && !fleet.was_killed(text(&claim["data"]["worker"]))
    }

    /// The step's second write is approved by someone who loses the right before the first lets it go.
    async fn approve_and_revoke(&self, second: &Value) {
        let (Tenant { name, reviewer, admin, .. }, campaign) = (self.tenant, self.campaign);
        let user = format!("/v1/tenants/{name}/users/temp-{}", mark(second));
        let grant = async |permissions: &[&str]| {
            let grants = json!({"roles": ["reviewer"], "permissions": permissions, "active": true});
            campaign.expect(admin, &format!("PUT {user}"), &grants, &[200]).await
        };
        grant(&["approve"]).await;
        let (_, key) = campaign.expect(admin, &format!("POST {user}/keys"), &json!({}), &[201]).await;
        self.decide(text(&key["key"]), second, "approve").await;
        grant(&[]).await;
        campaign.record().forbidden.insert(mark(second));
        for first in self.open(&format!("&kind=approval&task_id={}", text(&second["task_id"]))).await {
            self.decide(reviewer, &first, "approve").await;
        }
    }
}
