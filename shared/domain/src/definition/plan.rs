//! Works out what applying a set of files would change, or everything that is wrong with them.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::{
    Definition, Kind,
    check::{self, Definitions},
    file::{FileProblem, SourceFile},
    mcp::{ListedTool, McpServer},
};
use crate::{
    catalog::Catalog,
    id::{Name, did_you_mean},
    json, word_enum,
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
    /// What to store; none for one that is retired.
    #[serde(skip)]
    pub definition: Option<Definition>,
}

type Key = (Kind, Name);

/// The definitions that a set of files names.
pub struct Draft<'a> {
    named: Definitions,
    sources: BTreeMap<Key, &'a SourceFile>,
    problems: Vec<FileProblem>,
}

impl<'a> Draft<'a> {
    pub fn read(files: &'a [SourceFile]) -> Result<Self, Vec<FileProblem>> {
        let mut draft = Self { named: Definitions::new(), sources: BTreeMap::new(), problems: Vec::new() };
        for file in files {
            let definitions = file.definitions().unwrap_or_else(|problem| {
                draft.problems.push(problem);
                Vec::new()
            });
            for (name, definition) in definitions {
                let key = (definition.kind(), name);
                if let Some(other) = draft.sources.insert(key.clone(), file) {
                    draft.report(&key, "", &format!("is also defined in {}", other.name));
                }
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
            Definition::Agent(agent) => agent.tools.iter().collect(),
            Definition::Tool(tool) => tool.compensate.iter().map(|compensate| &compensate.tool).collect(),
            _ => Vec::new(),
        });
        let mut listings: Listings = self.servers().map(|(name, _)| (name.clone(), Vec::new())).collect();
        let mut assume = |server: &Name, name: &str| {
            let listed = ListedTool { name: name.into(), description: String::new(), parameters: true.into() };
            listings.get_mut(server).into_iter().for_each(|tools| tools.push(listed.clone()));
        };
        for name in wanted.collect::<std::collections::BTreeSet<_>>() {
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
        let mut all = if prune { Definitions::new() } else { catalog.definitions().collect() };
        all.extend(self.named.clone());
        connect_tools(&mut all);
        for (key, definition) in &all {
            for (path, message) in check::problems(&key.1, definition, &all) {
                self.report(key, &path, &message);
            }
        }
        if !self.problems.is_empty() {
            self.problems.dedup();
            return Err(self.problems);
        }
        let retired = catalog.definitions().filter(|(key, _)| !all.contains_key(key)).map(|(key, _)| (key, None));
        let entries: Vec<_> = retired.collect();
        let entries = all.into_iter().map(|(key, definition)| (key, Some(definition))).chain(entries);
        let differences = entries.map(|(key, definition)| difference(catalog, key, definition));
        let is_news = |found: &Difference| {
            found.effect != Effect::Unchanged || self.named.contains_key(&(found.kind, found.name.clone()))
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
                let (Some(_), Ok(tool)) = (import.source_of(&name), import.tool(&server, source)) else { continue };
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
        let ((kind, name), file) = (key, self.sources.get(key));
        let place = format!("{kind}s.{name}.{path}");
        self.problems.push(FileProblem {
            file: file.map(|file| file.name.clone()),
            line: file.and_then(|file| file.line_of(*kind, name, path)),
            message: format!("{}: {message}", place.trim_end_matches('.')),
        });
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
            tool.mcp.iter_mut().for_each(|mcp| mcp.connection = servers.get(&mcp.server).cloned());
        }
    }
}

fn difference(catalog: &Catalog, (kind, name): Key, definition: Option<Definition>) -> Difference {
    let (latest, current) = catalog.latest(kind, &name);
    let fields = |definition: &Definition| {
        serde_json::from_str::<serde_json::Map<_, _>>(&definition.encode()).unwrap_or_default()
    };
    let (effect, changed) = match (current, &definition) {
        (_, None) => (Effect::Retired, Vec::new()),
        (None, Some(_)) => (Effect::Created, Vec::new()),
        (Some(old), Some(new)) => {
            let old = fields(old);
            let differs = |(key, value): &(String, _)| old.get(key).map(json::encode) != Some(json::encode(value));
            let changed: Vec<_> = fields(new).into_iter().filter(differs).map(|(key, _)| key).collect();
            (if changed.is_empty() { Effect::Unchanged } else { Effect::Updated }, changed)
        }
    };
    Difference { kind, name, effect, version: latest + u32::from(effect != Effect::Unchanged), changed, definition }
}
