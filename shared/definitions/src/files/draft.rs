//! Works out what applying a set of files would change, or everything that is wrong with them.

use std::collections::{BTreeMap, BTreeSet};

use leasehold_base::{
    id::{Name, did_you_mean},
    json,
    refusal::Refusal,
    word_enum,
};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::{
    check::{
        self,
        checker::{Definitions, Finding},
    },
    source::{FileProblem, Source, SourceFile},
};
use crate::{
    catalog::Catalog,
    definition::{Definition, Kind},
    mcp::{ListedTool, McpServer},
    rollout::Rollout,
    tool::Tool,
};

/// What each MCP server lists, by the server's name. The client asks the servers, since the API runs no tool.
pub type Listings = BTreeMap<Name, Vec<ListedTool>>;

word_enum! {
    pub enum Effect {
        Created,
        Updated,
        Unchanged,
        Retired,
    }
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Difference {
    pub kind: Kind,
    pub name: Name,
    pub effect: Effect,
    pub version: u32,
    /// The top-level keys that an update changes.
    pub changed: Vec<String>,
    /// What is allowed, but probably not what was meant. Each names its file and line.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub warnings: Vec<String>,
    /// For an agent that will not simply run its latest version.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub rollout: Option<Rollout>,
    /// What to store; none for one that is retired.
    #[serde(skip)]
    pub definition: Option<Definition>,
}

impl Difference {
    /// With `canary`, a changed agent becomes a candidate. Without, applying the candidate again promotes it.
    pub fn roll_out(&mut self, catalog: &Catalog, canary: Option<f64>) {
        if self.effect != Effect::Updated {
            return;
        }
        let Some(now) = catalog.rollout(&self.name).filter(|_| self.kind == Kind::Agent) else {
            let warning =
                format!("the {} `{}` changes for all tasks, since only agents have canaries", self.kind, self.name);
            return self.warnings.extend(canary.map(|_| warning));
        };
        let known = now.candidate.filter(|version| self.is_stored_as(catalog, *version));
        self.version = known.unwrap_or(self.version);
        self.rollout = canary.map(|percent| Rollout { candidate: Some(self.version), percent, ..now });
        if self.rollout == Some(now) {
            self.effect = Effect::Unchanged;
        }
    }

    /// An app states its agents each time that it connects. That neither promotes a candidate nor undoes a rollback.
    pub fn ignore_if_restated(&mut self, catalog: &Catalog) {
        let latest = self.version - 1;
        if self.effect == Effect::Updated && self.is_stored_as(catalog, latest) {
            (self.effect, self.version, self.changed) = (Effect::Unchanged, latest, Vec::new());
        }
    }

    fn is_stored_as(&self, catalog: &Catalog, version: u32) -> bool {
        let stored = catalog.version(self.kind, &self.name, version);
        stored.map(Definition::encode) == self.definition.as_ref().map(Definition::encode)
    }

    /// Refuses a change that would stop the release before, while that may still be running.
    pub fn check_storable(&self, catalog: &Catalog) -> Result<(), Refusal> {
        let key = self.definition.as_ref().and_then(Definition::key_after_format_1).or(self.rollout.map(|_| "canary"));
        match key.filter(|_| catalog.keeps_format_1) {
            Some(key) => Err(Refusal::not_finalized(format_args!("`{key}` of the {} `{}`", self.kind, self.name))),
            None => Ok(()),
        }
    }
}

type Key = (Kind, Name);

/// The definitions that a set of files names.
pub struct Draft<'a> {
    named: Definitions,
    sources: BTreeMap<Key, Source<'a>>,
    problems: Vec<FileProblem>,
    warnings: BTreeMap<Key, Vec<String>>,
}

impl<'a> Draft<'a> {
    pub fn read(files: &'a [SourceFile]) -> Result<Self, Vec<FileProblem>> {
        let (sources, warnings) = Default::default();
        let mut draft = Self { named: Definitions::new(), sources, problems: Vec::new(), warnings };
        for file in files {
            let definitions = file.definitions().unwrap_or_else(|problem| {
                draft.problems.push(problem);
                Vec::new()
            });
            for (name, definition, source) in definitions {
                let (key, numbers) = ((definition.kind(), name), source.changed_numbers(&definition));
                if let Some(other) = draft.sources.insert(key.clone(), source) {
                    draft.report(&key, "", &format!("is also defined in {}", other.file.name));
                }
                numbers.into_iter().for_each(|finding| draft.note(&key, finding));
                draft.named.insert(key, definition);
            }
        }
        if draft.problems.is_empty() { Ok(draft) } else { Err(draft.problems) }
    }

    /// The servers that must be asked for their tools: to import them, or to fill in a tool's parameters.
    pub fn servers_to_list(&self) -> Vec<(&Name, &McpServer)> {
        let is_needed_by_a_tool = |server: &Name| {
            self.named.values().any(|definition| {
                matches!(definition, Definition::Tool(tool)
                    if tool.parameters.is_none() && tool.mcp.as_ref().is_some_and(|mcp| mcp.server == *server))
            })
        };
        self.servers().filter(|(name, server)| server.import.is_some() || is_needed_by_a_tool(name)).collect()
    }

    /// Checks the files by themselves, taking on trust that a server has the tools that match its import.
    pub fn check_offline(self) -> Result<Vec<Difference>, Vec<FileProblem>> {
        let wanted = self.named.values().flat_map(|definition| match definition {
            Definition::Agent(agent) => agent.tools.iter().chain(agent.accept_reads().map(|it| &it.call)).collect(),
            Definition::Gateway(gateway) => gateway.tools.iter().collect(),
            Definition::Tool(tool) => tool.compensate.iter().map(|compensate| &compensate.tool).collect(),
            _ => Vec::new(),
        });
        let mut listings: Listings = self.servers().map(|(name, _)| (name.clone(), Vec::new())).collect();
        let mut assume = |server: &Name, name: &str| {
            let listed = ListedTool { name: name.into(), description: String::new(), parameters: true.into() };
            listings.get_mut(server).into_iter().for_each(|tools| tools.push(listed.clone()));
        };
        for name in wanted.collect::<BTreeSet<_>>() {
            let sources =
                self.servers().filter_map(|(server, body)| Some((server, body.import.as_ref()?.source_of(name)?)));
            sources.take(1).for_each(|(server, source)| assume(server, source));
        }
        for definition in self.named.values() {
            if let Definition::Tool(tool) = definition {
                tool.mcp.iter().for_each(|mcp| assume(&mcp.server, &mcp.tool));
            }
        }
        self.plan(&Catalog::default(), &listings, false)
    }

    pub fn plan(
        mut self,
        catalog: &Catalog,
        listings: &Listings,
        prune: bool,
    ) -> Result<Vec<Difference>, Vec<FileProblem>> {
        if prune && self.named.is_empty() {
            let message = "the files define nothing, so pruning would retire everything".into();
            return Err(vec![FileProblem { file: None, line: None, message }]);
        }
        self.import_tools(listings);
        self.describe_tools(listings);
        let stored: Definitions = catalog.definitions().collect();
        let unreadable: BTreeSet<_> = catalog.all_unreadable().map(|it| (it.kind, it.name.clone())).collect();
        let (mut all, kept_unreadable) = if prune { Default::default() } else { (stored.clone(), unreadable.clone()) };
        all.extend(self.named.clone());
        connect_tools(&mut all);
        for (key, definition) in &all {
            let is_applied = self.named.contains_key(key);
            let mut found = check::findings(&key.1, definition, &all, &kept_unreadable, is_applied);
            // What an earlier release let through must not stand in the way of other definitions.
            if !found.is_empty() && !is_applied {
                let old = check::findings(&key.1, definition, &stored, &unreadable, is_applied);
                found.retain(|finding| !old.contains(finding));
            }
            found.into_iter().for_each(|finding| self.note(key, finding));
        }
        if !self.problems.is_empty() {
            self.problems.dedup();
            return Err(self.problems);
        }
        let retired = stored.into_keys().chain(unreadable).filter(|key| prune && !all.contains_key(key));
        let entries: Vec<_> = retired.map(|key| (key, None)).collect();
        let entries = all.into_iter().map(|(key, definition)| (key, Some(definition))).chain(entries);
        let differences = entries.map(|(key, definition)| Difference {
            warnings: self.warnings.remove(&key).unwrap_or_default(),
            ..difference(catalog, key, definition)
        });
        let is_news = |found: &Difference| {
            found.effect != Effect::Unchanged
                || !found.warnings.is_empty()
                || self.named.contains_key(&(found.kind, found.name.clone()))
        };
        Ok(differences.filter(is_news).collect())
    }

    fn servers(&self) -> impl Iterator<Item = (&Name, &McpServer)> {
        self.named.iter().filter_map(|((_, name), definition)| match definition {
            Definition::McpServer(server) => Some((name, &**server)),
            _ => None,
        })
    }

    fn import_tools(&mut self, listings: &Listings) {
        let imports = self.servers().filter_map(|(name, server)| Some((name.clone(), server.import.clone()?)));
        let mut importers = BTreeMap::new();
        for (server, import) in imports.collect::<Vec<_>>() {
            let server_key = (Kind::McpServer, server.clone());
            let Some(listed) = listings.get(&server) else {
                self.report(&server_key, "import", "needs the server's list of tools, which `leasehold apply` sends");
                continue;
            };
            for source in listed.iter().map(|tool| &tool.name) {
                let name = format!("{}{source}", import.prefix);
                // A bad import is reported once, by the server's own check.
                let (Some(_), Ok(tool)) = (import.source_of(&name), Tool::imported(&import, &server, source)) else {
                    continue;
                };
                match name.parse::<Name>() {
                    Err(error) => self.report(&server_key, "import", &format!("{error}; exclude that tool")),
                    // A tool that a file spells out wins over its import.
                    Ok(name) if self.sources.contains_key(&(Kind::Tool, name.clone())) => {}
                    Ok(name) => {
                        if let Some(other) =
                            importers.insert(name.clone(), server.clone()).filter(|other| *other != server)
                        {
                            self.report(&server_key, "import", &format!("`{other}` has a `{name}` too; set `prefix`"));
                        }
                        self.named.insert((Kind::Tool, name), Definition::Tool(tool.into()));
                    }
                }
            }
        }
    }

    fn describe_tools(&mut self, listings: &Listings) {
        let mut problems = Vec::new();
        for (key, definition) in &mut self.named {
            let Definition::Tool(tool) = definition else { continue };
            let Some((mcp, all)) = tool.mcp.as_ref().and_then(|mcp| Some((mcp, listings.get(&mcp.server)?))) else {
                continue;
            };
            let Some(listed) = all.iter().find(|listed| listed.name == mcp.tool) else {
                let hint = did_you_mean(&mcp.tool, all.iter().map(|listed| listed.name.as_str()));
                problems.push((key.clone(), format!("the server has no tool `{}`{hint}", mcp.tool)));
                continue;
            };
            if tool.description.is_empty() {
                tool.description.clone_from(&listed.description);
            }
            if tool.parameters.is_none() {
                match listed.parameters.clone().try_into() {
                    Ok(schema) => tool.parameters = Some(schema),
                    Err(message) => problems.push((key.clone(), format!("the server's schema is {message}"))),
                }
            }
        }
        problems.into_iter().for_each(|(key, message)| self.report(&key, "mcp", &message));
    }

    fn report(&mut self, key: &Key, path: &str, message: &str) {
        self.note(key, Finding { path: path.into(), message: message.into(), is_warning: false });
    }

    fn note(&mut self, key: &Key, Finding { path, message, is_warning }: Finding) {
        let ((kind, name), source) = (key, self.sources.get(key));
        let place = format!("{kind}s.{name}.{path}");
        let problem = FileProblem {
            file: source.map(|source| source.file.name.clone()),
            line: source.and_then(|source| source.line_of(&path)),
            message: format!("{}: {message}", place.trim_end_matches('.')),
        };
        match is_warning {
            true => self.warnings.entry(key.clone()).or_default().push(problem.to_string()),
            false => self.problems.push(problem),
        }
    }
}

/// Copies each server's address into its tools, so that a change of server is a new version of each of them.
fn connect_tools(all: &mut Definitions) {
    let servers = all.iter().filter_map(|((_, name), definition)| match definition {
        Definition::McpServer(server) => Some((name.clone(), McpServer { import: None, ..(**server).clone() })),
        _ => None,
    });
    let servers: BTreeMap<_, _> = servers.collect();
    for definition in all.values_mut() {
        if let Definition::Tool(tool) = definition {
            // A server that cannot be read leaves its tools with the copy that they have.
            for mcp in tool.mcp.iter_mut() {
                mcp.connection = servers.get(&mcp.server).cloned().or(mcp.connection.take());
            }
        }
    }
}

fn difference(catalog: &Catalog, (kind, name): Key, definition: Option<Definition>) -> Difference {
    let (latest, (live, current)) = (catalog.latest(kind, &name).0, catalog.current(kind, &name));
    let fields = |definition: &Definition| {
        serde_json::from_str::<serde_json::Map<_, _>>(&definition.encode()).unwrap_or_default()
    };
    let (effect, changed) = match (current, &definition) {
        (_, None) => (Effect::Retired, Vec::new()),
        (None, Some(_)) => (Effect::Created, Vec::new()),
        (Some(old), Some(new)) => {
            let (old, new) = (fields(old), fields(new));
            let keys = new.keys().chain(old.keys().filter(|key| !new.contains_key(*key)));
            let differs = |key: &&String| old.get(*key).map(json::encode) != new.get(*key).map(json::encode);
            let changed: Vec<_> = keys.filter(differs).cloned().collect();
            (if changed.is_empty() { Effect::Unchanged } else { Effect::Updated }, changed)
        }
    };
    let version = if effect == Effect::Unchanged { live } else { latest + 1 };
    Difference { kind, name, effect, version, changed, warnings: Vec::new(), rollout: None, definition }
}
