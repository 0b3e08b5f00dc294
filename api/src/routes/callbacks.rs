//! Where a tool that answered 202 brings its result.

use axum::{Json, extract::State};
use leasehold_base::{effort, fault::Failure, json, refusal::Refusal};
use leasehold_definitions::tool::Tool;
use leasehold_engine::model::{outcome::Outcome, protocol::CallStatus, task::Task};
use leasehold_outbound::{
    reply::{Reply, gist},
    secrets::Secrets,
};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use utoipa::ToSchema;

use crate::{
    extract::{Body, Path},
    problem::Answer,
    state::Shared,
};

#[derive(Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
enum CallbackStatus {
    Succeeded,
    Partial,
    /// It is known not to have happened.
    Failed,
}

#[derive(Deserialize, ToSchema)]
pub(super) struct Callback {
    status: CallbackStatus,
    /// The tool's `result` shapes it, as it would a reply.
    #[serde(default)]
    result: Value,
}

#[derive(Serialize, ToSchema)]
pub(super) struct CallbackReceipt {
    /// False if it changed nothing, as when the call had already ended. Either way there is no need to send it again.
    taken: bool,
}

/// Say what became of a call that was answered with 202
///
/// The URL is the request's `Leasehold-Callback` header, and needs no key.
#[utoipa::path(post, path = "/v1/callbacks/{token}", tag = "gateways", security(()), request_body = Callback, params(("token" = String, Path)), responses((status = 200, description = "Stored", body = CallbackReceipt)))]
pub(super) async fn call_back(
    State(api): State<Shared>,
    Path(token): Path<String>,
    body: Answer<Body<Callback>>,
) -> Answer<Json<CallbackReceipt>> {
    let ticket = api.store.read_callback_token(&token).await?.ok_or_else(|| Refusal::not_found("callback"))?;
    let Callback { status, result } = body?.0;
    json::admit(&result).map_err(|why| Refusal::invalid("invalid_body", why))?;
    let status = match status {
        CallbackStatus::Succeeded => CallStatus::Succeeded,
        CallbackStatus::Partial => CallStatus::Partial,
        CallbackStatus::Failed => CallStatus::Failed,
    };
    let shape = |task: &Task, tool: &Tool| effort::as_one_step(|| outcome((status, &result), &token, task, tool));
    Ok(Json(CallbackReceipt { taken: api.store.call_back(&ticket, status, shape).await?? }))
}

fn outcome((status, result): (CallStatus, &Value), token: &str, task: &Task, tool: &Tool) -> Result<Outcome, Refusal> {
    let (reply, mut secrets) = (Reply::from_value(result, &tool.result), Secrets::of(&task.tenant));
    if status.happened() {
        let misfit = |why| format!("`result` does not fit the tool's `result.schema`: {why}");
        reply.check(&tool.result).map_err(|why| Refusal::invalid("invalid_result", misfit(why)))?;
    }
    secrets.hide(token);
    let result = reply.into_stored(&tool.result, &secrets);
    let message = format!("the tool called back that it had failed {}", gist(&result));
    let error = (!status.happened()).then(|| Failure::new("tool_error", message.trim_end()));
    Ok(Outcome { error, ..Outcome::new(status, result.into()) })
}
