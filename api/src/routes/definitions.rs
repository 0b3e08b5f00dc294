//! Applying definitions, and reading them back.

use axum::{Json, extract::State};
use leasehold_base::{id::Name, refusal::Refusal};
use leasehold_definitions::{
    definition::{Definition, Kind},
    files::{
        draft::{Difference, Draft, Listings},
        source::SourceFile,
    },
    mcp::ListedTool,
};
use leasehold_store::ApplyOptions;
use leasehold_wire::{
    definition::{DefinitionEntry, DefinitionView},
    page::Page,
};
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use crate::{
    extract::{Body, Caller, Path, Query},
    problem::Answer,
    state::Shared,
};

#[derive(Default, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Applying {
    pub files: Vec<SourceFile>,
    /// What each MCP server that the files import from lists, by the server's name.
    #[serde(default)]
    #[schema(value_type = std::collections::BTreeMap<String, Vec<ListedTool>>)]
    pub mcp_tools: Listings,
    /// Retire every definition that the files do not name.
    #[serde(default)]
    pub prune: bool,
    #[serde(default)]
    pub dry_run: bool,
    /// A changed agent becomes a candidate, which runs this percent of new tasks.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schema(minimum = 0, maximum = 100)]
    pub canary: Option<f64>,
}

/// Apply definition files, all or none
#[utoipa::path(put, path = "/v1/definitions", tag = "definitions", request_body = Applying, responses((status = 200, description = "What changed", body = Page<Difference>)))]
pub(super) async fn apply_definitions(
    State(api): State<Shared>,
    Caller(by): Caller,
    Body(applying): Body<Applying>,
) -> Answer<Json<Page<Difference>>> {
    let operator = by.principal.as_operator()?;
    let Applying { files, mcp_tools, prune, dry_run, canary } = &applying;
    if canary.is_some_and(|percent| *prune || !(0.0..=100.0).contains(&percent)) {
        let message =
            "`canary` is from 0 to 100, and does not go with `prune`, which could retire the live version's tools";
        return Err(Refusal::invalid("invalid_body", message).into());
    }
    let options = ApplyOptions { prune: *prune, dry_run: *dry_run, canary: *canary, of_build: None };
    let items = api.store.apply(operator, Draft::read(files)?, mcp_tools, options).await??;
    if !dry_run {
        api.note_applied(&items).await;
    }
    Ok(Json(Page::whole(items)))
}

/// List what is applied
#[utoipa::path(get, path = "/v1/definitions", tag = "definitions", responses((status = 200, description = "All of it", body = Page<DefinitionEntry>)))]
pub(super) async fn list_definitions(Caller(by): Caller) -> Answer<Json<Page<DefinitionEntry>>> {
    by.principal.as_operator()?;
    let of_kind = |kind: &Kind| {
        by.catalog.names(*kind).map(|name| DefinitionEntry::current(&by.catalog, *kind, name)).collect::<Vec<_>>()
    };
    Ok(Json(Page::whole(Kind::ALL.iter().flat_map(of_kind).collect())))
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub(super) struct Which {
    /// The current one, unless stated.
    version: Option<u32>,
}

/// Read one version of a definition
///
/// Secrets are shown as their references. Plain text that looks like a credential is hidden.
#[utoipa::path(get, path = "/v1/definitions/{kind}/{name}", tag = "definitions",
    params(("kind" = String, Path, description = "Such as `agent`, or `agents`"), ("name" = Name, Path), Which),
    responses((status = 200, description = "The definition", body = DefinitionView))
)]
pub(super) async fn get_definition(
    State(api): State<Shared>,
    Caller(by): Caller,
    Path((kind, name)): Path<(String, Name)>,
    Query(Which { version }): Query<Which>,
) -> Answer<Json<DefinitionView>> {
    let operator = by.principal.as_operator()?;
    let kind: Kind = kind.trim_end_matches('s').parse().map_err(|_| Refusal::not_found("kind of definition"))?;
    let (current, versions) =
        (DefinitionEntry::current(&by.catalog, kind, &name), api.store.applied_versions(operator, kind, &name).await?);
    let entry = DefinitionEntry { version: version.unwrap_or(current.version), ..current };
    if !(1..=by.catalog.latest(kind, &name).0).contains(&entry.version) {
        return Err(Refusal::not_found(if versions.is_empty() { kind.as_str() } else { "version" }).into());
    }
    let definition = by.catalog.version(kind, &name, entry.version).map(Definition::readable).unwrap_or_default();
    Ok(Json(DefinitionView { entry, definition, versions }))
}
