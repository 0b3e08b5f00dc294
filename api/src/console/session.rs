//! Signing in, with a key, with the link that `dev` prints, or through an identity provider.

use axum::{
    extract::State,
    http::{HeaderMap, header::SET_COOKIE},
    response::{AppendHeaders, IntoResponse, Redirect, Response},
};
use leasehold_base::{json, refusal::Refusal, time::Span};
use leasehold_store::{Authenticated, KeyKind};
use maud::{Markup, html};
use serde::Deserialize;

use super::{
    error_page::{ErrorPage, Shown},
    extract::{Posted, Query, SESSION_COOKIE, cookie},
    form::Form,
    frame, parts,
};
use crate::{
    oidc::Oidc,
    problem::Problem,
    state::{Api, Shared},
};

const SESSION: Span = Span::secs(12 * 3600);
const OIDC_COOKIE: &str = "leasehold_sign_in";
const OIDC_PATIENCE: Span = Span::secs(600);

#[derive(Deserialize)]
pub(super) struct Arrival {
    next: Option<String>,
    /// A form was turned away.
    #[serde(default)]
    unsent: bool,
    token: Option<String>,
    code: Option<String>,
    state: Option<String>,
    error: Option<String>,
    error_description: Option<String>,
}

/// `Lax`, so that a link in an email or a chat opens the page that it names.
fn set_cookie(api: &Api, name: &str, value: &str, lasts: Span) -> (axum::http::HeaderName, String) {
    let secure = if api.public_url.scheme() == "https" { "; Secure" } else { "" };
    (
        SET_COOKIE,
        format!("{name}={value}; Path=/console; Max-Age={}; HttpOnly; SameSite=Lax{secure}", lasts.get().as_secs()),
    )
}

/// Only ever a page of the console, so that a sign-in cannot be made to lead elsewhere.
fn destination(next: Option<&str>) -> &str {
    let is_ours = |next: &&str| {
        next.starts_with("/console") && next.chars().all(|c| c.is_ascii_graphic() && !"\\;,\"".contains(c))
    };
    next.filter(is_ours).unwrap_or("/console")
}

async fn enter(api: &Api, by: &Authenticated, next: Option<&str>) -> Shown<Response> {
    let session = api.store.start_session(by, KeyKind::Session, SESSION).await?;
    let cookies =
        [set_cookie(api, SESSION_COOKIE, &session.secret, SESSION), set_cookie(api, OIDC_COOKIE, "", Span::default())];
    Ok((AppendHeaders(cookies), Redirect::to(destination(next))).into_response())
}

fn page(api: &Api, next: Option<&str>, problem: Option<&str>) -> Markup {
    let content = html! {
        h1 { "Sign in" }
        @if let Some(problem) = problem { p.notice.bad role="alert" { (parts::sentence(problem)) } }
        @if api.oidc.as_ref().is_some_and(|oidc| oidc.settings.client_id.is_some()) {
            a.button.primary.wide href=(parts::link("/console/sign-in/oidc", &[("next", next)])) { "Sign in with single sign-on" }
            p.divider { "or" }
        }
        form #sign-in .stack method="post" action="/console/sign-in" {
            input type="hidden" name="next" value=(destination(next));
            label { "API key" input type="password" name="key" required autocomplete="current-password" placeholder="lh_…"; }
            button.primary.wide { "Sign in" }
        }
        p.hint { "An admin of your team can give you a key." }
    };
    frame::bare("Sign in", content)
}

fn turn_away(api: &Api, next: Option<&str>, problem: Problem) -> Shown<Response> {
    let page = page(api, next, Some(&problem.detail));
    Ok(ErrorPage(problem).showing(page))
}

pub(super) async fn form(State(api): State<Shared>, Query(arrival): Query<Arrival>) -> Markup {
    page(&api, arrival.next.as_deref(), arrival.unsent.then_some("your session had ended, so nothing was changed"))
}

pub(super) async fn with_key(State(api): State<Shared>, form: Form) -> Shown<Response> {
    match api.store.authenticate(form.get("key").unwrap_or_default()).await? {
        Some(by) => enter(&api, &by, form.get("next")).await,
        None => turn_away(&api, form.get("next"), Problem::unauthenticated("that key is unknown, expired or revoked")),
    }
}

pub(super) async fn with_link(State(api): State<Shared>, Query(arrival): Query<Arrival>) -> Shown<Response> {
    match api.store.authenticate_as(KeyKind::Link, arrival.token.as_deref().unwrap_or_default()).await? {
        Some(by) => enter(&api, &by, None).await,
        None => turn_away(&api, None, Problem::unauthenticated("that link has expired")),
    }
}

fn provider(api: &Api) -> Result<(&Oidc, url::Url), Refusal> {
    let callback = api.url_of("/console/sign-in/oidc/callback").parse().expect("a URL with a longer path");
    Ok((api.oidc.as_ref().ok_or_else(|| Refusal::not_found("identity provider"))?, callback))
}

pub(super) async fn begin_oidc(State(api): State<Shared>, Query(arrival): Query<Arrival>) -> Shown<Response> {
    let (oidc, callback) = provider(&api)?;
    let (url, secrets) = oidc.begin_sign_in(callback).await?;
    let remembered = format!("{secrets}~{}", destination(arrival.next.as_deref()));
    Ok(([set_cookie(&api, OIDC_COOKIE, &remembered, OIDC_PATIENCE)], Redirect::to(url.as_str())).into_response())
}

pub(super) async fn finish_oidc(
    State(api): State<Shared>,
    Query(arrival): Query<Arrival>,
    headers: HeaderMap,
) -> Shown<Response> {
    let ((oidc, callback), (secrets, next)) =
        (provider(&api)?, cookie(&headers, OIDC_COOKIE).and_then(|it| it.split_once('~')).unwrap_or_default());
    let Some((state, code)) = arrival.state.zip(arrival.code) else {
        let cause = [arrival.error, arrival.error_description].into_iter().flatten().collect::<Vec<_>>().join(": ");
        tracing::warn!(cause = &*json::cut(&cause, 500), "the identity provider refused a sign-in");
        return turn_away(&api, Some(next), Problem::unauthenticated("the identity provider did not sign you in"));
    };
    let identity = match oidc.finish_sign_in(callback, secrets, &state, &code).await {
        Ok(identity) => identity,
        Err(rejected) => return turn_away(&api, Some(next), rejected.into()),
    };
    match api.vouched_for(identity).await? {
        Ok(by) => enter(&api, &by, Some(next)).await,
        Err(cause) => turn_away(&api, Some(next), Refusal::forbidden(cause).into()),
    }
}

pub(super) async fn sign_out(State(api): State<Shared>, Posted(visitor): Posted) -> Shown<Response> {
    api.store.end_session(&visitor.session).await?;
    Ok(([set_cookie(&api, SESSION_COOKIE, "", Span::default())], Redirect::to("/console/sign-in")).into_response())
}
