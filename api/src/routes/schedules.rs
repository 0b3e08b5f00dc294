//! Schedules. Their owner and the tenant's admins steer them like tasks, and so do operators.

use axum::{Json, extract::State};
use leasehold_base::{
    id::{Name, TaskId, Tenant, UserName},
    refusal::Refusal,
    time::Time,
};
use leasehold_definitions::schedule::{Missed, Overlap, Schedule};
use leasehold_engine::{
    access::Role,
    model::{reason::Reason, task::Task},
};
use leasehold_store::{Authenticated, ScheduleState};
use leasehold_wire::{page::Page, task::TaskView};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::submit::{Accepted, accepted};
use crate::{
    extract::{Caller, Path, Query},
    paging::PageQuery,
    problem::Answer,
    state::{Api, Shared},
};

const NEXT_RUNS: usize = 5;

#[derive(Serialize, Deserialize, ToSchema)]
#[schema(as = Schedule)]
pub struct ScheduleView {
    pub name: Name,
    pub cron: String,
    pub timezone: String,
    pub tenant: Tenant,
    pub user: UserName,
    pub agent: Name,
    pub overlap: Overlap,
    pub missed: Missed,
    #[schema(value_type = Option<String>, format = DateTime)]
    pub until: Option<Time>,
    pub paused: bool,
    /// Up to five. None while it is paused.
    #[schema(value_type = Vec<String>)]
    pub next_runs: Vec<Time>,
    pub last_task_id: Option<TaskId>,
    /// Why the last occurrence started no task.
    pub last_problem: Option<Reason>,
}

impl ScheduleView {
    fn new(state: ScheduleState, schedule: &Schedule) -> Self {
        let next = state.next_at.filter(|_| !state.paused);
        Self {
            name: state.name,
            cron: schedule.cron.clone().into(),
            timezone: schedule.zone().into(),
            tenant: schedule.tenant.clone(),
            user: schedule.user.clone(),
            agent: schedule.agent.clone(),
            overlap: schedule.overlap,
            missed: schedule.missed,
            until: schedule.until,
            paused: state.paused,
            next_runs: next
                .into_iter()
                .flat_map(|next| [next].into_iter().chain(schedule.after(next)))
                .take(NEXT_RUNS)
                .collect(),
            last_task_id: state.last_task,
            last_problem: state.last_problem,
        }
    }
}

fn visible<'a>(by: &'a Authenticated, name: &Name) -> Result<&'a Schedule, Refusal> {
    let (_, schedule) = by.catalog.schedule(name).ok_or_else(|| Refusal::not_found("schedule"))?;
    let principal = &by.principal;
    principal
        .require(Role::Operator)
        .or_else(|_| principal.may_see("schedule", &schedule.tenant, &schedule.user))
        .map(|()| schedule)
}

pub(crate) fn steerable<'a>(by: &'a Authenticated, name: &Name) -> Result<&'a Schedule, Refusal> {
    let (schedule, principal) = (visible(by, name)?, &by.principal);
    principal
        .require(Role::Operator)
        .or_else(|_| principal.may_control(&schedule.tenant, &schedule.user))
        .map(|()| schedule)
}

/// List schedules, with their next runs
#[utoipa::path(get, path = "/v1/schedules", tag = "schedules", params(PageQuery), responses((status = 200, description = "A page", body = Page<ScheduleView>)))]
pub(super) async fn list_schedules(
    State(api): State<Shared>,
    Caller(by): Caller,
    Query(page): Query<PageQuery>,
) -> Answer<Json<Page<ScheduleView>>> {
    let after: Option<Name> = page.paging(|name| name.parse().ok())?.after;
    let views = visible_to(&api, &by).await?.into_iter().filter(|view| Some(&view.name) > after.as_ref());
    Ok(Json(page.page(views, |view| view.name.to_string())))
}

pub(crate) async fn visible_to(api: &Api, by: &Authenticated) -> Answer<Vec<ScheduleView>> {
    by.principal.listing(None)?;
    let states = api.store.schedules().await?.into_iter();
    Ok(states
        .filter_map(|state| visible(by, &state.name).ok().map(|schedule| ScheduleView::new(state, schedule)))
        .collect())
}

/// Pause a schedule
#[utoipa::path(post, path = "/v1/schedules/{name}/pause", tag = "schedules", params(("name" = Name, Path)), responses((status = 200, description = "The schedule", body = ScheduleView)))]
pub(super) async fn pause_schedule(
    State(api): State<Shared>,
    Caller(by): Caller,
    Path(name): Path<Name>,
) -> Answer<Json<ScheduleView>> {
    set_paused(&api, &by, &name, true).await.map(Json)
}

/// Resume a schedule, from its next occurrence on
#[utoipa::path(post, path = "/v1/schedules/{name}/resume", tag = "schedules", params(("name" = Name, Path)), responses((status = 200, description = "The schedule", body = ScheduleView)))]
pub(super) async fn resume_schedule(
    State(api): State<Shared>,
    Caller(by): Caller,
    Path(name): Path<Name>,
) -> Answer<Json<ScheduleView>> {
    set_paused(&api, &by, &name, false).await.map(Json)
}

pub(crate) async fn set_paused(api: &Api, by: &Authenticated, name: &Name, paused: bool) -> Answer<ScheduleView> {
    let schedule = steerable(by, name)?;
    api.store.set_schedule_paused(&by.principal, (name, schedule), paused, by.now).await?;
    let state = api.store.schedules().await?.into_iter().find(|state| state.name == *name);
    Ok(ScheduleView::new(state.ok_or_else(|| Refusal::not_found("schedule"))?, schedule))
}

/// Start a schedule's task now, as its owner
#[utoipa::path(post, path = "/v1/schedules/{name}/run", tag = "schedules", params(("name" = Name, Path)), responses((status = 202, description = "The task", body = TaskView)))]
pub(super) async fn run_schedule(
    State(api): State<Shared>,
    Caller(by): Caller,
    Path(name): Path<Name>,
) -> Answer<Accepted> {
    Ok(accepted(TaskView::shown_to(&run(&api, &by, &name).await?, &by.principal)?))
}

pub(crate) async fn run(api: &Api, by: &Authenticated, name: &Name) -> Answer<Task> {
    Ok(api.store.run_schedule(&by.principal, &by.catalog, (name, steerable(by, name)?), by.now).await??)
}
