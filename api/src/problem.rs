//! Errors as RFC 9457 problems, each with a stable `code`.

use axum::{
    http::{HeaderValue, StatusCode, header},
    response::{IntoResponse, Response},
};
use leasehold_base::{
    json,
    refusal::{Class, Refusal},
};
use leasehold_definitions::files::source::FileProblem;
use leasehold_store::NotApplied;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::oidc::provider::Rejected;

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct Problem {
    #[serde(rename = "type")]
    pub kind: Box<str>,
    pub title: Box<str>,
    pub status: u16,
    /// For programs. It does not change between versions.
    pub code: String,
    pub detail: String,
    /// With `invalid_definitions`: each fault in the files.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub problems: Vec<FileProblem>,
}

pub(crate) type Answer<T> = Result<T, Problem>;

impl Problem {
    pub(crate) fn new(status: StatusCode, code: &str, detail: impl AsRef<str>) -> Self {
        Self {
            kind: "about:blank".into(),
            title: status.canonical_reason().unwrap_or_default().into(),
            status: status.as_u16(),
            code: code.into(),
            detail: json::cut(detail.as_ref(), 4096).into(),
            problems: Vec::new(),
        }
    }

    pub(crate) fn bad_request(code: &str, detail: impl AsRef<str>) -> Self {
        Self::new(StatusCode::BAD_REQUEST, code, detail)
    }

    pub(crate) fn unauthenticated(detail: impl AsRef<str>) -> Self {
        Self::new(StatusCode::UNAUTHORIZED, "unauthenticated", detail)
    }

    pub(crate) fn internal() -> Self {
        Self::new(StatusCode::INTERNAL_SERVER_ERROR, "internal", "something went wrong; the server's log has the cause")
    }
}

impl From<Refusal> for Problem {
    fn from(refusal: Refusal) -> Self {
        let status = match refusal.class {
            Class::Invalid => StatusCode::UNPROCESSABLE_ENTITY,
            Class::Forbidden => StatusCode::FORBIDDEN,
            Class::NotFound => StatusCode::NOT_FOUND,
            Class::Conflict => StatusCode::CONFLICT,
            Class::OverQuota => StatusCode::TOO_MANY_REQUESTS,
            Class::TooLarge => StatusCode::PAYLOAD_TOO_LARGE,
        };
        Self::new(status, refusal.code, refusal.message)
    }
}

impl From<leasehold_store::Error> for Problem {
    fn from(error: leasehold_store::Error) -> Self {
        tracing::error!("{error}");
        match error.is_outage() {
            true if matches!(error, leasehold_store::Error::ObjectStore(_)) => Self::new(
                StatusCode::SERVICE_UNAVAILABLE,
                "file_store_unavailable",
                "the object store for files cannot be used just now; the server's log has the cause",
            ),
            true => Self::new(
                StatusCode::SERVICE_UNAVAILABLE,
                "database_unavailable",
                if error.is_read_only() {
                    "the database is read-only; try again"
                } else {
                    "the database is unavailable; try again"
                },
            ),
            false => Self::internal(),
        }
    }
}

impl From<Rejected> for Problem {
    fn from(rejected: Rejected) -> Self {
        match rejected {
            Rejected::Unavailable(why) => {
                Self::new(StatusCode::SERVICE_UNAVAILABLE, "identity_provider_unavailable", why)
            }
            Rejected::Invalid(why) => {
                tracing::warn!(cause = &*json::cut(&why, 500), "a token was refused");
                Self::unauthenticated(format!("the token is not accepted: {why}"))
            }
        }
    }
}

impl From<Vec<FileProblem>> for Problem {
    fn from(problems: Vec<FileProblem>) -> Self {
        let detail = problems.iter().map(ToString::to_string).collect::<Vec<_>>().join("\n");
        Self { problems, ..Self::new(StatusCode::UNPROCESSABLE_ENTITY, "invalid_definitions", detail) }
    }
}

impl From<NotApplied> for Problem {
    fn from(why: NotApplied) -> Self {
        match why {
            NotApplied::Problems(problems) => problems.into(),
            NotApplied::Refused(refusal) => refusal.into(),
        }
    }
}

impl IntoResponse for Problem {
    fn into_response(self) -> Response {
        let status = StatusCode::from_u16(self.status).unwrap_or(StatusCode::INTERNAL_SERVER_ERROR);
        let mut response =
            (status, [(header::CONTENT_TYPE, "application/problem+json")], json::encode(&self)).into_response();
        response.extensions_mut().insert(RefusalCode(self.code));
        let advice = match status {
            StatusCode::UNAUTHORIZED => Some((header::WWW_AUTHENTICATE, "Bearer")),
            StatusCode::TOO_MANY_REQUESTS | StatusCode::SERVICE_UNAVAILABLE => Some((header::RETRY_AFTER, "1")),
            _ => None,
        };
        response.headers_mut().extend(advice.map(|(name, value)| (name, HeaderValue::from_static(value))));
        response
    }
}

/// Set on a response that is a refusal.
#[derive(Clone)]
pub(crate) struct RefusalCode(pub String);
