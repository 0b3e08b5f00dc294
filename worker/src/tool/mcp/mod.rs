//! Tools on MCP servers. The protocol has no idempotency key of its own, so ours travels in `_meta`.

mod content;
mod http;
mod servers;
mod stderr;

use leasehold_domain::{
    attempt::Attempt,
    call::{Call, Outcome},
    definition::{
        mcp::{ListedTool, McpServer, McpTool},
        shaping::Shaping,
        tool::Tool,
    },
    fault::{Failure, Fault},
    gate::CallScope,
    id::Tenant,
    json,
    protocol::CallStatus,
    time::Span,
};
use leasehold_outbound::{
    http::{Client, within},
    secrets::Secrets,
};
use rmcp::{
    ErrorData, ServiceError,
    model::{CallToolRequestParams, CallToolResponse, ErrorCode},
};
use serde_json::{Map, Value, json};
pub(crate) use servers::Servers;

use self::{content::Content, http::Unanswered};
use super::{
    answer::{Answer, Usual},
    reply::{Reply, gist},
};
use crate::errand::Errand;

const META_PREFIX: &str = "dev.leasehold/";
/// A message is parsed whole, and carries its result twice: as text and as structure.
const MAX_MESSAGE_BYTES: usize = 2 * Shaping::MAX_BYTES + (1 << 20);

pub(super) async fn call(
    errand: &Errand,
    call: &Call,
    tool: &Tool,
    transport: &McpTool,
    secrets: &mut Secrets,
) -> Result<Attempt, Fault> {
    let definition =
        transport.connection.as_ref().ok_or_else(|| Fault::permanent("no_transport", "the server is not defined"))?;
    let mut meta: Map<_, _> = (errand.identity().into_iter())
        .map(|(name, value)| (name.replace("leasehold-", META_PREFIX), value.into()))
        .collect();
    meta.insert(format!("{META_PREFIX}call"), call.id.to_string().into());
    meta.extend(call.idempotency_key().map(|key| (format!("{META_PREFIX}idempotency_key"), key.into())));
    let params = json!({"name": transport.tool, "arguments": call.arguments, "_meta": meta}).to_string();
    let params: CallToolRequestParams =
        serde_json::from_str(&params).map_err(|error| Fault::permanent("invalid_request", error.to_string()))?;

    let mut answered = send(errand, definition, params.clone(), tool.timeout, secrets).await;
    if matches!(answered, Err(Unanswered::StaleSession)) {
        // The server has restarted, and turned the request away unread.
        answered = send(errand, definition, params, tool.timeout, secrets).await;
    }
    match answered {
        Ok(Ok(CallToolResponse::Complete(result))) => Ok(judge(errand, call, tool, json::to_value(&result), secrets)),
        Ok(Ok(_)) => {
            unfinished(call, Failure::new("mcp_unfinished", "the server asked for more input, or answered with a task"))
        }
        Ok(Err(error)) => protocol_error(call, tool, &error, secrets),
        Err(why @ Unanswered::StaleSession) => Err(Fault::not_sent("unreachable", why.to_string())),
        Err(why @ Unanswered::Unauthorized { status }) => {
            let outcome = Outcome::failed(Failure::new("mcp_unauthorized", why.to_string()), Value::Null);
            Ok(if status == 401 { Attempt::Unauthorized(outcome.into()) } else { outcome.into() })
        }
        Err(why @ Unanswered::TooLarge) => unfinished(call, Failure::new("too_large", why.to_string())),
        Err(Unanswered::Fault(fault)) => Err(fault),
    }
}

/// At a timeout the library sends the server a notice that the call is cancelled.
async fn send(
    errand: &Errand,
    definition: &McpServer,
    params: CallToolRequestParams,
    timeout: Span,
    secrets: &mut Secrets,
) -> Result<Result<CallToolResponse, ErrorData>, Unanswered> {
    let server = errand.worker.mcp.get(definition, &errand.snapshot.task.tenant, secrets).await?;
    errand.check_lease()?;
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
    errand.worker.mcp.replace(server);
    Err(why)
}

fn judge(errand: &Errand, call: &Call, tool: &Tool, result: Value, secrets: &Secrets) -> Attempt {
    let (is_error, mut content) = (result["isError"] == true, Content::of(result));
    let response = tool.result.rules().next().map(|_| json!({"is_error": is_error, "body": content.body}));
    let shaping = content.shaping(&tool.result);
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
    answer.judge(call.is_write(), &shaping, &CallScope::new(&errand.snapshot.task, call).variables(), secrets)
}

fn protocol_error(call: &Call, tool: &Tool, error: &ErrorData, secrets: &Secrets) -> Result<Attempt, Fault> {
    let said = Reply::from_value(&error.message.as_ref().into(), &tool.result).into_stored(&tool.result, secrets);
    let failure = Failure::new("mcp_error", format!("MCP error {}: {}", error.code.0, gist(&said)));
    // Older SDKs also answer "invalid parameters" when it is the tool's output that does not fit.
    let is_about_output = ["output", "structured content"].iter().any(|it| error.message.to_lowercase().contains(it));
    let is_about_request =
        [ErrorCode::INVALID_REQUEST, ErrorCode::METHOD_NOT_FOUND, ErrorCode::INVALID_PARAMS].contains(&error.code);
    if is_about_request && !is_about_output {
        Ok(Outcome::failed(failure, Value::Null).into())
    } else {
        unfinished(call, failure)
    }
}

/// An answer that another try would not change, but that does not show a write to have been left undone.
fn unfinished(call: &Call, failure: Failure) -> Result<Attempt, Fault> {
    match call.is_write() {
        true => Err(Fault::uncertain(&failure.code, failure.message)),
        false => Ok(Outcome::failed(failure, Value::Null).into()),
    }
}

/// Starts or reaches a server just to ask for its tools, page by page.
pub async fn list_tools(definition: &McpServer, tenant: &Tenant) -> Result<Vec<ListedTool>, String> {
    let (servers, mut secrets) = (Servers::new(Client::new().map_err(|error| error.to_string())?), Secrets::of(tenant));
    let listed = async {
        let server = servers.get(definition, tenant, &mut secrets).await?;
        let list = async {
            server.peer().list_all_tools().await.map_err(|error| Fault::uncertain("mcp_error", error.to_string()))
        };
        within(Span::secs(60), list).await
    };
    let listed = listed.await.map_err(|fault| secrets.redact_fault(fault).failure.message);
    servers.close_all().await;
    let tools = listed?.into_iter().map(|tool| ListedTool {
        name: tool.name.into(),
        description: tool.description.unwrap_or_default().into(),
        parameters: Value::Object((*tool.input_schema).clone()),
    });
    Ok(tools.collect())
}
