//! A refusal or a fault, as a page.

use axum::{
    http::StatusCode,
    response::{IntoResponse, Redirect, Response},
};
use maud::html;

use super::{frame, parts, visitor::Visitor};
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

/// Goes on to where a form's action leads. If that was refused, it shows the form's page again, with the reason.
pub(super) async fn redirect_or<F: Future<Output = Shown>>(
    done: Shown<String>,
    visitor: Visitor,
    page: impl FnOnce(Visitor) -> F,
) -> Shown<Response> {
    match done {
        Ok(to) => Ok(Redirect::to(&to).into_response()),
        Err(error) => match page(Visitor { refusal: Some(error.0.detail.clone()), ..visitor }).await {
            Ok(page) => Ok(error.showing(page)),
            Err(_) => Err(error),
        },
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
