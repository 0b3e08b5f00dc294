//! Every version of every definition, as of one moment.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
};

use crate::{
    definition::{Definition, Kind, agent::Agent, model::Model, schedule::Schedule, tool::Tool, webhook::Webhook},
    id::{Name, Tag},
};

/// A name's versions in order, from 1. A version without a definition retires the name.
type Versions = Vec<Option<Arc<Definition>>>;

#[derive(Clone, Debug, Default)]
pub struct Catalog {
    /// Rises with every apply that changes something.
    pub generation: i64,
    kinds: BTreeMap<Kind, BTreeMap<Name, Versions>>,
}

macro_rules! lookups {
    ($($kind:ident: $current:ident $(, $at:ident)?;)*) => {$(
        /// The current version and its number.
        pub fn $current(&self, name: &str) -> Option<(u32, &$kind)> {
            match self.latest(Kind::$kind, name) {
                (version, Some(Definition::$kind(definition))) => Some((version, definition)),
                _ => None,
            }
        }

        $(pub fn $at(&self, name: &str, version: u32) -> Option<&$kind> {
            match self.versions(Kind::$kind, name).get(version.checked_sub(1)? as usize)?.as_deref()? {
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

    lookups! {
        Agent: agent, agent_at;
        Tool: tool, tool_at;
        Model: model;
        Schedule: schedule;
        Webhook: webhook;
    }

    /// The number of the latest version (0 if there is none), and its definition unless that retired it.
    pub fn latest(&self, kind: Kind, name: &str) -> (u32, Option<&Definition>) {
        let versions = self.versions(kind, name);
        (versions.len() as u32, versions.last().and_then(Option::as_deref))
    }

    /// Any other name is only a planner's text, and so a payload.
    pub fn has_had_tool(&self, name: &str) -> bool {
        !self.versions(Kind::Tool, name).is_empty()
    }

    pub fn names(&self, kind: Kind) -> impl Iterator<Item = &Name> {
        let all = self.kinds.get(&kind).into_iter().flatten();
        all.filter(|(_, versions)| versions.last().is_some_and(Option::is_some)).map(|(name, _)| name)
    }

    /// Retired ones too.
    pub fn all_names(&self, kind: Kind) -> impl Iterator<Item = &Name> {
        self.kinds.get(&kind).into_iter().flat_map(BTreeMap::keys)
    }

    /// The queues that current agents use.
    pub fn queues(&self) -> BTreeSet<&Name> {
        self.names(Kind::Agent).filter_map(|name| Some(&self.agent(name)?.1.queue)).collect()
    }

    /// Every permission that a current definition asks for.
    pub fn permissions(&self) -> BTreeSet<Tag> {
        let asked = self.definitions().flat_map(|(_, definition)| match definition {
            Definition::Tool(tool) => [tool.permission, tool.approval.permission],
            Definition::Agent(agent) => [agent.permission, None],
            _ => [None, None],
        });
        asked.flatten().collect()
    }

    /// A copy of each current definition.
    pub fn definitions(&self) -> impl Iterator<Item = ((Kind, Name), Definition)> {
        let keys = Kind::ALL.iter().flat_map(|kind| self.names(*kind).map(|name| (*kind, name.clone())));
        keys.filter_map(|key| self.latest(key.0, &key.1).1.map(|definition| (key, definition.clone())))
    }

    fn versions(&self, kind: Kind, name: &str) -> &[Option<Arc<Definition>>] {
        self.kinds.get(&kind).and_then(|names| names.get(name)).map_or(&[], Vec::as_slice)
    }
}
