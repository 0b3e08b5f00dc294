//! Reading tasks and their calls.

use axum::{
    Json,
    extract::{FromRequestParts, State},
    http::request::Parts,
};
use leasehold_base::{
    id::{Name, TaskId, Tenant},
    time::{self, Span, Time},
};
use leasehold_engine::model::{call::Call, status::Status};
use leasehold_store::{Authenticated, Payloads, TaskHead};
use leasehold_wire::{
    page::Page,
    task::{CallView, TaskView},
    task_filter::TaskFilter,
};
use serde::Deserialize;
use utoipa::IntoParams;

use crate::{
    extract::{Caller, Path, Query},
    gateway::caller::TaskReader,
    paging::PageQuery,
    problem::{Answer, Problem},
    state::{Api, Shared},
    waiting,
};

/// A longer wait returns after this, as if it had run out.
const MAX_WAIT: Span = Span::secs(300);

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct Filter {
    status: Option<Status>,
    agent: Option<Name>,
    /// Created at or after.
    #[param(value_type = Option<String>, format = DateTime)]
    since: Option<Time>,
    /// Created before.
    #[param(value_type = Option<String>, format = DateTime)]
    before: Option<Time>,
    parent_id: Option<TaskId>,
    /// For an operator, who otherwise sees all tenants.
    tenant: Option<Tenant>,
}

/// A task filter from a query, in which `label` may be repeated.
pub(crate) struct Filtered(pub TaskFilter);

impl FromRequestParts<Shared> for Filtered {
    type Rejection = Problem;

    async fn from_request_parts(parts: &mut Parts, api: &Shared) -> Answer<Self> {
        let Filter { status, agent, since, before, parent_id, tenant } = Query::from_request_parts(parts, api).await?.0;
        let pairs = url::form_urlencoded::parse(parts.uri.query().unwrap_or_default().as_bytes());
        let label = pairs.filter(|(name, value)| name == "label" && !value.is_empty()).map(|(_, value)| value.into());
        let filter = TaskFilter { status, agent, label: label.collect(), since, before, parent_id, tenant };
        filter.check().map(|()| Self(filter)).map_err(|detail| Problem::bad_request("invalid_query", detail))
    }
}

pub(super) fn plausible(since: Option<Time>) -> Answer<Option<Time>> {
    match since.is_none_or(time::is_plausible) {
        true => Ok(since),
        false => Err(Problem::bad_request("invalid_query", format!("a time takes {}", time::PLAUSIBLE))),
    }
}

/// List tasks, newest first
///
/// An operator sees those of all tenants, without their payloads.
#[utoipa::path(get, path = "/v1/tasks", tag = "tasks",
    params(Filter, ("label" = Option<String>, Query, description = "`name=value`, or only the name. Repeat it for tasks that have several"), PageQuery),
    responses((status = 200, description = "A page", body = Page<TaskView>)))]
pub(super) async fn list_tasks(
    State(api): State<Shared>,
    Caller(by): Caller,
    Filtered(filter): Filtered,
    Query(page): Query<PageQuery>,
) -> Answer<Json<Page<TaskView>>> {
    self::page(&api, &by, &filter, &page, Payloads::Shown).await.map(Json)
}

pub(crate) async fn page(
    api: &Api,
    by: &Authenticated,
    filter: &TaskFilter,
    page: &PageQuery,
    payloads: Payloads,
) -> Answer<Page<TaskView>> {
    let tasks = api.store.tasks(&by.principal, filter, page.paging(|id| id.parse().ok())?, payloads).await??;
    Ok(page.page_of(tasks, |task| task.id.to_string()))
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub(super) struct Waiting {
    /// Wait up to this long, and 5m at most, for the task to be final or `in_review`.
    wait: Option<Span>,
}

/// Get a task, or wait for it
#[utoipa::path(get, path = "/v1/tasks/{id}", tag = "tasks", params(("id" = TaskId, Path), Waiting), responses((status = 200, description = "The task", body = TaskView)))]
pub(super) async fn get_task(
    State(api): State<Shared>,
    reader: TaskReader,
    Path(id): Path<TaskId>,
    Query(Waiting { wait }): Query<Waiting>,
) -> Answer<Json<TaskView>> {
    let by = reader.of(&api, id).await?;
    let read = || async {
        let task = api.store.task_view(&by.principal, id).await??;
        Ok((task.status, Json(task)))
    };
    let is_awaited = |status: Status| status.is_final() || status == Status::InReview;
    waiting::until(&api, (id, wait.unwrap_or_default().min(MAX_WAIT)), is_awaited, read).await
}

/// List a task's calls, each with its state, approval, key and receipt
#[utoipa::path(get, path = "/v1/tasks/{id}/calls", tag = "tasks", params(("id" = TaskId, Path), PageQuery), responses((status = 200, description = "A page", body = Page<CallView>)))]
pub(super) async fn list_calls(
    State(api): State<Shared>,
    reader: TaskReader,
    Path(id): Path<TaskId>,
    Query(page): Query<PageQuery>,
) -> Answer<Json<Page<CallView>>> {
    let by = reader.of(&api, id).await?;
    let task = api.store.task_head(&by.principal, id).await??;
    let Page { items, next_cursor } = calls(&api, &task, &page).await?;
    Ok(Json(Page { items: items.iter().map(|call| CallView::new(call, &task.owner)).collect(), next_cursor }))
}

pub(crate) async fn calls(api: &Api, task: &TaskHead, page: &PageQuery) -> Answer<Page<Call>> {
    let paging = page.paging(|cursor| {
        cursor.split_once('.').and_then(|(step, position)| step.parse().ok().zip(position.parse().ok()))
    })?;
    Ok(page.page_of(api.store.calls(task, paging).await?, |call| format!("{}.{}", call.step, call.position)))
}
