//! Why a request was turned down: a class for the transport, a stable code for programs, a message for people.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    Invalid,
    Forbidden,
    NotFound,
    Conflict,
    OverQuota,
    TooLarge,
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct Refusal {
    pub class: Class,
    pub code: &'static str,
    pub message: String,
}

impl Refusal {
    pub fn invalid(code: &'static str, message: impl Into<String>) -> Self {
        Self { class: Class::Invalid, code, message: message.into() }
    }

    pub fn forbidden(message: impl Into<String>) -> Self {
        Self { class: Class::Forbidden, code: "forbidden", message: message.into() }
    }

    pub fn not_found(what: &str) -> Self {
        Self { class: Class::NotFound, code: "not_found", message: format!("there is no such {what}") }
    }

    pub fn conflict(code: &'static str, message: impl Into<String>) -> Self {
        Self { class: Class::Conflict, code, message: message.into() }
    }

    /// For what the release before could not handle safely, while it may still be running.
    pub fn not_finalized(what: impl std::fmt::Display) -> Self {
        let hint = "once no process of the release before is left, run `leasehold migrate --finalize`";
        Self::conflict("not_finalized", format!("{what} needs the upgrade to be finalized: {hint}"))
    }

    pub fn too_large(code: &'static str, message: impl Into<String>) -> Self {
        Self { class: Class::TooLarge, code, message: message.into() }
    }

    pub fn over_quota(message: impl Into<String>) -> Self {
        Self { class: Class::OverQuota, code: "quota_exceeded", message: message.into() }
    }
}
