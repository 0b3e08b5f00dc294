//! A connection to a language model.

use std::num::NonZeroU32;

use leasehold_base::{money::Money, time::Span};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::{
    pacing::{Rate, Throttle},
    secret::{Secret, Settings},
    web_url::WebUrl,
};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, strum::Display, JsonSchema)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum ModelApi {
    OpenaiChat,
    OpenaiResponses,
    Anthropic,
}

impl ModelApi {
    /// The fields of a request that Leasehold fills in, whatever `params` says.
    pub(super) fn own_params(self) -> &'static [&'static str] {
        match self {
            Self::OpenaiChat => &["model", "messages"],
            Self::OpenaiResponses => &["model", "input", "instructions"],
            Self::Anthropic => &["model", "messages", "system"],
        }
    }

    /// Whose wire format it is, as OpenTelemetry names them.
    pub fn provider(self) -> &'static str {
        if self == Self::Anthropic { "anthropic" } else { "openai" }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Model {
    pub api: ModelApi,
    /// The provider's own, unless stated.
    pub base_url: Option<WebUrl>,
    pub name: String,
    pub api_key: Option<Secret>,
    #[serde(default)]
    pub headers: Settings,
    /// Added to each request as they are.
    #[serde(default)]
    pub params: Map<String, Value>,
    pub context_tokens: Option<u64>,
    pub price: Option<Price>,
    /// The longest that a streamed reply may bring nothing but pings.
    #[serde(default = "default_idle_timeout")]
    pub idle_timeout: Span,
    pub rate_limit: Option<Rate>,
    pub max_concurrency: Option<NonZeroU32>,
}

fn default_idle_timeout() -> Span {
    Span::secs(600)
}

/// Per million tokens.
#[derive(Clone, Copy, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Price {
    pub input: Money,
    pub cached_input: Option<Money>,
    pub cache_write: Option<Money>,
    pub output: Money,
}

/// A reply's tokens, each counted in exactly one field.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Tokens {
    pub fresh_input: u64,
    pub cached_input: u64,
    pub cache_write: u64,
    pub output: u64,
}

impl Tokens {
    pub fn input(&self) -> u64 {
        self.fresh_input.saturating_add(self.cached_input).saturating_add(self.cache_write)
    }
}

impl Model {
    pub fn cost(&self, tokens: Tokens) -> Option<Money> {
        let price = self.price?;
        // Anthropic charges a quarter more for what it writes to its five-minute cache, and double for the hour's.
        let usual_write = price.input.percent(match self.params.get("cache_control") {
            _ if self.api != ModelApi::Anthropic => 100,
            Some(cache) if cache["ttl"] == "1h" => 200,
            _ => 125,
        });
        Some(
            price.input.for_tokens(tokens.fresh_input)
                + price.cached_input.unwrap_or(price.input).for_tokens(tokens.cached_input)
                + price.cache_write.unwrap_or(usual_write).for_tokens(tokens.cache_write)
                + price.output.for_tokens(tokens.output),
        )
    }

    pub fn throttle(&self, name: &str) -> Option<Throttle> {
        Throttle::new("model", name, self.max_concurrency, self.rate_limit)
    }
}
