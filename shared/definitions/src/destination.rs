//! What requests go to. Each destination has a circuit breaker, which the whole fleet shares.

use std::{collections::BTreeSet, fmt, str::FromStr};

use leasehold_base::{
    fault::{Fault, FaultKind},
    id::Tenant,
    word_enum,
};

use crate::{
    agent::{Endpoint, PlannerKind},
    catalog::Catalog,
    definition::Definition,
    tool::Tool,
};

/// A name goes into an index.
const MAX_NAME_BYTES: usize = 200;

word_enum! {
    pub enum DestinationKind {
        Model,
        Planner,
        /// The scheme, host and port of tools and lookups.
        Origin,
        McpServer,
        /// An app is down while it has no connection. Its failed requests count against the agent or the tool.
        App,
        Agent,
        Tool,
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Destination {
    pub kind: DestinationKind,
    pub name: String,
    /// Set for the circuit of one tenant's use of it.
    pub tenant: Option<Tenant>,
}

impl Destination {
    pub fn new(kind: DestinationKind, name: &str) -> Self {
        Self { kind, name: name[..name.floor_char_boundary(MAX_NAME_BYTES)].into(), tenant: None }
    }

    /// Without the query, which may hold a token.
    pub fn of_planner(endpoint: &Endpoint) -> Self {
        Self::new(DestinationKind::Planner, &endpoint.url.0[..url::Position::AfterPath])
    }

    pub fn of_tool(name: &str, tool: &Tool) -> Option<Self> {
        if tool.app.is_some() {
            return Some(Self::new(DestinationKind::Tool, name));
        }
        let origin = tool.http.as_ref().map(|http| Self::new(DestinationKind::Origin, &http.url.origin()));
        origin.or_else(|| Some(Self::new(DestinationKind::McpServer, &tool.mcp.as_ref()?.server)))
    }

    pub fn of_lookup(tool: &Tool) -> Option<Self> {
        Some(Self::new(DestinationKind::Origin, &tool.lookup.as_ref()?.url.as_ref()?.origin()))
    }

    pub fn for_tenant(&self, tenant: &Tenant) -> Self {
        Self { tenant: Some(tenant.clone()), ..self.clone() }
    }

    /// Those that the current definitions name.
    pub fn all(catalog: &Catalog) -> BTreeSet<Self> {
        let named = catalog.definitions().flat_map(|((_, name), definition)| match definition {
            Definition::Model(_) => [Some(Self::new(DestinationKind::Model, &name)), None],
            Definition::Tool(tool) => {
                [Self::of_tool(&name, &tool).filter(|_| tool.app.is_none()), Self::of_lookup(&tool)]
            }
            Definition::Agent(agent) => match agent.planner.kind() {
                PlannerKind::Http(endpoint) => [Some(Self::of_planner(endpoint)), None],
                _ => [None, None],
            },
            _ => [None, None],
        });
        named.flatten().chain(catalog.apps().into_iter().map(|app| Self::new(DestinationKind::App, app))).collect()
    }
}

/// It is stored in this form. No name holds a space.
impl fmt::Display for Destination {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.kind, self.name)?;
        self.tenant.iter().try_for_each(|tenant| write!(f, " for {tenant}"))
    }
}

impl FromStr for Destination {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let mut words = text.split(' ');
        let (kind, name) =
            words.next().and_then(|kind| kind.parse().ok()).zip(words.next()).ok_or("not a destination")?;
        Ok(Self {
            kind,
            name: name.into(),
            tenant: words.nth(1).map(str::parse).transpose().map_err(|_| "not a tenant")?,
        })
    }
}

/// The two circuits that a request passes.
#[derive(Clone, Debug)]
pub struct Route {
    pub shared: Destination,
    /// The model, planner or tool as this tenant uses it, with whatever credentials that takes.
    pub own: Destination,
}

/// What the end of a request shows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Evidence {
    /// It answered, whatever it said.
    Up,
    Down,
    /// The destination is there, but turns this use of it away.
    OwnDown,
    /// The fault was on our side.
    Nothing,
}

impl Route {
    pub fn judge(&self, fault: Option<&Fault>) -> Evidence {
        let Some(fault) = fault else { return Evidence::Up };
        match (&*fault.failure.code, fault.kind) {
            ("provider_refused" | "planner_refused", _) => Evidence::Up,
            ("lease_lost" | "app_disconnected" | "database_unavailable" | "files_unavailable", _)
            | (_, FaultKind::Permanent | FaultKind::ContextFull) => Evidence::Nothing,
            // One broken endpoint must not cut off the other tools of its origin.
            ("server_error", _) if self.own.kind == DestinationKind::Tool && fault.status == Some(500) => {
                Evidence::OwnDown
            }
            ("unreachable" | "connection_broken" | "timeout" | "server_error" | "provider_error", _) => Evidence::Down,
            // A 429, or a reply that the tool's `result.retry` names.
            (_, FaultKind::NotSent) => Evidence::OwnDown,
            (_, FaultKind::Uncertain) => Evidence::Up,
        }
    }
}

/// The tasks that wait for any one of some destinations.
#[derive(Clone, Debug, PartialEq)]
pub struct Line {
    pub destinations: Vec<Destination>,
    /// What they would send cannot safely be repeated, so they are the last choice for a probe.
    pub is_of_writes: bool,
}

impl Line {
    /// It is stored, and functions of the schema match it.
    pub const PREFIX: &str = "unavailable: ";
    const WRITES: &str = " (writes)";

    pub fn of(destination: Destination) -> Self {
        Self { destinations: vec![destination], is_of_writes: false }
    }

    /// Gives nothing for the line of a throttle.
    pub fn parse(name: &str) -> Option<Self> {
        let names = name.strip_prefix(Self::PREFIX)?;
        let destinations = names.trim_end_matches(Self::WRITES).split(", ").filter_map(|name| name.parse().ok());
        Some(Self { destinations: destinations.collect(), is_of_writes: names.ends_with(Self::WRITES) })
    }

    pub fn names(&self) -> String {
        self.destinations.iter().map(ToString::to_string).collect::<Vec<_>>().join(", ")
    }
}

impl fmt::Display for Line {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}{}", Self::PREFIX, self.names(), if self.is_of_writes { Self::WRITES } else { "" })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn route(kind: DestinationKind) -> Route {
        let own = Destination::new(kind, "a").for_tenant(&"acme".parse().unwrap());
        Route { shared: Destination::new(DestinationKind::Origin, "http://shop.test:81/a,b"), own }
    }

    #[test]
    fn a_line_is_read_back_from_its_name() {
        let Route { shared, own } = route(DestinationKind::Model);
        for is_of_writes in [false, true] {
            let line = Line { destinations: vec![shared.clone(), own.clone()], is_of_writes };
            assert_eq!(Line::parse(&line.to_string()), Some(line));
        }
        assert_eq!(Line::parse("tool `a`"), None);
    }

    #[test]
    fn a_rate_limit_and_a_tools_own_error_count_only_against_that_tenants_use() {
        let status = |status| Fault { status: Some(status), ..Fault::uncertain("server_error", "") };
        let faults = [
            status(503),
            status(500),
            Fault::not_sent("rate_limited", ""),
            Fault::uncertain("invalid_reply", ""),
            Fault::permanent("missing_secret", ""),
        ];
        let judged = |kind| faults.each_ref().map(|fault| route(kind).judge(Some(fault)));
        use Evidence::*;
        assert_eq!(judged(DestinationKind::Tool), [Down, OwnDown, OwnDown, Up, Nothing]);
        assert_eq!(judged(DestinationKind::Model), [Down, Down, OwnDown, Up, Nothing]);
    }
}
