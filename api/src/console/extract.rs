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
    visitor::Visitor,
};
use crate::{
    extract::{self, bytes, header},
    problem::Problem,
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

/// The API's extractors of the same names, with a page for a refusal.
pub(super) struct Query<T>(pub T);

pub(super) struct Path<T>(pub T);

pub(super) struct Filtered(pub TaskFilter);

impl FromRequestParts<Shared> for Filtered {
    type Rejection = ErrorPage;

    async fn from_request_parts(parts: &mut Parts, api: &Shared) -> Shown<Self> {
        Ok(Self(tasks::Filtered::from_request_parts(parts, api).await?.0))
    }
}

impl<T: DeserializeOwned> FromRequestParts<Shared> for Query<T> {
    type Rejection = ErrorPage;

    async fn from_request_parts(parts: &mut Parts, api: &Shared) -> Shown<Self> {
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

/// The fields of a form that was sent from this site.
pub(super) struct Form(Vec<(String, String)>);

impl Form {
    pub fn raw(&self, name: &str) -> Option<&str> {
        self.0.iter().find(|(known, _)| known == name).map(|(_, value)| value.as_str())
    }

    /// What was typed into a text area, whose line ends a browser changes.
    pub fn lines(&self, name: &str) -> String {
        self.raw(name).unwrap_or_default().replace("\r\n", "\n")
    }

    /// Nothing for a field that was left blank.
    pub fn get(&self, name: &str) -> Option<&str> {
        self.raw(name).map(str::trim).filter(|value| !value.is_empty())
    }

    pub fn parsed<T: std::str::FromStr<Err: std::fmt::Display>>(&self, name: &str) -> Result<Option<T>, Refusal> {
        self.get(name)
            .map(str::parse)
            .transpose()
            .map_err(|error| Refusal::invalid("invalid_body", format!("{name}: {error}")))
    }

    pub fn required<T: std::str::FromStr<Err: std::fmt::Display>>(&self, name: &str) -> Result<T, Refusal> {
        self.parsed(name)?.ok_or_else(|| Refusal::invalid("invalid_body", format!("`{name}` is missing")))
    }
}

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

/// A form from a signed-in visitor, with their token.
pub(super) struct Posted(pub Visitor, pub Form);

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
        Ok(Self(visitor, form))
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
                Ok(Self { by, session })
            }
            None if parts.method == Method::GET => {
                let query = url::form_urlencoded::Serializer::new(String::new())
                    .append_pair("next", &parts.uri.to_string())
                    .finish();
                Err(Redirect::to(&format!("/console/sign-in?{query}")).into_response())
            }
            None => {
                Err(ErrorPage(Problem::unauthenticated("your session has ended, and nothing was changed"))
                    .into_response())
            }
        }
    }
}
