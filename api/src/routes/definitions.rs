//! Applying definitions.

use axum::{Json, extract::State};
use leasehold_definitions::{
    files::{
        draft::{Difference, Draft, Listings},
        source::SourceFile,
    },
    mcp::ListedTool,
};
use leasehold_store::ApplyOptions;
use leasehold_wire::page::Page;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::{
    extract::{Body, Caller},
    problem::Answer,
    state::Shared,
};

#[derive(Serialize, Deserialize, ToSchema)]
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
}

/// Apply definition files, all or none
#[utoipa::path(put, path = "/v1/definitions", tag = "definitions", request_body = Applying, responses((status = 200, description = "What changed", body = Page<Difference>)))]
pub(super) async fn apply_definitions(
    State(api): State<Shared>,
    Caller(by): Caller,
    Body(applying): Body<Applying>,
) -> Answer<Json<Page<Difference>>> {
    let operator = by.principal.as_operator()?;
    let Applying { files, mcp_tools, prune, dry_run } = &applying;
    let options = ApplyOptions { prune: *prune, dry_run: *dry_run, of_build: None };
    let items = api.store.apply(operator, Draft::read(files)?, mcp_tools, options).await??;
    if !dry_run {
        api.note_applied(&items).await;
    }
    Ok(Json(Page { items, next_cursor: None }))
}
