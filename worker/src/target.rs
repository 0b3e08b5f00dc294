//! Where a piece of work sends its request, and what governs that request.

use leasehold_base::id::Name;
use leasehold_definitions::{
    agent::PlannerKind,
    destination::{Destination, DestinationKind, Route},
    pacing::Throttle,
};
use leasehold_engine::policy::work::Work;
use leasehold_store::Snapshot;

#[derive(Default)]
pub(crate) struct Target<'a> {
    /// None for work that sends nothing.
    pub route: Option<Route>,
    /// Limits are always the current ones, whichever version the work is for.
    pub throttle: Option<Throttle>,
    pub model: Option<&'a Name>,
    /// Whether it stays away from an open circuit.
    pub heeds_circuits: bool,
    /// A write that a person must look into if it gets no answer.
    pub is_unrepeatable: bool,
}

/// In the order to try them. There is at least one, and only a model has more.
pub(crate) fn of(snapshot: &Snapshot, work: Work) -> Vec<Target<'_>> {
    let (catalog, task, agent) = (&snapshot.catalog, &snapshot.task, snapshot.agent());
    let route = |shared: Destination| Route { own: shared.for_tenant(&task.tenant), shared };
    let Some(id) = work.call() else {
        let heeds_circuits = agent.retry.time_limit().is_some();
        return match agent.planner.kind() {
            PlannerKind::Model(main) if task.spec.undo.is_none() => {
                let fallbacks = agent.planner.fallback.iter().filter(|name| catalog.model(name).is_some());
                let names: Vec<_> = [main].into_iter().chain(fallbacks).collect();
                let target = |name: &&'_ Name| Target {
                    route: Some(route(Destination::new(DestinationKind::Model, name))),
                    throttle: catalog.model(name).and_then(|(_, model)| model.throttle(name)),
                    heeds_circuits: heeds_circuits || names.last() != Some(name),
                    ..Target::default()
                };
                names.iter().map(|name| Target { model: Some(*name), ..target(name) }).collect()
            }
            PlannerKind::Http(endpoint) if task.spec.undo.is_none() => {
                vec![Target {
                    route: Some(route(Destination::of_planner(endpoint))),
                    heeds_circuits,
                    ..Target::default()
                }]
            }
            PlannerKind::App(_) if task.spec.undo.is_none() => {
                let route = Some(route(Destination::new(DestinationKind::Agent, &task.agent)));
                vec![Target { route, heeds_circuits, ..Target::default() }]
            }
            _ => vec![Target::default()],
        };
    };
    let ((call, tool), is_lookup) = (snapshot.call(id), matches!(work, Work::Lookup(_)));
    // A write has passed its circuits and its throttle before its dispatch.
    let is_cleared = matches!(work, Work::Send(_));
    let own = Destination::new(DestinationKind::Tool, &call.tool).for_tenant(&task.tenant);
    let shared =
        is_lookup.then(|| Destination::of_lookup(tool)).flatten().or_else(|| Destination::of_tool(&call.tool, tool));
    let route = shared.map(|shared| Route { shared, own });
    let current = catalog.tool(&call.tool).filter(|_| !is_cleared && !is_lookup);
    vec![Target {
        route,
        throttle: current.and_then(|(_, current)| current.throttle(&call.tool)),
        model: None,
        heeds_circuits: !is_cleared && tool.retry.time_limit().is_some(),
        is_unrepeatable: call.is_write() && !tool.idempotent && !is_lookup,
    }]
}
