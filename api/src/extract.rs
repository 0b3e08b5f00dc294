//! Reads the parts of a request, and turns whatever is wrong with them into a problem.

use axum::{
    body::{Bytes, HttpBody},
    extract::{FromRequest, FromRequestParts, Request},
    http::{Extensions, HeaderMap, StatusCode, request::Parts},
};
use leasehold_base::{
    id::{Name, Tag, Tenant, UserName},
    json,
    refusal::Refusal,
    time::Span,
};
use leasehold_engine::access::Role;
use leasehold_store::Authenticated;
use serde::de::DeserializeOwned;

use crate::{
    limits::Ticket,
    oidc::Identity,
    problem::{Answer, Problem},
    refusals::note_asker,
    state::{Api, Shared},
};

pub(crate) fn header<'a>(headers: &'a HeaderMap, name: &str) -> Option<&'a str> {
    headers.get(name)?.to_str().ok()
}

/// Who sent the request, with their grants as of now.
pub(crate) struct Caller(pub Authenticated);

impl FromRequestParts<Shared> for Caller {
    type Rejection = Problem;

    async fn from_request_parts(parts: &mut Parts, api: &Shared) -> Answer<Self> {
        authenticate(api, &parts.headers, &parts.extensions, Newcomers::Refused).await.map(Self)
    }
}

pub(crate) fn bearer_token(headers: &HeaderMap) -> Option<&str> {
    let credentials = header(headers, "authorization").and_then(|value| value.split_once(' '));
    credentials.filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer")).map(|(_, token)| token.trim())
}

/// What becomes of a user whom a service acts for, and who does not exist yet.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Newcomers {
    Refused,
    Added,
}

pub(crate) async fn authenticate(
    api: &Api,
    headers: &HeaderMap,
    request: &Extensions,
    newcomers: Newcomers,
) -> Answer<Authenticated> {
    let caller = identify(api, (headers, request), None, newcomers).await?;
    match &caller.gateway {
        Some(gateway) => Err(only_for(gateway).into()),
        None => Ok(caller),
    }
}

pub(crate) fn only_for(gateway: &Name) -> Refusal {
    Refusal::forbidden(format!("this key can only call the gateway `{gateway}`"))
}

/// Also takes a gateway's key, so whoever calls this must heed `gateway`. A token may be for `resource` too.
pub(crate) async fn identify(
    api: &Api,
    (headers, request): (&HeaderMap, &Extensions),
    resource: Option<&str>,
    newcomers: Newcomers,
) -> Answer<Authenticated> {
    let token = bearer_token(headers).ok_or_else(|| Problem::unauthenticated("send `Authorization: Bearer KEY`"))?;
    let audiences: Vec<_> = api.oidc.iter().filter_map(|it| it.settings.audience.as_deref()).chain(resource).collect();
    // A key of ours has no dot in it, and a JWT has two.
    let caller = match api.oidc.as_ref().filter(|_| token.contains('.') && !audiences.is_empty()) {
        Some(oidc) => api.vouched_for(oidc.verify(token, &audiences).await?).await?.ok(),
        None => api.store.authenticate_bearer(token).await?,
    };
    let caller = caller
        .ok_or_else(|| Problem::unauthenticated("the key is unknown, expired or revoked, or its user is not active"))?;
    note_asker(request, &caller.principal);
    if !headers.contains_key("leasehold-tenant") && !headers.contains_key("leasehold-user") {
        return Ok(caller);
    }
    caller.principal.require(Role::Service)?;
    let tenant = header(headers, "leasehold-tenant").and_then(|name| name.parse().ok());
    let named: Option<(Tenant, UserName)> =
        tenant.zip(header(headers, "leasehold-user").and_then(|name| name.parse().ok()));
    let (tenant, user) = named.ok_or_else(|| {
        Problem::bad_request("invalid_header", "send valid names in both Leasehold-Tenant and Leasehold-User")
    })?;
    let mut acting = api.store.act_as(&caller.principal, tenant.clone(), user.clone()).await?;
    if acting.is_none() && newcomers == Newcomers::Added {
        api.store.add_customer(&caller.principal, &tenant, &user).await?;
        acting = api.store.act_as(&caller.principal, tenant, user).await?;
    }
    let mut acting = acting.ok_or_else(|| Refusal::forbidden("there is no such active user to act for"))?;
    acting.gateway = caller.gateway;
    note_asker(request, &acting.principal);
    Ok(acting)
}

impl Api {
    /// The user whom the identity provider names, or why there is none.
    pub(crate) async fn vouched_for(&self, identity: Identity) -> Answer<Result<Authenticated, String>> {
        let Identity { tenant, user, ignores_case, .. } = identity;
        let mut found = self.store.vouched_for(tenant.clone(), user.clone()).await?;
        let mut cause = format!("`{user}` is not an active user of `{tenant}` here; ask an admin to add you");
        if found.is_none() && ignores_case {
            match &self.store.users_ignoring_case(&tenant, &user).await?[..] {
                [] => {}
                [only] => found = self.store.vouched_for(tenant, only.clone()).await?,
                _ => cause = format!("`{user}` matches several users of `{tenant}` whose names differ only in case"),
            }
        }
        Ok(found.ok_or(cause).inspect_err(|cause| tracing::warn!("a token was refused: {cause}")))
    }
}

pub(crate) async fn bytes(request: Request, api: &Shared) -> Answer<Bytes> {
    let (limiter, ticket) = (&api.limiter, request.extensions().get::<Ticket>().cloned().unwrap_or_default());
    let announced = request.body().size_hint().upper().unwrap_or(u64::MAX).min(MAX_BODY_BYTES as u64);
    limiter.make_room_to_receive(&ticket, announced as usize).await?;
    let patience = limiter.limits.client_timeout;
    let received = tokio::time::timeout(patience, Bytes::from_request(request, api)).await.map_err(|_| {
        let detail = format!("the body did not arrive within {}", Span::from(patience));
        Problem::new(StatusCode::REQUEST_TIMEOUT, "request_timeout", detail)
    })?;
    let bytes = received.map_err(|rejection| match rejection.status() {
        status @ StatusCode::PAYLOAD_TOO_LARGE => {
            Problem::new(status, "body_too_large", format!("a body may be {MAX_BODY_BYTES} bytes"))
        }
        _ => Problem::bad_request("malformed_json", "the body broke off"),
    })?;
    limiter.make_room_to_parse(&ticket, bytes.len()).await.map(|()| bytes)
}

/// A JSON body. An empty one reads as `null`.
pub(crate) struct Body<T>(pub T);

impl<T: DeserializeOwned> FromRequest<Shared> for Body<T> {
    type Rejection = Problem;

    async fn from_request(request: Request, api: &Shared) -> Answer<Self> {
        let bytes = bytes(request, api).await?;
        let text = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&bytes);
        serde_json::from_slice(if text.is_empty() { b"null" } else { text }).map(Self).map_err(|error| {
            match error.is_data() {
                true => {
                    let (line, column, problem) = (error.line(), error.column(), json::plain_words(&error.to_string()));
                    Refusal::invalid("invalid_body", format!("{problem} at line {line} column {column}")).into()
                }
                false => {
                    Problem::bad_request("malformed_json", format!("the body is not JSON that can be read: {error}"))
                }
            }
        })
    }
}

pub(crate) struct Query<T>(pub T);

impl<T: DeserializeOwned> FromRequestParts<Shared> for Query<T> {
    type Rejection = Problem;

    async fn from_request_parts(parts: &mut Parts, _: &Shared) -> Answer<Self> {
        // A form sends `status=` for a filter that was left empty.
        let stated: Vec<_> = parts
            .uri
            .query()
            .unwrap_or_default()
            .split('&')
            .filter(|pair| pair.split_once('=').is_some_and(|(_, value)| !value.is_empty()))
            .collect();
        let invalid = |detail: String| Problem::bad_request("invalid_query", detail);
        let uri = format!("/?{}", stated.join("&")).parse().map_err(|_| invalid("not a query".into()))?;
        axum::extract::Query::try_from_uri(&uri)
            .map(|query| Self(query.0))
            .map_err(|rejection| invalid(rejection.body_text()))
    }
}

/// A path that cannot name anything names nothing, so it is a 404.
pub(crate) struct Path<T>(pub T);

impl<T: DeserializeOwned + Send> FromRequestParts<Shared> for Path<T> {
    type Rejection = Problem;

    async fn from_request_parts(parts: &mut Parts, api: &Shared) -> Answer<Self> {
        let path = axum::extract::Path::from_request_parts(parts, api).await;
        path.map(|path| Self(path.0))
            .map_err(|rejection| Problem::new(StatusCode::NOT_FOUND, "not_found", rejection.body_text()))
    }
}

/// The standard quotes the key and Stripe's clients do not, so both are taken.
pub(crate) fn idempotency_key(headers: &HeaderMap) -> Answer<Option<Tag>> {
    let key = headers.get("idempotency-key").map(|key| {
        let key = str::from_utf8(key.as_bytes()).unwrap_or_default();
        key.strip_prefix('"').and_then(|key| key.strip_suffix('"')).unwrap_or(key).parse()
    });
    key.transpose().map_err(|why| Problem::bad_request("invalid_header", format!("Idempotency-Key: {why}")))
}

pub const MAX_BODY_BYTES: usize = 1 << 20;
