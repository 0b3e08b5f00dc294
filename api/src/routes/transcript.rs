//! What a model was given at a step, and what it said.

use axum::{Json, extract::State};
use leasehold_base::{effort, id::TaskId};
use leasehold_engine::model::thread::Past;
use leasehold_models::transcript::{Asked, Transcript};
use leasehold_store::Authenticated;
use serde::Deserialize;
use utoipa::IntoParams;

use crate::{
    extract::{Caller, Path, Query},
    problem::Answer,
    state::{Api, Shared},
};

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub(crate) struct Which {
    /// The last, unless stated.
    pub step: Option<u32>,
    /// Also give the request's body in the form of the model's own API.
    #[serde(default)]
    #[param(required = false)]
    pub raw: bool,
}

/// Show what the model was given at a step, and what it said
#[utoipa::path(get, path = "/v1/tasks/{id}/transcript", tag = "tasks", params(("id" = TaskId, Path), Which),
    responses((status = 200, description = "The transcript", body = Transcript), (status = 409, description = "No model was asked, or the task has been erased"))
)]
pub(super) async fn get_transcript(
    State(api): State<Shared>,
    Caller(by): Caller,
    Path(id): Path<TaskId>,
    Query(which): Query<Which>,
) -> Answer<Json<Transcript>> {
    rebuild(&api, &by, id, which).await.map(Json)
}

pub(crate) async fn rebuild(api: &Api, by: &Authenticated, id: TaskId, which: Which) -> Answer<Transcript> {
    let task = api.store.task(&by.principal, id).await??;
    let history = api.store.history(&task).await?;
    let asked = Asked::find(&task, &history, which.step, &by.catalog)?;
    let past = match &task.spec.thread {
        Some(thread) => api.store.past(thread, true, Some(asked.at())).await?,
        None => Past::default(),
    };
    let memories = api.store.memories((&task.tenant, &task.owner)).await?;
    let files = api.store.files_within_reach(&task).await?;
    Ok(effort::as_heavy(|| asked.transcript((&past, memories, &files), &by.catalog, which.raw))?)
}
