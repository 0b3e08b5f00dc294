//! Tools on MCP servers. The protocol has no idempotency key of its own, so ours travels in `_meta`.

mod servers;

use leasehold_domain::{
    call::Call,
    definition::{
        mcp::{ListedTool, McpServer, McpTool},
        tool::Tool,
    },
    fault::{Attempt, Failure, Fault},
    id::Tenant,
    json,
    time::{Span, Time},
};
use leasehold_outbound::{
    http::{self, Client},
    secrets::Secrets,
};
use rmcp::{
    ServiceError,
    model::{CallToolRequestParams, CallToolResponse, ErrorCode},
    transport::streamable_http_client::StreamableHttpError,
};
use serde_json::{Map, Value, json};
pub(crate) use servers::Servers;

use super::{
    accepted,
    reply::{Reply, gist},
};
use crate::errand::Errand;

const META_PREFIX: &str = "dev.leasehold/";

pub(super) async fn call(
    errand: &Errand,
    call: &Call,
    tool: &Tool,
    transport: &McpTool,
    secrets: &mut Secrets,
) -> Result<Attempt, Fault> {
    let definition =
        transport.connection.as_ref().ok_or_else(|| Fault::permanent("no_transport", "the server is not defined"))?;
    let (servers, tenant) = (&errand.worker.mcp, &errand.snapshot.task.tenant);
    let server = servers.get(definition, tenant, secrets).await?;

    let mut meta: Map<_, _> = (errand.identity().into_iter())
        .map(|(name, value)| (name.replace("leasehold-", META_PREFIX), value.into()))
        .collect();
    meta.insert(format!("{META_PREFIX}call"), call.id.to_string().into());
    meta.extend(call.idempotency_key().map(|key| (format!("{META_PREFIX}idempotency_key"), key.into())));
    let params = json!({"name": transport.tool, "arguments": call.arguments, "_meta": meta}).to_string();
    let params: CallToolRequestParams =
        serde_json::from_str(&params).map_err(|error| Fault::permanent("invalid_request", error.to_string()))?;

    errand.check_lease()?;
    let answered = http::within(tool.timeout, async { Ok(server.peer().call_tool_once(params).await) }).await;
    if !matches!(answered, Ok(Ok(_) | Err(ServiceError::McpError(_)))) {
        // A server that has died or hangs is replaced for later calls. Calls under way keep it until they end.
        servers.discard(&server);
    }
    let result = match answered {
        Ok(Ok(CallToolResponse::Complete(result))) => json::to_value(&result),
        Ok(Ok(_)) => {
            return unfinished(
                call,
                Failure::new("mcp_unfinished", "the server asked for more input, or answered with a task"),
            );
        }
        Ok(Err(ServiceError::McpError(error))) => {
            let said =
                Reply::from_value(&error.message.as_ref().into(), &tool.result).into_stored(&tool.result, secrets);
            let failure = Failure::new("mcp_error", format!("MCP error {}: {}", error.code.0, gist(&said)));
            let was_not_run = [ErrorCode::INVALID_REQUEST, ErrorCode::METHOD_NOT_FOUND, ErrorCode::INVALID_PARAMS]
                .contains(&error.code);
            return if was_not_run { Ok(Attempt::Refused(failure, Value::Null)) } else { unfinished(call, failure) };
        }
        Ok(Err(error)) => return transport_failure(call, &error, errand.snapshot.now()),
        Err(timeout) => return Err(timeout),
    };
    let reply = Reply::from_value(&payload(&result), &tool.result);
    if result["isError"] != true {
        return accepted(call, tool, reply, secrets, Attempt::Succeeded);
    }
    let said = reply.into_stored(&tool.result, secrets);
    Ok(Attempt::Refused(Failure::new("tool_error", gist(&said)), said))
}

/// An answer that another try would not change, but that does not show a write to have been left undone.
fn unfinished(call: &Call, failure: Failure) -> Result<Attempt, Fault> {
    if call.is_write() {
        Err(Fault::uncertain(&failure.code, failure.message))
    } else {
        Ok(Attempt::Refused(failure, Value::Null))
    }
}

fn transport_failure(call: &Call, error: &ServiceError, now: Time) -> Result<Attempt, Fault> {
    let cause = match error {
        ServiceError::TransportSend(sent) => sent.error.downcast_ref::<StreamableHttpError<reqwest::Error>>(),
        _ => None,
    };
    let unauthorized = || {
        Ok(Attempt::Refused(Failure::new("mcp_unauthorized", "the MCP server refused the credentials"), Value::Null))
    };
    let broken = || Fault::uncertain("connection_broken", format!("the MCP server did not answer: {error}"));
    Err(match cause {
        Some(StreamableHttpError::Client(error)) if error.is_connect() => {
            Fault::not_sent("unreachable", "cannot connect to the MCP server")
        }
        Some(StreamableHttpError::HttpStatus(reply)) => {
            let retry_after = reply.retry_after.as_deref().and_then(|value| http::parse_retry_after(value, now));
            http::passing_fault(reply.status, "", retry_after).unwrap_or_else(broken)
        }
        Some(StreamableHttpError::AuthRequired(_) | StreamableHttpError::InsufficientScope(_)) => {
            return unauthorized();
        }
        // Without a challenge, the library gives the status only as text.
        Some(StreamableHttpError::UnexpectedServerResponse(said))
            if said.starts_with("HTTP 401") || said.starts_with("HTTP 403") =>
        {
            return unauthorized();
        }
        Some(too_large @ StreamableHttpError::ResponseBodyTooLarge { .. }) => {
            return unfinished(call, Failure::new("too_large", too_large.to_string()));
        }
        _ => broken(),
    })
}

/// The structured result if there is one; else the text, parsed if it is a JSON object or list; else the blocks.
fn payload(result: &Value) -> Value {
    if !result["structuredContent"].is_null() {
        return result["structuredContent"].clone();
    }
    let blocks = result["content"].as_array().map_or(&[][..], Vec::as_slice);
    let Some(texts) = blocks.iter().map(|block| block["text"].as_str()).collect::<Option<Vec<_>>>() else {
        return blocks.into();
    };
    let text = texts.join("\n");
    json::parse(text.as_bytes())
        .ok()
        .filter(|value| value.is_object() || value.is_array())
        .unwrap_or_else(|| text.into())
}

/// Starts or reaches a server just to ask for its tools, page by page.
pub async fn list_tools(definition: &McpServer, tenant: &Tenant) -> Result<Vec<ListedTool>, String> {
    let (servers, mut secrets) = (Servers::new(Client::new().map_err(|error| error.to_string())?), Secrets::of(tenant));
    let listed = async {
        let server = servers.get(definition, tenant, &mut secrets).await?;
        let list = async {
            server.peer().list_all_tools().await.map_err(|error| Fault::uncertain("mcp_error", error.to_string()))
        };
        http::within(Span::secs(60), list).await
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
