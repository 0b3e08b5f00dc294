//! `leasehold mcp`: passes an MCP client's requests from standard input on to a gateway.

use anyhow::{Context, Result};
use leasehold_api::{server_config, tool_list, unanswered};
use leasehold_base::id::Name;
use leasehold_definitions::gateway::Gateway;
use reqwest::Method;
use rmcp::{
    ErrorData, RoleServer, ServerHandler, ServiceExt,
    model::{
        CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, ListToolsResult, PaginatedRequestParams,
        ResultType, ServerConfig,
    },
    service::{RequestContext, ServerInitializeError},
};
use serde::{Deserialize, de::DeserializeOwned};
use serde_json::{Value, json};

use super::{ApiAddress, Client};

/// The revision spoken to the API, whichever the client speaks.
const REVISION: &str = "2025-11-25";

#[derive(clap::Args)]
pub struct Args {
    gateway: Name,
    #[command(flatten)]
    api: ApiAddress,
}

struct Bridge {
    client: Client,
    path: String,
    instructions: String,
}

#[derive(Deserialize)]
struct Envelope {
    result: Option<Value>,
    error: Option<ErrorData>,
}

pub async fn serve(Args { gateway, api }: Args) -> Result<()> {
    let client = api.client()?.patient(Gateway::MAX_WAIT)?;
    let mut bridge = Bridge { client, path: format!("/mcp/{gateway}"), instructions: String::new() };
    // So a wrong key or name shows at once, where the client reports a server that did not start.
    let hello = json!({"protocolVersion": REVISION, "capabilities": {}, "clientInfo": server_config("").server_info});
    bridge.instructions = bridge.ask::<ServerConfig>("initialize", hello).await??.instructions.unwrap_or_default();
    match bridge.serve(rmcp::transport::stdio()).await {
        Err(ServerInitializeError::ConnectionClosed(_)) => Ok(()),
        started => Ok(started?.waiting().await.map(drop)?),
    }
}

impl Bridge {
    async fn ask<T: DeserializeOwned>(&self, method: &str, params: Value) -> Result<Result<T, ErrorData>> {
        let request = (self.client.request(Method::POST, &self.path))
            .header("accept", "application/json, text/event-stream")
            .header("mcp-protocol-version", REVISION)
            .json(&json!({"jsonrpc": "2.0", "id": 1, "method": method, "params": params}));
        let Envelope { result, error } = self.client.send(request).await?;
        match error {
            Some(error) => Ok(Err(error)),
            None => Ok(Ok(serde_json::from_str(&result.context("the API's reply is empty")?.to_string())?)),
        }
    }
}

impl ServerHandler for Bridge {
    fn get_info(&self) -> ServerConfig {
        server_config(&self.instructions)
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        let listed = self.ask::<ListToolsResult>("tools/list", json!({})).await;
        Ok(tool_list(listed.map_err(|error| ErrorData::internal_error(format!("{error:#}"), None))??.tools))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let (arguments, traceparent) = (request.arguments.unwrap_or_default(), context.meta.get("traceparent"));
        let params = json!({"name": request.name, "arguments": arguments, "_meta": {"traceparent": traceparent}});
        let called = context.ct.run_until_cancelled(self.ask::<CallToolResult>("tools/call", params)).await;
        let mut answer = match called.ok_or_else(|| ErrorData::internal_error("the request was cancelled", None))? {
            Ok(answer) => answer?,
            Err(error) => CallToolResult::error(vec![ContentBlock::text(unanswered(&format!("{error:#}")))]),
        };
        answer.result_type = Some(ResultType::COMPLETE);
        Ok(answer.into())
    }
}
