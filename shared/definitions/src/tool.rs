//! A tool: what it is called with, how risky it is, how it is reached and how its writes are made safe.

use std::{collections::BTreeMap, num::NonZeroU32, sync::LazyLock};

use leasehold_base::{
    id::{Name, Tag},
    json,
    money::Money,
    schema::Schema,
    time::Span,
};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;
use utoipa::ToSchema;

use crate::{
    allowance::Draw,
    approval::ApprovalPolicy,
    http::{HttpTool, Lookup},
    mask::Mask,
    mcp::{Import, McpTool},
    pacing::{Rate, Retry, Throttle},
    rule::Rule,
    secret::Secret,
    shaping::Shaping,
    template::Template,
    web_url::WebUrl,
};

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, ToSchema, strum::Display, JsonSchema,
)]
pub enum Risk {
    /// Public reads.
    R0,
    /// Sensitive reads.
    R1,
    /// Reversible writes.
    R2,
    /// Money and messages.
    R3,
    /// Irreversible, or about privileges: only ever done by a person.
    R4,
}

impl Risk {
    pub fn is_write(self) -> bool {
        self >= Self::R2
    }
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Tool {
    #[serde(default)]
    pub description: String,
    pub risk: Risk,
    /// Who answers for the tool. It is shown, and decides nothing.
    pub owner: Option<String>,
    pub permission: Option<Tag>,
    pub parameters: Option<Schema>,
    /// The arguments that people are not shown, as dotted paths.
    #[serde(default, skip_serializing_if = "Mask::is_empty")]
    pub mask: Mask,
    pub allow: Option<Rule>,
    #[serde(default)]
    pub approval: ApprovalPolicy,
    /// What a call takes from each allowance.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub draws: BTreeMap<Name, Draw>,
    /// The app that dials out and serves this tool.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub app: Option<Name>,
    pub http: Option<HttpTool>,
    pub mcp: Option<McpTool>,
    pub signing_secret: Option<Secret>,
    /// The tool may answer 202, and give its result later.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub callback: Option<Callback>,
    #[serde(default = "default_timeout")]
    pub timeout: Span,
    #[serde(default)]
    pub retry: Retry,
    #[serde(default)]
    pub result: Shaping,
    #[serde(default)]
    pub idempotent: bool,
    #[serde(default = "default_key_lifetime")]
    pub key_lifetime: Span,
    pub lookup: Option<Lookup>,
    pub business_key: Option<Rule>,
    /// Tools with one scope share their business keys. The tool's own name, unless stated.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub business_key_scope: Option<Name>,
    pub business_key_ttl: Option<Span>,
    #[serde(default)]
    pub repeatable: bool,
    pub compensate: Option<Compensate>,
    pub cost: Option<Money>,
    pub rate_limit: Option<Rate>,
    pub max_concurrency: Option<NonZeroU32>,
    #[serde(default)]
    pub disabled: bool,
    #[serde(skip)]
    pub built_in: Option<BuiltIn>,
}

fn default_timeout() -> Span {
    Span::secs(30)
}

fn default_key_lifetime() -> Span {
    Span::secs(3600)
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Compensate {
    pub tool: Name,
    pub with: Option<Template>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Callback {
    pub timeout: Span,
    /// Where the tool reaches the API. Its `--public-url`, unless stated.
    pub base_url: Option<WebUrl>,
}

/// The tools that need no definition.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum BuiltIn {
    Remember,
    ReadFile,
}

impl Tool {
    pub fn is_memory(&self) -> bool {
        self.built_in == Some(BuiltIn::Remember)
    }

    pub fn parameters(&self) -> &Schema {
        static ANY_OBJECT: LazyLock<Schema> =
            LazyLock::new(|| json!({"type": "object", "properties": {}}).try_into().expect("a valid schema"));
        self.parameters.as_ref().unwrap_or(&ANY_OBJECT)
    }

    /// Everything that decides where a call goes and what is sent there. It goes into `plan_hash`, so for a stored tool
    /// it must always give the same bytes.
    pub fn hashed_transport(&self) -> impl Serialize {
        #[derive(Serialize)]
        #[serde(untagged)]
        enum Either<A, B> {
            App(A),
            Other(B),
        }
        self.app.as_ref().map_or(Either::Other((&self.http, &self.mcp)), |app| Either::App(("app", app)))
    }

    /// Whether an approval given under `earlier` still speaks for this version.
    pub fn has_same_terms(&self, earlier: &Self) -> bool {
        let terms = |tool: &Self| {
            json::encode(&(
                tool.hashed_transport(),
                tool.risk,
                &tool.approval.permission,
                &tool.approval.auto,
                tool.approval.expires,
                (&tool.approval.tiers, &tool.draws),
            ))
        };
        terms(self) == terms(earlier)
    }

    pub(super) fn key_after_format_1(&self) -> Option<&'static str> {
        let keys = [
            ("app", self.app.is_some()),
            ("draws", !self.draws.is_empty()),
            ("result.untrusted", self.result.untrusted),
            ("business_key_scope", self.business_key_scope.is_some()),
            ("mask", !self.mask.is_empty()),
            ("result.file", self.result.file.is_some()),
            ("callback", self.callback.is_some()),
            ("result.headers", !self.result.headers.is_empty()),
        ];
        let rule = self.result.rules().next().map(|(key, ..)| key).or(self.approval.key_after_format_1());
        let of_http = self.http.iter().flat_map(HttpTool::keys_after_format_1);
        keys.into_iter()
            .chain(of_http)
            .find_map(|(key, is_set)| is_set.then_some(key))
            .or(rule)
            .or(self.retry.key_after_format_1())
    }

    pub fn throttle(&self, name: &str) -> Option<Throttle> {
        Throttle::new("tool", name, self.max_concurrency, self.rate_limit)
    }
}

impl Tool {
    pub(crate) fn imported(import: &Import, server: &Name, source: &str) -> Result<Self, String> {
        let mut tool = import.settings.clone();
        tool.insert("mcp".into(), json!({"server": server, "tool": source}));
        serde_json::from_value(tool.into()).map_err(|error| json::plain_words(&error.to_string()))
    }
}
