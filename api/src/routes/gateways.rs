//! The ways into a gateway: one call over HTTP, MCP, and the metadata with which MCP clients sign in.

use axum::{
    Json,
    extract::{FromRequestParts, Request, State},
    http::{HeaderMap, HeaderValue, StatusCode, header::WWW_AUTHENTICATE},
    response::{IntoResponse, Response},
};
use leasehold_base::{id::Name, refusal::Refusal};
use leasehold_engine::commands::GatewayCall;
use leasehold_wire::task::TaskView;
use serde::Serialize;
use utoipa::ToSchema;

use super::submit::{Accepted, accepted};
use crate::{
    extract::{self, Body, Path, header, idempotency_key},
    gateway::{caller::GatewayCaller, mcp},
    problem::Answer,
    state::{Api, Shared},
};

/// Make one call through a gateway
///
/// The task's output is the call's result. Without a key, the same user's identical write gets the same task until the
/// gateway's `dedupe` after that has ended.
#[utoipa::path(post, path = "/v1/gateways/{gateway}/calls", tag = "gateways", request_body = GatewayCall,
    params(("gateway" = Name, Path), ("Idempotency-Key" = Option<String>, Header, description = "The same user repeating it gets the same task")),
    responses((status = 202, description = "Stored", body = TaskView, headers(("Location" = String))))
)]
pub(super) async fn call_gateway(
    State(api): State<Shared>,
    caller: GatewayCaller,
    headers: HeaderMap,
    Body(call): Body<GatewayCall>,
) -> Answer<Accepted> {
    Ok(accepted(&caller.submit(&api, &call, idempotency_key(&headers)?, header(&headers, "traceparent")).await?.task))
}

/// Speak MCP to a gateway
///
/// This is MCP's streamable HTTP transport, without sessions.
#[utoipa::path(post, path = "/mcp/{gateway}", tag = "gateways", params(("gateway" = Name, Path)), request_body = Object,
    responses(
        (status = 200, description = "A JSON-RPC response"),
        (status = 202, description = "A notification was taken"),
        (status = "4XX", description = "A problem with the key or the gateway's name, or the transport's own refusal"),
        (status = 503, description = "The database is unavailable"),
    )
)]
pub(super) async fn serve_mcp(State(api): State<Shared>, Path(name): Path<Name>, request: Request) -> Response {
    let mut response = answer_mcp(&api, request).await.into_response();
    if response.status() == StatusCode::UNAUTHORIZED && api.oidc.is_some() {
        let metadata = api.url_of(&format!("/.well-known/oauth-protected-resource/mcp/{name}"));
        let challenge = HeaderValue::try_from(format!("Bearer resource_metadata=\"{metadata}\""));
        challenge.into_iter().for_each(|challenge| _ = response.headers_mut().insert(WWW_AUTHENTICATE, challenge));
    }
    response
}

async fn answer_mcp(api: &Shared, request: Request) -> Answer<Response> {
    let (mut parts, body) = request.into_parts();
    check_origin(api, &parts.headers)?;
    let caller = GatewayCaller::from_request_parts(&mut parts, api).await?;
    let body = extract::bytes(Request::from_parts(parts.clone(), body), api).await?;
    Ok(mcp::answer(api.clone(), caller, Request::from_parts(parts, body.into())).await)
}

/// MCP asks for this, against pages that have rebound a name to the server's address.
fn check_origin(api: &Api, headers: &HeaderMap) -> Result<(), Refusal> {
    let mut admitted = api.cors_origins.iter().chain([&api.public_url]).map(|url| url.origin().ascii_serialization());
    match headers.get("origin").is_none_or(|origin| admitted.any(|admitted| admitted == *origin)) {
        true => Ok(()),
        false => Err(Refusal::forbidden("a page may call only if `--cors-origin` names it")),
    }
}

/// As RFC 9728 has it.
#[derive(Serialize, ToSchema)]
pub(super) struct ProtectedResource {
    resource: String,
    authorization_servers: Vec<String>,
    bearer_methods_supported: Vec<&'static str>,
    scopes_supported: Vec<&'static str>,
}

/// Say where an MCP client signs in
///
/// It is the same for any name, so it does not show which gateways exist.
#[utoipa::path(get, path = "/.well-known/oauth-protected-resource/mcp/{gateway}", tag = "gateways", security(()), params(("gateway" = Name, Path)),
    responses((status = 200, description = "The metadata", body = ProtectedResource), (status = 404, description = "OpenID Connect is not set up"))
)]
pub(super) async fn describe_resource(
    State(api): State<Shared>,
    Path(name): Path<Name>,
) -> Answer<Json<ProtectedResource>> {
    let oidc = api.oidc.as_ref().ok_or_else(|| Refusal::not_found("identity provider"))?;
    Ok(Json(ProtectedResource {
        resource: GatewayCaller::resource(&api, &name),
        authorization_servers: vec![oidc.settings.issuer.clone()],
        bearer_methods_supported: vec!["header"],
        scopes_supported: crate::oidc::SCOPES.into(),
    }))
}
