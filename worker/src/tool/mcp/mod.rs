//! Tools on MCP servers. The protocol has no idempotency key of its own, so ours travels in `_meta`.

mod content;
mod media;

use futures::future::BoxFuture;
use leasehold_base::{
    fault::{Failure, Fault},
    json,
    payload::Payload,
    time::Span,
};
use leasehold_definitions::{
    mcp::{McpServer, McpTool},
    tool::Tool,
};
use leasehold_engine::{
    model::{attempt::Attempt, call::Call, outcome::Outcome, protocol::CallStatus},
    policy::gate::CallScope,
};
use leasehold_outbound::reply::{Reply, gist};
use leasehold_outbound::{http::within, secrets::Secrets};
use rmcp::{
    ErrorData, ServiceError,
    model::{CallToolRequestParams, CallToolResponse, ErrorCode},
};
use serde_json::{Map, Value, json};

use self::content::Content;
use super::{
    answer::{Answer, Usual},
    interface::{Invocation, Transport},
};
use crate::{mcp::http::Unanswered, work_item::WorkItem};

const META_PREFIX: &str = "dev.leasehold/";

impl Transport for McpTool {
    fn attempt<'a>(&'a self, invocation: Invocation<'a>) -> BoxFuture<'a, Result<Attempt, Fault>> {
        Box::pin(attempt(self, invocation))
    }
}

async fn attempt(
    transport: &McpTool,
    Invocation { item, call, tool, secrets }: Invocation<'_>,
) -> Result<Attempt, Fault> {
    let definition =
        transport.connection.as_ref().ok_or_else(|| Fault::permanent("no_transport", "the server is not defined"))?;
    let mut meta: Map<_, _> = (item.identity().into_iter())
        .map(|(name, value)| (name.replace("leasehold-", META_PREFIX), value.into()))
        .collect();
    meta.insert(format!("{META_PREFIX}call"), call.id.to_string().into());
    meta.extend(call.idempotency_key().map(|key| (format!("{META_PREFIX}idempotency_key"), key.into())));
    let params = json!({"name": transport.tool, "arguments": call.arguments, "_meta": meta}).to_string();
    let params: CallToolRequestParams =
        serde_json::from_str(&params).map_err(|error| Fault::permanent("invalid_request", error.to_string()))?;

    let mut answered = send(item, definition, params.clone(), tool.timeout, secrets).await;
    if matches!(answered, Err(Unanswered::StaleSession)) {
        // The server has restarted, and turned the request away unread.
        answered = send(item, definition, params, tool.timeout, secrets).await;
    }
    match answered {
        Ok(Ok(CallToolResponse::Complete(result))) => {
            let mut result = json::to_value(&result);
            // What a file holds cannot be taken apart.
            let keeps = !tool.result.hides_fields() && !item.snapshot.catalog.keeps_format_1;
            Box::pin(media::set_aside(item, call, &mut result, keeps)).await?;
            Ok(judge(item, call, tool, result, secrets))
        }
        Ok(Ok(_)) => {
            unfinished(call, Failure::new("mcp_unfinished", "the server asked for more input, or answered with a task"))
        }
        Ok(Err(error)) => protocol_error(call, tool, &error, secrets),
        Err(why @ Unanswered::StaleSession) => Err(Fault::not_sent("unreachable", why.to_string())),
        Err(why @ Unanswered::Unauthorized { status }) => {
            let outcome = Outcome::failed(Failure::new("mcp_unauthorized", why.to_string()), Payload::NULL);
            Ok(if status == 401 { Attempt::Unauthorized(outcome.into()) } else { outcome.into() })
        }
        Err(why @ Unanswered::TooLarge) => unfinished(call, Failure::new("too_large", why.to_string())),
        Err(Unanswered::Fault(fault)) => Err(fault),
    }
}

/// At a timeout the library sends the server a notice that the call is cancelled.
async fn send(
    item: &WorkItem,
    definition: &McpServer,
    params: CallToolRequestParams,
    timeout: Span,
    secrets: &mut Secrets,
) -> Result<Result<CallToolResponse, ErrorData>, Unanswered> {
    let server = item.worker.mcp.get(definition, &item.snapshot.task.tenant, secrets).await?;
    item.check_lease()?;
    let broken =
        |error| Fault::uncertain("connection_broken", format!("the MCP server did not answer: {error}")).into();
    let why = match within(timeout, async { Ok(server.peer().call_tool_once(params).await) }).await {
        Ok(Ok(response)) => return Ok(Ok(response)),
        Ok(Err(ServiceError::McpError(error))) => return Ok(Err(error)),
        Ok(Err(ServiceError::TransportSend(sent))) => {
            Unanswered::inside(&*sent.error).unwrap_or_else(|| broken(sent.error.to_string()))
        }
        Ok(Err(error)) => broken(error.to_string()),
        Err(timeout) => timeout.into(),
    };
    // It may have died, or hang.
    item.worker.mcp.replace(server);
    Err(why)
}

fn judge(item: &WorkItem, call: &Call, tool: &Tool, result: Value, secrets: &Secrets) -> Attempt {
    let (is_error, mut content) = (result["isError"] == true, Content::of(result));
    let response = tool.result.rules().next().map(|_| json!({"is_error": is_error, "body": content.body}));
    let whole = tool.result.for_whole_reply();
    let shaping = content.shaping(&whole);
    let answer = Answer {
        // The official SDKs turn any exception into `isError`, also one that comes after the tool has done its work.
        usual: if is_error { Usual::Unconfirmed } else { Usual::Done(CallStatus::Succeeded) },
        code: "tool_error".into(),
        label: String::new(),
        reply: Reply::from_value(&content.body, &shaping),
        response: response.unwrap_or_default(),
        headers: Default::default(),
        text: content.text,
        retry_after: None,
    };
    answer.judge(call.is_write(), &shaping, &CallScope::new(&item.snapshot.task, call).variables(), secrets)
}

fn protocol_error(call: &Call, tool: &Tool, error: &ErrorData, secrets: &Secrets) -> Result<Attempt, Fault> {
    let said = Reply::from_value(&error.message.as_ref().into(), &tool.result).into_stored(&tool.result, secrets);
    let failure = Failure::new("mcp_error", format!("MCP error {}: {}", error.code.0, gist(&said)));
    // Older SDKs also answer "invalid parameters" when it is the tool's output that does not fit.
    let is_about_output = ["output", "structured content"].iter().any(|it| error.message.to_lowercase().contains(it));
    let is_about_request =
        [ErrorCode::INVALID_REQUEST, ErrorCode::METHOD_NOT_FOUND, ErrorCode::INVALID_PARAMS].contains(&error.code);
    if is_about_request && !is_about_output {
        Ok(Outcome::failed(failure, Payload::NULL).into())
    } else {
        unfinished(call, failure)
    }
}

/// An answer that another try would not change, but that does not show a write to have been left undone.
fn unfinished(call: &Call, failure: Failure) -> Result<Attempt, Fault> {
    match call.is_write() {
        true => Err(Fault::uncertain(&failure.code, failure.message)),
        false => Ok(Outcome::failed(failure, Payload::NULL).into()),
    }
}
