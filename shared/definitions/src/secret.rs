//! References to secrets. Only the reference is ever stored; the value is read where it is used.

use leasehold_base::{id::did_you_mean, json, word_enum};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{template::Template, web_url::WebUrl};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(try_from = "Value")]
#[schemars(with = "WrittenSecret")]
pub struct Secret {
    #[serde(flatten)]
    pub source: SecretSource,
    pub prefix: String,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum SecretSource {
    Env(String),
    /// `{tenant}` in the path stands for the task's tenant.
    File(String),
    Oauth(Box<ClientCredentials>),
}

/// How to get an access token by OAuth's client credentials grant.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ClientCredentials {
    pub token_url: WebUrl,
    pub client_id: String,
    pub client_secret: Secret,
    pub scope: Option<String>,
    #[serde(default)]
    pub client_auth: ClientAuth,
    /// Further fields of the request, such as `audience` or `resource`.
    #[serde(default)]
    pub params: std::collections::BTreeMap<String, String>,
}

word_enum! {
    /// Where the token endpoint takes the client's id and secret.
    #[derive(Default)]
    pub enum ClientAuth {
        #[default]
        Basic,
        Post,
    }
}

/// Where a secret is read from: `env`, `file` or `oauth`.
#[derive(JsonSchema)]
#[schemars(deny_unknown_fields)]
#[expect(dead_code, reason = "it only describes what `try_from` reads")]
struct WrittenSecret {
    env: Option<String>,
    file: Option<String>,
    oauth: Option<Box<ClientCredentials>>,
    prefix: Option<String>,
}

impl Secret {
    pub fn is_per_tenant(&self) -> bool {
        match &self.source {
            SecretSource::Env(_) => false,
            SecretSource::File(path) => path.contains("{tenant}"),
            SecretSource::Oauth(client) => client.client_secret.is_per_tenant(),
        }
    }

    pub fn is_token(&self) -> bool {
        matches!(self.source, SecretSource::Oauth(_))
    }
}

// Read by hand so that a key pasted where its reference belongs is not repeated in the error.
impl TryFrom<Value> for Secret {
    type Error = String;

    fn try_from(value: Value) -> Result<Self, String> {
        const KEYS: [&str; 4] = ["env", "file", "oauth", "prefix"];
        const EXPECTED: &str = "a secret is written as {env: NAME} or {file: PATH}, and never in the file itself";
        let fields = value.as_object().ok_or(EXPECTED)?;
        if let Some(key) = fields.keys().find(|key| !KEYS.contains(&key.as_str())) {
            return Err(format!("unknown key `{key}`{}", did_you_mean(key, KEYS)));
        }
        let text = |key| fields.get(key).and_then(Value::as_str).map(str::to_owned);
        let source = match (text("env"), text("file"), fields.get("oauth")) {
            (Some(name), None, None) => SecretSource::Env(name),
            (None, Some(path), None) => SecretSource::File(path),
            (None, None, Some(client @ Value::Object(_))) => match ClientCredentials::deserialize(client) {
                Ok(client) if client.client_secret.is_token() => return Err(EXPECTED.into()),
                Ok(client) => SecretSource::Oauth(client.into()),
                Err(error) => return Err(format!("`oauth`: {}", json::plain_words(&error.to_string()))),
            },
            _ => return Err(EXPECTED.into()),
        };
        Ok(Self { source, prefix: text("prefix").unwrap_or_default() })
    }
}

/// The value of a header or an environment variable.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(untagged, try_from = "Value")]
#[schemars(with = "serde_json::Value")]
pub enum Setting {
    Text(Template),
    Secret(Secret),
}

impl TryFrom<Value> for Setting {
    type Error = String;

    fn try_from(value: Value) -> Result<Self, String> {
        if value.is_object() { value.try_into().map(Self::Secret) } else { value.try_into().map(Self::Text) }
    }
}

pub type Settings = std::collections::BTreeMap<String, Setting>;
