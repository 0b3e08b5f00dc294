//! Every version of every definition, as of one moment.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::{Arc, LazyLock},
};

use leasehold_base::{
    id::{Name, Tag},
    json,
    refusal::Refusal,
};

use crate::{
    agent::Agent,
    allowance::Allowance,
    channel::Channel,
    definition::{Definition, Kind},
    gateway::{AGENT_PREFIX, Gateway},
    model::Model,
    rollout::Rollout,
    schedule::Schedule,
    tool::{BuiltIn, Tool},
    webhook::Webhook,
};

/// A name's versions in order, from 1. A version without a definition retires the name, or could not be read.
type Versions = Vec<Option<Arc<Definition>>>;

#[derive(Clone, Debug, Default)]
pub struct Catalog {
    /// Rises with every apply that changes something.
    pub generation: i64,
    /// An upgrade has not been finalized, so nothing may be stored that the release before could not handle.
    pub keeps_format_1: bool,
    /// Where browsers reach the console, as the API has recorded it for the other roles.
    pub public_url: Option<String>,
    /// The agents whose new tasks do not all run the latest version.
    pub rollouts: BTreeMap<Name, Rollout>,
    /// Set under encryption. It goes into idempotency keys, so that no guess at a write's arguments can be checked.
    pub idempotency_salt: Option<String>,
    kinds: BTreeMap<Kind, BTreeMap<Name, Versions>>,
    unreadable: Vec<Unreadable>,
}

/// A stored version that this process cannot read, most likely because a later release applied it.
#[derive(Clone, Debug, thiserror::Error)]
#[error("version {version} of the {kind} `{name}` cannot be read by this version of Leasehold: {cause}")]
pub struct Unreadable {
    pub kind: Kind,
    pub name: Name,
    pub version: u32,
    cause: String,
}

impl From<&Unreadable> for Refusal {
    fn from(unreadable: &Unreadable) -> Self {
        Self::conflict("definition_unreadable", unreadable.to_string())
    }
}

/// In place of unreadable versions, so that the tasks that use them can still be parked and cancelled.
static STAND_INS: LazyLock<[Definition; 3]> = LazyLock::new(|| {
    let agent = (Kind::Agent, r#"{"planner": {"workflow": []}}"#);
    [agent, (Kind::Tool, r#"{"risk": "R4", "disabled": true}"#), (Kind::Gateway, "{}")]
        .map(|(kind, body)| Definition::decode(kind, body).expect("a valid definition"))
});

macro_rules! lookups {
    ($($kind:ident: $current:ident $(, $at:ident)?;)*) => {$(
        /// The current version and its number.
        pub fn $current(&self, name: &str) -> Option<(u32, &$kind)> {
            match self.current(Kind::$kind, name) {
                (version, Some(Definition::$kind(definition))) => Some((version, definition)),
                _ => None,
            }
        }

        $(pub fn $at(&self, name: &str, version: u32) -> Option<&$kind> {
            match self.at(Kind::$kind, name, version)? {
                Definition::$kind(definition) => Some(definition),
                _ => None,
            }
        })?
    )*};
}

impl Catalog {
    /// Adds a name's next version.
    pub fn push(&mut self, kind: Kind, name: Name, definition: Option<Definition>) {
        self.kinds.entry(kind).or_default().entry(name).or_default().push(definition.map(Arc::new));
    }

    /// Adds a name's next version as it was stored. One that cannot be read disables only itself.
    pub fn push_stored(&mut self, kind: Kind, name: Name, body: Option<&str>) -> Option<&Unreadable> {
        let (version, read) = (self.latest(kind, &name).0 + 1, body.map(|body| Definition::decode(kind, body)));
        let cause = read.as_ref().and_then(|read| Some(json::plain_words(&read.as_ref().err()?.to_string())));
        self.push(kind, name.clone(), read.and_then(Result::ok));
        self.unreadable.push(Unreadable { kind, name, version, cause: cause? });
        self.unreadable.last()
    }

    /// Of that version, or else of the latest.
    pub fn unreadable(&self, kind: Kind, name: &str, version: Option<u32>) -> Option<&Unreadable> {
        let (kind, name) = self.behind(kind, name);
        let is_meant = |it: &&Unreadable| {
            (it.kind, &*it.name) == (kind, name) && it.version == version.unwrap_or_else(|| self.latest(kind, name).0)
        };
        self.unreadable.iter().find(is_meant)
    }

    /// The current versions that cannot be read.
    pub fn all_unreadable(&self) -> impl Iterator<Item = &Unreadable> {
        self.unreadable.iter().filter(|it| it.version == self.latest(it.kind, &it.name).0)
    }

    /// The tools, in order of name, whose business keys are this tool's too. A retired one keeps its last scope.
    pub fn tools_sharing_keys(&self, name: &str) -> Vec<String> {
        fn scope<'a>(name: &'a str, versions: &'a Versions) -> &'a str {
            match versions.iter().flatten().next_back().map(|last| &**last) {
                Some(Definition::Tool(tool)) => tool.business_key_scope.as_deref().unwrap_or(name),
                _ => name,
            }
        }
        let Some(tools) = self.kinds.get(&Kind::Tool) else { return Vec::new() };
        let wanted = tools.get(name).map(|versions| scope(name, versions));
        let sharing = tools.iter().filter(|(name, versions)| Some(scope(name, versions)) == wanted);
        sharing.map(|(name, _)| name.to_string()).collect()
    }

    lookups! {
        Agent: agent, defined_agent_at;
        Gateway: gateway, gateway_at;
        Tool: defined_tool, defined_tool_at;
        Model: model, model_at;
        Schedule: schedule;
        Webhook: webhook;
        Allowance: allowance, allowance_at;
        Channel: channel;
    }

    /// That of a task. Nobody can submit to a gateway's, so [`Self::agent`] does not know those.
    pub fn agent_at(&self, name: &str, version: u32) -> Option<&Agent> {
        match self.behind(Kind::Agent, name) {
            (Kind::Gateway, name) => self.gateway_at(name, version).map(Gateway::as_agent),
            _ => self.defined_agent_at(name, version),
        }
    }

    /// Every agent that tasks may belong to, retired or not, in its last version.
    pub fn agents_of_tasks(&self) -> impl Iterator<Item = (Name, Option<&Agent>)> {
        let of_gateways = self.all_names(Kind::Gateway).filter_map(Gateway::agent_name);
        self.all_names(Kind::Agent).cloned().chain(of_gateways).map(|name| {
            let (kind, defined_as) = self.behind(Kind::Agent, &name);
            let last = (1..=self.latest(kind, defined_as).0).rev().find_map(|version| self.agent_at(&name, version));
            (name, last)
        })
    }

    /// The definition that a name stands for.
    fn behind<'a>(&self, kind: Kind, name: &'a str) -> (Kind, &'a str) {
        let gateway =
            name.strip_prefix(AGENT_PREFIX).filter(|_| kind == Kind::Agent && self.versions(kind, name).is_empty());
        gateway.map_or((kind, name), |name| (Kind::Gateway, name))
    }

    /// The current version and its number, which is 0 for a built-in tool.
    pub fn tool(&self, name: &str) -> Option<(u32, &Tool)> {
        self.defined_tool(name).or_else(|| Some((0, self.tool_at(name, 0)?)))
    }

    pub fn tool_at(&self, name: &str, version: u32) -> Option<&Tool> {
        if version == 0 { BuiltIn::named(name).map(BuiltIn::tool) } else { self.defined_tool_at(name, version) }
    }

    /// The number of the latest version (0 if there is none), and its definition unless that retired it.
    pub fn latest(&self, kind: Kind, name: &str) -> (u32, Option<&Definition>) {
        let versions = self.versions(kind, name);
        (versions.len() as u32, versions.last().and_then(Option::as_deref))
    }

    /// The latest version, or for an agent the live one.
    pub fn current(&self, kind: Kind, name: &str) -> (u32, Option<&Definition>) {
        match self.rollouts.get(name).filter(|_| kind == Kind::Agent) {
            Some(Rollout { live, .. }) => (*live, self.version(kind, name, *live)),
            None => self.latest(kind, name),
        }
    }

    /// Nothing if it retired the name, or cannot be read.
    pub fn version(&self, kind: Kind, name: &str, version: u32) -> Option<&Definition> {
        self.versions(kind, name).get(version.checked_sub(1)? as usize)?.as_deref()
    }

    pub fn rollout(&self, agent: &str) -> Option<Rollout> {
        self.rollouts.get(agent).copied().or_else(|| Some(Rollout::only(self.agent(agent)?.0)))
    }

    /// The live versions, and the candidates.
    fn agents_in_use(&self) -> impl Iterator<Item = &Agent> {
        let candidates = self.rollouts.iter().filter_map(|(name, it)| self.defined_agent_at(name, it.candidate?));
        self.names(Kind::Agent).filter_map(|name| Some(self.agent(name)?.1)).chain(candidates)
    }

    /// Any other name is only a planner's text, and so a payload.
    pub fn has_had_tool(&self, name: &str) -> bool {
        BuiltIn::named(name).is_some() || !self.versions(Kind::Tool, name).is_empty()
    }

    /// Those of a planner's texts that are, or were, names of tools.
    pub fn known_tools<'a>(&self, names: impl Iterator<Item = &'a str>) -> Vec<String> {
        names.filter(|name| self.has_had_tool(name)).map(Into::into).collect()
    }

    pub fn names(&self, kind: Kind) -> impl Iterator<Item = &Name> {
        let all = self.kinds.get(&kind).into_iter().flatten();
        all.filter(|(_, versions)| versions.last().is_some_and(Option::is_some)).map(|(name, _)| name)
    }

    /// Retired ones too.
    pub fn all_names(&self, kind: Kind) -> impl Iterator<Item = &Name> {
        self.kinds.get(&kind).into_iter().flat_map(BTreeMap::keys)
    }

    /// The queues that current agents and gateways use.
    pub fn queues(&self) -> BTreeSet<&Name> {
        let of_gateways = self.names(Kind::Gateway).filter_map(|name| Some(&self.gateway(name)?.1.queue));
        self.agents_in_use().map(|agent| &agent.queue).chain(of_gateways).collect()
    }

    /// Those that a current agent or tool names.
    pub fn apps(&self) -> BTreeSet<&Name> {
        let of_agents = self.agents_in_use().filter_map(|agent| agent.planner.app.as_ref());
        of_agents.chain(self.names(Kind::Tool).filter_map(|name| self.tool(name)?.1.app.as_ref())).collect()
    }

    /// Every permission that a current definition asks for.
    pub fn permissions(&self) -> BTreeSet<Tag> {
        let asked = self.definitions().flat_map(|(_, definition)| match definition {
            Definition::Tool(tool) => tool.permission.iter().chain(tool.approval.permissions()).cloned().collect(),
            _ => Vec::new(),
        });
        asked.chain(self.agents_in_use().filter_map(|agent| agent.permission.clone())).collect()
    }

    /// A copy of each current definition.
    pub fn definitions(&self) -> impl Iterator<Item = ((Kind, Name), Definition)> {
        let keys = Kind::ALL.iter().flat_map(|kind| self.names(*kind).map(|name| (*kind, name.clone())));
        keys.filter_map(|key| self.current(key.0, &key.1).1.map(|definition| (key, definition.clone())))
    }

    fn at(&self, kind: Kind, name: &str, version: u32) -> Option<&Definition> {
        let stand_in = || self.unreadable(kind, name, Some(version)).and(STAND_INS.iter().find(|it| it.kind() == kind));
        self.version(kind, name, version).or_else(stand_in)
    }

    fn versions(&self, kind: Kind, name: &str) -> &[Option<Arc<Definition>>] {
        self.kinds.get(&kind).and_then(|names| names.get(name)).map_or(&[], Vec::as_slice)
    }
}
