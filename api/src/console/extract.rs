//! Reads who is asking for a page, and what they posted.

use axum::{
    extract::{FromRequest, FromRequestParts, Request},
    http::{HeaderMap, Method, header, request::Parts},
    response::{IntoResponse, Redirect, Response},
};
use leasehold_base::refusal::Refusal;
use leasehold_store::KeyKind;
use leasehold_wire::task_filter::TaskFilter;
use serde::de::DeserializeOwned;

use super::{
    error_page::{ErrorPage, Shown},
    form::Form,
    visitor::Visitor,
};
use crate::{
    extract::{self, bytes, header},
    refusals::note_asker,
    routes::tasks,
    state::Shared,
};

pub(super) const SESSION_COOKIE: &str = "leasehold_session";

pub(super) fn cookie<'a>(headers: &'a HeaderMap, name: &str) -> Option<&'a str> {
    let pairs =
        headers.get_all(header::COOKIE).iter().filter_map(|line| line.to_str().ok()).flat_map(|line| line.split(';'));
    pairs.filter_map(|pair| pair.trim().split_once('=')).find(|(known, _)| *known == name).map(|(_, value)| value)
}

/// What people paste into a filter often has a space at an end. A thread's key is not typed, and may have one.
fn trim_query(parts: &mut Parts) {
    let pairs = url::form_urlencoded::parse(parts.uri.query().unwrap_or_default().as_bytes());
    let trimmed =
        pairs.map(|(name, value)| (name.clone(), if name == "key" { value.into() } else { value.trim().to_owned() }));
    let query = url::form_urlencoded::Serializer::new(String::new()).extend_pairs(trimmed).finish();
    if let Ok(uri) = format!("{}?{query}", parts.uri.path()).parse()
        && !query.is_empty()
    {
        parts.uri = uri;
    }
}

/// The API's extractors of the same names, with a page for a refusal.
pub(super) struct Query<T>(pub T);

pub(super) struct Path<T>(pub T);

pub(super) struct Filtered(pub TaskFilter);

impl FromRequestParts<Shared> for Filtered {
    type Rejection = ErrorPage;

    async fn from_request_parts(parts: &mut Parts, api: &Shared) -> Shown<Self> {
        trim_query(parts);
        Ok(Self(tasks::Filtered::from_request_parts(parts, api).await?.0))
    }
}

impl<T: DeserializeOwned> FromRequestParts<Shared> for Query<T> {
    type Rejection = ErrorPage;

    async fn from_request_parts(parts: &mut Parts, api: &Shared) -> Shown<Self> {
        trim_query(parts);
        Ok(Self(extract::Query::from_request_parts(parts, api).await?.0))
    }
}

impl<T: DeserializeOwned + Send> FromRequestParts<Shared> for Path<T> {
    type Rejection = ErrorPage;

    async fn from_request_parts(parts: &mut Parts, api: &Shared) -> Shown<Self> {
        let path = extract::Path::from_request_parts(parts, api).await;
        Ok(Self(path.map_err(|_| Refusal::not_found("page"))?.0))
    }
}

/// Only one that was sent from this site.
impl FromRequest<Shared> for Form {
    type Rejection = ErrorPage;

    async fn from_request(request: Request, api: &Shared) -> Result<Self, ErrorPage> {
        // This also guards the sign-in form, which has no session yet to tie a token to.
        let headers = request.headers();
        let is_ours = match (header(headers, "sec-fetch-site"), header(headers, "origin")) {
            (Some(site), _) => site == "same-origin",
            (None, Some(origin)) => origin.split_once("://").map(|(_, host)| host) == header(headers, "host"),
            (None, None) => true,
        };
        if !is_ours {
            return Err(Refusal::forbidden("the form was sent from another site").into());
        }
        Ok(Self(url::form_urlencoded::parse(&bytes(request, api).await?).into_owned().collect()))
    }
}

/// A signed-in visitor who has sent a form, with their token.
pub(super) struct Posted(pub Visitor);

impl FromRequest<Shared> for Posted {
    type Rejection = Response;

    async fn from_request(request: Request, api: &Shared) -> Result<Self, Response> {
        let (mut parts, body) = request.into_parts();
        let visitor = Visitor::from_request_parts(&mut parts, api).await?;
        let form =
            Form::from_request(Request::from_parts(parts, body), api).await.map_err(IntoResponse::into_response)?;
        if form.get("csrf") != Some(&visitor.csrf_token()) {
            return Err(ErrorPage::from(Refusal::forbidden("the form is from another session; load the page again"))
                .into_response());
        }
        Ok(Self(Visitor { typed: form, ..visitor }))
    }
}

impl FromRequestParts<Shared> for Visitor {
    type Rejection = Response;

    async fn from_request_parts(parts: &mut Parts, api: &Shared) -> Result<Self, Response> {
        let session = cookie(&parts.headers, SESSION_COOKIE).unwrap_or_default().to_owned();
        match api
            .store
            .authenticate_as(KeyKind::Session, &session)
            .await
            .map_err(|error| ErrorPage::from(error).into_response())?
        {
            Some(by) => {
                note_asker(&parts.extensions, &by.principal);
                Ok(Self { by, session, typed: Form::default(), refusal: None })
            }
            None => {
                // A form may be posted to an address that is no page, so its sender is taken back to where they were.
                let referer = header(&parts.headers, "referer").and_then(|url| url.parse::<url::Url>().ok());
                let prefix = api.public_url.path().trim_end_matches('/');
                let came_from = referer.as_ref().and_then(|url| url[url::Position::BeforePath..].strip_prefix(prefix));
                let (here, is_form) = (parts.uri.to_string(), parts.method != Method::GET);
                let next = if is_form { came_from } else { Some(&*here) };
                let query = [("next", next), ("unsent", is_form.then_some("true"))];
                Err(Redirect::to(&super::parts::link("/console/sign-in", &query)).into_response())
            }
        }
    }
}
