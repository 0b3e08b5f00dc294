//! The console: pages rendered on the server, over the same operations and checks as the API.

mod apps;
mod audit;
mod bulk;
mod bulk_action;
mod calls;
mod chart;
mod decision;
mod definitions;
mod error_page;
mod evidence;
mod extract;
mod files;
mod form;
mod frame;
mod history;
mod inbox;
mod memories;
mod outcome;
mod overview;
mod parts;
mod policy;
mod review;
mod review_rows;
mod review_subject;
mod schema_form;
mod search;
mod session;
mod steps;
mod submit;
mod task;
mod task_cause;
mod task_controls;
mod task_list;
mod thread;
mod thread_list;
mod timeline;
mod transcript;
mod typed_number;
mod user;
mod users;
mod versions;
mod visitor;

use axum::{
    Router,
    http::{HeaderValue, header},
    middleware,
    response::{Redirect, Response},
    routing::{MethodRouter, get, post},
};

use crate::state::Shared;

pub(crate) fn session_of(headers: &axum::http::HeaderMap) -> Option<&str> {
    extract::cookie(headers, extract::SESSION_COOKIE)
}

pub(crate) fn routes() -> Vec<(&'static str, &'static str, MethodRouter<Shared>)> {
    let asset =
        |media_type: &'static str, text: &'static str| get(async move || ([(header::CONTENT_TYPE, media_type)], text));
    vec![
        ("GET", "/", get(async || Redirect::to("/console"))),
        ("GET", "/console/console.css", asset("text/css; charset=utf-8", include_str!("console.css"))),
        ("GET", "/console/console.js", asset("text/javascript; charset=utf-8", include_str!("console.js"))),
        ("GET", "/console/live.js", asset("text/javascript; charset=utf-8", include_str!("live.js"))),
        ("GET", "/console/forms.js", asset("text/javascript; charset=utf-8", include_str!("forms.js"))),
        ("GET", "/console/icon.svg", asset("image/svg+xml", include_str!("icon.svg"))),
        ("GET", "/console/sign-in", get(session::form)),
        ("POST", "/console/sign-in", post(session::with_key)),
        ("GET", "/console/sign-in/link", get(session::with_link)),
        ("GET", "/console/sign-in/oidc", get(session::begin_oidc)),
        ("GET", "/console/sign-in/oidc/callback", get(session::finish_oidc)),
        ("POST", "/console/sign-out", post(session::sign_out)),
        ("GET", "/console", get(inbox::page)),
        ("GET", "/console/retry", get(bulk::count)),
        ("POST", "/console/retry", post(bulk::retry)),
        ("GET", "/console/reviews/{id}", get(review::page)),
        ("POST", "/console/reviews/{id}", post(review::decide)),
        ("GET", "/console/reviews/{id}/next", get(review::next)),
        ("GET", "/console/history", get(history::page)),
        ("GET", "/console/search", get(search::page)),
        ("GET", "/console/users", get(users::page)),
        ("POST", "/console/users", post(users::add)),
        ("GET", "/console/user", get(user::page)),
        ("POST", "/console/user", post(user::post)),
        ("GET", "/console/tasks", get(task_list::page)),
        ("GET", "/console/actions", get(bulk_action::count)),
        ("POST", "/console/actions", post(bulk_action::act)),
        ("GET", "/console/submit", get(submit::page)),
        ("POST", "/console/submit", post(submit::submit)),
        ("GET", "/console/tasks/{id}", get(task::page)),
        ("POST", "/console/tasks/{id}", post(task::control)),
        ("GET", "/console/tasks/{id}/transcript", get(transcript::page)),
        ("GET", "/console/tasks/{id}/calls", get(calls::page)),
        ("GET", "/console/tasks/{id}/whole", get(calls::whole)),
        ("POST", "/console/files", post(files::upload)),
        ("GET", "/console/files/{id}", get(files::download)),
        ("GET", "/console/agents/{agent}", get(versions::page)),
        ("POST", "/console/agents/{agent}", post(versions::act)),
        ("GET", "/console/threads", get(thread_list::page)),
        ("GET", "/console/thread", get(thread::page)),
        ("POST", "/console/thread", post(thread::post)),
        ("POST", "/console/memories", post(thread_list::change_memory)),
        ("GET", "/console/overview", get(overview::page)),
        ("GET", "/console/definitions", get(definitions::page)),
        ("POST", "/console/schedules/{name}", post(definitions::steer_schedule)),
        ("GET", "/console/audit", get(audit::page)),
        ("GET", "/console/audit/export", get(audit::export)),
    ]
}

pub(crate) fn router() -> Router<Shared> {
    let router = routes().into_iter().fold(Router::new(), |router, (_, path, handler)| router.route(path, handler));
    router.layer(middleware::map_response(protect))
}

/// Nothing but our own script and style runs, no other site may frame a page, and no cache keeps one.
async fn protect(mut response: Response) -> Response {
    const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; \
                          form-action 'self'; frame-ancestors 'none'; base-uri 'none'";
    let headers = [
        (header::CONTENT_SECURITY_POLICY, POLICY),
        (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
        (header::REFERRER_POLICY, "same-origin"),
        (header::CACHE_CONTROL, "no-store"),
    ];
    // A download has a stricter policy of its own.
    for (name, value) in headers {
        response.headers_mut().entry(name).or_insert(HeaderValue::from_static(value));
    }
    response
}
