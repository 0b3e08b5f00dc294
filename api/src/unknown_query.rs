//! Warns, in a header, of query parameters that a route does not take. They are ignored, as was promised, but a
//! mistyped filter then matches everything.

use std::{collections::HashMap, sync::LazyLock};

use axum::{
    extract::{MatchedPath, Request},
    http::HeaderValue,
    middleware::Next,
    response::Response,
};
use leasehold_base::id::did_you_mean;
use utoipa::openapi::{RefOr, path::ParameterIn};

use crate::openapi;

const MAX_WARNINGS: usize = 5;
const MAX_NAME_CHARS: usize = 64;

/// By method and path, from the OpenAPI document.
static KNOWN: LazyLock<HashMap<String, Vec<String>>> = LazyLock::new(|| {
    let routes = openapi::operations().map(|(method, path, operation)| {
        let names = operation.parameters.into_iter().flatten().filter_map(|parameter| match parameter {
            RefOr::T(parameter) if parameter.parameter_in == ParameterIn::Query => Some(parameter.name),
            _ => None,
        });
        (format!("{method} {path}"), names.collect())
    });
    routes.collect()
});

pub(crate) async fn warn(route: Option<MatchedPath>, request: Request, next: Next) -> Response {
    let warnings = route.zip(request.uri().query()).and_then(|(route, query)| {
        Some(warnings(query, KNOWN.get(&format!("{} {}", request.method(), route.as_str()))?))
    });
    let mut response = next.run(request).await;
    for warning in warnings.into_iter().flatten() {
        response.headers_mut().append("leasehold-warning", warning);
    }
    response
}

fn warnings(query: &str, known: &[String]) -> Vec<HeaderValue> {
    let unknown = url::form_urlencoded::parse(query.as_bytes()).filter(|(name, _)| known.iter().all(|it| it != name));
    let warnings = unknown.take(MAX_WARNINGS).filter_map(|(name, _)| {
        let name: String = name.chars().take(MAX_NAME_CHARS).flat_map(char::escape_default).collect();
        let hint = did_you_mean(&name, known.iter().map(String::as_str));
        format!("the unknown query parameter `{name}` was ignored{hint}").try_into().ok()
    });
    warnings.collect()
}
