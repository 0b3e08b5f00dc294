//! The planner protocol, as the user's own code speaks it over HTTP or over an app's connection.

use futures::future::BoxFuture;
use leasehold_base::{fault::Fault, json};
use leasehold_engine::model::protocol::{
    Decision, MAX_ACTION_BYTES, MAX_LOG_BYTES, MAX_STATE_BYTES, Request, StepRequest,
};
use leasehold_outbound::{http, secrets::Secrets};
use serde_json::Value;

use super::{
    background::for_own_code,
    interface::{Planner, Question},
};
use crate::{apps::messages::Reply, work_item::WorkItem};

pub(super) const MAX_REPLY_BYTES: usize = MAX_LOG_BYTES + MAX_STATE_BYTES + MAX_ACTION_BYTES;
/// With a 422, a planner may give these as the reason for its dead letter.
const OWN_REASONS: [&str; 2] = ["replay_mismatch", "planner_error"];

/// Carries one request to the code, and its reply back.
pub(super) trait Link: Send + Sync {
    fn exchange(
        &self,
        item: &WorkItem,
        step: &StepRequest<'_>,
        secrets: &mut Secrets,
    ) -> impl Future<Output = Result<Reply, Fault>> + Send;
}

pub(super) struct OwnCode<L>(pub L);

impl<L: Link> Planner for OwnCode<L> {
    /// Leaves out the part of the log that the planner said it has. With a 409 it says that it no longer does.
    fn decide<'a>(&'a self, question: Question<'a>) -> BoxFuture<'a, Result<Decision, Fault>> {
        let Question { item, request, history, secrets } = question;
        Box::pin(async move {
            let mut reply = self.0.exchange(item, &for_own_code(item, request).await?, secrets).await?;
            if reply.status == 409 && request.log_start > 0 {
                let whole = Box::new(Request { log: history.log().collect(), log_start: 0, ..request.clone() });
                reply = Box::pin(async { self.0.exchange(item, &for_own_code(item, &whole).await?, secrets).await })
                    .await?;
            }
            if !(200..300).contains(&reply.status) {
                return Err(refusal(&reply, secrets));
            }
            if reply.body.len() > MAX_REPLY_BYTES {
                return Err(Fault::permanent("too_large", format!("the reply is over {MAX_REPLY_BYTES} bytes")));
            }
            item.make_room_for(reply.body.len()).await;
            let decision = Decision::parse(&reply.body);
            decision.map_err(|error| Fault::uncertain("invalid_reply", format!("the reply is not a decision: {error}")))
        })
    }
}

fn refusal(&Reply { status, ref body, retry_after }: &Reply, secrets: &Secrets) -> Fault {
    let mut said = String::from_utf8_lossy(&body[..body.len().min(64 << 10)]).into_owned();
    secrets.redact(&mut said);
    let parsed: Value = serde_json::from_str(&said).unwrap_or_default();
    let own_reason = parsed["error"]["code"].as_str().filter(|code| status == 422 && OWN_REASONS.contains(code));
    let own = own_reason.map(|code| Fault::permanent(code, json::text(&parsed["error"]["message"])));
    let said = json::cut(&said, 500);
    let refused = || Fault::permanent("planner_refused", format!("HTTP {status} {said}"));
    Fault { status: Some(status), ..own.or(http::passing_fault(status, &said, retry_after)).unwrap_or_else(refused) }
}
