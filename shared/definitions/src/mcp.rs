//! MCP servers, and the tools that are taken from them.

use leasehold_base::id::Name;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use utoipa::ToSchema;
use wildmatch::WildMatch;

use crate::{secret::Settings, web_url::WebUrl};

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct McpServer {
    #[serde(default)]
    pub command: Vec<String>,
    #[serde(default)]
    pub env: Settings,
    pub url: Option<WebUrl>,
    #[serde(default)]
    pub headers: Settings,
    pub import: Option<Import>,
}

/// Which of a server's tools to take. Any other key is set on each of them, so `risk` is required.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Import {
    #[serde(default = "everything")]
    pub include: Vec<String>,
    #[serde(default)]
    pub exclude: Vec<String>,
    /// Put before each name, for servers whose names clash.
    #[serde(default)]
    pub prefix: String,
    #[serde(flatten)]
    pub settings: Map<String, Value>,
}

fn everything() -> Vec<String> {
    vec!["*".into()]
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct McpTool {
    pub server: Name,
    pub tool: String,
    /// A copy of the server's definition, made on apply, so that a tool's version fixes where its calls go.
    #[schemars(skip)]
    pub connection: Option<McpServer>,
}

/// A tool as its server lists it. The server's own hints about risk are not among what is taken.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct ListedTool {
    pub name: String,
    pub description: String,
    pub parameters: Value,
}

impl Import {
    /// The server's name for the tool that would be called `name` here, if this import takes it.
    pub(crate) fn source_of<'a>(&self, name: &'a str) -> Option<&'a str> {
        let source = name.strip_prefix(&self.prefix)?;
        let matches = |patterns: &[String]| patterns.iter().any(|pattern| WildMatch::new(pattern).matches(source));
        (matches(&self.include) && !matches(&self.exclude)).then_some(source)
    }
}
