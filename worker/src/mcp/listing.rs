//! Asks a server for its tools, when definitions are applied.

use leasehold_base::{fault::Fault, id::Tenant, time::Span};
use leasehold_definitions::mcp::{ListedTool, McpServer};
use leasehold_outbound::{
    http::{Client, within},
    secrets::Secrets,
};
use serde_json::Value;

use super::servers::Servers;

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
