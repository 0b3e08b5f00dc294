//! A refusal or a fault, as a page.

use axum::{
    http::StatusCode,
    response::{IntoResponse, Response},
};
use maud::html;

use super::{frame, parts};
use crate::problem::{Problem, RefusalCode};

/// A problem, as a page.
pub(super) struct ErrorPage(pub Problem);

pub(super) type Shown<T = maud::Markup> = Result<T, ErrorPage>;

impl<E: Into<Problem>> From<E> for ErrorPage {
    fn from(error: E) -> Self {
        Self(error.into())
    }
}

impl ErrorPage {
    /// Some other page, which says what was wrong, with this problem's status.
    pub fn showing(&self, page: maud::Markup) -> Response {
        let mut response =
            (StatusCode::from_u16(self.0.status).unwrap_or(StatusCode::BAD_REQUEST), page).into_response();
        response.extensions_mut().insert(RefusalCode(self.0.code.clone()));
        response
    }
}

impl IntoResponse for ErrorPage {
    fn into_response(self) -> Response {
        let title = match self.0.status {
            401 => "You are signed out",
            403 => "That is not allowed",
            404 => "There is nothing here",
            500.. => "Something went wrong",
            _ => "That did not work",
        };
        let body = html! { h1 { (title) } p { (parts::sentence(&self.0.detail)) } a.button href="/console" { "Back to the inbox" } };
        self.showing(frame::bare(title, body))
    }
}
