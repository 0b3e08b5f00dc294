//! A gateway as an MCP server. It keeps no session, so any API process can answer any request.

use std::sync::Arc;

use axum::{
    extract::Request,
    response::{IntoResponse, Response},
};
use leasehold_definitions::gateway::RESULT_TOOL;
use leasehold_engine::commands::GatewayCall;
use rmcp::{
    ErrorData, RoleServer, ServerHandler,
    model::{
        CacheScope, CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, Implementation,
        ListToolsResult, PaginatedRequestParams, ServerCapabilities, ServerConfig, Tool,
    },
    service::RequestContext,
    transport::streamable_http_server::{
        StreamableHttpServerConfig, StreamableHttpService, session::never::NeverSessionManager,
    },
};
use serde_json::Value;

use super::{answer, caller::GatewayCaller, offers};
use crate::{
    extract::header,
    limits::Ticket,
    problem::{Answer, Problem},
    state::Shared,
};

#[derive(Clone)]
struct Server {
    api: Shared,
    caller: Arc<GatewayCaller>,
    ticket: Ticket,
    traceparent: Option<String>,
}

pub(crate) async fn answer(api: Shared, caller: GatewayCaller, request: Request) -> Response {
    let ticket = request.extensions().get().cloned().unwrap_or_default();
    let traceparent = header(request.headers(), "traceparent").map(Into::into);
    let server = Server { api, caller: caller.into(), ticket, traceparent };
    // The caller has a key, and the route has checked `Origin`. A proxy may pass on any `Host`.
    let config = StreamableHttpServerConfig::default().disable_allowed_hosts();
    let config = config.with_legacy_session_mode(false).with_json_response(true);
    let service =
        StreamableHttpService::new(move || Ok(server.clone()), Arc::new(NeverSessionManager::default()), config);
    service.handle(request).await.into_response()
}

/// What an MCP client is told of the server, over any transport.
pub fn server_config(instructions: &str) -> ServerConfig {
    let mut config = ServerConfig::new(ServerCapabilities::builder().enable_tools().build());
    config.server_info = Implementation::new("leasehold", env!("CARGO_PKG_VERSION"));
    config.instructions = Some(instructions.to_owned()).filter(|text| !text.is_empty());
    config
}

/// The list depends on who asks, and on their rights at that moment.
pub fn tool_list(tools: Vec<Tool>) -> ListToolsResult {
    let mut list = ListToolsResult::with_all_items(tools);
    (list.ttl_ms, list.cache_scope) = (Some(0), Some(CacheScope::Private));
    list
}

impl Server {
    async fn call(&self, call: GatewayCall, traceparent: Option<&str>) -> Answer<CallToolResult> {
        let Self { api, caller, .. } = self;
        if call.tool == RESULT_TOOL {
            let id = call.arguments["task_id"].as_str().and_then(|id| id.trim().parse().ok());
            let id = id.ok_or_else(|| Problem::bad_request("invalid_arguments", "`task_id` must be a task's id"))?;
            return answer::of(api, caller, id, false).await;
        }
        let submitted = caller.submit(api, &call, None, traceparent.or(self.traceparent.as_deref())).await?;
        let (id, is_repeat) = (submitted.task.id, submitted.is_repeat);
        drop((call, submitted));
        self.ticket.give_room_back();
        answer::of(api, caller, id, is_repeat).await
    }
}

impl ServerHandler for Server {
    fn get_info(&self) -> ServerConfig {
        server_config(&self.caller.gateway().definition.description)
    }

    fn get_tool(&self, name: &str) -> Option<Tool> {
        offers::of(&self.caller, Some(name)).pop()
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        Ok(tool_list(offers::of(&self.caller, None)))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let call = GatewayCall { tool: request.name.into(), arguments: request.arguments.unwrap_or_default().into() };
        let called = self.call(call, context.meta.get("traceparent").and_then(Value::as_str));
        // A client that goes away ends only the waiting.
        let called = context.ct.run_until_cancelled(called).await;
        let words = match called.ok_or_else(|| ErrorData::internal_error("the request was cancelled", None))? {
            Ok(answer) => return Ok(answer.into()),
            Err(problem) if problem.code == "unknown_tool" => {
                return Err(ErrorData::invalid_params(problem.detail, None));
            }
            Err(problem) if problem.status >= 500 => unanswered(&problem.detail),
            Err(problem) => format!("{} ({}).", problem.detail, problem.code),
        };
        Ok(CallToolResult::error(vec![ContentBlock::text(words)]).into())
    }
}

/// For a call of which it is not known whether it was stored.
pub fn unanswered(cause: &str) -> String {
    format!(
        "Leasehold gave no answer: {cause}. The call may have been taken, and then goes on. Make exactly the same call \
         again to find out."
    )
}
