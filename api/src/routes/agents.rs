//! An agent's trial: shadows, the comparison, and its end.

use axum::{Json, extract::State, http::StatusCode};
use leasehold_base::{
    id::Name,
    refusal::Refusal,
    time::{Span, Time},
};
use leasehold_definitions::{definition::Kind, rollout::Rollout};
use leasehold_store::Authenticated;
use leasehold_wire::{
    comparison::{Comparison, ShadowReport, Trial},
    figures::Grouping,
};
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use super::tasks::plausible;
use crate::{
    extract::{Body, Caller, Path, Query},
    problem::Answer,
    state::{Api, Shared},
};

const USUAL_SHADOWS: u32 = 100;
const MAX_SHADOWS: u32 = 1000;

fn rollout_of(by: &Authenticated, agent: &Name) -> Result<Rollout, Refusal> {
    by.catalog.rollout(agent).ok_or_else(|| Refusal::not_found("agent"))
}

fn known_version(by: &Authenticated, agent: &Name, version: u32) -> Result<u32, Refusal> {
    let unknown = || Refusal::invalid("unknown_version", format!("the agent `{agent}` has no version {version}"));
    by.catalog.version(Kind::Agent, agent, version).map(|_| version).ok_or_else(unknown)
}

#[derive(Default, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct TryRequest {
    /// How many of the latest ended tasks to shadow, up to 1,000. 100 unless stated.
    pub last: Option<u32>,
    /// The candidate, unless stated.
    pub version: Option<u32>,
}

/// Run the candidate as a shadow on the inputs of the tenant's recent tasks
#[utoipa::path(post, path = "/v1/agents/{agent}/try", tag = "versions", request_body = Option<TryRequest>, params(("agent" = Name, Path)), responses((status = 202, description = "The shadows", body = Trial)))]
pub(super) async fn try_agent(
    State(api): State<Shared>,
    Caller(by): Caller,
    Path(agent): Path<Name>,
    Body(request): Body<Option<TryRequest>>,
) -> Answer<(StatusCode, Json<Trial>)> {
    Ok((StatusCode::ACCEPTED, Json(start_shadows(&api, &by, &agent, request.unwrap_or_default()).await?)))
}

pub(crate) async fn start_shadows(api: &Api, by: &Authenticated, agent: &Name, request: TryRequest) -> Answer<Trial> {
    by.principal.require(leasehold_engine::access::Role::Admin)?;
    let none =
        || Refusal::conflict("no_candidate", format!("`{agent}` has no candidate; `apply --canary 0%` makes one"));
    let version = known_version(by, agent, request.version.or(rollout_of(by, agent)?.candidate).ok_or_else(none)?)?;
    let last = Some(request.last.unwrap_or(USUAL_SHADOWS)).filter(|last| (1..=MAX_SHADOWS).contains(last));
    let last = last.ok_or_else(|| Refusal::invalid("invalid_body", format!("`last` is from 1 to {MAX_SHADOWS}")))?;
    Ok(api.store.start_shadows(by, (agent, version), last).await??)
}

#[derive(Default, Serialize, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct Compared {
    /// The live version, unless stated. Once the latest is live, the one before it.
    pub from: Option<u32>,
    /// The latest version, unless stated.
    pub to: Option<u32>,
    /// Tasks created at or after. The last 7 days, unless stated.
    #[param(value_type = Option<String>, format = DateTime)]
    pub since: Option<Time>,
    /// How many of the latest shadows to set beside their tasks, up to 1,000. 100 unless stated.
    pub shadows: Option<u32>,
}

/// Show two versions side by side
///
/// The figures are over the tasks that the user may list, and the shadows those that they may see whole.
#[utoipa::path(get, path = "/v1/agents/{agent}/compare", tag = "versions", params(("agent" = Name, Path), Compared), responses((status = 200, description = "The comparison", body = Comparison)))]
pub(super) async fn compare_versions(
    State(api): State<Shared>,
    Caller(by): Caller,
    Path(agent): Path<Name>,
    Query(compared): Query<Compared>,
) -> Answer<Json<Comparison>> {
    compare(&api, &by, agent, compared).await.map(Json)
}

pub(crate) async fn compare(api: &Api, by: &Authenticated, agent: Name, compared: Compared) -> Answer<Comparison> {
    let (view, rollout) = (by.principal.listing(None)?, rollout_of(by, &agent)?);
    let known = |version| known_version(by, &agent, version).map_err(|_| Refusal::not_found("version"));
    let to = known(compared.to.unwrap_or(by.catalog.latest(Kind::Agent, &agent).0))?;
    let before = || (1..to).rev().find(|version| known(*version).is_ok()).unwrap_or(to);
    let from = known(compared.from.unwrap_or_else(|| if rollout.live == to { before() } else { rollout.live }))?;
    let since = plausible(compared.since)?.unwrap_or(by.now - Span::days(7).get());
    let mut figures = api.store.figures(&view, Grouping::Version, Some(&agent), since).await?;
    figures.retain(|it| [Some(from), Some(to)].contains(&it.group.version));
    let limit = compared.shadows.unwrap_or(USUAL_SHADOWS).min(MAX_SHADOWS);
    let shadows = match by.principal.own_listing() {
        Ok(own) => api.store.compare_shadows(&own, (&agent, to), limit).await?,
        Err(_) => ShadowReport::default(),
    };
    Ok(Comparison { agent, rollout, from, to, figures, shadows })
}

/// Make the candidate the live version
#[utoipa::path(post, path = "/v1/agents/{agent}/promote", tag = "versions", params(("agent" = Name, Path)), responses((status = 200, description = "What runs now", body = Rollout)))]
pub(super) async fn promote_agent(
    State(api): State<Shared>,
    Caller(by): Caller,
    Path(agent): Path<Name>,
) -> Answer<Json<Rollout>> {
    Ok(Json(api.store.end_trial(by.principal.as_operator()?, &agent, true).await??))
}

/// End the trial, and keep the live version
#[utoipa::path(post, path = "/v1/agents/{agent}/rollback", tag = "versions", params(("agent" = Name, Path)), responses((status = 200, description = "What runs now", body = Rollout)))]
pub(super) async fn roll_back_agent(
    State(api): State<Shared>,
    Caller(by): Caller,
    Path(agent): Path<Name>,
) -> Answer<Json<Rollout>> {
    Ok(Json(api.store.end_trial(by.principal.as_operator()?, &agent, false).await??))
}
