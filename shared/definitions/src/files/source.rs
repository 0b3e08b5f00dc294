//! Reads definition files, and finds the line that a problem is on.

use std::{collections::BTreeMap, fmt};

use leasehold_base::{
    id::{Name, did_you_mean},
    json,
};
use schemars::JsonSchema;
use serde::{
    Deserialize, Deserializer, Serialize,
    de::{self, DeserializeOwned, IgnoredAny, MapAccess, Visitor},
};
use utoipa::ToSchema;

use super::{
    check::checker::Finding,
    numbers,
    outline::{Entry, Outline, position},
};
use crate::{
    agent::Agent,
    allowance::Allowance,
    channel::Channel,
    definition::{Definition, Kind},
    gateway::Gateway,
    mcp::McpServer,
    model::Model,
    schedule::Schedule,
    tool::Tool,
    webhook::Webhook,
};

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
#[derive(Default, JsonSchema)]
#[schemars(title = "Leasehold definitions", default, deny_unknown_fields, extend("patternProperties" = {"^x-": true}))]
struct Sections {
    models: BTreeMap<Name, Box<Model>>,
    mcp_servers: BTreeMap<Name, Box<McpServer>>,
    tools: BTreeMap<Name, Box<Tool>>,
    agents: BTreeMap<Name, Box<Agent>>,
    schedules: BTreeMap<Name, Box<Schedule>>,
    webhooks: BTreeMap<Name, Box<Webhook>>,
    allowances: BTreeMap<Name, Box<Allowance>>,
    channels: BTreeMap<Name, Box<Channel>>,
    gateways: BTreeMap<Name, Box<Gateway>>,
}

impl<'de> Deserialize<'de> for Sections {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(Self::default())
    }
}

impl<'de> Visitor<'de> for Sections {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("keys with values")
    }

    /// A key that starts with `x-` is the writer's own, as a place for anchors.
    fn visit_map<A: MapAccess<'de>>(mut self, mut map: A) -> Result<Self, A::Error> {
        const KEYS: &[&str] = &[
            "models",
            "mcp_servers",
            "tools",
            "agents",
            "schedules",
            "webhooks",
            "allowances",
            "channels",
            "gateways",
        ];
        while let Some(key) = map.next_key::<String>()? {
            match key.as_str() {
                "models" => self.models = map.next_value()?,
                "mcp_servers" => self.mcp_servers = map.next_value()?,
                "tools" => self.tools = map.next_value()?,
                "agents" => self.agents = map.next_value()?,
                "schedules" => self.schedules = map.next_value()?,
                "webhooks" => self.webhooks = map.next_value()?,
                "allowances" => self.allowances = map.next_value()?,
                "channels" => self.channels = map.next_value()?,
                "gateways" => self.gateways = map.next_value()?,
                own if own.starts_with("x-") => drop(map.next_value::<IgnoredAny>()?),
                other => return Err(de::Error::unknown_field(other, KEYS)),
            }
        }
        Ok(self)
    }
}

/// For editors. `check` finds much that a schema cannot say.
pub fn json_schema() -> serde_json::Value {
    schemars::generate::SchemaSettings::draft07().into_generator().into_root_schema_for::<Sections>().into()
}

impl Sections {
    fn definitions(self) -> impl Iterator<Item = (Name, Definition)> {
        fn wrap<T>(
            section: BTreeMap<Name, T>,
            as_kind: fn(T) -> Definition,
        ) -> impl Iterator<Item = (Name, Definition)> {
            section.into_iter().map(move |(name, body)| (name, as_kind(body)))
        }
        wrap(self.models, Definition::Model)
            .chain(wrap(self.mcp_servers, Definition::McpServer))
            .chain(wrap(self.tools, Definition::Tool))
            .chain(wrap(self.agents, Definition::Agent))
            .chain(wrap(self.schedules, Definition::Schedule))
            .chain(wrap(self.webhooks, Definition::Webhook))
            .chain(wrap(self.allowances, Definition::Allowance))
            .chain(wrap(self.channels, Definition::Channel))
            .chain(wrap(self.gateways, Definition::Gateway))
    }
}

/// Where a definition was written.
pub(super) struct Source<'a> {
    pub file: &'a SourceFile,
    entry: Option<Entry>,
}

impl Source<'_> {
    /// The line of the deepest part of `path` that the file spells out.
    pub fn line_of(&self, path: &str) -> Option<u64> {
        let entry = self.entry.as_ref()?;
        Some(entry.below.along(path.split('.')).last().unwrap_or(entry).at.0)
    }

    /// What the file spells otherwise than it was read.
    pub fn changed_numbers(&self, definition: &Definition) -> Vec<Finding> {
        let read = serde_json::from_str(&definition.encode()).unwrap_or_default();
        self.entry.iter().flat_map(|entry| numbers::findings(self.file.content(), &entry.below, &read, &[])).collect()
    }
}

fn options() -> serde_saphyr::Options {
    // Without `strict_booleans`, the country code `no` is false.
    // The limits on size already stop a bomb, and one anchor may well serve a hundred tools.
    serde_saphyr::options! {
        strict_booleans: true,
        budget: serde_saphyr::budget! { enforce_alias_anchor_ratio: false },
    }
}

impl SourceFile {
    /// Those of all its documents.
    pub(super) fn definitions(&self) -> Result<Vec<(Name, Definition, Source<'_>)>, FileProblem> {
        let documents: Vec<Option<Sections>> = self.documents().map_err(|error| self.problem(&error))?;
        let mut outlines = self.outlines();
        let mut take_entry = |kind: Kind, name: &str| {
            outlines.iter_mut().find_map(|outline| outline.0.get_mut(&format!("{kind}s"))?.below.0.remove(name))
        };
        let all = documents.into_iter().flatten().flat_map(Sections::definitions).map(|(name, definition)| {
            let entry = take_entry(definition.kind(), &name);
            (name, definition, Source { file: self, entry })
        });
        Ok(all.collect())
    }

    /// For a file of another kind than definitions. A value such as `01234` keeps its digits, as text.
    pub fn parse<T: DeserializeOwned>(&self) -> Result<T, FileProblem> {
        let mut options = options();
        options.leading_zero_numbers_as_strings = true;
        serde_saphyr::from_str_with_options(self.content(), options).map_err(|error| self.problem(&error))
    }

    /// For a file that may run to many megabytes. JSON is read by its own parser, which is far quicker.
    pub fn parse_large(&self) -> Result<serde_json::Value, FileProblem> {
        if self.name.to_lowercase().ends_with(".json") {
            return serde_json::from_str(self.content()).map_err(|error| FileProblem {
                file: Some(self.name.clone()),
                line: Some(error.line() as u64),
                message: json::plain_words(&error.to_string()),
            });
        }
        let options = serde_saphyr::options! {
            strict_booleans: true,
            budget: serde_saphyr::budget! { enforce_alias_anchor_ratio: false, max_events: 8 << 20, max_nodes: 4 << 20 },
        };
        serde_saphyr::from_str_with_options(self.content(), options).map_err(|error| self.problem(&error))
    }

    fn content(&self) -> &str {
        self.text.trim_start_matches('\u{feff}')
    }

    fn documents<T: DeserializeOwned>(&self) -> Result<Vec<T>, serde_saphyr::Error> {
        serde_saphyr::from_str_multiple_with_options(self.content(), options())
    }

    fn outlines(&self) -> Vec<Outline> {
        self.documents().unwrap_or_default()
    }

    fn problem(&self, error: &serde_saphyr::Error) -> FileProblem {
        let place = error.location().map(position);
        let subject = || {
            let outlines = self.outlines();
            let mut paths = outlines.iter().rev().filter_map(|outline| Some(outline.path_to(place?)));
            paths.find(|path| !path.is_empty()).map_or("the file".into(), |path| format!("`{}`", path.join(".")))
        };
        let message = describe(error.without_snippet(), &subject);
        FileProblem { file: Some(self.name.clone()), line: place.map(|(line, _)| line), message }
    }
}

/// `subject` names the key that the error is at.
fn describe(error: &serde_saphyr::Error, subject: &dyn Fn() -> String) -> String {
    use serde_saphyr::Error::*;
    let needs = |what: &str| format!("expected {what} for {}", subject());
    match error {
        SerdeUnknownField { field, expected, .. } => {
            let hint = Some(did_you_mean(field, expected.iter().copied())).filter(|hint| !hint.is_empty());
            format!("unknown key `{field}`{}", hint.unwrap_or_else(|| format!("; expected {}", expected.join(", "))))
        }
        AliasError { error, .. } => describe(error, subject),
        NullIntoString { .. } => format!("{} is empty", subject()),
        Message { msg, .. } if msg == json::IS_EMPTY => format!("{} is empty", subject()),
        // Such as u32 or i16.
        InvalidScalar { ty, .. } if ty.starts_with(['u', 'i']) => {
            needs("a whole number within range, without quotes or separators,")
        }
        InvalidScalar { ty, .. } if ty.starts_with('f') => needs("a number"),
        InvalidScalar { .. } | InvalidBooleanStrict { .. } => needs("`true` or `false`"),
        Unexpected { expected, .. } if expected.contains("mapping") => needs("keys with values"),
        Unexpected { expected, .. } if expected.contains("sequence") => needs("a list"),
        Unexpected { .. }
        | ExternallyTaggedEnumExpectedScalarOrMapping { .. }
        | ExpectedStringKeyForExternallyTaggedEnum { .. }
        | UnexpectedValueForUnitEnumVariant { .. }
        | ExpectedMappingEndAfterEnumVariantValue { .. } => needs("a single value"),
        TaggedScalarCannotDeserializeIntoString { .. } | TaggedEnumMismatch { .. } => needs("a value without a tag"),
        NonFiniteFloat { value, .. } | FloatUnderflow { value, .. } => {
            format!("`{value}` is no number that JSON can hold; to keep it as text, write \"{value}\"")
        }
        DuplicateMappingKey { key, .. } => format!("duplicate key `{}`", key.as_deref().unwrap_or_default()),
        MultipleDocuments { .. } => "this kind of file holds one document, so it has no `---` inside".into(),
        Budget { .. } | AliasReplayLimitExceeded { .. } | AliasReplayStackDepthExceeded { .. } => {
            "the file, with its aliases written out, is past the limit of size or of nesting".into()
        }
        other => json::plain_words(&other.to_string()),
    }
}
