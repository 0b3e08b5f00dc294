//! Serves everything under the path of `--public-url` too, whether or not a proxy takes that path off.
//!
//! The rest of the code knows only paths from the root. Those that it sends out are given the prefix here.

use axum::{
    body::{Body, to_bytes},
    extract::{Request, State},
    http::{HeaderValue, header},
    middleware::Next,
    response::Response,
};

pub(crate) async fn apply(State(prefix): State<String>, mut request: Request, next: Next) -> Response {
    let below = request.uri().path_and_query().and_then(|it| it.as_str().strip_prefix(&prefix));
    let below = below.filter(|rest| rest.is_empty() || rest.starts_with(['/', '?']));
    if let Some(uri) = below.and_then(|rest| format!("/{}", rest.trim_start_matches('/')).parse().ok()) {
        *request.uri_mut() = uri;
    }
    let (mut parts, body) = next.run(request).await.into_parts();
    for (name, value) in &mut parts.headers {
        let text = value.to_str().unwrap_or_default();
        let changed = match *name {
            header::LOCATION if text.starts_with('/') => format!("{prefix}{text}"),
            header::SET_COOKIE => text.replace("; Path=/", &format!("; Path={prefix}/")),
            _ => continue,
        };
        *value = HeaderValue::try_from(changed).expect("a URL's path is fit for a header");
    }
    let is_html = parts.headers.get(header::CONTENT_TYPE).is_some_and(|it| it.as_bytes().starts_with(b"text/html"));
    if !is_html || parts.headers.contains_key(header::CONTENT_DISPOSITION) {
        return Response::from_parts(parts, body);
    }
    // Quotes in users' text are escaped, so only our own attributes match.
    let page = String::from_utf8_lossy(&to_bytes(body, usize::MAX).await.unwrap_or_default()).into_owned();
    let page = ["href", "src", "action"].iter().fold(page, |page, attribute| {
        page.replace(&format!(" {attribute}=\"/console"), &format!(" {attribute}=\"{prefix}/console"))
    });
    parts.headers.remove(header::CONTENT_LENGTH);
    Response::from_parts(parts, Body::from(page))
}
