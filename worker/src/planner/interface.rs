//! What every kind of planner provides. A new kind implements [`Planner`] in a file beside this one.

use futures::future::BoxFuture;
use leasehold_base::fault::Fault;
use leasehold_definitions::secret::Settings;
use leasehold_engine::model::{
    history::History,
    protocol::{Decision, Request, TaskFacts},
};
use leasehold_outbound::secrets::Secrets;
use serde_json::Value;

use crate::work_item::WorkItem;

/// One step's question to a planner.
pub(super) struct Question<'a> {
    pub item: &'a WorkItem,
    pub request: &'a Request<'a>,
    pub history: &'a History,
    /// Whatever is revealed through this is taken out of a fault's message.
    pub secrets: &'a mut Secrets,
}

pub(super) trait Planner: Send + Sync {
    /// A planner only proposes, and is asked again if its decision is lost, so this must be safe to repeat. The caller
    /// applies the agent's timeout.
    fn decide<'a>(&'a self, question: Question<'a>) -> BoxFuture<'a, Result<Decision, Fault>>;
}

/// The headers that a planner's or a model's definition asks for.
pub(super) async fn own_headers(
    headers: &Settings,
    task: &TaskFacts<'_>,
    secrets: &mut Secrets,
) -> Result<Vec<(String, String)>, Fault> {
    let input = task.input.lazy();
    let (tenant, user): (Value, Value) = ((**task.tenant).into(), (**task.user).into());
    let mut filled = vec![("content-type".into(), "application/json".into())];
    filled.extend(
        secrets
            .fill(headers, &[("input", (&input).into()), ("tenant", (&tenant).into()), ("user", (&user).into())])
            .await?,
    );
    Ok(filled)
}
