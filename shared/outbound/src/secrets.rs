//! Reads secrets at the moment of use, and keeps them out of whatever comes back.

use std::sync::Arc;

use leasehold_base::{fault::Fault, id::Tenant};
use leasehold_definitions::{
    rule::scope::Scope,
    secret::{Secret, SecretSource, Setting, Settings},
};
use serde_json::Value;

use crate::oauth::{self, Token};

const REDACTED: &str = "[secret]";
/// Replacing anything shorter would mangle ordinary text, and give the secret away by where it did.
const MIN_REDACTED_BYTES: usize = 6;

fn is_authorization(header: &str) -> bool {
    header.eq_ignore_ascii_case("authorization")
}

/// The secrets of one request. It has no `Debug`, so it cannot end up in a log.
#[derive(Clone)]
pub struct Secrets {
    tenant: Tenant,
    revealed: Vec<String>,
    tokens: Vec<Arc<Token>>,
}

impl Secrets {
    pub fn of(tenant: &Tenant) -> Self {
        Self { tenant: tenant.clone(), revealed: Vec::new(), tokens: Vec::new() }
    }

    /// The value, after its prefix. The newline that an editor leaves at the end is not part of it.
    pub async fn reveal(&mut self, secret: &Secret) -> Result<String, Fault> {
        let (place, value) = match &secret.source {
            SecretSource::Env(name) => (format!("the environment variable {name}"), std::env::var(name).ok()),
            SecretSource::File(path) => {
                let path = path.replace("{tenant}", &self.tenant);
                (format!("the file {path}"), tokio::fs::read_to_string(path).await.ok())
            }
            SecretSource::Oauth(client) => {
                let client_secret = Box::pin(self.reveal(&client.client_secret)).await?;
                let token = Box::pin(oauth::token(client, &client_secret)).await?;
                self.tokens.push(token.clone());
                ("the access token".into(), Some(token.value.clone()))
            }
        };
        let value =
            value.as_deref().map(|value| value.trim_start_matches('\u{feff}').trim()).filter(|value| !value.is_empty());
        let value = value
            .ok_or_else(|| Fault::permanent("missing_secret", format!("{place} is missing, empty or unreadable")))?;
        self.hide(value);
        Ok(format!("{}{value}", secret.prefix))
    }

    /// Has it taken out of whatever comes back.
    pub fn hide(&mut self, value: &str) {
        if value.len() >= MIN_REDACTED_BYTES {
            // An excerpt of a reply is raw JSON, in which some servers escape slashes too.
            let quoted = Value::from(value).to_string();
            let escaped = &quoted[1..quoted.len() - 1];
            self.revealed.extend([escaped.replace('/', "\\/"), escaped.into(), value.into()]);
            self.revealed.dedup();
        }
    }

    /// For after a 401. Drops the access tokens that the request used, and says whether new ones are worth a try.
    pub fn renew_tokens(&mut self) -> bool {
        self.tokens.drain(..).map(|token| token.refuse()).count() > 0
    }

    /// Each header or environment variable with its value.
    pub async fn fill(&mut self, settings: &Settings, scope: &Scope<'_>) -> Result<Vec<(String, String)>, Fault> {
        let mut filled = Vec::new();
        for (name, setting) in settings {
            let value = match setting {
                Setting::Secret(secret) if secret.is_token() && secret.prefix.is_empty() && is_authorization(name) => {
                    format!("Bearer {}", self.reveal(secret).await?)
                }
                Setting::Secret(secret) => self.reveal(secret).await?,
                Setting::Text(text) => text
                    .render_text(scope)
                    .map_err(|error| Fault::permanent("invalid_rule", format!("{name}: {error}")))?,
            };
            filled.push((name.clone(), value));
        }
        Ok(filled)
    }

    /// For a receiver that echoes what it was sent.
    pub fn redact(&self, text: &mut String) {
        for secret in &self.revealed {
            if text.contains(secret) {
                *text = text.replace(secret, REDACTED);
            }
        }
    }

    pub fn redact_value(&self, value: &mut Value) {
        match value {
            _ if self.revealed.is_empty() => {}
            Value::String(text) => self.redact(text),
            Value::Number(number) if self.revealed.iter().any(|secret| secret == number.as_str()) => {
                *value = REDACTED.into()
            }
            Value::Array(items) => items.iter_mut().for_each(|item| self.redact_value(item)),
            Value::Object(fields) => {
                let redacted = std::mem::take(fields).into_iter().map(|(mut name, mut field)| {
                    self.redact(&mut name);
                    self.redact_value(&mut field);
                    (name, field)
                });
                *fields = redacted.collect();
            }
            _ => {}
        }
    }

    pub fn redact_fault(&self, mut fault: Fault) -> Fault {
        self.redact(&mut fault.failure.message);
        fault
    }
}
