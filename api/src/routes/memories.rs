//! What is remembered about the caller.

use axum::{Json, extract::State, http::StatusCode};
use leasehold_base::id::Name;
use leasehold_engine::{
    access::{Principal, Role},
    model::thread::Memory,
};
use leasehold_wire::page::Page;
use serde::Deserialize;
use utoipa::ToSchema;

use crate::{
    extract::{Body, Path},
    participant::Participant,
    problem::Answer,
    state::Shared,
};

fn member(caller: Participant) -> Answer<Principal> {
    let by = caller.with_a_key()?.principal;
    Ok(by.require(Role::Member).map(|()| by)?)
}

/// List the caller's memories
#[utoipa::path(get, path = "/v1/memories", tag = "threads", responses((status = 200, description = "All of them", body = Page<Memory>)))]
pub(super) async fn list_memories(State(api): State<Shared>, caller: Participant) -> Answer<Json<Page<Memory>>> {
    let by = member(caller)?;
    Ok(Json(Page::whole(api.store.memories((&by.tenant, &by.user)).await?)))
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct NewMemory {
    content: String,
}

/// Add or change a memory
#[utoipa::path(put, path = "/v1/memories/{name}", tag = "threads", params(("name" = String, Path)), request_body = NewMemory,
    responses((status = 200, description = "Stored", body = Memory)))]
pub(super) async fn set_memory(
    State(api): State<Shared>,
    caller: Participant,
    Path(name): Path<Name>,
    Body(NewMemory { content }): Body<NewMemory>,
) -> Answer<Json<Memory>> {
    let by = member(caller)?;
    Ok(Json(api.store.remember((&by.tenant, &by.user), name, content).await??))
}

/// Delete a memory
#[utoipa::path(delete, path = "/v1/memories/{name}", tag = "threads", params(("name" = String, Path)), responses((status = 204, description = "Deleted")))]
pub(super) async fn delete_memory(
    State(api): State<Shared>,
    caller: Participant,
    Path(name): Path<Name>,
) -> Answer<StatusCode> {
    let by = member(caller)?;
    Ok(api.store.forget((&by.tenant, &by.user), &name).await?.map(|()| StatusCode::NO_CONTENT)?)
}
