//! Reads definition files, and finds the line that a problem is on.

use std::{collections::BTreeMap, fmt};

use schemars::JsonSchema;
use serde::{
    Deserialize, Deserializer, Serialize,
    de::{DeserializeOwned, MapAccess, SeqAccess, Visitor},
};
use serde_saphyr::Spanned;
use utoipa::ToSchema;

use super::{
    Definition, Kind, agent::Agent, mcp::McpServer, model::Model, schedule::Schedule, tool::Tool, webhook::Webhook,
};
use crate::id::{Name, did_you_mean};

/// YAML or JSON.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct SourceFile {
    pub name: String,
    pub text: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct FileProblem {
    pub file: Option<String>,
    pub line: Option<u64>,
    pub message: String,
}

impl fmt::Display for FileProblem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (&self.file, self.line) {
            (Some(file), Some(line)) => write!(f, "{file}:{line}: {}", self.message),
            (Some(file), None) => write!(f, "{file}: {}", self.message),
            (None, _) => self.message.fmt(f),
        }
    }
}

/// A file of Leasehold definitions.
#[derive(Default, Deserialize, JsonSchema)]
#[schemars(title = "Leasehold definitions")]
#[serde(default, deny_unknown_fields)]
struct Sections {
    models: BTreeMap<Name, Box<Model>>,
    mcp_servers: BTreeMap<Name, Box<McpServer>>,
    tools: BTreeMap<Name, Box<Tool>>,
    agents: BTreeMap<Name, Box<Agent>>,
    schedules: BTreeMap<Name, Box<Schedule>>,
    webhooks: BTreeMap<Name, Box<Webhook>>,
}

/// For editors. `check` finds much that a schema cannot say.
pub fn json_schema() -> serde_json::Value {
    schemars::generate::SchemaSettings::draft07().into_generator().into_root_schema_for::<Sections>().into()
}

impl SourceFile {
    pub(super) fn definitions(&self) -> Result<Vec<(Name, Definition)>, FileProblem> {
        fn wrap<T>(
            section: BTreeMap<Name, T>,
            as_kind: fn(T) -> Definition,
        ) -> impl Iterator<Item = (Name, Definition)> {
            section.into_iter().map(move |(name, body)| (name, as_kind(body)))
        }
        let sections = self.parse::<Option<Sections>>()?.unwrap_or_default();
        let all = wrap(sections.models, Definition::Model)
            .chain(wrap(sections.mcp_servers, Definition::McpServer))
            .chain(wrap(sections.tools, Definition::Tool))
            .chain(wrap(sections.agents, Definition::Agent))
            .chain(wrap(sections.schedules, Definition::Schedule))
            .chain(wrap(sections.webhooks, Definition::Webhook));
        Ok(all.collect())
    }

    pub fn parse<T: DeserializeOwned>(&self) -> Result<T, FileProblem> {
        // Without `strict_booleans`, the country code `no` is false.
        // The limits on size already stop a bomb, and one anchor may well serve a hundred tools.
        let options = serde_saphyr::options! {
            strict_booleans: true,
            budget: serde_saphyr::budget! { enforce_alias_anchor_ratio: false },
        };
        serde_saphyr::from_str_with_options(&self.text, options).map_err(|error| {
            let message = describe(error.without_snippet());
            FileProblem { file: Some(self.name.clone()), line: error.location().map(|at| at.line()), message }
        })
    }

    /// The line of the deepest part of `path` that the file spells out, below the named definition.
    pub(super) fn line_of(&self, kind: Kind, name: &str, path: &str) -> Option<u64> {
        let outline = self.parse::<Outline>().ok()?;
        let section = format!("{kind}s");
        let (mut node, mut line) = (&outline, None);
        for key in [&section, name].into_iter().chain(path.split('.')) {
            let Some((at, below)) = node.0.get(key) else { break };
            (node, line) = (below, Some(*at));
        }
        line
    }
}

fn describe(error: &serde_saphyr::Error) -> String {
    use serde_saphyr::Error::*;
    match error {
        SerdeUnknownField { field, expected, .. } => {
            let hint = Some(did_you_mean(field, expected.iter().copied())).filter(|hint| !hint.is_empty());
            format!("unknown key `{field}`{}", hint.unwrap_or_else(|| format!("; expected {}", expected.join(", "))))
        }
        AliasError { error, .. } => describe(error),
        // Such as u32 or i16.
        InvalidScalar { ty, .. } if ty.starts_with(['u', 'i']) => {
            "expected a whole number within range, without quotes or separators".into()
        }
        Budget { .. } | AliasReplayLimitExceeded { .. } | AliasReplayStackDepthExceeded { .. } => {
            "the file, with its aliases written out, is past the limit of size or of nesting".into()
        }
        other => crate::json::without_position(&other.to_string()).replace("sequence start", "a list"),
    }
}

/// A document's keys and list positions, each with its line.
#[derive(Default)]
struct Outline(BTreeMap<String, (u64, Outline)>);

impl<'de> Deserialize<'de> for Outline {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(Self::default())
    }
}

macro_rules! leaves {
    ($($visit:ident($($value:ty)?)),*) => {$(
        fn $visit<E>(self $(, _: $value)?) -> Result<Self, E> {
            Ok(self)
        }
    )*};
}

impl<'de> Visitor<'de> for Outline {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("any value")
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut map: A) -> Result<Self, A::Error> {
        while let Some((key, below)) = map.next_entry::<Spanned<String>, Self>()? {
            self.0.insert(key.value, (key.referenced.line(), below));
        }
        Ok(self)
    }

    fn visit_seq<A: SeqAccess<'de>>(mut self, mut items: A) -> Result<Self, A::Error> {
        while let Some(item) = items.next_element::<Spanned<Self>>()? {
            self.0.insert(self.0.len().to_string(), (item.referenced.line(), item.value));
        }
        Ok(self)
    }

    leaves!(
        visit_unit(),
        visit_none(),
        visit_bool(bool),
        visit_i64(i64),
        visit_u64(u64),
        visit_f64(f64),
        visit_str(&str)
    );
}
